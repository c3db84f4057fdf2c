"""`gissa bench grade`: timing `gissa grade` beside a short script that uses pandas and scikit-learn."""

import json
import math
import random
import statistics
import sys
import tempfile
from array import array
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import click

from gissa.catalogue import DEFAULT_FOR_PREDICTIONS
from gissa.errors import JudgeError
from gissa.files import MIB
from gissa.render.terminal import table
from gissa_problems.buzz import KAGGLE
from gissa_tools.bench.harness import GISSA, json_option, measure_in_turns, time_command

_CLASSES = 6
_RIGHT_SHARE = 0.8
_MAX_HUNDREDTHS = 10_000
_ID_FORMATS = {"numbered": "{}", "named": "row_{:07}"}
_SKLEARN_FUNCTIONS = {"accuracy": "accuracy_score", "rmse": "root_mean_squared_error"}

# This is the least that a careful user would write: it checks the ids, and prints one number.
_PEER_SCRIPT = """
import sys, pandas
from sklearn import metrics
key, submission = pandas.read_csv(sys.argv[1]), pandas.read_csv(sys.argv[2])
both = key.merge(submission, on="id", validate="one_to_one")
assert len(both) == len(key) == len(submission)
print(getattr(metrics, sys.argv[3])(both.iloc[:, 1], both.iloc[:, 2]))
"""
# This prints gissa's value unrounded, to compare with the peer's.
_VALUE_SCRIPT = """
import sys, gissa
print(gissa.grade(sys.argv[2], labels=sys.argv[1], metric=sys.argv[3]).value)
"""


class GradingWorkload(NamedTuple):
    """A submission to grade, which gives one row of the benchmark's table."""

    title: str
    metric: str
    key: Path
    submission: Path
    options: Sequence[str | Path]  # These tell `gissa grade` of the key and the metric.


@click.command("grade", context_settings={"show_default": True})
@click.option("--rows", type=click.IntRange(1, 2_000_000), default=1_000_000, help="Rows in the large files.")
@click.option("--repeats", type=click.IntRange(1, 100), default=3, help="Runs per median.")
@json_option
def command(rows: int, repeats: int, as_json: bool) -> None:
    """Time `gissa grade` beside pandas with scikit-learn, and check that they agree."""
    # On a small file, nearly all the time goes to starting up. The bundled key is graded against itself.
    key = KAGGLE / "key.csv"
    small = GradingWorkload(f"36 rows of {DEFAULT_FOR_PREDICTIONS}", "accuracy", key, key, options=())
    figures = [measure(small, repeats)]
    with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
        for metric, id_style in product(_SKLEARN_FUNCTIONS, _ID_FORMATS):
            workload = write_workload(Path(folder), rows, metric, id_style)
            click.echo(f"Measuring {workload.title}", err=True)
            figures.append(measure(workload, repeats))
    click.echo(json.dumps(figures) if as_json else as_text(figures))


def write_workload(folder: Path, rows: int, metric: str, id_style: str) -> GradingWorkload:
    """Write a key in the order of its ids, and a submission in another order.

    The rows are kept in compact arrays, because the peak memory of a child process starts at that of ours.
    """
    rng = random.Random(0)
    shuffled_rows = array("I", range(rows))
    rng.shuffle(shuffled_rows)
    if metric == "accuracy":
        answers: Sequence[float] = array("I", (rng.randrange(_CLASSES) for _ in range(rows)))
    else:
        answers = array("d", (rng.randrange(_MAX_HUNDREDTHS) / 100 for _ in range(rows)))

    def predict(answer: float) -> float:
        if metric == "accuracy":
            return answer if rng.random() < _RIGHT_SHARE else rng.randrange(_CLASSES)
        return answer + rng.random()

    row_id = _ID_FORMATS[id_style].format
    key = folder / "key.csv"
    with key.open("w") as file:
        file.write("id,answer\n")
        file.writelines(f"{row_id(row)},{answers[row]}\n" for row in range(rows))
    submission = folder / "submission.csv"
    with submission.open("w") as file:
        file.write("id,answer\n")
        file.writelines(f"{row_id(row)},{predict(answers[row])}\n" for row in shuffled_rows)

    title = f"{rows:,} shuffled rows, {metric}, {id_style}"
    return GradingWorkload(title, metric, key, submission, options=("--labels", key, "--metric", metric))


def measure(workload: GradingWorkload, repeats: int) -> dict[str, Any]:
    """Time both graders, and check that they give the same value."""
    files = (workload.key, workload.submission)
    gissa_command = (*GISSA, "grade", workload.submission, *workload.options)
    peer_command = (sys.executable, "-c", _PEER_SCRIPT, *files, _SKLEARN_FUNCTIONS[workload.metric])
    measures = {"gissa": partial(time_command, *gissa_command), "peer": partial(time_command, *peer_command)}
    timings = measure_in_turns(measures, repeats)

    value = float(time_command(sys.executable, "-c", _VALUE_SCRIPT, *files, workload.metric).stdout)
    peer_value = float(timings["peer"][0].stdout)
    if not math.isclose(value, peer_value, rel_tol=1e-9):
        raise JudgeError(f"{workload.title}: gissa gives {value}, and scikit-learn {peer_value}.")

    figures: dict[str, Any] = {"case": workload.title}
    for grader, runs in timings.items():
        figures[f"{grader}_seconds"] = statistics.median(run.seconds for run in runs)
        figures[f"{grader}_memory_bytes"] = max(run.memory_bytes for run in runs)
    return figures


def as_text(figures: list[dict[str, Any]]) -> str:
    rows = [["Whole command", "gissa, s", "MiB", "pandas with scikit-learn, s", "MiB", "Speed-up"]]
    for row in figures:
        cells = [row["case"]]
        for grader in ("gissa", "peer"):
            cells += [f"{row[f'{grader}_seconds']:.3f}", row[f"{grader}_memory_bytes"] // MIB]
        cells.append(f"{row['peer_seconds'] / row['gissa_seconds']:.1f}x")
        rows.append(cells)
    return "\n".join(table(rows))
