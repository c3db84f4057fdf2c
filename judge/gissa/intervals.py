"""95% intervals: how far a figure may be from the truth by the luck of the draw."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

Z95 = 1.959964
Interval = tuple[float, float]
# How much of an extra observation is counted at the far end of the range, for each bound.
UNSEEN_WEIGHT = 0.5


class Estimate(Struct, frozen=True):
    value: float
    interval: Interval

    @property
    def margin(self) -> float:
        """Half the interval's width."""
        return (self.interval[1] - self.interval[0]) / 2

    @property
    def excludes_zero(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0

    def __str__(self) -> str:
        return f"{self.value:.1f} ± {self.margin:.1f}"


class Draws(NamedTuple):
    """Independent draws, at least one, and the range in which any draw must lie."""

    values: Sequence[float]
    low: float
    high: float

    def minus(self, other: "Draws") -> "Draws":
        """The differences, draw by draw."""
        differences = [a - b for a, b in zip(self.values, other.values, strict=True)]
        return Draws(differences, self.low - other.high, self.high - other.low)


def _mean_and_variance(values: Sequence[float], extra: float, weight: float) -> tuple[float, float]:
    """The mean and the variance of that mean, with an extra observation of the given weight."""
    count = len(values) + weight
    mean = (math.fsum(values) + weight * extra) / count
    squares = math.fsum((value - mean) ** 2 for value in values) + weight * (extra - mean) ** 2
    return mean, squares / count / (count - 1) if count > 1 else 0


def sum_of_means(*samples: Draws) -> Estimate:
    """For independent samples, such as the groups of a problem.

    Scores are skewed: a few rare rounds cost most of the points, and a small sample that has met none of
    them looks both better and steadier than the truth. So each bound counts half an extra draw at that
    end of the range, as Agresti and Coull do for a proportion, in the sample where one draw weighs most.
    """
    coarsest = max(samples, key=lambda sample: (sample.high - sample.low) / len(sample.values))
    others = [_mean_and_variance(sample.values, 0, 0) for sample in samples if sample is not coarsest]

    def bound(extra: float, sign: int) -> float:
        means, variances = zip(
            _mean_and_variance(coarsest.values, extra, UNSEEN_WEIGHT), *others, strict=True
        )
        return float(sum(means) + sign * Z95 * math.sqrt(sum(variances)))

    low = max(bound(coarsest.low, -1), sum(sample.low for sample in samples))
    high = min(bound(coarsest.high, +1), sum(sample.high for sample in samples))
    return Estimate(sum(math.fsum(sample.values) / len(sample.values) for sample in samples), (low, high))


def proportion(hits: int, total: int) -> Estimate:
    """With Wilson's score interval, which unlike the normal one has width at 0 and at 100%."""
    centre, count = hits + Z95**2 / 2, total + Z95**2
    reach = Z95 * math.sqrt(hits * (total - hits) / total + Z95**2 / 4)
    low, high = (centre - reach) / count, (centre + reach) / count
    return Estimate(hits / total, (low if hits else 0.0, high if hits < total else 1.0))


def paired_proportions(only_a: int, only_b: int, total: int) -> Estimate:
    """A's share of hits minus B's, from the rows that only one of them got right.

    One more is counted on each side (Bonett and Price's adjustment), which keeps the interval honest when
    they differ on few rows. That alone tells equal models apart a little too often, so the interval also
    holds zero unless the sign test rejects, in McNemar's form with a continuity correction.
    """
    a, b = (only_a + 1) / (total + 2), (only_b + 1) / (total + 2)
    margin = Z95 * math.sqrt((a + b - (a - b) ** 2) / (total + 2))
    gap, low, high = (only_a - only_b) / total, max(-1, a - b - margin), min(1, a - b + margin)
    if abs(only_a - only_b) - 1 <= Z95 * math.sqrt(only_a + only_b):
        low, high = min(low, 0.0), max(high, 0.0)
    return Estimate(gap, (low, high))
