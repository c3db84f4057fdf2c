"""A contest at work: its accepted rules, its open problems and its queue, kept in step with the history.

Whoever changes the history, in this process or another, need not tell the `Contest`. Each `step` notices new
attempts and rulings, and `follow_changes` notices new rules and edits of the problems.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gissa.errors import UserError
from gissa.files import OutputWriter, lies_in, tree_stamp
from gissa.fingerprints import CLUTTER
from gissa.options import Options, TaskOptions, flag_spelling
from gissa.problem import Problem
from gissa_tools.contest.folders import LeftOut
from gissa_tools.contest.history import HISTORY_FILE, Attempt, Games, History, Marks, Ruling, WrittenRules
from gissa_tools.contest.judging import Job, OpenProblem, open_queue, refusal_mark
from gissa_tools.contest.request import ConfiguredProblem, LeaderboardRequest, apply_choices, require_seeded
from gissa_tools.contest.rules import RULES_FILE, Rules, amend_rules, key_of, parse_rules, read_rules
from gissa_tools.contest.safekeeping import open_history
from gissa_tools.contest.standings import Standings, Status, check_scale, compute_standings
from gissa_tools.contest.upgrade import carry_over_marks

if TYPE_CHECKING:
    from gissa_tools.contest.grading_processes import GradingProcesses

# The values of the setting `final`. It is None while the contest is open.
FINAL_SEEN = "seen by the coach"
FINAL_PUBLISHED = "published"

_ANY = "*"
_PATTERN_FIELDS = ("student", "problem", "number")
_MIN_WORK_SECONDS = 0.2
_MIN_SECONDS_BETWEEN_CHECKS = 1  # Of the problems' files.
# In a large contest, we work for at least this many times as long as our own bookkeeping took.
_WORK_PER_OVERHEAD = 4


def is_final_published(history: History) -> bool:
    """Nothing can be handed in then, on the site or in a watched folder."""
    return bool(history.setting("final") == FINAL_PUBLISHED)


@contextmanager
def open_contest_history(request: LeaderboardRequest) -> Iterator[History]:
    folder = request.folder
    if lies_in(request.output, folder):
        raise UserError(
            f"{request.output} is within the class's reach, and would hold the seeds and everyone's attempts;"
            f" name a folder outside {folder}. `--publish {request.output}` puts the page alone there."
        )
    path = request.output / HISTORY_FILE
    if not path.exists() and not (request.output / "backups").exists():
        _configure_problems(parse_rules(read_rules(folder), folder), request)  # A mistake leaves no files.
        request.output.mkdir(parents=True, exist_ok=True)
        print(f"Starting a new history, {path}. Keep that folder, and do not share it.", file=sys.stderr)
    with open_history(path) as history:
        _claim_history(history, folder)
        yield history


def _claim_history(history: History, folder: Path) -> None:
    """Both may be moved or copied. But a history that stays in its place must not serve two contests."""
    places = (bytes(folder.resolve()), bytes(history.path.resolve()))
    with history.transaction():
        for old_places in history.query("SELECT contest, history FROM places"):
            if old_places == places:
                return
            other = Path(os.fsdecode(old_places[0]))
            if (
                old_places[1] == places[1]
                and os.path.exists(other / RULES_FILE)
                and not other.samefile(folder)
            ):
                raise UserError(f"{history.path} is the history of {other}; name another folder with -o.")
        history.query("DELETE FROM places")
        history.query("INSERT INTO places VALUES (?, ?)", *places)


def _configure_problems(rules: Rules, request: LeaderboardRequest) -> dict[str, ConfiguredProblem]:
    problems = [listed.problem for listed in rules.problems.values()]
    if request.problem:
        raise UserError(f"--problem does not apply to a contest, whose problems are in {RULES_FILE}.")
    for name in request.choices:
        is_about_grading = TaskOptions.accepts_option(name) and not Options.accepts_option(name)
        if is_about_grading and sum(problem.accepts_option(name) for problem in problems) > 1:
            raise UserError(
                f"{flag_spelling(name)} could be meant for several problems; give it to one in {RULES_FILE}."
            )
    return dict(zip(rules.problems, apply_choices(request, problems), strict=True))


def contest_seed(request: LeaderboardRequest, history: History, written: WrittenRules) -> int:
    """Return the seed that `--show-seed` and `--new-seed` are about."""
    rules = parse_rules(written, request.folder, history.rules())
    require_seeded(list(_configure_problems(rules, request).values()))
    return history.secret_seed("private" if request.final else "public", request.new_seed)


class _Opening(NamedTuple):
    """An open problem, with what it was opened from."""

    opened: OpenProblem
    configured: ConfiguredProblem
    seed: int | None
    stamp: object  # Of its files.

    def close(self) -> None:
        self.opened.problem.__exit__()


def _stamp_of(problem: Problem[Any]) -> object:
    return [tree_stamp(path, CLUTTER) for path in problem.input_paths() if path.exists()]


class Contest:
    """One thread uses it. Leaving its `with` block ends every program that still runs."""

    def __init__(
        self,
        request: LeaderboardRequest,
        history: History,
        runs_programs: bool = True,
        grading_processes: "GradingProcesses | None" = None,
    ) -> None:
        self.request = request
        self._grading_processes = grading_processes
        self.history = history
        self.queue = open_queue(request, history, runs_programs)
        self.is_final = False
        # The code that collects the contest's folder reads `problems`, and sets `left_out`.
        self.left_out: list[LeftOut] = []
        self.problems: dict[str, Problem[Any]] = {}
        self._openings: dict[tuple[str, Games], _Opening] = {}
        self._replaced: list[_Opening] = []  # These are closed once their programs have finished.
        self._state_seen: object = None
        self._is_stale = True
        self._next_file_check = 0.0
        self.seconds_between_updates = 0.0  # A shorter pause would leave too little time for judging.
        self.jobs_left = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ExitStack() as closing:
            for opening in [*self._openings.values(), *self._replaced]:
                closing.callback(opening.close)
            closing.enter_context(self.queue)

    # The rules and the problems.

    def use_rules(self, written: WrittenRules) -> None:
        """Open the problems of these rules. They are not stored until `accept_rules` is called."""
        self.rules = parse_rules(written, self.request.folder, self.history.rules())
        self._written = written
        self._open_problems()

    def accept_rules(self) -> None:
        """Store the rules in use, once they are known to work."""
        for opening in self._openings.values():
            self._require_usable(opening.opened)
        self.history.keep_rules(self._written, self.rules.deadline, self.rules.start)
        carry_over_marks(self.history, [self.opened(key, "public") for key in self.problems])
        self._is_stale = True

    def _require_usable(self, opened: OpenProblem) -> None:
        for path in opened.problem.input_paths():
            if path.is_file() and lies_in(path, self.request.folder):
                raise UserError(f"{path} lies where the class can read and change it; move it out.")
        _ = opened.mark_fingerprint  # Working this out raises if the problem is broken.

    def opened(self, key: str, games: Games) -> OpenProblem:
        """A problem without a seed is the same in the final."""
        return (self._openings.get((key, games)) or self._openings[key, "public"]).opened

    def _seed_for(self, configured: ConfiguredProblem, games: Games) -> int | None:
        # With --final, --seed stands for the final's games, and otherwise for the public ones.
        is_chosen = "seed" in configured.choices and self.request.final == (games == "private")
        return (
            self.history.secret_seed(games) if configured.accepts_option("seed") and not is_chosen else None
        )

    def _open(self, key: str, opener: Callable[[], Problem[Any]], closing: ExitStack) -> OpenProblem:
        problem = closing.enter_context(opener())
        if self._grading_processes:
            return self._grading_processes.wrap(key, problem, opener)
        return OpenProblem(key, problem)

    def _open_problems(self, rules: Rules | None = None) -> None:
        """Open each problem that is new or has changed. If one of them fails, all stay as they were."""
        rules = rules or self.rules
        openings = {}
        with ExitStack() as new_problems:
            for key, configured in _configure_problems(rules, self.request).items():
                has_private_games = self.is_final and configured.accepts_option("seed")
                all_games: list[Games] = ["public", "private"] if has_private_games else ["public"]
                for games in all_games:
                    seed = self._seed_for(configured, games)
                    opening = self._openings.get((key, games))
                    stamp = _stamp_of(opening.opened.problem) if opening else None
                    if not opening or opening != _Opening(opening.opened, configured, seed, stamp):
                        opened = self._open(key, partial(configured.open, seed), new_problems)
                        if opening:
                            self._require_usable(opened)
                        opening = _Opening(opened, configured, seed, stamp or _stamp_of(opened.problem))
                    check_scale(rules.problems[key], opening.opened.problem)
                    openings[key, games] = opening
            new_problems.pop_all()

        if openings != self._openings:
            self._replaced += [
                opening for opening in self._openings.values() if opening not in openings.values()
            ]
            self._openings = openings
            self.problems = {key: self.opened(key, "public").problem for key in rules.problems}
            self._is_stale = True
        self._close_replaced()

    def _close_replaced(self) -> None:
        """After a new key, a program that is running may finish, since its output still holds."""
        for old in list(self._replaced):
            if self.queue.is_using(old.opened) and any(
                new.opened.key == old.opened.key and new.opened.run_fingerprint == old.opened.run_fingerprint
                for new in self._openings.values()
            ):
                continue
            self.queue.abandon(old.opened)
            self._replaced.remove(old)
            self._is_stale = True
            old.close()

    def set_final(self, is_final: bool) -> None:
        was_final, self.is_final = self.is_final, is_final
        self._is_stale = True
        try:
            self._open_problems()
        except BaseException:  # Otherwise the public games would stand in for the final's.
            self.is_final = was_final
            raise

    @property
    def is_scoring_final(self) -> bool:
        return self.is_final and bool(self.jobs_left)

    @property
    def is_check_due(self) -> bool:
        """True if it is time to call `follow_changes`."""
        return time.monotonic() >= self._next_file_check

    def follow_changes(self) -> None:
        """Take up rules that another run has accepted, the coach's final, and edits of the problems.

        If this raises, as it does on a key that is half saved, the contest can go on as it was.
        """
        start = time.monotonic()
        try:
            accepted = self.history.rules()
            assert accepted
            rules = self.rules
            if accepted.written != self._written:
                rules = parse_rules(accepted.written, self.request.folder, accepted)
            self._open_problems(rules)
            self._is_stale = self._is_stale or rules is not self.rules
            self.rules = rules
            self._written = accepted.written
            if self.is_final != bool(self.history.setting("final")):
                self.set_final(not self.is_final)
        finally:
            pause = _WORK_PER_OVERHEAD * (time.monotonic() - start)
            self._next_file_check = time.monotonic() + max(_MIN_SECONDS_BETWEEN_CHECKS, pause)

    # The standings and the queue.

    def _marks_of(self, games: Games, attempt: Attempt) -> Marks | None:
        opened = self.opened(attempt.problem, games)
        marks = self.queue.marks(Job(attempt, opened), final=games == "private")
        problem = opened.problem
        if marks and marks.public.board not in ("", problem.board):  # It answers a practice set, say.
            answered, _ = problem.describe_board(marks.public.board)
            wanted, _ = problem.describe_board(problem.board)
            mark = refusal_mark(problem, f"It answers “{answered}”, but the problem is “{wanted}”.")
            return Marks(mark, mark)
        return marks

    def update(self) -> None:
        """Bring `standings` and the queue up to date, if anything has changed."""
        start = time.monotonic()
        state = (self.history.version(), self.left_out)
        if state != self._state_seen:
            self.queue.reload_marks()
        elif not self._is_stale:
            return
        marks: dict[Attempt, Marks | None] = {}

        def public_marks_of(attempt: Attempt) -> Marks | None:
            found = marks[attempt] = self._marks_of("public", attempt)
            return found

        rules = amend_rules(self.rules, self.history)
        students, attempts = self.history.students(), self.history.attempts()
        compute = partial(
            compute_standings, rules, self.problems, students, attempts, self.left_out, public_marks_of
        )
        self.standings = self.public_standings = compute(final_marks_of=None)
        if self.is_final:
            self.standings = compute(final_marks_of=partial(self._marks_of, "private"))
        self.public_marks = marks  # It never changes after this, so another thread may read it.
        self.queue.use_problems([opening.opened for opening in self._openings.values()])
        self.queue.set_jobs(self._jobs_for(self.standings))
        self._state_seen = state
        self._is_stale = False
        self.seconds_between_updates = _WORK_PER_OVERHEAD * (time.monotonic() - start)

    def _jobs_for(self, standings: Standings) -> Iterator[Job]:
        self.jobs_left = 0
        for problem in standings.problems:
            public = self.opened(problem.key, "public")
            private = self.opened(problem.key, "private")
            for record in problem.records.values():
                for attempt, status, _, _ in record.attempts:
                    if status in (Status.WAITING, Status.JUDGE_ERROR):
                        self.jobs_left += status == Status.WAITING
                        yield Job(attempt, public)
                if standings.is_final and record.chosen and not record.mark and not record.waiting:
                    self.jobs_left += 1
                    yield Job(record.chosen, private)

    def step(self) -> bool:
        """Judge for a moment, and update the standings. Return True if there is more to do."""
        self.update()
        self._is_stale = True  # If the work raises, the queue is filled again.
        self._is_stale = self.queue.work(max(_MIN_WORK_SECONDS, self.seconds_between_updates))
        self.update()
        return self.queue.is_busy

    def retry_judge_errors(self) -> None:
        if self.queue.release_judge_errors():
            self._is_stale = True


# What the coach does with kept attempts.


def _matching(pattern: str, attempts: Sequence[Attempt]) -> list[Attempt]:
    parts = [key_of(part) for part in pattern.strip("/").split("/")]
    found = list(attempts)
    for part, field in zip(parts, _PATTERN_FIELDS, strict=False):
        found = [attempt for attempt in found if part in (_ANY, str(getattr(attempt, field)))]
    if not found or len(parts) > len(_PATTERN_FIELDS):
        raise UserError(
            f"no attempt matches {pattern}; write STUDENT, STUDENT/PROBLEM or STUDENT/PROBLEM/NUMBER."
        )
    return found


def make_rulings(
    history: History, admit: Sequence[str] = (), strike: Sequence[str] = (), rejudge: Sequence[str] = ()
) -> None:
    """Make all of the rulings or none. An attempt that is admitted by its number counts in any case."""
    with history.transaction():
        for pattern in admit:
            has_number = pattern.strip("/").count("/") == len(_PATTERN_FIELDS) - 1
            ruling: Ruling = "admitted" if has_number and not pattern.endswith(_ANY) else "on time"
            for attempt in _matching(pattern, history.attempts()):
                if ruling == "admitted" or not attempt.ruling:
                    history.keep_ruling(attempt, ruling)
        for pattern in strike:
            for attempt in _matching(pattern, history.attempts()):
                history.keep_ruling(attempt, "struck")
        for pattern in rejudge:
            for attempt in _matching(pattern, history.attempts()):
                history.forget_runs_and_marks(attempt)


def export_attempts(history: History, folder: Path, contest_folder: Path, force: bool) -> int:
    """Write each attempt as STUDENT/PROBLEM/NUMBER/FILE, and return how many there are."""
    if lies_in(folder, contest_folder) or lies_in(contest_folder, folder):
        raise UserError(
            f"the copies would mix with what is handed in; name a folder apart from {contest_folder}."
        )
    writer = OutputWriter(force, [contest_folder])
    attempts = history.attempts()
    names = history.students()
    for attempt in attempts:
        # A name from `students` need not be one that a folder can have.
        student = re.sub(r"/|^\.", "_", names[attempt.student])
        place = folder / student / attempt.problem / str(attempt.number)
        for name, content in history.files(attempt).items():
            writer.write(place / name, content)
    return len(attempts)
