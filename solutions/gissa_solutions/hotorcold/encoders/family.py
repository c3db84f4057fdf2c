"""Chooses each word's parent, and what each word should aim at given that its descendants inherit from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gissa_solutions.hotorcold.players.storage import INHERITED, NEAR

Matrix = NDArray[np.float32]
Numbers = NDArray[np.intp]

# A bit spent on naming a parent has to shrink the correction by as much as it would if spent on the
# correction, which is spread over about this many axes.
_AXES = 60
# The energy that no parent removes, since the parent is itself stored with an error.
_FLOOR = 0.1


@dataclass(frozen=True)
class Family:
    parents: Numbers
    """A word with no parent names itself."""
    generations: list[Numbers]
    """The words by their number of ancestors."""

    def inherited(self, rows: Matrix) -> Matrix:
        has_parent = self.parents != np.arange(len(self.parents))
        shares: Matrix = rows[self.parents] * (has_parent * np.float32(INHERITED))[:, None]
        return shares

    def aims(self, stems: Matrix) -> tuple[Matrix, Matrix]:
        """Each word's best vector to store, and the weight of its error: belief propagation up the tree.

        A child mends about half of what it inherits wrongly, which is the `1 +` below.
        """
        sums, weights = stems.copy(), np.ones(len(stems), np.float32)
        for children in reversed(self.generations[1:]):
            passed_on = weights[children] / (1 + weights[children])
            pulls = sums[children] * (INHERITED * passed_on / weights[children])[:, None]
            np.add.at(sums, self.parents[children], pulls)
            np.add.at(weights, self.parents[children], INHERITED**2 * passed_on)
        return sums / weights[:, None], weights


def grow_family(stems: Matrix, far_parents: bool) -> Family:
    """Prim's algorithm, on the bits that a word would cost as another's child."""
    count = len(stems)
    distance = np.abs(np.arange(-count, count + 1)).clip(1)
    bits = np.where(
        distance <= NEAR, 1.5 + 1.5 * np.log2(distance), np.log2(count) + 1 if far_parents else 999
    )
    surcharge = (4 ** (bits / _AXES)).astype(np.float32)
    energies = (stems**2).sum(axis=1)
    alone = energies + np.float32(_FLOOR)
    columns = np.ascontiguousarray(stems.T * np.float32(-2 * INHERITED))

    costs = alone * np.float32(4 ** (4 / _AXES))
    placed = np.zeros(count, np.float32)  # infinite once placed
    parents, depths = np.arange(count), np.zeros(count, np.intp)
    for _ in range(count):
        word = int((costs / alone + placed).argmin())
        placed[word] = np.inf
        depths[word] = depths[parents[word]] + (parents[word] != word)
        offers = stems[word] @ columns + alone + INHERITED**2 * energies[word]
        offers = offers * surcharge[count - word : 2 * count - word] + placed
        better = np.flatnonzero(offers < costs)
        costs[better], parents[better] = offers[better], word
    return Family(parents, [np.flatnonzero(depths == depth) for depth in range(depths.max() + 1)])


def fit_endings(vectors: Matrix, classes: Numbers, family: Family) -> Matrix:
    """The endings' vectors that leave the least to correct, by ridge regression."""
    members = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    design = members - family.inherited(members)
    gram = design.T @ design + 3 * np.eye(design.shape[1])
    return np.linalg.solve(gram, design.T @ (vectors - family.inherited(vectors))).astype(np.float32)
