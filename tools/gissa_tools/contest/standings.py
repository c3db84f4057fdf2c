"""From marks to standings: which attempts count, which one is chosen, and the points and ranks.

Nothing here judges or stores anything, so a change of rules or a ruling takes effect at once.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from gissa.errors import UserError
from gissa.predictions.points import FULL_POINTS
from gissa.problem import Problem
from gissa.result import INVALID, Mark
from gissa_tools.contest.folders import LeftOut
from gissa_tools.contest.history import Attempt, Marks
from gissa_tools.contest.judging import JUDGE_ERROR
from gissa_tools.contest.rules import ContestProblem, Rules

# Ranks compare this many significant digits, so that the order in which scores were added breaks no tie.
_TIE_DIGITS = 12
_FREE_VERDICTS = (INVALID, "CE")  # These tell a student nothing about the tests, so they use no attempt.
MAX_FREE_RUNS = 10  # For each student and problem. A program takes the judge's time even if it is invalid.

MarksOf = Callable[[Attempt], Marks | None]  # Gives None for an attempt that is yet to be judged.


class Status(StrEnum):
    COUNTED = "counted"
    WAITING = "waiting"
    REPEATED = "repeated"
    INVALID = "invalid"
    HALF_COPIED = "half-copied"
    LATE = "late"
    OVER_THE_CAP = "over the cap"
    JUDGE_ERROR = "judge error"
    STRUCK = "struck"


class AttemptStatus(NamedTuple):
    attempt: Attempt
    status: Status
    mark: Mark | None = None  # The public mark, if it may be shown.
    machine: str = ""  # The machine that ran it.


class StudentRecord(NamedTuple):
    """What one student has done on one problem."""

    attempts: Sequence[AttemptStatus] = ()
    chosen: Attempt | None = None
    mark: Mark | None = None  # The chosen attempt's public mark, or its private one in the final.
    # In the final, these attempts were preferred to the chosen one, but failed on the private tests.
    passed_over: Sequence[tuple[Attempt, Mark]] = ()

    @property
    def used(self) -> int:
        return sum(each.status == Status.COUNTED for each in self.attempts)

    @property
    def waiting(self) -> list[Attempt]:
        return [each.attempt for each in self.attempts if each.status == Status.WAITING]


# Ranks and boards.


def round_for_ranking(standing: float) -> float:
    return float(f"{standing:.{_TIE_DIGITS}g}")


def ranks_of(standings: Sequence[float | None]) -> list[int | None]:
    """The highest comes first, and equals share a rank."""
    negated = [None if standing is None else -round_for_ranking(standing) for standing in standings]
    ordered = sorted(value for value in negated if value is not None)
    return [None if value is None else 1 + bisect_left(ordered, value) for value in negated]


class BoardRow(NamedTuple):
    rank: int | None
    name: str
    mark: Mark


class Board(NamedTuple):
    """The ranked marks on one problem."""

    title: str
    notes: list[str]
    max_score: float | None
    rows: list[BoardRow]

    @property
    def columns(self) -> list[str]:
        """The headings of the figures, in the order of the row that has the most."""
        all_figures = sorted((row.mark.figures for row in self.rows), key=len, reverse=True)
        return list(dict.fromkeys(column for figures in all_figures for column in figures))


def make_board(problem: Problem[Any], marks: Mapping[str, Mark], board: str = "") -> Board:
    ranks = ranks_of([mark.standing for mark in marks.values()])
    rows = [BoardRow(rank, name, marks[name]) for rank, name in zip(ranks, marks, strict=True)]
    rows.sort(key=lambda row: (row.rank is None, row.rank, row.name))
    title, notes = problem.describe_board(board)
    return Board(title, notes, problem.max_score, rows)


# One student's attempts on one problem.


def find_statuses(attempts: Iterable[Attempt], rules: Rules, marks_of: MarksOf) -> list[AttemptStatus]:
    """An attempt that waits holds its place under the cap until it has a mark."""
    used: dict[str, Mark | None] = {}  # By identity.
    free_runs: set[str] = set()
    statuses = []
    for attempt in attempts:
        is_admitted = attempt.ruling == "admitted"
        deadline = rules.deadline_for(attempt.student)
        mark = marks = None
        if attempt.ruling == "struck":
            status = Status.STRUCK
        elif attempt.cut_short and not is_admitted:
            status = Status.HALF_COPIED
        elif deadline and attempt.seen > deadline.timestamp() and not attempt.ruling:
            status = Status.LATE
        elif attempt.identity in used:
            status = Status.REPEATED
            mark = used[attempt.identity]
        elif rules.attempts and len(used) >= rules.attempts and not is_admitted:
            status = Status.OVER_THE_CAP
        else:
            marks = marks_of(attempt)
            mark = marks.public if marks else None
            status = _status_of(mark)
            if status == Status.INVALID and marks and marks.was_run and attempt.identity not in free_runs:
                if len(free_runs) < MAX_FREE_RUNS:
                    free_runs.add(attempt.identity)
                else:
                    status = Status.COUNTED
            if status in (Status.WAITING, Status.COUNTED):
                used[attempt.identity] = mark
        statuses.append(AttemptStatus(attempt, status, mark, marks.machine if marks else ""))
    return statuses


def attempts_left(statuses: Iterable[Status], rules: Rules) -> int | None:
    """Return None if there is no cap."""
    used = sum(status in (Status.COUNTED, Status.WAITING) for status in statuses)
    return max(0, rules.attempts - used) if rules.attempts else None


def _status_of(mark: Mark | None) -> Status:
    if mark is None:
        return Status.WAITING
    if mark.verdict == JUDGE_ERROR:
        return Status.JUDGE_ERROR
    return Status.INVALID if mark.verdict in _FREE_VERDICTS else Status.COUNTED


def _in_order_of_choice(statuses: Sequence[AttemptStatus], rules: Rules) -> list[AttemptStatus]:
    """Return the counted attempts, the last or the best first. Among equals, the earliest is the best."""
    counted = {each.attempt.identity: each for each in statuses if each.status == Status.COUNTED}
    if rules.counts == "best":
        standings = {
            identity: round_for_ranking(each.mark.standing)
            for identity, each in counted.items()
            if each.mark and each.mark.standing is not None
        }
        if standings:
            return [counted[identity] for identity in sorted(standings, key=lambda key: -standings[key])]
    handed_in = [
        each.attempt.identity for each in statuses if each.status in (Status.COUNTED, Status.REPEATED)
    ]
    return [counted[identity] for identity in dict.fromkeys(reversed(handed_in)) if identity in counted]


def _public_record(statuses: Sequence[AttemptStatus], rules: Rules) -> StudentRecord:
    choices = _in_order_of_choice(statuses, rules)
    return (
        StudentRecord(statuses, choices[0].attempt, choices[0].mark) if choices else StudentRecord(statuses)
    )


def _final_record(statuses: Sequence[AttemptStatus], rules: Rules, marks_of: MarksOf) -> StudentRecord:
    """The student could not know of a failure on the private tests alone, so the next choice then counts."""
    passed_over: list[tuple[Attempt, Mark]] = []
    for attempt, _, public, _ in _in_order_of_choice(statuses, rules):
        if public and public.standing is None and passed_over:
            continue
        marks = marks_of(attempt)
        if not marks:
            return StudentRecord(statuses, attempt, None, passed_over)
        if marks.final.standing is not None or not public or public.standing is None:
            return StudentRecord(statuses, attempt, marks.final, passed_over)
        passed_over.append((attempt, marks.final))
    if passed_over:
        return StudentRecord(statuses, *passed_over[0], passed_over[1:])
    return StudentRecord(statuses)


# Points.


class ContestScale(NamedTuple):
    """How a mark on one problem becomes the contest's points."""

    max_points: float | None
    factor: float = 1  # The problem's own score is multiplied by this.
    best_standing: float | None = None  # If this is set, points are in proportion to it instead.

    def points(self, mark: Mark | None) -> float:
        if not mark or mark.standing is None:
            return 0.0
        if self.best_standing is None:
            return self.factor * (mark.score or 0.0)
        return (self.max_points or 0) * _share_of_best(mark.standing, self.best_standing)


def _share_of_best(standing: float, best: float) -> float:
    """Where the lowest value wins, standings are negative. All who pass a pass-fail problem stand at 0."""
    if round_for_ranking(standing) >= round_for_ranking(best):
        return 1.0
    if best > 0:
        return max(0.0, standing / best)
    return abs(best / standing)


def check_scale(listed: ContestProblem, problem: Problem[Any]) -> None:
    if listed.max_points and problem.min_score is not None and not problem.max_score:
        raise UserError(f"{listed.name} has no highest score, so `max` cannot scale it; leave that out.")


def _scale_of(
    listed: ContestProblem, problem: Problem[Any], records: Iterable[StudentRecord]
) -> ContestScale:
    ranked = [record.mark for record in records if record.mark and record.mark.standing is not None]
    if problem.min_score is None or any(mark.score is None for mark in ranked):
        best = max((mark.standing or 0.0 for mark in ranked), default=0.0)
        return ContestScale(listed.max_points or FULL_POINTS, best_standing=best)
    max_points = listed.max_points or problem.max_score
    return ContestScale(max_points, max_points / problem.max_score if max_points and problem.max_score else 1)


# The whole contest.


class ProblemStandings(NamedTuple):
    """One problem's column. Students are listed by name."""

    key: str
    name: str
    board: Board
    records: dict[str, StudentRecord]
    points: dict[str, float]
    scale: ContestScale
    public_points: dict[str, float]
    public_scale: ContestScale


class Placing(NamedTuple):
    rank: int | None
    student: str
    total: float
    public_rank: int | None


class Standings(NamedTuple):
    rules: Rules
    is_final: bool
    placings: list[Placing]
    problems: list[ProblemStandings]
    left_out: list[LeftOut]

    @property
    def records(self) -> list[StudentRecord]:
        return [record for problem in self.problems for record in problem.records.values()]

    @property
    def has_judge_errors(self) -> bool:
        records = self.records
        marks = [record.mark for record in records]
        marks += [each.mark for record in records for each in record.attempts]
        marks += [mark for record in records for _, mark in record.passed_over]
        return any(mark and mark.verdict == JUDGE_ERROR for mark in marks)


def compute_standings(
    rules: Rules,
    problems: Mapping[str, Problem[Any]],
    known_students: Mapping[str, str],
    attempts: Iterable[Attempt],
    left_out: Sequence[LeftOut],
    public_marks_of: MarksOf,
    final_marks_of: MarksOf | None,
) -> Standings:
    """`attempts` are in the history's order. With `final_marks_of`, the standings are the final ones."""
    students = known_students if rules.students is None else rules.students
    public: dict[str, dict[str, StudentRecord]] = {key: {} for key in problems}
    for (student, key), of_series in groupby(
        attempts, key=lambda attempt: (attempt.student, attempt.problem)
    ):
        if student in students and key in problems:
            statuses = find_statuses(of_series, rules, public_marks_of)
            public[key][students[student]] = _public_record(statuses, rules)

    columns = []
    for key, listed in rules.problems.items():
        problem = problems[key]
        records = public[key]
        scale = public_scale = _scale_of(listed, problem, records.values())
        points = public_points = {name: scale.points(record.mark) for name, record in records.items()}
        if final_marks_of:
            records = {
                name: _final_record(record.attempts, rules, final_marks_of)
                for name, record in records.items()
            }
            scale = _scale_of(listed, problem, records.values())
            points = {name: scale.points(record.mark) for name, record in records.items()}
        board = make_board(problem, {name: record.mark for name, record in records.items() if record.mark})
        columns.append(
            ProblemStandings(key, listed.name, board, records, points, scale, public_points, public_scale)
        )

    strangers = [
        LeftOut(name, "It is not among the `students`.")
        for key, name in known_students.items()
        if key not in students
    ]
    placings = _placings_of(list(students.values()), columns)
    return Standings(rules, final_marks_of is not None, placings, columns, [*strangers, *left_out])


def _placings_of(students: Sequence[str], problems: Sequence[ProblemStandings]) -> list[Placing]:
    def totals_of(columns: list[dict[str, float]]) -> list[float]:
        return [math.fsum(points.get(student, 0) for points in columns) for student in students]

    def ranks_by(totals: list[float]) -> Sequence[int | None]:
        return ranks_of(totals) if any(totals) else [None] * len(totals)  # Nobody leads with no points.

    totals = totals_of([problem.points for problem in problems])
    public_totals = totals_of([problem.public_points for problem in problems])
    placings = map(Placing, ranks_by(totals), students, totals, ranks_by(public_totals))
    return sorted(placings, key=lambda placing: (placing.rank or 0, placing.student.casefold()))
