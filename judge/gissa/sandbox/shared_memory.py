"""A /dev/shm of one program's own, for the semaphores and tensors that its threads and processes share.

Each file is a memfd that the launcher keeps open, so it is measured, and gone when the run is.
"""

import errno
import fcntl
import os
import sys

from gissa.sandbox.libc import call
from gissa.sandbox.syscalls import NUMBERS

_FOLDER = b"/dev/shm/"
MOST_FILES = 2000
# Python builds for an old C library lack these, and os.memfd_create.
_MFD_CLOEXEC, _MFD_ALLOW_SEALING, _F_ADD_SEALS, _F_SEAL_GROW = 1, 2, 1033, 4
_BLOCK_BYTES = 512


def name_in(path: bytes) -> bytes | None:
    """The file's name, if the path is that of a file directly in /dev/shm."""
    name = path.removeprefix(_FOLDER)
    return name if path.startswith(_FOLDER) and name and b"/" not in name else None


def _reopen(fd: int, flags: int) -> int:
    return os.open(f"/proc/self/fd/{fd}", flags)


class SharedMemory:
    def __init__(self) -> None:
        self._files: set[int] = set()
        self._named: dict[bytes, int] = {}
        self.anonymous_bytes = 0  # in shared maps of no file, whose release cannot be seen

    def _find(self, name: bytes) -> int:
        if name not in self._named:
            raise OSError(errno.ENOENT, name)
        return self._named[name]

    def _check_free(self, name: bytes) -> None:
        if name in self._named:
            raise OSError(errno.EEXIST, name)
        if len(self._files) >= MOST_FILES:
            self._release_unused()
        if max(len(self._files), len(self._named)) >= MOST_FILES:
            raise OSError(errno.ENOSPC, name)

    def open(self, name: bytes, flags: int) -> int:
        """A new descriptor, for the caller to close."""
        if flags & os.O_CREAT and (flags & os.O_EXCL or name not in self._named):
            self._check_free(name)
            first = call("syscall", NUMBERS["memfd_create"], b"shm", _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
            try:
                self._named[name] = _reopen(first, os.O_RDWR)  # the first descriptor could take no lease
            finally:
                os.close(first)
            self._files.add(self._named[name])
        return _reopen(self._find(name), flags & (os.O_ACCMODE | os.O_TRUNC | os.O_APPEND))

    def link(self, name: bytes, new_name: bytes) -> None:
        self._check_free(new_name)
        self._named[new_name] = self._find(name)

    def unlink(self, name: bytes) -> None:
        self._find(name)
        del self._named[name]

    def _release_unused(self) -> None:
        """The kernel grants a write lease only on a file that nobody else has open, mapped or in transit."""
        if sys.platform != "linux":
            return
        for fd in self._files.difference(self._named.values()):
            try:
                fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            except OSError:
                continue
            # An O_PATH descriptor does not hinder a lease, so leave nothing that one could reopen and fill.
            os.ftruncate(fd, 0)
            fcntl.fcntl(fd, _F_ADD_SEALS, _F_SEAL_GROW)
            self._files.remove(fd)
            os.close(fd)

    def bytes_held(self) -> int:
        self._release_unused()
        return self.anonymous_bytes + sum(os.fstat(fd).st_blocks * _BLOCK_BYTES for fd in self._files)

    def close(self) -> None:
        while self._files:
            os.close(self._files.pop())
