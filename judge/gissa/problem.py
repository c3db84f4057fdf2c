"""The one idea that every command is written on: a task takes a submission and gives a result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

from gissa.comparison import Comparison
from gissa.errors import UserError
from gissa.options import COMMON, Options, flag
from gissa.render.progress import Progress, ignore_progress, show_progress
from gissa.result import Report, Result
from gissa.submission import Submission, read_submission

A = TypeVar("A", bound=Result)


class Starter(NamedTuple):
    """A short solution and its data, for a student to edit."""

    names: tuple[str, ...]
    files: Callable[[], dict[str, bytes]]  # by those names; making them may take minutes
    command: str  # that tries it, in its folder


class Problem(ABC, Generic[A]):
    """Threads may share a task. Leaving its `with` block ends every process that it started."""

    OPTIONS: ClassVar[Sequence[str]] = COMMON  # the fields of Options that it heeds; others are refused

    name: str  # as --problem names it
    title: str  # as people do
    max_score: float | None = None
    min_score: float | None = None  # that of a submission which cannot be scored
    max_submission_bytes: int  # a larger submission is not worth reading
    board = ""  # as in Mark: that of its main key, where it has several
    takes_folders = False  # whether a folder can be one submission

    def __init__(self, folder: Path | None, options: Options) -> None:
        """`folder` holds the task, unless the options alone describe it."""
        self.options, self._resources = options, ExitStack()
        if unheeded := [name for name in options.chosen() if name not in self.OPTIONS]:
            raise UserError(f"{flag(unheeded[0])} does not apply to {folder.name if folder else '--labels'}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @abstractmethod
    def accepts_file(self, file_name: str) -> bool:
        """Whether a file of this name is meant for it."""

    def read(self, path: Path) -> Submission:
        """The user's own submission, vetted."""
        if path.is_dir() and not self.takes_folders:
            raise UserError(f"{path} is a folder; name a file.")
        submission = self._read(path)
        self.require_suitable(submission)
        return submission

    def _read(self, path: Path) -> Submission:
        return read_submission(path)

    def require_suitable(self, submission: Submission) -> None:
        """Raise a UserError if it is not one for this task, before any slow work."""

    @abstractmethod
    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> A:
        """Any fault of a vetted submission is a verdict."""

    def judge_with_progress(self, submission: Submission, remark: str = "") -> A:
        """With its progress on stderr."""
        with show_progress(f"Judging {submission.path} {remark}".strip()) as progress:
            return self.judge(submission, progress)

    @abstractmethod
    def check(self, path: Path, run: bool = True) -> Report:
        """Whether the real contest would take this file."""

    @abstractmethod
    def compare(self, a: Sequence[A], b: Sequence[A]) -> Comparison:
        """Two submissions' results, seed by seed, set side by side."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Changes with all but the submission that can change a result. A broken task fails here."""

    @abstractmethod
    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        """The title of a leaderboard and the notes under it, fit for a class to see."""

    def starter(self) -> Starter | None:
        return None
