"""The geometry of a chart: its axes with their ticks, and an SVG path for each series.

`draw` fits a scale to the data of each axis, uses the scales to turn values into positions, and joins the
positions into paths. A position is in percent of the plot's width or height. So the browser can stretch the
plot to any size, while the labels around it keep theirs.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, isqrt, log10
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gissa.views import Axis, Bars, Chart, Dots, Line

Numbers = NDArray[Any]

MAX_POINTS = 4000  # A longer series is thinned.
_MAX_BARS = 250
_MAX_LARGE_DOTS = 50  # A series with more dots gets smaller ones.
_COLOUR_COUNT = 5  # style.css has the classes colour-0 to colour-4.
# Dots are thinned on grids with this many squares a side. The last grid cannot hold more than MAX_POINTS.
_GRID_SIZES = (1000, 250, 125, 90, isqrt(MAX_POINTS) - 1)
# A stroke of almost no length. Its round cap makes a dot, which stays round however the plot is stretched.
_DOT = "h.01"

_MIN_BAR_PERCENT = 0.7  # A lower bar could not be seen.
_BAR_MARGIN_PERCENT = 0.1
_TICK_GAP_CHARS = 0.5
_AXIS_MARGIN_CHARS = 1.6  # The room between the plot and the labels of a y axis, as in style.css.

_MAX_TICK_STEPS = 5
_MIN_RELATIVE_RANGE = 1e-9  # Values that differ by less than this share of their size count as equal.
# Outside these sizes, the arithmetic could overflow.
_MIN_MAGNITUDE = 1e-200
_MAX_MAGNITUDE = 1e200
# Outside these sizes, a tick's label has an exponent.
_MIN_PLAIN_TICK = 1e-4
_MAX_PLAIN_TICK = 1e9
_MIN_ABBREVIATED_STEP = 20_000  # From this step on, ticks count in thousands or millions.


class Tick(NamedTuple):
    position: float
    label: str


@dataclass(frozen=True)
class AxisScale:
    """An axis that has been fitted to its data."""

    title: str
    start: float
    end: float
    logarithmic: bool
    step: float  # The distance between ticks, unless they are powers of ten.

    def positions(self, values: Numbers) -> Numbers:
        """Return how far each value lies from the start towards the end, in percent."""
        ends = np.array([self.start, self.end])
        if self.logarithmic:
            ends = np.log10(ends)
            values = np.log10(values)
        start, end = ends
        positions: Numbers = np.round(100 * (values - start) / (end - start), 1)
        return positions + 0.0  # Adding zero turns -0.0 into 0.0.

    def ticks(self) -> list[Tick]:
        """Return ticks at powers of ten if the axis is logarithmic and holds two, or else at each step."""
        low, high = sorted((self.start, self.end))
        powers = range(ceil(log10(low)), floor(log10(high)) + 1) if self.logarithmic else range(0)
        if len(powers) > 1:
            stride = ceil((len(powers) - 1) / _MAX_TICK_STEPS)
            values = [10.0**power for power in powers[::stride]]
            labels = [_tick_label(value, step=value) for value in values]
        else:
            first = ceil(_in_steps(low, self.step))
            last = floor(_in_steps(high, self.step))
            values = [multiple * self.step for multiple in range(first, last + 1)]
            if self.logarithmic:
                values = [value for value in values if value > 0]
            labels = [_tick_label(value, self.step) for value in values]
        positions = self.positions(np.array(values)).tolist()
        return [Tick(position, label) for position, label in zip(positions, labels, strict=True)]


@dataclass(frozen=True)
class Stroke:
    """One series, as it is drawn."""

    css_classes: str
    path: str  # The `d` attribute of an SVG path.
    label: str


@dataclass(frozen=True)
class Drawing:
    """A chart, as the macro in charts.html needs it."""

    description: str
    square: bool
    x: AxisScale
    y: AxisScale
    right: AxisScale | None  # The second y axis.
    strokes: list[Stroke]

    def x_tick_breakpoints(self) -> list[int]:
        """Return for each x tick how wide the chart must be to show it, in characters.

        Labels must not touch, so a narrow chart shows only every second tick, or every fourth.
        """
        ticks = self.x.ticks()
        plot_width = 0.0
        for tick, next_tick in pairwise(ticks):
            needed_distance = (len(tick.label) + len(next_tick.label)) / 2 + _TICK_GAP_CHARS
            distance_percent = max(abs(next_tick.position - tick.position), 1)
            plot_width = max(plot_width, needed_distance * 100 / distance_percent)

        # Each side has room for the labels of its y axis, and for the half of an x label that sticks out.
        overhang = _longest_label(self.x) / 2
        margins = sum(max(_longest_label(y) + _AXIS_MARGIN_CHARS, overhang) for y in (self.y, self.right))

        for_all = ceil(margins + plot_width)
        for_every_second = ceil(margins + plot_width / 2)
        pattern = [0, for_all, for_every_second, for_all]
        return [pattern[index % len(pattern)] for index in range(len(ticks))]


@dataclass(frozen=True)
class _SeriesData:
    """The finite points of a series. A bar is two points: its lower left and its upper right corner."""

    series: Bars | Dots | Line
    xs: Numbers
    ys: Numbers

    @property
    def right_axis(self) -> Axis | None:
        return self.series.axis if isinstance(self.series, Line) else None

    @property
    def is_guide(self) -> bool:
        return isinstance(self.series, Line) and self.series.guide

    @property
    def is_worth_a_chart(self) -> bool:
        if isinstance(self.series, Bars):
            return bool(self.ys.any())
        return not self.is_guide


def draw(chart: Chart) -> Drawing | None:
    """Return the drawing of a chart, or None if the chart has nothing to show."""
    all_data = [data for data in map(_finite_points, chart.series) if len(data.xs)]
    if not any(data.is_worth_a_chart for data in all_data):
        return None

    left_ys = [data.ys for data in all_data if not data.right_axis]
    right_ys = [data.ys for data in all_data if data.right_axis]
    right_axes = [data.right_axis for data in all_data if data.right_axis]
    x_scale = _fit_scale(chart.x, np.concatenate([data.xs for data in all_data]))
    left_scale = _fit_scale(chart.y, np.concatenate(left_ys or right_ys))
    right_scale = _fit_scale(right_axes[0], np.concatenate(right_ys)) if right_axes else None

    strokes = []
    for data, css_classes in zip(all_data, _css_classes(all_data), strict=True):
        y_scale = right_scale if right_scale and data.right_axis else left_scale
        strokes.append(Stroke(css_classes, _series_path(data, x_scale, y_scale), data.series.label))
    return Drawing(chart.description, chart.square, x_scale, left_scale, right_scale, strokes)


def _finite_points(series: Bars | Dots | Line) -> _SeriesData:
    # Each bar or point is one row of `xs` and `ys`, so that a bar's two corners are kept or dropped together.
    if isinstance(series, Bars):
        edges = np.asarray(series.edges)
        heights = np.asarray(series.heights)
        xs = np.column_stack([edges[:-1], edges[1:]])
        ys = np.column_stack([np.zeros_like(heights), heights])
    elif isinstance(series.points, np.ndarray):
        xs = series.points[:, :1]
        ys = series.points[:, 1:]
    else:
        xs = np.array([point[0] for point in series.points]).reshape(-1, 1)
        ys = np.array([point[1] for point in series.points]).reshape(-1, 1)
    xs = _as_numbers(xs)
    ys = _as_numbers(ys)
    is_finite = ((np.abs(xs) < _MAX_MAGNITUDE) & (np.abs(ys) < _MAX_MAGNITUDE)).all(axis=1)
    return _SeriesData(series, xs[is_finite].ravel(), ys[is_finite].ravel())


def _as_numbers(values: Numbers) -> Numbers:
    """Convert to floats, but leave integers as they are, since their axis gets whole ticks."""
    return values if np.issubdtype(values.dtype, np.integer) else values.astype(float)


def _css_classes(all_data: list[_SeriesData]) -> list[str]:
    """Return the classes of each series. Those with a label take turns through the colours."""
    all_classes = []
    colours_used = 0
    for data in all_data:
        classes = [type(data.series).__name__.lower()]
        if data.is_guide:
            classes.append("guide")
        elif data.series.label:
            classes.append(f"colour-{colours_used % _COLOUR_COUNT}")
            colours_used += 1
        if isinstance(data.series, Dots) and len(data.series.points) <= _MAX_LARGE_DOTS:
            classes.append("large")
        all_classes.append(" ".join(classes))
    return all_classes


# Paths


def _series_path(data: _SeriesData, x_scale: AxisScale, y_scale: AxisScale) -> str:
    xs = x_scale.positions(data.xs)
    ys = 100 - y_scale.positions(data.ys)  # In SVG, y grows downwards.
    match data.series:
        case Bars():
            return _bars_path(xs, ys, heights=data.ys[1::2])
        case Line():
            return _line_path(xs, ys)
        case Dots():
            return _dots_path(xs, ys)


def _bars_path(xs: Numbers, ys: Numbers, heights: Numbers) -> str:
    """If there are too many bars, each group of neighbours is drawn as one bar, as tall as its tallest."""
    lefts, rights = xs.reshape(-1, 2).T
    feet, tops = ys.reshape(-1, 2).T
    path = ""
    for group in np.array_split(np.arange(len(heights)), min(len(heights), _MAX_BARS)):
        tallest = group[np.abs(heights[group]).argmax()]
        if heights[tallest] == 0:
            continue
        left = lefts[group[0]] + _BAR_MARGIN_PERCENT
        right = rights[group[-1]] - _BAR_MARGIN_PERCENT
        foot = feet[tallest]
        top = tops[tallest]
        if abs(top - foot) <= _MIN_BAR_PERCENT:
            top = foot - _MIN_BAR_PERCENT * np.sign(heights[tallest])
        path += f"M{left:g} {foot:g}V{top:g}H{right:g}V{foot:g}"
    return path


def _line_path(xs: Numbers, ys: Numbers) -> str:
    """A long line is cut into stretches. Each keeps four points: its ends, its lowest and its highest."""
    if len(xs) > MAX_POINTS:
        extremes = []
        for stretch in np.array_split(np.arange(len(xs)), MAX_POINTS // 4):
            extremes += [
                stretch[0],
                stretch[-1],
                stretch[ys[stretch].argmin()],
                stretch[ys[stretch].argmax()],
            ]
        kept = np.unique(extremes)
        xs, ys = xs[kept], ys[kept]
    points = _format_points(xs, ys)
    if len(points) == 1:
        return f"M{points[0]}{_DOT}"
    return "M" + "L".join(points)


def _dots_path(xs: Numbers, ys: Numbers) -> str:
    """Keep one dot in each square of a grid, and coarsen the grid until few enough dots are left.

    Unlike a random sample, this never loses an outlier.
    """
    for grid_size in _GRID_SIZES:
        columns = np.round(xs * grid_size / 100)
        rows = np.round(ys * grid_size / 100)
        _, kept = np.unique(columns * (grid_size + 1) + rows, return_index=True)
        kept.sort()
        xs, ys = xs[kept], ys[kept]
        if len(kept) <= MAX_POINTS:
            break
    return "".join(f"M{point}{_DOT}" for point in _format_points(xs, ys))


def _format_points(xs: Numbers, ys: Numbers) -> list[str]:
    return [f"{x:g} {y:g}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]


# Scales and ticks


def _fit_scale(axis: Axis, values: Numbers) -> AxisScale:
    """Return a scale that holds the axis's own ends and all `values`, of which there is at least one."""
    fixed_ends = [end for end in (axis.start, axis.end) if end is not None and abs(end) < _MAX_MAGNITUDE]
    has_float_end = any(isinstance(end, float) for end in fixed_ends)
    whole_ticks = np.issubdtype(values.dtype, np.integer) and not has_float_end

    extremes = [float(value) for value in (*fixed_ends, values.min(), values.max())]
    low, high = min(extremes), max(extremes)
    logarithmic = axis.logarithmic and low > _MIN_MAGNITUDE
    if high - low <= max(_MIN_RELATIVE_RANGE * abs(high), _MIN_MAGNITUDE):
        low, high = _widen_range(low, high, logarithmic, whole_ticks)

    # An end that comes from the data moves outwards to a round number.
    step = _round_step(high - low, whole_ticks)
    if low not in fixed_ends:
        low = 10.0 ** floor(log10(low)) if logarithmic else floor(_in_steps(low, step)) * step
    if high not in fixed_ends:
        high = 10.0 ** ceil(log10(high)) if logarithmic else ceil(_in_steps(high, step)) * step
    if logarithmic:
        step = _round_step(high - low, whole_ticks)

    is_reversed = len(fixed_ends) == 2 and fixed_ends[0] > fixed_ends[1]
    start, end = (high, low) if is_reversed else (low, high)
    return AxisScale(axis.title, start, end, logarithmic, step)


def _widen_range(low: float, high: float, logarithmic: bool, whole_ticks: bool) -> tuple[float, float]:
    """Make room around a range that is a single value. A range that starts at 0 still does."""
    if logarithmic:
        return low / 10, high * 10
    room = 1 if whole_ticks or abs(high) < _MIN_MAGNITUDE else abs(high) / 2
    if low == 0:
        return 0, high + room
    return low - room, high + room


def _round_step(span: float, whole_ticks: bool) -> float:
    """Return the smallest step of 1, 2 or 5 times a power of ten that cuts `span` into few enough parts."""
    power = 10.0 ** floor(log10(span / _MAX_TICK_STEPS))
    candidates = [factor * power for factor in (1, 2, 5, 10)]
    step = min(step for step in candidates if _in_steps(span, step) <= _MAX_TICK_STEPS)
    return max(step, 1) if whole_ticks else step


def _in_steps(value: float, step: float) -> float:
    """Divide, and round off the error of floats, so that 0.3 is exactly 3 steps of 0.1."""
    return round(value / step, 6)


def _tick_label(value: float, step: float) -> str:
    """Format a value with just enough digits to tell it from a tick that is one step away."""
    if value == 0:
        return "0"
    step_exponent = floor(log10(step))
    if not _MIN_PLAIN_TICK <= max(abs(value), step) < _MAX_PLAIN_TICK:
        decimals = floor(log10(abs(value))) - step_exponent
        mantissa, exponent = f"{value:.{decimals}e}".split("e")
        return f"{mantissa}e{int(exponent)}"
    if step >= _MIN_ABBREVIATED_STEP:
        return f"{value / 1e6:g}M" if abs(value) >= 1e6 else f"{value / 1e3:g}k"
    return f"{value:,.{max(0, -step_exponent)}f}"


def _longest_label(scale: AxisScale | None) -> int:
    return max(len(tick.label) for tick in scale.ticks()) if scale else 0
