"""Text for a terminal: reports, tables and progress.

`as_text` turns a whole report into text. Commands also use the parts below it directly. Anything that a
student may have written goes through `printable`, so that it cannot move the cursor or change the colours.
"""

import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from unicodedata import combining, east_asian_width

import click

from gissa.files import display_name
from gissa.views import Badge, Facts, Listing, Matrix, Section, Summary, Table, Text, View, align_label, tone

# Takes the number of steps that are done and the number of all steps. Any thread may call it.
Progress = Callable[[int, int], None]

_MAX_CELL_CHARS = 100
_MAX_LISTING_LINE_CHARS = 240
_TAB_SIZE = 4
_COLOURS = {"good": "green", "near": "yellow", "odd": "magenta", "bad": "red"}

_PROGRESS_BAR_CHARS = 20
_SECONDS_BETWEEN_PROGRESS_LINES = 5
_ERASE_LINE = "\r\x1b[K"


# Reports


def as_text(title: str, subtitle: str, views: Iterable[View], notes: Sequence[str], colour: bool) -> str:
    """Return a report as text, with an empty line between its heading, each of its views, and its notes."""
    heading = f"{title} on {subtitle}" if title and subtitle else title or subtitle
    paragraphs = [printable(heading)]
    paragraphs += ["\n".join(_view_lines(view)) for view in views]
    paragraphs.append("\n".join(printable(note) for note in notes))
    text = "\n\n".join(paragraph for paragraph in paragraphs if paragraph)
    return text if colour else click.unstyle(text)


def as_lines(views: Iterable[View]) -> list[str]:
    """Return the lines of some views, without colours."""
    return [click.unstyle(line) for view in views for line in _view_lines(view)]


def _view_lines(view: View) -> list[str]:
    match view:
        case Table():
            return table([view.header, *view.rows], view.align, _MAX_CELL_CHARS)
        case Matrix():
            return _matrix_lines(view)
        case Text(text) if text:
            return [printable(line.expandtabs(_TAB_SIZE)) for line in text.split("\n")]
        case Facts():
            return [printable(align_label(label, text)) for label, text in view.texts.items()]
        case Listing():
            lines = [printable(line.expandtabs(_TAB_SIZE), _MAX_LISTING_LINE_CHARS) for line in view.lines]
            return _under_title(view.title, lines) if view.title else lines
        case Summary():
            return [_colour_if_badge(line, printable(str(line))) for line in view.lines]
        case Section():
            lines = [line for inner_view in view.views for line in _view_lines(inner_view)]
            return _under_title(view.title, lines, view.verdict) if lines else []
        case _:  # A chart, or an empty text.
            return []


def _under_title(title: str, lines: list[str], verdict: str = "") -> list[str]:
    return [coloured(verdict, printable(f"{title}:")), *(f"  {line}" for line in lines)]


def _matrix_lines(matrix: Matrix) -> list[str]:
    row_headings, column_headings = matrix.headings()
    rows = [["Expected \\ given", *column_headings]]
    for heading, counts in zip(row_headings, matrix.counts, strict=True):
        cells = [f"{count:,}" if count else "." for count in counts]
        rows.append([heading, *cells])
    return table(rows, max_chars=_MAX_CELL_CHARS)


# Tables


def table(rows: Sequence[Sequence[object]], align: str = "<", max_chars: int | None = None) -> list[str]:
    """Return the lines of a table whose first row is the header.

    `align` is as in `Table`. With `max_chars`, each cell is `shortened` to that length.
    """
    columns = [
        _pad_column(cells, is_left_aligned(align, index), max_chars)
        for index, cells in enumerate(zip(*rows, strict=True))
    ]
    header, *body = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    return [click.style(header, bold=True), *body]


def brief_table(rows: Sequence[Sequence[object]], align: str = "<") -> str:
    """Return a table as one text, with cells that are long or hold line breaks `shortened`."""
    return "\n".join(table(rows, align, _MAX_CELL_CHARS))


def is_left_aligned(align: str, column: int) -> bool:
    return column < len(align) and align[column] == "<"


def _pad_column(cells: Sequence[object], left_aligned: bool, max_chars: int | None) -> list[str]:
    """Return the texts of a column's cells, padded with spaces to the same width."""
    texts = [shortened(str(cell), max_chars) if max_chars else printable(str(cell)) for cell in cells]
    column_width = max(map(terminal_width, texts))
    padded = []
    for cell, text in zip(cells, texts, strict=True):
        padding = " " * (column_width - terminal_width(text))
        shown = _colour_if_badge(cell, text)
        padded.append(shown + padding if left_aligned else padding + shown)
    return padded


# Single lines


def printable(text: str, max_chars: int | None = None) -> str:
    r"""Return text as one line that is safe to print, with control characters spelled out, as in `\x1b`."""
    text = cut(text, max_chars)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char).strip("'") for char in display_name(text))


def shortened(text: str, max_chars: int = _MAX_CELL_CHARS) -> str:
    """Return a message or a label as one short printable line, with spaces in place of its line breaks."""
    return printable(" ".join(text.split()), max_chars)


def cut(text: str, max_chars: int | None) -> str:
    """Replace whatever follows the first `max_chars` characters with three dots."""
    return f"{text[:max_chars]}..." if max_chars and len(text) > max_chars else text


def terminal_width(text: str) -> int:
    """Return how many columns a text fills. A Chinese character fills two, and a combining accent none."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(char) in ("W", "F") else 1 for char in text if not combining(char))


def coloured(verdict: str, text: str | None = None) -> str:
    """Return `text`, or else the verdict itself, in the verdict's colour. An empty verdict has no colour."""
    text = text or verdict
    return click.style(text, fg=_COLOURS[tone(verdict)], bold=True) if verdict else text


def _colour_if_badge(value: object, text: str) -> str:
    return coloured(value.verdict, text) if isinstance(value, Badge) else text


# Progress


def ignore_progress(done: int, total: int) -> None:
    """The Progress that shows nothing."""


@contextmanager
def show_progress(label: str, quiet: bool = False, unit: str = "cases") -> Iterator[Progress]:
    """Yield a Progress that writes to stderr: a bar on a terminal, and elsewhere a line now and then."""
    label = printable(label)
    last_line_time = time.monotonic()

    def draw_bar(done: int, total: int) -> None:
        filled = "#" * (_PROGRESS_BAR_CHARS * done // total)
        _replace_line(f"[{filled.ljust(_PROGRESS_BAR_CHARS, '.')}] {done}/{total} {label}")

    def print_line(done: int, total: int) -> None:
        nonlocal last_line_time
        if done and time.monotonic() - last_line_time > _SECONDS_BETWEEN_PROGRESS_LINES:
            last_line_time = time.monotonic()
            print(f"{label}: {done} of {total} {unit}", file=sys.stderr)

    if quiet:
        yield ignore_progress
    elif not sys.stderr.isatty():
        yield print_line
    else:
        try:
            _replace_line(label)
            yield draw_bar
        finally:
            _replace_line("")


def _replace_line(text: str) -> None:
    """Overwrite the terminal's current line. The text is cut to fit, since a wrapped line stays behind."""
    max_chars = shutil.get_terminal_size().columns - 1
    print(_ERASE_LINE + text[:max_chars], end="", file=sys.stderr, flush=True)
