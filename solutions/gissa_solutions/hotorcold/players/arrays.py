"""Helpers that keep numpy quick under PyPy, which is the Python that Kattis runs.

Three facts about PyPy explain the unusual numpy style in the default player:

- numpy's own conversions between lists and arrays cost a microsecond for each item.
- `a.dot(b)` is several times quicker to call than `a @ b`. For the same reason the player writes
  `a.take(rows, 0)` for `a[rows]`, and `a.put(indices, values)` for `a[indices] = values`.
- Every byte of a temporary array brings the next full garbage collection nearer. So large results are written
  into existing arrays, through numpy's `out` argument: `a.dot(b, out)`, `np.add(a, b, out)` and
  `a.take(indices, axis, out, "clip")`, where "clip" stops numpy from making a temporary copy.
"""

from __future__ import annotations

from array import array
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]
    Integers = NDArray[np.integer[Any]]

# `indices_of_largest` estimates its threshold from every 16th value, and lowers it by 4 of those for safety.
_THRESHOLD_SAMPLE_STEP = 16
_THRESHOLD_MARGIN = 4

# PyPy collects all garbage whenever its heap has grown by a fixed share. This list reserves room that is
# never touched. That takes no real memory, but counts as heap and makes the collections several times rarer.
with suppress(ImportError, MemoryError):
    _HEAP_BALLAST = import_module("__pypy__").newlist_hint(10 << 20)
    _HEAP_BALLAST.append(0.0)


def to_array(numbers: list[int]) -> Integers:
    return np.frombuffer(array("q", numbers).tobytes(), np.int64)


def to_list(numbers: Integers) -> list[int]:
    return array("q", numbers.astype(np.int64, copy=False).tobytes()).tolist()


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
