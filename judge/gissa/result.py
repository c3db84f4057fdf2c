"""Reports, and the result of judging one submission. Text, JSON and pages are all made from a report."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from gissa.files import OutputWriter
from gissa.render.terminal import as_text
from gissa.views import Badge, Listing, Section, View

JSON_FORMAT = 1
# Raise this in a release that changes any score or mark. Contests then score every kept run and file again.
SCORING_VERSION = 2
# Raise this only if an older `StoredRun` can no longer be decoded, since contests must then run it again.
RUN_FORMAT = 1

# The verdicts of a program. `gissa.views.VERDICT_NAMES` spells them out.
Verdict = Literal["AC", "WA", "TLE", "MLE", "OLE", "RTE", "CE", "JE"]
INVALID = "invalid"  # The verdict of a submission that cannot be scored at all, such as a malformed table.
PARTLY = "partly"  # Not a verdict, but the colour of a badge that is neither a pass nor a failure.

EXIT_ACCEPTED = 0
EXIT_FAILED = 1
EXIT_JUDGE_ERROR = 3


def first_failure(verdicts: Iterable[str], otherwise: str = "AC") -> str:
    """Return the first verdict that is not AC. JE comes first, since the submission is not to blame."""
    failures = [verdict for verdict in verdicts if verdict != "AC"]
    if "JE" in failures:
        return "JE"
    return failures[0] if failures else otherwise


class Report(ABC):
    """What a command shows. It prints as text, shows as a page in a notebook, and gives JSON by `to_dict`."""

    verdict: str
    title: str  # Usually the submission's name.
    subtitle: str = ""  # Usually the problem's name.
    notes: Sequence[str] = ()
    input_paths: Sequence[Path] = ()  # The files that the report was made from, which `save` never replaces.
    refresh_seconds: int = 0  # How often the page reloads itself; 0 means never.
    mask: Callable[[str], str] | None = None  # Rewrites the page, to hide words that a class should not see.

    @property
    def badge(self) -> Badge | None:
        """The conclusion in a word or two, for the top of the page."""
        return None

    @property
    def exit_status(self) -> int:
        if self.verdict == "AC":
            return EXIT_ACCEPTED
        return EXIT_JUDGE_ERROR if self.verdict == "JE" else EXIT_FAILED

    @abstractmethod
    def views(self) -> Iterable[View]:
        """The views that both the terminal and the page show."""

    def details(self) -> Iterable[View]:
        """Further views that only the page shows."""
        return ()

    @abstractmethod
    def json_fields(self) -> dict[str, Any]:
        """The keys of the JSON, except `format` and `notes`, which every report has."""

    def to_json(self) -> bytes:
        return msgspec.json.encode({"format": JSON_FORMAT, **self.json_fields(), "notes": self.notes})

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return msgspec.json.decode(self.to_json(), type=dict[str, Any])

    def to_text(self, colour: bool = False) -> str:
        return as_text(self.title, self.subtitle, self.views(), self.notes, colour)

    def to_html(self) -> str:
        """Return a whole page, which holds no script and fetches nothing."""
        from gissa.render.page import as_page

        views = [*self.views(), *self.details()]
        page = as_page(self.title, self.subtitle, self.badge, views, self.notes, self.refresh_seconds)
        return self.mask(page) if self.mask else page

    def save(self, page: str | Path, force: bool = False) -> None:
        """Write the page to a file, as `--html` does."""
        OutputWriter(force, self.input_paths).write(Path(page), self.to_html().encode())

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        """Jupyter calls this to show the report as the value of a cell."""
        from gissa.render.page import framed

        return framed(self.to_html())


class StoredRun(msgspec.Struct, frozen=True, kw_only=True):
    """All that running a program found, as plain data that can be kept, sent elsewhere and scored later."""

    format: int = RUN_FORMAT
    # JSON that the problem reads back. Give any new field in it a default, so that older runs still decode.
    record: bytes
    outputs: dict[str, bytes] = {}  # The files that the program wrote for grading, by name.
    is_judge_error: bool = False  # True if the judge or the machine failed, so the run must be made again.
    machine: str = ""  # A contest adds the name of the machine that made the run, and how long it took there.
    seconds: float = 0.0


class Mark(msgspec.Struct, frozen=True, kw_only=True):
    """A result reduced to one row of a leaderboard. Marks are stored, so these fields are a file format."""

    verdict: str
    partly: bool = False  # True if the submission was accepted although a part of it failed.
    score: float | None = None
    standing: float | None = None  # The number that ranks the row, highest first. None leaves it unranked.
    figures: dict[str, int | float] = {}  # Further numbers to show, by the heading of their column.
    reason: str = ""  # Why the submission failed, in words that the whole class may see.
    feedback: str = ""  # The reason at greater length, for only the student who handed in.
    detail: str = ""  # For the coach alone, since it may hold answers, or anything that the program wrote.
    board: str = ""  # Which leaderboard the row belongs on, if the problem has several keys.
    sha256: str = ""  # The digest of the submission, which shows copies.


class Result(Report):
    """The report on one submission to one problem."""

    score: float | None = None  # The points, if the problem gives any.
    value: float | None = None  # The metric's value that the points come from. For a program, its score.

    @property
    def points(self) -> float | None:
        """The score, under the name that prediction tasks use for it."""
        return self.score

    @abstractmethod
    def to_mark(self, final: bool = True) -> Mark:
        """Unless the mark is `final`, it shows only what the public part of the problem gives."""

    def views_for_student(self) -> list[View]:
        """What the student may see after the final. A subclass adds only views that it knows to be safe."""
        mark = self.to_mark()
        lines = (mark.feedback or mark.reason).splitlines()
        return [Section("What went wrong", [Listing(lines)], verdict=mark.verdict)] if lines else []
