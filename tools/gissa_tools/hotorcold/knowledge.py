"""What `--knowledge` names: our independent table, all that we know, or any vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gissa_solutions.hotorcold.knowledge import ENCODERS_TABLE, INDEPENDENT_TABLE, blend
from gissa_tools.hotorcold.friend import DEFAULT_FRIEND, resolve_vectors
from gissa_tools.hotorcold.independent import derive, derive_encoders
from gissa_tools.vectors import table
from gissa_tools.vectors.table import Provenance, VectorTable

INDEPENDENT = "independent"
ALL = "all"


@dataclass(frozen=True)
class _Own:
    """A table of ours: bundled for the stand-in words, and derived for any others."""

    path: Path
    derive: Callable[[Sequence[str], Path | None], VectorTable]
    weight: float
    """Beside vectors that were trained on Swedish text, which weigh 1."""

    def table(self, words: Sequence[str], folder: Path | None) -> VectorTable:
        bundled = table.load(self.path)
        return bundled.select(words) if set(words) <= set(bundled.words) else self.derive(words, folder)


_INDEPENDENT = _Own(INDEPENDENT_TABLE, derive, 0.7)
_ENCODERS = _Own(ENCODERS_TABLE, derive_encoders, 1.3)
# What each of our names stands for: vectors by their names, and tables of our own.
_MEANINGS = {INDEPENDENT: ([], [_INDEPENDENT]), ALL: ([DEFAULT_FRIEND], [_INDEPENDENT, _ENCODERS])}


def load_knowledge(names: Sequence[str], words: Sequence[str], folder: Path | None = None) -> VectorTable:
    """The named vectors for `words`, blended if there are several. Sources are sought in `folder` first."""
    meanings = [_MEANINGS.get(name, ([name], [])) for name in sorted(names)]
    # The user's own files first: a mistake in one should not wait for ours to be derived.
    others = sorted({name for named, _ in meanings for name in named})
    weighted = [(1.0, resolve_vectors(name, words, folder)) for name in others]
    ours = dict.fromkeys(own for _, tables in meanings for own in tables)
    weighted += [(own.weight, own.table(words, folder)) for own in ours]
    if len(weighted) == 1:
        return weighted[0][1]
    sources = dict.fromkeys(source for _, part in weighted for source in part.provenance.sources)
    vectors = blend((weight, part.vectors) for weight, part in weighted)
    return VectorTable(list(words), vectors, Provenance(tuple(sources), "a blend"))


def regenerate(vocabulary: list[str], folder: Path | None = None) -> list[Path]:
    """Write the bundled tables."""
    for own in _INDEPENDENT, _ENCODERS:
        table.save(own.derive(vocabulary, folder), own.path)
    return [INDEPENDENT_TABLE, ENCODERS_TABLE]
