"""Helpers that keep numpy quick under PyPy, which is the Python that Kattis runs.

Four facts about PyPy explain the unusual style in the default player:

- A call of numpy costs several microseconds however small the array is, but a plain loop is compiled. So
  arithmetic on each guess is written as a loop, and numpy is kept for matrices and for all words at once.
- numpy's own conversions between lists and arrays cost a microsecond for each item.
- `a.dot(b)` is several times quicker to call than `a @ b`. For the same reason the player writes
  `a.take(rows, 0)` for `a[rows]`, and `a.put(indices, values)` for `a[indices] = values`.
- Every byte of a temporary array brings the next full garbage collection nearer. So large results are written
  into existing arrays, through numpy's `out` argument: `a.dot(b, out)`, `np.add(a, b, out)` and
  `a.take(indices, axis, out, "clip")`, where "clip" stops numpy from making a temporary copy.
"""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]
    Integers = NDArray[np.integer[Any]]

# `indices_of_largest` estimates its threshold from every 16th value, and lowers it by 4 of those for safety.
_THRESHOLD_SAMPLE_STEP = 16
_THRESHOLD_MARGIN = 4


class SharedFloats:
    """One block of numbers, which a loop reaches as the flat `items` and numpy as the shaped `values`."""

    def __init__(self, initial: Floats) -> None:
        self.items = float_items(initial)
        self.values = np.frombuffer(self.items, np.float32).reshape(initial.shape)


def float_items(numbers: Floats) -> array[float]:
    """A flat copy of the numbers, which is quick to loop over."""
    return array("f", numbers.astype(np.float32).tobytes())


def integer_items(numbers: Integers) -> array[int]:
    return array("q", numbers.astype(np.int64).tobytes())


def to_floats(numbers: list[float]) -> Floats:
    return np.frombuffer(array("f", numbers).tobytes(), np.float32)


def to_array(numbers: list[int]) -> Integers:
    return np.frombuffer(array("q", numbers).tobytes(), np.int64)


def to_list(numbers: Integers) -> list[int]:
    return integer_items(numbers).tolist()


def row_dots(left: Floats, right: Floats) -> Floats:
    """The dot product of each row of one matrix with the same row of the other."""
    dots: Floats = np.einsum("ij,ij->i", left, right)
    return dots


def indices_of_largest(values: Floats, count: int) -> Integers:
    """The indices of the `count` largest values, largest first. Now and then a few are missing at the end.

    Only the values above a threshold are sorted. The threshold comes from a sample, which is several times
    quicker than finding the exact one.
    """
    sample = values[::_THRESHOLD_SAMPLE_STEP].copy()
    sample.sort()
    rank = count // _THRESHOLD_SAMPLE_STEP + _THRESHOLD_MARGIN
    threshold = sample[-rank] if rank < len(sample) else -np.inf
    candidates = (values >= threshold).nonzero()[0]
    largest_first = values.take(candidates).argsort()[::-1]
    return candidates.take(largest_first[:count])
