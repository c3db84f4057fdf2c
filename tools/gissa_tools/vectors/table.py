"""A table of word vectors, the file that holds one, and the folder of the user's own tables.

The file is a .npz without pickles, and its bytes depend on the table's content alone. It has three members:

    about      JSON with the format's version and the table's provenance
    words      UTF-8, with one word on each line
    vectors    float16, float32 or int8, with one row for each word

Users share these files, so every size that a file claims is checked before anything that large is made.
"""

import io
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import msgspec
import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from gissa.errors import UserError
from gissa.files import KIB, MIB, atomic_path
from gissa.storage import data_subfolder
from gissa_tools.vectors.streams import check_zip_member

VERSION = 1
STORED_NAME = re.compile(r"\w[\w.+-]{0,79}")

MIN_DIMENSIONS = 2
MAX_DIMENSIONS = 8192
MAX_NUMBERS = 320_000_000  # Training makes at most 300,000 words of 1,024 dimensions.
_MAX_ABOUT_BYTES = MIB
_MAX_WORDS_BYTES = 64 * MIB
_MAX_NPY_HEADER_BYTES = 16 * KIB
# float16 keeps three significant digits of a number between these two.
_MIN_FLOAT16 = 1e-3
_MAX_FLOAT16 = 6e4

Vectors = NDArray[np.float32]


class DataSource(msgspec.Struct, frozen=True):
    """A model or corpus that vectors derive from. Two tables share a source if they have an id in common."""

    id: str
    licence: str = "unknown"


class Provenance(msgspec.Struct, frozen=True):
    """Where a table's vectors come from."""

    sources: tuple[DataSource, ...]
    description: str = ""
    # How many words got their vector by each kind of match, such as {"exact": 9990, "prefix": 11}.
    # It is empty if the table was not made for one vocabulary, but holds every word that its source has.
    coverage: dict[str, int] = {}


@dataclass(frozen=True, eq=False)
class VectorTable:
    """Words and their vectors. `vectors[i]` belongs to `words[i]`, and is all zeros if that word has none."""

    words: list[str]
    vectors: Vectors
    provenance: Provenance

    @property
    def sources(self) -> list[str]:
        """The ids of the data sources."""
        return [source.id for source in self.provenance.sources]

    @property
    def known(self) -> NDArray[np.bool_]:
        """For each word, whether it has a vector."""
        return np.asarray(self.vectors.any(axis=1))

    def select(self, words: Sequence[str]) -> "VectorTable":
        """Return a table of some of this table's words, in the order of `words`."""
        row_of = {word: row for row, word in enumerate(self.words)}
        rows = [row_of[word] for word in words]
        return VectorTable(list(words), self.vectors[rows], self.provenance)


def check_shape(word_count: int, dimensions: int, origin: str | Path) -> None:
    """Refuse a table too large for real use, so that a small file cannot claim all the memory."""
    if not MIN_DIMENSIONS <= dimensions <= MAX_DIMENSIONS:
        raise UserError(
            f"{origin} has vectors of {dimensions:,} numbers;"
            f" expected {MIN_DIMENSIONS} to {MAX_DIMENSIONS:,}."
        )
    if word_count * dimensions > MAX_NUMBERS:
        raise UserError(
            f"{origin}: {word_count:,} × {dimensions:,} numbers are over the limit of {MAX_NUMBERS:,}."
        )


def stored_folder() -> Path:
    """The folder of the tables that the user has imported or trained."""
    return data_subfolder("vectors")


def stored_tables() -> dict[str, Path]:
    """The files of the user's tables by name, in alphabetical order."""
    paths = sorted(stored_folder().glob("*.npz"), key=lambda path: path.stem)
    return {path.stem: path for path in paths if STORED_NAME.fullmatch(path.stem)}


class _VersionOnly(msgspec.Struct):
    """The part of the `about` member that every version of the format has."""

    version: int


class _TableAbout(_VersionOnly):
    provenance: Provenance


def save(table: VectorTable, path: Path, quantised: NDArray[np.int8] | None = None) -> None:
    """Write a table's file. If `quantised` is passed, it is stored compressed in place of the vectors."""
    about = np.frombuffer(msgspec.json.encode(_TableAbout(VERSION, table.provenance)), np.uint8)
    words = np.frombuffer("\n".join(table.words).encode(), np.uint8)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if quantised is None:
            np.savez(file, about=about, words=words, vectors=_as_smallest_floats(table.vectors))
        else:
            np.savez_compressed(file, about=about, words=words, vectors=quantised)


def _as_smallest_floats(vectors: Vectors) -> NDArray[np.floating]:
    """Return the vectors as float16, or as float32 if some row is too large or too small for float16."""
    peaks = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))
    fits_float16 = (peaks == 0) | ((peaks > _MIN_FLOAT16) & (peaks < _MAX_FLOAT16))
    return vectors.astype("<f2" if fits_float16.all() else "<f4", order="C")


def load(path: Path) -> VectorTable:
    """Read a table's file."""
    with _open_table(path) as archive:
        provenance = _read_about(archive, path)
        word_lines = _read_text_member(archive, path, "words", _MAX_WORDS_BYTES)
        array = _open_member(archive, path, "vectors")
        if not array.is_matrix or array.shape[0] != word_lines.count("\n") + 1:
            raise ValueError("it does not hold one row of numbers for each word")
        check_shape(array.shape[0], array.shape[1], path)
        vectors = array.read().astype(np.float32, order="C")
    if not np.isfinite(vectors).all():
        raise UserError(f"{path} is damaged: it holds NaN or infinity.")
    return VectorTable(word_lines.split("\n"), vectors, provenance)


def load_provenance(path: Path) -> Provenance:
    """Read only the provenance of a table's file, which is much faster than reading its vectors."""
    with _open_table(path) as archive:
        return _read_about(archive, path)


@contextmanager
def _open_table(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a table's file, and turn any sign of damage that the block meets into one message."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (KeyError, ValueError, EOFError, zlib.error, zipfile.BadZipFile, msgspec.DecodeError) as error:
        raise UserError(f"{path} is damaged, or is not a table from `gissa vectors` ({error}).") from error


def _read_about(archive: zipfile.ZipFile, path: Path) -> Provenance:
    about = _read_text_member(archive, path, "about", _MAX_ABOUT_BYTES)
    version = msgspec.json.decode(about, type=_VersionOnly).version
    if version > VERSION:
        raise UserError(f"{path} is in table format {version}, from a newer gissa; upgrade gissa.")
    return msgspec.json.decode(about, type=_TableAbout).provenance


def _read_text_member(archive: zipfile.ZipFile, path: Path, name: str, max_bytes: int) -> str:
    array = _open_member(archive, path, name)
    if not 0 <= array.byte_count <= max_bytes:
        raise ValueError(f"its `{name}` is over the limit of {max_bytes:,} bytes")
    return array.read().tobytes().decode()


def _open_member(archive: zipfile.ZipFile, path: Path, name: str) -> "NpyReader":
    member = archive.getinfo(f"{name}.npy")
    check_zip_member(member, path)
    return NpyReader(archive.open(member))


class NpyReader:
    """Reads numpy's .npy format in two steps, so that the caller can check the shape before the data is read.

    A damaged array raises ValueError.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        # numpy reads as many bytes as the header claims to have, so it only gets to see the file's start.
        self._start = io.BytesIO(file.read(_MAX_NPY_HEADER_BYTES))
        is_version_1 = npy.read_magic(self._start) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        try:
            with warnings.catch_warnings(action="ignore"):
                self.shape, self._is_fortran_order, self.dtype = read_header(self._start)
        except (SyntaxError, TokenError, TypeError, MemoryError, RecursionError):
            raise ValueError("its header cannot be read") from None
        self.byte_count = math.prod(self.shape) * self.dtype.itemsize

    @property
    def is_matrix(self) -> bool:
        """True for a two-dimensional array of floats or integers."""
        return self.dtype.kind in "fiu" and len(self.shape) == 2

    def read(self) -> NDArray[Any]:
        data = self._start.read(self.byte_count)
        data += self._file.read(max(0, self.byte_count - len(data)))
        if len(data) != self.byte_count:
            raise ValueError("its array ends early")
        order: Any = "F" if self._is_fortran_order else "C"
        return np.frombuffer(data, self.dtype).reshape(self.shape, order=order)
