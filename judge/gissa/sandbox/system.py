"""What both the judge and the launcher need from the operating system, and the standard library lacks.

That is a way to call the C library, a test of what the kernel can confine, the choice of a core and a
priority for a run, and the removal of a folder that a hostile program has written.
"""

import _socket
import ctypes
import errno
import os
import stat
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from itertools import product

from gissa.sandbox.records import KernelSupport

IS_LINUX = sys.platform == "linux"
MACHINE = os.uname().machine
# The processors whose system calls seccomp.py lists, each with the kernel's code for it (AUDIT_ARCH).
SECCOMP_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
LANDLOCK_CREATE_RULESET = 444  # This system call has the same number on every processor.
# Newer versions of Landlock check more. These are the first versions that check each thing.
LANDLOCK_CHECKS_TRUNCATION = 3
LANDLOCK_CHECKS_TCP = 4
LANDLOCK_CHECKS_SIGNALS = 6
_LOW_PRIORITY = 5  # With this niceness, a process gets a quarter of a core that an ordinary one wants too.
# Linux lets ordinary users change the priority of one session in each tenth of a second.
_SECONDS_BETWEEN_PRIORITY_CHANGES = 0.11
_MAX_PRIORITY_TRIES = 10

_LANDLOCK_ASK_VERSION = 1
_PR_SET_SECCOMP = 22
_SECCOMP_MODE_FILTER = 2
_MAX_RUNS_PER_CORE = 64

libc = ctypes.CDLL(None, use_errno=True)


def call_libc(function: str, *arguments: int | bytes | None) -> int:
    """Call a C function, passing integers at full width, and raise OSError if it fails."""
    widened = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result: int = getattr(libc, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, value: int) -> None:
    """Set an attribute of the calling process; see prctl(2)."""
    call_libc("prctl", option, value, None, 0, 0)


def kernel_support() -> KernelSupport:
    """Ask the kernel which means of confinement it has."""
    if not IS_LINUX:
        return KernelSupport(landlock_version=0, has_seccomp=False)
    return KernelSupport(_landlock_version(), _has_seccomp())


def _landlock_version() -> int:
    try:
        return call_libc("syscall", LANDLOCK_CREATE_RULESET, None, 0, _LANDLOCK_ASK_VERSION)
    except OSError:
        return 0


def _has_seccomp() -> bool:
    """Try to install a filter from a null address. Only a kernel with filters gets as far as the address."""
    is_64_bit = struct.calcsize("P") == 8
    try:
        prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER)
    except OSError as error:
        return error.errno == errno.EFAULT and MACHINE in SECCOMP_ARCHITECTURES and is_64_bit
    return False


def count_cores() -> int:
    """Return how many runs fit side by side without slowing each other down."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return sum(not _is_second_hardware_thread(core) for core in os.sched_getaffinity(0))


@cache
def _is_second_hardware_thread(core: int) -> bool:
    """Two hardware threads of one core slow each other down, which would show as CPU time."""
    try:
        with open(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list") as file:
            first = int(file.read().replace("-", ",").split(",")[0])
    except OSError:
        return False
    return first != core and first in os.sched_getaffinity(0)


def lower_priority(pid: int) -> None:
    """Let other processes go before this one, which must lead a session, and before its future children.

    Linux may share the cores between sessions first ("autogroups"), so the session needs the priority too.
    """
    with suppress(OSError):  # Its priority may be lower already, or the system may have no autogroups.
        os.setpriority(os.PRIO_PROCESS, pid, _LOW_PRIORITY)
        for _ in range(_MAX_PRIORITY_TRIES):
            with suppress(BlockingIOError), open(f"/proc/{pid}/autogroup", "wb", buffering=0) as file:
                if file.write(b"%d" % _LOW_PRIORITY):
                    return
            time.sleep(_SECONDS_BETWEEN_PRIORITY_CHANGES)


@contextmanager
def pinned_to_cores(count: int = 1) -> Iterator[None]:
    """Keep this process and its children on the cores that the fewest runs of any gissa process are using.

    A program and its partner talk several times faster on one core than on two, and use less CPU time.
    We claim a place on a core by binding a name in the abstract socket namespace, because all users see
    such a name, and it is released when its process ends.
    """
    if sys.platform != "linux":
        yield
        return
    allowed = os.sched_getaffinity(0)
    current = call_libc("sched_getcpu")  # The kernel's choice is our best guess at a core with no other work.
    cores = sorted(allowed, key=lambda core: (_is_second_hardware_thread(core), core != current))
    chosen: set[int] = set()
    with ExitStack() as claims:
        for _ in range(min(count, len(cores))):
            claim = claims.enter_context(closing(_socket.socket(_socket.AF_UNIX)))
            free_cores = [core for core in cores if core not in chosen]
            for place, core in product(range(_MAX_RUNS_PER_CORE), free_cores):
                with suppress(OSError):
                    claim.bind(f"\0gissa-core-{core}-{place}")
                    chosen.add(core)
                    break
        with suppress(OSError):  # No core is chosen if all their places are taken.
            os.sched_setaffinity(0, chosen)
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)


def remove_tree(root: str) -> None:
    """Remove what a program has written, however deeply it is nested and whatever its permissions.

    Unlike `shutil.rmtree`, this first moves each subfolder to the top, so that neither the paths nor the
    stack grow with the depth.
    """
    if os.path.islink(root) or not os.path.isdir(root):
        with suppress(OSError):
            os.unlink(root)
        return
    pending = [root]
    while pending:
        folder = pending.pop()
        with suppress(OSError):
            for entry in list(os.scandir(folder)):
                if not entry.is_dir(follow_symlinks=False):
                    os.unlink(entry.path)
                    continue
                os.chmod(entry.path, stat.S_IRWXU)
                at_top = entry.path if folder == root else f"{root}/{os.urandom(8).hex()}"
                os.rename(entry.path, at_top)
                pending.append(at_top)
            if folder != root:
                os.rmdir(folder)
    with suppress(OSError):
        os.rmdir(root)
