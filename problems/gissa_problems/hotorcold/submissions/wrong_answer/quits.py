"""Exits before the first round is over."""

input()
print(input(), flush=True)
input()
