print("hush") # late
