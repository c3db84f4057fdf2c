import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest

from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE
from gissa_tools.hotorcold.recording import MAX_KEPT_RUNS, load_recording, recording_paths, save_recording
from gissa_tools.vectors.table import load

SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"


def cached(folder):
    return {"env": os.environ | {"GISSA_CACHE": str(folder)}}


@pytest.fixture(scope="module")
def run(gissa, tmp_path_factory):
    """The sweep on the sample: the report, the real conversation, and how to reach its cache."""
    folder = tmp_path_factory.mktemp("replay")
    cache = cached(folder / "cache")
    result = gissa(
        "judge", SWEEP, "--group", "sample", "--seed", 2**70, "--json", "--transcripts", folder, **cache
    )
    (case,) = json.loads(result.stdout)["groups"][0]["cases"]
    return case, (folder / "sample" / "1.interaction").read_text().splitlines(), cache


def test_a_replay_is_what_was_really_said(gissa, run):
    case, conversation, cache = run
    guesses, replies = [], [str(len(case["rounds"]))]
    for number, played in enumerate(case["rounds"], 1):
        review = json.loads(
            gissa("replay", "--case", "sample/1", "--round", number, "--json", **cache).stdout
        )
        assert (review["target"], review["score"]) == (played["target"], played["score"])
        guesses += [step["word"] for step in review["guesses"]]
        replies += [review["start"]["word"], *(step["reply"] for step in review["guesses"])]
    assert guesses == [line[1:] for line in conversation if line[0] == ">"]
    assert replies == [line[1:] for line in conversation if line[0] == "<"]
    assert "guesses.bin" not in case["feedback"]


def test_replaying_does_not_import_the_judge():
    code = "import sys, gissa_tools.hotorcold.replay; print('gissa.kattis' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_default_is_the_worst_round_with_true_ranks(gissa, run):
    case, _, cache = run
    worst = max(case["rounds"], key=lambda played: played["guesses"])
    review = json.loads(gissa("replay", "--json", **cache).stdout)
    assert (review["target"], len(review["guesses"])) == (worst["target"], worst["guesses"])
    table = load(FRIEND_TABLE)
    vectors = table.vectors / np.linalg.norm(table.vectors.astype(float), axis=1, keepdims=True)
    cosines = vectors @ vectors[table.words.index(worst["target"])]
    for step in review["guesses"][::-97]:
        assert step["rank"] == 1 + (cosines > cosines[table.words.index(step["word"])]).sum()

    short, whole = (gissa("replay", *flags, **cache).stdout for flags in ([], ["--all"]))
    assert f"Target: {worst['target']}" in short and "YES" in short and len(short.splitlines()) < 90
    assert whole.count("colder") + whole.count("hotter") >= 2 * (worst["guesses"] - 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--round", 99], "no round 99"),
        (["--case", 3], "it has sample/1"),
        (["--run", 2], "no run 2"),
        (["--id", 0], "the run 0 is not kept"),
        (["x.py"], "of x.py"),
    ],
)
def test_what_was_not_played_is_named(gissa, run, arguments, words):
    result = gissa("replay", *arguments, **run[2])
    assert result.returncode == 2 and words in result.stderr


@pytest.mark.parametrize(
    ("ending", "verdict"), [("print('\\x1b[2J')", "WA"), ("while True: pass", "TLE"), ("1 / 0", "RTE")]
)
def test_the_round_in_which_a_program_failed(gissa, tmp_path, ending, verdict):
    cache, program = cached(tmp_path / "cache"), tmp_path / "a\x1b[31m.py"
    assert "gissa judge" in gissa("replay", **cache).stderr
    program.write_text(f"input(), input(), print('och'), input(), print('att'), input()\n{ending}")
    gissa("judge", program, "--group", "sample", "--time-limit", 0.3, **cache)
    text = gissa("replay", program, **cache).stdout
    assert "Unfinished after 2 guesses" in text and f"{verdict} on this case" in text
    assert "a\\x1b[31m.py" in text and "a\\x1b[31m.py" in gissa("replay", "--list", **cache).stdout


@pytest.mark.needs("sandbox")
def test_a_player_cannot_read_a_kept_run(gissa, run, tmp_path, monkeypatch):
    monkeypatch.setenv("GISSA_CACHE", run[2]["env"]["GISSA_CACHE"])
    recording = load_recording(recording_paths()[0])
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    save_recording(recording)
    (path,) = recording_paths()
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    (tmp_path / "spy.py").write_text(f"open({str(path)!r})")
    report = json.loads(gissa("judge", tmp_path / "spy.py", "--group", "sample", "--json").stdout)
    assert "PermissionError" in report["groups"][0]["cases"][0]["stderr"]


def test_kept_runs_are_bounded_and_checked(gissa, run, tmp_path, monkeypatch):
    monkeypatch.setenv("GISSA_CACHE", run[2]["env"]["GISSA_CACHE"])
    recording = load_recording(recording_paths()[0])
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path))
    for time in range(MAX_KEPT_RUNS + 3):
        save_recording(msgspec.structs.replace(recording, time=time))
    assert [load_recording(path).time for path in recording_paths()] == list(range(MAX_KEPT_RUNS + 2, 2, -1))
    monkeypatch.setattr("gissa_tools.hotorcold.recording.MAX_KEPT_BYTES", 1)
    save_recording(msgspec.structs.replace(recording, fingerprint="other"))
    (path,) = recording_paths()
    assert "has changed" in gissa("replay").stderr
    for content, words in (msgspec.msgpack.encode({"format": 99}), "newer gissa"), (b"\x85cut", "damaged"):
        path.write_bytes(content)
        assert words in gissa("replay").stderr


def test_an_unwritable_cache_does_not_stop_judging(gissa, tmp_path):
    (tmp_path / "file").touch()  # which stops even root
    result = gissa("judge", SWEEP, "--group", "sample", **cached(tmp_path / "file" / "cache"))
    assert result.returncode == 0 and "Accepted" in result.stdout and "not kept" in result.stderr


def test_a_run_of_format_1_replays(gissa, tmp_path):
    shutil.copytree(Path(__file__).with_name("released"), tmp_path / "runs")
    review = json.loads(gissa("replay", "--json", **cached(tmp_path)).stdout)
    assert [step["word"] for step in review["guesses"]] == ["hund", "katt", "bil"]
    assert (review["submission"], review["verdict"], review["target"]) == ("three.py", "WA", "tilltagande")
