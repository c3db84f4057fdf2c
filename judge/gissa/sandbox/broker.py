"""The broker answers the system calls that are safe only within a program's own folder and process group.

Landlock does not check modes, times or Unix sockets, and a seccomp filter cannot read a path. So the filter
pauses those calls, and the `Broker` in the launcher receives each as a `PausedCall`; see seccomp_unotify(2).
The broker opens the path itself, checks where that led, and acts on the file that it opened, so the program
cannot swap the file in between. The broker also gives each program a private /dev/shm, its `SharedMemory`.
"""

import _socket
import errno
import fcntl
import os
import select
import signal
import stat
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from gissa.sandbox import procfs
from gissa.sandbox.seccomp import SYSCALL_NAMES, SYSCALL_NUMBERS
from gissa.sandbox.system import call_libc

MAX_SHARED_MEMORY_FILES = 2000

_SHARED_MEMORY_FOLDER = b"/dev/shm/"
_MAX_PATH_BYTES = 4096
_PERMISSION_BITS = 0o777
_BLOCK_BYTES = 512

# These are from <linux/seccomp.h>.
_IOCTL_RECEIVE = 0xC0502100
_IOCTL_SEND = 0xC0182101
_IOCTL_IS_STILL_PAUSED = 0x40082102
_IOCTL_ADD_FD = 0x40182103
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_RESPONSE = struct.Struct("=QqiI")
_ADD_FD_REQUEST = struct.Struct("=QIIII")
_FLAG_CONTINUE = 1
_FLAG_REPLACE_FD = 1

# These describe the arguments of the calls that we answer.
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_TWO_TIMESPECS_BYTES = 32
_UNIX_ADDRESS_BYTES = 110
_ADDRESS_FAMILY_BYTES = 2
_SIGACTION_HANDLER_AND_FLAGS = struct.Struct("QQ")
_SA_NOCLDWAIT = 2
_SA_RESTART = 0x10000000

# A Python that was built for an old C library lacks these constants, and os.memfd_create too.
_MFD_CLOEXEC = 1
_MFD_ALLOW_SEALING = 2
_F_ADD_SEALS = 1033
_F_SEAL_GROW = 4

# The broker's answer to a call is the value that the call returns, or `_PROCEED` to let the kernel carry the
# call out under Landlock's rules. To make a call fail, the broker raises OSError.
_Answer = int | None
_PROCEED = None


class PausedCall:
    """A system call that waits for the broker's answer."""

    def __init__(self, listener: int, notification: bytes) -> None:
        self._listener = listener
        call_id, thread_id, _flags, number, _architecture, _ip, *arguments = _NOTIFICATION.unpack(
            notification
        )
        self._id: int = call_id
        self.thread_id: int = thread_id
        self.name = SYSCALL_NAMES[number]
        self.arguments: list[int] = arguments

    def read_memory(self, pointer: int, size: int) -> bytes:
        """Read the caller's memory. It can change afterwards, so what we read never makes `_PROCEED` safe."""
        try:
            return procfs.read_file(f"/proc/{self.thread_id}/mem", size, pointer)
        except (OSError, OverflowError):
            return b""

    def read_struct(self, pointer: int, size: int) -> bytes:
        """Read exactly `size` bytes, with zeros for any that cannot be read."""
        return self.read_memory(pointer, size).ljust(size, b"\0")

    def read_path(self, pointer: int) -> bytes:
        return _up_to_null(self.read_memory(pointer, _MAX_PATH_BYTES))

    def write_memory(self, pointer: int, data: bytes) -> None:
        with open(f"/proc/{self.thread_id}/mem", "r+b", buffering=0) as memory:
            # This raises if the caller has ended, in which case its id may belong to another process by now.
            fcntl.ioctl(self._listener, _IOCTL_IS_STILL_PAUSED, struct.pack("=Q", self._id))
            try:
                os.pwrite(memory.fileno(), data, pointer)
            except OverflowError:
                raise OSError(errno.EFAULT, "no such address") from None

    def give_fd(self, fd: int, open_flags: int, replacing: int | None = None) -> int:
        """Copy a descriptor into the caller, and return its number there. Only O_CLOEXEC is a flag here."""
        flags = 0 if replacing is None else _FLAG_REPLACE_FD
        request = _ADD_FD_REQUEST.pack(self._id, flags, fd, replacing or 0, open_flags & os.O_CLOEXEC)
        number: int = fcntl.ioctl(self._listener, _IOCTL_ADD_FD, bytearray(request), True)
        return number

    def respond(self, value: int = 0, error_number: int = 0, flags: int = 0) -> None:
        with suppress(OSError):  # The caller has been killed or interrupted.
            fcntl.ioctl(self._listener, _IOCTL_SEND, _RESPONSE.pack(self._id, value, -error_number, flags))


class Broker:
    """Answers the paused calls of one program and its descendants."""

    def __init__(
        self, listener: int, working_folder: str, group_id: int, admit_new_process: Callable[[], bool]
    ) -> None:
        self.listener = listener
        self.is_listening = True
        self.shared_memory = SharedMemory()
        self._working_folder = os.fsencode(os.path.realpath(working_folder))
        self._group_id = group_id
        self._admit_new_process = admit_new_process

    def answer_next_call(self) -> None:
        """Answer one call, if one is waiting."""
        call = self._receive()
        if not call:
            return
        try:
            answer = self._decide(call)
        except OSError as error:
            call.respond(error_number=error.errno or errno.EPERM)
            return
        if answer is None:
            call.respond(flags=_FLAG_CONTINUE)
        else:
            call.respond(value=answer)

    def close(self) -> None:
        os.close(self.listener)
        self.shared_memory.close()

    def _receive(self) -> PausedCall | None:
        # `select` also reports the listener as readable when no process is left, and receiving would then
        # block. `poll` tells the two apart.
        poller = select.poll()
        poller.register(self.listener, select.POLLIN)
        events = dict(poller.poll(0)).get(self.listener, 0)
        if events & select.POLLHUP:
            self.is_listening = False
            return None
        if not events & select.POLLIN:
            return None
        notification = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(self.listener, _IOCTL_RECEIVE, notification)
        except OSError:
            return None
        return PausedCall(self.listener, bytes(notification))

    def _decide(self, call: PausedCall) -> _Answer:
        """Each pattern names the call's arguments. Those that end in `_at` are pointers."""
        match call.name, *call.arguments:
            case ("open", int(path_at), int(flags), *_) | ("openat", _, int(path_at), int(flags), *_):
                return self._open(call, path_at, flags)
            case ("link", int(old_at), int(new_at), *_) | ("linkat", _, int(old_at), _, int(new_at), *_):
                return self._link(call, old_at, new_at)
            case ("unlink", int(path_at), *_) | ("unlinkat", _, int(path_at), *_):
                return self._unlink(call, path_at)
            case "chmod", int(path_at), int(mode), *_:
                return self._set_mode(call, _AT_FDCWD, call.read_path(path_at), mode)
            case "fchmod", int(fd), int(mode), *_:
                return self._set_mode(call, _as_c_int(fd), None, mode)
            case "fchmodat", int(fd), int(path_at), int(mode), *_:
                return self._set_mode(call, _as_c_int(fd), call.read_path(path_at), mode)
            case "utimensat", int(fd), int(path_at), int(times_at), int(flags), *_:
                path = call.read_path(path_at) if path_at else None
                return self._set_times(call, _as_c_int(fd), path, times_at, flags)
            case "connect", int(fd), int(address_at), int(size), *_:
                address = call.read_memory(address_at, min(size, _UNIX_ADDRESS_BYTES))
                return self._connect(call, _as_c_int(fd), address)
            case "kill" | "tkill" | "tgkill", int(target), *_ if self._is_in_group(_as_c_int(target)):
                return _PROCEED
            case "rt_sigaction", _, int(action_at), *_:
                _adjust_sigchld_action(call, action_at)
                return _PROCEED
            case "mmap", _, int(size), *_:
                self.shared_memory.anonymous_bytes += size
                return _PROCEED
            case "clone" | "fork" | "vfork", *_ if self._admit_new_process():
                return _PROCEED
        raise _denied()

    def _open(self, call: PausedCall, path_at: int, flags: int) -> _Answer:
        name = _shared_memory_name(call.read_path(path_at))
        if not name:
            return _PROCEED
        fd = self.shared_memory.open(name, flags)
        try:
            return call.give_fd(fd, flags)
        finally:
            os.close(fd)

    def _link(self, call: PausedCall, old_path_at: int, new_path_at: int) -> _Answer:
        old_name = _shared_memory_name(call.read_path(old_path_at))
        new_name = _shared_memory_name(call.read_path(new_path_at))
        if not (old_name and new_name):
            return _PROCEED
        self.shared_memory.link(old_name, new_name)
        return 0

    def _unlink(self, call: PausedCall, path_at: int) -> _Answer:
        name = _shared_memory_name(call.read_path(path_at))
        if not name:
            return _PROCEED
        self.shared_memory.unlink(name)
        return 0

    def _set_mode(self, call: PausedCall, base_fd: int, path: bytes | None, mode: int) -> _Answer:
        with self._pin_file_in_working_folder(call, base_fd, path) as file:
            mode &= _PERMISSION_BITS
            if os.path.isdir(file):
                mode |= stat.S_IRWXU  # The launcher must still be able to measure what the folder holds.
            os.chmod(file, mode)
        return 0

    def _set_times(
        self, call: PausedCall, base_fd: int, path: bytes | None, times_at: int, flags: int
    ) -> _Answer:
        times = call.read_struct(times_at, _TWO_TIMESPECS_BYTES) if times_at else None
        follow_link = not flags & _AT_SYMLINK_NOFOLLOW
        with self._pin_file_in_working_folder(call, base_fd, path, follow_link) as file:
            return call_libc("utimensat", _AT_FDCWD, file, times, 0)

    def _connect(self, call: PausedCall, fd: int, address: bytes) -> _Answer:
        """Replace the caller's socket with one that we have connected."""
        path = _up_to_null(address[_ADDRESS_FAMILY_BYTES:])
        if not path:
            raise _denied()  # This is an abstract name, which belongs to no folder.
        fd_info = procfs.read_file(f"/proc/{call.thread_id}/fdinfo/{fd}")
        flags = int(procfs.field_of(fd_info, b"flags"), 8)
        with (
            self._pin_file_in_working_folder(call, _AT_FDCWD, path) as file,
            closing(_socket.socket(_socket.AF_UNIX)) as socket,
        ):
            socket.setblocking(False)  # A server that never accepts must not hold up the launcher.
            socket.connect(file)
            socket.setblocking(not flags & os.O_NONBLOCK)
            call.give_fd(socket.fileno(), flags, replacing=fd)
        return 0

    def _is_in_group(self, target: int) -> bool:
        """True if a signal's target, as kill(2) takes it, is the program's group or a process in it."""
        if target > 0:
            return os.getpgid(target) == self._group_id
        return target in (0, -self._group_id)

    @contextmanager
    def _pin_file_in_working_folder(
        self, call: PausedCall, base_fd: int, path: bytes | None, follow_link: bool = True
    ) -> Iterator[bytes]:
        """Yield a path that keeps leading to the file that the caller means, whatever the caller does next.

        `path` is relative to the caller's `base_fd`, and None means that descriptor's own file. The call is
        denied unless the file lies in the working folder.
        """
        if path == b"":
            raise OSError(errno.ENOENT, "no path")
        caller = b"/proc/%d/" % call.thread_id
        full_path = caller + (b"cwd" if base_fd == _AT_FDCWD else b"fd/%d" % base_fd)
        if path:
            if path.startswith(b"/proc/self/"):
                path = caller + path.removeprefix(b"/proc/self/")
            full_path = os.path.join(full_path, path)
        fd = os.open(full_path, os.O_PATH | (0 if follow_link else os.O_NOFOLLOW))
        try:
            pinned = b"/proc/self/fd/%d" % fd
            if not (os.readlink(pinned) + b"/").startswith(self._working_folder + b"/"):
                raise _denied()
            yield pinned
        finally:
            os.close(fd)


def _adjust_sigchld_action(call: PausedCall, action_at: int) -> None:
    """Change in two ways what the program asks to happen when one of its children ends.

    An ended child is always kept until it is waited for, or the kernel would forget its CPU time. And a
    handler restarts the call that it interrupts, or a fork that waits for the broker could fail with EINTR.
    """
    if not action_at:
        return
    layout = _SIGACTION_HANDLER_AND_FLAGS
    handler, flags = layout.unpack(call.read_struct(action_at, layout.size))
    if handler == signal.SIG_IGN:
        handler = signal.SIG_DFL
    call.write_memory(action_at, layout.pack(handler, (flags & ~_SA_NOCLDWAIT) | _SA_RESTART))


def _denied() -> OSError:
    return OSError(errno.EPERM, "denied")


def _as_c_int(register: int) -> int:
    """Return the signed value of the low 32 bits of a 64-bit register."""
    return int.from_bytes(register.to_bytes(8)[4:], signed=True)


def _up_to_null(data: bytes) -> bytes:
    return data.partition(b"\0")[0]


def _shared_memory_name(path: bytes) -> bytes | None:
    """Return the file's name if the path is that of a file directly in /dev/shm."""
    if not path.startswith(_SHARED_MEMORY_FOLDER):
        return None
    name = path.removeprefix(_SHARED_MEMORY_FOLDER)
    return name if name and b"/" not in name else None


class SharedMemory:
    """One program's private /dev/shm, for the semaphores and tensors that its threads and processes share.

    Each file is a memfd that the launcher keeps open, so that it can be measured and ends with the run.
    """

    def __init__(self) -> None:
        self._fds: set[int] = set()  # This includes the files that have been unlinked but may be in use.
        self._fd_by_name: dict[bytes, int] = {}
        # We cannot see when a shared map of no file is released, so this only grows.
        self.anonymous_bytes = 0

    def open(self, name: bytes, flags: int) -> int:
        """Return a new descriptor for the file, which the caller must close."""
        if flags & os.O_CREAT and (flags & os.O_EXCL or name not in self._fd_by_name):
            self._create(name)
        return _reopen(self._find(name), flags & (os.O_ACCMODE | os.O_TRUNC | os.O_APPEND))

    def link(self, old_name: bytes, new_name: bytes) -> None:
        self._check_can_add(new_name)
        self._fd_by_name[new_name] = self._find(old_name)

    def unlink(self, name: bytes) -> None:
        self._find(name)
        del self._fd_by_name[name]

    def bytes_held(self) -> int:
        self._release_unused()
        return self.anonymous_bytes + sum(os.fstat(fd).st_blocks * _BLOCK_BYTES for fd in self._fds)

    def close(self) -> None:
        while self._fds:
            os.close(self._fds.pop())

    def _find(self, name: bytes) -> int:
        if name not in self._fd_by_name:
            raise OSError(errno.ENOENT, name)
        return self._fd_by_name[name]

    def _check_can_add(self, name: bytes) -> None:
        if name in self._fd_by_name:
            raise OSError(errno.EEXIST, name)
        if len(self._fds) >= MAX_SHARED_MEMORY_FILES:
            self._release_unused()
        if max(len(self._fds), len(self._fd_by_name)) >= MAX_SHARED_MEMORY_FILES:
            raise OSError(errno.ENOSPC, name)

    def _create(self, name: bytes) -> None:
        self._check_can_add(name)
        memfd = call_libc(
            "syscall", SYSCALL_NUMBERS["memfd_create"], b"shm", _MFD_CLOEXEC | _MFD_ALLOW_SEALING
        )
        try:
            fd = _reopen(memfd, os.O_RDWR)  # A memfd's first descriptor cannot take a lease.
        finally:
            os.close(memfd)
        self._fd_by_name[name] = fd
        self._fds.add(fd)

    def _release_unused(self) -> None:
        """Close the unlinked files that the program no longer uses.

        We find those by asking for a write lease, which the kernel grants only if nobody else has the file
        open, mapped, or on its way through a socket.
        """
        if sys.platform != "linux":
            return
        for fd in self._fds.difference(self._fd_by_name.values()):
            try:
                fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            except OSError:
                continue
            # An O_PATH descriptor does not prevent a lease, and the program could reopen the file through
            # one. So we empty the file and forbid it to grow.
            os.ftruncate(fd, 0)
            fcntl.fcntl(fd, _F_ADD_SEALS, _F_SEAL_GROW)
            self._fds.remove(fd)
            os.close(fd)


def _reopen(fd: int, flags: int) -> int:
    return os.open(f"/proc/self/fd/{fd}", flags)
