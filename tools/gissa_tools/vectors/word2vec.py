"""Streams the two word2vec formats, which list one vector for each key.

Both begin with a header line, `WORDS DIMENSIONS`. In the text format, which fastText calls .vec, each further
line is a key and its numbers. GloVe writes the same without the header. In the binary format, each key is
followed by a space and its numbers as float32.
"""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from gissa_tools.vectors.rows import MAX_KEY_BYTES, RowCollector
from gissa_tools.vectors.streams import BUFFER_BYTES, MAX_LINE_BYTES, DamagedVectors
from gissa_tools.vectors.table import MIN_DIMENSIONS

FLOAT32_BYTES = 4
_HEADER = re.compile(rb"\s*(\d{1,12})\s+(\d{1,12})\s*")
# A header that is soon followed by four control characters, which raw floats contain and text does not.
_BINARY_START = re.compile(rb"\d+ \d+ ?\r?\n(?:[^\0-\x08]{0,512}[\0-\x08]){4}")
# Blank lines cost time and compress to nothing, so a file may have only this many, and a few for each key.
_MAX_EXTRA_BLANK_LINES = 1000
_MAX_LINES_PER_KEY = 4
_MAX_QUOTED_BYTES = 30


def is_binary(start: bytes) -> bool:
    """True if a file that starts with these bytes is in the binary format."""
    return _BINARY_START.match(start) is not None


def read_text(lines: Iterator[bytes], words: Sequence[str], origin: str) -> RowCollector:
    """Collect the vectors of `words` from the text format, and check every line on the way."""
    numbered_lines: Iterator[tuple[int, bytes]] = enumerate(lines, 1)
    first_number, first_line = _skip_blank_lines(numbered_lines)
    header = _HEADER.fullmatch(first_line)
    if header:
        promised_count, dimensions = map(int, header.groups())
    else:
        promised_count = None
        dimensions = _count_dimensions(first_line, f"{origin}, line {first_number}")
        numbered_lines = chain([(first_number, first_line)], numbered_lines)

    collector = RowCollector(words, dimensions, origin)
    key_count = _collect_lines(numbered_lines, collector, origin)
    if promised_count is not None and promised_count != key_count:
        raise DamagedVectors(
            f"{origin} has {key_count:,} words, but its first line says {promised_count:,}."
            " Get the whole file again; if you changed it on purpose, remove that line."
        )
    return collector


def _skip_blank_lines(numbered_lines: Iterator[tuple[int, bytes]]) -> tuple[int, bytes]:
    """Return the first line that is not blank, or an empty line 1 if the file does not begin with any."""
    for number, line in islice(numbered_lines, _MAX_EXTRA_BLANK_LINES):
        if line.strip():
            return number, line
    return 1, b""


def _count_dimensions(first_line: bytes, place: str) -> int:
    """Return the number of dimensions of a file that has no header."""
    numbers = first_line.split()[1:]
    if len(numbers) < MIN_DIMENSIONS or not all(map(_is_number, numbers[:MIN_DIMENSIONS])):
        raise DamagedVectors(
            f"{place}: {_quote(first_line)} is neither a header `WORDS DIMENSIONS` nor a word"
            " and its numbers, separated by spaces. Is this a file of vectors?"
        )
    return len(numbers)


def _collect_lines(numbered_lines: Iterator[tuple[int, bytes]], collector: RowCollector, origin: str) -> int:
    """Offer the wanted vectors to the collector, and return how many keys the lines hold."""
    wanted_keys = collector.wanted_keys
    dimensions = collector.dimensions
    key_count = 0
    for number, line in numbered_lines:
        # Parsing numbers is nearly all the cost. So an unwanted line is skipped if it has the right number
        # of spaces and lacks the letter n, which both nan and inf contain. Any other line is parsed.
        # This runs for millions of lines, which is why it is not a function.
        key_end = line.find(b" ")
        if (
            key_end > 0
            and line[:key_end] not in wanted_keys
            and line.count(b" ") - line.endswith((b" \n", b" \r\n", b" ")) == dimensions
            and line.find(b"n", key_end) < 0
            and line.find(b"N", key_end) < 0
        ):
            key_count += 1
            continue

        if len(line) >= MAX_LINE_BYTES:
            raise DamagedVectors(f"{origin}, line {number} is over the limit of {MAX_LINE_BYTES:,} bytes.")
        fields = line.split()
        if not fields:
            if number > _MAX_LINES_PER_KEY * key_count + _MAX_EXTRA_BLANK_LINES:
                raise DamagedVectors(f"{origin} is nearly all blank lines, up to line {number:,}.")
            continue
        key_count += 1
        is_key_white_space = line[:1].isspace() and len(fields) == dimensions
        if is_key_white_space:
            continue
        key = fields[0]
        vector = parse_vector(fields, dimensions, f"{origin}, line {number}")
        if vector is not None and key in wanted_keys:
            collector.offer_key(key, vector)
            del wanted_keys[key]  # If a key is repeated, its first vector counts.
    return key_count


def parse_vector(fields: list[bytes], dimensions: int, place: str) -> NDArray[np.float64] | None:
    """Return the numbers after a line's key, or None if the key is a phrase, as a few of GloVe's are."""
    key, numbers = fields[0], fields[1:]
    if len(numbers) > dimensions and not _is_number(numbers[-dimensions - 1]):
        return None
    if len(numbers) != dimensions:
        raise DamagedVectors(
            f"{place}: {_quote(key)} has {len(numbers)} numbers, not {dimensions};"
            " the file is truncated or corrupt."
        )
    try:
        vector = np.array(numbers, np.float64)
    except ValueError:
        bad_field = next((field for field in numbers if not _is_number(field)), b"")
        raise DamagedVectors(f"{place}: {_quote(bad_field)} is not a number like -0.25.") from None
    if not np.isfinite(vector).all():
        raise DamagedVectors(f"{place}: the vector of {_quote(key)} holds NaN or infinity.")
    return vector


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _quote(data: bytes) -> str:
    return repr(data[:_MAX_QUOTED_BYTES].decode(errors="replace"))


def read_binary(file: io.BufferedReader, words: Sequence[str], origin: str) -> RowCollector:
    """Collect the vectors of `words` from the binary format."""
    key_count, dimensions = map(int, file.readline().split())
    collector = RowCollector(words, dimensions, origin)
    vector_bytes = FLOAT32_BYTES * dimensions
    buffer = b""
    position = 0
    for index in range(key_count):
        if len(buffer) - position < MAX_KEY_BYTES + vector_bytes:
            buffer = buffer[position:] + file.read(BUFFER_BYTES)
            position = 0
        key_end = buffer.find(b" ", position, position + MAX_KEY_BYTES)
        if key_end < 0 or key_end + vector_bytes >= len(buffer):
            raise DamagedVectors(f"{origin} is truncated or corrupt at word {index + 1:,} of {key_count:,}.")
        # The original tool writes a newline after each vector, and gensim does not.
        key = buffer[position:key_end].lstrip(b"\n")
        if key in collector.wanted_keys:
            collector.offer_key(key, np.frombuffer(buffer, "<f4", count=dimensions, offset=key_end + 1))
        position = key_end + 1 + vector_bytes

    rest = buffer[position:] + file.read(BUFFER_BYTES)
    if rest.strip():
        raise DamagedVectors(
            f"{origin} is corrupt: it holds more than its {key_count:,} words of {dimensions} numbers."
        )
    return collector
