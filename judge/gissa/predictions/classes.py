"""The classes that an answer may name, and finding which of them a cell means.

Code refers to a class by its place in a list of classes.
"""

import math
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gissa.errors import UserError
from gissa.predictions.cells import (
    NO_MATCH,
    Spellings,
    canonical,
    fold,
    is_missing,
    is_number,
    quote,
    to_number,
)
from gissa.predictions.tables import (
    CLASS_HEADINGS,
    CLASS_NAME_HEADINGS,
    CsvColumn,
    CsvTable,
    Rows,
    read_table,
    take,
)

MAX_CLASSES = 1000
NO_CLASS = MAX_CLASSES  # The place that stands for a cell which names no class.
_BLANK_SIGNS = ("-", "?", ".")
_TRUTH_VALUES = {"false": "0", "true": "1"}


class Class(NamedTuple):
    """One class of a classification task."""

    label: str  # What a submission writes, such as `3`.
    name: str = ""  # What people call the class, if that is known. A submission may write this instead.

    def __str__(self) -> str:
        return f"{self.label} {self.name}".strip()


def label_order(label: str) -> tuple[float, str]:
    """Sort numbers by their size, and put words after them in alphabetical order."""
    number = to_number(label.replace(",", "."))
    return (math.inf if math.isnan(number) else number), label


def distinct_cells(column: CsvColumn, rows: Rows) -> list[str]:
    """Return the different cells in these rows, in the order in which the column first has them."""
    cells = column.distinct
    if len(rows) == len(column):
        return cells
    return [cells[code] for code in sorted(set(take(column.codes, rows)))]


def _fold_truth_values(cell: str) -> str:
    folded = fold(cell)
    return _TRUTH_VALUES.get(folded, folded)


def spellings_of(classes: Sequence[Class]) -> Spellings:
    """A class is written as its label or its name. Of two classes, `True` is also `1` and `False` is `0`."""
    places: dict[str, int] = {}
    for place, class_ in enumerate(classes):
        if class_.name:
            places[class_.name] = NO_MATCH if class_.name in places else place
    places |= {class_.label: place for place, class_ in enumerate(classes)}
    return Spellings(places, _fold_truth_values if len(classes) <= len(_TRUTH_VALUES) else fold)


def match_classes(cells: Iterable[str], classes: Sequence[Class]) -> dict[str, int]:
    """Return the place in `classes` of each of the cells that means exactly one of them."""
    spellings = spellings_of(classes)
    return {cell: place for cell in cells if (place := spellings.find(cell)) != NO_MATCH}


def places_by_row(column: CsvColumn, places: dict[str, int]) -> "array[int]":
    """Return each row's class, or NO_CLASS, from the places that `match_classes` gave the cells."""
    place_by_code = array("I", [places.get(cell, NO_CLASS) for cell in column.distinct])
    return take(place_by_code, column.codes)


def _missing_value(cells: list[str]) -> str | None:
    """The cell that stands for no answer, if any. `NaN` or `-` does among numbers, but not among words."""
    if "" in cells:
        return ""
    blanks = []
    for cell in cells:
        if is_missing(cell) or cell in _BLANK_SIGNS:
            blanks.append(cell)
        elif not is_number(cell):
            return None
    return blanks[0] if 0 < len(blanks) < len(cells) else None


def classes_in(table: CsvTable, column: CsvColumn, rows: Rows) -> list[Class]:
    """The distinct classes of these rows, in order, and named by the table's `topic` column if it has one."""
    names = table.find(*CLASS_NAME_HEADINGS)
    names_by_cell = dict(zip(column, names, strict=True)) if names and names is not column else {}
    classes: dict[str, Class] = {}
    cells = distinct_cells(column, rows)
    blank = _missing_value(cells)
    if blank is not None:
        blank_rows = [row for row, cell in zip(rows, column.cells(rows), strict=True) if cell == blank]
        advice = "if it is a class, list the `classes` in a task.yaml"
        reason = f"{quote(blank)} marks a missing value among numbers; {advice}"
        table.refuse(blank_rows, reason if blank else f"the {column.heading} is empty")
    for cell in cells:
        label = canonical(cell)
        name = names_by_cell.get(cell, "")
        classes.setdefault(label, Class(label, "" if fold(name) == fold(label) else name))
        if len(classes) > MAX_CLASSES:
            raise UserError(
                f"{table.name} is over the limit of {MAX_CLASSES:,} classes. If its answers are quantities or"
                " free text, choose a metric such as rmse or exact."
            )
    return sorted(classes.values(), key=lambda class_: label_order(class_.label))


def read_classes(path: Path, *headings: str) -> list[Class]:
    """Read the classes of a file of training data, from a column with one of these or a usual heading."""
    names = (*map(str.casefold, headings), *CLASS_HEADINGS)
    table = read_table(path, names)
    return classes_in(table, table.column(*names), range(len(table)))
