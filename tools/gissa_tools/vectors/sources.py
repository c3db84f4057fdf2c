"""Turns whatever the user names as vectors into a table for a vocabulary. The entry point is `resolve`.

The user may name a file, a model's folder, a table of their own, a model on huggingface.co, or *published*
vectors: a spaCy model or one of fastText's files, which gissa can download. `_locate` decides which of these
is meant. Reading can take minutes, so the result is cached until the source changes.

`sources_dir` is a folder in which the user provides published vectors, so that they need not be downloaded.
If it is None, the folder in GISSA_SOURCES is used.
"""

import hashlib
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import numpy as np

from gissa.downloads import downloads_dir, sources_folder
from gissa.errors import UserError
from gissa.files import MIB, tree_stamp
from gissa.storage import cached_folder
from gissa_solutions.geometry import unit
from gissa_tools.vectors import models, subwords, table, word2vec
from gissa_tools.vectors.rows import EXACT, RowCollector
from gissa_tools.vectors.streams import DamagedVectors, open_stream, read_lines
from gissa_tools.vectors.table import DataSource, NpyReader, VectorTable

HUB_PREFIX = "hf:"

_SPACY_NAME = re.compile(r"[a-z]{2,3}_core_(news|web)_(md|lg)")
_SPACY_VERSION = "3.8.0"
# The bundled tables derive from exactly these archives. Others are checked against conda-forge's index.
_SPACY_SHA256 = {
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    "nb_core_news_md": "7fd8bb1e0de8edaa79de0dd51cae52d70b94180e484964eba0cfb27344c09bad",
    "sv_core_news_lg": "7dcc789fac786d3d2c1a4d16cb5a752806775beaf80974eb3546f3d1dee831ff",
}

# This matches cc.LANGUAGE.300 and wiki.LANGUAGE, but not a file name such as wiki.vec.
_FASTTEXT_NAME = re.compile(r"cc\.[a-z]{2,3}\.300|wiki\.(?!(?:vec|bin|txt|npy|npz|zip)$)[a-z]{2,3}")
_FASTTEXT_URL = "https://dl.fbaipublicfiles.com/fasttext"
_FASTTEXT_LICENCE = "CC-BY-SA-3.0"
_FASTTEXT_SUFFIXES = (".vec", ".vec.gz", ".zip", ".bin", ".bin.gz")
# fastText publishes no checksums. This one comes from PyTorch's torchtext.
_FASTTEXT_SHA256 = {"wiki.sv": "d21b96312bcf64faf1cd972d6eff44cd4a5afc575ff5c8f9b31d2d8819f56fca"}

_NPY_MAGIC = b"\x93NUMPY"
_PICKLE_MAGICS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
# A file's source id is a digest of this much of its content. Built players record it, so it must not change.
_SOURCE_ID_BYTES = MIB

TableReader = Callable[[Sequence[str]], VectorTable]  # It takes a vocabulary, and returns its table.


def resolve(name_or_path: str, words: Sequence[str], sources_dir: Path | None = None) -> VectorTable:
    """Return unit vectors for `words`, in their order. The rows of a .npy file must be in that order too."""
    return table.load(cached_table(name_or_path, words, sources_dir)).select(words)


def cached_table(name_or_path: str, words: Sequence[str], sources_dir: Path | None = None) -> Path:
    """Return the file of the table for `words`, which lists them sorted. The source is read only once."""
    location = _locate(name_or_path, sources_dir)
    cache_key = tree_stamp(location.path) if location.path else name_or_path
    if not location.needs_word_order:
        words = sorted(words)  # Then every order of the same words shares one cached table.
    return read_once(cache_key, words, location.read)


def read_once(cache_key: object, words: Sequence[str], read: TableReader) -> Path:
    """Return a cached file that holds `read(words)`, sorted by word. `cache_key` identifies the source."""

    def fill(folder: Path) -> None:
        table.save(read(words).select(sorted(words)), folder / "table.npz")

    return (
        cached_folder("tables", (version("gissa"), cache_key, list(words)), fill, costly=True) / "table.npz"
    )


def local_paths(names: Iterable[str], sources_dir: Path | None = None) -> list[Path]:
    """The files and folders on this machine that these vectors are read from, which no output may replace."""
    paths = []
    for name in names:
        with suppress(UserError):  # An unknown name is reported when the vectors are read.
            location = _locate(name, sources_dir)
            if location.path:
                paths.append(location.path)
    return paths


def is_published(name: str) -> bool:
    """True if gissa can download vectors of this name."""
    return bool(_SPACY_NAME.fullmatch(name) or _FASTTEXT_NAME.fullmatch(name))


@dataclass(frozen=True)
class _VectorsLocation:
    """Where some vectors are, and how to read them."""

    read: TableReader
    path: Path | None = None  # It is None for vectors that are downloaded, which never change.
    needs_word_order: bool = False  # True if the rows carry no words, and follow the vocabulary's order.


def _locate(name: str, sources_dir: Path | None) -> _VectorsLocation:
    """Decide what a name means, without downloading anything. A file of that name always comes first."""
    path = Path(name).expanduser()
    if is_published(name) and not path.is_file() and not models.find_spacy_model(path):
        users_copy = _find_published(name, sources_folder(sources_dir))
        if users_copy:
            path = users_copy
        elif _SPACY_NAME.fullmatch(name):
            return _VectorsLocation(partial(read_published_spacy, name))
        else:
            return _VectorsLocation(partial(_read_published_fasttext, name))

    if path.is_file():
        if path.suffix.lower() == ".npz":
            return _VectorsLocation(partial(_read_table, path, name), path)
        return _VectorsLocation(partial(read_file, path), path, needs_word_order=_is_npy(path))
    stored_path = table.stored_tables().get(name)
    if stored_path:
        return _VectorsLocation(partial(_read_table, stored_path, name), stored_path)
    if path.is_dir():
        return _locate_model(path)
    if name.startswith((HUB_PREFIX, "sentence-transformers/")):
        model = name.removeprefix(HUB_PREFIX)
        return _VectorsLocation(partial(models.read_sentence_transformer, model, sources_dir=sources_dir))
    raise UserError(f"{name} is neither a file nor the name of any vectors; see `gissa vectors list`.")


def _locate_model(folder: Path) -> _VectorsLocation:
    if models.is_sentence_transformer(folder):
        return _VectorsLocation(partial(models.read_sentence_transformer, str(folder)), folder)
    spacy_model = models.find_spacy_model(folder)
    if spacy_model:
        return _VectorsLocation(partial(models.read_spacy, spacy_model), spacy_model)
    raise UserError(f"{folder} is a folder, but not a spaCy or sentence-transformers model; name a file.")


def _read_table(path: Path, name: str, words: Sequence[str]) -> VectorTable:
    """Read the vectors of `words` from a table in gissa's own format."""
    stored = table.load(path)
    provenance = stored.provenance
    is_for_one_vocabulary = bool(provenance.coverage)
    if is_for_one_vocabulary:
        lacking = sorted(set(words) - set(stored.words))
        if lacking:
            raise UserError(
                f"{name} was imported for another vocabulary, and lacks {len(lacking):,} words of this one,"
                f" such as {lacking[0]!r}. Import it again with the same --vocabulary."
            )
        if len(words) == len(stored.words):  # It is the same vocabulary, so the stored coverage holds.
            return VectorTable(list(words), unit(stored.select(words).vectors), provenance)
    collector = RowCollector(words, stored.vectors.shape[1], name)
    for word, vector in zip(stored.words, stored.vectors, strict=True):
        key = word.encode()
        if key in collector.wanted_keys:
            collector.offer_key(key, vector)
    return collector.finish(provenance.sources, provenance.description)


def read_file(path: Path, words: Sequence[str]) -> VectorTable:
    """Read the vectors of `words` from another program's file, whose first bytes tell its format."""
    if path.stat().st_size == 0:
        raise DamagedVectors(f"{path} is empty.")
    with open_stream(path) as file:
        start = file.peek()
        if start.startswith(_PICKLE_MAGICS):
            raise UserError(
                f"{path} is a pickle, which could run code. If it is a gensim model, export it with"
                " model.wv.save_word2vec_format()."
            )
        if start.startswith(_NPY_MAGIC):
            collector = _read_npy(file, words, str(path))
        elif start.startswith(subwords.FASTTEXT_MAGIC):
            collector = subwords.read_fasttext(file, words, str(path))
        elif word2vec.is_binary(start):
            collector = word2vec.read_binary(file, words, str(path))
        else:
            collector = _read_text(read_lines(file), words, str(path))
    return collector.finish([_identify_file(path)], path.name)


def _read_text(lines: Iterator[bytes], words: Sequence[str], origin: str) -> RowCollector:
    first_line = next(lines, b"")
    floret_header = subwords.FLORET_HEADER.fullmatch(first_line)
    if floret_header:
        return subwords.read_floret_text(floret_header, lines, words, origin)
    return word2vec.read_text(chain([first_line], lines), words, origin)


def _is_npy(path: Path) -> bool:
    with open_stream(path) as file:
        return file.peek().startswith(_NPY_MAGIC)


def _read_npy(file: io.BufferedReader, words: Sequence[str], origin: str) -> RowCollector:
    try:
        array = NpyReader(file)
        if not array.is_matrix or array.shape[0] != len(words):
            raise UserError(
                f"{origin} holds {array.dtype} of shape {array.shape}; expected numbers, one row for each"
                f" of the vocabulary's {len(words):,} words. Name its own word list with --vocabulary."
            )
        collector = RowCollector(words, array.shape[1], origin)
        matrix = array.read()
    except ValueError as error:
        raise DamagedVectors(f"{origin} is truncated or corrupt ({error}).") from error
    for row, vector in enumerate(matrix):
        collector.offer_row(row, vector.astype(np.float64), EXACT)
    return collector


def _identify_file(path: Path) -> DataSource:
    """Identify a file by fastText's name for it, or else by a digest that renaming and compressing keep."""
    stem = path.name.removesuffix(".gz").rpartition(".")[0]
    if _FASTTEXT_NAME.fullmatch(stem):
        return DataSource(stem, _FASTTEXT_LICENCE)
    with open_stream(path) as file:
        digest = hashlib.sha256(file.read(_SOURCE_ID_BYTES)).hexdigest()
    return DataSource(f"file-{digest[:8]}")


def _find_published(name: str, folder: Path | None) -> Path | None:
    """Return the copy of published vectors that a folder holds, if there is a folder and it has one."""
    if folder is None:
        return None
    if _SPACY_NAME.fullmatch(name):
        versioned_name = f"{name}-{_SPACY_VERSION}"
        return models.find_spacy_model(folder / name) or models.find_spacy_model(folder / versioned_name)
    for suffix in _FASTTEXT_SUFFIXES:
        path = folder / f"{name}{suffix}"
        if path.is_file():
            return path
    return None


def read_published_spacy(name: str, words: Sequence[str], sources_dir: Path | None = None) -> VectorTable:
    return models.read_spacy(fetch_spacy_model(name, sources_dir), words)


def fetch_spacy_model(name: str, sources_dir: Path | None = None) -> Path:
    """Return the folder of a published spaCy model, and download the model if this machine lacks it."""
    local_copy = _find_published(name, sources_folder(sources_dir)) or _find_published(name, downloads_dir())
    if local_copy:
        return local_copy

    def download_package(folder: Path) -> None:
        from gissa_tools.downloads.conda import unpack_package

        unpack_package(f"spacy-model-{name} =={_SPACY_VERSION}", folder, _SPACY_SHA256.get(name))

    package = cached_folder("sources/spacy", (name, _SPACY_VERSION), download_package, costly=True)
    model = models.find_spacy_model(package / "site-packages")
    if model is None:
        raise UserError(f"{name} has no word vectors.")
    return model


def _read_published_fasttext(name: str, words: Sequence[str]) -> VectorTable:
    path = _find_published(name, downloads_dir()) or _download_fasttext(name)
    try:
        return read_file(path, words)
    except DamagedVectors as error:
        path.unlink()
        raise DamagedVectors(f"the download was damaged and is now removed, so try again. {error}") from error


def _download_fasttext(name: str) -> Path:
    from gissa_tools.downloads.transfer import download

    server = os.environ.get("GISSA_FASTTEXT_URL", _FASTTEXT_URL).rstrip("/")
    address = f"vectors-crawl/{name}.vec.gz" if name.startswith("cc.") else f"vectors-wiki/{name}.vec"
    path = downloads_dir() / Path(address).name
    download(f"{server}/{address}", path, path.name, _FASTTEXT_SHA256.get(name))
    return path
