"""Runs any program on any Kattis package, and grades CSV files. Knows no particular problem."""
