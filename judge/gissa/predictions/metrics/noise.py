"""How much a metric's value owes to the luck of the rows: its 95% interval.

A small sample that has met none of the rare, large errors looks both better and steadier than the truth. So
every bound also counts one unseen row, which is as bad or as good as a row may well be.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gissa.intervals import Z95, Interval

Floats = NDArray[np.float64]
Places = NDArray[Any] | slice  # that pick among a measure's rows

_FEWEST_ROWS = 5  # for an interval
_GROUPS = 30
_ROWS_FOR_BATCHES, _RAREST_PER_BATCH = 20_000, 20
_UNSEEN_ERROR = 1.6  # times the largest that was seen


def _length(deviations: Floats) -> float:
    return math.sqrt(np.square(deviations).sum())


def _deviations_of_mean(draws: Floats) -> Floats:
    """One for each draw. Their squares add up to the variance of the mean."""
    deviations: Floats = (draws - draws.mean()) / math.sqrt(len(draws) * (len(draws) - 1))
    return deviations


def _student(count: int) -> float:
    """Student's t at 97.5% for so many draws, by its Cornish-Fisher series."""
    z, freedom = Z95, count - 1
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _gamma_quantile(mean: float, spread: float, z: float) -> float:
    """By Wilson and Hilferty's approximation."""
    ratio = spread / mean / 3 if mean else 0
    return mean * max(0, 1 - ratio**2 + z * ratio) ** 3


def of_mean_loss(losses: Floats, power: int = 2) -> Interval | None:
    """For the mean of losses with no upper limit: Fay and Feuer's gamma interval.

    A loss grows as this `power` of the error.
    """
    if (count := len(losses)) < _FEWEST_ROWS:
        return None
    mean = float(losses.mean())
    spread, z = _length(_deviations_of_mean(losses)), _student(count)
    unseen = _UNSEEN_ERROR**power * float(losses.max()) / count
    low = _gamma_quantile(mean * count / (count + 1), math.hypot(spread, mean / count), -z)
    return low, _gamma_quantile(mean + unseen, math.hypot(spread, unseen), z)


def one_minus_ratio(losses: Floats, baseline_losses: Floats) -> Interval | None:
    """For 1 - mean(losses), where the baseline's losses are scaled to a mean of 1, which is noisy too."""
    top, bottom, ratio = of_mean_loss(losses), of_mean_loss(baseline_losses), float(losses.mean())
    if top is None or bottom is None:
        return None
    deviations, baseline_deviations = _deviations_of_mean(losses), _deviations_of_mean(baseline_losses)
    lengths = _length(deviations) * _length(baseline_deviations)
    correlation = float((deviations * baseline_deviations).sum()) / lengths if lengths else 0

    def factor(own: float, other: float) -> float:
        """Two bounds joined on a log scale, by Zou and Donner's method."""
        if not (own and other):
            return math.inf
        a, b = abs(math.log(own / ratio)), abs(math.log(other))
        return math.exp(math.sqrt(max(0, a * a + b * b - 2 * correlation * a * b)))

    most = ratio and ratio * factor(top[1], bottom[0])
    least = ratio / factor(top[0], bottom[1])
    if math.isinf(most) or not bottom[0]:
        return None
    return 1 - most, 1 - least


def _around(value: float, deviations: Floats, limits: Interval, step: float, bias: float = 0) -> Interval:
    def reach(limit: float) -> float:
        unseen = step * abs(limit - value) if math.isfinite(limit) else float(np.abs(deviations).max())
        return unseen + _student(len(deviations)) * math.hypot(_length(deviations), unseen)

    low, high = value - max(bias, 0) - reach(limits[0]), value - min(bias, 0) + reach(limits[1])
    return max(low, limits[0]), min(high, limits[1])


def of_mean_score(scores: Floats) -> Interval | None:
    """For the mean of scores from 0 to 1."""
    if len(scores) < _FEWEST_ROWS:
        return None
    return _around(float(scores.mean()), _deviations_of_mean(scores), (0, 1), 1 / len(scores))


def of_statistic(
    statistic: Callable[[Places], float],
    value: float,
    count: int,
    limits: Interval = (-math.inf, math.inf),
    step: float = 0,
    rarest: int = 0,
) -> Interval | None:
    """For any statistic of `count` rows, by a jackknife over random groups. It gives NaN where undefined.

    `step` is the share of the way to a limit that one row may move it. `rarest` is the number of rows in
    the smallest class: if each group has plenty of them, it is measured alone, which is far quicker.
    """
    if count < _FEWEST_ROWS:
        return None
    groups = min(count, _GROUPS)
    group_of = np.random.default_rng(0).permutation(count) % groups
    if count >= _ROWS_FOR_BATCHES and rarest >= _RAREST_PER_BATCH * groups:
        values = np.array([statistic(np.flatnonzero(group_of == group)) for group in range(groups)])
        deviations, bias = _deviations_of_mean(values), 0.0
    else:
        values = np.array([statistic(group_of != group) for group in range(groups)])
        deviations = (values.mean() - values) * math.sqrt((groups - 1) / groups)
        bias = (groups - 1) * (float(values.mean()) - value)
    if np.isnan(values).any():  # a few rows decide it
        return limits if math.isfinite(limits[0]) else None
    return _around(value, deviations, limits, step, bias)
