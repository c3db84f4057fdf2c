"""What a user can choose when a submission is judged.

Each option is declared once, as a field with a `Flag`. The command line, the Python API and contest.yaml all
read these declarations. A problem adds options of its own by subclassing `PackageOptions` or `TaskOptions`.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

import msgspec

from gissa.errors import UserError

MAX_TIME_LIMIT_SECONDS = 86_400
MAX_SLOWDOWN = 100
MAX_JOBS = 128
MAX_SEEDS = 100  # For one comparison.
SandboxMode = Literal["auto", "required", "off"]

# The options that a user has given, by name, before we know which problem's options they are.
Choices = Mapping[str, Any]

# A repeatable option is plural in Python, and singular on the command line.
_SINGULAR_NAMES = {"groups": "group", "libraries": "library"}


class Flag(NamedTuple):
    """How an option is given on the command line. An option whose default is a tuple can be repeated."""

    help: str
    metavar: str | None = None
    parse: Callable[[str], object] = str
    choices: tuple[str, ...] = ()
    may_name_a_file: bool = False  # True if the value is either a name or a path.
    # Somebody who gives such an option twice probably wants both values, so the last must not win silently.
    refuses_two_values: bool = False


def flag_spelling(name: str) -> str:
    """Spell an option's name as the command line does, such as `--time-limit`."""
    return "--" + _SINGULAR_NAMES.get(name, name).replace("_", "-")


def parse_metric_value(text: str) -> float:
    """Read a number that is typed as 0.75 or as 27/36."""
    from fractions import Fraction

    try:
        return float(Fraction(text))
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text!r} is not a number such as 0.75 or 27/36.") from None


class BaseOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The base of every set of options."""

    force: Annotated[bool, Flag("Overwrite files that gissa did not write.", parse=bool)] = False

    @classmethod
    def flags(cls) -> dict[str, Flag]:
        """The options that a user can give, by name. The other fields are set only by gissa's own code."""
        return {
            field.name: annotation
            for field in msgspec.structs.fields(cls)
            for annotation in get_args(field.type)
            if isinstance(annotation, Flag)
        }

    @classmethod
    def accepts_option(cls, name: str) -> bool:
        return name in cls.__struct_fields__

    @classmethod
    def from_choices(cls, choices: Choices) -> Self:
        """Check values as a caller writes them: paths as text, lists for tuples, and numpy's numbers."""
        plain = {name: _as_plain_value(value) for name, value in choices.items()}
        try:
            return msgspec.convert(plain, cls, strict=False, dec_hook=lambda _type, text: Path(text))
        except msgspec.ValidationError as error:
            cause, _, name = str(error).partition(" - at `$.")
            raise UserError(f"{name.rstrip('`')}: {cause}.") from None

    def changed_names(self) -> list[str]:
        """The names of the options that differ from their defaults."""
        defaults = type(self)()
        return [name for name in self.__struct_fields__ if getattr(self, name) != getattr(defaults, name)]

    def input_paths(self) -> list[Path]:
        """The files and folders that these options name."""
        paths: list[Path] = []
        for name, flag in self.flags().items():
            value = getattr(self, name)
            if value and (flag.parse is Path or flag.may_name_a_file):
                paths += map(Path, value) if isinstance(value, tuple) else [Path(value)]
        return paths


def _as_plain_value(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range | set):
        return list(value)
    is_from_numpy = hasattr(value, "tolist")
    return value.tolist() if is_from_numpy else value


class Options(BaseOptions, frozen=True, kw_only=True):
    """The options that every problem takes. Most of them say how programs are run."""

    runtime: Annotated[
        str,
        Flag(
            "The Python to run on: python (default), pypy, kattis, or a path.", "NAME", may_name_a_file=True
        ),
    ] = "python"
    slowdown: Annotated[float, Flag("Judge as on a processor that is X times slower.", "X", float)] = 1.0
    libraries: Annotated[tuple[str, ...], Flag("Allow a library besides numpy. Repeatable.", "NAME")] = ()
    time_limit: Annotated[float | None, Flag("CPU seconds for each case.", "S", float)] = None
    jobs: Annotated[int | None, Flag("Programs to run at once (default: about one a core).", "N", int)] = None
    sandbox: Annotated[
        SandboxMode, Flag("auto (default) uses every protection available.", choices=get_args(SandboxMode))
    ] = "auto"

    # A command that judges many submissions turns these three off, to save time.
    explain_failures: bool = True  # Run a failed interactive case again, to show its last lines.
    keep_for_replay: bool = True  # Store what was played, for `gissa replay`.
    with_intervals: bool = True  # Work out the 95% interval of each metric.

    # A submission's headings may choose among the columns of `--labels`, unless submissions are ranked.
    adapt_to_headings: bool = True

    hidden_paths: tuple[Path, ...] = ()  # What no program may read, such as other students' submissions.
    low_priority: bool = False  # A site sets this, so that programs cannot keep it from answering.

    def __post_init__(self) -> None:
        if self.time_limit is not None and not 0 < self.time_limit <= MAX_TIME_LIMIT_SECONDS:
            raise UserError(f"--time-limit must be above 0 and at most {MAX_TIME_LIMIT_SECONDS:,} seconds.")
        if not 1 <= self.slowdown <= MAX_SLOWDOWN:
            raise UserError(f"--slowdown must be from 1 to {MAX_SLOWDOWN}.")
        if self.jobs is not None and not 1 <= self.jobs <= MAX_JOBS:
            raise UserError(f"--jobs must be from 1 to {MAX_JOBS}.")


class PackageOptions(Options, frozen=True, kw_only=True):
    """The options of a Kattis package."""

    groups: Annotated[
        tuple[str | int, ...], Flag("Judge only this group, by number or name. Repeatable.", "N")
    ] = ()
    transcripts: Annotated[Path | None, Flag("Write each case's whole conversation there.", "DIR", Path)] = (
        None
    )
    wall_limit: Annotated[
        bool, Flag("Give TLE to an interactive case after twice the time limit in wall time.", parse=bool)
    ] = False
    reuse_results: bool = False  # Keep each result in the cache, and reuse it while nothing has changed.
    rejudge: bool = False  # Replace the kept result, and do not reuse it.

    def input_paths(self) -> list[Path]:
        return [path for path in super().input_paths() if path != self.transcripts]


class TaskOptions(Options, frozen=True, kw_only=True):
    """The options of a prediction task."""

    labels: Annotated[
        Path | None, Flag("Your own key: ids, then answers.", "FILE", Path, refuses_two_values=True)
    ] = None
    metric: Annotated[
        str | None,
        Flag("Such as accuracy (default), f1_macro, roc_auc or rmse.", "NAME", refuses_two_values=True),
    ] = None
    id: Annotated[
        tuple[str, ...],
        Flag("The key's id (default: its first column); none matches rows by order. Repeatable.", "COLUMN"),
    ] = ()
    answer: Annotated[
        tuple[str, ...], Flag("The key's answer (default: its other columns). Repeatable.", "COLUMN")
    ] = ()
    positive: Annotated[
        str | None, Flag("Of two classes, the one that f1 or a probability is about.", "CLASS")
    ] = None
    train: Annotated[
        Path | None, Flag("The train.csv, if it has classes that --labels never uses.", "FILE", Path)
    ] = None
    test: Annotated[Path | None, Flag("The test.csv, to show the text of wrong rows.", "FILE", Path)] = None
    baseline: Annotated[float | None, Flag("The value that earns 0 points.", "X", parse_metric_value)] = None
    committee: Annotated[
        float | None,
        Flag(
            "The committee's value; 0.9 times it earns 100 points, if above --best.", "X", parse_metric_value
        ),
    ] = None
    best: Annotated[float | None, Flag("The value that earns 100 points.", "X", parse_metric_value)] = None
