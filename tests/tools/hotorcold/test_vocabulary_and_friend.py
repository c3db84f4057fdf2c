"""Vocabularies, the header of a built file, and the choice of friend."""

import json
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa.errors import UserError
from gissa_tools.hotorcold import friend, regenerate, vocabulary
from gissa_tools.hotorcold.recording import FinishedRound, parse_rounds
from gissa_tools.hotorcold.vocabulary import BuildHeader, parse_header, spell_for_header, write_header

WORDS = vocabulary.read(None)[::50]
CLEAN = "\n".join(WORDS) + "\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="words.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank lines and padding": CLEAN.replace("\n", " \n\n\t"),
    "no final newline": CLEAN.strip(),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "pasted": f"```text\n{CLEAN}```\n",
    "counted": f"{len(WORDS)}\n{CLEAN}",
    "spreadsheet": "".join(f'"{word}";;\n' for word in WORDS) + ";;\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_vocabulary_reads_the_same_however_it_was_saved(saved, way):
    assert vocabulary.read(saved(SAVED[way])) == WORDS


def test_any_language_keeps_its_spelling(saved):
    words = [*WORDS, "Straße", "straße", "собака", "犬", "aujourd'hui", "t.ex.", "3,5"]
    assert vocabulary.read(saved("\n".join(words))) == words


MISTAKES = {
    "duplicate words: 'aa'": CLEAN + "aa\n",
    "line 1: 'My words' is not one word": "My words\n" + CLEAN,
    "line 1: 'aa,1' is not one word": CLEAN.replace("\n", ",1\n"),
    "begins with 'Ordlista', like a title": "Ordlista\n" + CLEAN,
    "begins with 'word', like a title": "word\n" + CLEAN,
    "has 99 words": "\n".join(WORDS[:99]),
    "has 100,001 words": "\n".join(f"w{number}" for number in range(100_001)),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_are_named(saved, message):
    with pytest.raises(UserError, match=message):
        vocabulary.read(saved(MISTAKES[message]))


@given(st.text(min_size=1), st.lists(st.text(min_size=1), max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_a_header_is_one_comment_that_reads_back(player, sources, newline):
    line = write_header(player, sources, WORDS)
    assert line.count("\n") == 1
    parsed = parse_header(f"#!/usr/bin/env python3\n{line}print(1)\n".replace("\n", newline).encode())
    ids = tuple(dict.fromkeys(map(spell_for_header, sources)))
    assert parsed == BuildHeader(spell_for_header(player), ids, vocabulary.digest(WORDS[::-1]), len(WORDS))


def test_a_half_written_round_is_left_out():
    assert parse_rounds("a\tö\t12\nb\tc\t1") == [FinishedRound("a", "ö", 12)]


def test_the_default_friend_needs_no_numpy():
    code = (
        "import sys; from gissa_tools.hotorcold.friend import choose_friend;"
        "chosen = choose_friend(None, None, 7);"
        "chosen.fingerprint; chosen.check_player(b''); print(chosen.validator_flags, 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "('seed=7',) False\n"


def test_the_fingerprint_follows_friend_vocabulary_and_seed(saved, tmp_path):
    words = saved(CLEAN)
    np.save(tmp_path / "mine.npy", np.random.default_rng(0).normal(size=(len(WORDS), 4)))
    choices = [
        (None, None, None),
        (None, None, 0),
        (None, words, None),
        (str(tmp_path / "mine.npy"), words, None),
    ]
    assert len({friend.choose_friend(*choice).fingerprint for choice in choices}) == 4
    reordered = saved("\n".join(WORDS[::-1]), "reordered.txt")
    assert (
        friend.choose_friend(None, reordered, None).fingerprint
        == friend.choose_friend(None, words, None).fingerprint
    )


def test_inspecting_a_program(saved):
    chosen = friend.choose_friend(None, saved(CLEAN), None)
    assert chosen.check_player(b"print('hej')") == []
    assert chosen.check_player(write_header("p", ["wiki.sv"], WORDS).encode()) == []
    (note,) = chosen.check_player(write_header("p", ["wiki.sv", "sv_core_news_lg"], WORDS).encode())
    assert "shares a source with the friend (sv_core_news_lg)" in note
    with pytest.raises(UserError, match="built for another vocabulary"):
        chosen.check_player(write_header("p", [], WORDS[1:]).encode())


def test_judging_with_ones_own_vocabulary_and_friend(gissa, saved):
    random = np.random.default_rng(0)
    vectors = saved("".join(f"{word} {random.normal()} {random.normal()}\n" for word in WORDS), "my own.vec")
    program = saved(regenerate.sweep_source(WORDS), "sweep.py")
    result = gissa(
        "judge", program, "--friend", vectors, "--vocabulary", saved(CLEAN), "--group", 1, "--json"
    )
    report = json.loads(result.stdout)
    assert report["verdict"] == "AC"
    assert 0.85 * 30 < report["groups"][0]["score"] < 0.91 * 30  # about 100 guesses a round
