"""Progress on stderr: a bar on a terminal, and elsewhere a line now and then."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gissa.render.terminal import printable

Progress = Callable[[int, int], None]  # hears, from any thread, how many of how many steps are done
_BAR = 20
_SECONDS_BETWEEN_LINES = 5


def ignore_progress(done: int, total: int) -> None:
    pass


@contextmanager
def show_progress(label: str, quiet: bool = False, unit: str = "cases") -> Iterator[Progress]:
    live = sys.stderr.isatty() and not quiet
    label, shown = printable(label), time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if live:
            filled = _BAR * done // total
            line = f"[{'#' * filled:.<{_BAR}}] {done}/{total} {label}"[
                : shutil.get_terminal_size().columns - 1
            ]
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif not quiet and done and time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            print(f"{label}: {done} of {total} {unit}", file=sys.stderr)

    try:
        if live:
            print(label[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
        yield show
    finally:
        if live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
