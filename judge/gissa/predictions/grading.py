"""How a file of predictions gets its points.

`TableGrader.grade` is the whole way from a CSV file to a result. A task whose scorer defines `score_files`
has a `FileGrader` instead, which hands the file to that scorer unread. A grader prepares everything that
depends on the key only once, and threads may share it.
"""

import dataclasses
import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from gissa.errors import JudgeError, UserError
from gissa.files import KIB, MIB, check_size
from gissa.options import TaskOptions, flag_spelling
from gissa.predictions.documents import MAX_TABLE_BYTES, open_document
from gissa.predictions.key import ALL_ROWS, PRIVATE, PUBLIC, Key
from gissa.predictions.matching import FileFault, InvalidSubmission, MatchedTable
from gissa.predictions.metrics import prepare_metric
from gissa.predictions.metrics.base import Evaluation, Metric, MetricDefinition, SubtaskKey, scorer_definition
from gissa.predictions.points import PointScale
from gissa.predictions.results import (
    FailedResult,
    PredictionResult,
    ResultFacts,
    ScoredResult,
    SplitEvaluations,
    Subtask,
    WellFormedResult,
)
from gissa.predictions.settings import (
    ScoringSettings,
    SettingsLocation,
    TaskSettings,
    as_list,
    chosen_scale_ends,
    scorer_path,
)
from gissa.predictions.tables import CsvTable, Rows

if TYPE_CHECKING:
    from gissa.predictions.metrics.scorers import ScorerPool

_SPARE_BYTES = MIB  # Even for a tiny key, a submission may be this large.
_MAX_BYTES_PER_ROW = 32 * KIB  # This leaves room for a long answer or a thousand probabilities.
_MAX_UNPACKED_RATIO = 8  # A zip or npz file for `score_files` may unpack to this many times the size limit.


class TableGrader:
    """Grades tables against a key that is a table. A task without subtasks counts as one unnamed subtask."""

    def __init__(
        self,
        key: Key,
        settings: TaskSettings,
        location: SettingsLocation,
        options: TaskOptions,
        scorers: Mapping[Path, "ScorerPool"],
        submitted_headings: frozenset[str] | None = None,
    ) -> None:
        """Only a key from `--labels` comes with `submitted_headings`.

        They help to choose its answer columns, and they let a submission without ids be matched by its order.
        """
        self.key = key
        self._ids_are_optional = settings.id is None and submitted_headings is not None
        self.subtasks: list[Subtask] = []
        self.metrics: list[Metric[Any]] = []  # One for each subtask.
        for name, subtask_key in _divide_key(key, settings, location, options.train, submitted_headings):
            if subtask_key.settings.scorer is None:
                metric = prepare_metric(subtask_key)
            else:
                metric = _prepare_scorer(subtask_key, scorers, options.with_intervals)
            scoring, own_location = subtask_key.settings, subtask_key.location
            self.subtasks.append(_make_subtask(name, metric.definition, scoring, own_location, options))
            self.metrics.append(metric)
        columns = {column.heading: column for metric in self.metrics for column in metric.expected_columns}
        self._expected_columns = list(columns.values())
        self._rows_by_split = _rows_by_split(key, self.metrics)
        self.has_private_rows = PRIVATE in self._rows_by_split

    def grade(self, content: bytes, facts: ResultFacts) -> PredictionResult:
        # 1. Read the table, and match its columns and rows to the key's.
        try:
            document = open_document(facts.file_name, content, max_table_bytes(self.key.table))
            table = MatchedTable(document, self.key, self._expected_columns, self._ids_are_optional)
        except UserError as error:
            return FailedResult(facts, InvalidSubmission.of_whole_file(error))

        # 2. Let each subtask's metric read the cells of its rows, as classes, numbers or lists.
        predictions = [metric.read(table, table.answered(metric.rows)) for metric in self.metrics]
        if table.faults:
            return FailedResult(facts, InvalidSubmission(sorted(table.faults, key=FileFault.position)))
        facts = self._with_facts_about(table, facts)

        # 3. Measure each subtask on each split. Only a task's own scorer can fail here.
        evaluations: dict[str, SplitEvaluations] = {}
        try:
            for split, rows_by_subtask in self._rows_by_split.items():
                evaluations[split] = [
                    metric.evaluate(table, predicted, rows) if rows else None
                    for metric, predicted, rows in zip(
                        self.metrics, predictions, rows_by_subtask, strict=True
                    )
                ]
        except (InvalidSubmission, JudgeError) as failure:
            return FailedResult(facts, failure, self._public_result(facts, evaluations))

        # 4. The result turns each value into points with `Subtask.points`, and adds them up.
        return ScoredResult(facts, self.subtasks, evaluations)

    def _with_facts_about(self, table: MatchedTable, facts: ResultFacts) -> ResultFacts:
        key_notes = [note for metric in self.metrics for note in metric.key_notes]
        return dataclasses.replace(
            facts,
            id_columns=[column.heading for column in table.id_columns],
            answer_columns=[column.heading for column in table.answers.values()],
            key_columns=[column.heading for column in self._expected_columns],
            format_warnings=list(table.format_warnings),
            notes=[*facts.notes, *dict.fromkeys([*table.notes, *key_notes])],
        )

    def _public_result(
        self, facts: ResultFacts, finished_splits: dict[str, SplitEvaluations]
    ) -> PredictionResult | None:
        """Return what the class may see after a scorer failed. A failure on private rows is private too."""
        if PUBLIC in finished_splits:
            return ScoredResult(facts, self.subtasks, finished_splits)
        has_only_private_rows = self._rows_by_split.keys() == {PRIVATE}
        return WellFormedResult(facts) if has_only_private_rows else None


def max_table_bytes(key_table: CsvTable) -> int:
    """The size of the largest submission that is read for this key."""
    return min(MAX_TABLE_BYTES, _SPARE_BYTES + _MAX_BYTES_PER_ROW * len(key_table))


def _divide_key(
    key: Key,
    settings: TaskSettings,
    location: SettingsLocation,
    training_file: Path | None,
    submitted_headings: frozenset[str] | None,
) -> Iterator[tuple[str, SubtaskKey]]:
    """Yield each subtask's name and its part of the key."""
    if not settings.subtasks:
        yield "", SubtaskKey(key, key.rows, settings, location, training_file, submitted_headings)
    for place, subtask in enumerate(settings.subtasks):
        if subtask.answer is None:
            subtask = replace(subtask, answer=settings.answer)
        own_location = location.of_subtask(place)
        rows = key.select_rows(subtask.rows, own_location)
        yield subtask.name or str(place + 1), SubtaskKey(key, rows, subtask, own_location)


def _prepare_scorer(
    subtask_key: SubtaskKey, scorers: Mapping[Path, "ScorerPool"], with_intervals: bool
) -> Metric[Any]:
    from gissa.predictions.metrics.scorers import ScorerMetric

    scorer = scorers[scorer_path(subtask_key.settings, subtask_key.location)]
    if scorer.function_name != "score":
        raise subtask_key.location.error("scorer", "score_files scores a whole task, and not a subtask")
    return ScorerMetric(scorer_definition(subtask_key.settings), subtask_key, scorer, with_intervals)


def _rows_by_split(key: Key, metrics: list[Metric[Any]]) -> dict[str, list[Rows]]:
    """Return each subtask's rows in each split that has any. The split that counts in the end comes last."""
    splits_by_subtask = [key.split(metric.rows) for metric in metrics]
    for metric, splits in zip(metrics, splits_by_subtask, strict=True):
        for split, rows in splits.items():
            if reason := metric.why_undefined(rows):
                where = f"the {split} rows" if split else "the rows"
                raise metric.location.error(
                    "metric", f"{metric.definition.name} is undefined on {where} of the key, since {reason}"
                )
    if any(PRIVATE in splits for splits in splits_by_subtask):
        for splits in splits_by_subtask:  # A subtask that has only public rows counts in the end too.
            splits.setdefault(PRIVATE, splits.get(PUBLIC, ()))
    return {
        split: [splits.get(split, ()) for splits in splits_by_subtask]
        for split in (ALL_ROWS, PUBLIC, PRIVATE)
        if any(split in splits for splits in splits_by_subtask)
    }


def _make_subtask(
    name: str,
    definition: MetricDefinition,
    settings: ScoringSettings,
    location: SettingsLocation,
    options: TaskOptions,
) -> Subtask:
    """Check a subtask's scale against its metric. Only a task without subtasks may go without points."""
    is_whole_task = not name
    scale = settings.scale
    if ends := chosen_scale_ends(options):
        if not is_whole_task:
            raise UserError(f"{flag_spelling(next(iter(ends)))} does not apply to a task with subtasks.")
        scale = _scale_with_ends(scale, ends, definition)
    if scale:
        if flaw := scale.find_flaw(definition.higher_is_better, settings.max_points):
            raise location.error("points", flaw)
        return Subtask(name, definition, scale, settings.max_points)
    if is_whole_task and settings.max is None:
        return Subtask(name, definition, scale=None, max_points=None)
    # Without a scale, the value is the share of the points that is earned. A scorer's range is unknown.
    may_be_share = definition.is_share or (settings.scorer and definition.higher_is_better)
    if not may_be_share:
        raise location.error("points", f"this key is required, as {definition.name} is no share from 0 to 1")
    return Subtask(name, definition, scale=None, max_points=settings.max_points)


def _scale_with_ends(
    scale: PointScale | None, ends: dict[str, float], definition: MetricDefinition
) -> PointScale:
    """Move the ends of the task's linear scale. If it has none, start from the metric's own range."""
    for end, value in ends.items():
        if not definition.low <= value <= definition.high:
            limits = f"{definition.low:g} to {definition.high:g}"
            raise UserError(f"{flag_spelling(end)} must be a value of {definition.name}, from {limits}.")
    if scale is None or scale.steps or scale.curve:
        scale = PointScale(baseline=0 if definition.is_share else None, best=definition.perfect_value)
    return replace(scale, **ends)


class FileGrader:
    """Grades a file of any kind, by the scorer's `score_files(key, submission)`."""

    def __init__(
        self,
        key_path: Path,
        settings: TaskSettings,
        location: SettingsLocation,
        options: TaskOptions,
        scorer: "ScorerPool",
    ) -> None:
        self.subtasks = [_make_subtask("", scorer_definition(settings), settings, location, options)]
        self.max_bytes = settings.limits.output * MIB
        self._key_path = key_path.resolve()
        self._score_files = scorer.with_arguments(settings, location)
        self._file_stem = Path(as_list(settings.output)[0]).stem

    def grade(self, content: bytes, facts: ResultFacts) -> PredictionResult:
        name = self._file_stem + Path(facts.file_name).suffix.lower()
        try:
            self._check_size(facts.file_name, content)
        except UserError as error:
            return FailedResult(facts, InvalidSubmission.of_whole_file(error))
        return self._score({name: content}, name, facts)

    def grade_folder(self, files: Mapping[str, bytes], facts: ResultFacts) -> PredictionResult:
        """Grade an output of several files. The scorer gets the folder that holds them."""
        try:
            for content in filter(None, files.values()):
                self._check_size("a file of the output", content)
        except UserError as error:
            return FailedResult(facts, InvalidSubmission.of_whole_file(error))
        return self._score(files, "", facts)

    def _score(self, files: Mapping[str, bytes], scored_name: str, facts: ResultFacts) -> PredictionResult:
        import tempfile

        try:
            with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
                for name, content in files.items():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_bytes(content)
                value = self._score_files(str(self._key_path), str(Path(folder, scored_name)))
        except (InvalidSubmission, JudgeError) as failure:
            return FailedResult(facts, failure)
        values = (
            {PUBLIC: value[PUBLIC], PRIVATE: value[PRIVATE]} if isinstance(value, dict) else {ALL_ROWS: value}
        )
        return ScoredResult(facts, self.subtasks, {split: [_BareValue(values[split])] for split in values})

    def _check_size(self, name: str, content: bytes) -> None:
        import zipfile

        check_size(name, content, self.max_bytes)
        try:
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            return  # The file is no zip, and the scorer decides whether that is a fault.
        max_unpacked_bytes = _MAX_UNPACKED_RATIO * self.max_bytes
        if sum(member.file_size for member in members) > max_unpacked_bytes:
            raise UserError(f"{name}, unpacked, is over the limit of {max_unpacked_bytes:,} bytes.")


class _BareValue(Evaluation):
    """What `score_files` returned. We know nothing of the rows behind it."""

    def __init__(self, value: float) -> None:
        self.value = value
        self.rows = ()
