"""The class's page of a contest. It shows no seed, path, stderr or right answer, and only contest points.

A student's row says where they stand: their points, their attempts left, and what became of their latest
attempt. The boards of the problems, with their metrics, follow further down.
"""

import time
from typing import Literal, NamedTuple

from msgspec.structs import replace

from gissa.views import Badge, Section, Text, View, format_points
from gissa_tools.contest.reports import (
    board_table,
    decimals_for,
    describe_empty_board,
    describe_minutes,
    describe_rules,
    left_out_section,
    max_total,
    timestamp,
)
from gissa_tools.contest.standings import (
    AttemptStatus,
    Placing,
    ProblemStandings,
    Standings,
    Status,
    StudentRecord,
    attempts_left,
)

WatcherState = Literal["none", "watching", "stopped"]
WATCHER_SECONDS = 5  # A watcher writes the page at least this often.
_REFRESH_SECONDS = 10

STATUS_MEANINGS = {
    Status.WAITING: "It is in line to be judged.",
    Status.HALF_COPIED: "It broke off while it was being copied, and cost no attempt.",
    Status.LATE: "It came after the deadline, and is not judged.",
    Status.OVER_THE_CAP: "No attempts were left, so it is not judged.",
    Status.STRUCK: "The coach has struck it out. It cost no attempt.",
    Status.JUDGE_ERROR: "The judge failed, and will try again. It cost no attempt.",
}


class ProblemCell(NamedTuple):
    """What a student's row shows for one problem."""

    problem: str
    points: str
    attempts_left: int | None
    latest: Badge | None  # What became of the latest attempt, unless it is simply the one that counts.
    reason: str


class StudentRow(NamedTuple):
    placing: Placing
    total: str
    places_gained: int  # From the public standings to the final ones.
    cells: list[ProblemCell]


def status_badge(status: Status) -> Badge:
    """Return the badge of an attempt that has no verdict."""
    colour = {Status.WAITING: "skipped", Status.JUDGE_ERROR: "JE"}.get(status, "WA")
    return Badge(colour, status.value)


def _describe_latest(
    latest: AttemptStatus, problem: ProblemStandings, is_chosen: bool
) -> tuple[Badge | None, str]:
    _, status, mark, _ = latest
    if status == Status.REPEATED and not mark:
        status = Status.WAITING
    if status in STATUS_MEANINGS:
        return status_badge(status), STATUS_MEANINGS[status]
    assert mark
    if mark.verdict != "AC":
        return Badge(mark.verdict), mark.reason
    if is_chosen:
        return (Badge("partly", "partly"), mark.reason) if mark.partly else (None, "")
    points = format_points(problem.public_scale.points(mark))
    return Badge("skipped", f"last {points}"), ""


def _problem_cell(student: str, problem: ProblemStandings, standings: Standings) -> ProblemCell:
    record = problem.records.get(student, StudentRecord())
    statuses = [each.status for each in record.attempts]
    left = None if standings.is_final else attempts_left(statuses, standings.rules)
    if not record.attempts:
        return ProblemCell(problem.name, "-", left, None, "")
    latest = record.attempts[-1]
    is_chosen = bool(record.chosen and record.chosen.identity == latest.attempt.identity)
    badge, reason = _describe_latest(latest, problem, is_chosen)
    if standings.is_final and record.mark and record.mark.verdict != "AC":
        badge, reason = Badge(record.mark.verdict), record.mark.reason
    elif record.passed_over:
        badge, reason = Badge("skipped", "next best"), "The first choice failed on the private tests."
    elif standings.is_final and latest.status in (Status.COUNTED, Status.REPEATED):
        badge, reason = None, ""
    points = format_points(problem.points[student] if record.mark else None)
    return ProblemCell(problem.name, points, left, badge, reason)


def student_rows(standings: Standings) -> list[StudentRow]:
    decimals = decimals_for(placing.total for placing in standings.placings)
    rows = []
    for placing in standings.placings:
        gained = placing.public_rank - placing.rank if placing.rank and placing.public_rank else 0
        cells = [_problem_cell(placing.student, problem, standings) for problem in standings.problems]
        rows.append(StudentRow(placing, f"{placing.total:,.{decimals}f}", gained, cells))
    return rows


def problem_section(problem: ProblemStandings) -> Section:
    """The board shows contest points in place of the problem's own score."""
    board = problem.board
    rows = []
    for row in board.rows:
        figures = {"Attempts": problem.records[row.name].used} | row.mark.figures
        if problem.scale.best_standing and row.mark.score is not None:
            figures["Own score"] = row.mark.score
        rows.append(row._replace(mark=replace(row.mark, score=problem.points[row.name], figures=figures)))
    table = board_table(board._replace(max_score=problem.scale.max_points, rows=rows), "Student", "Points")
    notes = list(board.notes)
    if problem.scale.factor != 1:
        notes.append(
            f"In this contest, those points are scaled to a maximum of {problem.scale.max_points:g}."
        )
    title = board.title if board.title == problem.name else f"{problem.name}: {board.title}"
    return Section(title, [table, Text("\n".join(notes))])


def describe_time_left(seconds: float) -> str:
    if seconds <= 0:
        return "The deadline has passed"
    minutes = int(seconds // 60)
    return f"{describe_minutes(minutes)} left" if minutes else "Under 1 min left"


def class_page(standings: Standings, watcher: WatcherState) -> str:
    from gissa.render.page import arrange, template_environment

    now = time.time()
    deadline = None if standings.is_final else standings.rules.deadline
    views: list[View] = [*left_out_section(standings.left_out)]
    views += [problem_section(problem) for problem in standings.problems]
    template = template_environment("gissa_tools.contest").get_template("class_page.html")
    return template.render(
        title=standings.rules.name,
        standings=standings,
        rows=student_rows(standings),
        max_total=max_total(standings),
        empty_text=describe_empty_board(standings),
        rules=describe_rules(standings),
        time_left=describe_time_left(deadline.timestamp() - now) if deadline else "",
        updated=timestamp(now),
        watcher=watcher,
        watcher_seconds=_REFRESH_SECONDS,
        refresh_seconds=0 if watcher == "none" else _REFRESH_SECONDS,
        blocks=arrange(views),
    )
