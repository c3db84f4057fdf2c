"""The records that pass between the judge and a launcher: a `RunRequest` goes in, a `RunRecord` comes out.

A run is one program, either alone or talking to a *partner*, such as an interactive validator. Each of the
two is described by a `ProcessSpec` before the run, and by a `ProcessExit` after it.
"""

from math import inf
from typing import Literal, NamedTuple

# These limits are the same for every process, counted together with its descendants.
MAX_THREADS = 256
MAX_PROCESSES = 64

# The limit for which the launcher stopped a process, or "partner" if the run was over for another reason.
StopReason = Literal["cpu", "wall", "idle", "memory", "threads", "processes", "output", "folder", "partner"]
# What a process is doing. "blocked" is a wait that has no timeout, such as for a lock.
ProcessState = Literal["running", "reading", "writing", "sleeping", "blocked", "stopped", "gone"]


class KernelSupport(NamedTuple):
    """The means of confinement that this kernel offers."""

    landlock_version: int  # This is 0 if there is no Landlock.
    has_seccomp: bool

    @property
    def is_complete(self) -> bool:
        return self.landlock_version > 0 and self.has_seccomp


class Jail(NamedTuple):
    """All that a confined process may touch, besides its working folder and its standard streams."""

    readable: tuple[str, ...]
    listable: tuple[str, ...]  # The names in these folders may be listed, but the files may not be read.
    landlock_version: int  # With 0, Landlock is not used.
    uses_seccomp: bool
    may_start_processes: bool
    may_write_files: bool  # Writing is never allowed outside the working folder.
    # These are opened anew for each run, while the launcher may keep those in `readable` open for a second.
    readable_in_this_run: tuple[str, ...] = ()

    def also_reading(self, *paths: str) -> "Jail":
        """Return a copy in which these paths are readable too."""
        return self._replace(readable_in_this_run=(*self.readable_in_this_run, *paths))


class ProcessSpec(NamedTuple):
    """One process to start, with its limits."""

    argv: tuple[str, ...]
    env: dict[str, str]
    cwd: str
    cpu_seconds: float
    idle_seconds: float  # This limits the time that it may wait while nothing else in the run is working.
    memory_bytes: int
    output_bytes: int
    folder_bytes: int = 0  # This limits what `cwd` may hold. With 0, there is no limit.
    folder_files: int = 10_000  # This limits the files and folders in `cwd`, if `folder_bytes` is set.
    stdin: str | None = None
    stdout: str | None = None  # If there is neither a file nor a partner, the output goes to stderr.
    jail: Jail | None = None
    slowdown: float = 1  # Each second of CPU time is charged as this many seconds.
    cores: int = 1  # The run is kept on this many cores, if the machine has them.
    keep_start_of_stderr: bool = False  # A compiler's first error matters most, and a program's last.

    @property
    def real_cpu_seconds(self) -> float:
        """An upper bound on the real CPU time. A slow worker has a `slowdown` below 1, and so gives more."""
        return self.cpu_seconds / min(self.slowdown, 1)


class RunRequest(NamedTuple):
    """What a launcher is to run. All fields but the first concern a run with a partner."""

    program: ProcessSpec
    partner: ProcessSpec | None = None
    partner_success_status: int = 0  # If the partner ends with any other status, the program is stopped.
    partner_ends_input: bool = False  # The program's input ends as soon as the partner closes its output.
    record_exchange: bool = False  # Pass the lines through the launcher, which is slower, to see them.
    transcript: str | None = None  # A recorded exchange is written in full to this file.


class ProcessExit(NamedTuple):
    """How a process ended, and what it and its descendants used."""

    status: int  # This is the exit code, or minus the number of the signal that ended it.
    stop_reason: StopReason | None  # This is None if it ended by itself and within its limits.
    state: ProcessState  # This is what it was doing when it was last sampled.
    cpu_seconds: float
    wall_seconds: float
    memory_bytes: int
    stderr: bytes  # Only the start or the end is kept.
    stderr_bytes: int = 0  # This is the size of all that it wrote there.
    idle_seconds: float = 0  # The run waited this long for it while no process could work.
    stack_limit_bytes: float = inf
    machine_fault: str = ""  # This says what was wrong with the machine, such as a full disk.
    had_broker: bool = True  # This is False if a confined process had to run without one; see broker.py.

    @property
    def has_failed(self) -> bool:
        return self.status != 0 or self.stop_reason is not None


class RunRecord(NamedTuple):
    """What happened in a run. All fields but the first concern a run with a partner."""

    program: ProcessExit
    partner: ProcessExit | None = None
    partner_ended_first: bool = False  # The partner ended before it saw the end of the program's output.
    partner_state: ProcessState = "gone"  # This is what it was doing when one of the two was found idle.
    exchange: tuple[bytes, ...] = ()  # These are the last lines of a recorded exchange.
    program_silent_seconds: float = 0  # The program had not run for this long when the first of them ended.
