"""A key's table: which of its columns are ids and answers, and which of its rows count in each split."""

from array import array
from collections.abc import Callable, Collection
from itertools import compress, islice

from gissa.errors import UserError
from gissa.predictions.cells import fold, is_number, listed, quote
from gissa.predictions.classes import distinct
from gissa.predictions.documents import is_id, name_of
from gissa.predictions.ids import Ids
from gissa.predictions.settings import Origin, Texts, as_list
from gissa.predictions.tables import CLASS, CLASS_NAME, ID, TEXT, Column, CsvTable, Rows, take

PUBLIC, PRIVATE, IGNORED = "public", "private", "ignored"
WHOLE = ""  # the one split of a key with no Usage column
_USAGES = {PUBLIC: PUBLIC, PRIVATE: PRIVATE, IGNORED: IGNORED, "publictest": PUBLIC, "privatetest": PRIVATE}
_SAMPLED_CELLS = 100

Offered = Callable[[], Collection[str]]  # gives the names in a submission's header


def rows_where(column: Column, rows: Rows, cells: Collection[str]) -> Rows:
    """Those of the rows whose cell is one of these."""
    spellings, codes = column.coded
    wanted = [cell in cells for cell in spellings]
    return array("I", compress(rows, map(wanted.__getitem__, take(codes, rows))))


def _rows_used_as(usage: Column, rows: Rows, *splits: str) -> Rows:
    spellings, _ = usage.coded
    return rows_where(usage, rows, [cell for cell in spellings if _USAGES[fold(cell)] in splits])


class Key:
    def __init__(self, table: CsvTable, ids: Texts | None, answers: list[str], origin: Origin) -> None:
        """`answers` are the headings that the settings name as such."""
        self.table, self._origin = table, origin
        self._usage = table.find("usage")
        self.rows: Rows = range(len(table))  # those that count
        if self._usage and (self._usage.name in map(name_of, answers) or len(table.columns) == 1):
            self._usage = None
        if self._usage:
            self.rows = self._counted(self._usage)
        self.columns = [column for column in table.columns if column is not self._usage]
        self.id_columns = self._guess_ids(answers) if ids is None else self.named("id", as_list(ids))
        self.ids = self._index(guessed=ids is None)
        self.texts: dict[str, str] = {}  # by id, from another file

    def _counted(self, usage: Column) -> Rows:
        everything = range(len(self.table))
        for cell in distinct(usage, everything):
            if fold(cell) not in _USAGES:
                reason = f"the Usage must be Public, Private or Ignored, and not {quote(cell)}"
                self.table.refuse(rows_where(usage, everything, [cell]), reason)
        if not (rows := _rows_used_as(usage, everything, PUBLIC, PRIVATE)):
            raise UserError(f"{self.table.name} has only Ignored rows.")
        return everything if len(rows) == len(everything) else rows

    def named(self, setting: str, headings: list[str], origin: Origin | None = None) -> list[Column]:
        columns = [self.table.find(heading) for heading in headings]
        if None in columns:
            lacking, known = headings[columns.index(None)], listed(self.table.header.headings)
            raise (origin or self._origin).error(setting, f"the key has no {quote(lacking)}, only {known}")
        return [column for column in columns if column]

    def _guess_ids(self, answers: list[str]) -> list[Column]:
        """The column named `id`, or else the first; with the next ones too, if it is plainly part of one."""
        named = [column for column in self.columns if not column.is_index]
        free = [column for column in named if column.name not in map(name_of, answers)]
        if not answers and len(self.columns) == 1 and is_id(self.columns[0].heading):
            return self.columns
        if (plain := self.table.find(*ID)) in free and len(named) > 1:
            return [plain]
        marked = [column for column in free if is_id(column.heading)]
        elsewhere = len(marked) == 1 and marked[0] is not free[0]
        if elsewhere and Ids(free[:1]).distinct < Ids(marked).distinct == len(self.table):
            return marked  # but not where the first will do, as in `query,doc_id`
        if not answers:
            free = free[:-1]
        if not free:  # pandas's index, if it has one
            return [column for column in self.columns[:1] if column not in named]
        columns = free[:1]
        for following in free[1:]:
            groups = Ids(columns).distinct
            if groups == len(self.table) or not (is_id(following.heading) or 2 * groups <= len(self.table)):
                break
            columns.append(following)
        return columns

    def _index(self, guessed: bool) -> Ids | None:
        if not self.id_columns:
            return None
        ids = Ids([self.table.filled(column.heading) for column in self.id_columns])
        advice = f". If it is not the id, name that with {self._origin.spelled('id')}"
        ids.refuse_repeats(self.table, advice if guessed else "")
        return ids

    def other_columns(self, offered: Offered | None = None) -> list[Column]:
        """The answers, where no setting names them.

        A key may be a whole data set, of text and numbers, which cannot all be answers. Then they are the
        columns that a submission has `offered`.
        """
        others = [column for column in self.columns if column not in self.id_columns and not column.is_index]
        if not self.id_columns and others[1:] and is_id(others[0].heading):  # rows go by order despite it
            del others[0]
        if not others:
            raise UserError(f"{self.table.name} has no column of answers beside its ids.")
        others = [column for column in others if column.name not in TEXT] or others
        others = [column for column in others if column.name not in CLASS_NAME] or others
        if len(others) == 1:
            return others
        names = offered() if offered else ()
        worded = [column for column in others if not all(map(is_number, islice(column, _SAMPLED_CELLS)))]
        shared = [column for column in others if column.name in names]
        if shared and (worded or shared[0].name in CLASS):
            return shared
        usual = CLASS if offered and worded else CLASS[:1]
        return [column for column in others if column.name in usual] or others

    def splits(self, rows: Rows) -> dict[str, Rows]:
        """Of these rows. One with no rows is left out."""
        if not self._usage:
            return {WHOLE: rows}
        splits = {split: _rows_used_as(self._usage, rows, split) for split in (PUBLIC, PRIVATE)}
        return {split: rows for split, rows in splits.items() if rows}

    def names(self, rows: Rows) -> list[str]:
        return self.ids.names(rows) if self.ids else [f"row {row + 1}" for row in rows]

    def texts_of(self, rows: Rows, names: list[str]) -> list[str | None]:
        """The messages of these rows, where known."""
        column = self.table.find(*TEXT)
        own = column.cells(rows) if column else [""] * len(rows)
        return [self.texts.get(name, text) or None for name, text in zip(names, own, strict=True)]
