"""Metrics of predicted classes."""

from collections.abc import Sequence
from typing import Any

from gissa.predictions.cells import NO_MATCH, canonical, fold, is_missing, is_number, is_whole, listed, quote
from gissa.predictions.classes import (
    MAX_CLASSES,
    NO_CLASS,
    Class,
    distinct,
    places_by_row,
    resolve,
    sort_key,
    spellings_of,
)
from gissa.predictions.faults import Fault
from gissa.predictions.metrics.base import Definition, Measure, Metric, Question
from gissa.predictions.metrics.classified import Accuracy, Answers, ClassFormula, Classified
from gissa.predictions.submission import MatchedPredictions, Wanted
from gissa.predictions.tables import Rows, take

_ROWS_PER_OPEN_CLASS = 3


def _are_different_numbers(classes: Sequence[Class]) -> bool:
    numbers = {sort_key(each.label)[0] for each in classes if is_number(each.label)}
    return len(numbers) == len(classes)


class Labels(Metric[Answers]):
    heeds: tuple[str, ...] = ("classes",)

    def __init__(self, definition: Definition, question: Question) -> None:
        super().__init__(definition, question)
        (column,) = question.columns()
        self.classes = question.classes(column)
        self.truth = places_by_row(column, resolve(distinct(column, question.rows), self.classes))
        self.formula: ClassFormula = definition.formula
        self.positive: int | None = None
        if binary := self.formula.options.get("average") == "binary":
            self.heeds += ("positive",)
            if len(self.classes) != 2:
                problem = f"f1 needs two classes, and the key has {len(self.classes)}; f1_macro takes more"
                raise question.origin.error("metric", problem)
            self.positive = question.positive(self.classes)
        unordered = self.formula.ordinal and not _are_different_numbers(self.classes)
        if unordered and len(self.classes) > 2 and question.settings.classes is None:
            labels = listed([each.label for each in self.classes])
            advice = "list them from lowest to highest as `classes` in a task.yaml, or number them"
            problem = f"{definition.name} needs the order of the classes {labels}; {advice}"
            raise question.origin.error("metric", problem)
        # A task's key may happen to lack a class, and refusing that one would tell a contestant so.
        self._bare = question.origin.file is None
        self._closed = question.lists_classes or binary or (self._bare and not question.settings.metric)
        self._closed |= unordered  # a further word would have no place in the order
        self._spellings = spellings_of(self.classes)
        self._numbered = all(is_whole(each.label) for each in self.classes)
        # With about a row for each class, which classes there are gives the answers away.
        sparse = len(question.rows) < _ROWS_PER_OPEN_CLASS * len(self.classes)
        self._secret = sparse and not (self._closed or self._bare)
        self.wanted = [Wanted(column.heading, bool if self._secret else self._is_class, not self._secret)]

    def _is_class(self, cell: str) -> bool:
        return self._spellings.find(cell) != NO_MATCH

    def undefined(self, rows: Rows) -> str:
        if self.positive is not None and self.positive not in take(self.truth, rows):
            return f"none is of the positive class, {quote(self.classes[self.positive].label)}"
        uniform = self.formula.needs_two and len(set(take(self.truth, rows))) < 2
        return "all are of one class" if uniform else ""

    def read(self, submission: MatchedPredictions, rows: Rows) -> Answers:
        heading, classes = self.wanted[0].heading, self.classes
        column = submission.answers[heading]
        cells = distinct(column, submission.rows_for(rows) if len(rows) < len(column) else range(len(column)))
        places = resolve(cells, classes)
        if respelled := [cell for cell, place in places.items() if cell != classes[place].label]:
            label = classes[places[respelled[0]]].label
            submission.quirks[f"it writes {quote(respelled[0])} for the class {quote(label)}"] = None
        if strays := [cell for cell in cells if cell not in places]:
            numbering = self._numbering(cells)
            submission.faults += numbering
            if not (self._closed or numbering or (self._bare and not places)):
                submission.notes.append(f"The key has no class {listed(strays)}, so those rows are wrong.")
                classes, stray_places = self._with_strays(strays)
                places |= stray_places
        given = take(places_by_row(column, places), submission.order)
        if len(places) < len(cells):
            choices = f"expected one of {listed([each.label for each in self.classes])}, but "
            invalid = [row for row in rows if given[row] == NO_CLASS]
            hint = choices if self._closed or self._bare else ""
            submission.reject(heading, invalid, "class", f"{hint}found the invalid class")
        return Answers(classes, self.truth, given, self.positive)

    def _with_strays(self, strays: list[str]) -> tuple[list[Class], dict[str, int]]:
        """Adds the strays that look like classes, as ones that are never right, and gives their places."""
        classes, places = list(self.classes), {}
        added: dict[str, int] = {}
        for cell in strays:
            if is_whole(cell) if self._numbered else not is_missing(cell) and not is_number(cell):
                if fold(cell) not in added and len(classes) < MAX_CLASSES:
                    added[fold(cell)] = len(classes)
                    classes.append(Class(canonical(cell)))
                if fold(cell) in added:
                    places[cell] = added[fold(cell)]
        return classes, places

    def _numbering(self, cells: list[str]) -> list[Fault]:
        """Say so if the invalid classes come from counting from 1 instead of 0, or the reverse."""
        if self._secret or not self._numbered:
            return []
        numbers, used = [int(fold(each.label)) for each in self.classes], set(map(fold, filter(None, cells)))
        low, high = min(numbers), max(numbers)
        for shift, remedy in (1, "subtract 1 from"), (-1, "add 1 to"):
            shifted = {str(number + shift) for number in numbers}
            fits = used <= shifted if self._closed else used == shifted and len(used) > 1
            if low + min(shift, 0) == 0 and fits and not used <= set(map(str, numbers)):
                found = f"the classes look numbered {low + shift} to {high + shift}"
                return [Fault("numbering", None, f"{found}, but must be {low} to {high}; {remedy} each")]
        return []

    def measure(self, submission: MatchedPredictions, answers: Answers, rows: Rows) -> Measure:
        kind = Accuracy if self.formula.function == "accuracy_score" else Classified
        return kind(self, submission, answers, rows)


def _family(definition: Definition, question: Question) -> Metric[Any]:
    column, *others = question.columns()
    if others:
        from gissa.predictions.metrics.multilabel import MultiLabel

        return MultiLabel(definition, question)
    # Too many answers for a confusion matrix. Unless accuracy was asked for, they may well be quantities.
    asked_for = question.settings.metric and definition.name == "accuracy" and not question.lists_classes
    if asked_for and len(distinct(column, question.rows)) > MAX_CLASSES:
        from gissa.predictions.metrics.matches import Exact

        return Exact(definition, question)
    return Labels(definition, question)


def _f1(title: str, average: str) -> Definition:
    options = {"average": average, "zero_division": 0}
    return Definition(title, _family, ClassFormula("f1_score", options, by_class=average == "macro"))


METRICS = {
    "accuracy": Definition("Accuracy", _family, ClassFormula("accuracy_score", {})),
    "balanced_accuracy": Definition(
        "Balanced accuracy", _family, ClassFormula("balanced_accuracy_score", {}, by_class=True)
    ),
    "f1": _f1("F1", "binary"),
    "f1_macro": _f1("Macro F1", "macro"),
    "f1_micro": _f1("Micro F1", "micro"),
    "f1_weighted": _f1("Weighted F1", "weighted"),
    "mcc": Definition(
        "MCC", _family, ClassFormula("matthews_corrcoef", {}, by_class=True, needs_two=True), low=-1
    ),
    "kappa_quadratic": Definition(
        "Quadratic kappa",
        _family,
        ClassFormula(
            "cohen_kappa_score",
            {"weights": "quadratic"},
            by_class=True,
            leverage=1.5,
            needs_two=True,
            ordinal=True,
        ),
        low=-1,
    ),
}
