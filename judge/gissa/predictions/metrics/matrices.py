"""Columns of numbers as matrices, with a row for each row of the key."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gissa.predictions.cells import has_marked_thousands, is_number, quote
from gissa.predictions.classes import Class, places_by_row, resolve
from gissa.predictions.metrics.base import WORST_ROWS, Definition, Measure, Metric, Question
from gissa.predictions.metrics.noise import Floats, Places
from gissa.predictions.submission import MatchedPredictions, Wanted
from gissa.predictions.tables import Column, Rows

_LARGEST = 1e50  # so that the variance of squares cannot overflow
_FLAGS = [Class("0"), Class("1")]


class Domain(NamedTuple):
    """The numbers that may stand in a column."""

    description: str
    holds: Callable[[Floats], NDArray[np.bool_]]


ANY_NUMBER = Domain("a finite number", lambda numbers: np.abs(numbers) < _LARGEST)
PROBABILITY = Domain("a probability from 0 to 1", lambda numbers: (numbers >= 0) & (numbers <= 1))
FLAG = Domain("0 or 1", lambda numbers: (numbers == 0) | (numbers == 1))


def select(matrix: Floats, rows: Rows) -> Floats:
    return matrix[rows.start : rows.stop] if isinstance(rows, range) else matrix[np.asarray(rows, np.intp)]


def worst(losses: Floats) -> list[int]:
    """The places of the largest losses above 0, the largest first."""
    count = min(WORST_ROWS, len(losses))
    places = np.argpartition(losses, -count)[-count:]
    return sorted((int(place) for place in places if losses[place] > 0), key=lambda at: (-losses[at], at))


def _numbers(column: Column, domain: Domain) -> Floats:
    if domain is not FLAG:
        return np.asarray(column.numbers)
    flags = resolve(column.coded[0], _FLAGS)  # which takes True and False too
    return np.asarray(places_by_row(column, flags), float)


def _outside(numbers: Floats, rows: Rows, domain: Domain) -> list[int]:
    return [rows[place] for place in np.flatnonzero(~domain.holds(select(numbers, rows))).tolist()]


def _demand(column: Column, row: int, domain: Domain) -> str:
    """What the cell in that row fails to be."""
    number, hint = column.numbers[row], ""
    if domain is not PROBABILITY and math.isnan(number) and has_marked_thousands(column[row]):
        hint = " with no mark between its thousands"
    elif domain is ANY_NUMBER and math.isfinite(number):
        hint = f" under {_LARGEST:g} in size"
    return f"the {column.heading} must be {domain.description}{hint}, not"


def _key_matrix(question: Question, domain: Domain) -> Floats:
    vectors = []
    for column in question.columns():
        vectors.append(_numbers(column, domain))
        if bad := _outside(vectors[-1], question.rows, domain):
            reason = f"{_demand(column, bad[0], domain)} {quote(column[bad[0]])}{question.which_answer}"
            question.key.table.refuse(bad, reason)
    return np.column_stack(vectors)


def given_matrix(
    submission: MatchedPredictions, headings: Iterable[str], rows: Rows, domain: Domain
) -> Floats:
    vectors = []
    for heading in headings:
        column = submission.answers[heading]
        vectors.append(select(_numbers(column, domain), submission.order))
        if bad := _outside(vectors[-1], rows, domain):
            submission.reject(heading, bad, "number", _demand(column, submission.order[bad[0]], domain))
        if rows and domain is not FLAG and (quirks := column.number_quirks()):
            if len(rows) < len(column):  # the other rows may hold another subtask's words or lists
                quirks = column.number_quirks(submission.rows_for(rows))
            submission.quirks |= dict.fromkeys(quirks)
    return np.column_stack(vectors)


class MatrixMetric(Metric[Floats]):
    """One for which the key and a submission both hold columns of numbers."""

    key_domain = given_domain = ANY_NUMBER

    def __init__(self, definition: Definition, question: Question) -> None:
        super().__init__(definition, question)
        self.truth, self.wanted = self._read_key(question)

    def _read_key(self, question: Question) -> tuple[Floats, list[Wanted]]:
        wanted = [Wanted(column.heading, is_number) for column in question.columns()]
        return _key_matrix(question, self.key_domain), wanted

    def read(self, submission: MatchedPredictions, rows: Rows) -> Floats:
        return given_matrix(submission, (each.heading for each in self.wanted), rows, self.given_domain)


class MatrixMeasure(Measure):
    def __init__(
        self, metric: MatrixMetric, submission: MatchedPredictions, answers: Floats, rows: Rows
    ) -> None:
        super().__init__(submission, rows)
        self.metric, self.formula = metric, metric.definition.formula
        self.expected, self.given = select(metric.truth, rows), select(answers, rows)
        self.value = self.score(slice(None))

    @abstractmethod
    def score(self, kept: Places) -> float:
        """On some of its rows."""
