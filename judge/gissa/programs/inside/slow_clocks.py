"""Makes Python's clocks run as on the slower machine of --slowdown.

The CPU clocks show the time that the judge charges. The wall clocks run faster by the same factor, also while
the program waits for a validator, because the validator has the slower processor too. Only a sleep takes no
longer there, so the wall clocks run as usual during `time.sleep`.

startup.py imports it, so it runs before the program can import a clock.
"""

from __future__ import annotations

import _thread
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
_real_monotonic = time.monotonic


class _WallTime:
    """Keeps track of how far the slower machine's wall clocks are ahead of the real ones."""

    def __init__(self) -> None:
        self._started_at = _real_monotonic()
        self._slept_seconds = 0.0
        self._real_sleep = time.sleep

    def lead_seconds(self) -> float:
        working_seconds = _real_monotonic() - self._started_at - self._slept_seconds
        return (_SLOWDOWN - 1) * working_seconds

    def sleep(self, seconds: float) -> None:
        has_other_threads = _thread._count() > 0  # They may work, and read the clocks, in the meantime.
        self._real_sleep(seconds)
        if not has_other_threads:
            self._slept_seconds += seconds


_wall_time = _WallTime()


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


def _advanced(reading: float) -> float:
    lead = _wall_time.lead_seconds()
    is_in_nanoseconds = isinstance(reading, int)
    return reading + (round(lead * 1e9) if is_in_nanoseconds else lead)


def _charged_or_advanced(reading: float, clock_id: int) -> float:
    is_clock_of_a_thread = clock_id < 0
    return _charged(reading) if clock_id in _CPU_CLOCK_IDS or is_clock_of_a_thread else _advanced(reading)


def _charged_times(times: os.times_result) -> os.times_result:
    *cpu, elapsed = times
    return os.times_result((*map(_charged, cpu), _advanced(elapsed)))


def _charged_usage(usage: resource.struct_rusage, who: int) -> resource.struct_rusage:
    user, system, *counters = usage
    return resource.struct_rusage((_charged(user), _charged(system), *counters))


def _slow_down(module: object, names: str, correct: Callable[..., Any]) -> None:
    for name in names.split():
        if hasattr(module, name):
            setattr(module, name, _SlowedClock(getattr(module, name), correct))


_slow_down(time, "process_time process_time_ns thread_time thread_time_ns clock", _charged)
_slow_down(time, "time time_ns perf_counter perf_counter_ns monotonic monotonic_ns", _advanced)
_slow_down(time, "clock_gettime clock_gettime_ns", _charged_or_advanced)
_slow_down(os, "times", _charged_times)
_slow_down(posix, "times", _charged_times)
_slow_down(resource, "getrusage", _charged_usage)
time.sleep = _wall_time.sleep  # type: ignore[assignment]
