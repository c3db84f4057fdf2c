"""The key, which is the table of right answers.

`Key` works out which of its columns are ids and which are answers, where the settings do not say. It also
knows the splits: as on Kaggle, a `Usage` column marks each row as Public (shown during a contest), Private
(counted in the end) or Ignored. `Ids` holds the ids of any table, and finds one table's rows in another.
"""

from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import NamedTuple

from gissa.errors import UserError
from gissa.predictions.cells import NO_MATCH, Spellings, canonical, fold, is_number, quote
from gissa.predictions.classes import distinct_cells
from gissa.predictions.documents import is_id, name_of
from gissa.predictions.settings import OneOrMore, SettingsLocation, TaskSettings, as_list
from gissa.predictions.tables import (
    CELL_SEPARATOR,
    CLASS_HEADINGS,
    CLASS_NAME_HEADINGS,
    ID_HEADINGS,
    MANY_ROWS,
    TEXT_HEADINGS,
    CsvColumn,
    CsvTable,
    Rows,
    read_table,
    take,
)
from gissa.views import list_names

PUBLIC, PRIVATE, IGNORED = "public", "private", "ignored"
ALL_ROWS = ""  # The name of the only split of a key that has no Usage column.
_USAGES = {PUBLIC: PUBLIC, PRIVATE: PRIVATE, IGNORED: IGNORED, "publictest": PUBLIC, "privatetest": PRIVATE}
_SAMPLED_CELLS = 100
_ID_PART_SEPARATOR = "\x1f"  # This joins the cells of an id that has several columns.


def read_key_table(path: Path, settings: TaskSettings) -> CsvTable:
    """The first heading that the settings name helps to find the header."""
    headings = [*as_list(settings.id), *as_list(settings.answer)]
    return read_table(path, likely=[name_of(heading) for heading in headings[:1]])


class Key:
    """A table of right answers, with its ids and splits."""

    def __init__(
        self,
        table: CsvTable,
        id_headings: OneOrMore | None,
        answer_headings: list[str],
        location: SettingsLocation,
    ) -> None:
        """If `id_headings` is None, the ids are guessed. If it is empty, rows are matched by their order."""
        self.table = table
        self._location = location
        answer_names = [name_of(heading) for heading in answer_headings]
        self._usage = table.find("usage")
        if self._usage and (self._usage.name in answer_names or len(table.columns) == 1):
            self._usage = None  # Here `usage` is what students predict.
        self.rows = self._rows_not_ignored()
        self.columns = [column for column in table.columns if column is not self._usage]
        if id_headings is None:
            self.id_columns = self._guess_id_columns(answer_names)
        else:
            self.id_columns = self.named_columns("id", as_list(id_headings), location)
        self.ids = self._read_ids(were_guessed=id_headings is None)
        self.texts: dict[str, str] = {}  # The messages from another file, by id, for showing wrong rows.

    def _rows_not_ignored(self) -> Rows:
        all_rows = range(len(self.table))
        if not self._usage:
            return all_rows
        for cell in distinct_cells(self._usage, all_rows):
            if fold(cell) not in _USAGES:
                reason = f"the Usage must be Public, Private or Ignored, and not {quote(cell)}"
                self.table.refuse(rows_where(self._usage, all_rows, [cell]), reason)
        rows = _rows_used_as(self._usage, all_rows, PUBLIC, PRIVATE)
        if not rows:
            raise UserError(f"{self.table.name} has only Ignored rows.")
        return all_rows if len(rows) == len(all_rows) else rows

    def named_columns(self, setting: str, headings: list[str], location: SettingsLocation) -> list[CsvColumn]:
        """Return the columns that a setting names. If one is missing, the error blames that setting."""
        columns = []
        for heading in headings:
            column = self.table.find(heading)
            if column is None:
                known = list_names(self.table.header.headings)
                raise location.error(setting, f"the key has no {quote(heading)}, only {known}")
            columns.append(column)
        return columns

    def _guess_id_columns(self, answer_names: list[str]) -> list[CsvColumn]:
        """Take the column named `id`, or else the first one, with any next ones that are part of the id."""
        headed = [column for column in self.columns if not column.is_index]
        candidates = [column for column in headed if column.name not in answer_names]
        if not answer_names and len(self.columns) == 1 and is_id(self.columns[0].heading):
            return self.columns
        plain_id = self.table.find(*ID_HEADINGS)
        if plain_id in candidates and len(headed) > 1:
            return [plain_id]
        # A later column such as `row_id` is the id, unless the first column will do, as in `query,doc_id`.
        id_like = [column for column in candidates if is_id(column.heading)]
        is_later = len(id_like) == 1 and id_like[0] is not candidates[0]
        if is_later and not self._tell_rows_apart(candidates[:1]) and self._tell_rows_apart(id_like):
            return id_like
        if not answer_names:
            candidates = candidates[:-1]  # The last column must be left as the answer.
        if not candidates:
            return [self.columns[0]] if self.columns[0].is_index else []
        id_columns = candidates[:1]
        for column in candidates[1:]:
            distinct_count = Ids(id_columns).distinct_count
            repeats_often = distinct_count <= len(self.table) / 2
            if distinct_count == len(self.table) or not (is_id(column.heading) or repeats_often):
                break
            id_columns.append(column)
        return id_columns

    def _tell_rows_apart(self, columns: list[CsvColumn]) -> bool:
        return Ids(columns).distinct_count == len(self.table)

    def _read_ids(self, were_guessed: bool) -> "Ids | None":
        if not self.id_columns:
            return None
        ids = Ids([self.table.filled(column.heading) for column in self.id_columns])
        advice = f". If it is not the id, name that with {self._location.spell('id')}"
        ids.refuse_repeats(self.table, advice if were_guessed else "")
        return ids

    def answer_candidates(self) -> list[CsvColumn]:
        """The columns that may be answers. Texts and class names count only if there is nothing else."""
        columns = [column for column in self.columns if column not in self.id_columns and not column.is_index]
        if not self.id_columns and len(columns) > 1 and is_id(columns[0].heading):
            del columns[0]  # Rows are matched by their order, but this id is still no answer.
        if not columns:
            raise UserError(f"{self.table.name} has no column of answers beside its ids.")
        columns = [column for column in columns if column.name not in TEXT_HEADINGS] or columns
        return [column for column in columns if column.name not in CLASS_NAME_HEADINGS] or columns

    def guess_answer_columns(self, submitted_headings: Collection[str] | None = None) -> list[CsvColumn]:
        """Return the answers of a key whose settings name none.

        A key may be a whole data set, with words and numbers that cannot all be answers. If a submission's
        headings are passed, the answers of such a key are the columns that the submission has too.
        """
        candidates = self.answer_candidates()
        if len(candidates) == 1:
            return candidates
        has_words = not all(
            is_number(cell) for column in candidates for cell in islice(column, _SAMPLED_CELLS)
        )
        usual_headings = CLASS_HEADINGS[:1]
        if submitted_headings is not None:
            shared = [column for column in candidates if column.name in submitted_headings]
            if shared and (has_words or shared[0].name in CLASS_HEADINGS):
                return shared
            if has_words:
                usual_headings = CLASS_HEADINGS
        return [column for column in candidates if column.name in usual_headings] or candidates

    def select_rows(self, selection: dict[str, OneOrMore], location: SettingsLocation) -> Rows:
        """Return the rows that a subtask's `rows` setting selects."""
        rows = self.rows
        columns = self.named_columns("rows", list(selection), location)
        for column, cells in zip(columns, selection.values(), strict=True):
            rows = rows_where(column, rows, _as_spelled_in(column, as_list(cells), location))
        if not rows:
            raise location.error("rows", "no row of the key that counts has these cells")
        return rows

    def split(self, rows: Rows) -> dict[str, Rows]:
        """Divide rows among the splits. A split that gets no rows is left out."""
        if not self._usage:
            return {ALL_ROWS: rows}
        splits = {split: _rows_used_as(self._usage, rows, split) for split in (PUBLIC, PRIVATE)}
        return {split: own_rows for split, own_rows in splits.items() if own_rows}

    def row_names(self, rows: Rows) -> list[str]:
        """What reports call these rows: their ids, or else their numbers."""
        return self.ids.names(rows) if self.ids else [f"row {row + 1}" for row in rows]

    def texts_of(self, rows: Rows, row_names: list[str]) -> list[str | None]:
        """The message of each of these rows, or None where it is unknown."""
        column = self.table.find(*TEXT_HEADINGS)
        cells = column.cells(rows) if column else [""] * len(rows)
        return [self.texts.get(name, cell) or None for name, cell in zip(row_names, cells, strict=True)]


def rows_where(column: CsvColumn, rows: Rows, cells: Collection[str]) -> Rows:
    """Return those of the rows whose cell in this column is one of `cells`."""
    is_wanted = [cell in cells for cell in column.distinct]
    return array("I", compress(rows, map(is_wanted.__getitem__, take(column.codes, rows))))


def _rows_used_as(usage: CsvColumn, rows: Rows, *splits: str) -> Rows:
    return rows_where(usage, rows, [cell for cell in usage.distinct if _USAGES[fold(cell)] in splits])


def _as_spelled_in(column: CsvColumn, written_cells: list[str], location: SettingsLocation) -> set[str]:
    """Return the column's own spellings of cells that were written in the settings."""
    values = list(dict.fromkeys(map(canonical, column.distinct)))
    spellings = Spellings.of(values)
    meant = set()
    for cell in written_cells:
        place = spellings.find(cell)
        if place != NO_MATCH:
            meant.add(values[place])
        elif twins := [quote(value) for value in values if fold(value) == fold(cell)]:
            choices = " or ".join(twins)
            raise location.error("rows", f"{quote(cell)} could be {choices}; spell it as the key does")
    return {cell for cell in column.distinct if canonical(cell) in meant}


class _SortedHashes(NamedTuple):
    rows: "array[int]"  # The rows, in the order of their ids' hashes.
    hashes: bytes
    distinct_count: int


class Ids:
    """The ids of a table's rows. An id may be made of several columns."""

    def __init__(self, columns: Sequence[CsvColumn]) -> None:
        self._column = columns[0]
        if len(columns) > 1:
            blocks = []
            for parts in zip(*(column.batches() for column in columns), strict=True):
                blocks.append(CELL_SEPARATOR.join(map(_ID_PART_SEPARATOR.join, zip(*parts, strict=True))))
            self._column = CsvColumn("id", "", blocks, columns[0].block_sizes)

    def __len__(self) -> int:
        return len(self._column)

    def __iter__(self) -> Iterator[str]:
        return iter(self._column)

    def names(self, rows: Rows) -> list[str]:
        return list(map(display_id, self._column.cells(rows)))

    @cached_property
    def _sorted_hashes(self) -> _SortedHashes:
        """Sorting a million hashes takes a tenth of the time that a dictionary of the ids would.

        The hashes have 64 bits and a secret seed, so a wrong id passes for a right one less than once in
        10^12 files.
        """
        import numpy as np

        if numbers := self._column.whole_numbers():  # A whole number is its own hash.
            hashes = np.asarray(numbers)
        else:
            hashes = np.fromiter(map(hash, self._column), np.int64, len(self))
        order = hashes.argsort()
        hashes = hashes[order]
        distinct_count = 1 + int(np.count_nonzero(hashes[1:] != hashes[:-1]))
        return _SortedHashes(array("I", order.astype(np.uint32).tobytes()), hashes.tobytes(), distinct_count)

    @property
    def distinct_count(self) -> int:
        return self._sorted_hashes.distinct_count if len(self) >= MANY_ROWS else len(set(self._column))

    def refuse_repeats(self, table: CsvTable, advice: str = "") -> None:
        if self.distinct_count == len(self):
            return
        repeated = next(name for name, times in Counter(self._column).items() if times > 1)
        rows = [row for row, name in enumerate(self._column) if name == repeated]
        table.refuse(rows, f"the id {quote(display_id(repeated))} is repeated{advice}")

    def permutation_to(self, other: "Ids") -> Rows | None:
        """Return the other table's row for each of our ids, if a quick test shows that its ids are ours."""
        if self._column.has_same_cells(other._column):
            return range(len(self))
        if len(self) < MANY_ROWS or len(self) != len(other):
            return None
        if self._sorted_hashes.hashes != other._sorted_hashes.hashes:
            return None
        import numpy as np

        order = np.empty(len(self), np.uint32)
        order[np.asarray(self._sorted_hashes.rows)] = other._sorted_hashes.rows
        return array("I", order.tobytes())

    def look_up(self, other: "Ids") -> "tuple[array[int], bool]":
        """Return our row for each of the other ids, or NO_MATCH, and whether any was spelled differently."""
        rows = {name: row for row, name in enumerate(self)}
        exact_rows = array("i", (rows.get(name, NO_MATCH) for name in other))
        if NO_MATCH not in exact_rows:
            return exact_rows, False
        spellings = Spellings(rows, _fold_id)
        pairs = zip(other, exact_rows, strict=True)
        loose_rows = array("i", (spellings.find(name) if row == NO_MATCH else row for name, row in pairs))
        return loose_rows, loose_rows != exact_rows


def display_id(name: str) -> str:
    return name.replace(_ID_PART_SEPARATOR, ", ")


def _fold_id(name: str) -> str:
    if _ID_PART_SEPARATOR not in name:
        return fold(name)
    return _ID_PART_SEPARATOR.join(map(fold, name.split(_ID_PART_SEPARATOR)))


def read_texts(path: Path) -> dict[str, str]:
    """Return the message of each id in an `id,text` file, in the file's order."""
    table = read_table(path, ID_HEADINGS, TEXT_HEADINGS)
    ids = table.filled(*ID_HEADINGS)
    texts = table.filled(*TEXT_HEADINGS)
    Ids([ids]).refuse_repeats(table)
    return dict(zip(ids, texts, strict=True))
