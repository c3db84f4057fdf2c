"""A package's test data, and the rules by which it is scored, for every format version.

The test data is a tree. Its leaves are cases, each with an input and an answer, and its inner nodes are
what the format calls test data groups. The root stands for data/, and usually holds the groups `sample` and
`secret`. `CaseScoring` says how a case gets its score, and `Grading` how a group's verdict and score follow
from those of its items. `select_groups` cuts the tree down to the groups that the user asks for.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.kattis.format.default_validator import TokenRules
from gissa.result import Verdict

VerdictMode = Literal["worst_error", "first_error", "always_accept"]
ScoreMode = Literal["sum", "avg", "min", "max", "pass-fail"]

REJECTIONS: tuple[Verdict, ...] = ("JE", "RTE", "MLE", "TLE", "OLE", "WA")  # The worst comes first.
SCORE_DECIMALS = 6  # Kattis rounds scores to this many decimals.
_UNBOUNDED = (-math.inf, math.inf)
_FORMAT_VERDICTS: dict[Verdict, Verdict] = {"MLE": "RTE", "OLE": "WA"}
_SCORE_FUNCTIONS: dict[ScoreMode, Callable[[Sequence[float]], float]] = {
    "sum": sum,
    "avg": lambda scores: sum(scores) / len(scores),
    "min": min,
    "max": max,
}


def to_format_verdict(verdict: Verdict) -> Verdict:
    """The verdict as a package's grader and submissions.yaml know it. The format has no MLE and no OLE."""
    return _FORMAT_VERDICTS.get(verdict, verdict)


class ScoredVerdict(NamedTuple):
    """What a grader takes for each item of a group, and gives for the group."""

    verdict: Verdict
    score: float


class CaseScoring(Struct, frozen=True, kw_only=True):
    """How a case gets its score. The validator may write a score, or a multiplier of `accept_score`."""

    accept_score: float | None = 1  # None if the validator must write the score.
    reject_score: float = 0
    # The bounds of a score that the validator writes.
    min_score: float = -math.inf
    max_score: float = math.inf
    # What becomes of a score that the validator writes when it accepts, and when it rejects. A forbidden
    # score is a judge error.
    validator_score: Literal["counts", "ignored", "forbidden"] = "forbidden"
    score_with_rejection: Literal["ignored", "forbidden"] = "ignored"


class Grading(Struct, frozen=True, kw_only=True):
    """How a group's verdict and score follow from those of its items."""

    verdict_mode: VerdictMode = "worst_error"
    score_mode: ScoreMode = "sum"  # With pass-fail, the group gets its best score or 0.
    accept_if_any: bool = False  # True if one accepted item makes the group accepted.
    ignore_sample: bool = False
    # If this is not None, the package's grader is run with these arguments, in place of the rules above.
    grader_args: tuple[str, ...] | None = None

    def combine_scores(self, scores: Sequence[float]) -> float:
        return round(float(_SCORE_FUNCTIONS[self.score_mode](scores)), SCORE_DECIMALS)

    def aggregate(self, items: Sequence[ScoredVerdict], best_score: float | None = None) -> ScoredVerdict:
        """Do the work of the format's default grader.

        The caller applies `ignore_sample`, since only the caller knows which item is the sample.
        """
        rejections = [verdict for verdict, _ in items if verdict != "AC"]
        if self.score_mode == "pass-fail":
            score = best_score if best_score and not rejections else 0.0
        else:
            score = self.combine_scores([score for _, score in items])
        is_any_accepted = len(rejections) < len(items)
        if not rejections or self.verdict_mode == "always_accept" or (self.accept_if_any and is_any_accepted):
            return ScoredVerdict("AC", score)
        if self.verdict_mode == "first_error":
            return ScoredVerdict(rejections[0], score)
        return ScoredVerdict(min(rejections, key=REJECTIONS.index), score)


class Case(Struct, frozen=True, kw_only=True):
    """One test. Links in its paths are resolved, so that a case that several groups share is run once."""

    name: str  # The path under data/, with no ending.
    input: Path
    answer: Path
    args: tuple[str, ...] = ()  # The submission's command-line arguments.
    files: Path | None = None  # A folder whose content is copied into the submission's working folder.
    # An output validator is a program that decides whether the submission's output is right. All of these
    # must accept. If there are none, the default validator checks the output by `token_rules`.
    validators: tuple[Path, ...] = ()
    validator_args: tuple[str, ...] = ()
    token_rules: TokenRules | None = None
    is_static: bool = False  # True if the validator reads the submission's source, and nothing is run.
    scoring: CaseScoring = CaseScoring()
    hint: str = ""  # Shown to a student whose submission fails this case.

    def run_key(self) -> "Case":
        """The case without the fields that do not affect its run. Cases with equal keys share one run."""
        return replace(self, name="", scoring=CaseScoring(), hint="")


class Group(Struct, frozen=True, kw_only=True):
    """A test data group: cases and smaller groups, in the order in which they are judged."""

    name: str  # The path under data/, which is empty for the root.
    items: tuple["Case | Group", ...]
    grading: Grading = Grading()
    stops_at: tuple[Verdict, ...] = ()  # Once an item gets one of these verdicts, the rest are not run.
    requires: tuple[str, ...] = ()  # The earlier groups that must be accepted for this one to be run.
    best_score: float | None = None  # The full score, if there is one. It is the lowest if lower is better.
    score_range: tuple[float, float] = _UNBOUNDED
    enforces_range: bool = False  # True if a score above `score_range` is a judge error, not just a note.

    def cases(self) -> Iterator[Case]:
        """Every case, at any depth."""
        return cases_in(self.items)

    def walk(self) -> Iterator["Group"]:
        """Yield this group, and then every group in it, at any depth."""
        yield self
        for item in self.items:
            if isinstance(item, Group):
                yield from item.walk()

    def without_early_stops(self) -> "Group":
        """Return the same tree, except that judging goes on after a rejection."""
        items = tuple(item.without_early_stops() if isinstance(item, Group) else item for item in self.items)
        return replace(self, items=items, stops_at=())


def cases_in(items: Sequence[Case | Group]) -> Iterator[Case]:
    for item in items:
        if isinstance(item, Group):
            yield from item.cases()
        else:
            yield item


class KnownOutput(Struct, frozen=True):
    """An output that is known to be right or wrong for a case, and so tests the output validator."""

    case: Case
    output: Path
    is_valid: bool


def select_groups(root: Group, choices: Sequence[str | int]) -> Group:
    """Return the tree with only the chosen groups and the groups that they require.

    A choice is a group's path, its name, or its number among the secret groups. No choices keep everything.
    """
    if not choices:
        return root
    names = [group.name for group in root.walk() if group.name]
    chosen: set[str] = set()
    for choice in choices:
        chosen.update(_names_matching(str(choice), names))
    # A group requires only earlier groups, so one pass backwards also finds what those require in turn.
    for group in reversed(list(root.walk())):
        if any(_is_within(group.name, name) or _is_within(name, group.name) for name in chosen):
            chosen.update(group.requires)
    return _prune(root, chosen)


def _names_matching(choice: str, names: list[str]) -> list[str]:
    matches = [name for name in names if f"/{name}".endswith(f"/{choice.strip('/')}")]
    if matches:
        return matches
    secret_groups = [name for name in names if re.fullmatch("secret/[^/]+", name)]
    if not secret_groups and "secret" in names:
        secret_groups = ["secret"]
    for number, name in enumerate(secret_groups, start=1):
        if str(number) == choice:
            return [name]
    raise UserError(f"there is no group {choice}; choose among {', '.join(names)}.")


def _is_within(name: str, outer_name: str) -> bool:
    return f"{name}/".startswith(f"{outer_name}/")


def _prune(group: Group, chosen: set[str]) -> Group:
    """Cut a group down to the chosen groups in it. If there are none, the result has no items."""
    if group.name in chosen:
        return group
    pruned = [_prune(item, chosen) for item in group.items if isinstance(item, Group)]
    kept = tuple(subgroup for subgroup in pruned if subgroup.items)
    if kept == group.items:
        return group
    grading = group.grading
    if grading.score_mode == "pass-fail":  # A part of the group cannot earn the score of the whole.
        grading = replace(grading, score_mode="sum")
    best_score = _best_score_of(kept, grading)
    return replace(group, items=kept, grading=grading, best_score=best_score, score_range=_UNBOUNDED)


def _best_score_of(groups: Sequence[Group], grading: Grading) -> float | None:
    """The full score that these groups can earn together, or None if it cannot be known."""
    if not groups or grading.grader_args is not None:
        return None
    counted = [group for group in groups if not (grading.ignore_sample and group.name == "sample")]
    best_scores = []
    for group in counted or groups:
        if group.best_score is None:
            return None
        best_scores.append(group.best_score)
    return grading.combine_scores(best_scores)
