"""The seccomp filter, which decides which system calls a process may make. Any call not listed here fails.

The filter covers what Landlock leaves open: sockets, new processes, signals, other processes' limits, files'
modes and times, and memory that no process is charged for. A filter sees only a call's number and its integer
arguments. If the answer depends on more, such as a path, it pauses the call for the broker (broker.py).

This file has the tables of system calls, then a tiny assembler for BPF, the language of filters, then the
rules, and last the `SyscallFilter` that installs them.
"""

import _socket
import ctypes
import errno
import os
import signal
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from gissa.sandbox.records import Jail
from gissa.sandbox.system import (
    LANDLOCK_CHECKS_SIGNALS,
    LANDLOCK_CHECKS_TRUNCATION,
    MACHINE,
    SECCOMP_ARCHITECTURES,
    call_libc,
)

# A new process sends its filter's listener to the launcher through a socket with this number. That is the
# only socket on which a single-process program may call sendmsg, and it can open no number this high itself.
HANDOVER_FD = 256


def _parse_table(table: str) -> dict[str, int]:
    """Return this processor's numbers. An entry is `name:x86-64:AArch64`, with a gap for a missing call."""
    numbers = {}
    for entry in table.split():
        name, on_x86_64, on_aarch64 = entry.split(":")
        number = {"x86_64": on_x86_64, "aarch64": on_aarch64}.get(MACHINE)
        if number:
            numbers[name] = int(number)
    return numbers


# These calls are always allowed, because they touch only the caller, or paths that Landlock checks.
_HARMLESS_CALLS = _parse_table("""
    read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 preadv:295:69 pwritev:296:70
    lseek:8:62 close:3:57 dup:32:23 dup2:33: dup3:292:24 pipe:22: pipe2:293:59 sendfile:40:71 fsync:74:82
    fdatasync:75:83 ftruncate:77:46 fadvise64:221:223 recvfrom:45:207 sendto:44:206 getsockname:51:204
    stat:4: fstat:5:80 lstat:6: newfstatat:262:79 statx:332:291 statfs:137:43 fstatfs:138:44 access:21:
    faccessat:269:48 faccessat2:439:439 readlink:89: readlinkat:267:78 getdents:78: getdents64:217:61
    getcwd:79:17 chdir:80:49 fchdir:81:50 umask:95:166 rename:82: renameat:264:38
    renameat2:316:276 mkdir:83: mkdirat:258:34 rmdir:84: creat:85: execve:59:221 brk:12:214 munmap:11:215
    mremap:25:216 mprotect:10:226 madvise:28:233 msync:26:227 mincore:27:232 membarrier:324:283 poll:7:
    ppoll:271:73 select:23: pselect6:270:72 epoll_create:213: epoll_create1:291:20 epoll_ctl:233:21
    epoll_wait:232: epoll_pwait:281:22 eventfd2:290:19 futex:202:98 nanosleep:35:101 clock_nanosleep:230:115
    pause:34: sched_yield:24:124 wait4:61:260 waitid:247:95 restart_syscall:219:128
    rt_sigprocmask:14:135 rt_sigreturn:15:139 rt_sigpending:127:136 rt_sigsuspend:130:133
    rt_sigtimedwait:128:137 sigaltstack:131:132 alarm:37: getitimer:36:102 setitimer:38:103
    clock_gettime:228:113 clock_getres:229:114 gettimeofday:96:169 time:201: times:100:153 getrusage:98:165
    getrlimit:97:163 setrlimit:160:164 sysinfo:99:179 uname:63:160 getrandom:318:278 getcpu:309:168
    sched_getaffinity:204:123 sched_getparam:143:121 sched_getscheduler:145:120
    sched_get_priority_max:146:125 sched_get_priority_min:147:126 getpriority:140:141 getpid:39:172
    getppid:110:173 gettid:186:178 getpgrp:111: getuid:102:174 geteuid:107:175 getgid:104:176
    getegid:108:177 getresuid:118:148 getresgid:120:150 getgroups:115:158 arch_prctl:158:
    set_tid_address:218:96 set_robust_list:273:99 rseq:334:293 exit:60:93 exit_group:231:94
    symlink:88: symlinkat:266:36 mknod:133: mknodat:259:33 flock:73:32 copy_file_range:326:285 preadv2:327:286
    pwritev2:328:287 recvmsg:47:212 getsockopt:55:209 getpeername:52:205 shutdown:48:210 getpgid:121:155
    getsid:124:156
""")

# The rules below decide about these calls.
_GUARDED_CALLS = _parse_table("""
    clone:56:220 fork:57: vfork:58: kill:62:129 tkill:200:130 tgkill:234:131 prlimit64:302:261 prctl:157:167
    fcntl:72:25 ioctl:16:29 mmap:9:222 open:2: openat:257:56 socketpair:53:199
    unlink:87: unlinkat:263:35 link:86: linkat:265:37 chmod:90: fchmod:91:52 fchmodat:268:53 utimensat:280:88
    truncate:76:45 fallocate:285:47 rt_sigaction:13:134 setsid:112:157 setpgid:109:154 socket:41:198
    bind:49:200 listen:50:201 accept:43:202 accept4:288:242 connect:42:203 sendmsg:46:211 setsockopt:54:208
""")

# These calls fail as if there were no extended attributes, since programs that copy files then carry on.
_ATTRIBUTE_CALLS = _parse_table("""
    setxattr:188:5 lsetxattr:189:6 fsetxattr:190:7 getxattr:191:8 lgetxattr:192:9 fgetxattr:193:10
    listxattr:194:11 llistxattr:195:12 flistxattr:196:13
""")

# Only the launcher makes these calls.
_LAUNCHER_CALLS = _parse_table("capset:126:91 seccomp:317:277 memfd_create:319:279")

SYSCALL_NUMBERS = _HARMLESS_CALLS | _GUARDED_CALLS | _ATTRIBUTE_CALLS | _LAUNCHER_CALLS
SYSCALL_NAMES = {number: name for name, number in SYSCALL_NUMBERS.items()}

# A filter ends with one of these actions.
_ALLOW = 0x7FFF0000
_ASK_BROKER = 0x7FC00000
_KILL = 0x80000000
_FAIL = 0x00050000  # The errno is added to this.
_DENY = _FAIL | errno.EPERM
_PRETEND = _FAIL | 0  # The call does nothing, but it seems to succeed.

# These are the BPF instructions that we use.
_INSTRUCTION = struct.Struct("HBBI")
_LOAD = 0x20
_AND = 0x54
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_AT_LEAST = 0x35
_RETURN = 0x06

# These are positions in `struct seccomp_data`, which is the filter's input.
_NUMBER_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_ARGUMENTS_OFFSET = 16
_ARGUMENT_BYTES = 8
_ALL_BITS = 0xFFFFFFFF


class _ArgumentIn(NamedTuple):
    """The condition that the low 32 bits of a call's argument, after masking, are one of `values`."""

    position: int
    values: Sequence[int]
    mask: int = _ALL_BITS


def _instruction(opcode: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return _INSTRUCTION.pack(opcode, skip_if_true, skip_if_false, value)


def _count_instructions(code: bytes) -> int:
    return len(code) // _INSTRUCTION.size


def _if_loaded_value_in(values: Sequence[int], body: bytes) -> bytes:
    *others, last = values
    code = b""
    for index, value in enumerate(others):
        code += _instruction(_JUMP_IF_EQUAL, value, skip_if_true=len(others) - index)
    return code + _instruction(_JUMP_IF_EQUAL, last, skip_if_false=_count_instructions(body)) + body


def _when(*conditions: _ArgumentIn, then: int = _ALLOW) -> bytes:
    """Return code that ends with the action `then` if all the conditions hold, and otherwise goes on."""
    code = _instruction(_RETURN, then)
    for position, values, mask in reversed(conditions):
        load = _instruction(_LOAD, _ARGUMENTS_OFFSET + _ARGUMENT_BYTES * position)
        if mask != _ALL_BITS:
            load += _instruction(_AND, mask)
        code = load + _if_loaded_value_in(values, code)
    return code


def _rule(calls: Iterable[str], *exceptions: bytes, default: int) -> bytes:
    """Return code that decides about these calls: by the first exception that applies, or by `default`."""
    numbers = [SYSCALL_NUMBERS[name] for name in calls if name in SYSCALL_NUMBERS]
    if not numbers:
        return b""
    return _if_loaded_value_in(numbers, b"".join(exceptions) + _instruction(_RETURN, default))


# The rules test for these values, which come from the kernel's headers.
_CLONE_FILES = 0x400
_CLONE_PARENT = 0x8000
_CLONE_THREAD = 0x10000
_CLONE_NAMESPACES = 0x7E020000
_MAP_SHARED = 0x1
_MAP_ANONYMOUS = 0x20
_SOCKET_TYPE_BITS = 0xF
# These copy a descriptor, get or set its flags and locks, and get a pipe's size. Owners and leases are left
# out, because they would send signals.
_ALLOWED_FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 36, 37, 38, 1030, 1032)
# These are TCGETS and TCGETS2 (for isatty), TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX.
_ALLOWED_IOCTLS = (0x5401, 0x802C542A, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
_PR_SET_AND_GET_THREAD_NAME = (15, 16)
# From this number on the calls are recent, and libraries fall back on an older one when told ENOSYS.
_FIRST_RECENT_CALL = 424
# This stands for the process's own id, because the filter is assembled before the process exists.
_PID_PLACEHOLDER = 0x7FEDCBA9

_SIGNAL_CALLS = ("kill", "tkill", "tgkill")
# A thread must share its process's open files, so that all of them show in /proc/PID/fd.
_THREAD_FLAGS = _CLONE_THREAD | _CLONE_FILES
_CLONES_A_THREAD = _ArgumentIn(0, [_THREAD_FLAGS], mask=_THREAD_FLAGS)
# A map that is both shared and anonymous is left out, because no process is charged for all of it.
_MAP_IS_CHARGED = _ArgumentIn(3, [0, _MAP_SHARED, _MAP_ANONYMOUS], mask=_MAP_SHARED | _MAP_ANONYMOUS)


@cache
def _assemble_filter(jail: Jail, has_broker: bool) -> bytes:
    """Return the whole filter. The first rule that names a call decides about it."""
    rules = [
        # The numbers of the calls differ between architectures, so a call made as another one is fatal.
        _instruction(_LOAD, _ARCHITECTURE_OFFSET),
        _instruction(_JUMP_IF_EQUAL, SECCOMP_ARCHITECTURES[MACHINE], skip_if_true=1),
        _instruction(_RETURN, _KILL),
        _instruction(_LOAD, _NUMBER_OFFSET),
        _rule(_HARMLESS_CALLS, default=_ALLOW),
    ]
    if jail.may_start_processes:
        rules += _rules_for_many_processes(jail, has_broker)
    else:
        rules += _rules_for_one_process()
    rules += _rules_for_files(jail, has_broker)

    signal_to_another = _ASK_BROKER if has_broker and jail.may_start_processes else _DENY
    is_connected_type = _ArgumentIn(1, [_socket.SOCK_STREAM, _socket.SOCK_SEQPACKET], mask=_SOCKET_TYPE_BITS)
    rules += [
        _rule(_SIGNAL_CALLS, _when(_ArgumentIn(0, [_PID_PLACEHOLDER])), default=signal_to_another),
        _rule(["prlimit64"], _when(_ArgumentIn(0, [0, _PID_PLACEHOLDER])), default=_DENY),
        _rule(["prctl"], _when(_ArgumentIn(0, _PR_SET_AND_GET_THREAD_NAME)), default=_DENY),
        # asyncio wakes itself through a pair of sockets, and Rust uses one to start a process. Unlike
        # datagram sockets, connected ones can reach nobody else.
        _rule(["socketpair"], _when(is_connected_type), default=_DENY),
        _instruction(_JUMP_IF_AT_LEAST, _FIRST_RECENT_CALL, skip_if_false=1),
        _instruction(_RETURN, _FAIL | errno.ENOSYS),
        _instruction(_RETURN, _DENY),
    ]
    return b"".join(rules)


def _rules_for_one_process() -> list[bytes]:
    return [
        _rule(["clone"], _when(_CLONES_A_THREAD), default=_DENY),
        _rule(["rt_sigaction"], default=_ALLOW),
        _rule(["mmap"], _when(_MAP_IS_CHARGED), default=_DENY),
        _rule(["sendmsg"], _when(_ArgumentIn(0, [HANDOVER_FD])), default=_DENY),
    ]


def _rules_for_many_processes(jail: Jail, has_broker: bool) -> list[bytes]:
    ask_or_allow = _ASK_BROKER if has_broker else _ALLOW
    ask_or_deny = _ASK_BROKER if has_broker else _DENY
    clones_a_child = _ArgumentIn(0, [0], mask=_CLONE_THREAD | _CLONE_PARENT | _CLONE_NAMESPACES)
    is_unix = _ArgumentIn(0, [_socket.AF_UNIX])
    is_stream = _ArgumentIn(1, [_socket.SOCK_STREAM], mask=_SOCKET_TYPE_BITS)
    rules = [
        _rule(["clone"], _when(_CLONES_A_THREAD), _when(clones_a_child, then=ask_or_allow), default=_DENY),
        _rule(["fork", "vfork"], default=ask_or_allow),
        # All the processes stay in one group, so that one signal kills them all.
        _rule(["setsid", "setpgid"], default=_PRETEND),
        _rule(["rt_sigaction"], _when(_ArgumentIn(0, [signal.SIGCHLD]), then=ask_or_allow), default=_ALLOW),
    ]
    if jail.landlock_version >= LANDLOCK_CHECKS_SIGNALS:
        rules.append(_rule(_SIGNAL_CALLS, default=_ALLOW))
    rules += [
        _rule(["mmap"], _when(_MAP_IS_CHARGED), default=ask_or_deny),
        # multiprocessing passes open files through Unix sockets in the working folder.
        _rule(["socket"], _when(is_unix, is_stream), default=_DENY),
        _rule(["bind", "listen", "accept", "accept4", "sendmsg"], default=_ALLOW),
        _rule(["setsockopt"], _when(_ArgumentIn(2, [_socket.SO_REUSEADDR])), default=_DENY),
        _rule(["connect"], default=ask_or_deny),
    ]
    return rules


def _rules_for_files(jail: Jail, has_broker: bool) -> list[bytes]:
    # Some calls may concern /dev/shm, which the broker provides.
    maybe_shared_memory = _ASK_BROKER if has_broker else _ALLOW
    if not jail.may_write_files:
        set_mode_or_times = _DENY
    elif has_broker:
        set_mode_or_times = _ASK_BROKER
    else:
        # Without a broker we cannot tell whose file is meant, so modes and times are left as they are.
        # The call still succeeds, or shutil.copy would fail.
        set_mode_or_times = _PRETEND
    truncate = _ALLOW if jail.landlock_version >= LANDLOCK_CHECKS_TRUNCATION else _DENY
    return [
        _rule_for_opening("open", flags_position=1, default=maybe_shared_memory),
        _rule_for_opening("openat", flags_position=2, default=maybe_shared_memory),
        _rule(["link", "linkat", "unlink", "unlinkat"], default=maybe_shared_memory),
        _rule(["chmod", "fchmod", "fchmodat", "utimensat"], default=set_mode_or_times),
        _rule(["truncate"], default=truncate),
        # Any mode but 0 can take up space that does not show in the file's size.
        _rule(["fallocate"], _when(_ArgumentIn(1, [0])), default=_DENY),
        _rule(_ATTRIBUTE_CALLS, default=_FAIL | errno.ENOTSUP),
        _rule(["fcntl"], _when(_ArgumentIn(1, _ALLOWED_FCNTLS)), default=_DENY),
        _rule(["ioctl"], _when(_ArgumentIn(1, _ALLOWED_IOCTLS)), default=_FAIL | errno.ENOTTY),
    ]


def _rule_for_opening(call: str, flags_position: int, default: int) -> bytes:
    # Before its third version, Landlock lets a file be emptied by an open that does not ask to write.
    truncates_without_writing = _ArgumentIn(
        flags_position, [os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE], mask=os.O_TRUNC | os.O_ACCMODE
    )
    # shm_open and sem_open always pass one of these flags. Few other opens do, so most need no broker.
    is_ordinary = _ArgumentIn(flags_position, [0], mask=os.O_NOFOLLOW | os.O_EXCL)
    return _rule([call], _when(truncates_without_writing, then=_DENY), _when(is_ordinary), default=default)


# These are arguments of seccomp(2).
_SET_MODE_FILTER = 1
_NEW_LISTENER = 1 << 3
_WAIT_KILLABLE = 1 << 5


class SyscallFilter:
    """The filter for one jail. The launcher assembles it, and the forked child enforces it."""

    def __init__(self, jail: Jail) -> None:
        # The paths do not matter here, and without them jails share one cached filter.
        jail = jail._replace(readable=(), listable=(), readable_in_this_run=())
        self._without_broker = _assemble_filter(jail, has_broker=False)
        # The broker lets some calls proceed that only Landlock makes safe, so there is none without Landlock.
        self._with_broker = _assemble_filter(jail, has_broker=True) if jail.landlock_version else None

    def enforce(self) -> int | None:
        """Filter the calling process for good.

        Return the *listener*, the descriptor on which the broker receives paused calls. Return None if there
        can be no broker, as in a container that has a listener of its own, since Linux allows only one.
        """
        if self._with_broker:
            for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):  # The first needs Linux 5.19.
                with suppress(OSError):
                    return _install(self._with_broker, flags)
        _install(self._without_broker, flags=0)
        return None


def _install(code: bytes, flags: int) -> int:
    code = code.replace(struct.pack("I", _PID_PLACEHOLDER), struct.pack("I", os.getpid()))
    address = ctypes.cast(ctypes.c_char_p(code), ctypes.c_void_p).value
    sock_fprog = struct.pack("HP", _count_instructions(code), address)
    return call_libc("syscall", SYSCALL_NUMBERS["seccomp"], _SET_MODE_FILTER, flags, sock_fprog)
