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
