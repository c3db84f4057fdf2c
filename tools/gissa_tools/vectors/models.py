"""Reads a vocabulary's vectors from the folder of a spaCy or sentence-transformers model.

A spaCy model keeps a matrix in vocab/vectors. That matrix either has a row for each word that the model
knows, or holds floret's buckets. A sentence-transformers model is a neural network, which we run on
each word.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from gissa import hub
from gissa.errors import UserError
from gissa_tools.vectors.rows import EXACT, RowCollector
from gissa_tools.vectors.streams import DamagedVectors
from gissa_tools.vectors.subwords import FloretHashing, read_floret_npy
from gissa_tools.vectors.table import DataSource, VectorTable

# Two models that were trained on the same text count as sharing a source.
_TRAINED_ON_SAME_TEXT = {"sv_core_news_md": "sv_core_news_lg"}
_WORDS_PER_BATCH = 256


class _SpacyCredit(msgspec.Struct):
    """One of the data sets that a spaCy model was trained on."""

    name: str = ""
    license: str | None = None


class _SpacyMeta(msgspec.Struct):
    """A spaCy model's meta.json."""

    lang: str
    name: str
    version: str = ""
    license: str | None = None
    sources: list[_SpacyCredit] | None = None

    def licence_of_vectors(self) -> str:
        """A model's vectors often have a freer licence than its tagger and parser, so we look for theirs."""
        for credit in self.sources or []:
            if "vectors" in credit.name.lower() and credit.license:
                return credit.license
        return self.license or "unknown"


def find_spacy_model(folder: Path) -> Path | None:
    """Return `folder` if it is a spaCy model, or else the model inside it, where pip and conda put one."""
    for pattern in ("vocab/vectors", "*/vocab/vectors", "*/*/vocab/vectors"):
        matrices = sorted(folder.glob(pattern))
        if matrices:
            return matrices[0].parent.parent
    return None


def read_spacy(folder: Path, words: Sequence[str]) -> VectorTable:
    """Read the spaCy model in `folder`, which is the folder that holds meta.json and vocab/."""
    config = folder / "vocab" / "vectors.cfg"
    hashing = FloretHashing()
    try:
        meta = msgspec.json.decode((folder / "meta.json").read_bytes(), type=_SpacyMeta)
        if config.exists():
            hashing = msgspec.json.decode(config.read_bytes(), type=FloretHashing)
    except msgspec.DecodeError as error:
        raise DamagedVectors(f"{folder} is not a valid spaCy model ({error}).") from error

    if hashing.mode == "floret":
        collector = read_floret_npy(folder / "vocab" / "vectors", hashing, words, str(folder))
    else:
        collector = _read_spacy_word_rows(folder, words)

    name = f"{meta.lang}_{meta.name}"
    licence = meta.licence_of_vectors()
    sources = [DataSource(name, licence)]
    if name in _TRAINED_ON_SAME_TEXT:
        sources.append(DataSource(_TRAINED_ON_SAME_TEXT[name], licence))
    return collector.finish(sources, f"spaCy's {name} {meta.version}")


def _read_spacy_word_rows(folder: Path, words: Sequence[str]) -> RowCollector:
    """Read a matrix with a row for each word. vocab/key2row finds a word's row from spaCy's hash of it."""
    from spacy.strings import get_string_id

    vocab = folder / "vocab"
    try:
        matrix = np.load(vocab / "vectors", mmap_mode="r")
        row_of_hash = msgspec.msgpack.decode((vocab / "key2row").read_bytes(), type=dict[int, int])
    except (ValueError, EOFError, msgspec.DecodeError) as error:
        raise DamagedVectors(f"the vectors in {folder} are truncated or corrupt ({error}).") from error
    if not row_of_hash:
        raise UserError(f"{folder} has no word vectors; spaCy's md and lg models do.")
    collector = RowCollector(words, matrix.shape[1], str(folder))
    for key in collector.wanted_keys:
        row = row_of_hash.get(get_string_id(key.decode(errors="replace")))
        if row is not None:
            collector.offer_key(key, matrix[row])
    return collector


def is_sentence_transformer(folder: Path) -> bool:
    return (folder / "modules.json").is_file() or (folder / "config.json").is_file()


def read_sentence_transformer(
    model: str, words: Sequence[str], sources_dir: Path | None = None
) -> VectorTable:
    """Embed each word as a text of its own. `model` is a folder, or a name on huggingface.co."""
    encoder = hub.load_sentence_transformer(model, sources_dir)
    vectors = encoder.encode(list(words), batch_size=_WORDS_PER_BATCH, show_progress_bar=sys.stderr.isatty())
    collector = RowCollector(words, vectors.shape[1], model)
    for row, vector in enumerate(vectors):
        collector.offer_row(row, vector, EXACT)
    name = _short_model_name(model)
    return collector.finish([DataSource(name)], f"the sentence-transformers model {name}")


def _short_model_name(model: str) -> str:
    """The model's name without its owner, which is the same whether it was named or given as a folder."""
    folder = Path(model).resolve()
    if folder.parent.name == "snapshots":  # The hub's cache has it in models--OWNER--NAME/snapshots/COMMIT.
        return folder.parent.parent.name.rpartition("--")[2]
    return folder.name
