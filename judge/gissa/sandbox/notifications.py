"""System calls that a seccomp filter has paused for the launcher to answer: see seccomp_unotify(2)."""

import errno
import fcntl
import os
import select
import struct
from contextlib import suppress

from gissa.sandbox import procfs
from gissa.sandbox.syscalls import NUMBERS

_RECEIVE, _SEND, _IS_WAITING, _ADD_FD = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_RESPONSE, _NEW_FD = struct.Struct("=QqiI"), struct.Struct("=QIIII")
_CONTINUE = _REPLACE_FD = 1
_NAMES = {number: name for name, number in NUMBERS.items()}
_LONGEST_PATH = 4096


def signed(argument: int) -> int:
    """A C int, out of the 64 bits of its register."""
    return int.from_bytes(argument.to_bytes(8)[4:], signed=True)


class Call:
    def __init__(self, listener: int, notification: bytes) -> None:
        self._listener = listener
        self._id, self.thread, _, number, _, _, *self.arguments = _NOTIFICATION.unpack(notification)
        self.name = _NAMES[number]

    def memory(self, pointer: int, size: int) -> bytes:
        """The caller can change it afterwards, so what is read here never justifies `proceed` by itself."""
        try:
            return procfs.read(f"/proc/{self.thread}/mem", size, pointer)
        except (OSError, OverflowError):
            return b""

    def overwrite(self, pointer: int, data: bytes) -> None:
        with open(f"/proc/{self.thread}/mem", "r+b", buffering=0) as memory:
            # Raises if the caller has gone, and its id may be another's by now.
            fcntl.ioctl(self._listener, _IS_WAITING, struct.pack("=Q", self._id))
            try:
                os.pwrite(memory.fileno(), data, pointer)
            except OverflowError:
                raise OSError(errno.EFAULT, "no such address") from None

    def path(self, pointer: int) -> bytes:
        return self.memory(pointer, _LONGEST_PATH).partition(b"\0")[0]

    def give(self, fd: int, close_on_exec: bool, replacing: int | None = None) -> int:
        """Copy a descriptor into the caller, and return its number there."""
        how = 0 if replacing is None else _REPLACE_FD
        request = _NEW_FD.pack(self._id, how, fd, replacing or 0, os.O_CLOEXEC if close_on_exec else 0)
        number: int = fcntl.ioctl(self._listener, _ADD_FD, bytearray(request), True)
        return number

    def _respond(self, value: int, error: int, flags: int) -> None:
        with suppress(OSError):  # the caller has been killed or interrupted
            fcntl.ioctl(self._listener, _SEND, _RESPONSE.pack(self._id, value, -error, flags))

    def succeed(self, value: int) -> None:
        self._respond(value, 0, 0)

    def fail(self, error: OSError) -> None:
        self._respond(0, error.errno or errno.EPERM, 0)

    def proceed(self) -> None:
        """Have the kernel carry it out, under Landlock's rules."""
        self._respond(0, 0, _CONTINUE)


def receive(listener: int) -> Call | None:
    """The next call, if one is waiting. Raises EOFError once no process is left to make one."""
    poller = select.poll()
    poller.register(listener, select.POLLIN)
    events = dict(poller.poll(0)).get(listener, 0)
    if events & select.POLLHUP:
        raise EOFError
    if not events & select.POLLIN:
        return None
    notification = bytearray(_NOTIFICATION.size)
    try:
        fcntl.ioctl(listener, _RECEIVE, notification)
    except OSError:
        return None
    return Call(listener, bytes(notification))
