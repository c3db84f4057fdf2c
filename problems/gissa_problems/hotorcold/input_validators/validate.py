"""Checks an input file: one line with the number of rounds and the case's number.

The flag `rounds=N` gives the most rounds that are allowed.
"""

import re
import sys

VALID = 42
INVALID = 43

flags = dict(flag.split("=") for flag in sys.argv[1:])
max_rounds = int(flags["rounds"])
match = re.fullmatch(rb"(?P<rounds>[1-9][0-9]{0,8}) [1-9][0-9]{0,8}\n", sys.stdin.buffer.read())
sys.exit(VALID if match and int(match["rounds"]) <= max_rounds else INVALID)
