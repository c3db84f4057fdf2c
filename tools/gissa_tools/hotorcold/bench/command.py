"""`gissa bench hotorcold`: the write-up's table on our data, and our player with each lever off in turn."""

import json
import math
import tempfile
from concurrent.futures import Executor, ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click
import numpy as np
from msgspec.structs import replace

from gissa.files import OutputWriter
from gissa.options import Choices
from gissa.render.terminal import table
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.commands.options import problem_command
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.bench import methods
from gissa_tools.hotorcold.build import build
from gissa_tools.hotorcold.friend import choose_friend
from gissa_tools.hotorcold.knowledge import INDEPENDENT, load_knowledge
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.problem import HotOrColdProblem
from gissa_tools.hotorcold.simulator import Outcome, Player, Simulator
from gissa_tools.vectors.table import VectorTable

# Rounds in a case, and the group's share of the points.
GROUPS = {10: 0.3, 100: 0.4, 1000: 0.3}
# The simulated player keeps one stride in each group, so that its scores do not depend on the machine.
STRIDES = {10: 5, 100: 6, 1000: 14}
FIGURES = ("hotorcold-storage.png", "hotorcold-guesses.png")

Row = dict[str, Any]


def _play(pool: Executor, simulator: Simulator, players: dict[str, Player]) -> dict[str, Outcome]:
    outcomes = {}
    for name, outcome in zip(players, pool.map(simulator.run, players.values()), strict=True):
        click.echo(f"N={simulator.rounds}, {name}: {outcome.score}", err=True)
        outcomes[name] = outcome
    return outcomes


def _published_rows(outcomes: dict[str, Outcome]) -> dict[str, Row]:
    return {
        name: {
            "median": float(np.median(outcome.guesses)),
            "score": outcome.score.value,
            "margin": outcome.score.margin,
        }
        for name, outcome in outcomes.items()
    }


def _lever_rows(groups: list[dict[str, Outcome]]) -> dict[str, Row]:
    rows = {}
    for name in groups[0]:
        weighted = list(zip(GROUPS.values(), groups, strict=True))
        gains = [(share, group[name].gain_over(group[methods.OURS])) for share, group in weighted]
        rows[name] = {
            "groups": [group[name].score.value for group in groups],
            "total": sum(share * group[name].score.value for share, group in weighted),
            "change": sum(share * gain.value for share, gain in gains),
            "margin": math.hypot(*(share * gain.margin for share, gain in gains)),
        }
    return rows


def _judged_rows(knowledge: VectorTable, options: GameOptions) -> dict[str, Row]:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for player in "writeup", "default":
            path = Path(folder, f"{player}.py")
            path.write_bytes(build(player, knowledge.words, lambda: knowledge))
            with HotOrColdProblem(
                PACKAGE, replace(options, explain_failures=False, keep_for_replay=False)
            ) as task:
                judged = task.judge_with_progress(task.read(path))
            rows[player] = {
                "groups": [100 * (group.score or 0) / (group.max_score or 1) for group in judged.groups],
                "verdicts": [group.verdict for group in judged.groups],
                "total": judged.score or 0,
            }
    return rows


def _as_text(results: dict[str, dict[str, Row]]) -> str:
    sizes = [f"N={rounds}" for rounds in GROUPS]
    published = [["The write-up's search, no time limit", "Median", "Score"]]
    for name, row in results["published"].items():
        published.append([name, f"{row['median']:,.0f}", f"{row['score']:.1f} ± {row['margin']:.1f}"])
    levers = [["Ours, simulated", *sizes, "Total", "Paired change"]]
    for name, row in results["levers"].items():
        change = "" if name == methods.OURS else f"{row['change']:+.1f} ± {row['margin']:.1f}"
        levers.append([name, *(f"{score:.1f}" for score in (*row["groups"], row["total"])), change])
    judged = [["Packed, through the judge", *sizes, "Total"]]
    for name, row in results["judged"].items():
        groups = zip(row["groups"], row["verdicts"], strict=True)
        cells = [f"{score:.1f}" if verdict == "AC" else verdict for score, verdict in groups]
        judged.append([name, *cells, f"{row['total']:.1f}"])
    tables = ["\n".join(table(rows)) for rows in (published, levers, judged)]
    return "\n\n".join([*tables, "± is a 95% interval. These are local scores, not official ones."])


@problem_command("hotorcold", GameOptions, only=["friend", "vocabulary", "seed", "jobs"])
@click.option(
    "--knowledge", default=INDEPENDENT, metavar="independent|all|VECTORS", help="As for gissa build."
)
@click.option(
    "--rounds", type=click.IntRange(10, 100_000), default=300, help="At least so many for each score."
)
@click.option(
    "--figures", type=Path, metavar="DIR", help="Draw the storage chart and the guess histogram here."
)
@click.option("--force", is_flag=True, help="Overwrite figures that gissa did not write.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    choices: Choices, knowledge: str, rounds: int, figures: Path | None, force: bool, as_json: bool
) -> None:
    """Reproduce the write-up's table on our data, and measure each lever of our player. Takes minutes."""
    options = GameOptions.from_choices(choices)
    writer = OutputWriter(force, [*options.input_paths(), Path(knowledge)])
    if figures:
        import_module("matplotlib")  # if it is missing, say so before the slow part
        for name in FIGURES:
            writer.check(figures / name)
    friend = choose_friend(options.friend, options.vocabulary, options.seed).load_table()
    known = load_knowledge([knowledge], vocabulary.read(options.vocabulary)).select(friend.words)
    contenders = methods.Contenders(known, friend)
    simulators = [Simulator(friend, size, math.ceil(rounds / size), options.seed) for size in GROUPS]
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        published = _play(pool, simulators[0], contenders.published())
        groups = [
            _play(pool, simulator, contenders.ours(STRIDES[simulator.rounds])) for simulator in simulators
        ]
    results = {
        "published": _published_rows(published),
        "levers": _lever_rows(groups),
        "judged": _judged_rows(known, options),
    }
    click.echo(json.dumps(results, indent=2) if as_json else _as_text(results))
    if figures:
        from gissa_tools.hotorcold.bench.figures import guess_histogram, storage_chart

        players = {"The write-up's player": published[methods.PRODUCT], "Ours": groups[0][methods.OURS]}
        images = (
            storage_chart({name: published[name] for name in methods.STORAGE_ROWS}),
            guess_histogram(players),
        )
        for name, image in zip(FIGURES, images, strict=True):
            writer.write(figures / name, image)
