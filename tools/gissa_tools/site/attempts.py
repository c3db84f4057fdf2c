"""An attempt as the site shows it: a row in a list, JSON, its files and its full report."""

import threading
import zipfile
from io import BytesIO
from typing import Any, NamedTuple

import flask

from gissa.errors import UserError
from gissa.problem import Problem
from gissa.result import Mark, Result
from gissa.views import VERDICT_NAMES, Badge
from gissa_tools.contest.history import Attempt, AttemptSeries
from gissa_tools.contest.page import STATUS_MEANINGS, status_badge
from gissa_tools.contest.reports import timestamp, verdict_badge
from gissa_tools.contest.standings import AttemptStatus, Standings, Status
from gissa_tools.site.live import column_of
from gissa_tools.site.pages import Visit, download

_GRADING = threading.Semaphore(2)  # A report grades its file again, which may take much memory.


class AttemptRow(NamedTuple):
    attempt: Attempt
    student: str  # These two are names, and the attempt has their keys.
    problem: str
    status: Status
    mark: Mark | None  # The public mark.
    machine: str
    badge: Badge
    explanation: str  # The student may see this.
    points: float | None
    is_chosen: bool
    final_points: float | None  # Only the chosen attempt has these, once the final is shown.
    place_in_queue: int | None

    def to_json(self) -> dict[str, Any]:
        """Return what the student who handed it in may see."""
        return {
            "problem": self.problem,
            "number": self.attempt.number,
            "file": self.attempt.file_name,
            "seen": timestamp(self.attempt.seen),
            "status": self.status.value,
            "verdict": self.mark.verdict if self.mark else None,
            "points": self.points,
            "reason": self.explanation,
            "feedback": self.mark.feedback if self.mark else "",
            "chosen": self.is_chosen,
            "final_points": self.final_points,
            "place_in_queue": self.place_in_queue,
        }


def _explain(visit: Visit, each: AttemptStatus, place_in_queue: int | None) -> tuple[Badge, str]:
    status, mark = each.status, each.mark
    if status == Status.WAITING:
        if any(run.attempt == each.attempt for run in visit.live.queue.running):
            return Badge("skipped", "running"), "It is running now."
        if place_in_queue:
            return status_badge(status), f"It is number {place_in_queue:,} in the queue."
    if status == Status.REPEATED:
        return Badge("skipped", status.value), "It is the same as an earlier attempt, so it cost none."
    if status in STATUS_MEANINGS or not mark:
        return status_badge(status), STATUS_MEANINGS[status]
    badge = verdict_badge(mark)
    badge = Badge(badge.verdict, badge.text or VERDICT_NAMES.get(badge.verdict, ""))
    return badge, f"{mark.reason} It cost no attempt." if status == Status.INVALID else mark.reason


def _place_in_queue(visit: Visit, each: AttemptStatus) -> int | None:
    waiting = visit.live.queue.waiting
    is_queued = each.status == Status.WAITING and each.attempt in waiting
    return waiting.index(each.attempt) + 1 if is_queued else None


def attempt_row(visit: Visit, each: AttemptStatus, standings: Standings) -> AttemptRow:
    """`standings` say which attempt is chosen. They are the final ones only if the visitor may see those."""
    attempt = each.attempt
    student = visit.snapshot.name_of(attempt.student)
    column = column_of(standings, attempt.problem)
    record = column.records.get(student)
    is_chosen = bool(record and record.chosen == attempt)
    is_scored = standings.is_final and is_chosen and record and record.mark
    place_in_queue = _place_in_queue(visit, each)
    badge, explanation = _explain(visit, each, place_in_queue)
    has_points = each.mark and each.status != Status.JUDGE_ERROR
    return AttemptRow(
        attempt=attempt,
        student=student,
        problem=column.name,
        status=each.status,
        mark=each.mark,
        machine=each.machine,
        badge=badge,
        explanation=explanation,
        points=column.public_scale.points(each.mark) if has_points else None,
        is_chosen=is_chosen,
        final_points=column.points[student] if is_scored else None,
        place_in_queue=place_in_queue,
    )


def own_rows(visit: Visit, problem: str) -> list[AttemptRow]:
    """Return the visitor's attempts at a problem, the oldest first."""
    if not visit.student:
        return []
    statuses = visit.live.statuses(visit.snapshot, AttemptSeries(visit.student, problem))
    return [attempt_row(visit, each, visit.snapshot.standings) for each in statuses]


def download_attempt(visit: Visit, attempt: Attempt) -> flask.Response:
    with visit.live.open_history() as history:
        files = history.files(attempt)
    if list(files) == [attempt.file_name]:
        return download(files[attempt.file_name], attempt.file_name)
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return download(packed.getvalue(), f"{attempt.problem}-{attempt.number}.zip")


def result_of(visit: Visit, attempt: Attempt) -> Result | None:
    """Score an attempt again, on the final's games if it has played them. No program is run.

    The result holds private scores and secrets. It is None if the attempt has not run, or cannot be scored.
    """
    snapshot = visit.snapshot
    with _GRADING, visit.live.open_history() as history:
        submission = history.submission(attempt)
        for opened in (snapshot.final_problems[attempt.problem], snapshot.problems[attempt.problem]):
            problem: Problem[Result] = opened.problem
            try:
                problem.require_suitable(submission)
            except UserError:
                return None
            if not problem.is_program(submission):
                return problem.judge(submission)
            if run := history.run(opened.run_key(attempt)):
                return problem.score(submission, run)
    return None
