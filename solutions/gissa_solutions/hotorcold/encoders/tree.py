"""Writes what `decode_vectors` reads, as exactly as a given number of bytes allows."""

import lzma

import numpy as np
from numpy.typing import NDArray

from gissa_solutions.hotorcold.encoders.family import Family, Matrix, Numbers, fit_endings, grow_family
from gissa_solutions.hotorcold.encoders.product import principal_components
from gissa_solutions.hotorcold.players.storage import (
    ENDING_STAGES,
    FAR,
    INHERITED,
    MOST_STAGES,
    NEAR,
    NUMBER_BYTES,
    codebooks,
    decode_vectors,
    ending_classes,
)

WIDTH = 64
BEAM = 48
# With less than this many bytes a word, there is too little to play well on.
LEAST_BYTES = 1.5
_BYTES_FOR_FAR_PARENTS = 4
# A word gets one more stage each time that its weighted energy grows by this logarithm.
_STAGE_STEP = 0.18
# About the squared error of a stored word, which its children have to correct too.
_STORED_ERROR = 0.11
# Random codebooks work best a little larger than the theory's.
_OVERSIZE = 1.06


def main_axes(vectors: Matrix, width: int = WIDTH) -> Matrix:
    """What is stored: the main axes, scaled to a mean square length of 1. A row of zeros stays so.

    Lengths are evened out only halfway, since a short vector also tells that we know little of its word.
    """
    known = vectors.any(axis=1)
    width = min(width, vectors.shape[1])
    reduced = principal_components(vectors[known], width)
    reduced /= np.sqrt(np.linalg.norm(reduced, axis=1, keepdims=True) + 1e-9)
    rows = np.zeros((len(vectors), width), np.float32)
    rows[known] = principal_components(reduced, width)
    scaled: Matrix = rows / np.sqrt((rows**2).sum(axis=1).mean() + 1e-12)
    return scaled


def nearest_codes(aims: Matrix, books: Matrix) -> tuple[NDArray[np.uint8], Matrix]:
    """For each aim, an entry of every book such that their sum is close, by beam search; and those sums."""
    each = np.arange(len(aims))[:, None]
    rests, errors = aims[:, None], np.zeros((len(aims), 1), np.float32)
    codes = np.zeros((len(aims), 1, 0), np.uint8)
    for book in books:
        table = (rests.reshape(-1, aims.shape[1]) @ (-2 * book.T)).reshape(len(aims), -1, len(book))
        table += (book**2).sum(axis=1)
        table += errors[:, :, None]
        table = table.reshape(len(aims), -1)
        kept = np.argpartition(table, BEAM, axis=1)[:, :BEAM]
        paths, entries = np.divmod(kept, len(book))
        rests, errors = rests[each, paths] - book[entries], table[each, kept]
        codes = np.dstack([codes[each, paths], entries.astype(np.uint8)])
    best = each[:, 0], errors.argmin(axis=1)
    return codes[best], aims - rests[best]


def _coded_shape(family: Family, stages: Numbers) -> bytes:
    offsets = family.parents - np.arange(len(stages))
    far = np.abs(offsets) > NEAR
    planes = [family.parents[far] >> 8 * place for place in range(NUMBER_BYTES)]
    shape = np.concatenate([np.where(far, FAR, offsets + NEAR), stages, *planes]).astype(np.uint8)
    # With so short a search for repeats, lzma is nearly an adaptive coder of single bytes, which suits these.
    plain = {"id": lzma.FILTER_LZMA1, "lc": 0, "pb": 0, "dict_size": 4096, "nice_len": 273}
    return lzma.compress(shape.tobytes(), lzma.FORMAT_ALONE, filters=[plain])


def _share_out(words: list[bytes], family: Family, needs: Matrix, budget: int) -> tuple[Numbers, bytes]:
    """Each word's number of stages, and the coded shape, which together fit the budget."""
    # Every stage that any word could have, the most useful first.
    uses = np.log(needs)[:, None] - _STAGE_STEP * np.arange(MOST_STAGES)
    owners = np.argsort(-uses, axis=None, kind="stable") // MOST_STAGES
    total = budget - len(words)
    for attempt in range(100):
        stages = np.bincount(owners[: max(total, 0)], minlength=len(words))
        shape = _coded_shape(family, stages)
        spare = budget - len(shape) - int(stages.sum())
        if spare >= 0 and attempt:
            return stages, shape
        total = min(total, len(owners)) + spare - 8
    raise ValueError(f"{budget} bytes do not hold {len(words)} words")


def encode_vectors(words: list[bytes], knowledge: Matrix, budget: int) -> bytes:
    """At most `budget` bytes, which must be at least LEAST_BYTES a word."""
    vectors = main_axes(knowledge)
    count, width = vectors.shape
    classes = ending_classes(words).astype(np.intp)
    family = Family(np.arange(count), [np.arange(count)])
    for _ in range(2):
        stems = vectors - fit_endings(vectors, classes, family)[classes]
        family = grow_family(stems, far_parents=budget >= _BYTES_FOR_FAR_PARENTS * count)
    endings = fit_endings(vectors, classes, family)

    aims, weights = family.aims(vectors - endings[classes])
    corrections = aims - family.inherited(aims)
    errors = INHERITED * family.inherited(_STORED_ERROR / weights[:, None])[:, 0] + np.float32(1e-4)
    energies = (corrections**2).sum(axis=1) + errors
    fixed = 1 + 2 * (width + MOST_STAGES + 2) + ENDING_STAGES * len(endings)
    stages, shape = _share_out(words, family, energies * weights, budget - fixed)

    variances = (corrections**2).mean(axis=0) + errors.mean() / width
    means = np.bincount(stages, energies, MOST_STAGES + 1) / np.bincount(stages, None, MOST_STAGES + 1).clip(
        1
    )
    means = np.append(means, (endings**2).sum(axis=1).mean()) + 1e-6
    scales = np.append(variances / variances.sum(), _OVERSIZE * np.sqrt(means)).astype("<f2")
    books = codebooks(scales[:width].astype(float)).astype(np.float32)
    gains = scales[width:].astype(np.float32)

    counts = np.append(stages, [ENDING_STAGES] * len(endings))
    codes = np.zeros((len(counts), MOST_STAGES), np.uint8)
    codes[count:, :ENDING_STAGES], endings = nearest_codes(endings, gains[-1] * books[:ENDING_STAGES])
    # Parents first, so that each word corrects what it really inherits.
    aims, _ = family.aims(vectors - endings[classes])
    stems = np.zeros_like(aims)
    for generation in family.generations:
        stems[generation] = INHERITED * stems[family.parents[generation]]
        for used in np.unique(stages[generation]).tolist():
            alike = generation[stages[generation] == used]
            for some in np.array_split(alike, len(alike) // 16 + 1):  # small enough for the CPU's cache
                codes[some, :used], sums = nearest_codes(aims[some] - stems[some], gains[used] * books[:used])
                stems[some] += sums

    by_stage = codes.T[counts > np.arange(MOST_STAGES)[:, None]]
    data = bytes([width]) + scales.tobytes() + shape + by_stage.tobytes()
    assert np.allclose(decode_vectors(data, words), stems + endings[classes], atol=1e-3)
    return data
