"""A score against a friend who knows few words would flatter a program that lists them."""

import json

import numpy as np
import pytest

from gissa.errors import UserError
from gissa_tools.hotorcold import friend
from gissa_tools.vectors import table

UNALIKE = [f"{number:03}x" for number in range(200)]
ALIKE = [f"word{number}" for number in range(200)]
VECTORS = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)


@pytest.fixture
def saved(tmp_path):
    def save(words, known, name="friend.vec"):
        (tmp_path / "words.txt").write_text("\n".join(words))
        vectors, path = np.pad(VECTORS[:known], [(0, len(words) - known), (0, 0)]), tmp_path / name
        if name.endswith(".npy"):
            np.save(path, vectors)
        elif name.endswith(".npz"):  # whose provenance claims too much
            table.save(
                table.VectorTable(words, vectors, table.Provenance((), "", {"exact": len(words)})), path
            )
        else:
            path.write_text(
                "".join(f"{words[row]} {' '.join(map(str, VECTORS[row]))}\n" for row in range(known))
            )
        return str(path), tmp_path / "words.txt"

    return save


@pytest.mark.parametrize("name", ["friend.vec", "friend.npy", "friend.npz"])
def test_half_of_the_words_are_needed(saved, name):
    with pytest.raises(UserError, match="knows only 99 of the 200 words"):
        friend.choose_friend(*saved(UNALIKE, 99, name), None)
    assert (
        "knows 100 of the 200 words"
        in friend.choose_friend(*saved(UNALIKE, 100, name), None).coverage_notes[0]
    )
    assert friend.choose_friend(*saved(UNALIKE, 200, name), None).coverage_notes == ()


def test_borrowed_vectors_do_not_hide_a_gap(saved):
    with pytest.raises(UserError, match="different vectors for the 200 words"):
        friend.choose_friend(*saved(ALIKE, 17), None)
    assert (
        friend.choose_friend(*saved(ALIKE, 150), None).coverage_notes[0].startswith("For 50 of the 200 words")
    )


def test_a_gap_stands_beside_the_score(gissa, saved, tmp_path):
    vectors, words = saved(UNALIKE, 150)
    (tmp_path / "lists.py").write_text(
        f"for _ in range(int(input())):\n input()\n for word in {UNALIKE}:\n"
        "  print(word)\n  if input() == 'YES': break\n"
    )
    arguments = "judge", tmp_path / "lists.py", "--friend", vectors, "--vocabulary", words, "--group", 1
    report = json.loads(gissa(*arguments, "--json").stdout)
    assert report["verdict"] == "AC"
    assert any("knows 150 of the 200 words" in note for note in report["notes"])
