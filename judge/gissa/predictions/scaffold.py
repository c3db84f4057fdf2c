"""Making a task's folder from a labelled table, for `gissa new task`.

`write_task` splits the rows into training, public and private ones, and writes the data, the key, a sample
submission, a short statement and task.yaml. It leaves out any column that gives the answers away; the second
half of this file finds those.
"""

import csv
import math
import random
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gissa.errors import UserError
from gissa.options import TaskOptions
from gissa.predictions.cells import is_number, is_whole, to_number
from gissa.predictions.documents import is_id, name_of
from gissa.predictions.grading import TableGrader
from gissa.predictions.key import Ids, Key
from gissa.predictions.metrics.base import Metric, MetricDefinition
from gissa.predictions.metrics.probabilities import ClassScoreMetric
from gissa.predictions.metrics.regression import NumberMetric
from gissa.predictions.results import ScoredResult
from gissa.predictions.settings import TASK_FILE, SettingError, SettingsLocation, TaskSettings
from gissa.predictions.tables import TEXT_HEADINGS, CsvColumn, CsvTable, Rows, read_table
from gissa.predictions.task import PredictionTask
from gissa.views import list_names

SAMPLE = "data/sample_submission.csv"
_STATEMENT_FILE = "statement.md"
_STATEMENT = """\
Predict {answers} for each row of `data/test.csv`.

## Data

| File | Holds |
|---|---|
| `data/train.csv` | {train_rows:,} rows with their answers, to train on |
| `data/test.csv` | {test_rows:,} rows without them |
| `data/sample_submission.csv` | A constant guess, in the form that you hand in |

The features are {features}.
"""
_ANSWER_HEADINGS = ("class", "label", "target", "answer")
_MAX_NUMBERED_CLASSES = 20  # More whole numbers than this are taken for quantities.
_BASELINE_DIGITS = 4

Columns = dict[str, Sequence[object]]  # The cells of a file to write, by their headings.


class TaskPlan(NamedTuple):
    """What the user asked for. None and empty values are left for us to choose."""

    answers: Sequence[str]
    id: str | None
    metric: str | None
    positive: str | None
    test_share: float
    public_share: float
    seed: int | None
    classes: Sequence[str] = ()  # From the lowest to the highest.
    keep: Sequence[str] = ()  # Columns to hand out, even if they seem to give answers away.


class _SplitRows(NamedTuple):
    train: list[int]
    test: list[int]
    public: set[int]  # A part of the test rows.
    new_ids: list[int]  # One for each row of the table.


def write_task(labelled: Path, folder: Path, name: str, plan: TaskPlan) -> list[str]:
    """Write a task into an empty folder, and return sentences that tell the user what was decided."""
    table = read_table(labelled, likely=list(map(name_of, plan.answers)))
    targets = list(map(table.filled, plan.answers)) or [table.find(*_ANSWER_HEADINGS) or table.columns[-1]]
    metric = _prepare_metric(table, targets, plan)
    kept_ids = table.filled(plan.id) if plan.id else None
    if kept_ids:
        Ids([kept_ids]).refuse_repeats(table)
    features, left_out = _choose_features(table, targets, kept_ids, plan.keep)
    answers = {column.heading: _cells(column) for column in targets}
    rows = _split_rows(labelled, answers[targets[0].heading], plan, by_class=bool(metric.classes))

    ids: Columns = {kept_ids.heading: list(kept_ids)} if kept_ids else {"id": rows.new_ids}
    handed_out = {**ids, **{column.heading: _cells(column) for column in features}}
    guess = _constant_guess(metric, answers, rows.train)
    usage = ["Public" if row in rows.public else "Private" for row in range(len(table))]
    key: Columns = {**ids, **answers, "Usage": usage}
    texts = _text_column(features)
    if texts and "text" not in map(name_of, key):
        key["text"] = handed_out[texts.heading]
    _write_csv(folder / "data/train.csv", {**handed_out, **answers}, rows.train)
    _write_csv(folder / "data/test.csv", handed_out, rows.test)
    _write_csv(
        folder / SAMPLE, {**ids, **{heading: [guess[heading]] * len(table) for heading in guess}}, rows.test
    )
    _write_csv(folder / "key.csv", key, rows.test)

    statement = _STATEMENT.format(
        answers=list_names([f"`{heading}`" for heading in answers]),
        features=list_names([f"`{column.heading}`" for column in features]) or "yet to be added",
        train_rows=len(rows.train),
        test_rows=len(rows.test),
    )
    (folder / _STATEMENT_FILE).write_text(statement, "utf-8")

    settings: dict[str, object] = {
        "name": name,
        "statement": _STATEMENT_FILE,
        "key": "key.csv",
        "data": "data",
    }
    settings |= {"id": list(ids), "answer": list(answers), "metric": metric.definition.name}
    if metric.classes:
        settings["classes"] = [class_.label for class_ in metric.classes]
    if plan.positive:
        settings["positive"] = plan.positive
    _write_settings(folder, settings, metric.definition, labelled)

    private_count = len(rows.test) - len(rows.public)
    messages = [
        f"The task is to predict {list_names(list(answers))}, measured by {metric.definition.name}.",
        f"It has {len(rows.train):,} rows to train on, {len(rows.public):,} public"
        f" and {private_count:,} private.",
    ]
    if left_out:
        messages.append(_left_out_message(left_out))
    if kept_ids and _find_giveaways([kept_ids], targets):
        messages.append(
            f"The ids in {kept_ids.heading} give answers away. Without --id the rows get new ones."
        )
    return messages


def _split_rows(labelled: Path, answers: list[str], plan: TaskPlan, by_class: bool) -> _SplitRows:
    # The split and the ids are separate draws, so that an id tells neither a row's answer nor its split.
    generator = random.Random(plan.seed)
    rows = generator.sample(range(len(answers)), len(answers))
    new_ids = generator.sample(range(1, len(answers) + 1), len(answers))
    if by_class:  # Taking evenly from the sorted rows gives each split its share of each class.
        rows.sort(key=lambda row: answers[row])
    test, train = _take_evenly(rows, plan.test_share)
    public, private = _take_evenly(test, plan.public_share)
    if not (train and public and private):
        raise UserError(f"{labelled} has too few rows to split into training, public and private ones.")
    train.sort(key=lambda row: new_ids[row])
    test.sort(key=lambda row: new_ids[row])
    return _SplitRows(train, test, set(public), new_ids)


def _write_settings(
    folder: Path, settings: dict[str, object], definition: MetricDefinition, labelled: Path
) -> None:
    """We write task.yaml twice, since the task must exist before it can grade its sample for a baseline."""
    text = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)
    (folder / TASK_FILE).write_text(text, "utf-8")
    baseline = _baseline(folder, labelled, definition.higher_is_better)
    if baseline == definition.perfect_value:
        raise UserError(f"a constant guess is perfect on rows of {labelled}; it needs more varied answers.")
    text += "# The baseline is the sample submission's value. Set best to that of a good solution.\n"
    text += f"points: {{baseline: {baseline}, best: {definition.perfect_value}}}\n"
    (folder / TASK_FILE).write_text(text, "utf-8")


def _cells(column: CsvColumn) -> list[str]:
    """Return the cells with decimal points, since the files that we write separate cells with commas."""
    if column.decimal_comma and _are_numbers(column):
        numbers = zip(column, column.numbers, strict=True)
        return [repr(number) if "," in cell and math.isfinite(number) else cell for cell, number in numbers]
    return list(column)


def _are_numbers(cells: Iterable[str]) -> bool:
    """True if every cell is a number or is empty."""
    return all(is_number(cell) for cell in cells if cell)


def _are_quantities(column: CsvColumn) -> bool:
    cells = column.distinct
    has_fractions = not all(map(is_whole, cells))
    return _are_numbers(cells) and (has_fractions or len(cells) > _MAX_NUMBERED_CLASSES)


def _listed_classes(answers: list[CsvColumn], plan: TaskPlan) -> list[str] | None:
    """The classes in the order that the user gave. Kappa needs one, and words have none of their own."""
    if len(set(plan.classes)) < len(plan.classes) or not all(plan.classes):
        raise UserError("--classes must name each class once, with commas between them.")
    if plan.classes:
        return list(plan.classes)
    if (plan.metric or "").strip().lower() != "kappa_quadratic":
        return None
    cells = sorted(set(answers[0]))
    if _are_numbers(cells):
        return None
    if len(cells) == 2:  # Kappa is the same in both orders.
        return cells
    raise UserError(
        f"kappa_quadratic needs the order of the classes {list_names(cells)}. Give them from the lowest"
        " to the highest, as in --classes small,medium,large."
    )


def _prepare_metric(table: CsvTable, answers: list[CsvColumn], plan: TaskPlan) -> Metric[Any]:
    """Treat the whole table as a key, so that an answer that does not suit is refused with its line there."""
    are_quantities = not plan.classes and any(map(_are_quantities, answers))
    settings = TaskSettings(
        key=table.name,
        answer=[column.heading for column in answers],
        metric=plan.metric or ("rmse" if are_quantities else "accuracy"),
        classes=_listed_classes(answers, plan),
        positive=plan.positive,
    )
    command_line = SettingsLocation(None)
    key = Key(table, [], settings.answer_headings(), command_line)
    (metric,) = TableGrader(key, settings, command_line, TaskOptions(), scorers={}).metrics
    return metric


def _take_evenly(rows: list[int], share: float) -> tuple[list[int], list[int]]:
    """Take a share of the rows, evenly along their order. Return those rows, and the rest."""
    taken = [round((place + 1) * share) > round(place * share) for place in range(len(rows))]
    pairs = list(zip(rows, taken, strict=True))
    return [row for row, is_taken in pairs if is_taken], [row for row, is_taken in pairs if not is_taken]


def _write_csv(path: Path, columns: Columns, rows: Iterable[int]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([cells[row] for cells in columns.values()] for row in rows)


def _constant_guess(
    metric: Metric[Any], answers: dict[str, list[str]], train: list[int]
) -> dict[str, object]:
    """Return the best guess that ignores the features, by the headings of the sample submission."""
    if isinstance(metric, ClassScoreMetric):
        shares = metric.expected[train].mean(axis=0).tolist()
        return {heading: round(share, 6) for heading, share in zip(metric.headings, shares, strict=True)}
    if isinstance(metric, NumberMetric):
        average = statistics.median if metric.definition.name in ("mae", "mape") else statistics.fmean
        averages = (f"{average(column.tolist()):.6g}" for column in metric.expected[train].T)
        return dict(zip(answers, averages, strict=True))
    return {heading: statistics.mode(cells[row] for row in train) for heading, cells in answers.items()}


def _baseline(folder: Path, labelled: Path, higher_is_better: bool) -> float:
    """Return the sample's value on the split where it does best, rounded so that it earns 0 on both."""
    try:
        with PredictionTask(folder, TaskOptions()) as task:
            result = task.judge(task.read(folder / SAMPLE))
    except UserError as error:
        # The user has not written the task.yaml, so the message need not name a place in it.
        reason = f"{error.reason}." if isinstance(error, SettingError) else str(error)
        raise UserError(f"{labelled} has too few rows of some kind to be split: {reason}") from None
    assert isinstance(result, ScoredResult), result
    values = [evaluation.value for (evaluation,) in result.splits.values() if evaluation]
    best, rounding = (max(values), ROUND_CEILING) if higher_is_better else (min(values), ROUND_FLOOR)
    return float(Context(_BASELINE_DIGITS, rounding).create_decimal(repr(best)))


def _choose_features(
    table: CsvTable, answers: list[CsvColumn], ids: CsvColumn | None, keep: Sequence[str]
) -> tuple[list[CsvColumn], list[CsvColumn]]:
    """The columns to hand out, and those to leave out since they may give answers away."""
    others = [column for column in table.columns if column not in answers and column is not ids]
    kept = [table.column(heading) for heading in keep]
    for column in kept:
        if column not in others or (column.name == "id" and not ids):
            raise UserError(
                f"--keep cannot hand out {column.heading}, which is an id or an answer; see --id."
            )
    to_check = [column for column in others if column not in kept]
    giveaways = _find_giveaways(to_check, answers)
    # The table's old ids are of no use as features, and often run in the order of the answers.
    left_out = [
        column
        for column in to_check
        if column in giveaways
        or column.is_index
        or column.name in ("id", "usage")
        or (is_id(column.heading) and Ids([column]).distinct_count == len(table))
    ]
    features = [table.column(column.heading) for column in others if column not in left_out]
    if not features:
        reason = f" {_left_out_message(left_out)}" if giveaways else ""
        raise UserError(f"{table.name} has no column to predict from, besides its ids and answers.{reason}")
    return features, left_out


def _left_out_message(columns: list[CsvColumn]) -> str:
    headings = ", ".join(column.heading or "the index" for column in columns)
    return f"Left out, since it may give answers away: {headings}. --keep COLUMN hands one out anyway."


def _text_column(features: list[CsvColumn]) -> CsvColumn | None:
    """The column to show beside a wrong row: one headed `text` or `message`, or else the wordiest prose."""
    if named := [column for column in features if column.name in TEXT_HEADINGS]:
        return named[0]
    rows = _sampled_rows(len(features[0]))
    wordy = [column for column in features if any(" " in block for block in column.blocks)]
    wordiest = max(wordy, key=lambda column: _words_per_cell(column.cells(rows)), default=None)
    return wordiest if wordiest and _is_prose(wordiest.cells(rows)) else None


# Finding the columns that give answers away. A column is not suspected for being a good predictor, as a
# petal's length is. It must be the answer in another form, or a row number that follows the answers.

_SAMPLED_ROWS = 3000
_MIN_EVIDENCE = 10  # With fewer rows or values than this, a pattern may well be chance.
_MAX_EMPTY_SHARE = 0.1  # If more cells than this are empty, being empty counts as a value of its own.
_MIN_ROWS_PER_CATEGORY = 5
_MIN_WORDS_OF_PROSE = 3  # In an average cell.
_MAX_NUMBERS_PER_ROW = 2  # Row numbers have gaps where rows were removed.
_MAX_CHANGES_WHEN_SORTED = 0.25  # This is a share of the changes of class in a shuffled table.
_NUMBERED = re.compile(r"([^0-9]*)([0-9]{1,18})(?:\.0)?([^0-9]*)")  # Such as `17` or `img_017.png`.
_LETTER = re.compile(r"[^\W\d_]")
_DIGITS = re.compile(r"[0-9]+")

Cells = Sequence[str]


def _sampled_rows(row_count: int) -> Rows:
    """Enough rows to show a pattern. They are the same each time, and in the table's order."""
    return sorted(random.Random(0).sample(range(row_count), min(row_count, _SAMPLED_ROWS)))


def _words_per_cell(cells: Cells) -> float:
    return sum(len(cell.split()) for cell in cells) / len(cells)


def _is_prose(cells: Cells) -> bool:
    return _words_per_cell(cells) >= _MIN_WORDS_OF_PROSE


def _numbers(cells: Cells) -> list[float] | None:
    """The cells as numbers, or None if one of them is not a number."""
    numbers = []
    for cell in cells:
        numbers.append(to_number(cell.replace(",", ".")))
        if math.isnan(numbers[-1]):
            return None
    return numbers


def _determines(causes: Cells, effects: Cells) -> bool:
    """True if rows with the same cause always have the same effect."""
    return len(set(zip(causes, effects, strict=True))) == len(set(causes))


def _renames_classes(cells: Cells, answers: Cells) -> bool:
    """True if the cells are other names of the classes, or of parts of them, as breeds are of species."""
    categories = len(set(cells))
    classes = len(set(answers))
    if classes < 2 or not _determines(cells, answers):
        return False
    if categories == classes:
        return 2 * categories <= len(cells)
    # A measurement that separates the classes is an honest feature, and so is a message that is repeated.
    are_names = not _are_numbers(cells) and not _is_prose(cells)
    return are_names and _MIN_ROWS_PER_CATEGORY * categories <= len(cells)


def _rescales(cells: Cells, answers: Cells) -> bool:
    """True if the cells rank all rows as the answers do, as a copy in other units or a logarithm does."""
    if min(len(set(cells)), len(set(answers))) < _MIN_EVIDENCE:
        return False
    targets = _numbers(answers)
    values = _numbers(cells) if targets else None
    if not (targets and values):
        return False
    for direction in 1, -1:
        pairs = sorted(zip(targets, (direction * value for value in values), strict=True))
        if all(first[1] <= second[1] for first, second in pairwise(pairs)):
            return True
    return False


def _row_numbers(cells: Cells, row_count: int) -> list[int] | None:
    """The number in each cell, or None unless the cells count the rows of a table of this size."""
    if len(set(cells)) < len(cells):
        return None
    numbers = []
    surroundings = set()
    for cell in cells:
        if not (match := _NUMBERED.fullmatch(cell)):
            return None
        numbers.append(int(match[2]))
        surroundings.add((match[1], match[3]))
    is_dense = max(numbers) - min(numbers) < _MAX_NUMBERS_PER_ROW * row_count
    return numbers if is_dense and len(surroundings) == 1 else None


def _follows_sorted_answers(cells: Cells, answers: Cells, row_count: int) -> bool:
    """True if the cells are row numbers, in whose order the rows of each class lie together."""
    if not (numbers := _row_numbers(cells, row_count)):
        return False
    ordered = [answer for _, answer in sorted(zip(numbers, answers, strict=True))]
    changes = sum(first != second for first, second in pairwise(ordered))
    sizes = Counter(answers).values()
    changes_by_chance = len(answers) - sum(size * size for size in sizes) / len(answers)
    is_grouped = changes == len(sizes) - 1 and 2 * len(sizes) <= len(answers)
    return changes > 0 and (is_grouped or changes <= _MAX_CHANGES_WHEN_SORTED * changes_by_chance)


def _encodes_classes(cells: Cells, answers: Cells) -> bool:
    """True if the cells are names whose folder or letters tell the class, as in `cats/f3.png` or `cat17`."""
    if _is_prose(cells) or not all(_LETTER.search(cell) and not is_number(cell) for cell in cells):
        return False
    folders = [cell.replace("\\", "/").rpartition("/")[0] for cell in cells]
    without_digits = [_DIGITS.sub("", cell) for cell in cells]
    return _renames_classes(folders, answers) or _renames_classes(without_digits, answers)


def _gives_away(column: CsvColumn, cells: Cells, answer: CsvColumn, answers: Cells) -> bool:
    filled = [row for row, cell in enumerate(cells) if cell]
    if len(filled) >= (1 - _MAX_EMPTY_SHARE) * len(cells):
        cells, answers = [cells[row] for row in filled], [answers[row] for row in filled]
    if len(cells) < _MIN_EVIDENCE:
        return False
    # `pandas.get_dummies` turns the answer `species` into columns such as `species_setosa`.
    is_indicator = column.name.startswith(f"{answer.name}_") and len(set(cells)) == 2
    return (
        (is_indicator and 2 * len(set(answers)) <= len(answers) and _determines(answers, cells))
        or _renames_classes(cells, answers)
        or _encodes_classes(cells, answers)
        or _rescales(cells, answers)
        or _follows_sorted_answers(cells, answers, len(column))
    )


def _find_giveaways(columns: Sequence[CsvColumn], answers: Sequence[CsvColumn]) -> list[CsvColumn]:
    """Those of the columns from which one of the answers can be read off."""
    rows = _sampled_rows(len(answers[0]))
    samples = [(answer, answer.cells(rows)) for answer in answers]
    giveaways = []
    for column in columns:
        cells = column.cells(rows)
        if any(_gives_away(column, cells, answer, sample) for answer, sample in samples):
            giveaways.append(column)
    return giveaways
