"""Views: the tables, charts and text that a report is made of.

A view says what to show, and `gissa.render` decides how it looks in a terminal or on a page. A package's
report.py returns a list of them, such as:

    [Section("Guesses", [Text("Fewer is better."), Table(["Case", "Guesses"], [["1", 7], ["2", 9]])])]

Every string is plain text. The renderers escape it, so it may come from a student. The file ends with a few
functions that word numbers and names in the same way for all reports and messages.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from numpy.typing import NDArray

Point = tuple[float, float]  # x and y.
Tone = Literal["good", "near", "odd", "bad"]  # Shown as green, yellow, purple and red.

VERDICT_NAMES = {
    "AC": "Accepted",
    "WA": "Wrong answer",
    "TLE": "Time limit exceeded",
    "MLE": "Memory limit exceeded",
    "OLE": "Output limit exceeded",
    "RTE": "Run-time error",
    "CE": "Compile error",
    "JE": "Judge error",
}
_TONES: dict[str, Tone] = {
    "AC": "good",
    "ok": "good",
    "partly": "near",
    "skipped": "near",
    "late": "near",
    "JE": "odd",
}

# The labels of a Matrix head its columns if they are this short, either one by one or all together.
_MAX_MATRIX_LABEL_CHARS = 3
_MAX_MATRIX_HEADER_CHARS = 48

_MAX_NAME_CHARS = 100


class Badge(Struct, frozen=True):
    """A verdict in its colour, or other words in that colour: `Badge("AC")`, `Badge("WA", "3 failed")`."""

    verdict: str  # Decides the colour. AC is green, `partly` is yellow, and most other words are red.
    text: str = ""  # Shown in place of the verdict.
    meaning: str = ""  # Explains the badge in a page's legend. The judge's own verdicts need no explanation.

    def __str__(self) -> str:
        return self.text or self.verdict


class Meter(Struct, frozen=True):
    """A number that is part of a whole, such as `Meter("45 / 60", 45, 60)`. A page adds a bar to the text."""

    text: str
    part: float
    whole: float | None  # With None, there is no bar.
    limit: bool = False  # True if the whole is a limit. The meter then turns yellow near it, and red past it.

    def __str__(self) -> str:
        return self.text


class Table(Struct, frozen=True):
    """Rows of cells under a header, which has one heading for each column.

    If a page is too narrow for a column, each of its cells moves to a line under its row. Columns of long
    text move first, then the `minor` ones, and then the others from the right.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]  # A cell is a Badge, a Meter, or anything that `str` can show.
    align: str = "<"  # `<` (left) or `>` (right) for each column. Any further columns are aligned right.
    minor: Sequence[str] = ()  # The headings of the columns that matter least.
    title: str = ""  # Only a page shows the title.

    def __post_init__(self) -> None:
        if not self.header or any(len(row) != len(self.header) for row in self.rows):
            raise ValueError("a Table has a header, and a cell in each row for each heading")


class Matrix(Struct, frozen=True):
    """A confusion matrix: `counts[i][j]` is how often the class `labels[i]` was predicted as `labels[j]`."""

    labels: Sequence[str]
    counts: Sequence[Sequence[int]]

    def headings(self) -> tuple[Sequence[str], Sequence[str]]:
        """Return the headings of the rows, and those of the columns.

        Long labels could look alike if they were cut short. So their columns are headed by letters or
        numbers instead, and each row's heading says which is which, as in `A: card_payment`.
        """
        count = len(self.labels)
        longest = max(map(len, self.labels), default=0)
        if longest <= _MAX_MATRIX_LABEL_CHARS or longest * count <= _MAX_MATRIX_HEADER_CHARS:
            return self.labels, self.labels
        if count <= len(ascii_uppercase):
            symbols = list(ascii_uppercase[:count])
        else:
            symbols = [str(number) for number in range(1, count + 1)]
        return [f"{symbol}: {label}" for symbol, label in zip(symbols, self.labels, strict=True)], symbols


class Text(Struct, frozen=True):
    """A paragraph. Its line breaks are kept."""

    text: str


class Facts(Struct, frozen=True):
    """Short labels with a text beside each, such as `Facts({"Seed": "7", "Friend": "default"})`."""

    texts: Mapping[str, str]


class Listing(Struct, frozen=True):
    """Lines in a fixed-width font, such as a program's output or a command to type."""

    lines: Sequence[str]
    title: str = ""


class Figure(Struct, frozen=True):
    """One of the main numbers of a Summary. A page shows it large, on a tile of its own."""

    label: str
    value: Meter
    unit: str = ""  # Shown in small print after the value.
    remark: str = ""  # Shown under the value.


class Summary(Struct, frozen=True):
    """The main numbers of a report. A terminal shows the lines, and a page shows the figures at its top.

    If there are no figures, a page shows the lines too.
    """

    lines: Sequence[str | Badge]
    figures: Sequence[Figure]


class Axis(Struct, frozen=True):
    """An axis of a Chart. It grows past `start` and `end` if the data needs it to.

    If the data and the ends are all of type int, the ticks are whole numbers.
    """

    title: str
    start: float | None = None  # The value at the left or the bottom. None picks a round number.
    end: float | None = None  # May be less than `start`, which reverses the axis.
    logarithmic: bool = False  # Has no effect unless all values are above 0.


class Bars(Struct, frozen=True):
    """A histogram in a Chart. Bar `i` reaches from `edges[i]` to `edges[i + 1]` on the x axis."""

    edges: Sequence[float]
    heights: Sequence[float]
    label: str = ""  # A series with a label gets a colour of its own, and a place in the legend.

    def __post_init__(self) -> None:
        if len(self.heights) and len(self.edges) != len(self.heights) + 1:
            raise ValueError("Bars has one more edge than heights")


class Dots(Struct, frozen=True):
    """A scatter plot in a Chart."""

    points: "Sequence[Point] | NDArray[Any]"  # Pairs of x and y, or an array with those two columns.
    label: str = ""


class Line(Struct, frozen=True):
    """A line in a Chart, through its points in their order."""

    points: Sequence[Point]
    axis: Axis | None = None  # A second y axis for this line, at the right of the chart.
    label: str = ""
    guide: bool = False  # True for a dashed line that is only there to compare with, such as that of chance.


class Chart(Struct, frozen=True):
    """Bars, dots and lines on shared axes. Only a page shows a chart.

    Very long series are thinned, and points that are not finite are left out.
    """

    description: str  # What a screen reader says in place of the chart.
    x: Axis
    y: Axis
    series: Sequence[Bars | Dots | Line]  # Each is drawn on top of those before it.
    square: bool = False  # True to make the chart as high as it is wide.


class Section(Struct, frozen=True):
    """Views under a title. If the sections inside it hold charts, a page sets them side by side."""

    title: str
    views: Sequence["View"]
    caption: str = ""  # Says how to read the section. Only a page shows it.
    verdict: str = ""  # The failure that the section explains, if any. A page shows such sections first.
    folded: bool = False  # True if a page shows only the title, until the reader clicks on it.
    # Returns further views that only a page shows. It is a function, so a terminal spends no time on them.
    details: Callable[[], Iterable["View"]] | None = None


View = Table | Matrix | Text | Facts | Listing | Summary | Chart | Section


def tone(verdict: str) -> Tone:
    """Return the colour of a verdict."""
    return _TONES.get(verdict, "bad")


def align_label(label: str, text: str) -> str:
    """Return a label and its text as one line, aligned as a terminal aligns Facts."""
    return f"{label:9} {text}"


def format_points(score: float | None, best: float | None = None) -> str:
    """Return a score as `45.00` or `45.00 / 60`, or a dash if there is none."""
    if score is None:
        return "-"
    return f"{score:.2f}" if best is None else f"{score:.2f} / {best:g}"


def pluralise(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, such as `1 case` or `1,200 guesses`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def join_words(words: Sequence[str], conjunction: str = "and") -> str:
    """Return words as a sentence lists them: `cat, dog and fox`."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def list_names(names: Sequence[str], at_most: int = 10) -> str:
    """Return names for a message: `cat, dog`, or `cat, dog and 75 more` if there are over `at_most`."""
    shown = ", ".join(name[:_MAX_NAME_CHARS] for name in names[:at_most])
    left_out = len(names) - at_most
    return f"{shown} and {left_out:,} more" if left_out > 0 else shown
