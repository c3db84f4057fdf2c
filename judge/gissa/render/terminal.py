"""Putting text and tables on a terminal. What a contestant wrote stays text."""

from collections.abc import Sequence
from unicodedata import combining, east_asian_width

import click

from gissa.files import display_name
from gissa.views import Badge, tone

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
