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
"""The methods that `gissa bench hotorcold` compares, each as a player for the simulator."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold import variations
from gissa_solutions.hotorcold.encoders.product import encode_product, principal_components
from gissa_solutions.hotorcold.encoders.tree import main_axes
from gissa_solutions.hotorcold.players import alphabetical, hillclimb, writeup
from gissa_solutions.hotorcold.players.product import decode_product
from gissa_tools.hotorcold.build import stored_vectors
from gissa_tools.hotorcold.simulator import Player
from gissa_tools.hotorcold.tuning import play_with
from gissa_tools.vectors.table import Vectors, VectorTable


@dataclass(eq=False)
class Contenders:
    """Both tables have the same words, sorted."""

    knowledge: VectorTable
    friend: VectorTable

    @cached_property
    def full(self) -> Vectors:
        return unit(self.knowledge.vectors)

    @cached_property
    def product(self) -> Vectors:
        return decode_product(encode_product(self.full), len(self.full))

    @cached_property
    def stored(self) -> Vectors:
        return stored_vectors(self.knowledge)

    def published(self) -> dict[str, Player]:
        """The rows of the write-up's table, with no time limit."""
        own = unit(self.friend.vectors)
        return {
            "Alphabetical order": alphabetical.play,
            "Hill climbing": partial(hillclimb.play, vectors=self.product),
            "The friend's own vectors, soft penalty": _published(own),
            "The friend's own vectors, exact cuts": _penalised(own, variations.hard_penalty),
            FULL: _published(self.full),
            "Full vectors, hinge penalty": _penalised(self.full, variations.hinge_penalty),
            "Full vectors, count of violated cuts": _penalised(self.full, variations.hard_penalty),
            PRODUCT: _published(self.product),
            SCALAR_20: _published(variations.scalar_storage(self.full, 20, 3)),
            SCALAR_16: _published(variations.scalar_storage(self.full, 16, 4)),
            "PQ, pruning for good": _published(self.product, variations.PrunedRanking),
            TREE: _published(unit(self.stored)),
        }

    def ours(self, stride: float) -> dict[str, Player]:
        """The default player, and the same with each lever off in turn."""
        player = partial(play_with, vectors=self.stored, stride=stride, values={})
        product = principal_components(self.product, self.product.shape[1])
        return {
            OURS: player,
            "Storage: the write-up's PQ": partial(player, vectors=product),
            "Search: always the likeliest words": partial(player, values={"latent.EXPLORATION_GUESSES": 0}),
            "Ranking: no clues from spelling": partial(player, values=_NO_SPELLING),
            "Learning: none between rounds": partial(player, learns=False),
            "No size limit: 64 floats a word": partial(player, vectors=main_axes(self.knowledge.vectors)),
        }


# A weight's prior variance is a share of its square, so these stay next to nothing.
_NO_SPELLING = {
    f"ranking.{clue}_WEIGHT": 1e-4 for clue in ("SPELT_LIKE_BEST", "RESIDUAL_AFFIX", "BEST_AFFIX")
}
OURS = "Default player"
FULL = "Full vectors, soft penalty"
PRODUCT = "PQ, 48-d in 6 bytes"
SCALAR_20 = "PCA 20-d x 3 bits"
SCALAR_16 = "PCA 16-d x 4 bits"
TREE = "Our storage, 64-d in a tree"
STORAGE_ROWS = (FULL, TREE, PRODUCT, SCALAR_20, SCALAR_16)


def _published(
    vectors: Vectors, rank: Callable[[Vectors], writeup.PenaltyRanking] = writeup.PenaltyRanking
) -> Player:
    return partial(writeup.play, vectors=vectors, make_ranking=rank, seconds=math.inf)


def _penalised(vectors: Vectors, penalty: Callable[[Vectors], Vectors]) -> Player:
    return _published(vectors, partial(writeup.PenaltyRanking, penalty=penalty))
"""The write-up's two figures, on our data."""

import numpy as np
from matplotlib.figure import Figure

from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.figures import png
from gissa_tools.hotorcold.simulator import Outcome


def storage_chart(outcomes: dict[str, Outcome]) -> bytes:
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    axes = figure.subplots()
    scores = [outcome.score for outcome in outcomes.values()]
    bars = axes.barh(
        list(outcomes), [score.value for score in scores], xerr=[score.margin for score in scores]
    )
    axes.bar_label(bars, fmt="%.1f", label_type="center", color="white")
    axes.invert_yaxis()
    axes.set(xlim=(0, 100), xlabel="Score, with its 95% interval", title="The write-up's search, by storage")
    return png(figure)


def guess_histogram(outcomes: dict[str, Outcome]) -> bytes:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    edges = np.geomspace(1, rules.MAX_GUESSES, 29)
    for name, outcome in outcomes.items():
        counts = np.histogram(outcome.guesses, edges)[0]
        axes.stairs(100 * counts / counts.sum(), edges, fill=True, alpha=0.55, label=name)
    axes.set(xscale="log", xlabel="Guesses in a round", ylabel="% of rounds")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    curve = axes.twinx()
    guesses = np.geomspace(1, rules.MAX_GUESSES, 200).round().astype(int).tolist()
    curve.plot(guesses, [rules.score(count) for count in guesses], color="black")
    curve.set(ylim=(0, 102), ylabel="Score of the round (line)")
    return png(figure)
