"""Plain aligned text. Users' cells pass through here, so that none can steer the terminal."""

from collections.abc import Sequence


def printable(text: str, width: int = 100) -> str:
    """One line of at most `width` characters, with control characters spelled out."""
    text = " ".join(text.split())
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def table(rows: Sequence[Sequence[object]], align: str) -> str:
    """The rows in columns, each aligned by its `<` or `>` in `align`."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True)
        ).rstrip()
        for row in cells
    )
