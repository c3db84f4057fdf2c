"""Choosing a core for a run.

A program and its validator on one core talk several times faster, and spend less CPU on it, than on two.
"""

import _socket
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import product

from gissa.sandbox.libc import call

_MOST_RUNS_PER_CORE = 64


@cache
def _is_second_thread(core: int) -> bool:
    """Two hardware threads of one core slow each other down, which would show as CPU time."""
    try:
        with open(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list") as file:
            first = int(file.read().replace("-", ",").split(",")[0])
    except OSError:
        return False
    return first != core and first in os.sched_getaffinity(0)


def count() -> int:
    """How many runs fit side by side."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return sum(not _is_second_thread(core) for core in os.sched_getaffinity(0))


@contextmanager
def pinned() -> Iterator[None]:
    """Keep this process and its children on the core that the fewest runs of any gissa hold.

    A claim is a name in the abstract socket namespace: all users see it, and it ends with its process.
    """
    if sys.platform != "linux":
        yield
        return
    allowed = os.sched_getaffinity(0)
    current = call("sched_getcpu")  # the kernel's pick is the best guess at a core free of other work
    cores = sorted(allowed, key=lambda core: (_is_second_thread(core), core != current))
    with closing(_socket.socket(_socket.AF_UNIX)) as claim:
        for turn, core in product(range(_MOST_RUNS_PER_CORE), cores):
            with suppress(OSError):
                claim.bind(f"\0gissa-core-{core}-{turn}")
                os.sched_setaffinity(0, {core})
                break
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)
