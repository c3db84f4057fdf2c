"""Comparing two submissions on the same rows.

The gap is A's value minus B's. To find its 95% interval, we measure both submissions on many random halves of
the rows, and see how much the gap varies between them. `gissa.halves` explains why that works.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from gissa.comparison import Comparison, gap_fields
from gissa.errors import UserError
from gissa.intervals import UNSEEN_WEIGHT, Estimate, paired_proportions
from gissa.predictions.metrics.base import Evaluation
from gissa.predictions.metrics.classification import Accuracy
from gissa.predictions.points import decimals_for, format_interval, format_value
from gissa.predictions.results import TOTAL_METRIC, FailedResult, PredictionResult, ScoredResult, Subtask
from gissa.views import Table, Text, list_names

if TYPE_CHECKING:
    from gissa.halves import Floats


def compare_results(a: PredictionResult, b: PredictionResult) -> Comparison:
    if not (isinstance(a, ScoredResult) and isinstance(b, ScoredResult)):
        return _failed_comparison(a, b)
    _require_same_key(a, b)
    comparison = _compare_by_subtask(a, b) if a.has_subtasks else _compare_values(a, b)
    if all(map(_have_same_answers, a.evaluations, b.evaluations)):
        comparison.mark_identical()
    return comparison


def _require_same_key(a: ScoredResult, b: ScoredResult) -> None:
    if a.facts.key_name != b.facts.key_name:
        raise UserError(
            f"A answers the {a.facts.key_name} messages and B the {b.facts.key_name} ones; they share none."
        )
    if a.facts.key_columns != b.facts.key_columns:
        raise UserError(
            f"A answers the key's {list_names(a.facts.key_columns)} and B its"
            f" {list_names(b.facts.key_columns)}; name the columns to compare with --answer."
        )


def _failed_comparison(a: PredictionResult, b: PredictionResult) -> Comparison:
    failed = [result for result in (a, b) if isinstance(result, FailedResult)]
    messages = []
    for result in failed:
        if result.faults:
            fault = result.message.rstrip(".")
            messages.append(
                f"{result.title} is not a valid submission: {fault}. `gissa grade` lists its faults."
            )
        else:
            messages.append(f"{result.title} gets {result.verdict}: {result.message}")
    return Comparison(
        a=a.title,
        b=b.title,
        subtitle=a.subtitle,
        gap=None,
        unit="",
        verdict=max(failed, key=lambda result: result.exit_status).verdict,
        evidence=[Text("\n".join(messages))],
        figures={"failures": messages},
    )


def _compare_values(a: ScoredResult, b: ScoredResult) -> Comparison:
    """Compare the metric's values in a task that has no subtasks."""
    definition = a.subtasks[0].definition
    (first,) = a.evaluations
    (second,) = b.evaluations
    row_count = len(first.rows)
    columns = {definition.title: [format_value(a.value), format_value(b.value)]}
    figures: dict[str, Any] = {"metric": definition.name, "total": row_count}
    gap: Estimate | None
    if isinstance(first, Accuracy) and isinstance(second, Accuracy):
        # Two counts decide the interval of a gap in accuracy, so numpy need not be loaded.
        only_a = first.count_right_alone(second)
        only_b = second.count_right_alone(first)
        gap = paired_proportions(only_a, only_b, row_count)
        columns[f"Alone right, of {row_count:,}"] = [f"{only_a:,}", f"{only_b:,}"]
        figures |= {"accuracy_a": a.value, "accuracy_b": b.value, "only_a": only_a, "only_b": only_b}
    else:
        gap = _gap_in_metric(_measure_halves(a, b)[0])
    if a.score is not None:
        columns["Points"] = [f"{a.score:.1f}", f"{b.score:.1f}"]
    return Comparison(
        a=a.title,
        b=b.title,
        subtitle=a.subtitle,
        notes=_notes(a, b),
        gap=gap,
        unit=f"in {definition.name}",
        digits=decimals_for(gap.margin if gap else 0),
        maximising=definition.higher_is_better,
        evidence=[Table(["", *columns], list(zip("AB", *columns.values(), strict=True)))],
        without_gap=(
            f"A - B = {format_value(a.value - b.value)}. {definition.direction.capitalize()} is better."
            " An interval takes more rows, or a quicker scorer of tables."
        ),
        figures=figures | _total_figures(a, b),
    )


def _compare_by_subtask(a: ScoredResult, b: ScoredResult) -> Comparison:
    """Show the gap in each subtask's metric, and let the gap in total points decide."""
    pairs = _measure_halves(a, b)
    rows = []
    fields = []
    for pair in pairs:
        name = pair.subtask.name
        definition = pair.subtask.definition
        gap = _gap_in_metric(pair)
        values = map(format_value, (pair.a.value, pair.b.value, pair.a.value - pair.b.value))
        interval = format_interval(gap.interval if gap else None)
        rows.append([name, definition.title, definition.direction, *values, interval])
        fields.append(
            {"name": name, "value_a": pair.a.value, "value_b": pair.b.value, "gap": gap_fields(gap)}
        )
    totals = [f"{points:.1f}" for points in (a.value, b.value, a.value - b.value)]
    rows.append(["All", "Points", "higher", *totals, ""])
    return Comparison(
        a=a.title,
        b=b.title,
        subtitle=a.subtitle,
        notes=_notes(a, b),
        gap=_gap_in_points(pairs),
        unit=TOTAL_METRIC,
        evidence=[Table(["Subtask", "Metric", "Better", "A", "B", "A - B", "95% interval"], rows, "<<<")],
        figures={"metric": TOTAL_METRIC, "subtasks": fields, **_total_figures(a, b)},
    )


def _total_figures(a: ScoredResult, b: ScoredResult) -> dict[str, Any]:
    return {"value_a": a.value, "value_b": b.value, "points_a": a.score, "points_b": b.score}


def _notes(a: ScoredResult, b: ScoredResult) -> list[str]:
    split = f", its {a.final_split} rows" if a.final_split else ""
    key_note = f"Key: {a.facts.key_name}{split}. {a.facts.key_note}".strip()
    return [key_note, *(f"A: {note}" for note in a.notes), *(f"B: {note}" for note in b.notes)]


def _have_same_answers(a: Evaluation, b: Evaluation) -> bool:
    """True if the rows that count hold the same cells, in whatever order the files list them."""
    if a.value != b.value or not a.rows or a.table.answers.keys() != b.table.answers.keys():
        return False
    return all(
        a.table.cells(heading, a.rows) == b.table.cells(heading, b.rows) for heading in a.table.answers
    )


class _SubtaskPair(NamedTuple):
    """How both submissions did in one subtask: on all of its rows, and on each half if that is known."""

    subtask: Subtask
    a: Evaluation
    b: Evaluation
    halves_a: "Floats | None"
    halves_b: "Floats | None"


def _measure_halves(a: ScoredResult, b: ScoredResult) -> list[_SubtaskPair]:
    """All subtasks use the same halves of the key, so that the luck of a row which they share adds up."""
    import numpy as np

    from gissa.halves import HALVES_FOR_FEW_ROWS, HALVES_FOR_MANY_ROWS, HALVES_FOR_MEANS, MANY_ROWS, halve

    rows_by_subtask = [
        np.arange(rows.start, rows.stop) if isinstance(rows, range) else np.asarray(rows, np.intp)
        for rows in (evaluation.rows for evaluation in a.evaluations)
    ]
    is_counted = np.bincount(np.concatenate(rows_by_subtask)) > 0
    row_count = int(is_counted.sum())
    place_among_counted = is_counted.cumsum() - 1
    if all(evaluation.is_mean_of_rows for evaluation in a.evaluations):
        half_count = HALVES_FOR_MEANS
    else:
        half_count = HALVES_FOR_MANY_ROWS if row_count >= MANY_ROWS else HALVES_FOR_FEW_ROWS
    all_halves = halve(row_count, half_count)
    pairs = []
    for subtask, first, second, rows in zip(
        a.subtasks, a.evaluations, b.evaluations, rows_by_subtask, strict=True
    ):
        halves = all_halves.of_rows(place_among_counted[rows])
        pairs.append(_SubtaskPair(subtask, first, second, first.on_halves(halves), second.on_halves(halves)))
    return pairs


def _gap_in_metric(pair: _SubtaskPair) -> Estimate | None:
    """Return None if there are too few rows, or if a scorer cannot measure halves."""
    from gissa.halves import middle_range

    if pair.halves_a is None or pair.halves_b is None:
        return None
    gap = pair.a.value - pair.b.value
    low, high = middle_range(gap, pair.halves_a - pair.halves_b)
    widest_gap = pair.subtask.definition.high - pair.subtask.definition.low
    if math.isfinite(widest_gap):
        # Two submissions that differ on few of these rows may still differ on an unseen one.
        unseen = UNSEEN_WEIGHT / len(pair.a.rows)
        low = max(low - unseen, -widest_gap)
        high = min(high + unseen, widest_gap)
    return Estimate(gap, (low, high)) if math.isfinite(high - low) else None


def _gap_in_points(pairs: list[_SubtaskPair]) -> Estimate:
    """A subtask that cannot be measured on halves may owe all of its gap to luck."""
    import numpy as np

    from gissa.halves import middle_range

    measured_gaps = []
    unmeasured_gaps = []
    gaps_on_halves = []
    for subtask, a, b, halves_a, halves_b in pairs:
        gap = _points_ahead(subtask, a.value, b.value)
        if halves_a is None or halves_b is None:
            unmeasured_gaps.append(gap)
        else:
            measured_gaps.append(gap)
            values = zip(halves_a.tolist(), halves_b.tolist(), strict=True)
            gaps_on_halves.append([_points_ahead(subtask, value_a, value_b) for value_a, value_b in values])
    low = high = 0.0
    if measured_gaps:
        low, high = middle_range(sum(measured_gaps), np.sum(gaps_on_halves, axis=0))
    low += sum(min(gap, 0.0) for gap in unmeasured_gaps)
    high += sum(max(gap, 0.0) for gap in unmeasured_gaps)
    return Estimate(sum(measured_gaps) + sum(unmeasured_gaps), (low, high))


def _points_ahead(subtask: Subtask, value_a: float, value_b: float) -> float:
    """A half on which a subtask has no value favours neither side."""
    if math.isnan(value_a - value_b):
        return 0.0
    return (subtask.points(value_a) or 0.0) - (subtask.points(value_b) or 0.0)
