"""The table of metrics. A new metric is a row in `METRICS`.

A row names the family that computes the metric, and the formula that the family needs. Each family is one
module, which is imported only when it is used, since most of them need numpy.

A value comes from scikit-learn, unless it is a plain mean over the rows. The report needs those rows anyway,
and importing scikit-learn takes longer than grading a million of them. Tests hold both kinds to scikit-learn.
"""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gissa.predictions.cells import quote
from gissa.predictions.classes import MAX_CLASSES, distinct_cells
from gissa.predictions.metrics.base import (
    ClassFormula,
    Direction,
    Metric,
    MetricDefinition,
    NumberFormula,
    SubtaskKey,
)
from gissa.predictions.settings import METRIC_SETTINGS

DEFAULT_METRIC = "accuracy"
_DEPTH = re.compile(r"@[1-9][0-9]{0,5}$")  # The `@3` of `map@3`, which the table writes as `@K`.

Family = Callable[[MetricDefinition, SubtaskKey], Metric[Any]]


def _classes(definition: MetricDefinition, subtask_key: SubtaskKey) -> Metric[Any]:
    columns = subtask_key.answer_columns()
    if len(columns) > 1:
        from gissa.predictions.metrics.multilabel import MultiLabelMetric

        return MultiLabelMetric(definition, subtask_key)
    # A key may have too many answers for a confusion matrix. We compare them as exact answers only if the
    # user asked for accuracy, since otherwise they may well be quantities that need another metric.
    asks_for_accuracy = subtask_key.settings.metric and definition.name == "accuracy"
    has_open_classes = asks_for_accuracy and not subtask_key.lists_classes
    if has_open_classes and len(distinct_cells(columns[0], subtask_key.rows)) > MAX_CLASSES:
        return _exact_answers(definition, subtask_key)
    from gissa.predictions.metrics.classification import ClassMetric

    return ClassMetric(definition, subtask_key)


def _numbers(definition: MetricDefinition, subtask_key: SubtaskKey) -> Metric[Any]:
    from gissa.predictions.metrics.regression import NumberMetric

    return NumberMetric(definition, subtask_key)


def _class_scores(definition: MetricDefinition, subtask_key: SubtaskKey) -> Metric[Any]:
    from gissa.predictions.metrics.probabilities import ClassScoreMetric

    return ClassScoreMetric(definition, subtask_key)


def _log_loss(definition: MetricDefinition, subtask_key: SubtaskKey) -> Metric[Any]:
    from gissa.predictions.metrics.probabilities import LogLossMetric

    return LogLossMetric(definition, subtask_key)


def _mean_average_precision(definition: MetricDefinition, subtask_key: SubtaskKey) -> Metric[Any]:
    from gissa.predictions.metrics.lists import RankedListMetric, average_precision

    return RankedListMetric(definition, subtask_key, average_precision)


def _ndcg(definition: MetricDefinition, subtask_key: SubtaskKey) -> Metric[Any]:
    from gissa.predictions.metrics.lists import RankedListMetric, RelevanceMetric, normalised_gain

    if len(subtask_key.answer_columns()) > 1:
        return RelevanceMetric(definition, subtask_key)
    return RankedListMetric(definition, subtask_key, normalised_gain)


def _exact_answers(definition: MetricDefinition, subtask_key: SubtaskKey) -> Metric[Any]:
    from gissa.predictions.metrics.lists import ExactMetric

    # Any column could be an exact answer, so a submission's headings must not choose among them.
    return ExactMetric(definition, subtask_key._replace(submitted_headings=None))


class MetricRow(NamedTuple):
    name: str
    title: str
    direction: Direction
    range: tuple[float, float]
    family: Family
    formula: ClassFormula | NumberFormula | str | None = None  # A text names a function of scikit-learn.


_SHARE = (0, 1)
_CORRELATION = (-1, 1)
_ERROR = (0, math.inf)

_BALANCED = ClassFormula("balanced_accuracy_score", weighs_classes_equally=True)
_F1_MACRO = ClassFormula("f1_score", average="macro", weighs_classes_equally=True)
_MCC = ClassFormula("matthews_corrcoef", weighs_classes_equally=True, needs_two_classes=True)
_KAPPA = ClassFormula(
    "cohen_kappa_score", weighs_classes_equally=True, needs_two_classes=True, is_ordinal=True
)

METRICS = (
    MetricRow("accuracy", "Accuracy", "higher", _SHARE, _classes, ClassFormula("accuracy_score")),
    MetricRow("balanced_accuracy", "Balanced accuracy", "higher", _SHARE, _classes, _BALANCED),
    MetricRow("f1", "F1", "higher", _SHARE, _classes, ClassFormula("f1_score", "binary")),
    MetricRow("f1_macro", "Macro F1", "higher", _SHARE, _classes, _F1_MACRO),
    MetricRow("f1_micro", "Micro F1", "higher", _SHARE, _classes, ClassFormula("f1_score", "micro")),
    MetricRow("f1_weighted", "Weighted F1", "higher", _SHARE, _classes, ClassFormula("f1_score", "weighted")),
    MetricRow("mcc", "MCC", "higher", _CORRELATION, _classes, _MCC),
    MetricRow("kappa_quadratic", "Quadratic kappa", "higher", _CORRELATION, _classes, _KAPPA),
    MetricRow("mae", "MAE", "lower", _ERROR, _numbers, NumberFormula("absolute", "mean")),
    MetricRow("mse", "MSE", "lower", _ERROR, _numbers, NumberFormula("squared", "mean")),
    MetricRow("rmse", "RMSE", "lower", _ERROR, _numbers, NumberFormula("squared", "root mean")),
    MetricRow("rmsle", "RMSLE", "lower", _ERROR, _numbers, NumberFormula("squared log", "root mean")),
    MetricRow("mape", "MAPE", "lower", _ERROR, _numbers, NumberFormula("relative", "mean")),
    MetricRow("r2", "R²", "higher", (-math.inf, 1), _numbers, NumberFormula("squared", "explained")),
    MetricRow("spearman", "Spearman", "higher", _CORRELATION, _numbers, NumberFormula("rank", "correlation")),
    MetricRow("roc_auc", "ROC AUC", "higher", _SHARE, _class_scores, "roc_auc_score"),
    MetricRow(
        "average_precision", "Average precision", "higher", _SHARE, _class_scores, "average_precision_score"
    ),
    MetricRow("log_loss", "Log loss", "lower", _ERROR, _log_loss),
    MetricRow("map@K", "MAP@K", "higher", _SHARE, _mean_average_precision),
    MetricRow("ndcg@K", "nDCG@K", "higher", _SHARE, _ndcg),
    MetricRow("exact", "Exact", "higher", _SHARE, _exact_answers),
)


def prepare_metric(subtask_key: SubtaskKey) -> Metric[Any]:
    """Look up the metric that a subtask's settings name, and let it read the key's answers."""
    settings = subtask_key.settings
    location = subtask_key.location
    if settings.better:
        raise location.error("better", "is for a scorer; a metric has its own direction")
    name = (DEFAULT_METRIC if settings.metric is None else settings.metric).strip().lower()
    rows = {row.name: row for row in METRICS}
    row = rows.get(_DEPTH.sub("@K", name))
    if row is None:
        raise location.error("metric", f"there is no {quote(name)}; choose from {', '.join(rows)}")
    title = row.title.replace("@K", "@" + name.partition("@")[2])
    metric = row.family(MetricDefinition(name, title, row.direction, *row.range, row.formula), subtask_key)
    for setting in METRIC_SETTINGS:
        if getattr(settings, setting) is not None and setting not in metric.accepted_settings:
            raise location.error(setting, f"does not apply to {name}")
    return metric
