"""Collects a vocabulary's rows from any source, with the write-up's fallbacks for words that it lacks."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gissa.errors import UserError
from gissa_solutions.geometry import unit
from gissa_tools.vectors.limits import check_filling, check_shape
from gissa_tools.vectors.table import DataSource, Provenance, VectorTable

# The ways in which a word gets its vector, best first.
EXACT, RECASED, SUBWORDS, PREFIX, MISSING = WAYS = ("exact", "other case", "subwords", "prefix", "missing")
SHORTEST_PREFIX = 4


class Damaged(UserError):
    """A file of vectors is truncated, corrupt or not what it should be."""


def spellings(word: str) -> Iterator[tuple[bytes, str]]:
    """The keys under which a file may have a word, best first, each with the way that it matches."""
    for form, way in ((word, EXACT), (word.capitalize(), RECASED), (word.lower(), RECASED)):
        yield form.encode(), way
        if not form.isascii():
            yield unicodedata.normalize("NFD", form).encode(), way
            if len(windows := form.encode("cp1252", "ignore")) == len(form):
                yield windows, way


class Rows:
    """The best vector seen so far for each word. `origin` names the source in messages."""

    def __init__(self, words: Sequence[str], dimensions: int, origin: str) -> None:
        check_shape(len(words), dimensions, origin)
        self.words = list(words)
        self.origin = origin
        self.vectors = np.zeros((len(words), dimensions), np.float32)
        self.ways = [MISSING] * len(words)
        self.wanted: dict[bytes, list[tuple[int, str]]] = {}
        for row, word in enumerate(words):
            for key, way in spellings(word):
                self.wanted.setdefault(key, []).append((row, way))

    def put(self, row: int, vector: NDArray[np.floating], way: str) -> None:
        if not np.abs(vector).max() <= np.finfo(np.float32).max:
            raise Damaged(f"{self.origin}: the vector of {self.words[row]!r} holds NaN or infinity.")
        if WAYS.index(way) < WAYS.index(self.ways[row]) and vector.any():
            self.vectors[row] = vector
            self.ways[row] = way

    def offer(self, key: bytes, vector: NDArray[np.floating]) -> None:
        """Take the vector of a key in `wanted` for each word that has no better one."""
        for row, way in self.wanted[key]:
            self.put(row, vector, way)

    def table(self, sources: Sequence[DataSource], description: str) -> VectorTable:
        """Unit vectors, with the remaining gaps filled from words that begin alike."""
        known = len(self.ways) - self.ways.count(MISSING)
        if known < 2:
            raise UserError(f"{self.origin} has no vectors for this vocabulary; is it the same language?")
        check_filling(known, len(self.words), self.vectors.shape[1], self.origin)
        self.vectors = unit(self.vectors)
        if MISSING in self.ways:
            self._fill_from_prefixes()
        counts = Counter(self.ways)
        coverage = {way: counts[way] for way in WAYS if counts[way]}
        return VectorTable(self.words, self.vectors, Provenance(tuple(sources), description, coverage))

    def _fill_from_prefixes(self) -> None:
        missing = [row for row, way in enumerate(self.ways) if way == MISSING]
        needed = {prefix for row in missing for prefix in _prefixes(self.words[row])}
        known = defaultdict(list)
        for row, word in enumerate(self.words):
            if self.ways[row] != MISSING:
                for prefix in needed.intersection(_prefixes(word)):
                    known[prefix].append(row)
        means = {}
        for row in missing:
            if longest := next(filter(known.__contains__, _prefixes(self.words[row])), None):
                if longest not in means:
                    means[longest] = unit(self.vectors[known[longest]].mean(axis=0, keepdims=True))[0]
                self.put(row, means[longest], PREFIX)


def _prefixes(word: str) -> Iterator[str]:
    """Longest first."""
    return (word[:length] for length in range(len(word), SHORTEST_PREFIX - 1, -1))
