"""The idea that every command is built on: a problem takes a submission and gives a result.

There are two kinds of problem: a Kattis package (`gissa.kattis`) and a prediction task (`gissa.predictions`).
`judge` does all of the work at once. A contest does it in two steps, so that it can keep the slow one: `run`
runs a program, and `score` gives the result from the stored run.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from gissa.errors import UserError
from gissa.options import BaseOptions, Choices, Options, flag_spelling
from gissa.render.terminal import Progress, ignore_progress, show_progress
from gissa.result import Report, Result, StoredRun
from gissa.submission import Submission, read_submission
from gissa.views import View

if TYPE_CHECKING:
    from gissa.comparison import Comparison
    from gissa.portable import Export

ResultType = TypeVar("ResultType", bound=Result)


class Statement(NamedTuple):
    """What a student reads of a problem."""

    html: str  # This is safe markup, which has no script or style, and fetches nothing but the `files`.
    files: dict[str, Path]  # The pictures and PDFs that it uses, by their relative URLs, `files/NAME`.
    views: list[View]  # The limits, the scoring, what to hand in, and any samples.


class Problem(ABC, Generic[ResultType]):
    """A problem that is open and ready to judge submissions.

    Threads may share it. Leaving its `with` block ends every process that it started.
    """

    name: str  # The name that --problem takes.
    title: str  # The name that people use.
    max_score: float | None = None
    min_score: float | None = None  # What a submission gets if it cannot be scored.
    max_submission_bytes: int  # A contest does not even read a larger submission.
    takes_folders = False  # True if a whole folder can be one submission.
    takes_helpers = True  # True if a Python program may come with the modules that it imports.
    may_have_driver = False  # True if a submission may do nothing but define functions for it to call.
    board = ""  # If the problem has several keys, the `Mark.board` of the main one.

    def __init__(self, folder: Path | None, options: Options) -> None:
        """`folder` is None if the options alone describe the problem, as `--labels` does."""
        self.options = options
        self._folder = folder
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def input_paths(self) -> list[Path]:
        """The files and folders that the problem reads, and that no output may replace."""
        paths = self.options.input_paths()
        return [self._folder, *paths] if self._folder else paths

    @abstractmethod
    def accepts_file(self, file_name: str) -> bool:
        """True if a file with this name can be a submission to this problem."""

    def read(self, path: Path) -> Submission:
        """Read the user's own submission from disk, and refuse it if it does not suit this problem."""
        if path.is_dir() and not self.takes_folders:
            raise UserError(f"{path} is a folder; name a file.")
        submission = self._read_files(path)
        self.require_suitable(submission)
        return submission

    def _read_files(self, path: Path) -> Submission:
        return read_submission(path)

    @abstractmethod
    def require_suitable(self, submission: Submission) -> None:
        """Raise a UserError, before any slow work, if the submission is not meant for this problem."""

    @abstractmethod
    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> ResultType:
        """Run or grade a suitable submission. If it fails, that is the result's verdict, not an exception."""

    @abstractmethod
    def is_program(self, submission: Submission) -> bool:
        """True if the submission must be run. Any other is a file that `judge` grades at once."""

    @abstractmethod
    def run(self, submission: Submission) -> StoredRun:
        """Run a suitable program, and return all that `score` needs."""

    @abstractmethod
    def export(self) -> "Export | None":
        """Return what another machine needs in order to `run` programs, or None if there are never any."""

    @abstractmethod
    def score(self, submission: Submission, run: StoredRun) -> ResultType:
        """Give the result of a run that was made under the same `run_fingerprint`. No program is run."""

    def judge_with_progress(self, submission: Submission, remark: str = "") -> ResultType:
        """Judge a submission, and show the progress on stderr."""
        with show_progress(f"Judging {submission.path} {remark}".strip()) as progress:
            return self.judge(submission, progress)

    @abstractmethod
    def check(self, path: Path, run: bool = True) -> Report:
        """Say whether the real contest would take this file."""

    @abstractmethod
    def compare(self, a: Sequence[ResultType], b: Sequence[ResultType]) -> "Comparison":
        """Compare two submissions. Each has one result for each seed that was played."""

    @abstractmethod
    def run_fingerprint(self) -> str:
        """Return a digest of only what a run can see or depends on. A stored run is valid while it holds."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Return a digest of everything that can change a result, apart from the submission itself.

        A stored mark is valid while the fingerprint stays the same. This raises if the problem is broken.
        """

    @abstractmethod
    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        """Return the title of a leaderboard and the notes under it. A whole class may see both."""

    # What students get. None of it reveals a key, a seed, hidden data or a path of this machine.

    @abstractmethod
    def statement(self) -> Statement:
        """Render the statement anew. A problem without one gets a sentence that says so."""

    @abstractmethod
    def handout_files(self) -> dict[str, Path | bytes]:
        """Return each file that a student may download, or its content, by its path in the handout."""

    @abstractmethod
    def describe_submission(self) -> str:
        """Say what to hand in, in words that complete the sentence "Hand in ..."."""


class StarterFiles(NamedTuple):
    """A short solution and its data, for a student to edit."""

    names: tuple[str, ...]
    make: Callable[[], dict[str, bytes]]  # Returns the content for each name. This may take minutes.
    command: str  # The command that tries the solution, from inside its folder.
    input_paths: Sequence[Path] = ()


class Starter(NamedTuple):
    """What `gissa starter` needs to know in order to write a problem's short solution."""

    options_type: type[BaseOptions]
    prepare: Callable[[Any], StarterFiles]  # Takes an instance of `options_type`.


class ProblemDefinition(NamedTuple):
    """A problem that has been found but not opened: where it lies, and which options it takes.

    A distribution offers a problem by name through an entry point in the group `gissa.problems`, whose
    value is a ProblemDefinition. Every command may load it, so keep slow imports inside `create`.
    """

    folder: Path | None
    options_type: type[Options]
    create: Callable[[Any, Any], Problem[Any]]  # Takes the folder, and an instance of `options_type`.
    starter: Starter | None = None

    def accepts_option(self, name: str) -> bool:
        return self.options_type.accepts_option(name)

    def open(self, choices: Choices) -> Problem[Any]:
        """Open the problem. An option that it does not take is refused, and never silently ignored."""
        for name in choices:
            if not self.accepts_option(name):
                problem = self.folder.name if self.folder else "--labels"
                raise UserError(f"{flag_spelling(name)} does not apply to {problem}.")
        return self.create(self.folder, self.options_type.from_choices(choices))
