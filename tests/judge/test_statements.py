"""Statements in each format become HTML that reads well, and in which the author's text stays text."""

import json

import pytest
from bs4 import BeautifulSoup

from gissa.errors import UserError
from gissa.statements import render_statement

SCRIPT = '<script>alert(1)</script><b onclick="x" style="color:red">bold</b>'
MARKDOWN = rf"""{SCRIPT}

[a](javascript:alert(1)) [b](JaVaScRiPt&colon;x) [c](data:text/html,x) [d](//example.org) [e](/coach)
![f](https://example.org/a.png) ![g](../outside.png) ![h](link.png) ![i](%00.png) ![j]({"x" * 300}.png)
$\text{{<img src=in.png>}}$ $\href{{javascript:x}}{{y}}$ $\style{{color:red}}{{z}}$ $\text{{&lt;b&gt;}}$
"""
LATEX = rf"""{SCRIPT} \href{{javascript:x}}{{a}} \url{{" onclick="x}} \includegraphics{{../outside}}
\includegraphics{{link}} $\text{{<img src=in.png>}}$ \begin{{verbatim}}</pre><b>\end{{verbatim}} \input{{s}}
\begin{{tabular}}{{l}} \multicolumn{{1" style="x}}{{l}}{{a}} \end{{tabular}}
"""
NOTEBOOK = json.dumps(
    {
        "cells": [
            {"cell_type": "markdown", "source": MARKDOWN},
            {"cell_type": "code", "source": [SCRIPT], "outputs": [{"data": {"text/html": SCRIPT}}]},
        ]
    }
)


@pytest.fixture
def render(tmp_path):
    folder = tmp_path / "statement"
    (folder / "more").mkdir(parents=True)
    for name in ("../outside.png", "in.png", "more/in.png", "två ord.pdf"):
        (folder / name).write_bytes(b"picture")
    (folder / "link.png").symlink_to(tmp_path / "outside.png")

    def render(name, source):
        (folder / name).write_text(source, "utf-8")
        text = render_statement(folder / name)
        files = {url: path.relative_to(folder).as_posix() for url, path in text.files.items()}
        return BeautifulSoup(text.html, "html.parser"), files

    return render


@pytest.mark.parametrize(
    ("name", "source"), [("s.md", MARKDOWN), ("s.tex", LATEX), ("s.ipynb", NOTEBOOK), ("s.txt", SCRIPT)]
)
def test_markup_stays_text_and_no_link_leads_astray(render, name, source):
    page, files = render(name, source)
    assert "<script>alert(1)</script>" in page.get_text() and not files
    assert not page.select("script, b, [style], [onclick], [href], [src], math img")


def test_markdown_has_tables_mathematics_and_its_own_files(render):
    page, files = render(
        "s.md",
        "# Title\nFrom $5 to $10, $x^2$.[^1]\n\n$$\\frac{a}{b}$$\n\n| A |\n|--:|\n| 1 |\n\n[^1]: A note.\n\n"
        "![](in.png) ![](more/in.png) ![](./in.png) [PDF](<två ord.pdf>) [web](https://example.org)",
    )
    assert page.h2.text == "Title" and "From $5 to $10" in page.text and "A note." in page.li.text
    assert (
        page.select("math msup") and page.select("math[display=block] mfrac") and page.td["align"] == "right"
    )
    assert [files[image["src"]] for image in page.select("img")] == ["in.png", "more/in.png", "in.png"]
    assert [link["href"] for link in page.select("a[href]")] == ["files/tv__ord.pdf", "https://example.org"]
    assert files["files/tv__ord.pdf"] == "två ord.pdf"


def test_latex_reads_well(render):
    page, files = render(
        "s.tex",
        r"""\problemname{Tea \& cake}
        \newcommand{\most}{10^5}
        Na\"{\i}ve---50\% of $n \le \most$, in \texttt{a--b} and {\bf bold}. % A comment.

        See Figure~\ref{cup} and \url{https://example.org/a%20b}.
        \begin{figure}[h]\includegraphics[width=0.5\textwidth]{in}\caption{A cup}\label{cup}\end{figure}
        \begin{Input}\begin{itemize}\item One \item Two\end{itemize}\end{Input}
        \begin{tabular}{|l|l|}\hline \multicolumn{2}{c}{Both} \\ 1 & 2 \\ \hline\end{tabular}
        \begin{lstlisting}[language=C]
x % 2 < $y\end{lstlisting}""",
    )
    assert [heading.text for heading in page.select("h2, h3")] == ["Tea & cake", "Input"]
    assert page.p.text.strip() == "Naïve—50% of n≤105, in a--b and bold." and page.p.select("msup, strong")
    assert "Figure\xa01 and" in page.text and page.figcaption.text == "Figure 1: A cup"
    assert page.a["href"] == "https://example.org/a%20b"
    assert (files[page.img["src"]], page.img["width"]) == ("in.png", "50%")
    assert [item.text.strip() for item in page.select("ul > li")] == ["One", "Two"]
    assert [[cell.text for cell in row] for row in page.select("tr")] == [["Both"], ["1", "2"]]
    assert page.td["colspan"] == "2" and page.pre.text == "x % 2 < $y"


def test_latex_that_is_cut_short_anywhere_still_renders(render):
    source = (
        r"Start \frac \href{a}{b} \verb|x| $\frac{1$ \begin{tabular}{l}\multicolumn{1}{l}{\sqrt \item[a]}"
    )
    for end in range(len("Start"), len(source)):
        assert "Start" in render("s.tex", source[:end])[0].text


def test_a_notebook_is_shown_although_jupyter_left_nan_in_an_output(render):
    cell = '{"cell_type": "code", "source": "mean()", "outputs": [{"data": NaN\n}]}'
    assert "mean()" in render("s.ipynb", f'{{"cells": [{cell}]}}')[0].text


def test_a_pdf_is_linked_and_a_missing_or_broken_statement_is_said_to_be_so(render):
    page, files = render("a b.pdf", "%PDF")
    assert files[page.a["href"]] == "a b.pdf"
    assert "no written statement" in render_statement(None).html
    with pytest.raises(UserError, match="no notebook"):
        render("s.ipynb", "[]")
