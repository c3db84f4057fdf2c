"""The contest that `gissa new contest` writes. Its data is made up, and drawn anew each time."""

import json
import random
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gissa.catalogue import DEFAULT_FOR_PROGRAMS
from gissa.files import display_name
from gissa.sandbox.policy import Sandbox
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.contest.mock.rules import RULES_FILE

_ROWS = 200  # for training, and as many for testing
_BASE, _PER_SQUARE_METRE, _PER_YEAR, _NOISE = 100, 4, -1.5, 20

_RULES = """\
# Each student hands in STUDENT/PROBLEM.ext, or one file an attempt under STUDENT/PROBLEM/.
# The class can read this file. Paths start from its folder, and lead out of it.
name: Mock round
problems:
  prices: {prices}
  {off}{game}: {{problem: {game}, group: 1}}  # needs Linux; leave out `group` for the whole game
# deadline: 2030-03-01T15:00:00+01:00
attempts: 20  # for each student and problem
counts: best  # or last
"""
_TASK = """\
name: Flat prices
note: The flats are made up.
key: key.csv  # secret; its Usage column splits it into public and private rows
data: data  # give the class a copy
metric: mae
points: {baseline: 120, best: 15}
"""


class _Flat(NamedTuple):
    id: int
    area: int
    age: int
    price: int


def _flat(number: int) -> _Flat:
    area, age = random.randint(25, 145), random.randint(0, 80)
    return _Flat(number, area, age, round(random.gauss(_worth(area, age), _NOISE)))


def _worth(area: int = 85, age: int = 40) -> float:
    """What is not given is taken to be the average."""
    return _BASE + _PER_SQUARE_METRE * area + _PER_YEAR * age


def _csv(header: str, rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"{line}\n" for line in (header, *(",".join(map(str, row)) for row in rows)))


def example(folder: Path, tasks: Path) -> dict[Path, str]:
    """Each file's text. `tasks` lies beside `folder`."""
    train, test = ([_flat(first + n) for n in range(_ROWS)] for first in (1, 1 + _ROWS))
    key = [(flat.id, flat.price, "Public" if flat.id % 2 else "Private") for flat in test]

    def attempt(guess: Callable[[_Flat], float]) -> str:
        return _csv("id,price", [(flat.id, guess(flat)) for flat in test])

    runs_programs, prices = Sandbox("auto", []).is_complete, tasks / "prices"
    place = json.dumps(f"../{display_name(tasks.name)}/prices", ensure_ascii=False)
    files = {
        prices / "task.yaml": _TASK,
        prices / "key.csv": _csv("id,price,Usage", key),
        prices / "data/train.csv": _csv("id,area,age,price", train),
        prices / "data/test.csv": _csv("id,area,age", [flat[:-1] for flat in test]),
        folder / "team-a/prices/1.csv": attempt(lambda flat: _worth(flat.area)),
        folder / "team-a/prices/2.csv": attempt(lambda flat: _worth()),
        folder / "team-b/prices.csv": attempt(lambda flat: _worth(flat.area, flat.age)),
        folder / RULES_FILE: _RULES.format(
            prices=place, game=DEFAULT_FOR_PROGRAMS, off="" if runs_programs else "# "
        ),
    }
    if runs_programs:
        player = min((PACKAGE / "submissions" / "accepted").glob("*.py"))
        files[folder / "team-a" / f"{DEFAULT_FOR_PROGRAMS}.py"] = player.read_text("utf-8")
    return files
