"""95% confidence intervals: how far a figure may be from the truth, by the luck of the games or rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

Interval = tuple[float, float]

Z95 = 1.959964  # A normal variable lies within this many standard deviations of its mean 95% of the time.
# A small sample may have missed the rare, extreme draws. So each bound of an interval counts this much of
# one further, unseen draw, at that end of the possible range.
UNSEEN_WEIGHT = 0.5


class Estimate(Struct, frozen=True):
    """A measured value with its 95% interval."""

    value: float
    interval: Interval

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        low, high = self.interval
        return (high - low) / 2

    @property
    def excludes_zero(self) -> bool:
        low, high = self.interval
        return low > 0 or high < 0

    def __str__(self) -> str:
        return f"{self.value:.1f} ± {self.margin:.1f}"


class Draws(NamedTuple):
    """A sample of at least one independent value, such as the scores of rounds, and their possible range."""

    values: Sequence[float]
    low: float
    high: float

    @property
    def mean(self) -> float:
        return math.fsum(self.values) / len(self.values)

    def minus(self, other: "Draws") -> "Draws":
        """Subtract another sample of the same rounds or cases, draw by draw."""
        differences = [a - b for a, b in zip(self.values, other.values, strict=True)]
        return Draws(differences, self.low - other.high, self.high - other.low)


def _mean_and_its_variance(values: Sequence[float], unseen: float | None = None) -> tuple[float, float]:
    """Return the mean and the variance of that mean, counting an `unseen` draw if one is given."""
    weighted = [(value, 1.0) for value in values]
    if unseen is not None:
        weighted.append((unseen, UNSEEN_WEIGHT))
    count = math.fsum(weight for _, weight in weighted)
    mean = math.fsum(weight * value for value, weight in weighted) / count
    squares = math.fsum(weight * (value - mean) ** 2 for value, weight in weighted)
    return mean, squares / count / (count - 1) if count > 1 else 0


def sum_of_means(*samples: Draws) -> Estimate:
    """Estimate a total that adds up the means of independent samples, such as the groups of a problem.

    Scores are skewed: a few rare rounds cost most of the points, and a small sample that has met none of
    them looks both better and steadier than the truth. So each bound counts an unseen draw, as Agresti and
    Coull do for a proportion. It goes into the sample in which one draw moves the total most.
    """
    coarsest = max(samples, key=lambda sample: (sample.high - sample.low) / len(sample.values))
    others = [_mean_and_its_variance(sample.values) for sample in samples if sample is not coarsest]

    def total_and_margin(unseen: float) -> tuple[float, float]:
        parts = [_mean_and_its_variance(coarsest.values, unseen), *others]
        return sum(mean for mean, _ in parts), Z95 * math.sqrt(sum(variance for _, variance in parts))

    total, margin = total_and_margin(unseen=coarsest.low)
    low = max(total - margin, sum(sample.low for sample in samples))
    total, margin = total_and_margin(unseen=coarsest.high)
    high = min(total + margin, sum(sample.high for sample in samples))
    return Estimate(sum(sample.mean for sample in samples), (low, high))


def proportion(hits: int, total: int) -> Estimate:
    """Estimate a share with Wilson's interval. Unlike the normal one, it has a width at 0% and at 100%."""
    centre = hits + Z95**2 / 2
    margin = Z95 * math.sqrt(hits * (total - hits) / total + Z95**2 / 4)
    count = total + Z95**2
    low = (centre - margin) / count if hits > 0 else 0.0
    high = (centre + margin) / count if hits < total else 1.0
    return Estimate(hits / total, (low, high))


def paired_proportions(only_a: int, only_b: int, total: int) -> Estimate:
    """Estimate A's accuracy minus B's, from the numbers of rows that only one of them got right.

    One more row is counted on each side (Bonett and Price's adjustment), which keeps the interval honest when
    they differ on few rows. That alone tells equal models apart a little too often, so the interval also
    holds zero unless the sign test rejects, in McNemar's form with a continuity correction.
    """
    share_a = (only_a + 1) / (total + 2)
    share_b = (only_b + 1) / (total + 2)
    centre = share_a - share_b
    margin = Z95 * math.sqrt((share_a + share_b - centre**2) / (total + 2))
    low, high = max(-1, centre - margin), min(1, centre + margin)
    sign_test_rejects = abs(only_a - only_b) - 1 > Z95 * math.sqrt(only_a + only_b)
    if not sign_test_rejects:
        low, high = min(low, 0.0), max(high, 0.0)
    return Estimate((only_a - only_b) / total, (low, high))
