"""A folder without contest.yaml. It goes through the same steps as a contest, with a row for each file.

Only the files that are there now count, and their marks are final ones. The history lies in the user's data
folder, so that it is neither handed out nor published.
"""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from gissa.catalogue import DEFAULT_FOR_PREDICTIONS, DEFAULT_FOR_PROGRAMS, choose_problem
from gissa.errors import UserError
from gissa.files import PRIVATE_FOLDER_MODE, OutputWriter, data_dir, display_name
from gissa.problem import Problem
from gissa.render.terminal import show_progress
from gissa.result import Mark, Report
from gissa.storage import data_subfolder
from gissa.views import Text, View
from gissa_tools.contest.accept import Refusal, accept_submission
from gissa_tools.contest.folders import MAX_ITEMS, FoundItem, LeftOut, list_children, list_subfolder
from gissa_tools.contest.history import AttemptSeries, History
from gissa_tools.contest.judging import JUDGE_ERROR, Job, JobQueue, OpenProblem, refusal_mark
from gissa_tools.contest.machines import Runners
from gissa_tools.contest.reports import board_section, left_out_section
from gissa_tools.contest.request import ConfiguredProblem, LeaderboardRequest, apply_choices, require_seeded
from gissa_tools.contest.results import (
    GRADEBOOK_FILE,
    PAGE_FILE,
    ResultsFolder,
    SpreadsheetCell,
    as_spreadsheet,
)
from gissa_tools.contest.safekeeping import open_history
from gissa_tools.contest.standings import Board, make_board
from gissa_tools.contest.upgrade import carry_over_marks

_FOLDER_NAME_DIGITS = 32
_SECONDS_BETWEEN_PROGRESS = 0.5
_COUNT_KEYS = ("judged", "unchanged", "refused")
_MARK_KEYS = ("verdict", "partly", "score", "figures", "reason", "detail", "sha256")


# The history.


class _SeedFile(msgspec.Struct):
    """The seed as format 1 kept it."""

    format: Literal[1]
    seed: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


def history_folder(folder: Path) -> Path:
    """Return where a plain folder's history lies. That place may not exist yet."""
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:_FOLDER_NAME_DIGITS]
    return data_subfolder("leaderboards") / name


@contextmanager
def open_plain_history(folder: Path) -> Iterator[History]:
    place = history_folder(folder)
    try:
        place.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"the seed and the marks cannot be kept in {data_dir()} ({error.strerror});"
            " set GISSA_CACHE to a folder that you can write."
        ) from None
    with open_history(place / "ledger.sqlite") as history:
        seed_file = place / "seed.json"
        if history.seed("public") is None and seed_file.exists():
            try:
                history.keep_seed("public", msgspec.json.decode(seed_file.read_bytes(), type=_SeedFile).seed)
            except msgspec.DecodeError:
                raise UserError(f"{seed_file} is damaged; remove it to draw other games.") from None
        yield history


# Which problem each file is meant for.


def _choose_problems(request: LeaderboardRequest) -> list[ConfiguredProblem]:
    definitions = [choose_problem(request.problem, request.choices, DEFAULT_FOR_PREDICTIONS)]
    if not request.problem:
        definitions.insert(0, choose_problem(None, {}, DEFAULT_FOR_PROGRAMS))
    return apply_choices(request, [ConfiguredProblem(definition, {}) for definition in definitions])


def _find_items(folder: Path, problems: Sequence[Problem[Any]]) -> Iterator[FoundItem]:
    root = folder.resolve()
    children = sorted(islice(list_children(root), MAX_ITEMS + 1))
    if len(children) > MAX_ITEMS:
        raise UserError(f"{folder} is over the limit of {MAX_ITEMS:,} files and subfolders.")
    for name, is_folder in children:
        item = list_subfolder(root, name) if is_folder else FoundItem(root, name)
        if not item.members or all(problem.takes_folders for problem in problems):
            yield item.as_program()
        else:
            yield from (FoundItem(root, path) for path in item.files.values())


def _share_out(
    request: LeaderboardRequest, problems: Sequence[Problem[Any]]
) -> tuple[list[list[FoundItem]], list[LeftOut]]:
    """Return for each problem the items that no earlier one takes, and then those that none takes."""
    folder = request.folder.resolve()
    output = request.output
    own_files: list[Path | None] = [output, output / PAGE_FILE, output / GRADEBOOK_FILE]
    own_files += [request.choices.get(name) for name in ("labels", "train", "vocabulary")]
    own_files.append(request.publish and request.publish / PAGE_FILE)
    ignored = {os.path.relpath(path.resolve(), folder) for path in own_files if path}
    # The coach's own work may lie in these folders, so it is not judged. A student's may, so it is listed.
    own_folders = [output]
    if request.problem and "/" in request.problem:
        own_folders.append(Path(request.problem))
    own_prefixes = tuple(f"{os.path.relpath(path.resolve(), folder)}/" for path in own_folders)

    shares: list[list[FoundItem]] = [[] for _ in problems]
    left_out = []
    unreadable = []
    for item in _find_items(request.folder, problems):
        if item.path in ignored:
            continue
        takers = [
            share
            for share, problem in zip(shares, problems, strict=True)
            if any(map(problem.accepts_file, item.files))
        ]
        if f"{item.path}/".startswith(own_prefixes):
            left_out.append(LeftOut(item.name, "It lies among the coach's files."))
        elif item.fault:
            unreadable.append(item)
        elif takers:
            takers[0].append(item)
        else:
            left_out.append(LeftOut(item.name))
    if not any(shares):
        fault = f" {unreadable[0].name!r}: {unreadable[0].fault}" if unreadable else ""
        wanted = " or ".join(problem.name for problem in problems)
        raise UserError(f"{request.folder} holds no submissions for {wanted}.{fault}")
    max(shares, key=len).extend(unreadable)
    return shares, left_out


def plain_seed(request: LeaderboardRequest) -> int:
    """Return the secret seed. None is drawn for a folder that has no use for one."""
    configured = _choose_problems(request)
    require_seeded(configured)
    if history_folder(request.folder).exists() and not request.new_seed:
        with open_plain_history(request.folder) as history:
            if (seed := history.seed("public")) is not None:
                return seed
    with ExitStack() as opened:
        shares, _ = _share_out(request, [opened.enter_context(each.open()) for each in configured])
    require_seeded([each for each, items in zip(configured, shares, strict=True) if items])
    with open_plain_history(request.folder) as history:
        return history.secret_seed("public", request.new_seed)


# The report.


class FolderReport(Report):
    def __init__(
        self, name: str, boards: list[Board], left_out: list[LeftOut], counts: Counter[str], for_coach: bool
    ) -> None:
        self.title = name
        self._boards = boards
        self._left_out = left_out
        self._counts = counts
        self._for_coach = for_coach
        has_judge_errors = any(row.mark.verdict == JUDGE_ERROR for board in boards for row in board.rows)
        self.verdict = JUDGE_ERROR if has_judge_errors else "AC"

    def views(self) -> Iterator[View]:
        for board in self._boards:
            yield board_section(board, self._for_coach)
        yield from left_out_section(self._left_out)
        if self._for_coach:
            yield Text(", ".join(f"{self._counts[key]} {key}" for key in _COUNT_KEYS) + ".")

    def json_fields(self) -> dict[str, Any]:
        boards = []
        for board in self._boards:
            rows = [
                {"rank": rank, "name": name} | {key: getattr(mark, key) for key in _MARK_KEYS}
                for rank, name, mark in board.rows
            ]
            boards.append({"title": board.title, "notes": board.notes, "entries": rows})
        counts = {key: self._counts[key] for key in _COUNT_KEYS}
        return {**counts, "left_out": [item.name for item in self._left_out], "boards": boards}

    def gradebook(self) -> bytes:
        columns = list(dict.fromkeys(column for board in self._boards for column in board.columns))
        rows: list[list[SpreadsheetCell]] = []
        for board in self._boards:
            for rank, name, mark in sorted(board.rows, key=lambda row: row.name.casefold()):
                figures = [mark.figures.get(column) for column in columns]
                texts = [mark.reason, mark.detail, mark.sha256]
                rows.append([name, board.title, rank, mark.verdict, mark.score, *figures, *texts])
        header = ["entry", "problem", "rank", "verdict", "score", *map(str.lower, columns)]
        return as_spreadsheet([*header, "reason", "detail", "sha256"], rows)


def _boards_of(problem: Problem[Any], marks: dict[str, Mark]) -> list[Board]:
    """Make a board for each key, so that answers to an open practice set never outrank real ones."""
    sizes = Counter(sorted(mark.board for mark in marks.values() if mark.board))
    keys = [key for key, _ in sizes.most_common()] or [""]
    return [
        make_board(
            problem, {name: mark for name, mark in marks.items() if (mark.board or keys[0]) == key}, key
        )
        for key in keys
    ]


# The run.


def _accept_all(
    opened: OpenProblem, items: Sequence[FoundItem], history: History
) -> tuple[dict[str, Job], dict[str, Mark]]:
    """Each file is its own student. Return the job or else the refusal for each, by name."""
    jobs = {}
    refusals = {}
    with history.transaction():
        for item in items:
            try:
                submission = item.read(opened.problem.max_submission_bytes)
                attempt = accept_submission(
                    history, AttemptSeries(item.name, opened.key), submission, time.time()
                )
                jobs[item.name] = Job(attempt, opened)
            except Refusal as refusal:
                refusals[item.name] = refusal_mark(opened.problem, str(refusal))
        present = {job.attempt for job in jobs.values()}
        kept = [attempt for attempt in history.attempts() if attempt.problem == opened.key]
        history.remove_attempts([attempt for attempt in kept if attempt not in present])
    return jobs, refusals


def _judge_all(jobs: dict[str, Job], queue: JobQueue, label: str, counts: Counter[str]) -> dict[str, Mark]:
    with show_progress(label, unit="submissions") as progress:
        while waiting := [job for job in jobs.values() if not queue.marks(job, final=True)]:
            progress(len(jobs) - len(waiting), len(jobs))
            queue.set_jobs(waiting)
            queue.work(_SECONDS_BETWEEN_PROGRESS)
    marks = {}
    for name, job in jobs.items():
        found = queue.marks(job, final=True)
        assert found
        marks[name] = replace(found.final, sha256=job.attempt.sha256)
        if job.mark_key in queue.refused:
            counts["refused"] += 1
        else:
            counts["judged" if job.mark_key in queue.judged else "unchanged"] += 1
    return marks


def judge_folder(request: LeaderboardRequest) -> FolderReport:
    configured = _choose_problems(request)
    if request.new_seed:
        require_seeded(configured)
    with ExitStack() as resources:
        problems = [resources.enter_context(each.open()) for each in configured]
        shares, left_out = _share_out(request, problems)
        history = resources.enter_context(open_plain_history(request.folder))
        resources.enter_context(history.lock("judging"))
        inputs = [*request.input_paths, *(path for problem in problems for path in problem.input_paths())]
        results = ResultsFolder(request.output, history, OutputWriter(request.force, inputs), request.publish)
        results.check([PAGE_FILE, GRADEBOOK_FILE])
        request.output.mkdir(parents=True, exist_ok=True)  # We do this now, so that a bad place fails early.

        accepted = []
        for each, problem, items in zip(configured, problems, shares, strict=True):
            if items:
                if each.accepts_option("seed") and "seed" not in request.choices:
                    problem = resources.enter_context(
                        each.open(history.secret_seed("public", request.new_seed))
                    )
                opened = OpenProblem(problem.name, problem)
                accepted.append((opened, *_accept_all(opened, items, history)))
        carry_over_marks(history, [opened for opened, _, _ in accepted], is_plain=True)

        queue = resources.enter_context(JobQueue(history, Runners(request.jobs)))
        boards = []
        counts: Counter[str] = Counter()
        for opened, jobs, refusals in accepted:
            counts["refused"] += len(refusals)
            marks = _judge_all(jobs, queue, f"Judging {opened.key}", counts)
            boards += _boards_of(opened.problem, refusals | marks)

        name = display_name(request.folder.resolve().name)
        page = FolderReport(name, boards, left_out, counts, for_coach=False).to_html()
        report = FolderReport(name, boards, left_out, counts, for_coach=True)
        results.write({PAGE_FILE: page.encode(), GRADEBOOK_FILE: report.gradebook()})
    return report
