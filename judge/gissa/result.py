"""What a task gives for a submission. Text, JSON and pages are all made from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from gissa.files import inputs, tracking_inputs
from gissa.outputs import write_output
from gissa.render.text import as_text
from gissa.views import Badge, View

JSON_FORMAT = 1
PARTLY = "partly"  # the colour of a badge that is neither a pass nor a failure
INVALID = "invalid"  # the verdict of what cannot be scored at all


def first_failure(verdicts: Iterable[str], otherwise: str = "AC") -> str:
    """A judge error outranks the others, since it is no fault of the submission's."""
    failures = [verdict for verdict in verdicts if verdict != "AC"]
    return "JE" if "JE" in failures else next(iter(failures), otherwise)


class Report(ABC):
    """Prints as the terminal's report, shows as a page in a notebook, and gives its JSON by `to_dict`."""

    verdict: str  # AC, WA, TLE and so on, or `invalid`
    score: float | None = None  # the points, if the task gives any
    value: float | None = None  # what they are worked out from: a metric's value, or else the score
    title: str  # such as the submission's name
    subtitle: str = ""  # such as the task's
    notes: Sequence[str] = ()
    inputs: Iterable[Path] = ()  # the files that it was made from, which `save` never replaces
    refresh_seconds: int = 0  # how often its page loads itself again; 0 is never
    mask: Callable[[str], str] | None = None  # rewrites its page, to hide words that a class should not see

    @property
    def points(self) -> float | None:
        """The score, by the name that prediction tasks give it."""
        return self.score

    @property
    def badge(self) -> Badge | None:
        """The outcome in a word or two, for the top of a page."""
        return None

    @property
    def exit_status(self) -> int:
        return {"AC": 0, "JE": 3}.get(self.verdict, 1)

    @abstractmethod
    def views(self) -> Iterable[View]:
        """What both a terminal and a page show."""

    def details(self) -> Iterable[View]:
        """What only a page shows, after the views."""
        return ()

    @abstractmethod
    def json_fields(self) -> dict[str, Any]:
        """The keys of its JSON that are not common to all results."""

    def to_json(self) -> bytes:
        fields = {"format": JSON_FORMAT, **self.json_fields(), "notes": self.notes}
        return msgspec.json.encode(fields)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return msgspec.json.decode(self.to_json(), type=dict[str, Any])

    def to_html(self) -> str:
        """A whole page, which holds no script and fetches nothing."""
        from gissa.render.page import as_page

        views = [*self.views(), *self.details()]
        page = as_page(self.title, self.subtitle, self.badge, views, self.notes, self.refresh_seconds)
        return self.mask(page) if self.mask else page

    def save(self, page: str | Path, force: bool = False) -> None:
        """Write the page, as `--html` does."""
        with tracking_inputs([*inputs(), *self.inputs]):
            write_output(Path(page), self.to_html().encode(), force)

    def to_text(self, colour: bool = False) -> str:
        return as_text(self.title, self.subtitle, self.views(), self.notes, colour)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from gissa.render.page import framed

        return framed(self.to_html())


class Mark(msgspec.Struct, frozen=True, kw_only=True):
    """A result as a row of a leaderboard. It is stored as it is, so its fields are a format."""

    verdict: str
    partly: bool = False  # whether it was accepted although a part of it failed
    score: float | None = None
    standing: float | None = None  # what it is ranked by, highest first; None leaves it unranked
    figures: dict[str, int | float] = {}  # by column
    reason: str = ""  # fit for the whole class to see
    detail: str = ""  # for the coach alone: it may hold answers, or whatever the program chose to write
    board: str = ""  # its key, where a task has several
    sha256: str = ""


class Result(Report):
    """The result of one submission."""

    @abstractmethod
    def to_mark(self, final: bool = True) -> Mark:
        """Unless it is `final`, only what the task's public part shows."""
