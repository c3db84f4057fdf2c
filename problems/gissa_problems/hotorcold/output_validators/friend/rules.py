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
# The first word compares a guess with the previous guess, and the second with the best so far.
REPLIES = ("colder colder", "colder hotter", "hotter colder", "hotter hotter")

# A round's score falls as this power of the share of guesses that is left.
_SCORE_POWER = 13
# Cosines are computed for many targets at once, which is ten times cheaper than for one at a time.
_TARGETS_PER_BATCH = 128
# The words are taken a few at a time, so that their float64 copy stays in the processor's cache.
_WORDS_PER_BATCH = 256


def reply(similarity: float, previous: float, best: float) -> int:
    """The reply to a wrong guess, as an index into REPLIES. All three numbers are similarities to the
    target, and a tie is colder.

    >>> REPLIES[reply(0.4, previous=0.1, best=0.4)]
    'hotter colder'
    """
    return (2 if similarity > previous else 0) + (1 if similarity > best else 0)


def score(guesses: int) -> float:
    """The score, from 0 to 100, of a round that took this many guesses.

    >>> round(score(100), 2)
    87.87
    """
    return min(100.0, 100 * ((MAX_GUESSES - guesses) / (MAX_GUESSES - 1)) ** _SCORE_POWER)


def draw(playable: Sequence[int], rounds: int, case: int, seed: int | None = None) -> list[tuple[int, int]]:
    """The (start word, target) of each round: two different members of `playable`, drawn uniformly.

    `case` is the number in the case's input file, and `seed` is the user's seed, if there is one.
    """
    # Of random's methods, only random() is promised to give the same numbers in every Python version.
    uniform = random.Random(f"{case} {seed}").random
    count = len(playable)
    pairs = []
    for _ in range(rounds):
        target = int(uniform() * count)
        # Counting on from the target reaches every other word, but never the target itself.
        start = (target + 1 + int(uniform() * (count - 1))) % count
        pairs.append((playable[start], playable[target]))
    return pairs


def playable(vectors: NDArray[np.floating]) -> list[int]:
    """The rows of the words that can be a start word or a target, which are those that have a vector."""
    import numpy as np

    rows: list[int] = np.flatnonzero(vectors.any(axis=1)).tolist()
    return rows


def similarities(vectors: NDArray[np.floating], targets: Sequence[int]) -> Iterator[NDArray[np.float64]]:
    """For each target, yield every word's cosine with it. A word with no vector has the cosine 0.

    A friend's vectors have length 1 and are stored as float16, so float64 holds every partial sum of a dot
    product exactly. Equal vectors therefore tie, and every machine and BLAS gives the same replies.
    """
    import numpy as np

    def with_lengths(rows: NDArray[np.floating]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        exact_rows = rows.astype(np.float64)
        lengths = np.sqrt(np.einsum("ij,ij->i", exact_rows, exact_rows))
        lengths[lengths == 0] = 1
        return exact_rows, lengths

    for first_target in range(0, len(targets), _TARGETS_PER_BATCH):
        batch = list(targets[first_target : first_target + _TARGETS_PER_BATCH])
        target_vectors, target_lengths = with_lengths(vectors[batch])
        cosines = np.empty((len(batch), len(vectors)))
        for first_word in range(0, len(vectors), _WORDS_PER_BATCH):
            words = slice(first_word, first_word + _WORDS_PER_BATCH)
            word_vectors, word_lengths = with_lengths(vectors[words])
            cosines[:, words] = target_vectors @ word_vectors.T / np.outer(target_lengths, word_lengths)
        yield from cosines
