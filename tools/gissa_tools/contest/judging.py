"""The second and third steps, Run and Score, and the queue that attempts wait in for them.

The queue has two lanes. Scoring is quick, so it has threads of its own, and a file of predictions never waits
behind a program. In both lanes the students take turns. Only the caller's thread touches the history, so
nothing that an interruption cuts short is ever stored.
"""

import math
import time
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from gissa.errors import UserError
from gissa.files import display_name
from gissa.fingerprints import fingerprint_of
from gissa.problem import Problem
from gissa.render.terminal import shortened
from gissa.result import INVALID, SCORING_VERSION, Mark, StoredRun
from gissa.submission import Submission
from gissa_tools.contest.history import Attempt, History, Marks, WorkKey
from gissa_tools.contest.machines import (
    ProblemId,
    QueueSnapshot,
    RunAgain,
    RunDurations,
    Runner,
    Runners,
    RunningAttempt,
)
from gissa_tools.contest.request import LeaderboardRequest

JUDGE_ERROR = "JE"
_MAX_REASON_CHARS = 200
_MIN_SCORING_THREADS = 2
_SCORINGS_PER_THREAD = 4  # A few wait in memory, so that no thread waits for the history.
_MAX_RUN_THREADS = 10_000  # Each run has a thread here, even on a worker. They start only when needed.
_SECONDS_BETWEEN_SAVES = 0.2
# After a judge error, the wait for the next try doubles from the first of these to the second.
_FIRST_RETRY_SECONDS = 5
_MAX_RETRY_SECONDS = 300


class OpenProblem:
    """An open problem, on one seed, with the keys under which its runs and marks are stored."""

    def __init__(self, key: str, problem: Problem[Any]) -> None:
        self.key = key
        self.problem = problem

    @cached_property
    def run_fingerprint(self) -> str:
        return self.problem.run_fingerprint()

    @cached_property
    def mark_fingerprint(self) -> str:
        """Reading this raises if the problem is broken."""
        return fingerprint_of(self.problem.fingerprint(), SCORING_VERSION)

    @cached_property
    def id(self) -> ProblemId:
        return ProblemId(self.key, self.run_fingerprint)

    def run_key(self, attempt: Attempt) -> WorkKey:
        return WorkKey(self.key, self.run_fingerprint, attempt.file_name, attempt.identity)

    def mark_key(self, attempt: Attempt) -> WorkKey:
        return WorkKey(self.key, self.mark_fingerprint, attempt.file_name, attempt.identity)

    def score(self, submission: Submission, run: StoredRun | None) -> Marks | Mark:
        return score_submission(self.problem, submission, run)


class Job(NamedTuple):
    """An attempt that needs marks."""

    attempt: Attempt
    problem: OpenProblem

    @property
    def run_key(self) -> WorkKey:
        return self.problem.run_key(self.attempt)

    @property
    def mark_key(self) -> WorkKey:
        return self.problem.mark_key(self.attempt)


class _Start(NamedTuple):
    runner: Runner
    time: float  # In Unix time.


# The two steps. A thread makes each. They return a lone mark if there is nothing to store, because
# the submission does not suit the problem or because the judge failed.


def run_program(job: Job, submission: Submission, runner: Runner) -> StoredRun | Mark | None:
    """Return None if the program must be run again."""
    problem = job.problem.problem
    try:
        if mark := _mark_if_unsuitable(problem, submission):
            return mark
        start = time.monotonic()
        run = runner.run(job.problem.id, job.run_key, problem, submission)
        if run.is_judge_error:
            return _tidy(problem.score(submission, run).to_mark(final=False))
        return replace(run, machine=runner.name, seconds=time.monotonic() - start)
    except RunAgain:
        return None
    except Exception as error:
        return judge_error_mark(error)


def score_submission(problem: Problem[Any], submission: Submission, run: StoredRun | None) -> Marks | Mark:
    try:
        if mark := _mark_if_unsuitable(problem, submission):
            return mark
        result = problem.score(submission, run) if run else problem.judge(submission)
        public = _tidy(result.to_mark(final=False))
        final = _tidy(result.to_mark(final=True))
    except Exception as error:
        return judge_error_mark(error)
    # A failure on the private rows alone must change nothing that the class sees, so that one is stored.
    if public.verdict == JUDGE_ERROR:
        return public
    return Marks(public, final, True, run.machine, run.seconds) if run else Marks(public, final)


def refusal_mark(problem: Problem[Any], reason: str) -> Mark:
    return Mark(verdict=INVALID, score=problem.min_score, reason=_shorten(reason))


def _mark_if_unsuitable(problem: Problem[Any], submission: Submission) -> Mark | None:
    try:
        problem.require_suitable(submission)
    except UserError as error:
        return refusal_mark(problem, str(error))
    return None


def judge_error_mark(error: Exception) -> Mark:
    return Mark(verdict=JUDGE_ERROR, reason="The judge failed.", detail=_shorten(str(error) or repr(error)))


def _shorten(text: str) -> str:
    return shortened(display_name(text), _MAX_REASON_CHARS)


def _tidy(mark: Mark) -> Mark:
    """Make a mark fit for a table and for JSON."""
    return replace(
        mark,
        standing=mark.standing if mark.standing is not None and math.isfinite(mark.standing) else None,
        figures={column: value for column, value in mark.figures.items() if math.isfinite(value)},
        reason=_shorten(mark.reason),
        detail=_shorten(mark.detail),
    )


class JobQueue:
    """Knows each attempt's marks, and works on those that lack them."""

    def __init__(self, history: History, runners: Runners) -> None:
        """The queue closes the `runners` when it ends."""
        self._history = history
        self._runners = runners
        scoring_threads = max(runners.here.slots, _MIN_SCORING_THREADS)
        self._max_scorings = _SCORINGS_PER_THREAD * scoring_threads
        self._run_threads = ThreadPoolExecutor(_MAX_RUN_THREADS)
        self._scorers = ThreadPoolExecutor(scoring_threads)

        self._to_score: deque[Job] = deque()  # A program's job starts here too, in case its run is stored.
        self._to_run: deque[Job] = deque()
        self._running: dict[Future[Any], Job] = {}
        self._scoring: dict[Future[Any], Job] = {}
        self._starts: dict[Future[Any], _Start] = {}
        self._to_run_again: set[WorkKey] = set()  # These have had their turn, so they come first.
        self._durations = RunDurations()
        self._known_to_need_run: set[WorkKey] = set()
        self._turns = count(1)
        self._last_turn: dict[str, int] = {}  # By student.

        self._stored_marks: dict[tuple[str, str], dict[WorkKey, Marks]] = {}  # By problem and fingerprint.
        self._unstored_marks: dict[WorkKey, Mark] = {}
        self._retry_times: dict[WorkKey, float] = {}  # On the monotonic clock.
        self._tries: Counter[WorkKey] = Counter()
        # Finished work waits in these two until it is saved, which a full disk may delay.
        self._unsaved_runs: list[tuple[Job, StoredRun]] = []
        self._unsaved_marks: dict[WorkKey, Marks] = {}
        self.judged: set[WorkKey] = set()  # What this process has given marks to.
        self.refused: set[WorkKey] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A program that still runs ends when its problem is closed."""
        self._run_threads.shutdown(wait=False, cancel_futures=True)
        self._scorers.shutdown(wait=False, cancel_futures=True)
        self._runners.close()

    # The marks.

    def _marks_of_problem(self, key: WorkKey) -> dict[WorkKey, Marks]:
        problem = key.problem, key.fingerprint
        if problem not in self._stored_marks:
            self._stored_marks[problem] = self._history.all_marks(*problem)
            if key.problem not in self._durations:
                for marks in self._stored_marks[problem].values():
                    if marks.run_seconds:
                        self._durations.add(key.problem, marks.run_seconds)
        return self._stored_marks[problem]

    def marks(self, job: Job, final: bool = False) -> Marks | None:
        """Return None if the job is yet to be done. For the `final`, so is one whose private part failed."""
        key = job.mark_key
        marks = self._marks_of_problem(key).get(key)
        if marks is None and key in self._unstored_marks:
            mark = self._unstored_marks[key]
            return Marks(mark, mark)
        if marks and final and marks.final.verdict == JUDGE_ERROR and key not in self.judged:
            return None
        return marks

    def reload_marks(self) -> None:
        """Call this when another connection has changed the history."""
        self._stored_marks.clear()

    def release_judge_errors(self) -> bool:
        """Let the judge errors that have waited long enough be tried again. Return True if there were any."""
        now = time.monotonic()
        due = [key for key, retry_time in self._retry_times.items() if retry_time <= now]
        for key in due:
            del self._retry_times[key]
        return bool(due)

    # The machines.

    def use_problems(self, problems: Sequence[OpenProblem]) -> None:
        """Name the contest's open problems, so that workers can fetch them before any attempt comes."""
        self._runners.use_problems({each.id: each.problem for each in problems})

    def _busy_slots(self) -> Counter[Runner]:
        return Counter(self._starts[future].runner for future in self._running)

    def snapshot(self) -> QueueSnapshot:
        running = tuple(
            RunningAttempt(job.attempt, self._starts[future].runner.name, self._starts[future].time)
            for future, job in self._running.items()
        )
        waiting = tuple(job.attempt for job in self._to_run)
        busy = self._busy_slots()
        machines = (*(each.describe(busy[each]) for each in self._runners.all()), *self._runners.refused())
        slots = sum(machine.slots for machine in machines)
        wait_seconds = self._durations.estimate_wait(running, waiting, slots, time.time())
        return QueueSnapshot(running, waiting, machines, wait_seconds)

    # The order of the jobs.

    def set_jobs(self, jobs: Iterable[Job]) -> None:
        """Replace the waiting jobs. Everyone's first comes before anyone's second, the longest idle first."""
        started = [*self._running.values(), *self._scoring.values(), *(job for job, _ in self._unsaved_runs)]
        taken = {job.mark_key for job in started} | self._unsaved_marks.keys() | self._retry_times.keys()
        running = {job.run_key for job in self._running.values()}
        to_score: list[Job] = []
        to_run: list[Job] = []
        for job in sorted(jobs, key=lambda job: (job.attempt.seen, job.attempt.number)):
            if job.mark_key in taken or (running and job.run_key in running):
                continue
            taken.add(job.mark_key)
            needs_run = self._known_to_need_run and job.run_key in self._known_to_need_run
            (to_run if needs_run else to_score).append(job)
        self._to_score = self._in_turns(to_score)
        self._to_run = self._in_turns(to_run)

    def _in_turns(self, jobs: Iterable[Job]) -> deque[Job]:
        jobs_before: Counter[str] = Counter()
        places = []
        for job in jobs:
            student = job.attempt.student
            if self._to_run_again and job.run_key in self._to_run_again:
                places.append(((-1, 0), job))
                continue
            places.append(((jobs_before[student], self._last_turn.get(student, 0)), job))
            jobs_before[student] += 1
        places.sort(key=lambda place_and_job: place_and_job[0])
        return deque(job for _, job in places)

    def is_using(self, problem: OpenProblem) -> bool:
        started = [*self._running.values(), *self._scoring.values()]
        return any(job.problem is problem for job in started)

    def abandon(self, problem: OpenProblem) -> None:
        """Ignore the work in progress on a problem that is about to be closed."""
        for started in (self._running, self._scoring):
            for future in [future for future, job in started.items() if job.problem is problem]:
                del started[future]
                self._starts.pop(future, None)
        self._to_score.clear()
        self._to_run.clear()

    @property
    def is_busy(self) -> bool:
        can_run = self._to_run and self._runners.may_run
        is_unsaved = self._unsaved_runs or self._unsaved_marks
        return bool(self._to_score or can_run or self._running or self._scoring or is_unsaved)

    # Doing the jobs.

    def work(self, seconds: float) -> bool:
        """Work for about this long, or until all is done. Return True if any job got further."""
        end = time.monotonic() + seconds
        next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
        has_advanced = self._save()
        while self.is_busy and time.monotonic() < end:
            self._start_scoring()
            self._start_runs()
            started = [*self._running, *self._scoring]
            if not started:  # The programs wait for a worker.
                time.sleep(_SECONDS_BETWEEN_SAVES)
            for future in wait(started, _SECONDS_BETWEEN_SAVES, FIRST_COMPLETED).done:
                self._finish(future)
                has_advanced = True
            if self._unsaved_runs or not self._scoring or time.monotonic() > next_save:
                self._save()
                next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
        self._save()
        return has_advanced

    def _start_scoring(self) -> None:
        has_found_programs = False
        while self._to_score and len(self._scoring) < self._max_scorings:
            job = self._to_score[0]
            problem = job.problem.problem
            submission = self._history.submission(job.attempt)
            is_program = problem.is_program(submission)
            run = self._history.run(job.run_key) if is_program else None
            self._to_score.popleft()
            if is_program and not run:
                self._known_to_need_run.add(job.run_key)
                self._to_run.append(job)
                has_found_programs = True
            else:
                self._scoring[self._scorers.submit(job.problem.score, submission, run)] = job
        if has_found_programs:
            self._to_run = self._in_turns(self._to_run)

    def _start_runs(self) -> None:
        """A job that no free machine can take keeps its place, and lets the next one pass."""
        busy = self._busy_slots()
        free = [
            runner for runner in self._runners.all() if runner.is_available and busy[runner] < runner.slots
        ]
        place = 0
        while free and place < len(self._to_run):
            job = self._to_run[place]
            runner = next((each for each in free if each.can_run(job.problem.id, job.run_key)), None)
            if not runner:
                place += 1
                continue
            del self._to_run[place]
            submission = self._history.submission(job.attempt)
            self._last_turn[job.attempt.student] = next(self._turns)
            future = self._run_threads.submit(run_program, job, submission, runner)
            self._running[future] = job
            self._starts[future] = _Start(runner, time.time())
            busy[runner] += 1
            if busy[runner] == runner.slots:
                free.remove(runner)

    def _finish(self, future: Future[StoredRun | Marks | Mark | None]) -> None:
        job = self._running.pop(future, None) or self._scoring.pop(future)
        self._starts.pop(future, None)
        key = job.mark_key
        found = future.result()
        self._to_run_again.discard(job.run_key)
        if found is None:
            self._to_run_again.add(job.run_key)
            self._to_run.appendleft(job)
        elif isinstance(found, StoredRun):
            self._unsaved_runs.append((job, found))
            self._durations.add(job.problem.key, found.seconds)
        elif isinstance(found, Marks):
            self._unsaved_marks[key] = found
            self.judged.add(key)
        elif found.verdict == JUDGE_ERROR:
            delay = min(_FIRST_RETRY_SECONDS * 2 ** self._tries[key], _MAX_RETRY_SECONDS)
            self._tries[key] += 1
            self._unstored_marks[key] = found
            self._retry_times[key] = time.monotonic() + delay
            self.judged.add(key)
        else:
            self._unstored_marks[key] = found
            self.refused.add(key)

    def _save(self) -> bool:
        if not self._unsaved_runs and not self._unsaved_marks:
            return False
        with self._history.transaction():
            for job, run in self._unsaved_runs:
                self._history.keep_run(job.run_key, run)
            for key, marks in self._unsaved_marks.items():
                self._history.keep_marks(key, marks)
        for job, _ in self._unsaved_runs:
            self._known_to_need_run.discard(job.run_key)
            self._to_score.appendleft(job)
        for key, marks in self._unsaved_marks.items():
            self._marks_of_problem(key)[key] = marks
        self._unsaved_runs = []
        self._unsaved_marks = {}
        return True


def open_queue(request: LeaderboardRequest, history: History, runs_programs: bool = True) -> JobQueue:
    """Unless this process `runs_programs`, they are left for another one."""
    if not runs_programs:
        return JobQueue(history, Runners(0))
    if not request.cluster:
        return JobQueue(history, Runners(request.jobs))
    from gissa_tools.contest.cluster.coach import Cluster

    return JobQueue(history, Cluster(request.jobs, request.output, request.host))
