"""`gissa bench friend`: how fast the friend answers a player that never waits for a reply."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import click

from gissa.errors import JudgeError
from gissa.files import MIB
from gissa.render.terminal import brief_table
from gissa.sandbox import procfs
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.bench.harness import GISSA, json_option, write_files
from gissa_tools.hotorcold.recording import ROUNDS_FILE, parse_rounds

_PLAYER = PACKAGE / "submissions" / "accepted" / "sweep.py"
_SECONDS_BETWEEN_SAMPLES = 0.02


@click.command("friend")
@click.option("--quick", is_flag=True, help="A hundredth of the guesses.")
@json_option
def command(quick: bool, as_json: bool) -> None:
    """Measure the friend's speed and memory on a program that sends the whole vocabulary ahead."""
    round_counts = (2, 21) if quick else (200, 2100)
    with tempfile.TemporaryDirectory() as folder:
        runs = [measure_friend(Path(folder, str(rounds)), rounds) for rounds in round_counts]
    rows = [["Guesses sent ahead to the friend", "Per second", "Peak MiB of all processes"]]
    for run in runs:
        rows.append([f"{run['guesses']:,}", f"{run['per_second']:,.0f}", f"{run['memory_bytes'] / MIB:.0f}"])
    click.echo(json.dumps({"friend": runs}) if as_json else brief_table(rows))


def measure_friend(package: Path, rounds: int) -> dict[str, float]:
    """Write a package whose only case has this many rounds, and judge the player on it."""
    shutil.copytree(PACKAGE / "output_validators", package / "output_validators")
    shutil.copy(PACKAGE / "problem.yaml", package)
    write_files(package / "data" / "secret", [("1.in", f"{rounds} 1\n"), ("1.ans", "")])

    arguments = [*GISSA, "judge", str(_PLAYER), "--problem", str(package), "--time-limit", "60", "--json"]
    peak_bytes = 0
    with tempfile.TemporaryFile() as output:
        # The harness's `time_command` would give the memory of the largest process, and we want the sum.
        with subprocess.Popen(arguments, stdout=output, stderr=subprocess.DEVNULL) as judge:
            while judge.poll() is None:
                peak_bytes = max(peak_bytes, procfs.sample_usage([judge.pid]).summed_memory_bytes)
                time.sleep(_SECONDS_BETWEEN_SAMPLES)
        if judge.returncode:
            raise JudgeError(f"{_PLAYER} was not accepted; run `gissa verify hotorcold`.")
        output.seek(0)
        (case,) = json.load(output)["groups"][0]["cases"]
    guesses = sum(played.guesses for played in parse_rounds(case["feedback"][ROUNDS_FILE]))
    return {"guesses": guesses, "per_second": guesses / case["wall_seconds"], "memory_bytes": peak_bytes}
