"""Reading a vocabulary as people save it, and telling two vocabularies apart."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gissa.errors import UserError
from gissa.files import read_text
from gissa_problems.hotorcold import VOCABULARY

FEWEST, MOST = 100, 100_000
LONGEST_WORD = 100
_LARGEST_FILE = 16 << 20
_MOST_LINES = 3 * MOST  # leaves room for blank ones
_LINE_END = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")
# A spreadsheet may quote a cell, and writes separators for the empty cells beside it.
_CELL = re.compile(r'(?:"(.+)"|(.*?))[,;\s]*')
_FRAME = re.compile(r"sep=.|```\w*")  # Excel's first line, and the fence around a pasted list
_HEADINGS = ("word", "words", "vocab", "vocabulary", "ord")


def read(path: Path | None) -> list[str]:
    """The words of a file with one a line, in the file's order. None is the bundled stand-in."""
    if path is None:
        return VOCABULARY.read_text(encoding="utf-8").split()
    lines = _LINE_END.split(read_text(path, _LARGEST_FILE).replace("\ufeff", ""), maxsplit=_MOST_LINES)
    if len(lines) > _MOST_LINES:
        raise UserError(f"{path} has over {_MOST_LINES:,} lines; a vocabulary has at most {MOST:,} words.")
    words = []
    for number, line in enumerate(lines, 1):
        if not _FRAME.fullmatch(line) and (word := _word(line.strip(), f"{path}, line {number}")):
            words.append(word)
    if words and words[0] == str(len(words) - 1):  # the count, as contest files often begin
        del words[0]
    if repeated := [word for word, count in Counter(words).items() if count > 1]:
        more = f" and {len(repeated) - 10:,} more" if len(repeated) > 10 else ""
        named = ", ".join(map(repr, repeated[:10]))
        raise UserError(f"{path} has duplicate words: {named}{more}. Keep one of each.")
    if not FEWEST <= len(words) <= MOST:
        raise UserError(
            f"{path} has {len(words):,} words; a vocabulary has {FEWEST} to {MOST:,}, one a line."
        )
    if words[0].lower() in _HEADINGS or (words[0] != words[0].lower() and "".join(words[1:]).islower()):
        raise UserError(
            f"{path} begins with {words[0]!r}, like a title. Remove it, or move it down if it is a word."
        )
    return words


def _word(line: str, place: str) -> str:
    cell = _CELL.fullmatch(line) if len(line) <= LONGEST_WORD else None
    word = (cell[1] or cell[2]) if cell else line
    if not cell or re.search(r"[\s\x00-\x1f\x7f-\x9f]|[,;]\D|\D[,;]", word):
        raise UserError(f"{place}: {line[:40]!r} is not one word; write one word a line and nothing else.")
    return unicodedata.normalize("NFC", word)


def digest(words: Iterable[str]) -> str:
    """Eight hex digits that depend on the words but not on their order."""
    return hashlib.sha256("\n".join(sorted(words)).encode()).hexdigest()[:8]


_LINE = re.compile(
    rb"^(?:\xef\xbb\xbf)?# gissa ([\w.+-]+) words=(\d{1,9}):([0-9a-f]{8}) sources=([\w.+,-]*)\s*$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class BuildHeader:
    player: str
    sources: tuple[str, ...]
    digest: str
    size: int


def spell_for_header(name: str) -> str:
    """A name as a header spells it."""
    return re.sub(r"[^A-Za-z0-9_.+-]", "_", name)


def write_header(player: str, sources: Iterable[str], words: Sequence[str]) -> str:
    ids = ",".join(dict.fromkeys(map(spell_for_header, sources)))
    return f"# gissa {spell_for_header(player)} words={len(words)}:{digest(words)} sources={ids}\n"


def parse_header(source: bytes) -> BuildHeader | None:
    """The header of a built file, even below lines that its owner has added; None for any other program."""
    line = _LINE.search(source)
    if line is None:
        return None
    player, size, digest, sources = (field.decode() for field in line.groups())
    return BuildHeader(player, tuple(filter(None, sources.split(","))), digest, int(size))
