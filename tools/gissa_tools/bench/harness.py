"""What the benchmarks share: writing their inputs, and timing whole commands fairly."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import click

from gissa.errors import JudgeError
from gissa.files import KIB

GISSA = (sys.executable, "-m", "gissa_tools")
# macOS reports peak memory in bytes, and Linux in kibibytes.
_BYTES_PER_MEMORY_UNIT = 1 if sys.platform == "darwin" else KIB
_MAX_ERROR_CHARACTERS = 300

_Figure = TypeVar("_Figure")

json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")


class Timing(NamedTuple):
    """One run of a whole command."""

    seconds: float
    memory_bytes: int  # At its peak.
    stdout: bytes


def write_files(folder: Path, files: Iterable[tuple[str, str]], encoding: str = "utf-8") -> None:
    """Write each text at its path within `folder`."""
    for name, text in files:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding)


def plain_environment() -> dict[str, str]:
    """Our environment without Python's own settings, since those such as PYTHONUNBUFFERED skew a timing."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def time_command(*command: str | Path, environment: Mapping[str, str] | None = None) -> Timing:
    """Run a command that must succeed, and measure it."""
    environment = environment or plain_environment()
    with tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, env=environment) as process:
            assert process.stdout
            stdout = process.stdout.read()
            # Unlike `process.wait`, this also gives the peak memory.
            _pid, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            stderr.seek(0)
            output = (stdout + stderr.read()).decode(errors="replace")
            raise JudgeError(f"{' '.join(map(str, command))} failed: {output[-_MAX_ERROR_CHARACTERS:]!r}")
    return Timing(seconds, usage.ru_maxrss * _BYTES_PER_MEMORY_UNIT, stdout)


def measure_in_turns(measures: Mapping[str, Callable[[], _Figure]], repeats: int) -> dict[str, list[_Figure]]:
    """Call each function once to warm up, and then `repeats` times, and return what those calls gave.

    The functions take turns, so that a change in the machine's load affects them all alike.
    """
    for measure in measures.values():
        measure()
    figures: dict[str, list[_Figure]] = {name: [] for name in measures}
    for _ in range(repeats):
        for name, measure in measures.items():
            figures[name].append(measure())
    return figures
