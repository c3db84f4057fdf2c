"""`gissa bench judge`: timing the judge beside problemtools, which is Kattis's own tool.

It measures whole commands on a few small packages, and then the round trips per second between a program and
an interactive validator. For the latter, bare pipes with no judge at all show what is possible.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from gissa.render.terminal import table
from gissa.sandbox.policy import Sandbox
from gissa.sandbox.system import count_cores, pinned_to_cores
from gissa_tools.bench.harness import (
    GISSA,
    json_option,
    measure_in_turns,
    plain_environment,
    time_command,
    write_files,
)

_FEW_CASES = 2
_MANY_CASES = 40
_COMPILED_CASES = 20
_NUMBERS_PER_CASE = 10_000
_ROUND_TRIPS = 100_000
_QUICK_ROUND_TRIPS = 1000
_ROUND_TRIP_TIME_LIMIT_SECONDS = 60

_STATEMENT_PATH = "problem_statement/problem.en.tex"
_VALIDATOR_PATH = "output_validators/ping.py"
_ECHO_PATH = "submissions/accepted/echo.py"
_SECONDS_PATH = "seconds.txt"

# The input gives a number of round trips, and a file in which to note how long they took. The clock starts
# after one extra round trip, so that the time in which the program starts up is not counted.
_PING_VALIDATOR = """\
import sys, time
count, seconds_path = open(sys.argv[1]).read().split("\\n")[:2]
read, write, flush = sys.stdin.buffer.readline, sys.stdout.buffer.write, sys.stdout.buffer.flush
for number in range(int(count) + 1):
    write(b"ping\\n")
    flush()
    if read() != b"ping\\n":
        sys.exit(43)
    if number == 0:
        start = time.perf_counter()
with open(seconds_path, "w") as file:
    file.write(str(time.perf_counter() - start))
sys.exit(42)
"""
_ECHO_PROGRAM = """\
import sys
write, flush = sys.stdout.buffer.write, sys.stdout.buffer.flush
for line in sys.stdin.buffer:
    write(line)
    flush()
"""
# A program that prints the least of some numbers. Each submission fills in its own last line.
_CPP_TEMPLATE = """\
#include <bits/stdc++.h>
using namespace std;
int main() {
    vector<long> numbers{istream_iterator<long>(cin), {}};
    %s
}
"""
_CPP_LAST_LINES = {
    "accepted/element.cpp": "cout << *min_element(numbers.begin(), numbers.end());",
    "accepted/heap.cpp": "cout << priority_queue(numbers.begin(), numbers.end(), greater{}).top();",
    "accepted/set.cpp": "cout << *set<long>(numbers.begin(), numbers.end()).begin();",
    "accepted/sort.cpp": "sort(numbers.begin(), numbers.end()); cout << numbers[0];",
    "run_time_error/beyond.cpp": "cout << numbers.at(numbers.size());",
    "wrong_answer/first.cpp": "cout << numbers[0];",
}


@click.command("judge")
@click.option("--repeats", type=click.IntRange(1, 100), default=5, show_default=True, help="Runs per median.")
@click.option("--quick", is_flag=True, help="A hundredth of the round trips, and no C++.")
@json_option
def command(repeats: int, quick: bool, as_json: bool) -> None:
    """Measure the judge beside problemtools and bare pipes."""
    with tempfile.TemporaryDirectory() as folder:
        benchmark = JudgeBenchmark(Path(folder), repeats)
        click.echo("Timing whole commands", err=True)
        commands = [
            benchmark.time_verify(_FEW_CASES, interactive=True),
            benchmark.time_verify(_MANY_CASES, interactive=True),
            benchmark.time_verify(_FEW_CASES, interactive=False),
            benchmark.time_verify(_MANY_CASES, interactive=False),
            benchmark.time_judge(_MANY_CASES),
        ]
        # The programs include bits/stdc++.h, which only GCC has. On macOS, g++ is another name for Clang.
        if sys.platform == "linux" and shutil.which("g++") and not quick:
            click.echo("Timing a compiled package", err=True)
            commands.append(benchmark.time_compiled(_COMPILED_CASES))
        click.echo("Timing round trips", err=True)
        round_trips = benchmark.round_trips_per_second(_QUICK_ROUND_TRIPS if quick else _ROUND_TRIPS)
    figures = {
        "cores": count_cores(),
        "sandboxed": Sandbox("auto", []).is_complete,
        "commands": commands,
        "round_trips": round_trips,
    }
    click.echo(json.dumps(figures) if as_json else as_text(figures))


class JudgeBenchmark:
    """Writes packages into a scratch folder, and times gissa and, if installed, problemtools on them."""

    def __init__(self, folder: Path, repeats: int) -> None:
        self._folder = folder
        self._repeats = repeats
        self._cache = folder / "cache"
        self._environment = plain_environment()
        self._environment["GISSA_CACHE"] = str(self._cache)

        search_path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        # problemtools starts `python3` from the PATH to grade each group. Behind a version manager's wrapper
        # script, such as pyenv's, that would take longer than all else on a small package.
        self._environment["PATH"] = search_path
        self.verifyproblem = shutil.which("verifyproblem", path=search_path)
        # problemtools runs Python under PyPy by default, so we configure it to use the same Python as gissa.
        python = {
            "compile": f"{sys.executable} -m py_compile {{files}}",
            "run": f'{sys.executable} "{{mainfile}}"',
        }
        write_files(folder, [("problemtools/languages.yaml", json.dumps({"python3": python}))])
        self._environment["XDG_CONFIG_HOME"] = str(folder)

    def time_verify(self, cases: int, interactive: bool) -> dict[str, Any]:
        kind = "interactive" if interactive else "batch"
        package = self._folder / f"{kind}{cases}"
        _write_echo_package(package, cases, interactive)
        return self._compare(f"verify: {cases} cases, {kind}", package, "verify", package)

    def time_judge(self, cases: int) -> dict[str, Any]:
        package = self._folder / f"interactive{cases}"
        _write_echo_package(package, cases, interactive=True)
        arguments = ("judge", package / _ECHO_PATH, "--problem", package)
        return self._compare(f"judge: {cases} cases, interactive", package, *arguments)

    def time_compiled(self, cases: int) -> dict[str, Any]:
        package = self._folder / "compiled"
        _write_cpp_package(package, cases)
        title = f"verify: {cases} cases, {len(_CPP_LAST_LINES)} programs in C++"
        return self._compare(title, package, "verify", package)

    def round_trips_per_second(self, count: int) -> dict[str, float]:
        """Measure by the validator's own clock, which leaves out the time that each judge takes to start."""
        package = self._folder / "pingpong"
        _write_echo_package(package, cases=1, interactive=True, round_trips=count)
        time_limit = ("--time-limit", str(_ROUND_TRIP_TIME_LIMIT_SECONDS))
        runs: dict[str, Callable[[], object]] = {
            "bare": partial(self._run_over_bare_pipes, package),
            "gissa": partial(self._seconds, *GISSA, "verify", package, *time_limit),
        }
        if self.verifyproblem:
            runs["problemtools"] = partial(self._seconds, self.verifyproblem, package, "-p", "submissions")

        def measure_rate(run: Callable[[], object]) -> float:
            (package / _SECONDS_PATH).unlink(missing_ok=True)
            run()
            return count / float((package / _SECONDS_PATH).read_text())

        return self._medians({name: partial(measure_rate, run) for name, run in runs.items()})

    def _compare(self, title: str, package: Path, *gissa_arguments: str | Path) -> dict[str, Any]:
        """Time a command of gissa, and problemtools judging the package's submissions."""
        measures = {"gissa": partial(self._seconds_from_empty_cache, *GISSA, *gissa_arguments)}
        if self.verifyproblem:
            peer = (self.verifyproblem, package, "-p", "submissions")
            measures["problemtools"] = partial(self._seconds, *peer)
            measures["problemtools_threads"] = partial(self._seconds, *peer, "-j", str(count_cores()))
        return {"package": title, **self._medians(measures)}

    def _medians(self, measures: Mapping[str, Callable[[], float]]) -> dict[str, float]:
        figures = measure_in_turns(measures, self._repeats)
        return {name: statistics.median(values) for name, values in figures.items()}

    def _seconds(self, *command: str | Path) -> float:
        return time_command(*command, environment=self._environment).seconds

    def _seconds_from_empty_cache(self, *command: str | Path) -> float:
        shutil.rmtree(self._cache, ignore_errors=True)
        return self._seconds(*command)

    def _run_over_bare_pipes(self, package: Path) -> None:
        """Connect the program straight to the validator. They share one core, which is the fastest way."""
        python = Path(sys.executable).resolve()
        program = [python, package / _ECHO_PATH]
        validator = [python, package / _VALIDATOR_PATH, package / "data/secret/00.in"]
        pipe = subprocess.PIPE
        with (
            pinned_to_cores(),
            subprocess.Popen(program, stdin=pipe, stdout=pipe, env=self._environment) as echo,
        ):
            subprocess.run(validator, stdin=echo.stdout, stdout=echo.stdin, env=self._environment)


def _write_echo_package(folder: Path, cases: int, interactive: bool, round_trips: int = 10) -> None:
    """Write a package whose one submission repeats each line, so that nearly all the time is the judge's."""
    validation = "custom interactive" if interactive else "default"
    files = {
        "problem.yaml": f"name: Echo\nvalidation: {validation}\n",
        _STATEMENT_PATH: "\\problemname{Echo}\nRepeat each line.\n",
        _ECHO_PATH: _ECHO_PROGRAM,
    }
    if interactive:
        files[_VALIDATOR_PATH] = _PING_VALIDATOR
    for case in range(cases):
        # The case's number is included so that no two cases are the same.
        text = f"{round_trips}\n{folder / _SECONDS_PATH}\n{case}\n"
        files[f"data/secret/{case:02}.in"] = text
        files[f"data/secret/{case:02}.ans"] = text
    write_files(folder, files.items())


def _write_cpp_package(folder: Path, cases: int) -> None:
    """Write a package with several submissions in C++, in which most of the time goes to compiling."""
    files = {
        "problem.yaml": "name: Least\n",
        _STATEMENT_PATH: "\\problemname{Least}\nPrint the least number.\n",
    }
    for name, last_line in _CPP_LAST_LINES.items():
        files[f"submissions/{name}"] = _CPP_TEMPLATE % last_line
    for case in range(cases):
        numbers = random.Random(case).sample(range(10**9), _NUMBERS_PER_CASE)
        files[f"data/secret/{case:02}.in"] = " ".join(map(str, numbers)) + "\n"
        files[f"data/secret/{case:02}.ans"] = f"{min(numbers)}\n"
    write_files(folder, files.items())


def as_text(figures: dict[str, Any]) -> str:
    commands = [["Seconds, from an empty cache", "gissa", "problemtools", "with -j", "Speed-up", "over -j"]]
    for row in figures["commands"]:
        if "problemtools" in row:
            peer_seconds = [row["problemtools"], row["problemtools_threads"]]
            peer_cells = [f"{seconds:.2f}" for seconds in peer_seconds]
            peer_cells += [f"{seconds / row['gissa']:.1f}x" for seconds in peer_seconds]
        else:
            peer_cells = ["-", "-", "-", "-"]
        commands.append([row["package"], f"{row['gissa']:.2f}", *peer_cells])

    rates = figures["round_trips"]
    round_trips = [["Round trips", "Per second", "Of bare pipes on one core"]]
    round_trips += [[name, f"{rate:,.0f}", f"{rate / rates['bare']:.0%}"] for name, rate in rates.items()]

    footer = f"{figures['cores']} cores, sandbox {'on' if figures['sandboxed'] else 'not available'}."
    if "problemtools" not in rates:
        footer += " problemtools is not installed; it is in the peers extra."
    return "\n".join([*table(commands), "", *table(round_trips), "", footer])
