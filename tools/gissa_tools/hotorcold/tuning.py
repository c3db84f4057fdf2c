"""Tunes the default player's constants by simultaneous perturbation (SPSA), on simulated games.

Each step scales every constant up or down at random, plays the same games with that change and with its
opposite, and moves all the constants towards the one that scored more.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice, product
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from gissa_solutions.hotorcold import players
from gissa_solutions.hotorcold.players import latent, model, ranking
from gissa_solutions.hotorcold.players.link import Link
from gissa_tools.hotorcold.simulator import Simulator, SteadyPace
from gissa_tools.vectors.table import Vectors, VectorTable

# Every public float constant of these modules is tuned, except those in _FIXED.
MODULES = (model, ranking, latent)
_FIXED = ("PROBIT_SLOPE",)
# Rounds, cases and stride: short games count as much as long ones, but cost more a round.
GAMES = ((10, 6, 10), (100, 1, 10), (100, 1, 10), (300, 1, 16))
# In natural logarithms: the perturbation, and the move for each point of difference in score.
_PERTURBATION = 0.35
_STEP = 0.01
_MOST_POINTS = 6

Constants = dict[str, float]
"""By names such as "latent.EXPLORATION_GUESSES"."""


@dataclass(frozen=True, eq=False)
class Pairing:
    vectors: Vectors
    """What the player knows, as it is stored."""
    friend: VectorTable


def constants() -> Constants:
    return {
        f"{module.__name__.rpartition('.')[2]}.{name}": value
        for module in MODULES
        for name, value in vars(module).items()
        if name[0].isupper() and isinstance(value, float) and name not in _FIXED
    }


def play_with(link: Link, vectors: Vectors, stride: float, values: Constants, learns: bool = True) -> None:
    """The default player, at a steady stride and with other values for some constants."""
    with ExitStack() as stack:
        for name, value in values.items():
            stack.enter_context(patch(f"{players.__name__}.{name}", value))
        latent.play(link, vectors, partial(SteadyPace, stride=stride, learning=learns))


def tune(pairings: Sequence[Pairing], steps: int, seed: int) -> Iterator[Constants]:
    """After each step, the best estimate so far: the mean over the later half of the steps."""
    start = constants()
    random = np.random.default_rng(seed)
    path = [np.log(list(start.values()))]

    def named(logarithms: NDArray[np.floating]) -> Constants:
        return dict(zip(start, np.exp(logarithms).tolist(), strict=True))

    for (rounds, cases, stride), pairing in islice(cycle(product(GAMES, pairings)), steps):
        signs = random.choice([-1, 1], len(start))
        simulator = Simulator(pairing.friend, rounds, cases, int(random.integers(1 << 32, 1 << 62)))
        tried = (named(path[-1] + side * _PERTURBATION * signs) for side in (1, -1))
        up, down = simulator.run_each(
            [partial(play_with, vectors=pairing.vectors, stride=stride, values=values) for values in tried]
        )
        gain = np.clip(up.scores.mean() - down.scores.mean(), -_MOST_POINTS, _MOST_POINTS)
        path.append(path[-1] + _STEP * gain * signs)
        yield named(np.mean(path[len(path) // 2 :], axis=0))
"""`gissa tune`."""

import click

from gissa.render.terminal import show_progress
from gissa_tools.hotorcold import tuning, vocabulary
from gissa_tools.hotorcold.build import stored_vectors
from gissa_tools.hotorcold.friend import DEFAULT_FRIEND, HELD_OUT, PANEL, resolve_vectors
from gissa_tools.hotorcold.knowledge import ALL, INDEPENDENT, load_knowledge


@click.command("tune")
@click.option("--friend", "friends", multiple=True, metavar="NAME|VECTORS", help="Play him too. Repeatable.")
@click.option(
    "--steps", type=click.IntRange(1), default=600, show_default=True, help="Each takes a second or two."
)
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
def command(friends: tuple[str, ...], steps: int, seed: int) -> None:
    """Search for better constants for the default Hotter or Colder player, and print them.

    The independent build plays the default friend. The build with all knowledge plays the panel, except
    those who are held out or share a source with it.
    """
    words = vocabulary.read(None)
    tables = [resolve_vectors(name, words) for name in (*PANEL, *friends) if name not in HELD_OUT]
    everything = load_knowledge([ALL], words)
    stored = stored_vectors(everything)
    pairings = [
        tuning.Pairing(stored, one) for one in tables if set(one.sources).isdisjoint(everything.sources)
    ]
    independent = stored_vectors(load_knowledge([INDEPENDENT], words))
    pairings.append(tuning.Pairing(independent, resolve_vectors(DEFAULT_FRIEND, words)))
    before = after = tuning.constants()
    with show_progress("Tuning", unit="steps") as progress:
        for done, found in enumerate(tuning.tune(pairings, steps, seed), 1):
            after = found
            progress(done, steps)
    for name, value in after.items():
        click.echo(f"{name} = {float(f'{value:.2g}')}  # now {before[name]}")
