"""What the player knows about Swedish words, from sources that exclude the default friend's vectors.

Each source gives a vector for every word. `transfer.py` gets them from multilingual neural encoders, and
`lexical.py` from a dictionary, spelling and frequency. `blend` joins them. That work takes minutes, so the
results for the stand-in vocabulary are bundled.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gissa_solutions.hotorcold.encoders.product import Vectors, principal_components

# The blend of all those sources.
INDEPENDENT_TABLE = Path(__file__).with_name("independent.npz")
# The neural encoders' hidden states as they are, which suit a friend who is a language model.
ENCODERS_TABLE = Path(__file__).with_name("encoders.npz")

BLEND_AXES = 128


def blend(weighted_sources: Iterable[tuple[float, Vectors]]) -> Vectors:
    """Scale each source's vectors to its weight, put them side by side, and keep the main axes.

    A row of zeros means that a source lacks the word. A word that all sources lack gets zeros too.
    """
    parts = []
    for weight, vectors in weighted_sources:
        has_vector = vectors.any(axis=1)
        if not has_vector.any():
            continue
        part = np.zeros((len(vectors), min(BLEND_AXES, vectors.shape[1])), np.float32)
        part[has_vector] = principal_components(vectors[has_vector], part.shape[1])
        typical_length = np.sqrt((part[has_vector] ** 2).sum(axis=1).mean() + 1e-12)
        parts.append(part * np.float32(weight / typical_length))
    joined = np.hstack(parts)
    blended = principal_components(joined, min(BLEND_AXES, joined.shape[1]))
    blended[~joined.any(axis=1)] = 0
    return blended
