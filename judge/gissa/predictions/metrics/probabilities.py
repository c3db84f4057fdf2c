"""Metrics of predicted probabilities.

The key has one column of classes, or a column of 0 and 1 for each class. A submission has a column for each
class or, of two classes, for the positive one alone. ROC AUC and average precision use only the order of the
rows, so they take any scores, such as logits.
"""

import math
from functools import cached_property
from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gissa.halves import Halves
from gissa.intervals import Interval
from gissa.predictions.cells import is_number, listed, quote
from gissa.predictions.classes import distinct, places_by_row, resolve
from gissa.predictions.faults import Fault
from gissa.predictions.metrics import noise, roc
from gissa.predictions.metrics.base import (
    WORST_ROWS,
    Definition,
    Measure,
    Question,
    error_metric,
    scikit_learn,
)
from gissa.predictions.metrics.matrices import (
    ANY_NUMBER,
    FLAG,
    PROBABILITY,
    MatrixMeasure,
    MatrixMetric,
    given_matrix,
    select,
    worst,
)
from gissa.predictions.metrics.noise import Floats, Places
from gissa.predictions.submission import MatchedPredictions, Wanted
from gissa.predictions.tables import MAX_CELLS, Rows
from gissa.views import Section, Table, View

_ROUNDING_PER_CLASS = 5e-5  # of a probability with four decimals


class Probabilities(MatrixMetric):
    heeds = ("classes", "positive")
    key_domain, given_domain = FLAG, ANY_NUMBER

    def _read_key(self, question: Question) -> tuple[Floats, list[Wanted]]:
        column, *others = question.columns()
        if others:
            self.labels = [each.heading for each in (column, *others)]
            return super()._read_key(question)
        self.classes = classes = question.classes(column)
        if len(classes) == 1:
            raise question.origin.error(
                "metric", f"it is undefined, since all rows are of the class {classes[0]}"
            )
        if len(classes) * len(column) > MAX_CELLS:
            raise question.origin.error("metric", f"it cannot take a key of {len(classes):,} classes")
        charted = list(range(len(classes)))
        wanted = [Wanted(each.label, is_number) for each in classes]
        if len(classes) == 2:
            # As in scikit-learn, it is the later class; only average precision looks for a 1.
            by_name = self.definition.name == "average_precision" or question.settings.positive is not None
            numbered = all(is_number(each.label) for each in classes)
            positive = 1 if numbered and not by_name else question.positive(classes, None if by_name else 1)
            pair = classes[1 - positive].label, classes[positive].label
            charted, wanted = [positive], [Wanted(column.heading, is_number, pair=pair)]
        self.labels = [classes[place].label for place in charted]
        of_rows = np.asarray(places_by_row(column, resolve(distinct(column, question.rows), classes)))
        return (of_rows[:, None] == np.array(charted)).astype(float), wanted

    def undefined(self, rows: Rows) -> str:
        shares = select(self.truth, rows).mean(axis=0)
        for label, share in zip(self.labels, shares, strict=True):
            if share in (0, 1):
                return f"{'all are' if share else 'none is'} of the class {quote(label)}"
        return ""

    def read(self, submission: MatchedPredictions, rows: Rows) -> Floats:
        """Of two classes, the positive one's column is the last. The other's, if given, is the first."""
        pair = self.wanted[0].pair
        if pair and pair[0] in submission.answers and self.wanted[0].heading not in submission.answers:
            return given_matrix(submission, pair, rows, self.given_domain)
        return super().read(submission, rows)

    def measure(self, submission: MatchedPredictions, answers: Floats, rows: Rows) -> Measure:
        if (
            self.wanted[0].pair
            and answers.shape[1] == 2
            and not PROBABILITY.holds(select(answers, rows)).all()
        ):
            # Of two logits, only their difference tells how likely the positive class is.
            answers = np.diff(answers)
        return Ranked(self, submission, answers, rows)


class Likelihood(Probabilities):
    """The classes exclude each other, so a row's probabilities add up to 1."""

    given_domain = PROBABILITY

    def undefined(self, rows: Rows) -> str:
        exclusive = len(self.labels) == 1 or (select(self.truth, rows).sum(axis=1) == 1).all()
        return "" if exclusive else "some are not of exactly one class"

    def read(self, submission: MatchedPredictions, rows: Rows) -> Floats:
        given = super().read(submission, rows)
        if given.shape[1] == 1:
            return np.hstack([1 - given, given])
        if submission.faults:
            return given
        checked, rounding = np.asarray(rows, np.intp), _ROUNDING_PER_CLASS * len(submission.table.columns)
        sums = given[checked].sum(axis=1)
        # Further columns that make up the rest are those of classes that the key happens to lack.
        further = submission.unused(*submission.id_columns, *submission.answers.values())
        rest = np.zeros(len(submission.table))
        for numbers in (np.asarray(column.numbers) for column in further):
            rest += numbers if PROBABILITY.holds(numbers).all() else 0
        sums[np.abs(sums + select(select(rest, submission.order), rows) - 1) <= rounding] = 1
        lines = submission.lines(checked[sums == 0].tolist())
        submission.faults += [Fault("number", line, "all the probabilities are 0") for line in lines]
        # scikit-learn would give a row of ones no loss at all.
        uneven = (np.abs(sums - 1) > rounding) & (sums > 0)
        if uneven.any():
            given[checked[uneven]] /= sums[uneven, None]
            submission.notes.append("Rows whose probabilities do not add up to 1 were divided by their sums.")
        return given

    def measure(self, submission: MatchedPredictions, answers: Floats, rows: Rows) -> Measure:
        return LogLoss(self, submission, answers, rows)


class Mistake(Struct, frozen=True):
    id: str
    line: int
    column: str
    expected: float  # 1 if the row is of the scored class, and otherwise 0
    predicted: float
    expected_class: str
    scored_class: str


def _worst_ranked(members: NDArray[np.bool_], scores: Floats) -> list[tuple[float, int]]:
    """The lowest scored members of a class, each with the share of the other rows that it fails to beat."""
    places, others = np.flatnonzero(members), scores[~members]
    count = min(WORST_ROWS, len(places))
    lowest = places[np.argpartition(scores[places], count - 1)[:count]]
    lowest = lowest[np.lexsort((lowest, scores[lowest]))]
    return [(np.count_nonzero(others >= scores[place]) / len(others), int(place)) for place in lowest]


class Ranked(MatrixMeasure):
    """With several classes, the mean of each against the rest."""

    metric: Probabilities

    def __init__(
        self, metric: Probabilities, submission: MatchedPredictions, answers: Floats, rows: Rows
    ) -> None:
        self.by_class = select(answers, rows)
        super().__init__(metric, submission, answers[:, -len(metric.labels) :], rows)

    def score(self, kept: Places) -> float:
        expected, given = self.expected[kept].astype(np.int8), self.given[kept]
        if not np.ptp(expected, axis=0).all():
            return math.nan
        return float(scikit_learn(self.formula, expected.squeeze(), given.squeeze()))

    def _class_sizes(self) -> Floats:
        """For each class, the number of rows in it or outside it, whichever is smaller."""
        members = self.expected.sum(axis=0)
        return np.asarray(np.minimum(members, len(self.rows) - members))

    def on_halves(self, halves: Halves) -> Floats:
        return halves.values(self.score, int(self._class_sizes().min()))

    def noise(self) -> Interval | None:
        sizes = self._class_sizes()
        step = float(np.mean(1 / sizes) / len(sizes))
        return noise.of_statistic(self.score, self.value, len(self.rows), (0, 1), step, int(sizes.min()))

    def remark(self) -> str:
        return "" if self.metric.labels[1:] else f"for the class {self.metric.labels[0]}"

    @cached_property
    def _curves(self) -> list[roc.Curve]:
        columns = zip(self.metric.labels, self.expected.T, self.given.T, strict=True)
        return [roc.curve(label, expected, given) for label, expected, given in columns if np.ptp(expected)]

    def _mistaken_cells(self) -> list[tuple[int, int]]:
        """The rows that are most out of order, each with its column. A perfect ranking has none."""
        found = []
        for column, (expected, given) in enumerate(zip(self.expected.T, self.given.T, strict=True)):
            ranked = [*_worst_ranked(expected == 1, given), *_worst_ranked(expected == 0, -given)]
            found += [(share, place, column) for share, place in ranked if share]
        columns: dict[int, int] = {}
        for _, place, column in sorted(found, key=itemgetter(0), reverse=True):
            columns.setdefault(place, column)
        return list(columns.items())[:WORST_ROWS]

    def _class_of(self, place: int) -> str:
        """A row's class as the key spells it. With a column for each class, a row may have several."""
        if pair := self.metric.wanted[0].pair:
            return pair[int(self.expected[place, 0])]
        return listed(list(compress(self.metric.labels, self.expected[place]))) or "none"

    @cached_property
    def _mistakes(self) -> list[Mistake]:
        cells = self._mistaken_cells()
        located = self.locate(place for place, _ in cells)
        return [
            Mistake(
                id=name,
                line=line,
                column=self.metric.wanted[column].heading,
                expected=float(self.expected[place, column]),
                predicted=float(self.given[place, column]),
                expected_class=self._class_of(place),
                scored_class=self.metric.labels[column],
            )
            for (place, column), (name, line) in zip(cells, located, strict=True)
        ]

    def views(self) -> list[View]:
        rows = [
            (row.id, row.line, row.expected_class, f"{row.predicted:.6g} for {row.scored_class}")
            for row in self._mistakes
        ]
        table = Table(["Id", "Line", "Expected", "Given"], rows, "<><<", minor=["Line"])
        mistakes = [Section("The surest mistakes", [table])] if rows else []
        return [*roc.views(self._curves), *mistakes]

    def details(self) -> list[View]:
        return roc.charts(self._curves)

    def json_fields(self) -> dict[str, Any]:
        return {"roc": self._curves, "worst": self._mistakes}


class LogLoss(Ranked):
    is_mean_of_rows = True

    @cached_property
    def _classes(self) -> NDArray[np.intp]:
        """For each row, its column of `by_class`."""
        return self.expected.argmax(axis=1) if self.metric.labels[1:] else self.expected[:, 0].astype(np.intp)

    def _mistaken_cells(self) -> list[tuple[int, int]]:
        """The rows with the largest loss, among those where another class is at least as likely."""
        of_truth = self.by_class[np.arange(len(self.rows)), self._classes]
        is_mistake = (self.by_class >= of_truth[:, None]).sum(axis=1) > 1
        places = worst(np.where(is_mistake, 1 - of_truth, 0))
        return [(place, int(self.expected[place].argmax())) for place in places]

    def score(self, kept: Places) -> float:
        labels = np.arange(self.by_class.shape[1])
        return float(scikit_learn("log_loss", self._classes[kept], self.by_class[kept], labels=labels))

    def _losses(self) -> Floats:
        least = np.finfo(float).eps  # where scikit-learn clips
        of_truth = self.by_class[np.arange(len(self.rows)), self._classes]
        return np.asarray(-np.log(of_truth.clip(least, 1 - least)))

    def noise(self) -> Interval | None:
        return noise.of_mean_loss(self._losses())

    def on_halves(self, halves: Halves) -> Floats:
        return halves.means(self._losses())


METRICS = {
    "roc_auc": Definition("ROC AUC", Probabilities, "roc_auc_score"),
    "average_precision": Definition("Average precision", Probabilities, "average_precision_score"),
    "log_loss": error_metric("Log loss", Likelihood, None),
}
