"""Each word's log odds of being the target: a weighted sum of *clues*, as in logistic regression.

The main clue is the log likelihood of the replies if the word were the target (see `model.Uncertainty`).
That clue fails when our vector for the target is wrong, which is what makes a round long. Other clues then
take over:

- The best guess so far is often a true neighbour of the target, so words near it in meaning are likelier.
- Many friends go partly by spelling. Against them, a word is likelier if it is spelt like the best guess, or
  if it shares an *affix*, a few first or last letters, with the guesses that were hotter than expected.

`Ranker` keeps the clues, and learns from finished rounds how much each is worth against this friend.
`SpellingIndex` finds the words that are spelt alike.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import SharedFloats, float_items, integer_items, to_floats
from gissa_solutions.hotorcold.players.link import HOTTER

if TYPE_CHECKING:
    from array import array

    from gissa_solutions.hotorcold.players.arrays import Floats, Integers
    from gissa_solutions.hotorcold.players.model import FriendModel, Posterior, Uncertainty

# The weights of the clues before any round is played, and their prior variances.

# The weight of the log likelihood. It is below 1 because the model is only approximate.
LIKELIHOOD_WEIGHT = 0.54
LIKELIHOOD_WEIGHT_VARIANCE = 0.0096
# The weight of the logarithm of a word's noisiness starts at 0, with this variance.
NOISINESS_WEIGHT_VARIANCE = 0.4
# The logarithm of the length of a word's vector counts against the word, with this weight.
LENGTH_PENALTY = 1.2
LENGTH_PENALTY_VARIANCE = 2.6
# The weight of sharing letter sequences with the best guesses.
SPELT_LIKE_BEST_WEIGHT = 2.6
# The weight of sharing an affix with guesses that were hotter than expected.
RESIDUAL_AFFIX_WEIGHT = 0.033
# The weight of sharing an affix with the best guesses.
BEST_AFFIX_WEIGHT = 0.35
# The variance of each of those three spelling weights, as a share of the weight's square.
SPELLING_WEIGHT_VARIANCE = 0.15
# The variance of a factor that they all share: how much this friend goes by spelling at all.
SPELLING_FACTOR_VARIANCE = 0.51

# A word's nearness in meaning to the best guess is added to its log likelihood with this weight.
NEAR_BEST_WEIGHT = 3.3
# After this many guesses in a round, the clues are saved so that `Ranker.learn` can fit the weights to them.
CHECKPOINT_GUESSES = 99.0
# The weights of spelling and nearness apply at the checkpoint, and grow as this power of the guess count.
CLUE_GROWTH_POWER = 0.3
# When a better guess is found, this share of the clues from the earlier best guesses is kept.
OLD_BEST_SHARE = 0.32

# The rows of `Ranker.clues`. `_AFFIXES` is the first of two rows, for beginnings and for endings.
_LIKELIHOOD, _NOISINESS, _LENGTH, SPELT_LIKE_BEST, _AFFIXES = range(5)
# The weights are fitted on the target and on every 16th word.
_LEARNING_SAMPLE_STEP = 16

# A word has five affixes: its first one, two and three letters, and its last one and two.
_AFFIX_KINDS = 5
# A letter sequence that occurs more often than this says little, and is ignored.
_MAX_NGRAM_OCCURRENCES = 200
# A letter sequence is hashed by reading its letters as digits in this base.
_HASH_BASE = 1009


class Ranker:
    """Keeps the clues of the current round, and their weights for the whole game.

    `weights` has an entry for each of the first four rows of `clues`, then one for each kind of affix in
    the residuals, and then one for each kind of affix in the best guesses. The last two rows of `clues`
    already include those affix weights.
    """

    def __init__(self, words: list[bytes], model: FriendModel) -> None:
        self.model = model
        self.spelling = SpellingIndex(words)
        self.shared_clues = SharedFloats(np.zeros((_AFFIXES + 2, model.word_count)))
        self.clues = self.shared_clues.values
        self.clues[_NOISINESS] = np.log(model.noisiness)
        self.clues[_LENGTH] = np.log(model.lengths)
        # For each affix, row 0 sums the residuals of the guesses with it, and row 1 counts the best guesses.
        self.shared_evidence = SharedFloats(np.zeros((2, self.spelling.affix_count)))
        self.affix_evidence = self.shared_evidence.values
        # A weighted sum of the directions of the best guesses, in which the latest counts most.
        self.best_direction = np.zeros_like(model.offset)
        self.log_odds_buffer = np.zeros(model.word_count, np.float32)
        self.affix_buffer = self.affix_evidence.copy()

        self.checkpoint_clues = self.clues[:_AFFIXES].copy()
        self.checkpoint_affix_evidence = self.affix_evidence.copy()
        # The first entry is a placeholder for the target.
        self.learning_sample = np.arange(-_LEARNING_SAMPLE_STEP, model.word_count, _LEARNING_SAMPLE_STEP)

        weights = [LIKELIHOOD_WEIGHT, 0, -LENGTH_PENALTY, SPELT_LIKE_BEST_WEIGHT]
        weights += [RESIDUAL_AFFIX_WEIGHT] * _AFFIX_KINDS + [BEST_AFFIX_WEIGHT] * _AFFIX_KINDS
        self.weights = np.array(weights)
        variances = SPELLING_WEIGHT_VARIANCE * self.weights**2
        variances[_LIKELIHOOD] = LIKELIHOOD_WEIGHT_VARIANCE
        variances[_NOISINESS] = NOISINESS_WEIGHT_VARIANCE
        variances[_LENGTH] = LENGTH_PENALTY_VARIANCE
        spelling_weights = self.weights.copy()
        spelling_weights[:SPELT_LIKE_BEST] = 0
        shared_covariance = SPELLING_FACTOR_VARIANCE * np.outer(spelling_weights, spelling_weights)
        self.weight_precision = np.linalg.inv(np.diag(variances) + shared_covariance)
        self._derive_affix_weights()

    def _derive_affix_weights(self) -> None:
        """Give each affix the weight of its kind, times its rarity."""
        weights_by_kind = self.weights[_AFFIXES:].astype(np.float32).reshape(2, -1)
        self.affix_weights = weights_by_kind.take(self.spelling.affix_kinds, 1) * self.spelling.affix_rarities

    def start_round(self) -> None:
        self.clues[SPELT_LIKE_BEST:].fill(0)
        self.affix_evidence.fill(0)
        self.best_direction.fill(0)
        # At the checkpoint, `log_odds` saves its `growth` here, and which of `learning_sample` were guessed.
        self.checkpoint: tuple[float, Floats] | None = None

    def observe(self, guesses: list[int], replies: bytes, residuals: list[float]) -> None:
        """Update the clues from a block. `residuals` say how much hotter than expected each guess was."""
        model, spelling = self.model, self.spelling
        evidence = self.shared_evidence.items
        for guess, residual in zip(guesses, residuals):
            for affix in spelling.affixes_of(guess):
                evidence[affix] += residual

        # The second letter of each reply compares the guess with the best so far.
        best_position = replies[1::2].rfind(HOTTER)
        if best_position >= 0:
            best = guesses[best_position]
            for clue in self.best_direction, self.clues[SPELT_LIKE_BEST], self.affix_evidence[1]:
                clue *= OLD_BEST_SHARE
            self.best_direction += model.features[best] * (NEAR_BEST_WEIGHT / float(model.lengths[best]))
            self.best_direction[-1] = 0  # The bias is no part of a word's meaning.
            spelling.add_ngram_cosines(best, self.shared_clues.items, SPELT_LIKE_BEST * model.word_count)
            for affix in spelling.affixes_of(best):
                evidence[spelling.affix_count + affix] += 1

        scores = np.multiply(self.affix_evidence, self.affix_weights, self.affix_buffer)
        spelling.sum_over_affixes(np.add(scores[0], scores[1], scores[0]), self.clues[_AFFIXES:])

    def log_odds(self, posterior: Posterior, uncertainty: Uncertainty) -> Floats:
        """Each word's log odds up to a constant, or minus infinity if it has been guessed.

        The next call reuses the array. The first call after the checkpoint also saves the clues.
        """
        growth = (len(posterior.chain) / CHECKPOINT_GUESSES) ** CLUE_GROWTH_POWER
        direction = uncertainty.likelihood_slope.dot(posterior.mean_shift) + growth * self.best_direction
        log_likelihoods = self.model.features.dot(direction, self.clues[_LIKELIHOOD])
        log_likelihoods += uncertainty.likelihood_intercepts

        weights = [*float_items(self.weights)[:_AFFIXES], growth, growth]
        weights[SPELT_LIKE_BEST] *= growth
        log_odds: Floats = to_floats(weights).dot(self.clues, self.log_odds_buffer)
        log_odds += posterior.guessed_mask

        if self.checkpoint is None and len(posterior.chain) >= CHECKPOINT_GUESSES:
            self.checkpoint_clues[:] = self.clues[:_AFFIXES]
            np.multiply(self.affix_evidence, self.spelling.affix_rarities, self.checkpoint_affix_evidence)
            self.checkpoint = growth, posterior.guessed_mask.take(self.learning_sample)
        return log_odds

    def learn(self, target: int) -> None:
        """Take a Newton step on the weights, so that the clues at the checkpoint favour the target more.

        A round that ended before the checkpoint teaches nothing here.
        """
        if self.checkpoint is None:
            return
        growth, log_sample_weights = self.checkpoint  # A guessed word has the weight 0.
        sample = self.learning_sample
        sample[0] = target
        # Every other word of the sample stands for several words, but the target only for itself.
        log_sample_weights[0] = -np.log(_LEARNING_SAMPLE_STEP)

        affixes = self.spelling.word_affixes.take(sample, 0).T
        affix_clues = self.checkpoint_affix_evidence.take(affixes, 1).reshape(2 * _AFFIX_KINDS, -1)
        clues = np.concatenate([self.checkpoint_clues.take(sample, 1), affix_clues])  # weights x sample
        clues[SPELT_LIKE_BEST:] *= growth
        log_odds = self.weights.astype(np.float32).dot(clues) + log_sample_weights
        probabilities = np.exp(log_odds - log_odds.max())
        probabilities /= probabilities.sum()

        # Once the clues are centred, their covariance is the Hessian and the target's column the gradient.
        clues -= clues.dot(probabilities)[:, None]
        self.weight_precision += (clues * probabilities).dot(clues.T)
        step = np.linalg.solve(self.weight_precision, clues[:, 0])
        # The step is cut to one standard deviation of the weights. Otherwise one surprising target could
        # turn a weight far negative, and hundreds of long rounds would pass before it recovered.
        self.weights += step / max(1, float(step.dot(clues[:, 0]))) ** 0.5
        self._derive_affix_weights()


class SpellingIndex:
    """Each word's affixes, and an inverted index of the words' *n-grams*: their runs of 3 and 4 characters.

    It is built from the vocabulary when the player starts, so it takes no room in the file. That work uses
    whole-array operations only, because a Python loop over the words would be too slow.
    """

    def __init__(self, words: list[bytes]) -> None:
        # One text holds every word, with a space of its own on either side, and some padding at the end.
        text = (b" %s    " % b"  ".join(words)).decode()
        letters = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)
        word_boundaries = np.flatnonzero(np.diff(letters == ord(" "))) + 1
        starts, ends = word_boundaries.reshape(-1, 2).T
        # The hashes of the 2, 3 and 4 characters that begin at each position of the text.
        bigrams = letters[:-3] * _HASH_BASE + letters[1:-2]
        trigrams = bigrams * _HASH_BASE + letters[2:-1]
        fourgrams = trigrams * _HASH_BASE + letters[3:]

        affixes = [letters[starts], bigrams[starts], trigrams[starts], letters[ends - 1], bigrams[ends - 2]]
        self._index_affixes(np.column_stack(affixes))
        self._index_ngrams(np.column_stack([trigrams, fourgrams]).ravel(), starts, ends)

    def _index_affixes(self, hashes: Integers) -> None:
        """Number the distinct affixes. `hashes` has a row for each word and a column for each kind."""
        keys = hashes * _AFFIX_KINDS + np.arange(_AFFIX_KINDS)
        distinct, numbers, word_counts = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
        self.word_affixes = numbers.reshape(keys.shape)
        self.affix_items = integer_items(numbers)
        self.affix_count = len(distinct)
        self.affix_kinds = distinct % _AFFIX_KINDS
        # The rarity is 1 for an affix of one word, and nearly 0 for an affix that all words have.
        self.affix_rarities = (1 - np.log(word_counts) / np.log(len(keys) + 1)).astype(np.float32)

        # Columns 0 to 2 are ever longer beginnings, and columns 3 and 4 ever longer endings.
        self.longest_affixes = self.word_affixes.T[[2, 4]].copy()
        # Each affix points to the affix that is one letter shorter. One of a single letter points to an
        # extra slot at the end of `affix_sums`, which is always 0.
        self.shorter_affixes = np.full_like(distinct, self.affix_count)
        self.shorter_affixes[self.word_affixes[:, [1, 2, 4]]] = self.word_affixes[:, [0, 1, 3]]
        self.affix_sums, self.spare_sums = np.zeros((2, self.affix_count + 1), np.float32)

    def _index_ngrams(self, ngrams: Integers, starts: Integers, ends: Integers) -> None:
        """`ngrams` holds two hashes for each position of the text, in which `starts` and `ends` lie."""
        # Sorting brings equal n-grams together, so the words that hold one form a slice of `ngram_words`.
        order = ngrams.argsort()
        word_lengths = ends - starts
        self.ngram_words = integer_items(np.arange(len(starts)).repeat(2 * (word_lengths + 2)).take(order))
        slice_starts = np.flatnonzero(np.diff(ngrams.take(order), prepend=-1))
        occurrences = np.diff(slice_starts, append=len(order))
        slice_ends = slice_starts + occurrences * (occurrences <= _MAX_NGRAM_OCCURRENCES)

        # The start and the end of that slice for each entry of `ngrams`, which makes 4 numbers a position.
        slice_bounds = np.zeros((len(order), 2), np.int64)
        slice_bounds[order] = np.column_stack([slice_starts, slice_ends]).repeat(occurrences, 0)
        self.slice_bounds = integer_items(slice_bounds)
        # A word's part of `slice_bounds` goes from the space before it to its last 3-gram.
        self.first_bounds = integer_items(4 * starts - 4)
        self.last_bounds = integer_items(4 * ends - 6)
        ngram_counts = 2 * word_lengths - 1
        self.inverse_norms = float_items(ngram_counts**-0.5)

    def affixes_of(self, word: int) -> array[int]:
        return self.affix_items[_AFFIX_KINDS * word : _AFFIX_KINDS * (word + 1)]

    def sum_over_affixes(self, affix_scores: Floats, out: Floats) -> None:
        """Write each word's total score for its beginnings to `out[0]`, and for its endings to `out[1]`."""
        sums = self.affix_sums[:-1]
        spare = self.spare_sums[:-1]
        sums[:] = affix_scores
        # After two passes, the sum of each affix includes the scores of both shorter affixes.
        for _ in range(2):
            np.add(affix_scores, self.affix_sums.take(self.shorter_affixes, None, spare, "clip"), sums)
        self.affix_sums.take(self.longest_affixes, None, out, "clip")

    def add_ngram_cosines(self, word: int, totals: array[float], start: int) -> None:
        """Add to `totals[start + w]` the cosine between the n-grams of each word w and those of `word`."""
        bounds, inverse_norms = self.slice_bounds, self.inverse_norms
        own_inverse_norm = inverse_norms[word]
        for at in range(self.first_bounds[word], self.last_bounds[word], 2):
            for other in self.ngram_words[bounds[at] : bounds[at + 1]]:
                totals[start + other] += own_inverse_norm * inverse_norms[other]
