"""`gissa worker`."""

import signal
from pathlib import Path

import click

from gissa.options import MAX_JOBS
from gissa.sandbox.system import count_cores
from gissa_tools.contest.machines import this_machine_name


@click.command("worker")
@click.argument("worker_file", type=Path, metavar="worker.json")
@click.option(
    "--jobs",
    type=click.IntRange(1, MAX_JOBS),
    metavar="N",
    help="Programs to run at once.  [default: one a core]",
)
@click.option("--name", help="What the coach sees.  [default: this machine's name]")
def command(worker_file: Path, jobs: int | None, name: str | None) -> None:
    """Run a contest's programs on this machine, until Ctrl-C.

    `gissa serve --cluster` and `gissa leaderboard --cluster` write worker.json among the contest's results.
    Copy it here, and keep it from the students. A worker may be started and stopped at any time.
    """
    from gissa_tools.contest.cluster.worker import work

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    work(worker_file, name or this_machine_name(), jobs or count_cores())
