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
from gissa_tools.contest.rules import RULES_FILE

_ROWS = 200  # There are this many for training, and as many for testing.
_BASE_PRICE = 100
_PRICE_PER_SQUARE_METRE = 4
_PRICE_PER_YEAR = -1.5
_NOISE = 20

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
    """The price without noise. The defaults are those of the average flat."""
    return _BASE_PRICE + _PRICE_PER_SQUARE_METRE * area + _PRICE_PER_YEAR * age


def _csv(header: str, rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"{line}\n" for line in (header, *(",".join(map(str, row)) for row in rows)))


def example(folder: Path, tasks: Path) -> dict[Path, str]:
    """Return the text of each file to write. `tasks` must lie beside `folder`."""
    flats = [_flat(number) for number in range(1, 2 * _ROWS + 1)]
    train, test = flats[:_ROWS], flats[_ROWS:]
    key = [(flat.id, flat.price, "Public" if flat.id % 2 else "Private") for flat in test]

    def attempt(guess: Callable[[_Flat], float]) -> str:
        return _csv("id,price", [(flat.id, guess(flat)) for flat in test])

    runs_programs = Sandbox("auto", []).is_complete
    prices = tasks / "prices"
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
