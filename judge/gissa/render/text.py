"""Views as a terminal shows them."""

from collections.abc import Iterable, Sequence

import click

from gissa.render.terminal import LONGEST_CELL, coloured, printable, styled, table
from gissa.views import Facts, Listing, Matrix, Section, Summary, Table, Text, View, align_label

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
