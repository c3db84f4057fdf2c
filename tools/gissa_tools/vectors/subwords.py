"""Streams fastText and floret models, which can make a vector for a word that they have never seen.

Such a model puts marks around a word, as in `<hund>`, and cuts it into character n-grams, or *subwords*:
`<hu`, `hun`, `und` and so on. Each subword is hashed to a row, or *bucket*, of one large matrix, and the
word's vector is the sum of those rows. fastText also has a row for each word of its dictionary. floret, a
fork of fastText, hashes the whole word like one more subword.

Each of the three readers works out which rows each word needs, and `_sum_rows` then adds them up while the
matrix streams past. So a model of 7 GB takes no more memory than a small one.
"""

import io
import re
import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from gissa.errors import UserError
from gissa_tools.vectors.rows import EXACT, MAX_KEY_BYTES, SUBWORDS, RowCollector, possible_keys
from gissa_tools.vectors.streams import BUFFER_BYTES, DamagedVectors
from gissa_tools.vectors.word2vec import FLOAT32_BYTES, parse_vector

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
# The first line of floret's text format gives the number of buckets, the dimensions, the shortest and the
# longest subword, the number of hashes for each subword, their seed, and the marks around a word.
FLORET_HEADER = re.compile(rb"([1-9]\d{0,9}) (\d{1,9}) (\d{1,9}) (\d{1,9}) ([1-4]) (\d{1,10}) < >\s*")

# The parts of a .bin file in their order, as FastText::saveModel writes them. An x is a byte that we skip.
_SETTINGS = struct.Struct("<4x 2i 24x 4i")  # version, dimensions; kind of model, buckets, minn, maxn
_FLORET_SETTINGS = struct.Struct("<2i")  # mode, hashes for each subword
_DICTIONARY_COUNTS = struct.Struct("<12x 3i")  # entries, words, labels
_PRUNED_COUNT = struct.Struct("<8x q")  # It is negative unless quantising has pruned the dictionary.
_ENTRY_AFTER_KEY = struct.Struct("<q x")  # how often the key occurred in the training text
_MATRIX_HEADER = struct.Struct("<? 2q")  # whether it is quantised, height, width

_SUPERVISED_MODEL = 3
_FLORET_MODE = 2
_FLORET_SEED = 2166136261
_FNV_OFFSET_BASIS = 2166136261
_FNV_PRIME = 16777619
_BLOCK_ROWS = 1024  # The matrix is read this many rows at a time.


class _WordParts(NamedTuple):
    """The rows of a model's matrix that add up to a word's vector, and the kind of match that this is."""

    rows: list[int]
    match: str


class FloretHashing(msgspec.Struct):
    """How floret hashes a word to buckets. The fields are named as in a spaCy model's vocab/vectors.cfg."""

    mode: str = "default"  # spaCy writes "floret" here if the model has floret vectors.
    minn: int = 0  # The shortest subword, in characters.
    maxn: int = 0  # The longest subword.
    hash_count: Annotated[int, msgspec.Meta(ge=1, le=4)] = 1  # Buckets for each subword.
    hash_seed: int = 0
    bow: str = "<"  # The mark at the beginning of a word.
    eow: str = ">"  # The mark at its end.

    def buckets(self, word: str, bucket_count: int, marks_are_subwords: bool = False) -> list[int]:
        """The buckets of a word. spaCy counts a mark on its own as a subword, and floret itself does not."""
        import mmh3

        marked_word = self.bow + word + self.eow
        subwords = _ngrams(marked_word, self.minn, self.maxn)
        if not marks_are_subwords:
            subwords = [subword for subword in subwords if subword not in (self.bow, self.eow)]
        seed = self.hash_seed % 2**32
        buckets = []
        for text in (marked_word, *subwords):
            four_hashes = struct.unpack("<4I", mmh3.hash_bytes(text.encode(), seed))
            for value in four_hashes[: self.hash_count]:
                buckets.append(value % bucket_count)
        return buckets


@dataclass(frozen=True)
class _FastTextHeader:
    """What a .bin file says before its dictionary. Its matrix has a row for each word, then the buckets."""

    dimensions: int
    bucket_count: int
    min_subword_length: int
    max_subword_length: int
    entry_count: int  # The dictionary lists the words, and then a supervised model's labels.
    word_count: int
    is_pruned: bool
    floret_hashing: FloretHashing | None  # It is None if the model hashes as fastText does.


def read_fasttext(file: io.BufferedReader, words: Sequence[str], origin: str) -> RowCollector:
    """Collect the vectors of `words` from a .bin file of fastText (version 11 or 12) or of floret."""
    header = _read_header(file, origin)
    collector = RowCollector(words, header.dimensions, origin)
    row_of_key = _read_dictionary(file, header, collector, origin)
    is_quantised, height, width = _unpack(file, _MATRIX_HEADER, origin)
    if header.is_pruned or is_quantised:
        raise UserError(f"{origin} is a quantised fastText model; use the full .bin or the .vec.")
    if (height, width) != (header.word_count + header.bucket_count, header.dimensions):
        raise DamagedVectors(f"{origin} is corrupt: its matrix is {height:,} x {width:,}, unlike its header.")

    parts = (_fasttext_parts(word, header, row_of_key) for word in words)
    _sum_rows(_binary_blocks(file, height, width, origin), parts, collector)
    while file.read(BUFFER_BYTES):  # A compressed file's checksum is only checked at its end.
        pass
    return collector


def _unpack(file: io.BufferedReader, layout: struct.Struct, origin: str) -> tuple[int, ...]:
    data = file.read(layout.size)
    if len(data) < layout.size:
        raise DamagedVectors(f"{origin} is truncated: it ends before its vectors. Get it again.")
    return layout.unpack(data)


def _read_header(file: io.BufferedReader, origin: str) -> _FastTextHeader:
    version, dimensions, model_kind, bucket_count, min_length, max_length = _unpack(file, _SETTINGS, origin)
    if version not in (11, 12):
        raise DamagedVectors(f"{origin} is a fastText model of version {version}; gissa reads 11 and 12.")
    has_no_subwords = bucket_count == 0 or (version == 11 and model_kind == _SUPERVISED_MODEL)
    if has_no_subwords:
        max_length = 0

    floret_hashing = None
    if _has_floret_settings(file.peek()):
        mode, hash_count = _unpack(file, _FLORET_SETTINGS, origin)
        if mode == _FLORET_MODE and bucket_count:
            floret_hashing = FloretHashing("floret", min_length, max_length, hash_count, _FLORET_SEED)

    entry_count, word_count, label_count = _unpack(file, _DICTIONARY_COUNTS, origin)
    (pruned_count,) = _unpack(file, _PRUNED_COUNT, origin)
    if entry_count != word_count + label_count or min(word_count, label_count, bucket_count) < 0:
        raise DamagedVectors(f"{origin} is corrupt: its header is neither fastText's nor floret's.")
    return _FastTextHeader(
        dimensions=dimensions,
        bucket_count=bucket_count,
        min_subword_length=min_length,
        max_subword_length=max_length,
        entry_count=entry_count,
        word_count=word_count,
        is_pruned=pruned_count >= 0,
        floret_hashing=floret_hashing,
    )


def _has_floret_settings(next_bytes: bytes) -> bool:
    """True if floret's two extra settings come next.

    floret kept fastText's version number. So we read the dictionary's counts from where fastText has them,
    and if they do not add up, the file is floret's.
    """
    size = _DICTIONARY_COUNTS.size
    entry_count, word_count, label_count = _DICTIONARY_COUNTS.unpack(next_bytes[:size].ljust(size))
    return bool(entry_count != word_count + label_count)


def _read_dictionary(
    file: io.BufferedReader, header: _FastTextHeader, collector: RowCollector, origin: str
) -> dict[bytes, int]:
    """Return the matrix's row for each wanted key that the dictionary has."""
    row_of_key = {}
    for index in range(header.entry_count):
        key = _read_key(file)
        (occurrences,) = _unpack(file, _ENTRY_AFTER_KEY, origin)
        is_all_zeros = not key and not occurrences
        if is_all_zeros or len(key) == MAX_KEY_BYTES:
            raise DamagedVectors(f"{origin} is corrupt at word {index + 1:,} of {header.entry_count:,}.")
        if index < header.word_count and key in collector.wanted_keys:
            row_of_key[key] = index
    return row_of_key


def _read_key(file: io.BufferedReader) -> bytes:
    """Read up to a zero byte or the end of the file, but at most MAX_KEY_BYTES."""
    key = b""
    for _ in range(MAX_KEY_BYTES):
        byte = file.read(1)
        if byte in (b"\0", b""):
            break
        key += byte
    return key


def _fasttext_parts(word: str, header: _FastTextHeader, row_of_key: dict[bytes, int]) -> _WordParts:
    if header.floret_hashing:
        buckets = header.floret_hashing.buckets(word, header.bucket_count)
        return _WordParts([header.word_count + bucket for bucket in buckets], EXACT)
    for key, match in possible_keys(word):
        if key in row_of_key:
            subword_rows = _fasttext_subword_rows(key.decode(errors="replace"), header)
            return _WordParts([row_of_key[key], *subword_rows], match)
    return _WordParts(_fasttext_subword_rows(word, header), SUBWORDS)


def _fasttext_subword_rows(word: str, header: _FastTextHeader) -> list[int]:
    ngrams = _ngrams(f"<{word}>", header.min_subword_length, header.max_subword_length)
    subwords = [ngram for ngram in ngrams if ngram not in ("<", ">")]
    return [header.word_count + _fasttext_hash(subword) % header.bucket_count for subword in subwords]


def _fasttext_hash(text: str) -> int:
    """The 32-bit FNV-1a hash, except that fastText takes each byte as a signed number."""
    value = _FNV_OFFSET_BASIS
    for signed_byte in array("b", text.encode()):
        value = ((value ^ signed_byte) * _FNV_PRIME) & 0xFFFFFFFF
    return value


def read_floret_text(
    header: re.Match[bytes], lines: Iterator[bytes], words: Sequence[str], origin: str
) -> RowCollector:
    """Collect the vectors of `words` from a .floret file. `lines` are the lines after FLORET_HEADER."""
    height, width, min_length, max_length, hash_count, seed = map(int, header.groups())
    hashing = FloretHashing("floret", min_length, max_length, hash_count, seed)
    collector = RowCollector(words, width, origin)
    parts = (_WordParts(hashing.buckets(word, height), EXACT) for word in words)
    _sum_rows(_text_blocks(lines, height, width, origin), parts, collector)
    if any(line.strip() for line in islice(lines, _BLOCK_ROWS)):
        raise DamagedVectors(f"{origin} is corrupt: it holds more than its {height:,} rows.")
    return collector


def read_floret_npy(path: Path, hashing: FloretHashing, words: Sequence[str], origin: str) -> RowCollector:
    """Collect the vectors of `words` from the floret matrix of a spaCy model.

    They point the same way as those of spaCy's `get_vector`, but we avoid the cost of importing spaCy.
    """
    try:
        matrix = np.load(path, mmap_mode="r")
        height, width = matrix.shape
    except (ValueError, EOFError) as error:
        raise DamagedVectors(f"{path} is truncated or corrupt ({error}).") from error
    if height == 0 or matrix.dtype != "<f4":
        raise DamagedVectors(f"{path} holds {height:,} rows of {matrix.dtype}; expected rows of float32.")
    collector = RowCollector(words, width, origin)
    parts = (_WordParts(hashing.buckets(word, height, marks_are_subwords=True), EXACT) for word in words)
    with path.open("rb") as file:
        file.seek(matrix.offset)
        _sum_rows(_binary_blocks(file, height, width, origin), parts, collector)
    return collector


def _ngrams(text: str, min_length: int, max_length: int) -> list[str]:
    lengths = range(max(min_length, 1), min(max_length, len(text)) + 1)
    return [text[start : start + length] for length in lengths for start in range(len(text) - length + 1)]


def _binary_blocks(file: IO[bytes], height: int, width: int, origin: str) -> Iterator[NDArray[np.floating]]:
    """Yield the float32 matrix that starts at the file's position, a block of rows at a time."""
    for first_row in range(0, height, _BLOCK_ROWS):
        block_bytes = FLOAT32_BYTES * width * min(_BLOCK_ROWS, height - first_row)
        data = file.read(block_bytes)
        if len(data) < block_bytes:
            raise DamagedVectors(f"{origin} is truncated: its matrix ends early. Get it again.")
        yield np.frombuffer(data, "<f4").reshape(-1, width)


def _text_blocks(
    lines: Iterator[bytes], height: int, width: int, origin: str
) -> Iterator[NDArray[np.floating]]:
    """Yield a matrix whose lines each hold a row's number and its vector, a block of rows at a time."""
    for first_row in range(0, height, _BLOCK_ROWS):
        block = []
        for row in range(first_row, min(first_row + _BLOCK_ROWS, height)):
            place = f"{origin}, line {row + 2}"  # Row 0 is on line 2, after the header.
            fields = next(lines, b"").split()
            has_row_number = bool(fields) and fields[0] == str(row).encode()
            vector = parse_vector(fields, width, place) if has_row_number else None
            if vector is None:
                raise DamagedVectors(
                    f"{place}: row {row} of {height:,} is missing; the file is truncated or corrupt."
                )
            block.append(vector)
        yield np.array(block)


def _sum_rows(
    blocks: Iterable[NDArray[np.floating]], parts_of_words: Iterable[_WordParts], collector: RowCollector
) -> None:
    """Offer each of the collector's words the sum of its parts, in one pass over the matrix."""
    all_rows = array("q")  # There may be millions, which would take far more memory in a list.
    row_counts = []
    matches = []
    for parts in parts_of_words:
        all_rows.extend(parts.rows)
        row_counts.append(len(parts.rows))
        matches.append(parts.match)

    # Word `word_indices[i]` needs row `matrix_rows[i]`. Sorted by row, one block's pairs lie together.
    order = np.argsort(all_rows, kind="stable")
    matrix_rows = np.asarray(all_rows)[order]
    word_indices = np.repeat(np.arange(len(row_counts)), row_counts)[order]

    sums = np.zeros((len(collector.words), collector.dimensions), np.float32)
    first_row = 0
    for block in blocks:
        start, end = np.searchsorted(matrix_rows, [first_row, first_row + len(block)])
        pairs = zip(word_indices[start:end].tolist(), matrix_rows[start:end].tolist(), strict=True)
        for word_index, matrix_row in pairs:
            sums[word_index] += block[matrix_row - first_row]
        first_row += len(block)
    for word_index, match in enumerate(matches):
        collector.offer_row(word_index, sums[word_index], match)
