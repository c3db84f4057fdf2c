"""Verifies a build for the contest, estimates its score, and says what to upload."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from gissa.errors import UserError
from gissa.programs.runtimes import find_interpreter
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.matrix import FriendMatrix
from gissa_tools.hotorcold.options import GameOptions

LANGUAGE = "Python 3 with NumPy"
KATTIS_SLOWDOWN = 2  # our stand-in for the processor that Kattis documents
_OFFICIAL_WORDS = 10_001


def as_on_kattis(options: GameOptions) -> GameOptions:
    """With Kattis's runtime, if it is installed."""
    try:
        find_interpreter("kattis")
    except UserError:
        return replace(options, slowdown=KATTIS_SLOWDOWN)
    return replace(options, slowdown=KATTIS_SLOWDOWN, runtime="kattis")


def vocabulary_doubts(words: Sequence[str]) -> list[str]:
    """Why these may not be the contest's words. Kattis rejects a guess that is not one of them."""
    if vocabulary.digest(words) == vocabulary.digest(vocabulary.read(None)):
        return ["This is gissa's stand-in vocabulary, not the contest's."]
    if len(words) != _OFFICIAL_WORDS:
        return [f"This vocabulary has {len(words):,} words, and the contest's has {_OFFICIAL_WORDS:,}."]
    return []


def advice(path: Path, estimate: FriendMatrix, options: GameOptions, doubts: list[str]) -> Iterator[str]:
    if estimate.verdict != "AC":
        yield f"Do not upload {path} as it is: it failed the cases above."
        return
    if options.runtime != "kattis":
        yield "It was not run on PyPy 3.8, as on Kattis; `gissa runtime install kattis` adds that."
    yield from doubts
    upload = f'{path}, alone and unchanged, with the language "{LANGUAGE}".'
    yield (f"If Kattis's vocabulary.txt holds these words, upload {upload}" if doubts else f"Upload {upload}")
    if spread := estimate.rows[0].spread:
        part = " in the groups that you named" if options.groups else ""
        yield (
            f"Estimate: {spread.mean:.1f} points{part}, and {spread.lowest:.1f} to {spread.highest:.1f}"
            " by the friend. The contest's own is secret."
        )
    else:
        yield "The player carries these friends' own vectors, so expect less from the contest's."
