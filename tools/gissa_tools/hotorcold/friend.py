"""Turns --friend, --vocabulary and --seed into flags for the package's validator."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gissa.errors import UserError
from gissa_problems.hotorcold import FRIEND_TABLE
from gissa_tools.hotorcold import header
from gissa_tools.hotorcold import vocabulary as vocabularies
from gissa_tools.hotorcold.panel import DEFAULT_FRIEND

if TYPE_CHECKING:
    from gissa_tools.vectors.table import VectorTable


@dataclass(frozen=True)
class Setup:
    """Who the friend is, which words he knows, and which games he plays."""

    friend_name: str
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
        return self.friend_name == DEFAULT_FRIEND

    def caveats(self, own_vocabulary: bool) -> list[str]:
        """What must be said beside any score against him."""
        who = f"friend ({self.friend_name})"
        stand_ins = (
            f"The {who} is a stand-in" if own_vocabulary else f"The vocabulary and the {who} are stand-ins"
        )
        return [*self.gaps, f"{stand_ins}; this is not an official score."]

    def table(self) -> VectorTable:
        """The friend's words, sorted, and his vectors."""
        from gissa_tools.vectors.table import load

        return load(self.table_path)

    def shared_sources(self, source: bytes) -> list[str]:
        """The friend's sources that the header of a built file names too."""
        built = header.parse(source)
        named = {name.lower() for name in built.sources} if built else set()
        return [name for name in self.sources if header.plain(name).lower() in named]

    def inspect(self, source: bytes) -> list[str]:
        """Notes to show with a program's score. Refuses a file built for another vocabulary."""
        built = header.parse(source)
        if built and built.digest != self.vocabulary_digest:
            raise UserError(
                f"this file was built for another vocabulary ({built.size:,} words, digest {built.digest})"
                f" than the friend's ({self.vocabulary_size:,} words, digest {self.vocabulary_digest})."
                " Give the build and the judge the same --vocabulary."
            )
        if shared := ", ".join(self.shared_sources(source)):
            return [f"This file shares a source with the friend ({shared}), so its score here means little."]
        return []


def prepare(friend: str | None, vocabulary: Path | None, seed: int | None) -> Setup:
    """None stands for the package's own friend, vocabulary or games."""
    name = friend or DEFAULT_FRIEND
    words = vocabularies.read(vocabulary)
    digest = vocabularies.digest(words)
    if name == DEFAULT_FRIEND and (
        vocabulary is None or digest == vocabularies.digest(vocabularies.read(None))
    ):
        return Setup(name, (name,), FRIEND_TABLE, digest, len(words), seed)

    from gissa_tools.hotorcold import coverage, named
    from gissa_tools.vectors import table

    path = named.cached_table(name, words)
    found, short = table.load(path), Path(name).name
    if shortfall := coverage.shortfall(found):
        raise UserError(f"{short} {shortfall}. Name other vectors, or a --vocabulary of its words.")
    gaps = tuple(coverage.gaps(short, found))
    return Setup(short, tuple(found.sources), path, digest, len(words), seed, gaps)
