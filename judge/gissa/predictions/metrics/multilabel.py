"""The metrics of classes where a row may belong to several, so that each class is a column of 0 and 1.

This is kept apart from `classification.py` because it needs numpy.
"""

import numpy as np

from gissa.halves import Floats, Halves
from gissa.intervals import Interval
from gissa.predictions.matching import MatchedTable
from gissa.predictions.metrics.base import (
    ClassFormula,
    Evaluation,
    MetricDefinition,
    SubtaskKey,
    call_scikit_learn,
)
from gissa.predictions.metrics.classification import ClassCounts, by_class_section
from gissa.predictions.metrics.matrices import FLAG, MatrixEvaluation, MatrixMetric
from gissa.predictions.metrics.uncertainty import Selection
from gissa.predictions.tables import Rows
from gissa.views import View

_MULTILABEL_METRICS = ("accuracy", "f1_macro", "f1_micro", "f1_weighted")


class MultiLabelMetric(MatrixMetric):
    key_domain = FLAG
    prediction_domain = FLAG

    def __init__(self, definition: MetricDefinition, subtask_key: SubtaskKey) -> None:
        if definition.name not in _MULTILABEL_METRICS:
            reason = f"{definition.name} takes one column of classes{subtask_key.advice_on_answers()}"
            raise subtask_key.location.error("metric", reason)
        super().__init__(definition, subtask_key)

    def evaluate(self, table: MatchedTable, predictions: Floats, rows: Rows) -> Evaluation:
        return MultiLabelEvaluation(self, table, predictions, rows)


class MultiLabelEvaluation(MatrixEvaluation):
    def value_on(self, selection: Selection) -> float:
        formula: ClassFormula = self.metric.definition.formula
        expected = self.expected[selection] == 1
        predicted = self.predicted[selection] == 1
        return float(call_scikit_learn(formula.function, expected, predicted, **formula.keywords()))

    def _compute_interval(self) -> Interval | None:
        sizes = np.maximum(self.expected.sum(axis=0), 1)
        if self.metric.definition.formula.weighs_classes_equally:
            row_weight = np.mean(1 / sizes) / len(sizes)
        else:
            row_weight = 1 / min(len(self.rows), sizes.sum())
        return self.jackknife(float(row_weight), int(sizes.min()))

    def on_halves(self, halves: Halves) -> Floats:
        return halves.values(self.value_on, int(self.expected.sum(axis=0).min()))

    def _class_counts(self) -> list[ClassCounts]:
        expected = self.expected == 1
        predicted = self.predicted == 1
        counts = [flags.sum(axis=0).tolist() for flags in (expected, expected & predicted, predicted)]
        return [
            ClassCounts(heading, "", total, correct, times_predicted)
            for heading, total, correct, times_predicted in zip(self.metric.headings, *counts, strict=True)
        ]

    def views(self) -> list[View]:
        return [by_class_section(self._class_counts())]

    def json_fields(self) -> dict[str, object]:
        return {"topics": self._class_counts()}
