"""Plays Hotter or Colder inside one process, by the judge's own rules and on the judge's own draws.

A `Simulator` is a fixed set of games. It runs a player unchanged, on a `Link` whose pipes are the methods of
a `SimulatedCase`, and returns the `PlayedRounds`. Two players on the same simulator meet the same targets, so
the difference between their scores has far less noise than either score.

The default player steers by its CPU clock. `play_steadily` runs it without the clock, for experiments that
must give the same guesses on every machine.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gissa.intervals import Draws, Estimate, sum_of_means
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_solutions.hotorcold.players import latent
from gissa_solutions.hotorcold.players.link import Link
from gissa_solutions.hotorcold.players.pace import Pace
from gissa_tools.vectors.table import Vectors, VectorTable

Player = Callable[[Link], None]
_REPLIES = [reply.encode() for reply in rules.REPLIES]


@dataclass(frozen=True, eq=False)
class PlayedRounds:
    """How many guesses one player needed in each round, in the order played."""

    guesses: NDArray[np.int64]

    @property
    def scores(self) -> NDArray[np.float64]:
        return np.array([rules.score(count) for count in self.guesses.tolist()])

    @property
    def score(self) -> Estimate:
        """The mean score of a round, with its 95% interval."""
        return sum_of_means(self._sample())

    def gain_over(self, other: "PlayedRounds") -> Estimate:
        """The mean difference in score, round by round. Both players must have played the same games."""
        return sum_of_means(self._sample().minus(other._sample()))

    def _sample(self) -> Draws:
        return Draws(self.scores.tolist(), low=0, high=rules.score(1))


@dataclass(frozen=True, eq=False)
class Simulator:
    """A fixed set of games against one friend: `cases` cases of `rounds` rounds each."""

    friend: VectorTable
    rounds: int
    cases: int
    seed: int | None
    reply_seconds: float = 0  # The wall time that the friend pretends to take over each guess.

    def run(self, player: Player) -> PlayedRounds:
        return self.run_each([player])[0]

    def run_each(self, players: Sequence[Player]) -> list[PlayedRounds]:
        """This is quicker than a `run` for each player, since the friend's cosines are computed once."""
        words = [word.encode() for word in self.friend.words]
        playable = rules.playable(self.friend.vectors)
        cases = [rules.draw(playable, self.rounds, number, self.seed) for number in range(self.cases)]
        targets = [target for rounds in cases for _start, target in rounds]
        all_cosines = rules.similarities(self.friend.vectors, targets)
        counts_by_player: list[list[int]] = [[] for _ in players]
        # The player's clock adds up the time of all threads, so numpy must use only one.
        with threadpool_limits(1):
            for rounds in cases:
                # A memoryview gives single numbers faster than an array does.
                cosines = [row.data for row in islice(all_cosines, len(rounds))]
                for player, guess_counts in zip(players, counts_by_player, strict=True):
                    case = SimulatedCase(words, rounds, iter(cosines), self.reply_seconds)
                    player(Link(words, case.read, case.write, case.clock, case.waiting_clock))
                    guess_counts.extend(case.guess_counts)
        return [PlayedRounds(np.array(guess_counts)) for guess_counts in counts_by_player]


class SimulatedCase:
    """The friend's side of one case. `read`, `write` and the clocks are for the player to call.

    `rounds` holds each round's start word and target, as indices into `words`. For each round, `cosines`
    yields every word's cosine with the target.
    """

    def __init__(
        self,
        words: list[bytes],
        rounds: Sequence[tuple[int, int]],
        cosines: Iterator[memoryview],
        reply_seconds: float = 0,
    ):
        self.guess_counts: list[int] = []  # One for each finished round.
        self._words = words
        self._reply_seconds = reply_seconds
        self._index_of_word = {word: index for index, word in enumerate(words)}
        self._rounds = rounds
        self._coming_cosines = cosines
        self._unread_lines = [b"%d" % len(rounds)]
        self._start_next_round()
        self._excluded_seconds = time.process_time()  # The CPU time that is not the player's.

    def _start_next_round(self) -> None:
        if len(self.guess_counts) < len(self._rounds):
            start, self._target = self._rounds[len(self.guess_counts)]
            self._cosines = next(self._coming_cosines)
            self._previous_cosine = self._best_cosine = self._cosines[start]
            self._guess_count = 0
            self._unread_lines.append(self._words[start])

    def write(self, guesses: bytes) -> None:
        start_time = time.process_time()
        for word in guesses.split():
            assert len(self.guess_counts) < len(self._rounds), "a guess was sent after the last round"
            guess = self._index_of_word[word]
            self._guess_count += 1
            if guess == self._target or self._guess_count == rules.MAX_GUESSES:
                last_reply = rules.FOUND if guess == self._target else rules.GIVEN_UP
                self._unread_lines.append(last_reply.encode())
                self.guess_counts.append(self._guess_count)
                self._start_next_round()
            else:
                cosine = self._cosines[guess]
                reply = rules.reply(cosine, self._previous_cosine, self._best_cosine)
                self._unread_lines.append(_REPLIES[reply])
                self._previous_cosine = cosine
                self._best_cosine = max(self._best_cosine, cosine)
        self._excluded_seconds += time.process_time() - start_time

    def read(self, _size: int) -> bytes:
        assert self._unread_lines, "the player waits for a line that will never come"
        text = b"\n".join(self._unread_lines) + b"\n"
        self._unread_lines.clear()
        return text

    def clock(self) -> float:
        """The CPU time that the player has used in this case."""
        return time.process_time() - self._excluded_seconds

    def waiting_clock(self) -> float:
        """The time that the friend has taken over the finished rounds."""
        return self._reply_seconds * sum(self.guess_counts)


class SteadyPace(Pace):
    """Keeps one stride, about how many guesses the player chooses at once, whatever the clock says."""

    def __init__(self, link: Link, stride: float, learns: bool = True) -> None:
        super().__init__(link)
        self.stride = stride
        self.deadline = math.inf
        self.learns = learns

    def should_learn_words(self, guess_count: int) -> bool:
        return self.learns and super().should_learn_words(guess_count)

    def should_learn_metric(self, updates_done: int) -> bool:
        return self.learns and super().should_learn_metric(updates_done)

    def start_survey(self, guess_count: int, size: int) -> bool:
        return self.learns and super().start_survey(guess_count, size)

    def finish_round(self) -> None:
        pass


def play_steadily(
    link: Link, vectors: Vectors, stride: float, constants: Mapping[str, float] = {}, learns: bool = True
) -> None:
    """Play as the default player with a `SteadyPace`.

    `constants` replaces some of the player's constants for this game, by names such as "latent.HIT_VALUE".
    """
    with ExitStack() as stack:
        for name, value in constants.items():
            stack.enter_context(patch(f"{latent.__package__}.{name}", value))
        latent.play(link, vectors, partial(SteadyPace, stride=stride, learns=learns))
