"""Vector arithmetic for both problems. The uploaded players include this file, so it keeps to Python 3.8."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


def unit(vectors: NDArray[np.floating[Any]]) -> NDArray[np.float32]:
    """A vector, or each row of a matrix, scaled to length 1. Zeros stay zeros."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=np.float64))[..., None]
    scaled = np.empty(vectors.shape, np.float32)
    np.divide(vectors, np.where(lengths, lengths, 1), out=scaled)
    return scaled
