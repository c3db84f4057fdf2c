"""Which words to guess next: those most likely to be right, or whose replies would say most."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import to_array, to_list

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats
    from gissa_solutions.hotorcold.players.belief import Belief

# The likeliest words stand for themselves, and the belief's Gaussian for all the others.
CONTENDERS = 128
# So many of them may be guessed, besides the probes.
FAVOURITES = 32
# The worth of a sure hit, where a reply that depends on the target alone is worth 1.
HIT = 18.0
# How much less a reply is worth when it can be foreseen.
BALANCE = 0.3


def likeliest(odds: Floats, count: int) -> list[int]:
    """The best `count` words not yet guessed, best first."""
    count = min(count, len(odds))
    words = np.argpartition(odds, -count)[-count:]
    words = words[np.argsort(-odds[words])]
    return to_list(words[odds[words] > -np.inf])


def gap_variances(covariance: Floats) -> Floats:
    """The variance of the difference of each pair."""
    variances = covariance.diagonal()
    differences: Floats = variances + variances[:, None] - 2 * covariance
    return differences


def most_telling(belief: Belief, odds: Floats, count: int) -> list[int]:
    """A chain of guesses, each the best mix of a chance to hit and a telling comparison with the last."""
    friend = belief.friend
    width = friend.width
    contenders = likeliest(odds, CONTENDERS)
    chances = np.exp(odds - odds[contenders[0]])
    chances = chances.take(to_array(contenders)) / chances.sum()
    favourites = contenders[:FAVOURITES]
    probes = [word for word in friend.probes if word not in belief.guessed and word not in favourites]
    words = [friend.count + 1, *favourites, *probes]  # the first stands for the previous guess
    hits = np.zeros(len(words))
    hits[1 : len(favourites) + 1] = HIT * chances[:FAVOURITES]

    # The words' similarities vary with who the target is, which is signal, and for other reasons.
    mean, covariance, cross = belief.predict(words)
    slope = cross[:, :width] @ belief.precision
    explained = slope @ cross[:, :width].T
    shifts = slope @ (friend.vectors.take(to_array(contenders), 0) - belief.mean[:width]).T
    shift = shifts @ chances
    signal = (1 - chances.sum()) * explained + shifts * chances @ shifts.T - np.outer(shift, shift)
    mean += shift
    foreseen = BALANCE * (mean - mean[:, None]) ** 2
    worth = gap_variances(signal) / (gap_variances(signal + covariance - explained) + foreseen + 1e-9)

    chosen = []
    last = 0
    for _ in range(min(count, len(words) - 1)):
        hits[last] = -np.inf
        last = (hits + worth[last]).argmax()
        chosen.append(words[last])
    return chosen
