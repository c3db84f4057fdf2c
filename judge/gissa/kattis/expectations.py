"""Holding the report of one of a package's submissions against what is expected of it."""

import math
from collections.abc import Iterator

from gissa.kattis.format.examples import ANY_VERDICT, ExampleSubmission, Requirement
from gissa.kattis.format.testdata import SCORE_DECIMALS, Group, to_format_verdict
from gissa.kattis.judgement import Judgement
from gissa.kattis.scoring import out_of_range
from gissa.kattis.verdicts import JUDGE_MESSAGE


def _unmet_verdicts(requirement: Requirement, report: Judgement, data: Group) -> Iterator[str]:
    where = f" in {requirement.scope.text}" if requirement.scope else ""
    cases = [case for case in report.root.all_cases() if requirement.covers(case.name)]
    # A case of a group that was not run counts as rejected, with no verdict in particular.
    blocked = {group.name for group in report.root.walk() if group.blocked_by}
    not_run = [
        case.name
        for group in data.walk()
        if group.name in blocked
        for case in group.cases()
        if requirement.covers(case.name)
    ]
    permitted, required = " or ".join(requirement.permitted), " or ".join(requirement.required)
    for case in cases:
        if to_format_verdict(case.verdict) not in requirement.permitted:
            yield f"expected only {permitted}{where}, but {case.name} gets {case.verdict}"
    if not_run and requirement.permitted == ("AC",):
        yield f"expected only AC{where}, but {not_run[0]} was not run"
    seen = any(to_format_verdict(case.verdict) in requirement.required for case in cases)
    if not seen and requirement.required != ANY_VERDICT and not (not_run and requirement.required != ("AC",)):
        yield f"expected {required} on some case{where}"
    said = any(requirement.message in case.feedback.get(JUDGE_MESSAGE, "") for case in cases)
    if requirement.message and not said:
        yield f"expected {requirement.message!r} in some case's {JUDGE_MESSAGE}{where}"


def _unmet_score(requirement: Requirement, report: Judgement) -> Iterator[str]:
    if not requirement.score_range:
        return
    (lowest, highest), scope = requirement.score_range, requirement.scope
    wanted = f"{lowest:g}" if lowest == highest else f"{lowest:g} to {highest:g}"
    groups = [group for group in report.root.walk() if scope.matches(group.name)] if scope else [report.root]
    if scope and not groups:
        yield f"expected a score of {wanted} in {scope.text}, but no such group was run"
    for group in groups:
        if (
            not round(lowest, SCORE_DECIMALS)
            <= round(group.score or 0, SCORE_DECIMALS)
            <= round(highest, SCORE_DECIMALS)
        ):
            where = f" in {group.name}, not {group.score:g}" if scope else ""
            yield f"expected a score of {wanted}{where}"


def _has_full_score(report: Judgement) -> bool:
    best = report.root.max_score
    return best is not None and math.isclose(report.score or 0, best, abs_tol=10**-SCORE_DECIMALS)


def _unmet(example: ExampleSubmission, report: Judgement, data: Group) -> Iterator[str]:
    if example.final_verdicts and report.verdict not in example.final_verdicts:
        yield f"expected {' or '.join(example.final_verdicts)}"
    if report.verdict in ("CE", "JE"):
        yield "expected it to compile" if report.verdict == "CE" else "expected no judge error"
    for fault in out_of_range(report.root, data):
        yield fault.removesuffix(".")
    if example.expected_score == "partial" and report.score is None:
        yield "a pass-fail problem has no partial scores"
    if example.expected_score == "partial" and _has_full_score(report):
        yield "expected less than the full score"
    for requirement in example.requirements:
        yield from _unmet_verdicts(requirement, report, data)
        yield from _unmet_score(requirement, report)


def first_unmet(example: ExampleSubmission, report: Judgement, data: Group) -> str | None:
    return next(_unmet(example, report, data), None)


def remarks(example: ExampleSubmission, report: Judgement, data: Group) -> Iterator[str]:
    """On what a met expectation hides."""
    for requirement in example.requirements:
        if requirement.scope and not any(requirement.covers(case.name) for case in data.cases()):
            yield f"no case matches {requirement.scope.text} in submissions.yaml"
    if example.expected_score != "full" or report.verdict != "AC":
        return
    if report.root.max_score is not None and not _has_full_score(report):
        yield "short of the full score"
    cases = report.root.all_cases()
    if failed := [case for case in cases if case.verdict != "AC"]:
        first = f"{failed[0].name} gets {failed[0].verdict}"
        yield f"accepted, though it fails {len(failed)} of {len(cases)} cases: {first}"
