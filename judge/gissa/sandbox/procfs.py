"""Observing running processes through Linux's /proc, as proc(5) describes it.

`sample_usage` tells what a process and its descendants use, and what they are waiting for. On a system
without /proc, such as macOS, it falls back on the coarser view that `ps` gives. A process can end at any
moment, after which reading its files raises OSError.
"""

import os
import signal
import struct
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from typing import NamedTuple

from gissa.sandbox.records import MAX_THREADS, ProcessState
from gissa.sandbox.seccomp import SYSCALL_NAMES

HAS_PROC = os.path.exists("/proc/self/stat")

_MAX_ZOMBIES = 1000
_MAX_FILE_BYTES = 1 << 14
_KIB = 1024
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")

# These are positions in /proc/PID/stat, counted from the first field after the command's name.
_STAT_STATE = 0
_STAT_CHILDREN_USER_TICKS = 13
_STAT_CHILDREN_SYSTEM_TICKS = 14
_STAT_THREADS = 17
_STAT_RESIDENT_PAGES = 21
_STAT_CAUGHT_SIGNALS = 31
_MAPS_INODE_COLUMN = 4
_MAPS_DELETED = b" (deleted)"

_STDIN = 0
_STDERR = 2
_POLLING_CALLS = ("select", "pselect6", "poll", "ppoll", "epoll_wait", "epoll_pwait")
_ALARM_BIT = 1 << (signal.SIGALRM - 1)
_TIMESPEC = struct.Struct("qq")
# A group of processes is in the first of these states that any of its threads is in.
_STATE_ORDER: tuple[ProcessState, ...] = ("running", "sleeping", "writing", "reading", "stopped", "blocked")
_PS_STATES: dict[str, ProcessState] = {"S": "sleeping", "I": "sleeping", "T": "stopped", "Z": "blocked"}


class ThreadInfo(NamedTuple):
    """One thread, with some figures of its whole process."""

    folder: str  # This is its folder under /proc.
    state_letter: bytes  # R is running, S sleeping, T or t stopped, and Z ended. There are others.
    reaped_cpu_seconds: float  # This was used by the children that the process has waited for.
    thread_count: int
    resident_bytes: int  # This is 0 in a thread that has ended.
    caught_signals: int  # This has a bit set for each signal that has a handler.


class UsageSample(NamedTuple):
    """A process together with its threads and descendants, at one moment."""

    state: ProcessState
    cpu_seconds: float = 0.0
    largest_memory_bytes: int = 0  # This is the memory of the largest process.
    thread_count: int = 0
    wakes_in: float = 0.0  # No thread wakes by itself for this many seconds. It is 0 if we cannot tell.
    sleep_count: int = 0  # This grows whenever a thread goes to sleep, so it shows a run between two samples.
    processes: tuple[ThreadInfo, ...] = ()  # Each live process is represented by one of its live threads.
    zombie_count: int = 0

    @property
    def summed_memory_bytes(self) -> int:
        """An upper bound on the memory, since a page counts once for each process that shares it."""
        return max(self.largest_memory_bytes, sum(process.resident_bytes for process in self.processes))

    def has_more_processes_than(self, limit: int) -> bool:
        return len(self.processes) > limit or self.zombie_count > _MAX_ZOMBIES


class _Activity(NamedTuple):
    """What one thread is doing."""

    state: ProcessState
    wakes_in: float = 0  # These are seconds: infinite if it never wakes by itself, and 0 if we cannot tell.


def sample_usage(roots: Iterable[int], inspect_waits: bool = False) -> UsageSample:
    """Sample these processes and their descendants.

    Finding out what each thread waits for costs several times as much as the rest, so it is done only with
    `inspect_waits`. Otherwise every wait shows as "sleeping".
    """
    if not HAS_PROC:
        return sample_usage_with_ps(roots)
    cpu_seconds = 0.0
    sleep_count = 0
    zombie_count = 0
    activities: list[_Activity] = []
    processes: list[ThreadInfo] = []
    for pid, threads in _walk_processes(roots):
        with suppress(OSError):
            cpu_seconds += _cpu_seconds(pid) + threads[0].reaped_cpu_seconds
        alive = [thread for thread in threads if thread.state_letter != b"Z"]
        if alive:
            processes.append(alive[0])
        else:
            zombie_count += 1
        for thread in alive:
            activities.append(_activity_of(thread, inspect_waits))
            if inspect_waits and thread.state_letter == b"S":
                sleep_count += _sleep_count_of(thread)
        if len(activities) > MAX_THREADS:
            break
    return UsageSample(
        state=_overall_state(activity.state for activity in activities),
        cpu_seconds=cpu_seconds,
        largest_memory_bytes=max((process.resident_bytes for process in processes), default=0),
        thread_count=len(activities),
        wakes_in=min((activity.wakes_in for activity in activities), default=0),
        sleep_count=sleep_count,
        processes=tuple(processes),
        zombie_count=zombie_count,
    )


def sample_usage_with_ps(roots: Iterable[int]) -> UsageSample:
    """Sample these processes, and all those in the process groups that they lead, without /proc."""
    leaders = {str(pid) for pid in roots}
    states: list[ProcessState] = []
    cpu_seconds = 0.0
    largest_bytes = 0
    with os.popen("/bin/ps -A -o pid= -o pgid= -o state= -o rss= -o time=") as output:
        for line in output:
            pid, group, *figures = line.split()
            if pid in leaders or group in leaders:
                state, resident_kib, clock = figures
                states.append(_PS_STATES.get(state[0], "running"))
                cpu_seconds += _parse_clock(clock)
                largest_bytes = max(largest_bytes, int(resident_kib) * _KIB)
    return UsageSample(_overall_state(states), cpu_seconds, largest_bytes, thread_count=len(states))


def _parse_clock(clock: str) -> float:
    """Return the seconds in hours:minutes:seconds, or in minutes:seconds."""
    seconds = 0.0
    for part in clock.split(":"):
        seconds = 60 * seconds + float(part)
    return seconds


def _overall_state(states: Iterable[ProcessState]) -> ProcessState:
    return min(states, key=_STATE_ORDER.index, default=_STATE_ORDER[0])


def _walk_processes(roots: Iterable[int]) -> Iterator[tuple[int, list[ThreadInfo]]]:
    """Yield the id and the threads of each of these processes and their descendants, parents first."""
    queue = list(roots)
    seen = set()
    for pid in queue:
        if pid in seen:
            continue
        seen.add(pid)
        threads = _threads_of(pid)
        if threads:
            yield pid, threads
        for thread in threads:
            queue += _children_of(thread.folder)


def _threads_of(pid: int) -> list[ThreadInfo]:
    """Return a process's threads, with the main one first. We read only one more than the limit allows."""
    threads: list[ThreadInfo] = []
    with suppress(OSError):
        threads.append(_read_thread(f"/proc/{pid}/task/{pid}"))
        if threads[0].thread_count > 1:
            others = [name for name in os.listdir(f"/proc/{pid}/task") if name != str(pid)]
            for thread_id in others[:MAX_THREADS]:
                with suppress(OSError):
                    threads.append(_read_thread(f"/proc/{pid}/task/{thread_id}"))
    return threads


def _read_thread(folder: str) -> ThreadInfo:
    _name, _, after_name = read_file(f"{folder}/stat").rpartition(b")")
    fields = after_name.split()
    reaped_ticks = int(fields[_STAT_CHILDREN_USER_TICKS]) + int(fields[_STAT_CHILDREN_SYSTEM_TICKS])
    return ThreadInfo(
        folder=folder,
        state_letter=fields[_STAT_STATE],
        reaped_cpu_seconds=reaped_ticks / _TICKS_PER_SECOND,
        thread_count=int(fields[_STAT_THREADS]),
        resident_bytes=int(fields[_STAT_RESIDENT_PAGES]) * _PAGE_BYTES,
        caught_signals=int(fields[_STAT_CAUGHT_SIGNALS]),
    )


def _children_of(thread_folder: str) -> list[int]:
    with suppress(OSError), open(f"{thread_folder}/children", "rb", buffering=0) as file:
        return [int(pid) for pid in file.read().split()]
    return []


def launcher_children() -> list[int]:
    """Return the ids of the calling process's children."""
    return _children_of(f"/proc/self/task/{os.getpid()}")


def _cpu_seconds(pid: int) -> float:
    """Return the CPU time of all of a process's threads, to the nanosecond."""
    clock_id = (~pid << 3) | 2  # This is how clock_getcpuclockid(3) computes the id.
    return time.clock_gettime(clock_id)


def _sleep_count_of(thread: ThreadInfo) -> int:
    with suppress(OSError):
        return int(field_of(read_file(f"{thread.folder}/status"), b"voluntary_ctxt_switches"))
    return 0


def _activity_of(thread: ThreadInfo, inspect_waits: bool) -> _Activity:
    if thread.state_letter in b"Tt":
        return _Activity("stopped", inf)
    if thread.state_letter != b"S":
        # This includes waiting for a core or a disk, so that a busy machine never makes a program look idle.
        return _Activity("running")
    if inspect_waits:
        with suppress(OSError, ValueError, OverflowError, struct.error):
            activity = _inspect_wait(thread.folder)
            if thread.caught_signals & _ALARM_BIT:  # An alarm may wake it at any time.
                return _Activity(activity.state)
            return activity
    return _Activity("sleeping")


def _inspect_wait(folder: str) -> _Activity:
    """Work out what a sleeping thread waits for, from the system call that it is in and its arguments."""
    number, *registers = read_file(f"{folder}/syscall").split()
    if number == b"running":
        return _Activity("running")
    name = SYSCALL_NAMES.get(int(number))
    arguments = [int(register, 16) for register in registers]

    if name in ("read", "readv") and _is_same_file(folder, arguments[0], _STDIN):
        return _Activity("reading", inf)
    if name in ("write", "writev"):
        if _is_same_file(folder, arguments[0], _STDERR):
            return _Activity("running")  # The launcher empties stderr, so this wait is about to end.
        return _Activity("writing", inf)
    # A wait for a child counts as endless only if we can list the children, which are then sampled too.
    if name in ("wait4", "waitid") and os.path.exists(f"{folder}/children"):
        return _Activity("blocked", inf)
    if name in ("pause", "rt_sigsuspend"):
        return _Activity("blocked", inf)
    if name == "futex":
        _address, _operation, _value, timeout, *_ = arguments
        if not timeout:
            return _Activity("blocked", inf)
    if name == "clock_nanosleep":
        clock, is_deadline, timeout, *_ = arguments
        seconds = _read_timespec(folder, timeout)
        if is_deadline:
            seconds -= time.clock_gettime(clock)
        return _Activity("sleeping", seconds)
    if name == "pselect6":
        fd_count, _reads, _writes, _errors, timeout, *_ = arguments
        if not fd_count:  # PyPy sleeps by selecting on nothing.
            return _Activity("sleeping", _read_timespec(folder, timeout) if timeout else inf)
    if name in _POLLING_CALLS:
        return _Activity("reading")
    return _Activity("sleeping")


def _is_same_file(folder: str, fd: int, other_fd: int) -> bool:
    return os.readlink(f"{folder}/fd/{fd}") == os.readlink(f"{folder}/fd/{other_fd}")


def _read_timespec(folder: str, pointer: int) -> float:
    """Return the seconds in a `struct timespec` in the thread's memory."""
    seconds, nanoseconds = _TIMESPEC.unpack(read_file(f"{folder}/mem", _TIMESPEC.size, pointer))
    return float(seconds + nanoseconds / 1e9)


def proportional_memory_bytes(process: ThreadInfo) -> int:
    """Return a process's resident memory, with each page divided among the processes that share it.

    Shared memory is left out, because the broker counts that.
    """
    try:
        totals = read_file(f"{process.folder}/smaps_rollup")
    except PermissionError:
        return process.resident_bytes
    except OSError:
        return 0
    return (int(field_of(totals, b"Pss")) - int(field_of(totals, b"Pss_Shmem"))) * _KIB


def deleted_mapped_inodes(process: ThreadInfo, folder: str) -> set[int]:
    """Return the inodes of the files that were deleted from `folder` but that the process has mapped."""
    with open(f"{process.folder}/maps", "rb") as file:
        maps = file.read()
    if _MAPS_DELETED not in maps:
        return set()
    encoded_folder = os.fsencode(folder)
    return {
        int(line.split()[_MAPS_INODE_COLUMN])
        for line in maps.splitlines()
        if line.endswith(_MAPS_DELETED) and encoded_folder in line
    }


def open_file_sizes_by_inode(process: ThreadInfo, folder: str) -> dict[int, int]:
    """Return the sizes of the files in `folder` that the process has open, including deleted ones."""
    sizes = {}
    for fd in os.listdir(f"{process.folder}/fd"):
        link = f"{process.folder}/fd/{fd}"
        with suppress(OSError):
            if os.readlink(link).startswith(folder):
                status = os.stat(link)
                sizes[status.st_ino] = status.st_size
    return sizes


def count_out_of_memory_kills() -> int:
    """Return how many processes the kernel has killed since it started, because memory ran out."""
    with suppress(OSError):
        return int(field_of(read_file("/proc/vmstat"), b"oom_kill", separator=b" "))
    return 0


def read_file(path: str, size: int = _MAX_FILE_BYTES, offset: int = 0) -> bytes:
    """Read with a single system call, which is quicker than `open` and gives a consistent snapshot."""
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.pread(fd, size, offset)
    finally:
        os.close(fd)


def field_of(text: bytes, key: bytes, separator: bytes = b":") -> bytes:
    """Return the value of a key in a file of `key: value` lines, such as `status`, or 0 if it is missing."""
    _, _, after_key = text.partition(b"\n" + key + separator)
    words = after_key.split(maxsplit=1)
    return words[0] if words else b"0"
