"""`gissa check`."""

import json
from pathlib import Path

import click

from gissa_tools.judging.options import Options, judging_options
from gissa_tools.submitting.check import as_data, as_text, check


@click.command("check")
@click.argument("file", type=Path)
@judging_options()
@click.option("--no-run", is_flag=True, help="Only read the file: its size, and what Kattis lacks.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.pass_context
def command(ctx: click.Context, file: Path, options: Options, no_run: bool, as_json: bool) -> None:
    """Show FILE's size and headroom, its CPU time on the largest group, and what Kattis's runtime lacks."""
    checked = check(file, options, run=not no_run)
    click.echo(json.dumps(as_data(checked)) if as_json else as_text(checked))
    ctx.exit(checked.exit_status)
