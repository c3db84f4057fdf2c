"""The ids that name a table's rows, and finding a key's rows in a submission by them."""

from array import array
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gissa.errors import UserError
from gissa.predictions.cells import NO_MATCH, Spellings, fold, quote
from gissa.predictions.faults import Fault
from gissa.predictions.tables import ID, JOINT, MANY_ROWS, TEXT, Column, CsvTable, Rows, read_table

_BETWEEN_PARTS = "\x1f"  # of an id of several columns


def _shown(name: str) -> str:
    return name.replace(_BETWEEN_PARTS, ", ")


def _folded(name: str) -> str:
    parts = name.split(_BETWEEN_PARTS)
    return _BETWEEN_PARTS.join(map(fold, parts)) if parts[1:] else fold(name)


class Ids:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._column = columns[0]
        if columns[1:]:
            batches = zip(*(column.batches() for column in columns), strict=True)
            blocks = [JOINT.join(map(_BETWEEN_PARTS.join, zip(*parts, strict=True))) for parts in batches]
            self._column = Column("id", "", blocks, columns[0].sizes)

    def __len__(self) -> int:
        return len(self._column)

    def names(self, rows: Rows) -> list[str]:
        return list(map(_shown, self._column.cells(rows)))

    @cached_property
    def _by_hash(self) -> "tuple[array[int], bytes, int]":
        """The rows in the order of their ids' hashes, those hashes, and how many of them differ.

        Sorting a million hashes takes a tenth of the time of a dictionary. They have 64 bits and a secret
        seed, so a wrong id passes for a right one less than once in 10^12 files.
        """
        import numpy as np

        if numbers := self._column.whole_numbers():  # each is its own hash
            hashes = np.asarray(numbers)
        else:
            hashes = np.fromiter(map(hash, self._column), np.int64, len(self))
        order = hashes.argsort()
        hashes = hashes[order]
        distinct = 1 + int(np.count_nonzero(hashes[1:] != hashes[:-1]))
        return array("I", order.astype(np.uint32).tobytes()), hashes.tobytes(), distinct

    @property
    def distinct(self) -> int:
        return self._by_hash[2] if len(self) >= MANY_ROWS else len(set(self._column))

    def refuse_repeats(self, table: CsvTable, advice: str = "") -> None:
        if self.distinct == len(self):
            return
        name = next(name for name, count in Counter(self._column).items() if count > 1)
        rows = [row for row, other in enumerate(self._column) if other == name]
        table.refuse(rows, f"the id {quote(_shown(name))} is repeated{advice}")

    def _permutation(self, given: "Ids") -> Rows | None:
        """The row of `given` for each of these ids, if it quickly proves to hold just the same ones."""
        if self._column.same_as(given._column):
            return range(len(self))
        if len(self) < MANY_ROWS or len(self) != len(given) or self._by_hash[1] != given._by_hash[1]:
            return None
        import numpy as np

        order = np.empty(len(self), np.uint32)
        order[np.asarray(self._by_hash[0])] = given._by_hash[0]
        return array("I", order.tobytes())

    def _rows_of(self, given: "Ids") -> "tuple[array[int], bool]":
        """The row here of each given id, or NO_MATCH; and whether any is found in another spelling."""
        rows = {name: row for row, name in enumerate(self._column)}
        as_spelled = array("i", (rows.get(name, NO_MATCH) for name in given._column))
        if NO_MATCH not in as_spelled:
            return as_spelled, False
        spellings = Spellings(rows, _folded)
        pairs = zip(given._column, as_spelled, strict=True)
        found = array("i", (spellings.find(name) if row == NO_MATCH else row for name, row in pairs))
        return found, found != as_spelled

    def match(self, given: "Ids", table: CsvTable) -> "Match":
        """An id fits as it is spelled or, failing that, in another spelling that fits no other id."""
        if (permutation := self._permutation(given)) is not None:
            return Match(permutation, bytearray([True]) * len(self), [], False)
        own_rows, respelled = self._rows_of(given)
        if max(own_rows) == NO_MATCH:
            first, wanted = quote(given.names([0])[0]), quote(self.names([0])[0])
            raise UserError(f"no id is in the key: line {table.line(0)} has {first}; ids look like {wanted}.")
        order, found, faults = array("I", [0]) * len(self), bytearray(len(self)), []
        for row, (name, own) in enumerate(zip(given._column, own_rows, strict=True)):
            if own != NO_MATCH and not found[own]:
                order[own], found[own] = row, True
            elif own != NO_MATCH:
                message = f"as on line {table.line(order[own])}, duplicate id"
                faults.append(Fault("duplicate", table.line(row), message, _shown(name)))
            elif name:
                faults.append(Fault("unknown", table.line(row), "unknown id", _shown(name)))
            else:
                faults.append(Fault("empty", table.line(row), "the id is empty"))
        return Match(order, found, faults, respelled)


class Match(NamedTuple):
    order: Rows  # the submission's row for each row of the key; 0 where it has none
    found: bytearray  # for each row of the key, whether it has one
    faults: list[Fault]
    respelled: bool  # whether any id is spelled otherwise than in the key


def read_texts(path: Path) -> dict[str, str]:
    """The message of each id in an `id,text` file, in the file's order."""
    table = read_table(path, ID, TEXT)
    ids, texts = table.filled(*ID), table.filled(*TEXT)
    Ids([ids]).refuse_repeats(table)
    return dict(zip(ids, texts, strict=True))
