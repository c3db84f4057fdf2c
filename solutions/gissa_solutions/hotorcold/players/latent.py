"""The default player: Bayesian search on a model of the friend that improves from round to round.

docs/player.md explains the method.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.belief import Belief
from gissa_solutions.hotorcold.players.choice import likeliest, most_telling
from gissa_solutions.hotorcold.players.friend import FriendModel
from gissa_solutions.hotorcold.players.lexicon import decode_words
from gissa_solutions.hotorcold.players.link import Link
from gissa_solutions.hotorcold.players.pace import Pace
from gissa_solutions.hotorcold.players.ranking import Ranker
from gissa_solutions.hotorcold.players.tree import decode_vectors

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.tree import Floats

# Until this many guesses they are chosen for what their replies tell; later ones are just the likeliest.
EXPLORING = 150
# Past this many guesses the ranking is frozen.
THINKING = 1000


class Player:
    """`learns` and `explores` exist so that the benchmark can measure what each is worth."""

    def __init__(self, link: Link, vectors: Floats, learns: bool = True, explores: bool = True) -> None:
        self.link = link
        self.learns = learns
        self.exploring = EXPLORING * explores
        self.friend = FriendModel(link.words, vectors)
        self.ranker = Ranker(link.words, self.friend)
        self.pace = Pace(link)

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
        link = self.link
        start = link.begin()
        if self.pace.late():
            self.ask(list(range(len(link.words))), 0)
            return
        belief = Belief(self.friend, start)
        block: list[int] = []
        asked = 0
        while True:
            sent = link.ahead + block
            replies = self.ask(block, asked)
            if link.target >= 0:
                break
            asked += len(sent)
            belief.observe(sent, replies)
            odds = self.ranker.odds(belief, asked)
            size = self.pace.block(asked)
            if asked > THINKING or self.pace.late():
                block = np.argsort(-odds).tolist()
            elif asked < self.exploring:
                block = most_telling(belief, odds, size)
            else:
                block = likeliest(odds, size)
        if self.learns:
            self.friend.learn(belief, link.target)

    def play(self) -> None:
        while self.link.left:
            self.play_round()
            self.pace.round_over()


def main(payload: dict[str, bytes]) -> None:
    words = decode_words(payload["vocabulary"])
    vectors = decode_vectors(payload["vectors"], words)
    Player(Link(words), vectors).play()
