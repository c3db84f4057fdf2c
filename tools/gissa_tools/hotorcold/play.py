"""A person plays the friend, on the rules that the validator uses."""

import difflib
import unicodedata
from collections.abc import Sequence

import click
import numpy as np
from numpy.typing import NDArray

from gissa.render.terminal import printable, table
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.vectors.table import VectorTable

HELP = "Type a word; Tab completes it. /hint names a closer word, /skip gives up the round, /quit stops."
_COLOURS = {"hotter": "red", "colder": "blue"}
_SHOWN = 5


class Round:
    def __init__(self, words: Sequence[str], start: int, target: int, cosines: NDArray[np.float64]) -> None:
        self.words, self.target, self.cosines = words, target, cosines
        self.previous = self.best = start
        self.guesses: list[int] = []
        self.hinted = False
        self.nearest = [
            target,
            *(row for row in np.argsort(-cosines, kind="stable").tolist() if row != target),
        ]

    @property
    def found(self) -> bool:
        return self.guesses[-1:] == [self.target]

    @property
    def over(self) -> bool:
        return self.found or len(self.guesses) == rules.MAX_GUESSES

    @property
    def score(self) -> float:
        return rules.score(len(self.guesses)) if self.found and not self.hinted else 0

    def _word(self, row: int) -> str:
        return printable(self.words[row])

    def answer(self, guess: int) -> str:
        self.guesses.append(guess)
        if self.over:
            return click.style(rules.FOUND if self.found else rules.GIVEN_UP, bold=True)
        reply = rules.REPLIES[rules.reply(*self.cosines[[guess, self.previous, self.best]])].split()
        first, second = (click.style(word, fg=_COLOURS[word], bold=True) for word in reply)
        line = f"{first} than {self._word(self.previous)}, {second} than your best, {self._word(self.best)}"
        self.previous = guess
        if reply[1] == "hotter":
            self.best = guess
        return line

    def hint(self) -> str:
        self.hinted = True
        rank = self.nearest.index(self.best)
        if rank == 1:
            return f"You have its nearest neighbour. The target begins with {self._word(self.target)[0]}."
        return f"Try {self._word(self.nearest[max(1, rank // 4)])}. A round with a hint scores nothing."

    def review(self) -> list[str]:
        count = f"{len(self.guesses):,} guess" + "es" * (len(self.guesses) != 1)
        lines = [
            f"The word was {self._word(self.target)}. {self.score:.1f} points, after {count}.",
            f"Closest to it: {', '.join(map(self._word, self.nearest[1 : _SHOWN + 1]))}.",
        ]
        tried = set(self.guesses) - {self.target}
        ranked = [[self.words[row], f"{rank:,}"] for rank, row in enumerate(self.nearest, 1) if row in tried]
        return lines + (table([["Your closest", "Rank"], *ranked[:_SHOWN]]) if ranked else [])


def _typed(prompt: str) -> list[str]:
    try:
        return unicodedata.normalize("NFC", input(prompt)).split()
    except EOFError:
        click.echo()
        return ["/quit"]


def _unknown(word: str, words: Sequence[str]) -> str:
    alike = difflib.get_close_matches(word[:100].lower(), words)
    advice = f" Did you mean {' or '.join(alike)}?" if alike else ""
    return printable(f"{word[:40]} is not in the vocabulary, and does not count.{advice}")


def _converse(game: Round, rows: dict[str, int]) -> bool:
    """Play the round out. False if the person wants to stop."""
    while True:
        for word in _typed(f"{len(game.guesses) + 1}> "):
            guess = rows.get(word, rows.get(word.lower()))
            if guess is not None:
                click.echo(game.answer(guess))
            elif word.lower() in ("/skip", "/quit"):
                return word.lower() == "/skip"
            elif word.startswith(("/", "?")):
                click.echo(game.hint() if word.lower() == "/hint" else HELP)
            else:
                click.echo(_unknown(word, game.words))
            if game.over:
                return True


def play(friend: VectorTable, rounds: int, seed: int) -> None:
    pairs = rules.draw(rules.playable(friend.vectors), rounds, 0, seed)
    rows = {word: row for row, word in enumerate(friend.words)}
    scores = []
    for number, (start, target) in enumerate(pairs, 1):
        game = Round(friend.words, start, target, *rules.similarities(friend.vectors, [target]))
        click.echo(f"\nRound {number} of {rounds}. The start word is {printable(friend.words[start])}.")
        going = _converse(game, rows)
        click.echo("\n".join(game.review()))
        scores.append(game.score)
        if not going:
            break
    if len(scores) > 1:
        click.echo(f"\nMean of {len(scores)} rounds: {sum(scores) / len(scores):.1f} points.")
