"""Matching a submission's table to the key: which columns hold its ids and answers, and which row is which.

We accept any table that has exactly one reading, and report three kinds of trouble:

- A UserError is raised if the table cannot be matched at all.
- A `FileFault`, such as a missing id, makes the submission invalid. Faults are collected, so all are listed.
- A format warning, such as a renamed column, costs nothing here, but Kaggle might refuse the file.
"""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from gissa.errors import UserError
from gissa.predictions.cells import NO_MATCH, Spellings, canonical, is_number, quote
from gissa.predictions.documents import Document, find_header, name_of, uncommented
from gissa.predictions.key import Ids, Key, display_id
from gissa.predictions.tables import CLASS_HEADINGS, ID_HEADINGS, CsvColumn, CsvTable, Rows, take
from gissa.views import list_names

_ANSWER_WORD = re.compile(
    rf"{'|'.join(CLASS_HEADINGS)}|pred|guess|answer|target|output|prob|score|tru[et]|^y(_|hat|$)"
)
# A column with such a heading may be the answer, whatever its cells hold.
_PREDICTION_HEADING = re.compile(r"(y_|my_)?(preds?|predictions?|predicted|guess)")
# The heading of one of several answers may have a prefix, as the class has in `prob_cat`, `p0` or `Class 1`.
_PREFIXES = ("p", "prob", "proba", "probability", "pred", "class")
_PREFIXED = re.compile(rf"({'|'.join(_PREFIXES)})(?:[_ ]|(?=[0-9]+$))(.+)", re.IGNORECASE | re.ASCII)
_SAMPLED_CELLS = 200

FaultKind = Literal[
    "file", "numbering", "cells", "empty", "class", "number", "unknown", "duplicate", "missing", "scorer"
]


class FileFault(Struct, frozen=True, gc=False):
    """One reason why a submission gets no score."""

    kind: FaultKind
    line: int | None
    message: str
    cell: str | None = None  # This is kept apart from the message, so that a million faults share one text.

    def position(self) -> float:
        """Faults are listed by line. Those of the whole file come first, and missing ids last."""
        if self.kind == "missing":
            return math.inf
        return self.line or 0

    def __str__(self) -> str:
        text = self.message if self.cell is None else f"{self.message} {quote(self.cell)}"
        return f"line {self.line}: {text}" if self.line else text


class InvalidSubmission(Exception):
    """A submission has faults. This is a verdict and not a UserError, since the command was used rightly."""

    def __init__(self, faults: Sequence[FileFault]) -> None:
        super().__init__(faults)
        self.faults = faults

    @classmethod
    def of_whole_file(cls, error: UserError) -> Self:
        """The readers of files raise UserErrors, which count as faults when the file is a submission."""
        return cls([FileFault("file", None, str(error))])


class ExpectedColumn(NamedTuple):
    """An answer column that a metric needs to find in a submission."""

    heading: str
    could_be_answer: Callable[[str], bool]  # This tests one cell.
    is_distinctive: bool = False  # True if other columns seldom pass that test, as with a set of classes.
    class_pair: tuple[str, ...] = ()  # Two classes, negative first, that may have a column each instead.


def is_filled(cell: str) -> bool:
    """The `could_be_answer` of a metric that takes any text."""
    return cell != ""


class _IdMatch(NamedTuple):
    order: Rows  # The submission's row for each row of the key, or 0 where it has none.
    is_answered: bytearray  # One flag for each row of the key.
    faults: list[FileFault]
    has_other_spellings: bool


class MatchedTable:
    """A submission's table, matched to the key. Its methods take rows of the key, not rows of the file."""

    def __init__(
        self, document: Document, key: Key, expected_columns: Sequence[ExpectedColumn], ids_are_optional: bool
    ) -> None:
        """If `ids_are_optional`, a table that has nothing but the answers is matched by its order."""
        self.key = key
        self.csv = _read_submitted_table(document, key, expected_columns[0].heading, ids_are_optional)
        self.format_warnings = self.csv.format_warnings
        self.notes: list[str] = []
        self.faults = [
            FileFault("cells", line, "more cells than the header") for line in self.csv.overfull_lines
        ]
        self._is_answered: bytearray | None = None  # A flag for each row of the key, or None if all are set.

        has_only_answers = self.csv.header.names_without_index == {
            name_of(column.heading) for column in expected_columns
        }
        self.id_columns, match = self._find_id_columns(may_go_by_order=ids_are_optional and has_only_answers)
        self.answers = self._find_answer_columns(expected_columns)  # By the headings that were expected.
        self._check_columns()

        self.order: Rows  # The submission's row for each row of the key.
        if key.ids and self.id_columns:
            match = match or _match_ids(key.ids, Ids(self.id_columns), self.csv)
            self.order = self._order_by_id(match, key.ids)
        else:
            self.order = self._order_by_position()
        if len(self.answers) == 1:
            self._refuse_true_values_beside_predictions(expected_columns[0])

    # What metrics use.

    def answered(self, rows: Rows) -> Rows:
        """Return those of the rows that the submission answers."""
        return array("I", filter(self._is_answered.__getitem__, rows)) if self._is_answered else rows

    def file_rows(self, rows: Iterable[int]) -> list[int]:
        """Return the rows of the submission's file that answer these rows of the key."""
        return [self.order[row] for row in rows]

    def lines(self, rows: Iterable[int]) -> list[int]:
        return list(map(self.csv.line, self.file_rows(rows)))

    def cells(self, heading: str, rows: Rows) -> list[str]:
        is_in_key_order = isinstance(self.order, range)
        return self.answers[heading].cells(rows if is_in_key_order else self.file_rows(rows))

    def columns_other_than(self, *used: CsvColumn) -> list[CsvColumn]:
        """An unnamed index does not count as a column here."""
        return [column for column in self.csv.columns if column not in used and not column.is_index]

    def reject(self, heading: str, rows: Rows, kind: FaultKind, message: str) -> None:
        """Record a fault for the cell that answers each of these rows."""
        if not rows:
            return
        empty_message = f"the {heading} is empty"
        self.faults += [
            FileFault(kind, line, message, cell) if cell else FileFault("empty", line, empty_message)
            for line, cell in zip(self.lines(rows), self.cells(heading, rows), strict=True)
        ]

    # Finding the ids.

    def _find_id_columns(self, may_go_by_order: bool) -> tuple[list[CsvColumn], _IdMatch | None]:
        """Return the id columns, and their match if we needed it in order to recognise them."""
        if not self.key.ids:
            return [], None
        headings = [column.heading for column in self.key.id_columns]
        alternatives = _other_id_headings(self.key)
        if may_go_by_order or not self.csv.find(headings[0], *alternatives):
            columns, match = self._find_ids_in_index(self.key.ids, may_go_by_order)
            if match or may_go_by_order:
                return columns, match
        return [self.csv.column(heading, *alternatives) for heading in headings], None

    def _find_ids_in_index(self, ids: Ids, may_go_by_order: bool) -> tuple[list[CsvColumn], _IdMatch | None]:
        """Look for the key's ids in unnamed columns, which is how pandas saves a frame's index."""
        indexes = [column for column in self.csv.columns if column.is_index]
        width = len(self.key.id_columns)
        for start in range(len(indexes) - width + 1):
            columns = indexes[start : start + width]
            if may_go_by_order and width == 1 and columns[0].has_same_cells(self.key.id_columns[0]):
                break  # The rows are in the key's order, whatever the index means.
            if width == 1 and _holds_row_numbers(columns[0]):
                if may_go_by_order:
                    self._refuse_row_numbers_that_may_be_ids(columns[0])
                continue
            with suppress(UserError):  # These columns hold none of the ids.
                match = _match_ids(ids, Ids(columns), self.csv)
                # Row numbers that are left over from a larger table may equal some of the ids by chance.
                if len(match.faults) < len(self.csv) / 2:
                    return columns, match
        return [], None

    def _refuse_row_numbers_that_may_be_ids(self, row_numbers: CsvColumn) -> None:
        """If the key's ids are the same numbers in another order, the two readings give different scores."""
        if not is_number(self.key.id_columns[0][0]):
            return
        ids = self.key.id_columns[0].numbers
        numbers = row_numbers.numbers
        if ids != numbers and min(ids) == numbers[0] and array("d", sorted(ids)) == numbers:
            raise UserError(
                f"the unnamed column of {self.csv.name} could hold ids or row numbers, and the key has its"
                " ids in another order; give the ids a heading, or leave the column out."
            )

    # Finding the answers.

    def _find_answer_columns(self, expected_columns: Sequence[ExpectedColumn]) -> dict[str, CsvColumn]:
        if len(expected_columns) > 1:
            headings = [column.heading for column in expected_columns]
            answers = self._columns_headed(headings)
            for heading in headings:
                if heading not in answers:
                    raise self.csv.missing_column_error(heading)
            return answers
        (expected,) = expected_columns
        if expected.class_pair and not self.csv.find(expected.heading):
            answers = self._columns_headed(expected.class_pair)
            if len(answers) == len(expected.class_pair):
                return answers
        return {expected.heading: self._find_sole_answer(expected)}

    def _columns_headed(self, headings: Sequence[str]) -> dict[str, CsvColumn]:
        """Return the column for each of these headings that the table has.

        Of several that fit, we prefer one without a prefix, and then one that is spelled as in the key.
        """
        names = list(map(uncommented, headings))
        spellings = Spellings.of(names)
        # For each heading's place, the columns that fit it and their ranks. The lowest rank wins.
        candidates: defaultdict[int, dict[CsvColumn, tuple[int, bool]]] = defaultdict(dict)
        for column in self.csv.columns:
            name = uncommented(column.heading)
            prefix_rank = 0
            if spellings.find(name) == NO_MATCH and (prefixed := _PREFIXED.fullmatch(name)):
                prefix, name = prefixed.groups()
                prefix_rank = 1 + _PREFIXES.index(prefix.lower())
            place = spellings.find(name)
            if place != NO_MATCH and column not in self.id_columns:
                is_respelled = name != names[place]
                candidates[place][column] = (prefix_rank, is_respelled)
        answers = {}
        for place, ranks in sorted(candidates.items()):
            best = [column for column, rank in ranks.items() if rank == min(ranks.values())]
            if len(best) > 1:
                raise UserError(
                    f"{self.csv.name} has more than one column named {quote(names[place])}; keep one."
                )
            answers[headings[place]] = best[0]
        return answers

    def _find_sole_answer(self, expected: ExpectedColumn) -> CsvColumn:
        """Return the one column that could be the answer. Its heading may differ from the key's."""
        same_heading = self.csv.find(expected.heading)
        others = [
            column for column in self.columns_other_than(*self.id_columns) if column is not same_heading
        ]
        suggestive = [column for column in others if _heading_suggests_answer(column.name, expected)]
        not_in_key = [column for column in others if not self.key.table.find(column.heading)]
        # Cells such as classes reveal the answer column under any heading, but mere numbers may be features.
        suspects = (suggestive + not_in_key) if expected.is_distinctive else suggestive
        candidates = [
            column for column in others if column in suspects and _may_hold_answers(column, expected)
        ]
        if same_heading:
            candidates.insert(0, same_heading)
        candidates = candidates or suggestive[:1]  # The metric will then report that column's bad cells.
        if not candidates:
            raise self.csv.missing_column_error(expected.heading)
        self._refuse_rivals(candidates[0], candidates[1:])
        return candidates[0]

    def _refuse_rivals(self, answer: CsvColumn, rivals: Iterable[CsvColumn]) -> None:
        """A rival is another column that could be the answer. It does no harm if it says the same."""
        for rival in rivals:
            if any(canonical(a) != canonical(b) for a, b in zip(answer, rival, strict=True) if a != b):
                both = f"{quote(answer.heading)} and {quote(rival.heading)}"
                raise UserError(
                    f"{self.csv.name} has two columns that could be the answer, {both}; keep one."
                )

    def _refuse_true_values_beside_predictions(self, expected: ExpectedColumn) -> None:
        """Other numeric columns are usually features, and are ignored.

        But if the answer column equals the key, the student probably left the true values in, and the
        predictions are in one of those other columns.
        """
        answer = self.answers[expected.heading]
        true_values = self.key.table.find(expected.heading)
        rivals = [
            column
            for column in self.columns_other_than(*self.id_columns, answer)
            if not self.key.table.find(column.name)
            and is_number(column[0])
            and _may_hold_answers(column, expected)
        ]
        if rivals and true_values and take(answer.numbers, self.order) == true_values.numbers:
            self._refuse_rivals(answer, rivals)

    def _check_columns(self) -> None:
        """Refuse a column that would serve twice, and warn of columns that differ from the key's."""
        id_headings = [column.heading for column in self.key.id_columns] if self.id_columns else []
        headings = [*id_headings, *self.answers]
        used = [*self.id_columns, *self.answers.values()]
        if len(set(used)) < len(used):
            raise UserError(f"{self.csv.name} must have the columns {list_names(headings)}.")
        for heading, column in zip(headings, used, strict=True):
            if column.heading != heading:
                name = "unnamed column" if column.is_index else f"column {quote(column.heading)}"
                self.csv.warn(f"its {name} should be headed {quote(heading)}")
        if any(column.is_index and column not in used for column in self.csv.columns):
            self.csv.warn("it has an index column, which pandas leaves out with index=False")
        if unused := [column.heading for column in self.columns_other_than(*used)]:
            self.csv.warn(f"it has columns that are not graded: {list_names(unused)}")

    # Matching the rows.

    def _order_by_position(self) -> Rows:
        needed = len(self.key.table)
        if len(self.csv) != needed:
            raise UserError(
                f"{self.csv.name} has {len(self.csv):,} rows, but needs {needed:,}, in the data's order."
            )
        if self.key.ids:
            self.csv.warn("it has no id column, so its rows are taken to be in the key's order")
        return range(needed)

    def _order_by_id(self, match: _IdMatch, ids: Ids) -> Rows:
        if match.has_other_spellings:
            self.csv.warn("some ids are spelled otherwise than in the key")
        self.faults += match.faults
        if unanswered_count := match.is_answered.count(False):
            self._is_answered = match.is_answered
            missing = array("I", (row for row in self.key.rows if not match.is_answered[row]))
            if len(missing) < unanswered_count:
                self.csv.warn("it lacks rows that the key ignores")
            self.faults += (FileFault("missing", None, "missing id", name) for name in ids.names(missing))
        return match.order


def _other_id_headings(key: Key) -> tuple[str, ...]:
    """An id of one column may always be headed `id`, whatever the key calls it."""
    return ID_HEADINGS if len(key.id_columns) == 1 else ()


def _read_submitted_table(
    document: Document, key: Key, answer_heading: str, ids_are_optional: bool
) -> CsvTable:
    """The header is the first line that names the id or, where no id is needed, the answer."""
    id_names = {key.id_columns[0].name, *_other_id_headings(key)} if key.id_columns else set()

    def is_header(names: list[str]) -> bool:
        if len(names) > 1 and not id_names.isdisjoint(names):
            return True
        return (ids_are_optional or not id_names) and name_of(answer_heading) in names

    return CsvTable(document, find_header(document, is_header))


def _match_ids(key_ids: Ids, submitted_ids: Ids, table: CsvTable) -> _IdMatch:
    """An id matches as it is spelled or, failing that, in another spelling that fits no other id."""
    permutation = key_ids.permutation_to(submitted_ids)
    if permutation is not None:
        return _IdMatch(permutation, bytearray([True]) * len(key_ids), [], has_other_spellings=False)
    key_rows, has_other_spellings = key_ids.look_up(submitted_ids)
    if all(key_row == NO_MATCH for key_row in key_rows):
        first = quote(submitted_ids.names([0])[0])
        example = quote(key_ids.names([0])[0])
        raise UserError(f"no id is in the key: line {table.line(0)} has {first}; ids look like {example}.")
    order = array("I", [0]) * len(key_ids)
    is_answered = bytearray(len(key_ids))
    faults = []
    for row, (name, key_row) in enumerate(zip(submitted_ids, key_rows, strict=True)):
        if key_row != NO_MATCH and not is_answered[key_row]:
            order[key_row] = row
            is_answered[key_row] = True
        elif key_row != NO_MATCH:
            message = f"as on line {table.line(order[key_row])}, duplicate id"
            faults.append(FileFault("duplicate", table.line(row), message, display_id(name)))
        elif name:
            faults.append(FileFault("unknown", table.line(row), "unknown id", display_id(name)))
        else:
            faults.append(FileFault("empty", table.line(row), "the id is empty"))
    return _IdMatch(order, is_answered, faults, has_other_spellings)


def _holds_row_numbers(column: CsvColumn) -> bool:
    """True if the column counts up from 0, as pandas's own index does, or from 1, as R's does."""
    if column[0] not in ("0", "1"):
        return False
    first = int(column[0])
    numbers = column.whole_numbers()
    return numbers is not None and numbers == array("q", range(first, first + len(column)))


def _heading_suggests_answer(name: str, expected: ExpectedColumn) -> bool:
    as_whole_word = rf"(?<![^\W_]){re.escape(name_of(expected.heading))}(?![^\W_])"
    return bool(_ANSWER_WORD.search(name) or re.search(as_whole_word, name))


def _may_hold_answers(column: CsvColumn, expected: ExpectedColumn) -> bool:
    """True if the heading plainly says so, or if most of the first cells could be answers."""
    if _PREDICTION_HEADING.fullmatch(column.name):
        return True
    sample = list(islice(column, _SAMPLED_CELLS))
    return sum(map(expected.could_be_answer, sample)) > len(sample) / 2
