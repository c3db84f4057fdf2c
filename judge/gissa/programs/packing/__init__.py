"""Packing: turning a Python program, its modules and its data into the one small file that Kattis takes.

`sources` finds the files, `packer` packs them behind the `loader`, and `packed_file` is the format of the
result. `portability` finds what a program uses that Kattis's Python lacks.
"""
