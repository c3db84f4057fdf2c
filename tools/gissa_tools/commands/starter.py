"""`gissa starter`."""

import shlex
from pathlib import Path

import click

from gissa.catalogue import registered_problems
from gissa.errors import UserError
from gissa.files import OutputWriter
from gissa.options import Choices
from gissa.problem import Starter, StarterFiles
from gissa_tools.commands.options import problem_command

# In reverse order of name, so that Hotter or Colder, the default problem, comes before What's the Buzz.
_STARTERS = [problem.starter for problem in reversed(registered_problems().values()) if problem.starter]


def _prepare(starter: Starter, choices: Choices) -> StarterFiles:
    own = {name: value for name, value in choices.items() if starter.options_type.accepts_option(name)}
    return starter.prepare(starter.options_type.from_choices(own))


@problem_command("starter", *(starter.options_type for starter in _STARTERS))
@click.argument("folder", metavar="[FOLDER]", type=Path, default="starter")
def command(folder: Path, choices: Choices) -> None:
    """Write a short solution of each bundled problem, with its data, into FOLDER (starter)."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file; name a folder.")
    solutions = [_prepare(starter, choices) for starter in _STARTERS]
    writer = OutputWriter("force" in choices, [path for each in solutions for path in each.input_paths])
    names = [name for solution in solutions for name in solution.names]
    for name in names:
        writer.check(folder / name)
    for solution in solutions:
        for name, content in solution.make().items():
            writer.write(folder / name, content)
    click.echo(f"Wrote {', '.join(names)} in {folder}. Try them, then edit them:\n")
    click.echo(f"  cd {shlex.quote(str(folder))}")
    for solution in solutions:
        click.echo(f"  {solution.command}")
