"""The 95% interval of a metric's value, which shows how much the value owes to the luck of the rows.

A small sample that has met none of the rare, large errors looks both better and steadier than the truth. So
every bound also counts one unseen row, which is as bad or as good as a row may well be. Each function returns
None if there are too few rows to tell.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gissa.halves import Floats
from gissa.intervals import Z95, Interval

Selection = NDArray[Any] | slice  # This picks some of an evaluation's rows, by numpy's indexing.

_MIN_ROWS = 5
_JACKKNIFE_GROUPS = 30
# With this many rows, in all and of the smallest class, each group is large enough to be measured alone.
_MIN_ROWS_FOR_LONE_GROUPS = 20_000
_MIN_CLASS_ROWS_PER_GROUP = 20
_UNSEEN_ERROR_RATIO = 1.6  # An unseen error may be this many times the largest that was seen.


def mean_loss_interval(losses: Floats, power: int = 2) -> Interval | None:
    """Fay and Feuer's gamma interval, for the mean of losses that grow as this `power` of the error."""
    count = len(losses)
    if count < _MIN_ROWS:
        return None
    mean = float(losses.mean())
    spread = _norm(_deviations_of_mean(losses))
    t = _student_t(count)
    unseen = _UNSEEN_ERROR_RATIO**power * float(losses.max()) / count
    low = _gamma_quantile(mean * count / (count + 1), math.hypot(spread, mean / count), -t)
    high = _gamma_quantile(mean + unseen, math.hypot(spread, unseen), t)
    return low, high


def explained_share_interval(losses: Floats, baseline_losses: Floats) -> Interval | None:
    """The interval of 1 - mean(losses). The baseline's losses have a mean of 1, but are noisy too."""
    numerator = mean_loss_interval(losses)
    denominator = mean_loss_interval(baseline_losses)
    if numerator is None or denominator is None:
        return None
    ratio = float(losses.mean())
    deviations = _deviations_of_mean(losses)
    baseline_deviations = _deviations_of_mean(baseline_losses)
    norms = _norm(deviations) * _norm(baseline_deviations)
    correlation = float((deviations * baseline_deviations).sum()) / norms if norms else 0

    def joint_factor(numerator_bound: float, denominator_bound: float) -> float:
        """Join two bounds on a log scale, by Zou and Donner's method."""
        if not (numerator_bound and denominator_bound):
            return math.inf
        a = abs(math.log(numerator_bound / ratio))
        b = abs(math.log(denominator_bound))
        return math.exp(math.sqrt(max(0, a * a + b * b - 2 * correlation * a * b)))

    highest_ratio = ratio * joint_factor(numerator[1], denominator[0]) if ratio else 0.0
    lowest_ratio = ratio / joint_factor(numerator[0], denominator[1])
    if math.isinf(highest_ratio) or not denominator[0]:
        return None
    return 1 - highest_ratio, 1 - lowest_ratio


def mean_score_interval(scores: Floats) -> Interval | None:
    """The interval of the mean of scores that lie between 0 and 1."""
    if len(scores) < _MIN_ROWS:
        return None
    return _interval_around(float(scores.mean()), _deviations_of_mean(scores), (0, 1), 1 / len(scores))


def jackknife_interval(
    value_on: Callable[[Selection], float],
    value: float,
    row_count: int,
    limits: Interval = (-math.inf, math.inf),
    row_weight: float = 0,
    smallest_class: int = 0,
) -> Interval | None:
    """The interval of any metric, from how its value varies when one random group of rows is left out.

    `value_on` gives NaN where the metric is undefined. `row_weight` is the share of the way to a limit that
    one row may move the value. `smallest_class` is the number of rows in the rarest class: if each group has
    plenty of them, we measure the groups alone instead, which is far quicker.
    """
    if row_count < _MIN_ROWS:
        return None
    groups = min(row_count, _JACKKNIFE_GROUPS)
    group_of_row = np.random.default_rng(0).permutation(row_count) % groups
    if row_count >= _MIN_ROWS_FOR_LONE_GROUPS and smallest_class >= _MIN_CLASS_ROWS_PER_GROUP * groups:
        values = np.array([value_on(np.flatnonzero(group_of_row == group)) for group in range(groups)])
        deviations = _deviations_of_mean(values)
        bias = 0.0
    else:
        values = np.array([value_on(group_of_row != group) for group in range(groups)])
        deviations = (values.mean() - values) * math.sqrt((groups - 1) / groups)
        bias = (groups - 1) * (float(values.mean()) - value)
    if np.isnan(values).any():  # A few rows decide the value, so it could be anything.
        return limits if math.isfinite(limits[0]) else None
    return _interval_around(value, deviations, limits, row_weight, bias)


def _interval_around(
    value: float, deviations: Floats, limits: Interval, row_weight: float, bias: float = 0
) -> Interval:
    def margin_towards(limit: float) -> float:
        unseen = row_weight * abs(limit - value) if math.isfinite(limit) else float(np.abs(deviations).max())
        return unseen + _student_t(len(deviations)) * math.hypot(_norm(deviations), unseen)

    lowest, highest = limits
    low = value - max(bias, 0) - margin_towards(lowest)
    high = value - min(bias, 0) + margin_towards(highest)
    return max(low, lowest), min(high, highest)


def _deviations_of_mean(samples: Floats) -> Floats:
    """Return one number for each sample, such that their squares add up to the variance of the mean."""
    deviations: Floats = (samples - samples.mean()) / math.sqrt(len(samples) * (len(samples) - 1))
    return deviations


def _norm(deviations: Floats) -> float:
    return math.sqrt(np.square(deviations).sum())


def _student_t(sample_count: int) -> float:
    """The 97.5% quantile of Student's t distribution, by its Cornish-Fisher series."""
    z = Z95
    freedom = sample_count - 1
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _gamma_quantile(mean: float, spread: float, z: float) -> float:
    """The quantile that corresponds to `z` in a normal distribution, by Wilson and Hilferty's formula."""
    ratio = spread / mean / 3 if mean else 0
    return mean * max(0, 1 - ratio**2 + z * ratio) ** 3
