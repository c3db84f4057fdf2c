"""`gissa new`: writing a contest, a package or a task for the user to edit."""

import csv
import shlex
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from gissa.errors import UserError
from gissa.files import write_bytes
from gissa.render.terminal import printable

_TEMPLATE = Path(__file__).with_name("problem_template")
_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a draft, whose content moves into the new or empty folder if the block succeeds."""
    existed = folder.exists()
    if existed and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists already; name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as draft:
            yield Path(draft)
            for path in list(Path(draft).iterdir()):
                path.rename(folder / path.name)
    finally:
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


@click.command("contest")
@click.argument("folder", metavar="DIR", type=Path)
def contest(folder: Path) -> None:
    """Write a working mock contest in DIR, and its secret task beside it, in DIR-tasks."""
    from gissa_tools.contest.mock.example import example
    from gissa_tools.contest.request import results_of

    tasks = folder.resolve().with_name(f"{folder.resolve().name}-tasks")
    for place in folder, tasks, results_of(folder):
        if place.exists() and (not place.is_dir() or any(place.iterdir())):
            raise UserError(f"{place} exists already; name a new or empty folder.")
    for path, text in example(folder, tasks).items():
        write_bytes(path, text.encode())
    name = shlex.quote(str(folder))
    click.echo(f"Wrote {folder}, to share with the class, and {tasks}, to keep to yourself. Try:")
    click.echo(f"  gissa leaderboard {name}\n  gissa leaderboard {name} --final")


@click.command("problem")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def problem(folder: Path) -> None:
    """Write a small scored interactive package, with a chart of its own, to edit."""
    with new_folder(folder) as draft:
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(_TEMPLATE, draft, ignore=skipped, copy_function=shutil.copyfile, dirs_exist_ok=True)
        with (draft / "problem.yaml").open("a") as file:
            file.write(f"uuid: {uuid.uuid4()}\n")
    name, program = (shlex.quote(str(path)) for path in (folder, folder / "submissions/accepted/halve.py"))
    click.echo(
        f"Wrote {folder}. Its rules are in output_validators/host.py, and its chart in report.py. Try:"
    )
    click.echo(f"  gissa verify {name}\n  gissa judge {program} --problem {name} --html report.html")


@click.command("task", context_settings={"show_default": True})
@click.argument("labelled", metavar="CSV", type=Path)
@click.argument("folder", metavar="[DIR]", type=Path, required=False)
@click.option(
    "--answer", multiple=True, metavar="COLUMN", help="What to predict.  [default: the last column]"
)
@click.option(
    "--id", "id_column", metavar="COLUMN", help="Keep these ids.  [default: new ones, which tell nothing]"
)
@click.option("--metric", metavar="NAME", help="[default: accuracy for classes, rmse for quantities]")
@click.option(
    "--positive", metavar="CLASS", help="Of two classes, the one that f1 or a probability is about."
)
@click.option("--classes", metavar="A,B,C", help="The classes from the lowest to the highest, for kappa.")
@click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Hand this out, even if it seems to give answers away."
)
@click.option("--test-share", type=_SHARE, default=0.3, help="Of the rows, for the key.")
@click.option("--public-share", type=_SHARE, default=0.5, help="Of the key's rows.")
@click.option(
    "--seed", type=click.IntRange(min=0), help="Chooses the rows; keep it secret.  [default: a new draw]"
)
def task(
    labelled: Path,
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
    from gissa.predictions.scaffold import SAMPLE, Plan, write_task

    folder = folder or Path(labelled.name.partition(".")[0])
    ordered = [cell.strip() for row in csv.reader((classes or "").splitlines()) for cell in row]
    plan = Plan(answer, id_column, metric, positive, test_share, public_share, seed, ordered, keep)
    with new_folder(folder) as draft:
        said = write_task(labelled, draft, folder.resolve().name, plan)
    grade = shlex.join(["gissa", "grade", str(folder / SAMPLE), "--problem", str(folder)])
    wrote = f"Wrote {folder}. Hand out its data folder, and keep key.csv to yourself."
    click.echo("\n".join(map(printable, [wrote, *said, "Try:", f"  {grade}"])))
