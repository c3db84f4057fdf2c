"""A table of word vectors, and its file: a .npz without pickles, whose bytes depend on its content alone.

The members are `about` (JSON: the format version and the provenance), `words` (UTF-8, one a line) and
`vectors` (float16, float32 or int8, a row a word).
"""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from gissa.errors import UserError
from gissa.files import atomic_path
from gissa_tools.vectors.arrays import Array
from gissa_tools.vectors.limits import check_member, check_shape

VERSION = 1
_LARGEST_ABOUT, _LARGEST_WORDS = 1 << 20, 64 << 20
Vectors = NDArray[np.float32]


class DataSource(msgspec.Struct, frozen=True):
    """Data that vectors derive from. Two tables share a source when the ids are equal."""

    id: str
    licence: str = "unknown"


class Provenance(msgspec.Struct, frozen=True):
    sources: tuple[DataSource, ...]
    description: str = ""
    # How many words got their vector in each way, such as {"exact": 9990, "prefix": 11}.
    # Empty for a table of all the words that its source has, which suits any vocabulary.
    coverage: dict[str, int] = {}


class _Version(msgspec.Struct):
    version: int


class _About(_Version):
    provenance: Provenance


@dataclass(frozen=True, eq=False)
class VectorTable:
    """`vectors[i]` belongs to `words[i]`, and is all zeros if that word has no vector."""

    words: list[str]
    vectors: Vectors
    provenance: Provenance

    @property
    def sources(self) -> list[str]:
        return [source.id for source in self.provenance.sources]

    @property
    def known(self) -> NDArray[np.bool_]:
        """Which words have a vector."""
        return np.asarray(self.vectors.any(axis=1))

    def select(self, words: Sequence[str]) -> "VectorTable":
        """The rows of some of the table's words, in their order."""
        rows = {word: row for row, word in enumerate(self.words)}
        return VectorTable(list(words), self.vectors[[rows[word] for word in words]], self.provenance)


def _narrowed(vectors: Vectors) -> NDArray[np.floating]:
    """The vectors in float16, unless a row is too large or too small to keep three digits there."""
    peaks = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))
    fits = (peaks == 0) | ((peaks > 1e-3) & (peaks < 6e4))
    return vectors.astype("<f2" if fits.all() else "<f4", order="C")


def save(table: VectorTable, path: Path, quantised: NDArray[np.int8] | None = None) -> None:
    """`quantised` is stored, compressed, in place of the table's vectors."""
    about = np.frombuffer(msgspec.json.encode(_About(VERSION, table.provenance)), np.uint8)
    words = np.frombuffer("\n".join(table.words).encode(), np.uint8)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if quantised is None:
            np.savez(file, about=about, words=words, vectors=_narrowed(table.vectors))
        else:
            np.savez_compressed(file, about=about, words=words, vectors=quantised)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Provenance]]:
    try:
        with zipfile.ZipFile(path) as archive:
            about = _text(archive, "about", _LARGEST_ABOUT)
            version = msgspec.json.decode(about, type=_Version).version
            if version > VERSION:
                raise UserError(f"{path} is in table format {version}, from a newer gissa; upgrade gissa.")
            yield archive, msgspec.json.decode(about, type=_About).provenance
    except (KeyError, ValueError, EOFError, zlib.error, zipfile.BadZipFile, msgspec.DecodeError) as error:
        raise UserError(f"{path} is damaged, or is not a table from `gissa vectors` ({error}).") from error


def _member(archive: zipfile.ZipFile, name: str) -> Array:
    member = archive.getinfo(f"{name}.npy")
    check_member(member, Path(str(archive.filename)))
    return Array(archive.open(member))


def _text(archive: zipfile.ZipFile, name: str, limit: int) -> str:
    array = _member(archive, name)
    if not 0 <= array.size <= limit:
        raise ValueError(f"its `{name}` is over the limit of {limit:,} bytes")
    return array.read().tobytes().decode()


def provenance(path: Path) -> Provenance:
    """A table's provenance, without reading its vectors."""
    with _opened(path) as (_, found):
        return found


def load(path: Path) -> VectorTable:
    with _opened(path) as (archive, found):
        words, array = _text(archive, "words", _LARGEST_WORDS), _member(archive, "vectors")
        if not array.is_matrix or array.shape[0] != words.count("\n") + 1:
            raise ValueError("it does not hold one row of numbers for each word")
        check_shape(array.shape[0], array.shape[1], path)
        vectors = array.read().astype(np.float32, order="C")
    if not np.isfinite(vectors).all():
        raise UserError(f"{path} is damaged: it holds NaN or infinity.")
    return VectorTable(words.split("\n"), vectors, found)
