"""The player from the published write-up.

"A is hotter than B" cuts the space of vectors in two, and says that the target is on A's side. We call the
difference A - B a *cut*, and a word's dot product with it the word's *margin*. Each word pays a penalty for
every cut that it is on the wrong side of, and the player guesses the word that has paid least so far.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.link import HOTTER, Link
from gissa_solutions.hotorcold.players.product import decode_product

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

# How steeply the penalty rises as a word's margin turns negative.
SHARPNESS = 20
# This many words with the least penalty are kept up to date after every reply.
ACTIVE_WORDS = 300
BUDGET_SECONDS = 6.5
# A word with no vector starts with this penalty, so it is guessed last.
NO_VECTOR_PENALTY = 1e7


def soft_penalty(margins: Vectors) -> Vectors:
    """The logistic loss: nearly 0 on the right side of a cut, and growing with distance on the wrong side."""
    penalties: Vectors = np.log1p(np.exp(-SHARPNESS * margins))
    return penalties


class PenaltyRanking:
    """Finds the word with the least total penalty, while it updates only the best few: the *active* words.

    Penalties only grow, so an outdated total is a lower bound. As long as the best active word stays below
    the least outdated total of the other words, it is the best of all.
    """

    def __init__(self, vectors: Vectors, penalty: Callable[[Vectors], Vectors] = soft_penalty) -> None:
        self.vectors = vectors
        self.penalty = penalty
        self.totals = np.where(vectors.any(axis=1), 0.0, NO_VECTOR_PENALTY)
        self.pending_cuts: list[Vectors] = []
        self.refresh()

    def refresh(self) -> None:
        """Charge every word for the cuts since the last refresh, and choose the active words again."""
        if self.pending_cuts:
            margins = np.array(self.pending_cuts) @ self.vectors.T
            self.totals += self.penalty(margins).sum(axis=0, dtype=float)
        self.pending_cuts = []
        active_count = min(ACTIVE_WORDS, len(self.totals) - 1)
        order = np.argpartition(self.totals, active_count)
        self.least_inactive_total = self.totals[order[active_count]]
        self.active_words = np.sort(order[:active_count])
        self.active_vectors = self.vectors[self.active_words]
        self.active_totals = self.totals[self.active_words]

    def add_cut(self, cut: Vectors) -> None:
        self.pending_cuts.append(cut)
        self.active_totals += self.penalty(self.active_vectors @ cut)

    def pop_best(self) -> int:
        """Return the unguessed word with the least penalty, and mark it as guessed."""
        if self.active_totals.min() >= self.least_inactive_total:
            self.refresh()
            word = int(self.totals.argmin())
        else:
            word = int(self.active_words[self.active_totals.argmin()])
        self.totals[word] = np.inf
        self.active_totals[self.active_words == word] = np.inf
        return word


def play(
    link: Link,
    vectors: Vectors,
    make_ranking: Callable[[Vectors], PenaltyRanking] = PenaltyRanking,
    seconds: float = BUDGET_SECONDS,
) -> None:
    """Play a whole game. Each round gets an equal share of the time that is left."""
    while link.rounds_left:
        previous = best = link.start_round()
        deadline = link.clock() + (seconds - link.clock()) / link.rounds_left
        ranking = make_ranking(vectors)
        while link.clock() < deadline:
            guess = ranking.pop_best()
            reply = link.ask([guess])
            if link.round_is_over:
                break
            for other, answer in zip((previous, best), reply):
                sign = 1 if answer == HOTTER else -1
                ranking.add_cut((vectors[guess] - vectors[other]) * sign)
            previous = guess
            if reply[1] == HOTTER:
                best = guess
        if not link.round_is_over:
            # The round is out of time, so the remaining words are guessed in their present order.
            ranking.refresh()
            link.ask_one_by_one(np.argsort(ranking.totals, kind="stable").tolist())


def main(payload: dict[str, bytes]) -> None:
    words = payload["vocabulary"].split()
    play(Link(words), decode_product(payload["vectors"], len(words)))
