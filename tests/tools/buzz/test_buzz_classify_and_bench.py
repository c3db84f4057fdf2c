"""The commands as real processes. A stand-in for sentence-transformers counts letter triples."""

import json
import os
from collections import Counter

import pytest

from gissa_problems.buzz import PRACTICE
from gissa_tools.buzz.bench import count_shared_words
from gissa_tools.buzz.episodes import EpisodeShape, draw_episodes, read_contest

TRAIN, TEST = PRACTICE / "train.csv", PRACTICE / "test.csv"
STAND_IN = """
import zlib
import numpy as np

class SentenceTransformer:
    def __init__(self, name):
        if name == "libraries":
            raise OSError("no weights")

    def encode(self, texts, **options):
        vectors = np.full((len(texts), 256), 0.01, np.float32)
        for row, text in enumerate(texts):
            for start in range(len(text) - 2):
                vectors[row, zlib.crc32(text[start : start + 3].encode()) % 256] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
"""


@pytest.fixture
def run(gissa, tmp_path):
    (tmp_path / "libraries/transformers/utils").mkdir(parents=True)
    (tmp_path / "libraries/transformers/__init__.py").touch()
    (tmp_path / "libraries/transformers/utils/logging.py").write_text("def disable_progress_bar(): pass")
    (tmp_path / "libraries/sentence_transformers.py").write_text(STAND_IN)
    (tmp_path / "e5-small-v2").mkdir()
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "libraries"), "GISSA_SOURCES": str(tmp_path)}
    return lambda *arguments: gissa(*arguments, cwd=tmp_path, env=environment)


@pytest.fixture
def topics(tmp_path):
    names = ["apple", "bridge", "cloud", "$dough^$", "engine", "forest", "glove_box"]
    rows = "".join(f"{name} number {n},{name}\n" for name in names for n in range(40))
    (tmp_path / "topics.csv").write_text(f"text,label\n{rows}only one,lonely\n")
    return tmp_path / "topics.csv"


@pytest.mark.parametrize("method", ["tfidf", "writeup", "default"])
def test_classify_writes_a_submission_and_flags_the_doubtful(run, tmp_path, method):
    (tmp_path / "train.csv").write_text(
        "class,text,description\nfruit,ripe apple,pears\nsky,grey cloud,rain\n"
    )
    (tmp_path / "test.csv").write_text('id,text\n"a,1",rain cloud\nb,zzz\nc,apple and pears\n')
    result = run("classify", "train.csv", "test.csv", "-o", "out.csv", "--method", method, "--flag", 1)
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert (lines[:2], lines[3:]) == (["id,class", '"a,1",sky'], ["c,fruit"])
    assert result.stdout.endswith("zzz\n")


def test_classify_loses_nothing_and_substitutes_nothing(run, tmp_path):
    result = run("classify", TRAIN, TEST, "-o", "out.csv", "--model", "libraries")
    assert result.returncode == 2
    assert "cannot load the model libraries: no weights" in result.stderr
    assert not (tmp_path / "out.csv").exists()
    (tmp_path / "out.csv").write_text("mine")
    assert run("classify", TRAIN, TEST, "-o", "out.csv").returncode == 2
    assert run("classify", TRAIN, TEST, "-o", "out.csv", "--force", "--passes", 0).returncode == 2
    assert (tmp_path / "out.csv").read_text() == "mine"


def test_bench_on_the_practice_set_agrees_with_classify_and_grade(run):
    bench = json.loads(run("bench", "buzz", "--json").stdout)
    ablated = [value for name, value in bench["ablation"].items() if "default" not in name]
    assert bench["accuracy"]["best_writeup"] >= max(ablated)
    run("classify", TRAIN, TEST, "-o", "out.csv")
    assert json.loads(run("grade", "out.csv", "--json").stdout)["accuracy"] == bench["accuracy"]["default"]
    run(
        "classify",
        TRAIN,
        TEST,
        "-o",
        "out.csv",
        "--method",
        "writeup",
        "--prototype",
        "example",
        "--passes",
        0,
    )
    assert json.loads(run("grade", "out.csv", "--json").stdout)["accuracy"] == bench["ablation"]["example"]


def test_bench_runs_episodes_and_draws_figures(run, topics, tmp_path):
    result = run("bench", "buzz", topics, topics, "--episodes", 3, "--figures", "figures")
    mean = next(line.split() for line in result.stdout.splitlines() if line.startswith("Mean"))
    assert mean[2:] == ["1.000", "1.000", "1.000", "+0.000", "-"]
    assert [path.read_bytes()[:4] for path in (tmp_path / "figures").iterdir()] == [b"\x89PNG"] * 2


@pytest.mark.parametrize("skewed", [False, True])
def test_episodes_are_seeded_and_keep_examples_out_of_the_messages(topics, skewed):
    episodes = draw_episodes(topics, EpisodeShape(skewed=skewed), 20, seed=1).episodes
    assert episodes == draw_episodes(topics, EpisodeShape(skewed=skewed), 20, seed=1).episodes
    assert episodes != draw_episodes(topics, EpisodeShape(skewed=skewed), 20, seed=2).episodes
    for episode in episodes:
        inputs = episode.inputs
        assert len({*inputs.messages, *(text for (text,) in inputs.examples)}) == 42
        assert [text.split()[0] for text in inputs.messages] == [
            inputs.topics[a].label for a in episode.answers
        ]
        assert inputs.descriptions == [topic.label.replace("_", " ") for topic in inputs.topics]
        assert (set(Counter(episode.answers).values()) != {6}) == skewed


def test_the_practice_set_has_the_contests_shape():
    contest = read_contest(TRAIN, TEST, None)
    (episode,) = contest.episodes
    assert contest.name == "practice"
    assert Counter(episode.answers) == dict.fromkeys(range(6), 6)
    assert all(episode.inputs.descriptions)
    assert 25 <= count_shared_words(episode).count(0) < 36
