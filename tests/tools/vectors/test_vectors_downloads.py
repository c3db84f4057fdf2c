"""Published vectors by name, served by a loopback server in fastText's layout."""

import gzip
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gissa.downloads import downloads_dir
from gissa.errors import UserError
from gissa_tools.vectors import sources
from gissa_tools.vectors.sources import fetch_spacy_model, resolve

WORDS = ["hund", "katt"]
VEC = b"3 2\n</s> 1 1 \nhund 1 0 \nKatt 0 1 \n"
CRAWL, WIKI = "/vectors-crawl/cc.sv.300.vec.gz", "/vectors-wiki/wiki.da.vec"


@pytest.fixture(autouse=True)
def mirror(server, monkeypatch):
    server.files = {CRAWL: gzip.compress(VEC), WIKI: VEC, "/vectors-wiki/wiki.sv.vec": VEC}
    monkeypatch.setenv("GISSA_FASTTEXT_URL", server.url)


@pytest.mark.parametrize(("name", "address"), [("cc.sv.300", CRAWL), ("wiki.da", WIKI)])
def test_one_download_serves_every_vocabulary(server, name, address):
    resolved = resolve(name, WORDS)
    assert (resolved.vectors.tolist(), resolved.sources) == ([[1, 0], [0, 1]], [name])
    assert resolve(name, [*WORDS, "hundar"]).provenance.coverage == {"exact": 1, "other case": 1, "prefix": 1}
    assert server.asked == [(address, 0)]


def test_a_published_sum_is_checked():
    with pytest.raises(UserError, match="SHA-256"):
        resolve("wiki.sv", WORDS)
    assert not (downloads_dir() / "wiki.sv.vec").exists()


def test_a_corrupt_download_is_not_kept(server):
    server.files[CRAWL] = gzip.compress(VEC)[:-8] + bytes(8)
    with pytest.raises(UserError, match="now removed"):
        resolve("cc.sv.300", WORDS)
    assert list(downloads_dir().iterdir()) == []


def test_a_language_that_is_not_published():
    with pytest.raises(UserError, match="404"):
        resolve("cc.zz.300", WORDS)


def test_the_users_folder_comes_first_and_is_left_alone(server, tmp_path, monkeypatch):
    (tmp_path / "cc.sv.300.vec").write_bytes(VEC)
    (tmp_path / "wiki.sv.vec").write_bytes(VEC[:-5])
    model = tmp_path / "de_core_news_lg" / "de_core_news_lg-3.8.0"
    (model / "vocab").mkdir(parents=True)
    (model / "vocab" / "vectors").touch()
    assert resolve("cc.sv.300", WORDS, tmp_path).known.all()
    monkeypatch.setenv("GISSA_SOURCES", str(tmp_path))
    assert fetch_spacy_model("de_core_news_lg") == model
    with pytest.raises(UserError, match="truncated"):
        resolve("wiki.sv", WORDS)
    assert (tmp_path / "wiki.sv.vec").exists()
    assert server.asked == []


def test_a_hub_model_is_looked_for_in_the_sources_folder(tmp_path, monkeypatch):
    loaded = []

    class Encoder:
        def __init__(self, folder):
            loaded.append(folder)

        def encode(self, words, **_):
            return np.eye(len(words))

    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=Encoder))
    logging = SimpleNamespace(disable_progress_bar=lambda: None)
    monkeypatch.setitem(sys.modules, "transformers.utils.logging", logging)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (tmp_path / "model").mkdir()
    sources.cached_table("hf:owner/model", ["katt", "hund"], tmp_path)
    assert loaded == [str(tmp_path / "model")]
