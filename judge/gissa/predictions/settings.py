"""A task's settings: what its task.yaml says, or what `--labels` and the options beside it say instead.

The fields of the settings classes are the keys of task.yaml. A `SettingsLocation` travels with them, so that
an error can name the key in the file or the option on the command line.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct, field

from gissa.errors import UserError
from gissa.options import MAX_TIME_LIMIT_SECONDS, TaskOptions, flag_spelling
from gissa.predictions.classes import MAX_CLASSES, Class
from gissa.predictions.points import FULL_POINTS, SCALE_ENDS, MaxPoints, PointScale

TASK_FILE = "task.yaml"
DEFAULT_OUTPUT = "submission.csv"
NO_ID = "none"  # The value of `--id` that matches rows by their order.
METRIC_SETTINGS = ("classes", "positive", "tolerance")  # Each of these applies to some metrics only.
_LABELS_OPTIONS = ("labels", "metric", "id", "answer", "positive", "train")
_SUBTASK_SETTINGS = ("metric", "scorer", "scorer_arguments", "better", *METRIC_SETTINGS, "max", "points")
_MAX_LIMIT_MIB = 1 << 20
_MAX_SUBTASKS = 100
_CLASS_COUNT = Meta(min_length=1, max_length=MAX_CLASSES)

OneOrMore = str | list[str]
Seconds = Annotated[float, Meta(gt=0, le=MAX_TIME_LIMIT_SECONDS)]
Mebibytes = Annotated[int, Meta(gt=0, le=_MAX_LIMIT_MIB)]


def as_list(texts: OneOrMore | None) -> list[str]:
    """A setting that takes a list also takes a single text."""
    if texts is None:
        return []
    return [texts] if isinstance(texts, str) else texts


class ScoringSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings that either a whole task or each of its subtasks has."""

    name: str = ""
    answer: OneOrMore | None = None
    metric: str | None = None
    scorer: str | None = None
    scorer_arguments: dict[str, Any] | None = None  # These are passed to the scorer by name.
    better: Literal["higher", "lower"] | None = None  # The direction of a scorer's values.
    classes: Annotated[list[str], _CLASS_COUNT] | Annotated[dict[str, str], _CLASS_COUNT] | None = None
    positive: str | None = None
    tolerance: Annotated[float, Meta(ge=0)] | None = None
    max: MaxPoints | None = None
    points: PointScale | None = None

    @property
    def max_points(self) -> float:
        return self.max or FULL_POINTS

    def listed_classes(self) -> list[Class]:
        if isinstance(self.classes, dict):
            return [Class(label, name) for label, name in self.classes.items()]
        return [Class(label) for label in dict.fromkeys(self.classes or ())]


class SubtaskSettings(ScoringSettings, frozen=True, kw_only=True):
    rows: dict[
        str, OneOrMore
    ] = {}  # The subtask has the rows with one of these cells in each of these columns.


class LimitSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    time: Seconds = 600  # A program's CPU time.
    memory: Mebibytes = 4096
    output: Mebibytes = 128  # The size of the file that a program writes, or that `score_files` gets.
    scorer_time: Seconds = 30


class TaskSettings(ScoringSettings, frozen=True, kw_only=True):
    """The whole of task.yaml."""

    key: str
    note: str = ""  # Who made the key, and how far to trust it.
    data: str | None = None
    texts: str | None = None  # A file of `id,text`, for showing wrong rows.
    id: OneOrMore | None = None
    subtasks: Annotated[list[SubtaskSettings], Meta(max_length=_MAX_SUBTASKS)] = []
    output: str = DEFAULT_OUTPUT
    libraries: OneOrMore = field(
        default_factory=lambda: ["pandas", "scikit-learn"]
    )  # numpy is always allowed.
    limits: LimitSettings = field(default_factory=LimitSettings)

    def answer_headings(self) -> list[str]:
        """Every heading that the task or one of its subtasks names as an answer."""
        return [heading for scoring in (self, *self.subtasks) for heading in as_list(scoring.answer)]


class SettingError(UserError):
    """A setting that is wrong, or that does not suit the key."""

    def __init__(self, setting: str, reason: str) -> None:
        super().__init__(f"{setting}: {reason}.")
        self.reason = reason


class SettingsLocation(NamedTuple):
    """Where settings were written: in a task.yaml, in one of its subtasks, or on the command line."""

    file: Path | None  # None stands for the command line.
    prefix: str = ""  # Such as `subtasks[0].`

    def of_subtask(self, place: int) -> "SettingsLocation":
        return SettingsLocation(self.file, f"subtasks[{place}].")

    def spell(self, setting: str) -> str:
        """Name a setting as the user would write it here."""
        return f"`{setting}` in {TASK_FILE}" if self.file else f"--{setting}"

    def error(self, setting: str, reason: str) -> SettingError:
        if self.file:
            return SettingError(f"{self.file}: `{self.prefix}{setting}`", reason)
        # There is no option --points: on the command line, three options make up the scale.
        return SettingError(setting if setting == "points" else self.spell(setting), reason)

    def path(self, setting: str, written: str) -> Path:
        """Return the path that a setting names. In a task.yaml it starts from that file, and must exist."""
        if not self.file:
            return Path(written)
        path = self.file.parent / written
        if not path.exists():
            raise self.error(setting, f"{path} does not exist")
        return path


def load_settings(folder: Path | None, options: TaskOptions) -> tuple[TaskSettings, SettingsLocation]:
    """Read the folder's task.yaml. Without a folder, the options stand for that file."""
    if folder is None:
        return _settings_from_options(options), SettingsLocation(None)
    from gissa.config import convert, read_yaml

    for name in options.changed_names():
        if name in _LABELS_OPTIONS:
            raise UserError(
                f"{flag_spelling(name)} is for your own key, with --labels; {folder.name} has its own."
            )
    file = folder / TASK_FILE
    settings = convert(read_yaml(file, unique_keys=True), TaskSettings, file)
    location = SettingsLocation(file)
    _check_settings(settings, location)
    return settings, location


def _settings_from_options(options: TaskOptions) -> TaskSettings:
    ids = list(options.id) or None
    if ids in ([NO_ID], [""]):
        ids = []
    return TaskSettings(
        key=str(options.labels),
        note="Your own labels.",
        metric=options.metric,
        id=ids,
        answer=list(options.answer) or None,
        positive=options.positive,
    )


def _check_settings(settings: TaskSettings, location: SettingsLocation) -> None:
    if settings.subtasks:
        for setting in _SUBTASK_SETTINGS:
            if getattr(settings, setting) is not None:
                raise location.error(setting, "belongs in each of the subtasks")
    for scoring, own_location in task_and_subtask_settings(settings, location):
        if scoring.scorer_arguments is not None and scoring.scorer is None:
            raise own_location.error("scorer_arguments", "applies only where there is a `scorer`")
    if settings.data and not location.path("data", settings.data).is_dir():
        raise location.error("data", "must be a folder")
    output = Path(settings.output)
    if not settings.output or output.is_absolute() or ".." in output.parts:
        raise location.error("output", "must name a file in the program's working folder")


def task_and_subtask_settings(
    settings: TaskSettings, location: SettingsLocation
) -> Iterator[tuple[ScoringSettings, SettingsLocation]]:
    """Yield the task's own settings and then each subtask's, together with where they were written."""
    yield settings, location
    for place, subtask in enumerate(settings.subtasks):
        yield subtask, location.of_subtask(place)


def scorer_path(settings: ScoringSettings, location: SettingsLocation) -> Path:
    """Return the file of the scorer that these settings name, and refuse settings that conflict with it."""
    for setting in ("metric", *METRIC_SETTINGS):
        if getattr(settings, setting) is not None:
            raise location.error(setting, "does not apply where there is a scorer")
    path = location.path("scorer", settings.scorer or "")
    if path.suffix != ".py":
        raise location.error("scorer", "must be a .py file")
    return path


def chosen_scale_ends(options: TaskOptions) -> dict[str, float]:
    """The values of those of `--baseline`, `--committee` and `--best` that the user gave."""
    return {end: getattr(options, end) for end in SCALE_ENDS if getattr(options, end) is not None}


def total_points(settings: TaskSettings, options: TaskOptions) -> float | None:
    """The points of a perfect submission, or None if the task gives only a metric's value."""
    if settings.subtasks:
        return sum(subtask.max_points for subtask in settings.subtasks)
    has_scale = settings.points or settings.max or chosen_scale_ends(options)
    return settings.max_points if has_scale else None
