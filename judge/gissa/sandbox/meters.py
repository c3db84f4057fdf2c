"""The measurements that cost too much to take with every sample."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from gissa.sandbox import procfs
from gissa.sandbox.observe import Sample

_REST_PER_WORK = 9  # a measurement takes at most a tenth of the core that it shares with the program
_WORTH_MEASURING = 1.1  # times the peak so far


class Throttle:
    def __init__(self, least_rest: float) -> None:
        self._least_rest = least_rest
        self._due = time.monotonic() + least_rest

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @contextmanager
    def working(self) -> Iterator[None]:
        start = time.process_time()
        yield
        self._due = time.monotonic() + max(self._least_rest, _REST_PER_WORK * (time.process_time() - start))


class MemoryMeter:
    """The peak memory of a family of processes, with a page that they share counted once."""

    def __init__(self, limit: int) -> None:
        self._limit, self._throttle = limit, Throttle(0)
        self._previous = 0
        self.peak = 0

    def add(self, sample: Sample, shared: int) -> None:
        self.peak = max(self.peak, sample.memory, shared)
        if shared + sample.summed_memory <= min(self._limit, _WORTH_MEASURING * self.peak):
            self._previous = 0
        elif self._throttle.is_due:
            with self._throttle.working():
                total = shared + sum(map(procfs.private_share, sample.processes))
            # Between a vfork and its exec pages count twice, so only two measurements in a row are believed.
            self.peak = max(self.peak, min(total, self._previous))
            self._previous = total
