"""The machines that run a contest's programs, and what the coach is shown of them and of the queue."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from gissa.files import display_name
from gissa_tools.contest.history import Attempt


def this_machine_name() -> str:
    return display_name(os.uname().nodename)


class Machine(NamedTuple):
    """The coach's own machine, or a worker."""

    name: str
    slots: int  # How many programs it runs at once. This is 0 if it is refused, or not yet ready.
    busy: int
    speed: float | None = None  # The coach's machine has 1, and one that is half as fast has 0.5.
    refusal: str = ""  # Why it runs no programs, or none of some problem's.


class RunningAttempt(NamedTuple):
    attempt: Attempt
    machine: str
    started: float  # In Unix time.


class QueueSnapshot(NamedTuple):
    """The queue at one moment. It never changes, so any thread may read it.

    Attempts at one problem that have the same identity and file name share a run, and only one is listed.
    """

    running: tuple[RunningAttempt, ...] = ()
    waiting: tuple[Attempt, ...] = ()  # The programs, in the order in which they will start.
    machines: tuple[Machine, ...] = ()
    wait_seconds: float | None = None  # Until all have run. It is None if there is nothing to estimate from.


class RunDurations:
    """How long each problem's runs have taken, from which we estimate the wait."""

    def __init__(self) -> None:
        self._totals: dict[str, tuple[float, int]] = {}  # The seconds and the number of runs, by problem.

    def add(self, problem: str, seconds: float) -> None:
        total, count = self._totals.get(problem, (0.0, 0))
        self._totals[problem] = (total + seconds, count + 1)

    def __contains__(self, problem: str) -> bool:
        return problem in self._totals

    def estimate_wait(
        self, running: Iterable[RunningAttempt], waiting: Iterable[Attempt], slots: int, now: float
    ) -> float | None:
        """A problem that has had no run yet is taken to be like the average of the others."""
        seconds_done = [(run.attempt.problem, now - run.started) for run in running]
        seconds_done += [(attempt.problem, 0.0) for attempt in waiting]
        if not seconds_done:
            return 0.0
        means = {problem: total / count for problem, (total, count) in self._totals.items()}
        if not means or not slots:
            return None
        usual = sum(means.values()) / len(means)
        seconds_left = [max(0.0, means.get(problem, usual) - done) for problem, done in seconds_done]
        return max(sum(seconds_left) / slots, *seconds_left)
