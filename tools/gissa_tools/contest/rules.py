"""Reading contest.yaml, and getting the coach's yes to any change in it.

The file lies where the class hands in. So a student may be able to edit it, and nothing that it names may lie
in that folder too.
"""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NoReturn

import click
from msgspec import Meta, Struct

from gissa.catalogue import TASK_FROM_LABELS, problem_at, registered_problem, registered_problems
from gissa.config import bad_key, convert, read_yaml
from gissa.errors import UserError
from gissa.files import display_name, lies_in
from gissa.options import Choices, Options, PackageOptions, TaskOptions, flag_spelling
from gissa.predictions.points import MaxPoints
from gissa.render.terminal import printable
from gissa_tools.contest.history import EVERYONE, AcceptedRules, History, WrittenRules
from gissa_tools.contest.request import ConfiguredProblem

RULES_FILE = "contest.yaml"
_MAX_PROBLEMS = 50
_MISNAMED_RULES_FILE = re.compile(r"contest\.ya?ml(\.txt)?", re.IGNORECASE)
_PROBLEM_NAME = re.compile(r"\w[\w -]{0,39}")
_DATE_AND_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ]+(\d\d?)[:.](\d\d.*)")
_TIME_RANGE = re.compile(r"\S+ +(?P<start>\d\d?)[:.]\d\d-(?P<end>\d\d)(:?\d\d)?")
_MIN_OFFSET = timedelta(hours=-12)
_MAX_OFFSET = timedelta(hours=14)
# The class can read contest.yaml, so it holds no seed. The other options are the coach's, for one run.
_OPTIONS_NOT_IN_RULES = ("seed", "force", "jobs", "sandbox", "transcripts")


class _RulesFile(Struct, forbid_unknown_fields=True):
    problems: dict[str, str | dict[str, Any] | None] | list[str]
    name: str = ""
    start: str = ""
    deadline: str = ""
    attempts: Annotated[int, Meta(ge=1)] | None = None
    counts: Literal["best", "last"] = "best"
    students: list[str] | None = None


class ContestProblem(NamedTuple):
    name: str
    problem: ConfiguredProblem
    max_points: float | None  # This replaces the problem's own maximum.


class Rules(NamedTuple):
    name: str
    problems: dict[str, ContestProblem]  # By key.
    start: datetime | None  # The site hides the problems until then.
    deadline: datetime | None
    attempts: int | None
    counts: Literal["best", "last"]
    students: dict[str, str] | None  # If only some may take part, their names by key.
    own_deadlines: Mapping[str, datetime] = {}  # By the key of each student who has a later one.

    def deadline_for(self, student: str) -> datetime | None:
        return self.own_deadlines.get(student, self.deadline)

    @property
    def last_deadline(self) -> datetime | None:
        return max(self.own_deadlines.values(), default=self.deadline)


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """Return the key of a student or a problem, which is the same in any letter case or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_contest(folder: Path) -> bool:
    if os.path.lexists(folder / RULES_FILE):
        return True
    if misnamed := next(filter(_MISNAMED_RULES_FILE.fullmatch, os.listdir(folder)), None):
        raise UserError(f"{folder / misnamed} is read only under the name {RULES_FILE}; rename it.")
    return False


def read_rules(folder: Path) -> WrittenRules:
    return read_yaml(folder / RULES_FILE, unique_keys=True)


def parse_rules(written: WrittenRules, folder: Path, accepted: AcceptedRules | None = None) -> Rules:
    """If a time is written as in the `accepted` rules, it stays the instant that it was then."""
    file = folder / RULES_FILE
    content = convert(written | {"counts": key_of(str(written.get("counts", "best")))}, _RulesFile, file)
    if isinstance(content.problems, dict):
        named = list(content.problems.items())
    else:
        named = [(Path(place).stem, place) for place in content.problems]
    if not 1 <= len(named) <= _MAX_PROBLEMS:
        raise bad_key(file, "problems", f"name from 1 to {_MAX_PROBLEMS} problems")
    problems = {key_of(name): _parse_problem(name, described, file) for name, described in named}
    if len(problems) < len(named):
        raise bad_key(file, "problems", "two have the same name, but for letter case")

    def instant(key: str, text: str) -> datetime | None:
        if accepted and getattr(accepted, key) and accepted.written.get(key) == written.get(key):
            return datetime.fromisoformat(getattr(accepted, key))
        return _parse_instant(text, file, key) if text else None

    start = instant("start", content.start)
    deadline = instant("deadline", content.deadline)
    if start and deadline and start >= deadline:
        raise bad_key(file, "start", "it must come before the deadline")
    students = {key_of(name): name for name in content.students or [] if key_of(name)}
    return Rules(
        name=content.name or display_name(folder.resolve().name),
        problems=problems,
        start=start,
        deadline=deadline,
        attempts=content.attempts,
        counts=content.counts,
        students=None if content.students is None else students,
    )


def amend_rules(rules: Rules, history: History) -> Rules:
    """Apply what the coach has decided on the site. An extension never brings a deadline forward."""
    extensions = history.extensions()
    deadline = max(filter(None, [rules.deadline, extensions.pop(EVERYONE, None)]), default=None)
    return rules._replace(
        deadline=deadline,
        own_deadlines={student: own for student, own in extensions.items() if deadline and own > deadline},
        students=None if rules.students is None else history.added_students() | rules.students,
    )


def read_instant(text: str) -> datetime | None:
    """Read a date with a time. With no offset, it is this machine's time."""
    parts = _DATE_AND_TIME.fullmatch(text)
    if not parts:
        return None
    try:
        moment = datetime.fromisoformat("{}T{:0>2}:{}".format(*parts.groups()))
        local = moment.astimezone()  # This fails for a time that no page could show.
        return moment if moment.tzinfo else local
    except (ValueError, OverflowError):
        return None


def _parse_instant(text: str, file: Path, key: str) -> datetime:
    example = "such as 2027-03-01T15:00+01:00"
    moment = read_instant(text)
    if not moment:
        raise bad_key(file, key, f"{text!r} is not a date with a time, {example}")
    time_range = _TIME_RANGE.fullmatch(text)
    is_range = time_range and int(time_range["end"]) >= int(time_range["start"])
    if is_range or not _MIN_OFFSET <= (moment.utcoffset() or timedelta()) <= _MAX_OFFSET:
        raise bad_key(file, key, f"{text!r} looks like a span of time; give only one time, {example}")
    return moment


def _parse_problem(name: str, described: str | dict[str, Any] | None, file: Path) -> ContestProblem:
    name = unicodedata.normalize("NFC", name)
    key = f"problems.{name}"
    if not _PROBLEM_NAME.fullmatch(name):
        raise bad_key(file, key, "a name has up to 40 letters, digits, spaces, - and _, as a file's can")
    long_form = described if isinstance(described, dict) else {"problem": described}
    given = {option: value for option, value in long_form.items() if value is not None}
    max_points = convert(given.pop("max"), MaxPoints, file, f"{key}.max") if "max" in given else None
    place = convert(given.pop("problem", "" if "labels" in given else name), str, file, f"{key}.problem")
    if place:
        definition = registered_problem(place) or problem_at(_path_outside_contest(place, file, key))
    else:
        definition = TASK_FROM_LABELS
    choices = _parse_choices(given, definition.options_type, file, key)
    return ContestProblem(name, ConfiguredProblem(definition, choices), max_points)


def _path_outside_contest(text: str, file: Path, key: str) -> Path:
    folder = file.parent.resolve()
    path = Path(os.path.normpath(folder / os.path.expanduser(text)))
    if not os.path.exists(path):
        raise bad_key(file, key, f"{text} does not exist; a path here starts from the folder of {file.name}")
    if any(lies_in(place, folder) for place in (path, *path.parents)):
        fault = "lies in the contest's folder, where the class can read and change it"
        raise bad_key(file, key, f"{text} {fault}; move it out, and write a path such as ../tasks/NAME")
    return path


def _names_by_spelling(options_type: type[Options]) -> dict[str, str]:
    """An option may be spelled as on the command line, without its dashes, or as in Python."""
    names = [name for name in options_type.flags() if name not in _OPTIONS_NOT_IN_RULES]
    return {spelling: name for name in names for spelling in (name, flag_spelling(name).removeprefix("--"))}


def _refuse_option(spelling: str, file: Path, problem_key: str) -> NoReturn:
    options_types: list[type[Options]] = [PackageOptions, TaskOptions]
    options_types += [definition.options_type for definition in registered_problems().values()]
    if any(spelling in _names_by_spelling(options_type) for options_type in options_types):
        raise bad_key(file, problem_key, f"{spelling} does not apply to this problem")
    raise bad_key(file, f"{problem_key}.{spelling}", "unknown key")


def _parse_choices(
    given: dict[str, Any], options_type: type[Options], file: Path, problem_key: str
) -> Choices:
    names = _names_by_spelling(options_type)
    defaults = options_type()
    choices = {}
    for spelling, value in given.items():
        if spelling not in names:
            _refuse_option(spelling, file, problem_key)
        name = names[spelling]
        flag = options_type.flags()[name]
        key = f"{problem_key}.{spelling}"
        if isinstance(getattr(defaults, name), tuple):
            value = convert(value if isinstance(value, list) else [value], list[str], file, key)
        elif flag.parse is Path or (flag.may_name_a_file and re.search(r"[/.]", str(value))):
            value = _path_outside_contest(str(value), file, key)
        choices[name] = value
    try:
        options_type.from_choices(choices)
    except UserError as error:
        raise bad_key(file, problem_key, str(error).rstrip(".")) from None
    return choices


# Changes of the rules.


class UnacceptedRules(UserError):
    """contest.yaml has changed or cannot be read, and nobody can be asked. The accepted rules still hold."""


def accepted_rules(history: History) -> WrittenRules:
    """Return the rules that hold in a contest that has begun."""
    accepted = history.rules()
    assert accepted
    return accepted.written


def _on_one_line(value: object) -> str:
    return "nothing" if value is None else printable(json.dumps(value, ensure_ascii=False, default=str))


def describe_changes(old: WrittenRules, new: WrittenRules) -> str:
    return "; ".join(
        f"`{printable(key)}` was {_on_one_line(old.get(key))} and is now {_on_one_line(new.get(key))}"
        for key in old | new
        if old.get(key) != new.get(key)
    )


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def choose_rules(folder: Path, history: History, accept: bool) -> WrittenRules:
    """Return the rules to go by. A change is taken only with `accept`, or if the coach answers yes."""
    file = folder / RULES_FILE
    accepted = history.rules()
    try:
        written = read_rules(folder)
    except UserError as error:
        if accepted:
            raise UnacceptedRules(f"{error} It last held: {_on_one_line(accepted.written)}") from None
        raise UserError(f"{error} {history.path} is a contest's history.") from None
    if not accepted:
        if not accept and file.lstat().st_uid not in (os.getuid(), 0):
            raise UserError(f"{file} belongs to another user. Read it; if you trust it, add --accept-rules.")
        return written

    changes = describe_changes(accepted.written, written)
    if not changes:
        return written
    news = f"{file} has changed: {changes}."
    if accept:
        click.echo(news, err=True)
        return written
    if not can_ask():
        raise UnacceptedRules(f"{news} If that was you, add --accept-rules; if not, change it back.")
    is_own_change = click.confirm(f"{news}\nWas that you? If not, the old rules hold.", err=True)
    return written if is_own_change else accepted.written
