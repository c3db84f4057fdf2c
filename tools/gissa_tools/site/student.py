"""The pages of the class: the problems, a student's own attempts, and the standings.

A route finds an attempt by the visitor's own key, so no address names another student's.
"""

from http import HTTPStatus

import flask
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from gissa.views import View
from gissa_tools.contest.page import problem_section, student_rows
from gissa_tools.contest.reports import describe_rules, max_total
from gissa_tools.contest.standings import Standings, attempts_left
from gissa_tools.site.attempts import AttemptRow, download_attempt, own_rows, result_of
from gissa_tools.site.live import column_of
from gissa_tools.site.pages import (
    Visit,
    confirm,
    current_visit,
    is_refresh,
    render_page,
    render_part,
    render_views,
)
from gissa_tools.site.uploads import describe_size_limit, receive_upload

routes = flask.Blueprint("student", __name__)
board_routes = flask.Blueprint("board", __name__)  # The projector may use these too.

_ROWS_AT_FIRST = 200  # The standings of a larger class are shown in full only on request.
# A picture may be an SVG file with styles of its own. It may still run and fetch nothing.
_POLICY_FOR_FILES = "default-src 'none'; style-src 'unsafe-inline'"


@routes.get("/problems/")
def home() -> flask.Response:
    visit = current_visit()
    standings = visit.snapshot.standings
    columns = standings.problems if visit.may_see_problems else []
    problems = []
    for column in columns:
        rows = own_rows(visit, column.key)
        left = attempts_left([row.status for row in rows], standings.rules)
        problems.append((column, rows[-1] if rows else None, left))
    return render_page(
        "home.html",
        "Problems",
        problems=problems,
        placing=visit.snapshot.placings.get(visit.student),
        max_total=max_total(standings),
        rule_lines=describe_rules(standings),
    )


@routes.get("/problems/<problem>/")
def problem_page(problem: str) -> flask.Response:
    visit = current_visit()
    materials = visit.snapshot.materials[problem]
    opened = visit.snapshot.problems[problem].problem
    column = column_of(visit.snapshot.standings, problem)
    rows = own_rows(visit, problem)
    return render_page(
        "problem.html",
        column.name,
        column=column,
        problem=opened,
        materials=materials,
        facts=visit.shared(("facts", problem), lambda: render_views(materials.statement.views)),
        size_limit=describe_size_limit(opened),
        rows=rows[::-1],
        attempts_left=attempts_left([row.status for row in rows], visit.snapshot.public.rules),
        api_url=visit.live.url + flask.url_for("api.hand_in", problem=problem),
    )


@routes.get("/problems/<problem>/files/<path:name>")
def statement_file(problem: str, name: str) -> flask.Response:
    """Only the files that the statement itself shows or links to can be fetched."""
    path = current_visit().snapshot.materials[problem].statement.files.get(f"files/{name}")
    if not path:
        flask.abort(HTTPStatus.NOT_FOUND)
    response = flask.send_file(path.resolve(), download_name=path.name)
    response.headers["Content-Security-Policy"] = _POLICY_FOR_FILES
    return response


@routes.get("/problems/<problem>/handout.zip")
def handout(problem: str) -> flask.Response:
    materials = current_visit().snapshot.materials[problem]
    if materials.handout_bytes is None:
        flask.abort(HTTPStatus.NOT_FOUND, "This problem has no handout.")
    return flask.send_file(materials.handout_zip(), as_attachment=True)


@routes.post("/problems/<problem>/attempts")
def hand_in(problem: str) -> ResponseReturnValue:
    row = receive_upload(current_visit(), problem)
    message = f"{row.attempt.file_name} is stored as attempt {row.attempt.number}."
    return confirm(message, ".problem_page", problem=problem)


def _own_row(visit: Visit, problem: str, number: int) -> AttemptRow:
    rows = own_rows(visit, problem)
    if not 1 <= number <= len(rows):
        flask.abort(HTTPStatus.NOT_FOUND, "You have no such attempt.")
    return rows[number - 1]


@routes.get("/problems/<problem>/attempts/<int:number>")
def attempt_page(problem: str, number: int) -> flask.Response:
    visit = current_visit()
    row = _own_row(visit, problem, number)
    views: list[View] = []
    has_report = visit.snapshot.standings.is_final and row.points is not None
    if has_report and not is_refresh() and (result := result_of(visit, row.attempt)):
        views = result.views_for_student()
    column = column_of(visit.snapshot.standings, problem)
    title = f"{row.problem}, attempt {number}"
    return render_page("attempt.html", title, row=row, column=column, report=render_views(views))


@routes.get("/problems/<problem>/attempts/<int:number>/file")
def attempt_file(problem: str, number: int) -> flask.Response:
    visit = current_visit()
    return download_attempt(visit, _own_row(visit, problem, number).attempt)


def render_standings(standings: Standings, max_rows: int | None = None) -> Markup:
    rows = student_rows(standings._replace(placings=standings.placings[:max_rows]))
    return render_part("table.html", standings=standings, rows=rows, max_total=max_total(standings))


def _shared_standings(visit: Visit, max_rows: int | None) -> Markup:
    """Before the start this is empty, since the table names the problems."""
    if not visit.has_started:
        return Markup()
    return visit.shared(("standings", max_rows), lambda: render_standings(visit.snapshot.standings, max_rows))


@board_routes.get("/standings")
def standings_page() -> flask.Response:
    visit = current_visit()
    standings = visit.snapshot.standings
    max_rows = None if "all" in flask.request.args else _ROWS_AT_FIRST
    return render_page(
        "standings_page.html",
        "Final standings" if standings.is_final else "Standings",
        table=_shared_standings(visit, max_rows),
        is_cut=bool(max_rows and len(standings.placings) > max_rows),
        placing=visit.snapshot.placings.get(visit.student),
        rule_lines=describe_rules(standings),
    )


@routes.get("/problems/<problem>/standings")
def problem_standings(problem: str) -> flask.Response:
    visit = current_visit()
    column = column_of(visit.snapshot.standings, problem)
    board = visit.shared(("board", problem), lambda: render_views([problem_section(column)]))
    return render_page("problem_standings.html", f"Standings of {column.name}", board=board)


@board_routes.get("/projector")
def projector() -> flask.Response:
    """This shows only what the class may see, even if it is the coach who has signed in."""
    visit = current_visit()
    return render_page("projector.html", "Projector", table=_shared_standings(visit, _ROWS_AT_FIRST))
