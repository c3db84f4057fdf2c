"""Decodes the default player's vocabulary and word vectors. `encoders/tree.py` writes them.

The uploaded file has room for about 8 bytes a word, and a vector has 64 numbers. Related words have similar
vectors, so the words are arranged in a tree, and each stores only how it differs from its *parent*:

    vector = vector of the word's ending + stem
    stem   = PARENT_SHARE * the parent's stem + correction

A correction is stored by residual vector quantisation. It is a sum of *stages*, and each stage is one byte
that picks one of the 256 vectors in that stage's *codebook*. A word that needs a large correction gets more
stages. The codebooks are random numbers from a fixed seed, so they take no room.
"""

from __future__ import annotations

import lzma
import re
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from gissa_solutions.hotorcold.players.arrays import to_array

if TYPE_CHECKING:
    from gissa_solutions.hotorcold.players.arrays import Floats, Integers

# In the vocabulary, this count means "drop all of the previous word". No word holds a byte this small.
DROP_WHOLE_WORD = 31

PARENT_SHARE = 0.8
# A parent at most this far away in the vocabulary is stored as an offset from its child.
MAX_PARENT_OFFSET = 8
# Any other parent is stored as this marker, and elsewhere as an index of PARENT_INDEX_BYTES bytes.
FAR_PARENT = 2 * MAX_PARENT_OFFSET + 1
PARENT_INDEX_BYTES = 3
MAX_STAGES = 22
# The endings' vectors are stored in the same way as corrections, each with this many stages.
ENDING_STAGES = 14

# An ending gets a vector if at least this many words have it.
_MIN_WORDS_PER_ENDING = 25
# A stage costs 8 bits, but a random codebook achieves only what a perfect one would with this many.
_EFFECTIVE_BITS_PER_STAGE = 7.0
# One bit divides a variance by 4, and this is the logarithm of 4.
_LOG_VARIANCE_PER_BIT = 1.386
# Six doublings reach 64 generations of ancestors, and older ones add nothing.
_ANCESTOR_DOUBLINGS = 6


def decode_words(data: bytes) -> list[bytes]:
    """Each of the sorted words is stored as a count of bytes to drop from the previous word, and a suffix."""
    words = []
    word = b""
    for edit in re.findall(rb"[\x00-\x1f][^\x00-\x1f]+", data):
        drop_count = edit[0]
        prefix = b"" if drop_count == DROP_WHOLE_WORD else word[: len(word) - drop_count]
        word = prefix + edit[1:]
        words.append(word)
    return words


def decode_vectors(data: bytes, words: list[bytes]) -> Floats:
    """Return a vector for each word. `data` holds, in this order:

    1. One byte: the number of axes.
    2. As float16: the variance of each axis, the length of a correction with each number of stages from 0
       to MAX_STAGES, and the length of an ending's vector.
    3. An lzma stream with the tree (see `_decode_tree`).
    4. The codebook indices, stage by stage. Within a stage, the words come first and then the endings.
    """
    width = data[0]
    header = np.frombuffer(data, "<f2", width + MAX_STAGES + 2, 1).astype(float)
    axis_variances = header[:width]
    lengths = header[width:].astype(np.float32)
    parents, word_stages = _decode_tree(data[1 + 2 * len(header) :], len(words))
    word_endings = number_endings(words)
    ending_count = int(word_endings.max()) + 1

    # There is a row for each word's correction, and then one for each ending's vector.
    stage_counts = np.append(word_stages, np.full(ending_count, ENDING_STAGES))
    rows = np.zeros((len(stage_counts), width), np.float32)
    codes = np.frombuffer(data, np.uint8)[len(data) - stage_counts.sum() :]
    spare = rows.copy()
    for stage, codebook in enumerate(make_codebooks(axis_variances)):
        # A row that has no more stages takes an extra entry of the codebook, which is zero.
        is_in_stage = stage_counts > stage
        code_count = np.count_nonzero(is_in_stage)
        entries = np.full(len(rows), len(codebook))
        entries[is_in_stage] = codes[:code_count]
        codes = codes[code_count:]
        rows += np.vstack([codebook, 0 * codebook[0]]).take(entries, 0, spare, "clip")
    length_indices = np.append(word_stages, np.full(ending_count, -1))
    rows *= lengths[length_indices, None]

    # Add what each word inherits, by pointer jumping: each pass doubles the generations that are summed.
    stems = rows[: len(words)]
    ancestors = parents
    shares = PARENT_SHARE * (parents != np.arange(len(words)))
    for _ in range(_ANCESTOR_DOUBLINGS):
        inherited = stems.take(ancestors, 0, spare[: len(words)], "clip")
        inherited *= shares[:, None].astype(np.float32)
        stems += inherited
        shares *= shares[ancestors]
        ancestors = ancestors[ancestors]
    vectors: Floats = stems + rows[len(words) + word_endings]
    return vectors


def _decode_tree(data: bytes, word_count: int) -> tuple[Integers, Integers]:
    """Return each word's parent and number of stages. A word with no parent is its own parent.

    The lzma stream at the start of `data` holds each word's parent offset, each word's number of stages,
    and the indices of the far parents: first all their lowest bytes, then all their next bytes.
    """
    numbers = np.frombuffer(lzma.LZMADecompressor().decompress(data), np.uint8).astype(np.int64)
    offsets, stage_counts, index_bytes = np.split(numbers, [word_count, 2 * word_count])
    parents = np.arange(word_count) + offsets - MAX_PARENT_OFFSET
    place_values = 256 ** np.arange(PARENT_INDEX_BYTES)
    parents[offsets == FAR_PARENT] = np.dot(place_values, index_bytes.reshape(PARENT_INDEX_BYTES, -1))
    return parents, stage_counts


def number_endings(words: list[bytes]) -> Integers:
    """For each word, a number for the longest of its endings that many words share."""
    candidates = [[word[-size:] for size in (5, 4, 3, 2, 1) if len(word) > size + 1] for word in words]
    word_counts = Counter(ending for endings in candidates for ending in endings)
    numbers: dict[bytes, int] = {}
    word_endings = []
    for endings in candidates:
        common_ending = b""
        for ending in endings:
            if word_counts[ending] >= _MIN_WORDS_PER_ENDING:
                common_ending = ending
                break
        word_endings.append(numbers.setdefault(common_ending, len(numbers)))
    return to_array(word_endings)


def make_codebooks(axis_variances: Floats) -> Floats:
    """Return random codebooks, of shape (MAX_STAGES, 256, axes), for corrections with these variances.

    They follow "reverse water-filling" from rate-distortion theory. After each stage, the error on every
    axis should be at most a common *level*, which falls from stage to stage. So the early stages correct
    only the axes of high variance, and each codebook varies as much as its stage should remove.
    """
    width = len(axis_variances)
    bits = np.arange(MAX_STAGES + 1)[:, None] * _EFFECTIVE_BITS_PER_STAGE
    # Try spending the bits on the k strongest axes, for every k. The highest level is the attainable one.
    log_products = np.cumsum(np.log(np.sort(axis_variances)[::-1])) - bits * _LOG_VARIANCE_PER_BIT
    levels = np.exp((log_products / np.arange(1, width + 1)).max(1))
    removed_variances = -np.diff(np.minimum(axis_variances, levels[:, None]), axis=0)  # stages x axes

    # RandomState gives the same numbers in every version of numpy.
    codebooks: Floats = np.random.RandomState(0).randn(MAX_STAGES, 256, width)
    codebooks *= np.sqrt(removed_variances)[:, None]
    # All vectors of one stage are scaled to the same length.
    codebooks *= (removed_variances.sum(1)[:, None] / (codebooks**2).sum(2))[:, :, None] ** 0.5
    return codebooks.astype(np.float32)
