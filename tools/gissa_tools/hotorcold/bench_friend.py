"""`gissa bench friend`: how fast the friend answers a program that sends its guesses ahead."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from gissa.errors import JudgeError
from gissa.files import MIB
from gissa.render.terminal import table
from gissa.sandbox import procfs
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.hotorcold.recording import ROUNDS_FILE, parse_rounds

_SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"
_SAMPLING_SECONDS = 0.02


def measure(package: Path, rounds: int) -> dict[str, float]:
    """One case of any length, in a new package. The memory is that of all the processes together."""
    shutil.copytree(PACKAGE / "output_validators", package / "output_validators")
    shutil.copy(PACKAGE / "problem.yaml", package)
    (secret := package / "data/secret").mkdir(parents=True)
    (secret / "1.in").write_text(f"{rounds} 1\n")
    (secret / "1.ans").touch()
    options = ["--problem", str(package), "--time-limit", "60", "--json"]
    command, peak = [sys.executable, "-m", "gissa_tools", "judge", str(_SWEEP), *options], 0
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL) as judge:
            while judge.poll() is None:
                peak = max(peak, procfs.sample_usage([judge.pid]).summed_memory_bytes)
                time.sleep(_SAMPLING_SECONDS)
        if judge.returncode:
            raise JudgeError(f"{_SWEEP} was not accepted; run `gissa verify hotorcold`.")
        output.seek(0)
        (case,) = json.load(output)["groups"][0]["cases"]
    guesses = sum(played.guesses for played in parse_rounds(case["feedback"][ROUNDS_FILE]))
    return {"guesses": guesses, "per_second": guesses / case["wall_seconds"], "memory_bytes": peak}


@click.command("friend")
@click.option("--quick", is_flag=True, help="A hundredth of the guesses.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(quick: bool, as_json: bool) -> None:
    """Measure the friend's speed and memory on a program that sends the whole vocabulary ahead."""
    with tempfile.TemporaryDirectory() as folder:
        runs = [measure(Path(folder, str(rounds)), rounds) for rounds in ((2, 21) if quick else (200, 2100))]
    header = ["Guesses sent ahead to the friend", "Per second", "Peak MiB of all processes"]
    rows = [[f"{r['guesses']:,}", f"{r['per_second']:,.0f}", f"{r['memory_bytes'] / MIB:.0f}"] for r in runs]
    click.echo(json.dumps({"friend": runs}) if as_json else "\n".join(table([header, *rows])))
