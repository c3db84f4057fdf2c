"""The scales that turn a metric's value into points, and the way in which reports write such values."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from msgspec import Meta, Struct

from gissa.intervals import Interval

FULL_POINTS = 100.0
SCALE_ENDS = ("baseline", "committee", "best")
COMMITTEE_SHARE = 0.9  # This is the IOAI's rule.
_STEP_TOLERANCE = 1e-12  # Rounding in a metric's last digit must not make a value miss a step.
_MIN_DECIMALS = 3
_MAX_DECIMALS = 12
_MAX_WITHOUT_EXPONENT = 1e15

MaxPoints = Annotated[float, Meta(gt=0, le=1e9)]
# These are pairs of a value and its points, from the worst value to the best, which straight lines join.
Curve = Annotated[list[tuple[float, float]], Meta(min_length=2, max_length=1000)]


class PointScale(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Points grow linearly from `baseline` to `best`, are earned in `steps`, or follow a `curve`."""

    baseline: float | None = None
    # The value of the contest committee's own solution. `COMMITTEE_SHARE` of it replaces a lower `best`.
    committee: float | None = None
    best: float | None = None
    steps: dict[float, float] | None = None  # The points for reaching each value.
    curve: Curve | None = None
    rounded: bool = False  # True if a linear scale or a curve gives only whole points.

    def points(self, value: float, higher_is_better: bool, max_points: float) -> float:
        if self.steps:
            reached = [step for step in self.steps if _reaches(value, step, higher_is_better)]
            return max((self.steps[step] for step in reached), default=0.0)
        if self.curve:
            points = _points_on_curve(self.curve, value, higher_is_better)
        else:
            baseline, top = self._linear_range()
            share = (value - baseline) / (top - baseline)  # This also holds if `top` is below the baseline.
            points = max_points * min(1.0, max(0.0, share))
        return min(max_points, round(points, 0)) if self.rounded else points

    def _ends(self) -> dict[str, float]:
        return {end: getattr(self, end) for end in SCALE_ENDS if getattr(self, end) is not None}

    def _linear_range(self) -> tuple[float, float]:
        """The value that earns no points, and the value that earns all of them."""
        assert self.baseline is not None
        tops = [self.best, None if self.committee is None else COMMITTEE_SHARE * self.committee]
        return self.baseline, max(top for top in tops if top is not None)

    def favours_lower_values(self) -> bool:
        if self.curve:
            return self.curve[-1][0] < self.curve[0][0]
        if self.steps:
            return self.steps[max(self.steps)] < self.steps[min(self.steps)]
        return self.baseline is not None and self.best is not None and not self.best > self.baseline

    def find_flaw(self, higher_is_better: bool, max_points: float) -> str:
        """Say what is wrong with the scale, or return an empty text if nothing is."""
        ends = self._ends()
        steps = self.steps or {}
        if not all(map(math.isfinite, [*ends.values(), *steps, *steps.values()])):
            return "must hold finite numbers"
        if self.curve:
            if steps or ends:
                return "a curve cannot be combined with a baseline or steps"
            return _find_flaw_in_curve(self.curve, higher_is_better, max_points)
        if steps and not ends:
            earned = [steps[value] for value in sorted(steps, reverse=not higher_is_better)]
            if earned != sorted(earned):
                better = "higher" if higher_is_better else "lower"
                return f"a {better} value is better, so it must not earn less"
            if earned[0] < 0 or earned[-1] > max_points:
                return f"steps must earn from 0 to {max_points:g}"
            return ""
        if steps or self.baseline is None or (self.best is None and self.committee is None):
            return "give either a baseline and a best or a committee, or steps, or a curve"
        if self.committee is not None and not higher_is_better:
            return "a committee's value needs a metric where higher is better"
        baseline, top = self._linear_range()
        if top == baseline or (top > baseline) != higher_is_better:
            side = "above" if higher_is_better else "below"
            name = (
                "the best value" if self.best is not None else f"{COMMITTEE_SHARE} of the committee's value"
            )
            return f"{name} ({_as_written(top)}) must be {side} the baseline ({_as_written(baseline)})"
        return ""

    def explain(self) -> str:
        """Say how the scale works, in words for a student who does not know its terms."""
        if self.curve or self.steps:
            return str(self)
        baseline, top = (f"{end:,.6g}" for end in self._linear_range())
        return f"none at {baseline}, and all at {top}, on a straight line"

    def __str__(self) -> str:
        if self.curve:
            corners = (f"{points:g} at {_as_written(value)}" for value, points in self.curve)
            return f"lines through {', '.join(corners)}"
        if self.steps:
            return ", ".join(f"{_as_written(step)} earns {points:g}" for step, points in self.steps.items())
        return ", ".join(f"{end} {format_value(value)}" for end, value in self._ends().items())


def _reaches(value: float, threshold: float, higher_is_better: bool) -> bool:
    margin = value - threshold if higher_is_better else threshold - value
    return margin >= -_STEP_TOLERANCE * abs(threshold)


def _points_on_curve(curve: Curve, value: float, higher_is_better: bool) -> float:
    """A value before the first corner earns nothing. Two corners with one value make a jump."""
    if not _reaches(value, curve[0][0], higher_is_better):
        return 0.0
    for (start, start_points), (end, end_points) in pairwise(curve):
        if not _reaches(value, end, higher_is_better):
            return start_points + (end_points - start_points) * max(0.0, (value - start) / (end - start))
    return curve[-1][1]


def _find_flaw_in_curve(curve: Curve, higher_is_better: bool, max_points: float) -> str:
    values = [value for value, _ in curve]
    earned = [points for _, points in curve]
    if not all(map(math.isfinite, values + earned)):
        return "must hold finite numbers"
    if values != sorted(values, reverse=not higher_is_better) or earned != sorted(earned):
        better = "higher" if higher_is_better else "lower"
        return f"a {better} value is better; list [value, points] from the worst to the best"
    if earned[0] < 0 or earned[-1] > max_points:
        return f"a curve must earn from 0 to {max_points:g}"
    return ""


def _as_written(value: float) -> str:
    """Write a number from a task's settings with the digits that its author wrote."""
    return f"{value:,.12g}"


def decimals_for(value: float) -> int:
    """The number of decimals that shows at least two digits of a small value."""
    needed = 1 - math.floor(math.log10(abs(value))) if value else 0
    return min(_MAX_DECIMALS, max(_MIN_DECIMALS, needed))


def format_value(value: float, min_decimals: int = 0) -> str:
    if abs(value) < _MAX_WITHOUT_EXPONENT:
        return f"{value:,.{max(decimals_for(value), min_decimals)}f}"
    return f"{value:.3e}"


def format_interval(interval: Interval | None) -> str:
    """Write an interval with enough decimals to tell its ends apart."""
    if interval is None:
        return "-"
    low, high = interval
    return " to ".join(format_value(end, decimals_for(high - low)) for end in interval)


def format_with_error(expected: float, predicted: float) -> tuple[str, str, str]:
    """Write both numbers and the signed error, with enough decimals to show where the two differ."""
    error = predicted - expected
    is_tiny = 0 < abs(error) < 10**-_MAX_DECIMALS
    if is_tiny or max(abs(expected), abs(predicted)) >= _MAX_WITHOUT_EXPONENT:
        return repr(expected), repr(predicted), f"{error:+.3g}"
    sign = "+" if error > 0 else ""
    decimals = decimals_for(error)
    return format_value(expected, decimals), format_value(predicted, decimals), sign + format_value(error)


def without_spare_zeros(numbers: Sequence[str]) -> list[str]:
    """Drop the last decimals of a column of numbers, as far as they are 0 in every row."""
    while numbers and all("." in text and "e" not in text and text.endswith("0") for text in numbers):
        numbers = [text[:-1].removesuffix(".") for text in numbers]
    return list(numbers)
