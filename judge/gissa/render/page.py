"""Views as one page. Every value is escaped, and shown with its control characters spelled out."""

import re
import time
from collections.abc import Sequence
from functools import cache

import jinja2
from markupsafe import Markup, escape

from gissa.render.blocks import arranged, with_anchors
from gissa.render.terminal import printable
from gissa.render.widths import WIDTHS
from gissa.views import VERDICT_NAMES, Badge, View, tone

_LONG_WORD = re.compile(r"\S{19,}")
# What escaping leaves: controls, marks that reverse the text around them, and what UTF-8 cannot hold.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def _visible(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return _UNSEEN.sub(lambda match: printable(match[0]), value)


def _breakable(text: str) -> Markup:
    """A long name such as card_payment_not_recognised may break after an underscore or a slash."""
    shown = escape(_visible(text))
    return Markup(_LONG_WORD.sub(lambda word: re.sub("(?<=[_/])", "<wbr>", word[0]), shown))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gissa.render"),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "tone": tone, "breakable": _breakable}
    environment.globals |= {"widths": WIDTHS, "verdict_names": VERDICT_NAMES}
    return environment.get_template("page.html")


def as_page(
    title: str,
    subtitle: str,
    badge: Badge | None,
    views: Sequence[View],
    notes: Sequence[str],
    refresh_seconds: int = 0,
) -> str:
    blocks = arranged(views)
    if not refresh_seconds:  # A browser may only scroll, and not reload, if the address names an anchor.
        blocks = with_anchors(blocks)
    return _template().render(
        title=title,
        subtitle=subtitle,
        badge=badge,
        date=time.strftime("%Y-%m-%d %H:%M"),
        blocks=blocks,
        notes=notes,
        refresh_seconds=refresh_seconds,
    )


def framed(page: str) -> str:
    """For a notebook, whose own style the page must not touch. Its corner can be dragged."""
    style = "width:100%;height:40em;border:0;resize:vertical"
    # Without a base of its own, the frame would load the notebook's address when a link is followed.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return f'<iframe sandbox title="gissa" srcdoc="{escape(page)}" style="{style}"></iframe>'
