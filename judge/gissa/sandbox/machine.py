"""Noticing that a run failed because of this machine, and not because of the program."""

import os
import re
import signal
import sys
from contextlib import suppress

from gissa.sandbox import procfs
from gissa.sandbox.records import Exit, Spec

# With less free space than this, a write may have failed without the program saying so.
_LEAST_FREE_BYTES = 1 << 20
_NO_SPACE_MESSAGE = re.compile(rb"No space left on device|Disk quota exceeded")


def _is_nearly_full(folder: str) -> bool:
    disk = os.statvfs(folder)
    has_no_inodes_left = disk.f_files > 0 and disk.f_favail == 0  # Some file systems report no inode count.
    return disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES or has_no_inodes_left


def _has_room_for(size: int, folder: str) -> bool:
    """Try to reserve the space, because the free space of a disk does not show the user's quota."""
    if sys.platform != "linux":
        disk = os.statvfs(folder)
        return disk.f_bavail * disk.f_frsize >= size
    import tempfile

    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            os.posix_fallocate(file.fileno(), 0, size)
    except OSError:
        return False
    return True


def _count_out_of_memory_kills() -> int:
    """How many processes the kernel has killed since it started, because memory ran out."""
    with suppress(OSError):
        return int(procfs.read("/proc/vmstat").partition(b"\noom_kill ")[2].partition(b"\n")[0] or 0)
    return 0


class MachineMonitor:
    """Watches the disk and the memory of the machine while one process runs."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        # The program may remove or lock its working folder, but not the folder around it.
        self._folder = os.path.dirname(spec.cwd)
        self._disk_was_full = False
        self._kills_at_start = _count_out_of_memory_kills()

    def sample(self) -> None:
        """Look at the disk during the run too, because a compiler that fails removes its temporary files."""
        self._disk_was_full = self._disk_was_full or _is_nearly_full(self._folder)

    def find_fault(self, ended: Exit) -> str:
        """Describe what was wrong with the machine during this run, or return an empty string."""
        self.sample()
        # Any program can print that the disk is full, so we believe it only if the disk really lacks room
        # for what the program is allowed to write.
        allowed_bytes = max(self._spec.output, self._spec.scratch)
        complained = ended.status != 0 and _NO_SPACE_MESSAGE.search(ended.stderr)
        if self._disk_was_full or (complained and not _has_room_for(allowed_bytes, self._folder)):
            return f"the disk that holds {self._folder} is full; free some space and try again"
        was_killed = ended.status == -signal.SIGKILL and not ended.stop
        if was_killed and _count_out_of_memory_kills() > self._kills_at_start:
            return "this machine ran out of memory; close other programs or lower --jobs, and try again"
        return ""
