"""The report of `gissa compare`: the gap between two submissions, and whether it is more than noise.

Each kind of problem works out the gap and its interval. This file draws the conclusion from them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gissa.intervals import Estimate
from gissa.result import PARTLY, Report
from gissa.views import Badge, Figure, Meter, Summary, Text, View


def gap_fields(gap: Estimate | None) -> dict[str, Any] | None:
    return {"difference": gap.value, "interval": gap.interval} if gap else None


class Total(NamedTuple):
    """One program's total score. A conclusion begins with these, so that no failure is overlooked."""

    label: str
    score: float
    failures: str  # Sentences that say which cases failed. It is empty if none did.


@dataclass(kw_only=True, repr=False)
class Comparison(Report):
    a: str
    b: str
    subtitle: str  # The problem's name.
    gap: Estimate | None  # A minus B, or None if the gap has no interval.
    unit: str  # What follows the gap in a sentence, such as "points" or "in accuracy".
    digits: int = 2  # Decimals to show.
    maximising: bool = True  # True if higher is better.
    verdict: str = "AC"  # If either submission failed, the verdict of that failure.
    identical: bool = False
    totals: Sequence[Total] = ()
    without_gap: str = ""  # The conclusion to show if `gap` is None.
    evidence: Sequence[View] = ()  # The views that come before the conclusion.
    advice: Sequence[str] = ()  # The lines that come after it.
    figures: dict[str, Any] = field(default_factory=dict)  # The keys that the problem adds to the JSON.
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.title = f"A: {self.a}, B: {self.b}"

    def mark_identical(self) -> None:
        """Record that A and B are the same. Two runs may score differently, but the true gap is zero."""
        self.identical = True
        self.advice = ()
        if self.gap:
            low, high = self.gap.interval
            self.gap = Estimate(self.gap.value, (min(low, 0.0), max(high, 0.0)))

    @property
    def better(self) -> str | None:
        """The better side, A or B, if the gap is more than noise."""
        if not (self.gap and self.gap.excludes_zero):
            return None
        return "A" if (self.gap.value > 0) == self.maximising else "B"

    @property
    def badge(self) -> Badge | None:
        if self.identical:
            return Badge(PARTLY, "Identical")
        if self.better:
            return Badge("AC", f"{self.better} is better")
        return Badge(PARTLY, "Within noise") if self.gap else None

    def _conclusion_sentence(self) -> str:
        if self.identical:
            if self.gap and self.gap.value:
                return "A and B are identical, so the gap is luck."
            return "A and B are identical."
        if self.better:
            return f"{self.better} is better: the gap is more than noise."
        if self.gap:
            return "The gap is within noise: this does not show that either is better."
        return self.without_gap

    def _format_gap(self, gap: Estimate) -> list[str]:
        """Format the gap and its bounds, with enough decimals that a bound near zero does not read as 0."""
        digits = self.digits
        if gap.excludes_zero:
            nearest_to_zero = min(abs(bound) for bound in gap.interval)
            digits = max(digits, -math.floor(math.log10(nearest_to_zero)))
        return [f"{number:+.{digits}f}" for number in (gap.value, *gap.interval)]

    def _conclusion_views(self) -> Iterator[View]:
        direction = f"{'Higher' if self.maximising else 'Lower'} is better."
        lines, figures = [], []
        for label, score, failures in self.totals:
            points = f"{score:.{self.digits}f}"
            lines.append(f"{label} scores {points}. {failures}".strip())
            figures.append(Figure(label, Meter(points, score, None), self.unit, failures))
        if not self.gap:
            yield Summary(lines, figures)
            yield Text(self._conclusion_sentence())
            return
        value, low, high = self._format_gap(self.gap)
        interval = f"95% interval {low} to {high}. {direction}"
        lines += [f"A - B = {value} {self.unit}, {interval}", self._conclusion_sentence()]
        meter = Meter(value, self.gap.value, None)
        yield Summary(
            lines, [*figures, Figure("A - B", meter, self.unit, f"{interval} {self._conclusion_sentence()}")]
        )

    def views(self) -> Iterator[View]:
        yield from self.evidence
        yield from self._conclusion_views()
        yield Text("\n".join(self.advice))

    def json_fields(self) -> dict[str, Any]:
        return {
            "a": self.a,
            "b": self.b,
            **self.figures,
            "gap": gap_fields(self.gap),
            "more_than_noise": self.gap.excludes_zero if self.gap else None,
            "better": self.better,
            "identical": self.identical,
        }
