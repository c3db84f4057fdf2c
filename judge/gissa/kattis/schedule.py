"""Running cases side by side, with the result that running them one by one would give.

`Workers` runs a fixed number of jobs at once, the most urgent first. A `Schedule` gives it a job for every
case, and then collects the results in the package's order. Three things save time:

- A case that a rejection before it would make needless is *speculative*. It runs only on an idle worker.
- A case that is linked into several groups is run once.
- A run also serves under another time limit, if it shows what would happen there.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from gissa.errors import JudgeError
from gissa.kattis.execute import TEAM_MESSAGE, CaseRunner
from gissa.kattis.format.testdata import Case, Group, cases_in
from gissa.kattis.judgement import CaseResult, GroupResult, grade_group, score_case
from gissa.kattis.wall_limit import enforce_wall_limit
from gissa.programs.program import Limits
from gissa.render.terminal import Progress, ignore_progress

Item = TypeVar("Item")
Value = TypeVar("Value")
_MAX_SUBMISSIONS_AT_ONCE = 64  # Each has a thread, which only waits for the workers.


class Urgency(IntEnum):
    NEEDED = 0
    DEFERRED = 1  # For a build, which may gain from a header that is being precompiled meanwhile.
    SPECULATIVE = 2


class Workers:
    """A thread pool with priorities. No job may wait for another, which might be queued behind it."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._lock = threading.Lock()
        self._is_closed = False
        self._queues: list[OrderedDict[Future[Any], Callable[[], Any]]] = [OrderedDict() for _ in Urgency]

    def submit(self, job: Callable[[], Value], urgency: Urgency = Urgency.NEEDED) -> Future[Value]:
        future: Future[Value] = Future()
        with self._lock:
            if self._is_closed:
                raise JudgeError("the judge is closed.")
            self._queues[urgency][future] = job
            # Each job adds one turn on a thread. Which job gets that turn is decided when it comes.
            self._threads.submit(self._run_most_urgent)
        return future

    def promote(self, future: Future[Any]) -> None:
        """If this job is speculative and has not started, mark it as needed."""
        with self._lock:
            if job := self._queues[Urgency.SPECULATIVE].pop(future, None):
                self._queues[Urgency.NEEDED][future] = job

    def _run_most_urgent(self) -> None:
        with self._lock:
            queue = next(queue for queue in self._queues if queue)
            future, job = queue.popitem(last=False)
        if self._is_closed:
            future.cancel()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)

    def close(self) -> None:
        """Cancel the jobs that have not started, and wait for those that have."""
        with self._lock:
            self._is_closed = True
        self._threads.shutdown()


class CaseRun:
    """One run of a submission, which serves every case with the same files and arguments."""

    future: Future[CaseResult]  # `Schedule` sets this when it queues the run.

    def __init__(self, case: Case, limits: Limits) -> None:
        self.case = case  # The transcript and the copy of the feedback are named after this case.
        self.limits = limits
        self.stop_seconds = limits.cpu_seconds  # The CPU time after which the program is really stopped.
        self.wanted_by: dict[str, Case] = {}  # The run is cancelled when the last of these is skipped.

    def is_reusable_for(self, limits: Limits) -> bool:
        """True if this run shows what would happen under `limits`, so the case need not run again."""
        if self.future.cancelled():
            return False
        if limits == self.limits:
            return True
        old_seconds = self.limits.cpu_seconds
        only_time_differs = self.limits == replace(
            limits, cpu_seconds=old_seconds, cpu_origin=self.limits.cpu_origin
        )
        if not only_time_differs or not self.future.done() or self.future.exception():
            return False
        result = self.future.result()
        if result.verdict == "TLE":  # With more time than it got, the program might have finished.
            return limits.cpu_seconds <= max(old_seconds, result.cpu_seconds)
        # Under a shorter limit, a program that waited for long might have been stopped for idling.
        idle_seconds = result.wall_seconds - result.cpu_seconds
        return limits.cpu_seconds >= min(old_seconds, idle_seconds)

    def result_under(self, limits: Limits) -> CaseResult:
        """Wait for the run, and return what it would have got under `limits`."""
        result = self.future.result()
        if limits.cpu_seconds < min(result.cpu_seconds, self.stop_seconds):
            message = f"The program used more than {limits.cpu_seconds:g} s of CPU."
            return replace(result, verdict="TLE", message=message)
        return result


class _PlannedCase(NamedTuple):
    case: Case
    urgency: Urgency
    group: Group
    index_in_group: int


class Schedule:
    """Judges one submission on one tree of cases, under one set of limits."""

    def __init__(
        self,
        runner: CaseRunner,
        workers: Workers,
        history: dict[Case, list[CaseRun]],
        limits: Limits,
        stop_seconds: float,
        progress: Progress,
    ) -> None:
        """`history` holds the submission's earlier runs, and receives the new ones.

        If `stop_seconds` is above the time limit, a program is stopped only after that much CPU time, to show
        how slow it really is. Once one run has been stopped there, the rest are stopped at the limit.
        """
        self._runner = runner
        self._workers = workers
        self._history = history
        self._limits = limits
        self._stop_seconds = stop_seconds
        self._progress = progress
        self._has_scores = runner.validators.package.scoring
        self._lock = threading.Lock()
        self._runs: dict[str, CaseRun] = {}
        self._group_results: dict[str, GroupResult] = {}
        self._cases_done = 0

    def run(self, root: Group) -> GroupResult:
        """Judge the tree. Speculative cases that have started may still be running when this returns."""
        try:
            plan = list(_in_starting_order(root, is_needed=True))
            for planned in plan:
                self._start(planned.case, planned.urgency)
            self._progress(0, len(self._runs))
            # A callback may cancel runs, so we add none until every run knows all the cases that want it.
            for planned in plan:
                self._runs[planned.case.name].future.add_done_callback(partial(self._after_case, planned))
            return self._collect(root)
        finally:
            with self._lock:
                self._progress = ignore_progress
            self._skip(root.items)

    def _start(self, case: Case, urgency: Urgency) -> None:
        """Queue a run for the case, unless it can share one that is already queued or done."""
        runs = self._history.setdefault(case.run_key(), [])
        reusable = [run for run in runs if run.is_reusable_for(self._limits)]
        if reusable:
            run = reusable[0]
            if urgency == Urgency.NEEDED:
                self._workers.promote(run.future)
        else:
            run = CaseRun(case, self._limits)
            run.future = self._workers.submit(partial(self._execute, run), urgency)
            runs.append(run)
        run.wanted_by[case.name] = case
        self._runs[case.name] = run

    def _execute(self, run: CaseRun) -> CaseResult:
        run.stop_seconds = max(run.stop_seconds, self._stop_seconds)
        result = self._runner.run(run.case, run.limits, run.stop_seconds)
        if result.verdict == "TLE":
            self._stop_seconds = self._limits.cpu_seconds
        return result

    def _after_case(self, planned: _PlannedCase, future: Future[CaseResult]) -> None:
        """Count the case, and skip or promote what follows it before its worker takes another job."""
        with self._lock:
            self._cases_done += 1
            self._progress(self._cases_done, len(self._runs))
        case, group = planned.case, planned.group
        was_skipped = case.name not in self._runs[case.name].wanted_by
        if not group.stops_at or was_skipped or future.cancelled() or future.exception():
            return
        rest = group.items[planned.index_in_group + 1 :]
        if self._case_result(case).verdict in group.stops_at:
            self._skip(rest)
        elif rest and isinstance(rest[0], Case) and not group.requires:
            self._workers.promote(self._runs[rest[0].name].future)

    def _skip(self, items: Sequence[Case | Group]) -> None:
        """Cancel the runs that only these items want. A run that has started goes on to its end."""
        for case in cases_in(items):
            if run := self._runs.get(case.name):
                with self._lock:
                    run.wanted_by.pop(case.name, None)
                    other_cases = list(run.wanted_by.values())
                if other_cases:  # The run should not be named after a case that is skipped.
                    run.case = other_cases[0]
                else:
                    run.future.cancel()

    def _collect(self, group: Group) -> GroupResult:
        """Wait for the group's items in order, until one of them stops the group."""
        for name in group.requires:
            required = self._group_results.get(name)
            if required and required.verdict != "AC":
                self._skip(group.items)
                return GroupResult(
                    name=group.name,
                    verdict=required.verdict,
                    score=0.0,
                    max_score=group.best_score,
                    skipped=len(list(group.cases())),
                    blocked_by=name,
                )
        results: list[CaseResult | GroupResult] = []
        for item in group.items:
            if isinstance(item, Group):
                self._group_results[item.name] = self._collect(item)
                results.append(self._group_results[item.name])
            else:
                self._workers.promote(self._runs[item.name].future)
                results.append(self._case_result(item))
            if results[-1].verdict in group.stops_at:
                break
        rest = group.items[len(results) :]
        self._skip(rest)
        skipped = len(list(cases_in(rest)))
        return grade_group(group, results, skipped, self._has_scores, self._runner.validators.run_grader)

    def _case_result(self, case: Case) -> CaseResult:
        """Wait for the case's run, and add what is the case's own: its name, its score and its hint."""
        result = self._runs[case.name].result_under(self._limits)
        if self._runner.enforces_wall_limit:
            result = enforce_wall_limit(result, self._limits)
        result = score_case(result, case.scoring, self._has_scores)
        message = result.message
        if case.hint and result.verdict not in ("AC", "JE"):
            message += f"\nHint: {case.hint}"
        team_message = result.feedback.get(TEAM_MESSAGE, "").strip()
        return replace(result, name=case.name, message=message, team_message=team_message)


def _in_starting_order(group: Group, is_needed: bool) -> Iterator[_PlannedCase]:
    """Yield every case. It is needed if no verdict of another case can cause it to be skipped.

    Where the order does not matter, the last case comes first, since packages put their largest cases last.
    """
    items = list(enumerate(group.items))
    if not group.stops_at:
        items.reverse()
    is_needed = is_needed and not group.requires
    for index, item in items:
        if isinstance(item, Group):
            yield from _in_starting_order(item, is_needed)
        else:
            yield _PlannedCase(item, Urgency.NEEDED if is_needed else Urgency.SPECULATIVE, group, index)
        if group.stops_at:
            is_needed = False


def judge_concurrently(
    judge: Callable[[Item, Progress], Value], items: Sequence[Item], progress: Progress
) -> list[Value]:
    """Call `judge` for all items at once, so that their cases share the workers, and add up the progress."""
    done_counts = [0] * len(items)
    totals = [0] * len(items)
    lock = threading.Lock()

    def count(index: int, done: int, total: int) -> None:
        with lock:
            done_counts[index] = done
            totals[index] = total
            progress(sum(done_counts), sum(totals))

    threads = ThreadPoolExecutor(_MAX_SUBMISSIONS_AT_ONCE)
    try:
        return list(threads.map(judge, items, [partial(count, index) for index in range(len(items))]))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # Closing the judge ends the threads that remain.
