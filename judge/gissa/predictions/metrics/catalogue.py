"""Finding a metric by its name. A family is imported only when the earlier ones lack it."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from gissa.predictions.cells import quote
from gissa.predictions.metrics.base import Definition, Metric, Question
from gissa.predictions.settings import METRIC_KEYS

DEFAULT = "accuracy"
_FAMILIES = ("labels", "quantities", "probabilities", "matches")


def _definitions() -> Iterator[tuple[str, Definition]]:
    for family in _FAMILIES:
        yield from import_module(f"gissa.predictions.metrics.{family}").METRICS.items()


def metric_for(question: Question) -> Metric[Any]:
    settings, origin = question.settings, question.origin
    if settings.better:
        raise origin.error("better", "is for a scorer; a metric has its own direction")
    name = (DEFAULT if settings.metric is None else settings.metric).strip().lower()
    generic = re.sub(r"@[1-9][0-9]{0,5}$", "@K", name)
    definition = next((definition for known, definition in _definitions() if known == generic), None)
    if definition is None or definition.family is None:
        known = ", ".join(known for known, _ in _definitions())
        raise origin.error("metric", f"there is no {quote(name)}; choose from {known}")
    title = definition.title.replace("@K", name[name.rfind("@") :])
    metric = definition.family(definition._replace(name=name, title=title), question)
    for setting in METRIC_KEYS:
        if getattr(settings, setting) is not None and setting not in metric.heeds:
            raise origin.error(setting, f"does not apply to {name}")
    return metric
