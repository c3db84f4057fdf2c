"""How wide a table must be to hold each of its columns. The page's style moves those that do not fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from gissa.render.terminal import cut, width
from gissa.views import VERDICT_NAMES, Badge, Matrix, Meter, Table

WIDTHS = range(12, 181, 2)  # each N that the style has rules for; no frame is as wide as the last

_BROAD = dict.fromkeys("ABCDGHKMNOQRUVWXÅÄÖmw@%#+<=>&", 0.4)
_SLIM = dict.fromkeys("fijlrt.,:;'/()- ", -0.35)
_BEYOND_A_DIGIT = _BROAD | _SLIM


def text_width(text: str) -> float:
    """An estimate."""
    return width(text) + sum(_BEYOND_A_DIGIT.get(char, 0) for char in text)


def ruled(needed: float) -> int:
    """The least of WIDTHS that is enough."""
    return next((step for step in WIDTHS if step >= needed), WIDTHS[-1])


_MOST_ROWS, _MOST_CELLS, _LONGEST_CELL = 5000, 100_000, 500

_NAME, _PROSE = 18, 28  # the least widths of cells that wrap
_LONGEST_NAME = 48  # a column with longer cells is prose, which is the first to move
_LEADING = 2  # so many columns name their row, however long they are
_GAP, _BADGE, _BAR, _NUMBER = 1.5, 2, 10, 5
_MATRIX_CELL, _MATRIX_GAP = 2, 1
_BOLD = 1.05  # the width of a heading, which is smaller but bold
_SMALL = 0.875  # the size of a matrix's text, as in style.css
_LONG_NUMBER = re.compile(r"[+-]?\d[\d,.]{15,}")  # a shorter one fits in any cell


@dataclass(frozen=True)
class Column:
    heading: str
    numeric: bool
    least: float  # its width
    best: float  # more, if its cells wrap
    snug: bool  # whether it takes just its best width, and leaves the rest to others
    has_bars: bool
    needs: int  # the width of table from which it is a column

    @property
    def wraps(self) -> bool:
        return self.best > self.least


@dataclass(frozen=True)
class Layout:
    columns: list[Column]
    rows: list[list[Badge | Meter | str]]
    left_out: int  # rows
    numbered: bool  # whether the first column is a short one, such as a rank, with nothing under it
    needs: int  # to hold every column
    bars_need: int  # and their bars too
    legend: dict[str, Badge]


@dataclass(frozen=True)
class MatrixLayout:
    names: Sequence[str]
    keys: Sequence[str]
    counts: Sequence[Sequence[int]]
    least: float  # the width of the names
    needs: int  # to hold the grid, with keys for names
    names_need: int  # and the names too
    listed: Layout  # the same counts, for where there is no room


def _measure(heading: str, cells: Sequence[Badge | Meter | str], leading: bool) -> tuple[int, int]:
    """The least width of a column, and that at which no cell wraps."""
    widest = max(text_width(str(cell)) + (_BADGE if isinstance(cell, Badge) else 0) for cell in set(cells))
    least = _PROSE if widest > _LONGEST_NAME and not leading else min(widest, _NAME)
    if widest > least:  # Cells wrap, but a number must stay on one line.
        numbers = _LONG_NUMBER.findall(" ".join(map(str, cells)))
        least = max(least, min(max(map(text_width, numbers), default=0), _PROSE))
    longest_word = _BOLD * max(map(text_width, heading.split()), default=0)
    return ceil(max(least, min(longest_word, _NAME))), ceil(widest)


def _legend(rows: list[list[Badge | Meter | str]]) -> dict[str, Badge]:
    """The badges that need explaining, by their meaning."""
    legend = {}
    for badge in dict.fromkeys(cell for row in rows for cell in row if isinstance(cell, Badge)):
        if badge.meaning:
            legend[badge.meaning] = badge
        for code, name in VERDICT_NAMES.items():
            if code in str(badge).split() and not badge.meaning:
                legend[name] = Badge(code)
    return legend


def lay_out(table: Table) -> Layout:
    """The table has at least one row."""
    rows = [
        [cell if isinstance(cell, Badge | Meter) else cut(str(cell), _LONGEST_CELL) for cell in row]
        for row in table.rows[: min(_MOST_ROWS, ceil(_MOST_CELLS / len(table.header)))]
    ]
    cells = list(zip(*rows, strict=True))
    measures = [
        _measure(heading, cells[place], place < _LEADING) for place, heading in enumerate(table.header)
    ]
    numbered = len(cells) > _LEADING and measures[0][1] <= _NUMBER
    columns: dict[int, Column] = {}
    total = 0.0
    for place in sorted(
        range(len(cells)), key=lambda n: (measures[n][0] == _PROSE, table.header[n] in table.minor)
    ):
        least, best = measures[place]
        total += least + _GAP
        has_bars = any(isinstance(cell, Meter) and cell.whole and not cell.limit for cell in cells[place])
        numeric = table.align[place : place + 1] != "<"
        needs = ruled(total) if columns else 0
        snug = least < best <= _LONGEST_NAME or (numbered and not place)
        columns[place] = Column(table.header[place], numeric, least, best, snug, has_bars, needs)
    with_bars = total + sum(_BAR + _GAP for column in columns.values() if column.has_bars)
    ordered = [columns[place] for place in range(len(cells))]
    left_out = len(table.rows) - len(rows)
    return Layout(ordered, rows, left_out, numbered, ruled(total), ruled(with_bars), _legend(rows))


def lay_out_matrix(matrix: Matrix) -> MatrixLayout:
    names, keys = matrix.headings()
    columns = zip(keys, zip(*matrix.counts, strict=True), strict=True)
    grid = sum(
        max(_MATRIX_CELL, text_width(key), len(str(max(counts)))) + _MATRIX_GAP for key, counts in columns
    )
    least = ceil(min(_NAME, max(map(text_width, names))))
    needs, names_need = (ruled((grid + side + _GAP) * _SMALL) for side in (max(map(text_width, keys)), least))
    rows = []
    for own, (label, counts) in enumerate(zip(matrix.labels, matrix.counts, strict=True)):
        others = sorted((n for n in range(len(counts)) if counts[n] and n != own), key=lambda n: -counts[n])
        mistakes = ", ".join(f"{matrix.labels[n]} ({counts[n]:,})" for n in others)
        rows.append([label, f"{counts[own]:,} of {sum(counts):,}", mistakes])
    listed = lay_out(Table(["Expected", "Right", "Taken for"], rows, "<><"))
    return MatrixLayout(names, keys, matrix.counts, least, needs, names_need, listed)
