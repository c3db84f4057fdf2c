"""The result of judging a program on a package: a `Judgement` shown as views, as JSON and as a mark.

`PackageResult` comes first. The functions after it make its tables and explain its failures, and `verify`,
`check` and `compare` use some of them too.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from gissa.errors import JudgeError
from gissa.feedback import as_feedback, hide_folders, last_lines
from gissa.files import MIB, display_name
from gissa.intervals import Draws, Interval
from gissa.kattis.format.package import Package
from gissa.kattis.judgement import CaseResult, GroupResult, Judgement
from gissa.kattis.students import describe_crash
from gissa.kattis.wall_limit import wall_limit_seconds
from gissa.programs.program import Limits
from gissa.result import PARTLY, Mark, Result, StoredRun, first_failure
from gissa.views import (
    VERDICT_NAMES,
    Badge,
    Figure,
    Listing,
    Meter,
    Section,
    Summary,
    Table,
    Text,
    View,
    format_points,
    join_words,
    list_names,
    pluralise,
)

_GROUP_KEYS = ("name", "verdict", "score", "max_score", "skipped", "message")
_USAGE_KEYS = ("cpu_seconds", "kattis_wall_seconds", "memory_bytes")
_MAX_STDERR_LINES = 12
_MAX_MESSAGE_LINES = 30
_MAX_LINE_CHARS = 500
_MAX_CELL_CHARS = 160
_MAX_EXPLAINED_FAILURES = 8
_TRACEBACK_END = r'^  File (?P<place>".*", line \d+).*\n(?:  (?!File).*\n)*(?P<raised>[\w.<>]+(?::.*)?)$'
_ERROR_LINE = r"^(?:[\w.]*(?:Error|Exception|Interrupt|Iteration)\b|terminate called|thread .* panicked).*"
_PROTECTION_NAMES = {
    "files": "other files",
    "network": "the network",
    "processes": "new processes",
    "signals": "signals",
}


class PackageResult(Result):
    """A subclass may add columns and keys, and may say how a score breaks down into draws.

    A *draw* is one of the values whose mean is a group's score. Intervals are computed from the draws.
    """

    DRAWS_NAME = "cases"
    HAS_RANDOM_DRAWS = False  # True if another seed gives other draws.
    EXTRA_COLUMNS: tuple[str, ...] = ()  # The headings of `_extra_cells`, in the table of groups.
    # A failure's messages may hold hidden data, so students see only these fixed texts, if these words occur.
    HINTS: Mapping[str, str] = {
        "Flush after every line": "Flush the output after every line.",
        "ModuleNotFoundError": "It may import only the standard library and {libraries}.",
        "FileNotFoundError": "Only what was handed in is there; `gissa pack` joins a program and its data.",
        "The sandbox denies": "The sandbox denies other files, the network and new processes.",
        "Deep recursion may be the cause": "Deep recursion may be the cause.",
    }
    SHOWS_SAMPLES = True  # True if students may see all that was said and printed on a sample.
    seed: int | None = None
    is_reused = False  # True if the judgement comes from an earlier command, and nothing was run.

    def __init__(
        self,
        judgement: Judgement,
        package: Package,
        source_files: Mapping[str, bytes] = {},
        libraries: Sequence[str] = (),
    ) -> None:
        """The submission's files, and the libraries that it could import, serve only the mark's texts."""
        self._source_files = source_files
        self._libraries = libraries
        self.judgement = judgement
        self.package = package
        self.verdict = judgement.verdict
        self.score = self.value = judgement.score
        self.title = display_name(judgement.submission)
        self.subtitle = f"{judgement.problem} ({judgement.runtime or judgement.language})"
        self.notes = list(judgement.notes)
        self.cases = judgement.root.all_cases()
        # A sample that is worth nothing is left out, so that group 1 comes first.
        counted = [group for group in judgement.groups if group.name != "sample" or group.max_score != 0]
        self.groups = counted or judgement.groups

    @property
    def failure(self) -> str:
        """The verdict of the first case that failed, even if other groups passed, or else the final one."""
        return first_failure((case.verdict for case in self.cases), otherwise=self.verdict)

    @property
    def badge(self) -> Badge:
        has_failed_case = any(case.verdict != "AC" for group in self.groups for case in group.cases)
        has_blocked_group = any(group.blocked_by for group in self.judgement.root.walk())
        if self.verdict == "AC" and (has_failed_case or has_blocked_group):
            return Badge(PARTLY, "Partly accepted")
        return Badge(self.verdict, VERDICT_NAMES[self.judgement.verdict])

    def interval(self) -> Interval | None:
        """The 95% interval of the score, if the draws are random."""
        return None

    def draws(self, group: GroupResult) -> Draws | None:
        """The group's draws, if its score is the mean or the sum of all its cases."""
        gradings = {data.name: data.grading for data in self.package.data.walk()}
        if gradings[group.name].score_mode not in ("sum", "avg") or group.skipped or not group.cases:
            return None
        for scale in (1, len(group.cases)):  # The package's own grader may take either the mean or the sum.
            values = [scale * (case.score or 0) for case in group.cases]
            if is_same_score(math.fsum(values) / len(values), group.score):
                return Draws(values, min(0, *values), max(0, *values))
        return None

    def views(self) -> Iterator[View]:
        if self.cases:
            yield self._group_table()
        yield from failure_sections(self.judgement)
        yield from _team_message_sections(self.judgement)
        yield from self._package_views()
        yield _summary(self.judgement, self.badge, self.interval())
        yield Text("\n".join(self._closing_lines()))

    def details(self) -> Iterator[View]:
        if self.cases:
            yield Section("Every case", [_case_table(self.judgement)], folded=True)

    def _group_table(self) -> Table:
        has_scores = self.score is not None
        header = ["Group", "Verdict", "Cases"]
        if has_scores:
            header.append("Points")
        header += [*self.EXTRA_COLUMNS, "CPU s", "Memory MiB"]
        rows = []
        for group in self.judgement.root.walk():
            only_adds_up_other_rows = group.name in ("", "secret") and not group.cases
            if only_adds_up_other_rows or not (group.all_cases() or group.blocked_by):
                continue
            row: list[object] = [short_name(group), _group_badge(group), f"{group.passed}/{group.size}"]
            if has_scores:
                score = None if group.max_score == 0 and group.score == 0 else group.score
                row.append(Meter(format_points(score, group.max_score), score or 0, group.max_score))
            if group.blocked_by:
                row += ["-"] * (len(header) - len(row))
            else:
                row += [*self._extra_cells(group), *_usage_meters(group, self.judgement.limits)]
            rows.append(row)
        return Table(header, rows, "<<", minor=["Cases", "Memory MiB"], title="Groups")

    def _extra_cells(self, group: GroupResult) -> list[str]:
        return []

    def _package_views(self) -> list[View]:
        """The views of the package's report.py, which we trust as we do its validator."""
        path = self.package.path / "report.py"
        if not path.is_file() or not self.cases:
            return []
        import runpy

        try:
            return list(runpy.run_path(str(path))["views"](self.judgement))
        except Exception as error:
            raise JudgeError(f"views(report) in {path} failed: {error!r}") from None

    def _closing_lines(self) -> Iterator[str]:
        limits = self.judgement.limits
        if limits.cpu_origin == "derived":
            yield "The time limit is derived from the package's own submissions."
        if limits.slowdown != 1:
            yield f"CPU time is charged {limits.slowdown:g} times, as on a slower processor."
        yield sandbox_line(self.judgement)

    def json_fields(self) -> dict[str, Any]:
        judgement = self.judgement
        fields = msgspec.structs.asdict(judgement)
        del fields["root"]
        return fields | {
            "submission": self.title,
            "verdict": self.verdict,
            "score": self.score,
            "max_score": judgement.root.max_score,
            "headroom_bytes": judgement.limits.size_bytes - judgement.size_bytes,
            "wall_limit_seconds": wall_limit_seconds(judgement.limits) if self.package.interactive else None,
            "groups": [self._group_fields(group) for group in self.groups],
            "samples": [self._group_fields(group) for group in judgement.groups if group not in self.groups],
            "tree": [{key: getattr(group, key) for key in _GROUP_KEYS} for group in judgement.root.walk()],
        }

    def _group_fields(self, group: GroupResult) -> dict[str, Any]:
        fields = {key: getattr(group, key) for key in (*_GROUP_KEYS, *_USAGE_KEYS)}
        return fields | {"cases": [self._case_fields(case) for case in group.cases]}

    def _case_fields(self, case: CaseResult) -> dict[str, Any]:
        return msgspec.structs.asdict(case)

    def to_mark(self, final: bool = True) -> Mark:
        root = self.judgement.root
        if self.failure == "JE":  # The student is not to blame, so the groups that passed do not count.
            messages = [case.message for case in self.cases if case.verdict == "JE" and case.message]
            messages += [group.message for group in root.walk() if group.message]
            return Mark(verdict="JE", reason="The judge failed.", detail=messages[0] if messages else "")

        score = self.score or 0
        standing = None
        if self.verdict == "AC" or (self.package.maximising and score):
            standing = score if self.package.maximising else -score
        figures = {short_name(group): group.score for group in self.groups if group.score is not None}
        if self.score is None:
            figures["Passed"] = root.passed
        if self.cases:
            figures["CPU s"] = root.cpu_seconds
        figures["Bytes"] = self.judgement.size_bytes

        reason = feedback = detail = ""
        if compiler_lines := self.judgement.compile_error.splitlines():
            error_lines = [line for line in compiler_lines if "error" in line.lower()]
            reason = hide_folders(error_lines[0] if error_lines else compiler_lines[-1])
            feedback = as_feedback([_unescape(self.judgement.compile_error)])
        elif failures := _distinct_failures(self.judgement, self._names_for_students()):
            case, title = failures[0]
            last_stderr_line = case.stderr.rpartition("\n")[2]
            detail = f"{case.message} {last_stderr_line}".strip()
            hints = [hint for words, hint in self.HINTS.items() if words in detail]
            reason = " ".join([f"{title}.", *hints[:1]]).replace("{libraries}", ", ".join(self._libraries))
            feedback = as_feedback([reason, *self._explain_to_student(case)])
        return Mark(
            verdict=self.verdict,
            partly=self.badge.verdict == PARTLY,
            score=self.score,
            standing=standing,
            figures=figures,
            reason=reason,
            feedback=feedback,
            detail=detail,
        )

    def _names_for_students(self) -> dict[str, str]:
        """A secret case's name often tells what it holds, so students get its number in its group instead."""
        if self.package.metadata.submit_answer:  # Students name their files after the cases.
            return {}
        return {
            case.name: f"{group.name}/{number}"
            for group in self.judgement.groups
            for number, case in enumerate(group.cases, 1)
            if not case.name.startswith("sample/")
        }

    def _explain_to_student(self, case: CaseResult) -> list[str]:
        if self.SHOWS_SAMPLES and case.name.startswith("sample/"):
            return [case.message, last_lines(_unescape(case.stderr))]
        hints = {data.name: f"Hint: {data.hint}" for data in self.package.data.cases() if data.hint}
        return [describe_crash(case, self._source_files), hints.get(case.name, "")]

    def views_for_student(self) -> list[View]:
        views = super().views_for_student()
        views.append(_summary(self.judgement, self.badge, self.interval()))
        if self.cases:
            names = self._names_for_students()
            rows = []
            for case in self.cases:
                name = names.get(case.name, case.name)
                usage = _usage_meters(case, self.judgement.limits)
                rows.append([name, Badge(case.verdict), format_points(case.score), *usage])
            cases = Table(["Case", "Verdict", "Points", "CPU s", "Memory MiB"], rows, "<<")
            views += [self._group_table(), Section("Every case", [cases], folded=True)]
        return views


def is_same_score(score: float, other: float | None) -> bool:
    """True if the scores differ by no more than the rounding of a few groups."""
    return other is not None and math.isclose(score, other, abs_tol=1e-5)


def short_name(group: GroupResult) -> str:
    return group.name.removeprefix("secret/") or "data"


def _group_badge(group: GroupResult) -> Badge:
    if group.blocked_by:
        return Badge(group.verdict, "Not run")
    if group.verdict == "AC" and group.passed < group.size:
        return Badge(PARTLY, "Partly", "Some cases failed")
    return Badge(group.verdict)


def _usage_meters(result: GroupResult | CaseResult, limits: Limits) -> list[Meter]:
    cpu = f"{result.cpu_seconds:.2f} / {limits.cpu_seconds:g}"
    memory = f"{result.memory_bytes / MIB:.0f} / {limits.memory_bytes / MIB:g}"
    return [
        Meter(cpu, result.cpu_seconds, limits.cpu_seconds, True),
        Meter(memory, result.memory_bytes, limits.memory_bytes, True),
    ]


def _case_table(judgement: Judgement) -> Table:
    rows = []
    for case in judgement.root.all_cases():
        message = (case.message or case.team_message).partition("\n")[0][:_MAX_CELL_CHARS]
        usage = [*_usage_meters(case, judgement.limits), f"{case.wall_seconds:.2f}"]
        rows.append([case.name, Badge(case.verdict), message, format_points(case.score), *usage])
    header = ["Case", "Verdict", "Message", "Points", "CPU s", "Memory MiB", "Wall s"]
    return Table(header, rows, "<<<", minor=["Message", "Wall s"])


def _summary(judgement: Judgement, badge: Badge, interval: Interval | None) -> Summary:
    root = judgement.root
    limits = judgement.limits
    headline = f"{badge} ({root.verdict})"
    figures = []
    can_earn_points = root.max_score != 0  # The samples alone are often worth nothing.
    if root.score is not None and can_earn_points and root.verdict not in ("CE", "JE"):
        headline += f". Score {format_points(root.score, root.max_score)}"
        remark = ""
        if interval:
            remark = "95% interval {:.1f} to {:.1f}".format(*interval)
            headline += f", {remark}"
        meter = Meter(format_points(root.score), root.score, root.max_score)
        figures.append(Figure("Score", meter, f"/ {root.max_score:g}" if root.max_score else "", remark))
    elif root.size:
        meter = Meter(str(root.passed), root.passed, root.size)
        figures.append(Figure("Cases passed", meter, f"of {root.size}"))
    figures.append(_usage_figure("Size", judgement.size_bytes, limits.size_bytes, "bytes"))
    if root.all_cases():
        figures += [
            _usage_figure("CPU, slowest case", root.cpu_seconds, limits.cpu_seconds, "s", decimals=2),
            _usage_figure("Peak memory", root.memory_bytes / MIB, limits.memory_bytes / MIB, "MiB"),
        ]
    if root.kattis_wall_seconds is not None:
        wall_limit = wall_limit_seconds(limits)
        figures.append(
            _usage_figure("With the validator", root.kattis_wall_seconds, wall_limit, "s", decimals=2)
        )
    spare_bytes = limits.size_bytes - judgement.size_bytes
    room = f"{spare_bytes:,} to spare" if spare_bytes >= 0 else f"{-spare_bytes:,} too many"
    size_line = f"Size: {judgement.size_bytes:,} of {limits.size_bytes:,} bytes, {room}."
    return Summary([Badge(badge.verdict, f"{headline}."), size_line], figures)


def _usage_figure(label: str, used: float, limit: float, unit: str, decimals: int = 0) -> Figure:
    relation = "to spare of" if used <= limit else "over the limit of"
    remark = f"{abs(limit - used):,.{decimals}f} {relation} {limit:,.10g} {unit}"
    return Figure(label, Meter(f"{used:,.{decimals}f}", used, limit, True), unit, remark)


def failure_sections(judgement: Judgement) -> Iterator[Section]:
    """Explain why the program was not built, why its cases failed, or why the judge did."""
    if judgement.compile_error:
        lines = _unescape(judgement.compile_error).splitlines()[:_MAX_MESSAGE_LINES]
        yield Section("It was not run", [Listing(lines)], verdict="CE")
    failures = _distinct_failures(judgement)
    for case, title in failures[:_MAX_EXPLAINED_FAILURES]:
        yield Section(title, list(_explain_failure(case)), verdict=case.verdict)
    if rest := failures[_MAX_EXPLAINED_FAILURES:]:
        lines = []
        for case, title in rest:
            exception, _ = _last_exception(case)
            lines.append(f"{title}. {exception}"[:_MAX_LINE_CHARS])
        first_case, _ = rest[0]
        yield Section("Other failures", [Listing(lines)], verdict=first_case.verdict)
    for group in judgement.root.walk():
        if group.message:
            title = f"The grader failed on {group.name or 'data'}" if group.size else "It was not judged"
            yield Section(title, [Listing(group.message.splitlines()[:_MAX_MESSAGE_LINES])], verdict="JE")


def _distinct_failures(judgement: Judgement, names: Mapping[str, str] = {}) -> list[tuple[CaseResult, str]]:
    """One failed case for each verdict and exception, with a title that counts the others like it.

    A case whose name is in `names` gets that other name in the title.
    """
    cases_by_cause: dict[tuple[str, str, str], list[CaseResult]] = {}
    for case in judgement.root.all_cases():
        if case.verdict != "AC":
            exception, place = _last_exception(case)
            exception_type = exception.partition(": ")[0]
            cases_by_cause.setdefault((case.verdict, exception_type, place), []).append(case)
    failures = []
    for cases in cases_by_cause.values():
        shown = max(cases, key=lambda case: bool(case.exchange))  # A case with its last lines explains most.
        others = f" and {len(cases) - 1} more" if len(cases) > 1 else ""
        name = names.get(shown.name, shown.name)
        failures.append((shown, f"{VERDICT_NAMES[shown.verdict]} on {name}{others}"))
    return failures


def _last_exception(case: CaseResult) -> tuple[str, str]:
    """The last line of stderr that names an exception, and where it was raised. Either may be empty."""
    matches = list(re.finditer(f"{_TRACEBACK_END}|{_ERROR_LINE}", case.stderr, re.MULTILINE))
    if not matches:
        return "", ""
    last = matches[-1]
    return last["raised"] or last.group(), last["place"] or ""


def _explain_failure(case: CaseResult) -> Iterator[View]:
    exception, _ = _last_exception(case)
    if exception:
        yield Listing([exception])
    lines = [line[:_MAX_LINE_CHARS] for line in case.message.splitlines()[:_MAX_MESSAGE_LINES]]
    if case.wall_seconds:
        lines.append(f"It used {case.cpu_seconds:.2f} s of CPU in {case.wall_seconds:.2f} s of wall time.")
    yield Text("\n".join(lines))
    if case.exchange:
        yield Listing(case.exchange, "Last lines (< judge, > program)")
    if case.stderr:
        yield Listing(_unescape(case.stderr).split("\n")[-_MAX_STDERR_LINES:], "End of stderr")


def _unescape(text: str) -> str:
    """Restore the letters of a file name in Latin-1, which a traceback spells as escaped surrogates."""
    return re.sub(r"\\udc([89a-f][0-9a-f])", lambda byte: chr(int(byte[1], 16)), text)


def _team_message_sections(judgement: Judgement) -> Iterator[Section]:
    """Show what the validator told the student on accepted cases. A failure's message already holds it."""
    names_by_message: dict[str, list[str]] = {}
    for case in judgement.root.all_cases():
        if case.verdict == "AC" and case.team_message:
            names_by_message.setdefault(case.team_message, []).append(case.name)
    lines = []
    for message, names in names_by_message.items():
        text = f"{list_names(names, at_most=1)}: {message}"
        lines += [line[:_MAX_LINE_CHARS] for line in text.splitlines()[:_MAX_MESSAGE_LINES]]
    excess = len(lines) - _MAX_MESSAGE_LINES
    if excess > 0:
        lines[_MAX_MESSAGE_LINES:] = [f"... and {pluralise(excess, 'more line')}; --json has them all."]
    if lines:
        yield Section("From the validator", [Listing(lines)])


def sandbox_line(judgement: Judgement) -> str:
    """A sentence that says what the sandbox denied the program."""
    permitted = ("processes",) if judgement.allows_processes else ()
    names = [_PROTECTION_NAMES[name] for name in judgement.protections if name not in permitted]
    denied = join_words(names)
    if judgement.sandboxed:
        return f"Sandbox on: it denies {denied}."
    if denied:
        return f"Partial sandbox: it denies only {denied}. Run only programs that you trust."
    return "No sandbox: the limits apply, but the program can do all that you can. Run only your own."


def as_stored_run(judgement: Judgement, package: Package) -> StoredRun:
    """The validators take part in the run, so its record is the whole judgement."""
    # The standard library's encoder can write a file name that is not valid UTF-8, and an infinite score.
    record = json.dumps(msgspec.to_builtins(judgement)).encode()
    return StoredRun(record=record, is_judge_error=PackageResult(judgement, package).failure == "JE")
