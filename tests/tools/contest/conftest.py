import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

import pytest

from gissa.sandbox.policy import Sandbox
from gissa_tools import cli
from gissa_tools.contest import collect


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(name="write")
def write_fixture():
    return write


@pytest.fixture
def sandbox():
    if not Sandbox("auto", []).is_complete:
        pytest.skip("this machine has no sandbox")


@pytest.fixture
def here(monkeypatch, capsys):
    """Run the command line in this process, which is far quicker, and without waiting for files to settle."""
    monkeypatch.setattr(collect, "SETTLE_SECONDS", 0)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gissa", *map(str, arguments)])
        status, message = cli.run_command()
        out, err = capsys.readouterr()
        return SimpleNamespace(returncode=status, stdout=out, stderr=err + message)

    return run


@pytest.fixture
def package(tmp_path, sandbox):
    """Pass-fail: print `hush`."""
    files = {"problem.yaml": "", "data/secret/1.in": "", "data/secret/1.ans": "hush\n", ".timelimit": "20"}
    return write(tmp_path / "p", files)


@pytest.fixture
def lowest_wins(package):
    """The score is the number that is printed. Anything else is a judge error."""
    validator = (
        "import sys; n = int(input()); open(sys.argv[3] + 'score.txt', 'w').write(str(n)); sys.exit(42)"
    )
    metadata = "type: scoring\nvalidation: custom score\ngrading: {objective: min}"
    return write(package, {"problem.yaml": metadata, "output_validators/v.py": validator})


class Round:
    """A contest of one task, `prices`, with a public row and a private one. An error of 1 costs a point."""

    TASK = "key: key.csv\nmetric: mae\npoints: {baseline: 100, best: 0}\n"

    def __init__(self, root, run):
        self.folder, self.results, self.task = root / "round", root / "round-leaderboard", root / "prices"
        self._run, self._times = run, count(1_700_000_000)
        write(self.task, {"task.yaml": self.TASK, "key.csv": "id,y,Usage\na,0,Public\nb,0,Private\n"})
        self.rules()

    def rules(self, *lines, problems="{prices: ../prices}"):
        write(self.folder, {"contest.yaml": "\n".join([f"problems: {problems}", *lines])})

    def put(self, name, text):
        """Whole at once, and later than those before it."""
        write(self.folder, {".draft": text})
        os.utime(self.folder / ".draft", (moment := next(self._times), moment))
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / ".draft").replace(self.folder / name)

    def hand_in(self, name, public, private=0):
        self.put(name, f"id,y\na,{100 - public}\nb,{100 - private}\n")

    def command(self, *options):
        return self._run("leaderboard", self.folder, *options)

    def run(self, *options, status=0):
        result = self.command("--json", *options)
        assert result.returncode == status, result.stderr
        self.data = json.loads(result.stdout)
        return {line["student"]: pytest.approx(line["total"]) for line in self.data["standings"]}

    def refusal(self, *options):
        result = self.command(*options)
        assert result.returncode == 2, result.stdout
        return result.stderr

    @property
    def statuses(self):
        return [attempt["status"] for attempt in self.data["attempts"]]

    @property
    def page(self):
        return (self.results / "leaderboard.html").read_text()

    @contextmanager
    def started(self, *options):
        """As a real process, which is killed when the block ends."""
        command = [sys.executable, "-m", "gissa_tools", "leaderboard", self.folder, *options]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()


@pytest.fixture
def contest(tmp_path, here):
    return Round(tmp_path, here)


@pytest.fixture
def until():
    def wait(condition, process):
        end = time.monotonic() + 90
        while not condition():
            assert process.poll() is None and time.monotonic() < end
            time.sleep(0.02)

    return wait
