"""Collects the vectors of one vocabulary while a reader streams through a far larger source.

A source lists its vectors under *keys*, which are words as bytes. A key may match a word of the vocabulary
exactly or in another letter case, and each word keeps the vector of its best match. When the source has been
read, a word without any match borrows from the words that begin like it.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gissa.errors import UserError
from gissa_solutions.geometry import unit
from gissa_tools.vectors.streams import DamagedVectors
from gissa_tools.vectors.table import DataSource, Provenance, VectorTable, check_shape

# The kinds of match by which a word gets its vector. These texts are stored in a table's coverage.
EXACT = "exact"
OTHER_CASE = "other case"
SUBWORDS = "subwords"
PREFIX = "prefix"
MISSING = "missing"
_MATCHES_BEST_FIRST = (EXACT, OTHER_CASE, SUBWORDS, PREFIX, MISSING)

MAX_KEY_BYTES = 4096
_MIN_PREFIX_LETTERS = 4
_MIN_KNOWN_WORDS = 2
# A table has a row for every word, however few of them the source knows. So that a small file cannot make
# a huge table of zeros, a table is sparse and limited to fewer numbers if under this share is known.
_MIN_KNOWN_SHARE = 0.1
_MAX_NUMBERS_IF_SPARSE = 16_000_000


def possible_keys(word: str) -> Iterator[tuple[bytes, str]]:
    """Yield each key under which a source may list a word, best first, with its kind of match.

    A source may store accents as separate characters, and an old one may be in Windows-1252.
    """
    for spelling, match in ((word, EXACT), (word.capitalize(), OTHER_CASE), (word.lower(), OTHER_CASE)):
        yield spelling.encode(), match
        if not spelling.isascii():
            yield unicodedata.normalize("NFD", spelling).encode(), match
            in_windows_1252 = spelling.encode("cp1252", "ignore")
            if len(in_windows_1252) == len(spelling):
                yield in_windows_1252, match


class RowCollector:
    """The best vector seen so far for each word of a vocabulary. `origin` names the source in messages."""

    def __init__(self, words: Sequence[str], dimensions: int, origin: str) -> None:
        check_shape(len(words), dimensions, origin)
        self.words = list(words)
        self.dimensions = dimensions
        self._origin = origin
        self._vectors = np.zeros((len(words), dimensions), np.float32)
        self._matches = [MISSING] * len(words)
        # For each key that a reader should look for: the rows that it matches, and how well.
        self.wanted_keys: dict[bytes, list[tuple[int, str]]] = {}
        for row, word in enumerate(words):
            for key, match in possible_keys(word):
                self.wanted_keys.setdefault(key, []).append((row, match))

    def offer_key(self, key: bytes, vector: NDArray[np.floating]) -> None:
        """Offer the vector of one of the `wanted_keys` to every word that the key matches."""
        for row, match in self.wanted_keys[key]:
            self.offer_row(row, vector, match)

    def offer_row(self, row: int, vector: NDArray[np.floating], match: str) -> None:
        """Give a word this vector, unless it is all zeros or the word already has as good a match."""
        is_finite_as_float32 = np.abs(vector).max() <= np.finfo(np.float32).max
        if not is_finite_as_float32:
            raise DamagedVectors(f"{self._origin}: the vector of {self.words[row]!r} holds NaN or infinity.")
        is_better = _MATCHES_BEST_FIRST.index(match) < _MATCHES_BEST_FIRST.index(self._matches[row])
        if is_better and vector.any():
            self._vectors[row] = vector
            self._matches[row] = match

    def finish(self, sources: Sequence[DataSource], description: str) -> VectorTable:
        """Return the table of unit vectors, with the gaps filled from words that begin alike."""
        self._check_enough_known()
        self._vectors = unit(self._vectors)
        if MISSING in self._matches:
            self._fill_from_prefixes()
        counts = Counter(self._matches)
        coverage = {match: counts[match] for match in _MATCHES_BEST_FIRST if counts[match]}
        return VectorTable(self.words, self._vectors, Provenance(tuple(sources), description, coverage))

    def _check_enough_known(self) -> None:
        word_count = len(self.words)
        known_count = word_count - self._matches.count(MISSING)
        if known_count < _MIN_KNOWN_WORDS:
            raise UserError(f"{self._origin} has no vectors for this vocabulary; is it the same language?")
        is_sparse = known_count < _MIN_KNOWN_SHARE * word_count
        if is_sparse and word_count * self.dimensions > _MAX_NUMBERS_IF_SPARSE:
            raise UserError(
                f"{self._origin} has vectors for only {known_count:,} of {word_count:,} words;"
                " is it the same language?"
            )

    def _fill_from_prefixes(self) -> None:
        """Give each word without a vector the mean of the known words that share its longest prefix."""
        missing_rows = [row for row, match in enumerate(self._matches) if match == MISSING]
        useful_prefixes = {prefix for row in missing_rows for prefix in _prefixes(self.words[row])}
        known_rows_by_prefix = defaultdict(list)
        for row, word in enumerate(self.words):
            if self._matches[row] != MISSING:
                for prefix in useful_prefixes.intersection(_prefixes(word)):
                    known_rows_by_prefix[prefix].append(row)

        missing_rows_by_prefix = defaultdict(list)
        for row in missing_rows:
            for prefix in _prefixes(self.words[row]):
                if prefix in known_rows_by_prefix:
                    missing_rows_by_prefix[prefix].append(row)
                    break

        for prefix, rows in missing_rows_by_prefix.items():
            known_vectors = self._vectors[known_rows_by_prefix[prefix]]
            (mean,) = unit(known_vectors.mean(axis=0, keepdims=True))
            for row in rows:
                self.offer_row(row, mean, PREFIX)


def _prefixes(word: str) -> Iterator[str]:
    """The word's prefixes that are long enough to suggest its meaning, longest first."""
    return (word[:length] for length in range(len(word), _MIN_PREFIX_LETTERS - 1, -1))
