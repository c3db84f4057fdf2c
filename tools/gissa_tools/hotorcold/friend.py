"""The friend: the validator who thinks of a word, and who measures closeness by his word vectors.

`choose_friend` turns --friend, --vocabulary and --seed into a `ChosenFriend`. A friend is the default one,
any vectors of the user's, or a member of the *panel*: bundled friends of several kinds, which together stand
in for the contest's secret friend. A *table* is the file that holds a friend's words and vectors.

Judging against the default friend must not wait for numpy, so whatever needs it is imported where it is used.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gissa.errors import UserError
from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE
from gissa_tools.hotorcold import vocabulary

if TYPE_CHECKING:
    from gissa_tools.vectors.table import Vectors, VectorTable

DEFAULT_FRIEND = "sv_core_news_lg"

# A friend only thinks of words that he has a vector for. If they are few, a player that lists them scores in
# full. Words that begin alike may borrow one vector, so the number of different vectors matters too.
_MIN_KNOWN_SHARE = 0.5
_MIN_DISTINCT_SHARE = 0.25


@dataclass(frozen=True)
class ChosenFriend:
    """Who the friend is, which words he knows, and which games he plays."""

    name: str
    sources: tuple[str, ...]  # The models or texts that his vectors come from.
    table_path: Path
    vocabulary_digest: str
    vocabulary_size: int
    seed: int | None
    coverage_notes: tuple[str, ...] = ()  # They say how many words lack a vector, or borrow one.

    @property
    def is_default(self) -> bool:
        return self.name == DEFAULT_FRIEND

    @property
    def validator_flags(self) -> tuple[str, ...]:
        """The flags that make the package's validator play this friend."""
        flags = []
        if self.table_path != FRIEND_TABLE:
            flags.append(f"table={self.table_path}")
        if self.seed is not None:
            flags.append(f"seed={self.seed}")
        return tuple(flags)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that two friends share if they play the same games with the same replies."""
        with self.table_path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(str(self.seed).encode())
        return digest.hexdigest()[:16]

    def load_table(self) -> VectorTable:
        """Return the friend's words, sorted, with their vectors."""
        from gissa_tools.vectors import table

        return table.load(self.table_path)

    def caveats(self, own_vocabulary: bool) -> list[str]:
        """Return the notes that go with every score against this friend."""
        if own_vocabulary:
            stand_ins = f"The friend ({self.name}) is a stand-in"
        else:
            stand_ins = f"The vocabulary and the friend ({self.name}) are stand-ins"
        return [*self.coverage_notes, f"{stand_ins}; this is not an official score."]

    def shared_sources(self, code: bytes) -> list[str]:
        """Return the friend's sources that a player's header names too. They flatter the player's score."""
        header = vocabulary.parse_header(code)
        if header is None:
            return []
        player_sources = {name.lower() for name in header.sources}
        return [name for name in self.sources if vocabulary.spell_for_header(name).lower() in player_sources]

    def check_player(self, code: bytes) -> list[str]:
        """Refuse a player that was built for another vocabulary, or else return notes on its score."""
        header = vocabulary.parse_header(code)
        if header and header.digest != self.vocabulary_digest:
            raise UserError(
                f"this file was built for another vocabulary ({header.size:,} words, digest {header.digest})"
                f" than the friend's ({self.vocabulary_size:,} words, digest {self.vocabulary_digest})."
                " Give the build and the judge the same --vocabulary."
            )
        shared = ", ".join(self.shared_sources(code))
        if shared:
            return [f"This file shares a source with the friend ({shared}), so its score here means little."]
        return []


def choose_friend(name: str | None, word_list: Path | None, seed: int | None) -> ChosenFriend:
    """Return the friend that the options name. For any that is None, the package's default applies."""
    name = name or DEFAULT_FRIEND
    words = vocabulary.read(word_list)
    digest = vocabulary.digest(words)
    if name == DEFAULT_FRIEND and (word_list is None or vocabulary.is_stand_in(words)):
        return ChosenFriend(name, (name,), FRIEND_TABLE, digest, len(words), seed)

    from gissa_tools.vectors.table import load

    path = _cached_table(name, words)
    table = load(path)
    short_name = Path(name).name
    reason = why_too_few_vectors(table)
    if reason:
        raise UserError(f"{short_name} {reason}. Name other vectors, or a --vocabulary of its words.")
    notes = _coverage_notes(short_name, table)
    return ChosenFriend(short_name, tuple(table.sources), path, digest, len(words), seed, notes)


def why_too_few_vectors(table: VectorTable) -> str | None:
    """Return why these vectors cover too few words to be a friend, or None if they cover enough."""
    total = len(table.words)
    known = int(table.known.sum())
    if known < _MIN_KNOWN_SHARE * total:
        return (
            f"knows only {known:,} of the {total:,} words, and a friend needs {_MIN_KNOWN_SHARE:.0%} of them"
        )
    distinct = len({hash(vector.tobytes()) for vector in table.vectors[table.known]})
    if distinct < _MIN_DISTINCT_SHARE * total:
        return (
            f"has only {distinct:,} different vectors for the {total:,} words, and a friend needs them for"
            f" {_MIN_DISTINCT_SHARE:.0%}"
        )
    return None


def _coverage_notes(name: str, table: VectorTable) -> tuple[str, ...]:
    from gissa_tools.vectors.rows import PREFIX

    total = len(table.words)
    known = int(table.known.sum())
    borrowed = table.provenance.coverage.get(PREFIX)
    notes = []
    if known < total:
        notes.append(
            f"The friend ({name}) knows {known:,} of the {total:,} words. The others are never targets,"
            " which makes the game easier."
        )
    if borrowed:
        notes.append(
            f"For {borrowed:,} of the {total:,} words, the friend ({name}) borrows the vectors of words that"
            " begin alike."
        )
    return tuple(notes)


def resolve_vectors(name: str, words: Sequence[str], sources_dir: Path | None = None) -> VectorTable:
    """Return unit vectors for `words`, in their order. `name` is a bundled friend or any other vectors."""
    from gissa_tools.vectors import table

    return table.load(_cached_table(name, words, sources_dir)).select(words)


def _cached_table(name: str, words: Sequence[str], sources_dir: Path | None = None) -> Path:
    """Return the file of the table for `words`. A bundled friend who lacks some is derived from his model."""
    from gissa_tools.vectors import sources

    if name in BUNDLED_TABLES and vocabulary.is_within_stand_in(words):
        return sources.cached_table(str(BUNDLED_TABLES[name]), words)
    if name in PANEL_MEMBERS:
        member = PANEL_MEMBERS[name]
        return sources.read_once(
            member, sorted(words), partial(derive_member, member, sources_dir=sources_dir)
        )
    return sources.cached_table(name, words, sources_dir)


# The panel


@dataclass(frozen=True)
class PanelMember:
    description: str
    model: str  # The name of a spaCy model, or of a model on huggingface.co.
    licence: str
    vectors_from: Literal["word vectors", "last layer", "embedding layer"]
    max_table_bytes: int = 1_540_000  # The panel's bundled tables must stay within 8 MB together.


_MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
# These names cannot clash with those of a user's vectors, which may not have a colon.
PANEL_MEMBERS = {
    "panel:floret": PanelMember("word vectors", "sv_core_news_md", "CC0", "word vectors", 900_000),
    "panel:minilm": PanelMember(
        "a sentence encoder",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "Apache-2.0",
        "last layer",
    ),
    "panel:bert": PanelMember("a masked language model", _MULTILINGUAL_BERT, "Apache-2.0", "last layer"),
    "panel:wordpiece": PanelMember(
        "a language model's embedding layer", _MULTILINGUAL_BERT, "Apache-2.0", "embedding layer", 2_200_000
    ),
    "panel:distiluse": PanelMember(
        "a sentence encoder, kept out of all tuning",
        "sentence-transformers/distiluse-base-multilingual-cased-v2",
        "Apache-2.0",
        "last layer",
    ),
}
PANEL = tuple(PANEL_MEMBERS)
# No constant, weight or design of our player was chosen by a score against these members.
HELD_OUT = ("panel:distiluse",)

# These are the tables for the stand-in words. The Kattis format has no place for the panel's in the package.
_PANEL_FOLDER = PACKAGE.with_name("hotorcold_panel")
BUNDLED_TABLES = {DEFAULT_FRIEND: FRIEND_TABLE} | {
    name: _PANEL_FOLDER / f"{name.removeprefix('panel:')}.npz" for name in PANEL
}


def derive_member(member: PanelMember, words: Sequence[str], sources_dir: Path | None) -> VectorTable:
    """Read a member's vectors from his model. This needs the `sources` extra, and can take minutes."""
    from gissa.hub import model_folder
    from gissa_tools.vectors import models, sources
    from gissa_tools.vectors.rows import EXACT
    from gissa_tools.vectors.table import DataSource, Provenance, VectorTable

    source_ids = [member.model.rpartition("/")[2]]
    if member.vectors_from == "word vectors":
        table = sources.resolve(member.model, words, sources_dir)
        vectors = table.vectors
        source_ids = table.sources
    elif member.vectors_from == "embedding layer":
        vectors = _read_embedding_layer(model_folder(member.model, sources_dir), words)
    else:
        model = model_folder(member.model, sources_dir)
        vectors = models.read_sentence_transformer(str(model), words).vectors
    credits = tuple(DataSource(source_id, member.licence) for source_id in source_ids)
    return VectorTable(list(words), vectors, Provenance(credits, member.description, {EXACT: len(words)}))


def _read_embedding_layer(model: Path, words: Sequence[str]) -> Vectors:
    """Return, for each word, the direction of the mean input embedding of its tokens."""
    import numpy as np
    from transformers import AutoModel, AutoTokenizer, logging

    from gissa_solutions.geometry import unit

    logging.set_verbosity_error()  # type: ignore[no-untyped-call, unused-ignore]
    embeddings = AutoModel.from_pretrained(model).get_input_embeddings().weight.detach().numpy()
    tokens_by_word = AutoTokenizer.from_pretrained(model)(list(words), add_special_tokens=False)["input_ids"]
    return unit(np.array([embeddings[tokens].sum(axis=0) for tokens in tokens_by_word]))
