"""`gissa matrix`."""

from pathlib import Path

import click

from gissa.options import RUNNING, Options
from gissa_tools.commands.options import json_option, problem_options, show
from gissa_tools.hotorcold.matrix import judge_matrix
from gissa_tools.hotorcold.panel import PANEL


@click.command("matrix")
@click.argument("files", type=Path, nargs=-1, required=True)
@click.option(
    "--friend",
    "friends",
    multiple=True,
    default=list(PANEL),
    metavar="NAME|VECTORS",
    help="A column of the table. Repeat it for each friend.  [default: the panel]",
)
@problem_options("vocabulary", "seed", "groups", *RUNNING, "jobs", "sandbox")
@json_option
def command(files: tuple[Path, ...], friends: tuple[str, ...], options: Options, as_json: bool) -> int:
    """Judge each of FILES against each friend; mark the pairs that share a source, and show the spread."""
    return show(judge_matrix(files, friends, options), as_json)
