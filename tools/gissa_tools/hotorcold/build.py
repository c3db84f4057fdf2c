"""Fits a player, the vocabulary and the player's knowledge within the contest's size limit.

`gissa build` packs one of our players into a single file, and gives its vectors all the bytes that are left.
The starter, at the end of this file, is a short player for students to edit. Its words and vectors are
plain files beside it, which leave room for more code when they are packed.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from gissa.errors import UserError
from gissa.files import MIB, OutputWriter
from gissa.problem import StarterFiles
from gissa.programs.packing.packed_file import pack, unpack
from gissa.programs.packing.packer import bundle, pack_program
from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.encoders.product import encode_product, principal_components
from gissa_solutions.hotorcold.encoders.tree import MIN_BYTES_PER_WORD, encode_vectors, encode_words
from gissa_solutions.hotorcold.players.product import SUBVECTORS
from gissa_solutions.hotorcold.players.storage import decode_vectors
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.knowledge import INDEPENDENT, load_knowledge
from gissa_tools.hotorcold.options import StarterOptions
from gissa_tools.hotorcold.shorten import shorten_names
from gissa_tools.vectors.sources import local_paths
from gissa_tools.vectors.table import Vectors, VectorTable

MAX_SOURCE_BYTES = 131_072
# These bytes are left free for what lzma adds to incompressible data, and so that the file still fits after
# an editor or git has given it CRLF line ends and a byte order mark.
_SPARE_BYTES = 96
_BASE85_GROWTH = 5 / 4
# An error names this share of the words that seem to fit, since fewer words compress less well.
_CAUTIOUS_SHARE = 0.85


@dataclass(frozen=True)
class _PlayerFormat:
    """A player's module in `gissa_solutions.hotorcold.players`, and the form in which it reads its data."""

    module: str
    encode_words: Callable[[list[bytes]], bytes]
    # The encoder takes the words, their vectors and the bytes that are left. None means no vectors.
    encode_vectors: Callable[[list[bytes], Vectors, int], bytes] | None = None
    min_bytes_per_vector: float = 0


def _encode_in_fixed_size(_words: list[bytes], vectors: Vectors, _max_bytes: int) -> bytes:
    return encode_product(vectors)


PLAYERS = {
    "default": _PlayerFormat("latent", encode_words, encode_vectors, MIN_BYTES_PER_WORD),
    "writeup": _PlayerFormat("writeup", b"\n".join, _encode_in_fixed_size, SUBVECTORS),
    "hillclimb": _PlayerFormat("hillclimb", b"\n".join, _encode_in_fixed_size, SUBVECTORS),
    "alphabetical": _PlayerFormat("alphabetical", b"\n".join),
}


@click.command("build")
@click.option(
    "-o", "--output", type=Path, default="submission.py", show_default=True, help="The file to write."
)
@click.option("--player", type=click.Choice(list(PLAYERS)), default="default", show_default=True)
@click.option(
    "--knowledge",
    multiple=True,
    default=[INDEPENDENT],
    show_default=True,
    metavar="independent|all|VECTORS",
    help="`independent` holds nothing from the default friend, so its local score is honest; `all` adds his"
    " vectors, which is best for the real contest. Or name any vectors. Repeat the option to blend several.",
)
@click.option("--vocabulary", "word_list", type=Path, help="The words, one a line. [default: the stand-in]")
@click.option("--sources", "sources_dir", type=Path, help="A folder to look in before downloading.")
@click.option("--force", is_flag=True, help="Overwrite a file that gissa did not write.")
def command(
    output: Path,
    player: str,
    knowledge: tuple[str, ...],
    word_list: Path | None,
    sources_dir: Path | None,
    force: bool,
) -> None:
    """Pack a Hotter or Colder player into one file that needs only Python 3.8 and numpy."""
    writer = OutputWriter(force, [word_list, sources_dir, *local_paths(knowledge, sources_dir)])
    writer.check(output)
    words = vocabulary.read(word_list)
    click.echo(f"Building the {player} player for {len(words):,} words", err=True)
    program = build(player, words, lambda: load_knowledge(knowledge, words, sources_dir))
    writer.write(output, program)
    click.echo(f"Wrote {output}: {len(program):,} of {MAX_SOURCE_BYTES:,} bytes.")
    if word_list is None:
        click.echo("It knows the stand-in vocabulary, for local play. To upload one, see `gissa kattis`.")


def build(player: str, words: Sequence[str], get_knowledge: Callable[[], VectorTable]) -> bytes:
    """Return the file to submit. The same inputs always give the same bytes.

    `get_knowledge` may take minutes, so it is called only once the words are known to leave room for vectors.
    """
    player_format = PLAYERS[player]
    code = shorten_names(bundle(f"gissa_solutions.hotorcold.players.{player_format.module}"))
    words = sorted(words)
    utf8_words = [word.encode() for word in words]
    sections = {"vocabulary": player_format.encode_words(utf8_words)}

    def require_fit(size: float) -> None:
        if size > MAX_SOURCE_BYTES:
            code_size = len(pack("", code, {}))
            max_words = _CAUTIOUS_SHARE * len(words) * (MAX_SOURCE_BYTES - code_size) / (size - code_size)
            raise UserError(
                f"the {player} player for {len(words):,} words needs at least {size:,.0f} bytes, and the"
                f" limit is {MAX_SOURCE_BYTES:,}; about {round(max_words, -2):,.0f} such words would fit."
            )

    without_vectors = pack(vocabulary.write_header(player, [], words).rstrip(), code, sections)
    require_fit(len(without_vectors) + player_format.min_bytes_per_vector * len(words) * _BASE85_GROWTH)
    if player_format.encode_vectors is None:
        return without_vectors

    knowledge = get_knowledge().select(words)
    header = vocabulary.write_header(player, knowledge.sources, words).rstrip()
    used_bytes = len(pack(header, code, sections | {"vectors": b""}))
    free_bytes = int((MAX_SOURCE_BYTES - _SPARE_BYTES - used_bytes) / _BASE85_GROWTH)
    with threadpool_limits(1):  # The matrix products are small, and threads would change their rounding.
        sections["vectors"] = player_format.encode_vectors(utf8_words, knowledge.vectors, free_bytes)
    program = pack(header, code, sections)
    require_fit(len(program))
    return program


def stored_vectors(knowledge: VectorTable) -> Vectors:
    """Return what is left of the vectors once the default player is built. The words must be sorted."""
    program = build("default", knowledge.words, lambda: knowledge)
    sections = {section.name: section.data for section in unpack(program)}
    return decode_vectors(sections["vectors"], [word.encode() for word in knowledge.words]).astype("float32")


# The starter

_BYTES_FOR_EDITS = 4_000
_MIN_AXES = 4
_MAX_AXES = 48
_ROUNDING_STEP = 1.3  # In standard deviations. Many coarse axes play better than a few fine ones.
_BYTES_PER_NUMBER = 0.3  # This is about what lzma and base85 make of a number that is rounded so.
_HEADER_NOTE = (
    "# The line above tells the judge about the words and vectors. Remove it if you replace them.\n"
)


def prepare_starter(options: StarterOptions) -> StarterFiles:
    words = vocabulary.read(options.vocabulary)
    judge_command = "gissa judge player.py"
    if options.vocabulary:
        judge_command += " --vocabulary words.txt"
    inputs = [*options.input_paths(), *local_paths(options.knowledge, options.sources)]
    file_names = ("player.py", "words.txt", "vectors.npy")
    return StarterFiles(file_names, lambda: _make_starter(words, options), judge_command, inputs)


def _make_starter(words: Sequence[str], options: StarterOptions) -> dict[str, bytes]:
    """Return the content of the starter's files. The vectors get as many axes as there is room for."""
    sorted_words = sorted(words)
    contents = {
        "player.py": (files("gissa_solutions.hotorcold") / "starter.py").read_bytes(),
        "words.txt": "".join(f"{word}\n" for word in sorted_words).encode(),
    }
    free_bytes = _free_bytes(contents)
    axes = min(_MAX_AXES, int(free_bytes / len(words) / _BYTES_PER_NUMBER))
    if axes < _MIN_AXES:
        needed_bytes = MAX_SOURCE_BYTES - free_bytes + len(words) * _MIN_AXES * _BYTES_PER_NUMBER
        max_words = round(_CAUTIOUS_SHARE * len(words) * MAX_SOURCE_BYTES / needed_bytes, -2)
        raise UserError(
            f"the starter has no room for {len(words):,} words; about {max_words:,.0f} such would fit."
        )

    knowledge_names = options.knowledge or [INDEPENDENT]
    knowledge = load_knowledge(knowledge_names, words, options.sources).select(sorted_words)
    axes = min(axes, knowledge.vectors.shape[1])
    while True:
        contents["vectors.npy"] = _rounded_npy(knowledge, axes)
        excess_bytes = -_free_bytes(contents)
        if excess_bytes <= 0 or axes == 1:
            break
        excess_axes = 1 + int(excess_bytes / len(words) / _BYTES_PER_NUMBER)
        axes = max(1, axes - excess_axes)
    opening = vocabulary.write_header("starter", knowledge.sources, words) + _HEADER_NOTE
    contents["player.py"] = opening.encode() + contents["player.py"]
    return contents


def _free_bytes(contents: dict[str, bytes]) -> int:
    """Return how many bytes are free once the starter's files are packed. It is negative if they overflow."""
    return MAX_SOURCE_BYTES - _BYTES_FOR_EDITS - len(pack_program("", contents, limit=16 * MIB))


def _rounded_npy(knowledge: VectorTable, axes: int) -> bytes:
    """Return a .npy file with the main axes of the vectors, rounded to small whole numbers."""
    components = principal_components(knowledge.vectors[knowledge.known], axes)
    rounded = np.zeros((len(knowledge.words), axes), np.int8)
    rounded[knowledge.known] = np.rint(unit(components) * np.sqrt(axes) / _ROUNDING_STEP)
    file = io.BytesIO()
    np.save(file, np.asfortranarray(rounded))  # The numbers compress better if they come an axis at a time.
    return file.getvalue()
