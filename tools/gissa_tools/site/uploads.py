"""Taking an upload, from the form or from the API. It is answered only when the history has it on disk."""

import os
import re
import threading
import time
import unicodedata
from http import HTTPStatus
from pathlib import Path, PureWindowsPath
from typing import Any

import flask
from werkzeug.datastructures import FileStorage

from gissa.errors import UserError
from gissa.files import KIB
from gissa.problem import Problem
from gissa.submission import Submission
from gissa.views import pluralise
from gissa_tools.contest.accept import (
    ONE_FILE_ONLY,
    Refusal,
    accept_submission,
    modules_imported_by,
    with_helpers,
)
from gissa_tools.contest.contest import FINAL_PUBLISHED
from gissa_tools.contest.history import Slot
from gissa_tools.contest.standings import AttemptStatus, Status, find_statuses
from gissa_tools.site.attempts import AttemptRow, attempt_row
from gissa_tools.site.pages import Visit, format_size

FIELD = "file"
FORM_OVERHEAD_BYTES = 64 * KIB  # A request is this much larger than its files, at most.
_MAX_NAME_CHARS = 60  # A file system takes 255 bytes, and a character may need four.
_CLOSED = "The final is published, so nothing more can be handed in."
# Uploads wait in temporary files, and only this many are in memory at once.
_IN_MEMORY = threading.Semaphore(4)


def describe_size_limit(problem: Problem[Any]) -> str:
    return f"The file is too large: this problem takes at most {format_size(problem.max_submission_bytes)}."


def _file_name(sent: str) -> str:
    """Return a name under which a file can be judged. Some clients send a whole path."""
    name = unicodedata.normalize("NFC", PureWindowsPath(sent).name).strip()
    name = "".join(character if character.isprintable() else "_" for character in name)
    name = name[-_MAX_NAME_CHARS:]  # The ending tells the language, so that is what we keep.
    # A compiler would take such a name for an option, or the judge would ignore it as hidden.
    return re.sub(r"^(?=[-.@]|$)", "_", name)


def _join_files(files: dict[str, bytes], problem: Problem[Any]) -> Submission:
    """Several files are a Python program with its helpers, or a package's program in another language."""
    if len(files) == 1:
        return Submission(Path(*files), files)
    if not problem.takes_helpers:
        raise UserError(ONE_FILE_ONLY)
    imported = modules_imported_by({name: files[name] for name in files if name.endswith((".py", ".ipynb"))})
    programs = [name for name in files if not name.endswith(".py") or Path(name).stem not in imported]
    if len(programs) == 1 and imported:
        name = programs[0]
        return with_helpers(Submission(Path(name), {name: files.pop(name)}), files)
    if problem.takes_folders:
        name = min(filter(problem.accepts_file, files), default=min(files))
        return Submission(Path(name), dict(sorted(files.items())))
    raise UserError("Choose one file, or one program together with the Python files that it imports.")


def _read_submission(uploads: list[FileStorage], problem: Problem[Any]) -> Submission:
    expected = f"Hand in {problem.describe_submission()}."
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
        flask.abort(HTTPStatus.BAD_REQUEST, f"{next(iter(files))} is empty; was it saved? {expected}")
    try:
        submission = _join_files(files, problem)
        if not problem.accepts_file(submission.path.name):
            raise UserError(f"This problem does not take {submission.path.name}. {expected}")
        problem.require_suitable(submission)
    except UserError as error:
        flask.abort(HTTPStatus.BAD_REQUEST, str(error))
    return submission


def _describe_full_cap(cap: int, statuses: list[AttemptStatus]) -> str:
    message = f"You have used your {pluralise(cap, 'attempt')} at this problem."
    if any(each.status == Status.WAITING for each in statuses):
        return f"{message} If one that is still waiting turns out to be invalid, you get it back."
    return message


def _store(visit: Visit, slot: Slot, submission: Submission, seen: float) -> AttemptStatus:
    """The cap is checked in the transaction that adds the attempt, so two at once cannot pass it."""
    live = visit.live
    with live.writing() as history:
        snapshot = live.snapshot  # It may be newer than the visit's, if the upload took long.
        rules = snapshot.public.rules
        with history.transaction():
            if history.setting("final") == FINAL_PUBLISHED:
                flask.abort(HTTPStatus.FORBIDDEN, _CLOSED)
            history.add_student(slot.student, visit.snapshot.name_of(slot.student))
            try:
                number = accept_submission(history, slot, submission, seen).number
            except Refusal as refusal:
                flask.abort(HTTPStatus.FORBIDDEN, str(refusal))
            attempts = history.attempts(slot)
            statuses = find_statuses(attempts, rules, snapshot.marks.get)
            if rules.attempts and statuses[number - 1].status == Status.OVER_THE_CAP:
                flask.abort(HTTPStatus.FORBIDDEN, _describe_full_cap(rules.attempts, statuses))
        live.note_upload(slot, attempts)
    return statuses[number - 1]


def receive_upload(visit: Visit, key: str) -> AttemptRow:
    """Store the request's files as an attempt, or abort with the reason. A late one is kept, and refused."""
    if not visit.student:
        flask.abort(HTTPStatus.FORBIDDEN, "Only a student can hand in. To try it, add yourself as one.")
    problem = visit.snapshot.problems[key].problem
    uploads = [upload for upload in flask.request.files.getlist(FIELD) if upload.filename]
    seen = time.time()  # All of it has been received now, and nothing below can make it late.
    if not uploads:
        reason = f"No whole file arrived in the field `{FIELD}`. Hand in {problem.describe_submission()}."
        flask.abort(HTTPStatus.BAD_REQUEST, reason)
    with _IN_MEMORY:
        stored = _store(visit, Slot(visit.student, key), _read_submission(uploads, problem), seen)
    if stored.status == Status.LATE:
        reason = "The deadline has passed. Your file is kept, but it counts only if the coach admits it."
        flask.abort(HTTPStatus.FORBIDDEN, reason)
    return attempt_row(visit, stored, visit.snapshot.standings)
