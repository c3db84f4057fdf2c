"""Packs a user's own program with its modules and data, behind the loader that serves them."""

import lzma
from collections.abc import Iterable
from functools import cache
from itertools import accumulate

import python_minifier

from gissa.errors import UserError
from gissa.programs.packing.bundle import bundle
from gissa.programs.packing.packed_file import pack
from gissa.programs.packing.portability import lacking

_ADVICE = "Store arrays as small integers with numpy.save, in fewer dimensions or coarser steps"
_CHUNK = 1 << 16
_MOST_BYTES = 8 << 20


@cache
def _loader() -> bytes:
    return bundle("gissa.programs.packing.loader")


def minified(source: bytes) -> bytes:
    """The source itself, if a newer Python's minifier writes syntax that 3.8 would reject."""
    short: bytes = python_minifier.minify(source, remove_literal_statements=True).encode()
    new = {lack.what for lack in lacking(short)} - {lack.what for lack in lacking(source)}
    return source if new else short


def _hopeless(files: Iterable[bytes], limit: int) -> bool:
    """Whether a quick compression is far over the limit. The thorough one would take a minute to say so."""
    stream = lzma.LZMACompressor(filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 1 << 20}])
    chunks = (data[start : start + _CHUNK] for data in files for start in range(0, len(data), _CHUNK))
    return any(size > 4 * limit for size in accumulate(len(stream.compress(chunk)) for chunk in chunks))


def pack_program(header: str, files: dict[str, bytes], limit: int) -> bytes:
    """The first of `files` is the program. The result may still be over `limit`, to show by how much."""
    total = sum(map(len, files.values()))
    if total > _MOST_BYTES or _hopeless(files.values(), limit):
        name = max(files, key=lambda name: len(files[name]))
        raise UserError(
            f"these files hold {total:,} bytes, far too many to pack into {limit:,}; the largest is {name},"
            f" with {len(files[name]):,}. {_ADVICE}."
        )
    return pack(header, _loader(), files)


def too_large(size: int, limit: int) -> UserError:
    return UserError(
        f"the file would be {size:,} bytes, {size - limit:,} over the limit of {limit:,}, so nothing was"
        f" written. {_ADVICE}; --minify shortens the code."
    )
