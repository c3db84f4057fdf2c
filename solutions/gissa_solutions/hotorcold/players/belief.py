"""What one round's replies say about the target: one Gaussian, and from it a likelihood for every word.

The friend's similarity of the target and a guess is modelled as `taste . features[guess] + noise`, where the
taste is a noisy linear image of our vector for the target. The Gaussian is over that vector, the taste, and the
similarities of the best and the previous guess. docs/player.md derives the updates.
"""

from __future__ import annotations

from math import erfc
from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.link import HOTTER_THAN_BEST, HOTTER_THAN_PREVIOUS

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.friend import FriendModel
    from gissa_solutions.hotorcold.players.tree import Floats

# The chance that a reply contradicts the model outright.
SURPRISE = 0.01
SWEEPS = 2
# The cost of a block is cubic in its size.
MOST_REPLIES = 48


def _site_table() -> Floats:
    """For a margin of -6 to 6 deviations: the Gaussian observation that has the effect of "it is positive"."""
    margin = np.linspace(-6, 6, 241)
    pull = np.exp(-(margin**2) / 2) / 2.5066 / (np.array([erfc(-z / 2**0.5) / 2 for z in margin]) + SURPRISE)
    shrink = np.maximum(pull * (pull + margin), np.minimum(0.3 * pull, 0.05) + 1e-6)
    return np.array([pull / shrink, 1 / shrink - 1])


SITES = _site_table()


def sites(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Value and variance of the observations that stand in for learning that these quantities are positive."""
    deviation = np.sqrt(variance)
    shift, ratio = SITES.take((mean / deviation * 20 + 120.5).astype(int), 1, mode="clip")
    return mean + deviation * shift, variance * ratio


class Belief:
    def __init__(self, friend: FriendModel, start: int) -> None:
        self.friend = friend
        self.best = self.previous = start
        self.hotter: list[int] = []
        self.colder: list[int] = []
        self.mean = friend.prior_mean.copy()
        self.covariance = friend.prior_covariance.copy()
        # The inverse of the target's block of the covariance, kept up to date without inverting it.
        self.precision = np.diag(1 / friend.spread)
        self.misfit = np.zeros(friend.count, np.float32)
        self.remember(*self.predict([start]), [0, 0])

    def predict(self, words: list[int]) -> tuple[Floats, Floats, Floats]:
        """The mean of these words' similarities, their covariance, and their covariance with the state."""
        width = self.friend.width
        features = self.friend.features.take(words, 0)
        cross = features @ self.covariance[width:]
        covariance = cross[:, width:] @ features.T
        covariance.flat[:: len(words) + 1] += self.friend.noise.take(words)
        return features @ self.mean[width:], covariance, cross

    def remember(self, mean: Floats, covariance: Floats, cross: Floats, kept: list[int]) -> None:
        """Make two of the predicted similarities the state's best and previous."""
        cross[:, -2:] = covariance.take(kept, 1)
        self.covariance[-2:] = rows = cross.take(kept, 0)
        self.covariance[:, -2:] = rows.T
        self.mean[-2:] = mean.take(kept)

    def observe(self, guesses: list[int], replies: list[int]) -> None:
        """Take in a block of replies at once, by expectation propagation."""
        self.misfit[guesses] = np.inf
        if not replies:
            return
        if len(replies) > MOST_REPLIES:
            # Of the rest, keep only what it takes to know the best and the previous guess.
            kept = [at for at, reply in enumerate(replies) if at < MOST_REPLIES or reply & HOTTER_THAN_BEST]
            guesses, replies = [guesses[at] for at in kept] + guesses[-1:], [replies[at] for at in kept]
        friend = self.friend
        width = friend.width
        best, previous = 0, 1
        hotter, colder = [], []
        for place, reply in enumerate(replies, 2):
            # Only the comparisons that the other half of the reply does not imply.
            if reply & HOTTER_THAN_BEST:
                hotter.append(place)
                colder.append(best)
                best = place
            elif reply & HOTTER_THAN_PREVIOUS:
                hotter += place, best
                colder += previous, place
            else:
                hotter.append(previous)
                colder.append(place)
            previous = place
        previous = len(guesses) + 1
        words = [self.best, self.previous, *guesses]
        self.best, self.previous = words[best], words[previous]
        self.hotter += [words[place] for place in hotter]
        self.colder += [words[place] for place in colder]

        mean, covariance, cross = self.predict([friend.count, friend.count + 1, *guesses])
        self.remember(mean, covariance, cross, [best, previous])
        identity = np.eye(len(mean))
        gaps = identity.take(hotter, 0) - identity.take(colder, 0)
        mean, covariance, cross = gaps @ mean, gaps @ covariance @ gaps.T, gaps @ cross

        cavity, variance = mean, covariance.diagonal() + 1e-9
        for _ in range(SWEEPS):
            value, noise = sites(cavity, variance)
            total = covariance + np.diag(noise)
            inverse = np.linalg.inv(total)
            pull = inverse @ (value - mean)
            left_out = 1 / inverse.diagonal()
            cavity, variance = value - pull * left_out, np.maximum(left_out - noise, 1e-6)

        # Were the target's vector x, the observations would be off by `offset - slope @ x`, in deviations.
        slope = cross[:, :width] @ self.precision
        whiten = np.linalg.inv(np.linalg.cholesky(total - slope @ cross[:, :width].T))
        offset = whiten @ (value - mean + slope @ self.mean[:width])
        slope = whiten @ slope
        errors = slope.astype(np.float32) @ friend.columns
        errors -= offset.astype(np.float32)[:, None]
        self.misfit += np.einsum("ij,ij->j", errors, errors)

        self.precision += slope.T @ slope
        self.mean += pull @ cross
        self.covariance -= cross.T @ (inverse @ cross)
