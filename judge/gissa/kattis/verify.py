"""`gissa verify`: judging a package's examples, and checking that each does what the package expects.

The examples are the programs in submissions/. Their folder, and submissions.yaml, say what is expected. An
example that must be too slow has to be so with a *safety margin*: even under a longer time limit.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.kattis.execute import JUDGE_MESSAGE
from gissa.kattis.format import load_package
from gissa.kattis.format.examples import ANY_VERDICT, ExampleSubmission, Requirement
from gissa.kattis.format.package import Package
from gissa.kattis.format.testdata import SCORE_DECIMALS, Group, to_format_verdict
from gissa.kattis.judge import Judge, NoProgram, cases_until_timeout, must_meet_time_limit, seconds_needed
from gissa.kattis.judgement import Judgement, out_of_range_notes
from gissa.kattis.result import PackageResult, failure_sections, sandbox_line
from gissa.kattis.schedule import judge_concurrently
from gissa.options import PackageOptions
from gissa.programs.languages import UnknownLanguage
from gissa.programs.program import Limits
from gissa.render.terminal import Progress, show_progress
from gissa.result import JSON_FORMAT, Report
from gissa.views import Badge, Section, Table, Text, View, format_points


class ExampleCheck(Struct, frozen=True):
    """Whether one example, or one known output, did what the package expects."""

    name: str  # Such as accepted/short.py.
    status: Literal["ok", "failed", "skipped"]
    remark: str = ""
    judgement: Judgement | None = None


def verify_package(folder: Path, options: PackageOptions) -> "VerifyReport":
    package = load_package(folder)
    with Judge(package, options) as judge, show_progress(f"Verifying {package.name}") as progress:
        return VerifyReport(package, list(verify(judge, progress)))


def verify(judge: Judge, progress: Progress) -> Iterator[ExampleCheck]:
    all_examples = judge.package.examples()
    examples = [example for example in all_examples if example.has_expectations]
    if not any(must_meet_time_limit(example) or example.expected_score == "full" for example in examples):
        raise UserError(
            f"{judge.package.path / 'submissions/accepted'} holds no program; a package needs at least one."
        )
    # All builds are queued before any case, so that no core idles at the end while the last program compiles.
    build_order = sorted(examples, key=must_meet_time_limit, reverse=True)
    judge.announce_builds(build_order)
    for example in build_order:
        with suppress(UnknownLanguage, NoProgram):
            judge.build_example(example)
    limits = judge.find_limits(progress)
    yield from judge_concurrently(partial(_check_example, judge, limits), examples, progress)

    other_folders = [example.path.parent.name for example in all_examples if not example.has_expectations]
    for folder in dict.fromkeys(other_folders):
        yield ExampleCheck(f"{folder}/", "skipped", "the package expects no verdict of what else it holds")
    yield from _check_known_outputs(judge)


def _check_known_outputs(judge: Judge) -> Iterator[ExampleCheck]:
    """Yield a failure for each file of data/valid_output or data/invalid_output that is judged wrongly."""
    for known in judge.package.known_outputs:
        validators = judge.start_validators()
        with validators.workspace() as workspace:
            verdict = validators.check_output(known.case, known.output, workspace).verdict
        expected = "AC" if known.is_valid else "WA"
        if verdict != expected:
            yield ExampleCheck(f"data/{known.case.name}.out", "failed", f"expected {expected}, got {verdict}")


def _check_example(
    judge: Judge, limits: Limits, example: ExampleSubmission, progress: Progress
) -> ExampleCheck:
    try:
        return _judge_example(judge, limits, example, progress)
    except NoProgram as error:
        if example.path.is_symlink() and not example.path.exists():
            return ExampleCheck(example.name, "failed", "it links to nothing")
        return ExampleCheck(example.name, "skipped", str(error))
    except UnknownLanguage as error:
        if judge.is_program(example):  # A program that was not run may be wrong, so the package cannot pass.
            reason = str(error).removesuffix(".")
            return ExampleCheck(example.name, "failed", f"it could not be run: {reason}")
        return ExampleCheck(example.name, "skipped", "it is not a program in any known language")


def _judge_example(
    judge: Judge, limits: Limits, example: ExampleSubmission, progress: Progress
) -> ExampleCheck:
    package = judge.package
    build = judge.build_example(example)
    data = package.data
    if package.expects_by_case and example.requirements:
        data = data.without_early_stops()
    margin = replace(limits, cpu_seconds=limits.cpu_seconds * package.metadata.limits.time_safety_margin)
    must_time_out = bool(example.bounds_on_time_limit("upper")) or example.final_verdicts == ("TLE",)
    judgement = build.judge(data, limits, progress, stop_seconds=margin.cpu_seconds if must_time_out else 0)

    unmet = list(_unmet_expectations(example, judgement, data))
    if unmet:
        if _has_timeout(judgement):
            with_margin = build.judge(data, margin)
            if not any(_unmet_expectations(example, with_margin, data)):
                remark = f"only with the safety margin, {margin.cpu_seconds:g} s"
                return ExampleCheck(example.name, "ok", remark, with_margin)
        return ExampleCheck(example.name, "failed", unmet[0], judgement)

    remarks = list(_remarks(example, judgement, data))
    if must_time_out and _is_only_just_too_slow(judge, example, judgement, margin):
        remark = f"only just too slow: it does not time out at {margin.cpu_seconds:g} s"
        if example.bounds_on_time_limit("upper") and limits.cpu_origin == "derived":
            return ExampleCheck(
                example.name, "failed", f"{remark}, so no time limit keeps both margins", judgement
            )
        remarks.append(remark)
    multiplier = package.metadata.limits.time_multiplier
    seconds = seconds_needed(example, judgement)
    if package.expects_by_case and seconds and seconds * multiplier > limits.cpu_seconds:
        remarks.append(
            f"its {seconds:.2f} s is too near the limit, which should be {multiplier:g} times that"
        )
    return ExampleCheck(example.name, "ok", "; ".join(remarks), judgement)


def _has_timeout(judgement: Judgement) -> bool:
    return any(case.verdict == "TLE" for case in judgement.root.all_cases())


def _is_only_just_too_slow(
    judge: Judge, example: ExampleSubmission, judgement: Judgement, margin: Limits
) -> bool:
    """True if an example that must time out would not do so with the safety margin."""
    build = judge.build_example(example)
    data = judge.package.data
    cases = judgement.root.all_cases()
    # These cases ran past the margin, or were stopped short of the limit for idling.
    clear_timeouts = [
        case.name
        for case in cases
        if case.verdict == "TLE" and not judgement.limits.cpu_seconds <= case.cpu_seconds < margin.cpu_seconds
    ]
    if example.final_verdicts == ("TLE",) and not clear_timeouts:
        return build.judge(data, margin).verdict != "TLE"
    for requirement in example.bounds_on_time_limit("upper"):
        was_run = any(requirement.covers(case.name) for case in cases)
        if not was_run or any(requirement.covers(name) for name in clear_timeouts):
            continue
        if not _has_timeout(build.judge(cases_until_timeout(data, [requirement]), margin)):
            return True
    return False


def _unmet_expectations(example: ExampleSubmission, judgement: Judgement, data: Group) -> Iterator[str]:
    if example.final_verdicts and judgement.verdict not in example.final_verdicts:
        yield f"expected {' or '.join(example.final_verdicts)}"
    if judgement.verdict == "CE":
        yield "expected it to compile"
    if judgement.verdict == "JE":
        yield "expected no judge error"
    for note in out_of_range_notes(judgement.root, data):
        yield note.removesuffix(".")
    if example.expected_score == "partial" and judgement.score is None:
        yield "a pass-fail problem has no partial scores"
    if example.expected_score == "partial" and _has_full_score(judgement):
        yield "expected less than the full score"
    for requirement in example.requirements:
        yield from _unmet_verdicts(requirement, judgement, data)
        yield from _unmet_scores(requirement, judgement)


def _unmet_verdicts(requirement: Requirement, judgement: Judgement, data: Group) -> Iterator[str]:
    where = f" in {requirement.scope.text}" if requirement.scope else ""
    cases = [case for case in judgement.root.all_cases() if requirement.covers(case.name)]
    for case in cases:
        if to_format_verdict(case.verdict) not in requirement.permitted:
            permitted = " or ".join(requirement.permitted)
            yield f"expected only {permitted}{where}, but {case.name} gets {case.verdict}"

    # A case of a group that was not run counts as rejected, with no verdict in particular.
    blocked_names = {group.name for group in judgement.root.walk() if group.blocked_by}
    blocked = [group for group in data.walk() if group.name in blocked_names]
    not_run = [case.name for group in blocked for case in group.cases() if requirement.covers(case.name)]
    if not_run and requirement.permitted == ("AC",):
        yield f"expected only AC{where}, but {not_run[0]} was not run"
    has_required = any(to_format_verdict(case.verdict) in requirement.required for case in cases)
    counts_as_rejected = not_run and requirement.required != ("AC",)
    if requirement.required != ANY_VERDICT and not has_required and not counts_as_rejected:
        yield f"expected {' or '.join(requirement.required)} on some case{where}"

    messages = [case.feedback.get(JUDGE_MESSAGE, "") for case in cases]
    if requirement.message and not any(requirement.message in message for message in messages):
        yield f"expected {requirement.message!r} in some case's {JUDGE_MESSAGE}{where}"


def _unmet_scores(requirement: Requirement, judgement: Judgement) -> Iterator[str]:
    if not requirement.score_range:
        return
    lowest, highest = requirement.score_range
    expected = f"{lowest:g}" if lowest == highest else f"{lowest:g} to {highest:g}"
    scope = requirement.scope
    groups = [judgement.root]
    if scope:
        groups = [group for group in judgement.root.walk() if scope.matches(group.name)]
        if not groups:
            yield f"expected a score of {expected} in {scope.text}, but no such group was run"
    for group in groups:
        score = round(group.score or 0, SCORE_DECIMALS)
        if not round(lowest, SCORE_DECIMALS) <= score <= round(highest, SCORE_DECIMALS):
            where = f" in {group.name}, not {group.score:g}" if scope else ""
            yield f"expected a score of {expected}{where}"


def _has_full_score(judgement: Judgement) -> bool:
    full = judgement.root.max_score
    return full is not None and math.isclose(judgement.score or 0, full, abs_tol=10**-SCORE_DECIMALS)


def _remarks(example: ExampleSubmission, judgement: Judgement, data: Group) -> Iterator[str]:
    """Yield what the author should know about an example although it met its expectations."""
    for requirement in example.requirements:
        if requirement.scope and not any(requirement.covers(case.name) for case in data.cases()):
            yield f"no case matches {requirement.scope.text} in submissions.yaml"
    if example.expected_score != "full" or judgement.verdict != "AC":
        return
    if judgement.root.max_score is not None and not _has_full_score(judgement):
        yield "short of the full score"
    cases = judgement.root.all_cases()
    failed = [case for case in cases if case.verdict != "AC"]
    if failed:
        first = f"{failed[0].name} gets {failed[0].verdict}"
        yield f"accepted, though it fails {len(failed)} of {len(cases)} cases: {first}"


class VerifyReport(Report):
    def __init__(self, package: Package, checks: list[ExampleCheck]) -> None:
        self.title = package.name
        self._package = package
        self._checks = checks
        self._counts = Counter(check.status for check in checks)
        self._judgements = [check.judgement for check in checks if check.judgement]
        if not self._judgements:
            raise UserError(f"no submission of {package.name} is in a language that gissa can run here.")
        if any(judgement.verdict == "JE" for judgement in self._judgements):
            self.verdict = "JE"
        else:
            self.verdict = "WA" if self._counts["failed"] else "AC"

    def views(self) -> Iterator[View]:
        rows = []
        for check in self._checks:
            figures: list[object] = ["-", "-", "-"]
            if check.judgement:
                root = check.judgement.root
                figures = [Badge(root.verdict), format_points(root.score), f"{root.cpu_seconds:.2f}"]
            rows.append([check.name, Badge(check.status), *figures])
        yield Table(["Submission", "Check", "Verdict", "Score", "CPU s"], rows, "<<<")
        yield Text("\n".join(f"{check.name}: {check.remark}." for check in self._checks if check.remark))
        for check in self._checks:
            if check.judgement and check.status == "failed":
                yield Section(check.name, list(failure_sections(check.judgement)))

        first = self._judgements[0]
        origin = " (derived)" if first.limits.cpu_origin == "derived" else ""
        # Some examples may have been judged with the safety margin, so the real limit is the shortest.
        seconds = min(judgement.limits.cpu_seconds for judgement in self._judgements)
        counts = self._counts
        lines = [
            f"Time limit: {seconds:g} s{origin}. {sandbox_line(first)}",
            *first.notes,
            f"{counts['ok']} as expected, {counts['failed']} not, {counts['skipped']} skipped.",
        ]
        yield Text("\n".join(lines))

    def json_fields(self) -> dict[str, Any]:
        submissions = []
        for check in self._checks:
            fields: dict[str, Any] = {"name": check.name, "status": check.status, "remark": check.remark}
            if check.judgement:
                fields["format"] = JSON_FORMAT
                fields |= PackageResult(check.judgement, self._package).json_fields()
            submissions.append(fields)
        return {"ok": not self._counts["failed"], "submissions": submissions}
