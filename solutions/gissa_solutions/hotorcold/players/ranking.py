"""From the belief's Gaussian likelihood to the odds of each word, allowing for words that we know wrongly."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.belief import Belief
    from gissa_solutions.hotorcold.players.friend import FriendModel
    from gissa_solutions.hotorcold.players.tree import Floats

TAIL = 10.0
WEIGHT = 6.0
SHORT_WORDS = 0.2
LENGTH_PRIOR = -0.3
NORM_PRIOR = 1.0
NORM_TRUST = 0.0
NEAR_BEST = 2.7
SPELT_LIKE_BEST = 4.0
SETTLED = 20
MEMORY = 0.2
AGE = 3


def pieces(word: bytes) -> set[bytes]:
    word = b"<%s>" % word
    return {word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1)}


class Ranker:
    def __init__(self, words: list[bytes], friend: FriendModel) -> None:
        lengths = friend.lengths
        self.words = words
        self.holders: dict[bytes, list[int]] = {}
        for number, word in enumerate(words):
            for piece in pieces(word):
                self.holders.setdefault(piece, []).append(number)
        letters = friend.letters
        self.per_piece = (13 * letters) ** -0.5
        self.trust = WEIGHT * letters**SHORT_WORDS * lengths**NORM_TRUST
        self.prior = LENGTH_PRIOR * np.log(letters) + NORM_PRIOR * np.log(lengths)
        self.best = -1
        self.kinship = 0

    def odds(self, belief: Belief, guesses: int) -> Floats:
        """Log odds, up to a constant. Words already guessed have an infinite misfit."""
        friend = belief.friend
        best = belief.best
        if best != self.best or not guesses:
            self.best = best
            self.since = guesses
            self.kinship = (self.kinship * MEMORY if guesses else 0) + friend.vectors[best] * (
                NEAR_BEST / friend.lengths[best]
            ) @ friend.columns / friend.lengths
            alike = [word for piece in pieces(self.words[best]) for word in self.holders[piece]]
            self.kinship += (
                np.bincount(alike, None, friend.count).astype(np.float32)
                * self.per_piece
                * (SPELT_LIKE_BEST * self.per_piece[best])
            )
        odds: Floats = self.prior + self.kinship * (
            guesses / (guesses + SETTLED) * (1 - AGE / (AGE + 4 + guesses - self.since))
        )
        odds -= self.trust * np.log((belief.misfit - (belief.misfit.min() - TAIL)) / TAIL)
        return odds
