"""Encodes word vectors as the write-up does: by PCA and product quantisation (see `players/product.py`)."""

import numpy as np
from numpy.typing import NDArray

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.players.product import CENTROIDS, SUBVECTOR_WIDTH, SUBVECTORS

Vectors = NDArray[np.float32]
"""A row for each word. A row of zeros means that the word has no vector."""


def encode_product(vectors: Vectors) -> bytes:
    """Return the bytes that `decode_product` reads. The centroids are found by k-means."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    has_vector = vectors.any(axis=1)
    reduced = principal_components(unit(vectors[has_vector]), SUBVECTORS * SUBVECTOR_WIDTH)
    codebooks = np.zeros((SUBVECTORS, CENTROIDS, SUBVECTOR_WIDTH))
    codes = np.zeros((SUBVECTORS, len(vectors)), np.uint8)
    # Several threads would add numbers in an order that varies, and so give different bytes each time.
    with threadpool_limits(1):
        for position, subvectors in enumerate(np.hsplit(reduced, SUBVECTORS)):
            centroid_count = min(CENTROIDS, len(np.unique(subvectors, axis=0)))
            kmeans = KMeans(centroid_count, n_init=1, random_state=0).fit(subvectors)
            codebooks[position, :centroid_count] = kmeans.cluster_centers_
            codes[position, has_vector] = kmeans.labels_
    rounded = np.rint(codebooks * 127 / max(np.abs(codebooks).max(), 1e-9)).astype(np.int8)
    return rounded.tobytes() + codes.tobytes() + np.packbits(has_vector).tobytes()


def principal_components(vectors: Vectors, width: int) -> Vectors:
    """The centred vectors on their `width` main axes (PCA), padded with zeros if there are fewer axes."""
    centred = vectors.astype(np.float64) - vectors.mean(axis=0, dtype=np.float64)
    _, eigenvectors = np.linalg.eigh(centred.T @ centred)
    axes = eigenvectors[:, ::-1][:, :width]
    # An eigenvector's sign is arbitrary. Its largest entry is made positive, so that all builds agree.
    largest_entries = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    axes = axes * np.sign(largest_entries)
    return np.pad(centred @ axes, ((0, 0), (0, width - axes.shape[1]))).astype(np.float32)
