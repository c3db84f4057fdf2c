"""Starting one process with its limits, and its sandbox if it has one."""

import _socket
import math
import os
import resource
import signal
import struct
import sys
from contextlib import ExitStack, closing, suppress

from gissa.sandbox import landlock, seccomp, shared_memory
from gissa.sandbox.family import Lifeline
from gissa.sandbox.libc import call, prctl
from gissa.sandbox.records import Spec, Support
from gissa.sandbox.syscalls import NUMBERS

LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)  # version 3, for the calling process
_CAP_DAC_READ_SEARCH = 1 << 2
_SPARE_ADDRESS_SPACE = 64 << 30  # runtimes reserve far more than they use
_MOST_OPEN_FILES = 1024  # of a process that may start others: torch holds one for each shared tensor
_FD = struct.Struct("i")
_LONGEST_ERROR = 4096


def support() -> Support:
    return Support(landlock.abi_version(), seccomp.available()) if LINUX else Support(0, False)


def raise_own_limits() -> None:
    """Children inherit them. As on Kattis, the stack may take all of the memory, if the system agrees."""
    most_stack = resource.getrlimit(resource.RLIMIT_STACK)[1]
    with suppress(ValueError, OSError):  # macOS may refuse, which `stack_limit` then shows
        resource.setrlimit(resource.RLIMIT_STACK, (most_stack, most_stack))
    open_files, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = shared_memory.MOST_FILES + _MOST_OPEN_FILES + landlock.MOST_HELD_PATHS
    if LINUX and open_files < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, most_files), most_files))


def stack_limit() -> float:
    limit = resource.getrlimit(resource.RLIMIT_STACK)[0]
    return math.inf if limit == resource.RLIM_INFINITY else limit


def _backstops(spec: Spec) -> dict[int, int]:
    """Resource limits, set above those that the launcher enforces by watching."""
    # The kernel charges its CPU limit by timer ticks, which can run over a tenth ahead of the true time when
    # two processes take quick turns on one core.
    limits = {resource.RLIMIT_CPU: math.ceil(3 * spec.cpu) + 2, resource.RLIMIT_CORE: 0}
    if spec.scratch:
        is_alone = spec.jail and not spec.jail.processes
        limits[resource.RLIMIT_FSIZE] = max(spec.output, spec.scratch) + 1
        limits[resource.RLIMIT_NOFILE] = seccomp.HANDOVER_FD if is_alone else _MOST_OPEN_FILES
        limits[resource.RLIMIT_AS] = spec.memory + _SPARE_ADDRESS_SPACE
    return limits


def _drop_privileges() -> None:
    """Root keeps only the right to read others' files, which Landlock still checks."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    if "capset" not in NUMBERS:
        return
    for kept in (_CAP_DAC_READ_SEARCH, 0):
        with suppress(PermissionError):
            call("syscall", NUMBERS["capset"], _CAPABILITY_HEADER, struct.pack("6I", kept, kept, 0, 0, 0, 0))
            return
    raise PermissionError("cannot drop capabilities")


def spawn(
    spec: Spec, streams: tuple[int, int, int], lifeline: Lifeline, until_exit: ExitStack
) -> tuple[int, int | None]:
    """Start the process in a group of its own, or raise OSError. Returns its id and its filter's listener.

    What must stay open while the process runs is added to `until_exit`.
    """
    jail, backstops = spec.jail, _backstops(spec)
    with ExitStack() as stack:
        ruleset = (
            until_exit.enter_context(closing(landlock.Ruleset(spec, jail)))
            if jail and jail.landlock
            else None
        )
        syscall_filter = seccomp.Filter(jail) if jail and jail.seccomp else None
        ours, theirs = (stack.enter_context(closing(end)) for end in _socket.socketpair())
        pid = os.fork()
        if pid == 0:
            try:
                # Not a session: Linux schedules those apart, which slows a round trip by a tenth.
                os.setpgid(0, 0)
                for target, fd in enumerate(streams):
                    os.dup2(fd, target)
                os.chdir(spec.cwd)
                for number in (signal.SIGPIPE, signal.SIGXFSZ):
                    signal.signal(number, signal.SIG_DFL)
                if jail:
                    _drop_privileges()
                if LINUX:
                    prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
                    lifeline.attach_own_group()
                if ruleset:
                    ruleset.enforce()
                if syscall_filter:
                    fd = os.dup2(theirs.fileno(), seccomp.HANDOVER_FD, inheritable=False)
                    handover = _socket.socket(fileno=fd)
                for kind, value in backstops.items():
                    with suppress(ValueError, OSError):  # already lower, or one that macOS lacks
                        resource.setrlimit(kind, (value, value))
                if syscall_filter and (listener := syscall_filter.enforce()) is not None:
                    handover.sendmsg([b"\0"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _FD.pack(listener))])
                os.execve(spec.argv[0], spec.argv, spec.env)
            except BaseException as error:
                os.write(theirs.fileno(), str(getattr(error, "strerror", None) or error).encode())
            finally:
                os._exit(127)
        theirs.close()
        return pid, _await_start(pid, ours, spec.argv[0])


def _await_start(pid: int, channel: _socket.socket, name: str) -> int | None:
    """The child sends its listener, if it has one, and then either executes the program or says why not."""
    reason, passed, *_ = channel.recvmsg(1, _socket.CMSG_SPACE(_FD.size))
    listener: int | None = _FD.unpack(passed[0][2])[0] if passed else None
    if listener is not None:
        os.set_inheritable(listener, False)
    if reason := (reason + channel.recv(_LONGEST_ERROR)).lstrip(b"\0"):
        os.waitpid(pid, 0)
        if listener is not None:
            os.close(listener)
        raise OSError(f"cannot start {name}: {reason.decode()}")
    return listener
