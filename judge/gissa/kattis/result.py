"""A program's run on a package, as views, as JSON and as a mark."""

import math
import runpy
import statistics
from collections.abc import Iterator
from typing import Any

import msgspec

from gissa.errors import JudgeError
from gissa.files import display_name
from gissa.intervals import Draws, Interval
from gissa.kattis.failures import failure_kinds, failures, sandbox_line, team_messages
from gissa.kattis.format.package import Package
from gissa.kattis.judgement import CaseResult, GroupResult, Judgement
from gissa.kattis.tables import case_table, group_table, short_name, summary
from gissa.result import PARTLY, Mark, Result, first_failure
from gissa.views import VERDICT_NAMES, Badge, Section, Text, View

_ROUNDING = 1e-5
_OWN_VIEWS = "report.py"
_GROUP_KEYS = ("name", "verdict", "score", "max_score", "skipped", "message")


def same_score(score: float, other: float | None) -> bool:
    """Up to the rounding of a few groups' scores."""
    return other is not None and math.isclose(score, other, abs_tol=_ROUNDING)


class PackageResult(Result):
    DRAWS = "cases"  # what a group's score is a mean over
    RANDOM_DRAWS = False  # whether another seed gives other draws
    EXTRA_COLUMNS: tuple[str, ...] = ()

    def __init__(self, report: Judgement, package: Package) -> None:
        self.report, self.package = report, package
        self.verdict, self.score, self.value = report.verdict, report.score, report.score
        self.title = display_name(report.submission)
        self.subtitle = f"{report.problem} ({report.runtime or report.language})"
        self.notes = list(report.notes)
        self.cases = report.root.all_cases()
        # Less a sample that is worth nothing, so that group 1 comes first.
        worth = [group for group in report.groups if (group.name, group.max_score) != ("sample", 0)]
        self.groups = worth or report.groups

    @property
    def failure(self) -> str:
        """The verdict of the first case that failed, even if other groups passed; else the whole's."""
        return first_failure((case.verdict for case in self.cases), otherwise=self.verdict)

    @property
    def badge(self) -> Badge:
        failed = any(case.verdict != "AC" for group in self.groups for case in group.cases)
        blocked = any(group.blocked_by for group in self.report.root.walk())
        if self.verdict == "AC" and (failed or blocked):
            return Badge(PARTLY, "Partly accepted")
        return Badge(self.verdict, VERDICT_NAMES[self.report.verdict])

    def interval(self) -> Interval | None:
        """For the score, where the cases are drawn at random."""
        return None

    def sample(self, group: GroupResult) -> Draws | None:
        """The draws whose mean is the group's score, if it is a mean or a sum of all its cases."""
        grading = next(each.grading for each in self.package.data.walk() if each.name == group.name)
        if grading.score_mode not in ("sum", "avg") or group.skipped or not group.cases:
            return None
        for scale in (1, len(group.cases)):  # a grader of the package's own may take either
            values = [scale * (case.score or 0) for case in group.cases]
            if same_score(statistics.fmean(values), group.score):
                return Draws(values, min(0, *values), max(0, *values))
        return None

    def _extra_cells(self, group: GroupResult) -> list[str]:
        return []

    def _conditions(self) -> Iterator[str]:
        limits = self.report.limits
        if limits.cpu_origin == "derived":
            yield "The time limit is derived from the package's own submissions."
        if limits.slowdown != 1:
            yield f"CPU time is charged {limits.slowdown:g} times, as on a slower processor."
        yield sandbox_line(self.report)

    def _own_views(self) -> list[View]:
        """Those of the package's report.py, which is trusted as its validator is."""
        if not (path := self.package.path / _OWN_VIEWS).is_file() or not self.cases:
            return []
        try:
            return list(runpy.run_path(str(path))["views"](self.report))
        except Exception as error:
            raise JudgeError(f"views(report) in {path} failed: {error!r}") from None

    def views(self) -> Iterator[View]:
        if self.cases:
            yield group_table(self.report, self.EXTRA_COLUMNS, self._extra_cells)
        yield from failures(self.report)
        yield from team_messages(self.report)
        yield from self._own_views()
        yield summary(self.report, self.badge, self.interval())
        yield Text("\n".join(self._conditions()))

    def details(self) -> Iterator[View]:
        if self.cases:
            yield Section("Every case", [case_table(self.report)], folded=True)

    def _case_fields(self, case: CaseResult) -> dict[str, Any]:
        return msgspec.structs.asdict(case)

    def _group_fields(self, group: GroupResult) -> dict[str, Any]:
        usage = {"cpu_seconds": group.cpu_seconds, "memory_bytes": group.memory_bytes}
        cases = [self._case_fields(case) for case in group.cases]
        return {key: getattr(group, key) for key in _GROUP_KEYS} | usage | {"cases": cases}

    def json_fields(self) -> dict[str, Any]:
        report = self.report
        fields = msgspec.structs.asdict(report)
        del fields["root"]
        return fields | {
            "submission": self.title,
            "verdict": self.verdict,
            "score": self.score,
            "max_score": report.root.max_score,
            "headroom_bytes": report.limits.size_bytes - report.size_bytes,
            "groups": [self._group_fields(group) for group in self.groups],
            "samples": [self._group_fields(group) for group in report.groups if group not in self.groups],
            "tree": [{key: getattr(group, key) for key in _GROUP_KEYS} for group in report.root.walk()],
        }

    def _why(self) -> tuple[str, str]:
        """For the class, and for the coach, who alone sees what a validator or a program wrote."""
        if lines := self.report.compile_error.splitlines():
            return next((line for line in lines if "error" in line.lower()), lines[-1]), ""
        for case, title in failure_kinds(self.report):
            return f"{title}.", " ".join([case.message, case.stderr.rpartition("\n")[2]]).strip()
        return "", ""

    def to_mark(self, final: bool = True) -> Mark:
        if self.failure == "JE":  # even if other groups were accepted: it is no fault of the entry's
            messages = [case.message for case in self.cases if case.verdict == "JE"]
            messages += [group.message for group in self.report.root.walk()]
            return Mark(verdict="JE", reason="The judge failed.", detail=next(filter(None, messages), ""))
        score, maximising = self.score or 0, self.package.maximising
        ranked = self.verdict == "AC" or (maximising and score)
        figures = {short_name(group): group.score for group in self.groups if group.score is not None}
        if self.score is None:
            figures["Passed"] = self.report.root.passed
        if self.cases:
            figures["CPU s"] = self.report.root.cpu_seconds
        reason, detail = self._why()
        return Mark(
            verdict=self.verdict,
            partly=self.badge.verdict == PARTLY,
            score=self.score,
            standing=(score if maximising else -score) if ranked else None,
            figures=figures | {"Bytes": self.report.size_bytes},
            reason=reason,
            detail=detail,
        )
