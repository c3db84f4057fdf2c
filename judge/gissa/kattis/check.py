"""`gissa check`: what to know before uploading a program. That is its size, its CPU time on the largest
group, and anything that it uses which Kattis's Python lacks."""

from collections.abc import Iterator, Sequence
from typing import Any

from gissa.files import MIB, display_name
from gissa.kattis.judgement import Judgement
from gissa.kattis.result import PackageResult, failure_sections, short_name
from gissa.kattis.wall_limit import wall_limit_notes, wall_limit_seconds
from gissa.programs.notebooks import ENDING, counted_size, is_notebook, python_of, source_size
from gissa.programs.packing.packed_file import measure_parts, size_table
from gissa.programs.packing.portability import scan_program
from gissa.result import PARTLY, Report
from gissa.submission import Submission
from gissa.views import Badge, Summary, Text, View


class UploadCheck(Report):
    def __init__(
        self,
        submission: Submission,
        max_bytes: int,
        result: PackageResult | None,
        errors: Sequence[str],
        warnings: Sequence[str],
    ) -> None:
        """`result` is None if nothing was run. An error fails the check. A warning only bars an upload."""
        self.title = display_name(submission.path)
        self._size_bytes = source_size(submission.files)
        self._max_bytes = max_bytes
        self._result = result
        self._warnings = list(warnings)

        files = submission.files
        python = {name: code for name, code in files.items() if name.lower().endswith((".py", ENDING))}
        self._is_python = bool(python)
        self._incompatibilities = scan_program({name: python_of(name, code) for name, code in python.items()})
        self._part_sizes = {name: counted_size(name, content) for name, content in files.items()}
        if any(is_notebook(name) for name in python):
            self._warnings.append("Kattis takes no notebook: `gissa pack` makes one .py file of it.")
        elif python and len(files) == 1:
            self._part_sizes = measure_parts(*python.values())

        self.notes = [*errors, *self._warnings, *(result.notes if result else submission.notes)]
        # Any failed case fails the check, although the result's verdict may be AC if one group passes.
        self.verdict = result.failure if result else "AC"
        cannot_run = any(incompatibility.is_fatal for incompatibility in self._incompatibilities)
        if self.verdict == "AC" and (errors or cannot_run or self._size_bytes > max_bytes):
            self.verdict = "CE"

    @property
    def badge(self) -> Badge:
        if self.verdict != "AC":
            return Badge(self.verdict, "Check failed.")
        if self._warnings:
            return Badge(
                PARTLY, "It keeps the limits, but is for local play only: do not upload it to Kattis."
            )
        judgement = self._result.judgement if self._result else None
        if self._incompatibilities or (judgement and wall_limit_notes(judgement.root, judgement.limits)):
            return Badge(PARTLY, "Check passed, with warnings.")
        return Badge("AC", "Check passed.")

    def views(self) -> Iterator[View]:
        yield size_table(self._part_sizes, self._max_bytes)
        if self._result:
            yield Text("\n".join(_usage_lines(self._result.judgement)))
            yield from failure_sections(self._result.judgement)
        if self._incompatibilities:
            yield Text("\n".join(map(str, self._incompatibilities)))
        elif self._is_python:
            yield Text("No import or syntax found that Kattis's PyPy 3.8 lacks.")
        yield Summary([self.badge], [])

    def json_fields(self) -> dict[str, Any]:
        """The keys of `gissa judge`, for the groups that were run, and the check's own."""
        result_fields = self._result.json_fields() if self._result else {}
        cases = self._result.cases if self._result else []
        return result_fields | {
            "submission": self.title,
            "passed": self.verdict == "AC",
            "size_bytes": self._size_bytes,
            "headroom_bytes": self._max_bytes - self._size_bytes,
            "breakdown": self._part_sizes,
            "cpu_seconds": max((case.cpu_seconds for case in cases), default=None),
            "lacks": list(map(str, self._incompatibilities)),
        }


def _usage_lines(judgement: Judgement) -> Iterator[str]:
    limits = judgement.limits
    for group in judgement.groups:
        share = group.cpu_seconds / limits.cpu_seconds
        yield (
            f"{short_name(group)}: {group.verdict}."
            f" CPU {group.cpu_seconds:.2f} of {limits.cpu_seconds:g} s ({share:.0%}),"
            f" memory {group.memory_bytes / MIB:.0f} of {limits.memory_bytes / MIB:g} MiB, at most."
        )
    wall_seconds = judgement.root.kattis_wall_seconds
    if wall_seconds is not None:
        yield f"Wall time with the validator: {wall_seconds:.2f} of {wall_limit_seconds(limits)} s, at most."
    if judgement.groups:
        slowdown = f", charged {limits.slowdown:g} times" if limits.slowdown != 1 else ""
        yield f"Measured on this machine{slowdown}, with {judgement.runtime or judgement.language}."
