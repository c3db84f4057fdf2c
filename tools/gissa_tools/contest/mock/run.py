"""A run over a contest's folder: collect, mark, and write the results."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gissa.errors import UserError
from gissa.files import OutputWriter
from gissa.options import Options, TaskOptions, flag_spelling
from gissa_tools.contest.entries import lies_in
from gissa_tools.contest.ledger import Games
from gissa_tools.contest.marking import Marker
from gissa_tools.contest.mock.collecting import collect
from gissa_tools.contest.mock.consent import recall_changes, rules_in_force
from gissa_tools.contest.mock.history import HISTORY, History
from gissa_tools.contest.mock.judging import Jury
from gissa_tools.contest.mock.rules import RULES_FILE, Rules, Written, parse_rules, read_rules
from gissa_tools.contest.mock.rulings import rule
from gissa_tools.contest.mock.scoreboard import ATTEMPTS, ClassPage, Scoreboard
from gissa_tools.contest.mock.standings import Standings
from gissa_tools.contest.problems import ConfiguredProblem, apply_choices, require_seeded
from gissa_tools.contest.request import LeaderboardRequest
from gissa_tools.contest.results import GRADEBOOK, PAGE, ResultsFolder

WATCHING = "watching"
_REFRESH_SECONDS = 10


def _rules_and_problems(
    written: Written, request: LeaderboardRequest
) -> tuple[Rules, dict[str, ConfiguredProblem]]:
    rules = parse_rules(written, request.folder)
    problems = [listed.problem for listed in rules.problems.values()]
    if request.problem:
        raise UserError(f"--problem does not apply to a contest, whose problems are in {RULES_FILE}.")
    for name in request.choices:
        is_about_grading = TaskOptions.accepts_option(name) and not Options.accepts_option(name)
        if is_about_grading and sum(problem.accepts_option(name) for problem in problems) > 1:
            raise UserError(
                f"{flag_spelling(name)} could be meant for several problems; give it to one in {RULES_FILE}."
            )
    shared = apply_choices(request.choices, problems, hidden_paths=[request.folder, request.output])
    return rules, dict(zip(rules.problems, shared, strict=True))


@contextmanager
def open_history(request: LeaderboardRequest) -> Iterator[History]:
    if lies_in(request.output, folder := request.folder):
        raise UserError(
            f"{request.output} is within the class's reach, and would hold the seeds and everyone's attempts;"
            f" name a folder outside {folder}. `--publish {request.output}` puts the page alone there."
        )
    if not (path := request.output / HISTORY).exists():
        _rules_and_problems(read_rules(folder), request)  # a mistake in them leaves nothing behind
        request.output.mkdir(parents=True, exist_ok=True)
        print(f"Starting a new history, {path}. Keep that folder, and do not share it.", file=sys.stderr)
    with History(path) as history:
        history.belongs_to(folder)
        yield history


class Contest:
    def __init__(self, request: LeaderboardRequest, history: History) -> None:
        self.request, self.history = request, history
        self.written = rules_in_force(request.folder, history, request.accept_rules)
        self._marker = Marker(history, request.jobs, request.final)
        self._results = ResultsFolder(
            request.output, history, OutputWriter(request.force, request.input_paths), request.publish
        )
        if request.new_seed:
            self.secret_seed(new=True)

    def secret_seed(self, new: bool = False) -> int:
        _, problems = _rules_and_problems(self.written, self.request)
        require_seeded(list(problems.values()))
        games: Games = "private" if self.request.final else "public"
        return self.history.secret_seed(games, new)

    def jury(self) -> Jury:
        rules, problems = _rules_and_problems(self.written, self.request)
        return Jury(rules, problems, self.history, self._marker, self.request.final)

    def begin(self, jury: Jury) -> None:
        """Rules are kept only once they are known to work."""
        jury.check()
        inputs = [path for problem in jury.tasks.values() for path in problem.input_paths()]
        self._results.writer.protect(inputs)
        for path in inputs:
            if path.is_file() and lies_in(path, self.request.folder):
                raise UserError(f"{path} lies where the class can read and change it; move it out.")
        self.history.keep_rules(self.written)
        if self.request.admit or self.request.strike:
            rule(self.history, self.request.admit, self.request.strike)

    def check_results(self) -> None:
        self._results.check([PAGE, GRADEBOOK, ATTEMPTS])

    def report(self, standings: Standings) -> Scoreboard:
        return Scoreboard(standings, list(self._marker.done.values()).count("judged"))

    def write(self, standings: Standings) -> None:
        page, report = ClassPage(standings), self.report(standings)
        if self.history.is_anyone(WATCHING):
            page.refresh_seconds = _REFRESH_SECONDS
        sheets = {GRADEBOOK: report.gradebook(), ATTEMPTS: report.attempts_sheet()}
        self._results.write({PAGE: page.to_html().encode(), **sheets})


def run(contest: Contest) -> Scoreboard:
    request, history = contest.request, contest.history
    if request.final and history.is_anyone(WATCHING):
        raise UserError("--watch is still running, and would replace the final page; stop it first.")
    with contest.jury() as jury:
        left_out = collect(request.folder, jury.tasks, history)  # first, since an attempt's time is now
        contest.begin(jury)
        with history.turn("judging"):
            contest.check_results()
            standings = jury.standings(left_out)
            while jury.work():
                standings = jury.standings(left_out)
            contest.write(standings)
    if request.final:
        recall_changes(history)
    return contest.report(standings)
