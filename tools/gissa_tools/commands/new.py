"""`gissa new`: writing a working contest, package or task, for the user to edit.

Each command writes only into a new or empty folder, and ends by suggesting commands to try.
"""

import csv
import os
import shlex
import shutil
import uuid
from pathlib import Path

import click

from gissa.files import drafting_folder, require_new_or_empty, write_bytes
from gissa.render.terminal import printable

_PROBLEM_TEMPLATE = Path(__file__).with_name("problem_template")
_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command("contest")
@click.argument("folder", metavar="DIR", type=Path)
def contest(folder: Path) -> None:
    """Write a working mock contest in DIR, and its problems with their keys beside it, in DIR-tasks."""
    from gissa_tools.contest.example import example
    from gissa_tools.contest.request import results_of

    full_path = folder.resolve()  # A folder given as "." has no name until it is resolved.
    tasks_folder = full_path.with_name(f"{full_path.name}-tasks")
    for path in (folder, tasks_folder, results_of(folder)):
        require_new_or_empty(path)
    for path, text in example(folder, tasks_folder).items():
        write_bytes(path, text.encode())

    beside = os.path.relpath(tasks_folder)
    click.echo(f"Wrote {folder}, with the rules, and {beside}, with the problems and their keys. Try:")
    _suggest("serve", folder)
    _suggest("leaderboard", folder)


@click.command("problem")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def problem(folder: Path) -> None:
    """Write a small scored interactive package, with a chart of its own, to edit."""
    with drafting_folder(folder) as draft:
        shutil.copytree(
            _PROBLEM_TEMPLATE,
            draft,
            ignore=shutil.ignore_patterns("__pycache__"),
            copy_function=shutil.copyfile,  # The copies must be writable even if the installed files are not.
            dirs_exist_ok=True,
        )
        with (draft / "problem.yaml").open("a") as file:
            file.write(f"uuid: {uuid.uuid4()}\n")

    click.echo(
        f"Wrote {folder}. Its rules are in output_validators/host.py, and its chart in report.py. Try:"
    )
    _suggest("verify", folder)
    _suggest("judge", folder / "submissions/accepted/halve.py", "--problem", folder, "--html", "report.html")


@click.command("task", context_settings={"show_default": True})
@click.argument("labelled_csv", metavar="CSV", type=Path)
@click.argument("folder", metavar="[DIR]", type=Path, required=False)
@click.option(
    "--answer",
    multiple=True,
    metavar="COLUMN",
    help="What to predict.  [default: class, label, target or answer, or else the last column]",
)
@click.option(
    "--id", "id_column", metavar="COLUMN", help="The column of ids to keep.  [default: new, meaningless ids]"
)
@click.option("--metric", metavar="NAME", help="[default: accuracy for classes, rmse for quantities]")
@click.option(
    "--positive", metavar="CLASS", help="Of two classes, the one that f1 or a probability is about."
)
@click.option("--classes", metavar="A,B,C", help="The classes from the lowest to the highest, for kappa.")
@click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Hand out this column, even if it seems to leak answers."
)
@click.option("--test-share", type=_SHARE, default=0.3, help="The share of the rows that go into the key.")
@click.option("--public-share", type=_SHARE, default=0.5, help="The share of the key's rows that are public.")
@click.option(
    "--seed", type=click.IntRange(min=0), help="Chooses the rows; keep it secret.  [default: a new draw]"
)
def task(
    labelled_csv: Path,
    folder: Path | None,
    answer: tuple[str, ...],
    id_column: str | None,
    metric: str | None,
    positive: str | None,
    classes: str | None,
    keep: tuple[str, ...],
    test_share: float,
    public_share: float,
    seed: int | None,
) -> None:
    """Make a prediction task in DIR from a labelled CSV: data to hand out, and a key to keep."""
    from gissa.predictions.scaffold import SAMPLE, TaskPlan, write_task

    if folder is None:
        folder = Path(labelled_csv.name.partition(".")[0])
    plan = TaskPlan(
        answers=answer,
        id=id_column,
        metric=metric,
        positive=positive,
        test_share=test_share,
        public_share=public_share,
        seed=seed,
        classes=_split_classes(classes or ""),
        keep=keep,
    )
    with drafting_folder(folder) as draft:
        notes = write_task(labelled_csv, draft, folder.resolve().name, plan)

    click.echo(
        printable(
            f"Wrote {folder}. Edit statement.md, hand out the data folder, and keep key.csv to yourself."
        )
    )
    for note in notes:
        click.echo(printable(note))
    click.echo("Try:")
    _suggest("grade", folder / SAMPLE, "--problem", folder)


def _split_classes(text: str) -> list[str]:
    """Read a list of classes as CSV, so that a class with a comma in its name can be given in quotes."""
    return [cell.strip() for row in csv.reader(text.splitlines()) for cell in row]


def _suggest(*arguments: str | Path) -> None:
    """Print a gissa command, quoted so that it can be pasted into a shell."""
    command = shlex.join(map(str, arguments))
    click.echo(printable(f"  gissa {command}"))
