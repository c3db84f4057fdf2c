"""The coach's record, the folder of results, and watching."""

import shutil
import sqlite3
import stat
from contextlib import closing

from gissa.files import cache_dir
from gissa_tools.contest import results


def query(contest, sql):
    """No rows until the history has its tables."""
    try:
        with closing(sqlite3.connect(f"file:{contest.results}/history.sqlite?mode=rw", uri=True)) as history:
            return history.execute(sql).fetchall()
    except sqlite3.OperationalError:
        return []


def test_it_survives_moving_the_folders_and_clearing_the_cache(contest, tmp_path):
    contest.hand_in("anna/prices.csv", 40)
    contest.run()
    before = contest.data["attempts"]
    for name in "folder", "results", "task":
        old = getattr(contest, name)
        setattr(contest, name, shutil.copytree(old, tmp_path / "elsewhere" / old.name))
        shutil.rmtree(old)
    shutil.rmtree(cache_dir() / "written")
    assert contest.run() == {"anna": 40} and contest.data["attempts"] == before and not contest.data["judged"]


def test_it_survives_a_kill_and_two_runs_at_once(contest, until):
    expected = {f"s{n}": n for n in range(60)}
    for student, public in expected.items():
        contest.hand_in(f"{student}/prices/1.csv", public)
        contest.hand_in(f"{student}/prices/2.csv", public - 0.5)
    with contest.started() as process:
        until(lambda: query(contest, "SELECT 1 FROM marks"), process)
    seen = query(contest, "SELECT seen FROM attempts")
    contest.hand_in("s0/prices/3.csv", 99)
    with contest.started() as one, contest.started() as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert contest.run() == expected | {"s0": 99} and contest.statuses == ["counted"] * 121
    assert query(contest, "SELECT seen FROM attempts WHERE number < 3") == seen and not contest.data["judged"]


def test_a_run_that_ends_between_two_results_needs_no_force(contest, monkeypatch):
    def write_and_stop(path, data, private):
        path.write_bytes(data)
        raise KeyboardInterrupt

    contest.hand_in("anna/prices.csv", 40)
    with monkeypatch.context() as patched:
        patched.setattr(results, "write_with_receipt", write_and_stop)
        assert contest.command().returncode == 130
    assert contest.run() == {"anna": 40}
    (contest.results / "gradebook.csv").write_text("my remarks")
    assert "--force" in contest.refusal()


def test_a_history_that_cannot_be_read_is_left_as_it_is(contest):
    contest.run()
    query(contest, "PRAGMA user_version = 99")
    assert "format 99" in contest.refusal()
    (contest.results / "history.sqlite").write_text("not a database " * 99)
    assert "cannot be used" in contest.refusal()
    assert (contest.results / "history.sqlite").read_text() == "not a database " * 99


def test_two_contests_do_not_share_a_history(contest, here, tmp_path):
    contest.run()
    other = shutil.copytree(contest.folder, tmp_path / "other")
    assert "is the history of" in here("leaderboard", other, "-o", contest.results).stderr


def test_only_the_page_is_published(contest, tmp_path):
    contest.hand_in("anna/prices.csv", 40)
    assert "within the class's reach" in contest.refusal("-o", contest.folder / "results")
    assert "your own records" in contest.refusal("--publish", tmp_path)
    contest.run("--publish", contest.folder)
    assert {path.name for path in contest.folder.iterdir()} == {"anna", "contest.yaml", "leaderboard.html"}
    for name in "history.sqlite", "gradebook.csv", "attempts.csv":
        assert stat.S_IMODE((contest.results / name).stat().st_mode) == 0o600

    published, key = contest.folder / "leaderboard.html", (contest.task / "key.csv").read_text()
    published.unlink()
    published.symlink_to(contest.task / "key.csv")
    contest.run("--publish", contest.folder)
    assert published.read_text() == contest.page and (contest.task / "key.csv").read_text() == key
    assert not contest.data["left_out"] and "refresh" not in contest.page


def test_watching(contest, package, until, write):
    def shows(text):
        return lambda: (contest.results / "leaderboard.html").exists() and text in contest.page

    write(package, {".timelimit": "600"})
    contest.rules("attempts: 1", problems="[../prices, ../p]")
    with contest.started("--watch", "--jobs", "1") as process:
        until(shows("Nobody has handed in"), process)
        assert 'http-equiv="refresh"' in contest.page and "stop it first" in contest.refusal("--final")
        contest.rules(problems="[../prices, ../p]")  # as a student might, to lift the cap
        contest.hand_in("anna/prices/1.csv", 41.25)
        contest.hand_in("anna/prices/2.csv", 99)
        until(lambda: shows("41.25")() and shows("over the cap")(), process)

        contest.put("bo/p.py", "while True: pass")
        until(shows("in line to be judged"), process)
        contest.hand_in("eva/prices.csv", 52.75)  # It is graded while the only core is taken.
        until(shows("52.75"), process)
        assert "Live" in contest.page and "in line to be judged" in contest.page
