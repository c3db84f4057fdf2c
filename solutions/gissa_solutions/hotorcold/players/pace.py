"""How the default player shares out its time, on any machine and interpreter, and against any judge.

The player has one dial, the *stride*: roughly how many guesses it chooses at once. A stride of 1 plays best
and costs most. After each round, `Pace` compares the time that the round took with its share of the time that
was left, and turns the stride up or down. As the stride grows, the player saves time in more ways:

- It sends guesses in *bursts*, without waiting for each reply.
- It reuses the costly `Uncertainty` of earlier rounds.
- It learns from only some of the rounds.

A judge also limits the wall time, which includes what the friend spends on his replies. `WallBudget` measures
that. If he is slow, the player first gives up its surveys, and then some of its CPU time.
"""

from __future__ import annotations

from collections import deque
from math import exp, log1p
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.link import Link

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

# The wall time.

# A judge may end a case after twice the time limit, 16 s. The margin allows for a few long rounds at the end.
WALL_BUDGET_SECONDS = 14.0
# The time of a reply is measured over this many rounds.
_MEASURED_ROUNDS = 60
# Until rounds have been played, one is expected to take this many guesses.
_TYPICAL_GUESSES = 250
# A longer stride than this saves no wall time: it adds more in replies than it saves in thinking.
_MAX_STRIDE_FOR_WALL_TIME = 18

# Adjusting the stride.

# After a round that took twice its share of time, the logarithm of the stride rises by the *gain*. The gain
# is _GAIN_PER_GAME divided by the number of rounds, but at least _MIN_GAIN.
_GAIN_PER_GAME = 3
_MIN_GAIN = 0.02
# One slow round counts as at most this many shares too much.
_MAX_EXCESS_SHARES = 6
# A longer stride than this saves no time, because each guess takes time too.
_MAX_STRIDE = 200

# What the stride controls.

# Above this stride, guesses are sent in bursts.
_STRIDE_FOR_BURSTS = 2
# Above this stride, an Uncertainty is reused: for two more rounds with each step of the stride.
_STRIDE_FOR_REUSE = 4
# Early in a game it is reused for half of the rounds played so far, and for more above this stride.
_STRIDE_FOR_LONGER_REUSE = 55
# Learning costs much the same for any round, so at first it needs this many guesses for each step of stride.
_LEARNING_THRESHOLD = 2
# The metric is learnt from only every other round after this many rounds, divided by the stride.
_METRIC_LEARNING_ROUNDS = 2500
# The first block of a round is as long as the stride, up to this limit.
_MAX_FIRST_BLOCK = 64
# Blocks have doubled after this many guesses, because one more reply changes less in a long round.
_BLOCK_DOUBLING_GUESSES = 120
# A burst's size is about the square root of this rate times the game's rounds times the stride.
_BURST_SQUARE_RATE = 0.007
# That rate has doubled after this many guesses in a round.
_BURST_DOUBLING_GUESSES = 150

# Surveys (see `latent.choose_survey`).

# Each guess costs this share of a round's score.
_GUESS_COST = 0.0013
# The first survey gains this share of a round's score in each round that is left.
_SURVEY_GAIN = 0.0015
# That gain has halved after this many surveys.
_SURVEY_HALVING_COUNT = 20
# It takes this many rounds to learn how long a reply takes, and so whether there is time for a survey.
_ROUNDS_BEFORE_SURVEYS = 4
SURVEY_BURST_SIZE = 250


class WallBudget:
    """Forecasts how much of the wall time will be left once the friend has answered the rounds to come."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.seconds_waited = link.seconds_waited()
        self.guesses_counted = 0
        # For each of the latest rounds, the seconds waited and the guesses sent.
        self.recent_rounds: deque[tuple[float, int]] = deque(maxlen=_MEASURED_ROUNDS)
        self.seconds_per_guess = 0.0
        self.guesses_per_round: float = _TYPICAL_GUESSES  # A moving average, which leaves out the surveys.

    def finish_round(self, survey_start: int) -> None:
        """`survey_start` is the number of guesses before the round's survey, or 0 if it had none."""
        seconds_waited = self.link.seconds_waited()
        guesses = self.link.guesses_sent - self.guesses_counted
        self.recent_rounds.append((seconds_waited - self.seconds_waited, guesses))
        guesses_without_survey = survey_start + _TYPICAL_GUESSES if survey_start else guesses
        self.guesses_per_round += (guesses_without_survey - self.guesses_per_round) / _MEASURED_ROUNDS
        self.seconds_waited = seconds_waited
        self.guesses_counted += guesses

        # The longest wait is left out. It may be a pause that will not recur, as when a model is loaded.
        longest_seconds, its_guesses = max(self.recent_rounds)
        usual_seconds = sum([seconds for seconds, _ in self.recent_rounds]) - longest_seconds
        usual_guesses = sum([count for _, count in self.recent_rounds]) - its_guesses
        self.seconds_per_guess = usual_seconds / max(usual_guesses, 1)

    def cpu_deadline(self, extra_guesses: int = 0) -> float:
        """The most CPU time that the whole game may take, if it is to end within the wall time."""
        guesses_to_come = self.guesses_per_round * self.link.rounds_left + extra_guesses
        return WALL_BUDGET_SECONDS - self.seconds_waited - self.seconds_per_guess * guesses_to_come


class Pace:
    """Adjusts the stride by the player's clocks, and says what the player can afford at that stride.

    In the methods, `guess_count` is the number of guesses in the current round's earlier blocks.
    """

    def __init__(self, link: Link) -> None:
        self.link = link
        self.wall = WallBudget(link)
        self.round_start_time = link.clock()
        # Starting up is a fixed amount of work, so its duration tells how slow this machine is.
        slowness = max(1, self.round_start_time / _STARTUP_SECONDS)
        useful_seconds = slowness * (_USEFUL_SECONDS + _USEFUL_SECONDS_PER_ROUND * link.rounds)
        self.deadline = min(BUDGET_SECONDS - _RESERVE_SECONDS * slowness, useful_seconds)
        self.round_seconds_at_stride_one = _ROUND_SECONDS * slowness
        self.stride = 1.0
        self._set_stride(self.round_seconds_at_stride_one * link.rounds / self._seconds_left())
        self.surveys_done = 0
        self.survey_start = 0  # The guess count at which this round's survey began, if it has one.

    def _set_stride(self, stride: float) -> None:
        self.stride = min(max(stride, 1), _MAX_STRIDE)

    def _seconds_left(self) -> float:
        """The CPU time that was left when this round began. It is above zero, to be safe to divide by."""
        deadline = self.deadline
        if self.stride < _MAX_STRIDE_FOR_WALL_TIME:
            deadline = min(deadline, self.wall.cpu_deadline())
        return max(deadline - self.round_start_time, 1e-3)

    def rounds_played(self) -> int:
        return self.link.rounds - self.link.rounds_left

    def finish_round(self) -> None:
        """Compare the round's time with its share, and adjust the stride."""
        rounds = self.link.rounds
        now = self.link.clock()
        planned_before = ((self.rounds_played() - 1) / rounds) ** _TIME_USE_POWER
        planned_after = (self.rounds_played() / rounds) ** _TIME_USE_POWER
        share_seconds = self._seconds_left() * (planned_after - planned_before) / (1 - planned_before)
        excess_seconds = now - self.round_start_time - share_seconds
        self.round_start_time = now
        self.wall.finish_round(self.survey_start)
        if self.survey_start:
            # A survey takes as long at any stride. The later rounds pay for it, since less time is left.
            self.survey_start = 0
            return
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

    def start_survey(self, guess_count: int, size: int) -> bool:
        """Decide whether to spend this round on a survey of `size` guesses, and count it if so.

        That is right once the round can score less than a survey would gain in the rounds to come.
        """
        gain = _SURVEY_GAIN * self.link.rounds_left / (1 + self.surveys_done / _SURVEY_HALVING_COUNT)
        if self.link.max_in_flight() <= SURVEY_BURST_SIZE or exp(-_GUESS_COST * guess_count) >= gain:
            return False
        if self.rounds_played() < _ROUNDS_BEFORE_SURVEYS:
            return False
        # The survey must leave the wall time for the rounds to come, even if only at a long stride.
        round_seconds = self.round_seconds_at_stride_one / _MAX_STRIDE_FOR_WALL_TIME
        needed_deadline = self.round_start_time + round_seconds * self.link.rounds_left
        if self.wall.cpu_deadline(size) < min(needed_deadline, BUDGET_SECONDS):
            return False
        self.surveys_done += 1
        self.survey_start = guess_count
        return True

    def max_uncertainty_age(self) -> float:
        """For how many rounds an Uncertainty is reused. The model changes quickly early in a game."""
        early_limit = 1 + self.rounds_played() * max(0.5, self.stride / _STRIDE_FOR_LONGER_REUSE)
        return max(0, min(2 * (self.stride - _STRIDE_FOR_REUSE), early_limit))

    def should_learn_words(self, guess_count: int) -> bool:
        """True if a round of this many guesses teaches enough for the rounds that are left."""
        return guess_count * self.link.rounds_left > _LEARNING_THRESHOLD * self.stride * self.link.rounds

    def should_learn_metric(self, updates_done: int) -> bool:
        """True if the metric is due an update. It gets one every round at first, and then ever fewer."""
        early_rounds = _METRIC_LEARNING_ROUNDS / self.stride
        return updates_done < early_rounds * log1p(self.rounds_played() / early_rounds)
