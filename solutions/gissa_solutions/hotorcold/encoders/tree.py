"""Encodes the default player's vocabulary and vectors, as exactly as a budget of bytes allows.

Read `players/storage.py` first: it explains the format, and the terms stem, correction and stage.
`encode_vectors` then works in four steps:

1. It arranges the words in a tree, so that each differs little from its parent (`_grow_tree`).
2. It finds each word's *goal*: the stem that best serves the word and its descendants (`WordTree.goals`).
3. It shares out the bytes among the words, as stages (`_allocate_stages`).
4. It picks each stage's byte by beam search, parents first (`_search_codes`).
"""

import lzma
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gissa_solutions.hotorcold.encoders.product import Vectors, principal_components
from gissa_solutions.hotorcold.players.storage import (
    DROP_WHOLE_WORD,
    ENDING_STAGES,
    FAR_PARENT,
    MAX_PARENT_OFFSET,
    MAX_STAGES,
    PARENT_INDEX_BYTES,
    PARENT_SHARE,
    decode_vectors,
    make_codebooks,
    number_endings,
)

Indices = NDArray[np.intp]

STORED_AXES = 64
# With fewer bytes than this for each word, the vectors are too poor to play well with.
MIN_BYTES_PER_WORD = 1.5
# With fewer bytes than this for each word, naming a far parent costs more than it saves.
_MIN_BYTES_FOR_FAR_PARENTS = 4

# A correction is spread over about this many axes, which sets how much one more bit shrinks it.
_EFFECTIVE_AXES = 60
# No parent removes this much of a stem's squared length, since the parent is itself stored with an error.
_MIN_CORRECTION_ENERGY = 0.1
# The bits that it takes to say that a word has no parent, and a cost in bits that rules a parent out.
_NO_PARENT_BITS = 4
_PROHIBITIVE_BITS = 999
# The strength of the ridge regression that fits the endings' vectors.
_ENDING_RIDGE = 3

# A word gets one more stage each time that the logarithm of its need grows by this much.
_LOG_NEED_PER_STAGE = 0.18
# The typical squared error of a stored stem, which the word's children have to correct too.
_STORED_ERROR = 0.11
# Random codebooks work best when they are a little larger than the theory says.
_CODEBOOK_SCALE = 1.06
_BEAM_WIDTH = 48
# The beam search takes this many words at once, so that its arrays stay in the processor's cache.
_WORDS_PER_SEARCH = 16


def encode_words(words: list[bytes]) -> bytes:
    """Return what `decode_words` reads. The words are sorted, distinct, not empty, and hold no control byte.

    The packer's lzma compresses this further. Under PyPy that is far quicker to undo than our own decoder.
    """
    data = bytearray()
    previous = b""
    for word in words:
        shared_count = 0
        while shared_count < min(len(previous), len(word)) and previous[shared_count] == word[shared_count]:
            shared_count += 1
        drop_count = len(previous) - shared_count
        if drop_count < DROP_WHOLE_WORD:
            data += bytes([drop_count]) + word[shared_count:]
        else:
            data += bytes([DROP_WHOLE_WORD]) + word
        previous = word
    return bytes(data)


def main_axes(vectors: Vectors, width: int = STORED_AXES) -> Vectors:
    """The vectors that we try to store: their main axes, scaled to a mean squared length of 1.

    Lengths are evened out only halfway, since a short vector also tells that we know little about its word.
    A row of zeros stays zero.
    """
    has_vector = vectors.any(axis=1)
    width = min(width, vectors.shape[1])
    reduced = principal_components(vectors[has_vector], width)
    reduced /= np.sqrt(np.linalg.norm(reduced, axis=1, keepdims=True) + 1e-9)
    rows = np.zeros((len(vectors), width), np.float32)
    rows[has_vector] = principal_components(reduced, width)
    scaled: Vectors = rows / np.sqrt((rows**2).sum(axis=1).mean() + 1e-12)
    return scaled


def encode_vectors(words: list[bytes], knowledge: Vectors, max_bytes: int) -> bytes:
    """Return what `decode_vectors` reads. `max_bytes` must allow MIN_BYTES_PER_WORD for each word."""
    vectors = main_axes(knowledge)
    word_count, width = vectors.shape
    word_endings = number_endings(words).astype(np.intp)

    # The best tree depends on the endings' vectors and they depend on the tree, so they are fitted in turn.
    allows_far_parents = max_bytes >= _MIN_BYTES_FOR_FAR_PARENTS * word_count
    tree = WordTree(parents=np.arange(word_count), generations=[np.arange(word_count)])
    ending_vectors = _fit_endings(vectors, word_endings, tree)
    for _ in range(2):
        tree = _grow_tree(vectors - ending_vectors[word_endings], allows_far_parents)
        ending_vectors = _fit_endings(vectors, word_endings, tree)
    ending_count = len(ending_vectors)

    # A word needs more stages if its correction has a large *energy* (squared length), or if it is important.
    goals, importances = tree.goals(vectors - ending_vectors[word_endings])
    corrections = goals - tree.inherited(goals)
    parent_errors = tree.inherited(_STORED_ERROR / importances[:, None])[:, 0]
    inherited_errors = PARENT_SHARE * parent_errors + np.float32(1e-4)
    energies = (corrections**2).sum(axis=1) + inherited_errors
    fixed_bytes = 1 + 2 * (width + MAX_STAGES + 2) + ENDING_STAGES * ending_count
    word_stages, encoded_tree = _allocate_stages(tree, energies * importances, max_bytes - fixed_bytes)

    axis_variances = (corrections**2).mean(axis=0) + inherited_errors.mean() / width
    header = _make_header(axis_variances, energies, word_stages, ending_vectors)
    # From here on we use the header's rounded numbers, which are all that the decoder has.
    codebooks = make_codebooks(header[:width].astype(float)).astype(np.float32)
    lengths = header[width:].astype(np.float32)

    stage_counts = np.append(word_stages, [ENDING_STAGES] * ending_count)
    codes = np.zeros((len(stage_counts), MAX_STAGES), np.uint8)
    ending_codes, stored_endings = _search_codes(ending_vectors, lengths[-1] * codebooks[:ENDING_STAGES])
    codes[word_count:, :ENDING_STAGES] = ending_codes

    # Parents are encoded first, so that each word corrects what it really inherits.
    goals, _ = tree.goals(vectors - stored_endings[word_endings])
    stems = np.zeros_like(goals)
    for generation in tree.generations:
        stems[generation] = PARENT_SHARE * stems[tree.parents[generation]]
        for stages in np.unique(word_stages[generation]).tolist():
            group = generation[word_stages[generation] == stages]
            scaled_codebooks = lengths[stages] * codebooks[:stages]
            for batch in np.array_split(group, len(group) // _WORDS_PER_SEARCH + 1):
                batch_codes, stored_corrections = _search_codes(goals[batch] - stems[batch], scaled_codebooks)
                codes[batch, :stages] = batch_codes
                stems[batch] += stored_corrections

    codes_by_stage = codes.T[stage_counts > np.arange(MAX_STAGES)[:, None]]
    data = bytes([width]) + header.tobytes() + encoded_tree + codes_by_stage.tobytes()
    assert np.allclose(decode_vectors(data, words), stems + stored_endings[word_endings], atol=1e-3)
    return data


@dataclass(frozen=True)
class WordTree:
    """Says which word each word inherits from."""

    parents: Indices
    """A word with no parent is its own parent."""
    generations: list[Indices]
    """The words with no ancestor, then those with one, and so on."""

    def inherited(self, rows: Vectors) -> Vectors:
        """For each word, PARENT_SHARE of its parent's row, or zeros if it has no parent."""
        has_parent = self.parents != np.arange(len(self.parents))
        inherited: Vectors = rows[self.parents] * (has_parent * np.float32(PARENT_SHARE))[:, None]
        return inherited

    def goals(self, stems: Vectors) -> tuple[Vectors, Vectors]:
        """Return the best stem to store for each word, and its *importance*: the weight of an error in it.

        A goal is a weighted mean of the word's own stem and what its descendants would like to inherit.
        It is computed by belief propagation, from the leaves upwards.
        """
        weighted_sums = stems.copy()
        importances = np.ones(len(stems), np.float32)
        for children in reversed(self.generations[1:]):
            # A child's own correction repairs about half of an inherited error, or more if it is important.
            passed_up = importances[children] / (1 + importances[children])
            pulls = weighted_sums[children] * (PARENT_SHARE * passed_up / importances[children])[:, None]
            np.add.at(weighted_sums, self.parents[children], pulls)
            np.add.at(importances, self.parents[children], PARENT_SHARE**2 * passed_up)
        return weighted_sums / importances[:, None], importances


def _grow_tree(stems: Vectors, allows_far_parents: bool) -> WordTree:
    """Find the minimum spanning tree by Prim's algorithm. A word's cost is the energy of its correction.

    Naming a parent takes bits that could have shrunk the correction, so the cost is multiplied by the
    factor that those bits would have saved.
    """
    word_count = len(stems)
    # These arrays have an entry for each offset between two words, from -word_count to +word_count.
    distances = np.abs(np.arange(-word_count, word_count + 1)).clip(1)
    near_bits = 1.5 + 1.5 * np.log2(distances)
    far_bits = np.log2(word_count) + 1 if allows_far_parents else _PROHIBITIVE_BITS
    naming_bits = np.where(distances <= MAX_PARENT_OFFSET, near_bits, far_bits)
    naming_factors = (4 ** (naming_bits / _EFFECTIVE_AXES)).astype(np.float32)

    energies = (stems**2).sum(axis=1)
    energies_alone = energies + np.float32(_MIN_CORRECTION_ENERGY)
    cross_terms = np.ascontiguousarray(stems.T * np.float32(-2 * PARENT_SHARE))
    costs = energies_alone * np.float32(4 ** (_NO_PARENT_BITS / _EFFECTIVE_AXES))
    placed_mask = np.zeros(word_count, np.float32)  # A word's entry is infinite once it is in the tree.
    parents = np.arange(word_count)
    depths = np.zeros(word_count, np.intp)
    for _ in range(word_count):
        word = int((costs / energies_alone + placed_mask).argmin())
        placed_mask[word] = np.inf
        if parents[word] != word:
            depths[word] = depths[parents[word]] + 1
        # Each word's energy as this one's child is |stem - PARENT_SHARE * parent's stem|², multiplied out.
        child_energies = stems[word] @ cross_terms + energies_alone + PARENT_SHARE**2 * energies[word]
        child_costs = child_energies * naming_factors[word_count - word : 2 * word_count - word] + placed_mask
        improved = np.flatnonzero(child_costs < costs)
        costs[improved] = child_costs[improved]
        parents[improved] = word
    return WordTree(parents, [np.flatnonzero(depths == depth) for depth in range(depths.max() + 1)])


def _fit_endings(vectors: Vectors, word_endings: Indices, tree: WordTree) -> Vectors:
    """Find the endings' vectors that leave the least to correct, by ridge regression."""
    one_hot = np.eye(word_endings.max() + 1, dtype=np.float32)[word_endings]
    design = one_hot - tree.inherited(one_hot)
    gram = design.T @ design + _ENDING_RIDGE * np.eye(design.shape[1])
    return np.linalg.solve(gram, design.T @ (vectors - tree.inherited(vectors))).astype(np.float32)


def _allocate_stages(tree: WordTree, needs: Vectors, max_bytes: int) -> tuple[Indices, bytes]:
    """Return each word's number of stages and the encoded tree, which together fit in `max_bytes`."""
    word_count = len(needs)
    # List every stage that any word could get, the most useful first, by the word that it belongs to.
    benefits = np.log(needs)[:, None] - _LOG_NEED_PER_STAGE * np.arange(MAX_STAGES)
    stage_owners = np.argsort(-benefits, axis=None, kind="stable") // MAX_STAGES

    # The encoded tree holds the stage counts, so its size depends on them. The first attempt assumes a byte
    # for each word, and only measures. Each later attempt uses up what was spare, less a small margin.
    stage_total = max_bytes - word_count
    for attempt in range(100):
        word_stages = np.bincount(stage_owners[: max(stage_total, 0)], minlength=word_count)
        encoded_tree = _encode_tree(tree, word_stages)
        spare_bytes = max_bytes - len(encoded_tree) - int(word_stages.sum())
        if spare_bytes >= 0 and attempt > 0:
            return word_stages, encoded_tree
        stage_total = min(stage_total, len(stage_owners)) + spare_bytes - 8
    raise ValueError(f"{max_bytes} bytes do not hold {word_count} words")


def _encode_tree(tree: WordTree, word_stages: Indices) -> bytes:
    offsets = tree.parents - np.arange(len(word_stages))
    is_far = np.abs(offsets) > MAX_PARENT_OFFSET
    offset_bytes = np.where(is_far, FAR_PARENT, offsets + MAX_PARENT_OFFSET)
    index_bytes = [tree.parents[is_far] >> (8 * place) for place in range(PARENT_INDEX_BYTES)]
    numbers = np.concatenate([offset_bytes, word_stages, *index_bytes]).astype(np.uint8)
    # With these settings lzma is nearly an adaptive coder of single bytes, which suits data with no repeats.
    lzma_filter = {"id": lzma.FILTER_LZMA1, "lc": 0, "pb": 0, "dict_size": 4096, "nice_len": 273}
    return lzma.compress(numbers.tobytes(), lzma.FORMAT_ALONE, filters=[lzma_filter])


def _make_header(
    axis_variances: Vectors, energies: Vectors, word_stages: Indices, ending_vectors: Vectors
) -> NDArray[np.float16]:
    """The numbers that scale the codebooks. `decode_vectors` lists them."""
    energy_sums = np.bincount(word_stages, weights=energies, minlength=MAX_STAGES + 1)
    word_counts = np.bincount(word_stages, minlength=MAX_STAGES + 1)
    ending_energy = (ending_vectors**2).sum(axis=1).mean()
    mean_energies = np.append(energy_sums / word_counts.clip(1), ending_energy) + 1e-6
    lengths = _CODEBOOK_SCALE * np.sqrt(mean_energies)
    return np.append(axis_variances / axis_variances.sum(), lengths).astype("<f2")


def _search_codes(goals: Vectors, codebooks: Vectors) -> tuple[NDArray[np.uint8], Vectors]:
    """For each goal, pick one vector from every codebook so that their sum is close to it, by beam search.

    Returns the picked indices and the sums. The beam holds the best partial sums, which we call paths.
    """
    goal_count, width = goals.shape
    rows = np.arange(goal_count)[:, None]
    remainders = goals[:, None]  # goals x paths x axes
    errors = np.zeros((goal_count, 1), np.float32)  # goals x paths; squared, and up to a constant
    codes = np.zeros((goal_count, 1, 0), np.uint8)  # goals x paths x stages so far
    for codebook in codebooks:
        # The error of each path extended by each vector is |remainder - vector|², multiplied out.
        new_errors = (remainders.reshape(-1, width) @ (-2 * codebook.T)).reshape(
            goal_count, -1, len(codebook)
        )
        new_errors += (codebook**2).sum(axis=1)
        new_errors += errors[:, :, None]
        new_errors = new_errors.reshape(goal_count, -1)
        kept = np.argpartition(new_errors, _BEAM_WIDTH, axis=1)[:, :_BEAM_WIDTH]
        paths, picks = np.divmod(kept, len(codebook))
        remainders = remainders[rows, paths] - codebook[picks]
        errors = new_errors[rows, kept]
        codes = np.dstack([codes[rows, paths], picks.astype(np.uint8)])
    best_paths = rows[:, 0], errors.argmin(axis=1)
    return codes[best_paths], goals - remainders[best_paths]
