"""`gissa judge`."""

from pathlib import Path

import click

from gissa.options import GAMES, RUNNING, Options
from gissa.sandbox.pool import head_start
from gissa_tools.commands.options import html_option, json_option, show, task_options


@click.command("judge")
@click.argument("file", type=Path)
@task_options("problem", *GAMES, "groups", *RUNNING, "jobs", "sandbox", "transcripts", "force")
@json_option
@html_option
def command(file: Path, options: Options, as_json: bool, html: Path | None) -> int:
    """Run FILE on a problem, by default Hotter or Colder; show its verdict, score, size and CPU time."""
    with head_start():
        from gissa.api import assess
        from gissa.catalogue import default_for

        return show(assess(file, options, default_for(file)), as_json, html, options.force)
