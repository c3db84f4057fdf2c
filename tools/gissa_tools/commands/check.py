"""`gissa check`."""

from pathlib import Path

import click

from gissa.api import check
from gissa.options import GAMES, KEY, RUNNING, Options
from gissa_tools.commands.options import json_option, problem_options, show


@click.command("check")
@click.argument("file", type=Path)
@problem_options("problem", *GAMES, "groups", *RUNNING, "jobs", "sandbox", *KEY)
@click.option("--no-run", is_flag=True, help="Only read the file: its size, and what Kattis lacks.")
@json_option
def command(file: Path, options: Options, no_run: bool, as_json: bool) -> int:
    """Say whether the real contest would take FILE.

    For a program: its size, its CPU time on the largest group, and what Kattis's runtime lacks. For
    predictions: their form, with no score.
    """
    return show(check(file, options, run=not no_run), as_json)
