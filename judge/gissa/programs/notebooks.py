"""Reading a Jupyter notebook as plain Python: its code cells, without what only IPython understands."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct

ENDING = ".ipynb"

# What can carry a statement over the end of a line, and the line ends themselves.
_TOKEN = re.compile(
    r"""
    \#[^\n]*
    | (?P<long>'''|\"\"\") (?:(?!(?P=long))[^\\]|\\.)*+ (?P=long)?
    | (?P<short>['"]) (?:(?!(?P=short))[^\\\n]|\\.)*+ (?P=short)?
    | \\\n | [][(){}\n]
    """,
    re.VERBOSE | re.DOTALL,
)
_ASSIGNED = r"(?:[\w.,() \[\]]++=[ \t]*+)?"
_TIMED = re.compile(rf"([ \t]*+{_ASSIGNED})%time[ \t]+(?=\S)")
_IPYTHON_ONLY = re.compile(
    rf"""
    (?P<indent>[ \t]*+)
    (?: {_ASSIGNED}(?:%[A-Za-z%]|!(?!=))             # a magic or a shell line
      | \? | [\w.]++\?\??[ \t]*(?=\n)                # a request for help
      | (?:pip3?|conda)[ \t]+(?:un)?install\b        # magics that IPython takes without their sign
      | (?:ls|pwd)[ \t]*(?=\n) | cd[ \t]+[\w~]
      | get_ipython\(\)\.(?:system|run_line_magic)\( # as an exported notebook has them
    ) (?:\\\n(?!\Z)|[^\n])*+\n
    """,
    re.VERBOSE,
)
_CELL_MAGIC = re.compile(r"\s*(%%(\w+)[^\n]*)")
_RUN_THEIR_CELL = ("time", "capture", "prun")
# Jupyter writes these in some outputs, though JSON lacks them. At the end of a line, they are in no string.
_NOT_A_NUMBER = re.compile(r"(?:NaN|-?Infinity)(?=,?\r?\n)")
_MOST_CODE = 4 << 20  # characters
_MOST_CELLS = 10_000
_LONGEST_QUOTE = 60


class NotANotebook(Exception):
    """The message completes a sentence about the file."""


class Cell(NamedTuple):
    number: int  # from the top, counting cells of every kind
    code: str  # with each line where it was
    skipped: list[str]


class _StoredCell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _Kernel(Struct):
    language: str = "python"


class _Metadata(Struct):
    kernelspec: _Kernel | None = None


class _Stored(Struct):
    cells: list[_StoredCell]
    metadata: _Metadata | None = None


def is_notebook(name: str) -> bool:
    return name.lower().endswith(ENDING)


def _sources(content: bytes) -> Iterator[tuple[int, str]]:
    try:
        text = content.decode(json.detect_encoding(content))
        if text.count('"cell_type"') > _MOST_CELLS:  # before they are built
            raise NotANotebook(f"has over {_MOST_CELLS:,} cells")
        text = _NOT_A_NUMBER.sub("null", text)
        stored = msgspec.json.decode(text, type=_Stored)  # which builds nothing of the outputs
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise NotANotebook(f"is no notebook of format 4 ({error}); save it again from Jupyter") from None
    kernel = stored.metadata and stored.metadata.kernelspec
    if kernel and not kernel.language.lower().startswith("python"):
        raise NotANotebook(f"is a notebook in {kernel.language[:_LONGEST_QUOTE]!r}, and not in Python")
    for number, cell in enumerate(stored.cells, 1):
        if cell.cell_type == "code":
            yield number, "".join(cell.source)


def _end_of_statement(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        elif token[0] == "\n" and depth <= 0:
            return token.end()
    return len(text)


def _as_python(number: int, source: str) -> Cell:
    text = source.replace("\r\n", "\n") + "\n"
    skipped = []
    while magic := _CELL_MAGIC.match(text):
        if magic[2] not in _RUN_THEIR_CELL:
            return Cell(number, "", [f"{magic[1]} and its whole cell"])
        skipped.append(magic[1])
        text = text[: magic.start(1)] + text[magic.end(1) :]
        if len(skipped) == len(_RUN_THEIR_CELL):
            break
    text = textwrap.dedent(text)
    statements, position = [], 0
    while position < len(text):
        if timed := _TIMED.match(text, position):
            skipped.append("%time")
            statements.append(timed[1])
            position = timed.end()
        if line := _IPYTHON_ONLY.match(text, position):
            skipped.append(line[0].strip())
            is_whole_statement = line["indent"] or timed
            statements.append(
                line["indent"] + ("pass" if is_whole_statement else "") + "\n" * line[0].count("\n")
            )
            position = line.end()
        else:
            end = _end_of_statement(text, position)
            statements.append(text[position:end])
            position = end
    return Cell(number, "".join(statements), skipped)


def read_cells(content: bytes) -> list[Cell]:
    """Raises NotANotebook."""
    sources = list(_sources(content))
    if sum(len(source) for _, source in sources) > _MOST_CODE:
        raise NotANotebook(f"has over {_MOST_CODE:,} characters of code; keep data in files of its own")
    return [_as_python(number, source) for number, source in sources]


def python_of(name: str, content: bytes) -> bytes:
    """A notebook's code as one text, and any other file as it is."""
    if is_notebook(name):
        with suppress(NotANotebook):
            return "".join(cell.code for cell in read_cells(content)).encode()
    return content


def counted_size(name: str, content: bytes) -> int:
    """Of a notebook, only the code cells count: not its text, nor the outputs that it has stored."""
    if is_notebook(name):
        with suppress(NotANotebook):
            return sum(len(source.encode()) for _, source in _sources(content))
    return len(content)


def source_size(files: Mapping[str, bytes]) -> int:
    """The bytes of a program that count towards a size limit."""
    return sum(counted_size(name, content) for name, content in files.items())


def skipped_lines(cells: list[Cell]) -> list[str]:
    """Each in short, with its cell."""
    return [
        f"{textwrap.shorten(line, _LONGEST_QUOTE, placeholder=' …')} (cell {cell.number})"
        for cell in cells
        for line in cell.skipped
    ]
