"""Grading large files in other processes, so that a site can answer while they are graded.

A thread that parses a large table holds Python's global interpreter lock for long stretches. Every request
would wait for it many times over, and one student's huge file could make another student's upload late.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

from gissa.errors import JudgeError
from gissa.files import KIB
from gissa.problem import Problem
from gissa.result import Mark, StoredRun
from gissa.sandbox.system import count_cores, lower_priority
from gissa.submission import Submission
from gissa_tools.contest.history import Marks
from gissa_tools.contest.judging import OpenProblem, judge_error_mark

_MAX_BYTES_IN_THREAD = 32 * KIB  # A smaller file is graded sooner than it could be sent.
_MAX_PROCESSES = 4  # Each holds the keys in memory.

ProblemOpener = Callable[[], Problem[Any]]  # It must be fit for pickling.


class GradingProcesses:
    """The processes start when they are first needed."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()

    def wrap(self, key: str, problem: Problem[Any], opener: ProblemOpener) -> OpenProblem:
        """Return an open problem that grades its large files here."""
        return GradedApart(key, problem, opener, self)

    def score(self, problem: "GradedApart", submission: Submission, run: StoredRun | None) -> Marks | Mark:
        with self._lock:
            pool = self._pool = self._pool or ProcessPoolExecutor(
                min(max(1, count_cores() // 2), _MAX_PROCESSES),
                multiprocessing.get_context("spawn"),
                initializer=_end_with_parent,
            )
        try:
            arguments = (problem.key, problem.mark_fingerprint, problem.opener, submission, run)
            return pool.submit(_score_here, *arguments).result()
        except Exception as error:
            if isinstance(error, BrokenExecutor) and self._pool is pool:  # It ran out of memory, say.
                self._pool = None
            return judge_error_mark(error)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)


class GradedApart(OpenProblem):
    """An open problem whose large files are graded by other processes, which open it for themselves."""

    def __init__(
        self, key: str, problem: Problem[Any], opener: ProblemOpener, processes: GradingProcesses
    ) -> None:
        super().__init__(key, problem)
        self.opener = opener
        self._processes = processes

    def score(self, submission: Submission, run: StoredRun | None) -> Marks | Mark:
        files = run.outputs if run else submission.files
        if sum(map(len, files.values())) <= _MAX_BYTES_IN_THREAD:
            return super().score(submission, run)
        return self._processes.score(self, submission, run)


# The rest runs in a grading process.

_open_here: dict[str, OpenProblem] = {}  # By key.


def _end_with_parent() -> None:
    """If the parent is killed, nothing else would end this process."""

    def wait_and_exit() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(0)

    os.setsid()  # Ctrl-C then reaches only the parent.
    lower_priority(os.getpid())
    threading.Thread(target=wait_and_exit, daemon=True).start()


def _score_here(
    key: str, fingerprint: str, opener: ProblemOpener, submission: Submission, run: StoredRun | None
) -> Marks | Mark:
    if key in _open_here and _open_here[key].mark_fingerprint != fingerprint:
        _open_here.pop(key).problem.__exit__()
    if key not in _open_here:
        _open_here[key] = OpenProblem(key, opener())
    if _open_here[key].mark_fingerprint != fingerprint:  # The mark would be stored as that of the old key.
        raise JudgeError("the problem is being edited.")
    return _open_here[key].score(submission, run)
