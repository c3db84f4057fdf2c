"""From a task's settings, or the options that stand for them, to its grader."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from gissa.errors import UserError
from gissa.files import MIB
from gissa.options import TaskOptions, flag_spelling
from gissa.predictions.classes import read_classes
from gissa.predictions.documents import name_of
from gissa.predictions.grader import Grader
from gissa.predictions.ids import read_texts
from gissa.predictions.key import Key, Offered
from gissa.predictions.metrics.base import Definition, Metric, Question
from gissa.predictions.metrics.catalogue import metric_for
from gissa.predictions.points import LINE_ENDS, PointScale
from gissa.predictions.settings import METRIC_KEYS, Origin, Scoring, TaskSettings, as_list, read_settings
from gissa.predictions.subtask import subtask_of
from gissa.predictions.table_grader import KeyedSubtask, TableGrader, most_bytes_for, rows_of
from gissa.predictions.tables import CsvTable, read_table

if TYPE_CHECKING:
    from gissa.predictions.metrics.scorer_pool import ScorerPool

NO_ID = "none"
_KEY_OPTIONS = ("labels", "metric", "id", "answer", "positive", "train")


def _bare_key(options: TaskOptions) -> TaskSettings:
    return TaskSettings(
        key=str(options.labels),
        note="Your own labels.",
        metric=options.metric,
        id=[] if options.id in ((NO_ID,), ("",)) else list(options.id) or None,
        answer=list(options.answer) or None,
        positive=options.positive,
    )


class GraderFactory:
    """Reads a task's settings at once, and its key when asked. Its scorers end with `resources`."""

    def __init__(self, folder: Path | None, options: TaskOptions, resources: ExitStack) -> None:
        self._options, self._resources = options, resources
        if folder and (bare := [name for name in options.changed_names() if name in _KEY_OPTIONS]):
            raise UserError(
                f"{flag_spelling(bare[0])} is for your own key, with --labels; {folder.name} has its own."
            )
        self.settings, self.origin = read_settings(folder) if folder else (_bare_key(options), Origin(None))
        self.key_path = self.origin.path("key", self.settings.key)
        self.scorers: dict[Path, ScorerPool] = {}
        self._ends = {end: getattr(options, end) for end in options.changed_names() if end in LINE_ENDS}

    @property
    def most_points(self) -> float | None:
        settings = self.settings
        scaled = settings.subtasks or settings.points or settings.max or self._ends
        parts: Sequence[Scoring] = settings.subtasks or [settings]
        return sum(each.most_points for each in parts) if scaled else None

    def _scorer(self, settings: Scoring, origin: Origin) -> "ScorerPool":
        from gissa.predictions.metrics.scorer_pool import ScorerPool

        for setting in "metric", *METRIC_KEYS:
            if getattr(settings, setting) is not None:
                raise origin.error(setting, "does not apply where there is a scorer")
        path = origin.path("scorer", settings.scorer or "")
        if path.suffix != ".py":
            raise origin.error("scorer", "must be a .py file")
        if path not in self.scorers:
            pool = ScorerPool(path, self.settings.limits.scorer_time)
            self._resources.callback(pool.close)
            pool.load()
            self.scorers[path] = pool
        return self.scorers[path]

    @cached_property
    def takes_any_file(self) -> bool:
        return bool(self.settings.scorer and self._scorer(self.settings, self.origin).form == "score_files")

    @cached_property
    def _table(self) -> CsvTable:
        named = [*as_list(self.settings.id or []), *as_list(self.settings.answer or [])][:1]
        return read_table(self.key_path, likely=list(map(name_of, named)))

    @property
    def most_bytes(self) -> int:
        return self.settings.limits.output * MIB if self.takes_any_file else most_bytes_for(self._table)

    def _with_chosen_scale(self, settings: Scoring, definition: Definition) -> Scoring:
        """`--baseline`, `--committee` and `--best` move the ends of a line, or draw one."""
        if not (ends := self._ends):
            return settings
        if self.settings.subtasks:
            raise UserError(f"{flag_spelling(next(iter(ends)))} does not apply to a task with subtasks.")
        for end, value in ends.items():
            if not definition.low <= value <= definition.high:
                span = f"{definition.low:g} to {definition.high:g}"
                raise UserError(f"{flag_spelling(end)} must be a value of {definition.name}, from {span}.")
        natural = PointScale(baseline=0 if definition.is_share else None, best=definition.perfect)
        line = settings.points if settings.points and not settings.points.steps else natural
        return replace(settings, points=replace(line, **ends))

    def _metric(self, question: Question) -> Metric[Any]:
        if question.settings.scorer is None:
            return metric_for(question)
        from gissa.predictions.metrics.scorer import TableScorer

        pool = self._scorer(question.settings, question.origin)
        if pool.form != "score":
            raise question.origin.error("scorer", "score_files scores a whole task, and not a subtask")
        intervals = self._options.with_intervals
        return TableScorer(_scorer_definition(question.settings), question, pool, intervals)

    def _part(self, name: str, question: Question) -> KeyedSubtask:
        metric = self._metric(question)
        settings = self._with_chosen_scale(question.settings, metric.definition)
        return KeyedSubtask(name, question._replace(settings=settings), metric)

    def _key(self) -> Key:
        settings = self.settings
        answers = [name for each in (settings, *settings.subtasks) for name in as_list(each.answer or [])]
        key = Key(self._table, settings.id, answers, self.origin)
        if settings.texts:
            key.texts |= read_texts(self.origin.path("texts", settings.texts))
        if test := self._options.test:
            texts = read_texts(test)
            if texts.keys().isdisjoint(key.names(key.rows)):
                raise UserError(f"{test} shares no id with the key; name the file that holds these messages.")
            key.texts |= texts
        return key

    def grader(self, offered: Offered | None = None) -> Grader:
        """A key with no set-up may leave open which columns are meant. Those that are `offered` settle it."""
        settings, origin = self.settings, self.origin
        if self.takes_any_file:
            from gissa.predictions.file_grader import FileGrader

            definition = _scorer_definition(settings)
            subtask = subtask_of("", definition, self._with_chosen_scale(settings, definition), origin)
            score_files = self._scorer(settings, origin).with_arguments(settings, origin)
            return FileGrader(self.key_path, score_files, subtask, settings.output, self.most_bytes)
        key, parts = self._key(), []
        for place, own in enumerate(settings.subtasks):
            within = replace(origin, within=f"subtasks[{place}].")
            own = own if own.answer is not None else replace(own, answer=settings.answer)
            question = Question(key, rows_of(key, own.rows, within), own, within)
            parts.append(self._part(own.name or str(place + 1), question))
        if parts:
            return TableGrader(key, parts)
        training = partial(read_classes, self._options.train) if self._options.train else None
        part = self._part("", Question(key, key.rows, settings, origin, training, offered))
        return TableGrader(key, [part], ids_optional=settings.id is None and offered is not None)


def _scorer_definition(settings: Scoring) -> Definition:
    shown = settings.points and settings.points.rises()
    maximising = settings.better == "higher" if settings.better else shown is not False
    name = Path(settings.scorer or "").name
    return Definition("Score", None, low=-math.inf, high=math.inf, maximising=maximising, name=name)
