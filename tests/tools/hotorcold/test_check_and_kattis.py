import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from gissa.kattis import wall_limit
from gissa.programs.packing.packed_file import pack
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.hotorcold import upload, vocabulary
from gissa_tools.hotorcold.friend import DEFAULT_FRIEND
from gissa_tools.hotorcold.upload import vocabulary_doubts
from gissa_tools.hotorcold.vocabulary import parse_header, write_header

SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"


def test_check_gives_size_headroom_and_cpu(gissa):
    result = gissa("check", SWEEP, "--group", "sample", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["passed"], report["lacks"]) == (0, True, [])
    assert sum(report["breakdown"].values()) == report["size_bytes"] == SWEEP.stat().st_size
    assert report["headroom_bytes"] == 131_072 - report["size_bytes"]
    assert report["cpu_seconds"] == report["groups"][0]["cases"][0]["cpu_seconds"] > 0


def test_check_runs_the_largest_group_and_explains_its_failure(gissa, tmp_path):
    (tmp_path / "a.py").write_text("raise ValueError(input())")
    result = gissa("check", tmp_path / "a.py")
    assert result.returncode == 1
    assert "group3: RTE" in result.stdout and "ValueError: 1000" in result.stdout
    assert "group1" not in result.stdout


@pytest.mark.parametrize(
    ("source", "status", "parts"),
    [
        (
            pack("", b"", {"vocabulary": b"a", "vectors": b"b"}),
            0,
            ["code", "vocabulary", "vectors", "Headroom"],
        ),
        (pack("", b"'a'.removeprefix('b')", {}), 0, ["(packed code)", "str.removeprefix", "warning"]),
        (b"x: list[int] = []\nmatch x:\n case _: pass", 0, ["match statement", "with warnings"]),
        (b"import scipy", 1, ["the module scipy"]),
        (b"def f(:", 1, ["invalid syntax"]),
        (pack("", b"", {"\x1b[2J": b""}), 0, ["\\x1b[2J"]),
        (b"#" * 131_072, 0, ["Headroom"]),
        (b"#" * 131_073, 1, ["Over the limit"]),
    ],
    ids=["packed", "newer", "newer syntax", "library", "broken", "escapes", "full", "over"],
)
def test_check_without_running(gissa, tmp_path, source, status, parts):
    (tmp_path / "a.py").write_bytes(source)
    result = gissa("check", tmp_path / "a.py", "--no-run")
    assert result.returncode == status
    assert [part for part in parts if part not in result.stdout] == []


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(vocabulary.read(None)[::80]), encoding="utf-8")
    return tmp_path


def test_kattis_blends_verifies_and_says_what_to_upload(gissa, folder):
    (folder / "sources").mkdir()
    words = vocabulary.read(folder / "words.txt")
    rows = np.random.default_rng(0).normal(size=(len(words), 8))
    lines = [f"{len(words)} 8", *(" ".join([w, *map(str, row)]) for w, row in zip(words, rows, strict=True))]
    (folder / "sources" / "wiki.sv.vec").write_text("\n".join([*lines, ""]), encoding="utf-8")
    options = ["--knowledge", "wiki.sv", "--sources", "sources", "--group", "sample"]
    result = gissa("kattis", "words.txt", *options, cwd=folder)
    assert result.returncode == 0, result.stdout + result.stderr
    built = parse_header((folder / "kattis" / "submission.py").read_bytes())
    assert {DEFAULT_FRIEND, "wiki.sv"} < set(built.sources)
    assert built.digest == vocabulary.digest(words)
    for part in (
        "panel:bert",
        "slowdown 2",
        "of the 16 s of wall time that Kattis may allow, at 40 microseconds a reply",
        "Estimate: ",
        "Python 3 with NumPy",
        "has 126 words",
        "not run on PyPy",
    ):
        assert part in result.stdout


def test_kattis_still_advises_the_upload_if_only_a_slow_validator_fails_it(folder, monkeypatch):
    monkeypatch.setattr(wall_limit, "_WALL_SECONDS_PER_CPU_SECOND", 0.1)
    monkeypatch.chdir(folder)
    options = ["--group", "sample", "--friend", DEFAULT_FRIEND, "--reply-time", "100000"]
    result = CliRunner().invoke(upload.command, ["words.txt", *options], standalone_mode=False)
    assert result.return_value == 0, result.output
    for part in ("TLE", "--reply-time 0 plays a quick one", "If Kattis is quicker", "Python 3 with NumPy"):
        assert part in result.output


def test_kattis_warns_against_a_file_that_fails_on_the_kattis_runtime(gissa, folder, monkeypatch):
    monkeypatch.setenv("GISSA_CACHE", str(folder / "cache"))
    pypy = folder / "cache" / "runtimes" / "kattis" / "bin" / "pypy3"
    pypy.parent.mkdir(parents=True)
    pypy.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')  # it has no numpy
    pypy.chmod(0o755)
    result = gissa("kattis", "words.txt", "--group", "sample", "--friend", DEFAULT_FRIEND, cwd=folder)
    assert result.returncode == 1
    assert "RTE" in result.stdout
    assert "--runtime kattis --slowdown 2 --reply-time 20 --wall-limit` says why" in result.stdout
    assert "Do not upload" in result.stdout and "Python 3 with NumPy" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        (["absent.txt"], "download vocabulary.txt"),
        (["words.txt", "-o", "mine.py"], "--force"),
        (["words.txt", "--group", "9"], "no group 9"),
        (["words.txt", "--sources", "absent"], "absent does not exist"),
    ],
)
def test_kattis_refuses_mistakes_before_it_builds(gissa, folder, arguments, part):
    (folder / "mine.py").write_text("mine")
    result = gissa("kattis", *arguments, cwd=folder)
    assert (result.returncode, part in result.stderr, "Building" in result.stderr) == (2, True, False)


def test_the_stand_in_is_not_taken_for_the_contests_vocabulary():
    words = vocabulary.read(None)
    assert "stand-in" in vocabulary_doubts(words)[0]
    assert vocabulary_doubts([*words[1:], "agaricomycetes"]) == []


def test_check_says_when_kattis_would_reject_the_words(gissa, folder):
    (folder / "a.py").write_text(write_header("starter", [], vocabulary.read(None)))
    for options, status in ([], 0), (["--vocabulary", "words.txt"], 1):
        result = gissa("check", "a.py", "--no-run", *options, cwd=folder)
        assert "Kattis would reject" in result.stdout and "Check passed" not in result.stdout
        assert result.returncode == status
    (folder / "a.py").write_text(write_header("starter", [], vocabulary.read(folder / "words.txt")))
    assert (
        "Check passed" in gissa("check", "a.py", "--no-run", "--vocabulary", "words.txt", cwd=folder).stdout
    )


def test_check_reads_a_notebooks_code(gissa, tmp_path):
    cell = {"cell_type": "code", "source": "!ls\nimport scipy", "outputs": ["x" * 200_000]}
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": [cell]}))
    report = json.loads(gissa("check", tmp_path / "a.ipynb", "--no-run", "--json").stdout)
    assert report["size_bytes"] == len(cell["source"]) and "scipy" in report["lacks"][0]
    assert "takes no notebook" in report["notes"][0]
