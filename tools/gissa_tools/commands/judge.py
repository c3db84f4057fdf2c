"""`gissa judge`."""

from pathlib import Path

import click

from gissa.options import GAMES, RUNNING, Options
from gissa.sandbox.pool import head_start
from gissa_tools.commands.options import html_option, json_option, problem_options, show


@click.command("judge")
@click.argument("file", type=Path)
@problem_options("problem", *GAMES, "groups", *RUNNING, "jobs", "sandbox", "transcripts", "force")
@json_option
@html_option
def command(file: Path, options: Options, as_json: bool, html: Path | None) -> int:
    """Run FILE on a problem, by default Hotter or Colder; show its verdict, score, size and CPU time."""
    with head_start():
        from gissa.api import judge_submission
        from gissa.catalogue import default_for

        return show(judge_submission(file, options, default_for(file)), as_json, html, options.force)
