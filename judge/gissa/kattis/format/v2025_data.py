"""Reading data/ in the 2025-09 format.

The test data groups are data/sample, data/secret, and the folders in data/secret that have a
test_group.yaml. Any other folder only organises files. A case may have a YAML file of its own, and inherits
the arguments that it lacks from the groups around it.

`DataReader2025` builds the tree. The functions after it add the rules for scoring, which come from the keys
`max_score`, `score_aggregation` and `require_pass`.
"""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gissa.config import bad_key, convert, read_settings, read_yaml
from gissa.errors import UserError
from gissa.kattis.format.default_validator import parse_flags
from gissa.kattis.format.folders import ScannedFolder, add_note, scan_test_data
from gissa.kattis.format.package import Constants, replace_constants
from gissa.kattis.format.testdata import REJECTIONS, Case, CaseScoring, Grading, Group, KnownOutput, ScoreMode

_GROUP_FILE = "test_group.yaml"
DRAFT_GROUP_FILE = "testdata.yaml"
_GROUP_FILES = (_GROUP_FILE, DRAFT_GROUP_FILE)
_SCORING_KEYS = ("max_score", "score_aggregation", "require_pass")
_STATIC_SCORE_KEY = "static_validation_score"
_FINAL_NAME_OF_DRAFT_KEY = {"score": "max_score", "aggregation": "score_aggregation"}
_SCORE_MODES: dict[str, ScoreMode] = {"pass-fail": "pass-fail", "sum": "sum", "min": "min"}
_DEFAULT_MAX_SCORE = 100.0
_STATIC_CASE_NAME = "static validation"  # No other case can have this name, since the format forbids spaces.


class _CaseOrGroupKeys(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys that both a case and a group may have. Arguments that are None are inherited."""

    args: tuple[str, ...] | None = None
    output_validator_args: tuple[str, ...] | None = None
    # These do not affect judging.
    input_validator_args: Any = None
    answer_validator_args: Any = None  # BAPCtools adds this key.
    input_visualizer_args: Any = None
    output_visualizer_args: Any = None
    full_feedback: Any = None
    description: Any = None


class _CaseKeys(_CaseOrGroupKeys, frozen=True, kw_only=True):
    """The content of a case's YAML file."""

    hint: str = ""


class _GroupKeys(_CaseOrGroupKeys, frozen=True, kw_only=True):
    """The content of test_group.yaml."""

    max_score: str | None = None
    score_aggregation: str | None = None
    require_pass: str | list[str] | None = None
    static_validation_score: str | None = None
    static_validator_args: tuple[str, ...] | None = None


class _InheritedArguments(Struct, frozen=True):
    """The command-line arguments that a group hands down to its cases."""

    file: Path  # The file that set `for_validator`, which an error in them must name.
    for_submission: tuple[str, ...] = ()
    for_validator: tuple[str, ...] = ()

    def overridden_by(self, keys: _CaseOrGroupKeys, file: Path) -> "_InheritedArguments":
        arguments = self
        if keys.args is not None:
            arguments = replace(arguments, for_submission=keys.args)
        if keys.output_validator_args is not None:
            arguments = replace(arguments, for_validator=keys.output_validator_args, file=file)
        return arguments


def as_list(value: str | list[str] | None) -> list[str]:
    """Read the value of a key that takes either a list or a string of words."""
    if isinstance(value, str):
        return value.split()
    return value or []


class DataReader2025(Struct, frozen=True):
    """Reads data/. Its fields are what the rest of the package says for all groups."""

    data: Path
    scoring: bool
    validator: Path | None  # The output validator, or None for the default one.
    static_validator: Path | None
    constants: Constants

    def read(self, notes: list[str]) -> tuple[Group, list[KnownOutput]]:
        """Return the root group and the outputs that test the validator. Add to `notes` what was left out."""
        folder = scan_test_data(self.data, "", notes, only_valid_names=True)
        arguments = self._read_root_arguments(folder)
        groups = []
        left_out = []
        for item in folder.items:
            if isinstance(item, ScannedFolder) and item.name in ("sample", "secret"):
                group = self._read_group(item, arguments, _GroupKeys())
                if group.items:
                    groups.append(group)
            else:
                left_out.append(item.name)
        unread = folder.unread_settings(_GROUP_FILES, case_endings=(".yaml", ".files"))
        add_note(notes, "Not read, since no case or group has such a file", unread)
        add_note(notes, "Left out, since only data/sample and data/secret count", left_out)

        known_outputs = []
        for name, is_valid in (("valid_output", True), ("invalid_output", False)):
            try:
                outputs_folder = scan_test_data(self.data, name, notes, only_valid_names=True)
                known_outputs += self._read_known_outputs(outputs_folder, arguments, is_valid)
            except UserError as error:  # No score depends on these files, so judging can go on.
                notes.append(f"data/{name} is not checked: {error}")

        root = Group(
            name="", items=tuple(groups), grading=Grading(verdict_mode="first_error"), stops_at=REJECTIONS
        )
        if self.scoring:
            _check_required_groups(root, self.data)
            root = _as_scored_root(root)
        return root, known_outputs

    def _read_root_arguments(self, root: ScannedFolder) -> _InheritedArguments:
        """Read the settings of data/ itself, which BAPCtools uses to hand arguments down."""
        keys, file = self._read_group_keys(root)
        for key in (*_SCORING_KEYS, _STATIC_SCORE_KEY):
            if getattr(keys, key) is not None:
                raise bad_key(file, key, "belongs in data/secret or a group in it")
        return _InheritedArguments(self.data).overridden_by(keys, file)

    def _read_group_keys(self, folder: ScannedFolder) -> tuple[_GroupKeys, Path]:
        """Return a folder's settings, and the file that has them or would have them."""
        file = _find_group_file(folder)
        if not file:
            return _GroupKeys(), folder.path / _GROUP_FILE
        text = replace_constants(read_settings(file), self.constants, file)
        content = read_yaml(file, as_text=True, data=text)
        if file.name == DRAFT_GROUP_FILE:
            _rename_draft_keys(content, file)
        return convert(content, _GroupKeys, file), file

    def _read_group(
        self, folder: ScannedFolder, inherited: _InheritedArguments, secret_keys: _GroupKeys
    ) -> Group:
        """`secret_keys` are the settings of data/secret, which limit what the groups in it may set."""
        keys, file = self._read_group_keys(folder)
        if folder.name == "secret":
            secret_keys = keys
        items = self._read_items(folder, inherited.overridden_by(keys, file), secret_keys)
        has_cases = any(isinstance(item, Case) for item in items)
        has_groups = any(isinstance(item, Group) for item in items)
        if self.scoring and has_cases and has_groups:
            raise UserError(
                f"{folder.path} holds both groups and loose cases; give each folder a {_GROUP_FILE}."
            )
        static_case = self._static_case(folder, keys, file)
        if static_case:
            items.insert(0, static_case)
        group = Group(name=folder.name, items=tuple(items))
        if self.scoring and folder.name != "sample":
            return _as_scored_group(group, keys, secret_keys, file)
        return _as_unscored_group(group, keys, self.scoring, file)

    def _read_items(
        self, folder: ScannedFolder, arguments: _InheritedArguments, secret_keys: _GroupKeys
    ) -> list[Case | Group]:
        """Read a folder's cases and groups, and sort them by name as the format asks."""
        items: list[Case | Group] = []
        for item in folder.items:
            if isinstance(item, Path):
                items.append(self._read_case(folder, item, arguments))
                continue
            file = _find_group_file(item)
            if not file:  # The subfolder is no group, so its cases belong to the group around it.
                items += self._read_items(item, arguments, secret_keys)
                continue
            if self.scoring and folder.name != "secret":
                raise UserError(f"{file}: only a folder directly in data/secret can be a group.")
            group = self._read_group(item, arguments, secret_keys)
            if not group.items:
                raise UserError(f"{item.path} is a group with no test cases; generate them.")
            items.append(group)
        return sorted(items, key=lambda item: item.name)

    def _read_case(self, folder: ScannedFolder, input_file: Path, inherited: _InheritedArguments) -> Case:
        file = input_file.with_suffix(".yaml")
        if file.name in _GROUP_FILES:
            raise UserError(f"{input_file}: a case cannot have this name, since {file.name} is its group's.")
        content = read_yaml(file, as_text=True) if file.name in folder.entry_names else {}
        keys = convert(content, _CaseKeys, file)
        arguments = inherited.overridden_by(keys, file)
        files = input_file.with_suffix(".files")
        has_files = files.name in folder.entry_names and files.is_dir()
        case = Case(
            name=folder.case_name(input_file),
            input=input_file.resolve(),
            answer=input_file.with_suffix(".ans").resolve(),
            args=arguments.for_submission,
            files=files.resolve() if has_files else None,
            hint=keys.hint,
        )
        if self.validator:
            return replace(case, validators=(self.validator,), validator_args=arguments.for_validator)
        try:
            return replace(case, token_rules=parse_flags(arguments.for_validator, legacy=False))
        except ValueError as error:
            raise bad_key(arguments.file, "output_validator_args", str(error)) from None

    def _static_case(self, folder: ScannedFolder, keys: _GroupKeys, file: Path) -> Case | None:
        """Return the extra case in which the static validator checks the source, if the group has one."""
        if keys.static_validation_score is None:
            if keys.static_validator_args is not None:
                raise bad_key(file, "static_validator_args", f"needs `{_STATIC_SCORE_KEY}`")
            return None
        if not self.static_validator:
            raise bad_key(file, _STATIC_SCORE_KEY, "needs a program in static_validator/")
        return Case(
            name=f"{folder.name}/{_STATIC_CASE_NAME}",
            input=Path(os.devnull),
            answer=Path(os.devnull),
            validators=(self.static_validator,),
            validator_args=keys.static_validator_args or (),
            is_static=True,
        )

    def _read_known_outputs(
        self, folder: ScannedFolder, inherited: _InheritedArguments, is_valid: bool
    ) -> list[KnownOutput]:
        keys, file = self._read_group_keys(folder)
        arguments = inherited.overridden_by(keys, file)
        known_outputs = []
        for item in folder.items:
            if isinstance(item, ScannedFolder):
                known_outputs += self._read_known_outputs(item, arguments, is_valid)
            elif item.with_suffix(".out").is_file():
                case = self._read_case(folder, item, arguments)
                known_outputs.append(KnownOutput(case, item.with_suffix(".out").resolve(), is_valid))
        return known_outputs


def _find_group_file(folder: ScannedFolder) -> Path | None:
    names = [name for name in _GROUP_FILES if name in folder.entry_names]
    if len(names) > 1:
        raise UserError(f"{folder.path} holds both {_GROUP_FILE} and {DRAFT_GROUP_FILE}; keep the first.")
    return folder.path / names[0] if names else None


def _rename_draft_keys(content: dict[str, Any], file: Path) -> None:
    """Change the keys that the drafts of the format had into those of the final version."""
    scoring = convert(content.pop("scoring", {}), dict[str, Any], file, "scoring")
    for key, value in scoring.items():
        content[_FINAL_NAME_OF_DRAFT_KEY.get(key, key)] = value
    for program in ("input_validator", "output_validator"):
        draft_key, final_key = f"{program}_flags", f"{program}_args"
        if draft_key in content:
            content[final_key] = content.pop(draft_key)
        if isinstance(content.get(final_key), str):
            content[final_key] = content[final_key].split()


def _as_unscored_group(group: Group, keys: _GroupKeys, scoring: bool, file: Path) -> Group:
    """Add the rules for a group of a pass-fail problem, or for the sample of a scoring problem."""
    for key in _SCORING_KEYS:
        if getattr(keys, key) is not None:
            raise bad_key(file, key, "is not for the sample" if scoring else "needs `type: scoring`")
    _check_static_score_suits("pass-fail", keys, file)
    grading = Grading(verdict_mode="first_error", score_mode="pass-fail")
    if not scoring:
        return replace(group, grading=grading, stops_at=REJECTIONS)
    no_points = CaseScoring(accept_score=0, validator_score="ignored")
    cases = tuple(replace(case, scoring=no_points) for case in group.cases())
    return replace(group, items=cases, grading=grading, best_score=0.0)


def _as_scored_group(group: Group, keys: _GroupKeys, secret_keys: _GroupKeys, file: Path) -> Group:
    """Add the rules for data/secret, or for a group in it, in a scoring problem."""
    is_secret = group.name == "secret"
    score_mode = _parse_score_mode(keys, "sum" if is_secret else "pass-fail", file)
    max_score = _parse_max_score(keys, _DEFAULT_MAX_SCORE if is_secret else math.inf, file)
    if max_score == math.inf and score_mode == "pass-fail":
        raise bad_key(file, "max_score", "a pass-fail group needs a number here")
    if max_score == math.inf and secret_keys.max_score != "unbounded":
        raise bad_key(file, "max_score", "needs a number, unless that of data/secret is `unbounded`")
    if secret_keys.score_aggregation == "pass-fail" and score_mode != "pass-fail":
        raise bad_key(file, "score_aggregation", "must be pass-fail, as that of data/secret is")
    static_score = _parse_static_score(keys, score_mode, max_score, file)

    case_score = max_score
    if score_mode == "sum":  # The ordinary cases share equally what the static case leaves.
        case_count = sum(not case.is_static for case in group.cases())
        case_score = (max_score - static_score) / max(1, case_count)
    items = []
    for item in group.items:
        if isinstance(item, Case):
            max_case_score = static_score if item.is_static else case_score
            item = replace(item, scoring=_case_scoring(max_case_score, score_mode))
        items.append(item)
    return replace(
        group,
        items=tuple(items),
        # The format defines only the score. Our verdict is AC if a failure leaves other items their points.
        grading=Grading(verdict_mode="first_error", score_mode=score_mode, accept_if_any=score_mode == "sum"),
        stops_at=() if score_mode == "sum" else REJECTIONS,
        requires=tuple(_full_group_name(name) for name in as_list(keys.require_pass)),
        best_score=max_score if math.isfinite(max_score) else None,
        score_range=(0.0, max_score),
        enforces_range=True,
    )


def _as_scored_root(root: Group) -> Group:
    """Add the rules for the root of a scoring problem, whose score is that of data/secret alone."""
    best_scores = {group.name: group.best_score for group in root.walk()}
    grading = replace(root.grading, ignore_sample=True)
    return replace(root, grading=grading, stops_at=(), best_score=best_scores.get("secret", 0.0))


def _check_required_groups(root: Group, data: Path) -> None:
    allowed = {"sample"}  # A group may require the sample even if there is none, since nothing can then fail.
    for group in root.walk():
        not_allowed = set(group.requires) - allowed
        if not_allowed:
            reason = f"{min(not_allowed)} is neither the sample nor an earlier pass-fail group"
            raise bad_key(data / group.name / _GROUP_FILE, "require_pass", reason)
        if group.grading.score_mode == "pass-fail" and group.name != "secret":
            allowed.add(group.name)


def _full_group_name(name: str) -> str:
    """`require_pass` may name a secret group without the leading `secret/`."""
    return name if name == "sample" or "/" in name else f"secret/{name}"


def _case_scoring(max_score: float, score_mode: ScoreMode) -> CaseScoring:
    return CaseScoring(
        accept_score=max_score if math.isfinite(max_score) else None,
        min_score=0,
        max_score=max_score,
        validator_score="forbidden" if score_mode == "pass-fail" else "counts",
        score_with_rejection="forbidden",
    )


def _parse_score_mode(keys: _GroupKeys, default: ScoreMode, file: Path) -> ScoreMode:
    if not keys.score_aggregation:
        return default
    if keys.score_aggregation not in _SCORE_MODES:
        raise bad_key(file, "score_aggregation", f"must be one of {', '.join(_SCORE_MODES)}")
    return _SCORE_MODES[keys.score_aggregation]


def _parse_max_score(keys: _GroupKeys, default: float, file: Path) -> float:
    if keys.max_score is None:
        return default
    if keys.max_score == "unbounded":
        return math.inf
    return _parse_points(keys.max_score, file, "max_score", other_value="unbounded")


def _parse_static_score(keys: _GroupKeys, score_mode: ScoreMode, max_score: float, file: Path) -> float:
    """The most that the group's static case can score, or 0 if the group has none."""
    _check_static_score_suits(score_mode, keys, file)
    if keys.static_validation_score is None:
        return 0
    if keys.static_validation_score == "pass-fail":
        return max_score  # Every case of a pass-fail group has the whole group's score.
    score = _parse_points(keys.static_validation_score, file, _STATIC_SCORE_KEY, other_value="pass-fail")
    if score > max_score:
        raise bad_key(file, _STATIC_SCORE_KEY, "is more than `max_score`")
    return score


def _check_static_score_suits(score_mode: ScoreMode, keys: _GroupKeys, file: Path) -> None:
    if keys.static_validation_score is None:
        return
    if (keys.static_validation_score == "pass-fail") != (score_mode == "pass-fail"):
        raise bad_key(
            file, _STATIC_SCORE_KEY, "must be `pass-fail` where the group is, and a number elsewhere"
        )


def _parse_points(text: str, file: Path, key: str, other_value: str) -> float:
    """Parse a number of points. `other_value` is the word that the key may have in place of a number."""
    with suppress(ValueError):
        points = float(text)
        if 0 <= points < math.inf:
            return points
    raise bad_key(file, key, f"expected a number that is not negative, or `{other_value}`")
