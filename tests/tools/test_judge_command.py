import json
import statistics

import pytest

from gissa_problems.hotorcold import PACKAGE

SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"


@pytest.fixture
def package(tmp_path):
    files = {"problem.yaml": "", "data/secret/1.in": "", "data/secret/1.ans": "ok\n", ".timelimit": "5"}
    for name, text in files.items():
        (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "p" / name).write_text(text)
    return tmp_path / "p"


def test_text_and_json_agree_and_the_seed_draws_new_games(gissa):
    text = gissa("judge", SWEEP, "--group", 1)
    report = json.loads(gissa("judge", SWEEP, "--group", 1, "--json").stdout)
    (group,) = report["groups"]
    rounds = [played for case in group["cases"] for played in case["rounds"]]
    scores = [0.3 * played["score"] for played in rounds]
    assert (text.returncode, report["verdict"], report["size_bytes"]) == (0, "AC", SWEEP.stat().st_size)
    assert report["score"] == pytest.approx(statistics.mean(scores), abs=1e-5)
    assert report["interval"][0] < report["score"] < report["interval"][1]
    assert group["worst_guesses"] == max(played["guesses"] for played in rounds)
    for part in (
        f"Score {report['score']:.2f} / 30, 95%",
        f"{group['worst_guesses']:,}",
        "not an official score",
    ):
        assert part in text.stdout
    assert (
        json.loads(gissa("judge", SWEEP, "--group", 1, "--seed", 1, "--json").stdout)["score"]
        != report["score"]
    )


@pytest.mark.parametrize(
    ("code", "parts"),
    [
        ("input(), input(), print('qqqq')", ["(WA)", "round 1, guess 1", ">qqqq"]),
        ("int(input()), int(input())", ["(RTE)", "ValueError"]),
        ("import scipy", ["(RTE)", "--library"]),
        ("import sys; read = sys.stdin.readline; read(), print(read()), read()", ["(TLE)", "flush=True"]),
    ],
)
def test_failures_are_explained(code, parts, gissa, tmp_path):
    (tmp_path / "player.py").write_text(code)
    result = gissa("judge", tmp_path / "player.py", "--group", "sample")
    assert result.returncode == 1
    assert [part for part in parts if part not in result.stdout] == []
    assert "Score" not in result.stdout  # The sample is worth nothing.


@pytest.mark.parametrize(
    ("code", "part"),
    [("def f(:", "SyntaxError"), ("#" * 131_073, "1 over the limit")],
    ids=["syntax", "size"],
)
def test_compile_errors(code, part, gissa, tmp_path):
    (tmp_path / "bad.py").write_text(code)
    result = gissa("judge", tmp_path / "bad.py")
    assert (result.returncode, "(CE)" in result.stdout, part in result.stdout) == (1, True, True)


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        ("missing.py", "does not exist"),
        ("empty.py", "is empty"),
        (".", "is a folder"),
        ("p/data --problem p", "is a folder"),
        ("ok.py --problem nowhere", "no problem nowhere"),
        ("ok.py --problem p/data", "problem.yaml"),
        ("ok.py --problem p --seed 1", "--seed does not apply to p"),
        ("ok.py --problem p --transcripts out", "not interactive"),
        ("ok.py --group 9", "no group 9"),
        ("ok.py --time-limit nan", "above 0"),
        ("ok.py --runtime nowhere", "no runtime"),
        ("ok.py --runtime kattis", "gissa runtime install"),
        ("ok.py --library nothing_of_the_kind", "cannot import"),
    ],
)
def test_mistakes_get_one_line(arguments, part, gissa, package, tmp_path):
    (tmp_path / "empty.py").touch()
    (tmp_path / "ok.py").write_text("print('ok')")
    result = gissa("judge", *arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert part in result.stderr


def test_a_contestants_text_stays_text(gissa, package, tmp_path):
    (tmp_path / "loud.py").write_text("raise SystemExit('\\x1b]0;title\\x07')")
    output = gissa("judge", tmp_path / "loud.py", "--problem", package, "--sandbox", "off").stdout
    assert "\\x1b]0;title\\x07" in output
    assert "No sandbox" in output


def test_transcripts_never_overwrite_a_users_file(gissa, tmp_path):
    (tmp_path / "player.py").write_text("input(), input(), print('qqqq')")
    command = ["judge", tmp_path / "player.py", "--group", "sample"]
    transcript = tmp_path / "sample/1.interaction"
    gissa(*command, "--transcripts", tmp_path)
    assert transcript.read_text().endswith(">qqqq\n")
    transcript.write_text("mine")
    assert (gissa(*command, "--transcripts", tmp_path).returncode, transcript.read_text()) == (2, "mine")


def test_verify(gissa, package):
    programs = {
        "accepted/good.py": "print('ok')",
        "accepted/Good.hs": "main = pure ()",
        "wrong_answer/bad.py": "print('no')",
        "run_time_error/greedy.py": "bytearray(1 << 40)",
        "time_limit_exceeded/good.py": "print('ok')",
    }
    for name, code in programs.items():
        (package / "submissions" / name).parent.mkdir(parents=True, exist_ok=True)
        (package / "submissions" / name).write_text(code)
    result = gissa("verify", package, "--json")
    statuses = {check["name"]: check["status"] for check in json.loads(result.stdout)["submissions"]}
    assert statuses == dict(zip(programs, ["ok", "failed", "ok", "ok", "failed"], strict=True))
    assert result.returncode == 1
    (package / "submissions/time_limit_exceeded/good.py").unlink()
    assert gissa("verify", package).returncode == 1
    (package / "submissions/accepted/Good.hs").rename(package / "submissions/accepted/notes.txt")
    result = gissa("verify", package)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "3 as expected, 0 not, 1 skipped.")


def test_runtimes_are_listed(gissa):
    lines = gissa("runtime").stdout.splitlines()
    assert "numpy" in lines[1]
    assert "not installed" in lines[3]
