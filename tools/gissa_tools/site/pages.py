"""What every route needs: who is asking, the contest as it stands, and a rendered page."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from http import HTTPStatus
from io import BytesIO
from typing import Any, TypeVar

import flask
import jinja2
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from markupsafe import Markup

from gissa.files import KIB
from gissa.render.page import arrange, template_environment
from gissa.views import View, format_points, pluralise
from gissa_tools.site.codes import Visitor
from gissa_tools.site.live import LiveContest, Snapshot

REFRESH_HEADER = "X-Refresh"  # site.js sends this when it fetches the open page again.
# The larger the class, the less often its pages refresh, so that the load stays about the same.
_STUDENTS_PER_REFRESH_SECOND = 40
_MIN_REFRESH_SECONDS = 2
_MAX_REFRESH_SECONDS = 60
_FIGURE_DIGITS = 4

Shared = TypeVar("Shared")


@dataclass
class Visit:
    """One request. All of it is answered from one snapshot."""

    live: LiveContest
    snapshot: Snapshot
    visitor: Visitor | None = None  # None is a stranger.

    @property
    def role(self) -> str:
        return self.visitor.role if self.visitor else "stranger"

    @property
    def student(self) -> str:
        """The visitor's key, if they are a student."""
        return self.visitor.student if self.visitor else ""

    @property
    def has_started(self) -> bool:
        start = self.snapshot.public.rules.start
        return not start or time.time() >= start.timestamp()

    @property
    def may_see_problems(self) -> bool:
        return self.has_started or self.role == "coach"

    @property
    def deadline(self) -> datetime | None:
        return self.snapshot.public.rules.deadline_for(self.student)

    @property
    def is_late(self) -> bool:
        return bool(self.deadline and time.time() > self.deadline.timestamp())

    def name_of(self, holder: Visitor) -> str:
        return self.snapshot.name_of(holder.student) if holder.student else f"the {holder.role}"

    def shared(self, key: object, make: Callable[[], Shared]) -> Shared:
        """Return what `make` gives, which is the same for everyone as long as the snapshot lasts."""
        if key not in self.snapshot.rendered:
            self.snapshot.rendered[key] = make()
        made: Shared = self.snapshot.rendered[key]
        return made


def current_visit() -> Visit:
    visit: Visit = flask.g.visit
    return visit


def is_refresh() -> bool:
    return REFRESH_HEADER in flask.request.headers


def wants_json() -> bool:
    """site.js sends a form in the background, and shows the answer itself."""
    return flask.request.accept_mimetypes.best == "application/json"


def confirm(message: str, endpoint: str, **values: Any) -> ResponseReturnValue:
    """Answer a form that has done its job. A browser that runs no scripts is sent on to a page."""
    if wants_json():
        return {"message": message}
    flask.flash(message)
    return flask.redirect(flask.url_for(endpoint, **values), HTTPStatus.SEE_OTHER)


def _format_time(moment: float | datetime) -> str:
    """Times are shown in this machine's time zone, with the date unless it is today's."""
    local = moment.astimezone() if isinstance(moment, datetime) else datetime.fromtimestamp(moment)
    day = "" if local.date() == datetime.now().date() else f"{local:%Y-%m-%d} "
    return f"{day}{local:%H:%M:%S}".removesuffix(":00" if isinstance(moment, datetime) else "")


def format_size(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB"):
        if size < KIB:
            return f"{size:.3g} {unit}" if size < 1000 else f"{size:,.0f} {unit}"
        size /= KIB
    return f"{size:.3g} GiB"


def _format_figure(value: float) -> str:
    """A large number, such as a size in bytes, keeps all of its whole digits."""
    return f"{value:,.0f}" if abs(value) >= 10**_FIGURE_DIGITS else f"{value:,.{_FIGURE_DIGITS}g}"


def _form_token() -> str:
    """A refresh replaces no form. Without a token, a page that has not changed need not be sent again."""
    return "" if is_refresh() else str(generate_csrf())


@cache
def templates() -> jinja2.Environment:
    environment = template_environment("gissa_tools.site", "gissa_tools.contest", has_inline_styles=False)
    environment.globals.update(url_for=flask.url_for, form_token=_form_token, pluralise=pluralise)
    environment.filters.update(
        time=_format_time, points=format_points, size=format_size, figure=_format_figure
    )
    return environment


def render_part(template: str, **values: Any) -> Markup:
    return Markup(templates().get_template(template).render(values))


def render_views(views: Iterable[View]) -> Markup:
    return render_part("blocks.html", blocks=arrange(views))


def render_page(template: str, title: str, status: int = HTTPStatus.OK, **values: Any) -> flask.Response:
    visit = current_visit()
    refresh_seconds = len(visit.snapshot.placings) / _STUDENTS_PER_REFRESH_SECOND
    html = render_part(
        template,
        title=title,
        visit=visit,
        snapshot=visit.snapshot,
        rules=visit.snapshot.public.rules,
        path=flask.request.path,
        now=None if is_refresh() else time.time(),
        messages=[] if is_refresh() else flask.get_flashed_messages(),
        seconds_between_refreshes=min(max(refresh_seconds, _MIN_REFRESH_SECONDS), _MAX_REFRESH_SECONDS),
        **values,
    )
    response = flask.Response(html, status)
    if is_refresh() and status == HTTPStatus.OK:
        response.add_etag()
        response.make_conditional(flask.request)
    return response


def download(content: bytes, name: str) -> flask.Response:
    """Return a file that the browser saves and never shows, whatever it holds."""
    one_line = " ".join(name.split())  # A file from the contest's folder may have any name.
    response = flask.send_file(
        BytesIO(content), "application/octet-stream", as_attachment=True, download_name=one_line
    )
    response.cache_control.no_store = True  # It is somebody's own, and the computer may be shared.
    return response
