"""The player's end of the protocol, in word numbers, with guesses sent ahead in blocks."""

from __future__ import annotations

import os
import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

# A reply is the sum of these bits. A line that is no reply (YES, NO) ends the round.
HOTTER_THAN_PREVIOUS = 1
HOTTER_THAN_BEST = 2
ROUND_OVER = 4

# A block and its replies fit in a 64 KiB pipe, so neither side can block the other while writing.
LARGEST_BLOCK = 1000


MEANINGS: dict[bytes, int] = {}


def meaning(line: bytes) -> int:
    """Remembered in MEANINGS, which is several times quicker than functools' cache under PyPy."""
    tokens = line.split()
    bits = zip(tokens, (HOTTER_THAN_PREVIOUS, HOTTER_THAN_BEST))
    MEANINGS[line] = sum(bit for token, bit in bits if token == b"hotter") if tokens[1:] else ROUND_OVER
    return MEANINGS[line]


class Link:
    """Speaks bytes, so the locale does not matter. The simulator passes its own `read`, `write` and `clock`.

    Guesses that are still unanswered when a round ends stay in `ahead`: they open the next round.
    """

    def __init__(
        self,
        words: list[bytes],
        read: Callable[[], bytes] = lambda: os.read(0, 65536),
        write: Callable[[bytes], object] = lambda data: os.write(1, data),
        clock: Callable[[], float] = time.process_time,
    ) -> None:
        self.words = words
        self.number = {word: number for number, word in enumerate(words)}
        self.read = read
        self.write = write
        self.clock = clock
        self.lines: list[bytes] = []
        self.partial = b""
        self.ahead: list[int] = []
        self.target = -1  # until a round ends
        self.found = False
        self.rounds = self.left = int(self.line())

    def receive(self) -> None:
        data = self.read()
        if not data:
            sys.exit()
        *lines, self.partial = (self.partial + data.replace(b"\r", b"")).split(b"\n")
        self.lines += filter(None, lines)

    def line(self) -> bytes:
        while not self.lines:
            self.receive()
        return self.lines.pop(0).strip()

    def begin(self) -> int:
        """Start a round and return its start word. `left` then counts this round too."""
        self.target = -1
        return self.number.get(self.line(), 0)

    def room(self) -> int:
        """How many guesses may be in flight. Each round uses at least one, so none outlives the game."""
        return min(self.left, LARGEST_BLOCK)

    def ask(self, guesses: list[int]) -> list[int]:
        """Send `guesses` and return the replies to all in `ahead` and them, up to the end of the round.

        When the round ends, `target` is the guess that ended it, and `found` tells if it was right.
        """
        if guesses:
            self.write(b"\n".join([self.words[guess] for guess in guesses]) + b"\n")
        sent = self.ahead + guesses
        replies: list[int] = []
        while len(replies) < len(sent) and ROUND_OVER not in replies:
            if len(self.lines) == len(replies):
                self.receive()
            lines = self.lines[: len(sent)]
            replies = [MEANINGS[line] if line in MEANINGS else meaning(line) for line in lines]
        used = len(sent)
        if ROUND_OVER in replies:
            used = replies.index(ROUND_OVER) + 1
            del replies[used - 1 :]
            self.target = sent[used - 1]
            self.found = b"YES" in self.lines[used - 1]
            self.left -= 1
        del self.lines[:used]
        self.ahead = sent[used:]
        return replies

    def recite(self, order: Iterable[int]) -> None:
        """Guess in the given order, one word at a time, until the round ends."""
        for guess in order:
            if self.target >= 0:
                return
            self.ask([guess])
