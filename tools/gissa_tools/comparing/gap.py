"""The gap between two entries, and what may be said of it."""

import math
import statistics
from collections.abc import Sequence

from msgspec import Struct

from gissa_tools.noise import Z95, margin_of


class Gap(Struct, frozen=True):
    """A minus B."""

    difference: float
    interval: tuple[float, float]  # 95%

    @property
    def margin(self) -> float:
        return (self.interval[1] - self.interval[0]) / 2

    @property
    def more_than_noise(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0


def _around(difference: float, margin: float) -> Gap:
    return Gap(difference, (difference - margin, difference + margin))


def mean_gap(differences: Sequence[float]) -> Gap:
    """From the differences in many paired games."""
    return _around(statistics.fmean(differences), margin_of(differences))


def summed(gaps: Sequence[Gap]) -> Gap:
    """Of gaps that were measured on different games."""
    return _around(sum(gap.difference for gap in gaps), math.hypot(*(gap.margin for gap in gaps)))


def accuracy_gap(only_a: int, only_b: int, total: int) -> Gap:
    """From the rows that only one entry got right.

    One more is counted on each side (Bonett and Price's adjustment), which keeps the interval honest when
    the entries differ on few rows.
    """
    a, b = (only_a + 1) / (total + 2), (only_b + 1) / (total + 2)
    margin = Z95 * math.sqrt((a + b - (a - b) ** 2) / (total + 2))
    return Gap((only_a - only_b) / total, (max(-1, a - b - margin), min(1, a - b + margin)))


def statement(gap: Gap, unit: str, digits: int) -> str:
    if not gap.difference and not gap.margin:
        return "A and B scored the same in every round."
    low, high = gap.interval
    figures = (
        f"A - B = {gap.difference:+.{digits}f} {unit}, 95% interval {low:+.{digits}f} to {high:+.{digits}f}."
    )
    if gap.more_than_noise:
        return f"{figures}\n{'A' if gap.difference > 0 else 'B'} is better: the gap is more than noise."
    return f"{figures}\nThe gap is within noise: this does not show that either is better."
