"""The default player: a Bayesian search, with a model of the friend that improves from round to round.

The game
--------
The friend thinks of one of about 10,000 words, the *target*, and names a start word. The player guesses
words. To each wrong guess the friend gives two answers: whether it is closer in meaning to the target
("hotter") than the previous guess, and whether it is closer than the best guess so far. Fewer guesses earn
more points. A game has 10, 100 or 1,000 rounds against the same friend, and all must fit in 8 s of CPU time.

The friend measures meaning with word vectors that we cannot see. We have vectors of our own (`storage.py`),
which agree with his only roughly. So a reply is evidence about the target, and never rules a word out.

How the player picks a guess
----------------------------
1. What it believes (`model.py`). In each round there is one direction in the space of our vectors along which
   guesses get hotter. We call it the *query*. It is roughly the target's own vector, distorted by this
   friend's taste. The query is latent, or hidden, and the player's belief about it is a Gaussian.
2. What a reply teaches (`model.py`). "B is hotter than A" says that the query probably points along B - A.
   The Gaussian moves that way and narrows, and the more so the more the reply surprised us.
3. Which word is the target (`ranking.py`). Every word gets log odds. They are mostly the likelihood of the
   replies if that word were the target, plus clues from spelling and from the best guess so far.
4. What to guess (`choose_block`, below). Early in a round, a guess is worth its chance of being right plus
   what its reply would tell. Later the player simply takes the likeliest words. In a long game, it may
   give up a round that is already going badly, and spend it on learning about the words (`choose_survey`).
5. What a round teaches (`model.py`, `ranking.py`). Finding the target shows how this friend differs from our
   vectors, so later rounds start from a better model.
6. How time is shared out (`pace.py`). Steps 2 to 4 cost CPU time, so the player repeats them only after each
   *block* of guesses. A block is one guess if time is plentiful, and a hundred or more if it is short.

`DefaultPlayer.search` is that loop. In all these modules a word is its index in the sorted vocabulary.
`gissa tune` fits the public float constants of this module, `model.py` and `ranking.py` on simulated games.
"""

from __future__ import annotations

from functools import partial
from math import log
from typing import TYPE_CHECKING

from gissa_solutions.hotorcold.players.interpreter import HEAP_BALLAST  # noqa: F401

# isort: split
import numpy as np

from gissa_solutions.hotorcold.players.arrays import indices_of_largest, to_array, to_list
from gissa_solutions.hotorcold.players.link import Link
from gissa_solutions.hotorcold.players.model import FriendModel, Posterior, Uncertainty
from gissa_solutions.hotorcold.players.pace import SURVEY_BURST_SIZE, Pace
from gissa_solutions.hotorcold.players.ranking import Ranker
from gissa_solutions.hotorcold.players.storage import decode_vectors, decode_words

if TYPE_CHECKING:
    from collections.abc import Callable

    from gissa_solutions.hotorcold.players.arrays import Floats, Integers

# The number of *probes*: words whose replies tell much about any target (see `choose_probes`).
# This and some other counts are floats, so that `gissa tune` can scale them.
PROBE_COUNT = 64.0
# How strongly a probe keeps similar words from becoming probes too.
PROBE_REPULSION = 1.5
# The value of a guess that is sure to be right. A reply that is free of noise has the value 1.
HIT_VALUE = 51.0
# The odds are raised to this power before they become probabilities. A power below 1 flattens them.
ODDS_POWER = 0.73
# How quickly a reply loses its value as it becomes predictable.
PREDICTABILITY_PENALTY = 0.18
# After this many guesses in a round, the player stops exploring and takes the likeliest words.
EXPLORATION_GUESSES = 90.0

# A block is picked from a shortlist of twice its size, plus this many words.
_EXTRA_SHORTLISTED = 30
# A survey leaves out the likeliest 1/10 of the words, so that it seldom ends the round before it is done.
_SURVEY_OMITS_ONE_IN = 10
# An `Uncertainty` holds the costly matrices that turn the belief into odds. They depend mostly on the number
# of guesses, so one is cached for each *phase* of a round: a range of guess counts, this wide on a log scale.
_PHASE_LOG_WIDTH = 0.45
# A cached Uncertainty uses a moving average of its phase's precision matrices. The newest has this weight.
_NEWEST_PRECISION_WEIGHT = 0.3


def main(payload: dict[str, bytes]) -> None:
    words = decode_words(payload["vocabulary"])
    vectors = decode_vectors(payload["vectors"], words)
    play(Link(words), vectors)


def play(link: Link, vectors: Floats, make_pace: Callable[[Link], Pace] = Pace) -> None:
    """Play a whole game. The tuner and the benchmark make a pace that ignores the clock."""
    player = DefaultPlayer(link, vectors, make_pace)
    while link.rounds_left:
        player.play_round()


class DefaultPlayer:
    """Everything that lasts from round to round, and the loop that plays one round."""

    def __init__(self, link: Link, vectors: Floats, make_pace: Callable[[Link], Pace]) -> None:
        self.link = link
        self.model = FriendModel(link.words, vectors)
        self.probes = choose_probes(self.model)
        self.ranker = Ranker(link.words, self.model)
        # For each phase, the round in which its Uncertainty was computed, and that Uncertainty.
        self.uncertainty_cache: dict[int, tuple[int, Uncertainty]] = {}
        # The first block of a round is reused for as long as the Uncertainty that it was chosen with.
        self.opening_uncertainty: Uncertainty | None = None
        self.opening_block: list[int] = []
        # The pace comes last, because it judges the machine's speed by how long the work above took.
        self.pace = make_pace(link)

    def play_round(self) -> None:
        self.search()
        self.pace.finish_round()

    def search(self) -> None:
        """Play one round by Bayesian search, and learn from it."""
        link, pace, ranker = self.link, self.pace, self.ranker
        posterior = Posterior(self.model, link.start_round())
        ranker.start_round()
        uncertainty = self.uncertainty_for(posterior)
        block = self.first_block(posterior, uncertainty)
        guess_count = 0
        is_survey = False

        while True:
            # Guesses that were still in flight when the last round ended are answered first.
            guesses = link.in_flight + block
            if is_survey:
                replies = link.ask_in_bursts(block, lambda _: SURVEY_BURST_SIZE)
            else:
                replies = link.ask_in_bursts(block, partial(pace.burst_size, guess_count))
            if link.round_is_over:
                break
            guess_count += len(guesses)

            # Update the belief about the query, and from it each word's odds of being the target.
            residuals = posterior.observe(guesses, replies, uncertainty.covariance)
            ranker.observe(guesses, replies, residuals)
            uncertainty = self.uncertainty_for(posterior)
            posterior.update_mean(uncertainty.covariance)
            log_odds = ranker.log_odds(posterior, uncertainty)

            omitted_count = len(log_odds) // _SURVEY_OMITS_ONE_IN
            survey_size = len(log_odds) - omitted_count - guess_count
            is_survey = guess_count < omitted_count and pace.start_survey(guess_count, survey_size)
            if is_survey:
                block = choose_survey(log_odds, posterior)
            else:
                block = choose_block(log_odds, posterior, uncertainty, pace.block_size(guess_count))

        if link.target_was_found:
            self.learn(posterior, uncertainty, guesses[: len(replies) // 2], replies)

    def learn(
        self, posterior: Posterior, uncertainty: Uncertainty, guesses: list[int], replies: bytes
    ) -> None:
        """Learn from the round that has just ended, as far as time allows.

        `guesses` are the wrong guesses of the last block, which have not been observed yet.
        """
        guess_count = len(posterior.chain) - 1 + len(guesses)
        includes_metric = self.pace.should_learn_metric(self.model.metric_updates)
        if guess_count and (includes_metric or self.pace.should_learn_words(guess_count)):
            if guesses:
                posterior.observe(guesses, replies, uncertainty.covariance)
            posterior.teach_model(self.link.target, includes_metric)
            if includes_metric:
                self.ranker.learn(self.link.target)

    def first_block(self, posterior: Posterior, uncertainty: Uncertainty) -> list[int]:
        if uncertainty is not self.opening_uncertainty:
            log_odds = self.ranker.log_odds(posterior, uncertainty)
            self.opening_uncertainty = uncertainty
            self.opening_block = choose_block(log_odds, posterior, uncertainty, self.pace.block_size(0))
        return self.opening_block

    def uncertainty_for(self, posterior: Posterior) -> Uncertainty:
        """The posterior's Uncertainty or, when time is short, one from the same phase of a recent round."""
        phase = int(log(len(posterior.chain)) / _PHASE_LOG_WIDTH)
        this_round = self.pace.rounds_played()
        max_age = self.pace.max_uncertainty_age()
        precision = posterior.precision
        if max_age and phase in self.uncertainty_cache:
            computed_in_round, cached = self.uncertainty_cache[phase]
            if this_round - computed_in_round < max_age:
                return cached
            weight = _NEWEST_PRECISION_WEIGHT
            precision = weight * precision + (1 - weight) * cached.precision
        uncertainty = Uncertainty(self.model, self.probes, precision.copy())
        self.uncertainty_cache[phase] = this_round, uncertainty
        return uncertainty


def choose_probes(model: FriendModel) -> Integers:
    """Choose the *probes*: fixed words whose replies tell the most about any target.

    A good probe has a long vector, little noise, and a direction unlike that of the other probes.
    """
    directions = model.features / model.lengths[:, None]
    merits = model.lengths**2 / model.noisiness
    probes = []
    for _ in range(min(int(PROBE_COUNT), model.word_count // 4 + 1)):
        probe = int(merits.argmax())
        probes.append(probe)
        cosines = directions.dot(directions[probe])
        merits *= np.exp(-PROBE_REPULSION * np.maximum(cosines, 0) ** 2)
        merits[probe] = -1
    return to_array(probes)


def choose_block(log_odds: Floats, posterior: Posterior, uncertainty: Uncertainty, size: int) -> list[int]:
    """Choose the next `size` guesses, from each word's log odds of being the target.

    While the player explores, it takes the words of highest value:

        value = HIT_VALUE * probability of being the target + what the reply would tell

    A reply tells much if it depends on the target more than on noise, and if we cannot predict it.
    """
    if posterior.replies and len(posterior.chain) + size > EXPLORATION_GUESSES:
        return to_list(indices_of_largest(log_odds, size))

    # The first term is a softmax of the log odds. It is computed in place, for speed.
    values = log_odds - log_odds.max()
    values *= ODDS_POWER
    np.exp(values, values)
    values *= HIT_VALUE / values.sum()
    values += uncertainty.signal_shares  # This is the second term, for a reply that we cannot predict.
    values += posterior.guessed_mask
    shortlist = indices_of_largest(values, 2 * size + _EXTRA_SHORTLISTED)

    # A reply is predictable, and tells less, if the word is expected to be much hotter or colder than the
    # previous guess. The best words of the shortlist are chosen after that loss.
    features = posterior.model.features
    query = posterior.mean_query()
    expected_rises = features.take(shortlist, 0).dot(query) - features[posterior.chain[-1]].dot(query)
    predictability = (
        expected_rises * expected_rises * (PREDICTABILITY_PENALTY / size / uncertainty.similarity_variance)
    )
    lost_values = uncertainty.signal_shares.take(shortlist) * predictability / (1 + predictability)
    chosen = (lost_values - values.take(shortlist)).argsort()[:size]

    # Each guess is compared with the one before it. Sorting the block by expected similarity, from the end
    # that is nearer to the previous guess, keeps those comparisons close and so informative.
    expected_rises = expected_rises.take(chosen)
    if expected_rises.sum() <= 0:
        expected_rises = -expected_rises
    chosen = chosen.take(expected_rises.argsort())
    return to_list(shortlist.take(chosen))


def choose_survey(log_odds: Floats, posterior: Posterior) -> list[int]:
    """Choose a *survey*: most of the vocabulary, guessed only to learn how the friend sees each word.

    It gives up this round's points for the sake of later rounds. The words are sorted by expected
    similarity, as in `choose_block`. This overwrites `log_odds`.
    """
    model = posterior.model
    likeliest = indices_of_largest(log_odds, model.word_count // _SURVEY_OMITS_ONE_IN)
    log_odds.put(likeliest, -np.inf)
    words = np.isfinite(log_odds).nonzero()[0]
    similarities = model.features.dot(posterior.mean_query()).take(words)
    return to_list(words.take(similarities.argsort()))
