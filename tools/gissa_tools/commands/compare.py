"""`gissa compare`."""

from pathlib import Path

import click

from gissa.api import compare
from gissa.comparison import MOST_SEEDS
from gissa.options import GAMES, KEY, RUNNING, Options
from gissa_tools.commands.options import html_option, json_option, problem_options, show


@click.command("compare")
@click.argument("a", type=Path)
@click.argument("b", type=Path)
@problem_options("problem", *GAMES, "groups", *RUNNING, "jobs", "sandbox", *KEY, "force")
@click.option(
    "--seeds",
    type=click.IntRange(1, MOST_SEEDS),
    default=1,
    metavar="N",
    help="Play N sets of games; four times as many halve the interval.",
)
@json_option
@html_option
def command(a: Path, b: Path, options: Options, seeds: int, as_json: bool, html: Path | None) -> int:
    """Score A and B on the same games, cases or rows, and say if the gap is more than noise."""
    return show(compare(a, b, options, seeds), as_json, html, options.force)
