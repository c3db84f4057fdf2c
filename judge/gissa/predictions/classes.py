"""The classes that an answer may name."""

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
from gissa.predictions.tables import CLASS, CLASS_NAME, Column, CsvTable, Rows, read_table, take

MAX_CLASSES = 1000
NO_CLASS = MAX_CLASSES  # as a place among them
_BLANK_MARKS = ("-", "?", ".")
_TRUTH_VALUES = {"false": "0", "true": "1"}


class Class(NamedTuple):
    label: str  # as a submission writes it, such as `3`
    name: str = ""  # what people call it, if known; a submission may write this instead

    def __str__(self) -> str:
        return f"{self.label} {self.name}".strip()


def sort_key(label: str) -> tuple[float, str]:
    """Numbers in their order, and then words in theirs."""
    number = to_number(label.replace(",", "."))
    return (math.inf if math.isnan(number) else number), label


def distinct(column: Column, rows: Rows) -> list[str]:
    cells, codes = column.coded
    return cells if len(rows) == len(column) else [cells[code] for code in sorted(set(take(codes, rows)))]


def _fold_truth_values(cell: str) -> str:
    folded = fold(cell)
    return _TRUTH_VALUES.get(folded, folded)


def spellings_of(classes: Sequence[Class]) -> Spellings:
    """A class is written as its label or its name. Of two classes, `True` is also `1` and `False` is `0`."""
    places: dict[str, int] = {}
    for place, each in enumerate(classes):
        if each.name:
            places[each.name] = NO_MATCH if each.name in places else place
    places |= {each.label: place for place, each in enumerate(classes)}
    return Spellings(places, _fold_truth_values if len(classes) <= len(_TRUTH_VALUES) else fold)


def resolve(cells: Iterable[str], classes: Sequence[Class]) -> dict[str, int]:
    """The place in `classes` of each of the cells that means exactly one of them."""
    spellings = spellings_of(classes)
    return {cell: place for cell in cells if (place := spellings.find(cell)) != NO_MATCH}


def places_by_row(column: Column, places: dict[str, int]) -> "array[int]":
    """From the places that `resolve` gave its cells."""
    cells, codes = column.coded
    return take(array("I", [places.get(cell, NO_CLASS) for cell in cells]), codes)


def _missing_value(cells: list[str]) -> str | None:
    """The cell that stands for no answer, if any. `NaN` or `-` does among numbers, but not among words."""
    if "" in cells:
        return ""
    marks = []
    for cell in cells:
        if is_missing(cell) or cell in _BLANK_MARKS:
            marks.append(cell)
        elif not is_number(cell):
            return None
    return marks[0] if 0 < len(marks) < len(cells) else None


def classes_in(table: CsvTable, column: Column, rows: Rows) -> list[Class]:
    """The distinct classes of these rows, in order, and named by the table's `topic` column if it has one."""
    names = table.find(*CLASS_NAME)
    named = dict(zip(column, names, strict=True)) if names and names is not column else {}
    found: dict[str, Class] = {}
    cells = distinct(column, rows)
    if (mark := _missing_value(cells)) is not None:
        lacking = [row for row, cell in zip(rows, column.cells(rows), strict=True) if cell == mark]
        advice = "if it is a class, list the `classes` in a task.yaml"
        marked = f"{quote(mark)} marks a missing value among numbers; {advice}"
        table.refuse(lacking, marked if mark else f"the {column.heading} is empty")
    for cell in cells:
        label, name = canonical(cell), named.get(cell, "")
        found.setdefault(label, Class(label, "" if fold(name) == fold(label) else name))
        if len(found) > MAX_CLASSES:
            raise UserError(
                f"{table.name} is over the limit of {MAX_CLASSES:,} classes. If its answers are quantities or"
                " free text, choose a metric such as rmse or exact."
            )
    return sorted(found.values(), key=lambda each: sort_key(each.label))


def read_classes(path: Path, *headings: str) -> list[Class]:
    """Those of a file of training data, from its column with one of these headings or a usual one."""
    names = (*map(str.casefold, headings), *CLASS)
    table = read_table(path, names)
    return classes_in(table, table.column(*names), range(len(table)))
