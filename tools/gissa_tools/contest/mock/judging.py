"""Marking the attempts that count, with the contest's tasks open."""

import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import groupby
from typing import Any, Self

from msgspec.structs import replace

from gissa.problem import Problem
from gissa.render.terminal import show_progress
from gissa.result import Mark
from gissa_tools.contest.entries import LeftOut
from gissa_tools.contest.ledger import Games
from gissa_tools.contest.marking import Job, Marker, recipe_of, refusal
from gissa_tools.contest.mock.attempts import Status, choose, tally
from gissa_tools.contest.mock.history import Attempt, History
from gissa_tools.contest.mock.rules import Rules
from gissa_tools.contest.mock.standings import Record, Standings, check_scale, placings_of, standings_on
from gissa_tools.contest.problems import ConfiguredProblem


class _Examiner:
    """A task on one seed, and the marks that it has given."""

    def __init__(self, task: Problem[Any], marker: Marker, history: History) -> None:
        self.task, self._marker, self._history = task, marker, history

    @cached_property
    def fingerprint(self) -> str:
        return self.task.fingerprint()

    def _recipe(self, attempt: Attempt) -> str:
        return recipe_of(self.fingerprint, attempt.file_name, attempt.content)

    def job(self, attempt: Attempt) -> Job:
        return Job(self._recipe(attempt), self.task, partial(self._history.source, attempt))

    def mark(self, attempt: Attempt, final: bool = False) -> Mark | None:
        if not (marks := self._marker.marks(self._recipe(attempt))):
            return None
        mark = marks.final if final else marks.public
        if mark.board not in ("", self.task.board):  # such as a practice set
            theirs, ours = (self.task.describe_board(board)[0] for board in (mark.board, self.task.board))
            return refusal(self.task, f"It answers “{theirs}”, but the problem is “{ours}”.")
        return replace(mark, sha256=attempt.sha256)


class Jury:
    """Leaving its `with` block ends every program that still runs."""

    def __init__(
        self,
        rules: Rules,
        problems: Mapping[str, ConfiguredProblem],
        history: History,
        marker: Marker,
        final: bool,
    ) -> None:
        self._rules, self._problems, self._history = rules, problems, history
        self._marker, self._final = marker, final
        self._pending: list[tuple[Attempt, _Examiner]] = []

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            self._public = {key: self._examiner(key, "public", opened) for key in self._problems}
            self._private = {
                key: self._examiner(key, "private", opened)
                if problem.accepts_option("seed")
                else self._public[key]
                for key, problem in self._problems.items()
                if self._final
            }
            opened.enter_context(self._marker)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def _examiner(self, key: str, games: Games, opened: ExitStack) -> _Examiner:
        problem = self._problems[key]
        # --seed stands for the games that rank in this run.
        chosen = "seed" in problem.choices and self._final == (games == "private")
        secret = problem.accepts_option("seed") and not chosen
        task = opened.enter_context(problem.open(self._history.secret_seed(games) if secret else None))
        check_scale(self._rules.problems[key], task)
        return _Examiner(task, self._marker, self._history)

    @property
    def tasks(self) -> dict[str, Problem[Any]]:
        return {key: examiner.task for key, examiner in self._public.items()}

    def check(self) -> None:
        """A broken problem fails here, before anyone has handed it in."""
        for examiner in self._public.values():
            _ = examiner.fingerprint

    def _record(self, key: str, attempts: Iterator[Attempt]) -> Record:
        examiner = self._public[key]
        tallied = list(tally(attempts, self._rules, examiner.mark))
        waiting = [(each.attempt, examiner) for each in tallied if each.status == Status.WAITING]
        self._pending += waiting
        if not (chosen := choose(tallied, self._rules)):
            return Record(tallied)
        if not self._final:
            return Record(tallied, chosen.attempt, chosen.mark)
        mark = self._private[key].mark(chosen.attempt, final=True)
        if not mark and not waiting:
            self._pending.append((chosen.attempt, self._private[key]))
        return Record(tallied, chosen.attempt, mark)

    def standings(self, left_out: list[LeftOut]) -> Standings:
        """By the marks that there are. What they lack is noted for `work`."""
        rules, attempts, seen = self._rules, self._history.attempts(), self._history.students()
        students = seen if rules.students is None else rules.students
        strangers = [
            LeftOut(seen[key], "It is not among the `students`.") for key in seen if key not in students
        ]
        records: dict[str, dict[str, Record]] = {key: {} for key in rules.problems}
        self._pending = []
        for (student, problem), of_slot in groupby(attempts, key=lambda attempt: attempt.slot):
            if student in students and problem in records:
                records[problem][students[student]] = self._record(problem, of_slot)
        problems = [standings_on(rules.problems[key], task, records[key]) for key, task in self.tasks.items()]
        placings = placings_of(students, problems)
        return Standings(rules, self._final, placings, problems, [*strangers, *left_out])

    def work(self, seconds: float = math.inf) -> bool:
        """In the order in which they came. Gives whether anything was waiting to be marked."""
        self._pending.sort(key=lambda each: (each[0].seen, each[0].problem))
        if not (jobs := [examiner.job(attempt) for attempt, examiner in self._pending]):
            return False
        with show_progress("Judging", unit="attempts") as progress:
            self._marker.work(jobs, lambda done: progress(done, len(jobs)), seconds)
        return True
