"""The tables and figures of a program's report."""

from collections.abc import Callable, Sequence

from gissa.files import MIB
from gissa.intervals import Interval
from gissa.kattis.judgement import CaseResult, GroupResult, Judgement
from gissa.programs.program import Limits
from gissa.result import PARTLY
from gissa.views import Badge, Figure, Meter, Summary, Table, format_points

_LONGEST_MESSAGE = 160


def short_name(group: GroupResult | CaseResult) -> str:
    return group.name.removeprefix("secret/") or "data"


def _usage(result: GroupResult | CaseResult, limits: Limits) -> list[Meter]:
    cpu, memory = result.cpu_seconds, result.memory_bytes
    return [
        Meter(f"{cpu:.2f} / {limits.cpu_seconds:g}", cpu, limits.cpu_seconds, True),
        Meter(f"{memory / MIB:.0f} / {limits.memory_bytes / MIB:g}", memory, limits.memory_bytes, True),
    ]


def _badge(group: GroupResult) -> Badge:
    if group.blocked_by:
        return Badge(group.verdict, "Not run")
    if group.verdict == "AC" and group.passed < group.size:
        return Badge(PARTLY, "Partly", "Some cases failed")
    return Badge(group.verdict)


def group_table(
    report: Judgement, extra_columns: Sequence[str], extra_cells: Callable[[GroupResult], list[str]]
) -> Table:
    scoring = report.score is not None
    header = ["Group", "Verdict", "Cases", *(["Points"] if scoring else []), *extra_columns]
    header += ["CPU s", "Memory MiB"]

    def row(group: GroupResult) -> list[object]:
        score = None if group.max_score == 0 == group.score else group.score
        earned = (
            [Meter(format_points(score, group.max_score), score or 0, group.max_score)] if scoring else []
        )
        cells = [short_name(group), _badge(group), f"{group.passed}/{group.size}", *earned]
        if group.blocked_by:
            return [*cells, *["-"] * (len(header) - len(cells))]
        return [*cells, *extra_cells(group), *_usage(group, report.limits)]

    # `secret` is left out when it only adds up the rows below it.
    groups = [group for group in report.root.walk() if group.cases or group.name not in ("", "secret")]
    rows = [row(group) for group in groups if group.all_cases() or group.blocked_by]
    return Table(header, rows, "<<", minor=["Cases", "Memory MiB"], title="Groups")


def case_table(report: Judgement) -> Table:
    def row(case: CaseResult) -> list[object]:
        message = (case.message or case.team_message).partition("\n")[0][:_LONGEST_MESSAGE]
        times = [*_usage(case, report.limits), f"{case.wall_seconds:.2f}"]
        return [case.name, Badge(case.verdict), message, format_points(case.score), *times]

    header = ["Case", "Verdict", "Message", "Points", "CPU s", "Memory MiB", "Wall s"]
    return Table(header, list(map(row, report.root.all_cases())), "<<<", ["Message", "Wall s"])


def _limited(label: str, used: float, limit: float, unit: str, digits: int = 0) -> Figure:
    room = f"{abs(limit - used):,.{digits}f} {'to spare of' if used <= limit else 'over the limit of'}"
    meter = Meter(f"{used:,.{digits}f}", used, limit, True)
    return Figure(label, meter, unit, f"{room} {limit:,.10g} {unit}")


def summary(report: Judgement, badge: Badge, interval: Interval | None) -> Summary:
    root, limits = report.root, report.limits
    total, figures = f"{badge} ({root.verdict})", []
    if root.score is not None and root.verdict not in ("CE", "JE"):
        best, remark = root.max_score, "95% interval {:.1f} to {:.1f}".format(*interval) if interval else ""
        total += f". Score {', '.join(filter(None, (format_points(root.score, best), remark)))}"
        meter = Meter(format_points(root.score), root.score, best)
        figures.append(Figure("Score", meter, f"/ {best:g}" if best else "", remark))
    elif root.size:
        figures.append(
            Figure("Cases passed", Meter(str(root.passed), root.passed, root.size), f"of {root.size}")
        )
    size, limit = report.size_bytes, limits.size_bytes
    figures.append(_limited("Size", size, limit, "bytes"))
    if root.all_cases():
        figures.append(_limited("CPU, slowest case", root.cpu_seconds, limits.cpu_seconds, "s", 2))
        figures.append(_limited("Peak memory", root.memory_bytes / MIB, limits.memory_bytes / MIB, "MiB"))
    room = f"{limit - size:,} to spare" if size <= limit else f"{size - limit:,} too many"
    return Summary(
        [Badge(badge.verdict, f"{total}."), f"Size: {size:,} of {limit:,} bytes, {room}."], figures
    )
