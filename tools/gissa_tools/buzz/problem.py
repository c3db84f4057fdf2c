"""What's the Buzz, a prediction task with two keys: one for Kaggle's messages, and one for a practice set.

A file's ids show which key it answers. A program always runs on the practice set, since Kaggle's messages are
not bundled. Nobody knows which of Kaggle's messages were public, so a result says what a public split of that
size could have shown.
"""

import csv
import io
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from math import comb
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gissa.comparison import Comparison
from gissa.errors import UserError
from gissa.files import read_bytes
from gissa.options import TaskOptions
from gissa.portable import Export
from gissa.predictions.documents import MAX_TABLE_BYTES, open_document
from gissa.predictions.key import read_texts
from gissa.predictions.points import format_interval
from gissa.predictions.results import PredictionResult, ScoredResult
from gissa.predictions.task import PredictionTask
from gissa.problem import Problem, Statement
from gissa.render.terminal import Progress, ignore_progress
from gissa.result import Report, StoredRun
from gissa.submission import Submission
from gissa.views import Text
from gissa_problems.buzz import KAGGLE, PRACTICE, PUBLIC_SIZE

_KEY_NAMES = {KAGGLE: "kaggle", PRACTICE: "practice"}  # By the folder of each key's task.
_BOARDS = {KAGGLE: "0", PRACTICE: "1"}  # Each key has a leaderboard of its own. Marks store these names.
_KAGGLE_ID_PREFIX = "msg_"
_PRACTICE_ID_PREFIX = "practice_"
_PLAIN_TABLE_ENDINGS = (".csv", ".tsv", ".gz")  # Such a file is no program, so one key is enough to read.
_LIKELY_QUANTILES = (0.025, 0.975)


class BuzzProblem(Problem[PredictionResult]):
    """Holds a task for each key, and passes each submission to the one whose ids it has.

    The main key is the one for the messages in `--test`, or else Kaggle's.
    """

    options: TaskOptions

    def __init__(self, options: TaskOptions) -> None:
        main_folder = KAGGLE
        if options.test:
            main_folder = _folder_of_key_for(read_bytes(options.test, MAX_TABLE_BYTES))
        super().__init__(main_folder, options)
        self._main = self._open_task(main_folder, options)
        self.name = self._main.name
        self.title = self._main.title
        self.board = self._main.board
        self.max_score = self._main.max_score
        self.min_score = self._main.min_score
        self.max_submission_bytes = self._main.max_submission_bytes

    def _open_task(self, folder: Path, options: TaskOptions) -> PredictionTask:
        return self._resources.enter_context(
            PredictionTask(folder, options, _KEY_NAMES[folder], _BOARDS[folder])
        )

    @cached_property
    def _other(self) -> PredictionTask:
        """The other key is read only when it is needed. `--test` does not hold its messages."""
        folder = PRACTICE if self._folder == KAGGLE else KAGGLE
        return self._open_task(folder, replace(self.options, test=None))

    @property
    def _practice(self) -> PredictionTask:
        return self._main if self._folder == PRACTICE else self._other

    def _task_for(self, submission: Submission) -> PredictionTask:
        if self.is_program(submission):
            return self._practice
        (content,) = submission.files.values()
        is_for_main = _folder_of_key_for(content, self.max_submission_bytes) == self._folder
        return self._main if is_for_main else self._other

    def input_paths(self) -> list[Path]:
        return [*self._main.input_paths(), KAGGLE]

    def accepts_file(self, file_name: str) -> bool:
        return self._main.accepts_file(file_name)

    def read(self, path: Path) -> Submission:
        is_table = path.name.lower().endswith(_PLAIN_TABLE_ENDINGS)
        return (self._main if is_table else self._practice).read(path)

    def require_suitable(self, submission: Submission) -> None:
        (self._practice if self.is_program(submission) else self._main).require_suitable(submission)

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> PredictionResult:
        result = self._task_for(submission).judge(submission)
        if isinstance(result, ScoredResult):
            (accuracy,) = result.evaluations
            correct = accuracy.leaderboard_counts()["Correct"]
            result.public_estimate = public_split(correct, len(accuracy.rows), PUBLIC_SIZE)
        return result

    def is_program(self, submission: Submission) -> bool:
        is_table = all(name.lower().endswith(_PLAIN_TABLE_ENDINGS) for name in submission.files)
        return not is_table and self._practice.is_program(submission)

    def run(self, submission: Submission) -> StoredRun:
        return self._practice.run(submission)

    def export(self) -> Export | None:
        return self._practice.export()

    def score(self, submission: Submission, run: StoredRun) -> PredictionResult:
        return self._practice.score(submission, run)

    def check(self, path: Path, run: bool = True) -> Report:
        submission = self.read(path)
        return self._task_for(submission).check_submission(submission, run)

    def compare(self, a: Sequence[PredictionResult], b: Sequence[PredictionResult]) -> Comparison:
        return self._main.compare(a, b)

    def run_fingerprint(self) -> str:
        return self._practice.run_fingerprint()

    def fingerprint(self) -> str:
        return self._main.fingerprint() + self._other.fingerprint()

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        task = self._main if board in ("", self.board) else self._other
        title, notes = task.describe_board()
        return f"{title}, key: {task.key_name}", notes

    def statement(self) -> Statement:
        statement = self._main.statement()
        if self._folder == KAGGLE:
            source = (
                "The handout has them" if self.options.test else "Get them from your coach or from Kaggle"
            )
            text = f"Kaggle's messages count, whose ids start with {_KAGGLE_ID_PREFIX}. {source}."
            statement.views.append(Text(f"{text} The handout's practice folder has others, to try ideas on."))
        return statement

    def handout_files(self) -> dict[str, Path | bytes]:
        files = self._practice.handout_files()
        if self._folder == PRACTICE:
            return files
        files = {f"practice/{name}": file for name, file in files.items()}
        if self.options.test:  # The coach's own copy may have further columns, such as the classes.
            messages = io.StringIO()
            csv.writer(messages).writerows([("id", "text"), *read_texts(self.options.test).items()])
            files["test.csv"] = messages.getvalue().encode()
        return files

    def describe_submission(self) -> str:
        return self._main.describe_submission()


def _folder_of_key_for(content: bytes, max_bytes: int = MAX_TABLE_BYTES) -> Path:
    """Choose the key whose ids the file has most of."""
    try:
        text = open_document("", content, max_bytes).text.casefold()
    except UserError:
        return KAGGLE  # Grading the file will report what is wrong with it.
    return PRACTICE if text.count(_PRACTICE_ID_PREFIX) > text.count(_KAGGLE_ID_PREFIX) else KAGGLE


class PublicSplit(Struct, frozen=True):
    """The accuracy on an unknown subset of `size` rows."""

    size: int
    possible: tuple[float, float]
    likely: tuple[float, float]  # At least 95% of all subsets fall in this range.

    def __str__(self) -> str:
        likely = f", and most likely {format_interval(self.likely)}" if self.likely != self.possible else ""
        return f"a split of {self.size} messages could show {format_interval(self.possible)}{likely}"


def public_split(correct: int, total: int, size: int) -> PublicSplit:
    """Find the range of accuracies over all subsets of `size` rows. Their hits are hypergeometric."""
    wrong = total - correct
    subsets_by_hits = [comb(correct, hits) * comb(wrong, size - hits) for hits in range(size + 1)]
    cumulative = list(accumulate(subsets_by_hits))
    subset_count = cumulative[-1]
    low, high = (bisect_left(cumulative, quantile * subset_count) / size for quantile in _LIKELY_QUANTILES)
    possible = (max(0, size - wrong) / size, min(size, correct) / size)
    return PublicSplit(size, possible, likely=(low, high))
