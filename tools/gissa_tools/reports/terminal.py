"""Putting text and tables on a terminal. What a contestant wrote stays text."""

from collections.abc import Sequence

import click

_COLOURS = {"AC": "green", "ok": "green", "skipped": "yellow", "JE": "magenta", "failed": "red"}
_COLOURS |= dict.fromkeys(("WA", "TLE", "MLE", "OLE", "RTE", "CE"), "red")


def printable(text: str, longest: int | None = None) -> str:
    """One line, with control characters spelled out, so that none can move the cursor or change colours."""
    if longest and len(text) > longest:
        text = f"{text[:longest]}..."
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def coloured(word: str, text: str | None = None) -> str:
    """`text`, or the word itself, in the colour of a verdict."""
    return click.style(text or word, fg=_COLOURS[word], bold=True) if word in _COLOURS else text or word


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """The first row is the header. The first `left` columns align left, and the others right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = [cell.ljust(widths[n]) if n < left else cell.rjust(widths[n]) for n, cell in enumerate(row)]
        lines.append("  ".join(map(coloured, row, padded)).rstrip())
    return [click.style(lines[0], bold=True), *lines[1:]]
