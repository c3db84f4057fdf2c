"""`gissa handout`, which writes what students may have of a prediction task."""

import shlex
from pathlib import Path

import click

from gissa.catalogue import find_problem
from gissa.options import TaskOptions
from gissa.predictions.task import PredictionTask


@click.command()
@click.argument("task")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(task: str, folder: Path) -> None:
    """Write the statement, the data and a task.yaml with no key into a new folder.

    TASK is a prediction task, as for --problem. With DIR, a student can rehearse a run and check its output.
    """
    with PredictionTask(find_problem(task).folder, TaskOptions()) as opened:
        opened.write_handout(folder)
        example = "solution.ipynb" if opened.takes_programs else opened.output_name
    click.echo(
        f"Wrote {folder}. To rehearse with it: gissa check {example} --problem {shlex.quote(str(folder))}"
    )
