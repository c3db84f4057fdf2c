"""Tables and their columns."""

import csv
import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, count, islice, zip_longest
from pathlib import Path
from typing import TypeVar

import msgspec

from gissa.errors import UserError
from gissa.predictions.cells import listed, quote, to_number
from gissa.predictions.documents import (
    SEPARATORS,
    CsvHeader,
    Document,
    begins_with_id,
    find_header,
    is_index,
    lines_from,
    name_of,
    read_document,
)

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


MAX_ROWS = 2_000_000
MAX_CELLS = 64_000_000
_BLOCK_CHARACTERS_PER_COLUMN = 16_384  # small enough for its cells to stay in the processor's cache
_MOST_BLOCK_CHARACTERS = 1 << 20
_FENCE = "```"  # ends a table that was pasted from a chat
_LINES_NAMED = 10

Names = tuple[str, ...]  # the headings that a column may have, the preferred one first
ID: Names = ("id",)
CLASS: Names = ("class", "label", "prediction", "topic", "category")
CLASS_NAME: Names = ("topic",)
TEXT: Names = ("text", "message")


class CsvTable:
    """Blank rows are left out, and cells are stripped."""

    def __init__(self, document: Document, header: CsvHeader) -> None:
        self.name, self.header = document.name, header
        self.quirks = dict.fromkeys(document.quirks)  # an ordered set
        self.overfull: list[int] = []  # the lines that have more cells than the header
        if header.titled:
            self.quirks["it has lines above its header"] = None
        if header.separator not in (",", ""):
            self.quirks[f"its cells are separated by {SEPARATORS[header.separator]}"] = None
        self._separator, self._width = header.separator or JOINT, len(header.headings)
        self._unremarkable = bytes(range(256)).translate(None, f'{self._separator}\n"`'.encode())
        self._blocks: list[list[str]] = [[] for _ in header.headings]
        self._with_empty_cells: set[int] = set()  # the places of such columns
        self._sizes: list[int] = []
        self._rows, self._lines_read = 0, header.line
        # Each run of rows on consecutive lines: its first row, and that row's line.
        self._run_rows, self._run_lines = array("I"), array("I")
        self._read(document.text)
        self.columns = [
            Column(heading, header.separator, blocks, self._sizes)
            for heading, blocks in zip(header.headings, self._blocks, strict=True)
        ]
        self._by_name: dict[str, list[Column]] = {}
        for column in self.columns:
            self._by_name.setdefault(column.name, []).append(column)

    def __len__(self) -> int:
        return self._rows

    def line(self, row: int) -> int:
        """The line on which a row starts."""
        run = bisect_right(self._run_rows, row) - 1
        return self._run_lines[run] + row - self._run_rows[run]

    def find(self, *names: str) -> Column | None:
        """The column with the first of these headings that the table has, in any letter case."""
        for name in map(name_of, names):
            found = self._by_name.get(name, [])
            if len(found) > 1:  # such as the classes `a` and `A`
                found = [column for column in found if column.heading in names] or found
            if len(found) > 1:
                raise UserError(f"{self.name} has more than one column named {quote(name)}; keep one.")
            if found:
                return found[0]
        return None

    def column(self, *names: str) -> Column:
        if (found := self.find(*names)) is None:
            raise self.no_column(names[0])
        return found

    def no_column(self, name: str) -> UserError:
        header = f"its header, on line {self.header.line}, is {quote(listed(self.header.headings))}"
        return UserError(f"{self.name} has no column named {quote(name)}; {header}.")

    def has_empty_cells(self, column: Column) -> bool:
        return self.columns.index(column) in self._with_empty_cells

    def filled(self, *names: str) -> Column:
        """A column in which no cell may be empty."""
        column = self.column(*names)
        if self.has_empty_cells(column):
            empty = [row for row, cell in enumerate(column) if not cell]
            self.refuse(empty, f"the {column.heading} is empty")
        return column

    def refuse(self, rows: Rows, reason: str) -> None:
        """Stop with the reason, if there are any such rows."""
        self._refuse_lines([self.line(row) for row in rows], reason)

    def refuse_overfull(self) -> None:
        reason = "more cells than the header; put a text with a separator in double quotes"
        self._refuse_lines(self.overfull, reason)

    def _refuse_lines(self, lines: list[int], reason: str) -> None:
        if lines:
            more = f" and {len(lines) - _LINES_NAMED:,} more" if len(lines) > _LINES_NAMED else ""
            where = f"{'lines' if lines[1:] else 'line'} {', '.join(map(str, lines[:_LINES_NAMED]))}{more}"
            raise UserError(f"{self.name}, {where}: {reason}.")

    def _read(self, text: str) -> None:
        size = min(_BLOCK_CHARACTERS_PER_COLUMN * self._width, _MOST_BLOCK_CHARACTERS)
        most_rows = min(MAX_ROWS, MAX_CELLS // self._width)
        start = self.header.end
        header_line = text[text.rfind("\n", 0, start - 1) + 1 : start]
        while start < len(text):
            block = text[start : text.find("\n", start + size) + 1 or len(text)]
            repeats_header = header_line[0] in block and header_line in block  # the first test is far quicker
            if not repeats_header and self._add_plain(block):
                start += len(block)
            else:
                start += self._add_parsed(block, lines_from(text, start + len(block)))
            if self._rows > most_rows or self._lines_read > 2 * MAX_ROWS + self.header.line:
                raise UserError(f"{self.name} is over the limit of {most_rows:,} rows.")
        if not self._rows:
            raise UserError(f"{self.name} has a header and no rows.")

    def _add(self, columns: Iterable[list[str]], rows: int) -> None:
        for place, cells in enumerate(columns):
            self._blocks[place].append(JOINT.join(cells))
            if not all(cells):
                self._with_empty_cells.add(place)
        self._sizes.append(rows)
        self._rows += rows

    def _stripped(self, cells: Sequence[str]) -> list[str]:
        stripped = list(map(str.strip, cells))
        if stripped != list(cells):
            self.quirks["it has spaces around cells"] = None
        return stripped

    def _add_plain(self, block: str) -> bool:
        """Split a block at once, if it has no quotes and every line is a row as wide as the header."""
        separator, width = self._separator, self._width
        skeleton = block.encode().translate(None, self._unremarkable)
        rows = len(skeleton) // width
        if skeleton != f"{separator * (width - 1)}\n".encode() * rows:
            return False
        cells = block[:-1].replace("\n", separator).split(separator)
        if " " in block or "\t" in block or not block.isascii():
            cells = self._stripped(cells)
        columns = [cells[place::width] for place in range(width)]
        if not any(map(all, columns)):  # some row may be blank
            return False
        self._run_rows.append(self._rows)
        self._run_lines.append(self._lines_read + 1)
        self._lines_read += rows
        self._add(columns, rows)
        return True

    def _add_parsed(self, block: str, following: Iterable[str]) -> int:
        """Take a block row by row. Returns the characters used: a quoted cell may run on past it."""
        lines = [f"{line}\n" for line in block[:-1].split("\n")]
        own, names = len(lines), self.header.names
        rows: list[list[str]] = []

        def all_lines() -> Iterable[str]:
            yield from islice(lines, own)
            for line in following:
                lines.append(line)
                yield line

        reader = csv.reader(all_lines(), delimiter=self._separator, skipinitialspace=True)
        done, expected = 0, -1
        try:
            while done < own:
                row, line = next(reader), self._lines_read + done + 1
                if reader.line_num > done + 1:
                    # A stray quote swallows the rows after it, which only the strict parser notices.
                    list(csv.reader(lines[done : reader.line_num], reader.dialect, strict=True))
                done = reader.line_num
                if (content := "".join(row).strip()) in ("", _FENCE):
                    if content or row[1:]:
                        self.quirks["it has rows with no content"] = None
                    continue
                if row[0].casefold() == names[0] and list(map(name_of, row[: self._width])) == names:
                    self.quirks["it repeats its header"] = None  # as files joined end to end do
                    continue
                if len(row) > self._width:
                    if "".join(row[self._width :]).strip():
                        self.overfull.append(line)
                    del row[self._width :]
                if line != expected:
                    self._run_rows.append(self._rows + len(rows))
                    self._run_lines.append(line)
                rows.append(row)
                expected = line + 1
        except csv.Error as error:
            line = self._lines_read + done + 1
            raise UserError(f"{self.name}, line {line}: {error}; is a double quote left open?") from None
        self._lines_read += done
        if rows:
            rows[0] += [""] * (self._width - len(rows[0]))
            self._add(map(self._stripped, zip_longest(*rows, fillvalue="")), len(rows))
        return sum(map(len, lines))


def read_table(path: Path, *wanted: Names, likely: Collection[str] = ()) -> CsvTable:
    """One of the user's own files. Its header names each wanted column, or else perhaps a `likely` one."""
    document = read_document(path)

    def recognise(names: list[str]) -> bool:
        if wanted:
            return all(not set(column).isdisjoint(names) for column in wanted)
        return begins_with_id(names) or not set(likely).isdisjoint(names)

    table = CsvTable(document, find_header(document, recognise))
    for column in wanted:
        table.column(*column)
    table.refuse_overfull()
    return table
