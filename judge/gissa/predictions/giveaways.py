"""Finding the columns of a labelled table that give its answers away, so that `new task` can leave them out.

A column is not suspected for being a good predictor, as a petal's length is. It must be the answer in
another form, or a row number that follows the answers.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gissa.predictions.tables.cells import is_number, to_number
from gissa.predictions.tables.column import Column, Rows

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
