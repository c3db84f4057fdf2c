"""`gissa starter`."""

import shlex
from pathlib import Path

import click

from gissa.catalogue import EXTENDED, kind_of, locate
from gissa.errors import UserError
from gissa.options import Options
from gissa.outputs import check_writable, write_output
from gissa_tools.commands.options import problem_options


@click.command("starter")
@click.argument("output", metavar="[FOLDER]", type=Path, default="starter")
@problem_options("vocabulary", "knowledge", "sources", "force")
def command(output: Path, options: Options) -> None:
    """Write a short solution of each bundled problem, with its data, into FOLDER (starter)."""
    if output.exists() and not output.is_dir():
        raise UserError(f"{output} is a file; name a folder.")
    folders = [locate(None, name) for name in EXTENDED]
    kinds = {folder: kind_of(folder) for folder in folders}
    tasks = [kind(folder, options.only(kind.OPTIONS)) for folder, kind in kinds.items()]
    starters = [starter for task in tasks if (starter := task.starter())]
    names = [name for starter in starters for name in starter.names]
    for name in names:
        check_writable(output / name, options.force)
    for starter in starters:
        for name, content in starter.files().items():
            write_output(output / name, content, options.force)
    steps = [f"cd {shlex.quote(str(output))}", *(starter.command for starter in starters)]
    click.echo(f"Wrote {', '.join(names)} in {output}. Try them, then edit them:\n")
    click.echo("\n".join(f"  {step}" for step in steps))
