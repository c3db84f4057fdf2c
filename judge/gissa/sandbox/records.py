"""What the judge asks of a launcher, and what it hears back."""

from math import inf
from typing import Literal, NamedTuple

# Why the launcher ended a process; empty if it ended by itself.
Stop = Literal["", "cpu", "wall", "idle", "memory", "threads", "processes", "output", "scratch", "partner"]
# What a process is doing. "blocked" is a wait with no timeout, such as a lock.
State = Literal["running", "reading", "writing", "sleeping", "blocked", "stopped", "gone"]


class Jail(NamedTuple):
    """All that a confined process may touch, besides its working folder and its standard streams."""

    readable: tuple[str, ...]
    listable: tuple[str, ...]  # folders whose names may be listed, but whose files stay closed
    landlock: int  # the ABI version to use; 0 for none
    seccomp: bool
    processes: bool  # may start them
    file_writing: bool  # in its working folder


class Spec(NamedTuple):
    """One process to run. Times are in seconds and sizes in bytes."""

    argv: tuple[str, ...]
    env: dict[str, str]
    cwd: str
    cpu: float
    idle: float
    memory: int
    output: int
    scratch: int = 0  # the most that `cwd` may hold; 0 for no limit
    scratch_files: int = 10_000  # and the most files and folders
    stdin: str | None = None
    stdout: str | None = None  # without a file or a partner, it joins stderr
    jail: Jail | None = None
    slowdown: float = 1  # each second of CPU is charged as so many
    stderr_from_start: bool = False  # a compiler's first complaint matters most, and a program's last


class Request(NamedTuple):
    program: Spec
    partner: Spec | None = None  # an interactive validator
    tap: bool = False  # relay the conversation, to see it
    transcript: str | None = None  # where a tap writes all of it
    partner_ends_input: bool = False  # the program's input ends as soon as the partner closes its output


class Exit(NamedTuple):
    status: int  # the exit code, or minus the signal
    stop: Stop
    state: State  # when it was stopped
    cpu: float
    wall: float
    memory: int
    stderr: bytes  # one end of it
    stderr_bytes: int = 0  # the size of all of it
    stack_limit: float = inf  # in bytes, where the system sets one
    machine_fault: str = ""  # what was wrong with the machine, such as a full disk
    had_broker: bool = True  # False if a confined process ran without one; see broker.py


class Outcome(NamedTuple):
    program: Exit
    partner: Exit | None = None
    partner_first: bool = False  # the partner ended without having seen the end of the program's output
    partner_state: State = "gone"  # when the program was stopped for idling
    exchange: tuple[bytes, ...] = ()  # the last lines that a tap saw
    program_silence: float = 0  # for how long the program had not run when the first of the two ended


class Support(NamedTuple):
    """What this kernel offers."""

    landlock: int
    seccomp: bool
