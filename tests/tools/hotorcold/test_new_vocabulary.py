"""Deriving knowledge for words that the bundled tables lack, with small models that are made here.

The dictionary, the frequencies and spaCy's format are the real ones. `SmallEncoder` stands in for a neural
encoder, which would need torch.
"""

import json
import zlib

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.knowledge import blend
from gissa_solutions.hotorcold.knowledge.lexical import (
    SwedishDictionary,
    frequency_vectors,
    spelling_vectors,
    translation_vectors,
)
from gissa_solutions.hotorcold.knowledge.transfer import TRANSFER_LAYERS, encoder_states, transfer
from gissa_tools.hotorcold import knowledge, upload, vocabulary

pytestmark = [
    pytest.mark.needs("simplemma", "spacy", "svlang", "wordfreq"),
    pytest.mark.xdist_group("new_vocabulary"),  # Loading those libraries takes most of the time.
]

# Each concept is a word in Swedish, in Norwegian and in English.
TOPICS = {
    "animals": "hund hund dog, katt katt cat, häst hest horse, grävling grevling badger,"
    " ekorre ekorn squirrel, igelkott pinnsvin hedgehog, utter oter otter, bäver bever beaver",
    "food": "bröd brød bread, ost ost cheese, smör smør butter, gurka agurk cucumber, morot gulrot carrot,"
    " senap sennep mustard, persilja persille parsley, rädisa reddik radish",
    "tools": "hammare hammer hammer, yxa øks axe, kniv kniv knife, spade spade spade, mejsel meisel chisel,"
    " skruv skrue screw, kratta rive rake, sax saks scissors",
}
CONCEPTS = [(topic, *concept.split()) for topic, text in TOPICS.items() for concept in text.split(",")]
TOPIC_OF, SWEDISH, NORWEGIAN, ENGLISH = map(list, zip(*CONCEPTS, strict=True))
VOCABULARY = sorted({*SWEDISH, *vocabulary.read(None)[::100]})


def random_vector(name):
    return np.random.default_rng(zlib.crc32(name.encode())).normal(size=16).astype(np.float32)


def meaning(model, row):
    """Each model has axes of its own, in which the concepts of one topic lie close together."""
    return random_vector(f"{model} {TOPIC_OF[row]}") + 0.5 * random_vector(f"{model} {row}")


def share_with_nearest_in_own_topic(vectors):
    cosines = unit(vectors) @ unit(vectors).T
    np.fill_diagonal(cosines, -2)
    return np.mean(np.array(TOPIC_OF)[cosines.argmax(axis=1)] == TOPIC_OF)


class SmallEncoder:
    """It has a token for each known word, and spells others out. Each layer mixes in the token before."""

    unknown_token = 0
    state_size = 16

    def __init__(self, folder, layer_count):
        self.layer_count = layer_count
        self.texts_read = []
        embeddings = {name: random_vector(name) for name in ["?", "<", ">", "och", "og", "Oslo", *"losab"]}
        for row in range(len(CONCEPTS)):
            for word in (SWEDISH[row], NORWEGIAN[row]):
                embeddings[word] = meaning(folder, row)
        self.names = list(embeddings)
        self.embeddings = np.array(list(embeddings.values()))

    def tokenize(self, texts, mark_ends=False):
        tokenized = []
        for text in texts:
            pieces = [text] if text in self.names else list(text)
            pieces = ["<", *pieces, ">"] if mark_ends else pieces
            tokenized.append([self.names.index(piece) if piece in self.names else 0 for piece in pieces])
        return tokenized

    def read(self, batch):
        self.texts_read += [" ".join(self.names[token] for token in tokens) for tokens in batch]
        layers = [self.embeddings[np.array(batch)]]
        for _ in range(self.layer_count):
            layers.append(layers[-1] + 0.1 * np.roll(layers[-1], 1, axis=1))
        return layers


def write_spacy_model(folder, concept_words, other_words=()):
    """As in a real model, some words have no row of their own: "Borrower" shares the first word's."""
    from spacy.strings import get_string_id

    vectors = [meaning(folder.name, row) for row in range(len(CONCEPTS))] + list(
        map(random_vector, other_words)
    )
    row_by_word = {word: row for row, word in enumerate([*concept_words, *other_words])} | {"Borrower": 0}
    row_by_key = {get_string_id(word): row for word, row in row_by_word.items()}
    language, _, name = folder.name.partition("_")
    (folder / "vocab").mkdir(parents=True)
    (folder / "meta.json").write_text(json.dumps({"lang": language, "name": name}))
    (folder / "vocab/strings.json").write_text(json.dumps(sorted(row_by_word)))
    (folder / "vocab/key2row").write_bytes(msgspec.msgpack.encode(row_by_key))
    with (folder / "vocab/vectors").open("wb") as file:
        np.save(file, np.array(vectors))


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """A folder for --sources with every model that the default knowledge needs, so nothing is downloaded."""
    folder = tmp_path / "sources"
    write_spacy_model(folder / "sv_core_news_lg", SWEDISH, sorted(set(VOCABULARY) - set(SWEDISH)))
    write_spacy_model(folder / "nb_core_news_md", NORWEGIAN)
    write_spacy_model(folder / "en_core_web_lg", ENGLISH)
    for model in TRANSFER_LAYERS:
        (folder / model.rpartition("/")[2]).mkdir()
    monkeypatch.setattr(knowledge, "NeuralEncoder", lambda path, layers: SmallEncoder(path.name, layers))
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GISSA_SOURCES", str(folder))
    return folder


def test_a_word_is_read_after_the_conjunction_in_its_better_known_spelling():
    for conjunction, expected in (
        ("och", ["< och Oslo >", "< och hund >", "< och a b >"]),
        ("", ["< hund >", "< a b >", "< o s l o >"]),
    ):
        encoder = SmallEncoder("model", 1)
        encoder_states(encoder, [0, 1], ["oslo", "ab", "hund"], conjunction)
        assert encoder.texts_read == expected


def test_a_words_state_is_the_centred_mean_over_its_own_tokens():
    encoder = SmallEncoder("model", 2)
    states = encoder_states(encoder, [0, 2], ["ab", "hund", "katt"], "och")
    means = unit(
        np.array([random_vector("a") + random_vector("b"), meaning("model", 0), meaning("model", 1)])
    )
    embedding_layer, second_layer = np.hsplit(states, 2)
    assert embedding_layer == pytest.approx(unit(means - means.mean(axis=0)), abs=1e-5)
    assert second_layer != pytest.approx(embedding_layer, abs=1e-2)


def test_transfer_predicts_unseen_words_and_recalls_translations():
    rng = np.random.default_rng(0)
    states = unit(rng.normal(size=(1500, 32)).astype(np.float32))
    predictable = unit(states @ rng.normal(size=(32, 24)).astype(np.float32))
    unpredictable = unit(rng.normal(size=(1500, 24)).astype(np.float32))
    vectors = np.hstack([predictable, unpredictable])
    predicted = transfer(states, states[:300], vectors[:300])
    assert (unit(predicted[300:, :24]) * predictable[300:]).sum(axis=1).mean() > 0.9
    recalled = (unit(predicted[:, 24:]) * unpredictable).sum(axis=1)
    assert recalled[:300].mean() > 0.8 and abs(recalled[300:].mean()) < 0.1


DICTIONARY = [
    "hund\tdog, hound (for hunting)",
    "bok\tbook",
    "flicka\tgirl",
    "skol|bok\tthe textbook",
    "grävling\tbadger",
]


@pytest.mark.parametrize(
    ("word", "english"),
    [
        ("hund", ["dog", "hound"]),
        ("böcker", ["book"]),
        ("grävlingarnas", ["badger"]),
        ("skolbok", ["the", "textbook"]),
        ("flickgrävling", ["girl", "badger"]),
        ("london", ["london", "London"]),
        ("kärlek", []),
    ],
)
def test_the_dictionary_translates_inflections_compounds_and_names(word, english):
    assert [translation for translation, _ in SwedishDictionary(DICTIONARY).translate(word)] == english


def test_early_translations_and_rare_words_weigh_most():
    def embed(words):
        return np.array(
            [[word == axis for axis in ("dog", "hound", "textbook", "the")] for word in words], np.float32
        )

    dog, book, unknown = translation_vectors(
        ["hund", "skolbok", "kärlek"], SwedishDictionary(DICTIONARY), embed
    )
    assert dog[0] > dog[1] > 0 and book[2] > 10 * book[3] > 0 and not unknown.any()


def test_spelling_and_frequency_tell_words_apart():
    spelling = unit(spelling_vectors(["hundar", "hunden", "katter", "katten"]))
    assert spelling[0] @ spelling[1] > 0.5 > spelling[0] @ spelling[2]
    common, rare, english = frequency_vectors(["och", "flickgrävling", "the"])
    assert common[0] > rare[0] and english[1] > common[1] == rare[1] == 0


def test_a_blend_follows_its_weights_and_invents_no_vector():
    topics = np.array([meaning("model", row) for row in range(len(CONCEPTS))])
    noise = np.array([1000 * random_vector(word) for word in SWEDISH])
    assert share_with_nearest_in_own_topic(blend([(1, topics), (0.2, noise)])) == 1
    assert share_with_nearest_in_own_topic(blend([(0.1, topics), (1, noise)])) < 0.7
    topics[0] = noise[0] = noise[1] = 0
    assert blend([(1, topics), (1, noise)])[:2].any(axis=1).tolist() == [False, True]


def test_only_a_rows_own_word_is_a_norwegian_teacher(sources):
    words, vectors = knowledge._read_norwegian_vectors(sources)
    assert words == NORWEGIAN
    assert vectors[3] == pytest.approx(meaning("nb_core_news_md", 3))


@pytest.mark.parametrize("derive", [knowledge.derive_independent, knowledge.derive_encoders])
def test_derived_knowledge_knows_the_topics_and_reads_each_word_once(derive, sources, monkeypatch):
    table = derive(SWEDISH, sources)
    assert table.words == SWEDISH and "sv_core_news_lg" not in table.sources
    assert share_with_nearest_in_own_topic(table.vectors) == 1
    monkeypatch.delattr(knowledge, "NeuralEncoder")
    assert derive(SWEDISH[::-1], sources).vectors[::-1] == pytest.approx(table.vectors)


def test_kattis_builds_a_player_for_new_words_that_is_fit_to_upload(sources, tmp_path, monkeypatch):
    assert not vocabulary.is_within_stand_in(VOCABULARY)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.txt").write_text("\n".join(VOCABULARY), encoding="utf-8")
    result = CliRunner().invoke(
        upload.command,
        ["words.txt", "--group", "sample", "--friend", "sv_core_news_lg"],
        catch_exceptions=False,
    )
    assert "upload kattis/submission.py, alone and unchanged" in result.stdout
    header = vocabulary.parse_header((tmp_path / "kattis/submission.py").read_bytes())
    assert header.digest == vocabulary.digest(VOCABULARY)
    assert {"sv_core_news_lg", "LaBSE", "nb_core_news_md", "folkets-lexikon"} < set(header.sources)
