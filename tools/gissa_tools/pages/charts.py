"""The geometry of a chart, in percent of its frame. So it fits any width, and its text keeps its size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    start: float  # at the left, or the bottom
    end: float
    logarithmic: bool = False

    def place(self, value: float) -> float:
        start, end = self.start, self.end
        if self.logarithmic:
            start, end, value = log10(start), log10(end), log10(value)
        return round(100 * (value - start) / (end - start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        low, high = sorted((self.start, self.end))
        if self.logarithmic:
            values = [10**power for power in range(floor(log10(high)) + 1)]
        else:
            step = _step(high - low)
            values = list(range(ceil(low / step) * step, floor(high) + 1, step))
        return [(self.place(value), f"{value:,}") for value in values]


def _step(span: float) -> int:
    """The least round whole number that cuts `span` into five parts at most."""
    steps: Iterable[int] = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return next(step for step in steps if span <= 5 * step)


def count_axis(title: str, most: int) -> Axis:
    """From 0 to a round number that holds `most`."""
    return Axis(title, 0, ceil(max(most, 1) / _step(most)) * _step(most))


@dataclass(frozen=True)
class Frame:
    x: Axis
    y: Axis

    def _at(self, point: Point) -> str:
        return f"{self.x.place(point[0]):g} {100 - self.y.place(point[1]):g}"

    def line(self, points: Iterable[Point]) -> str:
        return "M" + "L".join(map(self._at, points))

    def dots(self, points: Iterable[Point]) -> str:
        """Strokes of almost no length, whose round caps stay round however the frame is stretched."""
        return "".join(f"M{place}h.01" for place in dict.fromkeys(map(self._at, points)))

    def bars(self, edges: Sequence[float], heights: Sequence[float]) -> str:
        """With a gap between them. One that would be too low to see is drawn a little higher."""
        lefts = list(map(self.x.place, edges))
        return "".join(
            f"M{left + 0.1:g} 100V{100 - max(0.7, self.y.place(height)):g}H{right - 0.1:g}V100"
            for left, right, height in zip(lefts[:-1], lefts[1:], heights, strict=True)
            if height
        )


@dataclass(frozen=True)
class Chart:
    frame: Frame
    paths: dict[str, str]  # by CSS class, the lowest first
    right: Axis | None = None
