"""The contest that `gissa new contest` writes.

The problems' settings and statements are in example_problems/. Their data is made up, and drawn anew.
"""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gissa.catalogue import DEFAULT_FOR_PROGRAMS
from gissa.files import display_name, walk_files
from gissa.sandbox.policy import Sandbox
from gissa.submission import IGNORED_NAME
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.contest.rules import RULES_FILE

_PROBLEMS = Path(__file__).with_name("example_problems")
_ROWS = 200  # There are this many for training, and as many for testing.
_BASE_PRICE = 100
_PRICE_PER_SQUARE_METRE = 4
_PRICE_PER_YEAR = -1.5
_NOISE = 20
_TYPICAL_BIRDS = {"finch": (13, 82, 22), "sparrow": (12, 76, 29), "wren": (11, 60, 14)}  # Beak, wing, weight.
_BIRD_VARIATION = 0.09  # The standard deviation of a measure, as a share of its typical value.
_MAJORITY_SIZES = (1, 10, 100, 1000, 10_000)

_RULES = """\
# Paths start from this folder, and lead out of it.
name: Mock round
problems:  # All but the first need Linux.
  prices: {prices}  # a file of predictions
  {off}birds: {birds}  # a notebook, run on hidden data
  {off}{game}: {{problem: {game}, group: 1}}  # leave out `group` for the whole game
  {off}majority: {majority}  # a Kattis package
# start: 2030-03-01T10:00:00+01:00  # the site hides the problems until then
# deadline: 2030-03-01T15:00:00+01:00
attempts: 20  # for each student and problem
counts: best  # or last
"""


def example(folder: Path, tasks: Path) -> dict[Path, str]:
    """Return the text of each file to write. `tasks` must lie beside `folder`."""
    files = {
        tasks / path.relative_to(_PROBLEMS): path.read_text("utf-8")
        for path in walk_files(_PROBLEMS, IGNORED_NAME)
    }
    files |= _prices(tasks / "prices", folder) | _birds(tasks / "birds") | _majority(tasks / "majority")

    runs_programs = Sandbox("auto", []).is_complete
    places = {
        name: json.dumps(f"../{display_name(tasks.name)}/{name}", ensure_ascii=False)
        for name in ("prices", "birds", "majority")
    }
    files[folder / RULES_FILE] = _RULES.format(
        **places, game=DEFAULT_FOR_PROGRAMS, off="" if runs_programs else "# "
    )
    if runs_programs:
        player = min((PACKAGE / "submissions" / "accepted").glob("*.py"))
        files[folder / "team-a" / f"{DEFAULT_FOR_PROGRAMS}.py"] = player.read_text("utf-8")
    return files


def _csv(header: str, rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"{line}\n" for line in (header, *(",".join(map(str, row)) for row in rows)))


def _usage(row_id: int) -> str:
    return "Public" if row_id % 2 else "Private"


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


def _prices(task: Path, contest: Path) -> dict[Path, str]:
    """Return the task's data, and the two example teams' attempts."""
    flats = [_flat(number) for number in range(1, 2 * _ROWS + 1)]
    train, test = flats[:_ROWS], flats[_ROWS:]

    def attempt(guess: Callable[[_Flat], float]) -> str:
        return _csv("id,price", [(flat.id, guess(flat)) for flat in test])

    return {
        task / "key.csv": _csv("id,price,Usage", [(flat.id, flat.price, _usage(flat.id)) for flat in test]),
        task / "data/train.csv": _csv("id,area,age,price", train),
        task / "data/test.csv": _csv("id,area,age", [flat[:-1] for flat in test]),
        task / "prices.svg": _scatter_plot(train),
        contest / "team-a/prices/1.csv": attempt(lambda flat: _worth(flat.area)),
        contest / "team-a/prices/2.csv": attempt(lambda flat: _worth()),
        contest / "team-b/prices.csv": attempt(lambda flat: _worth(flat.area, flat.age)),
    }


def _scatter_plot(flats: Iterable[_Flat]) -> str:
    dots = "".join(f'<circle cx="{3 * flat.area}" cy="{200 - flat.price // 4}" r="2.5"/>' for flat in flats)
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="460" height="225" font-family="sans-serif">'
        '<path d="M50 5V200H455" fill="none" stroke="gray"/>'
        '<g fill="gray"><text x="4" y="20">price</text><text x="420" y="219">area</text></g>'
        f'<g fill="#2f6fd0">{dots}</g></svg>\n'
    )


def _birds(task: Path) -> dict[Path, str]:
    birds: list[tuple[object, ...]] = []
    key = []
    for number in range(1, 3 * _ROWS + 1):
        species = random.choice(list(_TYPICAL_BIRDS))
        measures = [round(random.gauss(mean, mean * _BIRD_VARIATION), 1) for mean in _TYPICAL_BIRDS[species]]
        birds.append((number, *measures, species))
        key.append((number, species, _usage(number)))
    train = _csv("id,beak,wing,weight,species", birds[:_ROWS])
    shown, hidden = birds[_ROWS : 2 * _ROWS], birds[2 * _ROWS :]
    return {
        task / "key.csv": _csv("id,species,Usage", key[2 * _ROWS :]),
        task / "hidden/train.csv": train,
        task / "hidden/test.csv": _csv("id,beak,wing,weight", [bird[:-1] for bird in hidden]),
        task / "public/train.csv": train,
        task / "public/test.csv": _csv("id,beak,wing,weight", [bird[:-1] for bird in shown]),
        task / "public/sample_submission.csv": _csv("id,species", [(bird[0], "wren") for bird in shown]),
    }


def _majority(package: Path) -> dict[Path, str]:
    files = {}
    for number, size in enumerate(_MAJORITY_SIZES, 1):
        classes = random.choices(random.sample(range(10**9), 5), k=size)
        files[package / f"data/secret/{number}.in"] = f"{size}\n{' '.join(map(str, classes))}\n"
        files[package / f"data/secret/{number}.ans"] = f"{max(Counter(classes).values())}\n"
    return files
