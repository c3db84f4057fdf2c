"""`gissa play`."""

import io
import secrets
import sys
from contextlib import suppress
from pathlib import Path

import click

from gissa.render.terminal import printable
from gissa_tools.hotorcold.friend import choose_friend
from gissa_tools.hotorcold.play import HELP, play


def _complete_from(words: list[str]) -> None:
    with suppress(ImportError):  # some builds of Python lack it
        import readline

        matches: list[str] = []

        def complete(text: str, state: int) -> str | None:
            if state == 0:
                matches[:] = [word for word in words if word.startswith(text)]
            return matches[state] if state < len(matches) else None

        readline.set_completer(complete)
        readline.set_completer_delims(" ")
        readline.parse_and_bind(
            "bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete"
        )


@click.command("play")
@click.option("--friend", metavar="NAME|VECTORS", help="Whose vectors the friend answers by.")
@click.option("--vocabulary", type=Path, metavar="FILE", help="A word list, in place of the stand-in.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Play these games. [default: new ones]")
@click.option("--rounds", type=click.IntRange(1, 1000), default=1, metavar="N", help="Play N rounds.")
def command(friend: str | None, vocabulary: Path | None, seed: int | None, rounds: int) -> None:
    """Play Hotter or Colder yourself."""
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    setup = choose_friend(friend, vocabulary, seed)
    table = setup.load_table()
    if sys.stdin.isatty():
        _complete_from([*table.words, "/hint", "/skip", "/quit"])
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # a backspace may remove half of an å
    name = printable(setup.name)
    click.echo(f"The friend ({name}) thinks of one of {len(table.words):,} words. Seed {seed}.\n{HELP}")
    play(table, rounds, seed)
