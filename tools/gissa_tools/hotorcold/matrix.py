"""Several programs against several friends. The spread over the friends hints at a secret friend's score."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gissa.intervals import Interval
from gissa.kattis.failures import sandbox_line
from gissa.kattis.tables import short_name
from gissa.result import Report, first_failure
from gissa.views import Table, Text, View
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.problem import HotOrColdProblem
from gissa_tools.hotorcold.result import HotOrColdResult
from gissa_tools.hotorcold.vocabulary import parse_header


class Cell(Struct, frozen=True):
    friend: str
    verdict: str  # the first failure, even if other groups passed
    score: float
    interval: Interval | None
    shared_sources: list[str]
    groups: dict[str, float | None]

    def __str__(self) -> str:
        score = f"{'*' if self.shared_sources else ''}{self.score:.1f}"
        return score if self.verdict == "AC" else f"{self.verdict} {score}"


class Spread(Struct, frozen=True):
    """Over the friends that share no source with the program."""

    friends: int
    mean: float
    lowest: float
    highest: float


class Row(Struct, frozen=True):
    submission: str
    sources: tuple[str, ...] | None  # None if the file does not say
    cells: list[Cell]
    spread: Spread | None


def _spread(cells: Sequence[Cell]) -> Spread | None:
    scores = [cell.score for cell in cells if not cell.shared_sources and cell.verdict != "JE"]
    return Spread(len(scores), statistics.fmean(scores), min(scores), max(scores)) if scores else None


def _line(row: Row) -> list[object]:
    spread = row.spread
    mean = f"{spread.mean:.1f}" if spread else "-"
    span = f"{spread.lowest:.1f} to {spread.highest:.1f}" if spread and spread.friends > 1 else "-"
    return [row.submission if row.sources is not None else f"{row.submission} ?", *row.cells, mean, span]


class FriendMatrix(Report):
    def __init__(self, friends: list[str], rows: list[Row], notes: list[str]) -> None:
        self.friends, self.rows, self.notes, self.title = friends, rows, notes, ""
        self._cells = [cell for row in rows for cell in row.cells]
        self.verdict = first_failure(cell.verdict for cell in self._cells)

    def _legend(self) -> Iterator[str]:
        if any(cell.shared_sources for cell in self._cells):
            yield "* It shares a source with this friend, so the score is left out of the mean and spread."
        if any(row.sources is None for row in self.rows):
            yield "? The file does not name its sources, so it may share one with any friend."
        if self.verdict != "AC":
            yield "A verdict means that some cases failed; `gissa judge FILE --friend NAME` says why."
        if margins := [(cell.interval[1] - cell.interval[0]) / 2 for cell in self._cells if cell.interval]:
            yield f"The luck of the draw moves a cell by up to {max(margins):.1f} points (95%)."
        if len(self.friends) == 1:
            yield "A spread takes more friends: repeat --friend, or leave it out to play the panel."

    def views(self) -> Iterator[View]:
        yield Table(["Program", *self.friends, "Mean", "Spread"], list(map(_line, self.rows)))
        yield Text("\n".join(self._legend()))

    def json_fields(self) -> dict[str, Any]:
        return {"friends": self.friends, "rows": self.rows}


def _cell(label: str, result: HotOrColdResult, code: bytes) -> Cell:
    groups = {short_name(group): group.score for group in result.groups}
    shared = result.friend.shared_sources(code)
    return Cell(label, result.failure, result.score or 0, result.interval(), shared, groups)


def judge_matrix(paths: Sequence[Path], friends: Sequence[str], options: GameOptions) -> FriendMatrix:
    options = replace(options, explain_failures=False, keep_for_replay=False)
    tasks = {name: HotOrColdProblem(PACKAGE, replace(options, friend=name)) for name in friends}
    clashes = Counter(task.friend.name for task in tasks.values())
    labels = [name if clashes[t.friend.name] > 1 else t.friend.name for name, t in tasks.items()]
    with HotOrColdProblem(PACKAGE, replace(options, friend=friends[0])) as reader:
        sources = [reader.read(path) for path in dict.fromkeys(paths)]
    columns, notes = [], [f"{source.path}: {note}" for source in sources for note in source.notes]
    for label, task in zip(labels, tasks.values(), strict=True):
        with task:
            columns.append([task.judge_with_progress(source, f"against {label}") for source in sources])
        notes += task.friend.gaps
    rows = []
    for source, results in zip(sources, zip(*columns, strict=True), strict=True):
        (code,) = source.files.values()
        cells = [_cell(label, result, code) for label, result in zip(labels, results, strict=True)]
        built = parse_header(code)
        rows.append(Row(results[0].title, built.sources if built else None, cells, _spread(cells)))
    report = results[0].report
    notes.append(f"Run on {report.runtime or report.language}, at slowdown {options.slowdown:g}.")
    words = "" if options.vocabulary else "the vocabulary and "
    notes.append(f"These are not official scores: {words}the friends are stand-ins.")
    return FriendMatrix(labels, rows, notes if report.sandboxed else [*notes, sandbox_line(report)])
