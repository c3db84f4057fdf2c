"""Timing a whole command."""

import os
import subprocess
import sys
import time
from pathlib import Path

from gissa.errors import JudgeError

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def timed(*command: str | Path) -> tuple[float, int, bytes]:
    """Its seconds, its peak memory in bytes, and what it printed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise JudgeError(f"{' '.join(map(str, command))} failed.")
    return time.perf_counter() - start, usage.ru_maxrss * _RSS_UNIT, output
