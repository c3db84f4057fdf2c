"""What's the Buzz as a task: the ids choose between its two keys, and its public split is unknown."""

from bisect import bisect_left
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from math import comb
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.files import read_bytes
from gissa.options import TaskOptions
from gissa.predictions.documents import MAX_BYTES, open_document
from gissa.predictions.graded import Graded
from gissa.predictions.result import Grade, span
from gissa.predictions.task import PredictionTask
from gissa.render.terminal import Progress, ignore_progress
from gissa.submission import Submission
from gissa_problems.buzz import KAGGLE, PRACTICE, PUBLIC_SIZE

_PRACTICE_ID, _KAGGLE_ID = "practice_", "msg_"  # how their ids begin
_BOARDS = {KAGGLE: "0", PRACTICE: "1"}
_LIKELY_SHARES = 0.025, 0.975


class PublicSplit(Struct, frozen=True):
    """The accuracy on an unknown subset of `size` rows."""

    size: int
    possible: tuple[float, float]
    likely: tuple[float, float]  # at least 95% of all subsets fall in this range

    def __str__(self) -> str:
        likely = f", and most likely {span(self.likely)}" if self.likely != self.possible else ""
        return f"a split of {self.size} messages could show {span(self.possible)}{likely}"


def public_split(correct: int, total: int, size: int) -> PublicSplit:
    """The range of accuracies over all subsets of `size` rows, whose hits are hypergeometric."""
    subsets = list(accumulate(comb(correct, k) * comb(total - correct, size - k) for k in range(size + 1)))
    low, high = (bisect_left(subsets, share * subsets[-1]) / size for share in _LIKELY_SHARES)
    return PublicSplit(size, (max(0, size - total + correct) / size, min(size, correct) / size), (low, high))


def _folder_for(content: bytes, limit: int = MAX_BYTES) -> Path:
    """That of the key whose ids it has most of."""
    with suppress(UserError):  # grading it will say why
        text = open_document("", content, limit).text.casefold()
        return PRACTICE if text.count(_PRACTICE_ID) > text.count(_KAGGLE_ID) else KAGGLE
    return KAGGLE


class _OneKey(PredictionTask):
    """Kaggle's messages, or the practice set."""

    def __init__(self, folder: Path, options: TaskOptions) -> None:
        super().__init__(folder, options)
        self.board, self.key_name = _BOARDS[folder], "practice" if folder == PRACTICE else "kaggle"

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        title, notes = super().describe_board()
        return f"{title}, key: {self.key_name}", notes


class BuzzProblem(_OneKey):
    """Its main key is that of the messages in `--test`, or else Kaggle's."""

    def __init__(self, options: TaskOptions) -> None:
        super().__init__(
            _folder_for(read_bytes(options.test, MAX_BYTES)) if options.test else KAGGLE, options
        )

    def input_paths(self) -> list[Path]:
        return [*super().input_paths(), KAGGLE]

    @cached_property
    def _other(self) -> _OneKey:
        return _OneKey(PRACTICE if self._folder == KAGGLE else KAGGLE, replace(self.options, test=None))

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> Grade:
        (content,) = submission.files.values()
        is_main = _folder_for(content, self.max_submission_bytes) == self._folder
        grade = super().judge(submission) if is_main else self._other.judge(submission)
        if isinstance(grade, Graded):
            (measure,) = grade.measures
            public = public_split(measure.counts()["Correct"], len(measure.rows), PUBLIC_SIZE)
            grade.about.remarks["Public"], grade.about.fields["public"] = str(public), public
        return grade

    def fingerprint(self) -> str:
        return super().fingerprint() + self._other.fingerprint()

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        return super().describe_board() if board in ("", self.board) else self._other.describe_board()
