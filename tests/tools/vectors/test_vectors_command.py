"""`gissa vectors`, as its user runs it."""

import random
import shutil
from pathlib import Path

import pytest

from gissa.errors import UserError
from gissa.files import cache_dir
from gissa_tools.hotorcold import friend, vocabulary
from gissa_tools.vectors.table import stored_tables

WORDS = vocabulary.read(None)[::100]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.txt").write_text("\n".join([*WORDS, "qqq"]), encoding="utf-8")
    lines = (f"{word} {row} 50\n" for row, word in enumerate(WORDS))
    (tmp_path / "my news.vec").write_text("".join(lines), encoding="utf-8")
    return tmp_path


def test_import_then_list_then_neighbours(gissa, folder):
    result = gissa("vectors", "import", "my news.vec", "--vocabulary", "words.txt", "--licence", "CC0")
    assert (
        "Coverage: 101 of 102 words (101 exact, 1 missing)\nNo vector, so never a target: qqq\n"
        in result.stdout
    )
    (folder / "my news.vec").unlink()
    (line,) = (line for line in gissa("vectors", "list").stdout.splitlines() if line.startswith("my-news"))
    assert line.split()[1:3] == ["101", "2"]
    assert "(CC0)" in line
    result = gissa("vectors", "neighbours", WORDS[0].upper(), "--vectors", "my-news", "-n", 2)
    assert result.stdout.split() == ["Cosine", "Word", "1.000", WORDS[1], "0.999", WORDS[2]]
    assert friend.choose_friend("my-news", folder / "words.txt", None).load_table().known.sum() == 101
    with pytest.raises(UserError, match="imported for another vocabulary"):
        friend.choose_friend("my-news", None, None)


def test_only_force_replaces_a_different_table(gissa, folder):
    def imported(source, *options):
        return gissa("vectors", "import", source, "--name", "news", *options)

    padding = "".join(f"other{row} {'1' * 100} 1\n" for row in range(11_000))  # the same first MiB
    text = (folder / "my news.vec").read_text()
    (folder / "a.vec").write_text(padding + text)
    (folder / "b.vec").write_text(padding + text.replace(" 50", " 60"))
    assert imported("a.vec", "--licence", "CC0").returncode == 0
    stored = stored_tables()["news"].read_bytes()
    assert imported("my news.vec").returncode == 0  # the same rows
    assert "--force" in imported("a.vec", "--vocabulary", "words.txt").stderr
    assert "--force" in imported("b.vec").stderr
    (folder / "fewer.txt").write_text("\n".join(WORDS))
    assert "is an input" in imported("news", "--vocabulary", "fewer.txt", "--force").stderr
    assert stored_tables()["news"].read_bytes() == stored
    assert imported("b.vec", "--force").returncode == 0
    assert stored_tables()["news"].read_bytes() != stored


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "nothing.vec"], "neither a file nor the name"),
        (["import", ".", "--name", "x"], "is a folder"),
        (["import", "my news.vec", "--name", "../x"], "cannot name a table"),
        (["import", "my news.vec", "--name", "sv_core_news_lg"], "already has a meaning"),
        (["neighbours", "hundd"], "these are: hund"),
    ],
)
def test_mistakes(gissa, arguments, message):
    result = gissa("vectors", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.needs("gensim")
def test_training_learns_which_words_go_together(gissa, folder):
    topics = [WORDS[first::10] for first in range(10)]
    choose = random.Random(0).choices
    lines = (", ".join(choose(topic, k=8)).capitalize() + "!\r\n" for _ in range(500) for topic in topics)
    (folder / "texts").mkdir()
    (folder / "texts" / "book.txt").write_bytes("".join(lines).encode("cp1252"))
    result = gissa("vectors", "train", "texts", "--name", "mine", "--vocabulary", "words.txt", "--jobs", 1)
    assert "Coverage: 101 of 102 words" in result.stdout
    result = gissa(
        "vectors", "neighbours", WORDS[3], "--vectors", "mine", "--vocabulary", "words.txt", "-n", 9
    )
    assert {WORDS[3], *result.stdout.split()[3::2]} == set(topics[3])
    assert "--force" in gissa("vectors", "train", "texts", "--name", "mine").stderr


def test_vectors_from_version_0_1_survive_clearing_the_cache(gissa, home):
    released = Path(__file__).with_name("released")
    shutil.copytree(released, cache_dir() / "vectors")
    listed = gissa("vectors", "list").stdout
    shutil.rmtree(cache_dir())
    kept = Path(listed.rpartition("kept in ")[2].strip())
    for name in ("books.npz", "news.npz"):
        assert (kept / name).read_bytes() == (released / name).read_bytes()
    assert (
        gissa("vectors", "neighbours", WORDS[0], "--vectors", "news", "-n", 1).stdout.split()[3] == WORDS[1]
    )
    result = gissa("vectors", "neighbours", WORDS[0], "--vectors", "books", "--vocabulary", "words.txt")
    assert result.stdout.split()[2:4] == ["1.000", "brinner"]
