"""`gissa bench hotorcold`, which prints three tables and can draw the write-up's two figures.

- `published` is the write-up's table on our data: its search, simulated with no time limit.
- `levers` is our player, simulated with each *lever* off in turn. A lever is one idea that earns it points.
- `judged` is both players, built as files and run by the real judge.

docs/player.md explains the methods that the rows name.
"""

import json
import math
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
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
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold import variations
from gissa_solutions.hotorcold.encoders.product import encode_product, principal_components
from gissa_solutions.hotorcold.encoders.tree import main_axes
from gissa_solutions.hotorcold.players import alphabetical, hillclimb, writeup
from gissa_solutions.hotorcold.players.product import decode_product
from gissa_tools.commands.options import problem_command
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.build import build, stored_vectors
from gissa_tools.hotorcold.friend import choose_friend
from gissa_tools.hotorcold.knowledge import INDEPENDENT, load_knowledge
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.problem import HotOrColdProblem
from gissa_tools.hotorcold.simulator import PlayedRounds, Player, Simulator, play_steadily
from gissa_tools.vectors.table import Vectors, VectorTable

# Each of the contest's groups is known here by the number of rounds in its cases.
_SHARE_OF_POINTS = {10: 0.3, 100: 0.4, 1000: 0.3}
# Our simulated player keeps one stride in each group, so that its scores do not depend on the machine.
_STRIDES = {10: 5, 100: 6, 1000: 14}
_STORAGE_FILE = "hotorcold-storage.png"
_GUESSES_FILE = "hotorcold-guesses.png"

# The names of the rows that are looked up again after playing.
DEFAULT_ROW = "Default player"
_FULL_VECTORS_ROW = "Full vectors, soft penalty"
_TREE_ROW = "Our storage, 64-d in a tree"
_PQ_ROW = "PQ, 48-d in 6 bytes"
_PCA_20_ROW = "PCA 20-d x 3 bits"
_PCA_16_ROW = "PCA 16-d x 4 bits"

_JsonRows = dict[str, dict[str, Any]]  # One table as the JSON shows it: each row's fields, by the row's name.


@problem_command("hotorcold", GameOptions, only=["friend", "vocabulary", "seed", "jobs"])
@click.option(
    "--knowledge",
    "knowledge_name",
    default=INDEPENDENT,
    metavar="independent|all|VECTORS",
    help="As for gissa build.",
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
    choices: Choices, knowledge_name: str, rounds: int, figures: Path | None, force: bool, as_json: bool
) -> None:
    """Reproduce the write-up's table on our data, and measure each lever of our player. Takes minutes."""
    options = GameOptions.from_choices(choices)
    writer = OutputWriter(force, [*options.input_paths(), Path(knowledge_name)])
    if figures:
        # If the figures cannot be written, say so before the slow part.
        writer.check(figures / _STORAGE_FILE)
        writer.check(figures / _GUESSES_FILE)

    friend = choose_friend(options.friend, options.vocabulary, options.seed).load_table()
    knowledge = load_knowledge([knowledge_name], vocabulary.read(options.vocabulary)).select(friend.words)
    contenders = Contenders(knowledge, friend)
    simulators = {size: Simulator(friend, size, math.ceil(rounds / size), options.seed) for size in _STRIDES}
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        published = _simulate(pool, simulators[10], contenders.published())
        levers = {
            size: _simulate(pool, simulators[size], contenders.levers(stride))
            for size, stride in _STRIDES.items()
        }
    tables = {
        "published": _published_rows(published),
        "levers": _lever_rows(levers),
        "judged": _judged_rows(knowledge, options),
    }
    click.echo(json.dumps(tables, indent=2) if as_json else _format_tables(**tables))

    if figures:
        both_players = {"The write-up's player": published[_PQ_ROW], "Ours": levers[10][DEFAULT_ROW]}
        writer.write(figures / _STORAGE_FILE, draw_storage_chart(published))
        writer.write(figures / _GUESSES_FILE, draw_guess_histogram(both_players))


class Contenders:
    """Makes the player of each simulated row. `knowledge` and `friend` have the same words, sorted."""

    def __init__(self, knowledge: VectorTable, friend: VectorTable) -> None:
        self._knowledge = knowledge
        self._friend_vectors = unit(friend.vectors)
        self._full_vectors = unit(knowledge.vectors)
        # What is left of the knowledge in the write-up's storage, product quantisation (PQ), and in ours.
        self._pq_vectors = decode_product(encode_product(self._full_vectors), len(self._full_vectors))
        self._tree_vectors = stored_vectors(knowledge)

    def published(self) -> dict[str, Player]:
        hard = partial(writeup.PenaltyRanking, penalty=variations.hard_penalty)
        hinge = partial(writeup.PenaltyRanking, penalty=variations.hinge_penalty)
        return {
            "Alphabetical order": alphabetical.play,
            "Hill climbing": partial(hillclimb.play, vectors=self._pq_vectors),
            "The friend's own vectors, soft penalty": _writeup_player(self._friend_vectors),
            "The friend's own vectors, exact cuts": _writeup_player(self._friend_vectors, hard),
            _FULL_VECTORS_ROW: _writeup_player(self._full_vectors),
            "Full vectors, hinge penalty": _writeup_player(self._full_vectors, hinge),
            "Full vectors, count of violated cuts": _writeup_player(self._full_vectors, hard),
            _PQ_ROW: _writeup_player(self._pq_vectors),
            _PCA_20_ROW: _writeup_player(variations.scalar_storage(self._full_vectors, 20, 3)),
            _PCA_16_ROW: _writeup_player(variations.scalar_storage(self._full_vectors, 16, 4)),
            "PQ, pruning for good": _writeup_player(self._pq_vectors, variations.PrunedRanking),
            _TREE_ROW: _writeup_player(unit(self._tree_vectors)),
        }

    def levers(self, stride: float) -> dict[str, Player]:
        player = partial(play_steadily, vectors=self._tree_vectors, stride=stride)
        pq_axes = principal_components(self._pq_vectors, self._pq_vectors.shape[1])
        no_exploration = {"latent.EXPLORATION_GUESSES": 0}
        # A weight's prior variance is a share of its square, so learning cannot make these grow again.
        spelling_clues = ["SPELT_LIKE_BEST", "RESIDUAL_AFFIX", "BEST_AFFIX"]
        no_spelling = {f"ranking.{clue}_WEIGHT": 1e-4 for clue in spelling_clues}
        return {
            DEFAULT_ROW: player,
            "Storage: the write-up's PQ": partial(player, vectors=pq_axes),
            "Search: always the likeliest words": partial(player, constants=no_exploration),
            "Ranking: no clues from spelling": partial(player, constants=no_spelling),
            "Learning: none between rounds": partial(player, learns=False),
            "No size limit: 64 floats a word": partial(player, vectors=main_axes(self._knowledge.vectors)),
        }


def _writeup_player(
    vectors: Vectors, make_ranking: Callable[[Vectors], writeup.PenaltyRanking] = writeup.PenaltyRanking
) -> Player:
    return partial(writeup.play, vectors=vectors, make_ranking=make_ranking, seconds=math.inf)


def _simulate(pool: Executor, simulator: Simulator, players: dict[str, Player]) -> dict[str, PlayedRounds]:
    """Run the players in parallel, and print their scores as a sign of progress."""
    played_by_name = {}
    for name, played in zip(players, pool.map(simulator.run, players.values()), strict=True):
        click.echo(f"N={simulator.rounds}, {name}: {played.score}", err=True)
        played_by_name[name] = played
    return played_by_name


# The tables


def _published_rows(published: dict[str, PlayedRounds]) -> _JsonRows:
    rows = {}
    for name, played in published.items():
        median = float(np.median(played.guesses))
        rows[name] = {"median": median, "score": played.score.value, "margin": played.score.margin}
    return rows


def _lever_rows(groups: dict[int, dict[str, PlayedRounds]]) -> _JsonRows:
    rows = {}
    for name in groups[10]:
        scores = {size: group[name].score.value for size, group in groups.items()}
        gains = {size: group[name].gain_over(group[DEFAULT_ROW]) for size, group in groups.items()}
        rows[name] = {
            "groups": list(scores.values()),
            "total": sum(share * scores[size] for size, share in _SHARE_OF_POINTS.items()),
            "change": sum(share * gains[size].value for size, share in _SHARE_OF_POINTS.items()),
            # The groups are independent, so the squares of their margins add up.
            "margin": math.hypot(*(share * gains[size].margin for size, share in _SHARE_OF_POINTS.items())),
        }
    return rows


def _judged_rows(knowledge: VectorTable, options: GameOptions) -> _JsonRows:
    options = replace(options, explain_failures=False, keep_for_replay=False)
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for player in "writeup", "default":
            path = Path(folder, f"{player}.py")
            path.write_bytes(build(player, knowledge.words, lambda: knowledge))
            with HotOrColdProblem(PACKAGE, options) as problem:
                result = problem.judge_with_progress(problem.read(path))
            rows[player] = {
                "groups": [100 * (group.score or 0) / (group.max_score or 1) for group in result.groups],
                "verdicts": [group.verdict for group in result.groups],
                "total": result.score or 0,
            }
    return rows


def _format_tables(published: _JsonRows, levers: _JsonRows, judged: _JsonRows) -> str:
    group_headings = [f"N={size}" for size in _SHARE_OF_POINTS]
    published_table = [["The write-up's search, no time limit", "Median", "Score"]]
    for name, row in published.items():
        published_table.append([name, f"{row['median']:,.0f}", f"{row['score']:.1f} ± {row['margin']:.1f}"])

    lever_table = [["Ours, simulated", *group_headings, "Total", "Paired change"]]
    for name, row in levers.items():
        cells = [f"{score:.1f}" for score in row["groups"]]
        change = "" if name == DEFAULT_ROW else f"{row['change']:+.1f} ± {row['margin']:.1f}"
        lever_table.append([name, *cells, f"{row['total']:.1f}", change])

    judged_table = [["Packed, through the judge", *group_headings, "Total"]]
    for name, row in judged.items():
        groups = zip(row["groups"], row["verdicts"], strict=True)
        cells = [f"{score:.1f}" if verdict == "AC" else verdict for score, verdict in groups]
        judged_table.append([name, *cells, f"{row['total']:.1f}"])

    texts = ["\n".join(table(rows)) for rows in (published_table, lever_table, judged_table)]
    return "\n\n".join([*texts, "± is a 95% interval. These are local scores, not official ones."])


# The figures, as PNG files. They import matplotlib themselves, since it is slow to load.


def draw_storage_chart(published: dict[str, PlayedRounds]) -> bytes:
    from matplotlib.figure import Figure

    from gissa_tools.figures import png

    names = [_FULL_VECTORS_ROW, _TREE_ROW, _PQ_ROW, _PCA_20_ROW, _PCA_16_ROW]
    scores = [published[name].score for name in names]
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, [score.value for score in scores], xerr=[score.margin for score in scores])
    axes.bar_label(bars, fmt="%.1f", label_type="center", color="white")
    axes.invert_yaxis()
    axes.set(xlim=(0, 100), xlabel="Score, with its 95% interval", title="The write-up's search, by storage")
    return png(figure)


def draw_guess_histogram(played_by_name: dict[str, PlayedRounds]) -> bytes:
    from matplotlib.figure import Figure

    from gissa_tools.figures import png

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    bin_edges = np.geomspace(1, rules.MAX_GUESSES, num=29)
    for name, played in played_by_name.items():
        counts, _ = np.histogram(played.guesses, bin_edges)
        axes.stairs(100 * counts / counts.sum(), bin_edges, fill=True, alpha=0.55, label=name)
    axes.set(xscale="log", xlabel="Guesses in a round", ylabel="% of rounds")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)

    score_axes = axes.twinx()
    guess_counts = np.geomspace(1, rules.MAX_GUESSES, num=200).round().astype(int).tolist()
    score_axes.plot(guess_counts, [rules.score(count) for count in guess_counts], color="black")
    score_axes.set(ylim=(0, 102), ylabel="Score of the round (line)")
    return png(figure)
