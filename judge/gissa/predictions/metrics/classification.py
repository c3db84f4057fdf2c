"""Metrics of predicted classes, such as accuracy and F1, and the views of their mistakes.

`ClassMetric` turns each cell into a place in the list of classes. Every value and view is then made from the
confusion matrix, which counts the rows for each pair of an expected and a predicted class. Accuracy needs
neither numpy nor scikit-learn, so a small file is graded at once.
"""

import math
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, count, islice
from operator import eq, ne
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from msgspec import Struct

from gissa.intervals import Interval, proportion
from gissa.predictions.cells import (
    NO_MATCH,
    canonical,
    fold,
    is_missing,
    is_number,
    is_whole,
    quote,
    to_number,
)
from gissa.predictions.classes import (
    MAX_CLASSES,
    NO_CLASS,
    Class,
    distinct_cells,
    label_order,
    match_classes,
    places_by_row,
    spellings_of,
)
from gissa.predictions.matching import ExpectedColumn, FileFault, MatchedTable, is_filled
from gissa.predictions.metrics.base import (
    ClassFormula,
    Evaluation,
    Metric,
    MetricDefinition,
    SubtaskKey,
    call_scikit_learn,
)
from gissa.predictions.tables import MANY_ROWS, Rows, take
from gissa.views import Matrix, Section, Table, Text, View, list_names

if TYPE_CHECKING:
    from gissa.halves import Floats, Halves
    from gissa.predictions.metrics.uncertainty import Selection

_MIN_ROWS_PER_SHOWN_CLASS = 3  # With fewer, knowing which classes there are would give answers away.
_ORDINAL_LEVERAGE = 1.5  # Where classes have an order, one bad row may cost as much as this many rows.
_MAX_WRONG_IN_TEXT = 100
_MAX_WRONG_IN_PAGE = 1000
_MAX_CLASSES_IN_MATRIX = 20
_MAX_CONFUSED_PAIRS = 20
_RECALL_AND_PRECISION = (
    "Recall is the share of a class's rows that were found. "
    "Precision is the share of the rows given that class that belong to it."
)

Confusion = Counter[tuple[int, int]]  # The number of rows, by the places of the expected and predicted class.


class PredictedClasses(NamedTuple):
    classes: Sequence[Class]  # The key's classes, and then any others that the submission uses.
    places: "array[int]"  # The predicted class for each row of the key.


class ClassMetric(Metric[PredictedClasses]):
    """A metric on one column of classes.

    A submission may name a class that the key lacks, which we call a stray. If we know that the list of
    classes is complete, a stray makes the submission invalid. Otherwise its rows are just wrong: a task's
    key may happen to lack a class, and refusing that class would tell a contestant so.
    """

    accepted_settings: tuple[str, ...] = ("classes",)

    def __init__(self, definition: MetricDefinition, subtask_key: SubtaskKey) -> None:
        super().__init__(definition, subtask_key)
        (column,) = subtask_key.answer_columns()
        self.formula: ClassFormula = definition.formula
        self.classes = subtask_key.classes(column)
        self._labels = [class_.label for class_ in self.classes]
        self.expected = places_by_row(column, match_classes(distinct_cells(column, self.rows), self.classes))

        self.positive: int | None = None  # The class that binary F1 is about.
        is_binary = self.formula.average == "binary"
        if is_binary:
            self.accepted_settings += ("positive",)
            if len(self.classes) != 2:
                reason = f"f1 needs two classes, and the key has {len(self.classes)}; f1_macro takes more"
                raise self.location.error("metric", reason)
            self.positive = subtask_key.positive_class(self.classes)

        # Only numbers have an order of their own, so a stray word would have no place in the order.
        needs_listed_order = self.formula.is_ordinal and not _are_different_numbers(self._labels)
        if needs_listed_order and len(self.classes) > 2 and subtask_key.settings.classes is None:
            advice = "list them from lowest to highest as `classes` in a task.yaml, or number them"
            reason = f"{definition.name} needs the order of the classes {list_names(self._labels)}; {advice}"
            raise self.location.error("metric", reason)

        # A key from `--labels` holds no secrets from its user. A task's key does, so messages say less of it.
        self._is_users_own_key = self.location.file is None
        is_default_metric = self._is_users_own_key and not subtask_key.settings.metric
        self._refuses_strays = (
            subtask_key.lists_classes or is_binary or is_default_metric or needs_listed_order
        )
        self._are_numbered = all(map(is_whole, self._labels))
        self._spellings = spellings_of(self.classes)
        self._may_show_classes = self._refuses_strays or self._is_users_own_key
        is_sparse = len(self.rows) < _MIN_ROWS_PER_SHOWN_CLASS * len(self.classes)
        self._are_classes_secret = is_sparse and not self._may_show_classes
        # A key from `--labels` that does not adapt to the submission serves a leaderboard. Students read
        # those messages, so a list of rare classes would give answers away.
        is_for_students = self._is_users_own_key and subtask_key.submitted_headings is None
        if is_for_students and is_sparse and not subtask_key.lists_classes:
            self._may_show_classes = False
        if self._are_classes_secret:
            self.expected_columns = [ExpectedColumn(column.heading, is_filled)]
        else:
            self.expected_columns = [ExpectedColumn(column.heading, self._is_class, is_distinctive=True)]

    def _is_class(self, cell: str) -> bool:
        return self._spellings.find(cell) != NO_MATCH

    def why_undefined(self, rows: Rows) -> str:
        if self.positive is not None and self.positive not in take(self.expected, rows):
            return f"none is of the positive class, {quote(self._labels[self.positive])}"
        if self.formula.needs_two_classes and len(set(take(self.expected, rows))) < 2:
            return "all are of one class"
        return ""

    def read(self, table: MatchedTable, rows: Rows) -> PredictedClasses:
        heading = self.expected_columns[0].heading
        column = table.answers[heading]
        cells = distinct_cells(column, table.file_rows(rows)) if len(rows) < len(column) else column.distinct
        classes = self.classes
        places = match_classes(cells, classes)
        if respelled := [cell for cell, place in places.items() if cell != self._labels[place]]:
            label = self._labels[places[respelled[0]]]
            table.csv.warn(f"it writes {quote(respelled[0])} for the class {quote(label)}")
        if strays := [cell for cell in cells if cell not in places]:
            numbering_fault = self._find_numbering_fault(cells)
            has_only_strays = self._is_users_own_key and not places
            if numbering_fault:
                table.faults.append(numbering_fault)
            elif not (self._refuses_strays or has_only_strays):
                table.notes.append(f"The key has no class {list_names(strays)}, so those rows are wrong.")
                classes, stray_places = self._add_strays(strays)
                places |= stray_places
        predicted = take(places_by_row(column, places), table.order)
        if len(places) < len(cells):
            hint = f"expected one of {list_names(self._labels)}, but " if self._may_show_classes else ""
            invalid_rows = [row for row in rows if predicted[row] == NO_CLASS]
            table.reject(heading, invalid_rows, "class", f"{hint}found the invalid class")
        return PredictedClasses(classes, predicted)

    def _add_strays(self, strays: list[str]) -> tuple[list[Class], dict[str, int]]:
        """Add the strays that look like classes, as classes that are never right, and give their places."""
        classes = list(self.classes)
        places = {}
        places_by_folded: dict[str, int] = {}
        for cell in strays:
            is_word = not is_missing(cell) and not is_number(cell)
            looks_like_class = is_whole(cell) if self._are_numbered else is_word
            if not looks_like_class:
                continue
            folded = fold(cell)
            if folded not in places_by_folded and len(classes) < MAX_CLASSES:
                places_by_folded[folded] = len(classes)
                classes.append(Class(canonical(cell)))
            if folded in places_by_folded:
                places[cell] = places_by_folded[folded]
        return classes, places

    def _find_numbering_fault(self, cells: list[str]) -> FileFault | None:
        """Recognise a submission that counts its classes from 1 instead of 0, or the reverse."""
        if self._are_classes_secret or not self._are_numbered:
            return None
        numbers = [int(fold(label)) for label in self._labels]
        used = {fold(cell) for cell in cells if cell}
        low, high = min(numbers), max(numbers)
        if low not in (0, 1) or used <= set(map(str, numbers)):
            return None
        shift, remedy = (1, "subtract 1 from") if low == 0 else (-1, "add 1 to")
        shifted = {str(number + shift) for number in numbers}
        # Where strays are allowed, only the whole shifted set of classes is evidence enough.
        is_shifted = used <= shifted if self._refuses_strays else used == shifted and len(used) > 1
        if not is_shifted:
            return None
        observation = f"the classes look numbered {low + shift} to {high + shift}"
        return FileFault("numbering", None, f"{observation}, but must be {low} to {high}; {remedy} each")

    def evaluate(self, table: MatchedTable, predictions: PredictedClasses, rows: Rows) -> Evaluation:
        if self.formula.function == "accuracy_score":
            return Accuracy(self, table, predictions, rows)
        return ClassEvaluation(self, table, predictions, rows)


def _are_different_numbers(labels: Sequence[str]) -> bool:
    numbers = {to_number(label.replace(",", ".")) for label in labels if is_number(label)}
    return len(numbers) == len(labels)


def _count_confusion(expected: Any, predicted: Any) -> Confusion:
    """The two arrays are either numpy's or the standard library's."""
    if isinstance(expected, array) and len(expected) < MANY_ROWS:
        return Counter(zip(expected, predicted, strict=True))
    import numpy as np

    # Each pair of classes is packed into one number, so that numpy can count the pairs.
    counts = np.bincount(np.asarray(expected) * MAX_CLASSES + np.asarray(predicted))
    return Counter({divmod(int(cell), MAX_CLASSES): int(counts[cell]) for cell in counts.nonzero()[0]})


class ClassCounts(Struct, frozen=True):
    label: str
    name: str
    total: int  # The rows that belong to the class.
    correct: int
    predicted: int  # The rows that the submission put in the class.


class WrongRow(Struct, frozen=True, gc=False):
    id: str
    line: int
    expected: str
    predicted: str
    text: str | None


class ClassEvaluation(Evaluation):
    """The value of any metric of classes, as scikit-learn computes it."""

    def __init__(
        self, metric: ClassMetric, table: MatchedTable, predictions: PredictedClasses, rows: Rows
    ) -> None:
        super().__init__(table, rows)
        self._metric = metric
        self._classes = predictions.classes
        self._expected = take(metric.expected, rows)
        self._predicted = take(predictions.places, rows)
        self._confusion = _count_confusion(self._expected, self._predicted)
        self.correct = sum(self._confusion[place, place] for place in range(len(self._classes)))
        self.value = self._value_of(self._confusion)

    @cached_property
    def _ranks(self) -> dict[int, int]:
        """Each class's rank in the order that kappa needs. Strays are sorted in among the key's classes."""
        places = list(range(len(self._classes)))
        if len(self._classes) > len(self._metric.classes):
            places.sort(key=lambda place: label_order(self._classes[place].label))
        return {place: rank for rank, place in enumerate(places)}

    def _value_of(self, confusion: Confusion) -> float:
        """Each cell of the confusion matrix is one weighted row, so a million rows cost no more than ten."""
        formula = self._metric.formula
        expected = [self._ranks[place] for place, _ in confusion]
        predicted = [self._ranks[place] for _, place in confusion]
        if formula.needs_two_classes and len(set(expected)) < 2:
            return math.nan
        keywords = formula.keywords() | {"sample_weight": list(confusion.values())}
        if self._metric.positive is not None:
            keywords["pos_label"] = self._metric.positive
        if formula.is_ordinal:  # A class that these rows lack still lies between its neighbours.
            in_key = (self._ranks[place] for place in range(len(self._metric.classes)))
            keywords["labels"] = sorted({*in_key, *predicted})
        return float(call_scikit_learn(formula.function, expected, predicted, **keywords))

    def _value_on(self, selection: "Selection") -> float:
        import numpy as np

        expected = np.asarray(self._expected)[selection]
        return self._value_of(_count_confusion(expected, np.asarray(self._predicted)[selection]))

    def _class_sizes(self) -> Counter[int]:
        """The number of rows of each class that the key has among these rows."""
        sizes = Counter[int]()
        for (expected, _), row_count in self._confusion.items():
            sizes[expected] += row_count
        return sizes

    def on_halves(self, halves: "Halves") -> "Floats":
        return halves.values(self._value_on, min(self._class_sizes().values()))

    def _compute_interval(self) -> Interval | None:
        from gissa.predictions.metrics.uncertainty import jackknife_interval

        metric = self._metric
        sizes = self._class_sizes()
        if metric.positive is not None:
            row_weight = 1 / sizes[metric.positive]
        elif metric.formula.weighs_classes_equally:
            row_weight = sum(1 / size for size in sizes.values()) / len(sizes) ** 2
        else:
            row_weight = 1 / len(self.rows)
        if metric.formula.is_ordinal:
            row_weight *= _ORDINAL_LEVERAGE
        limits = (metric.definition.low, metric.definition.high)
        return jackknife_interval(
            self._value_on, self.value, len(self.rows), limits, row_weight, min(sizes.values())
        )

    def remark(self) -> str:
        positive = self._metric.positive
        return "" if positive is None else f"for the class {self._classes[positive]}"

    def _class_counts(self) -> list[ClassCounts]:
        sizes = self._class_sizes()
        times_predicted = Counter[int]()
        for (_, predicted), row_count in self._confusion.items():
            times_predicted[predicted] += row_count
        return [
            ClassCounts(label, name, sizes[place], self._confusion[place, place], times_predicted[place])
            for place, (label, name) in enumerate(self._classes)
        ]

    def _matrix(self) -> list[list[int]]:
        places = range(len(self._classes))
        return [
            [self._confusion.get((expected, predicted), 0) for predicted in places] for expected in places
        ]

    def _wrong_rows(self, start: int = 0, stop: int | None = None) -> list[WrongRow]:
        wrong_places = compress(count(), map(ne, self._expected, self._predicted))
        places = list(islice(wrong_places, start, stop))
        located = self.ids_and_lines(places)
        labels = [class_.label for class_ in self._classes]
        texts = self.table.key.texts_of([self.rows[place] for place in places], [name for name, _ in located])
        return [
            WrongRow(name, line, labels[self._expected[place]], labels[self._predicted[place]], text)
            for place, (name, line), text in zip(places, located, texts, strict=True)
        ]

    def json_fields(self) -> dict[str, Any]:
        return {
            "accuracy": self.correct / len(self.rows),
            "correct": self.correct,
            "total": len(self.rows),
            "topics": self._class_counts(),
            "confusion": self._matrix(),
            "wrong": self._wrong_rows(),
        }

    def views(self) -> Iterator[View]:
        if len(self._classes) <= _MAX_CLASSES_IN_MATRIX:
            yield by_class_section(self._class_counts())
            labels = [class_.label for class_ in self._classes]
            yield Section("Confusion matrix", [Matrix(labels, self._matrix())])
        else:  # The table by class is long, so the most confused pairs come before it.
            if self.correct < len(self.rows):
                yield self._most_confused_section()
            yield by_class_section(self._class_counts())
        yield self._wrong_rows_view()

    def details(self) -> Iterator[View]:
        if wrong := self._wrong_rows(_MAX_WRONG_IN_TEXT, _MAX_WRONG_IN_PAGE):
            yield Section(f"The next {len(wrong):,} wrong rows", [self._wrong_rows_table(wrong)], folded=True)

    def _most_confused_section(self) -> Section:
        sizes = self._class_sizes()
        mistakes = [(expected, predicted) for expected, predicted in self._confusion if expected != predicted]
        mistakes.sort(key=lambda pair: (-self._confusion[pair], pair))
        rows = []
        for expected, predicted in mistakes[:_MAX_CONFUSED_PAIRS]:
            row_count = self._confusion[expected, predicted]
            share = f"{row_count / sizes[expected]:.0%}"
            rows.append((str(self._classes[expected]), str(self._classes[predicted]), row_count, share))
        table = Table(["Expected", "Given", "Rows", "Of the class"], rows, "<<", minor=["Of the class"])
        return Section("Most confused", [table])

    def _wrong_rows_view(self) -> View:
        wrong = self._wrong_rows(stop=_MAX_WRONG_IN_TEXT)
        if not wrong:
            return Text("No wrong rows.")
        views: list[View] = [self._wrong_rows_table(wrong)]
        if hidden := len(self.rows) - self.correct - len(wrong):
            views.append(Text(f"… and {hidden:,} more; --json lists all."))
        return Section("Wrong rows", views)

    def _wrong_rows_table(self, wrong: Sequence[WrongRow]) -> Table:
        names = {class_.label: str(class_) for class_ in self._classes}
        header = ["Id", "Line", "Expected", "Given"]
        if any(row.text for row in wrong):
            header.append("Text")
        rows = [
            (row.id, row.line, names[row.expected], names[row.predicted], row.text or "") for row in wrong
        ]
        return Table(header, [row[: len(header)] for row in rows], "<><<<", minor=["Line"])


class Accuracy(ClassEvaluation):
    """The share of rows that are right."""

    is_mean_of_rows = True

    def _value_of(self, confusion: Confusion) -> float:
        return self.correct / len(self.rows)

    def _compute_interval(self) -> Interval:
        return proportion(self.correct, len(self.rows)).interval

    def on_halves(self, halves: "Halves") -> "Floats":
        import numpy as np

        return halves.means(np.equal(self._expected, self._predicted).astype(float))

    def count_right_alone(self, other: Self) -> int:
        """Count the rows on which this submission is right and the other one is wrong."""
        is_right = map(eq, self._expected, self._predicted)
        return sum(compress(is_right, map(ne, self._predicted, other._predicted)))

    def leaderboard_counts(self) -> dict[str, int]:
        return {"Correct": self.correct}

    def remark(self) -> str:
        return f"{self.correct:,} of {len(self.rows):,}"


def by_class_section(classes: Sequence[ClassCounts]) -> Section:
    """Show each class's recall and precision."""
    title = "By class"
    if len(classes) > _MAX_CLASSES_IN_MATRIX:
        classes = sorted(classes, key=lambda counts: counts.correct / counts.total if counts.total else 1)
        title += ", the lowest recall first"
    rows = [
        (
            str(Class(counts.label, counts.name)),
            f"{counts.correct}/{counts.total}",
            _format_share(counts.correct, counts.total),
            _format_share(counts.correct, counts.predicted),
        )
        for counts in classes
    ]
    noun = "Topic" if any(counts.name for counts in classes) else "Class"
    table = Table([noun, "Correct", "Recall", "Precision"], rows, minor=["Correct"])
    return Section(title, [table], _RECALL_AND_PRECISION)


def _format_share(part: int, whole: int) -> str:
    return f"{part / whole:.3f}" if whole else "-"
