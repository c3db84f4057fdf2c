"""The friend, as a Kattis interactive validator. Usage: main.py INPUT ANSWER FEEDBACK_DIR [FLAG...]

In each round the friend draws a target word, and answers the player's guesses until one is right. `rules.py`
has the rules of the game, and `wire.py` the reading and writing. The flags are:

- `points=P`: the points for a perfect case.
- `seed=S`: draw other words.
- `table=FILE`: use another vocabulary and its vectors.
- `reply_time=T`: spend T more microseconds of CPU on each guess, as a slower validator would.
- `record`: write guesses.bin.
- `blocks`: answer guesses that arrived together with one write. Without it, each reply is written as soon as
  it is known, as an ordinary validator would do.

The feedback folder gets score.txt or judgemessage.txt, and also:

- rounds.tsv: the start word, the target and the number of guesses of each finished round.
- guesses.bin: the table row of every guess, as little-endian integers of 2 bytes, or of 4 bytes if the table
  has over 65,536 words.
"""

from __future__ import annotations

import os
import sys
import time
from array import array
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import rules, wire
else:
    # This file runs as a script, from wherever the judge has copied its folder.
    import rules
    import wire

ACCEPTED = 42
WRONG_ANSWER = 43

_MAX_QUOTED_CHARACTERS = 40
_MAX_WORDS_FOR_TWO_BYTES = 1 << 16


class WrongAnswer(Exception):
    """The player broke the protocol. The message says how."""


class Friend:
    """Plays one case against the player on standard input and output. A word is its row in the table."""

    def __init__(self, table: Path, sends_each_reply: bool, reply_seconds: float) -> None:
        # Idle BLAS threads would spin on the player's core. This must be set before numpy is imported.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        import numpy as np

        with np.load(table) as arrays:
            self.words: list[bytes] = arrays["words"].tobytes().split(b"\n")
            self.vectors = arrays["vectors"]
        self.row_of_word = {word: row for row, word in enumerate(self.words)}
        self.sends_each_reply = sends_each_reply
        self.unsent = bytearray()
        os.set_blocking(wire.STDOUT, False)
        self.tokens: Iterator[bytes] = chain.from_iterable(wire.read_tokens(self.unsent))
        if reply_seconds:
            self.tokens = delay_each(self.tokens, reply_seconds)

    def play_case(self, rounds: int, case: int, seed: int | None, feedback: Path, records: bool) -> float:
        """Play all rounds, and return their mean score."""
        starts_and_targets = rules.draw(rules.playable(self.vectors), rounds, case, seed)
        cosines_by_round = rules.similarities(self.vectors, [target for _, target in starts_and_targets])
        guesses_path = feedback / "guesses.bin" if records else os.devnull
        row_type = "H" if len(self.words) <= _MAX_WORDS_FOR_TWO_BYTES else "I"
        total_score = 0.0
        self.send_line(b"%d" % rounds)

        # These files are unbuffered, because a judge may kill the friend at any moment.
        with open(feedback / "rounds.tsv", "wb", 0) as rounds_file, open(
            guesses_path, "wb", 0
        ) as guesses_file:
            for number, (start, target) in enumerate(starts_and_targets, 1):
                guesses = array(row_type)
                try:
                    # A memoryview is much quicker to index than a numpy array.
                    self.play_round(start, target, next(cosines_by_round).data, guesses)
                except WrongAnswer as error:
                    raise WrongAnswer(f"round {number}, guess {len(guesses) + 1}: {error}") from None
                finally:
                    guesses_file.write(guesses)
                rounds_file.write(b"%s\t%s\t%d\n" % (self.words[start], self.words[target], len(guesses)))
                total_score += rules.score(len(guesses))

        extra_token = next(self.tokens, None)
        if extra_token is not None:
            raise WrongAnswer(f"{quote(extra_token)} was sent after round {rounds}, the last one")
        wire.send_all(self.unsent)
        return total_score / rounds

    def play_round(self, start: int, target: int, cosines: memoryview, guesses: array[int]) -> None:
        """Answer guesses until the round ends, and append each to `guesses`.

        `cosines` holds every word's similarity to the target.
        """
        reply_lines = [line.encode() for line in rules.REPLIES]
        # The loop below may run millions of times, and local names are quicker than attributes.
        row_of_word = self.row_of_word
        send_line = self.send_line
        reply = rules.reply

        send_line(self.words[start])
        previous = best = cosines[start]
        guesses_left = rules.MAX_GUESSES
        for token in self.tokens:
            try:
                guess = row_of_word[token]
            except KeyError:
                raise WrongAnswer(self.describe_unknown_word(token)) from None
            guesses.append(guess)
            guesses_left -= 1
            if guess == target:
                send_line(rules.FOUND.encode())
                return
            if not guesses_left:
                send_line(rules.GIVEN_UP.encode())
                return
            similarity = cosines[guess]
            send_line(reply_lines[reply(similarity, previous, best)])
            previous = similarity
            if similarity > best:
                best = similarity
        raise WrongAnswer("the output ended where a guess was expected")

    def send_line(self, line: bytes) -> None:
        self.unsent += line + b"\n"
        if self.sends_each_reply:
            wire.send(self.unsent)

    def describe_unknown_word(self, token: bytes) -> str:
        try:
            lower_case = token.decode().lower().encode()
        except UnicodeDecodeError:
            return f"{quote(token)} is not valid UTF-8"
        hint = f", but {quote(lower_case)} is" if lower_case in self.row_of_word else ""
        return f"{quote(token)} is not in the vocabulary{hint}"


def delay_each(tokens: Iterator[bytes], cpu_seconds: float) -> Iterator[bytes]:
    """Keep the processor busy before passing on each token."""
    for token in tokens:
        # Under a limit on CPU time, Linux moves the process's clock in steps of milliseconds. The thread's
        # clock stays exact.
        done_at = time.thread_time() + cpu_seconds
        while time.thread_time() < done_at:
            pass
        yield token


def quote(token: bytes) -> str:
    text = token.decode(errors="replace")
    if len(text) > _MAX_QUOTED_CHARACTERS:
        text = text[:_MAX_QUOTED_CHARACTERS] + "..."
    return repr(text)


def main(input_file: str, _answer_file: str, feedback_dir: str, *arguments: str) -> int:
    flags = {}
    for argument in arguments:
        name, _, value = argument.partition("=")
        flags[name] = value
    seed = int(flags["seed"]) if "seed" in flags else None
    table = Path(flags.get("table", Path(__file__).with_name("friend.npz")))
    feedback = Path(feedback_dir)
    rounds, case = map(int, Path(input_file).read_bytes().split())

    reply_seconds = float(flags.get("reply_time", 0)) / 1e6
    friend = Friend(table, sends_each_reply="blocks" not in flags, reply_seconds=reply_seconds)
    try:
        mean_score = friend.play_case(rounds, case, seed, feedback, records="record" in flags)
    except WrongAnswer as error:
        (feedback / "judgemessage.txt").write_text(f"{error}\n", encoding="utf-8")
        return WRONG_ANSWER
    points = mean_score * float(flags.get("points", 100)) / 100
    (feedback / "score.txt").write_text(f"{points:.9f}\n")
    return ACCEPTED


if __name__ == "__main__":
    # Everything is written by now, and shutting numpy down in the usual way takes longer than a short case.
    os._exit(main(*sys.argv[1:]))
