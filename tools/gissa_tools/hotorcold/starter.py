"""The starter's files: a player as it stands, and data that leaves it room to grow."""

import io
from collections.abc import Callable, Sequence
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from gissa.errors import UserError
from gissa.problem import StarterFiles
from gissa.programs.packing.packer import pack_program
from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.encoders.product import principal_components
from gissa_tools.hotorcold.build import SIZE_LIMIT
from gissa_tools.hotorcold.knowledge import INDEPENDENT, load_knowledge
from gissa_tools.hotorcold.options import StarterOptions
from gissa_tools.hotorcold.vocabulary import read as read_vocabulary
from gissa_tools.hotorcold.vocabulary import write_header
from gissa_tools.vectors.sources import local_paths
from gissa_tools.vectors.table import VectorTable

_SCRIPT = files("gissa_solutions.hotorcold") / "starter.py"
_ROOM_TO_EDIT = 4_000
_FEWEST_AXES, _MOST_AXES = 4, 48
_STEP = 1.3  # in standard deviations; many coarse axes play better than a few fine ones
_BYTES_AN_AXIS = 0.3  # about what lzma and base85 make of one such number
_HEADER_NOTE = (
    "# The line above tells the judge about the words and vectors. Remove it if you replace them.\n"
)


def _rounded(table: VectorTable, width: int) -> NDArray[np.int8]:
    axes = principal_components(table.vectors[table.known], width)
    whole = np.zeros((len(table.words), width), np.int8)
    whole[table.known] = np.rint(unit(axes) * np.sqrt(width) / _STEP)
    return whole


def _npy(array: NDArray[np.int8]) -> bytes:
    stream = io.BytesIO()
    np.save(stream, np.asfortranarray(array))  # an axis at a time compresses better
    return stream.getvalue()


def _player(vocabulary: Sequence[str], knowledge: Callable[[], VectorTable]) -> dict[str, bytes]:
    words = sorted(vocabulary)
    parts = {
        "player.py": _SCRIPT.read_bytes(),
        "words.txt": "\n".join([*words, ""]).encode(),
    }

    def room() -> int:
        return SIZE_LIMIT - _ROOM_TO_EDIT - len(pack_program("", parts, limit=16 << 20))

    spare = room()
    width = min(_MOST_AXES, int(spare / len(words) / _BYTES_AN_AXIS))
    if width < _FEWEST_AXES:
        needed = SIZE_LIMIT - spare + len(words) * _FEWEST_AXES * _BYTES_AN_AXIS
        fits = round(0.85 * len(words) * SIZE_LIMIT / needed, -2)
        raise UserError(
            f"the starter has no room for {len(words):,} words; about {fits:,.0f} such would fit."
        )
    table = knowledge().select(words)
    width = min(width, table.vectors.shape[1])
    while True:
        parts["vectors.npy"] = _npy(_rounded(table, width))
        if (spare := room()) >= 0 or width == 1:
            break
        width = max(1, width - 1 - int(-spare / len(words) / _BYTES_AN_AXIS))
    opening = write_header("starter", table.sources, words) + _HEADER_NOTE
    return parts | {"player.py": opening.encode() + parts["player.py"]}


def prepare_starter(options: StarterOptions) -> StarterFiles:
    words = read_vocabulary(options.vocabulary)

    def knowledge() -> VectorTable:
        return load_knowledge(options.knowledge or [INDEPENDENT], words, options.sources)

    command = (
        "gissa judge player.py --vocabulary words.txt" if options.vocabulary else "gissa judge player.py"
    )
    inputs = [*options.input_paths(), *local_paths(options.knowledge, options.sources)]
    return StarterFiles(
        ("player.py", "words.txt", "vectors.npy"), lambda: _player(words, knowledge), command, inputs
    )
