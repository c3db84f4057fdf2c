"""What `gissa leaderboard` does with a contest: one run to the end of the queue, or watching the folder."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import pairwise
from typing import TYPE_CHECKING, NoReturn

import click

from gissa.errors import JudgeError, UserError, describe_os_error
from gissa.files import OutputWriter
from gissa.render.terminal import printable, show_progress
from gissa.result import Report
from gissa_tools.contest.collect import Collector
from gissa_tools.contest.contest import (
    FINAL_PUBLISHED,
    FINAL_SEEN,
    Contest,
    contest_seed,
    is_final_published,
    make_rulings,
)
from gissa_tools.contest.history import History, WrittenRules
from gissa_tools.contest.page import WATCHER_SECONDS, WatcherState, class_page
from gissa_tools.contest.reports import ContestReport, QueueAnnouncer, timestamp
from gissa_tools.contest.request import LeaderboardRequest
from gissa_tools.contest.results import ATTEMPTS_FILE, GRADEBOOK_FILE, PAGE_FILE, ResultsFolder
from gissa_tools.contest.rules import (
    RULES_FILE,
    UnacceptedRules,
    accepted_rules,
    amend_rules,
    can_ask,
    choose_rules,
    describe_changes,
    read_rules,
)
from gissa_tools.contest.standings import Standings

if TYPE_CHECKING:
    from gissa_tools.contest.grading_processes import GradingProcesses

_MIN_SECONDS_BETWEEN_LOOKS = 0.2
_IDLE_SECONDS = 0.1
_MIN_SECONDS_BETWEEN_WRITES = 0.5
_SECONDS_BETWEEN_WRITES_OF_ONE_RUN = 10
_SECONDS_AFTER_FAULT = 1


class FaultReporter:
    """Survives faults that may pass, such as a full disk or a half-saved key, and reports each one once."""

    def __init__(self) -> None:
        self.last = ""

    @contextmanager
    def surviving(self) -> Iterator[None]:
        try:
            yield
        except (UserError, JudgeError, OSError) as error:
            text = describe_os_error(error) if isinstance(error, OSError) else str(error)
            if text != self.last:
                print(printable(f"gissa: {text.rstrip('.')}. Going on."), file=sys.stderr)
            self.last = text
        else:
            self.last = ""


class _ResultsWriter:
    """Keeps the page and the spreadsheets up to date with a contest's standings."""

    def __init__(self, contest: Contest, seconds_between_writes: float) -> None:
        request = contest.request
        self._seconds_between_writes = seconds_between_writes
        self._contest = contest
        inputs = [path for problem in contest.problems.values() for path in problem.input_paths()]
        writer = OutputWriter(request.force, [*request.input_paths, *inputs])
        owns_page = bool(request.publish and request.publish.resolve() == request.folder.resolve())
        self._results = ResultsFolder(request.output, contest.history, writer, request.publish, owns_page)
        self._written: Standings | None = None
        self._last_write = 0.0
        self._next_write = 0.0

    def check(self) -> None:
        self._results.check([PAGE_FILE, GRADEBOOK_FILE, ATTEMPTS_FILE])

    def write(self, watcher: WatcherState) -> None:
        start = time.monotonic()
        standings = self._contest.standings
        try:
            self._results.write({PAGE_FILE: class_page(standings, watcher).encode()})
            if standings is not self._written:
                report = ContestReport(standings, judged=0)
                self._results.write(
                    {GRADEBOOK_FILE: report.gradebook(), ATTEMPTS_FILE: report.attempts_sheet()}
                )
            self._written = standings
        finally:
            self._last_write = time.monotonic()
            self._next_write = self._last_write + max(self._seconds_between_writes, self._last_write - start)

    @property
    def is_due(self) -> bool:
        """An unchanged page is written now and then too, since it shows the time."""
        if self._contest.is_scoring_final:  # Half a final would look like a whole one.
            return False
        now = time.monotonic()
        has_changed = self._contest.standings is not self._written
        return now >= self._next_write and (has_changed or now > self._last_write + WATCHER_SECONDS)


def _begin(contest: Contest, written: WrittenRules, collector: Collector | None) -> None:
    """Collect before anything slow, since an attempt's time is when it is first seen."""
    request = contest.request
    if request.new_seed:
        contest_seed(request, contest.history, written)
    contest.use_rules(written)
    if collector:
        contest.left_out = collector.look(contest.problems, wait=True)
    contest.accept_rules()
    make_rulings(contest.history, request.admit, request.strike, request.rejudge)


def _decide_final(contest: Contest) -> str | None:
    """Return the new value of the setting `final`. Private scores are published only on purpose."""
    request = contest.request
    final: str | None = None if request.reopen else contest.history.setting("final")
    if not request.final and not final:
        return None
    if not request.publish or final == FINAL_PUBLISHED:
        return final or FINAL_SEEN
    deadline = amend_rules(contest.rules, contest.history).last_deadline
    if deadline and time.time() < deadline.timestamp():
        doubt = f"The deadline, {timestamp(deadline.timestamp())}, has not passed"
    elif not request.final:
        doubt = "The contest is final, until --reopen"
    else:
        return FINAL_PUBLISHED
    warning = f"{doubt}, and --publish would show the class its private scores."
    if request.yes or (can_ask() and click.confirm(f"{warning} Publish them?", err=True)):
        return FINAL_PUBLISHED
    raise UserError(f"{warning} Leave --publish out, or add --yes.")


def _recall_changes_of_rules(history: History) -> None:
    for old, new in pairwise(history.all_rules()):
        if changes := describe_changes(old.written, new.written):
            click.echo(f"The rules changed at {timestamp(new.since)}: {changes}.", err=True)


def run_once(request: LeaderboardRequest, history: History) -> ContestReport:
    """If a watcher is at work, programs and the results are left to it, so that a ruling never waits."""
    is_watched = history.is_locked("watching")
    if request.final and is_watched:
        raise UserError("--watch or `gissa serve` is still running; stop it first, or use the site's button.")
    collector = Collector(request.folder, history)
    with Contest(request, history, runs_programs=not is_watched) as contest:
        try:
            written = choose_rules(request.folder, history, request.accept_rules)
        except UnacceptedRules:  # One student's edit must not make the others late.
            contest.use_rules(accepted_rules(history))
            collector.look(contest.problems, wait=True)
            raise
        _begin(contest, written, collector)
        results = _ResultsWriter(contest, _MIN_SECONDS_BETWEEN_WRITES)
        with nullcontext() if is_watched else history.lock("judging"):
            results.check()
            final = _decide_final(contest)
            contest.set_final(final is not None)
            history.keep_final(final)
            _judge_all(contest, None if is_watched else results)
        if request.final:
            _recall_changes_of_rules(history)
        return ContestReport(contest.standings, len(contest.queue.judged))


def _judge_all(contest: Contest, results: _ResultsWriter | None) -> None:
    following = FaultReporter()
    announcer = QueueAnnouncer()
    next_write = time.monotonic() + _SECONDS_BETWEEN_WRITES_OF_ONE_RUN
    with show_progress("Judging", unit="attempts") as progress:
        while contest.step():
            announcer.announce(contest.queue.snapshot(), contest.request.cluster)
            done = len(contest.queue.judged)
            progress(done, max(1, done + contest.jobs_left))
            if contest.is_check_due:
                with following.surviving():
                    contest.follow_changes()
            if results and results.is_due and not contest.is_final and time.monotonic() > next_write:
                results.write("none")
                next_write = time.monotonic() + _SECONDS_BETWEEN_WRITES_OF_ONE_RUN
    if results:
        announcer.announce(contest.queue.snapshot(), has_cluster=False)
        results.write("none")


class Watcher:
    """Keeps a contest up to date through faults that may pass. `watching` makes one."""

    def __init__(self, contest: Contest, results: _ResultsWriter) -> None:
        self.contest = contest
        self._results = results
        self._following, self._judging, self._writing = FaultReporter(), FaultReporter(), FaultReporter()
        # A thread of its own collects the files, so that nothing slow makes one late.
        self._collecting = threading.Thread(target=_collect_forever, args=(contest,), daemon=True)
        self._collecting.start()

    @property
    def faults(self) -> list[str]:
        """What is going wrong at present, for the coach alone."""
        return [each.last for each in (self._following, self._judging, self._writing) if each.last]

    def step(self, must_follow_changes: bool = False) -> bool:
        """Judge for a moment. Return True if there is more to do; otherwise the caller should `rest`."""
        if not self._collecting.is_alive():
            raise JudgeError("files are no longer being collected.")
        contest = self.contest
        is_busy = False
        if must_follow_changes or contest.is_check_due:
            with self._following.surviving():
                contest.follow_changes()
        with self._judging.surviving():
            contest.retry_judge_errors()
            is_busy = contest.step()
        if self._results.is_due:
            with self._writing.surviving():
                self._results.write("watching")
        return is_busy

    def rest(self) -> None:
        time.sleep(
            _SECONDS_AFTER_FAULT
            if self._judging.last
            else max(_IDLE_SECONDS, self.contest.seconds_between_updates)
        )


@contextmanager
def watching(
    request: LeaderboardRequest,
    history: History,
    seconds_between_writes: float = _MIN_SECONDS_BETWEEN_WRITES,
    grading_processes: "GradingProcesses | None" = None,
) -> Iterator[Watcher]:
    with history.lock("watching"), Contest(request, history, grading_processes=grading_processes) as contest:
        try:
            written = choose_rules(request.folder, history, request.accept_rules)
        except UnacceptedRules:  # The collecting thread reports the change.
            written = accepted_rules(history)
        is_closed = is_final_published(history) and not request.reopen
        _begin(contest, written, None if is_closed else Collector(request.folder, history))
        results = _ResultsWriter(contest, seconds_between_writes)
        results.check()
        if request.reopen:
            history.keep_final(None)
        watcher = Watcher(contest, results)
        with history.lock("judging"):
            contest.set_final(bool(history.setting("final")))
            contest.update()
            try:
                yield watcher
            finally:
                if not contest.is_scoring_final:
                    with FaultReporter().surviving():
                        results.write("stopped")


def watch(request: LeaderboardRequest, history: History, show: Callable[[Report], object]) -> NoReturn:
    """Judge files as they arrive, and show the standings whenever they have settled."""
    if history.setting("final") and not request.reopen:
        raise UserError("the contest is final; to go on with public scores, add --reopen.")
    with watching(request, history) as watcher:
        contest = watcher.contest
        announcer = QueueAnnouncer()
        shown = None
        while True:
            announcer.announce(contest.queue.snapshot(), request.cluster)
            if watcher.step():
                continue
            if contest.standings is not shown and contest.standings != shown:
                show(ContestReport(contest.standings, len(contest.queue.judged)))
            shown = contest.standings
            watcher.rest()


def _collect_forever(contest: Contest) -> None:
    folder = contest.request.folder
    collecting, reading_rules = FaultReporter(), FaultReporter()
    with History(contest.history.path) as history:
        collector = Collector(folder, history)
        while True:
            start = time.monotonic()
            with collecting.surviving():
                if not is_final_published(history):
                    contest.left_out = collector.look(contest.problems, wait=False)
            with reading_rules.surviving():
                if read_rules(folder) != accepted_rules(history):
                    raise UserError(
                        f"{RULES_FILE} has changed. The old rules hold until you accept the change"
                    )
            time.sleep(max(_MIN_SECONDS_BETWEEN_LOOKS, time.monotonic() - start))
