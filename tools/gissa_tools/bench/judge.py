"""`gissa bench judge`: the judge beside problemtools and bare pipes, in one run."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from gissa.errors import JudgeError
from gissa.render.terminal import table
from gissa.sandbox import cores
from gissa.sandbox.policy import Sandbox
from gissa_tools.bench.judge_packages import CLOCK, ECHO, VALIDATOR, compiled_package, echo_package

_GISSA = (sys.executable, "-m", "gissa_tools")
_LONG_ENOUGH = "60"


class Bench:
    def __init__(self, folder: Path, repeats: int) -> None:
        self._folder, self._repeats = folder, repeats
        search = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        self.peer = shutil.which("verifyproblem", path=search)
        # problemtools would otherwise run Python under PyPy.
        python = sys.executable
        language = {"compile": f"{python} -m py_compile {{files}}", "run": f'{python} "{{mainfile}}"'}
        (folder / "problemtools").mkdir()
        (folder / "problemtools" / "languages.yaml").write_text(json.dumps({"python3": language}))
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self._env |= {"XDG_CONFIG_HOME": str(folder), "GISSA_CACHE": str(folder / "cache")}

    def _seconds(self, *command: str | Path) -> float:
        start = time.perf_counter()
        result = subprocess.run(command, env=self._env, capture_output=True, text=True)
        if result.returncode:
            raise JudgeError(
                f"{' '.join(map(str, command))} failed: {(result.stdout + result.stderr)[-300:]!r}"
            )
        return time.perf_counter() - start

    def _medians(self, measures: Mapping[str, Callable[[], float]]) -> dict[str, float]:
        """Taken in turns, so that a change in load hits all alike, and after a warm-up."""
        turns = [{name: measure() for name, measure in measures.items()} for _ in range(self._repeats + 1)]
        return {name: statistics.median(turn[name] for turn in turns[1:]) for name in measures}

    def _beside_peer(self, label: str, package: Path, *arguments: str | Path) -> dict[str, Any]:
        def from_empty_cache() -> float:
            shutil.rmtree(self._env["GISSA_CACHE"], ignore_errors=True)
            return self._seconds(*_GISSA, *arguments)

        measures: dict[str, Callable[[], float]] = {"gissa": from_empty_cache}
        if self.peer:
            plain = (self.peer, package, "-p", "submissions")
            measures["problemtools"] = partial(self._seconds, *plain)
            measures["problemtools_threads"] = partial(self._seconds, *plain, "-j", str(cores.count()))
        return {"package": f"{arguments[0]}: {label}", **self._medians(measures)}

    def whole_command(self, cases: int, interactive: bool, judging: bool = False) -> dict[str, Any]:
        """`gissa verify`, or `gissa judge` of the package's one submission."""
        kind = "interactive" if interactive else "batch"
        package = echo_package(self._folder / f"{kind}{cases}", cases, interactive)
        arguments = ("judge", package / ECHO, "--problem", package) if judging else ("verify", package)
        return self._beside_peer(f"{cases} cases, {kind}", package, *arguments)

    def compiled(self, cases: int) -> dict[str, Any]:
        package = compiled_package(self._folder / "compiled", cases)
        programs = len(list(package.glob("submissions/*/*")))
        return self._beside_peer(f"{cases} cases, {programs} programs in C++", package, "verify", package)

    def round_trips(self, count: int) -> dict[str, float]:
        """Per second, by the validator's own clock."""
        package = echo_package(self._folder / "pingpong", 1, True, count)

        def bare() -> None:
            python, pipe = os.path.realpath(sys.executable), subprocess.PIPE
            with (
                cores.pinned(),
                subprocess.Popen([python, package / ECHO], stdin=pipe, stdout=pipe, env=self._env) as echo,
            ):
                validator = [python, str(package / VALIDATOR), str(package / "data/secret/00.in")]
                subprocess.run(validator, stdin=echo.stdout, stdout=echo.stdin, env=self._env)

        def rate(run: Callable[[], object]) -> float:
            (package / CLOCK).unlink(missing_ok=True)
            run()
            return count / float((package / CLOCK).read_text())

        runs: dict[str, Callable[[], object]] = {"bare": bare}
        runs["gissa"] = partial(self._seconds, *_GISSA, "verify", package, "--time-limit", _LONG_ENOUGH)
        if self.peer:
            runs["problemtools"] = partial(self._seconds, self.peer, package, "-p", "submissions")
        return self._medians({name: partial(rate, run) for name, run in runs.items()})


def as_text(results: dict[str, Any]) -> str:
    commands = [["Seconds, from an empty cache", "gissa", "problemtools", "with -j", "Speed-up", "over -j"]]
    for row in results["commands"]:
        peers = [row[name] for name in ("problemtools", "problemtools_threads") if name in row]
        cells = [*(f"{peer:.2f}" for peer in peers), *(f"{peer / row['gissa']:.1f}x" for peer in peers)]
        commands.append([row["package"], f"{row['gissa']:.2f}", *(cells or "----")])
    rates = results["round_trips"]
    trips = [["Round trips", "Per second", "Of bare pipes on one core"]]
    trips += [[name, f"{rate:,.0f}", f"{rate / rates['bare']:.0%}"] for name, rate in rates.items()]
    blocks = ["\n".join(table(rows)) for rows in (commands, trips)]
    setting = f"{results['cores']} cores, sandbox {'on' if results['sandboxed'] else 'not available'}."
    if "problemtools" not in rates:
        setting += " problemtools is not installed; it is in the peers extra."
    return "\n\n".join([*blocks, setting])


@click.command("judge")
@click.option("--repeats", type=click.IntRange(1, 100), default=5, show_default=True, help="Runs per median.")
@click.option("--quick", is_flag=True, help="A hundredth of the round trips, and no C++.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(repeats: int, quick: bool, as_json: bool) -> None:
    """Measure the judge beside problemtools and bare pipes."""
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), repeats)
        results: dict[str, Any] = {"cores": cores.count(), "sandboxed": Sandbox("auto", []).complete}
        click.echo("Timing whole commands", err=True)
        results["commands"] = [bench.whole_command(n, kind) for kind in (True, False) for n in (2, 40)]
        results["commands"].append(bench.whole_command(40, interactive=True, judging=True))
        if sys.platform == "linux" and shutil.which("g++") and not quick:  # bits/stdc++.h is GCC's
            click.echo("Timing a compiled package", err=True)
            results["commands"].append(bench.compiled(20))
        click.echo("Timing round trips", err=True)
        results["round_trips"] = bench.round_trips(1000 if quick else 100_000)
    click.echo(json.dumps(results) if as_json else as_text(results))
