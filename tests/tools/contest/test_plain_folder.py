import csv
import hashlib
import io
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa.files import cache_dir, data_dir
from gissa.result import Mark
from gissa.sandbox.policy import Sandbox
from gissa_problems.buzz import KAGGLE, PRACTICE
from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE
from gissa_tools.contest.plain import history_folder, open_plain_history
from gissa_tools.contest.results import as_spreadsheet

SWEEP = (PACKAGE / "submissions" / "accepted" / "sweep.py").read_text()


def answers(wrong):
    rows = [line.split(",") for line in (KAGGLE / "key.csv").read_text().split()[1:]]
    return "id,class\n" + "".join(
        f"{name},{(int(label) + (n < wrong)) % 6}\n" for n, (name, label) in enumerate(rows)
    )


def marks_kept(folder):
    with open_plain_history(folder) as history, closing(sqlite3.connect(history.path)) as database:
        return database.execute("SELECT count(*) FROM marks").fetchone()[0]


def standings(gissa, *arguments):
    result = gissa("leaderboard", *arguments, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    data = json.loads(result.stdout)
    return data, {entry["name"]: entry for board in data["boards"] for entry in board["entries"]}


def test_a_mixed_class(gissa, tmp_path, write, sandbox):
    folder = write(tmp_path / "class", {"anna/sweep.py": SWEEP, "notes.txt": "x", "a.csv": answers(1)})
    seed = gissa("leaderboard", folder, "--show-seed").stdout.strip()
    seed_file = history_folder(folder) / "ledger.sqlite"
    secrets = {"friend.py": FRIEND_TABLE, "seed.py": seed_file, "rival.py": folder / "anna" / "sweep.py"}
    write(folder, {name: f"open({str(path)!r})\n{SWEEP}" for name, path in secrets.items()})
    expected = {
        "loop.py": ("while True: pass", "TLE"),
        "flood.py": ("while True: print('x' * 9999)", "WA"),
        "memory.py": ("bytearray(1 << 40)", "MLE"),
        "<b>\x1b[2J\udcff.py": ("input(), input(), print('<script>')", "WA"),
        "=1+1.py": ("import sys; sys.exit('@SUM(A1)')", "RTE"),
        "large.py": ("#" * 131_073, "CE"),
        "empty.py": ("", "invalid"),
        "other.py": ("# gissa default words=100:00000000 sources=x\n", "invalid"),
        "huge.csv": ("x" * (3 << 20), "invalid"),
        "Dan.PY": ("pass", "WA"),
    }
    write(folder, {name: code for name, (code, _) in expected.items()})
    write(folder, {"venv/pyvenv.cfg": "", "venv/lib/six.py": "pass"})
    (folder / "link.py").symlink_to(folder / "anna" / "sweep.py")
    (folder / "anna" / "link.csv").symlink_to(folder / "a.csv")
    (folder / "anna" / "up").symlink_to(folder)
    os.mkfifo(folder / "pipe.py")

    options = folder, "--group", "sample", "--time-limit", 0.5
    data, entries = standings(gissa, *options)
    assert {name.replace("ÿ", "\udcff"): entry["verdict"] for name, entry in entries.items()} == (
        {name: verdict for name, (_, verdict) in expected.items()}
        | dict.fromkeys(secrets, "RTE")
        | dict.fromkeys(["link.py", "anna/link.csv", "pipe.py"], "invalid")
        | dict.fromkeys(["anna/sweep.py", "a.csv"], "AC")
    )
    assert all("PermissionError" in entries[name]["detail"] for name in secrets)
    assert data["left_out"] == ["anna/up", "notes.txt", "venv/pyvenv.cfg"]

    again = gissa("leaderboard", *options)
    assert "0 judged, 12 unchanged, 6 refused." in again.stdout and "<b>\\x1b[2J" in again.stdout
    page = (tmp_path / "class-leaderboard" / "leaderboard.html").read_text()
    gradebook = (tmp_path / "class-leaderboard" / "gradebook.csv").read_text("utf-8-sig")
    assert (
        "&lt;script&gt;" not in page
        and "<script" not in page
        and "&lt;b&gt;\\x1b" in page
        and "@SUM" not in page
    )
    assert "@SUM(A1)" in again.stdout and "notes.txt" in page and "Run-time error" in page
    rows = {row["entry"]: row for row in csv.DictReader(io.StringIO(gradebook))}
    assert len(rows) == len(entries) and rows["'=1+1.py"]["detail"].endswith("@SUM(A1)")
    assert seed not in page + gradebook + again.stdout + again.stderr + json.dumps(data)


def test_the_secret_seed_gives_the_score_of_the_judge(here, tmp_path, write, sandbox):
    folder = write(tmp_path / "class", {"a.py": SWEEP})
    _, entries = standings(here, folder, "--group", 1, "--problem", PACKAGE)
    seed = here("leaderboard", folder, "--show-seed").stdout.strip()
    report = json.loads(here("judge", folder / "a.py", "--group", 1, "--seed", seed, "--json").stdout)
    assert entries["a.py"]["score"] == report["score"] > 0


def test_other_games_are_judged_again(here, tmp_path, write, sandbox):
    options = write(tmp_path / "class", {"a.py": "pass"}), "--group", "sample"
    changes = [[], [], ["--new-seed"], [], ["--seed", 1], []]
    assert [standings(here, *options, *change)[0]["judged"] for change in changes] == [1, 0, 1, 0, 1, 0]


def test_only_what_changed_is_judged_again(here, tmp_path, package, write):
    files = {"a.py": "print('no')", "b/main.py": "import word", "b/word.py": "print('hush')"}
    folder = write(tmp_path / "class", files)

    def run(*options):
        data, entries = standings(here, folder, "--problem", package, *options)
        return data["judged"], entries["a.py"]["rank"], entries["b"]["rank"]

    assert run() == (2, None, 1)
    assert "hush" not in (tmp_path / "class-leaderboard" / "leaderboard.html").read_text()
    write(folder, files)
    write(package, {"data/secret/1.ans": "hush\n"})
    assert run() == (0, None, 1)
    write(folder, {"a.py": "print('hush')"})
    assert run() == (1, 1, 1)
    assert run("--time-limit", 3) == (2, 1, 1)
    write(package, {"data/secret/1.ans": "new\n"})
    assert run() == (2, None, None)


def test_lowest_wins_where_the_package_says_so_and_judge_errors_are_not_kept(
    here, tmp_path, lowest_wins, write
):
    folder = write(
        tmp_path / "class", {"a.py": "print(7)", "b.py": "print(3)", "c.py": "1/0", "d.py": "print('x')"}
    )
    for judged in 4, 1:
        result = here("leaderboard", folder, "--problem", lowest_wins, "--json")
        data = json.loads(result.stdout)
        rows = [(entry["rank"], entry["name"], entry["verdict"]) for entry in data["boards"][0]["entries"]]
        assert rows == [(1, "b.py", "AC"), (2, "a.py", "AC"), (None, "c.py", "RTE"), (None, "d.py", "JE")]
        assert (result.returncode, data["judged"]) == (3, judged)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_it_resumes_after_an_interruption(here, tmp_path, package, write, monkeypatch, stop, status):
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    folder = write(tmp_path / "class", {"a.py": "print('hush')", "b.py": "while True: pass"})
    command = [
        sys.executable,
        "-m",
        "gissa_tools",
        "leaderboard",
        folder,
        "--problem",
        package,
        "--jobs",
        "1",
    ]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not marks_kept(folder):
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.3)
        process.send_signal(stop)
        assert process.wait() == status
    assert marks_kept(folder) == 1
    write(folder, {"b.py": "print('hush')"})
    data, _ = standings(here, folder, "--problem", package)
    assert (data["judged"], data["unchanged"]) == (1, 1)


def test_csvs_rank_by_accuracy_on_a_board_for_each_key(here, tmp_path, write):
    wrong = {"a.csv": 2, "b.CSV": 2, "c.csv": 0, "d.csv": 36, "e.csv": 30}
    folder = write(tmp_path / "class", {name: answers(count) for name, count in wrong.items()})
    write(folder, {"practice.csv": (PRACTICE / "key.csv").read_text()})
    data, entries = standings(here, folder)
    assert [len(board["entries"]) for board in data["boards"]] == [5, 1]
    assert [entries[name]["rank"] for name in wrong] == [2, 2, 1, 5, 4]
    assert entries["a.csv"]["score"] == pytest.approx(92)

    for _ in range(2):  # the key and the results lie among the entries
        data, entries = standings(here, folder, "--labels", folder / "a.csv", "-o", folder)
        assert entries.keys() == {"b.CSV", "c.csv", "d.csv", "e.csv", "practice.csv"}
        assert (entries["b.CSV"]["rank"], entries["b.CSV"]["score"]) == (1, None)
    write(folder, {"gradebook.csv": "the coach's remarks"})
    assert "--force" in here("leaderboard", folder, "-o", folder).stderr


@given(st.text("=+-@,;\"' \t\r\nx＝", min_size=1))
def test_no_gradebook_cell_is_a_formula_whatever_the_separator(text):
    book = as_spreadsheet(["entry", "score", "reason"], [[text, 2.5, text]]).decode("utf-8-sig")
    for separator in ",;\t":
        rows = list(csv.reader(io.StringIO(book), delimiter=separator))
        assert len(rows) == 2 and not any(cell.strip().startswith(tuple("=+-@＝")) for cell in rows[1])


def test_a_folder_without_entries(here, tmp_path):
    for folder, words in (tmp_path, "holds no submissions"), (tmp_path / "none", "does not exist"):
        result = here("leaderboard", folder)
        assert result.returncode == 2 and words in result.stderr
        assert not history_folder(folder).exists()


def test_csvs_need_no_seed_and_no_sandbox(here, tmp_path, write, monkeypatch):
    monkeypatch.setattr(Sandbox, "__init__", None)
    folder = write(tmp_path / "class", {f"2026/{n}.csv": answers(n % 7) for n in range(201)})
    assert "no secret seed" in here("leaderboard", folder, "--show-seed").stderr
    data, entries = standings(here, folder)
    assert data["judged"] == len(entries) == 201 and {entry["verdict"] for entry in entries.values()} == {
        "AC"
    }
    with open_plain_history(folder) as history:
        assert history.seed("public") is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--problem", "buzz", "--problem", "hotorcold"], "contest.yaml"),
        (["--problem", "buzz", "--friend", "news"], "--friend applies to none"),
        (["--problem", "hotorcold", "--best", "1"], "--best applies to none"),
        (["--problem", "buzz", "--new-seed"], "no secret seed"),
        (["--final"], "is for a contest"),
    ],
)
def test_no_option_is_passed_over(here, tmp_path, write, options, words):
    result = here("leaderboard", write(tmp_path / "class", {"a.csv": answers(0)}), *options)
    assert result.returncode == 2 and words in result.stderr


def test_no_result_replaces_or_hides_an_entry(here, tmp_path, write):
    folder = write(tmp_path / "class", {name: answers(0) for name in ("a.csv", "b/gradebook.csv", "c/c.csv")})
    assert "never replaced" in here("leaderboard", folder, "-o", folder / "b", "--force").stderr
    assert (folder / "b/gradebook.csv").read_text() == answers(0)
    assert standings(here, folder, "-o", folder / "c")[0]["left_out"] == ["c/c.csv"]


def test_the_page_shows_what_ranks_and_not_where_the_key_is(here, tmp_path, write):
    key = write(tmp_path / "hush", {"key.csv": "id,y\na,0\nb,0\n"}) / "key.csv"
    files = {
        "a.csv": "id,y\na,0.00012\nb,0.00012",
        "G\udcf6ran.csv": "id,y\na,0.0001204\nb,0.0001204",
        "c.csv": "x",
    }
    result = here("leaderboard", write(tmp_path / "class", files), "--labels", key, "--metric", "mae")
    rows = [line.split()[:3] for line in result.stdout.splitlines()]
    assert ["1", "a.csv", "0.0001200"] in rows and ["2", "Göran.csv", "0.0001204"] in rows
    page = (tmp_path / "class-leaderboard/leaderboard.html").read_text()
    assert "Göran.csv" in page and "hush" not in page


def test_an_entry_that_fails_a_group_is_partly_accepted(here, tmp_path, write, package):
    files = {
        "problem.yaml": "type: scoring",
        "data/testdata.yaml": "on_reject: continue\ngrader_flags: accept_if_any_accepted",
    }
    write(package, files | {"data/secret/2.in": "", "data/secret/2.ans": "other"})
    _, entries = standings(here, write(tmp_path / "class", {"a.py": "print('hush')"}), "--problem", package)
    assert (
        entries["a.py"]["partly"]
        and "Partly accepted" in (tmp_path / "class-leaderboard/leaderboard.html").read_text()
    )


def test_what_the_first_release_kept_leaves_the_cache_whole(here, tmp_path, write, home):
    released = Path(__file__).with_name("released")
    folder = write(tmp_path / "class", {"a.csv": (PRACTICE / "key.csv").read_text()})
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:32]
    shutil.copytree(released, cache_dir() / "leaderboards" / name)
    assert standings(here, folder)[0]["judged"] == 1
    shutil.rmtree(cache_dir())

    assert here("leaderboard", folder, "--show-seed").stdout == "5587764151176293332\n"
    assert standings(here, folder)[0]["unchanged"] == 1
    marks = (data_dir() / "leaderboards" / name / "marks-1").iterdir()
    assert {msgspec.json.decode(path.read_bytes(), type=Mark).verdict for path in marks} == {"AC", "WA"}
