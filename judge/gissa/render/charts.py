"""The geometry of a chart, in percent of its frame. So it fits any width, and its text keeps its size."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gissa.render.tables import ruled, text_width
from gissa.views import Axis, Bars, Chart, Dots, Line

Values = NDArray[Any]

_MOST_STEPS = 5
_FINEST = 1e-9  # a range that is narrower than this share of its ends counts as one value
_SMALLEST, LARGEST = 1e-200, 1e200  # beyond these, the arithmetic could overflow
_PLAIN = 1e-4, 1e9  # ticks beyond these have an exponent
_SHORT_STEP = 20_000  # from this step on, ticks count in thousands or millions


def _step(span: float, whole: bool) -> float:
    """The least round number that cuts `span` into few enough parts."""
    power = 10.0 ** floor(log10(span / _MOST_STEPS))
    step = next(n * power for n in (1, 2, 5, 10) if round(span / (n * power), 6) <= _MOST_STEPS)
    return max(step, 1) if whole else step


def _label(value: float, step: float) -> str:
    """With the digits that tell it from a tick one step away."""
    if value and not _PLAIN[0] <= max(abs(value), step) < _PLAIN[1]:
        digits, _, exponent = f"{value:.{floor(log10(abs(value))) - floor(log10(step))}e}".partition("e")
        return f"{digits}e{int(exponent)}"
    if value and step >= _SHORT_STEP:
        return f"{value / 1e6:g}M" if abs(value) >= 1e6 else f"{value / 1e3:g}k"
    decimals = max(0, -floor(log10(step)))
    return f"{value:,.{decimals}f}" if value else "0"


@dataclass(frozen=True)
class Scale:
    title: str
    start: float
    end: float
    logarithmic: bool
    step: float  # between its ticks, unless they are powers of ten

    def place(self, values: Values) -> Values:
        """In percent of the way from the start to the end."""
        ends = np.array([self.start, self.end])
        if self.logarithmic:
            ends, values = np.log10(ends), np.log10(values)
        places: Values = np.round(100 * (values - ends[0]) / (ends[1] - ends[0]), 1)
        return places + 0.0  # no negative zero

    def ticks(self) -> list[tuple[float, str]]:
        """The place and the label of each."""
        low, high = sorted((self.start, self.end))
        powers = range(ceil(log10(low)), floor(log10(high)) + 1) if self.logarithmic else range(0)
        if len(powers) > 1:
            values = [10.0**power for power in powers[:: ceil((len(powers) - 1) / _MOST_STEPS)]]
            labels = [_label(value, value) for value in values]
        else:
            step = self.step
            values = [n * step for n in range(ceil(round(low / step, 6)), floor(round(high / step, 6)) + 1)]
            values = [value for value in values if value > 0 or not self.logarithmic]
            labels = [_label(value, step) for value in values]
        return list(zip(self.place(np.array(values)).tolist(), labels, strict=True))


def fitted(axis: Axis, values: Values) -> Scale:
    """`values` are finite, and there is at least one. Only an axis above 0 can be logarithmic."""
    start, end = (n if n is not None and abs(n) < LARGEST else None for n in (axis.start, axis.end))
    given = [n for n in (start, end) if n is not None]
    whole = values.dtype.kind in "iub" and not any(isinstance(n, float) for n in given)
    ends = [*map(float, given), float(values.min()), float(values.max())]
    low, high = min(ends), max(ends)
    logarithmic = axis.logarithmic and low > _SMALLEST
    if high - low <= max(_FINEST * abs(high), _SMALLEST):
        room = 1 if whole or abs(high) < _SMALLEST else abs(high) / 2
        low, high = (low / 10, high * 10) if logarithmic else (low - room if low else 0, high + room)

    step = _step(high - low, whole)
    if logarithmic:
        below, above = 10.0 ** floor(log10(low)), 10.0 ** ceil(log10(high))
    else:
        below, above = floor(round(low / step, 6)) * step, ceil(round(high / step, 6)) * step
    low, high = low if low in given else below, high if high in given else above
    step = _step(high - low, whole) if logarithmic else step
    falling = start is not None and end is not None and start > end
    return Scale(axis.title, high if falling else low, low if falling else high, logarithmic, step)


MOST_POINTS = 4000  # of a series
_MOST_BARS, _FEW_DOTS = 250, 50
_LEAST_BAR, _BAR_GAP = 0.7, 0.1
_TICK_GAP, _MARGIN = 0.7, 1.6  # in digits
_COLOURS = 5  # in style.css

Series = Bars | Dots | Line


@dataclass(frozen=True)
class Stroke:
    style: str  # its classes in style.css
    path: str  # the `d` of an SVG path
    label: str


@dataclass(frozen=True)
class Drawing:
    description: str
    square: bool
    x: Scale
    y: Scale
    right: Scale | None
    strokes: list[Stroke]

    def x_ticks(self) -> list[tuple[float, str, int]]:
        """Each with the width of chart that it needs. So a narrow one has fewer, and they never touch."""
        ticks = self.x.ticks()
        longest = max(text_width(label) for _, label in ticks)
        sides = [[label for _, label in scale.ticks()] if scale else [""] for scale in (self.y, self.right)]
        margins = sum(max(max(map(len, labels)) + _MARGIN, longest / 2) for labels in sides)
        crowding = max(
            ((text_width(first) + text_width(second)) / 2 + _TICK_GAP) * 100 / max(abs(b - a), 1)
            for (a, first), (b, second) in pairwise(ticks)
        )
        # Every tick needs the most room, every second one half as much, and every fourth is always shown.
        needs = [0, *(ruled(margins + crowding / stride) for stride in (1, 2, 1))]
        return [(place, label, needs[number % 4]) for number, (place, label) in enumerate(ticks)]


def _coordinates(series: Series) -> tuple[Values, Values]:
    """A bar is two points: the foot of its left edge, and the top of its right one."""
    if isinstance(series, Bars):
        edges, heights = np.asarray(series.edges), np.asarray(series.heights)
        return np.stack([edges[:-1], edges[1:]], 1), np.stack([np.zeros_like(heights), heights], 1)
    if isinstance(series.points, np.ndarray):
        return series.points[:, :1], series.points[:, 1:]
    xs, ys = (np.array([point[side] for point in series.points]) for side in (0, 1))
    return xs[:, None], ys[:, None]


def _finite(series: Series) -> tuple[Values, Values]:
    xs, ys = (v if v.dtype.kind in "iu" else v.astype(float) for v in _coordinates(series))
    kept = ((np.abs(xs) < LARGEST) & (np.abs(ys) < LARGEST)).all(axis=1)
    return xs[kept].ravel(), ys[kept].ravel()


def _dots(xs: Values, ys: Values) -> str:
    """One for each square of a grid, coarse enough that they are not too many. So no outlier is lost."""
    for squares in (1000, 250, 125, 90, int(MOST_POINTS**0.5) - 1):
        columns, rows = (np.round(places * squares / 100) for places in (xs, ys))
        _, kept = np.unique(columns * (squares + 1) + rows, return_index=True)
        kept.sort()
        xs, ys = xs[kept], ys[kept]
        if len(kept) <= MOST_POINTS:
            break
    # Strokes of almost no length, whose round caps stay round however the frame is stretched.
    return "".join(f"M{x:g} {y:g}h.01" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))


def _line(xs: Values, ys: Values) -> str:
    if len(xs) > MOST_POINTS:  # the ends, the peak and the trough of each stretch
        stretches = np.array_split(np.arange(len(xs)), MOST_POINTS // 4)
        kept = np.unique([(s[0], s[ys[s].argmin()], s[ys[s].argmax()], s[-1]) for s in stretches])
        xs, ys = xs[kept], ys[kept]
    points = [f"{x:g} {y:g}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
    return "M" + "L".join(points) + ("h.01" if len(points) == 1 else "")


def _bars(xs: Values, ys: Values, heights: Values) -> str:
    """Very many are merged, each run of them into its tallest. No bar is too low to see."""
    path = ""
    for part in np.array_split(np.arange(len(heights)), min(len(heights), _MOST_BARS)):
        if height := heights[tallest := part[np.abs(heights[part]).argmax()]]:
            (foot, top), left, right = (
                ys[2 * tallest : 2 * tallest + 2],
                xs[2 * part[0]],
                xs[2 * part[-1] + 1],
            )
            top = top if abs(top - foot) > _LEAST_BAR else foot - _LEAST_BAR * np.sign(height)
            path += f"M{left + _BAR_GAP:g} {foot:g}V{top:g}H{right - _BAR_GAP:g}V{foot:g}"
    return path


def _styles(all_series: list[Series]) -> list[str]:
    """Series with a label get a colour each."""
    styles, labelled = [], 0
    for series in all_series:
        style = type(series).__name__.lower()
        if isinstance(series, Line) and series.guide:
            style += " guide"
        elif series.label:
            style, labelled = f"{style} colour-{labelled % _COLOURS}", labelled + 1
        few = isinstance(series, Dots) and len(series.points) <= _FEW_DOTS
        styles.append(f"{style} few" if few else style)
    return styles


def draw(chart: Chart) -> Drawing | None:
    """None if it has nothing to show."""
    data = [(series, *found) for series in chart.series if len((found := _finite(series))[0])]
    if all((isinstance(s, Line) and s.guide) or (isinstance(s, Bars) and not ys.any()) for s, _, ys in data):
        return None
    own = [series.axis if isinstance(series, Line) else None for series, _, _ in data]
    x = fitted(chart.x, np.concatenate([xs for _, xs, _ in data]))
    at_left = [ys for (_, _, ys), axis in zip(data, own, strict=True) if not axis]
    at_right = [ys for (_, _, ys), axis in zip(data, own, strict=True) if axis]
    right = fitted(next(filter(None, own)), np.concatenate(at_right)) if at_right else None
    y = fitted(chart.y, np.concatenate(at_left or at_right))

    strokes = []
    for (series, xs, ys), axis, style in zip(data, own, _styles([s for s, _, _ in data]), strict=True):
        across, down = x.place(xs), 100 - (right if right and axis else y).place(ys)
        if isinstance(series, Bars):
            path = _bars(across, down, ys[1::2])
        else:
            path = _line(across, down) if isinstance(series, Line) else _dots(across, down)
        strokes.append(Stroke(style, path, series.label))
    return Drawing(chart.description, chart.square, x, y, right, strokes)
