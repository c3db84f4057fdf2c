"""Verdicts, what a case is worth, and how a group's result follows from those of its items."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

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
