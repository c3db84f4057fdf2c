"""From chosen attempts to points, totals and ranks."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gissa.errors import UserError
from gissa.predictions.points import FULL_POINTS
from gissa.problem import Problem
from gissa.result import Mark
from gissa_tools.contest.boards import Board, board_of, ranks, rounded
from gissa_tools.contest.entries import LeftOut
from gissa_tools.contest.marking import JUDGE_ERROR
from gissa_tools.contest.mock.attempts import Status, Tallied
from gissa_tools.contest.mock.history import Attempt
from gissa_tools.contest.mock.rules import ContestProblem, Rules


class Record(NamedTuple):
    """What a student has done on a problem."""

    tallied: Sequence[Tallied] = ()
    chosen: Attempt | None = None
    mark: Mark | None = None  # the chosen attempt's: the public one, or the private one in the final

    @property
    def used(self) -> int:
        return sum(each.status == Status.COUNTED for each in self.tallied)


class ProblemStandings(NamedTuple):
    """A problem's column. Students are by name."""

    name: str
    board: Board
    records: dict[str, Record]
    points: dict[str, float]
    most_points: float | None
    relative: bool  # whether points are a share of the class's best


class Placing(NamedTuple):
    rank: int | None
    student: str
    total: float


class Standings(NamedTuple):
    rules: Rules
    final: bool
    placings: list[Placing]
    problems: list[ProblemStandings]
    left_out: list[LeftOut]

    @property
    def records(self) -> list[Record]:
        return [record for problem in self.problems for record in problem.records.values()]

    @property
    def has_judge_errors(self) -> bool:
        marks = [record.mark for record in self.records]
        marks += [each.mark for record in self.records for each in record.tallied]
        return any(mark and mark.verdict == JUDGE_ERROR for mark in marks)


def _share(standing: float, best: float) -> float:
    """Where the lowest value wins, standings are negative. All that pass a pass-fail problem stand at 0."""
    if rounded(standing) == rounded(best):
        return 1.0
    if best > 0:
        return max(0.0, standing / best)
    return abs(best / standing)


def check_scale(listed: ContestProblem, task: Problem[Any]) -> None:
    if listed.most_points and task.min_score is not None and not task.max_score:
        raise UserError(f"{listed.name} has no highest score, so `max` cannot scale it; leave that out.")


def standings_on(listed: ContestProblem, task: Problem[Any], records: dict[str, Record]) -> ProblemStandings:
    marks = {student: record.mark for student, record in records.items() if record.mark}
    standings = {student: mark.standing for student, mark in marks.items() if mark.standing is not None}
    relative = task.min_score is None or any(marks[student].score is None for student in standings)
    most: float | None
    if relative:
        most, best = listed.most_points or FULL_POINTS, max(standings.values(), default=0)
        points = {student: most * _share(standing, best) for student, standing in standings.items()}
    else:
        most = listed.most_points or task.max_score
        scale = most / task.max_score if most and task.max_score else 1
        points = {student: scale * (marks[student].score or 0.0) for student in standings}
    return ProblemStandings(listed.name, board_of(task, list(marks.items())), records, points, most, relative)


def placings_of(students: Mapping[str, str], problems: Sequence[ProblemStandings]) -> list[Placing]:
    totals = {name: math.fsum(each.points.get(name, 0) for each in problems) for name in students.values()}
    rank = ranks(totals.values())
    placings = [Placing(rank(total), name, total) for name, total in totals.items()]
    return sorted(placings, key=lambda placing: (placing.rank, placing.student.casefold()))
