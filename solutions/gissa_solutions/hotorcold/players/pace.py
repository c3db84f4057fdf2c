"""Fits the game into the CPU limit by the player's own clock, on any machine and interpreter."""

from __future__ import annotations

from math import exp
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.link import Link

# The limit is 8 s. The rest is for a slow exit, and for a judge whose clock differs from ours.
CPU_SECONDS = 6.0
# What a round costs with no thinking at all, even if it takes thousands of guesses.
BLIND_SECONDS = 0.002
LONGEST_STRIDE = 64
GROW = 40


class Pace:
    """One dial, the stride: how many guesses are chosen at once. 1 plays best and costs most."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.stride = max(1, link.rounds / 150)
        self.began = link.clock()

    def late(self) -> bool:
        """Whether there is only time left to play blind."""
        return self.link.clock() > CPU_SECONDS + 0.1 - self.link.left * BLIND_SECONDS

    def block(self, asked: int) -> int:
        """How many guesses to choose now. The longer a round has lasted, the less one more reply changes."""
        return int(self.stride * max(1, asked / GROW) + 0.5)

    def burst(self, asked: int) -> int:
        """How many guesses to send without waiting. Those after the right one are wasted, so as few as
        time allows: with time to spare one, which assumes nothing about how the judge reads."""
        wish = 1e9 if self.late() else (self.stride - 2) * max(0.5, asked / 300)
        return max(1, int(min(wish + 1, self.link.room())))

    def round_over(self) -> None:
        now = self.link.clock()
        share = max(CPU_SECONDS - self.began, 1e-3) / (self.link.left + 1)
        self.stride *= exp(0.05 * min((now - self.began) / share - 1, 10))
        self.stride = min(max(self.stride, 1), LONGEST_STRIDE)
        self.began = now
