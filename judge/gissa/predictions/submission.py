"""A submission's table, matched to a key: its answer columns, its rows, and what is wrong with its form."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from gissa.errors import UserError
from gissa.predictions.cells import NO_MATCH, Spellings, canonical, is_number, listed, quote
from gissa.predictions.documents import Document, find_header, is_index, name_of, uncommented
from gissa.predictions.faults import Fault, FaultKind
from gissa.predictions.ids import Ids, Match
from gissa.predictions.key import Key
from gissa.predictions.tables import CLASS, ID, Column, CsvTable, Rows, take

_ANSWER_WORD = re.compile(
    rf"{'|'.join(CLASS)}|pred|guess|answer|target|output|prob|score|tru[et]|^y(_|hat|$)"
)
_PREDICTION = re.compile(r"(y_|my_)?(preds?|predictions?|predicted|guess)")  # a rival, whatever it holds
_PREFIXES = ("p", "prob", "proba", "probability", "pred", "class")
_PREFIXED = re.compile(rf"({'|'.join(_PREFIXES)})(?:[_ ]|(?=[0-9]+$))(.+)", re.IGNORECASE | re.ASCII)
_SAMPLED_CELLS = 200


class Wanted(NamedTuple):
    """An answer column that a metric reads."""

    heading: str
    fits: Callable[[str], bool]  # whether a cell could be an answer
    telling: bool = False  # whether few columns but an answer would fit, as with classes
    pair: tuple[str, ...] = ()  # two classes that may have a column each in its place


def _suggests(name: str, wanted: Wanted) -> bool:
    own = rf"(?<![^\W_]){re.escape(name_of(wanted.heading))}(?![^\W_])"  # as a whole word
    return bool(_ANSWER_WORD.search(name) or re.search(own, name))


def _fits(column: Column, wanted: Wanted) -> bool:
    sample = list(islice(column, _SAMPLED_CELLS))
    return bool(_PREDICTION.fullmatch(column.name)) or 2 * sum(map(wanted.fits, sample)) > len(sample)


def _reading(heading: str, spellings: Spellings) -> tuple[int, int, str]:
    """The place of the answer that a heading names, the rank of its prefix (0 for none), and the rest of it.

    One of several answers may have a prefix, as the class has in `prob_cat`, `p0` or `Class 1`.
    """
    place = spellings.find(heading)
    if place == NO_MATCH and (prefixed := _PREFIXED.fullmatch(heading)):
        prefix, rest = prefixed.groups()
        return spellings.find(rest), 1 + _PREFIXES.index(prefix.lower()), rest
    return place, 0, heading


def _numbers_the_rows(column: Column) -> bool:
    """True if the column counts up from 0, as pandas's own index does, or from 1, as R's does."""
    if column[0] not in ("0", "1"):
        return False
    numbers, first = column.whole_numbers(), int(column[0])
    return numbers is not None and numbers == array("q", range(first, first + len(column)))


class MatchedPredictions:
    """Raises a UserError if the file cannot be matched at all. Lesser flaws are gathered in `faults`."""

    def __init__(self, document: Document, key: Key, wanted: Sequence[Wanted], ids_optional: bool) -> None:
        self.key = key
        id_headings = [column.heading for column in key.id_columns]
        spare = ID if len(id_headings) == 1 else ()  # an id of one column may always be headed so

        def recognise(names: list[str]) -> bool:
            if id_headings and len(names) > 1 and {name_of(id_headings[0]), *spare} & set(names):
                return True
            return (ids_optional or not id_headings) and name_of(wanted[0].heading) in names

        self.table = table = CsvTable(document, find_header(document, recognise))
        named = {name for name in table.header.names if not is_index(name)}
        only_answers = ids_optional and named == {name_of(each.heading) for each in wanted}
        self.quirks = table.quirks
        self.notes: list[str] = []
        self.faults = [Fault("cells", line, "more cells than the header") for line in table.overfull]
        self.id_columns: list[Column] = []
        match = None
        if key.ids and (only_answers or not table.find(id_headings[0], *spare)):
            self.id_columns, match = self._ids_in_index(key.ids, only_answers)
        if only_answers and not match:
            id_headings = []
        elif not match:
            self.id_columns = [table.column(heading, *spare) for heading in id_headings]
        headings = [each.heading for each in wanted]
        if len(wanted) == 1 and self._has_pair(wanted[0]):
            headings = list(wanted[0].pair)
        if len(headings) == 1:
            self.answers = {headings[0]: self._sole_answer(wanted[0])}
        else:
            self.answers = self._columns_headed(headings)
            if lacking := [heading for heading in headings if heading not in self.answers]:
                raise table.no_column(lacking[0])
        self._note_columns(id_headings)
        self._found: bytearray | None = None  # as in Match, if any row is missing
        if key.ids and id_headings:
            self.order = self._order_by(match or key.ids.match(Ids(self.id_columns), table), key.ids)
        else:
            self.order = self._by_order()
        if len(headings) == 1:
            self._refuse_the_truth_beside_numbers(wanted[0])

    def _ids_in_index(self, ids: Ids, may_go_by_order: bool) -> tuple[list[Column], Match | None]:
        """The unnamed columns that hold the key's ids, and their match. Mere row numbers give neither."""
        indexes = [column for column in self.table.columns if column.is_index]
        width = len(self.key.id_columns)
        for start in range(len(indexes) - width + 1):
            columns = indexes[start : start + width]
            if may_go_by_order and width == 1 and columns[0].same_as(self.key.id_columns[0]):
                break  # the rows are in the key's order, whatever the index means
            if width == 1 and _numbers_the_rows(columns[0]):
                if may_go_by_order:
                    self._refuse_row_numbers_that_may_be_ids(columns[0])
                continue
            with suppress(UserError):  # it holds none of the ids
                match = ids.match(Ids(columns), self.table)
                # Row numbers that are left over from a larger table may equal some of the ids by chance.
                if 2 * len(match.faults) < len(self.table):
                    return columns, match
        return [], None

    def _refuse_row_numbers_that_may_be_ids(self, row_numbers: Column) -> None:
        """If the key's ids are the same numbers in another order, the two readings give different scores."""
        if not is_number(self.key.id_columns[0][0]):
            return
        ids, numbers = self.key.id_columns[0].numbers, row_numbers.numbers
        if ids != numbers and min(ids) == numbers[0] and array("d", sorted(ids)) == numbers:
            raise UserError(
                f"the unnamed column of {self.table.name} could hold ids or row numbers, and the key has its"
                " ids in another order; give the ids a heading, or leave the column out."
            )

    def _columns_headed(self, headings: Sequence[str]) -> dict[str, Column]:
        """The column for each of these answers that has one. No prefix and the key's spelling come first."""
        names = list(map(uncommented, headings))
        spellings = Spellings.of(names)
        candidates: defaultdict[int, dict[Column, tuple[int, bool]]] = defaultdict(dict)
        for column in self.table.columns:
            place, prefix_rank, name = _reading(uncommented(column.heading), spellings)
            if place != NO_MATCH and column not in self.id_columns:
                candidates[place][column] = prefix_rank, name != names[place]
        found = {}
        for place, ranks in sorted(candidates.items()):
            best, *tied = (column for column, rank in ranks.items() if rank == min(ranks.values()))
            if tied:
                raise UserError(
                    f"{self.table.name} has more than one column named {quote(names[place])}; keep one."
                )
            found[headings[place]] = best
        return found

    def _has_pair(self, wanted: Wanted) -> bool:
        if not wanted.pair or self.table.find(wanted.heading):
            return False
        return len(self._columns_headed(wanted.pair)) == len(wanted.pair)

    def _refuse_rivals(self, answer: Column, rivals: Iterable[Column]) -> None:
        for rival in rivals:
            if any(canonical(a) != canonical(b) for a, b in zip(answer, rival, strict=True) if a != b):
                both = f"{quote(answer.heading)} and {quote(rival.heading)}"
                raise UserError(
                    f"{self.table.name} has two columns that could be the answer, {both}; keep one."
                )

    def _refuse_the_truth_beside_numbers(self, wanted: Wanted) -> None:
        """Other numbers are mostly features. But beside the key's own answers, they are the predictions."""
        answer, truth = self.answers[wanted.heading], self.key.table.find(wanted.heading)
        others = [
            each for each in self.unused(*self.id_columns, answer) if not self.key.table.find(each.name)
        ]
        rivals = [column for column in others if is_number(column[0]) and _fits(column, wanted)]
        if rivals and truth and take(answer.numbers, self.order) == truth.numbers:
            self._refuse_rivals(answer, rivals)

    def _sole_answer(self, wanted: Wanted) -> Column:
        """The one column that could be the answer. It may have another heading than the key's."""
        own = self.table.find(wanted.heading)
        others = [column for column in self.unused(*self.id_columns) if column is not own]
        suggested = [column for column in others if _suggests(column.name, wanted)]
        unknown = [column for column in others if not self.key.table.find(column.heading)]
        suspects = [*suggested, *(unknown if wanted.telling else ())]
        fitting = [column for column in others if column in suspects and _fits(column, wanted)]
        candidates = [own, *fitting] if own else fitting or suggested[:1]
        answer = candidates[0] if candidates else self.table.column(wanted.heading)
        self._refuse_rivals(answer, candidates[1:])
        return answer

    def unused(self, *used: Column) -> list[Column]:
        """Its other columns, but for an index."""
        return [each for each in self.table.columns if each not in used and not each.is_index]

    def _note_columns(self, id_headings: list[str]) -> None:
        used = [*self.id_columns, *self.answers.values()]
        if len(set(used)) < len(used):
            raise UserError(
                f"{self.table.name} must have the columns {listed([*id_headings, *self.answers])}."
            )
        for heading, column in zip([*id_headings, *self.answers], used, strict=True):
            if column.is_index and heading != column.heading:
                self.quirks[f"its unnamed column should be headed {quote(heading)}"] = None
            elif column.heading != heading:
                self.quirks[f"its column {quote(column.heading)} should be headed {quote(heading)}"] = None
        if any(column.is_index and column not in used for column in self.table.columns):
            self.quirks["it has an index column, which pandas leaves out with index=False"] = None
        if extra := [column.heading for column in self.unused(*used)]:
            self.quirks[f"it has columns that are not graded: {listed(extra)}"] = None

    def _by_order(self) -> Rows:
        given, needed = len(self.table), len(self.key.table)
        if given != needed:
            raise UserError(
                f"{self.table.name} has {given:,} rows, but needs {needed:,}, in the data's order."
            )
        if self.key.ids:
            self.quirks["it has no id column, so its rows are taken to be in the key's order"] = None
        return range(needed)

    def _order_by(self, match: Match, ids: Ids) -> Rows:
        if match.respelled:
            self.quirks["some ids are spelled otherwise than in the key"] = None
        self.faults += match.faults
        if missing := match.found.count(False):
            self._found = match.found
            needed = array("I", (row for row in self.key.rows if not match.found[row]))
            if len(needed) < missing:
                self.quirks["it lacks rows that the key ignores"] = None
            self.faults += (Fault("missing", None, "missing id", name) for name in ids.names(needed))
        return match.order

    def present(self, rows: Rows) -> Rows:
        """Those of the key's rows that it answers."""
        return array("I", filter(self._found.__getitem__, rows)) if self._found else rows

    def rows_for(self, rows: Iterable[int]) -> list[int]:
        """Its own rows that answer these of the key."""
        return [self.order[row] for row in rows]

    def lines(self, rows: Iterable[int]) -> list[int]:
        return list(map(self.table.line, self.rows_for(rows)))

    def cells(self, heading: str, rows: Rows) -> list[str]:
        own_rows = rows if isinstance(self.order, range) else self.rows_for(rows)  # a range keeps the order
        return self.answers[heading].cells(own_rows)

    def reject(self, heading: str, rows: Rows, kind: FaultKind, message: str) -> None:
        """Count as faults its cells for these rows of the key."""
        if not rows:
            return
        empty = f"the {heading} is empty"
        self.faults += [
            Fault(kind, line, message, cell) if cell else Fault("empty", line, empty)
            for line, cell in zip(self.lines(rows), self.cells(heading, rows), strict=True)
        ]
