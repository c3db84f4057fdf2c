"""Makes Python's CPU clocks show the time that the judge charges under --slowdown.

startup.py imports it, so it runs before the program can import a clock.
"""

from __future__ import annotations

import os
import posix
import resource
import time

TYPE_CHECKING = False  # the program would be charged for importing typing
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SLOWDOWN = float(os.environ["GISSA_SLOWDOWN"])
_CPU_CLOCK_IDS = (time.CLOCK_PROCESS_CPUTIME_ID, time.CLOCK_THREAD_CPUTIME_ID)


class _Slowed:
    """A clock and its correction. Like the built-in, and unlike a function, it never binds as a method."""

    def __init__(self, clock: Callable[..., Any], correct: Callable[..., Any]) -> None:
        self._clock, self._correct = clock, correct
        self.__name__ = clock.__name__

    def __call__(self, *arguments: int) -> Any:
        return self._correct(self._clock(*arguments), *arguments)


def _charged(reading: float) -> float:
    return type(reading)(reading * _SLOWDOWN)  # nanoseconds stay whole


def _charged_if_cpu(reading: float, clock_id: int) -> float:
    names_a_thread = clock_id < 0
    return _charged(reading) if clock_id in _CPU_CLOCK_IDS or names_a_thread else reading


def _charged_times(times: os.times_result) -> os.times_result:
    *cpu, elapsed = times
    return os.times_result((*map(_charged, cpu), elapsed))


def _charged_usage(usage: resource.struct_rusage, who: int) -> resource.struct_rusage:
    user, system, *counters = usage
    return resource.struct_rusage((_charged(user), _charged(system), *counters))


def _replace(module: object, names: str, correct: Callable[..., Any]) -> None:
    for name in names.split():
        if hasattr(module, name):
            setattr(module, name, _Slowed(getattr(module, name), correct))


_replace(time, "process_time process_time_ns thread_time thread_time_ns clock", _charged)
_replace(time, "clock_gettime clock_gettime_ns", _charged_if_cpu)
_replace(os, "times", _charged_times)
_replace(posix, "times", _charged_times)
_replace(resource, "getrusage", _charged_usage)
