"""What a Python source uses that Kattis's runtime, PyPy 3.8 with numpy, lacks."""
