"""`gissa grade`."""

from pathlib import Path

import click

from gissa.api import judge_submission
from gissa.catalogue import TABLE_DEFAULT
from gissa.options import GRADING, RUNNING, Options
from gissa_tools.commands.options import html_option, json_option, problem_options, show


@click.command("grade")
@click.argument("file", type=Path)
@problem_options("problem", *GRADING, *RUNNING, "sandbox", "force")
@json_option
@html_option
def command(file: Path, options: Options, as_json: bool, html: Path | None) -> int:
    """Score the predictions in FILE: against --labels, on a --problem, or else on the bundled task.

    For a task with data, FILE may be a program or a notebook that writes them.
    """
    return show(judge_submission(file, options, TABLE_DEFAULT), as_json, html, options.force)
