"""Reading the rows of a CSV file, as pandas, spreadsheets and people save it. `read_table` is the way in.

A `CsvTable` is a list of `CsvColumn`s. The reader is built on the standard library, since importing a
columnar one takes several times as long as grading a small file does. It works on blocks of rows, so that
little is done in Python for each cell. A column keeps each block as one long text, since a million short
strings would take five times the memory.
"""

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
from gissa.predictions.cells import quote, to_number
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
from gissa.views import list_names

MAX_ROWS = 2_000_000
MAX_CELLS = 64_000_000
_BLOCK_CHARACTERS_PER_COLUMN = 16_384  # Such a block's cells stay in the processor's cache.
_MAX_BLOCK_CHARACTERS = 1 << 20
_FENCE = "```"  # This ends a table that was pasted from a chat.

Names = tuple[str, ...]  # The headings that a column may have, with the preferred one first.
ID_HEADINGS: Names = ("id",)
CLASS_HEADINGS: Names = ("class", "label", "prediction", "topic", "category")
CLASS_NAME_HEADINGS: Names = ("topic",)
TEXT_HEADINGS: Names = ("text", "message")

MANY_ROWS = 50_000  # For fewer rows, importing numpy takes longer than it saves.
CELL_SEPARATOR = "\0"  # This joins the cells of a block. No document's text holds it.
_FEW_CELLS = 200  # So few cells are quicker to find one by one than by splitting the whole column.
_FLOATS = msgspec.json.Decoder(list[float])
_INTEGERS = msgspec.json.Decoder(list[int])
_WHOLE_CELL = "(?<![^\0]){}(?![^\0])"  # This makes a pattern match only a whole cell of a block.
_THOUSANDS = "[-+]?[1-9][0-9]{{0,2}}{}[0-9]{{3}}"  # Such as 1,234, with the mark left open.
_WITH_COMMA = re.compile(_WHOLE_CELL.format("[-+−]?[0-9 \xa0\u202f]*,[0-9]+(?:[eE][-+]?[0-9]+)?"))
_MAYBE_GROUPED_BY_COMMA = re.compile(_THOUSANDS.format(","))
_MAYBE_GROUPED_BY_POINT = re.compile(_WHOLE_CELL.format(_THOUSANDS.format(r"\.")))
_SPACE_OR_MINUS = re.compile("[0-9][ \xa0\u202f][0-9]|−[0-9.,]")

Rows = Sequence[int]  # Row numbers from 0, as a range or an array.
T = TypeVar("T", int, float)


def take(values: "array[T]", rows: Rows) -> "array[T]":
    """Return the values at these rows."""
    if isinstance(rows, range):
        return values[rows.start : rows.stop]
    if len(rows) < MANY_ROWS:
        return array(values.typecode, [values[row] for row in rows])
    import numpy as np

    return array(values.typecode, np.asarray(values)[np.asarray(rows)].tobytes())


def _as_json(block: str, decoder: msgspec.json.Decoder[list[T]]) -> list[T]:
    """Parse a block several times quicker than `float` can. Return [] unless all cells are JSON numbers."""
    try:
        return [] if "," in block else decoder.decode(f"[{block.replace(CELL_SEPARATOR, ',')}]")
    except msgspec.DecodeError:
        return []


class CsvColumn:
    """The cells under one heading."""

    def __init__(self, heading: str, separator: str, blocks: list[str], block_sizes: list[int]) -> None:
        self.heading = heading
        self.separator = separator  # The file's separator, which tells us what a comma in a number means.
        self.blocks = blocks
        self.block_sizes = block_sizes  # The number of cells in each block.
        self.name = name_of(heading)
        self.is_index = is_index(self.name)
        self._starts = [0, *accumulate(block_sizes)]

    def __len__(self) -> int:
        return self._starts[-1]

    def batches(self) -> Iterator[list[str]]:
        """Yield the cells of one block at a time."""
        return (block.split(CELL_SEPARATOR) for block in self.blocks)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.batches())

    def __getitem__(self, row: int) -> str:
        block = bisect_right(self._starts, row) - 1
        place = row - self._starts[block]
        return self.blocks[block].split(CELL_SEPARATOR, place + 1)[place]

    def cells(self, rows: Rows) -> list[str]:
        if isinstance(rows, range) and len(rows) == len(self):
            return list(self)
        if len(rows) <= _FEW_CELLS < len(self):
            return [self[row] for row in rows]
        cells = list(self)
        return [cells[row] for row in rows]

    def has_same_cells(self, other: "CsvColumn") -> bool:
        return self[0] == other[0] and CELL_SEPARATOR.join(self.blocks) == CELL_SEPARATOR.join(other.blocks)

    @property
    def distinct(self) -> list[str]:
        """The different cells, in the order in which they first occur."""
        return self._coded[0]

    @property
    def codes(self) -> "array[int]":
        """For each row, the place of its cell in `distinct`."""
        return self._coded[1]

    @cached_property
    def _coded(self) -> "tuple[list[str], array[int]]":
        places: defaultdict[str, int] = defaultdict(count().__next__)  # A new cell gets the next number.
        codes = array("I")
        for batch in self.batches():
            codes.fromlist(list(map(places.__getitem__, batch)))
        return list(places), codes

    @cached_property
    def decimal_comma(self) -> bool:
        """True if the column writes decimals with a comma.

        Between semicolons any comma is decimal. Elsewhere we need a cell in which it cannot mark thousands.
        """
        cells = (cell[0] for block in self.blocks if "," in block for cell in _WITH_COMMA.finditer(block))
        return any(self.separator == ";" or not _MAYBE_GROUPED_BY_COMMA.fullmatch(cell) for cell in cells)

    @cached_property
    def numbers(self) -> "array[float]":
        """Each cell's number. It is NaN for a word, and for an unclear `1.234` among decimal commas."""
        numbers = array("d")
        for block in self.blocks:
            if self.decimal_comma:
                block = block if self.separator == "," else _MAYBE_GROUPED_BY_POINT.sub("", block)
                block = block.replace(",", ".")
            numbers.fromlist(_as_json(block, _FLOATS) or list(map(to_number, block.split(CELL_SEPARATOR))))
        return numbers

    def number_warnings(self, rows: Rows | None = None) -> list[str]:
        """What a strict reader would refuse in the numbers of these rows, or of all rows."""
        blocks = self.blocks if rows is None else [CELL_SEPARATOR.join(self.cells(rows))]
        warnings = []
        if self.decimal_comma and any("," in block for block in blocks):
            warnings.append("it has decimal commas")
        if any(_SPACE_OR_MINUS.search(block) for block in blocks if " " in block or not block.isascii()):
            warnings.append("it has spaces or a typographic minus in numbers")
        return warnings

    def whole_numbers(self) -> "array[int] | None":
        """Return the cells as integers, or None unless all of them are written in digits alone."""
        numbers = array("q")
        for block in self.blocks:
            batch = [] if "-" in block else _as_json(block, _INTEGERS)
            if not batch:
                return None
            try:
                numbers.fromlist(batch)
            except OverflowError:
                return None
        return numbers


class CsvTable:
    """The rows under a header. Blank rows are left out, and spaces around cells are removed."""

    def __init__(self, document: Document, header: CsvHeader) -> None:
        self.name = document.name
        self.header = header
        self.format_warnings = dict.fromkeys(document.format_warnings)  # The keys serve as an ordered set.
        self.overfull_lines: list[int] = []  # These have more cells than the header.
        if header.has_title:
            self.warn("it has lines above its header")
        if header.separator not in (",", ""):
            self.warn(f"its cells are separated by {SEPARATORS[header.separator]}")
        self._separator = header.separator or CELL_SEPARATOR
        self._width = len(header.headings)
        # `_add_plain` deletes these bytes from a block, to leave only separators, newlines and quotes.
        self._content_bytes = bytes(range(256)).translate(None, f'{self._separator}\n"`'.encode())
        self._blocks: list[list[str]] = [[] for _ in header.headings]
        self._places_with_empty_cells: set[int] = set()
        self._block_sizes: list[int] = []
        self._row_count = 0
        self._lines_read = header.line
        # For each stretch of rows on consecutive lines, we keep its first row and that row's line.
        self._stretch_rows = array("I")
        self._stretch_lines = array("I")
        self._read(document.text)
        self.columns = [
            CsvColumn(heading, header.separator, blocks, self._block_sizes)
            for heading, blocks in zip(header.headings, self._blocks, strict=True)
        ]
        self._by_name: dict[str, list[CsvColumn]] = {}
        for column in self.columns:
            self._by_name.setdefault(column.name, []).append(column)

    def __len__(self) -> int:
        return self._row_count

    def warn(self, *clauses: str) -> None:
        """Record something that we can read, but that a strict reader such as Kaggle's may refuse."""
        self.format_warnings.update(dict.fromkeys(clauses))

    def line(self, row: int) -> int:
        """The line on which a row starts."""
        stretch = bisect_right(self._stretch_rows, row) - 1
        return self._stretch_lines[stretch] + row - self._stretch_rows[stretch]

    def find(self, *names: str) -> CsvColumn | None:
        """The column with the first of these headings that the table has, in any letter case."""
        for name in map(name_of, names):
            columns = self._by_name.get(name, [])
            if len(columns) > 1:  # The headings may differ in case, as the classes `a` and `A` do.
                columns = [column for column in columns if column.heading in names] or columns
            if len(columns) > 1:
                raise UserError(f"{self.name} has more than one column named {quote(name)}; keep one.")
            if columns:
                return columns[0]
        return None

    def column(self, *names: str) -> CsvColumn:
        """Like `find`, but raise a UserError if the table has no such column."""
        column = self.find(*names)
        if column is None:
            raise self.missing_column_error(names[0])
        return column

    def missing_column_error(self, name: str) -> UserError:
        header = f"its header, on line {self.header.line}, is {quote(list_names(self.header.headings))}"
        return UserError(f"{self.name} has no column named {quote(name)}; {header}.")

    def has_empty_cells(self, column: CsvColumn) -> bool:
        return self.columns.index(column) in self._places_with_empty_cells

    def filled(self, *names: str) -> CsvColumn:
        """Like `column`, but also raise a UserError if one of the cells is empty."""
        column = self.column(*names)
        if self.has_empty_cells(column):
            empty = [row for row, cell in enumerate(column) if not cell]
            self.refuse(empty, f"the {column.heading} is empty")
        return column

    def refuse(self, rows: Rows, reason: str) -> None:
        """Raise a UserError that names the lines of these rows, if there are any."""
        self._refuse_lines([self.line(row) for row in rows], reason)

    def refuse_overfull(self) -> None:
        reason = "more cells than the header; put a text with a separator in double quotes"
        self._refuse_lines(self.overfull_lines, reason)

    def _refuse_lines(self, lines: list[int], reason: str) -> None:
        if lines:
            noun = "lines" if len(lines) > 1 else "line"
            raise UserError(f"{self.name}, {noun} {list_names(list(map(str, lines)))}: {reason}.")

    def _read(self, text: str) -> None:
        size = min(_BLOCK_CHARACTERS_PER_COLUMN * self._width, _MAX_BLOCK_CHARACTERS)
        max_rows = min(MAX_ROWS, MAX_CELLS // self._width)
        start = self.header.end
        header_line = text[text.rfind("\n", 0, start - 1) + 1 : start]
        while start < len(text):
            line_end = text.find("\n", start + size)
            block = text[start:] if line_end < 0 else text[start : line_end + 1]
            # Searching for the header's first character is far quicker, and usually rules a repeat out.
            repeats_header = header_line[0] in block and header_line in block
            if not repeats_header and self._add_plain(block):
                start += len(block)
            else:
                start += self._add_parsed(block, lines_from(text, start + len(block)))
            # Blank lines are no rows, but an endless run of them must stop too.
            if self._row_count > max_rows or self._lines_read > 2 * MAX_ROWS + self.header.line:
                raise UserError(f"{self.name} is over the limit of {max_rows:,} rows.")
        if not self._row_count:
            raise UserError(f"{self.name} has a header and no rows.")

    def _add(self, columns: Iterable[list[str]], row_count: int) -> None:
        for place, cells in enumerate(columns):
            self._blocks[place].append(CELL_SEPARATOR.join(cells))
            if not all(cells):
                self._places_with_empty_cells.add(place)
        self._block_sizes.append(row_count)
        self._row_count += row_count

    def _stripped(self, cells: Sequence[str]) -> list[str]:
        stripped = list(map(str.strip, cells))
        if stripped != list(cells):
            self.warn("it has spaces around cells")
        return stripped

    def _add_plain(self, block: str) -> bool:
        """Split a block all at once. Return False if it has quotes, or a line of another width."""
        separator = self._separator
        width = self._width
        # With its content removed, a plain block is the same separators and newline for every row.
        skeleton = block.encode().translate(None, self._content_bytes)
        row_count = len(skeleton) // width
        if skeleton != f"{separator * (width - 1)}\n".encode() * row_count:
            return False
        cells = block[:-1].replace("\n", separator).split(separator)
        if " " in block or "\t" in block or not block.isascii():
            cells = self._stripped(cells)
        columns = [cells[place::width] for place in range(width)]
        if not any(all(column) for column in columns):  # With a gap in every column, a row may be blank.
            return False
        self._stretch_rows.append(self._row_count)
        self._stretch_lines.append(self._lines_read + 1)
        self._lines_read += row_count
        self._add(columns, row_count)
        return True

    def _add_parsed(self, block: str, following: Iterable[str]) -> int:
        """Parse a block row by row, and return the characters used: a quoted cell may run past it."""
        lines = [f"{line}\n" for line in block[:-1].split("\n")]
        block_lines = len(lines)
        names = self.header.names
        rows: list[list[str]] = []

        def all_lines() -> Iterable[str]:
            yield from islice(lines, block_lines)
            for line in following:
                lines.append(line)
                yield line

        reader = csv.reader(all_lines(), delimiter=self._separator, skipinitialspace=True)
        lines_done = 0
        next_line_of_stretch = -1
        try:
            while lines_done < block_lines:
                row = next(reader)
                line = self._lines_read + lines_done + 1
                if reader.line_num > lines_done + 1:
                    # A stray quote swallows the rows after it, which only the strict parser notices.
                    list(csv.reader(lines[lines_done : reader.line_num], reader.dialect, strict=True))
                lines_done = reader.line_num
                content = "".join(row).strip()
                if content in ("", _FENCE):
                    if content or len(row) > 1:
                        self.warn("it has rows with no content")
                    continue
                if row[0].casefold() == names[0] and list(map(name_of, row[: self._width])) == names:
                    self.warn("it repeats its header")  # Files that were joined end to end do this.
                    continue
                if len(row) > self._width:
                    if "".join(row[self._width :]).strip():
                        self.overfull_lines.append(line)
                    del row[self._width :]
                if line != next_line_of_stretch:
                    self._stretch_rows.append(self._row_count + len(rows))
                    self._stretch_lines.append(line)
                rows.append(row)
                next_line_of_stretch = line + 1
        except csv.Error as error:
            line = self._lines_read + lines_done + 1
            raise UserError(f"{self.name}, line {line}: {error}; is a double quote left open?") from None
        self._lines_read += lines_done
        if rows:
            # One row of full width makes `zip_longest` pad all the others.
            rows[0] += [""] * (self._width - len(rows[0]))
            self._add(map(self._stripped, zip_longest(*rows, fillvalue="")), len(rows))
        return sum(map(len, lines))


def read_table(path: Path, *required: Names, likely: Collection[str] = ()) -> CsvTable:
    """Read one of the user's own files, as opposed to a submission.

    Its header must name each `required` column. If none is required, a `likely` name helps to find it.
    """
    document = read_document(path)

    def is_header(names: list[str]) -> bool:
        if required:
            return all(not set(column).isdisjoint(names) for column in required)
        return begins_with_id(names) or not set(likely).isdisjoint(names)

    table = CsvTable(document, find_header(document, is_header))
    for column in required:
        table.column(*column)
    table.refuse_overfull()
    return table
