"""How the default player shares out its CPU time, on any machine and interpreter.

The player has one dial, the *stride*: roughly how many guesses it chooses at once. A stride of 1 plays best
and costs most. After each round, `Pace` compares the time that the round took with its share of the time that
was left, and turns the stride up or down. As the stride grows, the player saves time in more ways:

- It sends guesses in *bursts*, without waiting for each reply.
- It reuses the costly `Uncertainty` of earlier rounds.
- It learns from only some of the rounds.

If even the longest stride is too slow, the time by which the player falls behind is its *debt*. It repays
that by playing some rounds with `Shortcut`, a quicker and weaker search.
"""

from __future__ import annotations

from math import exp, log1p
from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import indices_of_largest, to_list
from gissa_solutions.hotorcold.players.model import PROBIT_SLOPE, reply_signs

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Integers
    from gissa_solutions.hotorcold.players.link import Link
    from gissa_solutions.hotorcold.players.model import FriendModel

# The time budget.

# The limit is 8 s. The margin allows for a judge whose clock differs from ours, and for the last rounds,
# which are costly because few guesses may be in flight then.
BUDGET_SECONDS = 7.3
# The next five times hold on a quick machine, and are scaled up on a slower one.
_STARTUP_SECONDS = 0.18  # The time before the first round.
_ROUND_SECONDS = 0.06  # The time of one round at a stride of 1.
_RESERVE_SECONDS = 0.06  # A further margin for the last rounds.
# A game gains nothing from more time than _USEFUL_SECONDS, plus _USEFUL_SECONDS_PER_ROUND for each round.
_USEFUL_SECONDS = 2.5
_USEFUL_SECONDS_PER_ROUND = 0.02
# The first rounds teach most, so they get more time: time used grows as this power of the rounds played.
_TIME_USE_POWER = 0.85

# Adjusting the stride.

# After a round that took twice its share of time, the logarithm of the stride rises by the *gain*. The gain
# is _GAIN_PER_GAME divided by the number of rounds, but at least _MIN_GAIN.
_GAIN_PER_GAME = 3
_MIN_GAIN = 0.02
# One slow round counts as at most this many shares too much.
_MAX_EXCESS_SHARES = 6
_MAX_STRIDE = 110
# Shortcuts begin when the player is this far behind at the longest stride.
_MAX_DEBT_SECONDS = 0.15
# The last rounds of a game never take the shortcut, since they cannot send its long bursts.
_FINAL_ROUNDS = 25

# What the stride controls.

# Above this stride, guesses are sent in bursts.
_STRIDE_FOR_BURSTS = 2
# Above this stride, an Uncertainty is reused: for two more rounds with each step of the stride.
_STRIDE_FOR_REUSE = 4
# At this stride, the player learns from only every other round by the middle of the game.
_STRIDE_FOR_LESS_LEARNING = 55
# The metric is learnt from only every other round after this many rounds, divided by the stride.
_METRIC_LEARNING_ROUNDS = 2500
# The first block of a round is as long as the stride, up to this limit.
_MAX_FIRST_BLOCK = 64
# Blocks have doubled after this many guesses, because one more reply changes less in a long round.
_BLOCK_DOUBLING_GUESSES = 40
# A burst's size is about the square root of this rate times the game's rounds times the stride.
_BURST_SQUARE_RATE = 0.015
# That rate has doubled after this many guesses in a round.
_BURST_DOUBLING_GUESSES = 150

# Surveys (see `latent.choose_survey`).

# Each guess costs this share of a round's score.
_GUESS_COST = 0.0013
# The first survey gains this share of a round's score in each round that is left.
_SURVEY_GAIN = 0.0012
# That gain has halved after this many surveys.
_SURVEY_HALVING_COUNT = 20
SURVEY_BURST_SIZE = 250

# The shortcut.

# Its bursts start at this size, and grow by one for every _SHORTCUT_BURST_GROWTH guesses.
_SHORTCUT_BURST_SIZE = 160
_SHORTCUT_BURST_GROWTH = 10
# It sorts only this many of the likeliest words at first, and twice as many each time that they all miss.
_SHORTCUT_FIRST_BLOCK = 800
# How far one round moves the moving average of each probe's reply.
_MEAN_SIGN_RATE = 0.03


class Pace:
    """Adjusts the stride by the player's own CPU clock, and says what the player can afford at that stride.

    In the methods, `guess_count` is the number of guesses in the current round's earlier blocks.
    """

    def __init__(self, link: Link) -> None:
        self.link = link
        self.round_start_time = link.clock()
        # Starting up is a fixed amount of work, so its duration tells how slow this machine is.
        slowness = max(1, self.round_start_time / _STARTUP_SECONDS)
        useful_seconds = slowness * (_USEFUL_SECONDS + _USEFUL_SECONDS_PER_ROUND * link.rounds)
        self.deadline = min(BUDGET_SECONDS - _RESERVE_SECONDS * slowness, useful_seconds)
        seconds_at_stride_one = _ROUND_SECONDS * slowness * link.rounds
        self._set_stride(seconds_at_stride_one / self._seconds_left())
        self.debt_seconds = 0.0
        self.needs_shortcut = False

    def _set_stride(self, stride: float) -> None:
        self.stride = min(max(stride, 1), _MAX_STRIDE)

    def _seconds_left(self) -> float:
        """The time that was left when this round began. It is kept above zero, to be safe to divide by."""
        return max(self.deadline - self.round_start_time, 1e-3)

    def rounds_played(self) -> int:
        return self.link.rounds - self.link.rounds_left

    def finish_round(self) -> None:
        """Compare the round's time with its share, and adjust the stride or the debt."""
        rounds = self.link.rounds
        now = self.link.clock()
        planned_before = ((self.rounds_played() - 1) / rounds) ** _TIME_USE_POWER
        planned_after = (self.rounds_played() / rounds) ** _TIME_USE_POWER
        share_seconds = self._seconds_left() * (planned_after - planned_before) / (1 - planned_before)
        excess_seconds = now - self.round_start_time - share_seconds
        self.round_start_time = now

        if self.stride == _MAX_STRIDE:
            self.debt_seconds = max(self.debt_seconds + excess_seconds, 0)
        # Once the shortcuts have begun, they go on until the whole debt is repaid.
        allowed_debt = 0 if self.needs_shortcut else _MAX_DEBT_SECONDS
        self.needs_shortcut = self.debt_seconds > allowed_debt and self.link.rounds_left > _FINAL_ROUNDS
        if not self.debt_seconds:
            gain = max(_MIN_GAIN, _GAIN_PER_GAME / (rounds + 1))
            excess_shares = min(excess_seconds / share_seconds, _MAX_EXCESS_SHARES)
            self._set_stride(self.stride * exp(excess_shares * gain))

    def block_size(self, guess_count: int) -> int:
        """How many guesses to choose now. Past the deadline, this also jumps to the longest stride."""
        if self.link.clock() > self.deadline:
            self.stride = _MAX_STRIDE
        growth = self.stride * guess_count / _BLOCK_DOUBLING_GUESSES
        return int(min(self.stride, _MAX_FIRST_BLOCK) + growth + 0.5)

    def burst_size(self, guess_count: int, sent_from_block: int) -> int:
        """How many guesses to send before waiting for their replies.

        The guesses that follow the right one are wasted, so bursts are as short as time allows. They are
        longer where a hit is unlikely: at the start of a round, and late in a long round.
        """
        if self.stride <= _STRIDE_FOR_BURSTS:
            return 1
        guess_count += sent_from_block
        growth = 1 + guess_count / _BURST_DOUBLING_GUESSES
        square = _BURST_SQUARE_RATE * self.link.rounds * (self.stride - _STRIDE_FOR_BURSTS) * growth
        return int(max(square**0.5 + 1, self.stride - guess_count))

    def should_survey(self, guess_count: int, surveys_done: int) -> bool:
        """True if this round can now score less than a survey would gain in the rounds to come."""
        gain = _SURVEY_GAIN * self.link.rounds_left / (1 + surveys_done / _SURVEY_HALVING_COUNT)
        return self.link.max_in_flight() > SURVEY_BURST_SIZE and exp(-_GUESS_COST * guess_count) < gain

    def max_uncertainty_age(self) -> float:
        """For how many rounds an Uncertainty is reused. The model changes quickly early in a game."""
        early_limit = 1 + self.rounds_played() * max(0.5, self.stride / _STRIDE_FOR_LESS_LEARNING)
        return max(0, min(2 * (self.stride - _STRIDE_FOR_REUSE), early_limit))

    def should_learn(self) -> bool:
        """True if the round that just ended is worth learning from, given how many rounds are left."""
        hurry = (self.stride / _STRIDE_FOR_LESS_LEARNING) ** 2
        rounds_to_skip = int(hurry * self.rounds_played() / (self.link.rounds_left + 1))
        return self.rounds_played() % (1 + rounds_to_skip) == 0

    def should_learn_metric(self, updates_done: int) -> bool:
        """True if the metric is due an update. It gets one every round at first, and then ever fewer."""
        early_rounds = _METRIC_LEARNING_ROUNDS / self.stride
        return updates_done < early_rounds * log1p(self.rounds_played() / early_rounds)


class Shortcut:
    """Plays a round at a third of the cost: it guesses all probes, ranks the words once, and learns nothing.

    The probes and their order never change. So the least-squares estimate of the target's features is the
    probes' replies times one matrix, which is computed here.
    """

    def __init__(self, link: Link, model: FriendModel, probes: Integers) -> None:
        self.link = link
        typical_similarities = model.features.take(probes, 0).dot(model.offset)
        probes = probes.take(typical_similarities.argsort())
        self.probes = to_list(probes)

        # Each comparison is between consecutive probes, and has the noise of both.
        differences = np.diff(model.features.take(probes, 0), axis=0)
        noise = 2 * float(model.guess_noise.take(probes).mean())
        covariance = differences.dot(np.linalg.solve(model.prior_precision, differences.T))
        deviations = np.sqrt(covariance.diagonal() + noise)
        self.mean_signs = np.tanh(PROBIT_SLOPE * differences.dot(model.offset) / deviations)
        # A reply gives only the sign of a difference, which acts as noise of about half its variance.
        covariance += np.diag(covariance.diagonal() / 2 + noise)
        self.estimator = np.linalg.solve(covariance, differences.dot(model.metric))  # comparisons x D
        self.directions = model.features / model.lengths[:, None]
        self.score_buffer = model.lengths.copy()

    def play_round(self) -> None:
        self.link.start_round()
        replies = self._ask(self.probes, 0)
        if self.link.round_is_over:
            return
        # Only the last replies compare one probe with another.
        residuals = reply_signs(replies[-2 * len(self.mean_signs) :]) - self.mean_signs
        self.mean_signs += _MEAN_SIGN_RATE * residuals
        scores = self.directions.dot(residuals.dot(self.estimator), self.score_buffer)

        block_size = _SHORTCUT_FIRST_BLOCK
        while not self.link.round_is_over:
            block = indices_of_largest(scores, block_size)
            scores.put(block, -np.inf)
            # The blocks double, so the earlier ones add up to this one less the first.
            self._ask(to_list(block), block_size - _SHORTCUT_FIRST_BLOCK)
            block_size *= 2

    def _ask(self, guesses: list[int], guess_count: int) -> bytes:
        def burst_size(sent_from_block: int) -> int:
            return _SHORTCUT_BURST_SIZE + (guess_count + sent_from_block) // _SHORTCUT_BURST_GROWTH

        return self.link.ask_in_bursts(guesses, burst_size)
