"""Accepts one line: the number of rounds, at most the flag `rounds=N`, and the case's number."""

import re
import sys

limit = int(dict(flag.split("=") for flag in sys.argv[1:])["rounds"])
case = re.fullmatch(rb"([1-9][0-9]{0,8}) [1-9][0-9]{0,8}\n", sys.stdin.buffer.read())
sys.exit(42 if case and int(case[1]) <= limit else 43)
