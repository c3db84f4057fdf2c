"""What to know before uploading a program: its size, its CPU time, and what Kattis's runtime lacks."""

from collections.abc import Iterator, Sequence
from typing import Any

from gissa.files import MIB, display_name
from gissa.kattis.failures import failures
from gissa.kattis.result import PackageResult
from gissa.kattis.tables import short_name
from gissa.programs.notebooks import ENDING, counted_size, is_notebook, python_of, source_size
from gissa.programs.packing.packed_file import measure_parts, size_table
from gissa.programs.packing.portability import scan_program
from gissa.result import PARTLY, Report
from gissa.submission import Submission
from gissa.views import Badge, Summary, Text, View


class Checked(Report):
    def __init__(
        self,
        source: Submission,
        limit: int,
        judged: PackageResult | None,
        faults: Sequence[str],
        doubts: Sequence[str],
    ) -> None:
        """`judged` is None if it was not run. `faults` fail it, and `doubts` only bar an upload."""
        self._size, self._limit, self._judged, self._doubts = source_size(source.files), limit, judged, doubts
        python = {name: code for name, code in source.files.items() if name.lower().endswith((".py", ENDING))}
        self._is_python = bool(python)
        self._lacks = scan_program({name: python_of(name, code) for name, code in python.items()})
        self._parts = {name: counted_size(name, content) for name, content in source.files.items()}
        if any(map(is_notebook, python)):
            self._doubts = [*doubts, "Kattis takes no notebook: `gissa pack` makes one .py file of it."]
        elif python and len(source.files) == 1:
            self._parts = measure_parts(*python.values())
        self.title = display_name(source.path)
        self.notes = [*faults, *self._doubts, *(judged.notes if judged else source.notes)]
        # Stricter than the verdict, which accepts a program that passes any one group.
        self.verdict = judged.failure if judged else "AC"
        unfit = faults or source_size(source.files) > limit or any(lack.is_fatal for lack in self._lacks)
        if self.verdict == "AC" and unfit:
            self.verdict = "CE"

    @property
    def badge(self) -> Badge:
        if self.verdict != "AC":
            return Badge(self.verdict, "Check failed.")
        if self._doubts:
            return Badge(PARTLY, "It keeps the limits, but is for local play only: do not upload it.")
        return Badge(PARTLY, "Check passed, with warnings.") if self._lacks else Badge("AC", "Check passed.")

    def _usage(self, judged: PackageResult) -> Iterator[str]:
        report, limits = judged.report, judged.report.limits
        for group in report.groups:
            cpu, memory = group.cpu_seconds, group.memory_bytes
            yield (
                f"{short_name(group)}: {group.verdict}."
                f" CPU {cpu:.2f} of {limits.cpu_seconds:g} s ({cpu / limits.cpu_seconds:.0%}),"
                f" memory {memory / MIB:.0f} of {limits.memory_bytes / MIB:g} MiB, at most."
            )
        if report.groups:
            slower = f", charged {limits.slowdown:g} times" if limits.slowdown != 1 else ""
            yield f"Measured on this machine{slower}, with {report.runtime or report.language}."

    def views(self) -> Iterator[View]:
        yield size_table(self._parts, self._limit)
        if self._judged:
            yield Text("\n".join(self._usage(self._judged)))
            yield from failures(self._judged.report)
        if self._is_python:
            yield Text(
                "\n".join(map(str, self._lacks)) or "No import or syntax found that Kattis's PyPy 3.8 lacks."
            )
        yield Summary([self.badge], [])

    def json_fields(self) -> dict[str, Any]:
        """The keys of `gissa judge`, for the groups that were run, and the check's own."""
        cases = self._judged.cases if self._judged else []
        return (self._judged.json_fields() if self._judged else {}) | {
            "submission": self.title,
            "passed": self.verdict == "AC",
            "size_bytes": self._size,
            "headroom_bytes": self._limit - self._size,
            "breakdown": self._parts,
            "cpu_seconds": max((case.cpu_seconds for case in cases), default=None),
            "lacks": list(map(str, self._lacks)),
        }
