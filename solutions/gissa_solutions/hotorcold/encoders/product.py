"""The write-up's compression: unit length, centre, PCA, product quantisation."""

import numpy as np
from numpy.typing import NDArray

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.players.product import SUBVECTOR_WIDTH, SUBVECTORS, CENTROIDS


def principal_components(vectors: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    """Centred coordinates on the `width` main axes, padded with zeros if there are fewer."""
    centred = vectors.astype(np.float64) - vectors.mean(axis=0, dtype=np.float64)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :width]
    # An eigenvector's sign is arbitrary; fix it, so that builds agree.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.pad(centred @ axes, ((0, 0), (0, width - axes.shape[1]))).astype(np.float32)


def encode_product(vectors: NDArray[np.float32]) -> bytes:
    """What `decode_product` reads. A row of zeros is a word with no vector."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    known = vectors.any(axis=1)
    reduced = principal_components(unit(vectors[known]), SUBVECTORS * SUBVECTOR_WIDTH)
    books = np.zeros((SUBVECTORS, CENTROIDS, SUBVECTOR_WIDTH))
    codes = np.zeros((SUBVECTORS, len(vectors)), np.uint8)
    # Threads sum in an order that varies from run to run.
    with threadpool_limits(1):
        for block, part in enumerate(np.hsplit(reduced, SUBVECTORS)):
            size = min(CENTROIDS, len(np.unique(part, axis=0)))
            kmeans = KMeans(size, n_init=1, random_state=0).fit(part)
            books[block, :size] = kmeans.cluster_centers_
            codes[block, known] = kmeans.labels_
    whole = np.rint(books * 127 / max(np.abs(books).max(), 1e-9)).astype(np.int8)
    return whole.tobytes() + codes.tobytes() + np.packbits(known).tobytes()
