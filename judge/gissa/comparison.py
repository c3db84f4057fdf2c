"""Two submissions side by side, and what may be said of the gap between them."""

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
    """One program's score, with which a conclusion begins."""

    label: str
    score: float
    failures: str  # as sentences; empty if it passed every case


@dataclass(kw_only=True, repr=False)
class Comparison(Report):
    a: str
    b: str
    subtitle: str  # the problem's name
    gap: Estimate | None  # A minus B; None if it has no interval
    unit: str  # of the gap, such as "points" or "in accuracy"
    digits: int = 2
    maximising: bool = True  # whether the higher of the two is the better
    verdict: str = "AC"  # else a failure of either
    identical: bool = False
    totals: Sequence[Total] = ()
    without_gap: str = ""  # the conclusion if `gap` is None
    evidence: Sequence[View] = ()  # shown before the conclusion
    advice: Sequence[str] = ()  # shown after it
    figures: dict[str, Any] = field(default_factory=dict)  # the task's own keys of the JSON
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.title = f"A: {self.a}, B: {self.b}"

    def mark_identical(self) -> None:
        """Two runs of one program may score differently, but its true gap to itself is zero."""
        self.identical, self.advice = True, ()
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

    def _meaning(self) -> str:
        if self.identical:
            differs = self.gap and self.gap.value
            return "A and B are identical" + (", so the gap is luck." if differs else ".")
        if self.better:
            return f"{self.better} is better: the gap is more than noise."
        if self.gap:
            return "The gap is within noise: this does not show that either is better."
        return self.without_gap

    def _spell(self, gap: Estimate) -> list[str]:
        """The gap and its bounds, with enough digits that an interval which excludes zero is seen to."""
        digits = self.digits
        if gap.excludes_zero:
            nearest_to_zero = min(abs(bound) for bound in gap.interval)
            digits = max(digits, -math.floor(math.log10(nearest_to_zero)))
        return [f"{number:+.{digits}f}" for number in (gap.value, *gap.interval)]

    def _conclusion(self) -> Iterator[View]:
        direction = f"{'Higher' if self.maximising else 'Lower'} is better."
        lines, figures = [], []
        for label, score, failures in self.totals:
            points = f"{score:.{self.digits}f}"
            lines.append(f"{label} scores {points}. {failures}".strip())
            figures.append(Figure(label, Meter(points, score, None), self.unit, failures))
        if not self.gap:
            yield Summary(lines, figures)
            yield Text(self._meaning())
            return
        value, low, high = self._spell(self.gap)
        interval = f"95% interval {low} to {high}. {direction}"
        lines += [f"A - B = {value} {self.unit}, {interval}", self._meaning()]
        meter = Meter(value, self.gap.value, None)
        yield Summary(lines, [*figures, Figure("A - B", meter, self.unit, f"{interval} {self._meaning()}")])

    def views(self) -> Iterator[View]:
        yield from self.evidence
        yield from self._conclusion()
        yield Text("\n".join(self.advice))

    def json_fields(self) -> dict[str, Any]:
        return {
            "a": self.a,
            "b": self.b,
            **self.figures,
            "gap": gap_fields(self.gap),
            "more_than_noise": self.gap and self.gap.excludes_zero,
            "better": self.better,
            "identical": self.identical,
        }
