"""How predicted numbers miss, as views and as JSON. A residual is the given number minus the expected."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from gissa.predictions.metrics.matrices import MatrixMeasure
from gissa.predictions.metrics.noise import Floats
from gissa.predictions.points import figure, figures_with_error, without_spare_zeros
from gissa.views import Axis, Bars, Chart, Dots, Line, Section, Table, View

_PERCENTILES = (5, 50, 95)
_LEAST_SHARE, _LEAST_SPAN = 0.01, 1e-6  # a histogram of residuals that are all alike still needs a width
_MOST_CHARTED_COLUMNS, _BINS = 4, 30
_CHARTED_PERCENTILES = (0.5, 99.5)  # so that one wild row does not squeeze the rest into a single bar


class Residuals(Struct, frozen=True):
    column: str
    mean: float
    least: float
    percentile_5: float
    median: float
    percentile_95: float
    most: float


class WorstRow(Struct, frozen=True):
    id: str
    line: int
    column: str
    expected: float
    predicted: float


def summaries(measure: MatrixMeasure) -> list[Residuals]:
    found = []
    for wanted, column in zip(
        measure.metric.wanted, np.sort((measure.given - measure.expected).T), strict=True
    ):
        ordered = [float(column[round((len(column) - 1) * share / 100)]) for share in (0, *_PERCENTILES, 100)]
        found.append(Residuals(wanted.heading, float(column.mean()), *ordered))
    return found


def rows_at(cells: Sequence[tuple[int, int]], measure: MatrixMeasure) -> list[WorstRow]:
    """Each cell is a row and a column of its matrices."""
    columns, expected, given = measure.metric.wanted, measure.expected, measure.given
    located = measure.locate(row for row, _ in cells)
    return [
        WorstRow(name, line, columns[cell[1]].heading, float(expected[cell]), float(given[cell]))
        for cell, (name, line) in zip(cells, located, strict=True)
    ]


def worst_rows(title: str, rows: Sequence[WorstRow]) -> list[View]:
    if not rows:
        return []
    figures = [figures_with_error(row.expected, row.predicted) for row in rows]
    columns = [without_spare_zeros(column) for column in zip(*figures, strict=True)]
    cells = [(row.id, row.line, row.column, *numbers) for row, *numbers in zip(rows, *columns, strict=True)]
    header = ["Id", "Line", "Column", "Expected", "Given", "Error"]
    table = Table(header, cells, "<><", minor=["Line", "Column"])
    return [Section(title, [table], "The error is the given number minus the expected.")]


def views(measure: MatrixMeasure, worst: Sequence[WorstRow]) -> list[View]:
    rows = [
        [of.column, *map(figure, (of.mean, of.least, of.percentile_5, of.median, of.percentile_95, of.most))]
        for of in summaries(measure)
    ]
    table = Table(["Column", "Mean", "Least", "5%", "Median", "95%", "Most"], rows, minor=["Least", "Most"])
    caption = "A mean far from 0 says that the predictions lean one way."
    spread = Section("Residuals, given minus expected", [table], caption)
    return [spread, *worst_rows("The worst rows", worst)]


def _histogram(residuals: Floats) -> Section:
    low, high = np.percentile(residuals, _CHARTED_PERCENTILES, method="nearest")
    margin = max(high - low, _LEAST_SHARE * abs(high), _LEAST_SPAN) / _BINS
    heights, edges = np.histogram(
        residuals.clip(low, high), np.linspace(low - margin, high + margin, _BINS + 1)
    )
    bars = Bars(edges.tolist(), heights.tolist())
    chart = Chart("A histogram of the residuals", Axis("Given minus expected"), Axis("Rows", 0), [bars])
    return Section("How large the residuals are", [chart], "The outer bars also hold all rows beyond them.")


def _scatter(expected: Floats, residuals: Floats) -> Section:
    """The chart gets every row, since the renderer thins dots only where they crowd."""
    dots = Dots(np.column_stack([expected, residuals]))
    zero = Line([(float(expected.min()), 0), (float(expected.max()), 0)], guide=True)
    x, y = Axis("Expected"), Axis("Given minus expected")
    chart = Chart("Residuals against the expected answers", x, y, [dots, zero])
    caption = (
        "A slope says that the predictions keep too near the middle; a funnel, that errors grow with size."
    )
    return Section("Where they fall", [chart], caption)


def charts(measure: MatrixMeasure) -> list[View]:
    charted, residuals = measure.metric.wanted[:_MOST_CHARTED_COLUMNS], measure.given - measure.expected
    return [
        Section(f"Residuals of {wanted.heading}", [_histogram(misses), _scatter(answers, misses)])
        for wanted, answers, misses in zip(charted, measure.expected.T, residuals.T, strict=False)
    ]
