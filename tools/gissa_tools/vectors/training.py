"""Trains word vectors on the user's own text."""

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
from gissa.files import cache_dir, read_text
from gissa_solutions.geometry import unit
from gissa_tools.vectors.table import DataSource, Provenance, VectorTable

LARGEST_FILE = 1 << 30
MOST_WORDS = 300_000
_WORD = re.compile(r"[^\W\d_](?:[\w\u0300-\u036f\u0900-\u0dff]|['’-](?=\w))*")
_LINE = re.compile(r"[^\n\r]+")
_NOT_TEXT = (".gz", ".bz2", ".xz", ".zip", ".pdf", ".docx", ".odt", ".epub")


class _Epochs(CallbackAny2Vec):  # type: ignore[misc]
    def __init__(self, epochs: int) -> None:
        self.lines = (f"Epoch {number} of {epochs}" for number in range(1, epochs + 1))

    def on_epoch_begin(self, model: object) -> None:
        print(next(self.lines), file=sys.stderr)


def _text_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.suffix.lower() in _NOT_TEXT:
            raise UserError(f"{path} is not plain text; unpack it, or save it as text.")
        if not path.is_dir():
            yield path
            continue
        found = sorted(
            text for text in path.rglob("*.[tT][xX][tT]") if text.is_file() and text.stat().st_size
        )
        if not found:
            raise UserError(f"{path} holds no .txt files.")
        yield from found


def _tokenise(paths: Sequence[Path], corpus: Path) -> str:
    """Write the texts as lower-case words between spaces, and return a digest of those."""
    digest = hashlib.sha256()
    with corpus.open("wb") as file:
        for path in _text_files(paths):
            for line in _LINE.finditer(read_text(path, LARGEST_FILE)):
                if words := _WORD.findall(unicodedata.normalize("NFC", line[0]).lower()):
                    sentence = f"{' '.join(words)}\n".encode()
                    file.write(sentence)
                    digest.update(sentence)
    return digest.hexdigest()[:8]


def train(
    paths: Sequence[Path], dimensions: int, epochs: int, min_count: int, jobs: int | None
) -> VectorTable:
    """Skip-gram vectors for the words of the texts. With one job, the same texts give the same table."""
    cache_dir().mkdir(parents=True, exist_ok=True)  # the temporary folder may be in memory
    with tempfile.TemporaryDirectory(dir=cache_dir(), prefix=".partial-") as scratch:
        corpus = Path(scratch, "corpus.txt")
        digest = _tokenise(paths, corpus)
        sentences = LineSentence(corpus)
        workers = jobs or os.cpu_count() or 1
        model = Word2Vec(
            vector_size=dimensions, sg=1, min_count=min_count, max_final_vocab=MOST_WORDS, workers=workers
        )
        model.build_vocab(sentences)
        if len(model.wv) < 2:
            raise UserError(f"too little text: under two words occur {min_count} times. Lower --min-count.")
        print(
            f"Training on {model.corpus_total_words:,} words of text, {len(model.wv):,} distinct ones kept",
            file=sys.stderr,
        )
        model.train(
            sentences, total_words=model.corpus_total_words, epochs=epochs, callbacks=[_Epochs(epochs)]
        )
    description = f"skip-gram on {model.corpus_total_words:,} words of text"
    provenance = Provenance((DataSource(f"text-{digest}"),), description)
    return VectorTable(list(model.wv.index_to_key), unit(model.wv.vectors), provenance)
