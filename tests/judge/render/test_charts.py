"""The ticks and paths of charts."""

import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gissa.render.charts import MAX_POINTS, draw
from gissa.views import Axis, Bars, Chart, Dots, Line

AUTO = Axis("")


def drawn(*series, x=AUTO, y=AUTO):
    return draw(Chart("", x, y, series))


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis("", 0, 1), [0.5], "0 0.2 0.4 0.6 0.8 1.0"),
        (AUTO, [-0.031, 0.012], "-0.04 -0.03 -0.02 -0.01 0 0.01 0.02"),
        (Axis("", 0), [637], "0 200 400 600 800"),
        (Axis("", 0), [2], "0 1 2"),
        (Axis("", 0, 10), [-3, 4], "-5 0 5 10"),
        (AUTO, [5, 5], "4 5 6"),
        (AUTO, [0.0], "0 0.2 0.4 0.6 0.8 1.0"),
        (AUTO, [2e5, 1.9e6], "0 500k 1M 1.5M 2M"),
        (AUTO, [1e-9, 2.1e-9], "1.0e-9 1.5e-9 2.0e-9 2.5e-9"),
        (Axis("", 10_000, 1, logarithmic=True), [7], "1 10 100 1,000 10,000"),
        (Axis("", logarithmic=True), [0.02, 0.5], "0.01 0.1 1"),
        (Axis("", logarithmic=True), [0, 3], "0 1 2 3"),
    ],
)
def test_ticks(axis, values, labels):
    ticks = drawn(Dots([(1, value) for value in values]), y=axis).y.ticks()
    assert [label for _, label in ticks] == labels.split()


def test_paths():
    ranks = Axis("", 10_000, 1, logarithmic=True)
    assert drawn(Line([(0, 10_000), (5, 10)]), x=Axis("", 0, 10), y=ranks).strokes[0].path == "M0 100L50 25"
    bars = drawn(Bars([0, 1, 2], [1, -1])).strokes[0].path
    assert bars == "M0.1 50V0H49.9V50M50.1 50V100H99.9V50"


@given(st.lists(st.floats() | st.integers(), min_size=1), st.none() | st.floats(), st.booleans())
@example([1e16, 1e16 + 2], None, False)
@example([5e-324], None, True)
@example([1.0, 1.0000001], 1.0, True)
def test_any_numbers_lie_inside_the_frame_between_ticks_that_differ(values, start, logarithmic):
    chart = drawn(Line([(0, 1), *enumerate(values)]), y=Axis("", start, logarithmic=logarithmic))
    path = chart.strokes[0].path.removesuffix("h.01")
    assert all(0 <= float(position) <= 100 for position in re.split("[ L]", path[1:]))
    ticks = chart.y.ticks()
    assert (
        chart.x_tick_breakpoints()
        and 2 <= len(ticks) <= 8
        and all(0 <= position <= 100 for position, _ in ticks)
    )
    assert all(a < b and first != second for (a, first), (b, second) in pairwise(ticks))


def test_a_chart_of_nothing_is_not_drawn():
    chance = Line([(0, 0), (1, 1)], guide=True)
    assert drawn(Dots([]), Line([(1, float("nan"))]), Bars([0, 1], [0]), Bars([], []), chance) is None


@pytest.mark.parametrize("kind", [Dots, Line])
def test_very_many_points_are_thinned_but_an_outlier_stays(kind):
    points = np.c_[np.linspace(0, 1, 100_001), np.random.default_rng(0).random(100_001) * 0.9]
    points[50_000, 1] = 1
    points_drawn = re.findall(r"[ML]([\d.]+ [\d.]+)", drawn(kind(points)).strokes[0].path)
    assert 1000 < len(points_drawn) <= MAX_POINTS and "50 0" in points_drawn
