"""What every report on predictions says, and the reports that hold no score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gissa.errors import JudgeError
from gissa.files import MIB
from gissa.intervals import Interval
from gissa.predictions.cells import listed
from gissa.predictions.faults import Fault, InvalidSubmission
from gissa.predictions.points import decimals, figure
from gissa.result import INVALID, Mark, Result
from gissa.views import Badge, Facts, Listing, Section, Text, View

if TYPE_CHECKING:
    from gissa.programs.standalone import StandaloneRun

_FAULTS_IN_TEXT, _FAULTS_IN_PAGE = 100, 1000  # of each kind, so that a flood of one kind hides no other
_PRINTED_LINES = 15


@dataclass
class About:
    """All that a report says besides the score."""

    submission: str
    file: str  # what was graded, as messages call it
    task: str
    key: str
    key_note: str
    board: str = ""
    min_score: float | None = None
    run: "StandaloneRun | None" = None  # of the program that wrote the file
    id_columns: list[str] = field(default_factory=list)
    answer_columns: list[str] = field(default_factory=list)
    quirks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    remarks: dict[str, str] = field(default_factory=dict)  # a task's further lines, by their labels
    fields: dict[str, Any] = field(default_factory=dict)  # and its further keys of the JSON


def span(interval: Interval | None) -> str:
    """With decimals enough to tell its ends apart."""
    if interval is None:
        return "-"
    low, high = interval
    return " to ".join(figure(end, decimals(high - low)) for end in interval)


class Grade(Result):
    def __init__(self, about: About) -> None:
        self.about, self.title, self.subtitle = about, about.submission, about.task
        self.notes = [*about.notes, *(f"Kaggle may refuse this file: {quirk}." for quirk in about.quirks)]

    def particulars(self) -> Facts:
        about, lines = self.about, dict(self.about.remarks)
        if run := about.run:
            lines["Program"] = f"{run.cpu_seconds:.2f} s of CPU and {run.memory_bytes // MIB:,} MiB"
        if answers := about.answer_columns:
            matching = listed(about.id_columns) or "the order of the rows"
            lines["Columns" if answers[1:] else "Column"] = f"{listed(answers)}; matched by {matching}"
        lines["Key"] = f"{about.key}. {about.key_note}" if about.key_note else about.key
        return Facts(lines)

    def json_fields(self) -> dict[str, Any]:
        about = self.about
        return {
            "valid": self.verdict == "AC",
            "verdict": self.verdict,
            "submission": about.submission,
            "key": about.key,
            "key_note": about.key_note,
            "value": self.value,
            "points": self.score,
            "columns": {"id": about.id_columns, "answer": about.answer_columns},
            "run": about.run,
        }


class Refused(Grade):
    """For the file's faults, its program's failure, or a scorer's."""

    def __init__(
        self, about: About, failure: InvalidSubmission | JudgeError | None, public: Grade | None = None
    ) -> None:
        """`public` is the grade on the public rows, if it failed only on the private ones."""
        super().__init__(about)
        self._public, self._detail = public, ""
        self.faults: Sequence[Fault] = ()
        if isinstance(failure, InvalidSubmission):
            self.verdict, self.faults = INVALID, failure.faults
            more = f" (and {len(self.faults) - 1:,} more)" if self.faults[1:2] else ""
            self.message = self._reason = f"{self.faults[0]}{more}"
            if public:
                self._reason, self._detail = "The scorer refused it.", self.message
        elif failure:
            self.verdict, self._reason = "JE", "The task's scorer failed."
            self.message = self._detail = str(failure)
        else:
            assert about.run
            self.verdict, self.message = about.run.verdict, about.run.message
            self._reason, self._detail = self.message, about.run.stderr.strip().rpartition("\n")[2]

    @property
    def badge(self) -> Badge:
        return Badge(self.verdict, "Invalid" if self.faults else "")

    def _listed(self, first: int, last: int) -> list[str]:
        seen: Counter[str] = Counter()
        lines = []
        for fault in self.faults:
            seen[fault.kind] += 1
            if first < seen[fault.kind] <= last:
                lines.append(str(fault))
        return lines

    def views(self) -> Iterator[View]:
        if self.faults:
            lines = self._listed(0, _FAULTS_IN_TEXT)
            if hidden := len(self.faults) - len(lines):
                lines.append(f"… and {hidden:,} more of these kinds; --json lists all.")
            title = f"Invalid submission, so no score (key: {self.about.key})"
            yield Section(title, [Text("\n".join(lines))], verdict=INVALID)
        elif self.verdict == "JE" and not (self.about.run and self.about.run.verdict == "JE"):
            title = "JE, a fault of the task and not of the submission"
            yield Section(title, [Text(self.message)], verdict=self.verdict)
        elif run := self.about.run:
            printed = run.stderr.splitlines()[-_PRINTED_LINES:]
            views: list[View] = [Text(self.message), *([Listing(printed, "It printed")] if printed else [])]
            yield Section(f"{self.verdict}, so no score", views, verdict=self.verdict)

    def details(self) -> Iterator[View]:
        if lines := self._listed(_FAULTS_IN_TEXT, _FAULTS_IN_PAGE):
            yield Section(f"{len(lines):,} further faults", [Text("\n".join(lines))], folded=True)

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | {"message": self.message, "faults": self.faults}

    def to_mark(self, final: bool = True) -> Mark:
        if self._public and not final:
            return self._public.to_mark(final)
        score, board = None if self.verdict == "JE" else self.about.min_score, self.about.board
        return Mark(verdict=self.verdict, score=score, reason=self._reason, detail=self._detail, board=board)


class WellFormed(Grade):
    """A file in the right form, with nothing of its score."""

    verdict = "AC"

    def views(self) -> Iterator[View]:
        yield Text("Check passed.")
        yield self.particulars()

    def to_mark(self, final: bool = True) -> Mark:
        return Mark(verdict=self.verdict, board=self.about.board)
