"""Contests with real worker processes on loopback. In most tests the contest is in this process."""

import json
import os
import pickle
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from gissa.errors import JudgeError
from gissa.submission import Submission
from gissa_tools.contest.accept import accept_submission
from gissa_tools.contest.cluster import coach, conditions, scheduler, transfer
from gissa_tools.contest.contest import Contest, open_contest_history
from gissa_tools.contest.history import AttemptSeries
from gissa_tools.contest.machines import RunDurations, RunningAttempt
from gissa_tools.contest.request import LeaderboardRequest
from gissa_tools.contest.rules import read_rules

pytestmark = pytest.mark.needs("sandbox")

PROBE_SECONDS = [0.01, 0.01]


@pytest.fixture(autouse=True)
def known_speed(monkeypatch):
    """Measured speeds vary with the load, so the contest and its workers are told theirs."""
    monkeypatch.setattr(conditions, "time_probes", lambda slots: PROBE_SECONDS)


@pytest.fixture
def start_worker(tmp_path):
    """`setup` is Python code that runs first. `mounts` is a shell command, run in a mount namespace."""
    processes = []

    def start(worker_file, name, speed=1, setup="", mounts="", env=None):
        seconds = [each / speed for each in PROBE_SECONDS] if speed else None
        code = [
            "from gissa_tools.contest.cluster import conditions",
            f"conditions.time_probes = lambda slots: {seconds}" if speed else "",
            setup,
            "from gissa_tools.cli import main; main()",
        ]
        command = [
            sys.executable,
            "-c",
            "\n".join(code),
            "worker",
            worker_file,
            "--name",
            name,
            "--jobs",
            "1",
        ]
        if mounts:
            command = [
                "unshare",
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                f'{mounts} && exec "$@"',
                "-",
                *command,
            ]
        with (tmp_path / f"{name}.log").open("w") as log:
            processes.append(subprocess.Popen(command, stderr=log, env=os.environ | (env or {}), cwd="/"))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
    for log in tmp_path.glob("*.log"):
        print(log.name, log.read_text())
        assert "Traceback" not in log.read_text()


class Coach:
    def __init__(self, contest):
        self.contest = contest
        self.worker_file = contest.request.output / "worker.json"

    def hand_in(self, student, problem, code, name="a.py"):
        history = self.contest.history
        content = code if isinstance(code, bytes) else code.encode()
        with history.transaction():
            history.add_student(student, student)
        accept_submission(
            history, AttemptSeries(student, problem), Submission(Path(name), {name: content}), time.time()
        )
        self.contest._is_stale = True

    def work_until(self, condition):
        end = time.monotonic() + 120
        self.contest.step()
        while not condition(self.contest.queue.snapshot()):
            assert time.monotonic() < end, self.contest.queue.snapshot()
            if not self.contest.step():
                time.sleep(0.02)
        return self.contest.queue.snapshot()

    def wait_for_workers(self, count):
        return self.work_until(lambda queue: sum(machine.slots for machine in queue.machines) == count)

    def results(self):
        """Judge all, and return each student's verdict, score and machine."""
        self.work_until(lambda _: not self.contest.queue.is_busy)
        return {
            each.attempt.student: (each.mark.verdict, each.mark.score, each.machine)
            for record in self.contest.standings.records
            for each in record.attempts
        }


@pytest.fixture
def open_contest(tmp_path, write):
    with ExitStack() as resources:

        def open_it(problems, jobs=0, cluster=True, folder=tmp_path / "round", **choices):
            write(folder, {"contest.yaml": json.dumps({"problems": problems})})
            output = folder.with_name(f"{folder.name}-leaderboard")
            request = LeaderboardRequest(folder, output, {"jobs": jobs, **choices}, cluster=cluster)
            history = resources.enter_context(open_contest_history(request))
            contest = resources.enter_context(Contest(request, history))
            contest.use_rules(read_rules(folder))
            contest.accept_rules()
            contest.update()
            return Coach(contest)

        yield open_it


def listening_ports(pid):
    return [each.laddr for each in psutil.Process(pid).net_connections() if each.status == "LISTEN"]


def notebook(*cells):
    cells = [{"cell_type": "code", "source": cell, "metadata": {}, "outputs": []} for cell in cells]
    return json.dumps({"cells": cells, "nbformat": 4, "nbformat_minor": 5, "metadata": {}})


@pytest.mark.needs("mount namespaces")
def test_every_kind_of_problem_runs_as_at_the_coach_and_no_key_travels(
    tmp_path, write, open_contest, start_worker, monkeypatch
):
    from gissa_problems.buzz import PRACTICE
    from gissa_problems.hotorcold import PACKAGE
    from gissa_tools.hotorcold.friend import BUNDLED_TABLES

    home, away = tmp_path / "coach", tmp_path / "away"
    secrets = [b"987654.25", b"scorers_own_words", b"examples_own_words", b"Private"]
    driver = "open('submission.csv', 'w').write(f'id,y\\na,{predict()}\\nb,0\\n')"
    settings = "key: key.csv\ndata: data\ndriver: driver.py\nmodels: us/tiny\nscorer: s.py\nbetter: lower\n"
    write(
        home,
        {
            "sum/problem.yaml": "",
            "sum/submissions/accepted/a.py": "print(3) # examples_own_words",
            "sum/data/secret/1.in": "1 2\n",
            "sum/data/secret/1.ans": "3\n",
            "prices/task.yaml": f"{settings}libraries: []\npoints: {{baseline: 100, best: 0}}",
            "prices/s.py": "def score(key, rows, name): return float(rows.y.sum()) # scorers_own_words",
            "prices/driver.py": driver,
            "prices/key.csv": "id,y,Usage\na,987654.25,Public\nb,1,Private\n",
            "prices/data/.settings/x.txt": "30",
            "models/tiny/weights.txt": "4",
        },
    )
    (home / "prices/data/empty").mkdir()
    shutil.copy(BUNDLED_TABLES["panel:floret"], home / "own.npz")
    monkeypatch.setenv("GISSA_SOURCES", str(home / "models"))
    monkeypatch.setenv("GISSA_CACHE", str(home / "cache"))
    problems = {
        "sum": "../sum",
        "prices": "../prices",
        "buzz": {"problem": "buzz", "test": str(PRACTICE / "test.csv")},
        "hot": {"problem": "hotorcold", "friend": "../own.npz", "group": 1},
    }
    forbidden = [away / "worker.json"]
    forbidden += [home / "round-leaderboard" / name for name in ("worker.json", "coach-key.pem")]
    cells = [
        f"import glob, os\nfor path in {list(map(str, forbidden))}:\n"
        "    try: open(path); raise SystemExit(1)\n    except OSError: pass\n"
        "assert sorted(os.listdir('data')) == ['.settings', 'empty']",
        "(weights,) = glob.glob(os.environ['HF_HUB_CACHE'] + '/models--us--tiny/snapshots/*/weights.txt')\n"
        "def predict(): return int(open('data/.settings/x.txt').read()) + int(open(weights).read())",
    ]
    buzz = "import csv\nrows = list(csv.DictReader(open('data/test.csv')))\n"
    buzz += (
        "open('submission.csv', 'w').write('id,label\\n' + ''.join(f\"{row['id']},1\\n\" for row in rows))"
    )

    def judge(coach):
        coach.hand_in("al", "sum", "print(sum(map(int, input().split())))")
        coach.hand_in("bo", "prices", notebook(*cells), "a.ipynb")
        coach.hand_in("cy", "buzz", buzz)
        coach.hand_in(
            "di", "hot", min(PACKAGE.glob("submissions/*accepted/*.py"), key=os.path.getsize).read_bytes()
        )
        return coach.results()

    sent = []
    call, read = scheduler.DaskLink.call, transfer.FileSource.read
    monkeypatch.setattr(
        scheduler.DaskLink, "call", lambda link, *a, **k: sent.append(a) or call(link, *a, **k)
    )
    monkeypatch.setattr(transfer.FileSource, "read", lambda *a: sent.append(read(*a)) or read(*a))
    ports_before = listening_ports(os.getpid())
    remote = open_contest(problems, folder=home / "round", seed=5)
    assert remote.worker_file.stat().st_mode & 0o777 == 0o600
    write(away, {"worker.json": remote.worker_file.read_text()})
    env = {"HOME": str(away), "GISSA_CACHE": str(away / "cache"), "GISSA_SOURCES": ""}
    worker = start_worker(away / "worker.json", "far", mounts=f"mount -t tmpfs none {home}", env=env)

    expected = judge(open_contest(problems, jobs=1, cluster=False, folder=home / "alone", seed=5))
    assert {verdict for verdict, _, _ in expected.values()} == {"AC"}
    assert expected["bo"][1] == pytest.approx(66)
    assert judge(remote) == {student: (*result[:2], "far") for student, result in expected.items()}

    traffic = pickle.dumps(sent)
    kept = b"".join(path.read_bytes() for path in (away / "cache/worker").glob("*") if path.is_file())
    assert driver.encode() in traffic and driver.encode() in kept
    assert [secret for secret in secrets if secret in traffic + kept] == []
    assert (away / "worker.json").stat().st_mode & 0o777 == 0o600
    port = json.loads(remote.worker_file.read_text())["port"]
    assert set(listening_ports(os.getpid())) - set(ports_before) == {("127.0.0.1", port)}
    assert listening_ports(worker.pid) == []


SLOW = "import time; time.sleep(1); print('hush')"


def test_an_attempt_outlives_a_worker_that_dies_and_one_that_hangs(
    package, open_contest, start_worker, monkeypatch
):
    monkeypatch.setattr(scheduler, "SILENT_SECONDS", 1)  # Dask still waits for ten heartbeats.
    contest = open_contest({"p": str(package)})
    workers = {name: start_worker(contest.worker_file, name) for name in "abc"}
    contest.wait_for_workers(3)
    contest.hand_in("al", "p", SLOW)
    for stop in (signal.SIGKILL, signal.SIGSTOP):
        queue = contest.work_until(lambda queue: queue.running and queue.running[0].machine in workers)
        workers.pop(queue.running[0].machine).send_signal(stop)
    assert contest.results() == {"al": ("AC", None, *workers)}
    assert contest.contest.history.query("SELECT count(*) FROM marks") == [(1,)]


@pytest.mark.needs("mount namespaces")
def test_a_worker_with_a_full_disk_does_not_swallow_the_queue(tmp_path, package, open_contest, start_worker):
    contest = open_contest({"p": str(package)})
    (tmp_path / "small").mkdir()
    mounts = f"mount -t tmpfs -o size=1m none {tmp_path / 'small'}"
    start_worker(contest.worker_file, "full", speed=2, mounts=mounts, env={"TMPDIR": str(tmp_path / "small")})
    start_worker(contest.worker_file, "sound")
    contest.wait_for_workers(2)
    for student in range(5):
        contest.hand_in(
            str(student), "p", f"open('scratch', 'wb').write(bytes(2 << 20)); print('hush') # {student}"
        )
    assert set(contest.results().values()) == {("AC", None, "sound")}
    assert "Its last run failed" in contest.contest.queue.snapshot().machines[0].remarks


def test_a_run_that_never_ends_is_given_up(package, write, open_contest, start_worker, monkeypatch):
    monkeypatch.setattr(coach, "HUNG_SPARE_SECONDS", -79)  # That leaves 1 s of the 4 times 20.
    contest = open_contest({"p": str(package)})
    stuck = "from gissa_tools.contest.cluster.worker import WorkerSession as S; import time\n"
    stuck += "run = S.run\ndef hang(*_): S.run = run; time.sleep(2)\nS.run = hang"
    start_worker(contest.worker_file, "stuck", setup=stuck)
    contest.hand_in("al", "p", "print('hush')")
    contest.work_until(lambda queue: queue.running)
    contest.work_until(lambda queue: not queue.machines)
    monkeypatch.setattr(coach, "HUNG_SPARE_SECONDS", 300)
    assert contest.results() == {"al": ("AC", None, "stuck")}


def test_a_broken_problem_is_a_judge_error_and_its_repair_reaches_the_worker(
    lowest_wins, write, open_contest, start_worker, monkeypatch
):
    monkeypatch.setattr(coach, "_FIRST_REST_SECONDS", 0)
    contest = open_contest({"p": str(lowest_wins)})
    start_worker(contest.worker_file, "a")
    contest.hand_in("al", "p", "print('7.5')")
    assert contest.results()["al"][0] == "JE"
    validator = lowest_wins / "output_validators/v.py"
    validator.write_text(validator.read_text().replace("int(input", "float(input"))
    contest.contest.follow_changes()
    assert contest.results() == {"al": ("AC", 7.5, "a")}


def burn(seconds):
    """It reads a clock that the judge does not scale, as a program in C would."""
    code = "import ctypes\nclock = ctypes.CDLL(None).clock\n"
    return f"{code}while clock() < {seconds * 1e6}: pass\nprint('hush')"


def test_a_worker_is_charged_by_its_speed(package, write, open_contest, start_worker):
    write(package, {".timelimit": "0.3"})
    contest = open_contest({"p": str(package)})
    slow = start_worker(contest.worker_file, "slow", speed=0.1)
    contest.hand_in("al", "p", burn(1.2))
    assert contest.results()["al"] == ("AC", None, "slow")
    slow.kill()
    start_worker(contest.worker_file, "fast", speed=3)
    contest.hand_in("bo", "p", burn(0.25))
    contest.hand_in("cy", "p", "import time\nwhile time.process_time() < 0.2: pass\nprint('hush')")
    results = contest.results()
    assert (results["bo"], results["cy"]) == (("TLE", None, "fast"), ("AC", None, "fast"))


def test_the_coachs_machine_decides_a_workers_tle(package, write, open_contest, start_worker):
    write(package, {".timelimit": "1"})
    contest = open_contest({"p": str(package)}, jobs=1)
    start_worker(contest.worker_file, "overrated", speed=10)
    here = contest.wait_for_workers(2).machines[0].name
    contest.hand_in("al", "p", "import time; time.sleep(0.7); print('hush')")
    contest.hand_in("bo", "p", burn(0.3))
    queue = contest.work_until(lambda queue: len(queue.running) == 2 or queue.waiting)
    assert "overrated" in [run.machine for run in queue.running] or queue.waiting[0].student == "bo"
    assert set(contest.results().values()) == {("AC", None, here)}


def test_a_worker_that_differs_is_refused_with_the_difference(
    tmp_path, package, write, open_contest, start_worker
):
    tasks = {
        "t/task.yaml": "key: key.csv\ndata: data\nlibraries: []",
        "t/key.csv": "id,y\na,x\nb,y",
        "t/data/x": "",
    }
    write(tmp_path, tasks | {"languages.yaml": "python3: {run: '{python} -O {main}'}"})
    contest = open_contest({"p": str(package), "t": "../t"})
    file = contest.worker_file
    old = start_worker(file, "old", setup="import platform; platform.python_version = lambda: '3.0.1'")
    no_landlock = "from gissa.sandbox import system; system._landlock_version = lambda: 0"
    bare = start_worker(file, "bare", setup=no_landlock)
    lacks_tqdm = (
        "from gissa.predictions import programs; programs._NOTEBOOK_LIBRARIES = ('ipython', 'matplotlib')"
    )
    start_worker(file, "odd", setup=lacks_tqdm, env={"GISSA_LANGUAGES": str(tmp_path / "languages.yaml")})
    contest.hand_in("al", "p", "print('hush')")

    def refusals(queue):
        return {machine.name: machine.remarks for machine in queue.machines}

    queue = contest.work_until(lambda queue: " ".join(refusals(queue).values()).count("Refused") == 4)
    assert "Python is 3.0.1 on the worker and 3." in refusals(queue)["old"]
    assert "lacks Landlock" in refusals(queue)["bare"]
    assert "Refused for t: tqdm is missing on the worker" in refusals(queue)["odd"]
    assert "Refused for Python 3: the entry python3 of the language table is" in refusals(queue)["odd"]
    queue = contest.work_until(lambda queue: not queue.running)
    assert [attempt.student for attempt in queue.waiting] == ["al"]
    assert (old.wait(), bare.wait()) == (2, 2)
    assert "Python is 3.0.1" in (tmp_path / "old.log").read_text()


def test_only_the_contests_own_worker_file_connects(tmp_path, package, open_contest):
    import asyncio

    from distributed import rpc

    from gissa_tools.contest.cluster.connection import read_worker_file

    ours = read_worker_file(open_contest({"p": str(package)}).worker_file)
    other = read_worker_file(open_contest({"p": str(package)}, folder=tmp_path / "other").worker_file)

    def first_bytes(holder):
        context = ssl.create_default_context(cadata=ours.coach_certificate)
        context.check_hostname = False
        if holder:
            (tmp_path / "both.pem").write_text(holder.certificate + holder.key)
            context.load_cert_chain(tmp_path / "both.pem")
        with context.wrap_socket(socket.create_connection(("127.0.0.1", ours.port), 30)) as connection:
            try:
                return connection.recv(8)
            except (ssl.SSLError, ConnectionError):
                return b""

    assert (first_bytes(None), first_bytes(other)) == (b"", b"")
    assert first_bytes(ours)

    async def ask_for_logs():
        arguments = ours.security().get_connection_args("worker")
        async with rpc(f"tls://127.0.0.1:{ours.port}", connection_args=arguments) as scheduler:
            await scheduler.get_logs()

    with pytest.raises(Exception, match="disallowed"):
        asyncio.run(ask_for_logs())


def test_a_worker_finds_a_contest_that_was_killed_and_started_again(
    contest, package, start_worker, until, tmp_path
):
    """Both are whole commands here, and measure their real speeds."""
    contest.rules(problems=f"{{p: {package}}}")
    contest.put("al/p.py", SLOW)
    worker_file = contest.results / "worker.json"
    as_in_background = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
    with contest.started("--cluster", "--jobs", "0") as first:
        until(worker_file.exists, first)
        written = worker_file.read_bytes()
        worker = start_worker(worker_file, "loyal", speed=None, setup=as_in_background)
        until(lambda: any("p.py" in each for each in commands_under(worker.pid)), first)
    with contest.started("--cluster", "--jobs", "0") as second:
        assert second.wait(90) == 0
    assert worker_file.read_bytes() == written
    contest.run()
    assert [(each["verdict"], each["machine"]) for each in contest.data["attempts"]] == [("AC", "loyal")]
    assert (contest.results / "attempts.csv").read_text().splitlines()[1].endswith(',"loyal"')
    worker.terminate()
    assert worker.wait(30) == 130


def commands_under(pid):
    try:
        return [" ".join(child.cmdline()) for child in psutil.Process(pid).children(recursive=True)]
    except psutil.Error:
        return []


def test_with_no_machine_the_coach_is_told_and_dask_is_not_imported(contest, package, gissa):
    contest.rules(problems=f"{{p: {package}}}")
    contest.put("al/p.py", SLOW)
    result = gissa(
        "leaderboard", contest.folder, "--jobs", "0", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert "No machine runs programs" in result.stderr and "1 waiting" in result.stdout
    assert "gissa_tools.contest.judging" in result.stderr and "dask" not in result.stderr


def test_mistakes_get_one_line(contest, here, tmp_path, monkeypatch):
    assert "needs --cluster" in contest.refusal("--host", "0.0.0.0")
    assert "--jobs 0 is for a contest" in here("leaderboard", contest.task, "--jobs", "0").stderr
    assert "cannot be used as the worker.json" in here("worker", contest.task / "key.csv").stderr
    contest.run("--cluster")
    with socket.create_server(
        ("127.0.0.1", json.loads((contest.results / "worker.json").read_text())["port"])
    ):
        assert "Free port" in contest.refusal("--cluster")
    monkeypatch.delitem(sys.modules, "gissa_tools.contest.cluster.worker")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "from the cluster extra" in here("worker", contest.results / "worker.json").stderr


def test_files_are_fetched_once_in_pieces_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    contents = {"large": os.urandom(5 << 19), "empty": b"", "script": b"#!/bin/sh\n"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "script").chmod(0o755)
    source = transfer.FileSource()
    manifest = source.list_files(
        {f"in/{name}": tmp_path / name for name in contents} | {"link": tmp_path / "large"}
    )
    sizes = []

    def read(pieces):
        sizes.append(sum(length for _, _, length in pieces))
        return source.read(pieces)

    def fetched_bytes():
        sizes.clear()
        with transfer.copy_of(manifest, read) as folder:
            assert {name: (folder / "in" / name).read_bytes() for name in contents} == contents
            assert (folder / "link").resolve() == folder / "in/large" and os.access(
                folder / "in/script", os.X_OK
            )
        assert not folder.exists() and max(sizes, default=0) <= 1 << 20
        return sum(sizes)

    damaging = transfer.copy_of(manifest, lambda pieces: [each[::-1] for each in source.read(pieces)])
    with pytest.raises(JudgeError, match="damaged"), damaging:
        pass
    assert (fetched_bytes(), fetched_bytes()) == (sum(map(len, contents.values())), 0)
    kept = transfer.worker_folder() / manifest.files["in/large"].digest
    kept.unlink()
    kept.write_bytes(b"cut short")
    assert fetched_bytes() == len(contents["large"])
    (tmp_path / "large").write_bytes(b"something else")
    with pytest.raises(JudgeError, match="changed"):
        source.read([(manifest.files["in/large"].digest, 0, 9)])


def test_the_wait_comes_from_each_problems_earlier_runs():
    from types import SimpleNamespace

    quick, slow, new = (SimpleNamespace(problem=name) for name in ("quick", "slow", "new"))
    durations = RunDurations()
    assert durations.estimate_wait([], [slow], slots=2, now=0) is None
    for problem, seconds in [("quick", 10), ("slow", 200), ("slow", 400)]:
        durations.add(problem, seconds)
    running = [RunningAttempt(slow, "here", started=0)]
    assert (
        durations.estimate_wait(running, [quick, slow, new], slots=2, now=100) == (200 + 10 + 300 + 155) / 2
    )
    assert durations.estimate_wait(running, [], slots=8, now=100) == 200
    assert durations.estimate_wait(running, [quick], slots=0, now=100) is None


def test_the_benchmark_counts_the_time_between_runs_as_idle():
    from gissa_tools.bench.cluster import _busy_share, _RunTime

    # All have begun at 2, and the last run starts at 12. The first worker is idle for 1 of those 10 seconds.
    times = [[_RunTime(0, 5), _RunTime(6, 13)], [_RunTime(2, 12), _RunTime(12, 20)]]
    assert _busy_share(times) == 19 / 20
