"""What we assume about the friend, and what each finished round teaches about him.

taste = map @ target's vector + habit + target noise
similarity of a guess = taste @ its features + its bias + guess noise
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import to_array
from gissa_solutions.hotorcold.players.belief import sites

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats
    from gissa_solutions.hotorcold.players.belief import Belief

# Prior variances, for vectors of mean square length 1.
TARGET_NOISE = 0.11  # times each axis's deviation
HABIT = 1.6  # times each axis's variance
DISTORTION = 0.27  # of the map, as a share of the target noise
GUESS_NOISE = 0.04
OWN_BIAS = 0.35  # of a word's bias, as a share of its guess noise
OWN_FEATURES = 0.6  # of its features, likewise
# How far a round moves the target noise towards what it saw.
NOISE_RATE = 0.003
PROBES = 64
# Words' own corrections are learnt from a round's first comparisons, which are the telling ones.
LESSONS = 80


class FriendModel:
    def __init__(self, words: list[bytes], vectors: Floats) -> None:
        self.count, self.width = count, width = vectors.shape
        self.vectors = vectors = vectors / ((vectors**2).sum(1).mean() + 1e-9) ** 0.5
        self.columns = np.vstack([vectors.T, np.ones(count, np.float32)]).copy()
        self.lengths = np.linalg.norm(vectors, axis=1) + 0.05
        self.letters = to_array(list(map(len, words))).astype(np.float32) / 7
        self.spread = spread = (vectors**2).mean(0).astype(float) + 1e-5
        deviations = spread**0.5

        # A row a word: its features and its bias. Two more rows pick out the best and previous similarity.
        self.features = np.zeros((count + 2, width + 3))
        self.features[:count, :width] = vectors
        self.features[-2:, -2:] = np.eye(2)
        # Short vectors, and short words, are those that our sources know least about.
        self.noise = np.append(GUESS_NOISE / self.lengths**0.5 / self.letters**0.85, [0, 0])
        shares = np.append(OWN_FEATURES / deviations / deviations.sum(), OWN_BIAS)
        self.feature_variances = np.outer(self.noise, shares)

        self.map = np.eye(width)
        self.map_variance = np.diag(DISTORTION / width / spread)
        self.habit = np.zeros(width)
        self.habit_variance = np.diag(HABIT * spread)
        self.target_noise = np.diag(TARGET_NOISE * deviations)
        self.probes = self.spread_out()
        self.set_prior()

    def cosines(self, word: int) -> Floats:
        cosines: Floats = self.vectors[word] / self.lengths[word] @ self.columns[:-1]
        cosines /= self.lengths
        return cosines

    def spread_out(self) -> list[int]:
        """Words whose similarities say most: well known, extreme, and unlike each other."""
        worth = self.lengths**2 / self.noise[:-2]
        probes = []
        for _ in range(min(PROBES, self.count // 4)):
            word = int(worth.argmax())
            probes.append(word)
            worth *= 1 - np.maximum(self.cosines(word), 0) ** 2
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
        width = self.width
        vector = self.vectors[target]
        # The round's taste, now that the target is known.
        cross = belief.covariance[width:-3, :width]
        slope = cross @ belief.precision
        taste = belief.mean[width:-3] + slope @ (vector - belief.mean[:width])
        doubt = belief.covariance[width:-3, width:-3] - slope @ cross.T
        self.learn_taste(vector, taste, doubt)
        self.learn_words(belief.hotter[:LESSONS], belief.colder[:LESSONS], taste, doubt)

    def learn_taste(self, vector: Floats, taste: Floats, doubt: Floats) -> None:
        """Share out the surprise in the taste among habit, map and noise, by how unsure each is."""
        # Slope and curvature of the round's log likelihood in the expected taste.
        inverse = np.linalg.inv(self.taste_noise)
        pull = inverse @ (taste - self.map @ vector - self.habit)
        curvature = inverse - inverse @ doubt @ inverse
        self.habit += self.habit_variance @ pull
        self.habit_variance -= self.habit_variance @ curvature @ self.habit_variance
        leverage = self.map_variance @ vector
        step = self.target_noise @ pull
        self.map += np.outer(step, leverage)
        self.map_variance -= np.outer(leverage, leverage * (curvature * self.target_noise).sum() / self.width)
        expected = self.target_noise @ curvature @ self.target_noise
        self.target_noise += NOISE_RATE * (np.outer(step, step) - expected)
        self.set_prior()

    def learn_words(self, hotter: list[int], colder: list[int], taste: Floats, doubt: Floats) -> None:
        """Correct the features and biases of the words compared, by a Kalman step with diagonal variances."""
        pairs = to_array(hotter + colder).reshape(2, -1)
        gaps = self.features[pairs[0], :-2] - self.features[pairs[1], :-2]
        mean = gaps @ np.append(taste, 1)
        variance = self.noise[pairs].sum(0) + (gaps[:, :-1] @ doubt * gaps[:, :-1]).sum(1)
        value, noise = sites(mean, variance)
        # What the habit explains is the same in every round, and so belongs to the bias.
        inputs = np.append(taste - self.habit, 1)
        for words, sign in zip(pairs, (1, -1)):
            leverages = self.feature_variances[words] * inputs
            gains = leverages / (variance + noise + leverages @ inputs)[:, None]
            steps = gains * (sign * (value - mean))[:, None]
            steps[:, -1] -= steps[:, :-1] @ self.habit
            self.features[words, :-2] += steps
            self.feature_variances[words] -= gains * leverages
