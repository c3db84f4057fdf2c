"""`gissa bench contest`: a whole mock contest, judged and then run again with nothing new."""

import json
import random
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import click

from gissa.errors import JudgeError
from gissa.render.terminal import table
from gissa_tools.bench.harness import timed

_ATTEMPTS, _ROWS, _CLASSES = 5, 500, 4
_MISBEHAVING_SHARE = 0.08
_TASKS = {"rmse": "points: {baseline: 2, best: 0}", "f1_macro": "max: 100", "mae": ""}
_PACKAGE = {"problem.yaml": "", ".timelimit": "0.3", "data/secret/1.in": "1 2\n", "data/secret/1.ans": "3\n"}
_BAD_PROGRAMS = (
    "while True: pass",
    "while True: print('x' * 9999)",
    "bytearray(1 << 40)",
    "import time; time.sleep(99)",
    "print(",
)


def _predictions(draw: random.Random, answers: list[int]) -> str:
    skill = draw.random()
    guesses = (answer if draw.random() < skill else draw.randrange(_CLASSES) for answer in answers)
    text = "id,y\n" + "".join(f"{row},{guess}\n" for row, guess in enumerate(guesses))
    if draw.random() < _MISBEHAVING_SHARE:
        return draw.choice([text[: len(text) // 2], text + "0,1\n", "\0\xff" * 999, "," * 99_999])
    return text


def _program(draw: random.Random) -> str:
    code = f"print(sum(map(int, input().split())) + {draw.randrange(2)})"
    return f"# {draw.random()}\n{draw.choice(_BAD_PROGRAMS) if draw.random() < _MISBEHAVING_SHARE else code}"


def _files(students: int, programs: bool) -> Iterator[tuple[str, str]]:
    """With `programs`, a package takes the place of the last task."""
    draw, metrics = random.Random(0), list(_TASKS)[:-1] if programs else list(_TASKS)
    answers = [draw.randrange(_CLASSES) for _ in range(_ROWS)]
    key = "".join(f"{row},{y},{'Public' if row % 2 else 'Private'}\n" for row, y in enumerate(answers))
    for metric in metrics:
        yield f"{metric}/task.yaml", f"key: key.csv\nmetric: {metric}\n{_TASKS[metric]}"
        yield f"{metric}/key.csv", f"id,y,Usage\n{key}"
    yield from ((f"sum/{name}", text) for name, text in _PACKAGE.items())
    problems = [f"../{name}" for name in (*metrics, *(["sum"] if programs else []))]
    yield "round/contest.yaml", json.dumps({"problems": problems, "attempts": _ATTEMPTS})
    for student, attempt in product(range(students), range(_ATTEMPTS)):
        for metric in metrics:
            yield f"round/{student}/{metric}/{attempt}.csv", _predictions(draw, answers)
        if programs:
            yield f"round/{student}/sum/{attempt}.py", _program(draw)


@click.command("contest", context_settings={"show_default": True})
@click.option("--students", type=click.IntRange(1, 10_000 - 1), default=200)
@click.option(
    "--programs/--no-programs", default=True, help="Whether one of the three problems takes programs."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(students: int, programs: bool, as_json: bool) -> None:
    """Time `gissa leaderboard` on three problems with five attempts each, some of which misbehave."""
    runs: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        for name, text in _files(students, programs):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, "latin-1")
        for title, options in ("All new", ()), ("Nothing new", ()), ("--final", ("--final",)):
            gissa = sys.executable, "-m", "gissa_tools", "leaderboard", Path(folder, "round"), "--json"
            seconds, memory, output = timed(*gissa, *options)
            result = json.loads(output)
            if len(result["standings"]) != students:
                raise JudgeError(f"the standings have {len(result['standings'])} of {students} students.")
            counts = {"attempts": len(result["attempts"]), "judged": result["judged"]}
            runs.append({"run": title, **counts, "seconds": seconds, "memory_bytes": memory})
    header = [f"{students:,} students", "Attempts", "Judged", "Seconds", "MiB"]
    rows = [
        [r["run"], f"{r['attempts']:,}", f"{r['judged']:,}", f"{r['seconds']:.2f}", r["memory_bytes"] >> 20]
        for r in runs
    ]
    click.echo(json.dumps({"contest": runs}) if as_json else "\n".join(table([header, *rows])))
