"""Reading a Jupyter notebook, as it is or as plain Python.

A notebook's code cells may hold lines that only IPython understands: *magics*, such as `%matplotlib inline`,
and shell lines, such as `!pip install`. A prediction task gives IPython the cells from `read_sources`. A
package allows no processes and may run on PyPy, so for it `read_cells` gives the cells without those lines,
and `notebook_script` makes a script that runs them.
"""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct

from gissa.programs import inside

ENDING = ".ipynb"

# This matches comments, strings, brackets and line ends, which together decide where a statement ends.
_TOKEN = re.compile(
    r"""
    \#[^\n]*
    | (?P<long>'''|\"\"\") (?:(?!(?P=long))[^\\]|\\.)*+ (?P=long)?
    | (?P<short>['"]) (?:(?!(?P=short))[^\\\n]|\\.)*+ (?P=short)?
    | \\\n | [][(){}\n]
    """,
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = r"(?:[\w.,() \[\]]++=[ \t]*+)?"  # This is an optional `name =` before a magic.
_TIME_MAGIC = re.compile(rf"(?P<before>[ \t]*+{_ASSIGNMENT})%time[ \t]+(?=\S)")
_IPYTHON_ONLY_LINE = re.compile(
    rf"""
    (?P<indent>[ \t]*+)
    (?: {_ASSIGNMENT}(?:%[A-Za-z%]|!(?!=))             # a magic or a shell line
      | \? | [\w.]++\?\??[ \t]*(?=\n)                # a request for help
      | (?:pip3?|conda)[ \t]+(?:un)?install\b        # magics that IPython takes without their sign
      | (?:ls|pwd)[ \t]*(?=\n) | cd[ \t]+[\w~]
      | get_ipython\(\)\.(?:system|run_line_magic)\( # as an exported notebook has them
    ) (?:\\\n(?!\Z)|[^\n])*+\n
    """,
    re.VERBOSE,
)
_CELL_MAGIC = re.compile(r"\s*(?P<line>%%(?P<name>\w+)[^\n]*)")
_MAGICS_THAT_RUN_THEIR_CELL = ("time", "capture", "prun")
# Jupyter writes these values in some outputs, although JSON lacks them. A JSON string cannot span lines, so a
# match at the end of a line is never inside one.
_NOT_A_NUMBER = re.compile(r"(?:NaN|-?Infinity)(?=,?\r?\n)")
_MAX_CODE_CHARACTERS = 4 << 20
_MAX_CELLS = 10_000
_MAX_QUOTE_LENGTH = 60
_MAX_SKIPPED_LINES_SHOWN = 8


class NotANotebook(Exception):
    """A file cannot be read as a notebook. The message completes a sentence that starts with its name."""


class CodeCell(NamedTuple):
    """A code cell as plain Python."""

    number: int  # Cells of every kind are counted, from 1.
    code: str
    skipped: list[str]  # These are the magics and shell lines that were removed.


class _StoredCell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _StoredKernel(Struct):
    language: str = "python"


class _StoredMetadata(Struct):
    kernelspec: _StoredKernel | None = None


class _StoredNotebook(Struct):
    cells: list[_StoredCell]
    metadata: _StoredMetadata | None = None


def is_notebook(name: str) -> bool:
    return name.lower().endswith(ENDING)


def parse_notebook(content: bytes) -> _StoredNotebook:
    """Return a notebook in any language, without the outputs of its cells. Raises NotANotebook."""
    try:
        text = content.decode(json.detect_encoding(content))
        if text.count('"cell_type"') > _MAX_CELLS:  # We count before parsing, to save memory.
            raise NotANotebook(f"has over {_MAX_CELLS:,} cells")
        text = _NOT_A_NUMBER.sub("null", text)
        return msgspec.json.decode(text, type=_StoredNotebook)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise NotANotebook(f"is no notebook of format 4 ({error}); save it again from Jupyter") from None


def _read_code_cells(content: bytes) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each code cell. Raises NotANotebook."""
    stored = parse_notebook(content)
    kernel = stored.metadata.kernelspec if stored.metadata else None
    if kernel and not kernel.language.lower().startswith("python"):
        raise NotANotebook(f"is a notebook in {kernel.language[:_MAX_QUOTE_LENGTH]!r}, and not in Python")
    for number, cell in enumerate(stored.cells, 1):
        if cell.cell_type == "code":
            yield number, "".join(cell.source)


def _end_of_statement(text: str, start: int) -> int:
    """Return the position after the first line break that is outside all brackets and strings."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        elif token[0] == "\n" and depth <= 0:
            return token.end()
    return len(text)


def _convert_cell(number: int, source: str) -> CodeCell:
    """Remove what only IPython understands from a cell, keeping every other line at its line number."""
    text = source.replace("\r\n", "\n") + "\n"
    skipped = []
    for _ in _MAGICS_THAT_RUN_THEIR_CELL:  # They can be stacked, so there may be one of each.
        magic = _CELL_MAGIC.match(text)
        if not magic:
            break
        if magic["name"] not in _MAGICS_THAT_RUN_THEIR_CELL:
            return CodeCell(number, "", [f"{magic['line']} and its whole cell"])
        skipped.append(magic["line"])
        text = text[: magic.start("line")] + text[magic.end("line") :]

    text = textwrap.dedent(text)
    statements = []
    position = 0
    while position < len(text):
        timed = _TIME_MAGIC.match(text, position)
        if timed:  # The statement after %time still runs.
            skipped.append("%time")
            statements.append(timed["before"])
            position = timed.end()
        line = _IPYTHON_ONLY_LINE.match(text, position)
        if line:
            skipped.append(line[0].strip())
            # The line may have been the only statement of a block, so something has to take its place.
            replacement = "pass" if line["indent"] or timed else ""
            statements.append(line["indent"] + replacement + "\n" * line[0].count("\n"))
            position = line.end()
        else:
            end = _end_of_statement(text, position)
            statements.append(text[position:end])
            position = end
    return CodeCell(number, "".join(statements), skipped)


def read_sources(content: bytes) -> list[tuple[int, str]]:
    """Return the number and the text of each code cell. Raises NotANotebook."""
    sources = list(_read_code_cells(content))
    if sum(len(source) for _, source in sources) > _MAX_CODE_CHARACTERS:
        raise NotANotebook(
            f"has over {_MAX_CODE_CHARACTERS:,} characters of code; keep data in files of its own"
        )
    return sources


def read_cells(content: bytes) -> list[CodeCell]:
    """Return a notebook's code cells as plain Python. Raises NotANotebook."""
    return [_convert_cell(number, source) for number, source in read_sources(content)]


def python_of(name: str, content: bytes) -> bytes:
    """Return a notebook's code as one text, or the content of any other file as it is."""
    if is_notebook(name):
        with suppress(NotANotebook):
            return "".join(cell.code for cell in read_cells(content)).encode()
    return content


def counted_size(name: str, content: bytes) -> int:
    """Return the bytes of a file that count towards a size limit. In a notebook, only code cells count."""
    if is_notebook(name):
        with suppress(NotANotebook):
            return sum(len(source.encode()) for _, source in _read_code_cells(content))
    return len(content)


def source_size(files: Mapping[str, bytes]) -> int:
    """Return the bytes of a whole program that count towards a size limit."""
    return sum(counted_size(name, content) for name, content in files.items())


def notebook_script(name: str, content: bytes) -> tuple[bytes, list[str]]:
    """Return a Python script that runs a notebook, and a note if it skips anything. Raises NotANotebook."""
    cells = read_cells(content)
    numbered_code = [(cell.number, cell.code) for cell in cells if cell.code.strip()]
    script = f"{inside.read_script('notebook_runner.py')}\n\n_run_notebook({numbered_code!r})\n".encode()
    skipped = [
        f"{textwrap.shorten(line, _MAX_QUOTE_LENGTH, placeholder=' …')} (cell {cell.number})"
        for cell in cells
        for line in cell.skipped
    ]
    if not skipped:
        return script, []
    listing = ", ".join(skipped[:_MAX_SKIPPED_LINES_SHOWN])
    if len(skipped) > _MAX_SKIPPED_LINES_SHOWN:
        listing += f" and {len(skipped) - _MAX_SKIPPED_LINES_SHOWN} more"
    return script, [f"Magics and shell lines were skipped in {name}: {listing}."]
