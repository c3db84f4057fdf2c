"""Taking an upload, from the form or from the API. It is answered only when the history has it on disk."""

import os
import re
import site
import sys
import threading
import time
import unicodedata
from http import HTTPStatus
from importlib.machinery import PathFinder
from pathlib import Path, PureWindowsPath
from typing import Any

import flask
from werkzeug.datastructures import FileStorage

from gissa.errors import UserError
from gissa.files import KIB
from gissa.problem import Problem
from gissa.programs.notebooks import is_notebook
from gissa.submission import Submission
from gissa.views import pluralise
from gissa_tools.contest.accept import (
    ONE_FILE_ONLY,
    Refusal,
    accept_submission,
    modules_imported_by,
    with_helpers,
)
from gissa_tools.contest.contest import is_final_published
from gissa_tools.contest.history import Attempt, AttemptSeries
from gissa_tools.contest.standings import AttemptStatus, Status, find_statuses
from gissa_tools.site.attempts import AttemptRow, attempt_row
from gissa_tools.site.live import LiveContest
from gissa_tools.site.pages import Visit, format_size

FIELD = "file"
FORM_OVERHEAD_BYTES = 64 * KIB  # A request is this much larger than its files, at most.
_MAX_NAME_CHARS = 60  # A file system takes 255 bytes, and a character may need four.
_CLOSED = "The final is published, so nothing more can be handed in."
# Uploads wait in temporary files, and only this many are in memory at once.
_IN_MEMORY = threading.Semaphore(4)
_MAX_SECONDS_FOR_GRADING = 10  # An upload waits this long to learn whether the cap is really full.
_SECONDS_BETWEEN_LOOKS = 0.05


class _CapIsFull(Refusal):
    def __init__(self, cap: int, statuses: list[AttemptStatus]) -> None:
        self.waiting = [each.attempt for each in statuses if each.status == Status.WAITING]
        hope = " If one that is still waiting turns out to be invalid, you get it back."
        used = f"You have used your {pluralise(cap, 'attempt')} at this problem."
        super().__init__(used + hope if self.waiting else used)


def describe_size_limit(problem: Problem[Any]) -> str:
    return f"The file is too large: this problem takes at most {format_size(problem.max_submission_bytes)}."


def _what_to_hand_in(problem: Problem[Any]) -> str:
    return f"Hand in {problem.describe_submission()}."


def _file_name(sent: str) -> str:
    """Return a name under which a file can be judged. Some clients send a whole path."""
    name = unicodedata.normalize("NFC", PureWindowsPath(sent).name).strip()
    name = "".join(character if character.isprintable() else "_" for character in name)
    name = name[-_MAX_NAME_CHARS:]  # The ending tells the language, so that is what we keep.
    # A compiler would take such a name for an option, or the judge would ignore it as hidden.
    return re.sub(r"^(?=[-.@]|$)", "_", name)


def _hides_a_module(name: str) -> bool:
    """True for a name such as random.py. Python would import the program itself in that module's place."""
    module = name.removesuffix(".py")
    if module == name or not module.isidentifier():
        return False
    return module in sys.stdlib_module_names or bool(PathFinder.find_spec(module, site.getsitepackages()))


def _join_files(files: dict[str, bytes], problem: Problem[Any]) -> Submission:
    """Several files are a Python program with its helpers, or a package's program in another language."""
    if len(files) == 1:
        ((name, content),) = files.items()
        name = f"my_{name}" if _hides_a_module(name) else name
        return Submission(Path(name), {name: content})
    if not problem.takes_helpers:
        raise UserError(ONE_FILE_ONLY)
    imported: set[str] = set()
    for name, content in files.items():
        if name.lower().endswith((".py", ".ipynb")):
            imported |= modules_imported_by({name: content}) - {name.removesuffix(".py")}
    programs = [name for name in files if not name.endswith(".py") or Path(name).stem not in imported]
    not_modules = [name for name in files if not name.endswith(".py")]
    if len(not_modules) == 1 and is_notebook(not_modules[0]):
        programs = not_modules  # A notebook may use its helpers in other ways, such as %run.
    if len(programs) == 1:
        name = programs[0]
        return with_helpers(Submission(Path(name), {name: files.pop(name)}), files)
    if problem.takes_folders:
        name = min(filter(problem.accepts_file, files), default=min(files))
        return Submission(Path(name), dict(sorted(files.items())))
    raise UserError(
        "Choose one file, or one program together with the Python files that it imports."
        f" {_what_to_hand_in(problem)}"
    )


def _read_submission(uploads: list[FileStorage], problem: Problem[Any]) -> Submission:
    if sum(upload.stream.seek(0, os.SEEK_END) for upload in uploads) > problem.max_submission_bytes:
        flask.abort(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    files = {}
    for upload in uploads:
        name = _file_name(upload.filename or "")
        if name in files:
            flask.abort(HTTPStatus.BAD_REQUEST, f"Two of the files are named {name}.")
        upload.stream.seek(0)
        files[name] = upload.stream.read()
    if not any(files.values()):
        reason = f"{next(iter(files))} is empty; was it saved? {_what_to_hand_in(problem)}"
        flask.abort(HTTPStatus.BAD_REQUEST, reason)
    try:
        submission = _join_files(files, problem)
        if not problem.accepts_file(submission.path.name):
            raise UserError(f"This problem does not take {submission.path.name}. {_what_to_hand_in(problem)}")
        problem.require_suitable(submission)
    except UserError as error:
        flask.abort(HTTPStatus.BAD_REQUEST, str(error))
    return submission


def _require_not_struck(attempt: Attempt, attempts: list[Attempt]) -> None:
    """Otherwise a student could undo the coach's ruling by handing in the same work again."""
    for earlier in attempts:
        if earlier.ruling == "struck" and earlier.identity == attempt.identity:
            raise Refusal(f"This is the same as attempt {earlier.number}, which the coach has struck out.")


def _store(visit: Visit, series: AttemptSeries, submission: Submission, seen: float) -> AttemptStatus:
    """The cap is checked in the transaction that adds the attempt, so two at once cannot pass it."""
    live = visit.live
    with live.writing() as history:
        snapshot = live.snapshot  # It may be newer than the visit's, if the upload took long.
        rules = snapshot.public.rules
        with history.transaction():
            if is_final_published(history):
                raise Refusal(_CLOSED)
            history.add_student(series.student, visit.snapshot.name_of(series.student))
            attempt = accept_submission(history, series, submission, seen)
            attempts = history.attempts(series)
            _require_not_struck(attempt, attempts)
            statuses = find_statuses(attempts, rules, snapshot.marks.get)
            stored = statuses[attempt.number - 1]
            if rules.attempts and stored.status == Status.OVER_THE_CAP:
                raise _CapIsFull(rules.attempts, statuses)
        live.note_upload(series, attempts)
    return stored


def _not_in_queue(live: LiveContest, waiting: list[Attempt]) -> list[Attempt]:
    """A program in the queue may wait for hours. Any other attempt gets its mark within moments."""
    queue = live.queue
    queued = {*queue.waiting, *(run.attempt for run in queue.running)}
    return [attempt for attempt in waiting if attempt not in queued]


def _read_and_store(
    visit: Visit, series: AttemptSeries, uploads: list[FileStorage], seen: float
) -> AttemptStatus:
    """If the cap is full while a file is being graded, wait, since an invalid one frees its place."""
    live = visit.live
    problem = visit.snapshot.problems[series.problem].problem
    end = time.monotonic() + _MAX_SECONDS_FOR_GRADING
    while True:
        try:
            with _IN_MEMORY:
                return _store(visit, series, _read_submission(uploads, problem), seen)
        except _CapIsFull as full:
            ungraded = _not_in_queue(live, full.waiting)
            if not ungraded or time.monotonic() > end:
                raise
        while ungraded and time.monotonic() < end:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            ungraded = [each for each in _not_in_queue(live, ungraded) if not live.snapshot.marks.get(each)]


def receive_upload(visit: Visit, key: str) -> AttemptRow:
    """Store the request's files as an attempt, or abort with the reason. A late one is kept, and refused."""
    if not visit.student:
        flask.abort(HTTPStatus.FORBIDDEN, "Only a student can hand in. To try it, add yourself as one.")
    problem = visit.snapshot.problems[key].problem
    uploads = [upload for upload in flask.request.files.getlist(FIELD) if upload.filename]
    seen = time.time()  # All of it has been received now, and nothing below can make it late.
    if not uploads:
        reason = f"No whole file arrived in the field `{FIELD}`. {_what_to_hand_in(problem)}"
        flask.abort(HTTPStatus.BAD_REQUEST, reason)
    try:
        stored = _read_and_store(visit, AttemptSeries(visit.student, key), uploads, seen)
    except Refusal as refusal:
        flask.abort(HTTPStatus.FORBIDDEN, str(refusal))
    if stored.status == Status.LATE:
        reason = "The deadline has passed. Your file is kept, but it counts only if the coach admits it."
        flask.abort(HTTPStatus.FORBIDDEN, reason)
    return attempt_row(visit, stored, visit.snapshot.standings)
