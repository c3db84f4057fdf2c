"""Looking at a running process and its descendants: what they use, and what they wait for."""

import os
import signal
import struct
import time
from collections.abc import Iterable
from contextlib import suppress
from math import inf
from typing import NamedTuple

from gissa.sandbox import procfs
from gissa.sandbox.procfs import Task
from gissa.sandbox.records import State
from gissa.sandbox.syscalls import NUMBERS

HAS_PROC = procfs.AVAILABLE
MOST_THREADS, MOST_PROCESSES = 256, 64
_MOST_ZOMBIES = 1000
_POLLS = ("select", "pselect6", "poll", "ppoll", "epoll_wait", "epoll_pwait")
_ALARM_BIT = 1 << signal.SIGALRM - 1
_TIMESPEC = struct.Struct("qq")
_CALLS = {str(number).encode(): name for name, number in NUMBERS.items()}
# A process is in the first of these states that any of its threads is in.
_PRECEDENCE: tuple[State, ...] = ("running", "sleeping", "writing", "reading", "stopped", "blocked")


class Sample(NamedTuple):
    """A process together with its threads and descendants."""

    state: State
    cpu: float = 0.0
    memory: int = 0  # of the largest process
    threads: int = 0
    wakes_in: float = 0.0  # the least time until it runs again unprompted; 0 if unknown
    sleeps: int = 0  # how often its waiting threads have gone to sleep; it grows if they ran meanwhile
    processes: tuple[Task, ...] = ()  # a live thread of each
    zombies: int = 0

    @property
    def summed_memory(self) -> int:
        """An upper bound, since a page counts once for each process that shares it."""
        return max(self.memory, sum(process.resident for process in self.processes))

    def has_more_processes_than(self, most: int) -> bool:
        return len(self.processes) > most or self.zombies > _MOST_ZOMBIES


def _seconds_at(task: str, pointer: int) -> float:
    seconds, nanoseconds = _TIMESPEC.unpack(procfs.read(f"{task}/mem", _TIMESPEC.size, pointer))
    return float(seconds + nanoseconds / 1e9)


def _is_stream(task: str, fd: int, stream: int) -> bool:
    return os.readlink(f"{task}/fd/{fd}") == os.readlink(f"{task}/fd/{stream}")


def _wait_of(task: str) -> tuple[State, float]:
    """What a sleeping thread waits for, and for how long at least, from the system call that it is in."""
    number, *rest = procfs.read(f"{task}/syscall").split()
    if number == b"running":
        return "running", 0
    match _CALLS.get(number), *(int(value, 16) for value in rest):
        case "read" | "readv", int(fd), *_:
            return ("reading", inf) if _is_stream(task, fd, 0) else ("sleeping", 0)
        case "write" | "writev", int(fd), *_:
            # The launcher empties stderr, so a wait there is about to end.
            return ("running", 0) if _is_stream(task, fd, 2) else ("writing", inf)
        case "wait4" | "waitid", *_ if os.path.exists(f"{task}/children"):  # which are then sampled too
            return "blocked", inf
        case "pause" | "rt_sigsuspend", *_:
            return "blocked", inf
        case "futex", _, _, _, timeout, *_ if not timeout:
            return "blocked", inf
        case "clock_nanosleep", int(clock), is_deadline, int(timeout), *_:
            return "sleeping", _seconds_at(task, timeout) - (time.clock_gettime(clock) if is_deadline else 0)
        case "pselect6", descriptors, _, _, _, int(timeout), *_ if not descriptors:  # how PyPy sleeps
            return "sleeping", _seconds_at(task, timeout) if timeout else inf
        case name, *_ if name in _POLLS:
            return "reading", 0
    return "sleeping", 0


def _state_of(task: Task, closely: bool) -> tuple[State, float]:
    if task.state in b"Tt":
        return "stopped", inf
    if task.state != b"S":
        return "running", 0  # which includes waiting for a core or a disk, so load never looks like idleness
    if closely:
        with suppress(OSError, ValueError, OverflowError, struct.error):
            state, seconds = _wait_of(task.folder)
            return state, 0 if task.caught_signals & _ALARM_BIT else seconds
    return "sleeping", 0


def _sleeps_of(task: Task) -> int:
    with suppress(OSError):
        return int(procfs.value_of(b"voluntary_ctxt_switches", procfs.read(f"{task.folder}/status")))
    return 0


def _sample_proc(roots: Iterable[int], closely: bool = False) -> Sample:
    """Finding out what they wait for costs several times the rest, so it is done only if asked for."""
    cpu, sleeps, zombies = 0.0, 0, 0
    waits: list[tuple[State, float]] = []
    processes: list[Task] = []
    for pid, tasks in procfs.descend(roots, MOST_THREADS + 1):
        with suppress(OSError):
            cpu += procfs.cpu_seconds(pid) + tasks[0].reaped_cpu
        alive = [task for task in tasks if not task.ended]
        processes += alive[:1]
        if not alive:
            zombies += 1
        waits += (_state_of(task, closely) for task in alive)
        sleeps += sum(_sleeps_of(task) for task in alive if closely and task.state == b"S")
        if len(waits) > MOST_THREADS:
            break
    return Sample(
        state=min((state for state, _ in waits), key=_PRECEDENCE.index, default=_PRECEDENCE[0]),
        cpu=cpu,
        memory=max((process.resident for process in processes), default=0),
        threads=len(waits),
        wakes_in=min((seconds for _, seconds in waits), default=0),
        sleeps=sleeps,
        processes=tuple(processes),
        zombies=zombies,
    )


def sample_with_ps(roots: Iterable[int], closely: bool = False) -> Sample:
    """The coarser view of a system without /proc: all the processes of the groups that `roots` lead."""
    leaders = set(map(str, roots))
    with os.popen("/bin/ps -A -o pid= -o pgid= -o state= -o rss= -o time=") as output:
        rows = [rest for pid, group, *rest in map(str.split, output) if leaders & {pid, group}]
    letters: dict[str, State] = {"S": "sleeping", "I": "sleeping", "T": "stopped", "Z": "blocked"}
    states = [letters.get(state[0], "running") for state, _, _ in rows]
    return Sample(
        state=min(states, key=_PRECEDENCE.index, default=_PRECEDENCE[0]),
        cpu=sum(_clock_seconds(clock) for _, _, clock in rows),
        memory=max((int(kib) << 10 for _, kib, _ in rows), default=0),
        threads=len(rows),
    )


def _clock_seconds(clock: str) -> float:
    """From hours:minutes:seconds, or minutes:seconds."""
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(clock.split(":"))))


sample = _sample_proc if HAS_PROC else sample_with_ps
