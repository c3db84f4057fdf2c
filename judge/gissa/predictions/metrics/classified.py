"""The value of predicted classes, from their confusion matrix."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count, islice
from operator import eq, ne
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gissa.intervals import Interval, proportion
from gissa.predictions.classes import MAX_CLASSES, Class, sort_key
from gissa.predictions.metrics import confusion
from gissa.predictions.metrics.base import Measure, Metric, scikit_learn
from gissa.predictions.submission import MatchedPredictions
from gissa.predictions.tables import MANY_ROWS, Rows, take
from gissa.views import View

if TYPE_CHECKING:
    from gissa.halves import Floats, Halves
    from gissa.predictions.metrics.noise import Places


class ClassFormula(NamedTuple):
    function: str  # of scikit-learn
    options: dict[str, Any]
    by_class: bool = False  # whether a small class counts as much as a large one
    leverage: float = 1  # how many rows' worth one bad row may cost
    needs_two: bool = False  # classes in the key
    ordinal: bool = False  # whether a mistake costs more the further apart its classes are


class Answers(NamedTuple):
    """For each row of the key, as places among the classes."""

    classes: Sequence[Class]  # the key's, and then any others that are given
    expected: "array[int]"
    given: "array[int]"
    positive: int | None  # the class that a metric of two is about


def _count_pairs(expected: Any, given: Any) -> confusion.Pairs:
    """Of two arrays, numpy's or not."""
    if isinstance(expected, array) and len(expected) < MANY_ROWS:
        return Counter(zip(expected, given, strict=True))
    import numpy as np

    counts = np.bincount(np.asarray(expected) * MAX_CLASSES + np.asarray(given))
    return Counter({divmod(int(cell), MAX_CLASSES): int(counts[cell]) for cell in counts.nonzero()[0]})


class Classified(Measure):
    def __init__(
        self, metric: Metric[Answers], submission: MatchedPredictions, answers: Answers, rows: Rows
    ) -> None:
        super().__init__(submission, rows)
        self._metric, self._classes, self._positive = metric, answers.classes, answers.positive
        self._formula: ClassFormula = metric.definition.formula
        self._expected, self._given = take(answers.expected, rows), take(answers.given, rows)
        self._pairs = _count_pairs(self._expected, self._given)
        self.correct = sum(rows for (expected, given), rows in self._pairs.items() if expected == given)
        self.value = self._score(self._pairs)

    @cached_property
    def _ranks(self) -> dict[int, int]:
        """Kappa weighs a mistake by how far apart the classes are, in their order."""
        places: Any = range(len(self._classes))
        if len(self._classes) > len(self._metric.classes):
            places = sorted(places, key=lambda place: sort_key(self._classes[place].label))
        return {place: rank for rank, place in enumerate(places)}

    def _score(self, pairs: confusion.Pairs) -> float:
        """Each cell of the confusion matrix is one weighted row, so a million rows cost no more than ten."""
        formula = self._formula
        expected, given = ([self._ranks[place] for place in places] for places in zip(*pairs, strict=True))
        if formula.needs_two and len(set(expected)) < 2:
            return math.nan
        options = formula.options | ({} if self._positive is None else {"pos_label": self._positive})
        if formula.ordinal:  # a class that these rows lack still lies between its neighbours
            known = (self._ranks[place] for place in range(len(self._metric.classes)))
            options["labels"] = sorted({*known, *given})
        weights = list(pairs.values())
        return float(scikit_learn(formula.function, expected, given, sample_weight=weights, **options))

    def _score_rows(self, kept: "Places") -> float:
        import numpy as np

        return self._score(_count_pairs(np.asarray(self._expected)[kept], np.asarray(self._given)[kept]))

    def _class_sizes(self) -> Counter[int]:
        sizes = Counter[int]()
        for (place, _), rows in self._pairs.items():
            sizes[place] += rows
        return sizes

    def on_halves(self, halves: "Halves") -> "Floats":
        return halves.values(self._score_rows, min(self._class_sizes().values()))

    def noise(self) -> Interval | None:
        from gissa.predictions.metrics.noise import of_statistic

        definition, sizes = self._metric.definition, self._class_sizes()
        if self._positive is not None:
            step = 1 / sizes[self._positive]
        elif self._formula.by_class:
            step = sum(1 / size for size in sizes.values()) / len(sizes) ** 2
        else:
            step = 1 / len(self.rows)
        limits, step = (definition.low, definition.high), step * self._formula.leverage
        return of_statistic(self._score_rows, self.value, len(self.rows), limits, step, min(sizes.values()))

    def remark(self) -> str:
        return "" if self._positive is None else f"for the class {self._classes[self._positive]}"

    def _wrong_rows(self, first: int = 0, last: int | None = None) -> list[confusion.WrongRow]:
        places = list(islice(compress(count(), map(ne, self._expected, self._given)), first, last))
        located, labels = self.locate(places), [each.label for each in self._classes]
        texts = self._metric.key.texts_of(
            [self.rows[place] for place in places], [name for name, _ in located]
        )
        return [
            confusion.WrongRow(name, line, labels[self._expected[place]], labels[self._given[place]], text)
            for place, (name, line), text in zip(places, located, texts, strict=True)
        ]

    def views(self) -> list[View]:
        wrong = self._wrong_rows(last=confusion.WRONG_IN_TEXT)
        hidden = len(self.rows) - self.correct - len(wrong)
        return [
            *confusion.views(self._classes, self._pairs),
            confusion.wrong_rows(self._classes, wrong, hidden),
        ]

    def details(self) -> list[View]:
        wrong = self._wrong_rows(confusion.WRONG_IN_TEXT, confusion.WRONG_IN_PAGE)
        return [confusion.further_wrong_rows(self._classes, wrong)] if wrong else []

    def json_fields(self) -> dict[str, Any]:
        return {
            "accuracy": self.correct / len(self.rows),
            "correct": self.correct,
            "total": len(self.rows),
            **confusion.fields(self._classes, self._pairs),
            "wrong": self._wrong_rows(),
        }


class Accuracy(Classified):
    """It needs neither numpy nor scikit-learn, so a small file is graded at once."""

    is_mean_of_rows = True

    def _score(self, pairs: confusion.Pairs) -> float:
        return self.correct / len(self.rows)

    def noise(self) -> Interval:
        return proportion(self.correct, len(self.rows)).interval

    def alone_right(self, other: Self) -> int:
        return sum(compress(map(eq, self._expected, self._given), map(ne, self._given, other._given)))

    def on_halves(self, halves: "Halves") -> "Floats":
        import numpy as np

        return halves.means(np.equal(self._expected, self._given).astype(float))

    def counts(self) -> dict[str, int]:
        return {"Correct": self.correct}

    def remark(self) -> str:
        return f"{self.correct:,} of {len(self.rows):,}"
