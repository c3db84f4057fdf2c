"""Turning source code into a program, running it, and saying why it failed. This knows nothing of packages.

`languages` holds the table of languages and their commands, and `runtimes` the Python interpreters.
`building` makes a `Program` from a submission, with the help of `notebooks` and `compiling`. `program` sets
up one run of it for the sandbox, and `diagnosis` explains how the run ended. `standalone` does all of this
for a program that reads a folder of data and writes a file, among the folders that `layout` builds for it.
`packing` makes one small file of a program.
"""
