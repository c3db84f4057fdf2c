"""Making a task's folder from a labelled table."""

import csv
import math
import random
import statistics
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.options import TaskOptions
from gissa.predictions.factory import NO_ID, GraderFactory
from gissa.predictions.giveaways import find_giveaways, is_prose, sampled_rows, words_per_cell
from gissa.predictions.graded import Graded
from gissa.predictions.ids import Ids
from gissa.predictions.metrics.base import Metric
from gissa.predictions.metrics.probabilities import Probabilities
from gissa.predictions.metrics.quantities import Quantities
from gissa.predictions.settings import FILE_NAME
from gissa.predictions.table_grader import TableGrader
from gissa.predictions.tables.cells import is_number, is_whole, listed
from gissa.predictions.tables.column import Column
from gissa.predictions.tables.header import is_id, name_of
from gissa.predictions.tables.table import TEXT, CsvTable, read_table
from gissa.predictions.task import PredictionTask

SAMPLE = "data/sample_submission.csv"
_ANSWER_HEADINGS = ("class", "label", "target", "answer")
_MOST_NUMBERED_CLASSES = 20  # more whole numbers than this are taken for quantities
_BASELINE_DIGITS = 4


class Plan(NamedTuple):
    answers: Sequence[str]
    id: str | None
    metric: str | None
    positive: str | None
    test_share: float
    public_share: float
    seed: int | None
    classes: Sequence[str] = ()  # in their order
    keep: Sequence[str] = ()  # columns to hand out, even if they seem to give answers away


def _cells(column: Column) -> list[str]:
    """With decimal points, as the files that are written have commas between their cells."""
    if column.decimal_comma and all(is_number(cell) for cell in column if cell):
        numbers = zip(column, column.numbers, strict=True)
        return [repr(number) if "," in cell and math.isfinite(number) else cell for cell, number in numbers]
    return list(column)


def _are_quantities(column: Column) -> bool:
    cells, _ = column.coded
    whole = all(map(is_whole, cells))
    return all(map(is_number, filter(None, cells))) and (not whole or len(cells) > _MOST_NUMBERED_CLASSES)


def _listed_classes(answers: list[Column], plan: Plan) -> list[str] | None:
    """The classes in the order that the user gave. Kappa needs one, and words have none of their own."""
    if len(set(plan.classes)) < len(plan.classes) or not all(plan.classes):
        raise UserError("--classes must name each class once, with commas between them.")
    if plan.classes:
        return list(plan.classes)
    cells = sorted(answers[0].coded[0]) if (plan.metric or "").strip().lower() == "kappa_quadratic" else []
    if all(map(is_number, filter(None, cells))):
        return None
    if len(cells) == 2:  # kappa is the same in both orders
        return cells
    raise UserError(
        f"kappa_quadratic needs the order of the classes {listed(cells)}. Give them from the lowest to the"
        " highest, as in --classes small,medium,large."
    )


def _metric(labelled: Path, answers: list[Column], plan: Plan) -> Metric[Any]:
    """On the whole table, so that an answer that does not suit it is refused with its line there."""
    are_quantities = not plan.classes and any(map(_are_quantities, answers))
    name = plan.metric or ("rmse" if are_quantities else "accuracy")
    headings = tuple(column.heading for column in answers)
    options = TaskOptions(labels=labelled, metric=name, id=(NO_ID,), answer=headings, positive=plan.positive)
    factory = GraderFactory(None, options, ExitStack())
    factory.settings = replace(factory.settings, classes=_listed_classes(answers, plan))
    grader = factory.grader()
    assert isinstance(grader, TableGrader)
    return grader.parts[0].metric


def _deal(rows: list[int], share: float) -> tuple[list[int], list[int]]:
    """Take a share of the rows, evenly along their order. Returns those, and the rest."""
    taken = [round((place + 1) * share) > round(place * share) for place in range(len(rows))]
    pairs = list(zip(rows, taken, strict=True))
    return [row for row, is_taken in pairs if is_taken], [row for row, is_taken in pairs if not is_taken]


def _write(path: Path, columns: dict[str, Sequence[object]], rows: Iterable[int]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([cells[row] for cells in columns.values()] for row in rows)


def _constant_guess(
    metric: Metric[Any], answers: dict[str, list[str]], train: list[int]
) -> dict[str, object]:
    if isinstance(metric, Probabilities):
        shares = metric.truth[train].mean(axis=0).tolist()
        return {wanted.heading: round(share, 6) for wanted, share in zip(metric.wanted, shares, strict=True)}
    if isinstance(metric, Quantities):
        average = statistics.median if metric.definition.name in ("mae", "mape") else statistics.fmean
        means = (f"{average(column.tolist()):.6g}" for column in metric.truth[train].T)
        return dict(zip(answers, means, strict=True))
    return {heading: statistics.mode(cells[row] for row in train) for heading, cells in answers.items()}


def _baseline(folder: Path, labelled: Path, maximising: bool) -> float:
    """The sample's value on the split where it does best, rounded so that it earns nothing on either."""
    try:
        with PredictionTask(folder, TaskOptions()) as task:
            grade = task.judge(task.read(folder / SAMPLE))
    except UserError as error:
        reason = str(error).rpartition("`: ")[2]
        raise UserError(f"{labelled} has too few rows of some kind to be split: {reason}") from None
    assert isinstance(grade, Graded), grade
    values = [measure.value for (measure,) in grade.splits.values() if measure]
    rounding = Context(_BASELINE_DIGITS, ROUND_CEILING if maximising else ROUND_FLOOR)
    return float(rounding.create_decimal(repr(max(values) if maximising else min(values))))


def _features(
    table: CsvTable, answers: list[Column], ids: Column | None, keep: Sequence[str]
) -> tuple[list[Column], list[Column]]:
    """The columns to hand out, and those to leave out since they may give answers away."""
    others = [column for column in table.columns if column not in answers and column is not ids]
    kept = [table.column(heading) for heading in keep]
    for column in kept:
        if column not in others or (column.name == "id" and not ids):
            raise UserError(
                f"--keep cannot hand out {column.heading}, which is an id or an answer; see --id."
            )
    doubted = [column for column in others if column not in kept]
    giveaways = find_giveaways(doubted, answers)
    # Old ids tell nothing honest, and often run in the order of the answers.
    left_out = [
        column
        for column in doubted
        if column in giveaways
        or column.is_index
        or column.name in ("id", "usage")
        or (is_id(column.heading) and Ids([column]).distinct == len(table))
    ]
    features = [table.column(column.heading) for column in others if column not in left_out]
    if not features:
        reason = f" {_left_out_message(left_out)}" if giveaways else ""
        raise UserError(f"{table.name} has no column to predict from, besides its ids and answers.{reason}")
    return features, left_out


def _left_out_message(columns: list[Column]) -> str:
    headings = ", ".join(column.heading or "the index" for column in columns)
    return f"Left out, since it may give answers away: {headings}. --keep COLUMN hands one out anyway."


def _text_column(features: list[Column]) -> Column | None:
    """The column to show beside a wrong row: one headed `text` or `message`, or else the wordiest prose."""
    if named := [column for column in features if column.name in TEXT]:
        return named[0]
    rows = sampled_rows(len(features[0]))
    wordy = [column for column in features if any(" " in block for block in column.blocks)]
    wordiest = max(wordy, key=lambda column: words_per_cell(column.cells(rows)), default=None)
    return wordiest if wordiest and is_prose(wordiest.cells(rows)) else None


def write_task(labelled: Path, folder: Path, name: str, plan: Plan) -> list[str]:
    """Returns what was decided, to tell the user."""
    table = read_table(labelled, likely=list(map(name_of, plan.answers)))
    targets = list(map(table.filled, plan.answers)) or [table.find(*_ANSWER_HEADINGS) or table.columns[-1]]
    metric, kept_ids = _metric(labelled, targets, plan), table.filled(plan.id) if plan.id else None
    if kept_ids:
        Ids([kept_ids]).refuse_repeats(table)
    features, left_out = _features(table, targets, kept_ids, plan.keep)
    answers = {column.heading: _cells(column) for column in targets}

    # Two separate draws, so that a row's place tells neither its answer nor its split.
    draw = random.Random(plan.seed)
    shuffled, numbers = (draw.sample(range(len(table)), len(table)) for _ in range(2))
    first = answers[targets[0].heading]
    # Dealing them in the order of their classes gives each split its share of each class.
    ordered = sorted(shuffled, key=first.__getitem__) if metric.classes else shuffled
    test, train = _deal(ordered, plan.test_share)
    public, private = _deal(test, plan.public_share)
    if not (train and public and private):
        raise UserError(f"{labelled} has too few rows to split into training, public and private ones.")
    test, train = (sorted(rows, key=numbers.__getitem__) for rows in (test, train))

    rows, is_public = range(len(table)), set(public)
    ids: dict[str, Sequence[object]] = {"id": [number + 1 for number in numbers]}
    if kept_ids:
        ids = {kept_ids.heading: list(kept_ids)}
    given = {**ids, **{column.heading: _cells(column) for column in features}}
    usage = ["Public" if row in is_public else "Private" for row in rows]
    guess = {heading: [cell] * len(rows) for heading, cell in _constant_guess(metric, answers, train).items()}
    _write(folder / "data/train.csv", {**given, **answers}, train)
    _write(folder / "data/test.csv", given, test)
    _write(folder / SAMPLE, {**ids, **guess}, test)
    key: dict[str, Sequence[object]] = {**ids, **answers, "Usage": usage}
    if (texts := _text_column(features)) and "text" not in map(name_of, key):
        key["text"] = given[texts.heading]
    _write(folder / "key.csv", key, test)

    definition = metric.definition
    settings: dict[str, object] = {"name": name, "key": "key.csv", "data": "data", "id": list(ids)}
    settings |= {"answer": list(answers), "metric": definition.name}
    optional = {"classes": [each.label for each in metric.classes], "positive": plan.positive}
    settings |= {setting: value for setting, value in optional.items() if value}
    text = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)
    (folder / FILE_NAME).write_text(text, "utf-8")
    baseline = _baseline(folder, labelled, definition.maximising)
    if baseline == definition.perfect:
        raise UserError(f"a constant guess is perfect on rows of {labelled}; it needs more varied answers.")
    text += "# The baseline is the sample submission's value. Set best to that of a good solution.\n"
    text += f"points: {{baseline: {baseline}, best: {definition.perfect}}}\n"
    (folder / FILE_NAME).write_text(text, "utf-8")
    said = [
        f"The task is to predict {listed(list(answers))}, measured by {definition.name}.",
        f"It has {len(train):,} rows to train on, {len(public):,} public and {len(private):,} private.",
    ]
    if left_out:
        said.append(_left_out_message(left_out))
    if kept_ids and find_giveaways([kept_ids], targets):
        said.append(f"The ids in {kept_ids.heading} give answers away. Without --id the rows get new ones.")
    return said
