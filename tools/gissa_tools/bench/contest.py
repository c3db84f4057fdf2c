"""`gissa bench contest`: timing `gissa leaderboard` on a made-up contest.

The first run judges every attempt. The later runs find nothing new, and so show the cost of a refresh.
"""

import json
import random
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import click

from gissa.errors import JudgeError
from gissa.files import MIB
from gissa.render.terminal import table
from gissa_tools.bench.harness import GISSA, json_option, time_command, write_files

_ATTEMPTS = 5
_ROWS = 500
_CLASSES = 4
_MISBEHAVING_SHARE = 0.08
_CONTEST_FOLDER = "round"
# The title of each run of `gissa leaderboard`, and its options.
_RUNS = {"All new": [], "Nothing new": [], "--final": ["--final"]}

# Each prediction task is named after its metric. These are the further lines of its task.yaml.
_TASK_SETTINGS = {"rmse": "points: {baseline: 2, best: 0}", "f1_macro": "max: 100", "mae": ""}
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
    click.echo(json.dumps({"contest": figures}) if as_json else _as_text(figures, students))


def _time_leaderboard(title: str, contest: Path, students: int) -> dict[str, Any]:
    click.echo(f"Timing the leaderboard: {title}", err=True)
    timing = time_command(*GISSA, "leaderboard", contest, "--json", *_RUNS[title])
    report = json.loads(timing.stdout)
    if len(report["standings"]) != students:
        raise JudgeError(f"the standings have {len(report['standings'])} of {students} students.")
    return {
        "run": title,
        "attempts": len(report["attempts"]),
        "judged": report["judged"],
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
        yield f"{task}/task.yaml", f"key: key.csv\nmetric: {task}\n{_TASK_SETTINGS[task]}"
        yield f"{task}/key.csv", "id,y,Usage\n" + "".join(key_lines)

    settings = {"problems": [f"../{problem}" for problem in problems], "attempts": _ATTEMPTS}
    yield f"{_CONTEST_FOLDER}/contest.yaml", json.dumps(settings)

    for student, attempt in product(range(students), range(_ATTEMPTS)):
        for task in tasks:
            yield f"{_CONTEST_FOLDER}/{student}/{task}/{attempt}.csv", _random_predictions(rng, answers)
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
    rows = [[f"{students:,} students", "Attempts", "Judged", "Seconds", "MiB"]]
    for run in figures:
        counts = [f"{run['attempts']:,}", f"{run['judged']:,}"]
        rows.append([run["run"], *counts, f"{run['seconds']:.2f}", run["memory_bytes"] // MIB])
    return "\n".join(table(rows))
