"""What one round's replies say about the target: one Gaussian, and from it a likelihood for every word.

The Gaussian is over our vector for the target, the friend's taste (see `friend`), and the similarities of the
best and the previous guess. docs/player.md derives the updates.
"""

from __future__ import annotations

from math import erfc
from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import to_array
from gissa_solutions.hotorcold.players.link import HOTTER_THAN_BEST, HOTTER_THAN_PREVIOUS

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats
    from gissa_solutions.hotorcold.players.friend import FriendModel

# The odds that a reply contradicts the model outright.
SURPRISE = 0.06
SWEEPS = 2
# A comparison that was expected by more deviations than this is not worth its cost.
FORESEEN = 1.5
# The cost of a block is cubic in its size.
MOST_REPLIES = 40


def _site_table() -> Floats:
    """For margins of -6 to 6 deviations, the Gaussian observation with the effect of "it is positive"."""
    margin = np.linspace(-6, 6, 241)
    chance = np.array([erfc(-z / 2**0.5) / 2 for z in margin])
    pull = np.exp(-(margin**2) / 2) / 2.5066 / (chance + SURPRISE)
    shrink = np.maximum(pull * (pull + margin), np.minimum(0.3 * pull, 0.05) + 1e-6)
    return np.array([pull / shrink, 1 / shrink - 1])


SITES = _site_table()


def sites(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Value and variance of the observations that stand in for learning that these are positive."""
    deviation = np.sqrt(variance)
    entries = SITES.take((mean / deviation * 20 + 120.5).astype(int), 1, mode="clip")
    return mean + deviation * entries[0], variance * entries[1]


def comparisons(replies: list[int]) -> tuple[list[int], list[int], int]:
    """The hotter and the colder side of each comparison that no other implies, and the new best.

    Place 0 is the best guess before these, place 1 the previous one, and the replies' guesses follow.
    """
    hotter, colder = [], []
    best = 0
    for place, reply in enumerate(replies, 2):
        if reply & HOTTER_THAN_BEST:
            hotter.append(place)
            colder.append(best)
            best = place
        elif reply & HOTTER_THAN_PREVIOUS:
            hotter += place, best
            colder += place - 1, place
        else:
            hotter.append(place - 1)
            colder.append(place)
    return hotter, colder, best


class Belief:
    def __init__(self, friend: FriendModel) -> None:
        self.friend = friend
        self.covariance = friend.prior_covariance.copy()
        self.misfit = np.zeros(friend.count, np.float32)
        self.change = self.covariance.copy()
        self.errors = np.zeros((2 * MOST_REPLIES + 2, friend.count), np.float32)

    def begin(self, start: int) -> None:
        friend = self.friend
        self.best = self.previous = start
        self.guessed: set[int] = set()
        self.hotter: list[int] = []
        self.colder: list[int] = []
        self.mean = friend.prior_mean.copy()
        self.covariance[:] = friend.prior_covariance
        # The inverse of the target's block of the covariance, kept up to date without inverting it.
        self.precision = np.diag(1 / friend.spread)
        # Minus twice the log likelihood of each word.
        self.misfit.fill(0)
        self.remember(*self.predict([start]), [0, 0])

    def predict(self, words: list[int]) -> tuple[Floats, Floats, Floats]:
        """The mean of these words' similarities, their covariance, and their covariance with the state."""
        width = self.friend.width
        rows = to_array(words)
        features = self.friend.features.take(rows, 0)
        cross = features @ self.covariance[width:]
        covariance = cross[:, width:] @ features.T
        covariance.ravel()[:: len(words) + 1] += self.friend.noise.take(rows)
        return features @ self.mean[width:], covariance, cross

    def remember(self, mean: Floats, covariance: Floats, cross: Floats, places: list[int]) -> None:
        """Make two of the predicted similarities the state's best and previous."""
        kept = to_array(places)
        cross[:, -2:] = covariance.take(kept, 1)
        self.covariance[-2:] = rows = cross.take(kept, 0)
        self.covariance[:, -2:] = rows.T
        self.mean[-2:] = mean.take(kept)

    def observe(self, guesses: list[int], replies: list[int]) -> None:
        """Take in the replies to a block of guesses."""
        self.guessed.update(guesses)
        self.misfit[to_array(guesses)] = np.inf
        if not replies:
            return
        # Of a long block's tail, keep only what it takes to know the best and the previous guess.
        records = [at for at in range(MOST_REPLIES, len(replies)) if replies[at] & HOTTER_THAN_BEST][-1:]
        hotter, colder, best = comparisons(replies[:MOST_REPLIES] + [replies[at] for at in records])
        guesses = guesses[:MOST_REPLIES] + [guesses[at] for at in records] + guesses[MOST_REPLIES:][-1:]

        words = [self.best, self.previous, *guesses]
        self.best, self.previous = words[best], words[-1]
        self.hotter += [words[place] for place in hotter]
        self.colder += [words[place] for place in colder]
        mean, covariance, cross = self.predict([self.friend.count, self.friend.count + 1, *guesses])
        self.remember(mean, covariance, cross, [best, len(words) - 1])
        identity = np.eye(len(words))
        gaps = identity.take(to_array(hotter), 0) - identity.take(to_array(colder), 0)
        margins = gaps @ mean / np.sqrt((gaps @ covariance * gaps).sum(1) + 1e-9)
        gaps = gaps[margins <= max(FORESEEN, margins.min())]
        self.condition(gaps @ mean, gaps @ covariance @ gaps.T, gaps @ cross)

    def condition(self, mean: Floats, covariance: Floats, cross: Floats) -> None:
        """Learn that some predicted quantities are all positive, by expectation propagation."""
        width = self.friend.width
        variances = covariance.diagonal() + 1e-9
        cavity, variance = mean, variances
        for _ in range(SWEEPS):
            value, noise = sites(cavity, variance)
            covariance.ravel()[:: len(mean) + 1] = variances + noise
            inverse = np.linalg.inv(covariance)
            pull = inverse @ (value - mean)
            left_out = 1 / inverse.diagonal()
            cavity, variance = value - pull * left_out, np.maximum(left_out - noise, 1e-6)

        # Were the target's vector x, the observations would be off by `lines @ (x, 1)`, in deviations.
        slope = cross[:, :width] @ self.precision
        whiten = np.linalg.inv(np.linalg.cholesky(covariance - slope @ cross[:, :width].T))
        offset = mean - value - slope @ self.mean[:width]
        lines = whiten @ np.concatenate((slope, offset[:, None]), 1)
        errors = np.matmul(lines.astype(np.float32), self.friend.columns, out=self.errors[: len(mean)])
        self.misfit += np.einsum("ij,ij->j", errors, errors, out=self.errors[-1])

        self.precision += lines[:, :width].T @ lines[:, :width]
        self.mean += pull @ cross
        self.covariance -= np.matmul(cross.T, inverse @ cross, out=self.change)
