"""`gissa handout`, which writes what students may have of a prediction task."""

import shlex
from pathlib import Path

import click

from gissa.catalogue import find_problem
from gissa.errors import UserError
from gissa.options import TaskOptions
from gissa.predictions.settings import TASK_FILE
from gissa.predictions.task import PredictionTask


@click.command()
@click.argument("task")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(task: str, folder: Path) -> None:
    """Write the statement, the data and a task.yaml with no key into a new folder.

    TASK is a prediction task, as for --problem. With DIR, a student can rehearse a run and check its output.
    """
    task_folder = find_problem(task).folder
    if task_folder is None or not (task_folder / TASK_FILE).is_file():
        raise UserError(f"{task} is not a folder with a {TASK_FILE}, so it has no handout.")
    with PredictionTask(task_folder, TaskOptions()) as opened:
        opened.write_handout(folder)
        example = "solution.ipynb" if opened.takes_programs else opened.output_name
    click.echo(
        f"Wrote {folder}. To rehearse with it: gissa check {example} --problem {shlex.quote(str(folder))}"
    )
