"""Running a tree of cases side by side, with the result that running them one by one would give."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial

from gissa.kattis.format.testdata import Case, Group
from gissa.kattis.judgement import CaseResult, GroupResult
from gissa.kattis.scoring import Grader
from gissa.kattis.workers import Urgency, Workers
from gissa.render.terminal import Progress, ignore_progress


def _queue(group: Group, certain: bool) -> Iterator[tuple[Case, Group, int, bool]]:
    """Each case, its group, its place there, and whether it is run whatever the others get.

    Where order does not matter, last first: packages put their largest cases last.
    """
    places = list(enumerate(group.items))
    for place, item in places if group.stops_at else reversed(places):
        needed = certain and not group.requires and not (group.stops_at and place)
        yield from _queue(item, needed) if isinstance(item, Group) else [(item, group, place, needed)]


class Schedule:
    def __init__(
        self,
        start: Callable[[Case], Future[CaseResult]],
        grader: Grader,
        workers: Workers,
        progress: Progress,
    ) -> None:
        """`start` runs a case, or else returns the run that is under way for the same files."""
        self._start, self._grader, self._workers = start, grader, workers
        self._progress, self._lock = progress, threading.Lock()
        self._jobs: dict[str, Future[Future[CaseResult]]] = {}
        self._graded: dict[str, GroupResult] = {}
        self._done = 0

    def _job(self, case: Case, group: Group, place: int) -> Future[CaseResult]:
        def decide_on_the_rest(run: Future[CaseResult]) -> None:
            """Before this worker takes its next job."""
            if run.exception() or place + 1 == len(group.items):
                return
            if run.result().verdict in group.stops_at:
                self._cancel(group.items[place + 1 :])
            elif not group.requires and (following := self._jobs.get(group.items[place + 1].name)):
                self._workers.need(following)

        run = self._start(case)
        run.add_done_callback(decide_on_the_rest)
        return run

    def _cancel(self, items: Sequence[Case | Group]) -> int:
        cases = list(Group(name="", items=tuple(items)).cases())
        for job in filter(None, (self._jobs.get(case.name) for case in cases)):
            job.cancel()
        return len(cases)

    def _count(self, _: object) -> None:
        with self._lock:
            self._done += 1
            self._progress(self._done, len(self._jobs))

    def _collect(self, group: Group) -> GroupResult:
        for required in filter(None, map(self._graded.get, group.requires)):
            if required.verdict != "AC":
                return self._grader.blocked(group, required, self._cancel(group.items))
        results: list[CaseResult | GroupResult] = []
        for item in group.items:
            if isinstance(item, Group):
                self._graded[item.name] = self._collect(item)
                results.append(self._graded[item.name])
            else:
                self._workers.need(self._jobs[item.name])
                results.append(self._jobs[item.name].result().result())
            if results[-1].verdict in group.stops_at:
                break
        return self._grader.grade(group, results, self._cancel(group.items[len(results) :]))

    def run(self, root: Group) -> GroupResult:
        """Cases started ahead may still be running on return, though nothing needs them."""
        try:
            for case, group, place, needed in _queue(root, True):
                urgency = Urgency.NEEDED if needed else Urgency.SPECULATIVE
                self._jobs[case.name] = self._workers.submit(partial(self._job, case, group, place), urgency)
            self._progress(0, len(self._jobs))
            for job in self._jobs.values():
                job.add_done_callback(self._count)
            return self._collect(root)
        finally:
            with self._lock:
                self._progress = ignore_progress
            self._cancel(root.items)
