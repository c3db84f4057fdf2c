"""Turns --friend, --vocabulary and --seed into flags for the package's validator."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gissa.errors import UserError
from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE
from gissa_tools.hotorcold import vocabulary as vocabularies

if TYPE_CHECKING:
    from gissa_tools.vectors.table import Vectors, VectorTable


@dataclass(frozen=True)
class ChosenFriend:
    """Who the friend is, which words he knows, and which games he plays."""

    name: str
    sources: tuple[str, ...]
    table_path: Path
    vocabulary_digest: str
    vocabulary_size: int
    seed: int | None
    gaps: tuple[str, ...] = ()  # what he does not know of the vocabulary

    @property
    def flags(self) -> tuple[str, ...]:
        """To follow the package's own validator flags, each as one argument."""
        table = () if self.table_path == FRIEND_TABLE else (f"table={self.table_path}",)
        return table if self.seed is None else (*table, f"seed={self.seed}")

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two setups when they play the same games with the same replies."""
        with self.table_path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(str(self.seed).encode())
        return digest.hexdigest()[:16]

    @property
    def is_default(self) -> bool:
        return self.name == DEFAULT_FRIEND

    def caveats(self, own_vocabulary: bool) -> list[str]:
        """What must be said beside any score against him."""
        who = f"friend ({self.name})"
        stand_ins = (
            f"The {who} is a stand-in" if own_vocabulary else f"The vocabulary and the {who} are stand-ins"
        )
        return [*self.gaps, f"{stand_ins}; this is not an official score."]

    def load_table(self) -> VectorTable:
        """The friend's words, sorted, and his vectors."""
        from gissa_tools.vectors.table import load

        return load(self.table_path)

    def shared_sources(self, source: bytes) -> list[str]:
        """The friend's sources that the header of a built file names too."""
        built = vocabularies.parse_header(source)
        named = {name.lower() for name in built.sources} if built else set()
        return [name for name in self.sources if vocabularies.spell_for_header(name).lower() in named]

    def inspect(self, source: bytes) -> list[str]:
        """Notes to show with a program's score. Refuses a file built for another vocabulary."""
        built = vocabularies.parse_header(source)
        if built and built.digest != self.vocabulary_digest:
            raise UserError(
                f"this file was built for another vocabulary ({built.size:,} words, digest {built.digest})"
                f" than the friend's ({self.vocabulary_size:,} words, digest {self.vocabulary_digest})."
                " Give the build and the judge the same --vocabulary."
            )
        if shared := ", ".join(self.shared_sources(source)):
            return [f"This file shares a source with the friend ({shared}), so its score here means little."]
        return []


def choose_friend(friend: str | None, vocabulary: Path | None, seed: int | None) -> ChosenFriend:
    """None stands for the package's own friend, vocabulary or games."""
    name = friend or DEFAULT_FRIEND
    words = vocabularies.read(vocabulary)
    digest = vocabularies.digest(words)
    if name == DEFAULT_FRIEND and (
        vocabulary is None or digest == vocabularies.digest(vocabularies.read(None))
    ):
        return ChosenFriend(name, (name,), FRIEND_TABLE, digest, len(words), seed)

    from gissa_tools.vectors import table

    path = cached_table(name, words)
    found, short = table.load(path), Path(name).name
    if shortfall := find_shortfall(found):
        raise UserError(f"{short} {shortfall}. Name other vectors, or a --vocabulary of its words.")
    gaps = tuple(_gaps(short, found))
    return ChosenFriend(short, tuple(found.sources), path, digest, len(words), seed, gaps)


DEFAULT_FRIEND = "sv_core_news_lg"
# Beside the package rather than in it, since the Kattis format has no place for them.
FOLDER = PACKAGE.with_name("hotorcold_panel")


@dataclass(frozen=True)
class Member:
    kind: str
    model: str
    """A spaCy model, or one on huggingface.co."""
    licence: str
    reading: Literal["word vectors", "last layer", "embedding layer"]
    size: int = 1_540_000
    """The bytes for its bundled vectors. All the files together stay within 8 MB."""


_MBERT = "google-bert/bert-base-multilingual-cased"
# The user's own vectors cannot have a colon in their names.
MEMBERS = {
    "panel:floret": Member("word vectors", "sv_core_news_md", "CC0", "word vectors", size=900_000),
    "panel:minilm": Member(
        "a sentence encoder",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "Apache-2.0",
        "last layer",
    ),
    "panel:bert": Member("a masked language model", _MBERT, "Apache-2.0", "last layer"),
    "panel:wordpiece": Member(
        "a language model's embedding layer",
        _MBERT,
        "Apache-2.0",
        "embedding layer",
        2_200_000,
    ),
    "panel:distiluse": Member(
        "a sentence encoder, kept out of all tuning",
        "sentence-transformers/distiluse-base-multilingual-cased-v2",
        "Apache-2.0",
        "last layer",
    ),
}
PANEL = tuple(MEMBERS)
HELD_OUT = ("panel:distiluse",)
"""No constant, weight or design of the player was chosen by a score against these."""

TABLES: dict[str, Path] = {DEFAULT_FRIEND: FRIEND_TABLE} | {
    name: FOLDER / f"{name.removeprefix('panel:')}.npz" for name in PANEL
}
"""Each bundled friend's vectors for the stand-in words."""


def cached_table(name: str, words: Sequence[str], folder: Path | None = None) -> Path:
    """The file of the table for `words`, sorted. Beyond the stand-in words, a bundled friend is derived."""
    from gissa_tools.vectors import sources

    if name in TABLES and set(words) <= set(vocabularies.read(None)):
        return sources.cached_table(str(TABLES[name]), words)
    if member := MEMBERS.get(name):
        return sources.read_once(member, sorted(words), partial(derive, member, folder=folder))
    return sources.cached_table(name, words, folder)


def resolve_vectors(name: str, words: Sequence[str], folder: Path | None = None) -> VectorTable:
    """Unit vectors for `words`, in their order. Sources are looked for in `folder` first."""
    from gissa_tools.vectors import table

    return table.load(cached_table(name, words, folder)).select(words)


LEAST_KNOWN = 0.5
# Words that begin alike borrow a vector, so a few words can lend theirs to very many.
LEAST_DISTINCT = 0.25


def find_shortfall(friend: VectorTable) -> str | None:
    """Why these vectors cannot be a friend, if they cannot."""
    words, known = len(friend.words), int(friend.known.sum())
    if known < LEAST_KNOWN * words:
        return f"knows only {known:,} of the {words:,} words, and a friend needs {LEAST_KNOWN:.0%} of them"
    distinct = len({hash(vector.tobytes()) for vector in friend.vectors[friend.known]})
    if distinct < LEAST_DISTINCT * words:
        return (
            f"has only {distinct:,} different vectors for the {words:,} words, and a friend needs them for"
            f" {LEAST_DISTINCT:.0%}"
        )
    return None


def _gaps(name: str, friend: VectorTable) -> list[str]:
    """What to say beside a score."""
    from gissa_tools.vectors.rows import PREFIX

    words, known, notes = len(friend.words), int(friend.known.sum()), []
    if known < words:
        notes.append(
            f"The friend ({name}) knows {known:,} of the {words:,} words. The others are never targets,"
            " which makes the game easier."
        )
    if borrowed := friend.provenance.coverage.get(PREFIX):
        notes.append(
            f"For {borrowed:,} of the {words:,} words, the friend ({name}) borrows the vectors of words that"
            " begin alike."
        )
    return notes


def _embedding_layer(model: Path, words: Sequence[str]) -> Vectors:
    """The mean of the input embeddings of each word's tokens."""
    import numpy as np
    from transformers import AutoModel, AutoTokenizer, logging

    from gissa_solutions.geometry import unit

    logging.set_verbosity_error()  # type: ignore[no-untyped-call, unused-ignore]
    rows = AutoModel.from_pretrained(model).get_input_embeddings().weight.detach().numpy()
    tokens = AutoTokenizer.from_pretrained(model)(list(words), add_special_tokens=False)["input_ids"]
    return unit(np.array([rows[ids].sum(axis=0) for ids in tokens]))


def derive(member: Member, words: Sequence[str], folder: Path | None = None) -> VectorTable:
    from gissa_tools.downloads.hub import model_folder
    from gissa_tools.vectors import models, sources
    from gissa_tools.vectors.rows import EXACT
    from gissa_tools.vectors.table import DataSource, Provenance, VectorTable

    ids = [member.model.rpartition("/")[2]]
    if member.reading == "word vectors":
        found = sources.resolve(member.model, words, folder)
        vectors, ids = found.vectors, found.sources
    elif member.reading == "embedding layer":
        vectors = _embedding_layer(model_folder(member.model, folder), words)
    else:
        model = model_folder(member.model, folder)
        vectors = models.read_sentence_transformer(str(model), words).vectors
    credits = tuple(DataSource(id, member.licence) for id in ids)
    return VectorTable(list(words), vectors, Provenance(credits, member.kind, {EXACT: len(words)}))
