"""Metrics of predicted numbers. With several columns, the value is the mean of theirs."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gissa.halves import Halves
from gissa.intervals import Interval
from gissa.predictions.metrics import noise, residuals
from gissa.predictions.metrics.base import Definition, Measure, Question, error_metric
from gissa.predictions.metrics.matrices import ANY_NUMBER, Domain, MatrixMeasure, MatrixMetric, select, worst
from gissa.predictions.metrics.noise import Floats, Places
from gissa.predictions.submission import MatchedPredictions
from gissa.predictions.tables import Rows
from gissa.views import View

_ABOVE_MINUS_ONE = Domain("a number above -1", lambda numbers: ANY_NUMBER.holds(numbers) & (numbers > -1))
_NOT_ZERO = Domain(
    "a number other than 0, as MAPE divides by it",
    lambda numbers: ANY_NUMBER.holds(numbers) & (np.abs(numbers) >= np.finfo(float).eps),
)
_RANK_LEVERAGE = 1.5  # a row at a random rank costs a correlation up to this many rows' worth


class LossFormula(NamedTuple):
    measure: type["MeanLoss"]
    loss: Callable[[Floats, Floats], Floats]  # of each cell, from the expected and the given
    key_domain: Domain = ANY_NUMBER
    given_domain: Domain = ANY_NUMBER
    needs_spread: bool = False
    power: int = 2  # of the error, by which its loss grows


class Quantities(MatrixMetric):
    def __init__(self, definition: Definition, question: Question) -> None:
        self.formula: LossFormula = definition.formula
        self.key_domain, self.given_domain = self.formula.key_domain, self.formula.given_domain
        super().__init__(definition, question)

    def undefined(self, rows: Rows) -> str:
        constant = self.formula.needs_spread and not np.ptp(select(self.truth, rows), axis=0).all()
        return "all have the same answer" if constant else ""

    def measure(self, submission: MatchedPredictions, answers: Floats, rows: Rows) -> Measure:
        return self.formula.measure(self, submission, answers, rows)


class MeanLoss(MatrixMeasure):
    formula: LossFormula
    is_mean_of_rows = True

    @cached_property
    def losses(self) -> Floats:
        return self.formula.loss(self.expected, self.given)

    def score(self, kept: Places) -> float:
        return float(self.losses[kept].mean())

    def noise(self) -> Interval | None:
        return noise.of_mean_loss(self.losses.mean(axis=1), self.formula.power)

    def on_halves(self, halves: Halves) -> Floats:
        return halves.means(self.losses.mean(axis=1))

    def _worst_rows(self) -> list[residuals.WorstRow]:
        cells = [divmod(place, self.losses.shape[1]) for place in worst(self.losses.ravel())]
        return residuals.rows_at(cells, self)

    def views(self) -> list[View]:
        return residuals.views(self, self._worst_rows())

    def details(self) -> list[View]:
        return residuals.charts(self)

    def json_fields(self) -> dict[str, Any]:
        return {"residuals": residuals.summaries(self), "worst": self._worst_rows()}


class RootMeanLoss(MeanLoss):
    def score(self, kept: Places) -> float:
        return float(np.sqrt(self.losses[kept].mean(axis=0)).mean())

    def noise(self) -> Interval | None:
        roots = np.sqrt(self.losses.mean(axis=0))
        weights = self.value / np.where(roots > 0, roots, 1)  # makes their mean the value squared
        squared = noise.of_mean_loss((self.losses * weights).mean(axis=1))
        return squared and (math.sqrt(squared[0]), math.sqrt(squared[1]))

    def on_halves(self, halves: Halves) -> Floats:
        roots = np.sqrt([halves.means(column) for column in self.losses.T])
        return np.asarray(roots.mean(axis=0))


class Explained(MeanLoss):
    """The share of the loss of guessing the mean that is saved."""

    def score(self, kept: Places) -> float:
        return 1 - float((self.losses[kept].mean(axis=0) / self.expected[kept].var(axis=0)).mean())

    def noise(self) -> Interval | None:
        variances, of_mean = self.expected.var(axis=0), np.square(self.expected - self.expected.mean(axis=0))
        return noise.one_minus_ratio(*((each / variances).mean(axis=1) for each in (self.losses, of_mean)))

    def on_halves(self, halves: Halves) -> Floats:
        """Every half is measured against the variance of all rows, which keeps R² a mean of row losses."""
        return 1 - halves.means((self.losses / self.expected.var(axis=0)).mean(axis=1))


class RankCorrelation(MeanLoss):
    is_mean_of_rows = False

    def score(self, kept: Places) -> float:
        """A constant guess has none, where scipy would give NaN."""
        from scipy.stats import spearmanr

        expected, given = self.expected[kept].T, self.given[kept].T
        if not np.ptp(expected, axis=1).all():
            return math.nan
        pairs = zip(expected, given, strict=True)
        return float(np.mean([spearmanr(a, b).statistic if np.ptp(b) else 0 for a, b in pairs]))

    def noise(self) -> Interval | None:
        count = len(self.rows)
        return noise.of_statistic(self.score, self.value, count, (-1, 1), _RANK_LEVERAGE / count, count)

    def on_halves(self, halves: Halves) -> Floats:
        return halves.values(self.score, len(self.rows))


def _absolute(expected: Floats, given: Floats) -> Floats:
    return np.abs(given - expected)


def _squared(expected: Floats, given: Floats) -> Floats:
    return np.square(given - expected)


def _squared_log(expected: Floats, given: Floats) -> Floats:
    return _squared(np.log1p(expected), np.log1p(given))


def _relative(expected: Floats, given: Floats) -> Floats:
    return np.abs((given - expected) / expected)


def _rank_distance(expected: Floats, given: Floats) -> Floats:
    from scipy.stats import rankdata

    return _absolute(rankdata(expected, axis=0), rankdata(given, axis=0))


METRICS = {
    "mae": error_metric("MAE", Quantities, LossFormula(MeanLoss, _absolute, power=1)),
    "mse": error_metric("MSE", Quantities, LossFormula(MeanLoss, _squared)),
    "rmse": error_metric("RMSE", Quantities, LossFormula(RootMeanLoss, _squared)),
    "rmsle": error_metric(
        "RMSLE", Quantities, LossFormula(RootMeanLoss, _squared_log, _ABOVE_MINUS_ONE, _ABOVE_MINUS_ONE)
    ),
    "mape": error_metric("MAPE", Quantities, LossFormula(MeanLoss, _relative, _NOT_ZERO, power=1)),
    "r2": Definition("R²", Quantities, LossFormula(Explained, _squared, needs_spread=True), low=-math.inf),
    "spearman": Definition(
        "Spearman", Quantities, LossFormula(RankCorrelation, _rank_distance, needs_spread=True), low=-1
    ),
}
