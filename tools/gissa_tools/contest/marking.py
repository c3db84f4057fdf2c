"""Marking many submissions side by side, each only once."""

import hashlib
import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, Literal, NamedTuple, Self

from msgspec.structs import replace

from gissa.errors import UserError
from gissa.files import display_name
from gissa.problem import Problem
from gissa.render.terminal import shortened
from gissa.result import INVALID, Mark
from gissa.submission import Submission
from gissa_tools.contest.ledger import Ledger, Marks

JUDGE_ERROR = "JE"
_LONGEST_REASON = 200
_POLL_SECONDS = 0.5
_RETRY_SECONDS = 300  # how long a run that goes on and on leaves a judge error alone


class Job(NamedTuple):
    recipe: str
    task: Problem[Any]
    load: Callable[[], Submission]


def recipe_of(fingerprint: str, name: str, content: object) -> str:
    """All that a mark depends on. The name is in it, since messages quote it and a program can read it."""
    return hashlib.sha256(ascii((fingerprint, name, content)).encode()).hexdigest()


def _short(text: str) -> str:
    return shortened(display_name(text), _LONGEST_REASON)


def _tidy(mark: Mark) -> Mark:
    figures = {column: value for column, value in mark.figures.items() if math.isfinite(value)}
    standing = mark.standing if mark.standing is not None and math.isfinite(mark.standing) else None
    reason, detail = _short(mark.reason), _short(mark.detail)
    return replace(mark, standing=standing, figures=figures, reason=reason, detail=detail)


def refusal(task: Problem[Any], reason: str) -> Mark:
    return Mark(verdict=INVALID, score=task.min_score, reason=_short(reason))


def _mark(task: Problem[Any], source: Submission) -> Marks | Mark:
    """A lone mark is not to be kept: it is a refusal, or a failure of the judge on this submission alone."""
    try:
        try:
            task.require_suitable(source)
        except UserError as error:
            return refusal(task, str(error))
        result = task.judge(source)
        marks = Marks(_tidy(result.to_mark(final=False)), _tidy(result.to_mark(final=True)))
    except Exception as error:
        return Mark(verdict=JUDGE_ERROR, reason="The judge failed.", detail=_short(str(error) or repr(error)))
    # A failure on the private part alone must change nothing that the class sees.
    return marks.public if marks.public.verdict == JUDGE_ERROR else marks


class Marker:
    """Only the caller's thread touches the ledger, so nothing that an interruption cuts short is kept."""

    def __init__(self, ledger: Ledger, jobs: int, final: bool) -> None:
        self._ledger, self._jobs, self._final = ledger, jobs, final
        self._running: dict[Future[Marks | Mark], str] = {}
        self._unkept: dict[str, tuple[Mark, float]] = {}  # by recipe, with the time
        self.done: dict[str, Literal["judged", "refused"]] = {}  # by recipe, what this run has done

    def __enter__(self) -> Self:
        self._threads = ThreadPoolExecutor(self._jobs)
        since = time.monotonic() - _RETRY_SECONDS
        self._unkept = {recipe: unkept for recipe, unkept in self._unkept.items() if unkept[1] > since}
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)  # what runs ends with its task
        self._running.clear()

    def marks(self, recipe: str) -> Marks | None:
        """None if it is yet to be judged, as it is after a judge error in an earlier run."""
        if recipe in self._unkept:
            mark, _ = self._unkept[recipe]
            return Marks(mark, mark)
        marks = self._ledger.marks(recipe)
        failed = self._final and marks and marks.final.verdict == JUDGE_ERROR
        return None if failed and recipe not in self.done else marks

    def _collect(self) -> None:
        earned = {}
        for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
            recipe, marks = self._running.pop(future), future.result()
            if isinstance(marks, Marks):
                earned[recipe] = marks
            else:
                self._unkept[recipe] = marks, time.monotonic()
            refused = isinstance(marks, Mark) and marks.verdict == INVALID
            self.done[recipe] = "refused" if refused else "judged"
        if earned:
            self._ledger.keep_marks(earned)

    def work(self, jobs: Iterable[Job], progress: Callable[[int], None], seconds: float = math.inf) -> None:
        """Mark those that have no mark yet. After `seconds`, return, and leave the started ones running."""
        end, pending, taken = time.monotonic() + seconds, iter(jobs), 0
        while time.monotonic() < end:
            # Some wait in line, so that no core does; not all, so that only a few are in memory.
            while len(self._running) < 2 * self._jobs and (job := next(pending, None)):
                taken += 1
                if job.recipe not in self._running.values() and not self.marks(job.recipe):
                    self._running[self._threads.submit(_mark, job.task, job.load())] = job.recipe
            progress(max(0, taken - len(self._running)))
            if not self._running:
                return
            self._collect()
