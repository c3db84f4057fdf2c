"""Reading Linux's /proc, as proc(5) describes it. Any of this raises OSError once a process has gone."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

AVAILABLE = os.path.exists("/proc/self/stat")
_TICKS_PER_SECOND, _PAGE_BYTES = os.sysconf("SC_CLK_TCK"), os.sysconf("SC_PAGE_SIZE")
# Fields of `stat`, counted from the first after the command's name.
_STATE, _GROUP, _CHILDREN_USER, _CHILDREN_SYSTEM, _THREADS, _RESIDENT, _CAUGHT = 0, 2, 13, 14, 17, 21, 31
_LONGEST_FILE = 1 << 14


class Task(NamedTuple):
    """One thread, with some figures of its whole process."""

    folder: str
    state: bytes  # R running, S sleeping, T or t stopped, Z ended, and others
    group: int
    reaped_cpu: float  # of the children that the process has waited for
    threads: int
    resident: int  # bytes; 0 in a thread that has ended
    caught_signals: int  # a bit for each signal that has a handler

    @property
    def ended(self) -> bool:
        return self.state == b"Z"


def read(path: str, size: int = _LONGEST_FILE, offset: int = 0) -> bytes:
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.pread(fd, size, offset)
    finally:
        os.close(fd)


def value_of(key: bytes, text: bytes) -> bytes:
    """In a file of `key: value` lines, such as `status`."""
    return (text.partition(b"\n" + key + b":")[2].split(maxsplit=1) or [b"0"])[0]


def task(pid: int, thread: int | str) -> Task:
    folder = f"/proc/{pid}/task/{thread}"
    fields = read(f"{folder}/stat").rpartition(b")")[2].split()
    return Task(
        folder=folder,
        state=fields[_STATE],
        group=int(fields[_GROUP]),
        reaped_cpu=(int(fields[_CHILDREN_USER]) + int(fields[_CHILDREN_SYSTEM])) / _TICKS_PER_SECOND,
        threads=int(fields[_THREADS]),
        resident=int(fields[_RESIDENT]) * _PAGE_BYTES,
        caught_signals=int(fields[_CAUGHT]),
    )


def cpu_seconds(pid: int) -> float:
    """Of all its threads, to the nanosecond."""
    return time.clock_gettime(~pid << 3 | 2)  # the id that clock_getcpuclockid(3) gives


def children(task_folder: str) -> list[int]:
    with suppress(OSError), open(f"{task_folder}/children", "rb", buffering=0) as file:
        return list(map(int, file.read().split()))
    return []


def own_children() -> list[int]:
    return children(f"/proc/self/task/{os.getpid()}")


def descend(roots: Iterable[int], most_threads: int) -> Iterator[tuple[int, list[Task]]]:
    """Each of these processes and their descendants, parents first, with its threads."""
    pending, seen = list(roots), set()
    for pid in pending:
        if pid in seen:
            continue
        seen.add(pid)
        tasks: list[Task] = []
        with suppress(OSError):
            tasks.append(task(pid, pid))
            others = os.listdir(f"/proc/{pid}/task")[1:most_threads] if tasks[0].threads > 1 else []
            for thread in others:
                with suppress(OSError):
                    tasks.append(task(pid, thread))
        if tasks:
            yield pid, tasks
        for each in tasks:
            pending += children(each.folder)


def private_share(member: Task) -> int:
    """Its resident bytes, with each page divided among those that share it, and without shared memory."""
    try:
        totals = read(f"{member.folder}/smaps_rollup")
    except PermissionError:
        return member.resident
    except OSError:
        return 0
    return (int(value_of(b"Pss", totals)) - int(value_of(b"Pss_Shmem", totals))) << 10
