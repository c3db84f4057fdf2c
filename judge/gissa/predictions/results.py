"""The results of a prediction task, as views, as JSON and as marks.

A submission that could be graded gets a `ScoredResult`, which adds up the points of its subtasks. One that is
invalid, or whose program or scorer failed, gets a `FailedResult`. `gissa check` gives a `WellFormedResult`,
which hides the score.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gissa.errors import JudgeError
from gissa.feedback import as_feedback, hide_folders, last_lines
from gissa.files import MIB
from gissa.predictions.key import ALL_ROWS, PRIVATE, PUBLIC
from gissa.predictions.matching import FileFault, InvalidSubmission
from gissa.predictions.metrics.base import Evaluation, MetricDefinition
from gissa.predictions.points import PointScale, format_interval, format_value
from gissa.result import INVALID, Mark, Result
from gissa.views import (
    Badge,
    Facts,
    Figure,
    Listing,
    Meter,
    Section,
    Summary,
    Table,
    Text,
    View,
    align_label,
    list_names,
)

if TYPE_CHECKING:
    from gissa.programs.standalone import StandaloneRun

TOTAL_METRIC = "points"  # What the JSON calls the metric of a task that has subtasks.
# These limits hold for each kind of fault, so that a flood of one kind hides no other.
_MAX_FAULTS_IN_TEXT = 100
_MAX_FAULTS_IN_PAGE = 1000
_MAX_FAULTS_IN_FEEDBACK = 5
_MAX_STDERR_LINES = 15
# A fault may quote hidden ids, or what a program copied from hidden data. Students then get only these texts.
_FAULT_HINTS = {
    "file": "Check its format, its columns and its ids.",
    "cells": "A row has more cells than the header.",
    "empty": "A cell is empty, or cannot be read.",
    "class": "A cell holds an invalid class.",
    "number": "A cell holds an invalid number.",
    "unknown": "An id is unknown.",
    "duplicate": "An id is repeated.",
    "missing": "An id is missing.",
}
_LEFT_ALIGNED_COLUMNS = ("Subtask", "Split", "Metric", "Better")

# Each subtask's evaluation on one split, or None for a subtask that has no rows in that split.
SplitEvaluations = list[Evaluation | None]


@dataclass(frozen=True)
class Subtask:
    """A part of a task with its own metric and points."""

    name: str  # This is empty if the task has no subtasks, and this one stands for all of it.
    definition: MetricDefinition
    scale: PointScale | None  # Without a scale, the points are in proportion to the value.
    max_points: float | None  # This is None if the task gives no points.

    def points(self, value: float) -> float | None:
        if self.max_points is None:
            return None
        scale = self.scale or PointScale(baseline=0, best=1)
        return scale.points(value, self.definition.higher_is_better, self.max_points)

    def describe(self, explains_scale: bool = False) -> str:
        """Say how the subtask is scored, in a sentence that a whole class may see."""
        text = f"{self.definition.title}, where {self.definition.direction} is better"
        if self.max_points is not None:
            text += f", earns up to {self.max_points:g} points"
        if self.scale:
            text += f": {self.scale.explain() if explains_scale else self.scale}"
        return f"Subtask {self.name}: {text}." if self.name else f"{text}."


@dataclass(frozen=True, kw_only=True)
class ResultFacts:
    """Everything that a result says besides its verdict and its score."""

    submission_name: str
    file_name: str  # The file that was graded: the submission itself, or its program's output.
    task_title: str
    key_name: str
    key_note: str
    board: str
    min_score: float | None
    data_is_hidden: bool = False  # True if students get other data than programs are judged on.
    run: "StandaloneRun | None" = None  # The run that wrote the file, if the submission is a program.
    id_columns: Sequence[str] = ()
    answer_columns: Sequence[str] = ()
    key_columns: Sequence[str] = ()  # The key's own headings for those answers.
    format_warnings: Sequence[str] = ()
    notes: Sequence[str] = ()


class PredictionResult(Result):
    """The base of all results of a prediction task."""

    def __init__(self, facts: ResultFacts) -> None:
        self.facts = facts
        self.title = facts.submission_name
        self.subtitle = facts.task_title
        warnings = [f"Kaggle may refuse this file: {warning}." for warning in facts.format_warnings]
        self.notes = [*facts.notes, *warnings]

    def _fact_lines(self) -> dict[str, str]:
        facts = self.facts
        lines = {}
        if facts.run:
            lines["Program"] = (
                f"{facts.run.cpu_seconds:.2f} s of CPU and {facts.run.memory_bytes // MIB:,} MiB"
            )
        if facts.answer_columns:
            label = "Columns" if len(facts.answer_columns) > 1 else "Column"
            matched_by = list_names(facts.id_columns) or "the order of the rows"
            lines[label] = f"{list_names(facts.answer_columns)}; matched by {matched_by}"
        lines["Key"] = f"{facts.key_name}. {facts.key_note}" if facts.key_note else facts.key_name
        return lines

    def json_fields(self) -> dict[str, Any]:
        facts = self.facts
        return {
            "valid": self.verdict == "AC",
            "verdict": self.verdict,
            "submission": facts.submission_name,
            "key": facts.key_name,
            "key_note": facts.key_note,
            "value": self.value,
            "points": self.score,
            "columns": {"id": facts.id_columns, "answer": facts.answer_columns},
            "run": facts.run,
        }


class ScoredResult(PredictionResult):
    """The values and points of a submission that could be graded."""

    verdict = "AC"
    value: float

    def __init__(
        self, facts: ResultFacts, subtasks: list[Subtask], splits: dict[str, SplitEvaluations]
    ) -> None:
        """The last of the `splits` is the one that counts."""
        super().__init__(facts)
        self.subtasks = subtasks
        self.splits = splits
        self.has_subtasks = bool(subtasks[0].name)
        self.final_split = list(splits)[-1]
        self.evaluations = [evaluation for _, evaluation in self._evaluated_in(self.final_split)]
        self.max_points = None
        if subtasks[0].max_points is not None:
            self.max_points = sum(subtask.max_points or 0 for subtask in subtasks)
        self.value = self._value_in(self.final_split)
        self.score = self._points_in(self.final_split)
        # If a contest's public rows are unknown, its problem may estimate here what they would show.
        self.public_estimate: object = None

    def _evaluated_in(self, split: str) -> list[tuple[Subtask, Evaluation]]:
        pairs = zip(self.subtasks, self.splits[split], strict=True)
        return [(subtask, evaluation) for subtask, evaluation in pairs if evaluation]

    def _points_in(self, split: str) -> float | None:
        if self.max_points is None:
            return None
        return sum(subtask.points(evaluation.value) or 0 for subtask, evaluation in self._evaluated_in(split))

    def _value_in(self, split: str) -> float:
        """Subtasks may have different metrics, so their common value is the sum of their points."""
        if self.has_subtasks:
            return self._points_in(split) or 0
        ((_, evaluation),) = self._evaluated_in(split)
        return evaluation.value

    def to_mark(self, final: bool = True) -> Mark:
        """Marks are ranked by the value, since all values at or under the baseline earn the same points."""
        has_splits = self.final_split != ALL_ROWS
        split = PUBLIC if has_splits and not final else self.final_split
        if split not in self.splits:  # All rows are private, so there is nothing to show before the end.
            return Mark(verdict=self.verdict, board=self.facts.board)
        standing = self._value_in(split)
        figures: dict[str, int | float] = {}
        if self.has_subtasks:
            for subtask, evaluation in self._evaluated_in(split):
                figures[f"Subtask {subtask.name}"] = subtask.points(evaluation.value) or 0.0
        else:
            definition = self.subtasks[0].definition
            figures[definition.title] = standing
            if split == ALL_ROWS:
                figures |= self.evaluations[0].leaderboard_counts()
            if not definition.higher_is_better:
                standing = -standing
        score = self._points_in(split)
        return Mark(
            verdict=self.verdict, score=score, standing=standing, figures=figures, board=self.facts.board
        )

    @property
    def badge(self) -> Badge:
        return Badge("AC", "Graded")

    def views(self) -> Iterator[View]:
        yield self._summary()
        estimate = {"Public": str(self.public_estimate)} if self.public_estimate else {}
        yield Facts(estimate | self._fact_lines())
        if self.has_subtasks or self.final_split != ALL_ROWS:
            yield self._table_by_subtask_and_split()
        if self.has_subtasks:
            views: list[View] = list(map(_subtask_section, self.subtasks, self.evaluations))
        else:
            views = list(self.evaluations[0].views())
        if views and self.splits.keys() == {PUBLIC, PRIVATE}:
            yield Text("What follows is of the private rows.")
        yield from views

    def details(self) -> Iterator[View]:
        if not self.has_subtasks:  # A subtask's details are in its own section.
            yield from self.evaluations[0].details()

    def views_for_student(self) -> list[View]:
        """The metric's own views are left out: even a chart or a count by class can give answers away."""
        views: list[View] = [self._summary()]
        if self.has_subtasks or self.final_split != ALL_ROWS:
            views.append(self._table_by_subtask_and_split())
        if self.facts.run:
            views.append(Facts({"Program": self._fact_lines()["Program"]}))
        return views

    def _summary(self) -> Summary:
        """Each headline number is both a line of text and a figure for the page."""
        split_name = f"{self.final_split} rows" if self.final_split else ""
        if self.has_subtasks:
            headlines = [_points_headline("Points", "Points", self.value, self.max_points, split_name)]
            if self.splits.keys() == {PUBLIC, PRIVATE}:
                # A subtask that has only private rows offers no public points.
                on_offer = sum(subtask.max_points or 0 for subtask, _ in self._evaluated_in(PUBLIC))
                earned = self._value_in(PUBLIC)
                headlines.append(_points_headline("Public", "Public points", earned, on_offer, "public rows"))
        else:
            (subtask,) = self.subtasks
            headlines = [_value_headline(subtask.definition, self.evaluations[0], split_name)]
            if self.score is not None:
                scale = str(subtask.scale or "")
                headlines.append(_points_headline("Points", "Points", self.score, self.max_points, scale))
        return Summary([line for line, _ in headlines], [figure for _, figure in headlines])

    def _splits_of(self, place: int) -> dict[str, Evaluation]:
        """Return one subtask's evaluation on each split in which it has rows."""
        evaluations = {split: self.splits[split][place] for split in self.splits}
        return {split: evaluation for split, evaluation in evaluations.items() if evaluation}

    def _table_by_subtask_and_split(self) -> Table:
        """The table has a row for each subtask and split. Columns that would be empty are left out."""
        rows: list[dict[str, object]] = []
        for place, subtask in enumerate(self.subtasks):
            for split, evaluation in self._splits_of(place).items():
                points = subtask.points(evaluation.value)
                meter = None
                if points is not None:
                    meter = Meter(f"{points:.1f} / {subtask.max_points:g}", points, subtask.max_points)
                rows.append(
                    {
                        "Subtask": subtask.name,
                        "Split": split,
                        "Metric": subtask.definition.title,
                        "Better": subtask.definition.direction if self.has_subtasks else "",
                        "Rows": f"{len(evaluation.rows):,}" if evaluation.rows else "",
                        "Value": format_value(evaluation.value),
                        "95% interval": format_interval(evaluation.interval),
                        "Points": meter,
                    }
                )
        header = [heading for heading, cell in rows[0].items() if cell]
        align = "".join("<" if heading in _LEFT_ALIGNED_COLUMNS else ">" for heading in header)
        cells = [[row[heading] for heading in header] for row in rows]
        return Table(header, cells, align, minor=["Metric", "Better", "Rows", "95% interval"])

    def json_fields(self) -> dict[str, Any]:
        fields = super().json_fields()
        if self.has_subtasks:
            fields["metric"] = TOTAL_METRIC
            fields["max"] = self.max_points
            fields["splits"] = {
                split: {"value": self._value_in(split), "points": self._points_in(split)}
                for split in self.splits
                if split != ALL_ROWS
            }
            fields["subtasks"] = [
                {"name": subtask.name, **self._subtask_fields(place)}
                for place, subtask in enumerate(self.subtasks)
            ]
        else:
            fields |= self._subtask_fields(0)
            fields["subtasks"] = []
        fields["public"] = self.public_estimate
        return fields

    def _subtask_fields(self, place: int) -> dict[str, Any]:
        subtask = self.subtasks[place]
        splits = {
            split: {
                "value": evaluation.value,
                "interval": evaluation.interval,
                "points": subtask.points(evaluation.value),
                "rows": len(evaluation.rows) or None,
            }
            for split, evaluation in self._splits_of(place).items()
        }
        return {
            "metric": subtask.definition.name,
            "higher_is_better": subtask.definition.higher_is_better,
            **splits[self.final_split],
            "max": subtask.max_points,
            "scale": subtask.scale,
            "splits": {} if self.final_split == ALL_ROWS else splits,
            **self.evaluations[place].json_fields(),
        }


def _value_headline(
    definition: MetricDefinition, evaluation: Evaluation, split_name: str
) -> tuple[str, Figure]:
    value = format_value(evaluation.value)
    remarks = [evaluation.remark(), split_name, "" if definition.higher_is_better else "lower is better"]
    aside = ", ".join(remark for remark in remarks if remark)
    line = f"{value} ({aside})" if aside else value
    interval = ""
    if evaluation.interval:
        interval = f"95% interval {format_interval(evaluation.interval)}"
        line += f"; {interval}"
    meter = Meter(value, evaluation.value, 1 if definition.is_share else None)
    return align_label(definition.title, line), Figure(definition.title, meter, aside, interval)


def _points_headline(
    label: str, figure_title: str, points: float, max_points: float | None, aside: str
) -> tuple[str, Figure]:
    out_of = f"of {max_points:g}"
    line = f"{points:.1f} {out_of} ({aside})" if aside else f"{points:.1f} {out_of}"
    meter = Meter(f"{points:.1f}", points, max_points)
    return align_label(label, line), Figure(figure_title, meter, out_of, aside)


def _subtask_section(subtask: Subtask, evaluation: Evaluation) -> Section:
    """Show one subtask's value, how that became points, and its metric's views."""
    definition = subtask.definition
    scale = subtask.scale or "in proportion to the value"
    facts = {
        definition.title: f"{format_value(evaluation.value)} ({definition.direction} is better)",
        "Points": f"{subtask.points(evaluation.value):.1f} of {subtask.max_points:g} ({scale})",
    }
    return Section(f"Subtask {subtask.name}", [Facts(facts), *evaluation.views()], details=evaluation.details)


class FailedResult(PredictionResult):
    """A submission without a score, because of its own faults, its scorer's failure, or its failed run."""

    def __init__(
        self,
        facts: ResultFacts,
        cause: "InvalidSubmission | JudgeError | StandaloneRun",
        public_result: PredictionResult | None = None,
    ) -> None:
        """If only the private rows failed, `public_result` is what the class sees until the end."""
        super().__init__(facts)
        self._cause = cause
        self._public_result = public_result
        self.faults: Sequence[FileFault] = ()
        if isinstance(cause, InvalidSubmission):
            self.verdict = INVALID
            self.faults = cause.faults
            self.message = str(self.faults[0])
            if len(self.faults) > 1:
                self.message += f" (and {len(self.faults) - 1:,} more)"
        elif isinstance(cause, JudgeError):
            self.verdict = "JE"
            self.message = str(cause)
        else:
            self.verdict = cause.verdict
            self.message = cause.message

    def to_mark(self, final: bool = True) -> Mark:
        if self._public_result and not final:
            return self._public_result.to_mark(final)
        reason, explanation, detail = self._explain()
        return Mark(
            verdict=self.verdict,
            score=None if self.verdict == "JE" else self.facts.min_score,
            reason=hide_folders(reason),
            feedback=as_feedback(explanation or [reason]),
            detail=detail,
            board=self.facts.board,
        )

    def _explain(self) -> tuple[str, list[str], str]:
        """Return what the class may see of the failure, what its student may, and what only the coach may."""
        is_hidden = self.facts.data_is_hidden
        if isinstance(self._cause, JudgeError):
            return "The task's scorer failed.", [], self.message
        if not isinstance(self._cause, InvalidSubmission):
            run = self._cause
            printed = last_lines(run.stderr)
            is_error_printed = all(line in printed for line in run.error.splitlines())
            explanation = [] if is_hidden else [self.message, "" if is_error_printed else run.error, printed]
            return self.message, explanation, run.stderr.strip().rpartition("\n")[2]
        if is_hidden:
            reason = "The program's output is invalid." if self.facts.run else "The file is invalid."
            return reason, [reason, _FAULT_HINTS.get(self.faults[0].kind, "")], self.message
        if self._public_result:
            return "The scorer refused it.", [], self.message
        lines = self._fault_lines(0, _MAX_FAULTS_IN_FEEDBACK)
        if left_out := len(self.faults) - len(lines):
            lines.append(f"… and {left_out:,} more of these kinds.")
        return self.message, ["\n".join(lines)], ""

    def views_for_student(self) -> list[View]:
        public_views = self._public_result.views_for_student() if self._public_result else []
        return [*super().views_for_student(), *public_views]

    @property
    def badge(self) -> Badge:
        return Badge(self.verdict, "Invalid" if self.faults else "")

    def views(self) -> Iterator[View]:
        if isinstance(self._cause, InvalidSubmission):
            title = f"Invalid submission, so no score (key: {self.facts.key_name})"
            lines = self._fault_lines(0, _MAX_FAULTS_IN_TEXT)
            if hidden := len(self.faults) - len(lines):
                lines.append(f"… and {hidden:,} more of these kinds; --json lists all.")
            views: list[View] = [Text("\n".join(lines))]
        elif isinstance(self._cause, JudgeError):
            title = "JE, a fault of the task and not of the submission"
            views = [Text(self.message)]
        else:
            title = f"{self.verdict}, so no score"
            views = [Text(self.message)]
            if self._cause.error:
                views.append(Listing(self._cause.error.splitlines()[:_MAX_STDERR_LINES], "The error"))
            if printed := self._cause.stderr.splitlines()[-_MAX_STDERR_LINES:]:
                views.append(Listing(printed, "It printed"))
        yield Section(title, views, verdict=self.verdict)

    def details(self) -> Iterator[View]:
        if lines := self._fault_lines(_MAX_FAULTS_IN_TEXT, _MAX_FAULTS_IN_PAGE):
            yield Section(f"{len(lines):,} further faults", [Text("\n".join(lines))], folded=True)

    def _fault_lines(self, start: int, stop: int) -> list[str]:
        """Of each kind of fault, list those in the slice from `start` to `stop`."""
        seen: Counter[str] = Counter()
        lines = []
        for fault in self.faults:
            if start <= seen[fault.kind] < stop:
                lines.append(str(fault))
            seen[fault.kind] += 1
        return lines

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | {"message": self.message, "faults": self.faults}


class WellFormedResult(PredictionResult):
    """Says that a submission has the right form, and nothing of its score."""

    verdict = "AC"

    def views(self) -> Iterator[View]:
        yield Text("Check passed.")
        yield Facts(self._fact_lines())

    def to_mark(self, final: bool = True) -> Mark:
        return Mark(verdict=self.verdict, board=self.facts.board)
