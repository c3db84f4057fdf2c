"""The pipes between a program and its validator: direct, or through a tap that records the conversation."""

import fcntl
import os
import select
import sys
from collections import deque
from contextlib import suppress
from typing import BinaryIO

PIPE_BYTES = 1 << 20
_LINES_KEPT, _BYTES_KEPT_OF_A_LINE = 10, 400
_LONGEST_TRANSCRIPT = 256 << 20


def big_pipe() -> tuple[int, int]:
    reader, writer = os.pipe()
    if sys.platform == "linux":
        with suppress(PermissionError):  # this user's pipes have used up their share
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return reader, writer


def _has_data(fd: int) -> bool:
    return bool(select.select([fd], [], [], 0)[0])


class Recorder:
    """The conversation in the .interaction format: `<` marks the validator's lines, `>` the program's."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self._unfinished = {b"<": b"", b">": b""}
        self._last: deque[bytes] = deque(maxlen=_LINES_KEPT)

    def add(self, mark: bytes, data: bytes) -> None:
        *lines, rest = (self._unfinished[mark] + data).split(b"\n")
        self._unfinished[mark] = rest[:PIPE_BYTES]
        self._last.extend(mark + line[:_BYTES_KEPT_OF_A_LINE] for line in lines[-_LINES_KEPT:])
        if lines and self._file and self._file.tell() < _LONGEST_TRANSCRIPT:
            self._file.write(mark + (b"\n" + mark).join(lines) + b"\n")

    def finish(self) -> tuple[bytes, ...]:
        """The last lines."""
        for mark, rest in self._unfinished.items():
            if rest:
                self.add(mark, b"\n")
        return tuple(self._last)


class Wire:
    """One direction, as a single pipe.

    The launcher holds both ends too. So a reader sees the end of its input only when the launcher says so,
    a writer never gets SIGPIPE, and which side ended first is never a race.
    """

    def __init__(self) -> None:
        self.reader, self.writer = big_pipe()
        self._open = {self.reader, self.writer}
        self._unheard = False

    def _close(self, fd: int) -> None:
        if fd in self._open:
            self._open.remove(fd)
            os.close(fd)

    def let_writer_end(self) -> None:
        """From now on, the reader finds out when the writer closes its end."""
        self._close(self.writer)

    def end(self) -> None:
        """The writer is gone: let the reader find out."""
        self.let_writer_end()

    def discard(self) -> None:
        """The reader is gone: keep the writer from blocking."""
        self._unheard = True
        os.set_blocking(self.reader, False)

    def is_empty(self) -> bool:
        return not _has_data(self.reader)

    def waits_for(self) -> tuple[list[int], list[int]]:
        """The descriptors on which `pump` would read and write."""
        return [self.reader] if self._unheard else [], []

    def pump(self) -> bool:
        """Do what can be done without blocking. True if the reader has been sent something new."""
        if self._unheard:
            with suppress(BlockingIOError):
                self._unheard = bool(os.read(self.reader, PIPE_BYTES))
        return False

    def close(self) -> None:
        for fd in list(self._open):
            self._close(fd)


class TappedWire(Wire):
    """One direction, as two pipes with the launcher between them."""

    def __init__(self, recorder: Recorder, mark: bytes) -> None:
        super().__init__()
        self._recorder, self._mark = recorder, mark
        self._outlet = self.writer
        self._inlet, self.writer = os.pipe()
        self._open |= {self._inlet, self.writer}
        os.set_blocking(self._inlet, False)
        os.set_blocking(self._outlet, False)
        self._pending = b""
        self._ending = False

    def end(self) -> None:
        self._ending = True
        self.pump()

    def is_empty(self) -> bool:
        return not self._pending and not _has_data(self._inlet) and super().is_empty()

    def waits_for(self) -> tuple[list[int], list[int]]:
        reads, _ = super().waits_for()
        if self._outlet not in self._open:
            return reads, []
        return (reads, [self._outlet]) if self._pending else ([*reads, self._inlet], [])

    def pump(self) -> bool:
        super().pump()
        if self._outlet not in self._open:
            return False
        sent = 0
        with suppress(BlockingIOError):
            if not self._pending:
                self._pending = os.read(self._inlet, 1 << 16)
                if not self._pending:
                    self._close(self._outlet)
                    return False
                self._recorder.add(self._mark, self._pending)
            sent = os.write(self._outlet, self._pending)
            self._pending = self._pending[sent:]
        if self._ending and not self._pending and not _has_data(self._inlet):
            self._close(self._outlet)
        return sent > 0
