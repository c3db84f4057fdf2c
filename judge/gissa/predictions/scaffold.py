"""Making a task's folder from a labelled table."""

import csv
import math
import random
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.options import TaskOptions
from gissa.predictions.cells import is_number, is_whole, listed, to_number
from gissa.predictions.documents import is_id, name_of
from gissa.predictions.factory import NO_ID, GraderFactory
from gissa.predictions.graded import Graded
from gissa.predictions.ids import Ids
from gissa.predictions.metrics.base import Metric
from gissa.predictions.metrics.probabilities import Probabilities
from gissa.predictions.metrics.quantities import Quantities
from gissa.predictions.settings import FILE_NAME
from gissa.predictions.table_grader import TableGrader
from gissa.predictions.tables import TEXT, Column, CsvTable, Rows, read_table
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


_SAMPLED_ROWS = 3000
_LEAST_EVIDENCE = 10  # with fewer rows or values than this, a pattern may well be chance
_MOST_EMPTY_SHARE = 0.1  # of a copy of the answer; more empty cells than this are a value of their own
_LEAST_ROWS_PER_CATEGORY = 5
_LEAST_WORDS_OF_PROSE = 3  # on average in a cell
_MOST_NUMBERS_PER_ROW = 2  # row numbers have gaps where rows were removed
_MOST_CHANGES_WHEN_SORTED = 0.25  # as a share of the changes of class in a shuffled table
_NUMBERED = re.compile(r"([^0-9]*)([0-9]{1,18})(?:\.0)?([^0-9]*)")  # such as `17` or `img_017.png`
_LETTER, _DIGITS = re.compile(r"[^\W\d_]"), re.compile(r"[0-9]+")

Cells = Sequence[str]


def sampled_rows(row_count: int) -> Rows:
    """Enough rows to show a pattern. They are the same each time, and in the table's order."""
    return sorted(random.Random(0).sample(range(row_count), min(row_count, _SAMPLED_ROWS)))


def words_per_cell(cells: Cells) -> float:
    return sum(len(cell.split()) for cell in cells) / len(cells)


def is_prose(cells: Cells) -> bool:
    return words_per_cell(cells) >= _LEAST_WORDS_OF_PROSE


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
    categories, classes = len(set(cells)), len(set(answers))
    if classes < 2 or not _determines(cells, answers):
        return False
    if categories == classes:
        return 2 * categories <= len(cells)
    # A measurement that separates the classes is an honest feature, and so is a message that is repeated.
    are_names = not all(map(is_number, filter(None, cells))) and not is_prose(cells)
    return are_names and _LEAST_ROWS_PER_CATEGORY * categories <= len(cells)


def _rescales(cells: Cells, answers: Cells) -> bool:
    """True if the cells rank all rows as the answers do, as a copy in other units or a logarithm does."""
    if min(len(set(cells)), len(set(answers))) < _LEAST_EVIDENCE:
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
    numbers, surroundings = [], set()
    for cell in cells:
        if not (match := _NUMBERED.fullmatch(cell)):
            return None
        numbers.append(int(match[2]))
        surroundings.add((match[1], match[3]))
    is_dense = max(numbers) - min(numbers) < _MOST_NUMBERS_PER_ROW * row_count
    return numbers if is_dense and len(surroundings) == 1 else None


def _numbers_sorted_rows(cells: Cells, answers: Cells, row_count: int) -> bool:
    """True if the cells are row numbers, in whose order the rows of each class lie together."""
    if not (numbers := _row_numbers(cells, row_count)):
        return False
    ordered = [answer for _, answer in sorted(zip(numbers, answers, strict=True))]
    changes = sum(first != second for first, second in pairwise(ordered))
    sizes = Counter(answers).values()
    changes_by_chance = len(answers) - sum(size * size for size in sizes) / len(answers)
    is_grouped = changes == len(sizes) - 1 and 2 * len(sizes) <= len(answers)
    return changes > 0 and (is_grouped or changes <= _MOST_CHANGES_WHEN_SORTED * changes_by_chance)


def _encodes_classes(cells: Cells, answers: Cells) -> bool:
    """True if the cells are names whose folder or letters tell the class, as in `cats/f3.png` or `cat17`."""
    if is_prose(cells) or not all(_LETTER.search(cell) and not is_number(cell) for cell in cells):
        return False
    folders = [cell.replace("\\", "/").rpartition("/")[0] for cell in cells]
    without_digits = [_DIGITS.sub("", cell) for cell in cells]
    return _renames_classes(folders, answers) or _renames_classes(without_digits, answers)


def _gives_away(column: Column, cells: Cells, answer: Column, answers: Cells) -> bool:
    filled = [row for row, cell in enumerate(cells) if cell]
    if len(filled) >= (1 - _MOST_EMPTY_SHARE) * len(cells):
        cells, answers = [cells[row] for row in filled], [answers[row] for row in filled]
    if len(cells) < _LEAST_EVIDENCE:
        return False
    # `pandas.get_dummies` turns the answer `species` into columns such as `species_setosa`.
    is_indicator = column.name.startswith(f"{answer.name}_") and len(set(cells)) == 2
    return (
        (is_indicator and 2 * len(set(answers)) <= len(answers) and _determines(answers, cells))
        or _renames_classes(cells, answers)
        or _encodes_classes(cells, answers)
        or _rescales(cells, answers)
        or _numbers_sorted_rows(cells, answers, len(column))
    )


def find_giveaways(columns: Sequence[Column], answers: Sequence[Column]) -> list[Column]:
    """Those of the columns from which one of the answers can be read off."""
    rows = sampled_rows(len(answers[0]))
    samples = [(answer, answer.cells(rows)) for answer in answers]
    found = []
    for column in columns:
        cells = column.cells(rows)
        if any(_gives_away(column, cells, answer, sample) for answer, sample in samples):
            found.append(column)
    return found
