"""The default player: Bayesian search on a model of the friend that improves from round to round.

docs/player.md explains the method.
"""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING

from gissa_solutions.hotorcold.players.arrays import to_array
from gissa_solutions.hotorcold.players.belief import Belief
from gissa_solutions.hotorcold.players.choice import likeliest, most_telling
from gissa_solutions.hotorcold.players.friend import FriendModel
from gissa_solutions.hotorcold.players.glance import Glance
from gissa_solutions.hotorcold.players.lexicon import decode_words
from gissa_solutions.hotorcold.players.link import Link
from gissa_solutions.hotorcold.players.pace import Pace
from gissa_solutions.hotorcold.players.ranking import Ranker
from gissa_solutions.hotorcold.players.tree import decode_vectors

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats


class Player:
    def __init__(self, link: Link, vectors: Floats, learns: bool, explores: bool) -> None:
        self.link = link
        self.learns = learns
        self.explores = explores
        self.pace = Pace(link)
        self.friend = FriendModel(link.words, vectors[:, : self.pace.width])
        self.belief = Belief(self.friend)
        self.ranker = Ranker(link.words, self.belief)
        self.glance = Glance(self.friend)

    def ask(self, guesses: list[int], asked: int) -> list[int]:
        """The replies to the guesses in flight and to these, up to the end of the round."""
        replies = self.link.ask([])
        sent = 0
        while sent < len(guesses) and self.link.target < 0:
            size = self.pace.burst(asked + sent)
            replies += self.link.ask(guesses[sent : sent + size])
            sent += size
        return replies

    def play_round(self) -> None:
        link, pace = self.link, self.pace
        start = link.begin()
        if pace.late():
            replies = self.ask(self.friend.probes, 0)
            if link.target < 0:
                self.finish(self.glance.odds(replies), len(replies))
            return
        self.belief.begin(start)
        self.ranker.begin()
        # In a hurry, open with probes, which take no thought.
        opening = (pace.block(0) - len(link.ahead)) * (pace.stride > 3) * self.explores
        block = [word for word in self.friend.probes[: max(opening, 0)] if word not in link.ahead]
        asked = 0
        while True:
            sent = link.ahead + block
            replies = self.ask(block, asked)
            if link.target >= 0:
                break
            asked += len(sent)
            self.belief.observe(sent, replies)
            odds = self.ranker.odds(asked)
            if not pace.thinks(asked):
                self.finish(odds, asked)
                break
            if self.explores and pace.explores(asked):
                block = most_telling(self.belief, odds, pace.block(asked))
            else:
                block = likeliest(odds, pace.block(asked))
        if self.learns and link.found and pace.learns():
            self.friend.learn(self.belief, link.target)

    def finish(self, odds: Floats, asked: int) -> None:
        """Guess in a frozen order. Its head is usually enough, and is cheaper to sort than all of it."""
        for count in 500, len(odds):
            if self.link.target < 0:
                block = likeliest(odds, count)
                odds[to_array(block)] = -inf
                self.ask(block, asked)
                asked += count


def play(link: Link, vectors: Floats, learns: bool = True, explores: bool = True) -> None:
    """`learns` and `explores` exist so that the benchmark can measure what each is worth."""
    player = Player(link, vectors, learns, explores)
    while link.left:
        player.play_round()
        player.pace.round_over()


def main(payload: dict[str, bytes]) -> None:
    words = decode_words(payload["vocabulary"])
    vectors = decode_vectors(payload["vectors"], words)
    play(Link(words), vectors)
