"""What task.yaml says, and the same for a key with no set-up."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from gissa.errors import UserError
from gissa.files import MIB
from gissa.options import MAX_TIME_LIMIT_SECONDS
from gissa.predictions.classes import MAX_CLASSES, Class
from gissa.predictions.points import FULL_POINTS, MostPoints, PointScale

FILE_NAME, DEFAULT_OUTPUT = "task.yaml", "submission.csv"
MOST_SOURCE_BYTES = 32 * MIB  # a notebook holds its pictures
_MOST_MIB, _MOST_SUBTASKS = 1 << 20, 100
_CLASS_COUNT = Meta(min_length=1, max_length=MAX_CLASSES)
METRIC_KEYS = ("classes", "positive", "tolerance")  # each applies to some of the metrics

Texts = str | list[str]
Seconds = Annotated[float, Meta(gt=0, le=MAX_TIME_LIMIT_SECONDS)]
Mebibytes = Annotated[int, Meta(gt=0, le=_MOST_MIB)]


def as_list(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else texts


class Scoring(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys that a whole task shares with a subtask."""

    name: str = ""
    answer: Texts | None = None
    metric: str | None = None
    scorer: str | None = None
    scorer_arguments: dict[str, Any] | None = None  # passed to the scorer by name
    better: Literal["higher", "lower"] | None = None  # of a scorer's values
    classes: Annotated[list[str], _CLASS_COUNT] | Annotated[dict[str, str], _CLASS_COUNT] | None = None
    positive: str | None = None
    tolerance: Annotated[float, Meta(ge=0)] | None = None
    max: MostPoints | None = None
    points: PointScale | None = None

    @property
    def most_points(self) -> float:
        return self.max or FULL_POINTS

    def listed_classes(self) -> list[Class]:
        named = self.classes if isinstance(self.classes, dict) else dict.fromkeys(self.classes or (), "")
        return [Class(label, name) for label, name in named.items()]


class SubtaskSettings(Scoring, frozen=True, kw_only=True):
    rows: dict[str, Texts] = {}  # those with one of these cells in each of these columns


class LimitSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    time: Seconds = 600  # of a program's CPU
    memory: Mebibytes = 4096
    output: Mebibytes = 128  # of the file that a program writes, or that is handed to `score_files`
    scorer_time: Seconds = 30


class TaskSettings(Scoring, frozen=True, kw_only=True):
    key: str
    note: str = ""  # who made the key, and how far to trust it
    data: str | None = None
    texts: str | None = None  # a file of `id,text`, for showing wrong rows
    id: Texts | None = None
    subtasks: Annotated[list[SubtaskSettings], Meta(max_length=_MOST_SUBTASKS)] = []
    output: str = DEFAULT_OUTPUT
    libraries: Texts = field(default_factory=lambda: ["pandas", "scikit-learn"])  # besides numpy
    limits: LimitSettings = field(default_factory=LimitSettings)


class Origin(Struct, frozen=True):
    """Where settings were made, so that an error can name the key or the option at fault."""

    file: Path | None  # None for the command line
    within: str = ""  # such as `subtasks[0].`

    def spelled(self, key: str) -> str:
        return f"`{key}` in {FILE_NAME}" if self.file else f"--{key}"

    def error(self, key: str, problem: str) -> UserError:
        if self.file:
            return UserError(f"{self.file}: `{self.within}{key}`: {problem}.")
        return UserError(f"{key if key == 'points' else self.spelled(key)}: {problem}.")

    def path(self, key: str, relative: str) -> Path:
        path = self.file.parent / relative if self.file else Path(relative)
        if self.file and not path.exists():
            raise self.error(key, f"{path} does not exist")
        return path


def read_settings(folder: Path) -> tuple[TaskSettings, Origin]:
    from gissa.config import convert, read_yaml

    origin = Origin(folder / FILE_NAME)
    settings = convert(read_yaml(folder / FILE_NAME, unique_keys=True), TaskSettings, folder / FILE_NAME)
    if settings.subtasks:
        for key in "metric", "scorer", "scorer_arguments", "better", *METRIC_KEYS, "max", "points":
            if getattr(settings, key) is not None:
                raise origin.error(key, "belongs in each of the subtasks")
    scorings: dict[str, Scoring] = {"": settings}
    scorings |= {f"subtasks[{place}].": subtask for place, subtask in enumerate(settings.subtasks)}
    for within, scoring in scorings.items():
        if scoring.scorer_arguments is not None and scoring.scorer is None:
            raise origin.error(f"{within}scorer_arguments", "applies only where there is a `scorer`")
    if settings.data and not origin.path("data", settings.data).is_dir():
        raise origin.error("data", "must be a folder")
    if Path(settings.output).is_absolute() or ".." in Path(settings.output).parts or not settings.output:
        raise origin.error("output", "must name a file in the program's working folder")
    return settings, origin
