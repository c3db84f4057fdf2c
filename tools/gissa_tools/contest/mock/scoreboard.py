"""A contest's standings as a page, a report, JSON and gradebooks."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from gissa.result import Mark, Report
from gissa.views import Text, View, pluralise
from gissa_tools.contest.board_views import left_out_section
from gissa_tools.contest.gradebook import Cell, as_spreadsheet
from gissa_tools.contest.marking import JUDGE_ERROR
from gissa_tools.contest.mock import views
from gissa_tools.contest.mock.attempts import Status
from gissa_tools.contest.mock.standings import Record, Standings

ATTEMPTS = "attempts.csv"
_ATTEMPT_KEYS = ("student", "problem", "number", "file", "seen", "modified", "status", "ruling", "chosen")
_MARK_KEYS = ("verdict", "score", "reason", "detail")


def _mark_fields(mark: Mark | None) -> dict[str, Any]:
    return {key: getattr(mark, key, None) for key in _MARK_KEYS}


class ClassPage(Report):
    verdict = "AC"

    def __init__(self, standings: Standings) -> None:
        self._standings, self.title = standings, standings.rules.name

    def views(self) -> Iterator[View]:
        yield views.totals(self._standings)
        for problem in self._standings.problems:
            yield from views.problem_sections(problem)
        yield from left_out_section(self._standings.left_out)

    def json_fields(self) -> dict[str, Any]:
        return {}  # only the coach gets JSON


class Scoreboard(Report):
    """For the coach. It too holds no private score before the final."""

    def __init__(self, standings: Standings, judged: int) -> None:
        self._standings, self._judged, self.title = standings, judged, standings.rules.name
        self.verdict = JUDGE_ERROR if standings.has_judge_errors else "AC"

    def views(self) -> Iterator[View]:
        yield views.totals(self._standings)
        yield from views.for_coach(self._standings)
        yield from left_out_section(self._standings.left_out)
        counts = Counter(each.status for record in self._standings.records for each in record.tallied)
        kinds = "".join(f", {counts[status]:,} {status}" for status in Status if counts[status])
        yield Text(f"{pluralise(counts.total(), 'attempt')} kept{kinds}; {self._judged:,} judged now.")

    def _attempts(self) -> Iterator[dict[str, Any]]:
        """With their public marks."""
        for problem in self._standings.problems:
            for student, record in problem.records.items():
                for attempt, status, mark in record.tallied:
                    times = views.timestamp(attempt.seen), views.timestamp(attempt.modified)
                    what = student, problem.name, attempt.number, attempt.path, *times
                    values = *what, status.value, attempt.ruling, attempt is record.chosen
                    fields = dict(zip(_ATTEMPT_KEYS, values, strict=True))
                    yield fields | _mark_fields(mark) | {"sha256": attempt.sha256}

    def _results_of(self, student: str) -> dict[str, Any]:
        scores, problems = {}, {}
        for problem in self._standings.problems:
            record = problem.records.get(student, Record())
            scores[problem.name] = problem.points.get(student, 0.0)
            chosen = {"attempts": record.used, "chosen": record.chosen and record.chosen.number}
            figures = {"figures": record.mark.figures if record.mark else {}}
            problems[problem.name] = chosen | _mark_fields(record.mark) | figures
        return {"scores": scores, "problems": problems}

    def json_fields(self) -> dict[str, Any]:
        standings = self._standings
        return {
            "name": self.title,
            "final": standings.final,
            "deadline": standings.rules.deadline,
            "problems": [{"name": each.name, "max": each.most_points} for each in standings.problems],
            "standings": [each._asdict() | self._results_of(each.student) for each in standings.placings],
            "attempts": list(self._attempts()),
            "left_out": [item.name for item in standings.left_out],
            "judged": self._judged,
        }

    def gradebook(self) -> bytes:
        names = [each.name for each in self._standings.problems]
        keys = "attempts", "chosen", "verdict", "detail"
        rows: list[list[Cell]] = []
        for rank, student, total in sorted(self._standings.placings, key=lambda row: row.student.casefold()):
            results = self._results_of(student)
            more = [problem[key] for problem in results["problems"].values() for key in keys]
            rows.append([student, rank, total, *results["scores"].values(), *more])
        header = ["student", "rank", "total", *names, *(f"{name} {key}" for name in names for key in keys)]
        return as_spreadsheet(header, rows)

    def attempts_sheet(self) -> bytes:
        rows = (list(fields.values()) for fields in self._attempts())
        return as_spreadsheet([*_ATTEMPT_KEYS, *_MARK_KEYS, "sha256"], rows)
