"""`gissa bench grade`: timing `gissa grade` beside a short script that uses pandas and scikit-learn.

It also times the grading of a small notebook beside papermill, which only runs it.
"""

import json
import math
import random
import statistics
import sys
import tempfile
from array import array
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import click

from gissa.catalogue import DEFAULT_FOR_PREDICTIONS
from gissa.errors import JudgeError
from gissa.files import MIB
from gissa.render.terminal import table
from gissa_problems.buzz import KAGGLE
from gissa_tools.bench.harness import GISSA, Timing, json_option, measure_in_turns, time_command, write_files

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
_NOTEBOOK_CELLS = (
    "import pandas as pd",
    "test = pd.read_csv('data/test.csv')\ntest['y'] = 2 * test.x",
    "test[['id', 'y']].to_csv('submission.csv', index=False)",
)
_NOTEBOOK_ROWS = 100
_DATA_FILE_BYTES = 20_000
_DATA_FOLDERS = 100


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
@click.option(
    "--data-files",
    type=click.IntRange(0, 1_000_000),
    default=100_000,
    help="Files of 20 kB in the data of the second notebook row.",
)
@json_option
def command(rows: int, repeats: int, data_files: int, as_json: bool) -> None:
    """Time `gissa grade` beside pandas with scikit-learn, and on a notebook beside papermill."""
    # On a small file, nearly all the time goes to starting up. The bundled key is graded against itself.
    key = KAGGLE / "key.csv"
    small = GradingWorkload(f"36 rows of {DEFAULT_FOR_PREDICTIONS}", "accuracy", key, key, options=())
    figures = [measure(small, repeats)]
    with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
        for metric, id_style in product(_SKLEARN_FUNCTIONS, _ID_FORMATS):
            workload = write_workload(Path(folder), rows, metric, id_style)
            click.echo(f"Measuring {workload.title}", err=True)
            figures.append(measure(workload, repeats))
        if find_spec("papermill"):
            for file_count in dict.fromkeys([0, data_files]):
                click.echo(f"Measuring a notebook with {file_count:,} more files of data", err=True)
                task = write_notebook_task(Path(folder, f"task{file_count}"), file_count)
                figures.append(measure_notebook(task, file_count, repeats))
        else:
            click.echo("No notebook is timed, since that needs papermill, from the peers extra.", err=True)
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

    return _summarise(workload.title, "pandas with scikit-learn", timings)


def write_notebook_task(folder: Path, file_count: int) -> Path:
    """Write a task with its notebook. Nothing reads the further files, so they are sparse."""
    cell: dict[str, object] = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [cell | {"source": source} for source in _NOTEBOOK_CELLS],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    files = {
        "task.yaml": "key: key.csv\ndata: data\nmetric: mae\n",
        "key.csv": "id,y\n" + "".join(f"{row},{2 * row}\n" for row in range(_NOTEBOOK_ROWS)),
        "data/test.csv": "id,x\n" + "".join(f"{row},{row}\n" for row in range(_NOTEBOOK_ROWS)),
        "solution.ipynb": json.dumps(notebook),
    }
    write_files(folder, files.items())
    for number in range(file_count):
        path = folder / f"data/images/{number % _DATA_FOLDERS}/{number}.png"
        if number < _DATA_FOLDERS:
            path.parent.mkdir(parents=True)
        with path.open("wb") as file:
            file.truncate(_DATA_FILE_BYTES)
    return folder


def measure_notebook(task: Path, file_count: int, repeats: int) -> dict[str, Any]:
    """gissa runs the notebook in the sandbox and grades it, while papermill only runs it."""
    notebook = task / "solution.ipynb"
    papermill = (sys.executable, "-m", "papermill", notebook, task / "ran.ipynb", "--cwd", task)
    measures = {
        "gissa": partial(time_command, *GISSA, "grade", notebook, "--problem", task),
        "peer": partial(time_command, *papermill),
    }
    title = f"A small notebook, {file_count:,} more files" if file_count else "A small notebook"
    return _summarise(title, "papermill", measure_in_turns(measures, repeats))


def _summarise(title: str, peer: str, timings: dict[str, list[Timing]]) -> dict[str, Any]:
    figures: dict[str, Any] = {"case": title, "peer": peer}
    for grader, runs in timings.items():
        figures[f"{grader}_seconds"] = statistics.median(run.seconds for run in runs)
        figures[f"{grader}_memory_bytes"] = max(run.memory_bytes for run in runs)
    return figures


def as_text(figures: list[dict[str, Any]]) -> str:
    rows = [["Whole command", "gissa, s", "MiB", "Peer", "Its s", "MiB", "Speed-up"]]
    for row in figures:
        cells = [row["case"], f"{row['gissa_seconds']:.3f}", row["gissa_memory_bytes"] // MIB]
        cells += [row["peer"], f"{row['peer_seconds']:.3f}", row["peer_memory_bytes"] // MIB]
        cells.append(f"{row['peer_seconds'] / row['gissa_seconds']:.1f}x")
        rows.append(cells)
    return "\n".join(table(rows))
