"""The Flask application: who may use which route, the security headers, and how a failure is answered."""

import secrets
import sys
from http import HTTPStatus

import flask
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from gissa.errors import JudgeError, UserError, describe_os_error
from gissa.files import KIB
from gissa.render.terminal import printable
from gissa_tools.contest.history import History
from gissa_tools.contest.rules import key_of
from gissa_tools.site import api, coach, entrance, student
from gissa_tools.site.live import LiveContest
from gissa_tools.site.pages import Visit, current_visit, render_page, wants_json
from gissa_tools.site.uploads import FORM_OVERHEAD_BYTES, describe_size_limit

# Who may use each group of routes.
_ROLES = {
    entrance.routes: {"stranger", "student", "projector", "coach"},
    student.board_routes: {"student", "projector", "coach"},
    api.routes: {"student", "projector", "coach"},
    student.routes: {"student", "coach"},
    coach.routes: {"coach"},
}
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",  # The next student at a shared computer must not find the last one's pages.
}
_MAX_FORM_BYTES = 256 * KIB
_SECRET_BYTES = 32
_COOKIE_NAME_CHARS = 8


def _session_secret(history: History, name: str) -> str:
    """It is kept in the history, so that nobody is signed out when the site is started again."""
    with history.transaction():
        if not history.setting(name):
            history.keep_setting(name, secrets.token_hex(_SECRET_BYTES))
    return str(history.setting(name))


def create_app(live: LiveContest, history: History) -> flask.Flask:
    app = flask.Flask(__name__)
    app.config.update(
        SECRET_KEY=_session_secret(history, "session key"),
        # A browser shares its cookies between the ports of a host, where another contest may be running.
        SESSION_COOKIE_NAME=f"gissa-{_session_secret(history, 'cookie name')[:_COOKIE_NAME_CHARS]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=live.url.startswith("https:"),
        MAX_CONTENT_LENGTH=_MAX_FORM_BYTES,
        WTF_CSRF_TIME_LIMIT=None,  # A page may stay open for the whole contest.
        WTF_CSRF_CHECK_DEFAULT=False,  # The check reads the body, so `guard` makes it after the cheaper ones.
    )
    csrf = CSRFProtect(app)
    for routes in _ROLES:
        app.register_blueprint(routes)
    roles_by_name = {routes.name: roles for routes, roles in _ROLES.items()}

    @app.before_request
    def guard() -> None:
        request = flask.request
        visit = flask.g.visit = Visit(live, live.snapshot)
        if request.endpoint == "static":
            return
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        code = token if scheme.lower() == "bearer" else ""  # Any other scheme is meant for a proxy.
        if code:
            visit.visitor = entrance.require_code(visit, code)
        elif request.blueprint != api.routes.name:
            visit.visitor = entrance.holder_of(visit, flask.session.get("code", ""))
        if not request.blueprint:  # No route matches, and Flask is about to say so.
            return
        _require_role(visit, roles_by_name[request.blueprint])
        if request.view_args and "problem" in request.view_args:
            _enter_problem(visit, request.view_args)
        if request.method == "POST" and not code:  # Another site cannot make a browser send a code.
            csrf.protect()

    app.after_request(_add_security_headers)
    app.register_error_handler(HTTPException, _answer_refusal)
    for fault in (UserError, JudgeError, OSError):
        app.register_error_handler(fault, _answer_fault)
    return app


def _require_role(visit: Visit, roles: set[str]) -> None:
    if visit.role in roles:
        return
    if visit.visitor:
        flask.abort(HTTPStatus.FORBIDDEN, f"This is not for {visit.name_of(visit.visitor)}.")
    if flask.request.blueprint == api.routes.name:
        flask.abort(HTTPStatus.UNAUTHORIZED, "Send your code in the header `Authorization: Bearer CODE`.")
    flask.abort(HTTPStatus.UNAUTHORIZED, "Sign in first.")


def _enter_problem(visit: Visit, arguments: dict[str, str]) -> None:
    """Every route with a problem in its address passes here. Before the start, even the names are secret."""
    if not visit.may_see_problems:
        flask.abort(HTTPStatus.FORBIDDEN, "The contest has not started yet.")
    key = arguments["problem"] = key_of(arguments["problem"])
    if key not in visit.snapshot.problems:
        names = ", ".join(column.name for column in visit.snapshot.public.problems)
        flask.abort(HTTPStatus.NOT_FOUND, f"There is no such problem. The problems are: {names}.")
    if visit.student:
        problem = flask.g.problem = visit.snapshot.problems[key].problem
        flask.request.max_content_length = problem.max_submission_bytes + FORM_OVERHEAD_BYTES


def _add_security_headers(response: flask.Response) -> flask.Response:
    for name, value in _SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers.remove("Date")  # The server adds its own, and site.js cannot read a doubled one.
    if response.cache_control.no_cache:  # A file may be kept by the browser, but never by a proxy.
        response.cache_control.private = True
    return response


def _answer(status: int, message: str) -> ResponseReturnValue:
    request = flask.request
    response: flask.Response
    if request.path.startswith("/api/") or wants_json():
        response = flask.make_response({"error": message}, status)
    elif current_visit().visitor:
        response = render_page("error.html", HTTPStatus(status).phrase, status, error=message)
    else:
        response = render_page("sign_in.html", "Sign in", status, error=message)
    if status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _answer_refusal(error: HTTPException) -> ResponseReturnValue:
    message = error.description or error.name
    if isinstance(error, CSRFError):
        message = "The form has expired or did not arrive whole. Reload the page, and try again."
    elif isinstance(error, RequestEntityTooLarge) and "problem" in flask.g:
        message = describe_size_limit(flask.g.problem)
    return _answer(error.code or HTTPStatus.BAD_REQUEST, message)


def _answer_fault(error: Exception) -> ResponseReturnValue:
    """The message may name the coach's files, so only the coach gets it."""
    message = describe_os_error(error) if isinstance(error, OSError) else str(error)
    if current_visit().role == "coach":
        is_mistake = isinstance(error, UserError)
        return _answer(HTTPStatus.BAD_REQUEST if is_mistake else HTTPStatus.SERVICE_UNAVAILABLE, message)
    print(printable(f"gissa: a request failed: {message}"), file=sys.stderr)
    outcome = "nothing was stored" if flask.request.method == "POST" else "it cannot show this"
    return _answer(
        HTTPStatus.SERVICE_UNAVAILABLE,
        f"The coach's machine has a fault, so {outcome}. Tell your coach, and try again.",
    )
