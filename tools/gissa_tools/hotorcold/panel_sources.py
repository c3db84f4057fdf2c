"""Derives the panel's friends from their models, and stores them compactly for the stand-in words."""

import zlib
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gissa_tools.hotorcold import friend as panel
from gissa_tools.vectors import table
from gissa_tools.vectors.table import Vectors


def quantise(vectors: Vectors, size: int) -> NDArray[np.int8]:
    """Whole numbers with nearly the same cosines, as finely rounded as deflates to `size` bytes.

    A rotation changes no cosine, and on the singular axes most numbers are small. An axis whose numbers
    would overflow is spread over several columns.
    """
    exact = vectors.astype(np.float64)
    rotated = exact @ np.linalg.eigh(exact.T @ exact)[1][:, ::-1]

    def rounded(scale: int) -> NDArray[np.int8]:
        copies = np.ceil((np.abs(rotated).max(axis=0) * scale / 127) ** 2).astype(int)
        columns = np.rint(np.repeat(rotated * scale / np.sqrt(copies.clip(1)), copies, axis=1))
        return np.asfortranarray(columns[:, columns.any(axis=0)], np.int8)

    scales = range(20, 500, 2)
    fitting = bisect_left(scales, size, key=lambda scale: len(zlib.compress(rounded(scale).tobytes("F"))))
    return rounded(scales[max(fitting - 1, 0)])


def regenerate(words: Sequence[str], folder: Path | None = None) -> list[Path]:
    """Write the bundled tables."""
    for name, member in panel.MEMBERS.items():
        friend = panel.derive(member, words, folder)
        table.save(friend, panel.TABLES[name], quantise(friend.vectors, member.size))
    return [panel.TABLES[name] for name in panel.PANEL]
