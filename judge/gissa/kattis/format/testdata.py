"""The tree of test groups and cases, whatever the format version that it was read from."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.kattis.format.default_validator import TokenRules
from gissa.result import Verdict

REJECTIONS: tuple[Verdict, ...] = ("JE", "RTE", "MLE", "TLE", "OLE", "WA")  # the worst first
Grade = tuple[Verdict, float]
VerdictMode = Literal["worst_error", "first_error", "always_accept"]
ScoreMode = Literal["sum", "avg", "min", "max", "pass-fail"]
DECIMALS = 6  # of a score, as on Kattis

_COMBINE: dict[ScoreMode, Callable[[Sequence[float]], float]] = {
    "sum": sum,
    "avg": lambda scores: sum(scores) / len(scores),
    "min": min,
    "max": max,
}


class Worth(Struct, frozen=True, kw_only=True):
    """How a case is scored. A validator may write a score, or a multiplier of `accepted`."""

    accepted: float | None = 1  # None if only the validator can say
    rejected: float = 0
    lowest: float = -math.inf  # of a validator's score
    highest: float = math.inf
    validator_score: Literal["counts", "ignored", "forbidden"] = "forbidden"
    score_with_rejection: Literal["ignored", "forbidden"] = "ignored"


class Grading(Struct, frozen=True, kw_only=True):
    verdict: VerdictMode = "worst_error"
    score: ScoreMode = "sum"  # pass-fail: the group's best score if all is accepted, else 0
    accept_if_any: bool = False
    ignore_sample: bool = False
    grader_args: tuple[str, ...] | None = None  # if the package's own grader replaces all of the above

    def combine(self, scores: Sequence[float]) -> float:
        return round(float(_COMBINE[self.score](scores)), DECIMALS)

    def grade(self, grades: Sequence[Grade], best: float | None = None) -> Grade:
        """`ignore_sample` is the caller's to apply, since it knows which item is the sample."""
        rejections = [verdict for verdict, _ in grades if verdict != "AC"]
        if self.score == "pass-fail":
            score = best if best and not rejections else 0.0
        else:
            score = self.combine([score for _, score in grades])
        any_accepted = len(rejections) < len(grades)
        if not rejections or self.verdict == "always_accept" or (self.accept_if_any and any_accepted):
            return "AC", score
        worst = min(rejections, key=REJECTIONS.index)
        return (rejections[0] if self.verdict == "first_error" else worst), score


def in_format(verdict: Verdict) -> Verdict:
    """The format knows four verdicts of a case, and so do a package's graders and submissions.yaml."""
    return "RTE" if verdict == "MLE" else "WA" if verdict == "OLE" else verdict


UNBOUNDED = (-math.inf, math.inf)


class Case(Struct, frozen=True, kw_only=True):
    """Its paths have their symlinks resolved, so that a case shared by groups is run once."""

    name: str  # its path under data/, with no ending
    input: Path
    answer: Path
    args: tuple[str, ...] = ()  # for the submission
    files: Path | None = None  # copied into the submission's working folder
    validators: tuple[Path, ...] = ()  # all must accept
    validator_args: tuple[str, ...] = ()
    token_rules: TokenRules | None = None  # for the default validator, in place of those
    static: bool = False  # its validator reads the source, and nothing is run
    worth: Worth = Worth()
    hint: str = ""  # for one who fails it


class Group(Struct, frozen=True, kw_only=True):
    name: str  # its path under data/; empty for data/ itself
    items: tuple["Case | Group", ...]
    grading: Grading = Grading()
    stops_at: tuple[Verdict, ...] = ()  # after an item with one of these, the rest are not run
    requires: tuple[str, ...] = ()  # earlier groups that must be accepted for this one to be run
    best: float | None = None  # its full score, if it has one
    range: tuple[float, float] = UNBOUNDED
    strict_range: bool = False  # a score outside it is a judge error

    def cases(self) -> Iterator[Case]:
        for item in self.items:
            yield from item.cases() if isinstance(item, Group) else [item]

    def walk(self) -> Iterator["Group"]:
        yield self
        for item in self.items:
            if isinstance(item, Group):
                yield from item.walk()

    def exhaustive(self) -> "Group":
        """The same tree, but a rejection stops nothing."""
        items = tuple(item.exhaustive() if isinstance(item, Group) else item for item in self.items)
        return replace(self, items=items, stops_at=())


class KnownOutput(Struct, frozen=True):
    """An output that tests the validator."""

    case: Case
    output: Path
    valid: bool


def _part_of(group: Group, subgroups: list[Group]) -> Group:
    """A group cut down to some of its groups, with the full score that they can earn."""
    grading = replace(group.grading, score="sum") if group.grading.score == "pass-fail" else group.grading
    counted = [item for item in subgroups if not (grading.ignore_sample and item.name == "sample")]
    bests = [item.best for item in counted or subgroups]
    known = [best for best in bests if best is not None]
    best = grading.combine(known) if bests and known == bests and grading.grader_args is None else None
    return replace(group, items=tuple(subgroups), grading=grading, best=best, range=UNBOUNDED)


def select(root: Group, wanted: Sequence[str | int]) -> Group:
    """Only the wanted groups, and those that they require.

    Each is given by its path, its name or its number among the secret groups.
    """
    names = [group.name for group in root.walk() if group.name]
    numbered = [name for name in names if re.fullmatch("secret/[^/]+", name)] or ["secret"]
    chosen: set[str] = set()
    for choice in map(str, wanted):
        matches = [name for name in names if f"/{name}".endswith(f"/{choice.strip('/')}")]
        matches = matches or [
            name for n, name in enumerate(numbered, 1) if str(n) == choice and name in names
        ]
        if not matches:
            raise UserError(f"there is no group {choice}; choose among {', '.join(names)}.")
        chosen.update(matches)
    for group in reversed(list(root.walk())):  # a group requires only earlier ones
        path = f"{group.name}/"
        if any(path.startswith(f"{name}/") or name.startswith(path) for name in chosen):
            chosen.update(group.requires)

    def prune(group: Group) -> Group:
        if group.name in chosen:
            return group
        pruned = (prune(item) for item in group.items if isinstance(item, Group))
        kept = [item for item in pruned if item.items]
        return group if tuple(kept) == group.items else _part_of(group, kept)

    return prune(root) if wanted else root
