"""The 95% interval of a gap between two submissions, from their gaps on many halves of the rows.

Both submissions are measured on the same halves, and the interval holds the middle 95% of those gaps
(Hartigan's subsample method). No variance is estimated, so one huge error cannot hide a clear gap. The halves
depend only on the number of rows. A change that makes B no better on any half therefore moves both bounds
towards A, or leaves them where they are.

For a mean of row losses, the interval excludes zero exactly when the paired sign-flip test rejects, since
flipping the signs of a half lowers the total exactly when that half's sum is positive. The halves are the
rows of a Hadamard matrix. As flips they form a group, which makes that test exact although they are fixed.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gissa.intervals import UNSEEN_WEIGHT, Draws, Estimate

Floats = NDArray[np.float64]

# Numbers of halves, each a power of two. Means cost almost nothing, but any other metric is computed anew
# for every half. Under 64 halves, no gap could be told from noise at 5%.
HALVES_FOR_MEANS, HALVES_FOR_FEW_ROWS, HALVES_FOR_MANY_ROWS = 1024, 128, 64
MANY_ROWS = 20_000
_TAIL_SHARE = 0.025  # This share of the gaps is left out at each end.
_MIN_ROWS_OF_A_CLASS_PER_BATCH = 20


class Halves(NamedTuple):
    """The rows are dealt into batches, and each half consists of half of the batches."""

    batch_of_row: NDArray[np.intp]
    holds_batch: NDArray[np.bool_]  # A row for each half, and a column for each batch.

    def of_rows(self, places: NDArray[np.intp]) -> "Halves":
        """The same halves, for a subtask that has only some of the rows."""
        return Halves(self.batch_of_row[places], self.holds_batch)

    def _sums(self, values: Floats | None) -> Floats:
        """The sum of the rows' values in each half, or with None the number of rows."""
        by_batch = np.bincount(self.batch_of_row, values, minlength=len(self.holds_batch))
        sums: Floats = np.einsum("hb,b->h", self.holds_batch, by_batch.astype(float))
        return sums

    def means(self, values: Floats, weights: Floats | None = None) -> Floats:
        """The mean of the rows' values in each half. It is NaN for a half without rows."""
        with np.errstate(invalid="ignore"):
            return self._sums(values if weights is None else values * weights) / self._sums(weights)

    def values(self, metric: Callable[[NDArray[Any]], float], rarest: int = 0) -> Floats:
        """The value of any metric on each half. `metric` takes the places of rows, and may return NaN.

        `rarest` is the number of rows in the smallest class. If every batch has plenty of those, each batch
        is measured once and a half gets the mean of its batches, which is far quicker.
        """

        def measure(is_kept: NDArray[np.bool_]) -> float:
            return metric(np.flatnonzero(is_kept)) if is_kept.any() else math.nan

        batches = len(self.holds_batch)
        if len(self.batch_of_row) >= MANY_ROWS and rarest >= _MIN_ROWS_OF_A_CLASS_PER_BATCH * batches:
            by_batch = np.array([measure(self.batch_of_row == batch) for batch in range(batches)])
            return self.means(by_batch[self.batch_of_row])
        return np.array([measure(holds[self.batch_of_row]) for holds in self.holds_batch])


def halve(rows: int, count: int = HALVES_FOR_MEANS) -> Halves:
    """Choose `count` halves of the rows. The same number of rows always gives the same halves.

    A half holds a batch if their numbers share an odd number of bits, so half 0 is empty and batch 0 is
    unused. The powers of two are dealt first: with very few rows, that makes every subset one of the halves.
    """
    random = np.random.default_rng(0)
    numbers = np.arange(count, dtype=np.uint16)
    set_bits = np.bitwise_count(numbers)
    batches = np.concatenate([numbers[set_bits == 1], random.permutation(numbers[set_bits > 1])])
    batch_of_row = random.permutation(np.resize(batches, rows).astype(np.intp))
    return Halves(batch_of_row, np.bitwise_count(numbers[:, None] & numbers) % 2 == 1)


def middle_range(gap: float, gaps_on_halves: Floats) -> tuple[float, float]:
    """The middle 95% of the gaps, stretched if need be to hold `gap`, the gap on all the rows.

    A half without a gap (NaN) counts against both sides, so with too few rows the bounds are infinite.
    """
    left_out = int(_TAIL_SHARE * len(gaps_on_halves))
    undefined = np.isnan(gaps_on_halves)
    low = np.sort(np.where(undefined, -math.inf, gaps_on_halves))[left_out]
    high = np.sort(np.where(undefined, math.inf, gaps_on_halves))[-1 - left_out]
    return min(float(low), gap), max(float(high), gap)


def sum_of_mean_gaps(*samples: Draws) -> Estimate:
    """The gap between two totals. Each sample holds A minus B, draw by draw, in one group of a problem.

    A small sample may have met none of the rare draws that cost most, so each bound also allows for a part
    of one unseen draw at that end of the range.
    """
    sizes = [len(sample.values) for sample in samples]
    differences = np.concatenate([sample.values for sample in samples])
    weights = np.repeat(1 / np.array(sizes), sizes)
    gap = sum(sample.mean for sample in samples)
    low, high = middle_range(gap, len(samples) * halve(len(differences)).means(differences, weights))
    low += UNSEEN_WEIGHT * min(sample.low / len(sample.values) for sample in samples)
    high += UNSEEN_WEIGHT * max(sample.high / len(sample.values) for sample in samples)
    least, most = sum(sample.low for sample in samples), sum(sample.high for sample in samples)
    return Estimate(gap, (max(low, least), min(high, most)))
