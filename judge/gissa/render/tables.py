"""The layout of tables and confusion matrices on a page of any width.

If a table is too wide for its frame, some columns are hidden, and their cells show on a line under each row
instead. The HTML holds both forms, and a CSS container query picks one by the width of the frame.

The browser sizes the columns and wraps their text. But CSS cannot ask whether a table fits, only whether the
frame is narrower than some number, and a page has no script to measure with. So this file works out that
number for each column, its breakpoint, by counting characters.

All widths are in CSS's unit `ch`, the width of a digit, so they follow the reader's font and its size.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from gissa.render.terminal import cut, is_left_aligned, terminal_width
from gissa.views import VERDICT_NAMES, Badge, Matrix, Meter, Table

PageCell = Badge | Meter | str

# These limits keep a page quick to open.
_MAX_ROWS = 5000
_MAX_CELLS = 100_000
_MAX_CELL_CHARS = 500

# Text may wrap to fit a narrow column. Names wrap to one width, and longer text (prose) to a larger one.
_WRAPPED_NAME_WIDTH = 18
_WRAPPED_PROSE_WIDTH = 28
_MAX_NAME_WIDTH = 48
_NAMING_COLUMNS = 2  # The first columns say which row it is, so they never count as prose.
_MAX_RANK_WIDTH = 5
_LONG_NUMBER = re.compile(r"[+-]?\d[\d,.]{15,}")  # A shorter number fits in a column of wrapped names.
_WIDE_LETTER = re.compile(r"[A-ZÀ-Þmw]")
_EXTRA_WIDTH_OF_WIDE_LETTER = 0.4

# These repeat sizes that style.css sets.
_CELL_PADDING = 1.5
_BADGE_PADDING = 2
_BAR_WIDTH = 10
_MIN_MATRIX_CELL_WIDTH = 2
_MATRIX_CELL_PADDING = 1
_MATRIX_FONT_SCALE = 0.875


@dataclass
class ColumnLayout:
    heading: str
    right_aligned: bool
    has_bars: bool  # True if the column's meters get bars, in a further column beside it.
    is_prose: bool
    full_width: int  # The width at which no cell wraps.
    min_width: int
    preferred_width: int | None = None  # With None, the column takes a share of any spare room.
    breakpoint: int = 0  # In a narrower frame, the column's cells move under their rows.

    @property
    def css_classes(self) -> str:
        classes = f"from-{self.breakpoint}"
        if self.right_aligned:
            classes += " right"
        if self.full_width > self.min_width:
            classes += " wraps"
        return classes


@dataclass(frozen=True)
class TableLayout:
    columns: list[ColumnLayout]
    rows: list[list[PageCell]]
    rows_left_out: int
    starts_with_rank: bool  # True if the first column is as short as a rank. Moved cells start after it.
    legend: dict[str, Badge]  # The badges that need explaining, by their meaning.
    breakpoint: int  # From this width on, no cell is moved.
    bars_breakpoint: int  # From this width on, there is room for the bars too.


@dataclass(frozen=True)
class MatrixLayout:
    """A confusion matrix in three forms: a grid, a grid with short row headings and a legend, and a list."""

    row_headings: Sequence[str]
    column_headings: Sequence[str]  # These also serve as the short row headings.
    counts: Sequence[Sequence[int]]
    min_heading_width: int
    headings_breakpoint: int  # In a narrower frame, the rows get their short headings.
    grid_breakpoint: int  # In a narrower frame, the list replaces the grid.
    as_list: TableLayout


def _text_width(text: str) -> float:
    """Estimate a text's width. Most characters are no wider than a digit, but capitals, m and w are."""
    return terminal_width(text) + _EXTRA_WIDTH_OF_WIDE_LETTER * len(_WIDE_LETTER.findall(text))


def lay_out_table(table: Table) -> TableLayout:
    """Lay out a table that has at least one row."""
    max_rows = min(_MAX_ROWS, ceil(_MAX_CELLS / len(table.header)))
    rows = [[_to_page_cell(cell) for cell in row] for row in table.rows[:max_rows]]
    columns = [_measure_column(table, index, cells) for index, cells in enumerate(zip(*rows, strict=True))]

    starts_with_rank = len(columns) > _NAMING_COLUMNS and columns[0].full_width <= _MAX_RANK_WIDTH
    if starts_with_rank:
        columns[0].preferred_width = columns[0].full_width

    # A column shows if there is room for it and for all that matter more. The first of them always shows.
    by_importance = sorted(columns, key=lambda column: (column.is_prose, column.heading in table.minor))
    table_width = 0.0
    for column in by_importance:
        table_width += column.min_width + _CELL_PADDING
        column.breakpoint = ceil(table_width)
    by_importance[0].breakpoint = 0

    bars_width = sum(_BAR_WIDTH + _CELL_PADDING for column in columns if column.has_bars)
    return TableLayout(
        columns=columns,
        rows=rows,
        rows_left_out=len(table.rows) - len(rows),
        starts_with_rank=starts_with_rank,
        legend=_legend(rows),
        breakpoint=ceil(table_width),
        bars_breakpoint=ceil(table_width + bars_width),
    )


def _to_page_cell(cell: object) -> PageCell:
    return cell if isinstance(cell, Badge | Meter) else cut(str(cell), _MAX_CELL_CHARS)


def _cell_width(cell: PageCell) -> float:
    return _text_width(str(cell)) + (_BADGE_PADDING if isinstance(cell, Badge) else 0)


def _measure_column(table: Table, index: int, cells: Sequence[PageCell]) -> ColumnLayout:
    heading = table.header[index]
    full_width = ceil(max(map(_cell_width, set(cells))))
    is_prose = full_width > _MAX_NAME_WIDTH and index >= _NAMING_COLUMNS

    # Text may wrap, but neither inside a number nor inside a word of the heading, unless that is very long.
    numbers = _LONG_NUMBER.findall(" ".join(map(str, cells)))
    number_width = max(map(len, numbers), default=0)
    heading_word_width = ceil(max(map(_text_width, heading.split()), default=0))
    min_width = max(
        min(full_width, _WRAPPED_PROSE_WIDTH if is_prose else _WRAPPED_NAME_WIDTH),
        min(number_width, _WRAPPED_PROSE_WIDTH),
        min(heading_word_width, _WRAPPED_NAME_WIDTH),
    )

    has_wrapping_names = min_width < full_width <= _MAX_NAME_WIDTH
    return ColumnLayout(
        heading=heading,
        right_aligned=not is_left_aligned(table.align, index),
        has_bars=any(isinstance(cell, Meter) and cell.whole and not cell.limit for cell in cells),
        is_prose=is_prose,
        full_width=full_width,
        min_width=min_width,
        preferred_width=full_width if has_wrapping_names else None,
    )


def _legend(rows: list[list[PageCell]]) -> dict[str, Badge]:
    badges = dict.fromkeys(cell for row in rows for cell in row if isinstance(cell, Badge))
    legend = {}
    for badge in badges:
        if badge.meaning:
            legend[badge.meaning] = badge
            continue
        for verdict, name in VERDICT_NAMES.items():
            if verdict in str(badge).split():
                legend[name] = Badge(verdict)
    return legend


def lay_out_matrix(matrix: Matrix) -> MatrixLayout:
    """Lay out a confusion matrix that has at least one class."""
    row_headings, column_headings = matrix.headings()
    grid_width = 0.0
    for heading, counts in zip(column_headings, zip(*matrix.counts, strict=True), strict=True):
        count_width = len(str(max(counts)))
        grid_width += max(_MIN_MATRIX_CELL_WIDTH, _text_width(heading), count_width) + _MATRIX_CELL_PADDING

    heading_width = min(ceil(max(map(_text_width, row_headings))), _WRAPPED_NAME_WIDTH)
    short_heading_width = max(map(_text_width, column_headings))
    return MatrixLayout(
        row_headings=row_headings,
        column_headings=column_headings,
        counts=matrix.counts,
        min_heading_width=heading_width,
        headings_breakpoint=ceil((heading_width + _CELL_PADDING + grid_width) * _MATRIX_FONT_SCALE),
        grid_breakpoint=ceil((short_heading_width + _CELL_PADDING + grid_width) * _MATRIX_FONT_SCALE),
        as_list=lay_out_table(_matrix_as_list(matrix)),
    )


def _matrix_as_list(matrix: Matrix) -> Table:
    """Return a table with a row for each class, which lists what the class was taken for, commonest first."""
    rows = []
    for expected, counts in enumerate(matrix.counts):
        mistakes = [predicted for predicted, count in enumerate(counts) if count and predicted != expected]
        mistakes.sort(key=lambda predicted: counts[predicted], reverse=True)
        taken_for = ", ".join(f"{matrix.labels[predicted]} ({counts[predicted]:,})" for predicted in mistakes)
        rows.append([matrix.labels[expected], f"{counts[expected]:,} of {sum(counts):,}", taken_for])
    return Table(["Expected", "Right", "Taken for"], rows, "<><")
