"""Signing in and out. These are the only routes that a stranger may use."""

from functools import cache
from http import HTTPStatus

import flask
from flask.typing import ResponseReturnValue

from gissa_tools.site.codes import Visitor, WrongCodes, digest_of_code
from gissa_tools.site.pages import Visit, current_visit, render_page, render_part

routes = flask.Blueprint("entrance", __name__)

_WRONG_CODES = WrongCodes()
_HOME = {"student": "student.home", "coach": "coach.overview", "projector": "board.projector"}


def holder_of(visit: Visit, digest: str) -> Visitor | None:
    """The code of a student who has been taken off the list no longer works."""
    holder = visit.live.codes.holder_of(digest)
    return None if holder and holder.student and holder.student not in visit.snapshot.placings else holder


def require_code(visit: Visit, code: str) -> Visitor:
    holder = holder_of(visit, digest_of_code(code))
    if not holder and _WRONG_CODES.add(flask.request.remote_addr or ""):
        flask.abort(HTTPStatus.TOO_MANY_REQUESTS, "Too many wrong codes have come from here. Check yours.")
    if not holder:
        flask.abort(HTTPStatus.UNAUTHORIZED, "That code is wrong, or has been renewed. Ask your coach.")
    return holder


def go_home(visitor: Visitor) -> ResponseReturnValue:
    return flask.redirect(flask.url_for(_HOME[visitor.role]), HTTPStatus.SEE_OTHER)


def _sign_in(holder: Visitor, code: str) -> ResponseReturnValue:
    flask.session.clear()
    flask.session["code"] = digest_of_code(code)
    return go_home(holder)


@routes.get("/")
def front_door() -> ResponseReturnValue:
    visitor = current_visit().visitor
    return go_home(visitor) if visitor else render_page("sign_in.html", "Sign in", error="")


@routes.post("/join")
def join_by_form() -> ResponseReturnValue:
    code = flask.request.form.get("code", "").rpartition("/")[2]  # The whole link may have been pasted.
    return _sign_in(require_code(current_visit(), code), code)


@routes.get("/join/<code>")
def join_by_link(code: str) -> ResponseReturnValue:
    visit = current_visit()
    holder = require_code(visit, code)
    if visit.visitor in (None, holder):
        return _sign_in(holder, code)
    # Otherwise a link could make a student hand in under a classmate's name, without noticing.
    return render_page("switch.html", "Sign in as someone else?", holder=holder, code=code)


@routes.post("/leave")
def leave() -> ResponseReturnValue:
    flask.session.clear()
    return flask.redirect(flask.url_for(".front_door"), HTTPStatus.SEE_OTHER)


@cache
def _stylesheet(name: str) -> str:
    return render_part(f"{name}.css")


@routes.get("/<any(site, projector):name>.css")
def stylesheet(name: str) -> flask.Response:
    response = flask.Response(_stylesheet(name), mimetype="text/css")
    response.cache_control.no_cache = True
    response.add_etag()
    response.make_conditional(flask.request)
    return response
