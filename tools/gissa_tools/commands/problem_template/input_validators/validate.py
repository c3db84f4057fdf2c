"""The input validator. It checks that a .in file, given on standard input, keeps the statement's promises.

Kattis and problemtools run it on every test case, to catch mistakes in the test data. gissa does not run it.
"""

import re
import sys

# The Kattis format fixes the exit status for valid input. Any other status means that the input is invalid.
VALID = 42
INVALID = 43

MAX_HIGHEST = 1000


def is_valid(text: str) -> bool:
    """The input is one line, with the highest possible number and then the secret number."""
    match = re.fullmatch(r"([1-9][0-9]*) ([1-9][0-9]*)\n", text)
    if not match:
        return False
    highest, secret = map(int, match.groups())
    return secret <= highest <= MAX_HIGHEST


if __name__ == "__main__":
    sys.exit(VALID if is_valid(sys.stdin.read()) else INVALID)
