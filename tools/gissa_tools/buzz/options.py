"""The options that say how a Buzz CSV is graded, which `grade` and `leaderboard` share."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import click

from gissa_problems.buzz import SCALE

FILE = click.Path(path_type=Path)
Command = Callable[..., None]


def accuracy(text: str | float) -> float:
    """An accuracy typed as 0.75 or as 27/36."""
    try:
        value = float(Fraction(text) if "/" in str(text) else text)
    except (ValueError, ArithmeticError):
        value = -1
    if not 0 <= value <= 1:
        raise ValueError(f"{text!r} is not an accuracy from 0 to 1, such as 0.75 or 27/36.")
    return value


_OPTIONS = (
    click.option(
        "--labels", type=FILE, help="Your own key, with id and class columns.  [default: a bundled key]"
    ),
    click.option("--train", type=FILE, help="The train.csv, if it has classes that --labels never uses."),
    click.option(
        "--baseline", type=accuracy, default=SCALE.baseline, help="Earns 0 points.  [default: 11/36]"
    ),
    click.option(
        "--committee", type=accuracy, default=SCALE.committee, show_default=True, help="The committee's."
    ),
    click.option(
        "--best", type=accuracy, default=SCALE.best, show_default=True, help="The best participant's."
    ),
)


def grading_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
