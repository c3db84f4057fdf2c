"""Reads our storage of word vectors.

A word's vector is its ending's vector plus a stem. The stem is most of a parent word's stem, plus a
correction: the sum of a few random vectors, each named by one byte. They come from a seed, and cost nothing.
"""

from __future__ import annotations

import lzma
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import to_array

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats, Integers

INHERITED = 0.8
# A parent this close in the alphabet is named by its offset, and any other by its number.
NEAR = 8
FAR = 2 * NEAR + 1
NUMBER_BYTES = 3
MOST_STAGES = 22
ENDING_STAGES = 14
# What a stage achieves, of the 8 bits that it costs.
STAGE_BITS = 7.0


def ending_classes(words: list[bytes]) -> Integers:
    """Numbers the words by their longest common ending."""
    endings = [[word[-size:] for size in (5, 4, 3, 2, 1) if len(word) > size + 1] for word in words]
    counts = Counter(ending for row in endings for ending in row)
    numbers: dict[bytes, int] = {}
    common = [next((ending for ending in row if counts[ending] >= 25), b"") for row in endings]
    return to_array([numbers.setdefault(ending, len(numbers)) for ending in common])


def codebooks(variances: Floats) -> Floats:
    """256 vectors a stage. Each stage lowers the water level, so the early ones mend the strongest axes."""
    width = len(variances)
    logs = (
        np.cumsum(np.log(np.sort(variances)[::-1])) - np.arange(MOST_STAGES + 1)[:, None] * STAGE_BITS * 1.386
    )
    levels = np.exp((logs / np.arange(1, width + 1)).max(1))
    shares = -np.diff(np.minimum(variances, levels[:, None]), axis=0)
    # RandomState's stream is the same in every numpy.
    books: Floats = np.random.RandomState(0).randn(MOST_STAGES, 256, width) * np.sqrt(shares)[:, None]
    books *= (shares.sum(1)[:, None] / (books**2).sum(2))[:, :, None] ** 0.5
    return books.astype(np.float32)


def read_shape(data: bytes, count: int) -> tuple[Integers, Integers]:
    """Each word's parent (itself, for none) and number of stages, from an lzma stream that `data` opens with.

    It holds the words' links, their stages, and the far parents' numbers: all the low bytes, then the next.
    """
    shape = np.frombuffer(lzma.LZMADecompressor().decompress(data), np.uint8).astype(np.int64)
    links, stages, far = np.split(shape, [count, 2 * count])
    parents = np.arange(count) + links - NEAR
    parents[links == FAR] = np.dot(256 ** np.arange(NUMBER_BYTES), far.reshape(NUMBER_BYTES, -1))
    return parents, stages


def decode_vectors(data: bytes, words: list[bytes]) -> Floats:
    """From the width, float16 variances and gains, the coded shape and, at the far end, the stages' bytes."""
    width = data[0]
    scales = np.frombuffer(data, "<f2", width + MOST_STAGES + 2, 1).astype(float)
    ancestors, stages = read_shape(data[1 + 2 * len(scales) :], len(words))
    classes = ending_classes(words)
    endings = int(classes.max()) + 1
    counts = np.append(stages, np.full(endings, ENDING_STAGES))
    rows = np.zeros((len(counts), width), np.float32)
    codes = np.frombuffer(data, np.uint8)[len(data) - counts.sum() :]
    for stage, book in enumerate(codebooks(scales[:width])):
        users = np.flatnonzero(counts > stage)
        rows[users] += book[codes[: len(users)]]
        codes = codes[len(users) :]
    rows *= scales[width:].astype(np.float32)[np.append(stages, np.full(endings, -1)), None]

    stems = rows[: len(words)]
    share = INHERITED * (ancestors != np.arange(len(words)))
    for _ in range(6):  # each pass doubles the generations summed; the 64th adds nothing
        stems += stems[ancestors] * share[:, None].astype(np.float32)
        share *= share[ancestors]
        ancestors = ancestors[ancestors]
    vectors: Floats = stems + rows[len(words) + classes]
    return vectors
