"""Ways to use numpy that stay quick under PyPy, which Kattis runs.

There, converting between lists and arrays costs a microsecond an item, and every byte of a temporary array
brings the next full garbage collection nearer. That is also why the large arrays of a turn are reused.
"""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]
    Integers = NDArray[np.integer[Any]]

# Never touched, so it takes no memory. PyPy counts it, and so collects garbage several times less often.
BALLAST = np.empty(80 << 20, np.uint8)


def to_array(numbers: list[int]) -> Integers:
    return np.frombuffer(array("q", numbers).tobytes(), np.int64)


def to_list(numbers: Integers) -> list[int]:
    return array("q", numbers.astype(np.int64).tobytes()).tolist()
