"""A fixed number of jobs at once: the most urgent first."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from enum import IntEnum
from typing import Any, TypeVar

from gissa.errors import JudgeError

T = TypeVar("T")


class Urgency(IntEnum):
    NEEDED = 0
    DEFERRED = 1  # a build, which may gain from a header that is being precompiled meanwhile
    SPECULATIVE = 2  # a case that an earlier one's rejection would make needless


def settle(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


class Workers:
    """Threads may share it. No job may wait for another, which might be queued behind it."""

    def __init__(self, count: int) -> None:
        self._threads, self._lock, self._closed = ThreadPoolExecutor(count), threading.Lock(), False
        self._queues: list[OrderedDict[Future[Any], Callable[[], Any]]] = [OrderedDict() for _ in Urgency]

    def submit(self, work: Callable[[], T], urgency: Urgency = Urgency.NEEDED) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            if self._closed:
                raise JudgeError("the judge is closed.")
            self._queues[urgency][future] = work
            self._threads.submit(self._run_next)
        return future

    def need(self, future: Future[Any]) -> None:
        """A job that was speculative has turned out to be needed."""
        with self._lock:
            if work := self._queues[Urgency.SPECULATIVE].pop(future, None):
                self._queues[Urgency.NEEDED][future] = work

    def _run_next(self) -> None:
        with self._lock:
            future, work = next(filter(None, self._queues)).popitem(last=False)
        if self._closed:
            future.cancel()
        if future.set_running_or_notify_cancel():
            settle(future, work)

    def close(self) -> None:
        """Cancel the jobs that have not started, and wait for those that have."""
        with self._lock:
            self._closed = True
        self._threads.shutdown()
