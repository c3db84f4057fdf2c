"""A report as one HTML page, which holds no script and fetches nothing.

`as_page` works in two steps. First `arrange` turns the views into blocks: it drops what is empty, puts the
rest in the page's order, and works out the layout of tables and charts. Then the templates write the HTML
of each block. They escape every value, and spell out its control characters.
"""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, TypeAlias

import jinja2
from markupsafe import Markup, escape
from msgspec.structs import replace

from gissa.render.tables import MatrixLayout, TableLayout, lay_out_matrix, lay_out_table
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

if TYPE_CHECKING:
    from gissa.render.charts import Drawing

_MAX_LINES = 2000  # Of one text or listing.
_MAX_LINE_CHARS = 2000
_MIN_LINKED_SECTIONS = 3  # A page with fewer sections needs no table of contents.

_LONG_WORD = re.compile(r"\S{19,}")
_AFTER_SEPARATOR = re.compile(r"(?<=[_/])")
# HTML escaping lets these through: control characters, marks that reverse the direction of the text around
# them, and surrogates, which UTF-8 cannot hold.
_INVISIBLE_CHARACTER = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


@dataclass
class SectionBlock:
    """A section that has something to show."""

    section: Section
    blocks: list["PageBlock"]
    anchor: str = ""  # The id of the section's element, if the table of contents links to it.


@dataclass
class Panels:
    """Charts, or sections with charts, that stand side by side."""

    blocks: list["PageBlock"]


# The macro `show` in views.html has a branch for each of these.
PageBlock: TypeAlias = (
    "SectionBlock | Panels | TableLayout | MatrixLayout | Drawing | Summary | Text | Facts | Listing"
)


def as_page(
    title: str,
    subtitle: str,
    badge: Badge | None,
    views: Sequence[View],
    notes: Sequence[str],
    refresh_seconds: int = 0,
) -> str:
    """Return the HTML of a report. The parameters are those of `Report`."""
    blocks = arrange(views)
    # A page that refreshes itself gets no links. With an anchor in its address, a browser may only scroll to
    # the anchor instead of reloading.
    contents = [] if refresh_seconds else _link_sections(blocks)
    template = template_environment().get_template("page.html")
    return template.render(
        title=title,
        subtitle=subtitle,
        badge=badge,
        date=time.strftime("%Y-%m-%d %H:%M"),
        contents=contents,
        blocks=blocks,
        notes=notes,
        refresh_seconds=refresh_seconds,
    )


def framed(page: str) -> str:
    """Wrap a page in a resizable frame, so that a notebook can show it without taking on its style."""
    style = "width:100%;height:40em;border:0;resize:vertical"
    # Without a base of its own, the frame would load the notebook's address when a link is followed.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return f'<iframe sandbox title="gissa" srcdoc="{escape(page)}" style="{style}"></iframe>'


# From views to blocks


def arrange(views: Iterable[View]) -> list[PageBlock]:
    """Return the blocks that a page shows for these views, in the page's order."""
    return _to_blocks(_in_page_order(views), in_section=False)


def _in_page_order(views: Iterable[View]) -> list[View]:
    """Put the summary first, then the failures, and then the charts ahead of sections that may be long.

    A view that is not in a section stays after the sections that it followed.
    """
    summaries: list[View] = []
    failures: list[View] = []
    early: list[View] = []
    late: list[View] = []
    for view in views:
        if isinstance(view, Summary):
            summaries.append(view)
        elif isinstance(view, Section) and view.verdict:
            failures.append(view)
        elif _has_chart(view):
            early.append(view)
        elif isinstance(view, Section) or late:
            late.append(view)
        else:
            early.append(view)
    return summaries + failures + early + late


def _has_chart(view: View) -> bool:
    if isinstance(view, Section):
        return any(_has_chart(inner_view) for inner_view in view.views)
    return isinstance(view, Chart)


def _to_blocks(views: Iterable[View], in_section: bool) -> list[PageBlock]:
    """Convert the views that are not empty, and set neighbouring charts side by side."""

    def is_panel(view: View) -> bool:
        if in_section and isinstance(view, Section):
            return any(isinstance(inner_view, Chart) for inner_view in view.views)
        return isinstance(view, Chart)

    blocks: list[PageBlock] = []
    for are_panels, neighbours in groupby(views, is_panel):
        shown = [block for block in map(_to_block, neighbours) if block is not None]
        if are_panels and len(shown) > 1:
            blocks.append(Panels(shown))
        else:
            blocks += shown
    return blocks


def _to_block(view: View) -> "PageBlock | None":
    """Return what the templates draw for a view, or None if the view is empty."""
    match view:
        case Table() if view.title:
            return _to_block(Section(view.title, [replace(view, title="")]))
        case Table():
            return lay_out_table(view) if view.rows else None
        case Matrix():
            return lay_out_matrix(view) if view.labels else None
        case Text(text):
            return Text("\n".join(_limit_lines(text.split("\n")))) if text.strip() else None
        case Facts():
            return view if view.texts else None
        case Listing():
            return Listing(_limit_lines(view.lines), view.title) if view.lines else None
        case Summary():
            return view if view.figures else _to_block(Text("\n".join(map(str, view.lines))))
        case Chart():
            from gissa.render.charts import draw  # Only a page with a chart should wait for numpy to load.

            return draw(view)
        case Section():
            views = _in_page_order([*view.views, *view.details()]) if view.details else view.views
            blocks = _to_blocks(views, in_section=True)
            return SectionBlock(view, blocks) if blocks else None


def _limit_lines(lines: Sequence[str]) -> list[str]:
    """Cut very long lines short, and keep only the first and the last of very many."""
    excess = len(lines) - _MAX_LINES
    if excess > 1:
        half = _MAX_LINES // 2
        lines = [*lines[:half], f"… {excess:,} more lines …", *lines[-half:]]
    return [cut(line, _MAX_LINE_CHARS) for line in lines]


def _link_sections(blocks: Sequence[PageBlock]) -> list[SectionBlock]:
    """Give an anchor to each section that the table of contents lists, and return those sections.

    Failures are not listed, since they are at the top of the page already.
    """
    sections = {
        index: block
        for index, block in enumerate(blocks)
        if isinstance(block, SectionBlock) and not block.section.verdict
    }
    if len(sections) < _MIN_LINKED_SECTIONS:
        return []
    for index, section in sections.items():
        section.anchor = f"section-{index}"
    return list(sections.values())


# From blocks to HTML


@cache
def template_environment(*packages: str, has_inline_styles: bool = True) -> jinja2.Environment:
    """Return our templates with their filters, and those in the folder `templates` of other packages."""
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "gissa.render")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        auto_reload=False,
        autoescape=True,
        finalize=_spell_out_invisible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["class_name"] = lambda value: type(value).__name__
    environment.filters["tone"] = tone
    environment.filters["breakable"] = _breakable
    environment.globals["verdict_names"] = VERDICT_NAMES
    environment.globals["has_inline_styles"] = has_inline_styles
    return environment


def _spell_out_invisible(value: object) -> object:
    """Jinja calls this on every value that a template prints. Markup is finished HTML, and stays."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return _INVISIBLE_CHARACTER.sub(lambda match: printable(match[0]), value)


def _breakable(text: str) -> Markup:
    """Let a long name, such as card_payment_not_recognised, wrap after an underscore or a slash."""
    html = escape(_spell_out_invisible(text))
    return Markup(_LONG_WORD.sub(lambda word: _AFTER_SEPARATOR.sub("<wbr>", word[0]), html))
