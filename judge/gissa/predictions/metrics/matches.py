"""Metrics that give each row a score from 0 to 1: exact answers, and ranked lists."""

import math
import re
from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
from msgspec import Struct

from gissa.halves import Halves
from gissa.intervals import Interval
from gissa.predictions.metrics.base import Definition, Measure, Metric, Question
from gissa.predictions.metrics.matrices import Domain, given_matrix, select, worst
from gissa.predictions.metrics.noise import Floats, of_mean_score
from gissa.predictions.metrics.relevance import GradedRelevance
from gissa.predictions.submission import Submission, Wanted
from gissa.predictions.tables.cells import fold, is_missing
from gissa.predictions.tables.column import Column, Rows
from gissa.views import Section, Table, View

_TOLERANCE = 1e-6
_SLACK = 1e-6  # of the tolerance, since in floats 1.1 - 1.0 is over 0.1
_EXACT_INTEGERS = 2**53  # larger ones differ although their floats are equal
_FINITE = Domain("a finite number", np.isfinite)
_ITEM = re.compile(r"[^\s,;|\[\]'\"]+")
_fold_item = lru_cache(1 << 16)(fold)


def _empty(rows: Rows, cells: list[str]) -> list[int]:
    return [row for row, cell in zip(rows, cells, strict=True) if not cell]


class RowScores(Metric[Floats]):
    def __init__(self, definition: Definition, question: Question) -> None:
        super().__init__(definition, question)
        self.columns = question.columns()
        self.wanted = [Wanted(column.heading, bool) for column in self.columns]
        for column in self.columns:
            empty = _empty(question.rows, column.cells(question.rows))
            self.key.table.refuse(empty, f"the {column.heading} is empty{question.which_answer}")

    @abstractmethod
    def _scores(self, submission: Submission, column: Column, rows: Rows) -> Sequence[float]: ...

    def read(self, submission: Submission, rows: Rows) -> Floats:
        """A row scores as its worst column does."""
        scores = np.zeros(len(self.key.table))
        by_column = [self._scores(submission, column, rows) for column in self.columns]
        scores[np.asarray(rows, np.intp)] = np.min(by_column, axis=0)
        return scores

    def measure(self, submission: Submission, answers: Floats, rows: Rows) -> Measure:
        return MeanScore(self, submission, select(answers, rows), rows)


def _spelling(cell: str) -> str:
    return cell.lower() if cell.lower() in ("true", "false") else normalize("NFC", cell)


class Exact(RowScores):
    heeds = ("tolerance",)

    def __init__(self, definition: Definition, question: Question) -> None:
        super().__init__(definition, question._replace(offered=None))  # any column could be an exact answer
        tolerance = question.settings.tolerance
        self._tolerance = _TOLERANCE if tolerance is None else tolerance

    def _scores(self, submission: Submission, column: Column, rows: Rows) -> Sequence[float]:
        heading = column.heading
        expected, given = column.cells(rows), submission.cells(heading, rows)
        wanted = select(np.asarray(column.numbers), rows)
        numeric = np.isfinite(wanted)
        if column.decimal_comma and column.separator == ",":  # there, "1,4" may well be a list
            numeric &= ["," not in cell for cell in expected]
        numbers = select(given_matrix(submission, [heading], rows if numeric.all() else (), _FINITE), rows)[
            :, 0
        ]
        if not numeric.all():
            submission.reject(heading, _empty(rows, given), "empty", "")
        numeric &= np.abs(wanted) < _EXACT_INTEGERS
        with np.errstate(invalid="ignore"):
            close = numeric & (np.abs(numbers - wanted) <= self._tolerance * (1 + _SLACK))
        cells = zip(close.tolist(), expected, given, strict=True)
        return [near or a == b or _spelling(a) == _spelling(b) for near, a, b in cells]


class RankedLists(RowScores):
    """A cell lists items: in the key those that are relevant, and in a submission the likeliest first."""

    def __init__(self, definition: Definition, question: Question) -> None:
        super().__init__(definition, question)
        if self.columns[1:]:
            raise question.origin.error("metric", f"it takes one column of lists{question.which_answer}")
        self._depth = definition.depth

    def _scores(self, submission: Submission, column: Column, rows: Rows) -> Sequence[float]:
        given = submission.cells(column.heading, rows)
        lacking = [row for row, cell in zip(rows, given, strict=True) if is_missing(cell)]
        submission.reject(column.heading, lacking, "empty", "expected a list, but found")
        return list(map(self._score, column.cells(rows), given))

    def _score(self, expected: str, given: str) -> float:
        relevant = set(map(_fold_item, _ITEM.findall(expected)))
        possible, hits = min(len(relevant), self._depth), []
        for rank, item in enumerate(map(_fold_item, _ITEM.findall(given)[: self._depth]), 1):
            if item in relevant:
                relevant.remove(item)  # a repeat earns nothing
                hits.append(rank)
        return float(self.definition.formula(hits, possible)) if hits else 0.0


class ScoredRow(Struct, frozen=True):
    id: str
    line: int
    expected: str
    predicted: str
    score: float


class MeanScore(Measure):
    is_mean_of_rows = True

    def __init__(self, metric: RowScores, submission: Submission, scores: Floats, rows: Rows) -> None:
        super().__init__(submission, rows)
        self._metric, self._scores, self.value = metric, scores, float(scores.mean())

    def noise(self) -> Interval | None:
        return of_mean_score(self._scores)

    def on_halves(self, halves: Halves) -> Floats:
        return halves.means(self._scores)

    def remark(self) -> str:
        return f"{np.count_nonzero(self._scores == 1):,} of {len(self.rows):,} wholly right"

    def _worst_rows(self) -> list[ScoredRow]:
        places, columns, found = worst(1 - self._scores), self._metric.columns, []
        for place, (name, line) in zip(places, self.locate(places), strict=True):
            row = self.rows[place]
            expected = ", ".join(column[row] for column in columns)
            given = ", ".join(self.submission.cells(column.heading, [row])[0] for column in columns)
            found.append(ScoredRow(name, line, expected, given, float(self._scores[place])))
        return found

    def views(self) -> list[View]:
        rows = [
            (row.id, row.line, row.expected, row.predicted, f"{row.score:.3g}") for row in self._worst_rows()
        ]
        table = Table(["Id", "Line", "Expected", "Given", "Score"], rows, "<><<", minor=["Line"])
        return [Section("The worst rows", [table])] if rows else []

    def fields(self) -> dict[str, Any]:
        return {"worst": self._worst_rows()}


def _average_precision(hits: list[int], possible: int) -> float:
    return sum(found / rank for found, rank in enumerate(hits, 1)) / possible


def _normalised_gain(hits: list[int], possible: int) -> float:
    gain, best = (sum(1 / math.log2(rank + 1) for rank in ranks) for ranks in (hits, range(1, possible + 1)))
    return gain / best


def _ndcg(definition: Definition, question: Question) -> Metric[Any]:
    return (GradedRelevance if question.columns()[1:] else RankedLists)(definition, question)


METRICS = {
    "map@K": Definition("MAP@K", RankedLists, _average_precision),
    "ndcg@K": Definition("nDCG@K", _ndcg, _normalised_gain),
    "exact": Definition("Exact", Exact),
}
