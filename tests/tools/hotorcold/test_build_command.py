import ast
import json
import os
import random
import subprocess
import sys

import pytest

from gissa.programs.packing.packed_file import unpack
from gissa.programs.packing.portability import scan_code
from gissa_tools.hotorcold import vocabulary


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "words.txt"
    path.write_text("\n".join(reversed(vocabulary.read(None)[::25])), encoding="utf-8")
    return path


def test_the_default_build_fits_and_plays_well(gissa, tmp_path):
    path = tmp_path / "player.py"
    assert gissa("build", "-o", path).returncode == 0
    assert 130_000 < len(path.read_bytes().replace(b"\n", b"\r\n")) <= 131_072
    report = json.loads(gissa("judge", path, "--group", "1", "--json").stdout)
    assert report["verdict"] == "AC"
    assert report["score"] > 0.8 * 30


@pytest.mark.parametrize("player", ["default", "writeup", "hillclimb", "alphabetical"])
def test_each_player_builds_alike_twice_suits_kattis_and_is_accepted(gissa, tmp_path, words, player):
    first, second = tmp_path / "first.py", tmp_path / "second.py"
    for path in first, second:
        assert gissa("build", "-o", path, "--player", player, "--vocabulary", words).returncode == 0
    assert first.read_bytes() == second.read_bytes()
    for source in first.read_bytes(), unpack(first.read_bytes())[0].data:
        ast.parse(source, feature_version=(3, 8))
        assert not scan_code(source)
    judged = gissa("judge", first, "--vocabulary", words, "--group", "1", "--json")
    assert json.loads(judged.stdout)["verdict"] == "AC"


def test_the_packed_file_speaks_utf8_in_any_locale_and_stops_at_end_of_input(gissa, tmp_path, words):
    path = tmp_path / "player.py"
    gissa("build", "-o", path, "--vocabulary", words)
    known = vocabulary.read(words)
    script = f"1\r\n{max(known)}\r\n" + "colder colder\r\n" * (len(known) - 1)
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    played = subprocess.run(
        [sys.executable, path], input=script.encode(), capture_output=True, env=environment
    )
    assert (played.returncode, played.stderr) == (0, b"")
    assert sorted(played.stdout.decode().split()) == sorted(known)


def test_adding_the_friends_vectors_is_declared_and_noticed(gissa, tmp_path, words):
    path = tmp_path / "player.py"
    gissa("build", "-o", path, "--vocabulary", words, "--knowledge", "all")
    assert "shares a source" in gissa("judge", path, "--vocabulary", words, "--group", "1").stdout


def test_a_users_file_is_overwritten_only_by_force(gissa, tmp_path, words):
    path = tmp_path / "mine.py"
    build = "build", "-o", path, "--player", "alphabetical", "--vocabulary", words
    assert gissa(*build).returncode == gissa(*build).returncode == 0
    edited = path.read_bytes() + b"# my change\n"
    path.write_bytes(edited)
    refused = gissa(*build)
    assert (refused.returncode, path.read_bytes()) == (2, edited)
    assert "--force" in refused.stderr
    assert gissa(*build, "--force").returncode == 0
    assert path.read_bytes() != edited


def test_too_many_words_are_refused_with_what_would_fit(gissa, tmp_path):
    letters = random.Random(0).choices
    many = {"".join(letters("abcdefghijklmnopqrst", k=12)) for _ in range(20_000)}
    (tmp_path / "many.txt").write_text("\n".join(many))
    refused = gissa("build", "-o", tmp_path / "player.py", "--vocabulary", tmp_path / "many.txt")
    assert refused.returncode == 2
    assert "such words would fit" in refused.stderr
    assert not (tmp_path / "player.py").exists()
