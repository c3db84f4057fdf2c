"""What every metric provides."""

import math
import threading
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from gissa.errors import UserError
from gissa.intervals import Interval
from gissa.predictions.cells import canonical, listed, near_twins, quote, to_number, twin_notes
from gissa.predictions.classes import Class, classes_in, distinct, resolve
from gissa.predictions.key import Key, Offered, rows_where
from gissa.predictions.settings import Origin, Scoring, as_list
from gissa.predictions.submission import MatchedPredictions, Wanted
from gissa.predictions.tables import Column, Rows
from gissa.views import View

if TYPE_CHECKING:
    from gissa.halves import Floats, Halves

WORST_ROWS = 10  # that a report lists
_MOST_GRADES = 20  # more fractions than this are quantities, and not classes such as half stars
_POSITIVE_LABELS = ("1", "yes", "positive")
_warning_filters = threading.Lock()
Parsed = TypeVar("Parsed")


class Question(NamedTuple):
    """What a task or a subtask asks for."""

    key: Key
    rows: Rows
    settings: Scoring
    origin: Origin
    training_classes: Callable[[str], list[Class]] | None = None  # from the answer's heading
    offered: Offered | None = None  # see Key.other_columns

    def columns(self) -> list[Column]:
        """The key's answers."""
        if self.settings.answer is None:
            return self.key.other_columns(self.offered)
        if not (headings := as_list(self.settings.answer)):
            raise self.origin.error("answer", "name at least one column")
        return self.key.named("answer", headings, self.origin)

    @property
    def which_answer(self) -> str:
        """Advice for when a column that was taken for an answer cannot be one."""
        if self.settings.answer is not None or len(self.columns()) == 1:
            return ""
        return f". If not all columns are answers, name those that are with {self.origin.spelled('answer')}"

    @property
    def lists_classes(self) -> bool:
        return self.settings.classes is not None or self.training_classes is not None

    def classes(self, column: Column) -> list[Class]:
        """Those that are listed, or else those that the key uses."""
        table = self.key.table
        if self.training_classes:
            classes = self.training_classes(column.heading)
        else:
            classes = self.settings.listed_classes() or classes_in(table, column, self.rows)
        if self.lists_classes:
            self._check_listed(classes, column)
        fractions = [each for each in classes if to_number(each.label) % 1 > 0]
        if not self.lists_classes and len(fractions) > min(_MOST_GRADES, len(self.rows) // 2):
            raise UserError(
                f"{table.name} holds quantities such as {fractions[0]}, and not classes; set"
                f" {self.origin.spelled('metric')} to one such as rmse or mae."
            )
        return classes

    def _check_listed(self, classes: list[Class], column: Column) -> None:
        """Each of the key's answers must be a listed class, and no two of them the same one."""
        for label, times in Counter(canonical(each.label) for each in classes).items():
            if times > 1:
                raise self.origin.error("classes", f"{quote(label)} is listed twice")
        cells = distinct(column, self.rows)
        places = resolve(cells, classes)
        first_spellings: dict[int, str] = {}
        for cell in cells:
            if cell not in places:
                reason = f"{quote(cell)} is not among the classes, {listed([each.label for each in classes])}"
            elif canonical(first := first_spellings.setdefault(places[cell], cell)) != canonical(cell):
                both, label = f"{quote(first)} and {quote(cell)}", quote(classes[places[cell]].label)
                reason = f"{both} would both be the class {label}; spell them alike, or make them two classes"
            else:
                continue
            self.key.table.refuse(rows_where(column, self.rows, [cell]), reason)

    def positive(self, classes: Sequence[Class], otherwise: int | None = None) -> int:
        """The place of the class that a metric of two classes looks for."""
        chosen = self.settings.positive
        places = resolve(_POSITIVE_LABELS if chosen is None else [chosen], classes)
        place = next(iter(places.values()), otherwise if chosen is None else None)
        if place is None:
            labels = " or ".join(quote(each.label) for each in classes)
            raise self.origin.error("positive", f"say which class is the positive one, {labels}")
        return place


class Definition(NamedTuple):
    title: str
    family: Callable[["Definition", Question], "Metric[Any]"] | None  # None for a scorer
    formula: Any = None  # in the form that its family takes
    low: float = 0
    high: float = 1
    maximising: bool = True
    name: str = ""  # as it was asked for, such as map@3

    @property
    def depth(self) -> int:
        """The K of a metric of ranked items."""
        return int(self.name.partition("@")[2])

    @property
    def perfect(self) -> float:
        return self.high if self.maximising else self.low

    @property
    def is_share(self) -> bool:
        return (self.low, self.high, self.maximising) == (0, 1, True)


class Metric(ABC, Generic[Parsed]):
    """A metric together with the key's answers. Threads may share it."""

    heeds: tuple[str, ...] = ()  # which of METRIC_KEYS
    wanted: list[Wanted]
    classes: Sequence[Class] = ()  # if the key is one column of them

    def __init__(self, definition: Definition, question: Question) -> None:
        self.definition, self.key = definition, question.key

    @cached_property
    def key_notes(self) -> list[str]:
        """What each report says about the key's answers."""
        return twin_notes(near_twins(each.label for each in self.classes))

    def undefined(self, rows: Rows) -> str:
        """Why it has no value on these rows of the key, if so."""
        return ""

    @abstractmethod
    def read(self, submission: MatchedPredictions, rows: Rows) -> Parsed:
        """Its answers, by the key's rows. Those for `rows` are checked, and add to its faults."""

    @abstractmethod
    def measure(self, submission: MatchedPredictions, answers: Parsed, rows: Rows) -> "Measure": ...


class Measure(ABC):
    """A metric's value on some rows. All else is worked out only when it is asked for."""

    value: float
    is_mean_of_rows = False  # If so, `on_halves` is quick for any number of halves.

    def __init__(self, submission: MatchedPredictions, rows: Rows) -> None:
        self.submission, self.rows = submission, rows

    def noise(self) -> Interval | None:
        """Work out the value's 95% interval."""
        return None

    @cached_property
    def interval(self) -> Interval | None:
        """None where there are too few rows to tell."""
        return self.noise()

    def on_halves(self, halves: "Halves") -> "Floats | None":
        """The value on each of these halves of its rows, or None if a part cannot be measured."""
        return None

    def remark(self) -> str:
        """A few words beside the value."""
        return ""

    def counts(self) -> dict[str, int]:
        """Further columns of a leaderboard."""
        return {}

    def views(self) -> Iterable[View]:
        return ()

    def details(self) -> Iterable[View]:
        """What only a page shows."""
        return ()

    def json_fields(self) -> dict[str, Any]:
        return {}

    def locate(self, places: Iterable[int]) -> list[tuple[str, int]]:
        """The id and the submission's line, for each of these places among its rows."""
        rows = [self.rows[place] for place in places]
        return list(zip(self.submission.key.names(rows), self.submission.lines(rows), strict=True))


def scikit_learn(function: str, *arguments: Any, **options: Any) -> Any:
    """Call one of its metrics. Its warnings concern cases that the report explains or has refused."""
    from sklearn import metrics

    with _warning_filters, warnings.catch_warnings(action="ignore"):
        return getattr(metrics, function)(*arguments, **options)


def error_metric(
    title: str, family: Callable[[Definition, Question], Metric[Any]], formula: Any
) -> Definition:
    """One that runs from 0 up, where lower is better."""
    return Definition(title, family, formula, high=math.inf, maximising=False)
