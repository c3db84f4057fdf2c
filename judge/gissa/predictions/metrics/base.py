"""What all metrics have in common.

A `MetricDefinition` says which metric is meant, and a `SubtaskKey` which answers it is applied to. A `Metric`
joins the two, once for each subtask. For each submission it reads the predictions, and then gives an
`Evaluation` for each split: the value, and the views that explain it.
"""

import math
import threading
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from gissa.errors import UserError
from gissa.intervals import Interval
from gissa.predictions.cells import canonical, near_twins, quote, to_number, twin_notes
from gissa.predictions.classes import Class, classes_in, distinct_cells, match_classes, read_classes
from gissa.predictions.key import Key, rows_where
from gissa.predictions.matching import ExpectedColumn, MatchedTable
from gissa.predictions.settings import ScoringSettings, SettingsLocation, as_list
from gissa.predictions.tables import CsvColumn, Rows
from gissa.views import View, list_names

if TYPE_CHECKING:
    from gissa.halves import Floats, Halves

MAX_WORST_ROWS = 10  # A report lists this many of the rows with the largest errors.
_MAX_FRACTIONAL_CLASSES = 20  # More fractions than this are quantities, and not classes such as half stars.
_POSITIVE_LABELS = ("1", "yes", "positive")
_warning_filters_lock = threading.Lock()

Direction = Literal["higher", "lower"]  # Which values are better.
Predictions = TypeVar("Predictions")


class ClassFormula(NamedTuple):
    """How a metric of classes is computed."""

    function: str  # Its name in scikit-learn.
    average: Literal["binary", "macro", "micro", "weighted"] | None = None  # How F1 joins the classes.
    weighs_classes_equally: bool = False  # True if a small class counts as much as a large one.
    needs_two_classes: bool = False
    is_ordinal: bool = False  # True if a mistake costs the square of the distance between its classes.

    def keywords(self) -> dict[str, Any]:
        """The further arguments of scikit-learn's function."""
        if self.is_ordinal:
            return {"weights": "quadratic"}
        return {"average": self.average, "zero_division": 0} if self.average else {}


class NumberFormula(NamedTuple):
    """How a metric of numbers is computed: the loss of each cell, and how the losses become one value."""

    loss: Literal["absolute", "squared", "squared log", "relative", "rank"]
    summary: Literal["mean", "root mean", "explained", "correlation"]


class MetricDefinition(NamedTuple):
    """A metric from the table of metrics, or a task's own scorer."""

    name: str  # As the user asked for it, such as map@3.
    title: str
    direction: Direction
    low: float
    high: float
    formula: Any = None  # See `MetricRow.formula`.

    @property
    def higher_is_better(self) -> bool:
        return self.direction == "higher"

    @property
    def perfect_value(self) -> float:
        return self.high if self.higher_is_better else self.low

    @property
    def is_share(self) -> bool:
        """True if the value runs from 0 (worst) to 1 (best), so that it can give points without a scale."""
        return self.higher_is_better and (self.low, self.high) == (0, 1)

    @property
    def depth(self) -> int:
        """How many items of a ranked list count. This is the K of map@K."""
        return int(self.name.partition("@")[2])


def scorer_definition(settings: ScoringSettings) -> MetricDefinition:
    """Describe a task's own scorer. Unless the settings give its direction, their scale shows it."""
    implied: Direction = "lower" if settings.scale and settings.scale.favours_lower_values() else "higher"
    name = Path(settings.scorer or "").name
    return MetricDefinition(name, "Score", settings.better or implied, -math.inf, math.inf)


class SubtaskKey(NamedTuple):
    """The part of the key that one subtask grades, with that subtask's settings."""

    key: Key
    rows: Rows
    settings: ScoringSettings
    location: SettingsLocation
    training_file: Path | None = None  # The file of `--train`, which lists the classes.
    submitted_headings: frozenset[str] | None = None  # See `Key.guess_answer_columns`.

    def answer_columns(self) -> list[CsvColumn]:
        if self.settings.answer is None:
            return self.key.guess_answer_columns(self.submitted_headings)
        headings = as_list(self.settings.answer)
        if not headings:
            raise self.location.error("answer", "name at least one column")
        return self.key.named_columns("answer", headings, self.location)

    def advice_on_answers(self) -> str:
        """What to add to an error about a column that we only guessed to be an answer."""
        if self.settings.answer is not None or len(self.answer_columns()) == 1:
            return ""
        return f". If not all columns are answers, name those that are with {self.location.spell('answer')}"

    @property
    def lists_classes(self) -> bool:
        """True if the user has said which classes there are."""
        return self.settings.classes is not None or self.training_file is not None

    def classes(self, column: CsvColumn) -> list[Class]:
        """Return the classes that the user has listed, or else those that the key uses."""
        if self.lists_classes:
            if self.training_file:
                classes = read_classes(self.training_file, column.heading)
            else:
                classes = self.settings.listed_classes()
            self._check_listed_classes(classes, column)
            return classes
        classes = classes_in(self.key.table, column, self.rows)
        fractions = [class_ for class_ in classes if to_number(class_.label) % 1 > 0]
        if len(fractions) > min(_MAX_FRACTIONAL_CLASSES, len(self.rows) // 2):
            raise UserError(
                f"{self.key.table.name} holds quantities such as {fractions[0]}, and not classes; set"
                f" {self.location.spell('metric')} to one such as rmse or mae."
            )
        return classes

    def _check_listed_classes(self, classes: list[Class], column: CsvColumn) -> None:
        """Each of the key's answers must be a listed class, and no two of them may be the same one."""
        labels = [class_.label for class_ in classes]
        for label, times in Counter(map(canonical, labels)).items():
            if times > 1:
                raise self.location.error("classes", f"{quote(label)} is listed twice")
        cells = distinct_cells(column, self.rows)
        places = match_classes(cells, classes)
        first_spellings: dict[int, str] = {}
        for cell in cells:
            if cell not in places:
                self.refuse_cell(
                    column, cell, f"{quote(cell)} is not among the classes, {list_names(labels)}"
                )
            first = first_spellings.setdefault(places[cell], cell)
            if canonical(first) != canonical(cell):
                clash = (
                    f"{quote(first)} and {quote(cell)} would both be the class {quote(labels[places[cell]])}"
                )
                self.refuse_cell(column, cell, f"{clash}; spell them alike, or make them two classes")

    def refuse_cell(self, column: CsvColumn, cell: str, reason: str) -> None:
        """Raise a UserError that names the lines of the key which hold this cell."""
        self.key.table.refuse(rows_where(column, self.rows, [cell]), reason)

    def positive_class(self, classes: Sequence[Class], default: int | None = None) -> int:
        """Return the place of the class that a metric of two classes looks for."""
        chosen = self.settings.positive
        places = list(match_classes(_POSITIVE_LABELS if chosen is None else [chosen], classes).values())
        if places:
            return places[0]
        if chosen is None and default is not None:
            return default
        labels = " or ".join(quote(class_.label) for class_ in classes)
        raise self.location.error("positive", f"say which class is the positive one, {labels}")


class Metric(ABC, Generic[Predictions]):
    """A metric that has read one subtask's answers from the key. Threads may share it."""

    accepted_settings: tuple[str, ...] = ()  # Those of METRIC_SETTINGS that apply to it.
    expected_columns: list[ExpectedColumn]
    classes: Sequence[Class] = ()  # Empty unless the key has one column of classes.

    def __init__(self, definition: MetricDefinition, subtask_key: SubtaskKey) -> None:
        self.definition = definition
        self.key = subtask_key.key
        self.rows = subtask_key.rows
        self.location = subtask_key.location

    @cached_property
    def key_notes(self) -> list[str]:
        """What every report should point out about the key's answers."""
        return twin_notes(near_twins(class_.label for class_ in self.classes))

    def why_undefined(self, rows: Rows) -> str:
        """Say why no submission can have a value on these rows, or return an empty text."""
        return ""

    @abstractmethod
    def read(self, table: MatchedTable, rows: Rows) -> Predictions:
        """Return the predictions in the key's order. Bad cells among `rows` add to the table's faults."""

    @abstractmethod
    def evaluate(self, table: MatchedTable, predictions: Predictions, rows: Rows) -> "Evaluation":
        """Measure the predictions on some rows of the key."""


class Evaluation(ABC):
    """A metric's value on some rows of the key. Everything else is worked out only if a report needs it.

    A "place" is a position among these rows.
    """

    value: float
    is_mean_of_rows = False  # If so, `on_halves` is quick for any number of halves.

    def __init__(self, table: MatchedTable, rows: Rows) -> None:
        self.table = table
        self.rows = rows

    @cached_property
    def interval(self) -> Interval | None:
        """The value's 95% interval, or None if there are too few rows to tell."""
        return self._compute_interval()

    def _compute_interval(self) -> Interval | None:
        return None

    def on_halves(self, halves: "Halves") -> "Floats | None":
        """Return the value on each of these halves of the rows, or None if a part cannot be measured."""
        return None

    def remark(self) -> str:
        """A few words to show beside the value."""
        return ""

    def leaderboard_counts(self) -> dict[str, int]:
        """Further columns for a leaderboard, by their headings."""
        return {}

    def views(self) -> Iterable[View]:
        return ()

    def details(self) -> Iterable[View]:
        """Further views that only a page shows."""
        return ()

    def json_fields(self) -> dict[str, Any]:
        return {}

    def ids_and_lines(self, places: Iterable[int]) -> list[tuple[str, int]]:
        """Return the id of the row at each place, and its line in the submission."""
        rows = [self.rows[place] for place in places]
        return list(zip(self.table.key.row_names(rows), self.table.lines(rows), strict=True))


def call_scikit_learn(function: str, *arguments: Any, **keywords: Any) -> Any:
    """Call one of its metrics. Its warnings concern cases that we explain in the report or have refused."""
    from sklearn import metrics

    with _warning_filters_lock, warnings.catch_warnings(action="ignore"):
        return getattr(metrics, function)(*arguments, **keywords)
