"""Standings and boards as views, and the coach's report on a contest as text, JSON and spreadsheets."""

import math
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from gissa.render.terminal import as_lines, printable
from gissa.result import INVALID, PARTLY, Mark, Report
from gissa.views import Badge, Meter, Section, Table, Text, View, format_points, pluralise
from gissa_tools.contest.folders import LeftOut
from gissa_tools.contest.judging import JUDGE_ERROR
from gissa_tools.contest.machines import QueueSnapshot
from gissa_tools.contest.results import SpreadsheetCell, as_spreadsheet
from gissa_tools.contest.standings import Board, Standings, Status, StudentRecord, round_for_ranking

_MAX_LINES_LISTED = 50
_SECONDS_BETWEEN_WAITS_SHOWN = 60
_SECONDS_BETWEEN_MACHINES_SHOWN = 2
_POINT_DECIMALS = 2
_METRIC_DECIMALS = 3
_MAX_DECIMALS = 9
_ATTEMPT_KEYS = ("student", "problem", "number", "file", "seen", "modified", "status", "ruling", "chosen")
_MARK_KEYS = ("verdict", "score", "reason", "detail")
_GRADEBOOK_KEYS = ("attempts", "chosen", "verdict", "detail")


# Words and numbers.


def timestamp(moment: float) -> str:
    """Return a Unix time in this machine's time zone, with its offset."""
    return _timestamp_of_second(math.floor(moment))


@lru_cache(maxsize=4096)
def _timestamp_of_second(second: int) -> str:
    try:
        return datetime.fromtimestamp(second).astimezone().isoformat(" ")
    except (ValueError, OverflowError, OSError):  # A file can claim any time.
        return ""


def describe_minutes(total_minutes: int) -> str:
    hours, minutes = divmod(total_minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days:,} d {hours} h"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def _one_line(text: str) -> str:
    """A file's name may hold a line break, and so forge a line of its own."""
    return text if text.isprintable() else printable(text)


def decimals_for(values: Iterable[float], at_least: int = _POINT_DECIMALS) -> int:
    """Return as many decimals as it takes for values of different ranks to look different."""
    distinct = set(map(round_for_ranking, values))
    for decimals in range(at_least, _MAX_DECIMALS):
        if len({f"{value:.{decimals}f}" for value in distinct}) == len(distinct):
            return decimals
    return _MAX_DECIMALS


def _metric_decimals(values: Sequence[float]) -> int:
    """A small error needs more decimals."""
    smallest = min((abs(value) for value in values if value), default=1)
    leading_zeros = max(0, -1 - math.floor(math.log10(smallest)))
    return min(_MAX_DECIMALS, _METRIC_DECIMALS + leading_zeros)


def _format_figure(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:,.{0 if isinstance(value, int) else decimals}f}"


def verdict_badge(mark: Mark) -> Badge:
    if mark.partly:
        return Badge(PARTLY, "Partly accepted", "Some of the tests failed")
    return Badge(mark.verdict, meaning="It could not be scored" if mark.verdict == INVALID else "")


def _explain(mark: Mark, for_coach: bool) -> str:
    return f"{mark.reason} {mark.detail if for_coach else ''}".strip()


# Views.


def _ranking_column(board: Board) -> str | None:
    """Return the figure that the ranks follow, unless they follow the score."""
    ranked = [(row.mark, abs(row.mark.standing)) for row in board.rows if row.mark.standing is not None]
    if all(mark.score is not None and abs(mark.score) == value for mark, value in ranked):
        return None
    for column in board.columns:
        if all(column in mark.figures and abs(mark.figures[column]) == value for mark, value in ranked):
            return column
    return None


def board_table(board: Board, name_heading: str, score_heading: str) -> Table:
    ranking = _ranking_column(board)
    leading = [ranking] if ranking else []
    minor = [column for column in board.columns if column != ranking]
    has_scores = any(row.mark.score is not None for row in board.rows)
    standings = [row.mark.standing for row in board.rows if row.mark.standing is not None]
    decimals = decimals_for(standings, _metric_decimals(standings) if ranking else _POINT_DECIMALS)

    rows = []
    for rank, name, mark in board.rows:
        row: list[object] = [rank or "-", name]
        row += [_format_figure(mark.figures.get(column), decimals) for column in leading]
        if has_scores:
            score = None if mark.score is None else float(mark.score)
            text = _format_figure(score, _POINT_DECIMALS if ranking else decimals)
            row.append(Meter(text, score or 0, board.max_score))
        row.append(verdict_badge(mark))
        row += [_format_figure(mark.figures.get(column), _POINT_DECIMALS) for column in minor]
        rows.append(row)
    numbers = list(leading)
    if has_scores:
        numbers.append(f"{score_heading} / {board.max_score:g}" if board.max_score else score_heading)
    return Table(["#", name_heading, *numbers, "Verdict", *minor], rows, f"><{'>' * len(numbers)}<", minor)


def board_section(board: Board, for_coach: bool) -> Section:
    """Show a plain folder's board, with the reason for each failure."""
    failed = [(name, _explain(mark, for_coach)) for _, name, mark in board.rows]
    reasons = [_one_line(f"{name}: {text}") for name, text in failed if text]
    notes = [note for note in board.notes if note]
    texts = [Text("\n".join(lines)) for lines in (reasons, notes) if lines]
    caption = "Equal scores share a rank. A submission that failed and earned nothing has none."
    return Section(board.title, [board_table(board, "Submission", "Score"), *texts], caption)


def _list_section(title: str, lines: Sequence[str], where_to_find_all: str) -> Iterator[View]:
    shown = [_one_line(line) for line in lines[:_MAX_LINES_LISTED]]
    if len(lines) > len(shown):
        shown.append(f"And {len(lines) - len(shown):,} more; {where_to_find_all}.")
    if shown:
        yield Section(title, [Text("\n".join(shown))])


def left_out_section(left_out: Sequence[LeftOut]) -> Iterator[View]:
    lines = [f"{name}: {reason}" if reason else name for name, reason in left_out]
    return _list_section("Left out", lines, "--json lists them")


def describe_wait(queue: QueueSnapshot) -> str:
    if not queue.running and not queue.waiting:
        return "No program is waiting."
    counts = f"{pluralise(len(queue.running), 'program')} running and {len(queue.waiting):,} waiting"
    if queue.wait_seconds is None:
        return f"{counts}."
    duration = describe_minutes(max(1, round(queue.wait_seconds / 60)))
    return f"{counts}; all should be done in about {duration}."


def machine_views(queue: QueueSnapshot) -> list[View]:
    """Show the coach the machines that run programs, and the wait."""
    views: list[View] = []
    if queue.machines:
        rows = [
            [each.name, each.slots, each.busy, _format_figure(each.speed, _POINT_DECIMALS)]
            for each in queue.machines
        ]
        views.append(Table(["Machine", "Slots", "Busy", "Speed"], rows, "<>"))
    lines = [_one_line(f"{each.name}: {each.remarks}") for each in queue.machines if each.remarks]
    if not any(each.slots for each in queue.machines):
        lines.append(
            "No machine runs programs now. They wait for a worker of --cluster, or a run without --jobs 0."
        )
    return [*views, Text("\n".join([*lines, describe_wait(queue)]))]


class QueueAnnouncer:
    """Prints the machines when they change, and the wait now and then."""

    def __init__(self) -> None:
        self._machines_shown: object = None
        self._next_machines = 0.0
        self._next_wait = time.monotonic() + _SECONDS_BETWEEN_WAITS_SHOWN

    def announce(self, queue: QueueSnapshot, has_cluster: bool) -> None:
        now = time.monotonic()
        machines = [machine._replace(busy=0) for machine in queue.machines]
        is_of_interest = has_cluster or (queue.waiting and not machines)
        if is_of_interest and machines != self._machines_shown and now >= self._next_machines:
            lines = as_lines(machine_views(queue))
            self._machines_shown = machines
            self._next_machines = now + _SECONDS_BETWEEN_MACHINES_SHOWN
        elif queue.waiting and now >= self._next_wait:
            lines = [describe_wait(queue)]
        else:
            return
        self._next_wait = now + _SECONDS_BETWEEN_WAITS_SHOWN
        print("", *lines, sep="\n", file=sys.stderr)


def describe_rules(standings: Standings) -> list[str]:
    rules = standings.rules
    if standings.is_final:
        how = ", by its public score," if rules.counts == "best" else ""
        lines = [
            f"Each student's {rules.counts} attempt{how} is scored on the private tests, where a problem has"
            " them. If it fails only there, the next one counts."
        ]
    else:
        lines = [
            f"Each student's {rules.counts} attempt counts. These scores are public; the final may differ."
        ]
    if rules.attempts:
        lines.append(f"Each student has {pluralise(rules.attempts, 'attempt')} a problem.")
    if rules.deadline:
        lines.append(f"Deadline: {rules.deadline:%Y-%m-%d %H:%M %Z}.")
    for problem in standings.problems:
        if problem.scale.best_standing:
            lines.append(
                f"{problem.name} has no scale of its own, so the best result earns"
                f" {problem.scale.max_points:g} points, and the others in proportion."
            )
    return lines


def max_total(standings: Standings) -> float | None:
    maxima = [problem.scale.max_points or 0 for problem in standings.problems]
    return sum(maxima) if all(maxima) else None


def describe_empty_board(standings: Standings) -> str:
    example = f"YOURNAME/{standings.problems[0].name}"
    return f"Nobody has handed in yet. Save your work as {example}, with its usual ending."


def _mark_fields(mark: Mark | None) -> dict[str, Any]:
    return {key: getattr(mark, key, None) for key in _MARK_KEYS}


class ContestReport(Report):
    """The coach's report. Like the class's page, it holds no private score before the final."""

    def __init__(self, standings: Standings, judged: int) -> None:
        self._standings = standings
        self._judged = judged
        self.title = standings.rules.name
        self.verdict = JUDGE_ERROR if standings.has_judge_errors else "AC"

    def views(self) -> Iterator[View]:
        standings = self._standings
        table = self._totals_table() if standings.placings else Text(describe_empty_board(standings))
        title = "Final standings" if standings.is_final else "Standings"
        yield Section(title, [table, Text("\n".join(describe_rules(standings)))])
        yield from self._failures_and_late_attempts()
        yield from left_out_section(standings.left_out)
        counts = Counter(each.status for record in standings.records for each in record.attempts)
        by_status = "".join(f", {counts[status]:,} {status}" for status in Status if counts[status])
        yield Text(f"{pluralise(counts.total(), 'attempt')} kept{by_status}; {self._judged:,} judged now.")

    def _totals_table(self) -> Table:
        standings = self._standings
        decimals = decimals_for(placing.total for placing in standings.placings)
        most = max_total(standings)
        names = [problem.name for problem in standings.problems]
        if standings.is_final:
            names.append("Public #")
        rows = []
        for rank, student, total, public_rank in standings.placings:
            row: list[object] = [rank or "-", student, Meter(f"{total:,.{decimals}f}", total, most)]
            for problem in standings.problems:
                record = problem.records.get(student)
                row.append(format_points(problem.points[student] if record and record.mark else None))
            if standings.is_final:
                row.append(public_rank or "-")
            rows.append(row)
        return Table(["#", "Student", f"Total / {most:g}" if most else "Total", *names], rows, "><", names)

    def _failures_and_late_attempts(self) -> Iterator[View]:
        """List why a chosen or a latest attempt failed, every judge error, and every late attempt."""
        failures = []
        late = []
        for problem in self._standings.problems:
            for student, record in problem.records.items():
                decisive = dict(record.passed_over)
                if record.chosen and record.mark:
                    decisive[record.chosen] = record.mark
                for attempt, status, public, _ in record.attempts:
                    label = f"{student}/{problem.name}/{attempt.number}"
                    mark = decisive.get(attempt, public)
                    is_of_interest = attempt in decisive or attempt is record.attempts[-1].attempt
                    if status == Status.LATE:
                        claimed = timestamp(attempt.modified)
                        late.append(f"{label}: seen {timestamp(attempt.seen)}; its file says {claimed}")
                    elif mark and mark.reason and (is_of_interest or status == Status.JUDGE_ERROR):
                        failures.append(f"{label}: {_explain(mark, for_coach=True)}")
        yield from _list_section("Failures", failures, "attempts.csv lists all")
        yield from _list_section("Late", late, "attempts.csv lists all")
        if late:
            yield Text("To count late attempts, add --admit STUDENT, or --admit '*' for everyone's.")

    def _attempt_rows(self) -> Iterator[dict[str, Any]]:
        for problem in self._standings.problems:
            for student, record in problem.records.items():
                for attempt, status, mark, machine in record.attempts:
                    yield {
                        "student": student,
                        "problem": problem.name,
                        "number": attempt.number,
                        "file": attempt.path,
                        "seen": timestamp(attempt.seen),
                        "modified": timestamp(attempt.modified),
                        "status": status.value,
                        "ruling": attempt.ruling,
                        "chosen": attempt is record.chosen,
                        **_mark_fields(mark),
                        "sha256": attempt.sha256,
                        "points": problem.public_scale.points(mark) if mark else None,
                        "machine": machine,
                    }

    def _results_of(self, student: str) -> dict[str, Any]:
        scores = {}
        problems = {}
        for problem in self._standings.problems:
            record = problem.records.get(student, StudentRecord())
            scores[problem.name] = problem.points.get(student, 0.0)
            problems[problem.name] = {
                "attempts": record.used,
                "chosen": record.chosen.number if record.chosen else None,
                **_mark_fields(record.mark),
                "figures": record.mark.figures if record.mark else {},
            }
        return {"scores": scores, "problems": problems}

    def standings_json(self) -> list[dict[str, Any]]:
        return [each._asdict() | self._results_of(each.student) for each in self._standings.placings]

    def json_fields(self) -> dict[str, Any]:
        standings = self._standings
        return {
            "name": self.title,
            "final": standings.is_final,
            "deadline": standings.rules.deadline,
            "problems": [{"name": each.name, "max": each.scale.max_points} for each in standings.problems],
            "standings": self.standings_json(),
            "attempts": list(self._attempt_rows()),
            "left_out": [item.name for item in standings.left_out],
            "judged": self._judged,
        }

    def gradebook(self) -> bytes:
        standings = self._standings
        names = [problem.name for problem in standings.problems]
        kind = "final" if standings.is_final else "public"
        rows: list[list[SpreadsheetCell]] = []
        for placing in sorted(standings.placings, key=lambda placing: placing.student.casefold()):
            results = self._results_of(placing.student)
            details = [problem[key] for problem in results["problems"].values() for key in _GRADEBOOK_KEYS]
            rows.append(
                [placing.student, placing.rank, placing.total, *results["scores"].values(), *details, kind]
            )
        detail_headings = [f"{name} {key}" for name in names for key in _GRADEBOOK_KEYS]
        return as_spreadsheet(["student", "rank", "total", *names, *detail_headings, "scores"], rows)

    def attempts_sheet(self) -> bytes:
        header = [*_ATTEMPT_KEYS, *_MARK_KEYS, "sha256", "points", "machine"]
        return as_spreadsheet(header, (row.values() for row in self._attempt_rows()))
