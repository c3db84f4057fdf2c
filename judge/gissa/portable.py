"""What another machine needs in order to run a problem's programs. `Problem.export` gives it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from gissa.result import StoredRun
from gissa.submission import Submission


class RemoteRun(NamedTuple):
    run: StoredRun
    is_doubtful: bool  # True if the program failed, on any case, in a way that the machine may have caused.


# Takes a program and a speed. Each second of the program's CPU time is charged as `speed` seconds.
RunProgram = Callable[[Submission, float], RemoteRun]


def may_be_due_to_machine(verdict: str, message: str) -> bool:
    """A slow machine can cause TLE, and one that is short of memory or is shutting down kills programs."""
    return verdict == "TLE" or (verdict == "RTE" and ("SIGKILL" in message or "SIGTERM" in message))


class PortableProblem(ABC):
    """The settings of a problem's runs, as plain values that can be pickled. Nothing here can score a run."""

    @property
    @abstractmethod
    def memory_bytes(self) -> int:
        """The memory that one program may use."""

    @property
    @abstractmethod
    def max_cpu_seconds(self) -> float:
        """The CPU time that one program may use, on all cases together."""

    @abstractmethod
    def python_versions(self) -> dict[str, str]:
        """Return the versions of the Python and the libraries that a program would get on this machine."""

    @abstractmethod
    def open(
        self, folder: Path, hidden_paths: Sequence[Path], jobs: int
    ) -> AbstractContextManager[RunProgram]:
        """Get ready to run programs in the whole sandbox. `folder` holds the files of the `Export`.

        Leaving the block ends every program that still runs.
        """


class Export(NamedTuple):
    problem: PortableProblem
    files: dict[str, Path]  # What to copy, by its path in the copy. A folder stands for an empty one.
    unpack: Callable[[Submission], Submission] = lambda submission: submission  # Gives the program to send.
