"""A problem's statement as safe HTML, from Markdown, LaTeX, a notebook, plain text or a PDF.

Every format is first turned into HTML in which the author's own text is escaped. `_clean` then keeps only the
listed tags and attributes, and decides where each link and picture may lead. Headings start at the second
level, since the page has a title of its own.
"""

import re
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from gissa.errors import UserError
from gissa.files import MIB, lies_in, read_text
from gissa.programs.notebooks import NotANotebook, parse_notebook
from gissa.statements.latex import latex_to_html, math_to_html

_MAX_SOURCE_BYTES = 32 * MIB  # This is generous because a notebook holds its pictures.
_SHOWN_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf")
_WEB_LINK = re.compile(r"https?://", re.IGNORECASE)
_TEXT_TAGS = "a blockquote br code dd dl dt em figcaption figure h2 h3 h4 h5 h6 hr img li ol p pre s strong"
_MORE_TEXT_TAGS = "sub sup table tbody td th thead tr u ul"
_MATH_TAGS = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup"
    " mtable mtd mtext mtr munder munderover"
)
_MATH_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form linethickness lspace mathvariant maxsize minsize"
    " movablelimits rspace scriptlevel stretchy width"
)
_ATTRIBUTES = {
    "a": {"href"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    "td": {"align", "colspan"},
    "th": {"align"},
    **{tag: set(_MATH_ATTRIBUTES.split()) for tag in _MATH_TAGS.split()},
}


class StatementText(NamedTuple):
    html: Markup
    files: dict[str, Path]  # The pictures and PDFs that it uses, by their relative URLs.


def render_statement(
    path: Path | None,
    is_secret: Callable[[Path], bool] = lambda _path: False,
    fill_in: Callable[[str], str] = str,
) -> StatementText:
    """The statement may use only files in its own folder. `fill_in` rewrites its source first."""
    if path is None:
        return StatementText(Markup("<p>This problem has no written statement.</p>"), {})

    def find_file(name: str) -> Path | None:
        file = path.parent / name
        try:
            is_allowed = file.is_file() and (file == path or lies_in(file, path.parent))
        except OSError:  # The name is too long for a file.
            return None
        return file if is_allowed and not is_secret(file) else None

    def read(file: Path) -> str:
        return fill_in(read_text(file, _MAX_SOURCE_BYTES)) if file.stat().st_size else ""

    match path.suffix.lower():
        case ".md" | ".markdown":
            html = _markdown_to_html(read(path))
        case ".tex":
            html = latex_to_html(read(path), find_file, read)
        case ".ipynb":
            html = _notebook_to_html(read(path), path)
        case ".txt" | ".rst" | "":
            html = f"<pre>{escape(read(path))}</pre>"
        case ".pdf":
            html = f'<p><a href="{quote(path.name)}">Read the statement (PDF)</a></p>'
        case _:
            html = f"<p>The statement is {escape(path.name)}, in the handout.</p>"
    return _clean(html, find_file)


def _markdown_to_html(source: str) -> str:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # With these settings, the dollar signs in "from $5 to $10" are not taken for mathematics.
    dollarmath_plugin(parser, allow_labels=False, allow_space=False, double_inline=True)
    footnote_plugin(parser, inline=False)
    parser.add_render_rule("footnote_anchor", lambda *_: "")  # It would lead to an id, and we keep none.
    for rule in ("math_inline", "math_inline_double", "math_block"):
        parser.add_render_rule(
            rule,
            lambda _renderer, tokens, index, *_: math_to_html(
                tokens[index].content, is_block=tokens[index].type != "math_inline"
            ),
        )
    tokens = parser.parse(source)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        if style := token.attrs.pop("style", None):  # Only the cells of a table have one.
            token.attrs["align"] = str(style).removeprefix("text-align:")
    return str(parser.renderer.render(tokens, parser.options, {}))


def _notebook_to_html(source: str, path: Path) -> str:
    """The outputs of the cells are left out."""
    try:
        cells = parse_notebook(source.encode()).cells
    except NotANotebook as error:
        raise UserError(f"{path.name} {error}.") from None
    parts = []
    for cell in cells:
        text = "".join(cell.source)
        if cell.cell_type == "markdown":
            parts.append(_markdown_to_html(text))
        elif text.strip():
            parts.append(f"<pre><code>{escape(text)}</code></pre>")
    return "\n".join(parts)


def _clean(html: str, find_file: Callable[[str], Path | None]) -> StatementText:
    urls: dict[Path, str] = {}

    def checked_attribute(_tag: str, attribute: str, value: str) -> str | None:
        if attribute not in ("href", "src") or (attribute == "href" and _WEB_LINK.match(value)):
            return value
        file = find_file(unquote(value))
        if not file or file.resolve().suffix.lower() not in _SHOWN_ENDINGS:
            return None
        url = "files/" + re.sub(r"[^\w.-]", "_", file.name, flags=re.ASCII)
        while file not in urls and url in urls.values():
            url = url.replace("files/", "files/_")
        return urls.setdefault(file, url)

    html = nh3.clean(
        html,
        tags=set(f"{_TEXT_TAGS} {_MORE_TEXT_TAGS} {_MATH_TAGS}".split()),
        attributes=_ATTRIBUTES,
        attribute_filter=checked_attribute,
    )
    html = re.sub(r"<(p|h2)>\s*</\1>", "", html)
    return StatementText(Markup(html), {url: file for file, url in urls.items()})
