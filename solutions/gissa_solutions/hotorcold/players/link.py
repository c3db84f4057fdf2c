"""The player's end of the protocol: it sends guesses to the friend and reads his replies.

The friend sends the number of rounds, and opens each round with a start word. He answers a wrong guess with a
line such as "hotter colder", which compares it with the previous guess and then with the best so far. "YES"
ends a round, and so does "NO" after too many guesses.

The players never see that text. To them a word is its index in the vocabulary, and a reply is two bytes: the
first letters of its two words, such as b"hc". The replies to several guesses are joined.

Waiting for each reply costs CPU time, so a player may send a *burst* of guesses at once. Guesses that are
sent but not yet answered are *in flight*. If the round ends first, they open the next round.
"""

from __future__ import annotations

import os
import sys
import time
from select import select
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

HOTTER = ord("h")
# "h" and "c" occur only as the first letters of "hotter" and "colder", so we can delete all other bytes.
_BYTES_TO_DELETE = bytes(set(range(256)) - set(b"hc"))
_REPLY_BYTES = len("hotter colder\n")
# Each read asks for this much more than the replies need, to cover a start word.
_EXTRA_READ_BYTES = 256
# A burst of this size and its replies fit in a 64 KiB pipe, so neither side can block the other by writing.
_MAX_BURST_SIZE = 1000

# The player estimates how long the friend takes for one reply, so that it can sleep while replies pile up.
_MIN_SLEEP_SECONDS = 1e-5
# After a sleep that was too short, the estimate rises by this factor and this step. Otherwise it falls by the
# same factor, so it settles at the median, and a friend who is slow only now and then does not raise it.
_ESTIMATE_FACTOR = 1.05
_ESTIMATE_STEP_SECONDS = 1e-7


def _waiting_time() -> float:
    return time.monotonic() - time.process_time()


class Link:
    """The connection to the friend. It works in bytes, so the locale does not matter.

    `clock` counts the player's CPU time, and `waiting_clock` the rest of the wall time, in which the friend
    or some other program runs. The simulator passes its own pipes and clocks.
    """

    def __init__(
        self,
        words: list[bytes],
        read: Callable[[int], bytes] = lambda size: os.read(0, size),
        write: Callable[[bytes], object] = lambda data: os.write(1, data),
        clock: Callable[[], float] = time.process_time,
        waiting_clock: Callable[[], float] = _waiting_time,
    ) -> None:
        self.words = words
        self.word_indices = {word: index for index, word in enumerate(words)}
        self.read = read
        self.write = write
        self.clock = clock
        self.waiting_clock = waiting_clock
        # The friend may have been starting up on our core for as long as we have, which no clock has seen.
        self.waiting_origin = waiting_clock() - clock()
        self.guesses_sent = 0
        self.unparsed = b""
        self.seconds_per_reply = 0.0
        self.in_flight: list[int] = []
        self.round_is_over = False
        # Once a round is over, `target` is the guess that ended it, which is right if `target_was_found`.
        self.target = -1
        self.target_was_found = False
        self.rounds = int(self._read_line())
        self.rounds_left = self.rounds  # This includes the round that is being played.

    def seconds_waited(self) -> float:
        """The wall time of this game so far, less the player's CPU time."""
        return self.waiting_clock() - self.waiting_origin

    def start_round(self) -> int:
        """Start the next round, and return its start word."""
        self.round_is_over = False
        return self.word_indices.get(self._read_line(), 0)

    def max_in_flight(self) -> int:
        """The most guesses that may be in flight, so that none is left over when the game ends.

        Each round that is left will use up at least one.
        """
        return min(self.rounds_left, _MAX_BURST_SIZE)

    def ask(self, guesses: list[int]) -> bytes:
        """Send `guesses`, and return the replies to the guesses in flight and then to these.

        If the round ends, only the replies to the wrong guesses before its end are returned.
        """
        if guesses:
            self.write(b"\n".join([self.words[guess] for guess in guesses]) + b"\n")
            self.guesses_sent += len(guesses)
        sent = self.in_flight + guesses
        replies, ending = self._read_replies(len(sent))
        wrong_count = len(replies) // 2
        if ending:
            self.round_is_over = True
            self.target = sent[wrong_count]
            self.target_was_found = ending == b"YES"
            self.rounds_left -= 1
        self.in_flight = sent[wrong_count + 1 :]
        return replies

    def ask_in_bursts(self, guesses: list[int], burst_size: Callable[[int], int]) -> bytes:
        """Like `ask`, but send the guesses a burst at a time, and no more once the round is over.

        `burst_size` is given the number of guesses sent so far, and returns how many to send next.
        """
        replies = [self.ask([])] if self.in_flight else []
        sent_count = 0
        while sent_count < len(guesses) and not self.round_is_over:
            size = min(burst_size(sent_count), self.max_in_flight())
            replies.append(self.ask(guesses[sent_count : sent_count + size]))
            sent_count += size
        return b"".join(replies)

    def ask_one_by_one(self, guesses: Iterable[int]) -> None:
        """Send one guess at a time until the round is over, and ignore the replies."""
        for guess in guesses:
            if self.round_is_over:
                return
            self.ask([guess])

    def _receive(self, line_count: int) -> None:
        # Under PyPy a read costs time for each byte that is asked for, so we ask for little.
        data = self.read(_REPLY_BYTES * line_count + _EXTRA_READ_BYTES)
        if not data:
            sys.exit()
        self.unparsed += data

    def _read_line(self) -> bytes:
        while b"\n" not in self.unparsed.lstrip():
            self._receive(1)
        line, self.unparsed = self.unparsed.lstrip().split(b"\n", 1)
        return line.strip()

    def _read_replies(self, count: int) -> tuple[bytes, bytes]:
        """Return the next `count` replies and b"", or fewer replies and the b"YES" or b"NO" that follows."""
        read_count = 0
        while True:
            replies, ending, missing_count = self._parse_replies(count)
            if not missing_count:
                break
            # A judge that flushes each reply would wake us once for every line, which costs CPU time.
            # Sleeping until all replies have probably arrived costs none.
            sleep_seconds = missing_count * self.seconds_per_reply
            if missing_count > 2 and sleep_seconds > _MIN_SLEEP_SECONDS:
                # Unlike `time.sleep`, this counts as the friend's time under the judge's --slowdown.
                select([], [], [], sleep_seconds)
            self._receive(missing_count)
            read_count += 1

        if read_count > 1:
            self.seconds_per_reply = _ESTIMATE_FACTOR * self.seconds_per_reply + _ESTIMATE_STEP_SECONDS
        elif read_count == 1:
            self.seconds_per_reply /= _ESTIMATE_FACTOR
        return replies, ending

    def _parse_replies(self, count: int) -> tuple[bytes, bytes, int]:
        """Return the replies, the b"YES" or b"NO" after them if any, and how many are still to arrive.

        The returned text is removed from `unparsed`. While any reply is missing, nothing is removed.
        """
        text = self.unparsed
        # Usually the text is exactly `count` regular lines, in which every 7th byte is a first letter.
        if len(text) == _REPLY_BYTES * count:
            replies = text[:: _REPLY_BYTES // 2]
            if replies.count(b"h") + replies.count(b"c") == 2 * count:
                self.unparsed = b""
                return replies, b"", 0

        lines, ending, rest = text.partition(b"YES")
        if b"NO" in lines:
            lines, ending, rest = text.partition(b"NO")
        replies = lines.translate(None, _BYTES_TO_DELETE)
        if len(replies) >= 2 * count:
            if ending or len(replies) > 2 * count:
                # The input is ahead of our guesses, as when a transcript is read from a file.
                surplus = lines.replace(b"c", b"h").split(b"h", 2 * count)[-1]
                rest = text[len(lines) - len(surplus) :]
            self.unparsed = rest
            return replies[: 2 * count], b"", 0
        if ending:
            self.unparsed = rest
            return replies, ending, 0
        return b"", b"", count - len(replies) // 2
