"""What `--friend` and `--knowledge` name: a bundled friend, or any other vectors."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gissa_tools.hotorcold import panel, vocabulary
from gissa_tools.hotorcold.panel_sources import derive
from gissa_tools.vectors import sources, table
from gissa_tools.vectors.table import VectorTable


def cached_table(name: str, words: Sequence[str], folder: Path | None = None) -> Path:
    """The file of the table for `words`, sorted. Beyond the stand-in words, a bundled friend is derived."""
    if name in panel.TABLES and set(words) <= set(vocabulary.read(None)):
        return sources.cached_table(str(panel.TABLES[name]), words)
    if member := panel.MEMBERS.get(name):
        return sources.read_once(member, sorted(words), partial(derive, member, folder=folder))
    return sources.cached_table(name, words, folder)


def resolve(name: str, words: Sequence[str], folder: Path | None = None) -> VectorTable:
    """Unit vectors for `words`, in their order. Sources are looked for in `folder` first."""
    return table.load(cached_table(name, words, folder)).select(words)
