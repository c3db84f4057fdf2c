"""The default player: Bayesian search on a model of the friend that improves from round to round.

docs/player.md explains the method.
"""

from __future__ import annotations

from functools import partial
from math import log
from typing import TYPE_CHECKING

from gissa_solutions.hotorcold.players.choice import SURVEY_SPARES, choose, spread_out, survey
from gissa_solutions.hotorcold.players.lexicon import decode_words
from gissa_solutions.hotorcold.players.link import Link
from gissa_solutions.hotorcold.players.model import FriendModel
from gissa_solutions.hotorcold.players.pace import SURVEY_BURST, Pace
from gissa_solutions.hotorcold.players.posterior import Posterior
from gissa_solutions.hotorcold.players.ranking import Ranker
from gissa_solutions.hotorcold.players.shortcut import Shortcut
from gissa_solutions.hotorcold.players.storage import decode_vectors
from gissa_solutions.hotorcold.players.uncertainty import Uncertainty

if TYPE_CHECKING:
    from collections.abc import Callable

    from gissa_solutions.hotorcold.players.arrays import Floats

# Turns share an uncertainty when the logarithms of their numbers of guesses round to the same multiple of
# this.
STAGE_WIDTH = 0.45
# A kept uncertainty comes from a running mean of its stage's precisions, in which the newest has this weight.
NEWEST_WEIGHT = 0.3


class Player:
    def __init__(self, link: Link, vectors: Floats, pace: Callable[[Link], Pace]) -> None:
        self.link = link
        self.model = FriendModel(link.words, vectors)
        self.probes = spread_out(self.model)
        self.ranker = Ranker(link.words, self.model)
        self.kept: dict[int, tuple[int, Uncertainty]] = {}  # stage: (the round it was made in, it)
        self.opening: tuple[Uncertainty | None, list[int]] = None, []  # kept as long as its uncertainty
        self.surveys = 0
        self.shortcut: Shortcut | None = None
        self.pace = pace(link)

    def uncertainty(self, posterior: Posterior) -> Uncertainty:
        stage = int(log(len(posterior.chain)) / STAGE_WIDTH)
        now, shelf_life = self.pace.played(), self.pace.shelf_life()
        precision = posterior.precision
        if shelf_life and stage in self.kept:
            made, kept = self.kept[stage]
            if now - made < shelf_life:
                return kept
            precision = NEWEST_WEIGHT * precision + (1 - NEWEST_WEIGHT) * kept.precision
        self.kept[stage] = now, Uncertainty(self.model, self.probes, precision.copy())
        return self.kept[stage][1]

    def search(self) -> None:
        """Play a round, and learn from it."""
        link, pace, ranker = self.link, self.pace, self.ranker
        posterior = Posterior(self.model, link.begin())
        ranker.begin()
        uncertainty = self.uncertainty(posterior)
        if uncertainty is not self.opening[0]:
            odds = ranker.rank(posterior, uncertainty)
            self.opening = uncertainty, choose(odds, posterior, uncertainty, pace.block(0))
        block, asked, surveys = self.opening[1], 0, self.surveys
        burst: Callable[[int], int] = partial(pace.burst, asked)
        while True:
            sent = link.ahead + block
            replies = link.ask_in_bursts(block, burst)
            if link.target >= 0:
                break
            asked += len(sent)
            guesses, residuals = posterior.observe(sent, replies, uncertainty.covariance)
            ranker.observe(guesses, replies, residuals)
            uncertainty = self.uncertainty(posterior)
            posterior.update_mean(uncertainty.covariance)
            odds = ranker.rank(posterior, uncertainty)
            if asked < len(odds) // SURVEY_SPARES and pace.surveys(asked, self.surveys):
                self.surveys += 1
                block, burst = survey(odds, posterior), lambda _: SURVEY_BURST
            else:
                block = choose(odds, posterior, uncertainty, pace.block(asked))
                burst = partial(pace.burst, asked)

        if link.found and (replies or asked) and (pace.learns() or self.surveys > surveys):
            if replies:
                posterior.observe(sent[: len(replies) // 2], replies, uncertainty.covariance)
            thorough = pace.learns_metric(self.model.lessons)
            posterior.teach(link.target, metric_too=thorough)
            if thorough:
                ranker.learn(link.target)

    def play_round(self) -> None:
        if self.pace.overdrawn:
            self.shortcut = self.shortcut or Shortcut(self.link, self.model, self.probes)
            self.shortcut.play_round()
        else:
            self.search()
        self.pace.round_over()


def play(link: Link, vectors: Floats, pace: Callable[[Link], Pace] = Pace) -> None:
    """The tuner and the benchmark pass a `pace` of their own."""
    player = Player(link, vectors, pace)
    while link.left:
        player.play_round()


def main(payload: dict[str, bytes]) -> None:
    words = decode_words(payload["vocabulary"])
    vectors = decode_vectors(payload["vectors"], words)
    play(Link(words), vectors)
