"""`gissa bench serve`: the last seconds of a contest on the site, and a large handout.

Every student uploads a file of 1 MB just before the deadline. Meanwhile their open pages refresh as site.js
makes them, and notebooks keep every core busy. The visitors are threads of this process, on loopback.
"""

import csv
import json
import random
import re
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import click
import numpy as np
import psutil
from urllib3 import encode_multipart_formdata

from gissa.errors import JudgeError
from gissa.files import KIB, MIB
from gissa.render.terminal import table
from gissa.sandbox.system import count_cores
from gissa_tools.bench.harness import GISSA, json_option, plain_environment, write_files

_ROWS = 64_000  # A file of predictions with this many rows has a little over 1 MB.
_PAGES_PER_STUDENT = 2.5
_PAGES = ("/problems/prices/", "/standings", "/problems/prices/", "/standings", "/problems/")
_REFRESH_SECONDS = re.compile(rb'id="refresh"[^>]*>([\d.]+)<')
_LAST_START_SECONDS = 0.5  # The last upload starts this long before the deadline.
_SETTLING_SECONDS = 2
_TIMEOUT_SECONDS = 600
_MAX_SECONDS_TO_APPEAR = 60
_POLL_SECONDS = 0.5
_DOWNLOADS_AT_ONCE = 4


class _Server(NamedTuple):
    process: psutil.Process
    port: int
    coach_code: str
    codes: list[str]

    def peak_memory_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return KIB * int(status.partition("VmHWM:")[2].split()[0])


class _Client:
    """One connection, which stays open as a browser's does."""

    def __init__(self, server: _Server, code: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", server.port, timeout=_TIMEOUT_SECONDS)
        self._headers = {"Authorization": f"Bearer {code}"}

    def close(self) -> None:
        self._connection.close()

    def ask(self, path: str, body: bytes | None = None, **headers: str) -> HTTPResponse:
        spelled = {name.replace("_", "-"): value for name, value in headers.items()}
        self._connection.request("POST" if body else "GET", path, body, self._headers | spelled)
        return self._connection.getresponse()

    def use_cookie(self, code: str) -> None:
        self._headers = {}
        response = self.ask(f"/join/{code}")
        response.read()
        self._headers = {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}

    def hand_in(self, problem: str, name: str, content: bytes) -> int:
        body, content_type = encode_multipart_formdata({"file": (name, content)})
        response = self.ask(f"/api/problems/{problem}/attempts", body, Content_Type=content_type)
        response.read()
        return response.status


@click.command("serve", context_settings={"show_default": True})
@click.option("--students", type=click.IntRange(1, 9999), default=200)
@click.option("--seconds", type=click.IntRange(1), default=10, help="The span in which they all upload.")
@click.option("--handout", type=click.IntRange(1), default=1024, metavar="MIB", help="The handout's size.")
@json_option
def command(students: int, seconds: int, handout: int, as_json: bool) -> None:
    """Time the site while every student uploads 1 MB just before the deadline, and time a large handout."""
    _, max_open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max_open_files, max_open_files))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_contest(folder, students, handout)
        with _started(folder) as server:
            click.echo("Timing the handout", err=True)
            figures = _time_handout(server)
            click.echo("Timing the uploads", err=True)
            figures |= _time_last_seconds(server, seconds)
    if as_json:
        click.echo(json.dumps(figures))
    else:
        rows = [[name.replace("_", " "), f"{value:,.4g}"] for name, value in figures.items()]
        click.echo("\n".join(table([[f"{students:,} students", ""], *rows])))


def _write_contest(folder: Path, students: int, handout_mib: int) -> None:
    rng = random.Random(0)
    key = "".join(f"{row},{rng.random():.3f},{'Public' if row % 2 else 'Private'}\n" for row in range(_ROWS))
    rules = {
        "problems": ["../prices", "../slow"],
        "attempts": 5,
        "students": [f"s{n}" for n in range(students)],
    }
    files = {
        "round/contest.yaml": json.dumps(rules),
        "prices/task.yaml": "key: key.csv\nmetric: rmse\npoints: {baseline: 1, best: 0}",
        "prices/key.csv": f"id,y,Usage\n{key}",
        "slow/task.yaml": "key: key.csv\nmetric: rmse\ndata: data\nlibraries: []",
        "slow/key.csv": "id,y\n1,0\n2,1\n",
        "slow/data/test.csv": "id\n1\n2\n",
    }
    write_files(folder, files.items())
    block = rng.randbytes(MIB)
    with (folder / "slow/data/pictures.bin").open("wb") as file:
        file.writelines([block] * handout_mib)


@contextmanager
def _started(folder: Path) -> Iterator[_Server]:
    command = [*GISSA, "serve", str(folder / "round"), "--port", "0"]
    # Linux shares the cores between sessions first, and real visitors do not take from the server's share.
    with (
        tempfile.TemporaryFile("w+") as complaints,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=complaints,
            text=True,
            env=plain_environment(),
            start_new_session=True,
        ) as process,
    ):
        try:
            links = (re.search(r":(\d+)/join/(\S+)", line) for line in process.stdout or ())
            link = next(filter(None, links), None)
            if not link:
                complaints.seek(0)
                raise JudgeError(f"`gissa serve` did not start: {complaints.read().strip()}")
            with (folder / "round-leaderboard/codes.csv").open(encoding="utf-8-sig") as file:
                codes = [row["code"] for row in csv.DictReader(file)]
            yield _Server(psutil.Process(process.pid), int(link[1]), link[2], codes)
        finally:
            process.terminate()


def _time_handout(server: _Server) -> dict[str, Any]:
    def download(_: object = None) -> None:
        with closing(_Client(server, server.codes[0])) as client:
            response = client.ask("/problems/slow/handout.zip")
            size = sum(map(len, iter(lambda: response.read(MIB), b"")))
        if response.status != HTTPStatus.OK or size != int(response.headers["Content-Length"]):
            raise JudgeError("the handout did not arrive whole.")

    start = time.perf_counter()
    download()
    first_done = time.perf_counter()
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as threads:
        list(threads.map(download, range(_DOWNLOADS_AT_ONCE)))
    return {
        "first_handout_seconds": first_done - start,
        f"{_DOWNLOADS_AT_ONCE}_handouts_at_once_seconds": time.perf_counter() - first_done,
        "memory_after_handouts_mib": server.peak_memory_bytes() / MIB,
    }


class _OpenPage(threading.Thread):
    def __init__(self, server: _Server, number: int, is_over: threading.Event) -> None:
        super().__init__(daemon=True)
        self._is_over = is_over
        self._path = _PAGES[number % len(_PAGES)]
        self._etag = ""
        self._rng = random.Random(number)
        self.seconds_taken: list[float] = []
        self.has_failed = True
        code = server.codes[number % len(server.codes)]
        self._server, self._code = server, code

    def _refresh(self, client: _Client) -> None:
        response = client.ask(self._path, X_Refresh="1", If_None_Match=self._etag)
        html = response.read()
        if found := _REFRESH_SECONDS.search(html):
            self._etag, self._seconds_between = response.headers["ETag"], float(found[1])
        elif response.status != HTTPStatus.NOT_MODIFIED:
            raise JudgeError(f"{self._path} was answered with {response.status}.")

    def open(self) -> None:
        self._client = _Client(self._server, self._code)
        self._client.use_cookie(self._code)
        self._refresh(self._client)
        self._client.close()  # It connects again by itself, however long the others take to open.

    def run(self) -> None:
        with closing(self._client):
            share_of_wait = self._rng.random()
            while not self._is_over.wait(share_of_wait * self._seconds_between):
                start = time.perf_counter()
                self._refresh(self._client)
                self.seconds_taken.append(time.perf_counter() - start)
                share_of_wait = self._rng.uniform(0.8, 1.2)
        self.has_failed = False


def _percentile(values: Sequence[float], percent: int) -> float:
    return float(np.percentile(values, percent)) if values else 0


def _statuses(coach: _Client) -> list[str]:
    rows = csv.DictReader(coach.ask("/coach/attempts.csv").read().decode("utf-8-sig").splitlines())
    return [row["status"] for row in rows if row["problem"] == "prices"]


def _final_statuses(coach: _Client, uploads: int) -> list[str]:
    """The coach's list lags behind the history under load, so a missing upload gets time to appear."""
    end = time.monotonic() + _MAX_SECONDS_TO_APPEAR
    while True:
        statuses = _statuses(coach)
        if "waiting" not in statuses and (len(statuses) == uploads or time.monotonic() > end):
            return statuses
        time.sleep(_POLL_SECONDS)


def _time_last_seconds(server: _Server, seconds: int) -> dict[str, Any]:
    rng = random.Random(1)
    other_rows = "".join(f"{row},{rng.random():.8f}\n" for row in range(1, _ROWS)).encode()
    is_over = threading.Event()
    pages = [_OpenPage(server, n, is_over) for n in range(round(_PAGES_PER_STUDENT * len(server.codes)))]
    for page in pages:
        page.open()
    for number, code in enumerate(server.codes[: 2 * count_cores()]):
        notebook = {"cells": [{"cell_type": "code", "source": f"while True: {number}"}]}
        with closing(_Client(server, code)) as client:
            client.hand_in("slow", "slow.ipynb", json.dumps(notebook).encode())
    for page in pages:
        page.start()

    deadline = time.time() + _SETTLING_SECONDS + seconds
    with closing(_Client(server, server.coach_code)) as coach:
        form = urlencode({"deadline": datetime.fromtimestamp(deadline).astimezone().isoformat()}).encode()
        coach.ask("/coach/deadline", form, Content_Type="application/x-www-form-urlencoded").read()

    def upload(number: int, start: float) -> tuple[int, float]:
        """The time counts from when the upload should have started, so a slow benchmark flatters nothing."""
        with closing(_Client(server, server.codes[number])) as client:
            status = client.hand_in("prices", "a.csv", f"id,y\n0,{number}\n".encode() + other_rows)
        return status, time.time() - start

    cpu_before = sum(server.process.cpu_times()[:2])
    starts = sorted(deadline - rng.uniform(_LAST_START_SECONDS, seconds) for _ in server.codes)
    with ThreadPoolExecutor(len(starts)) as threads:
        futures = []
        for number, start in enumerate(starts):
            time.sleep(max(0, start - time.time()))
            futures.append(threads.submit(upload, number, start))
        answers = [future.result() for future in futures]
    cpu_seconds = sum(server.process.cpu_times()[:2]) - cpu_before
    programs_running = sum(child.status() == "running" for child in server.process.children(recursive=True))
    with closing(_Client(server, server.coach_code)) as coach:
        statuses = _final_statuses(coach, len(answers))
    graded_seconds = time.time() - deadline
    is_over.set()
    for page in pages:
        page.join()

    acknowledgements = [seconds_taken for _, seconds_taken in answers]
    refreshes = [seconds_taken for page in pages for seconds_taken in page.seconds_taken]
    return {
        "uploads": len(answers),
        "acknowledged": sum(status == HTTPStatus.CREATED for status, _ in answers),
        "counted": statuses.count("counted"),
        "late": statuses.count("late"),
        "other_answers": sum(
            status not in (HTTPStatus.CREATED, HTTPStatus.FORBIDDEN) for status, _ in answers
        ),
        "lost": len(answers) - len(statuses),
        "median_acknowledgement_seconds": _percentile(acknowledgements, 50),
        "95%_acknowledged_within_seconds": _percentile(acknowledgements, 95),
        "slowest_acknowledgement_seconds": max(acknowledgements),
        "all_graded_seconds_after_deadline": graded_seconds,
        "programs_running": programs_running,
        "open_pages": len(pages),
        "failed_pages": sum(page.has_failed for page in pages),
        "refreshes": len(refreshes),
        "95%_of_refreshes_within_seconds": _percentile(refreshes, 95),
        "cpu_seconds_during_uploads": cpu_seconds,
        "peak_memory_mib": server.peak_memory_bytes() / MIB,
    }
