"""Collecting a contest's folder: whose each file is, which problem it is for, and when it was handed in.

A `Collector` looks at the folder, and passes each file that has changed to `accept_submission` once the file
has settled. A sighting in the history says what each path held, so that no unchanged file is read again.
"""

import ast
import os
import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gissa.files import MIB, display_name
from gissa.problem import Problem
from gissa.submission import Submission
from gissa_tools.contest.accept import (
    ONE_FILE_ONLY,
    Refusal,
    SeriesIsFull,
    accept_submission,
    content_key,
    modules_imported_by,
    with_helpers,
)
from gissa_tools.contest.folders import FoundItem, LeftOut, list_children, list_subfolder
from gissa_tools.contest.history import AttemptSeries, History, Sighting
from gissa_tools.contest.results import PAGE_FILE
from gissa_tools.contest.rules import RULES_FILE, key_of

SETTLE_SECONDS = 1.0  # A file is taken once it has been left alone for this long.
_MAX_LOOSE_FILES_LISTED = 1000
_MAX_DIGITS_IN_NAME = 20
_MAX_HELPER_BYTES = MIB
_NO_PROBLEM = ""  # The problem of a Python file that can only be a helper.
_NOT_NAMED_AFTER_PROBLEM = "It is not named after a problem."

# Browsers, editors and sync clients give a file such a name until it is whole, and editors to their backups.
_TEMPORARY = re.compile(r"(\.(tmp|temp|part|partial|filepart|crdownload|download|crswap|!sync)|~)(/|$)", re.I)
# This matches `(… conflicted copy …)` of Dropbox and Nextcloud in several languages, and Syncthing's names.
_CONFLICT = re.compile(r"\([^/]*[ck]onfli[^/]*\)|\.sync-conflict-|_conflict-\d", re.I)
_NAME_AND_ENDING = re.compile(r"(?P<name>[^.]+)\.\w+(\.gz|\.zip)?", re.I)
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)

Problems = Mapping[str, Problem[Any]]  # By key.


class _FileState(NamedTuple):
    stamp: str  # This changes with the content, even if a copy keeps the time of modification.
    modified: float
    changed: float  # The time of the last status change, which a student cannot set.


class _Candidate(NamedTuple):
    """A file or folder in a student's folder that may be a submission, or a helper of one."""

    series: AttemptSeries
    item: FoundItem
    state: _FileState

    @property
    def python_folder(self) -> str | None:
        """The folder that holds it, if it is a Python file or a notebook."""
        is_python = self.item.members is None and self.item.path.lower().endswith((".py", ".ipynb"))
        return self.item.path.rpartition("/")[0] if is_python else None


def _state_of(item: FoundItem) -> _FileState | None:
    """Return None if the item has gone."""
    try:
        statuses = item.statuses()
    except FileNotFoundError:
        return None
    except OSError:
        statuses = []  # Reading it will say why.
    stamps = [(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    modified = max([status.st_mtime for status in statuses], default=0)
    changed = max([status.st_ctime for status in statuses], default=0)
    return _FileState(repr((item.members, stamps)), modified, changed)


def _saving_order(candidate: _Candidate) -> tuple[float, list[str]]:
    """Among files of the same time, 2.csv comes before 10.csv."""
    parts = re.split(r"(\d+)", candidate.item.path)
    padded = [part.zfill(_MAX_DIGITS_IN_NAME) if part.isdecimal() else part for part in parts]
    return candidate.state.modified, padded


class _Survey:
    """What the folder holds at one moment. No file is read."""

    def __init__(self, root: Path, problems: Problems, known_folders: Mapping[str, str]) -> None:
        self._root = root
        self._problems = problems
        self.candidates: list[_Candidate] = []
        self.left_out: list[LeftOut] = []
        self.folders: dict[str, str] = {}  # The name of each student's folder, by the student's key.
        for student, names in self._list_top().items():
            # If AL/ appears beside al/, it may be somebody else's, and must not use up al's attempts.
            known = known_folders.get(student)
            own = known if known in names else min(names, key=self._first_change)
            self.folders[student] = own
            for name in set(names) - {own}:
                reason = (
                    f"There is a folder {display_name(own)} already. Hand in there, or take another name."
                )
                self.left_out.append(LeftOut(display_name(name), reason))
            self._add_student(student, list_subfolder(root, own))

    def _list_top(self) -> dict[str, list[str]]:
        """Return the names of the folders at the top, by the student's key."""
        names_by_student = defaultdict(list)
        for name, is_folder in list_children(self._root):
            if is_folder:
                names_by_student[key_of(display_name(name))].append(name)
            elif name in (RULES_FILE, PAGE_FILE) or _TEMPORARY.search(name):
                continue
            elif len(self.left_out) < _MAX_LOOSE_FILES_LISTED:
                self.left_out.append(LeftOut(display_name(name), "It is not in a student's folder."))
        return names_by_student

    def _first_change(self, name: str) -> float:
        """The earliest sign that a folder existed."""
        times = []
        with suppress(OSError):
            times.append(os.lstat(self._root / name).st_ctime)
            times += [status.st_ctime for status in list_subfolder(self._root, name).statuses()]
        return min(times, default=time.time())

    def _add_student(self, student: str, folder: FoundItem) -> None:
        if folder.fault:
            self.left_out.append(LeftOut(folder.name, folder.fault))
        program_members = defaultdict(list)
        for member in folder.members or ():
            if _TEMPORARY.search(member):
                continue
            item = FoundItem(self._root, f"{folder.path}/{member}")
            first, *below = member.split("/", 2)
            named = _NAME_AND_ENDING.fullmatch(first)
            key = key_of(display_name(first if below else named["name"] if named else ""))
            problem = self._problems.get(key)
            if _CONFLICT.search(item.path):
                self.left_out.append(LeftOut(item.name, "It is a sync client's copy of a conflict."))
            elif not problem and not below and first.endswith(".py"):
                self._add(AttemptSeries(student, _NO_PROBLEM), item)
            elif not problem:
                self.left_out.append(LeftOut(item.name, _NOT_NAMED_AFTER_PROBLEM))
            elif len(below) == 2 and problem.takes_folders:
                program_members[key, f"{folder.path}/{first}/{below[0]}"].append(below[1])
            elif problem.accepts_file(member.rpartition("/")[2]):
                self._add(AttemptSeries(student, key), item)
            else:
                self.left_out.append(LeftOut(item.name, "The problem takes no such file."))
        for (key, path), members in program_members.items():
            self._add(AttemptSeries(student, key), FoundItem(self._root, path, tuple(members)).as_program())

    def _add(self, series: AttemptSeries, item: FoundItem) -> None:
        if state := _state_of(item):
            self.candidates.append(_Candidate(series, item, state))


def _only_defines(submission: Submission) -> bool:
    """True for a Python file that defines functions or classes, and calls nothing."""
    ((name, content),) = submission.files.items()
    if not name.lower().endswith(".py") or len(content) > _MAX_HELPER_BYTES:
        return False
    try:
        statements = ast.parse(content).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    others = [statement for statement in statements if not isinstance(statement, _DEFINITIONS)]
    has_calls = any(isinstance(node, ast.Call) for statement in others for node in ast.walk(statement))
    has_definitions = any(isinstance(statement, ast.FunctionDef | ast.ClassDef) for statement in statements)
    return has_definitions and not has_calls


class Collector:
    """Takes new files into the history. One that looks again and again times them more exactly."""

    def __init__(self, folder: Path, history: History) -> None:
        self._root = folder.resolve()
        self._history = history
        self._last_look: float | None = None
        # These two are by path and stamp. A file keeps its time even if a full disk delays storing it.
        self._first_seen: dict[tuple[str, str], float] = {}
        self._imports: dict[tuple[str, str], set[str]] = {}

    def look(self, problems: Problems, wait: bool) -> list[LeftOut]:
        """Accept what has changed and settled, and return what is left out.

        With `wait`, we wait for new files to settle. Otherwise a later look takes them.
        """
        self._problems = problems
        now = time.time()
        known_folders = self._history.students() | self._history.folders()
        survey = _Survey(self._root, problems, known_folders)
        self._sightings = self._history.sightings()
        changed = [candidate for candidate in survey.candidates if self._has_changed(candidate)]
        self._note_times(changed, now)

        if changed and wait:
            time.sleep(max(0, *map(self._seconds_to_settle, changed)))
        elif changed:
            unsettled = [candidate for candidate in changed if self._seconds_to_settle(candidate) > 0]
            busy_folders = {candidate.python_folder for candidate in unsettled} - {None}
            busy_paths = {candidate.item.path for candidate in unsettled}
            changed = [
                candidate
                for candidate in changed
                if candidate.item.path not in busy_paths and candidate.python_folder not in busy_folders
            ]

        self._keep_students(survey)
        if changed:
            with self._history.transaction():
                self._take_all(sorted(changed, key=_saving_order), survey)
        return sorted(survey.left_out)

    def _has_changed(self, candidate: _Candidate) -> bool:
        sighting = self._sightings.get(candidate.item.path)
        return not sighting or sighting.stamp != candidate.state.stamp

    def _note_times(self, changed: list[_Candidate], now: float) -> None:
        """A file came between the last look and this one. Within that span, its status says when."""
        earliest = now if self._last_look is None else self._last_look
        first_seen = {}
        for _, item, state in changed:
            arrival = min(max(state.changed, earliest), time.time())
            key = item.path, state.stamp
            first_seen[key] = self._first_seen.get(key, arrival)
        self._first_seen = first_seen
        self._last_look = now

    def _seen(self, candidate: _Candidate) -> float:
        return self._first_seen[candidate.item.path, candidate.state.stamp]

    def _seconds_to_settle(self, candidate: _Candidate) -> float:
        return min(candidate.state.changed, self._seen(candidate)) + SETTLE_SECONDS - time.time()

    def _keep_students(self, survey: _Survey) -> None:
        """A student gets a row on the board once their folder holds something for a problem."""
        handing_in = {series.student for series, _, _ in survey.candidates if series.problem != _NO_PROBLEM}
        new_students = handing_in - self._history.students().keys()
        new_folders = survey.folders.items() - self._history.folders().items()
        if new_students or new_folders:
            with self._history.transaction():
                for student in new_students:
                    name = display_name(survey.folders[student])
                    self._history.add_student(student, unicodedata.normalize("NFC", name))
                for student, name in new_folders:
                    self._history.keep_folder(student, name)

    def _take_all(self, changed: list[_Candidate], survey: _Survey) -> None:
        self._sightings = self._history.sightings()  # Another run may have taken some of them meanwhile.
        present = {candidate.item.path for candidate in survey.candidates}
        # If such content turns up under a new path, the file was only renamed, and is no new attempt.
        self._moved = {
            (AttemptSeries(sighting.student, sighting.problem), sighting.content)
            for path, sighting in self._sightings.items()
            if path not in present
        }
        self._python_files: dict[str | None, list[_Candidate]] = defaultdict(list)
        for candidate in survey.candidates:
            if candidate.python_folder:
                self._python_files[candidate.python_folder].append(candidate)

        full_series = set()  # We note these, so that a flood of files is not read at every look.
        for candidate in filter(self._has_changed, changed):
            try:
                if candidate.series in full_series:
                    raise SeriesIsFull
                self._take(candidate)
            except Refusal as refusal:
                survey.left_out.append(LeftOut(candidate.item.name, str(refusal)))
                if isinstance(refusal, SeriesIsFull):
                    full_series.add(candidate.series)

    def _read(self, candidate: _Candidate) -> Submission:
        problem = self._problems.get(candidate.series.problem)
        submission = candidate.item.read(problem.max_submission_bytes if problem else _MAX_HELPER_BYTES)
        if _state_of(candidate.item) != candidate.state:
            raise Refusal("It is still being copied.")
        return submission

    def _take(self, candidate: _Candidate) -> None:
        series, item, state = candidate
        submission = self._read(candidate)
        content = content_key(submission)
        sighting = self._sightings.get(item.path)
        is_known = sighting.content == content if sighting else (series, content) in self._moved
        if not is_known:
            for program in self._programs_renewed_by(candidate, submission):
                whole = self._with_helpers(
                    program, submission if program is candidate else self._read(program)
                )
                accept_submission(self._history, program.series, whole, self._seen(candidate), state.modified)
        self._history.keep_sighting(item.path, Sighting(state.stamp, *series, content))

    # A helper is a Python file that a program beside it imports. The two are one attempt.

    def _programs_renewed_by(self, changed: _Candidate, submission: Submission) -> list[_Candidate]:
        """Return the changed file itself or, if it is a helper, the newest program that uses it."""
        if not changed.python_folder:
            return [changed]
        is_named_after_problem = changed.series.problem != _NO_PROBLEM and changed.item.path.count("/") == 1
        if is_named_after_problem:
            return [changed]
        neighbours = self._python_files[changed.python_folder]
        users = []
        if changed.item.path.endswith(".py"):
            module = Path(changed.item.path).stem
            if any(module in self._imports_of(other) for other in neighbours if other is not changed):
                users = [other for other in neighbours if changed in self._helpers_of(other)]
        helpers = [helper for user in users for helper in self._helpers_of(user)]
        programs = [user for user in users if user not in helpers and user.series.problem != _NO_PROBLEM]
        if programs:
            return list({program.series: program for program in sorted(programs, key=_saving_order)}.values())
        if changed.series.problem == _NO_PROBLEM:
            raise Refusal(_NOT_NAMED_AFTER_PROBLEM)
        if not self._problems[changed.series.problem].may_have_driver and _only_defines(submission):
            raise Refusal("It runs nothing itself, and no program beside it imports it yet.")
        return [changed]

    def _imports_of(self, candidate: _Candidate) -> set[str]:
        key = candidate.item.path, candidate.state.stamp
        if key not in self._imports:
            try:
                self._imports[key] = modules_imported_by(self._read(candidate).files)
            except Refusal:
                return set()
        return self._imports[key]

    def _helpers_of(self, program: _Candidate) -> list[_Candidate]:
        """Return the files beside a program that it imports, directly or through each other."""
        unused = {
            other.item.path.rpartition("/")[2]: other
            for other in self._python_files[program.python_folder]
            if other is not program
        }
        helpers = []
        pending = [program] if unused else []
        while pending:
            for module in sorted(self._imports_of(pending.pop())):
                if helper := unused.pop(f"{module}.py", None):
                    helpers.append(helper)
                    pending.append(helper)
        return helpers

    def _with_helpers(self, program: _Candidate, submission: Submission) -> Submission:
        helpers = self._helpers_of(program)
        if not helpers:
            return submission
        problem = self._problems[program.series.problem]
        if not problem.takes_helpers:
            raise Refusal(ONE_FILE_ONLY)
        files: dict[str, bytes] = {}
        for helper in helpers:
            files |= self._read(helper).files
            if sum(map(len, (submission.files | files).values())) > problem.max_submission_bytes:
                raise Refusal(f"With its helpers, it is over {problem.max_submission_bytes:,} bytes.")
        return with_helpers(submission, files)
