import numpy as np
import pytest

from gissa.errors import UserError
from gissa.predictions.classes import Class
from gissa_solutions.buzz.baselines import tfidf, writeup
from gissa_solutions.buzz.episode import Encoder, EpisodeInput, read_episode_input
from gissa_solutions.buzz.methods import default_method, writeup_method
from gissa_solutions.buzz.mixture import TEMPLATES, _cosines_without_self, mixture, stretch_by_subject
from gissa_solutions.geometry import unit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def synthetic(sizes, seed=0, noise=1.0, examples=1, described=None):
    """An episode whose texts are noisy copies of one direction a topic, its embedding and its answers."""
    rng = np.random.default_rng(seed)
    common, *centres = rng.normal(size=(len(sizes) + 1, 96))
    vectors = {}

    def text(topic, spread=noise):
        name = f"text {len(vectors)}."
        vectors[name] = unit(common + centres[topic] + spread * rng.normal(size=96)).astype(np.float32)
        return name

    topics = range(len(sizes))
    answers = rng.permutation(np.repeat(topics, sizes))
    episode = EpisodeInput(
        [Class(str(topic)) for topic in topics],
        [text(topic) if described is None or topic in described else "" for topic in topics],
        [[text(topic) for _ in range(examples)] for topic in topics],
        [text(topic) for topic in answers],
    )
    return episode, lambda texts: np.array([vectors[name] for name in texts]), answers


def accuracy(method, sizes, seeds=1, **options):
    runs = [synthetic(sizes, seed, **options) for seed in range(seeds)]
    return np.mean([method(episode, embed).argmax(axis=1) == answers for episode, embed, answers in runs])


@pytest.mark.parametrize("method", [mixture, writeup])
@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ([0, 0, 1], {}),
        ([1, 0], {}),
        ([30, 2], {}),
        ([0, 36, 0, 0, 0, 0], {}),
        ([12, 12, 12, 0, 0, 0], {}),
        ([7, 5, 6, 6, 6, 6], {}),
        ([3] * 77, {}),
        ([9000, 900, 100, 0], {}),
        ([6] * 6, {"examples": 50}),
        ([6] * 6, {"examples": 0}),
        ([6] * 6, {"described": []}),
        ([6] * 6, {"described": [2]}),
    ],
)
def test_clear_topics_are_found_in_any_shape(method, sizes, options):
    assert accuracy(method, sizes, **options) > 0.995


def test_balance_is_used_when_it_holds():
    unaware = accuracy(lambda *episode: mixture(*episode, balance=False), [6] * 6, seeds=40, noise=2.2)
    published = accuracy(writeup, [6] * 6, seeds=40, noise=2.2)
    assert accuracy(mixture, [6] * 6, seeds=40, noise=2.2) > max(unaware, published) + 0.01


def test_beliefs_are_probabilities_and_ignore_the_order_of_messages():
    episode, embed, _ = synthetic([9, 4, 2], noise=2.5)
    beliefs = mixture(episode, embed)
    backwards = EpisodeInput(episode.topics, episode.descriptions, episode.examples, episode.messages[::-1])
    assert beliefs.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert mixture(backwards, embed)[::-1] == pytest.approx(beliefs, abs=1e-3)


def test_identical_texts_give_even_beliefs():
    episode = EpisodeInput([Class("0"), Class("1")], ["same", "same"], [["same"], ["same"]], ["same"] * 4)
    assert mixture(episode, lambda texts: np.full((len(texts), 4), 0.5, np.float32)) == pytest.approx(0.5)


def test_only_names_are_put_in_templates():
    seen = []
    episode = EpisodeInput([Class("0"), Class("1")], ["sports", "All about money."], [[], []], ["goal"])
    mixture(episode, lambda texts: seen.extend(texts) or np.eye(len(texts), 8, dtype=np.float32))
    assert set(seen) == {"goal", "All about money.", *(template.format("sports") for template in TEMPLATES)}


@pytest.mark.parametrize(
    ("model", "method", "options", "expected"),
    [
        ("intfloat/e5-small-v2", default_method, {}, {"query: About.", "example", "message"}),
        ("models/multilingual-e5-base", writeup_method, {}, {"query: About.", "example", "message"}),
        (
            "e5-large",
            writeup_method,
            {"prefix": "all"},
            {"query: About.", "query: example", "query: message"},
        ),
        ("all-MiniLM-L6-v2", writeup_method, {"prefix": "all"}, {"About.", "example", "message"}),
    ],
)
def test_only_e5_gets_its_prefix(model, method, options, expected):
    seen = set()

    class Model:
        def encode(self, texts, **_):
            seen.update(texts)
            return np.eye(len(texts), 8)

    episode = EpisodeInput([Class("0"), Class("1")], ["About.", ""], [[], ["example"]], ["message"])
    method(episode, Encoder(model, lambda _: Model()), **options)
    assert {text for text in seen if "Here is a sentence" not in text} == expected


def test_subjects_outweigh_style():
    """Subjects differ along the first axis alone, and the second is style."""
    texts = {"message": [1, 1.2], "same subject": [1, -0.5], "same style": [-0.8, 1.2]}

    def embed(batch):
        return unit(np.array([texts.get(text, [(-1) ** len(text), 0]) for text in batch], np.float32))

    for embedding, nearest in (embed, "same style"), (stretch_by_subject(embed), "same subject"):
        message, *others = embedding(list(texts))
        assert list(texts)[1 + np.argmax(others @ message)] == nearest


def test_leaving_one_out_matches_brute_force():
    rng = np.random.default_rng(0)
    messages, anchors, weights = rng.normal(size=(5, 4)), rng.normal(size=(3, 4)), rng.random((5, 3))
    slow = [
        unit(anchors + np.delete(weights, i, 0).T @ np.delete(messages, i, 0)) @ messages[i] for i in range(5)
    ]
    lengths = np.square(messages).sum(axis=1, keepdims=True)
    assert _cosines_without_self(messages, lengths, anchors, weights) == pytest.approx(np.array(slow))


def test_writeup_by_hand():
    angles = {"example 0": 0, "about 0": 20, "example 1": 90, "about 1": 110, "near": 70, "between": 50}

    def embed(texts):
        radians = np.radians([angles[text] for text in texts])
        return np.column_stack([np.cos(radians), np.sin(radians)])

    episode = EpisodeInput(
        [Class("0"), Class("1")], ["about 0", "about 1"], [["example 0"], ["example 1"]], ["near", "between"]
    )

    def gaps(**options):
        return np.degrees(np.arccos(writeup(episode, embed, **options)[0]))

    assert gaps(passes=0, prototype="example") == pytest.approx([70, 20], abs=0.01)
    assert gaps(passes=0, prototype="description") == pytest.approx([50, 40], abs=0.01)
    assert gaps(passes=0) == pytest.approx([60, 30], abs=0.01)
    assert gaps(passes=1) == pytest.approx([40, 15], abs=0.01)
    assert gaps(passes=3) == pytest.approx([40, 15], abs=0.01)  # each pass starts from the original
    with pytest.raises(UserError, match="'1' has no description"):
        writeup(
            EpisodeInput(episode.topics, ["about 0", ""], episode.examples, episode.messages),
            embed,
            "description",
        )


def test_tfidf_sends_ties_to_the_first_topic():
    topics = [Class("0"), Class("1")]
    episode = EpisodeInput(
        topics, ["money", "space"], [["the bank"], ["a rocket"]], ["Rocket!", "the soup", "space"]
    )
    assert tfidf(episode).argmax(axis=1).tolist() == [1, 0, 1]
    assert tfidf(EpisodeInput(topics, ["", ""], [["the"], ["a"]], ["it"])).tolist() == [[0, 0]]


def test_reading_gathers_each_topics_rows(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("Class;extra;Text;Description\n10;x;one;Ten\n2.0;x;;Two\n10;x;two;Ten\n")
    test.write_text(',id,text\n0,b,"Hi, you"\n1,a,Bye\n')
    expected = EpisodeInput(
        [Class("2"), Class("10")], ["Two", "Ten"], [[], ["one", "two"]], ["Hi, you", "Bye"]
    )
    assert read_episode_input(train, test) == (expected, ["b", "a"])
    for content, message in (
        ("class,text\n0,a\n0,b\n", "only one class"),
        ("class,text\n0,a\n1,\n", "line 3: neither"),
    ):
        train.write_text(content)
        with pytest.raises(UserError, match=message):
            read_episode_input(train, test)


def test_too_many_messages_are_refused_before_any_embedding(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("class,text\n" + "".join(f"{n},x\n" for n in range(1000)))
    test.write_text("id,text\n" + "".join(f"{n},x\n" for n in range(20_001)))
    with pytest.raises(UserError, match="limit of 20,000 messages for 1000 topics"):
        read_episode_input(train, test)
