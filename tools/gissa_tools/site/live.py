"""The contest as the site's threads see it.

Only the main thread uses the `Contest`. Whenever that has changed, it makes a new `Snapshot`, which never
changes, so a page is rendered without a lock or a query. A request that changes something writes to the
history, where the main thread notices it.
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn
from urllib.parse import urlsplit

from gissa.files import OutputWriter
from gissa_tools.contest.addresses import LOOPBACK
from gissa_tools.contest.contest import is_final_published
from gissa_tools.contest.history import Attempt, AttemptSeries, History, Marks
from gissa_tools.contest.judging import OpenProblem
from gissa_tools.contest.leaderboard import FaultReporter, Watcher
from gissa_tools.contest.results import ResultsFolder, as_spreadsheet
from gissa_tools.contest.rules import key_of
from gissa_tools.contest.standings import AttemptStatus, Placing, ProblemStandings, Standings, find_statuses
from gissa_tools.site.codes import Codes, Visitor
from gissa_tools.site.materials import Materials

CODES_FILE = "codes.csv"
_MAX_WAIT_SECONDS = 5  # The longest that a coach's request waits for its change to show.


class Announcement(NamedTuple):
    posted: float
    text: str


@dataclass(frozen=True, eq=False)
class Snapshot:
    standings: Standings  # What the class may see: the public standings, until the final is published.
    public: Standings
    final: Standings | None  # The coach may see this, even while it is being scored.
    is_final_scored: bool
    is_closed: bool  # True once the coach has published the final.
    marks: Mapping[Attempt, Marks | None]
    problems: Mapping[str, OpenProblem]
    final_problems: Mapping[str, OpenProblem]
    materials: Mapping[str, Materials]
    announcements: list[Announcement]  # The newest comes first.
    rendered: dict[Any, Any] = field(default_factory=dict)  # Parts of pages that many visitors share.

    @cached_property
    def placings(self) -> dict[str, Placing]:
        """Everyone who takes part, by key."""
        return {key_of(placing.student): placing for placing in self.standings.placings}

    def name_of(self, student: str) -> str:
        return self.placings[student].student


def column_of(standings: Standings, problem: str) -> ProblemStandings:
    return next(column for column in standings.problems if column.key == problem)


class LiveContest:
    def __init__(self, watcher: Watcher, url: str) -> None:
        self._watcher = watcher
        contest = watcher.contest
        self.request = contest.request
        self.url = url
        self.codes = Codes(contest.history)
        self._history_path: Path = contest.history.path
        self._results = ResultsFolder(
            self.request.output, contest.history, OutputWriter(self.request.force), publish=None
        )
        self._writing_codes = FaultReporter()
        self._written_codes = b""
        self._materials: dict[OpenProblem, Materials] = {}
        # SQLite makes a writer sleep while another one works, so the site's writers queue up here instead.
        self._writing = threading.Lock()
        self._uploaded: dict[
            AttemptSeries, list[Attempt]
        ] = {}  # A snapshot may not have the latest of these yet.
        self._changes = threading.Condition()
        self._changes_made = self._changes_shown = 0
        self.snapshot = self._take_snapshot(previous=None)
        self.queue = contest.queue.snapshot()
        for materials in self.snapshot.materials.values():
            materials.check()
        self._write_codes()

    # What the main thread does.

    def judge_forever(self) -> NoReturn:
        contest = self._watcher.contest
        showing = FaultReporter()
        shown = contest.standings
        while True:
            changes_made = self._changes_made
            has_changes = changes_made != self._changes_shown
            is_busy = self._watcher.step(must_follow_changes=has_changes)
            with showing.surviving():
                self.queue = contest.queue.snapshot()
                if has_changes or contest.standings is not shown:
                    previous, self.snapshot = self.snapshot, self._take_snapshot(self.snapshot)
                    shown = contest.standings
                    if has_changes or self.snapshot.placings.keys() != previous.placings.keys():
                        self._write_codes()
            with self._changes:
                self._changes_shown = changes_made
                self._changes.notify_all()
            if not is_busy:
                self._watcher.rest()

    def _take_snapshot(self, previous: Snapshot | None) -> Snapshot:
        contest = self._watcher.contest
        history = contest.history
        standings = public = contest.public_standings
        final = contest.standings if contest.standings.is_final else None
        is_final_scored = bool(final) and not contest.is_scoring_final
        is_closed = is_final_published(history)
        # A final is shown only when it is whole. After that it stays, even while an attempt is judged again.
        if final and is_closed and (is_final_scored or (previous and previous.standings.is_final)):
            standings = final
        problems = {column.key: contest.opened(column.key, "public") for column in public.problems}
        self._materials = {
            opened: self._materials.get(opened) or Materials(opened, self.request.output)
            for opened in problems.values()
        }
        announcements = history.query("SELECT posted, text FROM announcements ORDER BY posted DESC")
        snapshot = Snapshot(
            standings=standings,
            public=public,
            final=final,
            is_final_scored=is_final_scored,
            is_closed=is_closed,
            marks=contest.public_marks,
            problems=problems,
            final_problems={key: contest.opened(key, "private") for key in problems},
            materials={key: self._materials[opened] for key, opened in problems.items()},
            announcements=list(map(Announcement._make, announcements)),
        )
        self.codes.draw_missing(history, snapshot.placings)
        return snapshot

    def _write_codes(self) -> None:
        sheet = self.codes_sheet()
        if sheet != self._written_codes:
            with self._writing_codes.surviving():
                self._results.write({CODES_FILE: sheet})
                self._written_codes = sheet

    # What a request's thread does.

    @property
    def faults(self) -> list[str]:
        """What is going wrong at present, for the coach alone."""
        return [*self._watcher.faults, *filter(None, [self._writing_codes.last])]

    @property
    def is_private(self) -> bool:
        """True if the site's links work only on this machine."""
        return urlsplit(self.url).hostname in (LOOPBACK, "localhost", "::1")

    def link_for(self, holder: Visitor) -> str:
        return f"{self.url}/join/{self.codes.by_holder[holder]}"

    def students(self) -> list[tuple[str, Visitor]]:
        """Everyone who takes part, with their names, in alphabetical order."""
        placings = sorted(self.snapshot.placings.items())
        return [(placing.student, Visitor("student", key)) for key, placing in placings]

    def codes_sheet(self) -> bytes:
        rows = [
            [name, self.codes.by_holder[holder], self.link_for(holder)] for name, holder in self.students()
        ]
        return as_spreadsheet(["student", "code", "link"], rows)

    def open_history(self) -> History:
        return History(self._history_path)

    @contextmanager
    def writing(self) -> Iterator[History]:
        with self._writing, self.open_history() as history:
            yield history

    @contextmanager
    def changing(self) -> Iterator[History]:
        """Change the history, and wait until the snapshot shows it, so that the next page does too."""
        with self.writing() as history:
            yield history
        with self._changes:
            self._changes_made += 1
            number = self._changes_made
            self._changes.wait_for(lambda: self._changes_shown >= number, _MAX_WAIT_SECONDS)

    def note_upload(self, series: AttemptSeries, attempts: list[Attempt]) -> None:
        self._uploaded[series] = attempts

    def statuses(self, snapshot: Snapshot, series: AttemptSeries) -> list[AttemptStatus]:
        """Return a student's attempts at a problem, with those that are newer than the snapshot."""
        record = column_of(snapshot.public, series.problem).records.get(snapshot.name_of(series.student))
        known = list(record.attempts) if record else []
        newer = self._uploaded.get(series, [])[len(known) :]
        if not newer:
            return known
        attempts = [each.attempt for each in known] + newer
        return find_statuses(attempts, snapshot.public.rules, snapshot.marks.get)
