"""`gissa matrix`."""

from pathlib import Path

import click

from gissa.options import Choices
from gissa_tools.commands.options import json_option, problem_command, show
from gissa_tools.hotorcold.friend import PANEL
from gissa_tools.hotorcold.matrix import judge_matrix
from gissa_tools.hotorcold.options import GameOptions


@problem_command("matrix", GameOptions, without=["friend", "transcripts", "force"])
@click.argument("files", type=Path, nargs=-1, required=True)
@click.option(
    "--friend",
    "friends",
    multiple=True,
    default=list(PANEL),
    metavar="NAME|VECTORS",
    help="A column of the table. Repeat it for each friend.  [default: the panel]",
)
@json_option
def command(files: tuple[Path, ...], friends: tuple[str, ...], choices: Choices, as_json: bool) -> int:
    """Judge each of FILES against each friend; mark the pairs that share a source, and show the spread."""
    return show(judge_matrix(files, friends, GameOptions.from_choices(choices)), as_json)
