"""Trains word vectors on the user's own text, with gensim's word2vec.

The method is skip-gram, which learns a word's vector by predicting the words around it. gensim reads the text
once for each epoch, so we first write it to one temporary *corpus* file, already split into words.
"""

import hashlib
import os
import re
import sys
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence

from gissa.errors import UserError
from gissa.files import GIB, cache_dir, read_text
from gissa_solutions.geometry import unit
from gissa_tools.vectors.table import DataSource, Provenance, VectorTable

MAX_FILE_BYTES = GIB
MAX_WORDS = 300_000
# A word starts with a letter, and may have an apostrophe or a hyphen inside. The two ranges add what \w
# leaves out: combining accents, and the vowel signs of Indic scripts.
_WORD = re.compile(r"[^\W\d_](?:[\w\u0300-\u036f\u0900-\u0dff]|['’-](?=\w))*")
_LINE = re.compile(r"[^\n\r]+")
_NOT_TEXT_SUFFIXES = (".gz", ".bz2", ".xz", ".zip", ".pdf", ".docx", ".odt", ".epub")


def train(
    paths: Sequence[Path], dimensions: int, epochs: int, min_count: int, jobs: int | None
) -> VectorTable:
    """Return vectors for the words that occur at least `min_count` times in these files and folders.

    With one job, the same texts always give the same table.
    """
    # The corpus goes in the cache, because the system's temporary folder may be held in memory.
    cache_dir().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_dir(), prefix=".partial-") as folder:
        corpus = Path(folder, "corpus.txt")
        digest = _write_corpus(paths, corpus)
        sentences = LineSentence(corpus)
        workers = jobs or os.cpu_count() or 1
        model = Word2Vec(
            vector_size=dimensions, sg=1, min_count=min_count, max_final_vocab=MAX_WORDS, workers=workers
        )
        model.build_vocab(sentences)
        if len(model.wv) < 2:
            raise UserError(f"too little text: under two words occur {min_count} times. Lower --min-count.")
        text_length = model.corpus_total_words
        print(
            f"Training on {text_length:,} words of text, {len(model.wv):,} distinct ones kept",
            file=sys.stderr,
        )
        model.train(sentences, total_words=text_length, epochs=epochs, callbacks=[_EpochPrinter(epochs)])
    source = DataSource(f"text-{digest[:8]}")
    provenance = Provenance((source,), f"skip-gram on {text_length:,} words of text")
    return VectorTable(list(model.wv.index_to_key), unit(model.wv.vectors), provenance)


def _write_corpus(paths: Sequence[Path], corpus: Path) -> str:
    """Write the texts as lines of lower-case words between spaces, and return the digest of the result."""
    digest = hashlib.sha256()
    with corpus.open("wb") as file:
        for path in _text_files(paths):
            for line in _LINE.finditer(read_text(path, MAX_FILE_BYTES)):
                words = _WORD.findall(unicodedata.normalize("NFC", line[0]).lower())
                if words:
                    sentence = f"{' '.join(words)}\n".encode()
                    file.write(sentence)
                    digest.update(sentence)
    return digest.hexdigest()


def _text_files(paths: Sequence[Path]) -> Iterator[Path]:
    """Yield each named file, and the .txt files under each named folder that are not empty."""
    for path in paths:
        if path.suffix.lower() in _NOT_TEXT_SUFFIXES:
            raise UserError(f"{path} is not plain text; unpack it, or save it as text.")
        if path.is_dir():
            files = [file for file in path.rglob("*.[tT][xX][tT]") if file.is_file() and file.stat().st_size]
            if not files:
                raise UserError(f"{path} holds no .txt files.")
            yield from sorted(files)
        else:
            yield path


class _EpochPrinter(CallbackAny2Vec):  # type: ignore[misc]
    """Tells the user how far the training has come."""

    def __init__(self, epochs: int) -> None:
        self._epochs = epochs
        self._epochs_begun = 0

    def on_epoch_begin(self, model: object) -> None:
        self._epochs_begun += 1
        print(f"Epoch {self._epochs_begun} of {self._epochs}", file=sys.stderr)
