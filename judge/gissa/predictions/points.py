"""From a metric's value to points."""

import math
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

FULL_POINTS = 100.0
LINE_ENDS = ("baseline", "committee", "best")
COMMITTEE_SHARE = 0.9  # as at the IOAI
_SLACK = 1e-12  # so that rounding in a metric's last digit misses no step
_LEAST_DECIMALS, _MOST_DECIMALS, _LARGEST_IN_FULL = 3, 12, 1e15

MostPoints = Annotated[float, Meta(gt=0, le=1e9)]


class PointScale(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Either a line from `baseline` to `best`, or `steps`."""

    baseline: float | None = None
    committee: float | None = None  # a share of this value takes the place of `best`, if it is higher
    best: float | None = None
    steps: dict[float, float] | None = None  # the points for reaching each value
    rounded: bool = False  # whether a line gives only whole points

    @property
    def _ends(self) -> dict[str, float]:
        return {end: value for end in LINE_ENDS if (value := getattr(self, end)) is not None}

    @property
    def _line(self) -> tuple[float, float]:
        """The values that earn no points and all of them."""
        assert self.baseline is not None and self.best is not None
        top = self.best if self.committee is None else max(self.best, COMMITTEE_SHARE * self.committee)
        return self.baseline, top

    def rises(self) -> bool | None:
        """Whether higher values earn more, if it shows."""
        if self.steps:
            first, last = self.steps[min(self.steps)], self.steps[max(self.steps)]
            return None if first == last else last > first
        return None if self.baseline is None or self.best is None else self.best > self.baseline

    def flaw(self, maximising: bool, most: float) -> str:
        """What is wrong with it, if anything."""
        line, steps, better = self._ends.values(), self.steps or {}, "above" if maximising else "below"
        if not all(map(math.isfinite, [*line, *steps, *steps.values()])):
            return "must hold finite numbers"
        if steps and not line:
            earned = [steps[value] for value in sorted(steps, reverse=not maximising)]
            if earned != sorted(earned):
                return f"a {'higher' if maximising else 'lower'} value is better, so it must not earn less"
            return "" if earned[0] >= 0 and earned[-1] <= most else f"steps must earn from 0 to {most:g}"
        if steps or self.baseline is None or self.best is None:
            return "give either a baseline and a best, or steps"
        if self.committee is not None and not maximising:
            return "a committee's value needs a metric where higher is better"
        baseline, top = self._line
        if top == baseline or (top > baseline) != maximising:
            return f"the best value ({_in_full(top)}) must be {better} the baseline ({_in_full(baseline)})"
        return ""

    def points(self, value: float, maximising: bool, most: float) -> float:
        if self.steps:
            sign = 1 if maximising else -1
            reached = [step for step in self.steps if sign * (value - step) >= -_SLACK * abs(step)]
            return max((self.steps[step] for step in reached), default=0.0)
        baseline, top = self._line
        points = most * min(1.0, max(0.0, (value - baseline) / (top - baseline)))
        return min(most, round(points, 0)) if self.rounded else points

    def __str__(self) -> str:
        if self.steps:
            return ", ".join(f"{_in_full(step)} earns {points:g}" for step, points in self.steps.items())
        return ", ".join(f"{end} {figure(value)}" for end, value in self._ends.items())


def decimals(value: float) -> int:
    """Enough for two digits of a small value."""
    needed = 1 - math.floor(math.log10(abs(value))) if value else 0
    return min(_MOST_DECIMALS, max(_LEAST_DECIMALS, needed))


def figure(value: float, least_decimals: int = 0) -> str:
    spelling = f",.{max(decimals(value), least_decimals)}f" if abs(value) < _LARGEST_IN_FULL else ".3e"
    return format(value, spelling)


def _in_full(value: float) -> str:
    """A number from a task's settings, with the digits that its author wrote."""
    return f"{value:,.12g}"


def figures_with_error(expected: float, given: float) -> tuple[str, str, str]:
    """Both numbers and the signed error, with enough decimals to show where the two differ."""
    error = given - expected
    too_small = 0 < abs(error) < 10**-_MOST_DECIMALS
    if too_small or max(abs(expected), abs(given)) >= _LARGEST_IN_FULL:
        return repr(expected), repr(given), f"{error:+.3g}"
    sign = "+" if error > 0 else ""
    return figure(expected, decimals(error)), figure(given, decimals(error)), sign + figure(error)


def without_spare_zeros(figures: Sequence[str]) -> list[str]:
    """Drops the last decimals of a column of figures, as far as they are 0 in every row."""
    while figures and all("." in text and "e" not in text and text.endswith("0") for text in figures):
        figures = [text[:-1].removesuffix(".") for text in figures]
    return list(figures)
