"""Judging several submissions at once, under one count of progress."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from gissa.render.terminal import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_AT_ONCE = 64  # each only waits for the judge's workers


def together(
    judge: Callable[[Item, Progress], Result], items: Sequence[Item], progress: Progress
) -> list[Result]:
    counts, lock = [(0, 0)] * len(items), threading.Lock()

    def count(index: int, done: int, total: int) -> None:
        with lock:
            counts[index] = done, total
            progress(sum(done for done, _ in counts), sum(total for _, total in counts))

    threads = ThreadPoolExecutor(_MOST_AT_ONCE)
    try:
        return list(threads.map(judge, items, [partial(count, index) for index in range(len(items))]))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # closing the judge ends those that remain
