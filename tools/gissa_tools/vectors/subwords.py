"""Models that give any word a vector, the mean of hashed rows for its character n-grams: fastText and floret.

Only the rows that the vocabulary needs are read, so a model of 7 GB costs no more memory than a small one.
"""

import io
import struct
from array import array
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from gissa.errors import UserError
from gissa_tools.vectors.rows import EXACT, SUBWORDS, Damaged, Rows, spellings
from gissa_tools.vectors.streams import BUFFER

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_BLOCK = 1024  # rows of a model's matrix read at once


class Floret(msgspec.Struct):
    """A spaCy model's vocab/vectors.cfg."""

    mode: str = "default"
    minn: int = 0
    maxn: int = 0
    hash_count: int = 1
    hash_seed: int = 0
    bow: str = "<"
    eow: str = ">"


def _ngrams(padded: str, shortest: int, longest: int) -> list[str]:
    sizes = range(max(shortest, 1), min(longest, len(padded)) + 1)
    return [padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1)]


def _sum_rows(
    file: IO[bytes], height: int, rows: Rows, parts: Callable[[str], tuple[Iterable[int], str]]
) -> None:
    """Give each word the sum of its parts, which are rows of the float32 matrix that `file` is at."""
    needed, counts, ways = array("q"), [], []
    for word in rows.words:
        indices, way = parts(word)
        before = len(needed)
        needed.extend(indices)
        counts.append(len(needed) - before)
        ways.append(way)
    order = np.argsort(needed, kind="stable")
    indices_sorted, owners = np.asarray(needed)[order], np.repeat(np.arange(len(counts)), counts)[order]
    width = rows.vectors.shape[1]
    sums = np.zeros_like(rows.vectors)
    for first in range(0, height, _BLOCK):
        size = 4 * width * min(_BLOCK, height - first)
        data = file.read(size)
        if len(data) < size:
            raise Damaged(f"{rows.origin} is truncated: its matrix ends early. Get it again.")
        block = np.frombuffer(data, "<f4").reshape(-1, width)
        low, high = np.searchsorted(indices_sorted, [first, first + _BLOCK])
        for owner, index in zip(owners[low:high].tolist(), indices_sorted[low:high].tolist(), strict=True):
            sums[owner] += block[index - first]
    for row, way in enumerate(ways):
        rows.put(row, sums[row], way)


def read_floret(matrix: Path, settings: Floret, words: Sequence[str], origin: str) -> Rows:
    """The directions that spaCy's get_vector gives, without the cost of importing spaCy."""
    import mmh3

    try:
        table = np.load(matrix, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise Damaged(f"{matrix} is truncated or corrupt ({error}).") from error
    height, width = table.shape

    def parts(word: str) -> tuple[list[int], str]:
        padded = settings.bow + word + settings.eow
        keys = [padded, *_ngrams(padded, settings.minn, settings.maxn)]
        hashes = (struct.unpack("<4I", mmh3.hash_bytes(key.encode(), settings.hash_seed)) for key in keys)
        return [value % height for four in hashes for value in four[: settings.hash_count]], EXACT

    rows = Rows(words, width, origin)
    with matrix.open("rb") as file:
        file.seek(table.offset)
        _sum_rows(file, height, rows, parts)
    return rows


def _fnv(data: bytes) -> int:
    """fastText's hash: FNV-1a, except that it sign-extends each byte."""
    value = 2166136261
    for byte in data:
        value = (value ^ (byte if byte < 128 else byte - 256)) * 16777619 & 0xFFFFFFFF
    return value


def read_fasttext(file: io.BufferedReader, words: Sequence[str], origin: str) -> Rows:
    """A fastText .bin: the layout is that of FastText::saveModel, in versions 11 and 12."""

    def unpack(layout: str) -> tuple[int, ...]:
        data = file.read(struct.calcsize(layout))
        if len(data) < struct.calcsize(layout):
            raise Damaged(f"{origin} is truncated: it ends before its vectors. Get it again.")
        return struct.unpack(layout, data)

    _, version, dimensions, *_, model, buckets, shortest, longest, _ = unpack("<14i8x")
    if version not in (11, 12):
        raise Damaged(f"{origin} is a fastText model of version {version}; gissa reads 11 and 12.")
    if (version == 11 and model == 3) or buckets == 0:  # classifiers of version 11 have no subwords
        longest = 0
    entries, known, _, _, pruned = unpack("<3i2q")
    rows = Rows(words, dimensions, origin)
    ids = {}
    for index in range(entries):
        key = b"".join(iter(lambda: file.read(1) or b"\0", b"\0"))
        unpack("<qb")
        if index < known and key in rows.wanted:
            ids[key] = index
    quantised, height, width = unpack("<?2q")
    if pruned >= 0 or quantised:
        raise UserError(f"{origin} is a quantised fastText model; use the full .bin or the .vec.")
    if (height, width) != (known + buckets, dimensions):
        raise Damaged(f"{origin} is corrupt: its matrix is {height:,} x {width:,}, unlike its header.")

    def parts(word: str) -> tuple[list[int], str]:
        key, way = next((found for found in spellings(word) if found[0] in ids), (word.encode(), SUBWORDS))
        ngrams = _ngrams(f"<{key.decode(errors='replace')}>", shortest, longest)
        hashed = [known + _fnv(ngram.encode()) % buckets for ngram in ngrams if ngram not in ("<", ">")]
        return ([ids[key], *hashed] if key in ids else hashed), way

    _sum_rows(file, height, rows, parts)
    while file.read(BUFFER):  # a compressed file has its checksum at the end
        pass
    return rows
