"""Judging files as they arrive. A thread of its own collects them, so no slow program makes one late."""

import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from gissa.errors import JudgeError, UserError, describe_os_error
from gissa.problem import Problem
from gissa.render.terminal import printable
from gissa.result import Report
from gissa_tools.contest.entries import LeftOut
from gissa_tools.contest.mock.collecting import collect
from gissa_tools.contest.mock.history import History
from gissa_tools.contest.mock.judging import Jury
from gissa_tools.contest.mock.rules import RULES_FILE, read_rules
from gissa_tools.contest.mock.run import WATCHING, Contest
from gissa_tools.contest.mock.standings import Standings

_LOOK_SECONDS = 0.5
_PAGE_SECONDS = 3  # between two pages, while there is more to mark
_REOPEN_SECONDS = 30  # so that a corrected key is noticed
_PASSING = (UserError, JudgeError, OSError)  # such as a network drive that is away, or a key half saved


class _Complaints:
    """Says each thing once, until all is well again."""

    def __init__(self) -> None:
        self._last = ""

    def say(self, error: Exception | None) -> None:
        text = describe_os_error(error) if isinstance(error, OSError) else str(error or "")
        if text and text != self._last:
            print(printable(f"gissa: {text.rstrip('.')}. Still watching."), file=sys.stderr)
        self._last = text


class _Collector(threading.Thread):
    def __init__(self, contest: Contest, tasks: Mapping[str, Problem[Any]], left_out: list[LeftOut]) -> None:
        super().__init__(daemon=True)
        self._contest, self.tasks, self.left_out = contest, tasks, left_out

    def _look(self) -> None:
        folder = self._contest.request.folder
        with History(self._contest.history.path, create=False) as history:
            self.left_out = collect(folder, self.tasks, history)
            if read_rules(folder) != history.rules():
                raise UserError(
                    f"{RULES_FILE} has changed. The old rules hold until you run gissa on it again"
                )

    def run(self) -> None:
        complaints = _Complaints()
        while True:
            time.sleep(_LOOK_SECONDS)
            try:
                self._look()
                complaints.say(None)
            except _PASSING as error:
                complaints.say(error)


class _Watch:
    def __init__(self, contest: Contest, collector: _Collector, show: Callable[[Report], object]) -> None:
        self._contest, self._collector, self._show = contest, collector, show
        self._shown: Standings | None = None
        self._unwritten = _Complaints()

    def _write(self, standings: Standings) -> None:
        try:
            self._contest.write(standings)
            self._unwritten.say(None)
        except _PASSING as error:
            self._unwritten.say(error)

    def _mark_all(self, jury: Jury) -> None:
        written = None
        while True:
            standings = jury.standings(self._collector.left_out)
            if standings != (written or self._shown):
                self._write(written := standings)
            if not jury.work(_PAGE_SECONDS):
                break
        if standings != self._shown:
            self._shown = standings
            self._show(self._contest.report(standings))

    def _state(self) -> object:
        return self._contest.history.version(), self._collector.left_out

    def forever(self) -> NoReturn:
        contest, complaints = self._contest, _Complaints()
        while self._collector.is_alive():
            state = self._state()
            try:
                # Another run may have accepted new rules.
                contest.written = contest.history.rules() or contest.written
                with contest.history.turn("judging"), contest.jury() as jury:
                    self._collector.tasks = jury.tasks
                    self._mark_all(jury)
                complaints.say(None)
            except _PASSING as error:
                complaints.say(error)
            end = time.monotonic() + _REOPEN_SECONDS
            while self._state() == state and time.monotonic() < end:
                time.sleep(_LOOK_SECONDS)
        raise JudgeError("files are no longer being collected.")


def watch(contest: Contest, show: Callable[[Report], object]) -> NoReturn:
    history, folder = contest.history, contest.request.folder
    with history.turn(WATCHING):
        with contest.jury() as jury:
            collector = _Collector(contest, jury.tasks, collect(folder, jury.tasks, history))
            contest.begin(jury)
            collector.start()
        contest.check_results()
        _Watch(contest, collector, show).forever()
