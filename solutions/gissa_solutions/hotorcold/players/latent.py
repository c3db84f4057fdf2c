"""The default player: Bayesian search on a model of the friend that improves from round to round.

docs/player.md explains the method.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gissa_solutions.hotorcold.players.belief import Belief
from gissa_solutions.hotorcold.players.choice import likeliest, most_telling
from gissa_solutions.hotorcold.players.friend import FriendModel
from gissa_solutions.hotorcold.players.lexicon import decode_words
from gissa_solutions.hotorcold.players.link import Link
from gissa_solutions.hotorcold.players.pace import Pace
from gissa_solutions.hotorcold.players.ranking import Ranker
from gissa_solutions.hotorcold.players.tree import decode_vectors

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats

# Past this many guesses the ranking is frozen.
THINKING = 1000


class Player:
    def __init__(self, link: Link, vectors: Floats, learns: bool, explores: bool) -> None:
        self.link = link
        self.learns = learns
        self.explores = explores
        self.pace = Pace(link)
        self.friend = FriendModel(link.words, vectors[:, : self.pace.width])
        self.belief = Belief(self.friend)
        self.ranker = Ranker(link.words, self.belief)
        self.everything = list(range(len(link.words)))

    def ask(self, guesses: list[int], asked: int) -> list[int]:
        """The replies to the guesses in flight and to these, up to the end of the round."""
        replies = self.link.ask([])
        sent = 0
        while sent < len(guesses) and self.link.target < 0:
            size = self.pace.burst(asked + sent)
            replies += self.link.ask(guesses[sent : sent + size])
            sent += size
        return replies

    def choose(self, asked: int) -> list[int]:
        odds = self.ranker.odds(asked)
        if asked > THINKING or self.pace.late():
            return likeliest(odds, len(odds))
        if self.explores and self.pace.explores(asked):
            return most_telling(self.belief, odds, self.pace.block(asked))
        return likeliest(odds, self.pace.block(asked))

    def play_round(self) -> None:
        link = self.link
        start = link.begin()
        if self.pace.late():
            self.ask(self.everything, 0)
            return
        self.belief.begin(start)
        self.ranker.begin()
        # In a hurry, open with probes, which take no thought.
        opening = self.pace.block(0) * (self.pace.stride > 3) * self.explores
        block = [word for word in self.friend.probes[:opening] if word not in link.ahead]
        asked = 0
        while True:
            sent = link.ahead + block
            replies = self.ask(block, asked)
            if link.target >= 0:
                break
            asked += len(sent)
            self.belief.observe(sent, replies)
            block = self.choose(asked)
        if self.learns and self.pace.learns():
            self.friend.learn(self.belief, link.target)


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
