"""Decodes the write-up's storage of word vectors, which is product quantisation.

A vector is cut into a few short *subvectors*. Each is stored as one byte, which picks the nearest of 256
typical subvectors, the *centroids*. `encoders/product.py` writes this format.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.geometry import unit

if TYPE_CHECKING:
    from numpy.typing import NDArray

SUBVECTORS = 6
SUBVECTOR_WIDTH = 8
CENTROIDS = 256


def decode_product(data: bytes, word_count: int) -> NDArray[np.float32]:
    """Return a unit vector for each word, or zeros for a word that has no vector.

    `data` holds the centroids as int8, then the words' bytes, and then a bit for each word: 1 if it has
    a vector.
    """
    codes_start = SUBVECTORS * CENTROIDS * SUBVECTOR_WIDTH
    code_count = SUBVECTORS * word_count
    codebooks = np.frombuffer(data, np.int8, codes_start).reshape(SUBVECTORS, CENTROIDS, SUBVECTOR_WIDTH)
    codes = np.frombuffer(data, np.uint8, code_count, codes_start).reshape(SUBVECTORS, word_count)
    has_vector = np.unpackbits(np.frombuffer(data, np.uint8, offset=codes_start + code_count))[:word_count]
    vectors = np.hstack([codebook[code] for codebook, code in zip(codebooks, codes)]).astype(np.float32)
    return unit(vectors * has_vector[:, None])
