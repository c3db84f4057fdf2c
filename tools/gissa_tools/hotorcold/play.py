"""`gissa play`: a person plays against the friend in a terminal, by the same rules as a program."""

import difflib
import io
import secrets
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

import click
import numpy as np

from gissa.render.terminal import printable, table
from gissa.views import pluralise
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.hotorcold.friend import choose_friend
from gissa_tools.vectors.table import VectorTable

_HELP = "Type a word; Tab completes it. /hint names a closer word, /skip gives up the round, /quit stops."
_COLOURS = {"hotter": "red", "colder": "blue"}
_WORDS_SHOWN = 5


@click.command("play")
@click.option("--friend", "friend_name", metavar="NAME|VECTORS", help="Whose vectors the friend answers by.")
@click.option("--vocabulary", type=Path, metavar="FILE", help="A word list, in place of the stand-in.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Play these games. [default: new ones]")
@click.option("--rounds", type=click.IntRange(1, 1000), default=1, metavar="N", help="Play N rounds.")
def command(friend_name: str | None, vocabulary: Path | None, seed: int | None, rounds: int) -> None:
    """Play Hotter or Colder yourself."""
    if seed is None:
        seed = secrets.randbelow(1_000_000)
    friend = choose_friend(friend_name, vocabulary, seed)
    friend_table = friend.load_table()
    words = friend_table.words
    if sys.stdin.isatty():
        _enable_tab_completion([*words, "/hint", "/skip", "/quit"])
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # A backspace may remove only one of the two bytes of an å.
    click.echo(f"The friend ({printable(friend.name)}) thinks of one of {len(words):,} words. Seed {seed}.")
    click.echo(_HELP)

    scores = []
    draws = rules.draw(rules.playable(friend_table.vectors), rounds, 0, seed)
    for number, (start, target) in enumerate(draws, 1):
        click.echo(f"\nRound {number} of {rounds}. The start word is {printable(words[start])}.")
        live_round = _LiveRound(friend_table, start, target)
        wants_more = live_round.play()
        live_round.print_summary()
        scores.append(live_round.score)
        if not wants_more:
            break
    if len(scores) > 1:
        click.echo(f"\nMean of {len(scores)} rounds: {sum(scores) / len(scores):.1f} points.")


class _LiveRound:
    """A round that a person is playing. A word is held as its row in the friend's table."""

    def __init__(self, friend_table: VectorTable, start: int, target: int) -> None:
        self._words = friend_table.words
        self._row_by_word = {word: row for row, word in enumerate(self._words)}
        self._target = target
        (self._cosines,) = rules.similarities(friend_table.vectors, [target])
        nearest_first = np.argsort(-self._cosines, kind="stable").tolist()
        self._neighbours = [row for row in nearest_first if row != target]
        self._previous = start
        self._best = start
        self._guesses: list[int] = []
        self._is_found = False
        self._is_hinted = False

    @property
    def score(self) -> float:
        return rules.score(len(self._guesses)) if self._is_found and not self._is_hinted else 0

    @property
    def _is_over(self) -> bool:
        return self._is_found or len(self._guesses) == rules.MAX_GUESSES

    def play(self) -> bool:
        """Answer what the person types until the round is over. Return False if they want to quit."""
        while True:
            for word in _read_words(f"{len(self._guesses) + 1}> "):
                lowered = word.lower()
                row = self._row_by_word.get(word, self._row_by_word.get(lowered))
                if row is not None:
                    click.echo(self._answer(row))
                elif lowered == "/quit":
                    return False
                elif lowered == "/skip":
                    return True
                elif lowered == "/hint":
                    click.echo(self._hint())
                elif word.startswith(("/", "?")):
                    click.echo(_HELP)
                else:
                    click.echo(self._suggest_spellings(word))
                if self._is_over:
                    return True

    def _spell(self, row: int) -> str:
        return printable(self._words[row])

    def _answer(self, guess: int) -> str:
        self._guesses.append(guess)
        self._is_found = guess == self._target
        if self._is_over:
            return click.style(rules.FOUND if self._is_found else rules.GIVEN_UP, bold=True)
        reply = rules.REPLIES[rules.reply(*self._cosines[[guess, self._previous, self._best]])]
        than_previous, than_best = reply.split()
        answer = (
            f"{_coloured(than_previous)} than {self._spell(self._previous)},"
            f" {_coloured(than_best)} than your best guess, {self._spell(self._best)}"
        )
        self._previous = guess
        if than_best == "hotter":
            self._best = guess
        return answer

    def _hint(self) -> str:
        """Name a word that is about four times as near the target, by rank, as the best guess."""
        self._is_hinted = True
        place = self._neighbours.index(self._best) + 1
        if place == 1:
            return f"You have its nearest neighbour. The target begins with {self._spell(self._target)[0]}."
        hinted_place = max(1, place // 4)
        return f"Try {self._spell(self._neighbours[hinted_place - 1])}. A round with a hint scores nothing."

    def _suggest_spellings(self, word: str) -> str:
        alike = difflib.get_close_matches(word[:100].lower(), self._words)
        suggestion = f" Did you mean {' or '.join(alike)}?" if alike else ""
        return printable(f"{word[:40]} is not in the vocabulary, and does not count.{suggestion}")

    def print_summary(self) -> None:
        count = pluralise(len(self._guesses), "guess", "guesses")
        click.echo(f"The word was {self._spell(self._target)}. {self.score:.1f} points, after {count}.")
        click.echo(f"Closest to it: {', '.join(map(self._spell, self._neighbours[:_WORDS_SHOWN]))}.")
        guessed = set(self._guesses)
        ranked = enumerate(self._neighbours, 2)  # The target has rank 1.
        closest = [[self._words[row], f"{rank:,}"] for rank, row in ranked if row in guessed]
        if closest:
            click.echo("\n".join(table([["Your closest", "Rank"], *closest[:_WORDS_SHOWN]])))


def _coloured(hotter_or_colder: str) -> str:
    return click.style(hotter_or_colder, fg=_COLOURS[hotter_or_colder], bold=True)


def _read_words(prompt: str) -> list[str]:
    try:
        return unicodedata.normalize("NFC", input(prompt)).split()
    except EOFError:
        click.echo()
        return ["/quit"]


def _enable_tab_completion(words: list[str]) -> None:
    with suppress(ImportError):  # Some builds of Python lack readline.
        import readline

        matches: list[str] = []

        def complete(prefix: str, index: int) -> str | None:
            """Readline asks for match 0, 1, 2 and so on, until it gets None."""
            if index == 0:
                matches[:] = [word for word in words if word.startswith(prefix)]
            return matches[index] if index < len(matches) else None

        readline.set_completer(complete)
        readline.set_completer_delims(" ")
        uses_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if uses_libedit else "tab: complete")
