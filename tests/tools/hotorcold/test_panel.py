"""The bundled panel of friends."""

import numpy as np
import pytest

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.knowledge import INDEPENDENT_TABLE
from gissa_tools.hotorcold import friend, regenerate, vocabulary
from gissa_tools.hotorcold.friend import BUNDLED_TABLES, HELD_OUT, PANEL, PANEL_MEMBERS, resolve_vectors
from gissa_tools.vectors import table


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path))


def test_the_panel_is_small_licensed_and_unknown_to_the_independent_build():
    assert sum(BUNDLED_TABLES[name].stat().st_size for name in PANEL) <= 8_000_000
    assert set(HELD_OUT) < set(PANEL)
    ours = {source.id for source in table.load_provenance(INDEPENDENT_TABLE).sources}
    for name in PANEL:
        bundled = table.load(BUNDLED_TABLES[name])
        assert bundled.words == vocabulary.read(None)
        assert bundled.known.all()
        assert ours.isdisjoint(bundled.sources)
        assert {source.licence for source in bundled.provenance.sources} == {PANEL_MEMBERS[name].licence}


def test_a_member_is_a_friend_by_name(gissa):
    member = friend.choose_friend("panel:minilm", None, None)
    assert (member.name, member.sources) == ("panel:minilm", ("paraphrase-multilingual-MiniLM-L12-v2",))
    assert np.allclose(np.linalg.norm(member.load_table().vectors, axis=1), 1, atol=1e-2)
    assert set(PANEL) < set(gissa("vectors", "list").stdout.split())


def test_other_words_are_derived_from_the_source_once(monkeypatch):
    asked = []

    def derive(member, words, sources_dir):
        asked.append((member.model, words))
        return table.VectorTable(words, np.eye(2, dtype=np.float32), table.Provenance(()))

    monkeypatch.setattr(friend, "derive_member", derive)
    for _ in range(2):
        assert resolve_vectors("panel:floret", ["qqq", "hund"]).vectors.tolist() == [[0, 1], [1, 0]]
    assert asked == [("sv_core_news_md", ["hund", "qqq"])]


def test_quantising_keeps_the_cosines_of_vectors_that_share_a_large_mean():
    vectors = unit(np.random.default_rng(0).normal(3, 1, (200, 20)))
    stored = unit(regenerate.quantise(vectors, 3500).astype(np.float32))
    assert np.abs(stored @ stored.T - vectors @ vectors.T).max() < 0.01
