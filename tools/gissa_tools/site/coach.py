"""The coach's pages, and what the coach can change. Every change is a form that is posted."""

import re
import time
import unicodedata
from http import HTTPStatus
from typing import NoReturn

import flask
import segno
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from gissa.errors import UserError
from gissa.views import pluralise
from gissa_tools.contest.contest import FINAL_PUBLISHED, FINAL_SEEN, Contest
from gissa_tools.contest.history import EVERYONE, AttemptSeries, History
from gissa_tools.contest.reports import ContestReport, left_out_section, machine_views
from gissa_tools.contest.results import ATTEMPTS_FILE, GRADEBOOK_FILE
from gissa_tools.contest.rules import accepted_rules, describe_changes, key_of, read_instant, read_rules
from gissa_tools.contest.standings import AttemptStatus, Status
from gissa_tools.site.attempts import AttemptRow, attempt_row, download_attempt, result_of
from gissa_tools.site.codes import COACH, PROJECTOR, Visitor, digest_of_code
from gissa_tools.site.live import CODES_FILE
from gissa_tools.site.materials import Materials
from gissa_tools.site.pages import (
    Visit,
    confirm,
    current_visit,
    download,
    is_refresh,
    render_page,
    render_views,
)
from gissa_tools.site.student import render_standings

routes = flask.Blueprint("coach", __name__, url_prefix="/coach")

_ROWS_ON_PAGE = 100
_QUEUE_ROWS_SHOWN = 20
_MAX_NAME_CHARS = 60
_MAX_ANNOUNCEMENT_CHARS = 2000


def _refuse(message: str) -> NoReturn:
    flask.abort(HTTPStatus.BAD_REQUEST, message)


# The contest as a whole.


@routes.get("/")
def overview() -> flask.Response:
    visit = current_visit()
    live, snapshot = visit.live, visit.snapshot
    faults = live.faults
    changes = ""
    with live.open_history() as history:
        is_extended = EVERYONE in history.extensions()
        try:
            changes = describe_changes(accepted_rules(history), read_rules(live.request.folder))
        except UserError as error:
            faults.append(f"{error} The accepted rules still hold.")
    statuses = [each.status for record in snapshot.public.records for each in record.attempts]
    return render_page(
        "coach.html",
        "Overview",
        faults=faults,
        changes=changes,
        counts={status.value: statuses.count(status) for status in Status},
        running=live.queue.running,
        waiting=live.queue.waiting[:_QUEUE_ROWS_SHOWN],
        machines=render_views(machine_views(live.queue)),
        left_out=render_views(left_out_section(snapshot.public.left_out)),
        projector_link=live.link_for(PROJECTOR),
        is_extended=is_extended,
        time_zone=time.strftime("%Z"),
    )


@routes.post("/rules")
def accept_rules() -> ResponseReturnValue:
    visit = current_visit()
    request = visit.live.request
    with visit.live.open_history() as history:  # Opening a problem may take long, so uploads must not wait.
        written = read_rules(request.folder)
        if describe_changes(accepted_rules(history), written) != flask.request.form["changes"]:
            _refuse("contest.yaml has changed again. Read the change, and accept that.")
        with Contest(request, history, runs_programs=False) as trial:
            trial.use_rules(written)
            for key in trial.problems:
                Materials(trial.opened(key, "public"), request.output).check()
            trial.accept_rules()
    with visit.live.changing():  # This waits until the pages show the new rules.
        return confirm("The new rules hold.", ".overview")


@routes.post("/deadline")
def extend_deadline() -> ResponseReturnValue:
    visit = current_visit()
    form = flask.request.form
    student = form.get("student", EVERYONE)
    whose = f"{_student_named(visit, student)}'s" if student else "The"
    deadline = read_instant(form["deadline"])
    rules = visit.snapshot.public.rules
    present = rules.deadline_for(student)
    if not deadline:
        _refuse("Give a date and a time.")
    if student and not present:
        _refuse("The contest has no deadline to extend. Set one for everyone first.")
    if present and deadline <= present:
        way = "take back the extension or edit contest.yaml"
        _refuse(f"That is not later than the present deadline. To bring it forward, {way}.")
    if not present and deadline.timestamp() <= time.time():
        _refuse("That time has passed.")
    if rules.start and deadline <= rules.start:
        _refuse("The deadline must come after the start.")
    with visit.live.changing() as history, history.transaction():
        history.keep_extension(student, deadline)
    return confirm(f"{whose} deadline is now {deadline:%Y-%m-%d %H:%M}.", ".overview")


@routes.post("/deadline/take-back")
def take_back_extension() -> ResponseReturnValue:
    with current_visit().live.changing() as history, history.transaction():
        history.keep_extension(flask.request.form["student"], None)
    return confirm("The extension is taken back.", ".overview")


@routes.post("/announcements")
def announce() -> ResponseReturnValue:
    visit = current_visit()
    if posted := flask.request.form.get("remove", type=float):
        with visit.live.changing() as history, history.transaction():
            history.query("DELETE FROM announcements WHERE posted = ?", posted)
        return confirm("The announcement is removed.", ".overview")
    text = "\n".join(flask.request.form["text"].strip().splitlines())
    if not 0 < len(text) <= _MAX_ANNOUNCEMENT_CHARS:
        _refuse(f"An announcement has from 1 to {_MAX_ANNOUNCEMENT_CHARS:,} characters.")
    with visit.live.changing() as history, history.transaction():
        history.query("INSERT INTO announcements VALUES (?, ?)", time.time(), text)
    return confirm("Everyone now sees the announcement.", ".overview")


@routes.get("/final")
def final_page() -> flask.Response:
    snapshot = current_visit().snapshot
    last_deadline = snapshot.public.rules.last_deadline
    return render_page(
        "coach_final.html",
        "The final",
        table=render_standings(snapshot.final) if snapshot.final else "",
        is_early=bool(last_deadline and time.time() < last_deadline.timestamp()),
    )


@routes.post("/final")
def change_final() -> ResponseReturnValue:
    visit = current_visit()
    form = flask.request.form
    if form["action"] == "publish" and "yes" not in form:
        _refuse("Tick the box to confirm that the class may see its private scores.")
    final, message = {
        "preview": (FINAL_SEEN, "Only you can see these standings."),
        "publish": (FINAL_PUBLISHED, "The class sees the final as soon as all of it is scored."),
        "reopen": (None, "The contest is open again, with its public scores."),
    }.get(form["action"]) or flask.abort(HTTPStatus.BAD_REQUEST)
    with visit.live.changing() as history:
        history.keep_final(final)
    return confirm(message, ".final_page")


@routes.get(f"/<any('{GRADEBOOK_FILE}', '{ATTEMPTS_FILE}', '{CODES_FILE}'):name>")
def spreadsheet(name: str) -> flask.Response:
    visit = current_visit()
    snapshot = visit.snapshot
    if name == GRADEBOOK_FILE and snapshot.final and not snapshot.is_final_scored:
        flask.abort(
            HTTPStatus.CONFLICT, "The final is still being scored, so the gradebook would lack points."
        )
    report = ContestReport(snapshot.final or snapshot.public, judged=0)
    make = {GRADEBOOK_FILE: report.gradebook, ATTEMPTS_FILE: report.attempts_sheet}
    return download(make.get(name, visit.live.codes_sheet)(), name)


# Students and their codes.


def _student_named(visit: Visit, student: str) -> str:
    if student not in visit.snapshot.placings:
        flask.abort(HTTPStatus.NOT_FOUND, "There is no such student.")
    return visit.snapshot.name_of(student)


def _removable_students(history: History) -> set[str]:
    """Attempts are never deleted, so neither is a student who has one."""
    rows = history.query("SELECT student FROM added_students EXCEPT SELECT student FROM attempts")
    return {student for (student,) in rows}


@routes.get("/students")
def students() -> flask.Response:
    live = current_visit().live
    with live.open_history() as history:
        removable = _removable_students(history)
    return render_page("coach_students.html", "Students", students=live.students(), removable=removable)


@routes.post("/students")
def add_students() -> ResponseReturnValue:
    visit = current_visit()
    lines = [" ".join(line.split()) for line in flask.request.form["names"].splitlines()]
    names = [unicodedata.normalize("NFC", line) for line in lines if line]
    if not names:
        _refuse("Write a name on each line.")
    new: dict[str, str] = {}
    for name in names:
        if len(name) > _MAX_NAME_CHARS or not name.isprintable() or re.search(r"[/*]|^\.", key_of(name)):
            rule = f"A name has up to {_MAX_NAME_CHARS} characters, no / or *, and no full stop first"
            _refuse(f"{rule}, so “{name[:_MAX_NAME_CHARS]}” cannot be one. Nobody was added.")
        if key_of(name) in new or key_of(name) in visit.snapshot.placings:
            _refuse(f"There is a student named {name} already; add an initial. Nobody was added.")
        new[key_of(name)] = name
    with visit.live.changing() as history, history.transaction():
        for key, name in new.items():
            history.add_student(key, name)
            history.query("INSERT OR IGNORE INTO added_students VALUES (?)", key)
    return confirm(f"Added {pluralise(len(new), 'student')}.", ".students")


@routes.post("/students/remove")
def remove_student() -> ResponseReturnValue:
    """This undoes a misspelt name."""
    visit = current_visit()
    student = flask.request.form["student"]
    name = _student_named(visit, student)
    with visit.live.changing() as history:
        with history.transaction():
            if student not in _removable_students(history):
                _refuse("Only a student who was added here, and has handed in nothing, can be removed.")
            history.query("DELETE FROM students WHERE key = ?", student)
            for table in ("added_students", "extensions"):
                history.query(f"DELETE FROM {table} WHERE student = ?", student)
        # Somebody else may be added under the same name, and must not get a code that is known.
        visit.live.codes.renew(history, [Visitor("student", student)])
    return confirm(f"Removed {name}.", ".students")


@routes.post("/codes")
def renew_code() -> ResponseReturnValue:
    visit = current_visit()
    form = flask.request.form
    holder = {"coach": COACH, "projector": PROJECTOR}.get(form.get("role", ""))
    if not holder:
        _student_named(visit, form["student"])
        holder = Visitor("student", form["student"])
    with visit.live.changing() as history:
        visit.live.codes.renew(history, [holder])
    if holder == COACH:
        flask.session["code"] = digest_of_code(visit.live.codes.by_holder[COACH])
    return confirm(f"The new link for {visit.name_of(holder)} is {visit.live.link_for(holder)}", ".students")


@routes.get("/codes")
def code_slips() -> flask.Response:
    live = current_visit().live
    only = flask.request.args.get("student")
    slips = [
        (
            name,
            live.codes.by_holder[holder],
            Markup(segno.make_qr(live.link_for(holder)).svg_inline(omitsize=True)),
        )
        for name, holder in live.students()
        if only in (None, holder.student)
    ]
    return render_page("coach_codes.html", "Codes", slips=slips)


# Attempts.


def _filter() -> dict[str, str]:
    return {name: flask.request.args.get(name, "") for name in ("student", "problem", "status")}


def _filtered_attempts(visit: Visit) -> list[AttemptStatus]:
    student, problem, status = _filter().values()
    return [
        each
        for record in visit.snapshot.public.records
        for each in record.attempts
        if student in ("", each.attempt.student)
        and problem in ("", each.attempt.problem)
        and status in ("", each.status)
    ]


@routes.get("/attempts")
def attempts() -> flask.Response:
    visit = current_visit()
    snapshot = visit.snapshot
    found = sorted(_filtered_attempts(visit), key=lambda each: (each.attempt.seen, each.attempt.number))[::-1]
    first = max(0, flask.request.args.get("skip", 0, type=int))
    end = first + _ROWS_ON_PAGE
    return render_page(
        "coach_attempts.html",
        "Attempts",
        rows=[attempt_row(visit, each, snapshot.final or snapshot.public) for each in found[first:end]],
        count=len(found),
        has_late=any(each.status == Status.LATE for each in found),
        next_skip=end if end < len(found) else None,
        wanted=_filter(),
        choices={
            "student": {holder.student: name for name, holder in visit.live.students()},
            "problem": {column.key: column.name for column in snapshot.public.problems},
            "status": {status.value: status.value for status in Status if status != Status.HALF_COPIED},
        },
    )


@routes.post("/attempts")
def rule_on_many() -> ResponseReturnValue:
    visit = current_visit()
    found = _filtered_attempts(visit)
    with visit.live.changing() as history, history.transaction():
        match flask.request.form["action"]:
            case "admit":
                late = [each.attempt for each in found if each.status == Status.LATE]
                for attempt in late:
                    history.keep_ruling(attempt, "on time")
                message = f"Admitted {pluralise(len(late), 'late attempt')}."
            case "rejudge":
                for each in found:
                    history.forget_runs_and_marks(each.attempt)
                message = f"Judging {pluralise(len(found), 'attempt')} again."
            case _:
                flask.abort(HTTPStatus.BAD_REQUEST)
    return confirm(message, ".attempts", **_filter())


def _requested_row(visit: Visit) -> AttemptRow:
    """A name may hold anything, so an attempt is named in the query and not in the path."""
    asked = flask.request.args
    snapshot = visit.snapshot
    series = AttemptSeries(asked.get("student", ""), asked.get("problem", ""))
    number = asked.get("number", 0, type=int)
    is_known = series.student in snapshot.placings and series.problem in snapshot.problems
    statuses = visit.live.statuses(snapshot, series) if is_known else []
    if not 1 <= number <= len(statuses):
        flask.abort(HTTPStatus.NOT_FOUND, "There is no such attempt.")
    return attempt_row(visit, statuses[number - 1], snapshot.final or snapshot.public)


@routes.get("/attempt")
def attempt_page() -> flask.Response:
    visit = current_visit()
    row = _requested_row(visit)
    result = None if is_refresh() else result_of(visit, row.attempt)
    report = render_views([*result.views(), *result.details()]) if result else ""
    title = f"{row.student}: {row.problem}, attempt {row.attempt.number}"
    return render_page("coach_attempt.html", title, row=row, report=report)


@routes.get("/attempt/file")
def attempt_file() -> flask.Response:
    visit = current_visit()
    return download_attempt(visit, _requested_row(visit).attempt)


@routes.post("/attempt")
def rule_on_one() -> ResponseReturnValue:
    visit = current_visit()
    attempt = _requested_row(visit).attempt
    with visit.live.changing() as history, history.transaction():
        match flask.request.form["action"]:
            case "admit":
                history.keep_ruling(attempt, "admitted")
                message = "The attempt now counts."
            case "strike":
                history.keep_ruling(attempt, "struck")
                message = "The attempt no longer counts."
            case "rejudge":
                history.forget_runs_and_marks(attempt)
                message = "The attempt is being judged again."
            case _:
                flask.abort(HTTPStatus.BAD_REQUEST)
    return confirm(message, ".attempt_page", **attempt.series._asdict(), number=attempt.number)
