"""Metrics of predicted numbers, such as RMSE, and the views of their residuals.

A metric is a loss for each cell and a summary of those losses. With several answer columns, the value is the
mean of the columns' values. A residual is the predicted number minus the expected one.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from gissa.halves import Floats, Halves
from gissa.intervals import Interval
from gissa.predictions.matching import MatchedTable
from gissa.predictions.metrics.base import Evaluation, MetricDefinition, NumberFormula, SubtaskKey
from gissa.predictions.metrics.matrices import (
    ANY_NUMBER,
    Domain,
    MatrixEvaluation,
    MatrixMetric,
    take_rows,
    worst_places,
)
from gissa.predictions.metrics.uncertainty import Selection, explained_share_interval, mean_loss_interval
from gissa.predictions.points import format_value, format_with_error, without_spare_zeros
from gissa.predictions.tables import Rows
from gissa.views import Axis, Bars, Chart, Dots, Line, Section, Table, View

_RANK_LEVERAGE = 1.5  # A row at a random rank costs a correlation up to this many rows' worth.
_LISTED_PERCENTILES = (0, 5, 50, 95, 100)
_CHARTED_PERCENTILES = (0.5, 99.5)  # One wild row must not squeeze all the others into a single bar.
_MAX_CHARTED_COLUMNS = 4
_BINS = 30
# A histogram of residuals that are all alike still needs a width.
_MIN_RELATIVE_WIDTH = 0.01
_MIN_WIDTH = 1e-6

_ABOVE_MINUS_ONE = Domain("a number above -1", lambda numbers: ANY_NUMBER.contains(numbers) & (numbers > -1))
_NOT_ZERO = Domain(
    "a number other than 0, as MAPE divides by it",
    lambda numbers: ANY_NUMBER.contains(numbers) & (np.abs(numbers) >= np.finfo(float).eps),
)


class _Loss(NamedTuple):
    of_cells: Callable[[Floats, Floats], Floats]  # This takes the expected and the predicted matrix.
    power: int  # The loss grows as this power of the error.
    key_domain: Domain = ANY_NUMBER
    prediction_domain: Domain = ANY_NUMBER


def _squared_log_error(expected: Floats, predicted: Floats) -> Floats:
    return np.asarray(np.square(np.log1p(predicted) - np.log1p(expected)))


def _rank_distance(expected: Floats, predicted: Floats) -> Floats:
    from scipy.stats import rankdata

    return np.asarray(np.abs(rankdata(predicted, axis=0) - rankdata(expected, axis=0)))


_LOSSES = {
    "absolute": _Loss(lambda expected, predicted: np.abs(predicted - expected), 1),
    "squared": _Loss(lambda expected, predicted: np.square(predicted - expected), 2),
    "squared log": _Loss(_squared_log_error, 2, _ABOVE_MINUS_ONE, _ABOVE_MINUS_ONE),
    "relative": _Loss(lambda expected, predicted: np.abs((predicted - expected) / expected), 1, _NOT_ZERO),
    "rank": _Loss(_rank_distance, 1),
}


class NumberMetric(MatrixMetric):
    def __init__(self, definition: MetricDefinition, subtask_key: SubtaskKey) -> None:
        formula: NumberFormula = definition.formula
        self.loss = _LOSSES[formula.loss]
        self._evaluation_type = _SUMMARIES[formula.summary]
        self.key_domain = self.loss.key_domain
        self.prediction_domain = self.loss.prediction_domain
        super().__init__(definition, subtask_key)

    def why_undefined(self, rows: Rows) -> str:
        if (
            self._evaluation_type.needs_varied_answers
            and not np.ptp(take_rows(self.expected, rows), axis=0).all()
        ):
            return "all have the same answer"
        return ""

    def evaluate(self, table: MatchedTable, predictions: Floats, rows: Rows) -> Evaluation:
        return self._evaluation_type(self, table, predictions, rows)


class ResidualSummary(Struct, frozen=True):
    column: str
    mean: float
    least: float
    percentile_5: float
    median: float
    percentile_95: float
    most: float


class WorstCell(Struct, frozen=True):
    id: str
    line: int
    column: str
    expected: float
    predicted: float


class MeanLoss(MatrixEvaluation):
    """The mean of the losses. The other summaries share its views."""

    metric: NumberMetric
    is_mean_of_rows = True
    needs_varied_answers = False

    @cached_property
    def losses(self) -> Floats:
        return self.metric.loss.of_cells(self.expected, self.predicted)

    def value_on(self, selection: Selection) -> float:
        return float(self.losses[selection].mean())

    def _compute_interval(self) -> Interval | None:
        return mean_loss_interval(self.losses.mean(axis=1), self.metric.loss.power)

    def on_halves(self, halves: Halves) -> Floats:
        return halves.means(self.losses.mean(axis=1))

    def _residual_summaries(self) -> list[ResidualSummary]:
        summaries = []
        sorted_residuals = np.sort((self.predicted - self.expected).T)
        for heading, residuals in zip(self.metric.headings, sorted_residuals, strict=True):
            places = [round((len(residuals) - 1) * percent / 100) for percent in _LISTED_PERCENTILES]
            summaries.append(ResidualSummary(heading, float(residuals.mean()), *residuals[places].tolist()))
        return summaries

    def _worst_cells(self) -> list[WorstCell]:
        headings = self.metric.headings
        cells = [divmod(place, len(headings)) for place in worst_places(self.losses.ravel())]
        located = self.ids_and_lines(row for row, _ in cells)
        return [
            WorstCell(
                name,
                line,
                headings[column],
                float(self.expected[row, column]),
                float(self.predicted[row, column]),
            )
            for (row, column), (name, line) in zip(cells, located, strict=True)
        ]

    def json_fields(self) -> dict[str, Any]:
        return {"residuals": self._residual_summaries(), "worst": self._worst_cells()}

    def views(self) -> Iterator[View]:
        yield _residuals_section(self._residual_summaries())
        if worst := self._worst_cells():
            yield _worst_cells_section(worst)

    def details(self) -> Iterator[View]:
        for column, heading in enumerate(self.metric.headings[:_MAX_CHARTED_COLUMNS]):
            expected = self.expected[:, column]
            residuals = self.predicted[:, column] - expected
            yield Section(f"Residuals of {heading}", [_histogram(residuals), _scatter(expected, residuals)])


class RootMeanLoss(MeanLoss):
    def value_on(self, selection: Selection) -> float:
        return float(np.sqrt(self.losses[selection].mean(axis=0)).mean())

    def _compute_interval(self) -> Interval | None:
        roots = np.sqrt(self.losses.mean(axis=0))
        weights = self.value / np.where(roots > 0, roots, 1)  # These make the mean loss the value squared.
        squared = mean_loss_interval((self.losses * weights).mean(axis=1))
        if squared is None:
            return None
        low, high = squared
        return math.sqrt(low), math.sqrt(high)

    def on_halves(self, halves: Halves) -> Floats:
        roots = np.sqrt([halves.means(column) for column in self.losses.T])
        return np.asarray(roots.mean(axis=0))


class ExplainedShare(MeanLoss):
    """R², which is the share of the loss that is saved compared with always guessing the mean."""

    needs_varied_answers = True

    def value_on(self, selection: Selection) -> float:
        return 1 - float((self.losses[selection].mean(axis=0) / self.expected[selection].var(axis=0)).mean())

    def _compute_interval(self) -> Interval | None:
        variances = self.expected.var(axis=0)
        losses_of_mean = np.square(self.expected - self.expected.mean(axis=0))
        return explained_share_interval(
            (self.losses / variances).mean(axis=1), (losses_of_mean / variances).mean(axis=1)
        )

    def on_halves(self, halves: Halves) -> Floats:
        """Every half is measured against the variance of all rows, which keeps R² a mean of row losses."""
        return 1 - halves.means((self.losses / self.expected.var(axis=0)).mean(axis=1))


class RankCorrelation(MeanLoss):
    """Spearman's correlation. The losses serve only to find the worst rows."""

    is_mean_of_rows = False
    needs_varied_answers = True

    def value_on(self, selection: Selection) -> float:
        """A constant prediction gets 0, where scipy would give NaN."""
        from scipy.stats import spearmanr

        if not np.ptp(self.expected[selection], axis=0).all():
            return math.nan
        columns = zip(self.expected[selection].T, self.predicted[selection].T, strict=True)
        correlations = [
            spearmanr(expected, predicted).statistic if np.ptp(predicted) else 0
            for expected, predicted in columns
        ]
        return float(np.mean(correlations))

    def _compute_interval(self) -> Interval | None:
        return self.jackknife(_RANK_LEVERAGE / len(self.rows), len(self.rows))

    def on_halves(self, halves: Halves) -> Floats:
        return halves.values(self.value_on, len(self.rows))


_SUMMARIES = {
    "mean": MeanLoss,
    "root mean": RootMeanLoss,
    "explained": ExplainedShare,
    "correlation": RankCorrelation,
}


def _residuals_section(summaries: Sequence[ResidualSummary]) -> Section:
    rows = [[heading, *map(format_value, numbers)] for heading, *numbers in map(astuple, summaries)]
    table = Table(["Column", "Mean", "Least", "5%", "Median", "95%", "Most"], rows, minor=["Least", "Most"])
    caption = "A mean far from 0 says that the predictions lean one way."
    return Section("Residuals, given minus expected", [table], caption)


def _worst_cells_section(cells: Sequence[WorstCell]) -> Section:
    written = [format_with_error(cell.expected, cell.predicted) for cell in cells]
    columns = [without_spare_zeros(column) for column in zip(*written, strict=True)]
    rows = [
        (cell.id, cell.line, cell.column, *numbers) for cell, *numbers in zip(cells, *columns, strict=True)
    ]
    header = ["Id", "Line", "Column", "Expected", "Given", "Error"]
    table = Table(header, rows, "<><", minor=["Line", "Column"])
    return Section("The worst rows", [table], "The error is the given number minus the expected.")


def _histogram(residuals: Floats) -> Section:
    low, high = np.percentile(residuals, _CHARTED_PERCENTILES, method="nearest")
    margin = max(high - low, _MIN_RELATIVE_WIDTH * abs(high), _MIN_WIDTH) / _BINS
    edges = np.linspace(low - margin, high + margin, _BINS + 1)
    heights, _ = np.histogram(residuals.clip(low, high), edges)
    bars = Bars(edges.tolist(), heights.tolist())
    chart = Chart("A histogram of the residuals", Axis("Given minus expected"), Axis("Rows", 0), [bars])
    return Section("How large the residuals are", [chart], "The outer bars also hold all rows beyond them.")


def _scatter(expected: Floats, residuals: Floats) -> Section:
    """The chart gets every row, since the renderer thins dots only where they crowd."""
    dots = Dots(np.column_stack([expected, residuals]))
    zero = Line([(float(expected.min()), 0), (float(expected.max()), 0)], guide=True)
    axes = Axis("Expected"), Axis("Given minus expected")
    chart = Chart("Residuals against the expected answers", *axes, [dots, zero])
    caption = (
        "A slope says that the predictions keep too near the middle; a funnel, that errors grow with size."
    )
    return Section("Where they fall", [chart], caption)
