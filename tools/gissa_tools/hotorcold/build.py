"""Builds a player: its code, the vocabulary and what it knows, in one file within the size limit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from gissa.errors import UserError
from gissa.programs.packing.packed_file import pack, unpack
from gissa.programs.packing.packer import bundle
from gissa_solutions.hotorcold.encoders.product import encode_product
from gissa_solutions.hotorcold.encoders.tree import MIN_BYTES_PER_WORD, encode_vectors, encode_words
from gissa_solutions.hotorcold.players.product import SUBVECTORS
from gissa_solutions.hotorcold.players.storage import decode_vectors
from gissa_tools.hotorcold.shorten import shorten_names
from gissa_tools.hotorcold.vocabulary import write_header
from gissa_tools.vectors.table import Vectors, VectorTable

SIZE_LIMIT = 131_072
# Left free for what lzma adds to incompressible bytes, and so that the file still fits after an editor or git
# has given it CRLF line ends and a BOM.
_SPARE = 96
_BASE85 = 5 / 4


@dataclass(frozen=True)
class Recipe:
    module: str
    encode_words: Callable[[list[bytes]], bytes]
    encode_vectors: Callable[[list[bytes], Vectors, int], bytes] | None = None
    """From the words, their vectors and the bytes that are left."""
    least_bytes: float = 0
    """What a word's vector needs."""


PLAYERS = {
    "default": Recipe("latent", encode_words, encode_vectors, MIN_BYTES_PER_WORD),
    "writeup": Recipe("writeup", b"\n".join, lambda _, vectors, __: encode_product(vectors), SUBVECTORS),
    "hillclimb": Recipe("hillclimb", b"\n".join, lambda _, vectors, __: encode_product(vectors), SUBVECTORS),
    "alphabetical": Recipe("alphabetical", b"\n".join),
}


def build(player: str, vocabulary: Sequence[str], knowledge: Callable[[], VectorTable]) -> bytes:
    """The file to submit; the same inputs give the same bytes.

    `knowledge` may take minutes, so it is called only once the vocabulary is known to leave room for it.
    """
    recipe = PLAYERS[player]
    code = shorten_names(bundle(f"gissa_solutions.hotorcold.players.{recipe.module}"))
    ordered = sorted(vocabulary)
    words = [word.encode() for word in ordered]
    sections = {"vocabulary": recipe.encode_words(words)}

    def require_fit(size: float) -> None:
        if size > SIZE_LIMIT:
            fixed = len(pack("", code, {}))
            fits = 0.85 * len(words) * (SIZE_LIMIT - fixed) / (size - fixed)
            raise UserError(
                f"the {player} player for {len(words):,} words needs at least {size:,.0f} bytes, and the"
                f" limit is {SIZE_LIMIT:,}; about {round(fits, -2):,.0f} such words would fit."
            )

    def packed(sources: Sequence[str], **vectors: bytes) -> bytes:
        return pack(write_header(player, sources, vocabulary).rstrip(), code, sections | vectors)

    require_fit(len(packed([])) + recipe.least_bytes * len(words) * _BASE85)
    if recipe.encode_vectors is None:
        return packed([])
    table = knowledge().select(ordered)
    room = int((SIZE_LIMIT - _SPARE - len(packed(table.sources, vectors=b""))) / _BASE85)
    with threadpool_limits(1):  # the products are small, and threads would change their rounding
        source = packed(table.sources, vectors=recipe.encode_vectors(words, table.vectors, room))
    require_fit(len(source))
    return source


def stored_vectors(knowledge: VectorTable) -> Vectors:
    """The vectors that the default player has, once built within the size limit. The words must be sorted."""
    source = build("default", knowledge.words, lambda: knowledge)
    data = next(section.data for section in unpack(source) if section.name == "vectors")
    return decode_vectors(data, [word.encode() for word in knowledge.words]).astype("float32")
