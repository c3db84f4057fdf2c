"""Which words to guess next: those most likely to be right, or whose replies would say most."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.belief import Belief
    from gissa_solutions.hotorcold.players.tree import Floats

CONTENDERS = 128
FAVOURITES = 32
HIT = 14.0
BALANCE = 0.6
SHARP = 1.0
MASS = 1.0


def likeliest(odds: Floats, count: int) -> list[int]:
    """The best `count` words not yet guessed, best first."""
    count = min(count, len(odds))
    words = np.argpartition(odds, -count)[-count:]
    words = words[np.argsort(-odds[words])]
    chosen: list[int] = words[odds[words] > -np.inf].tolist()
    return chosen


def gaps(covariance: Floats) -> Floats:
    """The variance of the difference of each pair."""
    variances = covariance.diagonal()
    differences: Floats = variances + variances[:, None] - 2 * covariance
    return differences


def most_telling(belief: Belief, odds: Floats, count: int) -> list[int]:
    friend = belief.friend
    width = friend.width
    contenders = likeliest(odds, CONTENDERS)
    chances = np.exp((odds - odds[contenders[0]]) * SHARP)
    chances = chances.take(contenders) / chances.sum()
    favourites = contenders[:FAVOURITES]
    probes = [word for word in friend.probes if belief.misfit[word] < np.inf and word not in favourites]
    words = [friend.count + 1, *favourites, *probes]
    hits = np.zeros(len(words))
    hits[1 : len(favourites) + 1] = HIT * chances[:FAVOURITES]

    mean, covariance, cross = belief.predict(words)
    slope = cross[:, :width] @ belief.precision
    explained = slope @ cross[:, :width].T
    noise = covariance - explained
    mass = chances.sum() ** MASS
    chances *= mass / chances.sum()
    shifts = slope @ (friend.vectors.take(contenders, 0) - belief.mean[:width]).T
    shift = shifts @ chances
    signal = (1 - mass) * explained + shifts * chances @ shifts.T - np.outer(shift, shift)
    mean += shift
    total = signal + noise

    spread = gaps(total) + 1e-9
    worth = gaps(signal) / spread / (1 + BALANCE * (mean - mean[:, None]) ** 2 / spread)
    chosen = []
    last = 0
    for _ in range(min(count, len(words) - 1)):
        hits[last] = -np.inf
        last = (hits + worth[last]).argmax()
        chosen.append(words[last])
    return chosen
