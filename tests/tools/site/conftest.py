"""`gissa serve` as a real process on loopback, and visitors who use it over HTTP."""

import csv
import html
import re
import socket
import subprocess
import sys
import time

import pytest
import requests

PRICES = {
    "prices/task.yaml": "key: key.csv\nmetric: mae\npoints: {baseline: 100, best: 0}\n",
    "prices/key.csv": "id,y,Usage\na,0,Public\nb,0,Private\n",
}


def until(condition):
    end = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.03)
    return found


class Visitor(requests.Session):
    """Somebody with a browser that runs no scripts. Without a code, a stranger."""

    def __init__(self, site, code=None):
        super().__init__()
        self.trust_env = False
        self.site, self.code = site, code
        if code:
            self.get(f"/join/{code}").raise_for_status()

    def request(self, method, path, **options):
        return super().request(method, self.site.url + path, timeout=60, **options)

    def submit(self, path, files=None, **fields):
        """Post a form, with the token that a page gave."""
        token = re.search(r'name="csrf_token" value="(.+?)"', self.get("/").text)[1]
        return self.post(path, data={"csrf_token": token, **fields}, files=files)

    def api(self, path, **files):
        headers = {"Authorization": f"Bearer {self.code}"}
        return self.request("POST" if files else "GET", f"/api{path}", headers=headers, files=files or None)

    def hand_in(self, content, name="answer.csv", problem="prices"):
        return self.api(f"/problems/{problem}/attempts", file=(name, content))

    def begin_upload(self, content, fraction, problem="prices"):
        """Send only this much of an upload. Return the connection, and the bytes that it still owes."""
        request = requests.Request("POST", self.site.url, files={"file": ("answer.csv", content)}).prepare()
        headers = {"Host": "localhost", "Authorization": f"Bearer {self.code}", **request.headers}
        lines = [f"POST /api/problems/{problem}/attempts HTTP/1.1", *map(": ".join, headers.items()), "", ""]
        cut = int(fraction * len(request.body))
        connection = socket.create_connection(("127.0.0.1", int(self.site.port)), timeout=60)
        connection.sendall("\r\n".join(lines).encode() + request.body[:cut])
        return connection, request.body[cut:]

    def judged_attempts(self):
        def if_judged():
            attempts = self.api("/attempts").json()["attempts"]
            return all(attempt["status"] != "waiting" for attempt in attempts) and [attempts]

        return until(if_judged)[0]


class Site:
    """A contest of one task, `prices`, with a public row and a private one. An error of 1 costs a point."""

    until = staticmethod(until)

    def __init__(self, root):
        self.root, self.folder, self.results = root, root / "round", root / "round-leaderboard"
        self.process = None
        self.port = 0
        self.launcher = []  # A command that prepares something, and then becomes the site.
        self.write(PRICES)
        self.rules()

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def rules(self, *lines, problems="{prices: ../prices}", students="[anna, bo]"):
        rules = [f"problems: {problems}", f"students: {students}", *lines]
        self.write({"round/contest.yaml": "\n".join(rules)})

    @staticmethod
    def answer(public, private=0):
        """Return a file that earns these points."""
        return f"id,y\na,{100 - public}\nb,{100 - private}\n"

    def start(self, *options):
        """Started again, it takes the same port."""
        command = [sys.executable, "-m", "gissa_tools", "serve", self.folder, "--port", str(self.port)]
        with (self.root / "stderr.txt").open("a") as stderr:
            self.process = subprocess.Popen(
                [*self.launcher, *command, *options],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
            )
        links = (re.search(r"(http\S+:(\d+))/join/(\S+)", line) for line in self.process.stdout)
        link = next(filter(None, links), None)
        assert link, self.stderr
        self.url, self.port, self.coach_code = link.groups()
        return self

    def kill(self):
        if self.process:
            with self.process:
                self.process.kill()

    @property
    def stderr(self):
        return (self.root / "stderr.txt").read_text()

    @property
    def codes(self):
        with (self.results / "codes.csv").open(encoding="utf-8-sig") as file:
            return {row["student"]: row["code"] for row in csv.DictReader(file)}

    def visitor(self, code=None):
        return Visitor(self, code)

    def student(self, name):
        return Visitor(self, self.codes[name])

    def coach(self):
        return Visitor(self, self.coach_code)


@pytest.fixture(scope="session")
def new_site():
    """For a fixture that shares one site between tests. It must kill the site at the end."""
    return Site


@pytest.fixture
def site(tmp_path):
    """It is not started yet, so that a test can first write its own rules."""
    site = Site(tmp_path)
    yield site
    site.kill()
    assert not site.process or "Traceback" not in site.stderr, site.stderr


@pytest.fixture(scope="session")
def accept_rules():
    """A function that presses the button under a change of contest.yaml, and returns the response."""

    def accept(coach):
        changes = re.search(r'name="changes" value="(.*?)"', coach.get("/coach/").text)
        return coach.submit("/coach/rules", changes=html.unescape(changes[1]) if changes else "")

    return accept
