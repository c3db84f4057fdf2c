"""The vocabulary, which is the list of words that a game is played with, and the header that names it.

`read` accepts a word list however a person has saved it. A player only works with the vocabulary that it
was built for, so a built file opens with a one-line header such as

    # gissa default words=10001:1a2b3c4d sources=LaBSE,wordfreq

It names the player, the vocabulary's size and `digest`, and the sources of the player's vectors.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gissa.errors import UserError
from gissa.files import MIB, read_text
from gissa_problems.hotorcold import VOCABULARY

_MIN_WORDS = 100
_MAX_WORDS = 100_000
_MAX_LINES = 3 * _MAX_WORDS  # This leaves room for blank lines.
_MAX_LINE_CHARS = 100
_MAX_FILE_BYTES = 16 * MIB
_MAX_DUPLICATES_SHOWN = 10

_LINE_END = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")
# Excel may begin a file with `sep=;`, and a pasted list may be fenced with backticks.
_IGNORED_LINE = re.compile(r"sep=.|```\w*")
# A spreadsheet may quote a cell, and it writes separators for the empty cells beside it.
_CELL = re.compile(r'(?:"(?P<quoted>.+)"|(?P<bare>.*?))[,;\s]*')
# A word has no spaces or control characters, and a separator only between digits, as in `3,5`.
_NOT_IN_A_WORD = re.compile(r"[\s\x00-\x1f\x7f-\x9f]|[,;]\D|\D[,;]")
_COLUMN_HEADINGS = ("word", "words", "vocab", "vocabulary", "ord")

# An editor may have put a byte order mark before the header.
_HEADER = re.compile(
    rb"^(?:\xef\xbb\xbf)?# gissa ([\w.+-]+) words=(\d{1,9}):([0-9a-f]{8}) sources=([\w.+,-]*)\s*$",
    re.MULTILINE,
)


def read(path: Path | None) -> list[str]:
    """Return the words of a file that has one on each line, in order. None means the bundled stand-in."""
    if path is None:
        return VOCABULARY.read_text(encoding="utf-8").split()
    text = read_text(path, _MAX_FILE_BYTES).replace("\ufeff", "")
    lines = _LINE_END.split(text, maxsplit=_MAX_LINES)
    if len(lines) > _MAX_LINES:
        raise UserError(
            f"{path} has over {_MAX_LINES:,} lines; a vocabulary has at most {_MAX_WORDS:,} words."
        )
    words = []
    for number, line in enumerate(lines, 1):
        if _IGNORED_LINE.fullmatch(line):
            continue
        word = _parse_word(line.strip())
        if word is None:
            raise UserError(
                f"{path}, line {number}: {line.strip()[:40]!r} is not one word;"
                " write one word a line and nothing else."
            )
        if word:
            words.append(word)
    if words and words[0] == str(len(words) - 1):  # A contest's file often begins with the number of words.
        del words[0]
    _check_words(words, path)
    return words


def _parse_word(line: str) -> str | None:
    """Return a line's word, which is empty for a blank line, or None if the line is not one word."""
    cell = _CELL.fullmatch(line) if len(line) <= _MAX_LINE_CHARS else None
    if cell is None:
        return None
    word = cell["quoted"] or cell["bare"]
    return None if _NOT_IN_A_WORD.search(word) else unicodedata.normalize("NFC", word)


def _check_words(words: list[str], path: Path) -> None:
    duplicates = [word for word, count in Counter(words).items() if count > 1]
    if duplicates:
        shown = ", ".join(map(repr, duplicates[:_MAX_DUPLICATES_SHOWN]))
        if len(duplicates) > _MAX_DUPLICATES_SHOWN:
            shown += f" and {len(duplicates) - _MAX_DUPLICATES_SHOWN:,} more"
        raise UserError(f"{path} has duplicate words: {shown}. Keep one of each.")
    if not _MIN_WORDS <= len(words) <= _MAX_WORDS:
        raise UserError(
            f"{path} has {len(words):,} words; a vocabulary has {_MIN_WORDS} to {_MAX_WORDS:,}, one a line."
        )
    first, *others = words
    only_first_has_capitals = first != first.lower() and "".join(others).islower()
    if first.lower() in _COLUMN_HEADINGS or only_first_has_capitals:
        raise UserError(
            f"{path} begins with {first!r}, like a title. Remove it, or move it down if it is a word."
        )


def digest(words: Iterable[str]) -> str:
    """Return eight hexadecimal digits that depend on the words but not on their order."""
    return hashlib.sha256("\n".join(sorted(words)).encode()).hexdigest()[:8]


def is_stand_in(words: Iterable[str]) -> bool:
    return sorted(words) == sorted(read(None))


def is_within_stand_in(words: Iterable[str]) -> bool:
    """True if the stand-in has all these words, so that the bundled tables have vectors for them."""
    return set(words) <= set(read(None))


@dataclass(frozen=True)
class BuildHeader:
    """What the header of a built file says."""

    player: str
    sources: tuple[str, ...]
    digest: str  # This and `size` describe the vocabulary.
    size: int


def write_header(player: str, sources: Iterable[str], words: Sequence[str]) -> str:
    source_list = ",".join(dict.fromkeys(map(spell_for_header, sources)))
    return f"# gissa {spell_for_header(player)} words={len(words)}:{digest(words)} sources={source_list}\n"


def parse_header(code: bytes) -> BuildHeader | None:
    """Return a program's header if it has one, even below lines that its owner has added."""
    line = _HEADER.search(code)
    if line is None:
        return None
    player, size, words_digest, source_list = (field.decode() for field in line.groups())
    sources = tuple(name for name in source_list.split(",") if name)
    return BuildHeader(player, sources, words_digest, int(size))


def spell_for_header(name: str) -> str:
    """Return a name with underscores in place of the characters that a header cannot hold."""
    return re.sub(r"[^A-Za-z0-9_.+-]", "_", name)
