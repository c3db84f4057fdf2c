"""The code that is uploaded: Python 3.8, the standard library and numpy (1.x or 2.x) only.

A player is a module with `main(payload)`. The packer joins it with the modules that it imports from here,
so their top-level names must differ.
"""
