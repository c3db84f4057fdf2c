"""From the belief's Gaussian likelihood to the odds of each word, allowing for words that we know wrongly.

A long round nearly always means that our vector for the target is wrong. By then the best guess is often the
target's true nearest neighbour, so words that resemble it, in meaning or in spelling, deserve a bonus.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import to_array

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats
    from gissa_solutions.hotorcold.players.belief import Belief

# The likelihood has Student's tails: (1 + misfit / TAIL) ** -TAIL_POWER.
TAIL = 6.3
TAIL_POWER = 5.4
# Words of few letters often mean something else to the friend, so their misfit counts for less.
LETTERS_TRUST = 0.08
LETTERS_PRIOR = -0.5
NEAR_BEST = 2.4
SPELT_LIKE_BEST = 3.2
# The share of the bonus that carries over to a new best guess.
MEMORY = 0.42
# The guesses after which the bonus has half its strength.
SETTLED = 18
# A piece of spelling that more words than this hold, such as an ending, says little.
COMMON = 200


def pieces(word: bytes) -> set[bytes]:
    word = b"<%s>" % word
    return {word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1)}


class Ranker:
    def __init__(self, words: list[bytes], belief: Belief) -> None:
        self.words = words
        self.belief = belief
        friend = belief.friend
        holders: dict[bytes, list[int]] = {}
        for number, word in enumerate(words):
            for piece in pieces(word):
                holders.setdefault(piece, []).append(number)
        self.holders = {piece: some for piece, some in holders.items() if 1 < len(some) <= COMMON}
        self.per_piece = (13 * friend.letters) ** -0.5  # a word of 7 letters has 13 pieces
        self.trust = -TAIL_POWER * friend.letters**LETTERS_TRUST
        self.prior = LETTERS_PRIOR * np.log(friend.letters) + np.log(friend.lengths)
        self.bonus, self.result, self.part = np.zeros((3, friend.count), np.float32)

    def begin(self) -> None:
        self.best = -1
        self.bonus.fill(0)

    def favour(self, word: int) -> None:
        """Give the bonus to the words that resemble a new best guess."""
        self.best = word
        self.bonus *= MEMORY
        self.bonus += np.multiply(self.belief.friend.cosines(word), NEAR_BEST, out=self.part)
        alike = to_array(
            [other for piece in pieces(self.words[word]) for other in self.holders.get(piece, [])]
        )
        np.add.at(self.bonus, alike, SPELT_LIKE_BEST * self.per_piece[word] * self.per_piece[alike])

    def odds(self, asked: int) -> Floats:
        """Log odds up to a constant, valid until the next call. A guessed word has minus infinity."""
        if self.belief.best != self.best:
            self.favour(self.belief.best)
        misfit, odds = self.belief.misfit, self.result
        np.subtract(misfit, misfit.min() - TAIL, out=odds)
        odds *= 1 / TAIL
        np.log(odds, out=odds)
        odds *= self.trust
        odds += self.prior
        odds += np.multiply(self.bonus, asked / (asked + SETTLED), out=self.part)
        return odds
