"""The packages that `gissa bench judge` measures on, written into a scratch folder."""

import shutil
from pathlib import Path

from gissa_problems.hotorcold import PACKAGE

# Sends as many lines as the input says, expects each back, and notes how long that took.
_VALIDATOR = """\
import sys, time
count, clock = open(sys.argv[1]).read().split("\\n")[:2]
read, write, flush = sys.stdin.buffer.readline, sys.stdout.buffer.write, sys.stdout.buffer.flush
for number in range(int(count) + 1):
    write(b"ping\\n")
    flush()
    if read() != b"ping\\n":
        sys.exit(43)
    if number == 0:
        start = time.perf_counter()
with open(clock, "w") as file:
    file.write(str(time.perf_counter() - start))
sys.exit(42)
"""
_ECHO = """\
import sys
write, flush = sys.stdout.buffer.write, sys.stdout.buffer.flush
for line in sys.stdin.buffer:
    write(line)
    flush()
"""
VALIDATOR, ECHO, CLOCK = "output_validators/ping.py", "submissions/accepted/echo.py", "clock"


def _write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def echo_package(folder: Path, cases: int, interactive: bool, round_trips: int = 10) -> Path:
    files = {
        "problem.yaml": "name: Echo\n" + "validation: custom interactive\n" * interactive,
        "problem_statement/problem.en.tex": "\\problemname{Echo}\nRepeat each line.\n",
        ECHO: _ECHO,
    }
    if interactive:
        files[VALIDATOR] = _VALIDATOR
    for case in range(cases):
        text = f"{round_trips}\n{folder / CLOCK}\n{case}\n"
        files |= {f"data/secret/{case:02}.in": text, f"data/secret/{case:02}.ans": text}
    return _write(folder, files)


def friend_package(folder: Path, rounds: int) -> Path:
    """The real friend, with one case of any length."""
    shutil.copytree(PACKAGE / "output_validators", folder / "output_validators")
    files = {"data/secret/1.in": f"{rounds} 1\n", "data/secret/1.ans": ""}
    return _write(folder, files | {"problem.yaml": (PACKAGE / "problem.yaml").read_text()})
