"""What the default player believes about the friend and the target, and how replies change that belief.

Each word has D *features*: the numbers of its stored vector, and last its *bias*, which says how close the
friend finds the word to everything. The friend is modelled as

    query      = metric @ features[target] + offset + query noise
    similarity = query @ features[guess] + guess noise

The *query* (D numbers) is the direction in which guesses get hotter in this round. The *metric* (D x D) says
which axes this friend cares about, and starts as the identity. The *offset* (D) is the part of the query that
is the same for every target. Its last entry is about 1, so a word's bias is added to its similarity. The
*query noise* is the error in our vector for the target, which all replies of a round share. The *guess noise*
is the error in our vector for the guess.

- `FriendModel` holds these parameters for the whole game, and learns them from finished rounds.
- `Posterior` is one round's Gaussian belief about the query.
- `Uncertainty` holds the matrices that turn that belief into odds for each word.

A *precision* is the inverse of a covariance matrix. It is the handy form here, because independent pieces of
evidence add their precisions. A round's *chain* is its start word and then its guesses, each of which was
compared with the one before it. In the shapes below, W is the number of words.
"""

from __future__ import annotations

from math import sqrt, tanh
from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import SharedFloats, float_items, row_dots, to_array, to_floats
from gissa_solutions.hotorcold.players.link import HOTTER

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats, Integers

# The prior. All variances are for vectors that are scaled to a mean squared length of 1.

# The variance of the query noise, summed over the axes.
QUERY_NOISE = 0.32
# Each axis's share of the query noise is proportional to the axis's variance raised to this power.
QUERY_NOISE_POWER = 0.85
# The variance of each entry of the offset, as a multiple of that axis's variance.
OFFSET_VARIANCE = 1.1
# The variance of the metric's entries: how far it may be from the identity.
METRIC_VARIANCE = 0.23
# The variance of the logarithm of the metric's overall scale.
METRIC_SCALE_VARIANCE = 0.17
# The further variance of each entry on the metric's diagonal.
METRIC_DIAGONAL_VARIANCE = 0.03
# The variance of the offset's scale from one round to the next.
OFFSET_SCALE_NOISE = 0.0088
# The variance of the weight that the query gives to a word's bias, from one round to the next.
BIAS_WEIGHT_NOISE = 0.097
# The variance of that weight from one friend to another.
BIAS_WEIGHT_VARIANCE = 0.32
# The part of the guess noise that is particular to a pair of guess and target, and so cannot be learnt.
PAIR_NOISE = 0.049
# The part of the guess noise that is due to a word's unknown bias. It shrinks as the word is learnt.
BIAS_VARIANCE = 0.032
# The part of the guess noise that is due to errors in a word's vector. It shrinks too.
VECTOR_VARIANCE = 0.028
# Short words often mean something else to the friend, so noise falls as this power of the number of letters.
SHORT_WORD_POWER = 0.29

# Learning from a finished round.

# How far one round moves the shape of the query noise's covariance towards what the round showed.
NOISE_SHAPE_RATE = 0.013
# How far one round moves its overall size.
NOISE_SIZE_RATE = 0.054
# Both rates have halved after this many updates.
RATE_HALVING_UPDATES = 140.0
# Similarity is symmetric, so this share of a change to the metric is also made to its transpose.
METRIC_SYMMETRY = 0.74
# A word's vector is corrected along each axis in inverse proportion to this power of the axis's variance.
VECTOR_STEP_POWER = 0.15
# The share of a comparison's information that reduces the variance of a word's bias.
BIAS_INFORMATION_SHARE = 0.36
# The share that reduces the variance of a word's vector.
VECTOR_INFORMATION_SHARE = 0.036

# Updating the belief within a round.

# The variance of an ordinary word's similarity, as a share of that of the average probe.
ORDINARY_WORD_SIGNAL = 0.27

# Constants that are not tuned.

# If a normal variable's mean is z deviations above 0, its expected sign is about tanh(PROBIT_SLOPE * z).
PROBIT_SLOPE = 0.8
# No reply is expected more firmly than this, so that a block of surprises cannot throw the mean far off.
_MAX_CONFIDENCE = 0.96
# This is added to each vector's length, so that dividing by a length is safe.
_LENGTH_FLOOR = 0.05
# This share of the mean variance is added to each axis's variance, for the same reason.
_AXIS_VARIANCE_FLOOR = 0.2
# `Posterior.update_mean` takes this many steps towards the exact mean.
_DESCENT_STEPS = 2


def reply_signs(replies: bytes) -> list[float]:
    """+1 for each guess that was hotter than the previous guess, and -1 for each that was colder."""
    return [2.0 * (letter == HOTTER) - 1 for letter in replies[::2]]


class FriendModel:
    """The estimates of the friend's parameters, each with a variance that says how far it may still move."""

    def __init__(self, words: list[bytes], vectors: Floats) -> None:
        self.word_count, width = vectors.shape
        features = np.zeros((self.word_count, width + 1), np.float32)
        features[:, :width] = vectors / (row_dots(vectors, vectors).mean() + 1e-9) ** 0.5
        variances = (features**2).mean(0) + 1e-6
        self.features = features  # W x D
        self.axis_variances = variances  # D
        self.lengths = (
            row_dots(features, features) ** 0.5 + _LENGTH_FLOOR
        )  # W lengths of vectors, not of words

        # What we know about each word. Its noisiness is its guess noise relative to a typical word's.
        letter_counts = to_array(list(map(len, words))).astype(np.float32)
        self.noisiness = (letter_counts / letter_counts.mean()) ** -SHORT_WORD_POWER  # W
        self.pair_noise = SharedFloats(PAIR_NOISE * self.noisiness)
        self.bias_variances = SharedFloats(BIAS_VARIANCE * self.noisiness)
        self.vector_variances = SharedFloats(VECTOR_VARIANCE * self.noisiness)
        self.guess_noise = SharedFloats(self.noisiness)  # The sum of those three; see `_derive_prior`.
        self.axis_step_sizes = variances**-VECTOR_STEP_POWER  # D
        self.axis_step_sizes[-1] = 0
        self.axis_step_sizes /= self.axis_step_sizes.dot(variances)

        # What we know about the query. Index -1 is the bias, which has priors of its own.
        noise_shares = variances**QUERY_NOISE_POWER
        self.query_noise = np.diag(QUERY_NOISE * noise_shares / noise_shares.sum())  # D x D
        self.query_noise[-1, -1] = BIAS_WEIGHT_NOISE
        self.offset = np.zeros(width + 1, np.float32)
        self.offset[-1] = 1
        self.offset_covariance = np.diag(OFFSET_VARIANCE * variances)
        self.offset_covariance[-1, -1] = BIAS_WEIGHT_VARIANCE
        self.metric = np.diag(1 - self.offset)  # The identity, except that the target's bias has no effect.
        self.metric_covariance = np.diag(METRIC_VARIANCE / width / (variances + _AXIS_VARIANCE_FLOOR / width))
        self.metric_scale_variance = METRIC_SCALE_VARIANCE
        self.metric_diagonal_variances = np.full_like(variances, METRIC_DIAGONAL_VARIANCE)
        self.metric_updates = 0

        # Large temporary arrays are slow under PyPy, so results are written into these buffers.
        self.scratch = np.empty((2, *features.shape), np.float32)
        self.matrix_buffer = self.metric.copy()
        self.mask_buffer = np.zeros(self.word_count, np.float32)
        self._derive_prior()

    def _derive_prior(self) -> None:
        """Compute what each round starts from: the precision of the query, and each word's guess noise."""
        # Our doubts about the metric and the offset act as further query noise.
        noise = self.query_noise * (1 + self.metric_covariance.diagonal().dot(self.axis_variances))
        noise += self.offset_covariance + OFFSET_SCALE_NOISE * self.offset[:, None] * self.offset
        self.precision_given_target = np.linalg.inv(noise)
        # While the target is unknown, the query also varies as much as the words do.
        spread_of_targets = (self.metric * self.axis_variances).dot(self.metric.T)
        self.prior_precision = np.linalg.inv(noise + spread_of_targets)

        self.bias_weight_squared = float(self.offset[-1] ** 2 + self.offset_covariance[-1, -1])
        guess_noise = np.multiply(
            self.bias_variances.values, self.bias_weight_squared, self.guess_noise.values
        )
        guess_noise += self.pair_noise.values
        guess_noise += self.vector_variances.values

    def borrow_features(self, words: Integers) -> tuple[Floats, Floats]:
        """A copy of these words' features, and a spare array of its shape. The next call reuses both."""
        if len(words) > self.scratch.shape[1]:
            self.scratch = np.empty((2, len(words), self.features.shape[1]), np.float32)
        buffers = self.scratch[:, : len(words)]
        return self.features.take(words, 0, buffers[0], "clip"), buffers[1]

    def learn_metric(self, target_features: Floats, query_error: Floats, reply_precision: Floats) -> None:
        """Update the offset, the metric and the query noise from a finished round.

        `query_error` is the round's estimated query minus the query that the model predicts for its target.
        Each parameter takes a Kalman step: it moves along the gradient of the log likelihood in proportion
        to its variance, and the variance then shrinks.
        """
        # The gradient and the curvature of the round's log likelihood, with respect to the predicted query.
        precision = self.precision_given_target
        gradient = precision.dot(query_error)
        curvature = precision - precision.dot(np.linalg.solve(precision + reply_precision, precision))
        # A round that is far more surprising than usual is an outlier, and counts less.
        gradient /= max(1, float(gradient.dot(query_error)) / len(query_error)) ** 0.5

        self.offset = self.offset + self.offset_covariance.dot(gradient)
        self.offset_covariance -= self.offset_covariance.dot(curvature).dot(self.offset_covariance)

        # The metric moves in three ways. First its overall scale changes, then its diagonal.
        predicted = self.metric.dot(target_features)
        scale_information = float(predicted.dot(curvature).dot(predicted))
        self.metric_scale_variance /= 1 + self.metric_scale_variance * scale_information
        self.metric *= np.exp(np.tanh(self.metric_scale_variance * predicted.dot(gradient)))
        diagonal_variances = self.metric_diagonal_variances
        diagonal_variances /= (
            1 + diagonal_variances * target_features * target_features * curvature.diagonal()
        )
        self.metric += np.diag(diagonal_variances * target_features * gradient)

        # Last, the whole matrix takes a rank-one step, damped so that an extreme target cannot overshoot.
        kalman_gain = self.metric_covariance.dot(target_features)
        kalman_gain /= 1 + 2 * float(kalman_gain.dot(target_features))
        estimated_noise = self.query_noise.dot(gradient)
        change = estimated_noise[:, None] * kalman_gain
        self.metric += change + METRIC_SYMMETRY * change.T
        # A short round measures only some of the query's axes, and reduces the variance by that share.
        measured = self.query_noise.dot(curvature)
        measured_axes = float(measured.trace())
        self.metric_covariance -= kalman_gain[:, None] * (kalman_gain * (measured_axes / len(query_error)))

        # The query noise takes a step of online expectation maximisation, in shape and then in size.
        rate = 1 / (1 + self.metric_updates / RATE_HALVING_UPDATES)
        shape_error = estimated_noise[:, None] * estimated_noise - measured.dot(self.query_noise)
        self.query_noise += rate * NOISE_SHAPE_RATE * shape_error
        size_error = (estimated_noise.dot(gradient) - measured_axes) / (measured_axes + 1)
        self.query_noise *= np.exp(rate * NOISE_SIZE_RATE * np.tanh(size_error))

        self.metric_updates += 1
        self._derive_prior()

    def learn_words(self, chain: list[int], signs: list[float], query: Floats) -> None:
        """Correct the vector and the bias of each word that a finished round compared, by a Kalman step.

        A word that was hotter than expected moves towards the query. The same features stand for the word
        when it is the target, so that role is learnt too.
        """
        rows = to_array(chain)
        features, spare = self.borrow_features(rows)
        similarities = float_items(features.dot(query))
        noise = self.guess_noise.items

        # Each word is the later side of one comparison and the earlier side of the next. It sums their
        # gradients and their Fisher information.
        gradients = [0.0] * len(chain)
        informations = [0.0] * len(chain)
        for earlier, sign in enumerate(signs):
            later = earlier + 1
            slope = PROBIT_SLOPE / sqrt(noise[chain[earlier]] + noise[chain[later]])
            expected_sign = tanh(slope * (similarities[later] - similarities[earlier]))
            gradients[later] = slope * (sign - expected_sign)
            gradients[earlier] -= gradients[later]
            informations[later] = slope * slope * (1 - expected_sign * expected_sign)
            informations[earlier] += informations[later]

        # A word moves in two directions: row 0 corrects its vector, and row 1 its bias. Any effect along
        # the offset is the same in every round, so it is left to the bias and cancelled in row 0.
        target_part = query - self.offset
        vector_step = self.axis_step_sizes * target_part
        directions = np.zeros((2, len(query)), np.float32)
        directions[0] = vector_step
        bias_weight = float(query[-1])
        offset_effect = float(vector_step.dot(self.offset))
        directions[0, -1] = -offset_effect * float(self.offset[-1]) / self.bias_weight_squared
        directions[1, -1] = bias_weight
        vector_effect, bias_effect = float_items(directions.dot(query))
        vector_share = VECTOR_INFORMATION_SHARE * float(vector_step.dot(target_part))
        bias_share = BIAS_INFORMATION_SHARE * bias_weight * bias_weight

        vector_variances, bias_variances = self.vector_variances.items, self.bias_variances.items
        steps = []  # For each word, how far it moves in the two directions.
        for word, gradient, information in zip(chain, gradients, informations):
            vector_variance, bias_variance = vector_variances[word], bias_variances[word]
            # A word's sensitivity is how far one unit of gradient moves its similarity. It damps the step.
            sensitivity = vector_variance * vector_effect + bias_variance * bias_effect
            step = gradient / (1 + abs(sensitivity) * information / 2)
            steps.append(vector_variance * step)
            steps.append(bias_variance * step)
            # The word is now better known, so its guess noise shrinks.
            vector_variance /= 1 + vector_variance * information * vector_share
            bias_variance /= 1 + bias_variance * information * bias_share
            vector_variances[word], bias_variances[word] = vector_variance, bias_variance
            noise[word] = (
                self.pair_noise.items[word] + self.bias_weight_squared * bias_variance + vector_variance
            )
        features += to_floats(steps).reshape(-1, 2).dot(directions, spare)
        self.features[rows] = features


class Posterior:
    """One round's Gaussian belief about the query.

    The replies are summed up in a precision matrix and an information vector. The mean of the query is
    `model.offset + mean_shift`, where

        (model.prior_precision + precision) @ mean_shift = information

    Only the comparisons with the previous guess are used here. `Ranker` uses those with the best guess.
    """

    def __init__(self, model: FriendModel, start_word: int) -> None:
        self.model = model
        self.chain = [start_word]
        self.replies = b""
        # Adding this mask to the words' scores excludes the guessed words, whose entry is minus infinity.
        self.guessed_mask = model.mask_buffer
        self.guessed_mask.fill(0)
        self.precision = np.zeros(model.metric.shape, np.float32)  # D x D
        self.information, self.mean_shift = np.zeros((2, len(model.offset)), np.float32)  # D each

    def mean_query(self) -> Floats:
        return self.model.offset + self.mean_shift

    def observe(self, guesses: list[int], replies: bytes, covariance: Floats) -> list[float]:
        """Add a block of replies to the precision and the information. Call `update_mean` afterwards.

        A reply is the sign of `query @ (guess - previous guess) + noise`, which is not linear in the query.
        So it is replaced by its best linear approximation under the current mean and `covariance`
        (statistical linearisation). A block of any size then takes one matrix product.

        Returns the guesses' residuals: how much hotter than expected each one was.
        """
        model = self.model
        chain = self.chain[-1:] + guesses
        self.chain += guesses
        self.replies += replies
        rows = to_array(chain)
        self.guessed_mask.put(rows[1:], -np.inf)
        features, spare = model.borrow_features(rows)
        differences = np.subtract(features[1:], features[:-1], spare[1:])  # guesses x D
        spare = features[1:]  # The features are not needed again, so their buffer is free.
        expected_rises = float_items(differences.dot(self.mean_query()))
        rise_variances = float_items(row_dots(differences.dot(covariance, spare), differences))

        noise = model.guess_noise.items
        precisions, residuals = [], []
        for at, sign in enumerate(reply_signs(replies)):
            # Predict the reply, as a number between -1 (surely colder) and +1 (surely hotter).
            slope = PROBIT_SLOPE / sqrt(rise_variances[at] + noise[chain[at]] + noise[chain[at + 1]])
            expected_sign = _MAX_CONFIDENCE * tanh(slope * expected_rises[at])
            # The reply adds precision along its difference: the most if it could have gone either way. It
            # also pulls the mean that way, by how far it was from the prediction.
            derivative = slope * (1 - expected_sign * expected_sign)
            weight = slope / (1 - slope * derivative * rise_variances[at])
            precisions.append(weight * derivative)
            residuals.append(weight * (sign - expected_sign))
        weighted = np.multiply(differences, to_floats(precisions)[:, None], spare)
        added_precision = weighted.T.dot(differences, model.matrix_buffer)
        self.precision += added_precision
        self.information += to_floats(residuals).dot(differences) + added_precision.dot(self.mean_shift)

        # Turn the comparisons' residuals into the guesses'. If the next guess was hotter than expected, that
        # also means that this one was colder than expected.
        for at in range(len(residuals) - 1):
            residuals[at] -= residuals[at + 1]
        return residuals

    def update_mean(self, covariance: Floats) -> None:
        """Solve for `mean_shift` by steepest descent, with `covariance` as the preconditioner.

        With this round's own covariance the first step is exact. A cached one is only close.
        """
        precision = self.model.prior_precision + self.precision
        for _ in range(_DESCENT_STEPS):
            gradient = self.information - precision.dot(self.mean_shift)
            direction = covariance.dot(gradient)
            curvature = float(precision.dot(direction).dot(direction))
            self.mean_shift += direction * (float(direction.dot(gradient)) / (curvature + 1e-12))

    def teach_model(self, target: int, includes_metric: bool) -> None:
        """Estimate the query again now that the target is known, and let the model learn from it."""
        model = self.model
        target_features = model.features[target]
        predicted = model.metric.dot(target_features)
        query_error = np.linalg.solve(
            model.precision_given_target + self.precision, self.information - self.precision.dot(predicted)
        )
        query = model.offset + predicted + query_error
        if includes_metric:
            model.learn_metric(target_features, query_error, self.precision)
        model.learn_words(self.chain, reply_signs(self.replies), query)


class Uncertainty:
    """Everything that depends on how much the replies have told us, but not on what they said.

    Computing it is the costly part of choosing a block, and the result is much the same in any round after
    equally many guesses. So a player that is short of time reuses it in later rounds, as a steady-state
    Kalman filter reuses its gain.

    Up to a constant, the log likelihood of the replies if word w is the target is

        features[w] @ likelihood_slope @ posterior.mean_shift + likelihood_intercepts[w]
    """

    def __init__(self, model: FriendModel, probes: Integers, precision: Floats) -> None:
        """`precision` is that of the replies alone, as in `Posterior`."""
        self.precision = precision
        self.covariance = np.linalg.inv(model.prior_precision + precision)  # Of the query, D x D.
        covariance_given_target = np.linalg.inv(model.precision_given_target + precision)

        # With the query noise integrated out, the log likelihood is quadratic in the target's features.
        query_curvature = model.precision_given_target.dot(covariance_given_target).dot(precision)
        curvature = model.metric.T.dot(query_curvature).dot(model.metric)
        regression = model.metric.T.dot(model.prior_precision)
        self.likelihood_slope = regression + (curvature * model.axis_variances).dot(regression)  # D x D
        spare = model.scratch[0, : model.word_count]
        self.likelihood_intercepts = row_dots(model.features.dot(-0.5 * curvature, spare), model.features)

        # A word's *signal share* is the part of its similarity's variance that is due to which word is the
        # target. It is computed for the probes, and estimated from their mean for all other words.
        probe_features = model.features.take(probes, 0)
        probe_noise = model.guess_noise.values.take(probes)
        variances = row_dots(probe_features.dot(self.covariance), probe_features)
        signals = variances - row_dots(probe_features.dot(covariance_given_target), probe_features)
        mean_variance = float(variances.mean())
        ordinary_variances = ORDINARY_WORD_SIGNAL * mean_variance + model.guess_noise.values
        self.signal_shares = ORDINARY_WORD_SIGNAL * signals.mean() / ordinary_variances  # W
        self.signal_shares.put(probes, signals / (variances + probe_noise))
        # The variance of a typical probe's similarity, noise included.
        self.similarity_variance = mean_variance + float(probe_noise.mean())
