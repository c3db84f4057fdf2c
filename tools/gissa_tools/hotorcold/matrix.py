"""`gissa matrix`: judges several players against several friends.

The *spread* of a player's scores over the friends hints at what it would score against a secret friend.
A player that was built from the same word vectors as a friend *shares a source* with him, and scores better
than it would against a stranger. Such a score is marked, and left out of the spread.
"""

import shlex
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import click
from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.intervals import Interval
from gissa.kattis.result import sandbox_line, short_name
from gissa.kattis.wall_limit import wall_limit_seconds
from gissa.options import Choices, flag_spelling
from gissa.programs.runtimes import find_interpreter
from gissa.result import Report, first_failure
from gissa.submission import Submission
from gissa.views import Table, Text, View
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.commands.options import json_option, problem_command, show, was_typed
from gissa_tools.hotorcold.friend import PANEL
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.problem import HotOrColdProblem
from gissa_tools.hotorcold.result import HotOrColdResult
from gissa_tools.hotorcold.vocabulary import parse_header

_KATTIS_SLOWDOWN = 2.0  # This stands in for the old processor that Kattis documents.
# A plain validator that computes a cosine for each guess takes about this much longer than our friend, under
# PyPy and before the slowdown.
_KATTIS_REPLY_MICROSECONDS = 20.0
NO_PYPY_NOTE = "It was not run on PyPy 3.8, as on Kattis; `gissa runtime install kattis` adds that."


@problem_command("matrix", GameOptions, without=["friend", "transcripts", "force"])
@click.argument("files", type=Path, nargs=-1, required=True)
@click.option(
    "--friend",
    "friends",
    multiple=True,
    default=list(PANEL),
    metavar="NAME|VECTORS",
    help="A column of the table. Repeat it for each friend.  [default: the panel]",
)
@click.option(
    "--kattis", is_flag=True, help="Play as on Kattis: PyPy, half speed, a slow judge and the wall limit."
)
@json_option
def command(
    files: tuple[Path, ...], friends: tuple[str, ...], kattis: bool, choices: Choices, as_json: bool
) -> int:
    """Judge each of FILES against each friend; mark the pairs that share a source, and show the spread."""
    options = GameOptions.from_choices(choices)
    if kattis:
        options = under_kattis_conditions(options)
    matrix = judge_matrix(files, friends, options)
    if kattis and options.runtime == "python" and not was_typed("runtime"):
        matrix.notes = [*matrix.notes, NO_PYPY_NOTE]
    return show(matrix, as_json)


def under_kattis_conditions(options: GameOptions) -> GameOptions:
    """Come as close to Kattis as this machine can, except in the options that the user has typed."""
    conditions: dict[str, Any] = {
        "slowdown": _KATTIS_SLOWDOWN,
        "reply_time": _KATTIS_REPLY_MICROSECONDS,
        "wall_limit": True,
    }
    with suppress(UserError):
        find_interpreter("kattis")
        conditions["runtime"] = "kattis"
    return replace(options, **{name: value for name, value in conditions.items() if not was_typed(name)})


class FriendScore(Struct, frozen=True):
    friend: str
    verdict: str  # The first failure, even if other groups passed.
    score: float
    interval: Interval | None
    shared_sources: list[str]
    groups: dict[str, float | None]
    kattis_wall_seconds: float | None  # That of the longest case.

    def __str__(self) -> str:
        score = f"{'*' if self.shared_sources else ''}{self.score:.1f}"
        return score if self.verdict == "AC" else f"{self.verdict} {score}"


class Spread(Struct, frozen=True):
    """A player's scores against the friends that share no source with it."""

    friends: int
    mean: float
    lowest: float
    highest: float


class PlayerRow(Struct, frozen=True):
    submission: str
    sources: tuple[str, ...] | None  # None if the file does not name its sources.
    cells: list[FriendScore]
    spread: Spread | None


def _table_row(row: PlayerRow) -> list[object]:
    spread = row.spread
    mean = f"{spread.mean:.1f}" if spread else "-"
    span = f"{spread.lowest:.1f} to {spread.highest:.1f}" if spread and spread.friends > 1 else "-"
    name = f"{row.submission} ?" if row.sources is None else row.submission
    return [name, *row.cells, mean, span]


def _flags_for_conditions(options: GameOptions) -> list[str]:
    """The flags with which `gissa judge` plays the same games under the same conditions."""
    flags = []
    for name in ("vocabulary", "seed", "runtime", "time_limit", "slowdown", "reply_time"):
        if name in options.changed_names():
            value = getattr(options, name)
            flags += [flag_spelling(name), f"{value:g}" if isinstance(value, float) else str(value)]
    return [*flags, "--wall-limit"] if options.wall_limit else flags


class FriendMatrix(Report):
    def __init__(
        self,
        friends: list[str],
        rows: list[PlayerRow],
        notes: list[str],
        options: GameOptions,
        wall_limit: int,
    ) -> None:
        self.title = ""
        self.friends = friends
        self.rows = rows
        self.notes = notes
        self._judge_flags = _flags_for_conditions(options)
        self._cells = [cell for row in rows for cell in row.cells]
        self.verdict = first_failure(cell.verdict for cell in self._cells)
        failed = [cell for cell in self._cells if cell.verdict != "AC"]
        self.fails_only_on_wall_time = bool(failed and options.reply_time) and all(
            cell.verdict == "TLE" and (cell.kattis_wall_seconds or 0) > wall_limit for cell in failed
        )

    def _legend(self) -> Iterator[str]:
        if any(cell.shared_sources for cell in self._cells):
            yield "* It shares a source with this friend, so the score is left out of the mean and spread."
        if any(row.sources is None for row in self.rows):
            yield "? The file does not name its sources, so it may share one with any friend."
        if self.verdict != "AC":
            command = shlex.join(["gissa", "judge", "FILE", "--friend", "NAME", *self._judge_flags])
            yield f"A verdict means that some cases failed; `{command}` says why."
        if self.fails_only_on_wall_time:
            yield "The slow validator took it past the wall limit. --reply-time 0 plays a quick one."
        if margins := [(cell.interval[1] - cell.interval[0]) / 2 for cell in self._cells if cell.interval]:
            yield f"The luck of the draw moves a cell by up to {max(margins):.1f} points (95%)."
        if len(self.friends) == 1:
            yield "A spread takes more friends: repeat --friend, or leave it out to play the panel."

    def views(self) -> Iterator[View]:
        yield Table(["Program", *self.friends, "Mean", "Spread"], list(map(_table_row, self.rows)))
        yield Text("\n".join(self._legend()))

    def json_fields(self) -> dict[str, Any]:
        return {"friends": self.friends, "rows": self.rows}


def judge_matrix(paths: Sequence[Path], friends: Sequence[str], options: GameOptions) -> FriendMatrix:
    """Judge each player against each friend."""
    options = replace(options, explain_failures=False, keep_for_replay=False)
    problems = {name: HotOrColdProblem(PACKAGE, replace(options, friend=name)) for name in friends}
    name_counts = Counter(problem.friend.name for problem in problems.values())
    submissions = [problems[friends[0]].read(path) for path in dict.fromkeys(paths)]
    notes = [f"{submission.path}: {note}" for submission in submissions for note in submission.notes]

    labels = []
    columns = []
    for typed_name, problem in problems.items():
        # Two friends with the same short name are told apart by what the user typed.
        label = typed_name if name_counts[problem.friend.name] > 1 else problem.friend.name
        labels.append(label)
        with problem:
            results = [problem.judge_with_progress(player, f"against {label}") for player in submissions]
        columns.append(cast(list[HotOrColdResult], results))
        notes += problem.friend.coverage_notes
    rows = [
        _make_row(submission, labels, [column[index] for column in columns])
        for index, submission in enumerate(submissions)
    ]

    judgement = columns[0][-1].judgement
    notes.append(f"Run on {judgement.runtime or judgement.language}, at slowdown {options.slowdown:g}.")
    wall_limit = wall_limit_seconds(judgement.limits)
    notes.append(_wall_time_note(rows, options, wall_limit))
    stand_ins = "the friends" if options.vocabulary else "the vocabulary and the friends"
    notes.append(f"These are not official scores: {stand_ins} are stand-ins.")
    if not judgement.sandboxed:
        notes.append(sandbox_line(judgement))
    return FriendMatrix(labels, rows, notes, options, wall_limit)


def _wall_time_note(rows: list[PlayerRow], options: GameOptions, limit_seconds: int) -> str:
    longest = max(cell.kattis_wall_seconds or 0 for row in rows for cell in row.cells)
    note = f"The longest case took {longest:.1f} of the {limit_seconds} s of wall time that Kattis may allow"
    if options.reply_time:
        note += f", at {options.reply_time * options.slowdown:g} microseconds a reply"
    if longest > limit_seconds and not options.wall_limit:
        note += "; --wall-limit makes that a TLE"
    return f"{note}."


def _make_row(submission: Submission, labels: list[str], results: list[HotOrColdResult]) -> PlayerRow:
    (code,) = submission.files.values()
    cells = [
        FriendScore(
            friend=label,
            verdict=result.failure,
            score=result.score or 0,
            interval=result.interval(),
            shared_sources=result.friend.shared_sources(code),
            groups={short_name(group): group.score for group in result.groups},
            kattis_wall_seconds=result.judgement.root.kattis_wall_seconds,
        )
        for label, result in zip(labels, results, strict=True)
    ]
    scores = [cell.score for cell in cells if not cell.shared_sources and cell.verdict != "JE"]
    spread = Spread(len(scores), statistics.fmean(scores), min(scores), max(scores)) if scores else None
    header = parse_header(code)
    return PlayerRow(results[0].title, header.sources if header else None, cells, spread)
