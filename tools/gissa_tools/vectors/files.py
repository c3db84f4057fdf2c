"""Reads a vocabulary's vectors from a file, whose first bytes tell its format."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gissa.errors import UserError
from gissa_tools.vectors import downloads, streams, subwords, word2vec
from gissa_tools.vectors.rows import EXACT, Damaged, Rows
from gissa_tools.vectors.table import Source, Table

_NPY_MAGIC = b"\x93NUMPY"
_PICKLE_MAGIC = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))


def read(path: Path, words: Sequence[str]) -> Table:
    if path.stat().st_size == 0:
        raise Damaged(f"{path} is empty.")
    with streams.opened(path) as file:
        head = file.peek()
        if head.startswith(_PICKLE_MAGIC):
            raise UserError(
                f"{path} is a pickle, which could run code. If it is a gensim model, export it with"
                " model.wv.save_word2vec_format()."
            )
        if head.startswith(_NPY_MAGIC):
            rows = _read_npy(file, words, str(path))
        elif head.startswith(subwords.FASTTEXT_MAGIC):
            rows = subwords.read_fasttext(file, words, str(path))
        else:
            rows = word2vec.read(file, words, str(path))
    return rows.table([_source(path)], path.name)


def is_aligned(path: Path) -> bool:
    """Whether the file's rows have no words of their own, and follow the vocabulary's order."""
    with streams.opened(path) as file:
        return file.peek().startswith(_NPY_MAGIC)


def _source(path: Path) -> Source:
    """fastText's published name, or else an id that survives renaming and compressing the file."""
    name = path.name.removesuffix(".gz").rpartition(".")[0]
    if downloads.FASTTEXT_NAME.fullmatch(name):
        return Source(name, downloads.FASTTEXT_LICENCE)
    with streams.opened(path) as file:
        return Source(f"file-{hashlib.sha256(file.read(streams.BUFFER)).hexdigest()[:8]}")


def _read_npy(file: io.BufferedReader, words: Sequence[str], origin: str) -> Rows:
    layout = np.lib.format
    try:
        old = layout.read_magic(file) == (1, 0)
        shape, fortran, dtype = (layout.read_array_header_1_0 if old else layout.read_array_header_2_0)(file)
    except ValueError as error:
        raise Damaged(f"{origin} is truncated or corrupt ({error}).") from error
    if dtype.kind not in "fiu" or len(shape) != 2 or shape[0] != len(words):
        raise UserError(
            f"{origin} holds {dtype} of shape {shape}; expected numbers, one row for each of the vocabulary's"
            f" {len(words):,} words. Name the array's own word list with --vocabulary."
        )
    rows = Rows(words, shape[1], origin)
    size = rows.vectors.size * dtype.itemsize
    data = file.read(size)
    if len(data) < size:
        raise Damaged(f"{origin} is truncated: its array ends early.")
    for row, vector in enumerate(np.frombuffer(data, dtype).reshape(shape, order="F" if fortran else "C")):
        rows.put(row, vector.astype(np.float64), EXACT)
    return rows
