"""The metrics of classes, where a row may have several: each class is a column of 0 and 1."""

import numpy as np

from gissa.halves import Halves
from gissa.intervals import Interval
from gissa.predictions.metrics import confusion
from gissa.predictions.metrics.base import Definition, Measure, Question, scikit_learn
from gissa.predictions.metrics.matrices import FLAG, MatrixMeasure, MatrixMetric
from gissa.predictions.metrics.noise import Floats, Places, of_statistic
from gissa.predictions.submission import MatchedPredictions
from gissa.predictions.tables import Rows
from gissa.views import View

_DEFINED = ("accuracy", "f1_macro", "f1_micro", "f1_weighted")


class MultiLabel(MatrixMetric):
    key_domain = given_domain = FLAG

    def __init__(self, definition: Definition, question: Question) -> None:
        if definition.name not in _DEFINED:
            problem = f"{definition.name} takes one column of classes{question.which_answer}"
            raise question.origin.error("metric", problem)
        super().__init__(definition, question)

    def measure(self, submission: MatchedPredictions, answers: Floats, rows: Rows) -> Measure:
        return Flagged(self, submission, answers, rows)


class Flagged(MatrixMeasure):
    def score(self, kept: Places) -> float:
        expected, given = self.expected[kept] == 1, self.given[kept] == 1
        return float(scikit_learn(self.formula.function, expected, given, **self.formula.options))

    def noise(self) -> Interval | None:
        sizes = np.maximum(self.expected.sum(axis=0), 1)
        step = (
            np.mean(1 / sizes) / len(sizes) if self.formula.by_class else 1 / min(len(self.rows), sizes.sum())
        )
        return of_statistic(self.score, self.value, len(self.rows), (0, 1), float(step), int(sizes.min()))

    def on_halves(self, halves: Halves) -> Floats:
        return halves.values(self.score, int(self.expected.sum(axis=0).min()))

    def _results(self) -> list[confusion.ClassResult]:
        expected, given = self.expected == 1, self.given == 1
        counts = [flags.sum(axis=0).tolist() for flags in (expected, expected & given, given)]
        return [
            confusion.ClassResult(wanted.heading, "", total, correct, predicted)
            for wanted, total, correct, predicted in zip(self.metric.wanted, *counts, strict=True)
        ]

    def views(self) -> list[View]:
        return [confusion.by_class(self._results())]

    def json_fields(self) -> dict[str, object]:
        return {"topics": self._results()}
