"""A task's own scorer in Kaggle's form, `score(solution, submission, row_id_column_name)`, as a metric."""

import math
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from gissa.errors import JudgeError
from gissa.halves import Halves
from gissa.intervals import Interval
from gissa.predictions.cells import is_number
from gissa.predictions.faults import InvalidSubmission
from gissa.predictions.metrics import noise
from gissa.predictions.metrics.base import Definition, Measure, Metric, Question
from gissa.predictions.metrics.noise import Floats, Places
from gissa.predictions.metrics.scorer_pool import ScorerPool
from gissa.predictions.settings import as_list
from gissa.predictions.submission import MatchedPredictions, Wanted
from gissa.predictions.tables import Column, Rows, take

_ROW_NUMBER = "row_id"  # the id of a key that has none
_QUICK_SECONDS = 0.25  # an interval takes thirty more calls
_WHOLE = re.compile(r"[-+]?[0-9]{1,100}")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_SEVERAL_NUMBERS = re.compile(r"\[?[-+.0-9]+([ ,;|]+[-+.0-9e]+)+\]?")
_TRUTH_VALUES = {"true": True, "false": False}
# The cells that `pandas.read_csv` takes for missing values. Importing its list would take half a second.
MISSING_CELLS = frozenset(
    {"", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"}
    | {"NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)

Frame = dict[str, dict[int, Any]]  # by heading, and then by the key's row


def _typed(column: Column, rows: Rows, missing: Collection[str]) -> list[Any]:
    """The cells as `pandas.read_csv` gives them: whole numbers, numbers, truth values, or else text.

    The `missing` cells become NaN among numbers and truth values. Among texts only an empty cell does,
    although pandas makes no such exception: the classes `NA` and `null` would become one answer.
    """
    cells = column.cells(rows)
    if all(map(_WHOLE.fullmatch, cells)):
        return list(map(int, cells))
    if any(cell not in missing for cell in cells):
        numbers = [
            float(cell) if math.isnan(number) and _INFINITY.fullmatch(cell) else number
            for number, cell in zip(take(column.numbers, rows), cells, strict=True)
        ]
        if all(
            not math.isnan(number) or cell in missing for number, cell in zip(numbers, cells, strict=True)
        ):
            return numbers
        if all(cell.lower() in _TRUTH_VALUES or cell in missing for cell in cells):
            return [_TRUTH_VALUES.get(cell.lower(), math.nan) for cell in cells]
    return [cell or math.nan for cell in cells]


def _by_row(rows: Rows, values: Iterable[Any]) -> dict[int, Any]:
    return dict(zip(rows, values, strict=True))


class TableScorer(Metric[Frame]):
    """It gets all of the key's columns but Usage, and the submission's ids and answers in the same order."""

    def __init__(self, definition: Definition, question: Question, pool: ScorerPool, intervals: bool) -> None:
        super().__init__(definition, question)
        self._score, self.intervals = pool.with_arguments(question.settings, question.origin), intervals
        key, rows, answer = question.key, question.rows, question.settings.answer
        self._solution = {
            column.heading: _by_row(rows, _typed(column, rows, MISSING_CELLS)) for column in key.columns
        }
        self._ids = [column.heading for column in key.id_columns]
        if not self._ids:
            self._ids, self._solution = [_ROW_NUMBER], {_ROW_NUMBER: _by_row(rows, rows), **self._solution}
        # A submission may have columns that the key has not, such as a probability for each class.
        named = [(heading, key.table.find(heading)) for heading in as_list(answer or [])]
        headings = [column.heading if column else heading for heading, column in named]
        headings = headings or [column.heading for column in key.other_columns()]
        self._numeric = {
            heading
            for heading in headings
            if {type(value) for value in self._solution.get(heading, {0: ""}).values()} <= {int, float}
        }
        self.wanted = [
            Wanted(heading, is_number if heading in self._numeric else bool) for heading in headings
        ]

    def _are_gaps(self, heading: str, words: set[str]) -> bool:
        """True if these words, found among a submission's numbers, stand for no number and for no class.

        They are refused, since pandas skips NaN in a mean, and so would reward leaving hard rows out.
        """
        are_unusable = all(word in MISSING_CELLS or _INFINITY.fullmatch(word) for word in words)
        return bool(words) and are_unusable and words.isdisjoint(self._solution.get(heading, {}).values())

    def read(self, submission: MatchedPredictions, rows: Rows) -> Frame:
        frame = {heading: self._solution[heading] for heading in self._ids}
        for heading in (wanted.heading for wanted in self.wanted):
            column, own_rows = submission.answers[heading], submission.rows_for(rows)
            cells = zip(rows, column.cells(own_rows), take(column.numbers, own_rows), strict=True)
            wordy = [(row, cell) for row, cell, number in cells if not math.isfinite(number)]
            # A ranked list may still answer a single number.
            fits = _SEVERAL_NUMBERS.fullmatch if heading in self._numeric else bool
            bad = [row for row, cell in wordy if not fits(cell)]
            if not bad and len(wordy) < len(rows) and self._are_gaps(heading, {cell for _, cell in wordy}):
                bad = [row for row, _ in wordy]
            submission.reject(heading, bad, "number", f"the {heading} must be a finite number, not")
            if not wordy:
                submission.quirks |= dict.fromkeys(column.number_quirks(own_rows))
            frame[heading] = _by_row(rows, _typed(column, own_rows, missing=()))
        return frame

    def score(self, answers: Frame, rows: Iterable[int]) -> float:
        solution, given = (
            {heading: [values[row] for row in rows] for heading, values in frame.items()}
            for frame in (self._solution, answers)
        )
        return float(self._score(solution, given, self._ids[-1]))

    def measure(self, submission: MatchedPredictions, answers: Frame, rows: Rows) -> Measure:
        return Scored(self, submission, answers, rows)


class Scored(Measure):
    """Its noise is measured at once, since the scorer's processes may be gone when a report is shown."""

    def __init__(
        self, scorer: TableScorer, submission: MatchedPredictions, answers: Frame, rows: Rows
    ) -> None:
        super().__init__(submission, rows)
        self.value = scorer.score(answers, rows)
        self._scorer, self._answers = scorer, answers
        self._measured: Interval | None = None
        durations: list[float] = []

        def statistic(kept: Places) -> float:
            if min(durations, default=0) > _QUICK_SECONDS:
                raise TimeoutError
            start = time.monotonic()
            value = self._score_rows(kept)
            durations.append(time.monotonic() - start)
            return value

        # A scorer that is slow, or needs all of its rows, just has no interval.
        with suppress(TimeoutError, JudgeError, InvalidSubmission):
            if scorer.intervals:
                self._measured = noise.of_statistic(statistic, self.value, len(rows))

    def _score_rows(self, kept: Places) -> float:
        return self._scorer.score(self._answers, np.asarray(self.rows)[kept].tolist())

    def on_halves(self, halves: Halves) -> Floats | None:
        """The task must still be open. A scorer that was too slow for an interval is not asked again."""
        if self._measured is None:
            return None
        try:
            return halves.values(self._score_rows)
        except (JudgeError, InvalidSubmission):
            return None

    def noise(self) -> Interval | None:
        return self._measured
