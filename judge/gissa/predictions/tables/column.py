"""A column of cells, kept as a few long texts: a million short strings would take five times the memory."""

import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, count
from typing import TypeVar

import msgspec

from gissa.predictions.tables.cells import to_number
from gissa.predictions.tables.header import is_index, name_of

MANY_ROWS = 50_000  # for fewer, importing numpy takes longer than it saves
JOINT = "\0"  # between the cells of a block; no table's text holds it
_FEW_CELLS = 200
_FLOATS, _INTEGERS = msgspec.json.Decoder(list[float]), msgspec.json.Decoder(list[int])
_CELL = "(?<![^\0]){}(?![^\0])"
_THOUSANDS = "[-+]?[1-9][0-9]{{0,2}}{}[0-9]{{3}}"
_WITH_COMMA = re.compile(_CELL.format("[-+−]?[0-9 \xa0\u202f]*,[0-9]+(?:[eE][-+]?[0-9]+)?"))
_MAYBE_GROUPED_BY_COMMA = re.compile(_THOUSANDS.format(","))
_MAYBE_GROUPED_BY_POINT = re.compile(_CELL.format(_THOUSANDS.format(r"\.")))
_SPACE_OR_MINUS = re.compile("[0-9][ \xa0\u202f][0-9]|−[0-9.,]")

Rows = Sequence[int]  # a range or an array
T = TypeVar("T", int, float)


def take(values: "array[T]", rows: Rows) -> "array[T]":
    if isinstance(rows, range):
        return values[rows.start : rows.stop]
    if len(rows) < MANY_ROWS:
        return array(values.typecode, [values[row] for row in rows])
    import numpy as np

    return array(values.typecode, np.asarray(values)[np.asarray(rows)].tobytes())


def _as_json(block: str, decoder: msgspec.json.Decoder[list[T]]) -> list[T]:
    """A block's numbers, several times quicker than by `float`. Empty unless JSON spells each of them so."""
    try:
        return [] if "," in block else decoder.decode(f"[{block.replace(JOINT, ',')}]")
    except msgspec.DecodeError:
        return []


class Column:
    def __init__(self, heading: str, separator: str, blocks: list[str], sizes: list[int]) -> None:
        self.heading, self.separator, self.blocks, self.sizes = heading, separator, blocks, sizes
        self.name = name_of(heading)
        self.is_index = is_index(self.name)
        self._starts = [0, *accumulate(sizes)]

    def __len__(self) -> int:
        return self._starts[-1]

    def batches(self) -> Iterator[list[str]]:
        return (block.split(JOINT) for block in self.blocks)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.batches())

    def __getitem__(self, row: int) -> str:
        block = bisect_right(self._starts, row) - 1
        place = row - self._starts[block]
        return self.blocks[block].split(JOINT, place + 1)[place]

    def cells(self, rows: Rows) -> list[str]:
        if isinstance(rows, range) and len(rows) == len(self):
            return list(self)
        cells = self if len(rows) <= _FEW_CELLS and len(self) > _FEW_CELLS else list(self)
        return [cells[row] for row in rows]

    def same_as(self, other: "Column") -> bool:
        return self[0] == other[0] and JOINT.join(self.blocks) == JOINT.join(other.blocks)

    @cached_property
    def coded(self) -> "tuple[list[str], array[int]]":
        """The distinct cells, and for each row the place of its cell among them."""
        places: defaultdict[str, int] = defaultdict(count().__next__)
        codes = array("I")
        for batch in self.batches():
            codes.fromlist(list(map(places.__getitem__, batch)))
        return list(places), codes

    @cached_property
    def decimal_comma(self) -> bool:
        """Between semicolons a comma is decimal. Elsewhere it takes a cell that cannot mean thousands."""
        cells = (cell[0] for block in self.blocks if "," in block for cell in _WITH_COMMA.finditer(block))
        return any(self.separator == ";" or not _MAYBE_GROUPED_BY_COMMA.fullmatch(cell) for cell in cells)

    @cached_property
    def numbers(self) -> "array[float]":
        """NaN for a cell that is no number, or could be two: `1.234` among decimal commas."""
        numbers = array("d")
        for block in self.blocks:
            if self.decimal_comma:
                block = block if self.separator == "," else _MAYBE_GROUPED_BY_POINT.sub("", block)
                block = block.replace(",", ".")
            numbers.fromlist(_as_json(block, _FLOATS) or list(map(to_number, block.split(JOINT))))
        return numbers

    def number_quirks(self, rows: Rows | None = None) -> list[str]:
        """What a strict reader would refuse in the numbers of these rows, or of all rows."""
        blocks = self.blocks if rows is None else [JOINT.join(self.cells(rows))]
        quirks = []
        if self.decimal_comma and any("," in block for block in blocks):
            quirks.append("it has decimal commas")
        if any(_SPACE_OR_MINUS.search(block) for block in blocks if " " in block or not block.isascii()):
            quirks.append("it has spaces or a typographic minus in numbers")
        return quirks

    def whole_numbers(self) -> "array[int] | None":
        """If every cell is one, in digits alone."""
        numbers = array("q")
        for block in self.blocks:
            if "-" in block or not (batch := _as_json(block, _INTEGERS)):
                return None
            try:
                numbers.fromlist(batch)
            except OverflowError:
                return None
        return numbers
