"""The gap between two files of predictions, in a metric or in points, with its 95% interval."""

import math
from typing import NamedTuple

import numpy as np

from gissa.halves import (
    HALVES_FOR_FEW_ROWS,
    HALVES_FOR_MANY_ROWS,
    HALVES_FOR_MEANS,
    MANY_ROWS,
    Floats,
    halve,
    middle_range,
)
from gissa.intervals import UNSEEN_WEIGHT, Estimate
from gissa.predictions.graded import Graded
from gissa.predictions.metrics.base import Measure
from gissa.predictions.subtask import Subtask


class PairedSubtask(NamedTuple):
    """How both submissions did in one subtask: on all of its rows, and on each half if that is known."""

    subtask: Subtask
    a: Measure
    b: Measure
    halves_a: Floats | None
    halves_b: Floats | None


def measure_halves(a: Graded, b: Graded) -> list[PairedSubtask]:
    """All subtasks use the same halves of the key, so that the luck of a row which they share adds up."""
    places = [
        np.arange(rows.start, rows.stop) if isinstance(rows, range) else np.asarray(rows, np.intp)
        for rows in (measure.rows for measure in a.measures)
    ]
    is_counted = np.bincount(np.concatenate(places)) > 0
    rows, place_among_counted = int(is_counted.sum()), is_counted.cumsum() - 1
    count = HALVES_FOR_MANY_ROWS if rows >= MANY_ROWS else HALVES_FOR_FEW_ROWS
    if all(measure.is_mean_of_rows for measure in a.measures):
        count = HALVES_FOR_MEANS
    halves, paired = halve(rows, count), []
    for subtask, first, second, own_places in zip(a.subtasks, a.measures, b.measures, places, strict=True):
        own = halves.of_rows(place_among_counted[own_places])
        paired.append(PairedSubtask(subtask, first, second, first.on_halves(own), second.on_halves(own)))
    return paired


def gap_in_metric(paired: PairedSubtask) -> Estimate | None:
    """None if there are too few rows, or a scorer cannot measure halves."""
    if paired.halves_a is None or paired.halves_b is None:
        return None
    gap = paired.a.value - paired.b.value
    low, high = middle_range(gap, paired.halves_a - paired.halves_b)
    widest = paired.subtask.definition.high - paired.subtask.definition.low
    if math.isfinite(widest):
        # Two submissions that differ on few of these rows may still differ on an unseen one.
        unseen = UNSEEN_WEIGHT / len(paired.a.rows)
        low, high = max(low - unseen, -widest), min(high + unseen, widest)
    return Estimate(gap, (low, high)) if math.isfinite(high - low) else None


def _points_ahead(subtask: Subtask, value_a: float, value_b: float) -> float:
    """A half on which a subtask has no value favours neither side."""
    if math.isnan(value_a - value_b):
        return 0.0
    return (subtask.points(value_a) or 0.0) - (subtask.points(value_b) or 0.0)


def gap_in_points(subtasks: list[PairedSubtask]) -> Estimate:
    """A subtask that cannot be measured on halves may owe all of its gap to luck."""
    measured, unmeasured, on_halves = [], [], []
    for subtask, a, b, halves_a, halves_b in subtasks:
        gap = _points_ahead(subtask, a.value, b.value)
        if halves_a is None or halves_b is None:
            unmeasured.append(gap)
        else:
            measured.append(gap)
            values = zip(halves_a.tolist(), halves_b.tolist(), strict=True)
            on_halves.append([_points_ahead(subtask, value_a, value_b) for value_a, value_b in values])
    low, high = middle_range(sum(measured), np.sum(on_halves, axis=0)) if measured else (0.0, 0.0)
    low += sum(min(gap, 0.0) for gap in unmeasured)
    high += sum(max(gap, 0.0) for gap in unmeasured)
    return Estimate(sum(measured) + sum(unmeasured), (low, high))
