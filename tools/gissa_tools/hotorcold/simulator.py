"""Plays a player against a friend inside one process, by the judge's own rules and on the judge's own draws.

The player runs unchanged, on a `Link` whose pipes are method calls. Two players given the same seed meet the
same games, so their difference has far less noise than either score.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gissa.intervals import Draws, Estimate, sum_of_means
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_solutions.hotorcold.players.link import Link
from gissa_solutions.hotorcold.players.pace import Pace
from gissa_tools.vectors.table import VectorTable

Player = Callable[[Link], None]
_REPLIES = [reply.encode() for reply in rules.REPLIES]


class SimulatedCase:
    """The friend's side of one case. `counts` gets the number of guesses of each finished round."""

    def __init__(self, words: list[bytes], games: Sequence[tuple[int, int]], cosines: Iterator[memoryview]):
        self.words = words
        self.rows = {word: row for row, word in enumerate(words)}
        self.games = games
        self.cosines = cosines
        self.counts: list[int] = []
        self.lines = [b"%d" % len(games)]
        self.begin()
        self.not_players_time = time.process_time()

    def begin(self) -> None:
        if len(self.counts) < len(self.games):
            start, self.target = self.games[len(self.counts)]
            self.cosine = next(self.cosines)
            self.previous = self.best = self.cosine[start]
            self.guesses = 0
            self.lines.append(self.words[start])

    def write(self, data: bytes) -> None:
        began = time.process_time()
        for token in data.split():
            assert len(self.counts) < len(self.games), "a guess was sent after the last round"
            guess = self.rows[token]
            self.guesses += 1
            if guess == self.target or self.guesses == rules.MAX_GUESSES:
                self.lines.append((rules.FOUND if guess == self.target else rules.GIVEN_UP).encode())
                self.counts.append(self.guesses)
                self.begin()
                continue
            similarity = self.cosine[guess]
            self.lines.append(_REPLIES[rules.reply(similarity, self.previous, self.best)])
            self.previous, self.best = similarity, max(self.best, similarity)
        self.not_players_time += time.process_time() - began

    def read(self, _size: int) -> bytes:
        assert self.lines, "the player waits for a line that will never come"
        data = b"\n".join(self.lines) + b"\n"
        self.lines.clear()
        return data

    def clock(self) -> float:
        """The CPU time that the player has used in this case."""
        return time.process_time() - self.not_players_time


@dataclass(frozen=True, eq=False)
class Outcome:
    guesses: NDArray[np.int64]
    """A number for each round, in the order played."""

    @property
    def scores(self) -> NDArray[np.float64]:
        return np.array([rules.score(count) for count in self.guesses.tolist()])

    def _sample(self) -> Draws:
        return Draws(self.scores.tolist(), 0, rules.score(1))

    @property
    def score(self) -> Estimate:
        return sum_of_means(self._sample())

    def gain_over(self, other: "Outcome") -> Estimate:
        """The paired difference, for outcomes of the same games."""
        return sum_of_means(self._sample().minus(other._sample()))


@dataclass(frozen=True, eq=False)
class Simulator:
    """A fixed set of games: `cases` cases of `rounds` rounds each."""

    friend: VectorTable
    rounds: int
    cases: int
    seed: int | None

    def run(self, player: Player) -> Outcome:
        return self.run_each([player])[0]

    def run_each(self, players: Sequence[Player]) -> list[Outcome]:
        words = [word.encode() for word in self.friend.words]
        playable = rules.playable(self.friend.vectors)
        draws = [rules.draw(playable, self.rounds, case, self.seed) for case in range(self.cases)]
        cosines = rules.similarities(self.friend.vectors, [target for games in draws for _, target in games])
        counts: list[list[int]] = [[] for _ in players]
        with threadpool_limits(1):
            for games in draws:
                rows = [row.data for row in islice(cosines, len(games))]
                for player, own in zip(players, counts, strict=True):
                    case = SimulatedCase(words, games, iter(rows))
                    player(Link(words, case.read, case.write, case.clock))
                    own += case.counts
        return [Outcome(np.array(own)) for own in counts]


class SteadyPace(Pace):
    """Keeps one stride whatever the clock says, so that the same games give the same guesses."""

    def __init__(self, link: Link, stride: float, learning: bool = True) -> None:
        super().__init__(link)
        self.stride = stride
        self.deadline = math.inf
        self.learning = learning

    def should_learn(self) -> bool:
        return self.learning and super().should_learn()

    def should_survey(self, guess_count: int, surveys_done: int) -> bool:
        return self.learning and super().should_survey(guess_count, surveys_done)

    def finish_round(self) -> None:
        pass
