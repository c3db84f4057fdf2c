"""A weak baseline: always guess the nearest unguessed neighbour of the best word so far."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.link import HOTTER, Link
from gissa_solutions.hotorcold.players.product import decode_product

if TYPE_CHECKING:
    from numpy.typing import NDArray


def play(link: Link, vectors: NDArray[np.float32]) -> None:
    while link.rounds_left:
        best = link.start_round()
        is_guessed = np.zeros(len(vectors), bool)
        while not link.round_is_over:
            nearest_first = np.argsort(-(vectors @ vectors[best]), kind="stable")
            for guess in nearest_first[~is_guessed[nearest_first]].tolist():
                is_guessed[guess] = True
                reply = link.ask([guess])
                if link.round_is_over or reply[1] == HOTTER:
                    best = guess
                    break


def main(payload: dict[str, bytes]) -> None:
    words = payload["vocabulary"].split()
    play(Link(words), decode_product(payload["vectors"], len(words)))
