"""Which classes were taken for which, as views and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from gissa.predictions.classes import Class
from gissa.views import Matrix, Section, Table, Text, View

WRONG_IN_TEXT, WRONG_IN_PAGE = 100, 1000
_MOST_IN_MATRIX = _MOST_PAIRS = 20
_TERMS = """Recall is the share of a class's rows that were found. \
Precision is the share of the rows given that class that belong to it."""

Pairs = Counter[tuple[int, int]]  # the rows of each expected and given class, by their places


class ClassResult(Struct, frozen=True):
    label: str
    name: str
    total: int  # rows that belong to the class
    correct: int
    predicted: int  # rows that the submission gave to it


class WrongRow(Struct, frozen=True, gc=False):
    id: str
    line: int
    expected: str
    predicted: str
    text: str | None


def _results(classes: Sequence[Class], pairs: Pairs) -> list[ClassResult]:
    totals, predicted = Counter[int](), Counter[int]()
    for (expected, given), rows in pairs.items():
        totals[expected] += rows
        predicted[given] += rows
    return [
        ClassResult(each.label, each.name, totals[place], pairs[place, place], predicted[place])
        for place, each in enumerate(classes)
    ]


def _counts(classes: Sequence[Class], pairs: Pairs) -> list[list[int]]:
    places = range(len(classes))
    return [[pairs.get((expected, given), 0) for given in places] for expected in places]


def fields(classes: Sequence[Class], pairs: Pairs) -> dict[str, Any]:
    return {"topics": _results(classes, pairs), "confusion": _counts(classes, pairs)}


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.3f}" if whole else "-"


def by_class(results: Sequence[ClassResult]) -> Section:
    title = "By class"
    if len(results) > _MOST_IN_MATRIX:
        results = sorted(results, key=lambda result: result.correct / result.total if result.total else 1)
        title += ", the lowest recall first"
    rows = [
        (
            str(Class(result.label, result.name)),
            f"{result.correct}/{result.total}",
            _share(result.correct, result.total),
            _share(result.correct, result.predicted),
        )
        for result in results
    ]
    noun = "Topic" if any(result.name for result in results) else "Class"
    return Section(title, [Table([noun, "Correct", "Recall", "Precision"], rows, minor=["Correct"])], _TERMS)


def views(classes: Sequence[Class], pairs: Pairs) -> Iterator[View]:
    """With many classes the table by class is long, so the most confused pairs come before it."""
    results = _results(classes, pairs)
    if len(classes) <= _MOST_IN_MATRIX:
        yield by_class(results)
        yield Section("Confusion matrix", [Matrix([each.label for each in classes], _counts(classes, pairs))])
        return
    if mistakes := sorted((-rows, *pair) for pair, rows in pairs.items() if pair[0] != pair[1]):
        rows = [
            (str(classes[expected]), str(classes[given]), -rows, f"{-rows / results[expected].total:.0%}")
            for rows, expected, given in mistakes[:_MOST_PAIRS]
        ]
        table = Table(["Expected", "Given", "Rows", "Of the class"], rows, "<<", minor=["Of the class"])
        yield Section("Most confused", [table])
    yield by_class(results)


def _table(classes: Sequence[Class], wrong: Sequence[WrongRow]) -> Table:
    names = {each.label: str(each) for each in classes}
    rows = [(row.id, row.line, names[row.expected], names[row.predicted], row.text or "") for row in wrong]
    header = ["Id", "Line", "Expected", "Given", *(["Text"] if any(row.text for row in wrong) else [])]
    return Table(header, [row[: len(header)] for row in rows], "<><<<", minor=["Line"])


def wrong_rows(classes: Sequence[Class], wrong: Sequence[WrongRow], hidden: int) -> View:
    if not wrong:
        return Text("No wrong rows.")
    more = [Text(f"… and {hidden:,} more; --json lists all.")] if hidden else []
    return Section("Wrong rows", [_table(classes, wrong), *more])


def further_wrong_rows(classes: Sequence[Class], wrong: Sequence[WrongRow]) -> View:
    return Section(f"The next {len(wrong):,} wrong rows", [_table(classes, wrong)], folded=True)
