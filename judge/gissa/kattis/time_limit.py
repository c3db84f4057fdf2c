"""Deriving a time limit from the submissions that must not exceed it."""

import math
from collections.abc import Callable
from contextlib import suppress

from gissa.errors import UserError
from gissa.kattis.format.examples import ExampleSubmission, Requirement
from gissa.kattis.format.package import Package
from gissa.kattis.format.testdata import Group, to_format_verdict
from gissa.kattis.judgement import Judgement
from gissa.kattis.together import together
from gissa.kattis.trial import Trial
from gissa.programs.languages import UnknownLanguage
from gissa.programs.program import Limits
from gissa.render.terminal import Progress

GENEROUS_SECONDS = 300


class NoProgram(Exception):
    """Why something that is named among the submissions is none."""


def _lower_bounds(example: ExampleSubmission) -> list[Requirement]:
    return [requirement for requirement in example.requirements if requirement.time_limit_bound == "lower"]


def _by_final_verdict(example: ExampleSubmission) -> bool:
    return example.final_verdicts == ("AC",) and example.expected_score != "partial"


def bounds_from_below(example: ExampleSubmission) -> bool:
    return _by_final_verdict(example) or bool(_lower_bounds(example))


def until_timeout(data: Group, requirements: list[Requirement]) -> Group:
    """The cases that the requirements are about, in a row."""
    cases = (case for case in data.cases() if any(each.covers(case.name) for each in requirements))
    return Group(name="", items=tuple(cases), stops_at=("TLE",))


def slowest_binding(example: ExampleSubmission, report: Judgement) -> float | None:
    """The CPU time that the limit must allow for; None if the program sets no bound, or fails its cases."""
    cases = report.root.all_cases()
    if _by_final_verdict(example):
        times = [case.cpu_seconds for case in cases if case.verdict == "AC"]
        return max(times, default=None) if report.verdict == "AC" else None
    bound = [(case, each) for case in cases for each in _lower_bounds(example) if each.covers(case.name)]
    if all(to_format_verdict(case.verdict) in requirement.permitted for case, requirement in bound):
        return max((case.cpu_seconds for case, _ in bound), default=None)
    return None


def derive(
    package: Package, trial_of: Callable[[ExampleSubmission], Trial], generous: Limits, progress: Progress
) -> float:
    """The least multiple of the resolution that leaves the slowest of them its margin."""

    def run(example: ExampleSubmission, progress: Progress) -> Judgement | None:
        data = package.data
        if not _by_final_verdict(example):
            data = until_timeout(data, _lower_bounds(example))
        with suppress(UnknownLanguage, NoProgram):
            return trial_of(example).judge(data, generous, progress)
        return None

    examples = list(filter(bounds_from_below, package.examples()))
    runs = zip(examples, together(run, examples, progress), strict=True)
    reports = {example: report for example, report in runs if report}
    times = [time for run in reports.items() if (time := slowest_binding(*run)) is not None]
    if not times:
        found = "".join(f" {example.path.name} gets {report.verdict}." for example, report in reports.items())
        raise UserError(
            f"no program in {package.path / 'submissions' / 'accepted'} is accepted, so there is no"
            f" time limit to derive; pass --time-limit.{found}"
        )
    limits = package.metadata.limits
    steps = max(1, math.ceil(max(times) * limits.time_multiplier / limits.time_resolution))
    return round(steps * limits.time_resolution, 9)
