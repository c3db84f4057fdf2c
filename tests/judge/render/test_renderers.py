"""Views as text and as HTML."""

import subprocess
import sys

import click
import pytest

from gissa.render.page import arrange, as_page, template_environment
from gissa.render.terminal import as_lines, as_text
from gissa.views import (
    Axis,
    Badge,
    Bars,
    Chart,
    Dots,
    Facts,
    Figure,
    Listing,
    Matrix,
    Meter,
    Section,
    Summary,
    Table,
    Text,
    list_names,
)

MARKUP = '"><script>\x1b\u202e'


def body(*views):
    return as_page("a.py", "", None, views, []).partition("<main>")[2].partition("</main>")[0]


def test_every_text_of_every_view_stays_text():
    axis, meter = Axis(MARKUP), Meter(MARKUP, 3, 2, limit=True)
    views = [
        Summary([MARKUP], [Figure(MARKUP, meter, MARKUP, MARKUP)]),
        Table([MARKUP] * 4, [[MARKUP, meter, Badge(MARKUP, meaning=MARKUP), (MARKUP,)]], title=MARKUP),
        Facts({MARKUP: MARKUP}),
        Matrix([MARKUP, MARKUP * 9], [[1, 2], [3, 4]]),
        Section(MARKUP, [Text(MARKUP), Listing([MARKUP], MARKUP)], MARKUP, verdict=MARKUP),
        Section(MARKUP, [Chart(MARKUP, axis, axis, [Dots([(1, 2)], MARKUP)])], folded=True),
    ]
    page = as_page(MARKUP, MARKUP, Badge(MARKUP), views, [MARKUP])
    assert page.count("script") == page.count("&#34;&gt;&lt;script&gt;\\x1b\\u202e") > 30
    text = as_text(MARKUP, MARKUP, views, [MARKUP], colour=True)
    assert text.count("script") == text.count("<script>\\x1b\\u202e") > 15


def test_figures_and_failures_come_first_and_charts_before_long_sections():
    chart = Chart("", Axis(""), Axis(""), [Dots([(1, 2)])])
    page = body(
        Table(["third"], [[1]]),
        Section("fifth", [Text("rows")]),
        Section("second", [Text("why")], verdict="WA"),
        Summary(["first"], []),
        Text("sixth"),
        Section("fourth", [chart]),
    )
    order = ["first", "second", "third", "fourth", "fifth", "sixth"]
    assert sorted(order, key=page.index) == order


def test_a_malformed_view_is_refused_where_it_is_made():
    with pytest.raises(ValueError, match="each heading"):
        Table(["a", "b"], [[1]])
    with pytest.raises(ValueError, match="one more edge"):
        Bars([0, 1], [4, 5])


def test_what_is_empty_takes_no_room():
    nothing = [Text(""), Listing([]), Table(["a"], []), Chart("", Axis(""), Axis(""), [Dots([])])]
    assert not body(*nothing, Section("Title", [Section("Inner", nothing)])).strip()


def test_a_page_is_bounded_and_says_what_it_leaves_out():
    page = body(
        Table(["Row"], [[n] for n in range(100_000)]), Listing([f"line {n}." for n in range(100_000)])
    )
    assert len(page) < 1 << 20
    assert "95,000 more" in page and "98,000 more lines" in page and "line 99999." in page


def test_a_legend_explains_just_the_verdicts_that_are_shown():
    page = body(Table(["Name", "A"], [["WA", Badge("MLE")], ["Bo", Badge("late", meaning="Too late")]]))
    assert "Memory limit exceeded" in page and "Too late" in page and "Wrong answer" not in page


def test_a_terminal_colours_badges_and_no_names():
    text = as_text("", "", [Table(["Name", "Verdict"], [["WA", Badge("AC")]], "<<")], [], colour=True)
    assert text.splitlines()[1] == f"WA    {click.style('AC', fg='green', bold=True)}"


def test_a_terminal_aligns_wide_and_latin_1_names():
    table = Table(["Name", "N"], [["王小明", 1], ["G\udcf6ran", 2]])
    assert as_lines([table]) == ["Name    N", "王小明  1", "Göran   2"]


def test_long_classes_get_letters_as_headings():
    names = [f"card_payment_wrong_exchange_rate_{n}" for n in (1, 2)]
    assert [line.split() for line in as_lines([Matrix(names, [[5, 0], [1, 7]])])] == [
        ["Expected", "\\", "given", "A", "B"],
        ["A:", names[0], "5", "."],
        ["B:", names[1], "1", "7"],
    ]


def test_a_list_of_names_counts_those_that_it_leaves_out():
    assert list_names(["cat", "dog"], at_most=2) == "cat, dog"
    assert list_names(["cat", "dog", "elk"], at_most=1) == "cat and 2 more"
    assert len(list_names(["x" * 10_000])) == 100


def test_a_report_as_text_imports_none_of_the_pages_code():
    code = "import sys, gissa.result; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in modules if name.startswith(("gissa.render.", "jinja2"))] == [
        "gissa.render.terminal"
    ]


def test_another_template_can_extend_the_page():
    login = """{% extends "page.html" %}
        {% block style %}<link rel="stylesheet" href="style.css">{% endblock %}
        {% block main %}<form>{{ student }}</form>{{ super() }}{% endblock %}"""
    template = template_environment().from_string(login)
    page = template.render(title="Log in", student="<Bo>", blocks=arrange([Table(["Rank"], [[1]])]))
    assert "<form>&lt;Bo&gt;</form>" in page and "<table>" in page and "@container" in page
    assert "<link" in page and ":root" not in page
