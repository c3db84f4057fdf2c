"""The record of a judged submission, and the rules that fill in its scores.

A `Judgement` holds a tree of results that mirrors the package's tree of groups and cases. `score_case` gives
a case its score, and `grade_group` works out a group's verdict and score from those of its items.
"""

import math
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gissa.kattis.format.testdata import SCORE_DECIMALS, CaseScoring, Group, ScoredVerdict
from gissa.programs.program import Limits
from gissa.result import Verdict
from gissa.views import list_names

# A validator scores a case by writing one of these files in its feedback folder.
SCORE_FILE = "score.txt"
MULTIPLIER_FILE = "score_multiplier.txt"

# Runs the package's own grader on the items of a group, with the group's arguments for it.
RunGrader = Callable[[Sequence[ScoredVerdict], Sequence[str]], ScoredVerdict]


class CaseResult(Struct, frozen=True, kw_only=True):
    """How one case went. The student or the validator wrote its texts, so escape them before showing them."""

    name: str  # The path under data/, such as secret/group1/03.
    verdict: Verdict
    score: float | None  # None on a pass-fail problem.
    cpu_seconds: float
    wall_seconds: float
    kattis_wall_seconds: float | None = None  # Only an interactive case has it; see wall_limit.py.
    memory_bytes: int
    message: str = ""  # Why the case failed.
    team_message: str = ""  # What the validator tells the student, whatever the verdict.
    stderr: str = ""  # The end of the program's stderr.
    exchange: tuple[str, ...] = ()  # The last lines of an interactive case, in .interaction format.
    feedback: dict[str, str] = {}  # The small files in the validator's feedback folder, by name.


class GroupResult(Struct, frozen=True, kw_only=True):
    """How one group went, with the results of the cases and groups in it."""

    name: str  # The path under data/, which is empty for data/ itself.
    verdict: Verdict
    score: float | None
    max_score: float | None  # The full score, if the group has one.
    cases: tuple[CaseResult, ...] = ()
    groups: tuple["GroupResult", ...] = ()
    skipped: int = 0  # How many cases were not run, because the group stopped at a rejection.
    message: str = ""  # Why the grader or the machine failed.
    blocked_by: str = ""  # The group whose failure kept this one from being run.

    def walk(self) -> Iterator["GroupResult"]:
        """Yield this group, and then every group in it, at any depth."""
        yield self
        for group in self.groups:
            yield from group.walk()

    def all_cases(self) -> list[CaseResult]:
        return [case for group in self.walk() for case in group.cases]

    @property
    def size(self) -> int:
        """The number of cases at any depth, whether or not they were run."""
        return sum(len(group.cases) + group.skipped for group in self.walk())

    @property
    def passed(self) -> int:
        return sum(case.verdict == "AC" for case in self.all_cases())

    @property
    def cpu_seconds(self) -> float:
        """The CPU time of the slowest case."""
        return max((case.cpu_seconds for case in self.all_cases()), default=0)

    @property
    def kattis_wall_seconds(self) -> float | None:
        """The Kattis wall time of the longest interactive case."""
        times = [case.kattis_wall_seconds for case in self.all_cases()]
        return max((seconds for seconds in times if seconds is not None), default=None)

    @property
    def memory_bytes(self) -> int:
        return max((case.memory_bytes for case in self.all_cases()), default=0)


class Judgement(Struct, frozen=True, kw_only=True):
    """All that judging one submission found. A package's report.py receives this."""

    problem: str
    submission: str
    language: str
    runtime: str | None  # The interpreter, if the language is Python.
    size_bytes: int
    limits: Limits
    protections: tuple[str, ...]  # What the sandbox enforced.
    sandboxed: bool  # True if the sandbox enforced all of its protections.
    allows_processes: bool = False  # True if the program could start processes, inside the sandbox.
    root: GroupResult
    compile_error: str = ""
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.root.verdict

    @property
    def score(self) -> float | None:
        return self.root.score

    @property
    def groups(self) -> list[GroupResult]:
        """The groups that hold cases of their own."""
        return [group for group in self.root.walk() if group.cases]


class ScoringError(Exception):
    """The package's validator or grader broke a rule of the format, so the verdict is JE."""


def score_case(result: CaseResult, rules: CaseScoring, has_scores: bool) -> CaseResult:
    """Return the result with its score. The rules are checked even if the problem is pass-fail."""
    try:
        score = _case_score(result, rules)
    except ScoringError as error:
        result = replace(result, verdict="JE", message=str(error))
        score = rules.reject_score
    return replace(result, score=score if has_scores else None)


def _case_score(result: CaseResult, rules: CaseScoring) -> float:
    written = [name for name in (SCORE_FILE, MULTIPLIER_FILE) if name in result.feedback]
    if rules.validator_score == "ignored":
        written = []
    if result.verdict == "WA" and written and rules.score_with_rejection == "forbidden":
        raise ScoringError(f"The validator rejected the output, but wrote {written[0]}.")
    if result.verdict != "AC":
        return rules.reject_score
    if written and rules.validator_score == "forbidden":
        raise ScoringError(
            f"The validator wrote {written[0]}, but the package does not let it score this case."
        )
    if len(written) > 1:
        raise ScoringError(f"The validator wrote both {SCORE_FILE} and {MULTIPLIER_FILE}.")
    if SCORE_FILE in written:
        return _read_number(result, SCORE_FILE, rules.min_score, rules.max_score)
    if rules.accept_score is None:
        raise ScoringError(f"The validator must write {SCORE_FILE}, since this case has no maximum score.")
    multiplier = _read_number(result, MULTIPLIER_FILE, 0, 1) if written else 1
    return multiplier * rules.accept_score


def _read_number(result: CaseResult, file_name: str, lowest: float, highest: float) -> float:
    text = result.feedback[file_name]
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or "_" in text:  # Only Python reads 1_000 as a number.
        raise ScoringError(f"The validator's {file_name} holds no number: {text[:40]!r}.")
    if number < lowest or round(number, SCORE_DECIMALS) > round(highest, SCORE_DECIMALS):
        raise ScoringError(
            f"The validator's {file_name} holds {number:g}, which is not from {lowest:g} to {highest:g}."
        )
    return min(number, highest)


def grade_group(
    group: Group,
    results: Sequence[CaseResult | GroupResult],
    skipped: int,
    has_scores: bool,
    run_grader: RunGrader,
) -> GroupResult:
    """Combine the results of the items that were run. `skipped` counts the cases that were not."""
    message = ""
    try:
        verdict, score = _combine(group, results, run_grader)
    except ScoringError as error:
        verdict, score = ScoredVerdict("JE", 0.0)
        message = str(error)
    return GroupResult(
        name=group.name,
        verdict=verdict,
        score=score if has_scores else None,
        max_score=group.best_score,
        cases=tuple(result for result in results if isinstance(result, CaseResult)),
        groups=tuple(result for result in results if isinstance(result, GroupResult)),
        skipped=skipped,
        message=message,
    )


def _combine(
    group: Group, results: Sequence[CaseResult | GroupResult], run_grader: RunGrader
) -> ScoredVerdict:
    if any(result.verdict == "JE" for result in results):
        return ScoredVerdict("JE", 0.0)
    if group.grading.ignore_sample:  # The sample still counts if nothing else was judged.
        results = [result for result in results if result.name != "sample"] or results
    items = [ScoredVerdict(result.verdict, result.score or 0.0) for result in results]
    if group.grading.grader_args is not None:
        return run_grader(items, group.grading.grader_args)
    total = group.grading.aggregate(items, group.best_score)
    _, highest = group.score_range
    if group.enforces_range and total.score > highest:
        raise ScoringError(f"data/{group.name} scored {total.score:g}, over its `max_score` of {highest:g}.")
    return total


def out_of_range_notes(root: GroupResult, data: Group) -> list[str]:
    """A sentence for each accepted group whose score is outside the range that the package states."""
    ranges = {group.name: group.score_range for group in data.walk()}
    notes = []
    for group in root.walk():
        lowest, highest = ranges[group.name]
        if group.verdict == "AC" and group.score is not None and not lowest <= group.score <= highest:
            notes.append(
                f"The package is at fault: data/{group.name} scored {group.score:g}, outside its `range`."
            )
    return notes


def scoring_notes(root: GroupResult, data: Group) -> list[str]:
    """Explain each score that may surprise the reader."""
    notes = out_of_range_notes(root, data)
    rejected_with_score = []
    for group in root.walk():
        if group.blocked_by:
            notes.append(
                f"data/{group.name} was not run, since it requires that data/{group.blocked_by} is accepted."
            )
        is_ignored = data.grading.ignore_sample and group.name == "sample"
        if group.verdict != "AC" and group.score and not is_ignored:
            rejected_with_score.append(f"data/{group.name}")
    if rejected_with_score:
        notes.append(
            "Rejected, yet scored as in problemtools, where the format's text gives nothing:"
            f" {list_names(rejected_with_score, at_most=1)}."
        )
    return notes
