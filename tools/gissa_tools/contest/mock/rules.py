"""contest.yaml. It lies where the class hands in, so nothing that it names may lie there too."""

import os
import re
import unicodedata
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NoReturn

from msgspec import Meta, Struct

from gissa.catalogue import TASK_FROM_LABELS, problem_at, registered_problem, registered_problems
from gissa.config import bad_key, convert, read_yaml
from gissa.errors import UserError
from gissa.files import display_name
from gissa.options import Choices, Options, PackageOptions, TaskOptions, flag_spelling
from gissa.predictions.points import MaxPoints
from gissa_tools.contest.entries import lies_in
from gissa_tools.contest.problems import ConfiguredProblem

RULES_FILE = "contest.yaml"
_MOST_PROBLEMS = 50
_MISNAMED = re.compile(r"contest\.ya?ml(\.txt)?", re.IGNORECASE)
_PROBLEM_NAME = re.compile(r"\w[\w -]{0,39}")
_DATE_AND_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ]+(\d\d?)[:.](\d\d.*)")
# The class can read contest.yaml, so it holds no seed. The other options are the coach's, for one run.
_NOT_IN_RULES = ("seed", "force", "jobs", "sandbox", "transcripts")

Written = dict[str, Any]  # the file's map, with each value as it was typed


class _File(Struct, forbid_unknown_fields=True):
    problems: dict[str, str | dict[str, Any] | None] | list[str]
    name: str = ""
    deadline: str = ""
    attempts: Annotated[int, Meta(ge=1)] | None = None
    counts: Literal["best", "last"] = "best"
    students: list[str] | None = None


class ContestProblem(NamedTuple):
    name: str
    problem: ConfiguredProblem
    most_points: float | None  # in place of the task's own maximum


class Rules(NamedTuple):
    name: str
    problems: dict[str, ContestProblem]  # by key
    deadline: datetime | None
    attempts: int | None
    counts: Literal["best", "last"]
    students: dict[str, str] | None  # their names by key, if only these take part


def key_of(name: str) -> str:
    """The same for a name in any letter case or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_contest(folder: Path) -> bool:
    if os.path.lexists(folder / RULES_FILE):
        return True
    if misnamed := next(filter(_MISNAMED.fullmatch, os.listdir(folder)), None):
        raise UserError(f"{folder / misnamed} is read only under the name {RULES_FILE}; rename it.")
    return False


def read_rules(folder: Path) -> Written:
    return read_yaml(folder / RULES_FILE, unique_keys=True)


def _deadline(text: str, file: Path) -> datetime:
    """With no offset, it is this machine's time."""
    try:
        if parts := _DATE_AND_TIME.fullmatch(text):
            moment = datetime.fromisoformat("{}T{:0>2}:{}".format(*parts.groups()))
            return moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError):
        pass
    raise bad_key(file, "deadline", f"{text!r} is not a date with a time, such as 2027-03-01T15:00+01:00")


def _outside(text: str, file: Path, key: str) -> Path:
    folder = file.parent.resolve()
    path = Path(os.path.normpath(folder / os.path.expanduser(text)))
    if not os.path.exists(path):
        raise bad_key(file, key, f"{text} does not exist; a path here starts from the folder of {file.name}")
    if any(lies_in(place, folder) for place in (path, *path.parents)):
        why = "lies in the contest's folder, where the class can read and change it"
        raise bad_key(file, key, f"{text} {why}; move it out, and write a path such as ../tasks/NAME")
    return path


def _names_by_spelling(options_type: type[Options]) -> dict[str, str]:
    """An option may be spelled as on the command line, without its dashes, or as in Python."""
    names = [name for name in options_type.flags() if name not in _NOT_IN_RULES]
    return {spelling: name for name in names for spelling in (name, flag_spelling(name).removeprefix("--"))}


def _refuse_key(spelling: str, file: Path, within: str) -> NoReturn:
    options_types: list[type[Options]] = [PackageOptions, TaskOptions]
    options_types += [definition.options_type for definition in registered_problems().values()]
    for options_type in options_types:
        if spelling in _names_by_spelling(options_type):
            raise bad_key(file, within, f"{spelling} does not apply to this problem")
    raise bad_key(file, f"{within}.{spelling}", "unknown key")


def _choices(given: dict[str, Any], options_type: type[Options], file: Path, within: str) -> Choices:
    names, flags, defaults = _names_by_spelling(options_type), options_type.flags(), options_type()
    choices = {}
    for spelling, value in given.items():
        if spelling not in names:
            _refuse_key(spelling, file, within)
        name, key = names[spelling], f"{within}.{spelling}"
        if isinstance(getattr(defaults, name), tuple):
            value = convert(value if isinstance(value, list) else [value], list[str], file, key)
        elif flags[name].parse is Path or (flags[name].may_name_a_file and re.search(r"[/.]", str(value))):
            value = _outside(str(value), file, key)
        choices[name] = value
    try:
        options_type.from_choices(choices)
    except UserError as error:
        raise bad_key(file, within, str(error).rstrip(".")) from None
    return choices


def _problem(name: str, written: str | dict[str, Any] | None, file: Path) -> ContestProblem:
    name = unicodedata.normalize("NFC", name)
    within = f"problems.{name}"
    if not _PROBLEM_NAME.fullmatch(name):
        raise bad_key(file, within, "a name has up to 40 letters, digits, spaces, - and _, as a file's can")
    given = written if isinstance(written, dict) else {"problem": written}
    given = {key: value for key, value in given.items() if value is not None}
    most = convert(given.pop("max", None), MaxPoints | None, file, f"{within}.max")  # type: ignore[arg-type]
    place = convert(given.pop("problem", "" if "labels" in given else name), str, file, f"{within}.problem")
    if place:
        definition = registered_problem(place) or problem_at(_outside(place, file, within))
    else:
        definition = TASK_FROM_LABELS
    choices = _choices(given, definition.options_type, file, within)
    return ContestProblem(name, ConfiguredProblem(definition, choices), most)


def parse_rules(written: Written, folder: Path) -> Rules:
    file = folder / RULES_FILE
    read = convert(written | {"counts": key_of(str(written.get("counts", "best")))}, _File, file)
    listed = read.problems
    named = list(listed.items()) if isinstance(listed, dict) else [(Path(each).stem, each) for each in listed]
    if not 1 <= len(named) <= _MOST_PROBLEMS:
        raise bad_key(file, "problems", f"name from 1 to {_MOST_PROBLEMS} problems")
    problems = {key_of(name): _problem(name, each, file) for name, each in named}
    if len(problems) < len(named):
        raise bad_key(file, "problems", "two have the same name, but for letter case")
    return Rules(
        read.name or display_name(folder.resolve().name),
        problems,
        _deadline(read.deadline, file) if read.deadline else None,
        read.attempts,
        read.counts,
        None if read.students is None else {key_of(name): name for name in read.students},
    )
