"""The outcome of `gissa verify`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gissa.errors import UserError
from gissa.kattis.failures import failures, sandbox_line
from gissa.kattis.format import load_package
from gissa.kattis.format.package import Package
from gissa.kattis.judge import Judge
from gissa.kattis.result import PackageResult
from gissa.kattis.verify import Check, verify
from gissa.options import PackageOptions
from gissa.render.terminal import show_progress
from gissa.result import JSON_FORMAT, Report
from gissa.views import Badge, Section, Table, Text, View, format_points


def _row(check: Check) -> list[object]:
    if not (report := check.report):
        return [check.name, Badge(check.status), "-", "-", "-"]
    slowest = report.root.cpu_seconds
    return [
        check.name,
        Badge(check.status),
        Badge(report.verdict),
        format_points(report.score),
        f"{slowest:.2f}",
    ]


class Verified(Report):
    def __init__(self, package: Package, checks: list[Check]) -> None:
        self._package, self._checks = package, checks
        self._reports = [check.report for check in checks if check.report]
        if not self._reports:
            raise UserError(f"no submission of {package.name} is in a language that gissa can run here.")
        self._counts = Counter(check.status for check in checks)
        broken = any(report.verdict == "JE" for report in self._reports)
        self.verdict = "JE" if broken else "WA" if self._counts["failed"] else "AC"
        self.title = package.name

    def views(self) -> Iterator[View]:
        yield Table(
            ["Submission", "Check", "Verdict", "Score", "CPU s"], list(map(_row, self._checks)), "<<<"
        )
        yield Text("\n".join(f"{check.name}: {check.remark}." for check in self._checks if check.remark))
        for check in self._checks:
            if check.report and check.status == "failed":
                yield Section(check.name, list(failures(check.report)))
        first, counts = self._reports[0], self._counts
        origin = " (derived)" if first.limits.cpu_origin == "derived" else ""
        seconds = min(report.limits.cpu_seconds for report in self._reports)
        total = f"{counts['ok']} as expected, {counts['failed']} not, {counts['skipped']} skipped."
        yield Text(
            "\n".join([f"Time limit: {seconds:g} s{origin}. {sandbox_line(first)}", *first.notes, total])
        )

    def json_fields(self) -> dict[str, Any]:
        def of(check: Check) -> dict[str, Any]:
            own = {"name": check.name, "status": check.status, "remark": check.remark}
            if not check.report:
                return own
            return own | {"format": JSON_FORMAT} | PackageResult(check.report, self._package).json_fields()

        return {"ok": not self._counts["failed"], "submissions": list(map(of, self._checks))}


def verify_package(folder: Path, options: PackageOptions) -> Verified:
    package = load_package(folder)
    with Judge(package, options) as judge, show_progress(f"Verifying {package.name}") as progress:
        return Verified(package, list(verify(judge, progress)))
