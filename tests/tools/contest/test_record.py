"""No mark is lost or wrongly given: kept runs, late files, the final, backups, faults and upgrades."""

import fcntl
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import msgspec
import pytest

from gissa.catalogue import problem_at
from gissa.programs import runtimes
from gissa.submission import Submission
from gissa_tools.contest import collect, judging, standings
from gissa_tools.contest.accept import accept_submission
from gissa_tools.contest.history import AttemptSeries, History, backups_of
from gissa_tools.contest.plain import history_folder
from gissa_tools.contest.safekeeping import is_deadline_near

RELEASED = Path(__file__).with_name("released-format-2")
PAST = "deadline: 2001-01-01T00:00Z"
WRITES = "open('submission.csv', 'w').write(f'id,y\\na,{error}\\nb,{error}\\n')"
UNSEEDED = f"import random\nerror = random.uniform(0, 50)\n{WRITES}"


def notebook(code, count=1):
    cell = {"cell_type": "code", "source": code, "execution_count": count, "outputs": [], "metadata": {}}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def deadline_at(moment):
    return f"deadline: {datetime.fromtimestamp(moment).astimezone().isoformat()}"


def shows(contest, text):
    return lambda: (contest.results / "leaderboard.html").exists() and text in contest.page


@pytest.fixture
def programs(contest, write, sandbox):
    """The contest, with a task that takes programs."""
    contest.TASK += "data: data\nlibraries: []\n"
    write(contest.task, {"task.yaml": contest.TASK, "data/test.csv": "id\na\nb\n"})
    return contest


def test_a_program_runs_again_only_if_it_could_see_the_change_or_on_rejudge(programs, write, monkeypatch):
    programs.put("anna/prices.py", UNSEEDED)
    first = programs.run()["anna"].expected
    write(programs.task, {"task.yaml": programs.TASK + "name: New", "data/.DS_Store": "x"})
    assert programs.run() == {"anna": first}
    write(programs.task, {"key.csv": "id,y,Usage\na,-10,Public\nb,0,Private\n"})
    assert programs.run() == {"anna": first - 10}
    monkeypatch.setattr(judging, "SCORING_VERSION", -1)
    assert programs.run() == {"anna": first - 10} and programs.data["judged"] == 1
    second = programs.run("--rejudge", "anna/prices/1")["anna"].expected
    write(programs.task, {"data/test.csv": "id\nb\na\n"})
    assert first - 10 != second != programs.run()["anna"].expected


def test_no_later_file_voids_an_attempt(contest, package):
    contest.rules(problems="[../prices, ../p]")
    contest.put("anna/p/1/main.py", "print('hush')")
    contest.put("anna/prices.csv", "id,y\nb,0\na,0")
    assert contest.run() == {"anna": 200}
    contest.rules(deadline_at(time.time()), problems="[../prices, ../p]")
    contest.put("anna/p/1/notes.txt", "x")
    contest.put("anna/prices.csv", "id,y\nb,0\na,0.5")
    assert contest.run("--accept-rules") == {"anna": 200} and contest.statuses == ["counted", "late"] * 2


def test_an_autosave_is_repeated_and_a_helper_belongs_to_its_notebook(programs):
    programs.rules("attempts: 2")
    programs.put("anna/prices/helper.py", "def find(): return 30")
    assert programs.run() == {"anna": 0} and not programs.statuses
    for count in 1, 2:
        programs.put(
            "anna/prices/a.ipynb", notebook(f"import helper\nerror = helper.find()\n{WRITES}", count)
        )
        assert programs.run() == {"anna": 70}
    programs.put("anna/prices/helper.py", "def find(): return 10")
    programs.put("bo/prices.py", f"from aid import error\n{WRITES}")
    programs.put("bo/aid.py", "error = 5")
    assert programs.run() == {"anna": 90, "bo": 95} and not programs.data["left_out"]
    assert programs.statuses == ["counted", "repeated", "counted", "counted"]


def test_notebooks_that_differ_only_in_a_shell_line_are_two_attempts(programs):
    for error in 30, 10:
        programs.put("anna/prices.ipynb", notebook(f"!printf 'id,y\\na,{error}\\nb,0\\n' > submission.csv"))
        assert programs.run() == {"anna": 100 - error}
    assert programs.statuses == ["counted", "counted"]


def test_a_file_that_only_defines_a_function_is_an_attempt_if_the_task_has_a_driver(programs, write):
    files = {"task.yaml": programs.TASK + "driver: call.py", "call.py": f"error = find()\n{WRITES}"}
    write(programs.task, files)
    programs.put("anna/prices/1.py", "def find(): return 30")
    assert programs.run() == {"anna": 70}


@pytest.mark.needs("javac")
def test_a_java_file_may_be_named_after_the_problem(contest, package):
    contest.rules(problems="[../p]")
    code = 'public class Main { public static void main(String[] a) { System.out.println("hush"); } }'
    contest.put("anna/p.java", code)
    assert contest.run() == {"anna": 100}


def test_free_runs_are_bounded(programs, monkeypatch):
    monkeypatch.setattr(standings, "MAX_FREE_RUNS", 1)
    programs.rules("attempts: 1")
    for number in range(3):
        programs.put(f"anna/prices/{number}.py", f"open('submission.csv', 'w').write('id,y\\na,{number}')")
    programs.run()
    assert programs.statuses == ["invalid", "counted", "over the cap"]


def test_students_take_turns(programs):
    for name in "anna/prices/1", "anna/prices/2", "anna/prices/3", "bo/prices":
        programs.put(f"{name}.py", f"error = 1  # {name}\n{WRITES}")
    programs.run("--jobs", 1)
    with History(programs.results / "history.sqlite") as history:
        order = history.query("SELECT file_name FROM runs ORDER BY rowid")
    assert order == [("1.py",), ("prices.py",), ("2.py",), ("3.py",)]


def test_changes_take_effect_while_a_program_runs(programs, write, until):
    programs.put("anna/prices.py", "while True: pass")
    programs.hand_in("bo/prices.csv", 61.25)
    with programs.started("--watch", "--jobs", "1") as process:
        until(shows(programs, "61.25"), process)
        write(programs.task, {"key.csv": "id,y,Usage\na,10,Public\nb,0,Private\n"})
        until(shows(programs, "71.25"), process)
        programs.rules(PAST)
        assert programs.run("--accept-rules") == {"anna": 0, "bo": 0}
        until(shows(programs, "after the deadline"), process)
        process.send_signal(signal.SIGTERM)
        process.wait()
    assert "Stopped" in programs.page


def test_a_file_is_timed_by_its_arrival_and_not_by_the_look_that_takes_it(contest):
    contest.run()
    with History(contest.results / "history.sqlite") as history, problem_at(contest.task).open({}) as task:
        collector = collect.Collector(contest.folder, history)
        collector.look({"prices": task}, wait=False)
        contest.hand_in("anna/prices.csv", 40)
        contest.rules(deadline_at(time.time() + 0.001))
        time.sleep(0.01)
        collector.look({"prices": task}, wait=False)
    assert contest.run("--accept-rules") == {"anna": 40}


def test_an_attempt_needs_no_folder(contest):
    contest.rules("students: [Anna]")
    contest.run()
    submission = Submission(Path("a.csv"), {"a.csv": b"id,y\na,5\nb,5\n"})
    with History(contest.results / "history.sqlite") as history:
        assert (
            accept_submission(history, AttemptSeries("anna", "prices"), submission, time.time()).number == 1
        )
    assert contest.run() == {"Anna": 95}


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old.replace(b"a,58.75", b"a,18.75")])
def test_a_damaged_history_is_refused_and_has_a_backup(contest, damage):
    contest.hand_in("anna/prices.csv", 41.25)
    contest.run()
    shutil.rmtree(contest.folder / "anna")
    path = contest.results / "history.sqlite"
    path.write_bytes(damage(path.read_bytes()))
    backup = backups_of(path)[-1]
    assert str(backup) in contest.refusal() and "41.25" in (contest.results / "gradebook.csv").read_text()
    shutil.copyfile(backup, path)
    assert contest.run() == {"anna": 41.25}


def test_backups_pause_in_the_last_minutes_before_any_deadline(contest):
    path = contest.results / "history.sqlite"
    for seconds_left, is_near in [(3600, False), (100, True), (-5, False)]:
        contest.rules(deadline_at(time.time() + seconds_left))
        contest.run("--accept-rules")
        assert is_deadline_near(path) == is_near
    with History(path) as history:
        history.keep_extension("anna", datetime.fromtimestamp(time.time() + 100).astimezone())
    assert is_deadline_near(path)


def test_no_change_of_rules_is_taken_unasked(contest):
    contest.rules(PAST)
    contest.hand_in("anna/prices.csv", 40)
    contest.run()
    contest.rules()
    assert "--accept-rules" in contest.refusal("--final")


def test_a_deadline_keeps_its_instant_in_another_time_zone(contest, monkeypatch):
    contest.rules("deadline: 2040-07-01 13:00")
    contest.run()
    deadline = contest.data["deadline"]
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    command = [sys.executable, "-m", "gissa_tools", "leaderboard", contest.folder, "--final", "--json"]
    assert json.loads(subprocess.check_output(command))["deadline"] == deadline


def test_a_final_stays_final_and_is_not_published_early(contest):
    contest.rules("deadline: 2099-01-01T00:00Z")
    contest.hand_in("anna/prices.csv", 90, private=10)
    contest.hand_in("bo/prices.csv", 50, private=60)
    assert "--yes" in contest.refusal("--final", "--publish", contest.folder)
    assert contest.run("--final") == contest.run("--admit", "*") == {"anna": 10, "bo": 60}
    assert '"final"' in (contest.results / "gradebook.csv").read_text() and "▲1" in contest.page
    assert "--reopen" in contest.refusal("--watch") and "--yes" in contest.refusal(
        "--publish", contest.folder
    )
    assert contest.run("--reopen") == {"anna": 90, "bo": 50}
    assert '"public"' in (contest.results / "gradebook.csv").read_text()
    assert contest.run("--final", "--publish", contest.folder, "--yes") == {"anna": 10, "bo": 60}


def test_the_next_best_counts_if_the_best_fails_only_on_private_rows(contest, write):
    scorer = (
        "class ParticipantVisibleError(Exception): pass\n"
        "def score(key, given, ids):\n"
        "    if (given.y == 13).any(): raise ParticipantVisibleError('no')\n"
        "    return float(given.y.mean())"
    )
    task = "key: key.csv\nscorer: s.py\npoints: {baseline: 100, best: 0}"
    write(contest.task, {"task.yaml": task, "s.py": scorer})
    contest.hand_in("anna/prices/1.csv", 90, private=87)
    contest.hand_in("anna/prices/2.csv", 80, private=70)
    assert contest.run() == {"anna": 90} and contest.run("--final") == {"anna": 70}


def test_locks_work_as_nfs_demands(contest, monkeypatch):
    real_flock = fcntl.flock

    def flock(file, operation):
        assert file.readable() if operation & fcntl.LOCK_SH else file.writable()
        real_flock(file, operation)

    monkeypatch.setattr(fcntl, "flock", flock)
    assert contest.run() == {}


def test_one_student_cannot_harm_another_or_the_coach(contest):
    contest.rules("attempts: 1")
    contest.hand_in("al/prices.csv", 40)
    contest.run()
    contest.hand_in("AL/prices.csv", 1)
    contest.put("leaderboard.html/x", "x")
    for number in range(10_001):
        (contest.folder / f"{number}.txt").touch()
    contest.hand_in("bo/prices.csv", 50)
    assert contest.run("--publish", contest.folder) == {"al": 40, "bo": 50}
    assert contest.statuses == ["counted"] * 2
    assert (contest.folder / "leaderboard.html").read_text() == contest.page


def test_a_row_says_where_the_student_stands(contest, package):
    problems = "{prices: {problem: ../prices, max: 50}, p: ../p}"
    contest.rules("attempts: 5", "deadline: 2099-01-01T00:00Z", "students: [anna]", problems=problems)
    contest.run()
    assert contest.data["standings"][0]["rank"] is None
    contest.hand_in("anna/prices/1.csv", 90)
    contest.hand_in("anna/prices/2.csv", 75)
    contest.put("anna/p.py", "import secret_name")
    contest.run()
    row = contest.page.partition("<tbody>")[2].partition("</table>")[0]
    for text in "45.00", "last 37.50", "3 left", "RTE", "only the standard library and numpy":
        assert text in row
    assert "h left" in contest.page and "MAE" in contest.page and "secret_name" not in contest.page


def test_random_kills_lose_nothing(contest):
    expected = {}
    for number in range(5):
        for student in range(10):
            contest.hand_in(f"s{number}-{student}/prices.csv", student)
            expected[f"s{number}-{student}"] = student
        with contest.started():
            time.sleep(random.uniform(0.2, 1.6))
    assert contest.run() == expected and contest.statuses == ["counted"] * 50


@pytest.mark.needs("sandbox", "mount namespaces")
def test_a_full_disk_is_never_charged_and_watching_goes_on(programs, tmp_path):
    programs.rules("attempts: 1")
    programs.put("anna/prices.py", f"open('big', 'wb').write(bytes(3 << 20))\nerror = 38.75\n{WRITES}")
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=12m tmpfs disk && head -c 10m /dev/zero > disk/filler || exit 1
        TMPDIR=$PWD/disk "$0" -m gissa_tools leaderboard round --watch -o disk/results 2> errors &
        trap "kill $!" EXIT
        await() { for try in $(seq 600); do grep -qs "$1" "$2" && return; sleep 0.1; done; exit 1; }
        await "judge error" disk/results/attempts.csv
        cat /dev/zero > disk/more
        await "Going on" errors
        rm disk/filler disk/more
        await 61.25 disk/results/gradebook.csv
    """
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, sys.executable]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0, (tmp_path / "errors").read_text()


@pytest.fixture
def released(tmp_path, sandbox, monkeypatch):
    """What the release left behind, on a machine like the one that made it."""
    load_runtime = runtimes.load_runtime
    description = "CPython 3.11.7, numpy 2.4.6"
    monkeypatch.setattr(
        runtimes,
        "load_runtime",
        lambda *given: msgspec.structs.replace(load_runtime(*given), description=description),
    )
    folder = shutil.copytree(RELEASED, tmp_path / "released")
    os.utime(folder / "round-leaderboard/attempts.csv", (2**32, 2**32))  # Git keeps no times.
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "CET-1")  # Its deadline has no offset, and was written in this time zone.
        time.tzset()
        yield folder
    time.tzset()


def test_a_released_history_opens_whole(released, here):
    # Only the four CSVs are graded again, and only the final's games are played again.
    for name, options, judged in ("public", [], 4), ("final", ["--final"], 1):
        before = json.loads((released / f"{name}.json").read_text())
        now = json.loads(here("leaderboard", released / "round", "--json", "--force", *options).stdout)
        assert now["judged"] == judged
        for part, keys in (
            ("standings", "rank student total scores"),
            ("attempts", "status ruling score chosen"),
        ):
            for old, new in zip(before[part], now[part], strict=True):
                assert [new[key] for key in keys.split()] == [old[key] for key in keys.split()]
    seeds = [
        here("leaderboard", released / "round", "--show-seed", *more).stdout for more in ([], ["--final"])
    ]
    assert seeds == ["5860352902942658495\n", "9004228403860199919\n"]
    with closing(sqlite3.connect(released / "round-leaderboard/backups/history-format-2.sqlite")) as backup:
        assert backup.execute("PRAGMA user_version").fetchone() == (2,)


def test_a_released_plain_folder_keeps_the_mark_of_an_unseeded_program(released, here):
    shutil.copytree(released / "plain", history_folder(released / "class"))
    now = json.loads(
        here("leaderboard", released / "class", "--problem", released / "prices", "--json").stdout
    )
    assert now["boards"] == json.loads((released / "class.json").read_text())["boards"]


def test_a_history_of_format_3_opens_whole(here, tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "released-format-3", tmp_path / "released")
    before = json.loads((folder / "public.json").read_text())
    now = json.loads(here("leaderboard", folder / "round", "--json").stdout)
    assert (now["standings"], now["deadline"]) == (before["standings"], before["deadline"])
    for old, new in zip(before["attempts"], now["attempts"], strict=True):
        keys = ("student", "number", "status", "ruling", "score", "sha256")
        assert [new[key] for key in keys] == [old[key] for key in keys]
    with closing(sqlite3.connect(folder / "round-leaderboard/backups/history-format-3.sqlite")) as backup:
        assert backup.execute("PRAGMA user_version").fetchone() == (3,)
