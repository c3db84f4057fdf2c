"""Starting one process with its resource limits and, if it has a jail, its confinement.

`spawn` forks, and the child confines itself before it executes the program. Its files are confined by
Landlock, which Linux has had since 5.13 and which needs no privileges. Its system calls are confined by the
filter in seccomp.py. Both are prepared before the fork, so that the program is not charged for the work.
"""

import _socket
import ctypes
import fcntl
import math
import os
import resource
import signal
import stat
import struct
import sys
import time
from contextlib import ExitStack, closing, suppress
from functools import lru_cache

from gissa.sandbox.broker import MAX_SHARED_MEMORY_FILES
from gissa.sandbox.records import Jail, ProcessSpec
from gissa.sandbox.seccomp import HANDOVER_FD, SYSCALL_NUMBERS, SyscallFilter
from gissa.sandbox.system import (
    IS_LINUX,
    LANDLOCK_CHECKS_SIGNALS,
    LANDLOCK_CHECKS_TCP,
    LANDLOCK_CREATE_RULESET,
    call_libc,
    libc,
    prctl,
)

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)  # This says version 3, for the calling process.
_CAP_DAC_READ_SEARCH = 1 << 2
_SPARE_ADDRESS_SPACE_BYTES = 64 << 30  # Runtimes reserve far more memory than they use.
_MAX_OPEN_FILES = 1024  # This is for a program that may start processes: torch holds one per shared tensor.
_PACKED_FD = struct.Struct("i")
_MAX_ERROR_BYTES = 4096
_CANNOT_EXECUTE_STATUS = 127

# These are from <linux/landlock.h>.
_LANDLOCK_ADD_RULE = 445
_LANDLOCK_RESTRICT_SELF = 446
_RULE_PATH_BENEATH = 1
_PACKED_RULE = struct.Struct("=Qi")  # This holds the rights, and a descriptor of the path.
_BIND_AND_CONNECT_TCP = 0b11
_SCOPE_SOCKETS_AND_SIGNALS = 0b11
_EXECUTE = 1 << 0
_WRITE = 1 << 1
_READ = 1 << 2
_LIST = 1 << 3
_REMOVE_FOLDER = 1 << 4
_REMOVE_FILE = 1 << 5
_MAKE_FOLDER = 1 << 7
_MAKE_FILE = 1 << 8
_MAKE_SOCKET = 1 << 9
_MAKE_FIFO = 1 << 10
_MAKE_SYMLINK = 1 << 12
_MOVE_BETWEEN_FOLDERS = 1 << 13
_TRUNCATE = 1 << 14
_MAKE = _MAKE_FOLDER | _MAKE_FILE | _MAKE_SOCKET | _MAKE_FIFO | _MAKE_SYMLINK
_CHANGE = _WRITE | _TRUNCATE | _MAKE | _REMOVE_FILE | _REMOVE_FOLDER | _MOVE_BETWEEN_FOLDERS
_RIGHTS_FOR_A_FILE = _EXECUTE | _WRITE | _READ | _TRUNCATE
# This is how many of those rights each version of Landlock knows.
_RIGHT_COUNT_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_RIGHT_COUNT_IN_LATER_VERSIONS = 16

# WSL shows Windows drives, such as /mnt/c, through the 9p file system. There a rule holds only while its
# path stays open, because 9p makes a new inode for each lookup of a path that nobody has open.
_9P_FILE_SYSTEM = 0x01021997
_STATFS_LONGS = 32  # This is more than `struct statfs` takes on any processor.
_MAX_HELD_PATHS = 10_000
_FIRST_HELD_FD = 1024  # Lower numbers are left to the descriptors that select() has to wait on.
_RULE_REUSE_SECONDS = 1

# Python's jail has hundreds of rules, so we add them through this, which is quicker than `call_libc`.
_long = ctypes.c_long
_add_rule_syscall = ctypes.CFUNCTYPE(_long, _long, _long, _long, ctypes.c_char_p, _long)(("syscall", libc))


def spawn(spec: ProcessSpec, streams: tuple[int, int, int], resources: ExitStack) -> tuple[int, int | None]:
    """Start a process in a process group of its own, with `streams` as its stdin, stdout and stderr.

    Return its id, and the listener of its seccomp filter if it has one. Raise OSError if it cannot start.
    Whatever must stay open while the process runs is added to `resources`.
    """
    jail = spec.jail
    lifeline = resources.enter_context(closing(_Lifeline()))
    ruleset = None
    if jail and jail.landlock_version:
        ruleset = resources.enter_context(closing(LandlockRuleset(spec, jail)))
    syscall_filter = SyscallFilter(jail) if jail and jail.uses_seccomp else None
    limits = _backstop_limits(spec)

    parent_end, child_end = _socket.socketpair()
    with closing(parent_end), closing(child_end):
        pid = os.fork()
        if pid == 0:
            try:
                _set_up_child(spec, streams, lifeline)
                if ruleset:
                    ruleset.enforce()
                if syscall_filter:
                    # This has to come before the limit on open files, which rules out so high a number.
                    os.dup2(child_end.fileno(), HANDOVER_FD, inheritable=False)
                    handover = _socket.socket(fileno=HANDOVER_FD)
                _apply_limits(limits)
                if syscall_filter:
                    _send_listener(handover, syscall_filter.enforce())
                os.execve(spec.argv[0], spec.argv, spec.env)
            except BaseException as error:
                reason = getattr(error, "strerror", None) or error
                os.write(child_end.fileno(), str(reason).encode())
            finally:
                os._exit(_CANNOT_EXECUTE_STATUS)
        child_end.close()
        return pid, _wait_for_exec(pid, parent_end, spec.argv[0])


def _set_up_child(spec: ProcessSpec, streams: tuple[int, int, int], lifeline: "_Lifeline") -> None:
    # We make a group and not a session, because Linux schedules sessions apart, which slows a round trip
    # between a program and its partner by a tenth.
    os.setpgid(0, 0)
    for standard_fd, fd in enumerate(streams):
        os.dup2(fd, standard_fd)
    os.chdir(spec.cwd)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    if spec.jail:
        _drop_privileges()
    if IS_LINUX:
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        lifeline.attach_calling_group()


def _drop_privileges() -> None:
    """Give up all capabilities. Root keeps only the right to read others' files, which Landlock checks."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    if "capset" not in SYSCALL_NUMBERS:
        return
    for kept in (_CAP_DAC_READ_SEARCH, 0):
        effective_and_permitted = struct.pack("6I", kept, kept, 0, 0, 0, 0)
        with suppress(PermissionError):  # An ordinary user does not have that right to keep.
            call_libc("syscall", SYSCALL_NUMBERS["capset"], _CAPABILITY_HEADER, effective_and_permitted)
            return
    raise PermissionError("cannot drop capabilities")


def _send_listener(handover: _socket.socket, listener: int | None) -> None:
    if listener is not None:
        handover.sendmsg([b"\0"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _PACKED_FD.pack(listener))])


def _wait_for_exec(pid: int, parent_end: _socket.socket, command: str) -> int | None:
    """Return the child's listener, if it has one, once the child has executed the program.

    The child first sends the listener, with one null byte. Then it either executes the program, which closes
    its end of the socket, or writes why it could not.
    """
    first_byte, attachments, _flags, _address = parent_end.recvmsg(1, _socket.CMSG_SPACE(_PACKED_FD.size))
    listener: int | None = None
    if attachments:
        _level, _kind, packed_fd = attachments[0]
        listener = int(_PACKED_FD.unpack(packed_fd)[0])
        os.set_inheritable(listener, False)
    reason = (first_byte + parent_end.recv(_MAX_ERROR_BYTES)).lstrip(b"\0")
    if reason:
        os.waitpid(pid, 0)
        if listener is not None:
            os.close(listener)
        raise OSError(f"cannot start {command}: {reason.decode()}")
    return listener


def _backstop_limits(spec: ProcessSpec) -> dict[int, int]:
    """Return resource limits that lie above the limits that the launcher enforces by sampling."""
    # The kernel charges its CPU limit by timer ticks, which can run over a tenth ahead of the true time when
    # two processes take quick turns on one core. So this limit has a wide margin.
    limits = {resource.RLIMIT_CPU: math.ceil(3 * spec.real_cpu_seconds) + 2, resource.RLIMIT_CORE: 0}
    if spec.folder_bytes:
        is_single_process = spec.jail and not spec.jail.may_start_processes
        limits[resource.RLIMIT_FSIZE] = max(spec.output_bytes, spec.folder_bytes) + 1
        limits[resource.RLIMIT_NOFILE] = HANDOVER_FD if is_single_process else _MAX_OPEN_FILES
        limits[resource.RLIMIT_AS] = spec.memory_bytes + _SPARE_ADDRESS_SPACE_BYTES
    return limits


def _apply_limits(limits: dict[int, int]) -> None:
    for kind, value in limits.items():
        with suppress(ValueError, OSError):  # The limit is already lower, or it is one that macOS lacks.
            resource.setrlimit(kind, (value, value))


def raise_launcher_limits() -> None:
    """Raise the calling process's limits on the stack and on open files. Its children inherit them.

    As on Kattis, a program's stack may take all of its memory, if the system allows that.
    """
    _, max_stack = resource.getrlimit(resource.RLIMIT_STACK)
    with suppress(ValueError, OSError):  # macOS may refuse, which `stack_limit_bytes` then shows.
        resource.setrlimit(resource.RLIMIT_STACK, (max_stack, max_stack))
    open_files, max_open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = MAX_SHARED_MEMORY_FILES + _MAX_OPEN_FILES + _MAX_HELD_PATHS
    if IS_LINUX and open_files < needed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(needed, max_open_files), max_open_files))


def stack_limit_bytes() -> float:
    limit, _ = resource.getrlimit(resource.RLIMIT_STACK)
    return math.inf if limit == resource.RLIM_INFINITY else limit


class _Lifeline:
    """Makes the kernel kill a process group when the launcher ends, even if the launcher gets SIGKILL.

    The launcher alone holds both ends of a pipe. When one end closes, the kernel sends a signal to the owner
    of the other. We make the group the owner of both ends, and SIGKILL the signal.
    """

    def __init__(self) -> None:
        self._ends = os.pipe()
        if sys.platform == "linux":
            for end in self._ends:
                fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
                fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def attach_calling_group(self) -> None:
        for end in self._ends:
            fcntl.fcntl(end, fcntl.F_SETOWN, -os.getpid())

    def close(self) -> None:
        for end in self._ends:
            os.close(end)


class _ReusableRules(dict[str, bytes]):
    """The rule that lets a program read each path. A rule names its path by a descriptor, which we keep open.

    A jail has hundreds of paths, and opening them all anew would take a quarter of a short run's time.
    """

    def __init__(self) -> None:
        self.held_fds: list[int] = []

    def __del__(self) -> None:
        for fd in self.held_fds:
            os.close(fd)


@lru_cache(maxsize=1)
def _reusable_rules(period: int) -> _ReusableRules:
    """Each period of time starts with no rules, so a file that an upgrade replaces is soon opened again."""
    return _ReusableRules()


class LandlockRuleset:
    """The files that one process may open. Everything else is denied. Close it only after the run."""

    def __init__(self, spec: ProcessSpec, jail: Jail) -> None:
        version = jail.landlock_version
        right_count = _RIGHT_COUNT_BY_VERSION.get(version, _RIGHT_COUNT_IN_LATER_VERSIONS)
        self._checked_rights = (1 << right_count) - 1
        self._held_fds: list[int] = []
        network = _BIND_AND_CONNECT_TCP if version >= LANDLOCK_CHECKS_TCP else 0
        scopes = _SCOPE_SOCKETS_AND_SIGNALS if version >= LANDLOCK_CHECKS_SIGNALS else 0
        attributes = struct.pack("QQQ", self._checked_rights, network, scopes)
        self._fd = call_libc("syscall", LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)

        self._reusable = _reusable_rules(int(time.monotonic() / _RULE_REUSE_SECONDS))
        for path in jail.readable:
            if path in self._reusable:
                self._add_rule(self._reusable[path])
            else:
                self._allow(path, _READ | _LIST | _EXECUTE, for_reuse=True)
        for path in jail.readable_in_this_run:
            self._allow(path, _READ | _LIST | _EXECUTE)
        for path in jail.listable:
            self._allow(path, _LIST)
        # Programs reopen their streams as /dev/stdin and /dev/stdout, so those files need rules too.
        for stream in (os.devnull, spec.stdin, spec.stdout):
            if stream:
                self._allow(stream, _READ if stream == spec.stdin else _READ | _WRITE | _TRUNCATE)
        self._allow(spec.cwd, _READ | _LIST | (_CHANGE if jail.may_write_files else 0))

    def enforce(self) -> None:
        """Confine the calling process for good."""
        self._allow("/proc/self", _READ | _LIST)
        call_libc("syscall", _LANDLOCK_RESTRICT_SELF, self._fd, 0)

    def close(self) -> None:
        for fd in (self._fd, *self._held_fds):
            os.close(fd)

    def _allow(self, path: str, rights: int, for_reuse: bool = False) -> None:
        try:
            fd = os.open(path, os.O_PATH)
        except OSError:
            return  # A path that cannot be reached needs no rule.
        try:
            if not stat.S_ISDIR(os.fstat(fd).st_mode):
                rights &= _RIGHTS_FOR_A_FILE
            rights &= self._checked_rights
            self._add_rule(_PACKED_RULE.pack(rights, fd))
            if file_system_type(fd) == _9P_FILE_SYSTEM:
                self._held_fds.append(_hold_open(fd))
            elif for_reuse:
                with suppress(OSError):  # The limit on open files may leave no room.
                    held_fd = _hold_open(fd)
                    self._reusable.held_fds.append(held_fd)
                    self._reusable[path] = _PACKED_RULE.pack(rights, held_fd)
        finally:
            os.close(fd)

    def _add_rule(self, rule: bytes) -> None:
        # A failure can be ignored, because a rule that was not added grants nothing.
        _add_rule_syscall(_LANDLOCK_ADD_RULE, self._fd, _RULE_PATH_BENEATH, rule, 0)


def _hold_open(fd: int) -> int:
    """Return a copy of a descriptor that no program inherits."""
    return fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, _FIRST_HELD_FD)


def file_system_type(fd: int) -> int:
    """Return the magic number of the file system that holds an open file; see statfs(2)."""
    statfs = (ctypes.c_long * _STATFS_LONGS)()
    libc.fstatfs(fd, statfs)
    return int(statfs[0])
