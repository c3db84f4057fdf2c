"""Fits the game into the CPU limit by the player's own clock, on any machine and interpreter."""

from __future__ import annotations

from math import exp
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.link import Link

# The limit is 8 s. The rest is for a slow exit, and for a judge whose clock differs from ours.
CPU_SECONDS = 6.05
# What a round costs with no thinking at all, even if it takes thousands of guesses.
BLIND_SECONDS = 0.001
LONGEST_STRIDE = 100
# Past this many guesses, blocks grow in proportion: the longer a round, the less one more reply changes.
GROW = 40
# Until this many guesses, with time to spare, they are chosen for what their replies tell.
EXPLORING = 110
# Past this stride, exploring and learning are cut down too.
HURRIED = 10


class Pace:
    """One dial, the stride: how many guesses are chosen at once. 1 plays best and costs most."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.began = link.clock()
        # The start is a fixed amount of work, so its time tells how slow the machine is. A load of 1 is
        # 1,000 rounds on a quick one.
        load = link.rounds / 1000 * max(1, 2.2 * self.began)
        self.stride = min(max(1, 5 * load**1.5), GROW)
        # How many axes of the vectors there is time for.
        self.width = int(max(24, 80 / load**0.8))

    def late(self) -> bool:
        """Whether there is only time left to play blind."""
        return self.link.clock() > CPU_SECONDS + 0.1 - self.link.left * BLIND_SECONDS

    def block(self, asked: int) -> int:
        """How many guesses to choose now."""
        return int(min(self.stride * max(1, asked / GROW) + 0.5, max(GROW, asked * self.stride / GROW)))

    def explores(self, asked: int) -> bool:
        return asked < EXPLORING * min(1, HURRIED / self.stride) ** 2

    def learns(self) -> bool:
        """The first rounds teach most, so in a hurry ever fewer of the later ones are learnt from."""
        played = self.link.rounds - self.link.left
        return self.stride < HURRIED or played % (1 + int(played**0.5 * self.stride / 100)) == 0

    def burst(self, asked: int) -> int:
        """How many guesses to send without waiting. Those after the right one are wasted, so as few as
        time allows: with time to spare one, which assumes nothing about how the judge reads."""
        wish = 1e9 if self.late() else max(0, self.stride - 2) ** 0.6 * max(1, asked / 200)
        return int(min(wish + 1, self.link.room()))

    def round_over(self) -> None:
        now = self.link.clock()
        share = max(CPU_SECONDS - self.began, 1e-3) / (self.link.left + 1)
        # A round played blind is cheap, but means that the stride has been too short.
        excess = 1 if self.late() else min((now - self.began) / share - 1, 10)
        self.stride = min(max(self.stride * exp(0.05 * excess), 1), LONGEST_STRIDE)
        self.began = now
