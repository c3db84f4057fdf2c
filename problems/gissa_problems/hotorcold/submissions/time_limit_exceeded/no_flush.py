"""Waits for the reply to a guess that is still in its buffer."""

import sys

with open(sys.stdout.fileno(), "wb") as output:
    sys.stdin.buffer.readline()
    output.write(sys.stdin.buffer.readline())
    sys.stdin.buffer.readline()
