"""seccomp: which system calls a process may make. Whatever is not listed fails with an error.

It covers what Landlock leaves open: sockets, new processes, signals, other processes' limits, files' modes
and times, and memory that no process is charged for. Calls that need a closer look go to the broker.
"""

import _socket
import errno
import os
import signal
import struct
from contextlib import suppress
from functools import cache

from gissa.sandbox import bpf, landlock
from gissa.sandbox.bpf import ALLOW, ERROR, NOTIFY, Argument, answer, rule
from gissa.sandbox.libc import address, call, prctl
from gissa.sandbox.records import Jail
from gissa.sandbox.syscalls import ARCHITECTURE, ATTRIBUTES, HARMLESS, NUMBERS

# The socket that takes the filter's listener to the launcher. A lone process can open no number this high.
HANDOVER_FD = 256

_PR_SET_SECCOMP, _MODE_FILTER, _SET_MODE_FILTER = 22, 2, 1
_NEW_LISTENER, _WAIT_KILLABLE = 1 << 3, 1 << 5
_FIRST_RECENT_CALL = 424  # from here on, libraries fall back on an older call when told ENOSYS

_CLONE_FILES, _CLONE_PARENT, _CLONE_THREAD, _CLONE_NAMESPACES = 0x400, 0x8000, 0x10000, 0x7E020000
_THREAD = _CLONE_THREAD | _CLONE_FILES  # so that every open file shows in /proc/PID/fd
_MAP_SHARED, _MAP_ANONYMOUS = 0x1, 0x20
_MAP_OF_A_FILE_OR_PRIVATE = Argument(3, (0, _MAP_SHARED, _MAP_ANONYMOUS), _MAP_SHARED | _MAP_ANONYMOUS)
_SOCKET_TYPE_BITS, _CONNECTED_TYPES = 0xF, (_socket.SOCK_STREAM, _socket.SOCK_SEQPACKET)
# Copies, flags, locks and the size of a pipe. No owners or leases, which would send signals.
_FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 36, 37, 38, 1030, 1032)
_IOCTLS = (0x5401, 0x802C542A, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # isatty, size, FIONREAD and flags
_THREAD_NAMES = (15, 16)
_SIGNALLING = ("kill", "tkill", "tgkill")
_ALLOWED, _DENIED, _PRETENDED = answer(ALLOW), answer(ERROR | errno.EPERM), answer(ERROR)


def _file_rules(jail: Jail, brokered: bool) -> list[bytes]:
    def opening(name: str, flags: int) -> bytes:
        # Before its third version, Landlock lets a file be emptied by an open that does not ask to write.
        truncating = Argument(flags, (os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE), os.O_TRUNC | os.O_ACCMODE)
        # shm_open and sem_open always pass one of these, and few other opens do.
        plain = Argument(flags, (0,), os.O_NOFOLLOW | os.O_EXCL)
        return rule(
            [name], answer(ERROR | errno.EPERM, truncating), answer(ALLOW, plain), maybe_shared_memory
        )

    maybe_shared_memory = answer(NOTIFY) if brokered else _ALLOWED
    # Without a broker we cannot tell whose file is meant, so modes and times are left as they are. The call
    # still succeeds, or shutil.copy would fail.
    in_own_folder = answer(NOTIFY) if brokered else _PRETENDED
    return [
        opening("open", 1),
        opening("openat", 2),
        rule(["link", "linkat", "unlink", "unlinkat"], maybe_shared_memory),
        rule(["chmod", "fchmod", "fchmodat", "utimensat"], in_own_folder if jail.file_writing else _DENIED),
        rule(["truncate"], _ALLOWED if jail.landlock >= landlock.CHECKS_TRUNCATION else _DENIED),
        rule(["fallocate"], answer(ALLOW, Argument(1, (0,))), _DENIED),  # other modes hide a file's size
        rule(ATTRIBUTES, answer(ERROR | errno.ENOTSUP)),
        rule(["fcntl"], answer(ALLOW, Argument(1, _FCNTLS)), _DENIED),
        rule(["ioctl"], answer(ALLOW, Argument(1, _IOCTLS)), answer(ERROR | errno.ENOTTY)),
    ]


def _family_rules(jail: Jail, brokered: bool) -> list[bytes]:
    """For a program that may start processes."""
    counted = NOTIFY if brokered else ALLOW
    checked = answer(NOTIFY) if brokered else _DENIED
    process = Argument(0, (0,), _CLONE_THREAD | _CLONE_PARENT | _CLONE_NAMESPACES)
    unix_stream = Argument(0, (_socket.AF_UNIX,)), Argument(1, (_socket.SOCK_STREAM,), _SOCKET_TYPE_BITS)
    return [
        rule(["clone"], answer(ALLOW, Argument(0, (_THREAD,), _THREAD)), answer(counted, process), _DENIED),
        rule(["fork", "vfork"], answer(counted)),
        rule(["setsid", "setpgid"], _PRETENDED),  # all stay in one group, which one signal kills
        rule(["rt_sigaction"], answer(counted, Argument(0, (signal.SIGCHLD,))), _ALLOWED),
        rule(_SIGNALLING, _ALLOWED) if jail.landlock >= landlock.CHECKS_SIGNALS else b"",
        rule(["mmap"], answer(ALLOW, _MAP_OF_A_FILE_OR_PRIVATE), checked),
        # multiprocessing passes open files through sockets in the working folder.
        rule(["socket"], answer(ALLOW, *unix_stream), _DENIED),
        rule(["bind", "listen", "accept", "accept4", "sendmsg"], _ALLOWED),
        rule(["setsockopt"], answer(ALLOW, Argument(2, (_socket.SO_REUSEADDR,))), _DENIED),
        rule(["connect"], checked),
    ]


def _lone_rules() -> list[bytes]:
    return [
        rule(["clone"], answer(ALLOW, Argument(0, (_THREAD,), _THREAD)), _DENIED),
        rule(["rt_sigaction"], _ALLOWED),
        rule(["mmap"], answer(ALLOW, _MAP_OF_A_FILE_OR_PRIVATE), _DENIED),
        rule(["sendmsg"], answer(ALLOW, Argument(0, (HANDOVER_FD,))), _DENIED),
    ]


# Stands for the process's own id in a filter, which is written before that is known.
_OWN_ID = 0x7FEDCBA9


@cache
def _filter(jail: Jail, brokered: bool) -> bytes:
    to_others = answer(NOTIFY) if brokered and jail.processes else _DENIED
    rules = [
        bpf.start(),
        rule(HARMLESS, _ALLOWED),
        *(_family_rules(jail, brokered) if jail.processes else _lone_rules()),
        *_file_rules(jail, brokered),
        rule(_SIGNALLING, answer(ALLOW, Argument(0, (_OWN_ID,))), to_others),
        rule(["prlimit64"], answer(ALLOW, Argument(0, (0, _OWN_ID))), _DENIED),
        rule(["prctl"], answer(ALLOW, Argument(0, _THREAD_NAMES)), _DENIED),
        # asyncio wakes itself so, and Rust starts a process so. Unlike datagrams, these reach nobody else.
        rule(["socketpair"], answer(ALLOW, Argument(1, _CONNECTED_TYPES, _SOCKET_TYPE_BITS)), _DENIED),
        bpf.from_number(_FIRST_RECENT_CALL, ERROR | errno.ENOSYS),
        _DENIED,
    ]
    return b"".join(rules)


class Filter:
    """Built before the fork, so that the program is not charged for it."""

    def __init__(self, jail: Jail) -> None:
        jail = jail._replace(readable=(), listable=())
        self._plain = _filter(jail, brokered=False)
        # The broker lets calls proceed that only Landlock makes safe.
        self._brokered = _filter(jail, brokered=True) if jail.landlock else None

    def enforce(self) -> int | None:
        """Filter the calling process for good. Returns the listener for a broker, if there can be one."""
        # WAIT_KILLABLE needs Linux 5.19. A container that has a listener of its own allows no second.
        for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):
            with suppress(OSError):
                if self._brokered:
                    return _install(self._brokered, flags)
        _install(self._plain, 0)
        return None


def _install(code: bytes, flags: int) -> int:
    code = code.replace(struct.pack("I", _OWN_ID), struct.pack("I", os.getpid()))
    program = struct.pack("HP", bpf.length(code), address(code))
    return call("syscall", NUMBERS["seccomp"], _SET_MODE_FILTER, flags, program)


def available() -> bool:
    """A kernel with filters objects to the address of a missing one; any other, to the request."""
    try:
        prctl(_PR_SET_SECCOMP, _MODE_FILTER)
    except OSError as error:
        return error.errno == errno.EFAULT and ARCHITECTURE != 0 and struct.calcsize("P") == 8
    return False
