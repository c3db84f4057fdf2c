"""problem.yaml and the validators of a 2025-09 package."""

import math
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from gissa.config import bad_key, convert, read_yaml
from gissa.kattis.format import legacy
from gissa.kattis.format.folders import program_of, scan_data
from gissa.kattis.format.metadata import (
    NAME,
    Constants,
    Descriptive,
    Metadata,
    PackageLimits,
    Reading,
    expanded,
)
from gissa.kattis.format.testdata import KnownOutput
from gissa.kattis.format.v2025_data import DataReader, as_list
from gissa.submission import visible_entries

FINAL = "2025-09"
VERSIONS = (FINAL, "2025-09-draft", "2023-07-draft", "2023-07")
_TYPES = ("pass-fail", "scoring", "multi-pass", "interactive", "submit-answer")
_INCOMPATIBLE = (("pass-fail", "scoring"), ("submit-answer", "multi-pass"), ("submit-answer", "interactive"))
_TYPICAL_LIMITS = {"memory": 2048, "compilation_memory": 2048, "validation_memory": 2048}
_KIB_OF_ANSWERS = 64 << 10
Multiplier = Annotated[float, Meta(ge=1, le=1e6)]


class _Multipliers(Struct, frozen=True, forbid_unknown_fields=True):
    ac_to_time_limit: Multiplier = 2
    time_limit_to_tle: Multiplier = 1.5


class _Problem(Descriptive, frozen=True, kw_only=True):
    type: str | list[str] = "pass-fail"
    limits: dict[str, Any] = field(default_factory=dict)
    languages: str | list[str] = "all"
    allow_file_writing: bool | None = None
    constants: Any = None  # read apart, as they were typed
    # Judging reads none of these.
    version: Any = None
    credits: Any = None
    embargo_until: Any = None


def _types(problem: _Problem, file: Path) -> set[str]:
    types = set(as_list(problem.type))
    if unknown := types - set(_TYPES):
        raise bad_key(file, "type", f"`{min(unknown)}` is not one of {', '.join(_TYPES)}")
    for pair in _INCOMPATIBLE:
        if types.issuperset(pair):
            raise bad_key(file, "type", f"cannot be both {' and '.join(pair)}")
    return types


def _limits(problem: _Problem, submit_answer: bool, file: Path) -> PackageLimits:
    given = {key: value for key, value in problem.limits.items() if value is not None}
    multipliers = convert(given.pop("time_multipliers", {}), _Multipliers, file, "limits.time_multipliers")
    defaults = _TYPICAL_LIMITS | {
        "time_multiplier": multipliers.ac_to_time_limit,
        "time_safety_margin": multipliers.time_limit_to_tle,
    }
    if submit_answer:
        defaults["code"] = _KIB_OF_ANSWERS
    return convert(defaults | given, PackageLimits, file, "limits")


def _constants(file: Path) -> dict[str, str]:
    content, constants = read_yaml(file, as_text=True).get("constants", {}), {}
    for name, given in convert(content, dict[str, str | dict[str, str]], file, "constants").items():
        variants = {"value": given} if isinstance(given, str) else given
        if not NAME.fullmatch(name):
            raise bad_key(file, f"constants.{name}", "a name is letters, digits and _, with no digit first")
        if "value" not in variants:
            raise bad_key(file, f"constants.{name}.value", "this key is required")
        constants[name] = variants["value"]
        constants |= {f"{name}.{variant}": value for variant, value in variants.items()}
    return constants


def _has_legacy_groups(root: Path) -> bool:
    """problemtools and Kattis score a draft package by the legacy testdata.yaml."""
    folders = scan_data(root / "data", "", []).walk()
    files = (folder.path / legacy.SETTINGS for folder in folders if legacy.SETTINGS in folder.files)
    return any(key in legacy.GRADING_KEYS for file in files for key in read_yaml(file))


def _metadata(problem: _Problem, file: Path) -> Metadata:
    types = _types(problem, file)
    languages = tuple(as_list(problem.languages))
    return Metadata(
        limits=_limits(problem, "submit-answer" in types, file),
        scoring="scoring" in types,
        interactive="interactive" in types,
        multi_pass="multi-pass" in types,
        submit_answer="submit-answer" in types,
        languages=None if "all" in languages else languages,
        may_write_files=problem.allow_file_writing,
        output_limit_covers_all=True,
        validator_sees_submission=True,
        validator_ends_input=problem.problem_format_version == FINAL,
    )


def _validators(metadata: Metadata, constants: Constants, file: Path) -> tuple[Path | None, Path | None]:
    """The output validator and the static one."""

    def program(folder: str) -> Path | None:
        found = program_of(file.parent.resolve() / folder)
        return found and expanded(constants, found)

    output = program("output_validator") or program("output_validators")  # its name in early drafts
    static = program("static_validator")
    if not output and (metadata.interactive or metadata.multi_pass):
        raise bad_key(file, "type", "needs a program in output_validator/")
    if static and metadata.submit_answer:
        raise bad_key(file, "type", "a submit-answer problem has no source for static_validator/ to validate")
    return output, static


def read(content: dict[str, Any], file: Path) -> Reading:
    version, root = content["problem_format_version"], file.parent
    if misplaced := {"validation", "validator_flags", "grading"} & set(content):
        raise bad_key(file, min(misplaced), f"belongs to the legacy format, not to {version}")
    metadata, constants = _metadata(convert(content, _Problem, file), file), _constants(file)
    validator, static_validator = _validators(metadata, constants, file)
    notes, limits = [], metadata.limits
    steps = (limits.time_limit or 0) / limits.time_resolution
    if version == FINAL and not math.isclose(steps, round(steps)):
        notes.append(
            "The format wants `time_limit` to be a multiple of `time_resolution`; it is used as it is."
        )

    known_outputs: list[KnownOutput] = []
    if version != FINAL and _has_legacy_groups(root):
        inherited = legacy.Inherited({validator.name: validator} if validator else {}, metadata.scoring)
        data, grader = legacy.read_data(root, metadata, inherited, notes)
        by_case = False
    else:
        reader = DataReader(root / "data", metadata.scoring, validator, static_validator, constants, notes)
        (data, known_outputs), grader = reader.read(), None
        by_case = version == FINAL or metadata.scoring or (root / "submissions/submissions.yaml").exists()
    if not grader and visible_entries(root / "graders"):
        notes.append("graders/ is not used: this format scores a group by its `score_aggregation`.")
    if static_validator and not any(case.static for case in data.cases()):
        notes.append("static_validator/ is not used, since no group has a `static_validation_score`.")
    return Reading(
        metadata=metadata,
        data=data,
        grader=grader,
        constants=constants,
        known_outputs=() if metadata.interactive or metadata.multi_pass else tuple(known_outputs),
        expects_by_case=by_case,
        notes=tuple(notes),
    )
