"""The machines that run a contest's programs, and what the coach is shown of them and of the queue."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from gissa.files import display_name
from gissa.problem import Problem
from gissa.result import StoredRun
from gissa.submission import Submission
from gissa_tools.contest.history import Attempt


def this_machine_name() -> str:
    return display_name(os.uname().nodename)


class Machine(NamedTuple):
    """The coach's own machine, or a worker."""

    name: str
    slots: int  # How many programs it runs at once. This is 0 if it is refused, or not yet ready.
    busy: int
    speed: float | None = None  # The coach's machine has 1, and one that is half as fast has 0.5.
    remarks: str = ""  # Why it runs no programs, or none of some problem's, or why its last run failed.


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


class ProblemId(NamedTuple):
    """Two open problems with the same id run programs alike."""

    name: str
    run_fingerprint: str


class RunAgain(Exception):
    """A run counts for nothing, and its attempt goes back to the front of the queue."""


class Runner:
    """Runs programs on this machine. A subclass does so on a worker.

    A `key` stands for one attempt, through all of its runs.
    """

    def __init__(self, name: str, slots: int) -> None:
        self.name = name
        self.slots = slots

    @property
    def is_available(self) -> bool:
        return True

    def can_run(self, problem_id: ProblemId, key: Hashable) -> bool:
        return True

    def run(
        self, problem_id: ProblemId, key: Hashable, problem: Problem[Any], submission: Submission
    ) -> StoredRun:
        """This is called in a thread of its own, and may raise RunAgain."""
        return problem.run(submission)

    def describe(self, busy: int) -> Machine:
        return Machine(self.name, self.slots, busy, speed=1.0)


class Runners:
    """The machines of a contest, which is this one alone. A `Cluster` adds workers."""

    def __init__(self, slots: int) -> None:
        self.here = Runner(this_machine_name(), slots)

    @property
    def may_run(self) -> bool:
        """False if waiting for a free slot is hopeless."""
        return self.here.slots > 0

    def all(self) -> list[Runner]:
        """The one to prefer comes first."""
        return [self.here] if self.here.slots else []

    def refused(self) -> list[Machine]:
        return []

    def use_problems(self, problems: Mapping[ProblemId, Problem[Any]]) -> None:
        """Workers fetch these before any attempt comes."""

    def close(self) -> None:
        pass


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
