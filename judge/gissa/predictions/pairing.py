"""Two submissions on the same rows."""

from typing import Any

from gissa.comparison import Comparison, gap_fields
from gissa.errors import UserError
from gissa.intervals import Estimate, paired_proportions
from gissa.predictions.graded import TOTAL, Graded
from gissa.predictions.metrics.base import Measure
from gissa.predictions.metrics.classified import Accuracy
from gissa.predictions.points import decimals, figure
from gissa.predictions.result import Grade, Refused, span
from gissa.views import Table, Text


def _failed(a: Grade, b: Grade, refused: list[Refused]) -> Comparison:
    failures = [
        f"{each.title} is not a valid submission: {each.message.rstrip('.')}. `gissa grade` lists its faults."
        if each.faults
        else f"{each.title} gets {each.verdict}: {each.message}"
        for each in refused
    ]
    verdict = max(refused, key=lambda each: each.exit_status).verdict
    evidence, figures = [Text("\n".join(failures))], {"failures": failures}
    return Comparison(
        a=a.title,
        b=b.title,
        subtitle=a.subtitle,
        gap=None,
        unit="",
        verdict=verdict,
        evidence=evidence,
        figures=figures,
    )


def _gaps(a: Graded, b: Graded) -> tuple[list[Estimate | None], Estimate | None]:
    """The gap in each subtask's metric, and the gap that decides the comparison."""
    first, second = a.measures[0], b.measures[0]
    if a.whole and isinstance(first, Accuracy) and isinstance(second, Accuracy):
        # Two counts decide this, so numpy need not be loaded.
        gap = paired_proportions(first.alone_right(second), second.alone_right(first), len(first.rows))
        return [gap], gap
    from gissa.predictions.gaps import gap_in_metric, gap_in_points, measure_halves

    subtasks = measure_halves(a, b)
    gaps = [gap_in_metric(subtask) for subtask in subtasks]
    return gaps, gaps[0] if a.whole else gap_in_points(subtasks)


def _give_same_answers(a: Measure, b: Measure) -> bool:
    """True if the rows that count hold the same cells, in whatever order the files list them."""
    if a.value != b.value or not a.rows or a.submission.answers.keys() != b.submission.answers.keys():
        return False
    return all(
        a.submission.cells(heading, a.rows) == b.submission.cells(heading, b.rows)
        for heading in a.submission.answers
    )


def _by_subtask(a: Graded, b: Graded) -> dict[str, Any]:
    gaps, total_gap = _gaps(a, b)
    rows, fields = [], []
    for subtask, first, second, gap in zip(a.subtasks, a.measures, b.measures, gaps, strict=True):
        values = first.value, second.value, first.value - second.value
        better = "higher" if subtask.definition.maximising else "lower"
        interval = span(gap.interval if gap else None)
        rows.append([subtask.name, subtask.definition.title, better, *map(figure, values), interval])
        fields.append(
            {"name": subtask.name, "value_a": values[0], "value_b": values[1], "gap": gap_fields(gap)}
        )
    totals = [f"{points:.1f}" for points in (a.value, b.value, a.value - b.value)]
    rows.append(["All", "Points", "higher", *totals, ""])
    return {
        "gap": total_gap,
        "unit": TOTAL,
        "evidence": [Table(["Subtask", "Metric", "Better", "A", "B", "A - B", "95% interval"], rows, "<<<")],
        "figures": {"metric": TOTAL, "subtasks": fields},
    }


def _whole(a: Graded, b: Graded) -> dict[str, Any]:
    definition, (first,), (second,) = a.subtasks[0].definition, a.measures, b.measures
    _, gap = _gaps(a, b)
    total = len(first.rows)
    columns = {definition.title: [figure(a.value), figure(b.value)]}
    figures: dict[str, Any] = {"metric": definition.name, "total": total}
    if isinstance(first, Accuracy) and isinstance(second, Accuracy):
        only_a, only_b = first.alone_right(second), second.alone_right(first)
        columns[f"Alone right, of {total:,}"] = [f"{only_a:,}", f"{only_b:,}"]
        figures |= {"accuracy_a": a.value, "accuracy_b": b.value, "only_a": only_a, "only_b": only_b}
    if a.score is not None:
        columns["Points"] = [f"{a.score:.1f}", f"{b.score:.1f}"]
    without_gap = (
        f"A - B = {figure(a.value - b.value)}. {'Higher' if definition.maximising else 'Lower'} is better."
        " An interval takes more rows, or a quicker scorer of tables."
    )
    return {
        "gap": gap,
        "unit": f"in {definition.name}",
        "digits": decimals(gap.margin if gap else 0),
        "maximising": definition.maximising,
        "evidence": [Table(["", *columns], list(zip("AB", *columns.values(), strict=True)))],
        "without_gap": without_gap,
        "figures": figures,
    }


def pair(a: Grade, b: Grade) -> Comparison:
    if not (isinstance(a, Graded) and isinstance(b, Graded)):
        return _failed(a, b, [each for each in (a, b) if isinstance(each, Refused)])
    if a.about.key != b.about.key:
        raise UserError(
            f"A answers the {a.about.key} messages and B the {b.about.key} ones; they share none."
        )
    parts = _whole(a, b) if a.whole else _by_subtask(a, b)
    parts["figures"] |= {"value_a": a.value, "value_b": b.value, "points_a": a.score, "points_b": b.score}
    rows = f", its {a.final} rows" if a.final else ""
    notes = [f"Key: {a.about.key}{rows}. {a.about.key_note}".strip()]
    notes += [f"{side}: {note}" for side, each in (("A", a), ("B", b)) for note in each.notes]
    comparison = Comparison(a=a.title, b=b.title, subtitle=a.subtitle, notes=notes, **parts)
    if all(map(_give_same_answers, a.measures, b.measures)):
        comparison.mark_identical()
    return comparison
