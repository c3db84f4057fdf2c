"""`gissa tune`, which searches for better constants for the default player on simulated games.

The method is simultaneous perturbation (SPSA). Each step scales every constant up or down at random, plays
the same games with that change and with its opposite, and moves all the constants towards whichever scored
more. The search works on the constants' logarithms, so that each one changes in proportion to its size.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice, product
from typing import NamedTuple

import click
import numpy as np
from numpy.typing import NDArray

from gissa.render.terminal import show_progress
from gissa_solutions.hotorcold.players import latent, model, ranking
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.build import stored_vectors
from gissa_tools.hotorcold.friend import DEFAULT_FRIEND, HELD_OUT, PANEL, resolve_vectors
from gissa_tools.hotorcold.knowledge import ALL, INDEPENDENT, load_knowledge
from gissa_tools.hotorcold.simulator import Simulator, play_steadily
from gissa_tools.vectors.table import Vectors, VectorTable

# The (rounds, cases, stride) that the steps play in turn. A short game counts as much as a long one, but
# each of its rounds takes longer.
GAMES = ((10, 6, 10), (100, 1, 10), (100, 1, 10), (300, 1, 16))
_PERTURBATION = 0.35  # How far a trial moves each logarithm.
_MOVE_PER_POINT = 0.01  # How far a step moves it, for each point by which one trial beat the other.
_MAX_GAIN_POINTS = 6  # A larger gain counts as this much, so that one lucky game cannot throw the search.
_MIN_SEED = 1 << 32  # Smaller seeds are left for measuring the player on games that it was not tuned on.


class Pairing(NamedTuple):
    """What a player knows, as its file stores it, and a friend to play against."""

    vectors: Vectors
    friend: VectorTable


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
    pairings = _pair_players_with_friends(friends)
    current = tunable_constants()
    tuned = current
    with show_progress("Tuning", unit="steps") as progress:
        for step, estimate in enumerate(tune(pairings, steps, seed), 1):
            tuned = estimate
            progress(step, steps)
    for name, value in tuned.items():
        rounded = float(f"{value:.2g}")
        click.echo(f"{name} = {rounded}  # now {current[name]}")


def _pair_players_with_friends(extra_friends: Sequence[str]) -> list[Pairing]:
    words = vocabulary.read(None)
    friends = [resolve_vectors(name, words) for name in (*PANEL, *extra_friends) if name not in HELD_OUT]
    all_knowledge = load_knowledge([ALL], words)
    all_vectors = stored_vectors(all_knowledge)
    pairings = [
        Pairing(all_vectors, friend)
        for friend in friends
        if set(friend.sources).isdisjoint(all_knowledge.sources)
    ]
    independent_vectors = stored_vectors(load_knowledge([INDEPENDENT], words))
    return [*pairings, Pairing(independent_vectors, resolve_vectors(DEFAULT_FRIEND, words))]


def tunable_constants() -> dict[str, float]:
    """The player's public float constants, by names such as "latent.HIT_VALUE"."""
    constants = {}
    for module_name, module in {"model": model, "ranking": ranking, "latent": latent}.items():
        for name, value in vars(module).items():
            # PROBIT_SLOPE follows from the mathematics, and is not a choice.
            if name[0].isupper() and isinstance(value, float) and name != "PROBIT_SLOPE":
                constants[f"{module_name}.{name}"] = value
    return constants


def tune(pairings: Sequence[Pairing], steps: int, seed: int) -> Iterator[dict[str, float]]:
    """After each step, yield the best constants so far: their mean over the later half of the steps."""
    initial = tunable_constants()
    random = np.random.default_rng(seed)
    history = [np.log(list(initial.values()))]

    def as_constants(logarithms: NDArray[np.floating]) -> dict[str, float]:
        return dict(zip(initial, np.exp(logarithms).tolist(), strict=True))

    for (rounds, cases, stride), pairing in islice(cycle(product(GAMES, pairings)), steps):
        signs = random.choice([-1, 1], len(initial))
        simulator = Simulator(pairing.friend, rounds, cases, seed=int(random.integers(_MIN_SEED, 1 << 62)))
        player = partial(play_steadily, vectors=pairing.vectors, stride=stride)
        trials = [history[-1] + _PERTURBATION * signs, history[-1] - _PERTURBATION * signs]
        changed, opposite = simulator.run_each(
            [partial(player, constants=as_constants(trial)) for trial in trials]
        )
        gain = np.clip(changed.scores.mean() - opposite.scores.mean(), -_MAX_GAIN_POINTS, _MAX_GAIN_POINTS)
        history.append(history[-1] + _MOVE_PER_POINT * gain * signs)
        yield as_constants(np.mean(history[len(history) // 2 :], axis=0))
