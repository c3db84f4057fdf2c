"""A task's settings: what its task.yaml says, or what `--labels` and the options beside it say instead.

The fields of the settings classes are the keys of task.yaml. A `SettingsLocation` travels with them, so that
an error can name the key in the file or the option on the command line.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.files import MIB
from gissa.options import MAX_TIME_LIMIT_SECONDS, TaskOptions, flag_spelling
from gissa.predictions.classes import MAX_CLASSES, Class
from gissa.predictions.points import FULL_POINTS, SCALE_ENDS, Curve, MaxPoints, PointScale

TASK_FILE = "task.yaml"
DEFAULT_OUTPUT = "submission.csv"
MAX_SOURCE_BYTES = 32 * MIB  # This is generous because a notebook holds its pictures.
NO_ID = "none"  # The value of `--id` that matches rows by their order.
METRIC_SETTINGS = ("classes", "positive", "tolerance")  # Each of these applies to some metrics only.
_LABELS_OPTIONS = ("labels", "metric", "id", "answer", "positive", "train")
_SUBTASK_SETTINGS = ("metric", "scorer", "scorer_arguments", "better", *METRIC_SETTINGS, "max", "points")
_PROGRAM_SETTINGS = ("data_at", "env", "parameters", "driver", "models")
# A program needs the real folders of these names, so the data cannot appear in them.
_SYSTEM_FOLDERS = ("bin", "dev", "etc", "lib", "lib64", "proc", "sys", "tmp", "usr")
_EXPONENT_WITHOUT_POINT = re.compile(r"-?\d+[eE]-?\d{1,2}")
_MAX_CORES = 64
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
    points: PointScale | Curve | None = None

    @property
    def scale(self) -> PointScale | None:
        return PointScale(curve=self.points) if isinstance(self.points, list) else self.points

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
    cores: Annotated[int, Meta(gt=0, le=_MAX_CORES)] = 1
    scorer_time: Seconds = 30


class OutputForm(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a handout, which has no key, knows of the output. With no `answer`, it need not be a table."""

    id: list[str] = []
    answer: list[str] = []
    numbers: list[str] = []  # These answers must be numbers.
    rows: str | None = None  # A table with the ids that must be answered.


class TaskSettings(ScoringSettings, frozen=True, kw_only=True):
    """The whole of task.yaml."""

    key: str | None = None  # Only a handout has none, and it has a `form` instead.
    form: OutputForm | None = None
    note: str = ""  # Who made the key, and how far to trust it.
    statement: str | None = None
    data: str | None = None
    handout: str | None = None  # The data that students get, if it is not `data`.
    data_at: OneOrMore | dict[str, str] | None = None  # See `data_places`.
    env: dict[str, str] = {}
    parameters: dict[str, Any] = {}
    driver: str | None = None
    models: OneOrMore | None = None
    entries: Literal["programs", "predictions", "both"] = "both"
    texts: str | None = None  # A file of `id,text`, for showing wrong rows.
    id: OneOrMore | None = None
    subtasks: Annotated[list[SubtaskSettings], Meta(max_length=_MAX_SUBTASKS)] = []
    output: str | Annotated[list[str], Meta(min_length=1)] = DEFAULT_OUTPUT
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
    if settings.parameters:  # Their types come from how they are written, so they are read once more.
        written = read_yaml(file)["parameters"]
        settings = replace(settings, parameters={str(name): _typed(written[name]) for name in written})
        try:
            json.dumps(settings.parameters, allow_nan=False)  # They reach the program as JSON.
        except (TypeError, ValueError):
            reason = "a value must be text, a finite number, true, false or null, or a list or map of those"
            raise location.error("parameters", reason) from None
    return settings, location


def _typed(value: object) -> object:
    """YAML takes 1e-3 for text, since it has no decimal point."""
    return float(value) if isinstance(value, str) and _EXPONENT_WITHOUT_POINT.fullmatch(value) else value


def is_data_hidden(settings: TaskSettings, location: SettingsLocation) -> bool:
    """True if programs are judged on other data than students get."""
    if not settings.data or not settings.handout:
        return False
    return not location.path("handout", settings.handout).samefile(location.path("data", settings.data))


def data_places(settings: TaskSettings) -> dict[str, str]:
    """Map each place in `data_at` to the part of the data that appears there, which is "." for all of it."""
    places = settings.data_at
    if not isinstance(places, dict):
        places = dict.fromkeys(as_list(places), ".")
    return {
        # A program's home is its working folder.
        os.path.normpath(place.removeprefix("~/")): os.path.normpath(part)
        for place, part in places.items()
    }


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
    if settings.key is None and settings.form is None:
        raise location.error("key", "this key is required")
    if settings.key is not None and settings.form is not None:
        raise location.error("form", "belongs only in a handout, which has no key")
    if settings.subtasks:
        for setting in _SUBTASK_SETTINGS:
            if getattr(settings, setting) is not None:
                raise location.error(setting, "belongs in each of the subtasks")
    for scoring, own_location in task_and_subtask_settings(settings, location):
        if scoring.scorer_arguments is not None and scoring.scorer is None:
            raise own_location.error("scorer_arguments", "applies only where there is a `scorer`")
    for setting, written in (("data", settings.data), ("handout", settings.handout)):
        if written and not location.path(setting, written).is_dir():
            raise location.error(setting, "must be a folder")
    if settings.statement and not location.path("statement", settings.statement).is_file():
        raise location.error("statement", "must be a file")
    for output in as_list(settings.output):
        if not _stays_inside(output) or os.path.normpath(output) == ".":
            raise location.error("output", "must name a file in the program's working folder")
    _check_program_settings(settings, location)


def _stays_inside(path: str) -> bool:
    return not os.path.isabs(path) and ".." not in Path(path).parts and "\0" not in path


def _check_program_settings(settings: TaskSettings, location: SettingsLocation) -> None:
    if not settings.data:
        for setting in _PROGRAM_SETTINGS:
            if getattr(settings, setting):
                raise location.error(setting, "applies only where there is `data`")
        if settings.entries == "programs":
            raise location.error("entries", "programs need `data`")
        return
    for place, part in data_places(settings).items():
        if os.path.isabs(place):
            is_allowed = place.split("/")[1] not in ("", *_SYSTEM_FOLDERS)
        else:
            is_allowed = not place.startswith("../..")
        if not is_allowed or "\0" in place:
            raise location.error("data_at", f"{place!r} is among the system's folders, or too far up")
        if not _stays_inside(part):
            raise location.error("data_at", f"{part!r} must be a path within the data")
        location.path("data_at", os.path.join(settings.data, part))
    for setting, names in (("env", settings.env), ("parameters", settings.parameters)):
        for name in names:
            if not name.isidentifier():
                raise location.error(setting, f"{name!r} is not the name of a variable")
    if any("\0" in value for value in settings.env.values()):
        raise location.error("env", "a value cannot hold a null character")
    if settings.driver:
        path = location.path("driver", settings.driver)
        if path.suffix != ".py" or not path.is_file():
            raise location.error("driver", "must be a .py file")
        try:
            compile(path.read_bytes(), path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            raise location.error("driver", f"is not valid Python: {error}") from None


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
    has_scale = settings.scale or settings.max or chosen_scale_ends(options)
    return settings.max_points if has_scale else None
