"""LaTeX as HTML: the mathematics of any statement, and the text of a Kattis package's.

pylatexenc parses the text and spells its symbols and accents, and latex2mathml converts the mathematics. This
file says which tags stand for the macros and environments that statements use. As HTML allows, it leaves
paragraphs and list items unclosed.
"""

import re
from collections.abc import Callable, Sequence
from html import escape, unescape
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from pylatexenc import latexwalker
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

Node = Any  # pylatexenc has no type annotations.


def _by_name(names_by_value: dict[str, str]) -> dict[str, str]:
    """Invert a table that lists, for each value, the names that have it."""
    return {name: value for value, names in names_by_value.items() for name in names.split()}


# The tag that each macro puts around its last argument.
_MACRO_TAGS = _by_name(
    {
        "h2": "problemname title",
        "h3": "section",
        "h4": "subsection subsubsection",
        "strong": "textbf paragraph",
        "em": "emph textit textsl",
        "code": "texttt",
        "u": "underline",
        "s": "sout",
        "sup": "textsuperscript",
        "sub": "textsubscript",
        "figcaption": "caption",
        "span": "text textrm textsf textsc textnormal mbox fbox centerline subfloat"
        " textcolor scalebox multicolumn multirow resizebox",
    }
)
# The tag that each macro puts around the rest of its group, as in {\bf bold}.
_DECLARATION_TAGS = _by_name({"strong": "bf bfseries", "em": "em it itshape", "code": "tt ttfamily"})
_BREAKS = _by_name({"<br>": "\\ newline", "<p>": "par"})
_ENVIRONMENT_TAGS = _by_name(
    {
        "ul": "itemize description",
        "ol": "enumerate",
        "blockquote": "quote quotation verse",
        "figure": "figure wrapfigure table center",
    }
)
_SECTION_ENVIRONMENTS = ("Input", "Output", "Interaction")
_MATH_ENVIRONMENTS = ("equation", "displaymath", "align", "eqnarray", "gather", "multline")
# The arguments that pylatexenc must be told of: `*` is an optional star, `[` an optional argument, and `{` a
# required one. The macros of the second table leave nothing in the text.
_MACRO_ARGUMENTS = dict.fromkeys(_MACRO_TAGS, "*[{") | _by_name(
    {
        "[{": "includegraphics footnote url input",
        "{{": "textcolor scalebox href",
        "{{{": "multicolumn multirow resizebox illustration",
    }
)
_IGNORED_MACRO_ARGUMENTS = _by_name(
    {
        "*[{": "label vspace hspace color cline rowcolor usepackage",
        "{{": "setlength setcounter",
        "*{[[{": "newcommand renewcommand providecommand",
    }
)
_ENVIRONMENT_ARGUMENTS = _by_name(
    {"[": "description", "[{": "tabular longtable minipage subfigure multicols", "[{{": "tabularx wrapfigure"}
)
_LISTING = re.compile(r"\\begin\{(lstlisting|Verbatim)\}(?:\[[^]\n]*\])?(.*?)\\end\{\1\}", re.DOTALL)
_DEFINITION = re.compile(r"\\(?:newcommand|def)\{?\\([A-Za-z]+)\}?\{((?:[^{}]|\{[^{}]*\})*)\}")
_ADDRESS = re.compile(r"\\(?:url|href)\{[^}]*\}")
_LABEL = re.compile(r"\\label\{([^}]*)\}")
_SHARE_OF_WIDTH = re.compile(r"(?:^|width\s*=\s*)(\d*\.\d+)\s*(?:$|\\(?:text|line|column)width)")
_PICTURE_ENDINGS = ("", ".png", ".jpg", ".jpeg", ".svg", ".pdf")  # LaTeX lets an author leave the ending out.


def math_to_html(source: str, is_block: bool = False) -> str:
    """Return MathML, or the source as code if it cannot be converted."""
    try:
        root = convert_to_element(source.strip(), display="block" if is_block else "inline")
    except Exception:  # The library's errors have no common base class.
        return f"<code>{escape(source)}</code>"
    # The library spells symbols as entities, and its own way of writing them out would let markup through.
    for element in root.iter():
        element.text = unescape(element.text or "")
    return tostring(root, encoding="unicode", short_empty_elements=False)


def latex_to_html(source: str, find_file: Callable[[str], Path | None], read: Callable[[Path], str]) -> str:
    """`find_file` returns the file of a name in the source, if the statement may use it."""
    return f"<p>{_Converter(find_file, read).convert_source(source)}"


class _Converter:
    def __init__(self, find_file: Callable[[str], Path | None], read: Callable[[Path], str]) -> None:
        self._find_file = find_file
        self._read = read
        self._included: set[Path] = set()
        self._numbers: dict[str, int] = {}  # The number of each figure or table, by its label.
        self._is_in_code = False  # In code, two hyphens are no dash.
        self._speller = LatexNodes2Text()
        self._context = latexwalker.get_default_latex_context_db()
        self._context.add_context_category(
            "statement",
            macros=[MacroSpec(*entry) for entry in (_MACRO_ARGUMENTS | _IGNORED_MACRO_ARGUMENTS).items()],
            environments=[EnvironmentSpec(*entry) for entry in _ENVIRONMENT_ARGUMENTS.items()],
            prepend=True,
        )

    def convert_source(self, source: str) -> str:
        source = _LISTING.sub(r"\\begin{verbatim}\2\\end{verbatim}", source.replace("\r\n", "\n"))
        # In an address, a percent sign starts no comment.
        source = _ADDRESS.sub(lambda address: re.sub(r"(?<!\\)%", r"\\%", address[0]), source)
        # Authors give names to their limits, and such macros without arguments are expanded here.
        defined = dict(_DEFINITION.findall(source))
        source = re.sub(
            r"\\([A-Za-z]+)", lambda use: defined.get(use[1], use[0]), _DEFINITION.sub("", source)
        )
        for kind in ("figure", "table"):
            floats = re.findall(rf"\\begin\{{{kind}\}}.*?\\end\{{{kind}\}}", source, re.DOTALL)
            for number, text in enumerate((text for text in floats if "\\caption" in text), 1):
                self._numbers |= dict.fromkeys(_LABEL.findall(text), number)
        # The empty group keeps the parser from reading past the end in search of an argument.
        nodes, _, _ = latexwalker.LatexWalker(source + "\n{}", self._context).get_latex_nodes()
        return self._convert(nodes)

    def _convert(self, nodes: Sequence[Node], is_code: bool = False) -> str:
        was_in_code = self._is_in_code
        self._is_in_code |= is_code
        parts = []
        closing_tags = ""
        for node in filter(None, nodes):
            if tag := _DECLARATION_TAGS.get(_macro_name(node)):
                parts.append(f"<{tag}>")
                closing_tags = f"</{tag}>{closing_tags}"
                self._is_in_code |= tag == "code"
            else:
                parts.append(self._convert_node(node))
        self._is_in_code = was_in_code
        return "".join(parts) + closing_tags

    def _convert_node(self, node: Node) -> str:
        match node:
            case latexwalker.LatexCharsNode():
                return re.sub(r"\n\s*\n", "<p>", escape(node.chars))
            case latexwalker.LatexGroupNode():
                return self._convert(node.nodelist)
            case latexwalker.LatexMathNode():
                return math_to_html(_source_of(node), is_block=node.displaytype == "display")
            case latexwalker.LatexMacroNode():
                return self._convert_macro(node)
            case latexwalker.LatexEnvironmentNode():
                return self._convert_environment(node)
            case latexwalker.LatexCommentNode():
                return ""
        return escape(node.specials_chars) if self._is_in_code else self._spell(node)

    def _convert_macro(self, node: Node) -> str:
        name = node.macroname
        if name in _IGNORED_MACRO_ARGUMENTS or not node.nodeargd:  # Its arguments may be missing.
            return ""
        arguments = node.nodeargd.argnlist
        if name in _BREAKS:
            return _BREAKS[name]
        if tag := _MACRO_TAGS.get(name):
            html = f"<{tag}>{self._convert(arguments[-1:], is_code=tag == 'code')}</{tag}>"
            return f"{html}<p>" if tag.startswith("h") else html
        match name, arguments:
            case "item", [label]:
                return f"<li><strong>{self._convert([label])}</strong> " if label else "<li>"
            case "verb", _:
                return f"<code>{escape(node.nodeargd.verbatim_text)}</code>"
            case "footnote", [_, text]:
                return f" ({self._convert([text])})"
            case "ref" | "eqref", [label]:
                return str(self._numbers.get(_source_of(label), ""))
            case "url", [_, address]:
                return f'<a href="{_address(address)}">{_address(address)}</a>'
            case "href", [address, text]:
                return f'<a href="{_address(address)}">{self._convert([text])}</a>'
            case "includegraphics", [size, file]:
                return self._picture(_source_of(file), _source_of(size))
            case "illustration", [size, file, caption]:
                picture = self._picture(_source_of(file), _source_of(size))
                return f"<figure>{picture}<figcaption>{self._convert([caption])}</figcaption></figure><p>"
            case "input", [_, file]:
                return self._include(_source_of(file))
        return self._spell(node)

    def _spell(self, node: Node) -> str:
        try:
            return escape(self._speller.nodelist_to_text([node]))
        except Exception:  # The library fails in many ways on a macro that lacks its arguments.
            return f"<code>{escape(node.latex_verbatim())}</code>"

    def _convert_environment(self, node: Node) -> str:
        name = node.environmentname.removesuffix("*")
        if name == "verbatim" and node.nodeargd:
            return f"<pre>{escape(node.nodeargd.verbatim_text)}</pre><p>"
        if name in _MATH_ENVIRONMENTS:
            source = _LABEL.sub("", _source_of(node)).replace(r"\nonumber", "")
            return math_to_html(rf"\displaystyle\begin{{array}}{{rll}}{source}\end{{array}}", is_block=True)
        if name in ("tabular", "tabularx", "longtable"):
            return self._table(node.nodelist)
        if name == "tikzpicture":
            return "<em>(A drawing that only LaTeX can show.)</em>"
        if name == "comment":
            return ""
        content = self._convert(node.nodelist)
        if name in _SECTION_ENVIRONMENTS:
            return f"<h3>{name}</h3><p>{content}"
        label = _LABEL.search(_source_of(node))
        if name in ("figure", "table") and label and label[1] in self._numbers:
            caption = f"<figcaption>{name.title()} {self._numbers[label[1]]}: "
            content = content.replace("<figcaption>", caption, 1)
        tag = _ENVIRONMENT_TAGS.get(name)
        return f"<{tag}>{content}</{tag}><p>" if tag else content

    def _table(self, nodes: Sequence[Node]) -> str:
        rows: list[list[list[Node]]] = [[[]]]  # Each row is a list of cells, and each cell one of nodes.
        for node in nodes:
            if _macro_name(node) == "\\":
                rows.append([[]])
            elif isinstance(node, latexwalker.LatexSpecialsNode) and node.specials_chars == "&":
                rows[-1].append([])
            else:
                rows[-1][-1].append(node)
        html_rows = []
        for row in rows:
            cells = [(_column_span(cell), self._convert(cell).removeprefix("<p>").strip()) for cell in row]
            if any(content for _, content in cells):
                html_rows.append("".join(f'<td colspan="{span}">{content}</td>' for span, content in cells))
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in html_rows)}</table><p>"

    def _picture(self, name: str, size: str) -> str:
        name = next((name + ending for ending in _PICTURE_ENDINGS if self._find_file(name + ending)), name)
        if name.lower().endswith(".pdf"):
            return f'<a href="{quote(name)}">See the picture (PDF)</a>'
        share = _SHARE_OF_WIDTH.search(size)
        width = f' width="{float(share[1]):.0%}"' if share else ""
        return f'<img src="{quote(name)}" alt="A picture"{width}>'

    def _include(self, name: str) -> str:
        file = self._find_file(f"{name.removesuffix('.tex')}.tex")
        if not file or file.resolve() in self._included:
            return ""
        self._included.add(file.resolve())
        return self.convert_source(self._read(file))


def _macro_name(node: Node) -> str:
    return str(node.macroname) if isinstance(node, latexwalker.LatexMacroNode) else ""


def _source_of(node: Node) -> str:
    """Return what stands between the delimiters of an argument, a formula or an environment."""
    inner = getattr(node, "nodelist", [node])
    return "".join(part.latex_verbatim() for part in inner if part).strip()


def _address(argument: Node) -> str:
    return escape(_source_of(argument).replace("\\", ""))


def _column_span(cell: Sequence[Node]) -> str:
    for node in cell:
        if _macro_name(node) == "multicolumn" and node.nodeargd:
            return escape(_source_of(node.nodeargd.argnlist[0]))
    return "1"
