"""The score of a case, and a group's verdict and score by the default grader or the package's own."""

import math
import re
from collections.abc import Sequence
from typing import cast

from msgspec.structs import replace

from gissa.kattis.format.testdata import SCORE_DECIMALS, CaseScoring, Group, ScoredVerdict, to_format_verdict
from gissa.kattis.judgement import CaseResult, GroupResult
from gissa.kattis.validation import MULTIPLIER_FILE, SCORE_FILE, Validators
from gissa.programs.diagnosis import describe_ending, stderr_text
from gissa.result import Verdict
from gissa.sandbox.records import RunRequest
from gissa.views import list_names

_GRADER_OUTPUT = re.compile(
    r"\s*(AC|WA|TLE|MLE|OLE|RTE|JE)\s+([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*"
)


class _Fault(Exception):
    """Of the package's validator or grader."""


def _number(name: str, text: str, lowest: float, highest: float) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in text:
        raise _Fault(f"The validator's {name} holds no number: {text[:40]!r}.")
    if value < lowest or round(value, SCORE_DECIMALS) > round(highest, SCORE_DECIMALS):
        raise _Fault(f"The validator's {name} holds {value:g}, which is not from {lowest:g} to {highest:g}.")
    return min(value, highest)


def _score(result: CaseResult, worth: CaseScoring) -> float:
    written = [name for name in (SCORE_FILE, MULTIPLIER_FILE) if name in result.feedback]
    if worth.validator_score == "ignored":
        written = []
    if result.verdict == "WA" and written and worth.score_with_rejection == "forbidden":
        raise _Fault(f"The validator rejected the output, but wrote {written[0]}.")
    if result.verdict != "AC":
        return worth.reject_score
    if written and worth.validator_score == "forbidden":
        raise _Fault(f"The validator wrote {written[0]}, but the package does not let it score this case.")
    if len(written) > 1:
        raise _Fault(f"The validator wrote both {SCORE_FILE} and {MULTIPLIER_FILE}.")
    if SCORE_FILE in written:
        return _number(SCORE_FILE, result.feedback[SCORE_FILE], worth.min_score, worth.max_score)
    if worth.accept_score is None:
        raise _Fault(f"The validator must write {SCORE_FILE}, since this case has no maximum score.")
    multiplier = _number(MULTIPLIER_FILE, result.feedback[MULTIPLIER_FILE], 0, 1) if written else 1
    return multiplier * worth.accept_score


def with_score(result: CaseResult, worth: CaseScoring, scoring: bool) -> CaseResult:
    try:
        score = _score(result, worth)
    except _Fault as fault:
        result, score = replace(result, verdict="JE", message=str(fault)), worth.reject_score
    return replace(result, score=score if scoring else None)


def _counted(group: Group, results: Sequence[CaseResult | GroupResult]) -> Sequence[CaseResult | GroupResult]:
    ignored = "sample" if group.grading.ignore_sample else None
    return [result for result in results if result.name != ignored] or results


class Grader:
    def __init__(self, validators: Validators) -> None:
        self._validators, self._scoring = validators, validators.package.scoring

    def _run_custom(self, grades: Sequence[ScoredVerdict], arguments: Sequence[str]) -> ScoredVerdict:
        grader = self._validators.package.grader
        assert grader
        with self._validators.launchers.lease() as launcher, launcher.workspace() as folder:
            stdin, stdout = folder / "input", folder / "output"
            stdin.write_text("".join(f"{to_format_verdict(verdict)} {score}\n" for verdict, score in grades))
            spec = self._validators.spec(grader, arguments, folder)
            result = launcher.run(RunRequest(spec._replace(stdin=str(stdin), stdout=str(stdout)))).program
            if result.status or result.stop_reason:
                raise _Fault(f"The grader {describe_ending(result, spec)}.\n{stderr_text(result)}".strip())
            output = stdout.read_text(errors="replace")
        if not (match := _GRADER_OUTPUT.fullmatch(output)):
            raise _Fault(f"The grader printed {output[:60]!r}, not a verdict and a score.")
        return ScoredVerdict(cast(Verdict, match[1]), float(match[2]))

    def _grade(self, group: Group, results: Sequence[CaseResult | GroupResult]) -> ScoredVerdict:
        if any(result.verdict == "JE" for result in results):
            return ScoredVerdict("JE", 0.0)
        grades = [ScoredVerdict(result.verdict, result.score or 0.0) for result in _counted(group, results)]
        if group.grading.grader_args is not None:
            return self._run_custom(grades, group.grading.grader_args)
        verdict, score = group.grading.aggregate(grades, group.best_score)
        if group.enforces_range and score > group.score_range[1]:
            raise _Fault(
                f"data/{group.name} scored {score:g}, over its `max_score` of {group.score_range[1]:g}."
            )
        return ScoredVerdict(verdict, score)

    def grade(self, group: Group, results: Sequence[CaseResult | GroupResult], skipped: int) -> GroupResult:
        try:
            (verdict, score), message = self._grade(group, results), ""
        except _Fault as fault:
            verdict, score, message = "JE", 0.0, str(fault)
        return GroupResult(
            name=group.name,
            verdict=verdict,
            score=score if self._scoring else None,
            max_score=group.best_score,
            cases=tuple(result for result in results if isinstance(result, CaseResult)),
            groups=tuple(result for result in results if isinstance(result, GroupResult)),
            skipped=skipped,
            message=message,
        )

    def blocked(self, group: Group, required: GroupResult, skipped: int) -> GroupResult:
        """A group that is not run takes the verdict of the one that it required."""
        return GroupResult(
            name=group.name,
            verdict=required.verdict,
            score=0.0,
            max_score=group.best_score,
            skipped=skipped,
            blocked_by=required.name,
        )


def out_of_range(root: GroupResult, data: Group) -> list[str]:
    ranges = {group.name: group.score_range for group in data.walk()}
    return [
        f"The package is at fault: data/{group.name} scored {group.score:g}, outside its `range`."
        for group in root.walk()
        if group.verdict == "AC" and group.score is not None
        if not ranges[group.name][0] <= group.score <= ranges[group.name][1]
    ]


def scoring_notes(root: GroupResult, data: Group) -> list[str]:
    notes = out_of_range(root, data)
    notes += [
        f"data/{group.name} was not run, since it requires that data/{group.blocked_by} is accepted."
        for group in root.walk()
        if group.blocked_by
    ]
    ignored = "sample" if data.grading.ignore_sample else None
    kept = [f"data/{g.name}" for g in root.walk() if g.verdict != "AC" and g.score and g.name != ignored]
    if kept:
        notes.append(
            "Rejected, yet scored as in problemtools, where the format's text gives nothing:"
            f" {list_names(kept, at_most=1)}."
        )
    return notes
