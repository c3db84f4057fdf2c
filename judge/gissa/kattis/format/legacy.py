"""The reader of the legacy format, which a package has if it names no version.

In this format every folder under data/ is a test data group. A group takes its settings from its
testdata.yaml, and inherits the keys that it lacks from the group above. Its verdict and score come from a
grader: either the default one, which `grader_flags` configures, or the package's program in graders/.

`read_legacy_package` reads problem.yaml, and `LegacyDataReader` reads data/.
"""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from gissa.config import bad_key, convert, read_yaml
from gissa.files import display_name
from gissa.kattis.format.default_validator import TokenRules, parse_flags
from gissa.kattis.format.folders import (
    ScannedFolder,
    add_note,
    find_single_program,
    list_programs,
    scan_test_data,
)
from gissa.kattis.format.package import DescriptiveKeys, Package, PackageLimits, PackageMetadata
from gissa.kattis.format.testdata import REJECTIONS, Case, CaseScoring, Grading, Group, ScoreMode, VerdictMode
from gissa.submission import visible_entries

_GROUP_FILE = "testdata.yaml"
_VALIDATION_MODES = ("score", "interactive", "multi-pass")
# The values of `on_reject` in problem.yaml, as testdata.yaml spells them. `worst_error` sets nothing.
_ON_REJECT_OF_GROUPS = {"first_error": "break", "grade": "continue"}
_VERDICT_MODE_OF_FLAG: dict[str, VerdictMode] = {
    "worst_error": "worst_error",
    "no_errors": "worst_error",  # Older packages use this name.
    "first_error": "first_error",
    "always_accept": "always_accept",
}
_SCORE_MODE_OF_FLAG: dict[str, ScoreMode] = {"sum": "sum", "avg": "avg", "min": "min", "max": "max"}
_GRADER_FLAGS = {*_VERDICT_MODE_OF_FLAG, *_SCORE_MODE_OF_FLAG, "ignore_sample", "accept_if_any_accepted"}


class _LegacyGradingKeys(Struct, frozen=True, forbid_unknown_fields=True):
    """The map under `grading` in problem.yaml."""

    objective: Literal["max", "min"] = "max"
    show_test_data_groups: Any = None
    # Older packages set these here, for every group.
    accept_score: float | None = None
    reject_score: float | None = None
    range: str | None = None
    on_reject: Literal["first_error", "worst_error", "grade"] | None = None

    def as_group_keys(self) -> dict[str, str]:
        """The keys that are set for every group, as testdata.yaml would have them."""
        keys = {
            "accept_score": self.accept_score,
            "reject_score": self.reject_score,
            "range": self.range,
            "on_reject": _ON_REJECT_OF_GROUPS.get(self.on_reject or ""),
        }
        return {key: str(value) for key, value in keys.items() if value is not None}


class _LegacyProblemKeys(DescriptiveKeys, frozen=True, kw_only=True):
    """The content of problem.yaml."""

    type: Literal["pass-fail", "scoring"] = "pass-fail"
    limits: PackageLimits = PackageLimits()
    validation: str = "default"
    validator_flags: str = ""
    grading: _LegacyGradingKeys = _LegacyGradingKeys()


class _NamedValidatorFlags(Struct, frozen=True, forbid_unknown_fields=True):
    """The form of `output_validator_flags` that also picks one of the package's validators."""

    name: str
    flags: str = ""


class _LegacyGroupKeys(Struct, frozen=True, forbid_unknown_fields=True):
    """The content of testdata.yaml."""

    on_reject: Literal["break", "continue"] = "break"
    grading: Literal["default", "custom"] = "default"
    grader_flags: str = ""
    input_validator_flags: Any = None
    output_validator_flags: str | _NamedValidatorFlags = ""
    accept_score: str = "1"
    reject_score: str = "0"
    range: str = "-inf +inf"


def read_legacy_package(content: dict[str, Any], file: Path) -> Package:
    """Read the package whose problem.yaml is `file`, and has this content."""
    folder = file.parent
    keys = convert(content, _LegacyProblemKeys, file)
    validation = _parse_validation(keys, file)
    metadata = PackageMetadata(
        limits=keys.limits,
        scoring=keys.type == "scoring",
        interactive="interactive" in validation,
        multi_pass="multi-pass" in validation,
        maximising=keys.grading.objective == "max",
    )
    validators = _find_validators(file) if "custom" in validation else {}
    unused_folders = ["output_validator", "static_validator"]
    if not validators:
        unused_folders.append("output_validators")
    notes = [
        f"{name}/ is not used, by `validation` and the format version in problem.yaml."
        for name in unused_folders
        if visible_entries(folder / name)
    ]
    reader = LegacyDataReader(
        folder=folder,
        metadata=metadata,
        validators=validators,
        validator_writes_scores="score" in validation,
        validator_flags=tuple(keys.validator_flags.split()),
        overriding_keys=keys.grading.as_group_keys(),
    )
    data = reader.read_groups(notes)
    if metadata.interactive and any(len(case.validators) > 1 for case in data.cases()):
        raise bad_key(file, "validation", "an interactive problem takes one program in output_validators/")
    grader = reader.find_grader(data)
    return Package(path=folder.resolve(), metadata=metadata, data=data, grader=grader, notes=tuple(notes))


def _parse_validation(keys: _LegacyProblemKeys, file: Path) -> list[str]:
    """Check the key `validation`, and return its words, such as `custom` and `interactive`."""
    words = keys.validation.split()
    known_modes = ", ".join(_VALIDATION_MODES)
    unknown = set(words[1:]) - set(_VALIDATION_MODES)
    if unknown:
        raise bad_key(file, "validation", f"`{min(unknown)}` is not one of {known_modes}")
    is_custom = bool(words) and words[0] == "custom"
    if not is_custom and words != ["default"]:
        raise bad_key(file, "validation", f"must be `default`, or `custom` and any of {known_modes}")
    if "score" in words and keys.type != "scoring":
        raise bad_key(file, "validation", "`score` needs `type: scoring`")
    return words


def _find_validators(problem_file: Path) -> dict[str, Path]:
    """Find the output validators, by name."""
    folder = problem_file.parent.resolve() / "output_validators"
    programs = list_programs(folder)
    if not programs:
        raise bad_key(problem_file, "validation", "needs a program in output_validators/")
    if len(programs) == 1:  # A lone source file comes with what lies beside it, such as a header.
        return {programs[0].name: find_single_program(folder) or programs[0]}
    return {program.name: program for program in programs}


class LegacyDataReader(Struct, frozen=True, kw_only=True):
    """Reads the groups under data/. Its fields are what problem.yaml says for all of them."""

    folder: Path  # The package's folder.
    metadata: PackageMetadata
    validators: dict[str, Path]  # The output validators, by name. Empty for the default validator.
    validator_writes_scores: bool
    validator_flags: tuple[str, ...] = ()
    overriding_keys: dict[str, str] = {}  # These win over the same keys in any testdata.yaml.

    def read_groups(self, notes: list[str]) -> Group:
        """Return the root group, and add to `notes` what was left out."""
        self._check_problem_keys()
        root = scan_test_data(self.folder / "data", "", notes)
        unread = root.unread_settings([_GROUP_FILE])
        add_note(notes, f"Not read, since this package's groups are set by {_GROUP_FILE}", unread)
        return self._read_group(root, {})

    def find_grader(self, root: Group) -> Path | None:
        """Return the package's grader, if some group uses it."""
        if any(group.grading.grader_args is not None for group in root.walk()):
            return self._list_graders()[0]
        return None

    def _list_graders(self) -> list[Path]:
        return list_programs(self.folder.resolve() / "graders")

    def _check_problem_keys(self) -> None:
        """Check the values from problem.yaml by themselves, so that an error names that file."""
        file = self.folder / "problem.yaml"
        keys = convert(self.overriding_keys, _LegacyGroupKeys, file)
        _parse_range(keys.range, file)
        self._case_scoring(keys, file)
        if not self.validators:
            _parse_token_rules(self.validator_flags, file, "validator_flags")

    def _read_group(self, folder: ScannedFolder, inherited_content: dict[str, Any]) -> Group:
        file = folder.path / _GROUP_FILE
        written_content = read_yaml(file, as_text=True) if _GROUP_FILE in folder.entry_names else {}
        content = inherited_content | written_content | self.overriding_keys
        keys = convert(content, _LegacyGroupKeys, file)
        grading = self._grading(keys, file)
        lowest, highest = _parse_range(keys.range, file)
        scoring = self._case_scoring(keys, file)
        validators = self._validators_of_group(keys, file)
        flags = self._validator_flags_of_group(keys)
        token_rules = None if validators else _parse_token_rules(flags, file, "output_validator_flags")

        items: list[Case | Group] = []
        for item in folder.items:
            if isinstance(item, Path):
                case = Case(
                    name=folder.case_name(item),
                    input=item.resolve(),
                    answer=item.with_suffix(".ans").resolve(),
                    validators=validators,
                    validator_args=flags if validators else (),
                    token_rules=token_rules,
                    scoring=scoring,
                )
                items.append(case)
            else:
                subgroup = self._read_group(item, content)
                if subgroup.items:
                    items.append(subgroup)
        best_score = highest if self.metadata.maximising else lowest
        return Group(
            name=display_name(folder.name),
            items=tuple(items),
            grading=grading,
            stops_at=REJECTIONS if keys.on_reject == "break" else (),
            best_score=best_score if self.metadata.scoring and math.isfinite(best_score) else None,
            score_range=(lowest, highest),
        )

    def _grading(self, keys: _LegacyGroupKeys, file: Path) -> Grading:
        flags = keys.grader_flags.split()
        if keys.grading == "custom":
            count = len(self._list_graders())
            if count != 1:
                raise bad_key(file, "grading", f"needs one program in graders/, which holds {count}")
            return Grading(grader_args=tuple(flags))
        try:
            return parse_grader_flags(flags)
        except ValueError as error:
            raise bad_key(file, "grader_flags", str(error)) from None

    def _case_scoring(self, keys: _LegacyGroupKeys, file: Path) -> CaseScoring:
        return CaseScoring(
            accept_score=_parse_score(keys.accept_score, file, "accept_score"),
            reject_score=_parse_score(keys.reject_score, file, "reject_score"),
            validator_score="counts" if self.validator_writes_scores else "forbidden",
        )

    def _validators_of_group(self, keys: _LegacyGroupKeys, file: Path) -> tuple[Path, ...]:
        """All the package's output validators, unless the group picks one by name."""
        setting = keys.output_validator_flags
        if isinstance(setting, str) or not self.validators:
            return tuple(self.validators.values())
        picked = [path for name, path in self.validators.items() if setting.name in (name, Path(name).stem)]
        if not picked:
            raise bad_key(file, "output_validator_flags.name", f"there is no validator {setting.name}")
        return tuple(picked)

    def _validator_flags_of_group(self, keys: _LegacyGroupKeys) -> tuple[str, ...]:
        setting = keys.output_validator_flags
        group_flags = setting if isinstance(setting, str) else setting.flags
        return (*self.validator_flags, *group_flags.split())


def parse_grader_flags(flags: list[str]) -> Grading:
    """Read the flags of the default grader. If two flags conflict, the later one counts."""
    unknown = set(flags) - _GRADER_FLAGS
    if unknown:
        raise ValueError(f"the default grader has no flag `{min(unknown)}`")
    verdict_mode: VerdictMode = "worst_error"
    score_mode: ScoreMode = "sum"
    for flag in flags:
        verdict_mode = _VERDICT_MODE_OF_FLAG.get(flag, verdict_mode)
        score_mode = _SCORE_MODE_OF_FLAG.get(flag, score_mode)
    return Grading(
        verdict_mode=verdict_mode,
        score_mode=score_mode,
        accept_if_any="accept_if_any_accepted" in flags,
        ignore_sample="ignore_sample" in flags,
    )


def _parse_token_rules(flags: tuple[str, ...], file: Path, key: str) -> TokenRules:
    try:
        return parse_flags(flags, legacy=True)
    except ValueError as error:
        raise bad_key(file, key, str(error)) from None


def _parse_range(text: str, file: Path) -> tuple[float, float]:
    with suppress(ValueError):
        lowest, highest = map(float, text.split())
        if lowest <= highest:
            return lowest, highest
    raise bad_key(file, "range", f"expected two numbers, the lower first, got {text!r}")


def _parse_score(text: str, file: Path, key: str) -> float:
    with suppress(ValueError):
        score = float(text)
        if math.isfinite(score):
            return score
    raise bad_key(file, key, "expected a finite number")
