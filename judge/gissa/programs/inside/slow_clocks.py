"""Makes Python's CPU clocks show the time that the judge charges under --slowdown.

startup.py imports it, so it runs before the program can import a clock.
"""

from __future__ import annotations

import os
import posix
import resource
import time

TYPE_CHECKING = False  # The program would be charged for the time that importing `typing` takes.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SLOWDOWN = float(os.environ["GISSA_SLOWDOWN"])
_CPU_CLOCK_IDS = (time.CLOCK_PROCESS_CPUTIME_ID, time.CLOCK_THREAD_CPUTIME_ID)


class _SlowedClock:
    """A clock whose readings are corrected.

    This is a class because a function, unlike the built-in clock, would become a method if a program stored
    it in a class.
    """

    def __init__(self, clock: Callable[..., Any], correct: Callable[..., Any]) -> None:
        self._clock = clock
        self._correct = correct
        self.__name__ = clock.__name__

    def __call__(self, *arguments: int) -> Any:
        return self._correct(self._clock(*arguments), *arguments)


def _charged(reading: float) -> float:
    return type(reading)(reading * _SLOWDOWN)  # A reading in nanoseconds stays an integer.


def _charged_if_cpu(reading: float, clock_id: int) -> float:
    is_clock_of_a_thread = clock_id < 0
    return _charged(reading) if clock_id in _CPU_CLOCK_IDS or is_clock_of_a_thread else reading


def _charged_times(times: os.times_result) -> os.times_result:
    *cpu, elapsed = times
    return os.times_result((*map(_charged, cpu), elapsed))


def _charged_usage(usage: resource.struct_rusage, who: int) -> resource.struct_rusage:
    user, system, *counters = usage
    return resource.struct_rusage((_charged(user), _charged(system), *counters))


def _slow_down(module: object, names: str, correct: Callable[..., Any]) -> None:
    for name in names.split():
        if hasattr(module, name):
            setattr(module, name, _SlowedClock(getattr(module, name), correct))


_slow_down(time, "process_time process_time_ns thread_time thread_time_ns clock", _charged)
_slow_down(time, "clock_gettime clock_gettime_ns", _charged_if_cpu)
_slow_down(os, "times", _charged_times)
_slow_down(posix, "times", _charged_times)
_slow_down(resource, "getrusage", _charged_usage)
