"""`gissa new task`."""

import csv
import shlex
from pathlib import Path

import click

from gissa.predictions.scaffold import SAMPLE, Plan, write_task
from gissa.render.terminal import printable
from gissa_tools.commands.new import new_folder

_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)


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
def command(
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
    folder = folder or Path(labelled.name.partition(".")[0])
    ordered = [cell.strip() for row in csv.reader((classes or "").splitlines()) for cell in row]
    plan = Plan(answer, id_column, metric, positive, test_share, public_share, seed, ordered, keep)
    with new_folder(folder) as draft:
        said = write_task(labelled, draft, folder.resolve().name, plan)
    grade = shlex.join(["gissa", "grade", str(folder / SAMPLE), "--problem", str(folder)])
    wrote = f"Wrote {folder}. Hand out its data folder, and keep key.csv to yourself."
    click.echo("\n".join(map(printable, [wrote, *said, "Try:", f"  {grade}"])))
