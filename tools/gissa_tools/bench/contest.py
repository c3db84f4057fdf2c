"""`gissa bench contest`: timing `gissa leaderboard` on a made-up contest.

The first run judges every attempt. The later runs find nothing new, and so show the cost of a refresh, or
a corrected key. Last, a new CSV is timed on its way to the board while a notebook of each student waits.
"""

import json
import random
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

import click

from gissa.errors import JudgeError
from gissa.files import MIB
from gissa.render.terminal import table
from gissa_tools.bench.harness import GISSA, json_option, plain_environment, time_command, write_files
from gissa_tools.contest.history import HISTORY_FILE
from gissa_tools.contest.request import results_of
from gissa_tools.contest.results import PAGE_FILE

_ATTEMPTS = 5
_ROWS = 500
_CLASSES = 4
_MISBEHAVING_SHARE = 0.08
_CONTEST_FOLDER = "round"
_NEW_FILES_TIMED = 3
_MAX_WAIT_SECONDS = 600
_POLL_SECONDS = 0.05
# The title of each run of `gissa leaderboard`, and its options.
_RUNS = {"All new": [], "Nothing new": [], "Corrected key": [], "--final": ["--final"]}

# Each prediction task is named after its metric. These are the further lines of its task.yaml.
_TASK_SETTINGS = {"rmse": "points: {baseline: 2, best: 0}", "f1_macro": "max: 100", "mae": ""}
_PROGRAM_SETTINGS = "data: data\nlibraries: []"
_PACKAGE_FILES = {
    "sum/problem.yaml": "",
    "sum/.timelimit": "0.3",
    "sum/data/secret/1.in": "1 2\n",
    "sum/data/secret/1.ans": "3\n",
}
_MISBEHAVING_PROGRAMS = (
    "while True: pass",
    "while True: print('x' * 9999)",
    "bytearray(1 << 40)",
    "import time; time.sleep(99)",
    "print(",
)


@click.command("contest", context_settings={"show_default": True})
@click.option("--students", type=click.IntRange(1, 9999), default=200)
@click.option(
    "--programs/--no-programs", default=True, help="Whether one of the three problems takes programs."
)
@json_option
def command(students: int, programs: bool, as_json: bool) -> None:
    """Time `gissa leaderboard` on three problems with five attempts each, some of which misbehave."""
    with tempfile.TemporaryDirectory() as folder:
        # Latin-1 writes each character as one byte, so the binary junk among the attempts stays binary.
        write_files(Path(folder), _contest_files(students, programs), encoding="latin-1")
        figures = [_time_leaderboard(title, Path(folder, _CONTEST_FOLDER), students) for title in _RUNS]
        latency = _time_new_file(Path(folder), students) if programs else None
    if as_json:
        click.echo(json.dumps({"contest": figures, "new_csv_seconds": latency}))
        return
    click.echo(_as_text(figures, students))
    if latency is not None:
        click.echo(f"Behind {students:,} notebooks, a new CSV was on the board within {latency:.2f} s.")


def _last_run(contest: Path) -> int:
    """The history numbers every run that it stores, even one that replaces another."""
    path = results_of(contest) / HISTORY_FILE
    if not path.exists():
        return 0
    with closing(sqlite3.connect(path)) as history:
        return int(history.execute("SELECT coalesce(max(rowid), 0) FROM runs").fetchone()[0])


def _time_new_file(folder: Path, students: int) -> float:
    """Return the longest time from saving a CSV to its points on the page, which includes 1 s to settle."""
    click.echo("Timing a new CSV behind the notebooks", err=True)
    contest = folder / _CONTEST_FOLDER
    page = results_of(contest) / PAGE_FILE
    settings = json.loads((contest / "contest.yaml").read_text())
    (contest / "contest.yaml").write_text(json.dumps(settings | {"attempts": 2 * _ATTEMPTS}))
    for student in range(students):
        cell = {"cell_type": "code", "source": f"while True: {student}"}
        (contest / f"{student}/rmse/slow.ipynb").write_text(json.dumps({"cells": [cell]}))
    answers = (folder / "rmse/key.csv").read_text()

    command = [*GISSA, "leaderboard", str(contest), "--watch", "--reopen", "--accept-rules"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=plain_environment()
    ) as watcher:

        def seconds_until(is_shown: Callable[[str], bool]) -> float:
            start = time.perf_counter()
            while not is_shown(page.read_text("utf-8")):
                if watcher.poll() is not None or time.perf_counter() - start > _MAX_WAIT_SECONDS:
                    raise JudgeError("`gissa leaderboard --watch` did not show what was handed in.")
                time.sleep(_POLL_SECONDS)
            return time.perf_counter() - start

        def time_file_of(student: str) -> float:
            write_files(contest, [(f"{student}/rmse.csv", answers)])
            return seconds_until(lambda text: f'>{student}<td class="total">100.' in text)

        try:
            seconds_until(lambda text: "in line to be judged" in text)
            return max(time_file_of(f"new{number}") for number in range(_NEW_FILES_TIMED))
        finally:
            watcher.terminate()


def _time_leaderboard(title: str, contest: Path, students: int) -> dict[str, Any]:
    click.echo(f"Timing the leaderboard: {title}", err=True)
    if title == "Corrected key":
        key = contest.with_name("rmse") / "key.csv"
        header, _, *other_rows = key.read_text().splitlines(keepends=True)
        key.write_text("".join([header, f"0,{_CLASSES},Private\n", *other_rows]))
    runs_before = _last_run(contest)
    timing = time_command(*GISSA, "leaderboard", contest, "--json", *_RUNS[title])
    report = json.loads(timing.stdout)
    if len(report["standings"]) != students:
        raise JudgeError(f"the standings have {len(report['standings'])} of {students} students.")
    return {
        "run": title,
        "attempts": len(report["attempts"]),
        "judged": report["judged"],
        "programs_run": _last_run(contest) - runs_before,
        "seconds": timing.seconds,
        "memory_bytes": timing.memory_bytes,
    }


def _contest_files(students: int, has_programs: bool) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each file of the problems, the contest and the attempts."""
    rng = random.Random(0)
    tasks = list(_TASK_SETTINGS)
    problems = list(tasks)
    if has_programs:  # The package takes the place of the last task.
        tasks.pop()
        problems = [*tasks, "sum"]
        yield from _PACKAGE_FILES.items()

    answers = [rng.randrange(_CLASSES) for _ in range(_ROWS)]
    key_lines = [
        f"{row},{answer},{'Public' if row % 2 else 'Private'}\n" for row, answer in enumerate(answers)
    ]
    for task in tasks:
        yield (
            f"{task}/task.yaml",
            f"key: key.csv\nmetric: {task}\n{_TASK_SETTINGS[task]}\n{_PROGRAM_SETTINGS}",
        )
        yield f"{task}/data/test.csv", "id\n" + "".join(f"{row}\n" for row in range(_ROWS))
        yield f"{task}/key.csv", "id,y,Usage\n" + "".join(key_lines)

    settings = {"problems": [f"../{problem}" for problem in problems], "attempts": _ATTEMPTS}
    yield f"{_CONTEST_FOLDER}/contest.yaml", json.dumps(settings)

    for student, attempt in product(range(students), range(_ATTEMPTS)):
        for task in tasks:
            path = f"{_CONTEST_FOLDER}/{student}/{task}/{attempt}"
            predictions = _random_predictions(rng, answers)
            if has_programs and task == "rmse" and attempt == 0:  # Its key is the one that is corrected.
                yield f"{path}.py", f"open('submission.csv', 'w').write({predictions!a})"
            else:
                yield f"{path}.csv", predictions
        if has_programs:
            yield f"{_CONTEST_FOLDER}/{student}/sum/{attempt}.py", _random_program(rng)


def _random_predictions(rng: random.Random, answers: list[int]) -> str:
    skill = rng.random()
    text = "id,y\n"
    for row, answer in enumerate(answers):
        prediction = answer if rng.random() < skill else rng.randrange(_CLASSES)
        text += f"{row},{prediction}\n"
    if rng.random() >= _MISBEHAVING_SHARE:
        return text
    cut_off = text[: len(text) // 2]
    repeated_id = text + "0,1\n"
    binary_junk = "\0\xff" * 999
    many_columns = "," * 99_999
    return rng.choice([cut_off, repeated_id, binary_junk, many_columns])


def _random_program(rng: random.Random) -> str:
    error = rng.randrange(2)  # Half of the programs give a wrong answer.
    code = f"print(sum(map(int, input().split())) + {error})"
    # A random comment makes every program different, so that none gets the stored mark of another.
    comment = f"# {rng.random()}"
    if rng.random() < _MISBEHAVING_SHARE:
        code = rng.choice(_MISBEHAVING_PROGRAMS)
    return f"{comment}\n{code}"


def _as_text(figures: list[dict[str, Any]], students: int) -> str:
    rows = [[f"{students:,} students", "Attempts", "Judged", "Programs run", "Seconds", "MiB"]]
    for run in figures:
        counts = [f"{run['attempts']:,}", f"{run['judged']:,}", f"{run['programs_run']:,}"]
        rows.append([run["run"], *counts, f"{run['seconds']:.2f}", run["memory_bytes"] // MIB])
    return "\n".join(table(rows))
