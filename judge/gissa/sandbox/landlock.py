"""Landlock: which files a process may open. Linux has had it since 5.13, and it needs no privileges."""

import fcntl
import os
import stat
import struct

from gissa.sandbox.libc import call, file_system_type, typed_syscall
from gissa.sandbox.records import Jail, Spec

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE, _READ, _LIST, _REMOVE_FOLDER, _REMOVE_FILE = 1, 2, 4, 8, 16, 32
_MAKE_FOLDER, _MAKE_FILE, _MAKE_SOCKET, _MAKE_FIFO = 1 << 7, 1 << 8, 1 << 9, 1 << 10
_MAKE_SYMLINK, _REFER, _TRUNCATE = 1 << 12, 1 << 13, 1 << 14
_MAKE = _MAKE_FOLDER | _MAKE_FILE | _MAKE_SOCKET | _MAKE_FIFO | _MAKE_SYMLINK
_CHANGE = _WRITE | _TRUNCATE | _MAKE | _REMOVE_FILE | _REMOVE_FOLDER | _REFER
_BIND_AND_CONNECT_TCP = _SCOPE_SOCKETS_AND_SIGNALS = 0b11
_ASK_VERSION = _RULE_PATH_BENEATH = 1
CHECKS_TRUNCATION, _CHECKS_TCP, CHECKS_SIGNALS = 3, 4, 6  # from which ABI version on
_FILE_RIGHTS = _EXECUTE | _WRITE | _READ | _TRUNCATE
# How many kinds of file access the first ABI versions know. Later ones know 16 or more.
_RIGHTS_KNOWN = {1: 13, 2: 14, 3: 15, 4: 15}
# WSL shows Windows drives, such as /mnt/c, through the 9p file system. There a rule holds only while its
# path stays open, because 9p makes a new inode for each lookup of a path that nobody has open.
_9P_FILE_SYSTEM = 0x01021997
MOST_HELD_PATHS = 10_000
_FIRST_HELD_FD = 1024  # Lower numbers are left to the descriptors that select() has to wait on.


def abi_version() -> int:
    try:
        return call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


class Ruleset:
    """Built before the fork, so that the program is not charged for it, and closed after the run."""

    def __init__(self, spec: Spec, jail: Jail) -> None:
        self._syscall = typed_syscall(int, int, bytes, int)  # Python's jail has some hundred rules
        self._held: list[int] = []
        self._handled = (1 << _RIGHTS_KNOWN.get(jail.landlock, 16)) - 1
        tcp = _BIND_AND_CONNECT_TCP if jail.landlock >= _CHECKS_TCP else 0
        signals_and_sockets = _SCOPE_SOCKETS_AND_SIGNALS if jail.landlock >= CHECKS_SIGNALS else 0
        attributes = struct.pack("QQQ", self._handled, tcp, signals_and_sockets)
        self.fd = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
        for path in jail.readable:
            self._allow(path, _READ | _LIST | _EXECUTE)
        for path in jail.listable:
            self._allow(path, _LIST)
        # Programs reopen their streams as /dev/stdin and /dev/stdout.
        for stream in filter(None, (os.devnull, spec.stdin, spec.stdout)):
            self._allow(stream, _READ if stream == spec.stdin else _READ | _WRITE | _TRUNCATE)
        self._allow(spec.cwd, _READ | _LIST | (_CHANGE if jail.file_writing else 0))

    def _allow(self, path: str, rights: int) -> None:
        try:
            fd = os.open(path, os.O_PATH)
        except OSError:
            return  # what cannot be reached needs no rule
        try:
            if not stat.S_ISDIR(os.fstat(fd).st_mode):
                rights &= _FILE_RIGHTS
            rule = struct.pack("=Qi", rights & self._handled, fd)
            self._syscall(_ADD_RULE, self.fd, _RULE_PATH_BENEATH, rule, 0)  # a rule that fails grants nothing
            if file_system_type(fd) == _9P_FILE_SYSTEM:
                self._held.append(fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, _FIRST_HELD_FD))
        finally:
            os.close(fd)

    def enforce(self) -> None:
        """Confine the calling process for good."""
        self._allow("/proc/self", _READ | _LIST)
        call("syscall", _RESTRICT_SELF, self.fd, 0)

    def close(self) -> None:
        for fd in (self.fd, *self._held):
            os.close(fd)
