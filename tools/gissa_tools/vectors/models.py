"""Reads a vocabulary's vectors from a spaCy or sentence-transformers model."""

import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from gissa.errors import UserError
from gissa_tools.downloads import hub
from gissa_tools.vectors import floret
from gissa_tools.vectors.rows import EXACT, Damaged, Rows
from gissa_tools.vectors.table import DataSource, VectorTable

_SAME_CORPUS = {"sv_core_news_md": "sv_core_news_lg"}


class _Credit(msgspec.Struct):
    name: str = ""
    license: str | None = None


class _Meta(msgspec.Struct):
    """A spaCy model's meta.json."""

    lang: str
    name: str
    version: str = ""
    license: str | None = None
    sources: list[_Credit] | None = None


def read_spacy(folder: Path, words: Sequence[str]) -> VectorTable:
    config = folder / "vocab" / "vectors.cfg"
    try:
        meta = msgspec.json.decode((folder / "meta.json").read_bytes(), type=_Meta)
        settings = msgspec.json.decode(
            config.read_bytes() if config.exists() else b"{}", type=floret.Settings
        )
    except msgspec.DecodeError as error:
        raise Damaged(f"{folder} is not a sound spaCy model ({error}).") from error
    if settings.mode == "floret":
        rows = floret.read_spacy(folder / "vocab" / "vectors", settings, words, str(folder))
    else:
        rows = _read_spacy_keys(folder, words)
    name = f"{meta.lang}_{meta.name}"
    # A model's vectors often have a freer licence than its tagger and parser.
    licences = [credit.license for credit in meta.sources or () if "vectors" in credit.name.lower()]
    licence = next(filter(None, [*licences, meta.license]), "unknown")
    ids = [name, *([_SAME_CORPUS[name]] if name in _SAME_CORPUS else [])]
    return rows.table([DataSource(id, licence) for id in ids], f"spaCy's {name} {meta.version}")


def _read_spacy_keys(folder: Path, words: Sequence[str]) -> Rows:
    from spacy.strings import get_string_id

    try:
        vectors = np.load(folder / "vocab" / "vectors", mmap_mode="r")
        key_rows = msgspec.msgpack.decode((folder / "vocab" / "key2row").read_bytes(), type=dict[int, int])
    except (ValueError, EOFError, msgspec.DecodeError) as error:
        raise Damaged(f"the vectors in {folder} are truncated or corrupt ({error}).") from error
    if not key_rows:
        raise UserError(f"{folder} has no word vectors; spaCy's md and lg models do.")
    rows = Rows(words, vectors.shape[1], str(folder))
    for key in rows.wanted:
        row = key_rows.get(get_string_id(key.decode(errors="replace")))
        if row is not None:
            rows.offer(key, vectors[row])
    return rows


def is_sentence_transformer(folder: Path) -> bool:
    return (folder / "modules.json").is_file() or (folder / "config.json").is_file()


def read_sentence_transformer(model: str, words: Sequence[str]) -> VectorTable:
    """Each word embedded as a text of its own. `model` is a folder, or a name on huggingface.co."""
    encoder = hub.sentence_transformer(model)
    vectors = encoder.encode(list(words), batch_size=256, show_progress_bar=sys.stderr.isatty())
    rows = Rows(words, vectors.shape[1], model)
    for row, vector in enumerate(vectors):
        rows.put(row, vector, EXACT)
    folder = Path(model).resolve()
    # The hub's cache keeps a model in models--OWNER--NAME/snapshots/COMMIT.
    name = folder.parents[1].name.rpartition("--")[2] if folder.parent.name == "snapshots" else folder.name
    return rows.table([DataSource(name)], f"the sentence-transformers model {name}")
