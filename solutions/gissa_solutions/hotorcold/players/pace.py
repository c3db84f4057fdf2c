"""Fits the game into the CPU limit by the player's own clock, on any machine and interpreter."""

from __future__ import annotations

from math import exp
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.link import Link

# The limit is 8 s. The rest is for a long last round, and for a judge whose clock differs from ours.
CPU_SECONDS = 6.05
# On a quick machine: the start, a round at stride 1, and a round played at a glance.
START_SECONDS = 0.45
ROUND_SECONDS = 0.03
GLANCE_SECONDS = 0.0013

LONGEST_STRIDE = 80
# Past this many guesses, blocks grow in proportion: the longer a round, the less one more reply changes.
GROW = 40
# With time to spare: guesses are chosen for what their replies tell until the first number, and the ranking
# is frozen after the second.
EXPLORING = 110
THINKING = 1000
# Past this stride, exploring and learning are cut down too, and past twice it, thinking.
HURRIED = 10


class Pace:
    """One dial, the stride: how many guesses are chosen at once. 1 plays best and costs most."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.began = link.clock()
        # The start is a fixed amount of work, so its time tells how slow the machine is. Where it takes much
        # of the limit, the safety margin has to give.
        slowness = max(1, self.began / START_SECONDS)
        self.glance_seconds = GLANCE_SECONDS * slowness
        self.seconds = CPU_SECONDS + min(max(self.began - 1.4, 0), 0.9)
        self.stride = min(max(1, ROUND_SECONDS * slowness**1.5 / self.share(link.rounds)), GROW)
        # How many axes of the vectors there is time for.
        self.width = int(max(32, 170 / self.stride**0.45))

    def share(self, rounds: int) -> float:
        return max(self.seconds - self.began, 1e-3) / max(rounds, 1)

    def late(self) -> bool:
        """Whether there is only time left to play at a glance."""
        return self.link.clock() > self.seconds + 0.1 - self.link.left * self.glance_seconds

    def block(self, asked: int) -> int:
        """How many guesses to choose now."""
        return int(min(self.stride, GROW) * max(1, asked / GROW) + 0.5)

    def explores(self, asked: int) -> bool:
        return asked < EXPLORING * min(1, HURRIED / self.stride) ** 2

    def thinks(self, asked: int) -> bool:
        """At the longest stride, a round has time for one block of replies only."""
        return asked < THINKING * min(1, 2 * HURRIED / self.stride) ** 2.4 and not self.late()

    def learns(self) -> bool:
        """The first rounds teach most, so in a hurry ever fewer of the later ones are learnt from."""
        played = self.link.rounds - self.link.left
        return self.stride < HURRIED or played % (1 + int(played**0.5 * self.stride / 100)) == 0

    def burst(self, asked: int) -> int:
        """How many guesses to send without waiting. Those after the right one are wasted, so as few as
        time allows: with time to spare one, which assumes nothing about how the judge reads."""
        wish = max(0, self.stride - 2) ** 0.6 * max(1, asked / 200) + self.late() * asked / 4
        return int(min(wish + 1, self.link.room()))

    def round_over(self) -> None:
        now = self.link.clock()
        # A round played at a glance is cheap, but means that the stride has been too short.
        excess = 1 if self.late() else min((now - self.began) / self.share(self.link.left + 1) - 1, 6)
        stride = self.stride * exp(excess * max(0.05, 3 / (self.link.rounds + 1)))
        self.stride = min(max(stride, 1), LONGEST_STRIDE)
        self.began = now
