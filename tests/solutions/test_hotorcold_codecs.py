import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gissa.programs.packing.packed_file import compress
from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.encoders.product import encode_product
from gissa_solutions.hotorcold.encoders.tree import (
    MIN_BYTES_PER_WORD,
    encode_vectors,
    encode_words,
    main_axes,
)
from gissa_solutions.hotorcold.knowledge import INDEPENDENT_TABLE, blend
from gissa_solutions.hotorcold.knowledge.transfer import transfer
from gissa_solutions.hotorcold.players.product import decode_product
from gissa_solutions.hotorcold.players.storage import decode_vectors, decode_words
from gissa_tools.vectors import table

letters = st.sampled_from("abcå") | st.characters(min_codepoint=33, codec="utf-8")
vocabularies = st.sets(st.text(letters, min_size=1, max_size=40), min_size=1, max_size=80)


@pytest.fixture(scope="module")
def known():
    knowledge = table.load(INDEPENDENT_TABLE)
    return [word.encode() for word in knowledge.words[:1500]], knowledge.vectors[:1500]


@given(vocabularies)
def test_words_survive(vocabulary):
    words = sorted(word.encode() for word in vocabulary)
    assert decode_words(encode_words(words)) == words


def test_packed_words_take_under_three_bytes_each(known):
    assert len(compress(encode_words(known[0]))) < 3 * len(known[0])


@settings(max_examples=12)
@given(st.integers(100, 300), st.integers(2, 80), st.floats(MIN_BYTES_PER_WORD, 30), st.floats(0, 0.9))
def test_any_vectors_fit_their_budget_and_resemble_the_original(count, width, rate, missing):
    random = np.random.default_rng(count)
    words = sorted(b"w%d" % number for number in range(count))
    vectors = random.normal(size=(count, width)) * (random.random((count, 1)) >= missing)
    vectors[:3] = random.normal(size=(3, width))
    budget = int(400 + rate * count)
    data = encode_vectors(words, vectors.astype(np.float32), budget)
    assert len(data) <= budget
    error = decode_vectors(data, words) - main_axes(vectors.astype(np.float32))
    assert (error**2).sum(axis=1).mean() < 0.95


def test_the_tree_keeps_more_than_product_quantisation_in_fewer_bytes(known):
    words, vectors = known
    product = encode_product(vectors)
    tree = encode_vectors(words, vectors, len(product) * 2 // 3)
    truth = unit(vectors - vectors.mean(axis=0))

    def fidelity(stored):
        return np.corrcoef((unit(stored) @ unit(stored).T).ravel(), (truth @ truth.T).ravel())[0, 1]

    assert fidelity(decode_vectors(tree, words)) > fidelity(decode_product(product, len(words))) > 0.8


def test_product_quantisation_marks_words_with_no_vector(known):
    vectors = known[1][:300].copy()
    vectors[[5, 299]] = 0
    assert np.flatnonzero(~decode_product(encode_product(vectors), 300).any(axis=1)).tolist() == [5, 299]


def test_a_blend_follows_its_weights_and_keeps_unknown_words_unknown():
    heavy, light = np.random.default_rng(0).normal(size=(2, 500, 1)).astype(np.float32)
    heavy[0] = light[0] = 0
    blended = blend([(1, heavy), (0.1, 1000 * light)])
    assert abs(np.corrcoef(blended[:, 0], heavy[:, 0])[0, 1]) > 0.99
    assert not blended[0].any()


def test_transfer_recovers_a_linear_map_for_unseen_words():
    random = np.random.default_rng(0)
    states = random.normal(size=(600, 20)).astype(np.float32)
    vectors = unit(states @ random.normal(size=(20, 10)).astype(np.float32))
    predicted = transfer(states[:100], states[100:], vectors[100:])
    assert (unit(predicted) * vectors[:100]).sum(axis=1).mean() > 0.95
