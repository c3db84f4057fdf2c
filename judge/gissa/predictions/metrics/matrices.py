"""The base of all metrics whose answers are numbers.

The key's answers and a submission's predictions each become a matrix, with a row for each row of the key and
a column for each answer. A `Domain` says which numbers a cell may hold.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gissa.halves import Floats
from gissa.intervals import Interval
from gissa.predictions.cells import has_marked_thousands, is_number, quote
from gissa.predictions.classes import Class, match_classes, places_by_row
from gissa.predictions.matching import ExpectedColumn, MatchedTable
from gissa.predictions.metrics.base import MAX_WORST_ROWS, Evaluation, Metric, MetricDefinition, SubtaskKey
from gissa.predictions.metrics.uncertainty import Selection, jackknife_interval
from gissa.predictions.tables import CsvColumn, Rows

_MAX_MAGNITUDE = 1e50  # Below this, not even the variance of squared errors can overflow.
_FLAG_CLASSES = [Class("0"), Class("1")]


class Domain(NamedTuple):
    """The numbers that may stand in a column."""

    description: str
    contains: Callable[[Floats], NDArray[np.bool_]]


ANY_NUMBER = Domain("a finite number", lambda numbers: np.abs(numbers) < _MAX_MAGNITUDE)
PROBABILITY = Domain("a probability from 0 to 1", lambda numbers: (numbers >= 0) & (numbers <= 1))
FLAG = Domain("0 or 1", lambda numbers: (numbers == 0) | (numbers == 1))


class MatrixMetric(Metric[Floats]):
    """A metric for which both the key and a submission hold columns of numbers."""

    key_domain = ANY_NUMBER
    prediction_domain = ANY_NUMBER

    def __init__(self, definition: MetricDefinition, subtask_key: SubtaskKey) -> None:
        super().__init__(definition, subtask_key)
        self.expected, self.expected_columns = self._read_key(subtask_key)
        self.headings = [column.heading for column in self.expected_columns]

    def _read_key(self, subtask_key: SubtaskKey) -> tuple[Floats, list[ExpectedColumn]]:
        """Return the matrix of right answers, and the columns that a submission must have."""
        columns = subtask_key.answer_columns()
        vectors = []
        for column in columns:
            vectors.append(_numbers_in(column, self.key_domain))
            if bad_rows := _rows_outside(vectors[-1], self.rows, self.key_domain):
                demand = _describe_demand(column, bad_rows[0], self.key_domain)
                reason = f"{demand} {quote(column[bad_rows[0]])}{subtask_key.advice_on_answers()}"
                self.key.table.refuse(bad_rows, reason)
        return np.column_stack(vectors), [ExpectedColumn(column.heading, is_number) for column in columns]

    def read(self, table: MatchedTable, rows: Rows) -> Floats:
        return read_matrix(table, self.headings, rows, self.prediction_domain)


class MatrixEvaluation(Evaluation):
    """An evaluation whose `expected` and `predicted` matrices hold only the rows that it measures."""

    def __init__(self, metric: MatrixMetric, table: MatchedTable, predictions: Floats, rows: Rows) -> None:
        super().__init__(table, rows)
        self.metric = metric
        self.expected = take_rows(metric.expected, rows)
        self.predicted = take_rows(predictions, rows)
        self.value = self.value_on(slice(None))

    @abstractmethod
    def value_on(self, selection: Selection) -> float:
        """Compute the metric on some of the rows."""

    def jackknife(self, row_weight: float, smallest_class: int) -> Interval | None:
        """Return the value's interval within the metric's range. See `jackknife_interval`."""
        limits = (self.metric.definition.low, self.metric.definition.high)
        return jackknife_interval(
            self.value_on, self.value, len(self.rows), limits, row_weight, smallest_class
        )


def read_matrix(table: MatchedTable, headings: Iterable[str], rows: Rows, domain: Domain) -> Floats:
    """Return a submission's numbers in the key's order. Those among `rows` must lie in the domain."""
    vectors = []
    for heading in headings:
        column = table.answers[heading]
        vectors.append(take_rows(_numbers_in(column, domain), table.order))
        if bad_rows := _rows_outside(vectors[-1], rows, domain):
            table.reject(
                heading, bad_rows, "number", _describe_demand(column, table.order[bad_rows[0]], domain)
            )
        if rows and domain is not FLAG:
            warnings = column.number_warnings()
            if warnings and len(rows) < len(column):  # The other rows may hold another subtask's words.
                warnings = column.number_warnings(table.file_rows(rows))
            table.csv.warn(*warnings)
    return np.column_stack(vectors)


def take_rows(matrix: Floats, rows: Rows) -> Floats:
    return matrix[rows.start : rows.stop] if isinstance(rows, range) else matrix[np.asarray(rows, np.intp)]


def worst_places(losses: Floats) -> list[int]:
    """Return the places of the largest losses above 0, the largest first."""
    count = min(MAX_WORST_ROWS, len(losses))
    places = [int(place) for place in np.argpartition(losses, -count)[-count:] if losses[place] > 0]
    return sorted(places, key=lambda place: (-losses[place], place))


def _numbers_in(column: CsvColumn, domain: Domain) -> Floats:
    if domain is not FLAG:
        return np.asarray(column.numbers)
    flags = match_classes(column.distinct, _FLAG_CLASSES)  # This also takes True and False.
    return np.asarray(places_by_row(column, flags), float)


def _rows_outside(numbers: Floats, rows: Rows, domain: Domain) -> list[int]:
    return [rows[place] for place in np.flatnonzero(~domain.contains(take_rows(numbers, rows))).tolist()]


def _describe_demand(column: CsvColumn, row: int, domain: Domain) -> str:
    """Begin a message about a bad cell. The caller ends it with the cell itself."""
    number = column.numbers[row]
    hint = ""
    if domain is not PROBABILITY and math.isnan(number) and has_marked_thousands(column[row]):
        hint = " with no mark between its thousands"
    elif domain is ANY_NUMBER and math.isfinite(number):
        hint = f" under {_MAX_MAGNITUDE:g} in size"
    return f"the {column.heading} must be {domain.description}{hint}, not"
