"""The search of last resort, at a fraction of the cost: least squares on the replies to the probes alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import to_array
from gissa_solutions.hotorcold.players.link import HOTTER_THAN_PREVIOUS

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats
    from gissa_solutions.hotorcold.players.friend import FriendModel


class Glance:
    def __init__(self, friend: FriendModel) -> None:
        self.friend = friend
        self.probes = to_array(friend.probes)
        steps = np.diff(friend.vectors[self.probes], axis=0)
        self.solver = np.linalg.solve(steps @ steps.T + 4 * np.eye(len(steps)), steps)
        self.usual = np.zeros(len(steps))
        self.rounds = 1

    def odds(self, replies: list[int]) -> Floats:
        """From replies that end with those to the probes. What is usual for a probe says nothing."""
        unusual = (to_array(replies[-len(self.usual) :]) & HOTTER_THAN_PREVIOUS) - 0.5 - self.usual
        self.rounds += 1
        self.usual += unusual / self.rounds
        odds: Floats = (unusual @ self.solver).astype(np.float32) @ self.friend.columns[:-1]
        odds /= self.friend.lengths
        odds[self.probes] = -np.inf
        return odds
