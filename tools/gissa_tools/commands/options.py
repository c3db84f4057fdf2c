"""What the commands on tasks share: their options, and how they print a result."""

import functools
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gissa.errors import UserError
from gissa.options import DEFAULTS, Options, flag

if TYPE_CHECKING:
    from gissa.result import Report

Command = Callable[..., Any]


def number(text: str) -> float:
    """A metric's value, typed as 0.75 or as 27/36."""
    try:
        return float(Fraction(text))
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text!r} is not a number such as 0.75 or 27/36.") from None


# For each field of Options: its type, its placeholder and its help.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "problem": (str, "NAME|DIR", "A bundled problem, a Kattis package, or a folder with task.yaml."),
    "friend": (str, "NAME|VECTORS", "Whose vectors the friend answers by."),
    "vocabulary": (Path, "FILE", "A word list, in place of the stand-in."),
    "seed": (int, "N", "Draw new games."),
    "knowledge": (str, "independent|all|VECTORS", "What the player knows, as for `gissa build`. Repeatable."),
    "sources": (Path, "DIR", "A folder to look in before downloading."),
    "groups": (str, "N", "Only this group, by number or name. Repeatable."),
    "runtime": (str, "NAME", "python (default), pypy, kattis, or a path."),
    "slowdown": (float, "X", "Play a processor X times slower."),
    "libraries": (str, "NAME", "Allow a library besides numpy. Repeatable."),
    "time_limit": (float, "S", "CPU seconds for each case."),
    "jobs": (int, "N", "Cases at once (default: one a core)."),
    "sandbox": (click.Choice(["auto", "required", "off"]), None, "auto (default) uses all that there is."),
    "transcripts": (Path, "DIR", "Write each case's whole conversation there."),
    "labels": (Path, "FILE", "Your own key: ids, then answers."),
    "metric": (str, "NAME", "Such as accuracy (default), f1_macro, roc_auc or rmse."),
    "id": (
        str,
        "COLUMN",
        "The key's id (default: its first column); none matches rows by order. Repeatable.",
    ),
    "answer": (str, "COLUMN", "The key's answer (default: its other columns). Repeatable."),
    "positive": (str, "CLASS", "Of two classes, the one that f1 or a probability is about."),
    "train": (Path, "FILE", "The train.csv, if it has classes that --labels never uses."),
    "test": (Path, "FILE", "The test.csv, to show the text of wrong rows."),
    "baseline": (number, "X", "The value that earns 0 points."),
    "committee": (number, "X", "The committee's value; 0.9 times it earns 100 points, if above --best."),
    "best": (number, "X", "The value that earns 100 points."),
    "force": (bool, None, "Overwrite files that gissa did not write."),
}

# Given twice, these look like a wish for both, so the last one must not win in silence.
_ONE_AT_A_TIME = ("problem", "friend", "vocabulary", "labels", "metric")

json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
html_option = click.option("--html", type=Path, metavar="FILE", help="Also write the report as a page.")


def _only_one(context: click.Context, option: click.Parameter, values: tuple[object, ...]) -> object:
    if len(set(values)) > 1:
        hint = " For a board of several, write a contest.yaml." if context.info_name == "leaderboard" else ""
        raise UserError(f"{option.opts[0]} is given {len(values)} times, but takes one value.{hint}")
    return values[0] if values else None


def problem_options(*names: str) -> Callable[[Command], Command]:
    """Add the options for these fields to a command, which receives them as `options`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**keywords: Any) -> Any:
            options = Options(**{name: keywords.pop(name) for name in names})
            return command(options=options, **keywords)

        decorated: Command = gathered
        for name in reversed(names):
            (kind, metavar, help), default = _OPTIONS[name], getattr(DEFAULTS, name)
            how = {"multiple": isinstance(default, tuple), "is_flag": kind is bool, "default": default}
            if name in _ONE_AT_A_TIME:
                how = {"multiple": True, "callback": _only_one}
            decorated = click.option(flag(name), name, type=kind, metavar=metavar, help=help, **how)(
                decorated
            )
        return decorated

    return decorate


def show(result: "Report", as_json: bool, html: Path | None = None, force: bool = False) -> int:
    """Print it, and give the exit status."""
    click.echo(result.to_json() if as_json else result.to_text(colour=True), nl=False)
    click.echo()  # apart, since adding the newline would copy a report of a million rows
    if html:
        result.save(html, force)
    return result.exit_status
