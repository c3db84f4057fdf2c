"""The variations on its player that the write-up measures and rejects. Only the benchmark plays them."""

import numpy as np

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.encoders.product import Vectors, principal_components
from gissa_solutions.hotorcold.players.writeup import ACTIVE_WORDS, NO_VECTOR_PENALTY, PenaltyRanking

_CUTS_BETWEEN_PRUNINGS = 10
# The levels of scalar quantisation reach this many standard deviations to either side of the mean.
_LEVEL_RANGE_DEVIATIONS = 2.5


def hinge_penalty(margins: Vectors) -> Vectors:
    """A word pays its distance from each cut that it is on the wrong side of."""
    return np.maximum(-margins, 0)


def hard_penalty(margins: Vectors) -> Vectors:
    """A word pays 1 for each cut that it is on the wrong side of."""
    return (margins < 0).astype(np.float32)


class PrunedRanking(PenaltyRanking):
    """Regularly drops the worse half of the candidates for good, until only the active words are left.

    The dropped words are guessed last, in the order that they had when they were dropped.
    """

    def __init__(self, vectors: Vectors) -> None:
        super().__init__(vectors)
        self.candidate_count = len(vectors)
        self.cut_count = 0

    def add_cut(self, cut: Vectors) -> None:
        super().add_cut(cut)
        self.cut_count += 1
        if self.cut_count % _CUTS_BETWEEN_PRUNINGS == 0 and self.candidate_count > ACTIVE_WORDS:
            self.refresh()
            self.candidate_count = max(self.candidate_count // 2, ACTIVE_WORDS)
            dropped = np.argsort(self.totals, kind="stable")[self.candidate_count :]
            # These penalties differ so much that no later cut changes their order.
            self.totals[dropped] += NO_VECTOR_PENALTY * np.arange(1, len(dropped) + 1)
            self.refresh()


def scalar_storage(vectors: Vectors, width: int, bits: int) -> Vectors:
    """The vectors after PCA to `width` axes, with each number rounded to one of 2**bits even levels."""
    has_vector = vectors.any(axis=1)
    reduced = principal_components(unit(vectors[has_vector]), width)
    levels_per_side = 2 ** (bits - 1)
    step = _LEVEL_RANGE_DEVIATIONS * reduced.std(axis=0) / levels_per_side + 1e-9
    levels = np.floor(reduced / step).clip(-levels_per_side, levels_per_side - 1)
    stored = np.zeros((len(vectors), width), np.float32)
    stored[has_vector] = (levels + 0.5) * step
    return unit(stored)
