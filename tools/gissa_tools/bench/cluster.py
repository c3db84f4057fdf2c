"""`gissa bench cluster`: what it costs to send an attempt to a worker, and how busy many workers are kept.

The coach is a real `gissa leaderboard --cluster --jobs 0`. The workers are real Dask workers, each with its
own TLS connections over loopback, but they all live in this process. In the simulation they sleep in place of
running a program, and return a small table, which the coach stores and grades.
"""

import asyncio
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import click
import msgspec
import psutil

from gissa.errors import JudgeError
from gissa.portable import PortableProblem, RemoteRun, RunProgram
from gissa.programs.standalone import StandaloneRun
from gissa.result import StoredRun
from gissa.submission import Submission
from gissa_tools.bench.harness import GISSA, json_option, plain_environment, write_files
from gissa_tools.contest.cluster.conditions import time_probes
from gissa_tools.contest.cluster.connection import configure_dask, read_worker_file
from gissa_tools.contest.cluster.worker import Introduction, WorkerSession, find_coach, make_dask_worker

_ROWS = 500
_TABLE = "id,y\n" + "".join(f"{row},{row % 2}\n" for row in range(_ROWS))
_PROGRAM_BYTES = 100_000  # This is the size of a notebook with a few plots.
_ATTEMPTS_SENT = 30
_ATTEMPTS_PER_STUDENT = 5
_POLL_SECONDS = 0.1


class _RunTime(NamedTuple):
    start: float
    end: float


class _TimedSession(WorkerSession):
    """Notes when its runs start and end. With `mean_seconds`, it simulates them."""

    def __init__(self, mean_seconds: float | None) -> None:
        super().__init__(slots=1, hidden_paths=[])
        self.times: list[_RunTime] = []
        self._mean_seconds = mean_seconds

    @contextmanager
    def _start(self, problem: PortableProblem, folder: Path) -> Iterator[RunProgram]:
        def timed_run(submission: Submission, speed: float) -> RemoteRun:
            start = time.monotonic()
            run = _simulate_run(self._mean_seconds) if self._mean_seconds else real_run(submission, speed)
            self.times.append(_RunTime(start, time.monotonic()))
            return run

        with super()._start(problem, folder) as real_run:
            yield timed_run


def _simulate_run(mean_seconds: float) -> RemoteRun:
    time.sleep(mean_seconds * random.uniform(0.5, 1.5))
    record = StandaloneRun(verdict="AC", language="Python 3", runtime=None, protections=(), sandboxed=True)
    run = StoredRun(record=msgspec.json.encode(record), outputs={"submission.csv": _TABLE.encode()})
    return RemoteRun(run, is_doubtful=False)


def _contest_files(attempts: int) -> Iterator[tuple[str, str]]:
    yield "task/task.yaml", "key: key.csv\ndata: data\nlibraries: []\n"
    yield "task/key.csv", _TABLE
    yield "task/data/test.csv", "id\n" + "".join(f"{row}\n" for row in range(_ROWS))
    yield "round/contest.yaml", "problems: [../task]\n"
    for attempt in range(attempts):
        code = f"open('submission.csv', 'w').write({_TABLE!r})\n# {attempt} ".ljust(_PROGRAM_BYTES, "x")
        yield f"round/{attempt // _ATTEMPTS_PER_STUDENT}/task/{attempt}.py", code


async def _serve(worker_path: Path, coach: subprocess.Popen[bytes], sessions: list[_TimedSession]) -> None:
    while not worker_path.exists() and coach.poll() is None:
        await asyncio.sleep(_POLL_SECONDS)
    worker_file = read_worker_file(worker_path)
    address = await find_coach(worker_file, "bench")
    assert address
    introduction = Introduction("bench", 1, time_probes(1), psutil.virtual_memory().total)
    workers = [await make_dask_worker(address, worker_file, introduction, session) for session in sessions]
    await asyncio.gather(*(worker.finished() for worker in workers))


def _time_runs(workers: int, attempts: int, mean_seconds: float | None) -> list[list[_RunTime]]:
    """Judge a contest to its end, and return the times of each worker's runs."""
    sessions = [_TimedSession(mean_seconds) for _ in range(workers)]
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as report:
        folder = Path(name)
        write_files(folder, _contest_files(attempts))
        command = [*GISSA, "leaderboard", str(folder / "round"), "--cluster", "--jobs", "0", "--json"]
        coach = subprocess.Popen(command, stdout=report, stderr=subprocess.DEVNULL, env=plain_environment())
        try:
            asyncio.run(_serve(folder / "round-leaderboard" / "worker.json", coach, sessions))
            coach.wait()
        finally:
            coach.kill()
        report.seek(0)
        verdicts = [attempt["verdict"] for attempt in json.load(report)["attempts"]]
    if verdicts != ["AC"] * attempts or sum(len(session.times) for session in sessions) != attempts:
        raise JudgeError("not every attempt was run once and accepted.")
    return [session.times for session in sessions]


def _busy_share(times: list[list[_RunTime]]) -> float:
    """Measure from when every worker has begun until the queue is empty."""
    if not all(times):
        raise JudgeError("the queue was empty before every worker had joined; give more --runs.")
    start = max(runs[0].start for runs in times)
    end = max(runs[-1].start for runs in times)
    busy = sum(max(0, min(run.end, end) - max(run.start, start)) for runs in times for run in runs)
    return busy / (len(times) * (end - start))


@click.command("cluster", context_settings={"show_default": True})
@click.option("--workers", type=click.IntRange(1, 500), default=100)
@click.option("--runs", type=click.IntRange(2, 100), default=10, help="Simulated runs for each worker.")
@click.option(
    "--seconds", type=click.FloatRange(0.01, 600), default=5.0, help="A simulated run's mean length."
)
@json_option
def command(workers: int, runs: int, seconds: float, as_json: bool) -> None:
    """Time the pause between one worker's real runs, and simulate the runs of many workers."""
    configure_dask()
    (times,) = _time_runs(1, _ATTEMPTS_SENT, mean_seconds=None)
    pauses = [following.start - run.end for run, following in pairwise(times)]
    median, longest = statistics.median(pauses), max(pauses)
    share = _busy_share(_time_runs(workers, workers * runs, seconds))
    if as_json:
        click.echo(json.dumps({"send_seconds": median, "longest_send_seconds": longest, "busy_share": share}))
        return
    click.echo(
        f"Returning a result and getting the next attempt took {median:.3f} s, and at most {longest:.3f} s."
    )
    click.echo(f"{workers:,} workers with simulated runs of about {seconds:g} s were {share:.1%} busy.")
