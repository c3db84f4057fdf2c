"""Upgrading a history, or a plain folder's marks, from an older format.

Format 3 lacked only what the site stores.

Format 2 kept no outputs, and stored each mark under one digest of the problem's fingerprint and the
submission. A program that is run again may score differently, so we find its old marks and carry them over.
That needs the open problems, so it happens in a second step, `carry_over_marks`.
"""

import csv
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from gissa.files import file_digest, walk_files
from gissa.fingerprints import CLUTTER
from gissa.programs.notebooks import is_notebook
from gissa_tools.contest.accept import identity_of
from gissa_tools.contest.history import Attempt, History, Marks, WorkKey
from gissa_tools.contest.judging import OpenProblem
from gissa_tools.contest.results import ATTEMPTS_FILE
from gissa_tools.contest.rules import key_of, read_instant

if TYPE_CHECKING:
    from gissa.predictions.task import PredictionTask

PLAIN_APPLICATION_ID = int.from_bytes(b"gsLd")
_HALF_COPIES_FORGIVEN = 3
_SCORE_DECIMALS = 6  # In attempts.csv.

# The fingerprint of format 2 was made from the `repr` of classes with these fields.
_SCORING_FIELDS = "name answer metric scorer better classes positive tolerance max points"
_TASK_FIELDS = f"{_SCORING_FIELDS} key note data texts id subtasks output libraries limits"
_FIELDS_BY_CLASS = {
    "TaskSettings": _TASK_FIELDS,
    "SubtaskSettings": f"{_SCORING_FIELDS} rows",
    "LimitSettings": "time memory output scorer_time",
    "PointScale": "baseline committee best steps rounded",
}
_OPTIONS_REPR = (
    "Options(problem=None, force=False, groups=(), runtime={runtime!r}, slowdown={slowdown!r},"
    " libraries={libraries!r}, time_limit={time_limit!r}, jobs=None, sandbox='auto', transcripts=None,"
    " friend=None, vocabulary=None, seed=None, knowledge=(), sources=None, labels=None, metric=None, id=(),"
    " answer=(), positive=None, train=None, test=None, baseline={baseline!r}, committee={committee!r},"
    " best={best!r}, explain=True, keep=True, hidden=())"
)
_NO_SCALE = {"baseline": None, "committee": None, "best": None}
_NO_RUNNING = {"runtime": "python", "slowdown": 1, "libraries": (), "time_limit": None}


def _upgrade_from_3(history: History) -> None:
    history.query("ALTER TABLE rules ADD COLUMN start TEXT")
    history.create_missing_tables()


def _upgrade_from_2(history: History) -> None:
    history.query("ALTER TABLE marks RENAME TO old_marks")
    if history.query("SELECT 1 FROM sqlite_master WHERE name = 'attempts'"):
        history.query("ALTER TABLE rules ADD COLUMN deadline TEXT")
        history.query("ALTER TABLE rules ADD COLUMN start TEXT")
        history.query("ALTER TABLE attempts ADD COLUMN identity TEXT")
        history.query("UPDATE attempts SET identity = content")
    history.create_missing_tables()
    _fix_deadlines(history)
    _settle_half_copies(history)
    _identify_notebooks(history)
    history.keep_setting("has old marks", True)


UPGRADES = {2: _upgrade_from_2, 3: _upgrade_from_3}  # By the format that is found.


def _fix_deadlines(history: History) -> None:
    for rowid, text in history.query("SELECT rowid, json FROM rules"):
        if deadline := read_instant(json.loads(text).get("deadline") or ""):
            history.query("UPDATE rules SET deadline = ? WHERE rowid = ?", deadline.isoformat(), rowid)


def _settle_half_copies(history: History) -> None:
    """An attempt stays half-copied if it was forgiven, unless it was a late file that voided it."""
    rules = history.rules()
    deadline = read_instant(rules.deadline) if rules and rules.deadline else None
    by_series = defaultdict(list)
    for attempt in history.attempts():
        by_series[attempt.series].append(attempt)
    for attempts in by_series.values():
        forgiven = 0
        by_path = sorted(attempts, key=lambda attempt: attempt.path)
        successors = {earlier.number: later for earlier, later in pairwise(by_path)}
        for attempt in attempts:
            if not attempt.cut_short or attempt.ruling in ("struck", "admitted"):
                continue
            later = successors.get(attempt.number)
            is_later_late = later and deadline and later.seen > deadline.timestamp() and not later.ruling
            forgiven += 1
            if is_later_late or forgiven > _HALF_COPIES_FORGIVEN:
                sql = "UPDATE attempts SET cut_short = 0 WHERE student = ? AND problem = ? AND number = ?"
                history.query(sql, *attempt.series, attempt.number)


def _identify_notebooks(history: History) -> None:
    """Earlier saves of the same code keep their own marks. Only the last is what a new save repeats."""
    last_saves = {}
    for attempt in history.attempts():
        if is_notebook(attempt.file_name) and attempt.ruling != "struck":
            last_saves[attempt.series, identity_of(history.submission(attempt))] = attempt.content
    for (series, identity), content in last_saves.items():
        sql = "UPDATE attempts SET identity = ? WHERE student = ? AND problem = ? AND content = ?"
        history.query(sql, identity or content, *series, content)


def carry_over_marks(history: History, problems: Iterable[OpenProblem], is_plain: bool = False) -> None:
    """Give programs the marks that format 2 stored, if their problem is unchanged. Files are graded anew."""
    if not history.setting("has old marks"):
        return
    from gissa.predictions.task import PredictionTask

    old_marks = {
        digest: msgspec.json.decode(text, type=Marks)
        for digest, text in history.query("SELECT * FROM old_marks")
    }
    all_attempts = history.attempts()
    carried: dict[WorkKey, Marks] = {}
    for opened in problems:
        attempts = [attempt for attempt in all_attempts if attempt.problem == opened.key]
        programs = [attempt for attempt in attempts if opened.problem.is_program(history.submission(attempt))]
        if not programs:
            continue
        if isinstance(opened.problem, PredictionTask):
            fingerprint = _old_fingerprint(opened.problem)
            found = {
                each: old_marks.get(_old_digest(fingerprint, each, history, is_plain)) for each in programs
            }
        else:
            found = _find_in_attempts_file(history, opened, programs, old_marks.values())
        carried |= {opened.mark_key(attempt): marks for attempt, marks in found.items() if marks}
    with history.transaction():
        for key, marks in carried.items():
            history.keep_marks(key, marks)
        history.keep_setting("has old marks", False)


def _old_digest(fingerprint: str, attempt: Attempt, history: History, is_plain: bool) -> str:
    parts: tuple[object, ...] = (fingerprint, attempt.file_name, attempt.content)
    if is_plain:
        parts = (fingerprint, attempt.path, (list(history.files(attempt)), attempt.sha256))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _old_repr(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_old_repr, value))}]"
    name = type(value).__name__
    if name not in _FIELDS_BY_CLASS:
        return repr(value)
    fields = [f"{field}={_old_repr(getattr(value, field))}" for field in _FIELDS_BY_CLASS[name].split()]
    return f"{name}({', '.join(fields)})"


def _old_fingerprint(task: "PredictionTask") -> str:
    """Return what format 2 would have found for a task that takes programs, as the task is now."""
    from gissa.programs.runtimes import load_runtime

    settings = task.settings
    options = task.options
    folder = task.input_paths()[0]
    files = [folder / (settings.key or "task.yaml")]
    scorers = [scoring.scorer for scoring in (settings, *settings.subtasks) if scoring.scorer]
    for scorer in dict.fromkeys(folder / name for name in scorers):
        neighbours = filter(Path.is_file, scorer.parent.iterdir())
        files += sorted(path for path in neighbours if path.suffix not in (".html", ".md", ".pyc"))
    data = folder / (settings.data or "")
    data_digests = sorted((str(file.relative_to(data)), file_digest(file)) for file in walk_files(data))

    scale = {name: getattr(options, name) for name in _NO_SCALE}
    running = {name: getattr(options, name) for name in _NO_RUNNING}
    choices = [
        _old_repr(settings),
        _OPTIONS_REPR.format(**scale, **_NO_RUNNING),
        _OPTIONS_REPR.format(**_NO_SCALE, **running),
        repr(load_runtime(options.runtime, ()).description),
    ]
    text = f"([{', '.join(choices)}], {[*map(file_digest, files), data_digests]!r})"
    return hashlib.sha256(text.encode()).hexdigest()


def _find_in_attempts_file(
    history: History, opened: OpenProblem, programs: list[Attempt], old_marks: Iterable[Marks]
) -> dict[Attempt, Marks | None]:
    """A package's old fingerprint cannot be made again, but attempts.csv says which marks each attempt had.

    We trust that file only if gissa wrote it, and if neither the rules nor the package have changed since.
    """
    path = history.path.with_name(ATTEMPTS_FILE)
    rules = history.rules()
    if not rules or not path.is_file() or not history.has_written(ATTEMPTS_FILE, file_digest(path)):
        return {}
    # A bundled problem's files are as new as the installation.
    inputs = [place for place in opened.problem.input_paths() if "gissa_problems" not in place.parts]
    inputs = [place for place in inputs if place.exists()]
    changes = [file.stat().st_mtime for place in inputs for file in walk_files(place, CLUTTER)]
    if max([rules.since, *changes]) > path.stat().st_mtime:
        return {}

    by_shown_fields = {}
    for marks in old_marks:
        mark = marks.public
        if "Bytes" in mark.figures:  # Only a package's marks have this figure.
            score = "" if mark.score is None else str(round(mark.score, _SCORE_DECIMALS))
            by_shown_fields[mark.verdict, score, mark.reason, mark.figures["Bytes"]] = marks
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = {
            (key_of(row["student"]), key_of(row["problem"]), row["number"]): row
            for row in csv.DictReader(file)
        }

    from gissa.programs.notebooks import source_size

    found = {}
    for attempt in programs:
        if row := rows.get((*attempt.series, str(attempt.number))):
            size = source_size(history.files(attempt))
            found[attempt] = by_shown_fields.get((row["verdict"], row["score"], row["reason"], size))
    return found
