"""Answering the system calls that are harmless in a program's own folder and family, and nowhere else.

Landlock does not check modes, times or Unix sockets, and seccomp cannot read a path. So the launcher opens
the path itself, sees where that led, and acts on what it opened: the program can swap nothing in between.
"""

import _socket
import errno
import os
import signal
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from gissa.sandbox import libc, procfs
from gissa.sandbox.notifications import Call, receive, signed
from gissa.sandbox.records import Spec
from gissa.sandbox.shared_memory import SharedMemory, name_in

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_TWO_TIMES_BYTES, _UNIX_ADDRESS_BYTES, _FAMILY_BYTES = 32, 110, 2
_SIGACTION = struct.Struct("QQ")  # the handler and the flags
_SA_NOCLDWAIT, _SA_RESTART = 2, 0x10000000
_PERMISSION_BITS = 0o777

Answer = int | None  # what the call returns, or None to let the kernel carry it out


def _denied() -> OSError:
    return OSError(errno.EPERM, "denied")


class Broker:
    def __init__(self, listener: int, spec: Spec, group: int, admit_process: Callable[[], bool]) -> None:
        self._listening = True
        self._listener, self._group, self._admit_process = listener, group, admit_process
        self._folder = os.fsencode(os.path.realpath(spec.cwd))
        self.shared_memory = SharedMemory()

    def waits_for(self) -> list[int]:
        return [self._listener] if self._listening else []

    def attend(self, ready: list[int]) -> None:
        """Answer one call, if one is waiting."""
        try:
            call = receive(self._listener) if self._listener in ready else None
        except EOFError:
            call, self._listening = None, False
        if not call:
            return
        try:
            answer = self._answer(call)
        except OSError as error:
            call.fail(error)
        else:
            call.proceed() if answer is None else call.succeed(answer)

    def _answer(self, call: Call) -> Answer:
        first, second, third, fourth, *_ = call.arguments
        match call.name:
            case "open":
                return self._open(call, first, second)
            case "openat":
                return self._open(call, second, third)
            case "link":
                return self._link(call, first, second)
            case "linkat":
                return self._link(call, second, fourth)
            case "unlink":
                return self._unlink(call, first)
            case "unlinkat":
                return self._unlink(call, second)
            case "chmod":
                return self._set_mode(call, _AT_FDCWD, call.path(first), second)
            case "fchmod":
                return self._set_mode(call, signed(first), None, second)
            case "fchmodat":
                return self._set_mode(call, signed(first), call.path(second), third)
            case "utimensat":
                return self._set_times(
                    call, signed(first), call.path(second) if second else None, third, fourth
                )
            case "connect":
                return self._connect(
                    call, signed(first), call.memory(second, min(third, _UNIX_ADDRESS_BYTES))
                )
            case "kill" | "tkill" | "tgkill":
                return self._signal(signed(first))
            case "rt_sigaction":
                return self._amend_sigchld(call, second)
            case "mmap":
                self.shared_memory.anonymous_bytes += second
                return None
            case "clone" | "fork" | "vfork" if self._admit_process():
                return None
        raise _denied()

    def _open(self, call: Call, path: int, flags: int) -> Answer:
        if not (name := name_in(call.path(path))):
            return None
        fd = self.shared_memory.open(name, flags)
        try:
            return call.give(fd, bool(flags & os.O_CLOEXEC))
        finally:
            os.close(fd)

    def _link(self, call: Call, path: int, new_path: int) -> Answer:
        name, new_name = name_in(call.path(path)), name_in(call.path(new_path))
        if not (name and new_name):
            return None
        self.shared_memory.link(name, new_name)
        return 0

    def _unlink(self, call: Call, path: int) -> Answer:
        if not (name := name_in(call.path(path))):
            return None
        self.shared_memory.unlink(name)
        return 0

    @contextmanager
    def _own_file(self, call: Call, base: int, path: bytes | None, follow: bool = True) -> Iterator[bytes]:
        """A fixed name for the file that the caller means, which must lie in its working folder."""
        caller = b"/proc/%d/" % call.thread
        start = caller + (b"cwd" if base == _AT_FDCWD else b"fd/%d" % base)
        if path == b"":
            raise OSError(errno.ENOENT, "no path")
        if path and path.startswith(b"/proc/self/"):
            path = caller + path.removeprefix(b"/proc/self/")
        fd = os.open(
            os.path.join(start, path) if path else start, os.O_PATH | (0 if follow else os.O_NOFOLLOW)
        )
        try:
            opened = b"/proc/self/fd/%d" % fd
            if not (os.readlink(opened) + b"/").startswith(self._folder + b"/"):
                raise _denied()
            yield opened
        finally:
            os.close(fd)

    def _set_mode(self, call: Call, base: int, path: bytes | None, mode: int) -> Answer:
        with self._own_file(call, base, path) as file:
            measurable = stat.S_IRWXU if os.path.isdir(file) else 0
            os.chmod(file, mode & _PERMISSION_BITS | measurable)
        return 0

    def _set_times(self, call: Call, base: int, path: bytes | None, pointer: int, flags: int) -> Answer:
        times = call.memory(pointer, _TWO_TIMES_BYTES).ljust(_TWO_TIMES_BYTES, b"\0") if pointer else None
        with self._own_file(call, base, path, follow=not flags & _AT_SYMLINK_NOFOLLOW) as file:
            return libc.call("utimensat", _AT_FDCWD, file, times, 0)

    def _connect(self, call: Call, fd: int, address: bytes) -> Answer:
        """Replace the caller's socket with one that is connected."""
        if not (path := address[_FAMILY_BYTES:].partition(b"\0")[0]):
            raise _denied()  # an abstract name, which belongs to no folder
        flags = int(procfs.value_of(b"flags", procfs.read(f"/proc/{call.thread}/fdinfo/{fd}")), 8)
        with (
            self._own_file(call, _AT_FDCWD, path) as file,
            closing(_socket.socket(_socket.AF_UNIX)) as socket,
        ):
            socket.setblocking(False)  # a listener that never accepts must not hold up the launcher
            socket.connect(file)
            socket.setblocking(not flags & os.O_NONBLOCK)
            call.give(socket.fileno(), bool(flags & os.O_CLOEXEC), replacing=fd)
        return 0

    def _signal(self, target: int) -> Answer:
        if target in (0, -self._group) or (target > 0 and os.getpgid(target) == self._group):
            return None
        raise _denied()

    def _amend_sigchld(self, call: Call, pointer: int) -> Answer:
        """Change what is to happen when a child ends, in two ways.

        The child is kept for a wait, or the kernel would forget its CPU time. And a handler restarts the call
        that it interrupts, or a fork that waits for the broker could fail with EINTR.
        """
        if pointer:
            handler, flags = _SIGACTION.unpack(
                call.memory(pointer, _SIGACTION.size).ljust(_SIGACTION.size, b"\0")
            )
            handler = signal.SIG_DFL if handler == signal.SIG_IGN else handler
            call.overwrite(pointer, _SIGACTION.pack(handler, flags & ~_SA_NOCLDWAIT | _SA_RESTART))
        return None

    def close(self) -> None:
        os.close(self._listener)
        self.shared_memory.close()
