"""What a result shows: tables, charts and text, in a form that both a terminal and a page can render.

Every string is plain text. The renderers escape it, so it may come from a contestant.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from numpy.typing import NDArray

Point = tuple[float, float]
Tone = Literal["good", "near", "odd", "bad"]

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
_SHORT_LABEL, _SHORT_HEADER = 3, 48  # in characters
_MAX_NAME_CHARS = 100


class Badge(Struct, frozen=True):
    """A verdict, or other words in a verdict's colour."""

    verdict: str
    text: str = ""
    meaning: str = ""  # for a page's legend, which knows the judge's own codes

    def __str__(self) -> str:
        return self.text or self.verdict


class Meter(Struct, frozen=True):
    """A figure that a page also draws as a bar, or colours as it nears a limit."""

    text: str
    part: float
    whole: float | None  # None draws no bar
    limit: bool = False  # whether reaching the whole is bad

    def __str__(self) -> str:
        return self.text


class Table(Struct, frozen=True):
    """Where a page has no room for a column, its cells move to a line under their rows: the last first."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]  # a cell is a Badge, a Meter or anything that prints
    align: str = "<"  # `<` or `>` for each column; further ones are numbers, aligned right
    minor: Sequence[str] = ()  # the headings of columns that move before all others
    title: str = ""  # only a page shows it

    def __post_init__(self) -> None:
        if not self.header or any(len(row) != len(self.header) for row in self.rows):
            raise ValueError("a Table has a header, and a cell in each row for each heading")


class Matrix(Struct, frozen=True):
    """A confusion matrix: a row for each expected class, and a column for each given one."""

    labels: Sequence[str]
    counts: Sequence[Sequence[int]]

    def headings(self) -> tuple[Sequence[str], Sequence[str]]:
        """Of the rows and of the columns. Long names get letters, since cut short they could look alike."""
        longest = max(map(len, self.labels), default=0)
        if longest <= _SHORT_LABEL or longest * len(self.labels) <= _SHORT_HEADER:
            return self.labels, self.labels
        few = len(self.labels) <= len(ascii_uppercase)
        keys = [ascii_uppercase[place] if few else str(place + 1) for place in range(len(self.labels))]
        return [f"{key}: {label}" for key, label in zip(keys, self.labels, strict=True)], keys


class Text(Struct, frozen=True):
    text: str  # its line breaks are kept


class Facts(Struct, frozen=True):
    """Texts by their labels, which are short."""

    texts: Mapping[str, str]


class Listing(Struct, frozen=True):
    """Lines as a program wrote them, or a command to type."""

    lines: Sequence[str]
    title: str = ""


class Figure(Struct, frozen=True):
    label: str
    value: Meter
    unit: str = ""
    remark: str = ""


class Summary(Struct, frozen=True):
    """The main figures: as lines for a terminal, and as tiles for the top of a page."""

    lines: Sequence[str | Badge]
    figures: Sequence[Figure]


class Axis(Struct, frozen=True):
    """It grows to hold the data. If they and its ends are all of type int, its ticks are whole."""

    title: str
    start: float | None = None  # at the left, or the bottom; None is a round number beyond the data
    end: float | None = None
    logarithmic: bool = False


class Bars(Struct, frozen=True):
    edges: Sequence[float]  # one more than the heights
    heights: Sequence[float]
    label: str = ""  # for the legend

    def __post_init__(self) -> None:
        if len(self.heights) and len(self.edges) != len(self.heights) + 1:
            raise ValueError("Bars has one more edge than heights")


class Dots(Struct, frozen=True):
    points: "Sequence[Point] | NDArray[Any]"  # an array has a row for each point
    label: str = ""


class Line(Struct, frozen=True):
    points: Sequence[Point]
    axis: Axis | None = None  # its own, at the right
    label: str = ""
    guide: bool = False  # whether it is only there to compare with, such as the line of chance


class Chart(Struct, frozen=True):
    """Only a page shows it. Very many points are thinned, and those that are not finite are left out."""

    description: str  # for those who cannot see it
    x: Axis
    y: Axis
    series: Sequence[Bars | Dots | Line]  # the lowest first
    square: bool = False


class Section(Struct, frozen=True):
    """Views under a title. A page sets the sections within it side by side, if they hold charts."""

    title: str
    views: Sequence["View"]
    caption: str = ""  # how to read it; only a page shows it
    verdict: str = ""  # the failure that it explains
    folded: bool = False  # whether a page starts with it closed
    # Makes further views that only a page shows in this section, so a terminal does not pay for them.
    details: Callable[[], Iterable["View"]] | None = None


View = Table | Matrix | Text | Facts | Listing | Summary | Chart | Section


def tone(verdict: str) -> Tone:
    return _TONES.get(verdict, "bad")


def align_label(label: str, text: str) -> str:
    """A line that aligns with a terminal's Facts."""
    return f"{label:9} {text}"


def format_points(score: float | None, best: float | None = None) -> str:
    if score is None:
        return "-"
    return f"{score:.2f}" if best is None else f"{score:.2f} / {best:g}"


def pluralise(count: int, noun: str, plural: str = "") -> str:
    """Such as `1 case` or `1,200 guesses`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def list_names(names: Sequence[str], at_most: int = 10) -> str:
    """Names for a message, such as `cat, dog`, or `cat, dog and 75 more` if there are over `at_most`."""
    shown = ", ".join(name[:_MAX_NAME_CHARS] for name in names[:at_most])
    left_out = len(names) - at_most
    return f"{shown} and {left_out:,} more" if left_out > 0 else shown
