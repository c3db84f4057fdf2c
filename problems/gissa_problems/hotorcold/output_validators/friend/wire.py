"""The friend's ends of the two pipes: guesses come in as tokens, and replies go out without blocking.

A player may write a long run of guesses before it reads any reply. If the friend then blocked on a full pipe,
each would wait for the other for ever. So replies that do not fit wait in a buffer, `unsent`.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from select import select

STDIN = 0
STDOUT = 1

_READ_BYTES = 1 << 16
_MAX_TOKEN_BYTES = 1 << 10
# The friend stops reading guesses while this much is unsent, which is over a million replies.
_MAX_UNSENT_BYTES = 1 << 24
_WHITE_SPACE = b"\n\r\t\v\f "


def send(unsent: bytearray) -> None:
    """Write as much as the pipe has room for, and remove that from `unsent`."""
    try:
        written = os.write(STDOUT, unsent)
        del unsent[:written]
    except BlockingIOError:
        pass
    except BrokenPipeError:
        # The player has stopped reading, but the guesses that it wrote still count.
        unsent.clear()


def send_all(unsent: bytearray) -> None:
    """Wait until everything is written. This is safe only once the player has closed its output."""
    while unsent:
        select([], [STDOUT], [])
        send(unsent)


def read_tokens(unsent: bytearray) -> Iterator[list[bytes]]:
    """Yield the player's tokens, in one list for each read. While waiting for them, keep sending `unsent`."""
    partial_token = b""
    while True:
        if unsent:
            send(unsent)
        while unsent:
            inputs = [STDIN] if len(unsent) < _MAX_UNSENT_BYTES else []
            readable, _, _ = select(inputs, [STDOUT], [])
            if readable:
                break
            send(unsent)

        data = os.read(STDIN, _READ_BYTES)
        tokens = (partial_token + data).split()
        if not data:
            yield tokens
            return
        # A read can end inside a token, which the next read then completes. But a token that is already too
        # long is passed on, so that it is rejected.
        is_complete = data[-1] in _WHITE_SPACE or len(tokens[-1]) > _MAX_TOKEN_BYTES
        partial_token = b"" if is_complete else tokens.pop()
        yield tokens
