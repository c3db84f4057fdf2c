"""Keeping hold of a program's descendants, which form one process group."""

import fcntl
import os
import signal
import sys
from contextlib import suppress

from gissa.sandbox import procfs
from gissa.sandbox.libc import prctl

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """From now on, a descendant whose parent ends becomes a child of this process, and not of init."""
    if sys.platform == "linux":
        prctl(_PR_SET_CHILD_SUBREAPER, 1)


def orphans(group: int) -> list[int]:
    found = []
    for pid in procfs.own_children():
        with suppress(ProcessLookupError):
            if pid != group and os.getpgid(pid) == group:
                found.append(pid)
    return found


def kill_strays() -> None:
    """Kill all descendants. After a run, that is those that left their group, as only unconfined ones can."""
    while strays := procfs.own_children():
        for pid in strays:
            os.kill(pid, signal.SIGKILL)
        for pid in strays:
            os.waitpid(pid, 0)


class Lifeline:
    """Has the kernel kill a process group when the launcher ends, even by SIGKILL.

    The launcher alone holds both ends of a pipe. As one closes, the other signals its owner: the group.
    """

    def __init__(self) -> None:
        self._ends = os.pipe()
        if sys.platform == "linux":
            for end in self._ends:
                fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
                fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def attach_own_group(self) -> None:
        for end in self._ends:
            fcntl.fcntl(end, fcntl.F_SETOWN, -os.getpid())

    def close(self) -> None:
        for end in self._ends:
            os.close(end)
