"""From a folder to its boards and its results."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from msgspec.structs import replace

from gissa.catalogue import DEFAULT_FOR_PREDICTIONS, DEFAULT_FOR_PROGRAMS, choose_problem
from gissa.files import OutputWriter, display_name
from gissa.problem import Problem
from gissa.render.terminal import show_progress
from gissa.result import Mark
from gissa.submission import Submission
from gissa_tools.contest.boards import Board, boards_of
from gissa_tools.contest.entries import Entry, Refusal, digests
from gissa_tools.contest.marking import Job, Marker, recipe_of, refusal
from gissa_tools.contest.plain.leaderboard import CoachsLeaderboard, Leaderboard
from gissa_tools.contest.plain.memory import ledger_folder, open_ledger
from gissa_tools.contest.plain.sorting import sort_entries
from gissa_tools.contest.problems import ConfiguredProblem, apply_choices, require_seeded
from gissa_tools.contest.request import LeaderboardRequest
from gissa_tools.contest.results import GRADEBOOK, PAGE, ResultsFolder


def _problems(request: LeaderboardRequest) -> list[ConfiguredProblem]:
    choices = request.choices
    definitions = [choose_problem(request.problem, choices, DEFAULT_FOR_PREDICTIONS)]
    if not request.problem:
        definitions.insert(0, choose_problem(None, {}, DEFAULT_FOR_PROGRAMS))
    problems = [ConfiguredProblem(definition, {}) for definition in definitions]
    return apply_choices(choices, problems, hidden_paths=[request.folder, request.output])


def _mark_all(
    task: Problem[Any], entries: Sequence[Entry], marker: Marker, counts: Counter[str]
) -> list[tuple[str, Mark]]:
    fingerprint = task.fingerprint()
    marked: list[tuple[str, Mark]] = []
    read: list[tuple[str, str, str]] = []  # each entry's name, recipe and digests

    def jobs() -> Iterator[Job]:
        for entry in entries:
            try:
                source = entry.read(task.max_submission_bytes)
            except Refusal as error:
                marked.append((entry.name, refusal(task, str(error))))
                counts["refused"] += 1
                continue
            sha256 = digests(source)
            recipe = recipe_of(fingerprint, entry.name, (list(source.files), sha256))
            read.append((entry.name, recipe, sha256))
            yield Job(recipe, task, partial(Submission, source.path, source.files))

    with marker, show_progress(f"Judging {task.name}", unit="entries") as progress:
        marker.work(jobs(), lambda done: progress(done + len(marked), len(entries)))
    for name, recipe, sha256 in read:
        marks = marker.marks(recipe)
        assert marks
        marked.append((name, replace(marks.final, sha256=sha256)))
        counts[marker.done.get(recipe, "unchanged")] += 1
    return marked


def _entered(request: LeaderboardRequest, problems: Sequence[ConfiguredProblem]) -> list[ConfiguredProblem]:
    with ExitStack() as opened:
        shares, _ = sort_entries(request, [opened.enter_context(problem.open()) for problem in problems])
    return [problem for problem, entries in zip(problems, shares, strict=True) if entries]


def secret_seed(request: LeaderboardRequest) -> int:
    """None is drawn for a folder that has no use for one."""
    problems, folder = _problems(request), ledger_folder(request.folder)
    require_seeded(problems)
    if folder.exists() and not request.new_seed:
        with open_ledger(folder) as ledger:
            if (seed := ledger.seed("public")) is not None:
                return seed
    require_seeded(_entered(request, problems))
    with open_ledger(folder) as ledger:
        return ledger.secret_seed("public", request.new_seed)


def run(request: LeaderboardRequest) -> CoachsLeaderboard:
    problems = _problems(request)
    if request.new_seed:
        require_seeded(problems)
    boards: list[Board] = []
    counts: Counter[str] = Counter()
    with ExitStack() as opened:
        tasks = [opened.enter_context(problem.open()) for problem in problems]
        shares, left_out = sort_entries(request, tasks)
        ledger = opened.enter_context(open_ledger(ledger_folder(request.folder)))
        opened.enter_context(ledger.turn("judging"))
        inputs = [*request.input_paths, *(path for task in tasks for path in task.input_paths())]
        results = ResultsFolder(request.output, ledger, OutputWriter(request.force, inputs), request.publish)
        results.check([PAGE, GRADEBOOK])
        request.output.mkdir(parents=True, exist_ok=True)  # now, so that a bad place fails early
        marker = Marker(ledger, request.jobs, final=True)
        for problem, task, entries in zip(problems, tasks, shares, strict=True):
            if not entries:
                continue
            if problem.accepts_option("seed") and "seed" not in request.choices:
                task = problem.open(ledger.secret_seed("public", request.new_seed))
            with task:
                boards += boards_of(task, _mark_all(task, entries, marker, counts))
        shown = display_name(request.folder.resolve().name), boards, left_out, counts
        report = CoachsLeaderboard(*shown)
        results.write({PAGE: Leaderboard(*shown).to_html().encode(), GRADEBOOK: report.gradebook()})
    return report
