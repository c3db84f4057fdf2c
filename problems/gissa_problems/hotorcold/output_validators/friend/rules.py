"""The rules of Hotter or Colder as pure functions, shared by the friend and by in-process simulations."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_GUESSES = 10_001
FOUND = "YES"
GIVEN_UP = "NO"
REPLIES = ("colder colder", "colder hotter", "hotter colder", "hotter hotter")
_TARGETS_AT_ONCE = 128  # a matrix product is ten times cheaper per target than a matrix-vector product
_WORDS_AT_ONCE = 256  # so that their float64 copy stays in the processor's cache


def reply(similarity: float, previous: float, best: float) -> int:
    """The answer to a wrong guess, as an index into REPLIES. A tie is colder.

    >>> REPLIES[reply(0.4, previous=0.1, best=0.4)]
    'hotter colder'
    """
    return (2 if similarity > previous else 0) + (1 if similarity > best else 0)


def score(guesses: int) -> float:
    """The points, 0 to 100, for a round of so many guesses.

    >>> round(score(100), 2)
    87.87
    """
    return min(100.0, 100 * ((MAX_GUESSES - guesses) / (MAX_GUESSES - 1)) ** 13)


def draw(playable: Sequence[int], rounds: int, case: int, seed: int | None = None) -> list[tuple[int, int]]:
    """The (start word, target) of each round: two different members of `playable`, drawn uniformly.

    `case` is the number in the case's input file, and `seed` the one that the user gave, if any.
    """
    # Of random's methods, only random() is promised to give the same numbers in every Python version.
    uniform = random.Random(f"{case} {seed}").random
    count = len(playable)
    pairs = []
    for _ in range(rounds):
        target = int(uniform() * count)
        start = (target + 1 + int(uniform() * (count - 1))) % count
        pairs.append((playable[start], playable[target]))
    return pairs


def playable(vectors: NDArray[np.floating]) -> list[int]:
    """The words that can be a start word or a target: those that have a vector."""
    import numpy as np

    rows: list[int] = np.flatnonzero(vectors.any(axis=1)).tolist()
    return rows


def similarities(vectors: NDArray[np.floating], targets: Sequence[int]) -> Iterator[NDArray[np.float64]]:
    """For each target, the cosine of every word with it; 0 for a word with no vector.

    A friend's vectors are unit length in float16, so float64 holds every partial sum of a dot product
    exactly. Equal vectors therefore tie, and every machine and BLAS gives the same answers.
    """
    import numpy as np

    def widened(rows: NDArray[np.floating]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        exact = rows.astype(np.float64)
        lengths = np.sqrt(np.einsum("ij,ij->i", exact, exact))
        lengths[lengths == 0] = 1
        return exact, lengths

    for first in range(0, len(targets), _TARGETS_AT_ONCE):
        block, block_lengths = widened(vectors[list(targets[first : first + _TARGETS_AT_ONCE])])
        cosines = np.empty((len(block), len(vectors)))
        for row in range(0, len(vectors), _WORDS_AT_ONCE):
            words, lengths = widened(vectors[row : row + _WORDS_AT_ONCE])
            cosines[:, row : row + _WORDS_AT_ONCE] = block @ words.T / np.outer(block_lengths, lengths)
        yield from cosines
