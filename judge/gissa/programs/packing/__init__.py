"""Turns a program and its data into one small, self-contained Python file."""
