"""The routes for scripts and notebooks. They take a code in the header `Authorization`, and no cookie."""

from http import HTTPStatus
from typing import Any

import flask
from flask.typing import ResponseReturnValue

from gissa_tools.contest.reports import ContestReport
from gissa_tools.contest.standings import Standings
from gissa_tools.site.attempts import own_rows
from gissa_tools.site.pages import current_visit
from gissa_tools.site.uploads import receive_upload

routes = flask.Blueprint("api", __name__, url_prefix="/api")


@routes.post("/problems/<problem>/attempts")
def hand_in(problem: str) -> ResponseReturnValue:
    return receive_upload(current_visit(), problem).to_json(), HTTPStatus.CREATED


@routes.get("/attempts")
def attempts() -> ResponseReturnValue:
    visit = current_visit()
    problems = visit.snapshot.problems if visit.may_see_problems else {}
    return {"attempts": [row.to_json() for problem in problems for row in own_rows(visit, problem)]}


def _standings_for_class(standings: Standings) -> list[dict[str, Any]]:
    """Why an attempt failed is between its student and the coach."""
    lines = ContestReport(standings, judged=0).standings_json()
    for line in lines:
        for problem in line["problems"].values():
            problem.update(reason=None, detail=None)
    return lines


@routes.get("/standings")
def standings() -> ResponseReturnValue:
    visit = current_visit()
    shown = visit.snapshot.standings
    lines = visit.shared("json", lambda: _standings_for_class(shown)) if visit.may_see_problems else []
    return {"name": shown.rules.name, "final": shown.is_final, "standings": lines}
