"""How large vectors may be. The limits lie above real use, and keep a small file from taking all memory."""

import zipfile
from pathlib import Path

from gissa.archives import can_read_in_pieces, is_encrypted
from gissa.errors import UserError

MOST_DIMENSIONS = 8192
MOST_NUMBERS = 320_000_000  # in a table; training makes at most 300,000 words of 1,024 dimensions
LONGEST_KEY = 4096  # bytes of a word in a file
MOST_EXPANSION = 200  # real vectors compress to a tenth at best
_FREE_BYTES = 1 << 20  # of content, however well they compress
_LARGE_TABLE, _LEAST_FILLING = 16_000_000, 0.1


def check_shape(words: int, dimensions: int, origin: str | Path) -> None:
    if not 2 <= dimensions <= MOST_DIMENSIONS:
        raise UserError(f"{origin} has vectors of {dimensions:,} numbers; expected 2 to {MOST_DIMENSIONS:,}.")
    if words * dimensions > MOST_NUMBERS:
        raise UserError(
            f"{origin}: {words:,} × {dimensions:,} numbers are over the limit of {MOST_NUMBERS:,}."
        )


def check_filling(known: int, words: int, dimensions: int, origin: str) -> None:
    """A table has a row for every word, however few the source knows."""
    if words * dimensions > _LARGE_TABLE and known < _LEAST_FILLING * words:
        raise UserError(
            f"{origin} has vectors for only {known:,} of {words:,} words; is it the same language?"
        )


def check_expansion(packed: int, unpacked: int, path: Path) -> None:
    if unpacked > MOST_EXPANSION * packed + _FREE_BYTES:
        raise UserError(
            f"{path} unpacks to over {MOST_EXPANSION} times its size, as real vectors never do."
            " If you trust it, unpack it yourself."
        )


def check_member(member: zipfile.ZipInfo, path: Path) -> None:
    if is_encrypted(member) or not can_read_in_pieces(member):
        raise UserError(f"{path} has a password, or an unusual compression; unpack it yourself.")
    check_expansion(min(member.compress_size, path.stat().st_size), member.file_size, path)
