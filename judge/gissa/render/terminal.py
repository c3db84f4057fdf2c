"""Putting text and tables on a terminal. What a contestant wrote stays text."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from unicodedata import combining, east_asian_width

import click

from gissa.files import display_name
from gissa.views import Badge, Facts, Listing, Matrix, Section, Summary, Table, Text, View, align_label, tone

LONGEST_CELL = 100
_COLOURS = {"good": "green", "near": "yellow", "odd": "magenta", "bad": "red"}


def cut(text: str, longest: int | None) -> str:
    return f"{text[:longest]}..." if longest and len(text) > longest else text


def printable(text: str, longest: int | None = None) -> str:
    """One line, with control characters spelled out, so that none can move the cursor or change colours."""
    if (text := cut(text, longest)).isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in display_name(text))


def shortened(text: str, longest: int = LONGEST_CELL) -> str:
    """A message or a label as one printable line, with its line breaks as spaces."""
    return printable(" ".join(text.split()), longest)


def width(text: str) -> int:
    """In a terminal's columns."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text if not combining(char))


def coloured(verdict: str, text: str | None = None) -> str:
    """`text`, or the verdict itself, in the verdict's colour."""
    return click.style(text or verdict, fg=_COLOURS[tone(verdict)], bold=True) if verdict else text or ""


def styled(value: object, text: str) -> str:
    """The text of a value, coloured if that is a badge."""
    return coloured(value.verdict, text) if isinstance(value, Badge) else text


def table(rows: Sequence[Sequence[object]], align: str = "<", longest: int | None = None) -> list[str]:
    """The first row is the header. Columns align by their `<` or `>` in `align`, further ones right."""
    columns = []
    for place, cells in enumerate(zip(*rows, strict=True)):
        texts = [shortened(str(cell), longest) if longest else printable(str(cell)) for cell in cells]
        widest, left = max(map(width, texts)), align[place : place + 1] == "<"
        column = []
        for cell, text in zip(cells, texts, strict=True):
            gap = " " * (widest - width(text))
            column.append(styled(cell, text) + gap if left else gap + styled(cell, text))
        columns.append(column)
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return [click.style(lines[0], bold=True), *lines[1:]]


def brief_table(rows: Sequence[Sequence[object]], align: str = "<") -> str:
    """A table as one text, for cells that may be long or hold line breaks."""
    return "\n".join(table(rows, align, LONGEST_CELL))


_LONGEST_LISTED_LINE = 240


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _lines(view: View) -> list[str]:
    match view:
        case Table(header, rows, align):
            return table([header, *rows], align, LONGEST_CELL)
        case Matrix(_, counts):
            names, keys = view.headings()
            cells = [[f"{count:,}" if count else "." for count in row] for row in counts]
            named = [[name, *row] for name, row in zip(names, cells, strict=True)]
            return table([["Expected \\ given", *keys], *named], longest=LONGEST_CELL)
        case Text(text):
            return [printable(line.expandtabs(4)) for line in text.split("\n")] if text else []
        case Facts(texts):
            return [printable(align_label(label, text)) for label, text in texts.items()]
        case Listing(lines, title):
            listed = [printable(line.expandtabs(4), _LONGEST_LISTED_LINE) for line in lines]
            return [printable(f"{title}:"), *_indented(listed)] if title else listed
        case Summary(lines):
            return [styled(line, printable(str(line))) for line in lines]
        case Section(title, views):
            body = [line for inner in views for line in _lines(inner)]
            return [coloured(view.verdict, printable(f"{title}:")), *_indented(body)] if body else []
    return []


def as_lines(views: Iterable[View]) -> list[str]:
    """Without colours."""
    return [click.unstyle(line) for view in views for line in _lines(view)]


def as_text(title: str, subtitle: str, views: Iterable[View], notes: Sequence[str], colour: bool) -> str:
    heading = printable(" on ".join(filter(None, (title, subtitle))))
    blocks = [heading, *("\n".join(_lines(view)) for view in views), "\n".join(map(printable, notes))]
    text = "\n\n".join(filter(None, blocks))
    return text if colour else click.unstyle(text)


Progress = Callable[[int, int], None]  # hears, from any thread, how many of how many steps are done
_BAR = 20
_SECONDS_BETWEEN_LINES = 5


def ignore_progress(done: int, total: int) -> None:
    pass


@contextmanager
def show_progress(label: str, quiet: bool = False, unit: str = "cases") -> Iterator[Progress]:
    live = sys.stderr.isatty() and not quiet
    label, shown = printable(label), time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if live:
            filled = _BAR * done // total
            line = f"[{'#' * filled:.<{_BAR}}] {done}/{total} {label}"[
                : shutil.get_terminal_size().columns - 1
            ]
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif not quiet and done and time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            print(f"{label}: {done} of {total} {unit}", file=sys.stderr)

    try:
        if live:
            print(label[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
        yield show
    finally:
        if live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
