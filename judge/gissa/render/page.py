"""Views as one page. Every value is escaped, and shown with its control characters spelled out."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import jinja2
from markupsafe import Markup, escape
from msgspec.structs import replace

from gissa.render import tables
from gissa.render.tables import WIDTHS
from gissa.render.terminal import cut, printable
from gissa.views import (
    VERDICT_NAMES,
    Badge,
    Chart,
    Facts,
    Listing,
    Matrix,
    Section,
    Summary,
    Table,
    Text,
    View,
    tone,
)

_MOST_LINES, _LONGEST_LINE = 2000, 2000
_LEAST_LINKS = 3  # a page with fewer sections needs no table of contents


@dataclass(frozen=True)
class Part:
    """A section that has something to show."""

    section: Section
    blocks: list[object]
    anchor: str = ""  # the id of its element, if the table of contents links to it


@dataclass(frozen=True)
class Panels:
    """Charts, or sections with charts, side by side."""

    blocks: list[object]


def _bounded(lines: Sequence[str]) -> list[str]:
    """Of very many lines, the first and the last."""
    if (over := len(lines) - _MOST_LINES) > 1:
        lines = [*lines[: _MOST_LINES // 2], f"… {over:,} more lines …", *lines[-_MOST_LINES // 2 :]]
    return [cut(line, _LONGEST_LINE) for line in lines]


def _block(view: View) -> object | None:
    """What the templates draw for a view; None if it is empty."""
    match view:
        case Table(title=title) if title:
            return _block(Section(title, [replace(view, title="")]))
        case Table():
            return tables.lay_out(view) if view.rows else None
        case Matrix():
            return tables.lay_out_matrix(view) if view.labels else None
        case Text(text):
            return Text("\n".join(_bounded(text.split("\n")))) if text.strip() else None
        case Facts(texts):
            return view if texts else None
        case Listing(lines, title):
            return Listing(_bounded(lines), title) if lines else None
        case Summary(lines, figures):
            return view if figures else _block(Text("\n".join(map(str, lines))))
        case Chart():
            from gissa.render.charts import draw  # it imports numpy

            return draw(view)
        case Section():
            inner = _ordered([*view.views, *view.details()]) if view.details else view.views
            blocks = list(_blocks(inner, nested=True))
            return Part(view, blocks) if blocks else None


def _blocks(views: Iterable[View], nested: bool = False) -> Iterator[object]:
    def is_panel(view: View) -> bool:
        inner = view.views if nested and isinstance(view, Section) else [view]
        return any(isinstance(one, Chart) for one in inner)

    for side_by_side, run in groupby(views, is_panel):
        blocks = [block for view in run if (block := _block(view))]
        yield from [Panels(blocks)] if side_by_side and len(blocks) > 1 else blocks


def _has_chart(view: View) -> bool:
    return any(map(_has_chart, view.views)) if isinstance(view, Section) else isinstance(view, Chart)


def _ordered(views: Sequence[View]) -> list[View]:
    """The main figures and what went wrong come first. Charts precede other sections, which can be long."""
    figures: list[View] = []
    failures: list[View] = []
    early: list[View] = []
    late: list[View] = []
    for view in views:
        if isinstance(view, Summary):
            figures.append(view)
        elif isinstance(view, Section) and view.verdict:
            failures.append(view)
        elif _has_chart(view) or not (late or isinstance(view, Section)):
            early.append(view)
        else:
            late.append(view)
    return [*figures, *failures, *early, *late]


def arranged(views: Sequence[View]) -> list[object]:
    return list(_blocks(_ordered(views)))


def with_anchors(blocks: Sequence[object]) -> list[object]:
    """Gives an anchor to each section for the table of contents. Failures need none, as they come first."""
    linked = {
        place: Part(block.section, block.blocks, anchor=f"section-{place}")
        for place, block in enumerate(blocks)
        if isinstance(block, Part) and not block.section.verdict
    }
    if len(linked) < _LEAST_LINKS:
        return list(blocks)
    return [linked.get(place, block) for place, block in enumerate(blocks)]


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
