"""The comment that opens a built file and says what it was built from. One line, since every byte counts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gissa_tools.hotorcold import vocabulary

_LINE = re.compile(
    rb"^(?:\xef\xbb\xbf)?# gissa ([\w.+-]+) words=(\d{1,9}):([0-9a-f]{8}) sources=([\w.+,-]*)\s*$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Header:
    player: str
    sources: tuple[str, ...]
    digest: str
    size: int


def plain(name: str) -> str:
    """A name as a header spells it."""
    return re.sub(r"[^A-Za-z0-9_.+-]", "_", name)


def write(player: str, sources: Iterable[str], words: Sequence[str]) -> str:
    ids = ",".join(dict.fromkeys(map(plain, sources)))
    return f"# gissa {plain(player)} words={len(words)}:{vocabulary.digest(words)} sources={ids}\n"


def parse(source: bytes) -> Header | None:
    """The header of a built file, even below lines that its owner has added; None for any other program."""
    line = _LINE.search(source)
    if line is None:
        return None
    player, size, digest, sources = (field.decode() for field in line.groups())
    return Header(player, tuple(filter(None, sources.split(","))), digest, int(size))
