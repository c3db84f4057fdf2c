"""Metrics of predicted probabilities, and their ROC curves.

The key has one column of classes, or a column of 0 and 1 for each class. A submission has a column for each
class or, if there are two classes, for the positive one alone. ROC AUC and average precision use only the
order of the rows, so they take any scores, such as logits. Log loss needs true probabilities.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gissa.halves import Floats, Halves
from gissa.intervals import Interval
from gissa.predictions.cells import is_number, quote
from gissa.predictions.classes import distinct_cells, match_classes, places_by_row
from gissa.predictions.matching import ExpectedColumn, FileFault, MatchedTable
from gissa.predictions.metrics.base import MAX_WORST_ROWS, Evaluation, SubtaskKey, call_scikit_learn
from gissa.predictions.metrics.matrices import (
    FLAG,
    PROBABILITY,
    MatrixEvaluation,
    MatrixMetric,
    read_matrix,
    take_rows,
    worst_places,
)
from gissa.predictions.metrics.uncertainty import Selection, mean_loss_interval
from gissa.predictions.tables import MAX_CELLS, Rows
from gissa.views import Axis, Chart, Line, Section, Table, View, list_names

_ROUNDING_PER_CLASS = 5e-5  # The rounding error of a probability with four decimals.
_MAX_CURVE_POINTS = 200
_MAX_CHARTS = 6
_LISTED_FALSE_RATES = (0.01, 0.05, 0.1, 0.25, 0.5)


class ClassScoreMetric(MatrixMetric):
    """A metric that judges how well scores rank the members of each class above the other rows."""

    accepted_settings = ("classes", "positive")
    key_domain = FLAG
    labels: list[str]  # The class of each column of `expected`. Of two classes, only the positive has one.

    def _read_key(self, subtask_key: SubtaskKey) -> tuple[Floats, list[ExpectedColumn]]:
        columns = subtask_key.answer_columns()
        if len(columns) > 1:
            self.labels = [column.heading for column in columns]
            return super()._read_key(subtask_key)
        (column,) = columns
        self.classes = classes = subtask_key.classes(column)
        if len(classes) == 1:
            raise self.location.error(
                "metric", f"it is undefined, since all rows are of the class {classes[0]}"
            )
        if len(classes) * len(column) > MAX_CELLS:
            raise self.location.error("metric", f"it cannot take a key of {len(classes):,} classes")
        if len(classes) == 2:
            positive = self._positive_class(subtask_key)
            scored_places = [positive]
            pair = (classes[1 - positive].label, classes[positive].label)
            expected_columns = [ExpectedColumn(column.heading, is_number, class_pair=pair)]
        else:
            scored_places = list(range(len(classes)))
            expected_columns = [ExpectedColumn(class_.label, is_number) for class_ in classes]
        self.labels = [classes[place].label for place in scored_places]
        places = np.asarray(places_by_row(column, match_classes(distinct_cells(column, self.rows), classes)))
        return (places[:, None] == np.array(scored_places)).astype(float), expected_columns

    def _positive_class(self, subtask_key: SubtaskKey) -> int:
        """As in scikit-learn, the default is the later class, except that average precision needs a 1."""
        if self.definition.name == "average_precision" or subtask_key.settings.positive is not None:
            return subtask_key.positive_class(self.classes)
        later_place = 1
        if all(is_number(class_.label) for class_ in self.classes):
            return later_place
        return subtask_key.positive_class(self.classes, default=later_place)

    @property
    def class_pair(self) -> tuple[str, ...]:
        """The negative and the positive class, if the key has one column with two classes."""
        return self.expected_columns[0].class_pair

    def why_undefined(self, rows: Rows) -> str:
        shares = take_rows(self.expected, rows).mean(axis=0)
        for label, share in zip(self.labels, shares, strict=True):
            if share in (0, 1):
                return f"{'all are' if share else 'none is'} of the class {quote(label)}"
        return ""

    def read(self, table: MatchedTable, rows: Rows) -> Floats:
        """If a submission has a column for both of two classes, the positive one's comes last."""
        return read_matrix(table, self._submitted_headings(table), rows, self.prediction_domain)

    def _submitted_headings(self, table: MatchedTable) -> Sequence[str]:
        return self.headings if self.headings[0] in table.answers else self.class_pair

    def evaluate(self, table: MatchedTable, predictions: Floats, rows: Rows) -> Evaluation:
        has_both_classes = self.class_pair and predictions.shape[1] == 2
        if has_both_classes and not PROBABILITY.contains(take_rows(predictions, rows)).all():
            # Of two logits, only their difference tells how likely the positive class is.
            predictions = np.diff(predictions)
        return ClassScoreEvaluation(self, table, predictions, rows)


class LogLossMetric(ClassScoreMetric):
    """The classes exclude each other, so a row's probabilities must add up to 1."""

    prediction_domain = PROBABILITY

    def why_undefined(self, rows: Rows) -> str:
        are_exclusive = len(self.labels) == 1 or (take_rows(self.expected, rows).sum(axis=1) == 1).all()
        return "" if are_exclusive else "some are not of exactly one class"

    def read(self, table: MatchedTable, rows: Rows) -> Floats:
        predicted = super().read(table, rows)
        if predicted.shape[1] == 1:
            return np.hstack([1 - predicted, predicted])
        if table.faults:
            return predicted
        own_rows = np.asarray(rows, np.intp)
        tolerance = _ROUNDING_PER_CLASS * len(table.csv.columns)
        sums = predicted[own_rows].sum(axis=1)
        # If further columns make up the rest, they belong to classes that the key happens to lack.
        sums[np.abs(sums + _sums_of_further_columns(table, rows) - 1) <= tolerance] = 1
        zero_lines = table.lines(own_rows[sums == 0].tolist())
        table.faults += [FileFault("number", line, "all the probabilities are 0") for line in zero_lines]
        # Without this division, scikit-learn would give a row of ones no loss at all.
        is_uneven = (np.abs(sums - 1) > tolerance) & (sums > 0)
        if is_uneven.any():
            predicted[own_rows[is_uneven]] /= sums[is_uneven, None]
            table.notes.append("Rows whose probabilities do not add up to 1 were divided by their sums.")
        return predicted

    def evaluate(self, table: MatchedTable, predictions: Floats, rows: Rows) -> Evaluation:
        return LogLoss(self, table, predictions, rows)


def _sums_of_further_columns(table: MatchedTable, rows: Rows) -> Floats:
    """Add up, for each row, the columns of probabilities that are not graded."""
    sums = np.zeros(len(table.csv))
    for column in table.columns_other_than(*table.id_columns, *table.answers.values()):
        numbers = np.asarray(column.numbers)
        if PROBABILITY.contains(numbers).all():
            sums += numbers
    return take_rows(take_rows(sums, table.order), rows)


class ConfidentMistake(Struct, frozen=True):
    id: str
    line: int
    column: str
    expected: float  # This is 1 if the row is of the scored class, and otherwise 0.
    predicted: float
    expected_class: str
    scored_class: str


class RocPoint(NamedTuple):
    """What would happen if each row at or above the threshold were called a member of the class."""

    false_positive_rate: float
    true_positive_rate: float
    threshold: float


class RocCurve(Struct, frozen=True):
    label: str
    auc: float
    points: list[RocPoint]


class ClassScoreEvaluation(MatrixEvaluation):
    """With several classes, the value is the mean of each class against the rest."""

    metric: ClassScoreMetric

    def __init__(
        self, metric: ClassScoreMetric, table: MatchedTable, predictions: Floats, rows: Rows
    ) -> None:
        self.all_scores = take_rows(predictions, rows)  # Unlike `predicted`, this keeps the negative class.
        super().__init__(metric, table, predictions[:, -len(metric.labels) :], rows)

    def value_on(self, selection: Selection) -> float:
        expected = self.expected[selection].astype(np.int8)
        if not np.ptp(expected, axis=0).all():
            return math.nan
        function = self.metric.definition.formula
        return float(call_scikit_learn(function, expected.squeeze(), self.predicted[selection].squeeze()))

    def _minority_sizes(self) -> Floats:
        """For each class, the number of rows in it or outside it, whichever is smaller."""
        members = self.expected.sum(axis=0)
        return np.asarray(np.minimum(members, len(self.rows) - members))

    def on_halves(self, halves: Halves) -> Floats:
        return halves.values(self.value_on, int(self._minority_sizes().min()))

    def _compute_interval(self) -> Interval | None:
        sizes = self._minority_sizes()
        return self.jackknife(float(np.mean(1 / sizes) / len(sizes)), int(sizes.min()))

    def remark(self) -> str:
        return f"for the class {self.metric.labels[0]}" if len(self.metric.labels) == 1 else ""

    @cached_property
    def _curves(self) -> list[RocCurve]:
        columns = zip(self.metric.labels, self.expected.T, self.predicted.T, strict=True)
        return [
            _roc_curve(label, expected, scores) for label, expected, scores in columns if np.ptp(expected)
        ]

    def _mistaken_cells(self) -> list[tuple[int, int]]:
        """Return the place and column of the rows that are most out of order. A perfect ranking has none."""
        misranked = []
        for column, (expected, scores) in enumerate(zip(self.expected.T, self.predicted.T, strict=True)):
            extremes = [*_lowest_members(expected == 1, scores), *_lowest_members(expected == 0, -scores)]
            misranked += [(share, place, column) for share, place in extremes if share]
        worst_columns: dict[int, int] = {}
        for _share, place, column in sorted(misranked, key=itemgetter(0), reverse=True):
            worst_columns.setdefault(place, column)
        return list(worst_columns.items())[:MAX_WORST_ROWS]

    def _expected_class(self, place: int) -> str:
        """A row's class as the key spells it. With a column for each class, a row may have several."""
        if self.metric.class_pair:
            return self.metric.class_pair[int(self.expected[place, 0])]
        return list_names(list(compress(self.metric.labels, self.expected[place]))) or "none"

    @cached_property
    def _mistakes(self) -> list[ConfidentMistake]:
        cells = self._mistaken_cells()
        located = self.ids_and_lines(place for place, _ in cells)
        return [
            ConfidentMistake(
                id=name,
                line=line,
                column=self.metric.headings[column],
                expected=float(self.expected[place, column]),
                predicted=float(self.predicted[place, column]),
                expected_class=self._expected_class(place),
                scored_class=self.metric.labels[column],
            )
            for (place, column), (name, line) in zip(cells, located, strict=True)
        ]

    def json_fields(self) -> dict[str, Any]:
        return {"roc": self._curves, "worst": self._mistakes}

    def views(self) -> Iterator[View]:
        if len(self._curves) == 1:
            yield _thresholds_section(self._curves[0])
        elif self._curves:
            areas = [
                (curve.label, f"{curve.auc:.3f}") for curve in sorted(self._curves, key=attrgetter("auc"))
            ]
            yield Section("Each class against the rest", [Table(["Class", "ROC AUC"], areas)])
        if self._mistakes:
            rows = [
                (row.id, row.line, row.expected_class, f"{row.predicted:.6g} for {row.scored_class}")
                for row in self._mistakes
            ]
            table = Table(["Id", "Line", "Expected", "Given"], rows, "<><<", minor=["Line"])
            yield Section("The surest mistakes", [table])

    def details(self) -> Iterator[View]:
        if self._curves:
            lowest = sorted(self._curves, key=attrgetter("auc"))[:_MAX_CHARTS]
            title = "ROC curve" if len(self._curves) == 1 else "ROC curves, the lowest first"
            caption = "The nearer the top left corner, the better. Guessing follows the diagonal."
            yield Section(title, list(map(_chart_section, lowest)), caption)


class LogLoss(ClassScoreEvaluation):
    is_mean_of_rows = True

    @cached_property
    def _true_columns(self) -> NDArray[np.intp]:
        """For each row, the column of `all_scores` that belongs to its true class."""
        if len(self.metric.labels) == 1:
            return self.expected[:, 0].astype(np.intp)
        return np.asarray(self.expected.argmax(axis=1))

    def _true_class_probabilities(self) -> Floats:
        return self.all_scores[np.arange(len(self.rows)), self._true_columns]

    def value_on(self, selection: Selection) -> float:
        labels = np.arange(self.all_scores.shape[1])
        expected = self._true_columns[selection]
        return float(call_scikit_learn("log_loss", expected, self.all_scores[selection], labels=labels))

    def _losses(self) -> Floats:
        epsilon = np.finfo(float).eps  # This is where scikit-learn clips.
        return np.asarray(-np.log(self._true_class_probabilities().clip(epsilon, 1 - epsilon)))

    def _compute_interval(self) -> Interval | None:
        return mean_loss_interval(self._losses())

    def on_halves(self, halves: Halves) -> Floats:
        return halves.means(self._losses())

    def _mistaken_cells(self) -> list[tuple[int, int]]:
        """Return the rows with the largest loss, among those where another class is at least as likely."""
        probabilities = self._true_class_probabilities()
        is_mistake = (self.all_scores >= probabilities[:, None]).sum(axis=1) > 1
        places = worst_places(np.where(is_mistake, 1 - probabilities, 0))
        return [(place, int(self.expected[place].argmax())) for place in places]


def _lowest_members(is_member: NDArray[np.bool_], scores: Floats) -> list[tuple[float, int]]:
    """Find the members of a class that have the lowest scores.

    For each, return the share of the non-members that score at least as high, and its place.
    """
    places = np.flatnonzero(is_member)
    other_scores = scores[~is_member]
    count = min(MAX_WORST_ROWS, len(places))
    lowest = places[np.argpartition(scores[places], count - 1)[:count]]
    lowest = lowest[np.lexsort((lowest, scores[lowest]))]
    return [
        (np.count_nonzero(other_scores >= scores[place]) / len(other_scores), int(place)) for place in lowest
    ]


def _roc_curve(label: str, expected: Floats, scores: Floats) -> RocCurve:
    """We keep points that are evenly spread along the curve, and those that the table lists."""
    false_rates, true_rates, thresholds = call_scikit_learn("roc_curve", expected, scores)
    evenly_spread = np.searchsorted(false_rates + true_rates, np.linspace(0, 2, _MAX_CURVE_POINTS))
    in_table = np.searchsorted(false_rates, _LISTED_FALSE_RATES, side="right") - 1
    kept = np.union1d(evenly_spread, in_table)[1:]  # The first is the origin, whose threshold is infinite.
    points = map(RocPoint, false_rates[kept].tolist(), true_rates[kept].tolist(), thresholds[kept].tolist())
    return RocCurve(label, float(np.trapezoid(true_rates, false_rates)), list(points))


def _thresholds_section(curve: RocCurve) -> Section:
    points = {
        max((point for point in curve.points if point.false_positive_rate <= rate), default=curve.points[0])
        for rate in _LISTED_FALSE_RATES
    }
    rows = [
        (f"{point.threshold:.4g}", f"{point.true_positive_rate:.3f}", f"{point.false_positive_rate:.3f}")
        for point in sorted(points)
    ]
    table = Table(["Threshold", "True positive rate", "False positive rate"], rows, ">")
    caption = f"If each row at or above the threshold were called class {curve.label}."
    return Section("Along the ROC curve", [table], caption)


def _chart_section(curve: RocCurve) -> Section:
    axes = Axis("False positive rate", 0.0, 1.0), Axis("True positive rate", 0.0, 1.0)
    chance = Line([(0, 0), (1, 1)], guide=True)
    line = Line([(0, 0), *((point.false_positive_rate, point.true_positive_rate) for point in curve.points)])
    chart = Chart(f"The ROC curve of the class {curve.label}", *axes, [chance, line], square=True)
    return Section(f"Class {curve.label}: AUC {curve.auc:.3f}", [chart])
