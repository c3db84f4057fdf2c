"""What we assume about the friend, and what each finished round teaches about him."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.belief import sites

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.belief import Belief
    from gissa_solutions.hotorcold.players.tree import Floats

# Prior variances, for vectors of mean square length 1.
TARGET_NOISE = 0.5  # of the taste around its prediction, relative to the spread of the words
WEAK_AXES = 0.4  # that noise is relatively larger on the weaker axes, by this power
GUESS_NOISE = 0.035  # of a guess's similarity around its prediction
GUESS_POWER = 1.5
HABIT = 0.8  # of the part of the taste that all targets share
DISTORTION = 0.3  # of the map from the target's vector to the taste, relative to TARGET_NOISE
OWN_BIAS = 0.5  # the share of GUESS_NOISE that is the same for every target
NOISE_RATE = 0.003
EVEN = 0.0
GUESS_SHORT = 0.3
MAP_POWER = 0.1
PROBES = 64
PROBE_POWER = 1.0


class FriendModel:
    def __init__(self, words: list[bytes], vectors: Floats) -> None:
        self.letters = np.array(list(map(len, words)), np.float32) / 7
        vectors = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 0.05) ** EVEN
        self.count, self.width = count, width = vectors.shape
        self.vectors = vectors = vectors / (vectors**2).sum(1).mean() ** 0.5
        self.columns = vectors.T.copy()
        self.lengths = np.linalg.norm(vectors, axis=1) + 0.05
        self.spread = spread = (vectors**2).mean(0).astype(float) + 1e-5

        # A row a word: its vector and its own bias. Two more rows pick out the best and previous similarity.
        self.features = np.zeros((count + 2, width + 3))
        self.features[:count, :width] = vectors
        self.features[-2:, -2:] = np.eye(2)
        # Short vectors belong to the words that our sources know least about.
        self.noise = np.append(GUESS_NOISE / self.lengths**GUESS_POWER / self.letters**GUESS_SHORT, [0, 0])
        self.bias_variance = self.noise * OWN_BIAS

        self.map = np.diag((spread / 0.04) ** MAP_POWER)
        self.map_variance = np.diag(DISTORTION / width / spread)
        self.habit = np.zeros(width)
        self.habit_variance = np.diag(HABIT * spread)
        self.target_noise = np.diag(TARGET_NOISE * spread * (0.04 / spread) ** WEAK_AXES)
        self.probes = self.spread_out()
        self.set_prior()

    def spread_out(self) -> list[int]:
        """Words whose similarities say most: well known, extreme, and unlike each other."""
        worth = (self.vectors**2 @ self.spread**PROBE_POWER) / self.noise[:-2]
        probes = []
        for _ in range(min(PROBES, self.count // 4)):
            word = int(worth.argmax())
            probes.append(word)
            cosines = self.vectors[word] @ self.columns / self.lengths / self.lengths[word]
            worth *= 1 - np.maximum(cosines, 0) ** 2
            worth[word] = -1
        return probes

    def set_prior(self) -> None:
        """The Gaussian that a round starts from, over (target, taste, the constant 1, best, previous)."""
        width = self.width
        loadings = np.vstack([np.eye(width), self.map, np.zeros((3, width))])
        self.prior_covariance = loadings * self.spread @ loadings.T
        self.taste_noise = self.target_noise * (1 + self.map_variance.diagonal() @ self.spread)
        self.taste_noise += self.habit_variance
        self.prior_covariance[width:-3, width:-3] += self.taste_noise
        self.prior_mean = np.concatenate([np.zeros(width), self.habit, [1, 0, 0]])

    def learn(self, belief: Belief, target: int) -> None:
        """Knowing the target, credit what the round's taste did not fit to the habit, the map and the biases."""
        width = self.width
        vector = self.vectors[target]
        cross = belief.covariance[width:-3, :width]
        slope = cross @ belief.precision
        taste = belief.mean[width:-3] + slope @ (vector - belief.mean[:width])
        unsure = belief.covariance[width:-3, width:-3] - slope @ cross.T

        # Slope and curvature of the round's log likelihood in the expected taste.
        inverse = np.linalg.inv(self.taste_noise)
        pull = inverse @ (taste - self.map @ vector - self.habit)
        curvature = inverse - inverse @ unsure @ inverse
        self.habit += self.habit_variance @ pull
        self.habit_variance -= self.habit_variance @ curvature @ self.habit_variance
        leverage = self.map_variance @ vector
        step = self.target_noise @ pull
        self.map += np.outer(step, leverage)
        self.map_variance -= np.outer(leverage, leverage * (curvature * self.target_noise).sum() / width)
        if NOISE_RATE:
            self.target_noise += NOISE_RATE * (
                np.outer(step, step) - self.target_noise @ curvature @ self.target_noise
            )
        self.set_prior()

        hotter, colder = np.array(belief.hotter[:100], int), np.array(belief.colder[:100], int)
        gaps = self.features[hotter, :-2] - self.features[colder, :-2]
        mean = gaps @ np.append(taste, 1)
        variance = self.noise[hotter] + self.noise[colder] + (gaps[:, :-1] @ unsure * gaps[:, :-1]).sum(1)
        value, noise = sites(mean, variance)
        for words, sign in (hotter, 1), (colder, -1):
            gain = self.bias_variance[words] / (variance + noise + self.bias_variance[words])
            self.features[words, width] += sign * gain * (value - mean)
            self.bias_variance[words] *= 1 - gain
