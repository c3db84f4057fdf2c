"""Reads a vocabulary's vectors from a file, whose first bytes tell its format."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from gissa.errors import UserError
from gissa_tools.vectors import downloads, fasttext, floret, streams, word2vec
from gissa_tools.vectors.arrays import Array
from gissa_tools.vectors.rows import EXACT, Damaged, Rows
from gissa_tools.vectors.table import DataSource, VectorTable

_NPY_MAGIC = b"\x93NUMPY"
_PICKLE_MAGIC = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))


def read(path: Path, words: Sequence[str]) -> VectorTable:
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
        elif head.startswith(fasttext.MAGIC):
            rows = fasttext.read(file, words, str(path))
        elif word2vec.is_binary(head):
            rows = word2vec.read_binary(file, words, str(path))
        else:
            rows = _read_text(streams.lines(file), words, str(path))
    return rows.table([_source(path)], path.name)


def _read_text(lines: Iterator[bytes], words: Sequence[str], origin: str) -> Rows:
    first = next(lines, b"")
    if header := floret.HEADER.fullmatch(first):
        return floret.read_text(header, lines, words, origin)
    return word2vec.read_text(chain([first], lines), words, origin)


def is_aligned(path: Path) -> bool:
    """Whether the file's rows have no words of their own, and follow the vocabulary's order."""
    with streams.opened(path) as file:
        return file.peek().startswith(_NPY_MAGIC)


def _source(path: Path) -> DataSource:
    """fastText's published name, or else an id that survives renaming and compressing the file."""
    name = path.name.removesuffix(".gz").rpartition(".")[0]
    if downloads.FASTTEXT_NAME.fullmatch(name):
        return DataSource(name, downloads.FASTTEXT_LICENCE)
    with streams.opened(path) as file:
        return DataSource(f"file-{hashlib.sha256(file.read(streams.BUFFER)).hexdigest()[:8]}")


def _read_npy(file: io.BufferedReader, words: Sequence[str], origin: str) -> Rows:
    try:
        array = Array(file)
        if not array.is_matrix or array.shape[0] != len(words):
            raise UserError(
                f"{origin} holds {array.dtype} of shape {array.shape}; expected numbers, one row for each"
                f" of the vocabulary's {len(words):,} words. Name its own word list with --vocabulary."
            )
        rows = Rows(words, array.shape[1], origin)
        matrix = array.read()
    except ValueError as error:
        raise Damaged(f"{origin} is truncated or corrupt ({error}).") from error
    for row, vector in enumerate(matrix):
        rows.put(row, vector.astype(np.float64), EXACT)
    return rows
