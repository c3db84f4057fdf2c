"""Checking each program under a package's submissions/ against what the package expects of it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.kattis.expectations import first_unmet, remarks
from gissa.kattis.format.examples import ExampleSubmission, Requirement
from gissa.kattis.judge import Judge
from gissa.kattis.judgement import Judgement
from gissa.kattis.time_limit import NoProgram, bounds_from_below, slowest_binding, until_timeout
from gissa.kattis.together import together
from gissa.kattis.trial import Trial
from gissa.kattis.validation import Desk
from gissa.programs.languages import UnknownLanguage
from gissa.programs.program import Limits
from gissa.render.terminal import Progress

Status = Literal["ok", "failed", "skipped"]


class Check(Struct, frozen=True):
    name: str  # such as accepted/short.py
    status: Status
    remark: str = ""
    report: Judgement | None = None


def _timed_out(report: Judgement) -> bool:
    return any(case.verdict == "TLE" for case in report.root.all_cases())


class _Verifier:
    def __init__(self, judge: Judge, limits: Limits) -> None:
        self._judge, self._limits, self._package = judge, limits, judge.package
        seconds = limits.cpu_seconds * judge.package.metadata.limits.time_safety_margin
        self._margin = replace(limits, cpu_seconds=seconds)

    def _only_just_slow(self, example: ExampleSubmission, trial: Trial, report: Judgement) -> bool:
        """Whether a program that must time out would not, with the safety margin."""
        data, margin, cases = self._package.data, self._margin, report.root.all_cases()
        # These ran past the margin, or were stopped short of the limit for idling.
        hopeless = [
            case.name
            for case in cases
            if case.verdict == "TLE" and not self._limits.cpu_seconds <= case.cpu_seconds < margin.cpu_seconds
        ]
        if example.final_verdicts == ("TLE",) and not hopeless:
            return trial.judge(data, margin).verdict != "TLE"

        def passes_with_margin(requirement: Requirement) -> bool:
            if any(map(requirement.covers, hopeless)) or not any(requirement.covers(c.name) for c in cases):
                return False
            return not _timed_out(trial.judge(until_timeout(data, [requirement]), margin))

        return any(
            passes_with_margin(each) for each in example.requirements if each.time_limit_bound == "upper"
        )

    def _check_program(self, example: ExampleSubmission, trial: Trial, progress: Progress) -> Check:
        name, limits, margin = example.name, self._limits, self._margin
        every_case = self._package.expects_by_case and example.requirements
        data = self._package.data.without_early_stops() if every_case else self._package.data
        bounds_from_above = any(
            requirement.time_limit_bound == "upper" for requirement in example.requirements
        )
        must_time_out = bounds_from_above or example.final_verdicts == ("TLE",)
        report = trial.judge(data, limits, progress, margin.cpu_seconds if must_time_out else 0)
        if unmet := first_unmet(example, report, data):
            if _timed_out(report) and not first_unmet(example, patient := trial.judge(data, margin), data):
                return Check(name, "ok", f"only with the safety margin, {margin.cpu_seconds:g} s", patient)
            return Check(name, "failed", unmet, report)
        found = list(remarks(example, report, data))
        if must_time_out and self._only_just_slow(example, trial, report):
            found.append(f"only just too slow: it does not time out at {margin.cpu_seconds:g} s")
            if bounds_from_above and limits.cpu_origin == "derived":
                return Check(name, "failed", f"{found[-1]}, so no time limit keeps both margins", report)
        multiplier, slowest = self._package.metadata.limits.time_multiplier, slowest_binding(example, report)
        if self._package.expects_by_case and slowest and slowest * multiplier > limits.cpu_seconds:
            found.append(
                f"its {slowest:.2f} s is too near the limit, which should be {multiplier:g} times that"
            )
        return Check(name, "ok", "; ".join(found), report)

    def check(self, example: ExampleSubmission, progress: Progress) -> Check:
        try:
            return self._check_program(example, self._judge.trial_of(example), progress)
        except NoProgram as why:
            if example.path.is_symlink() and not example.path.exists():
                return Check(example.name, "failed", "it links to nothing")
            return Check(example.name, "skipped", str(why))
        except UnknownLanguage as why:
            # A program that was not run may be wrong, so the package must not pass.
            if self._judge.is_program(example):
                return Check(example.name, "failed", f"it could not be run: {str(why).removesuffix('.')}")
            return Check(example.name, "skipped", "it is not a program in any known language")


def _misjudged_outputs(judge: Judge) -> Iterator[Check]:
    """Those of data/valid_output and data/invalid_output."""
    validators = judge.validators
    for known in judge.package.known_outputs:
        with validators.launchers.lease() as launcher, launcher.workspace() as folder:
            validators.build()
            ruling = validators.check_output(known.case, known.output, Desk(launcher, folder))
        if ruling.verdict != (right := "AC" if known.is_valid else "WA"):
            yield Check(f"data/{known.case.name}.out", "failed", f"expected {right}, got {ruling.verdict}")


def verify(judge: Judge, progress: Progress) -> Iterator[Check]:
    package = judge.package
    examples = package.examples()
    expected = [example for example in examples if example.has_expectations]
    if not any(bounds_from_below(example) or example.expected_score == "full" for example in expected):
        raise UserError(
            f"{package.path / 'submissions/accepted'} holds no program; a package needs at least one."
        )
    judge.expect(expected)
    # The rest compile while the first of them find the time limit.
    for example in sorted(expected, key=lambda example: not bounds_from_below(example)):
        with suppress(UnknownLanguage, NoProgram):
            judge.trial_of(example)
    yield from together(_Verifier(judge, judge.find_limits(progress)).check, expected, progress)
    for folder in dict.fromkeys(each.path.parent.name for each in examples if not each.has_expectations):
        yield Check(f"{folder}/", "skipped", "the package expects no verdict of what else it holds")
    yield from _misjudged_outputs(judge)
