"""The cases and groups under data/."""

import math
import os
import re
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gissa.config import bad_key, convert, read_settings, read_yaml
from gissa.errors import UserError
from gissa.kattis.format.folders import DataFolder, listed, scan_data
from gissa.kattis.format.metadata import Constants, substitute, token_rules
from gissa.kattis.format.testdata import REJECTIONS, Case, Grading, Group, KnownOutput, ScoreMode, Worth

GROUP_FILE, _DRAFT_GROUP_FILE = "test_group.yaml", "testdata.yaml"
SCORING_KEYS = ("max_score", "score_aggregation", "require_pass")


class _Shared(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    args: tuple[str, ...] | None = None  # None to inherit
    output_validator_args: tuple[str, ...] | None = None
    # Judging reads none of these.
    input_validator_args: Any = None
    answer_validator_args: Any = None  # BAPCtools's
    input_visualizer_args: Any = None
    output_visualizer_args: Any = None
    full_feedback: Any = None
    description: Any = None


class CaseSettings(_Shared, frozen=True, kw_only=True):
    hint: str = ""


class GroupSettings(_Shared, frozen=True, kw_only=True):
    max_score: str | None = None
    score_aggregation: str | None = None
    require_pass: str | list[str] | None = None
    static_validation_score: str | None = None
    static_validator_args: tuple[str, ...] | None = None


def as_list(given: str | list[str] | None) -> list[str]:
    return given.split() if isinstance(given, str) else given or []


def parse_points(text: str, file: Path, key: str, otherwise: str) -> float:
    """`otherwise` is the word that the key may hold in place of a number."""
    try:
        if 0 <= (points := float(text)) < math.inf:
            return points
    except ValueError:
        pass
    raise bad_key(file, key, f"expected a number that is not negative, or `{otherwise}`")


def _from_draft(content: dict[str, Any], file: Path) -> dict[str, Any]:
    """The keys of the drafts, under their final names."""
    scoring = convert(content.pop("scoring", {}), dict[str, Any], file, "scoring")
    names = {"score": "max_score", "aggregation": "score_aggregation"}
    content |= {names.get(key, key): value for key, value in scoring.items()}
    for program in ("input_validator", "output_validator"):
        if (given := content.pop(f"{program}_flags", content.get(f"{program}_args"))) is not None:
            content[f"{program}_args"] = given.split() if isinstance(given, str) else given
    return content


def is_read(folder: DataFolder, name: str) -> bool:
    path = Path(name)
    of_a_case = path.suffix in (".yaml", ".files") and f"{path.stem}.in" in folder.files
    return of_a_case or name in (GROUP_FILE, _DRAFT_GROUP_FILE)


def group_file(folder: DataFolder) -> Path | None:
    found = [folder.path / name for name in (GROUP_FILE, _DRAFT_GROUP_FILE) if name in folder.files]
    if len(found) > 1:
        raise UserError(f"{folder.path} holds both {GROUP_FILE} and {_DRAFT_GROUP_FILE}; keep the first.")
    return found[0] if found else None


def read_group_settings(file: Path | None, constants: Constants) -> GroupSettings:
    if not file:
        return GroupSettings()
    content = read_yaml(file, as_text=True, data=substitute(constants, read_settings(file), file))
    return convert(_from_draft(content, file) if file.name != GROUP_FILE else content, GroupSettings, file)


def read_case_settings(folder: DataFolder, given: Path) -> CaseSettings:
    file = given.with_suffix(".yaml")
    if file.name in (GROUP_FILE, _DRAFT_GROUP_FILE):
        raise UserError(f"{given}: a case cannot have this name, since {file.name} is its group's.")
    return convert(read_yaml(file, as_text=True) if file.name in folder.files else {}, CaseSettings, file)


_FULL_SCORE = 100.0
_AGGREGATIONS: dict[str, ScoreMode] = {"pass-fail": "pass-fail", "sum": "sum", "min": "min"}
_STATIC_KEY = "static_validation_score"


def _maximum(settings: GroupSettings, default: float, file: Path) -> float:
    if settings.max_score is None:
        return default
    if settings.max_score == "unbounded":
        return math.inf
    return parse_points(settings.max_score, file, "max_score", "unbounded")


def _worth(maximum: float, aggregation: ScoreMode) -> Worth:
    return Worth(
        accepted=maximum if math.isfinite(maximum) else None,
        lowest=0,
        highest=maximum,
        validator_score="forbidden" if aggregation == "pass-fail" else "counts",
        score_with_rejection="forbidden",
    )


def _static_points(settings: GroupSettings, aggregation: ScoreMode, file: Path) -> float | None:
    given = settings.static_validation_score
    if given is not None and (given == "pass-fail") != (aggregation == "pass-fail"):
        raise bad_key(file, _STATIC_KEY, "must be `pass-fail` where the group is, and a number elsewhere")
    return None if given in (None, "pass-fail") else parse_points(str(given), file, _STATIC_KEY, "pass-fail")


def unscored(group: Group, settings: GroupSettings, file: Path, scoring: bool) -> Group:
    """A group of a pass-fail problem, or the sample of a scoring one."""
    for key in SCORING_KEYS:
        if getattr(settings, key) is not None:
            raise bad_key(file, key, "is not for the sample" if scoring else "needs `type: scoring`")
    _static_points(settings, "pass-fail", file)
    grading = Grading(verdict="first_error", score="pass-fail")
    if not scoring:
        return replace(group, grading=grading, stops_at=REJECTIONS)
    worth = Worth(accepted=0, validator_score="ignored")
    cases = tuple(replace(case, worth=worth) for case in group.cases())
    return replace(group, items=cases, grading=grading, best=0.0)


def scored(group: Group, settings: GroupSettings, secret: GroupSettings, file: Path) -> Group:
    """data/secret, or a group in it."""
    inner = group.name != "secret"
    aggregation = _AGGREGATIONS.get(settings.score_aggregation or ("pass-fail" if inner else "sum"))
    if not aggregation:
        raise bad_key(file, "score_aggregation", f"must be one of {', '.join(_AGGREGATIONS)}")
    maximum = _maximum(settings, math.inf if inner else _FULL_SCORE, file)
    if maximum == math.inf and aggregation == "pass-fail":
        raise bad_key(file, "max_score", "a pass-fail group needs a number here")
    if maximum == math.inf and secret.max_score != "unbounded":
        raise bad_key(file, "max_score", "needs a number, unless that of data/secret is `unbounded`")
    if secret.score_aggregation == "pass-fail" and aggregation != "pass-fail":
        raise bad_key(file, "score_aggregation", "must be pass-fail, as that of data/secret is")
    static_points = _static_points(settings, aggregation, file)
    if (static_points or 0) > maximum:
        raise bad_key(file, _STATIC_KEY, "is more than `max_score`")

    each = maximum
    if aggregation == "sum":
        each = (maximum - (static_points or 0)) / max(1, sum(not case.static for case in group.cases()))

    def with_worth(case: Case) -> Case:
        most = static_points if case.static and static_points is not None else each
        return replace(case, worth=_worth(most, aggregation))

    required = as_list(settings.require_pass)
    return replace(
        group,
        items=tuple(with_worth(item) if isinstance(item, Case) else item for item in group.items),
        # The format gives only a score. Our verdict is AC where a failure leaves the rest their points.
        grading=Grading(verdict="first_error", score=aggregation, accept_if_any=aggregation == "sum"),
        stops_at=() if aggregation == "sum" else REJECTIONS,
        requires=tuple(name if name == "sample" or "/" in name else f"secret/{name}" for name in required),
        best=maximum if math.isfinite(maximum) else None,
        range=(0.0, maximum),
        strict_range=True,
    )


def scored_root(tree: Group, data: Path) -> Group:
    """The score is that of data/secret alone."""
    earlier = {"sample"}  # with no sample, there is nothing to fail
    for group in tree.walk():
        if unfit := set(group.requires) - earlier:
            problem = f"{min(unfit)} is neither the sample nor an earlier pass-fail group"
            raise bad_key(data / group.name / GROUP_FILE, "require_pass", problem)
        if group.grading.score == "pass-fail" and group.name != "secret":
            earlier.add(group.name)
    best = next((group.best for group in tree.walk() if group.name == "secret"), 0.0)
    return replace(tree, grading=replace(tree.grading, ignore_sample=True), stops_at=(), best=best)


VALID_NAME = re.compile(r"[a-zA-Z0-9_][a-zA-Z0-9_.-]*")
_STATIC_CASE = "static validation"  # no file may have a space in its name


class _Arguments(Struct, frozen=True):
    """What a folder hands down to the cases in it."""

    file: Path  # which gave those of the validator
    submission: tuple[str, ...] = ()
    validator: tuple[str, ...] = ()

    def under(self, settings: GroupSettings | CaseSettings, file: Path | None) -> "_Arguments":
        own = self if settings.args is None else replace(self, submission=settings.args)
        if settings.output_validator_args is None:
            return own
        return replace(own, validator=settings.output_validator_args, file=file)


class DataReader(Struct, frozen=True):
    data: Path
    scoring: bool
    validator: Path | None
    static_validator: Path | None
    constants: Constants
    notes: list[str]

    def _scan(self, name: str) -> DataFolder:
        misnamed: list[str] = []

        def keep(path: Path) -> bool:
            valid = bool(VALID_NAME.fullmatch(path.name))
            if not valid and (path.is_dir() or path.suffix in (".in", ".yaml")):
                misnamed.append(str(path.relative_to(self.data)))
            return valid

        folder = scan_data(self.data, name, self.notes, keep)
        if misnamed:
            self.notes.append(f"Left out, since the format forbids such a name: {listed(misnamed)}.")
        return folder

    def _case(self, folder: DataFolder, given: Path, inherited: _Arguments) -> Case:
        settings, files = read_case_settings(folder, given), given.with_suffix(".files")
        arguments = inherited.under(settings, given.with_suffix(".yaml"))
        case = Case(
            name=folder.name_of(given),
            input=given.resolve(),
            answer=given.with_suffix(".ans").resolve(),
            args=arguments.submission,
            files=files.resolve() if files.name in folder.files and files.is_dir() else None,
            hint=settings.hint,
        )
        if self.validator:
            return replace(case, validators=(self.validator,), validator_args=arguments.validator)
        how = token_rules(arguments.validator, False, arguments.file, "output_validator_args")
        return replace(case, token_rules=how)

    def _static_cases(self, folder: DataFolder, settings: GroupSettings, file: Path) -> list[Case]:
        if settings.static_validation_score is None:
            if settings.static_validator_args is not None:
                raise bad_key(file, "static_validator_args", "needs `static_validation_score`")
            return []
        if not self.static_validator:
            raise bad_key(file, "static_validation_score", "needs a program in static_validator/")
        nothing = Path(os.devnull)
        case = Case(
            name=f"{folder.name}/{_STATIC_CASE}",
            input=nothing,
            answer=nothing,
            validators=(self.static_validator,),
            validator_args=settings.static_validator_args or (),
            static=True,
        )
        return [case]

    def _items(self, folder: DataFolder, arguments: _Arguments, secret: GroupSettings) -> list[Case | Group]:
        """The folder's cases and groups, in the lexicographical order of their names.

        A folder with no settings is no group: its cases belong to the group around it.
        """
        items: list[Case | Group] = []
        for item in folder.items:
            if isinstance(item, Path):
                items.append(self._case(folder, item, arguments))
            elif file := group_file(item):
                if self.scoring and folder.name != "secret":
                    raise UserError(f"{file}: only a folder directly in data/secret can be a group.")
                if not (group := self._group(item, arguments, secret)).items:
                    raise UserError(f"{item.path} is a group with no test cases; generate them.")
                items.append(group)
            else:
                items += self._items(item, arguments, secret)
        return sorted(items, key=lambda item: item.name)

    def _group(self, folder: DataFolder, inherited: _Arguments, secret: GroupSettings) -> Group:
        """`secret` holds the settings of data/secret, for the groups in it."""
        settings = read_group_settings(group_file(folder), self.constants)
        file = group_file(folder) or folder.path / GROUP_FILE
        if folder.name == "secret":
            secret = settings
        items = self._items(folder, inherited.under(settings, file), secret)
        if self.scoring and len({type(item) for item in items}) > 1:
            raise UserError(
                f"{folder.path} holds both groups and loose cases; give each folder a {GROUP_FILE}."
            )
        group = Group(name=folder.name, items=(*self._static_cases(folder, settings, file), *items))
        if self.scoring and folder.name != "sample":
            return scored(group, settings, secret, file)
        return unscored(group, settings, file, self.scoring)

    def _root_arguments(self, root: DataFolder) -> _Arguments:
        """BAPCtools lets data/ itself hand arguments down."""
        settings = read_group_settings(file := group_file(root), self.constants)
        for key in (*SCORING_KEYS, "static_validation_score"):
            if file and getattr(settings, key) is not None:
                raise bad_key(file, key, "belongs in data/secret or a group in it")
        return _Arguments(self.data).under(settings, file)

    def read(self) -> tuple[Group, list[KnownOutput]]:
        root = self._scan("")
        arguments, groups, strays = self._root_arguments(root), [], []
        for item in root.items:
            if isinstance(item, Path) or item.name not in ("sample", "secret"):
                strays.append(item.name)
            elif (group := self._group(item, arguments, GroupSettings())).items:
                groups.append(group)
        if unread := root.unread_settings(is_read):
            self.notes.append(f"Not read, since no case or group has such a file: {listed(unread)}.")
        if strays:
            self.notes.append(f"Left out, since only data/sample and data/secret count: {listed(strays)}.")
        tree = Group(
            name="", items=tuple(groups), grading=Grading(verdict="first_error"), stops_at=REJECTIONS
        )
        known = [
            *self._known("valid_output", True, arguments),
            *self._known("invalid_output", False, arguments),
        ]
        return scored_root(tree, self.data) if self.scoring else tree, known

    def _known(self, name: str, valid: bool, inherited: _Arguments) -> list[KnownOutput]:
        def read(folder: DataFolder, inherited: _Arguments) -> list[KnownOutput]:
            file = group_file(folder)
            arguments, known = inherited.under(read_group_settings(file, self.constants), file), []
            for item in folder.items:
                if isinstance(item, DataFolder):
                    known += read(item, arguments)
                elif (output := item.with_suffix(".out")).is_file():
                    known.append(KnownOutput(self._case(folder, item, arguments), output.resolve(), valid))
            return known

        try:
            return read(self._scan(name), inherited)
        except UserError as error:  # no score depends on these files
            self.notes.append(f"data/{name} is not checked: {error}")
            return []
