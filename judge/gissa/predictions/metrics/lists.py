"""Metrics that give each row a score from 0 to 1: exact answers, and ranked lists (MAP@K and nDCG@K).

The value is the mean of the rows' scores. The last part of the file splits a cell into the items of a list,
as people type one or as Python, numpy and PyTorch print one.
"""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from operator import eq
from typing import Any
from unicodedata import normalize

import numpy as np
from msgspec import Struct

from gissa.halves import Floats, Halves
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
from gissa.predictions.matching import ExpectedColumn, MatchedTable, is_filled
from gissa.predictions.metrics.base import Evaluation, Metric, MetricDefinition, SubtaskKey, call_scikit_learn
from gissa.predictions.metrics.matrices import (
    ANY_NUMBER,
    Domain,
    MatrixEvaluation,
    MatrixMetric,
    read_matrix,
    take_rows,
    worst_places,
)
from gissa.predictions.metrics.uncertainty import Selection, mean_score_interval
from gissa.predictions.tables import CsvColumn, Rows
from gissa.views import Section, Table, View

_DEFAULT_TOLERANCE = 1e-6
_TOLERANCE_SLACK = 1e-6  # A share of the tolerance. We need it because in floats 1.1 - 1.0 is over 0.1.
_MAX_EXACT_INTEGER = 2**53  # Larger integers may differ although their floats are equal.
_FINITE = Domain("a finite number", np.isfinite)
_RELEVANCE = Domain("a relevance of 0 or more", lambda numbers: ANY_NUMBER.contains(numbers) & (numbers >= 0))
_TRUTH_VALUES = ("true", "false")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]")
_INNER_CAPITAL = re.compile(r"[a-z][0-9_-]*[A-Z]")  # As in the code `aB3`.
_MAX_CACHED_ITEMS = 1 << 16
_ELLIPSIS = "..."  # numpy and PyTorch print this in place of the middle of a long list.


class RowScoreMetric(Metric[Floats]):
    """A metric that scores each row by itself. A row with several answers scores as its worst one does."""

    def __init__(self, definition: MetricDefinition, subtask_key: SubtaskKey) -> None:
        super().__init__(definition, subtask_key)
        self.columns = subtask_key.answer_columns()
        self.expected_columns = [ExpectedColumn(column.heading, is_filled) for column in self.columns]
        for column in self.columns:
            if self.key.table.has_empty_cells(column):
                reason = f"the {column.heading} is empty{subtask_key.advice_on_answers()}"
                self.key.table.refuse(_empty_rows(self.rows, column.cells(self.rows)), reason)

    @abstractmethod
    def _score_column(self, table: MatchedTable, column: CsvColumn, rows: Rows) -> Sequence[float]:
        """Score the submission's cells against one column of the key."""

    def read(self, table: MatchedTable, rows: Rows) -> Floats:
        """Reading a cell and scoring it are one step here, so the "predictions" are the rows' scores."""
        scores = np.zeros(len(self.key.table))
        by_column = [self._score_column(table, column, rows) for column in self.columns]
        scores[np.asarray(rows, np.intp)] = np.min(by_column, axis=0)
        return scores

    def evaluate(self, table: MatchedTable, predictions: Floats, rows: Rows) -> Evaluation:
        return MeanRowScore(self, table, take_rows(predictions, rows), rows)


def _empty_rows(rows: Rows, cells: list[str]) -> list[int]:
    return [] if all(cells) else [row for row, cell in zip(rows, cells, strict=True) if not cell]


class ScoredRow(Struct, frozen=True):
    id: str
    line: int
    expected: str
    predicted: str
    score: float


class MeanRowScore(Evaluation):
    is_mean_of_rows = True

    def __init__(self, metric: RowScoreMetric, table: MatchedTable, scores: Floats, rows: Rows) -> None:
        super().__init__(table, rows)
        self._columns = metric.columns
        self._scores = scores
        self.value = float(scores.mean())

    def _compute_interval(self) -> Interval | None:
        return mean_score_interval(self._scores)

    def on_halves(self, halves: Halves) -> Floats:
        return halves.means(self._scores)

    def remark(self) -> str:
        return f"{np.count_nonzero(self._scores == 1):,} of {len(self.rows):,} wholly right"

    def _worst_rows(self) -> list[ScoredRow]:
        places = worst_places(1 - self._scores)
        worst = []
        for place, (name, line) in zip(places, self.ids_and_lines(places), strict=True):
            row = self.rows[place]
            expected = ", ".join(column[row] for column in self._columns)
            predicted = ", ".join(self.table.cells(column.heading, [row])[0] for column in self._columns)
            worst.append(ScoredRow(name, line, expected, predicted, float(self._scores[place])))
        return worst

    def views(self) -> Iterator[View]:
        if worst := self._worst_rows():
            rows = [(row.id, row.line, row.expected, row.predicted, f"{row.score:.3g}") for row in worst]
            table = Table(["Id", "Line", "Expected", "Given", "Score"], rows, "<><<", minor=["Line"])
            yield Section("The worst rows", [table])

    def json_fields(self) -> dict[str, Any]:
        return {"worst": self._worst_rows()}


class ExactMetric(RowScoreMetric):
    """A number is right if it is within the tolerance, and a text if it is the same text.

    If the key has two answers that this would confuse, such as `01` and `1`, we call them twins. A twin is
    earned only by its own spelling.
    """

    accepted_settings = ("tolerance",)

    def __init__(self, definition: MetricDefinition, subtask_key: SubtaskKey) -> None:
        super().__init__(definition, subtask_key)
        tolerance = subtask_key.settings.tolerance
        self._tolerance = _DEFAULT_TOLERANCE if tolerance is None else tolerance
        self._twins: dict[CsvColumn, set[str]] = {}
        noted_groups: set[tuple[str, ...]] = set()
        for column in self.columns:
            cells = column.cells(self.rows)
            twins = _equal_numbers(cells, take_rows(np.asarray(column.numbers), self.rows))
            if tolerance:  # The answers are quantities, so `2.50` is `2.5`; but `01` is still a code.
                twins = [group for group in twins if any(map(_LEADING_ZERO.match, group))]
            twins += near_twins(_cells_that_normalising_affects(cells), _normalise)
            self._twins[column] = set(chain.from_iterable(twins))
            noted_groups.update(map(tuple, twins + _twins_among_few(cells)))
        self.key_notes = twin_notes(sorted(map(list, noted_groups)))

    def _score_column(self, table: MatchedTable, column: CsvColumn, rows: Rows) -> Sequence[float]:
        heading = column.heading
        expected = column.cells(rows)
        predicted = table.cells(heading, rows)
        expected_numbers = take_rows(np.asarray(column.numbers), rows)
        is_numeric = np.isfinite(expected_numbers)
        if column.decimal_comma and column.separator == ",":  # In such a file, "1,4" may well be a list.
            is_numeric &= ["," not in cell for cell in expected]

        # A submission must hold only numbers if the key does. Otherwise anything but an empty cell will do.
        checked_rows = rows if is_numeric.all() else ()
        predicted_numbers = take_rows(read_matrix(table, [heading], checked_rows, _FINITE), rows)[:, 0]
        if not is_numeric.all():
            table.reject(heading, _empty_rows(rows, predicted), "empty", "")

        is_numeric &= np.abs(expected_numbers) < _MAX_EXACT_INTEGER
        max_error = self._tolerance * (1 + _TOLERANCE_SLACK)
        with np.errstate(invalid="ignore"):
            is_close = np.abs(predicted_numbers - expected_numbers) <= max_error
        is_equal = (is_numeric & is_close) | np.fromiter(map(eq, expected, predicted), bool, len(rows))
        is_right: list[bool] = is_equal.tolist()
        for place in np.flatnonzero(~is_equal & ~is_numeric).tolist():
            is_right[place] = _normalise(expected[place]) == _normalise(predicted[place])
        if twins := self._twins[column]:
            for place, (answer, cell) in enumerate(zip(expected, predicted, strict=True)):
                if is_right[place] and answer != cell and canonical(answer) in twins:
                    is_right[place] = canonical(answer) == canonical(cell)
        return is_right


def _normalise(cell: str) -> str:
    """Remove the only differences that an exact text may have: `True` for `true`, and Unicode's forms."""
    return cell.lower() if cell.lower() in _TRUTH_VALUES else normalize("NFC", cell)


def _cells_that_normalising_affects(cells: list[str]) -> set[str]:
    text = "".join(cells).lower()
    if text.isascii() and not any(word in text for word in _TRUTH_VALUES):
        return set()
    return {cell for cell in set(cells) if not cell.isascii() or cell.lower() in _TRUTH_VALUES}


def _twins_among_few(cells: list[str]) -> list[list[str]]:
    """Return the near twins, unless there are more different answers than there can be classes."""
    if len(set(cells[: 2 * MAX_CLASSES])) > MAX_CLASSES:  # This spares us a set of a million answers.
        return []
    answers = set(cells)
    return near_twins(answers) if len(answers) <= MAX_CLASSES else []


def _equal_numbers(cells: list[str], numbers: Floats) -> list[list[str]]:
    """Return the groups of different answers that are the same number, such as `01` and `1`."""
    places = np.flatnonzero(np.isfinite(numbers))
    if not len(places):
        return []
    # Sorted by their numbers, two spellings of one number become neighbours whose hashes differ.
    places = places[numbers[places].argsort()]
    ordered = numbers[places]
    hashes = np.fromiter(map(hash, cells), np.int64, len(cells))[places]
    changes = np.flatnonzero((ordered[1:] == ordered[:-1]) & (hashes[1:] != hashes[:-1]))
    values = {cells[place]: numbers[place] for place in places[np.append(changes, changes + 1)].tolist()}
    return near_twins(values, values.__getitem__)


def average_precision(hit_ranks: list[int], possible_hits: int) -> float:
    return sum(hit_count / rank for hit_count, rank in enumerate(hit_ranks, 1)) / possible_hits


def normalised_gain(hit_ranks: list[int], possible_hits: int) -> float:
    return _discounted_gain(hit_ranks) / _discounted_gain(range(1, possible_hits + 1))


def _discounted_gain(ranks: Iterable[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)


class RankedListMetric(RowScoreMetric):
    """A cell lists items: in the key those that are relevant, and in a submission the likeliest first."""

    def __init__(
        self,
        definition: MetricDefinition,
        subtask_key: SubtaskKey,
        score_hits: Callable[[list[int], int], float],
    ) -> None:
        """`score_hits` takes the ranks at which a list has relevant items, and how many it could have."""
        super().__init__(definition, subtask_key)
        if len(self.columns) > 1:
            raise self.location.error(
                "metric", f"it takes one column of lists{subtask_key.advice_on_answers()}"
            )
        (column,) = self.columns
        self._score_hits = score_hits
        self._depth = definition.depth
        distinct_lists = dict.fromkeys(column.cells(self.rows))
        for cell in distinct_lists:
            if cell.startswith(("[", "{")) and _is_other_object(cell):
                subtask_key.refuse_cell(
                    column, cell, f"expected items with spaces between, but found {quote(cell)}"
                )
        self._key_items = set(chain.from_iterable(map(_items_of, distinct_lists)))
        self._canonical_items = list(set(map(canonical, self._key_items)))
        # A list may name items that the key lacks. Among codes such as `aB3`, `Ab3` is one of those.
        has_codes = _INNER_CAPITAL.search("\n".join(self._canonical_items))
        self._spellings = Spellings.of(self._canonical_items, _fold_only_numbers if has_codes else fold)
        # These are the first two words of each item that has spaces within its quotes.
        self._phrase_starts = {tuple(item.split()[:2]) for item in self._canonical_items if " " in item}

    @cached_property
    def key_notes(self) -> list[str]:
        return twin_notes(_twins_among_few(self._canonical_items))

    def _score_column(self, table: MatchedTable, column: CsvColumn, rows: Rows) -> Sequence[float]:
        find = lru_cache(_MAX_CACHED_ITEMS)(self._spellings.find)
        scores = []
        unreadable_rows = []
        cells = zip(rows, column.cells(rows), table.cells(column.heading, rows), strict=True)
        for row, expected, predicted in cells:
            ranked = _items_of(predicted)[: self._depth]
            if self._is_unreadable(predicted, ranked):
                unreadable_rows.append(row)
            scores.append(self._score_list(set(map(find, _items_of(expected))), map(find, ranked)))
        form = "in quotes" if self._phrase_starts else "with spaces between"
        table.reject(column.heading, unreadable_rows, "empty", f"expected items {form}, but found")
        return scores

    def _is_unreadable(self, cell: str, ranked: list[str]) -> bool:
        """True if scoring the cell's items would misread it. The key's own items are always readable."""
        if is_missing(cell) or _is_other_object(cell):
            return not ranked or not self._key_items.issuperset(ranked)
        if "[" in cell and _ELLIPSIS in ranked:
            return _ELLIPSIS not in self._key_items
        if self._phrase_starts:  # Without its quotes, an item of several words falls apart.
            return not self._phrase_starts.isdisjoint(pairwise(_items_of(cell)))
        return ("'" in cell or '"' in cell) and any(" " in item for item in ranked)

    def _score_list(self, relevant: set[int], ranked: Iterable[int]) -> float:
        """Each item is given as its place among the key's items."""
        possible_hits = min(len(relevant), self._depth)
        hit_ranks = []
        for rank, item in enumerate(ranked, 1):
            if item in relevant:
                relevant.remove(item)  # A repeat earns nothing.
                hit_ranks.append(rank)
        return self._score_hits(hit_ranks, possible_hits) if hit_ranks else 0.0


def _fold_only_numbers(item: str) -> str:
    return fold(item) if is_number(item) else item


class RelevanceMetric(MatrixMetric):
    """nDCG where each item is a column: the key holds its relevance, and a submission any score for it."""

    key_domain = _RELEVANCE

    def evaluate(self, table: MatchedTable, predictions: Floats, rows: Rows) -> Evaluation:
        return RelevanceEvaluation(self, table, predictions, rows)


class RelevanceEvaluation(MatrixEvaluation):
    def value_on(self, selection: Selection) -> float:
        depth = self.metric.definition.depth
        return float(
            call_scikit_learn("ndcg_score", self.expected[selection], self.predicted[selection], k=depth)
        )

    def _compute_interval(self) -> Interval | None:
        return self.jackknife(1 / len(self.rows), len(self.rows))

    def on_halves(self, halves: Halves) -> Floats:
        return halves.values(self.value_on, len(self.rows))


# Splitting a cell into items.

_PUNCTUATION = re.compile(r"""[,;|\[\]({'"]""")
# Such as `tensor([1, 2], device='cuda:0')` and `array([1, 2])`.
_PRINTED_ARRAY = re.compile(r"[\w.]+\((\[.*\])(?:,\s*\w+=.*)?\)", re.DOTALL)
# Such as `np.int64(1)`, `np.str_('a')` and `tensor(1, device='cuda:0')`.
_PRINTED_SCALAR = re.compile(r"""\b(?:np\.\w+|tensor)\(('[^']*'|"[^"]*"|[^(),]*)(?:,\s*\w+=[^()]*)?\)""")
_TUPLE_OR_SET = re.compile(r"\([^()]*,[^()]*\)|\{[^{}:]*\}")
# A quote counts only at both ends of an item, so that `o'neill` stays whole.
_ITEM = re.compile(
    r"""\[*(?: '([^']*)' | "([^"]*)" ) \]* (?![^\s,;|])
      | ([^\s,;|]+)""",
    re.VERBOSE,
)
_OTHER_OBJECT = re.compile(
    r"""^\[+[\w.]*[({]                          # a list of pairs or of other objects
      | ^[\w.]*[({][^\s,)}]*[\s,].*[)}]$        # a dictionary or an unknown call
      | \bdtype:                                # a series of pandas""",
    re.VERBOSE | re.DOTALL,
)


def _items_of(cell: str) -> list[str]:
    """Spaces, commas, semicolons and bars separate the items, except within quotes."""
    if not _PUNCTUATION.search(cell):
        return cell.split()
    matches = _ITEM.findall(_without_type_names(cell))
    items = [
        single_quoted or double_quoted or bare.strip("[]") for single_quoted, double_quoted, bare in matches
    ]
    return [item for item in items if item]


def _is_other_object(cell: str) -> bool:
    """True if the cell is a printed object that `_items_of` would misread, such as a list of pairs."""
    may_be_object = "(" in cell or "{" in cell or ":" in cell  # This test is far quicker than the pattern.
    return may_be_object and bool(_OTHER_OBJECT.search(_without_type_names(cell)))


def _without_type_names(cell: str) -> str:
    """Remove what printing a list adds to it, such as `tensor(…)`."""
    if "(" not in cell and "{" not in cell:
        return cell
    if printed_array := _PRINTED_ARRAY.fullmatch(cell):
        cell = printed_array[1]
    cell = _PRINTED_SCALAR.sub(r"\1", cell)
    return cell[1:-1] if _TUPLE_OR_SET.fullmatch(cell) else cell
