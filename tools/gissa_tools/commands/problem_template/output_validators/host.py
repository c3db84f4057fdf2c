"""The output validator. It plays one game against the submitted program, and scores it.

The judge starts it once for each test case, as

    host.py INPUT_FILE ANSWER_FILE FEEDBACK_FOLDER POINTS

where POINTS is the `output_validator_flags` in the testdata.yaml of the case's group. What this script prints
goes to the program, and what the program prints arrives on this script's standard input.
"""

import sys
from pathlib import Path

# The Kattis format fixes these exit statuses. Any other status is a judge error: a fault of the problem.
ACCEPTED = 42
WRONG_ANSWER = 43

# A faulty program may print without ever ending its line, so we never read more than this at once.
MAX_LINE_BYTES = 20


class Rejected(Exception):
    """The program broke the rules. The message says how, and is shown in the report."""


def send(message: object) -> None:
    # Without the flush, the line would stay in our buffer, and both sides would wait for ever.
    print(message, flush=True)


def read_guess(guess_number: int) -> int:
    # We read bytes, since a program may print what is not valid text. If it has exited, the line is empty.
    line = sys.stdin.buffer.readline(MAX_LINE_BYTES).strip()
    if not line.isdigit():
        text = line.decode(errors="replace")
        raise Rejected(f"Guess {guess_number} is {text!r}, not a number.")
    return int(line)


def play(highest: int, secret: int) -> int:
    """Play one game, and return the number of guesses that the program needed."""
    send(highest)
    for guess_number in range(1, highest + 1):
        guess = read_guess(guess_number)
        if guess == secret:
            send("correct")
            return guess_number
        send("higher" if secret > guess else "lower")
    raise Rejected(f"The number was not found in {highest} guesses.")


def share_of_points(highest: int, guesses: int) -> float:
    """Halving the range needs at most one guess for each binary digit, and that earns full points."""
    return min(1, highest.bit_length() / guesses)


def main() -> int:
    # The answer file is empty in this problem, because the input file holds all that we need.
    input_file, _answer_file, feedback_folder, points = sys.argv[1:5]
    highest, secret = map(int, Path(input_file).read_text().split())
    feedback = Path(feedback_folder)

    try:
        guesses = play(highest, secret)
    except Rejected as rejection:
        (feedback / "judgemessage.txt").write_text(str(rejection), encoding="utf-8")
        return WRONG_ANSWER

    # The judge reads score.txt. The other file is our own, and report.py draws its chart from it.
    score = float(points) * share_of_points(highest, guesses)
    (feedback / "score.txt").write_text(str(score))
    (feedback / "game.txt").write_text(f"{secret} {guesses}")
    return ACCEPTED


if __name__ == "__main__":
    sys.exit(main())
