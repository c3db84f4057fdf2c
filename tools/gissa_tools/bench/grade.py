"""`gissa bench grade`: whole commands beside pandas with scikit-learn, in one run."""

import json
import math
import random
import statistics
import sys
import tempfile
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from gissa.catalogue import DEFAULT_FOR_PREDICTIONS
from gissa.errors import JudgeError
from gissa.render.terminal import table
from gissa_problems.buzz import KAGGLE
from gissa_tools.bench.harness import timed

_GISSA = (sys.executable, "-m", "gissa_tools", "grade")
_CLASSES, _RIGHT_SHARE = 6, 0.8
# The least that a careful user would write: it checks the ids, and gives one number.
_PEER = """
import sys, pandas
from sklearn import metrics
key, given = pandas.read_csv(sys.argv[1]), pandas.read_csv(sys.argv[2])
both = key.merge(given, on="id", validate="one_to_one")
assert len(both) == len(key) == len(given)
print(getattr(metrics, sys.argv[3])(both.iloc[:, 1], both.iloc[:, 2]))
"""
_VALUE = "import sys, gissa; print(gissa.grade(sys.argv[1], labels=sys.argv[2], metric=sys.argv[3]).value)"
_PEER_FUNCTIONS = {"accuracy": "accuracy_score", "rmse": "root_mean_squared_error"}


class Case(NamedTuple):
    title: str
    metric: str
    key: Path
    submission: Path
    options: Sequence[str | Path]


def write_case(folder: Path, rows: int, metric: str, id_format: str) -> tuple[Path, Path]:
    """A key in order, and a shuffled submission. It holds little in memory, which children would inherit."""
    draw, order = random.Random(0), array("I", range(rows))
    draw.shuffle(order)
    answers = array("I", (draw.randrange(_CLASSES if metric == "accuracy" else 10_000) for _ in order))

    def cells(row: int) -> tuple[float, float]:
        if metric == "accuracy":
            return answers[row], answers[row] if draw.random() < _RIGHT_SHARE else draw.randrange(_CLASSES)
        return answers[row] / 100, answers[row] / 100 + draw.random()

    paths = folder / "key.csv", folder / "submission.csv"
    for side, (path, sequence) in enumerate(zip(paths, (range(rows), order), strict=True)):
        with path.open("w") as file:
            file.write("id,answer\n")
            file.writelines(f"{id_format.format(row)},{cells(row)[side]}\n" for row in sequence)
    return paths


def measure(case: Case, repeats: int) -> dict[str, Any]:
    ours = (*_GISSA, case.submission, *case.options)
    peer = (sys.executable, "-c", _PEER, case.key, case.submission, _PEER_FUNCTIONS[case.metric])
    value = float(timed(sys.executable, "-c", _VALUE, case.submission, case.key, case.metric)[2])
    timed(*ours)  # a warm-up
    turns = [{"gissa": timed(*ours), "peer": timed(*peer)} for _ in range(repeats)]
    if not math.isclose(value, float(turns[0]["peer"][2]), rel_tol=1e-9):
        raise JudgeError(f"{case.title}: gissa gives {value}, and scikit-learn {float(turns[0]['peer'][2])}.")
    row: dict[str, Any] = {"case": case.title}
    for name in turns[0]:
        row[f"{name}_seconds"] = statistics.median(turn[name][0] for turn in turns)
        row[f"{name}_memory_bytes"] = max(turn[name][1] for turn in turns)
    return row


def as_text(results: list[dict[str, Any]]) -> str:
    rows = [["Whole command", "gissa, s", "MiB", "pandas with scikit-learn, s", "MiB", "Speed-up"]]
    for row in results:
        ours, peer = row["gissa_seconds"], row["peer_seconds"]
        memory = [f"{row[f'{name}_memory_bytes'] >> 20}" for name in ("gissa", "peer")]
        rows.append([row["case"], f"{ours:.3f}", memory[0], f"{peer:.3f}", memory[1], f"{peer / ours:.1f}x"])
    return "\n".join(table(rows))


@click.command("grade", context_settings={"show_default": True})
@click.option("--rows", type=click.IntRange(1, 2_000_000), default=1_000_000, help="Of the large files.")
@click.option("--repeats", type=click.IntRange(1, 100), default=3, help="Runs per median.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(rows: int, repeats: int, as_json: bool) -> None:
    """Time `gissa grade` beside pandas with scikit-learn, and check that they agree."""
    bundled = KAGGLE / "key.csv"
    results = [
        measure(Case(f"36 rows of {DEFAULT_FOR_PREDICTIONS}", "accuracy", bundled, bundled, ()), repeats)
    ]
    with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
        for metric in _PEER_FUNCTIONS:
            for ids, id_format in ("numbered", "{}"), ("named", "row_{:07}"):
                title = f"{rows:,} shuffled rows, {metric}, {ids}"
                click.echo(f"Measuring {title}", err=True)
                key, submission = write_case(Path(folder), rows, metric, id_format)
                results.append(
                    measure(
                        Case(title, metric, key, submission, ("--labels", key, "--metric", metric)), repeats
                    )
                )
    click.echo(json.dumps(results) if as_json else as_text(results))
