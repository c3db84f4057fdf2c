"""Metrics that give each row a score from 0 to 1: exact answers, and ranked lists."""

import math
import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from operator import eq
from typing import Any
from unicodedata import normalize

import numpy as np
from msgspec import Struct

from gissa.halves import Halves
from gissa.intervals import Interval
from gissa.predictions.cells import (
    Spellings,
    canonical,
    fold,
    is_missing,
    is_number,
    near_twins,
    quote,
    twin_notes,
)
from gissa.predictions.classes import MAX_CLASSES
from gissa.predictions.key import rows_where
from gissa.predictions.metrics.base import Definition, Measure, Metric, Question
from gissa.predictions.metrics.lists import is_other_object, items_of
from gissa.predictions.metrics.matrices import Domain, given_matrix, select, worst
from gissa.predictions.metrics.noise import Floats, of_mean_score
from gissa.predictions.metrics.relevance import GradedRelevance
from gissa.predictions.submission import MatchedPredictions, Wanted
from gissa.predictions.tables import Column, Rows
from gissa.views import Section, Table, View

_TOLERANCE = 1e-6
_SLACK = 1e-6  # of the tolerance, since in floats 1.1 - 1.0 is over 0.1
_EXACT_INTEGERS = 2**53  # larger ones differ although their floats are equal
_FINITE = Domain("a finite number", np.isfinite)
_TRUTH_VALUES = ("true", "false")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]")
_INNER_CAPITAL = re.compile(r"[a-z][0-9_-]*[A-Z]")  # as in the code `aB3`
_REMEMBERED_ITEMS = 1 << 16
_ELLIPSIS = "..."  # numpy and PyTorch print this in place of the middle of a long list


def _empty(rows: Rows, cells: list[str]) -> list[int]:
    return [] if all(cells) else [row for row, cell in zip(rows, cells, strict=True) if not cell]


class RowScores(Metric[Floats]):
    def __init__(self, definition: Definition, question: Question) -> None:
        super().__init__(definition, question)
        self.columns = question.columns()
        self.wanted = [Wanted(column.heading, bool) for column in self.columns]
        for column in self.columns:
            if not self.key.table.has_empty_cells(column):
                continue
            empty = _empty(question.rows, column.cells(question.rows))
            self.key.table.refuse(empty, f"the {column.heading} is empty{question.which_answer}")

    @abstractmethod
    def _scores(self, submission: MatchedPredictions, column: Column, rows: Rows) -> Sequence[float]: ...

    def read(self, submission: MatchedPredictions, rows: Rows) -> Floats:
        """A row scores as its worst column does."""
        scores = np.zeros(len(self.key.table))
        by_column = [self._scores(submission, column, rows) for column in self.columns]
        scores[np.asarray(rows, np.intp)] = np.min(by_column, axis=0)
        return scores

    def measure(self, submission: MatchedPredictions, answers: Floats, rows: Rows) -> Measure:
        return MeanScore(self, submission, select(answers, rows), rows)


def _spelling(cell: str) -> str:
    return cell.lower() if cell.lower() in _TRUTH_VALUES else normalize("NFC", cell)


def _with_other_spellings(cells: list[str]) -> set[str]:
    """The cells that `_spelling` may join: truth values, and text that is not ASCII."""
    text = "".join(cells).lower()
    if text.isascii() and not any(word in text for word in _TRUTH_VALUES):
        return set()
    return {cell for cell in set(cells) if not cell.isascii() or cell.lower() in _TRUTH_VALUES}


def _twins_among_few(cells: list[str]) -> list[list[str]]:
    """The near twins, unless there are more different answers than there can be classes."""
    if len(set(cells[: 2 * MAX_CLASSES])) > MAX_CLASSES:  # spares a set of a million answers
        return []
    answers = set(cells)
    return near_twins(answers) if len(answers) <= MAX_CLASSES else []


def _equal_numbers(cells: list[str], numbers: Floats) -> list[list[str]]:
    """The groups of different answers that are the same number, such as `01` and `1`."""
    places = np.flatnonzero(np.isfinite(numbers))
    if not len(places):
        return []
    # Sorted by their numbers, two spellings of one number become neighbours whose hashes differ.
    places = places[numbers[places].argsort()]
    ordered, hashes = numbers[places], np.fromiter(map(hash, cells), np.int64, len(cells))[places]
    changes = np.flatnonzero((ordered[1:] == ordered[:-1]) & (hashes[1:] != hashes[:-1]))
    values = {cells[place]: numbers[place] for place in places[np.append(changes, changes + 1)].tolist()}
    return near_twins(values, values.__getitem__)


class Exact(RowScores):
    heeds = ("tolerance",)

    def __init__(self, definition: Definition, question: Question) -> None:
        super().__init__(definition, question._replace(offered=None))  # any column could be an exact answer
        tolerance = question.settings.tolerance
        self._tolerance = _TOLERANCE if tolerance is None else tolerance
        self._twins: dict[Column, set[str]] = {}  # answers that only their own spelling earns
        noted = []
        for column in self.columns:
            cells = column.cells(question.rows)
            twins = _equal_numbers(cells, select(np.asarray(column.numbers), question.rows))
            if tolerance:  # the answers are quantities, so `2.50` is `2.5`; but `01` is still a code
                twins = [group for group in twins if any(map(_LEADING_ZERO.match, group))]
            twins += near_twins(_with_other_spellings(cells), _spelling)
            self._twins[column] = set(chain.from_iterable(twins))
            noted += twins + _twins_among_few(cells)
        self.key_notes = twin_notes(sorted(map(list, set(map(tuple, noted)))))

    def _scores(self, submission: MatchedPredictions, column: Column, rows: Rows) -> Sequence[float]:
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
        equal = close | np.fromiter(map(eq, expected, given), bool, len(rows))
        right: list[bool] = equal.tolist()
        for place in np.flatnonzero(~equal & ~numeric).tolist():
            right[place] = _spelling(expected[place]) == _spelling(given[place])
        if twins := self._twins[column]:
            for place, (a, b) in enumerate(zip(expected, given, strict=True)):
                if right[place] and a != b and canonical(a) in twins:
                    right[place] = canonical(a) == canonical(b)
        return right


def _fold_numbers(item: str) -> str:
    return fold(item) if is_number(item) else item


class RankedLists(RowScores):
    """A cell lists items: in the key those that are relevant, and in a submission the likeliest first."""

    def __init__(self, definition: Definition, question: Question) -> None:
        super().__init__(definition, question)
        if self.columns[1:]:
            raise question.origin.error("metric", f"it takes one column of lists{question.which_answer}")
        self._depth = definition.depth
        lists = dict.fromkeys(self.columns[0].cells(question.rows))
        for cell in lists:
            if cell.startswith(("[", "{")) and is_other_object(cell):
                rows = rows_where(self.columns[0], question.rows, [cell])
                self.key.table.refuse(rows, f"expected items with spaces between, but found {quote(cell)}")
        self._items = set(chain.from_iterable(map(items_of, lists)))
        self._answers = list(set(map(canonical, self._items)))
        # A list may name items that the key lacks. Among codes such as `aB3`, `Ab3` is one of those.
        has_codes = _INNER_CAPITAL.search("\n".join(self._answers))
        self._spellings = Spellings.of(self._answers, _fold_numbers if has_codes else fold)
        # The first two words of each item that has spaces within its quotes.
        self._phrases = {tuple(item.split()[:2]) for item in self._answers if " " in item}

    @cached_property
    def key_notes(self) -> list[str]:
        return twin_notes(_twins_among_few(self._answers))

    def _is_no_list(self, cell: str, ranked: list[str]) -> bool:
        """True if scoring the cell's items would misread it. The key's own items are always readable."""
        if is_missing(cell) or is_other_object(cell):
            return not ranked or not self._items.issuperset(ranked)
        if "[" in cell and _ELLIPSIS in ranked:
            return _ELLIPSIS not in self._items
        if self._phrases:  # without its quotes, such an item falls apart
            return not self._phrases.isdisjoint(pairwise(items_of(cell)))
        return ("'" in cell or '"' in cell) and any(" " in item for item in ranked)

    def _scores(self, submission: MatchedPredictions, column: Column, rows: Rows) -> Sequence[float]:
        find = lru_cache(_REMEMBERED_ITEMS)(self._spellings.find)
        scores, unreadable = [], []
        cells = zip(rows, column.cells(rows), submission.cells(column.heading, rows), strict=True)
        for row, expected, given in cells:
            ranked = items_of(given)[: self._depth]
            if self._is_no_list(given, ranked):
                unreadable.append(row)
            scores.append(self._score(set(map(find, items_of(expected))), map(find, ranked)))
        form = "in quotes" if self._phrases else "with spaces between"
        submission.reject(column.heading, unreadable, "empty", f"expected items {form}, but found")
        return scores

    def _score(self, relevant: set[int], ranked: Iterable[int]) -> float:
        """The items are places among the key's answers."""
        possible, hits = min(len(relevant), self._depth), []
        for rank, item in enumerate(ranked, 1):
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

    def __init__(self, metric: RowScores, submission: MatchedPredictions, scores: Floats, rows: Rows) -> None:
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

    def json_fields(self) -> dict[str, Any]:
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
