print("hush") # mended
