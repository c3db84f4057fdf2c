"""The reader of the 2025-09 format, and of the drafts that became it.

This file reads problem.yaml and finds the validators, and `v2025_data` reads data/. Besides the output
validator, a package of this format may have a static validator, which checks a submission's source code.
"""

import math
import re
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from gissa.config import bad_key, convert, read_yaml
from gissa.files import KIB, MIB
from gissa.kattis.format.folders import find_single_program, scan_test_data
from gissa.kattis.format.package import (
    Constants,
    DescriptiveKeys,
    Package,
    PackageLimits,
    PackageMetadata,
    path_with_constants,
)
from gissa.kattis.format.testdata import KnownOutput
from gissa.kattis.format.v2025_data import DRAFT_GROUP_FILE, DataReader2025, as_list
from gissa.submission import visible_entries

_FINAL_VERSION = "2025-09"
_PROBLEM_TYPES = ("pass-fail", "scoring", "multi-pass", "interactive", "submit-answer")
_INCOMPATIBLE_TYPES = (
    ("pass-fail", "scoring"),
    ("submit-answer", "multi-pass"),
    ("submit-answer", "interactive"),
)
_LEGACY_PROBLEM_KEYS = {"validation", "validator_flags", "grading"}
_LEGACY_GROUP_KEYS = {"on_reject", "grading", "grader_flags", "accept_score", "reject_score", "range"}
_DEFAULT_MEMORY_MIB = 2048
_DEFAULT_ANSWERS_KIB = 64 * MIB // KIB  # A submission of answers needs far more room than source code.
_CONSTANT_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
_Multiplier = Annotated[float, Meta(ge=1, le=1e6)]


class _TimeMultipliers(Struct, frozen=True, forbid_unknown_fields=True):
    """The map under `limits.time_multipliers` in problem.yaml."""

    ac_to_time_limit: _Multiplier = 2
    time_limit_to_tle: _Multiplier = 1.5


class _ProblemKeys2025(DescriptiveKeys, frozen=True, kw_only=True):
    """The content of problem.yaml."""

    type: str | list[str] = "pass-fail"
    limits: dict[str, Any] = field(default_factory=dict)
    languages: str | list[str] = "all"
    allow_file_writing: bool | None = None
    constants: Any = None  # `_read_constants` reads these.
    # These do not affect judging.
    version: Any = None
    credits: Any = None
    embargo_until: Any = None


def read_2025_package(content: dict[str, Any], file: Path) -> Package:
    """Read the package whose problem.yaml is `file`, and has this content."""
    folder = file.parent
    is_final = content["problem_format_version"] == _FINAL_VERSION
    metadata = _parse_metadata(content, file)
    constants = _read_constants(file)
    validator = _find_output_validator(metadata, constants, file)
    static_validator = _find_static_validator(metadata, constants, file)
    notes = []
    if is_final and not _is_time_limit_in_whole_steps(metadata.limits):
        notes.append(
            "The format wants `time_limit` to be a multiple of `time_resolution`; it is used as it is."
        )

    known_outputs: list[KnownOutput] = []
    if not is_final and _has_legacy_groups(folder):
        from gissa.kattis.format.legacy import LegacyDataReader

        legacy_reader = LegacyDataReader(
            folder=folder,
            metadata=metadata,
            validators={validator.name: validator} if validator else {},
            validator_writes_scores=metadata.scoring,
        )
        data = legacy_reader.read_groups(notes)
        grader = legacy_reader.find_grader(data)
        expects_by_case = False
    else:
        reader = DataReader2025(folder / "data", metadata.scoring, validator, static_validator, constants)
        data, known_outputs = reader.read(notes)
        grader = None
        expects_by_case = is_final or metadata.scoring or (folder / "submissions/submissions.yaml").exists()
    if metadata.interactive or metadata.multi_pass:
        known_outputs = []  # Such a validator cannot be tested on a file of output.

    if not grader and visible_entries(folder / "graders"):
        notes.append("graders/ is not used: this format scores a group by its `score_aggregation`.")
    if static_validator and not any(case.is_static for case in data.cases()):
        notes.append("static_validator/ is not used, since no group has a `static_validation_score`.")
    return Package(
        path=folder.resolve(),
        metadata=metadata,
        data=data,
        grader=grader,
        constants=constants,
        known_outputs=tuple(known_outputs),
        expects_by_case=expects_by_case,
        notes=tuple(notes),
    )


def _parse_metadata(content: dict[str, Any], file: Path) -> PackageMetadata:
    version = content["problem_format_version"]
    legacy_keys = _LEGACY_PROBLEM_KEYS.intersection(content)
    if legacy_keys:
        raise bad_key(file, min(legacy_keys), f"belongs to the legacy format, not to {version}")
    keys = convert(content, _ProblemKeys2025, file)
    types = _parse_types(keys, file)
    languages = tuple(as_list(keys.languages))
    return PackageMetadata(
        limits=_parse_limits(keys, "submit-answer" in types, file),
        scoring="scoring" in types,
        interactive="interactive" in types,
        multi_pass="multi-pass" in types,
        submit_answer="submit-answer" in types,
        languages=None if "all" in languages else languages,
        may_write_files=keys.allow_file_writing,
        output_limit_covers_all=True,
        validator_sees_submission=True,
        validator_ends_input=version == _FINAL_VERSION,
    )


def _parse_types(keys: _ProblemKeys2025, file: Path) -> set[str]:
    types = set(as_list(keys.type))
    unknown = types - set(_PROBLEM_TYPES)
    if unknown:
        raise bad_key(file, "type", f"`{min(unknown)}` is not one of {', '.join(_PROBLEM_TYPES)}")
    for first, second in _INCOMPATIBLE_TYPES:
        if first in types and second in types:
            raise bad_key(file, "type", f"cannot be both {first} and {second}")
    return types


def _parse_limits(keys: _ProblemKeys2025, submit_answer: bool, file: Path) -> PackageLimits:
    limits = {key: value for key, value in keys.limits.items() if value is not None}
    written_multipliers = limits.pop("time_multipliers", {})
    multipliers = convert(written_multipliers, _TimeMultipliers, file, "limits.time_multipliers")
    defaults = {
        "memory": _DEFAULT_MEMORY_MIB,
        "compilation_memory": _DEFAULT_MEMORY_MIB,
        "validation_memory": _DEFAULT_MEMORY_MIB,
        "time_multiplier": multipliers.ac_to_time_limit,
        "time_safety_margin": multipliers.time_limit_to_tle,
    }
    if submit_answer:
        defaults["code"] = _DEFAULT_ANSWERS_KIB
    return convert(defaults | limits, PackageLimits, file, "limits")


def _is_time_limit_in_whole_steps(limits: PackageLimits) -> bool:
    if limits.time_limit is None:
        return True
    steps = limits.time_limit / limits.time_resolution
    return math.isclose(steps, round(steps))


def _read_constants(file: Path) -> Constants:
    """Read the constants as text, so that a value such as `1.10` stays as it was typed.

    A constant is one value, or a map of variants in which `value` is the main one.
    """
    content = read_yaml(file, as_text=True).get("constants", {})
    definitions = convert(content, dict[str, str | dict[str, str]], file, "constants")
    constants = {}
    for name, definition in definitions.items():
        if not _CONSTANT_NAME.fullmatch(name):
            raise bad_key(file, f"constants.{name}", "a name is letters, digits and _, with no digit first")
        variants = {"value": definition} if isinstance(definition, str) else definition
        if "value" not in variants:
            raise bad_key(file, f"constants.{name}.value", "this key is required")
        constants[name] = variants["value"]
        for variant, value in variants.items():
            constants[f"{name}.{variant}"] = value
    return constants


def _find_output_validator(metadata: PackageMetadata, constants: Constants, file: Path) -> Path | None:
    folder = file.parent.resolve()
    for name in ("output_validator", "output_validators"):  # Early drafts use the second name.
        program = find_single_program(folder / name)
        if program:
            return path_with_constants(program, constants)
    if metadata.interactive or metadata.multi_pass:
        raise bad_key(file, "type", "needs a program in output_validator/")
    return None


def _find_static_validator(metadata: PackageMetadata, constants: Constants, file: Path) -> Path | None:
    program = find_single_program(file.parent.resolve() / "static_validator")
    if not program:
        return None
    if metadata.submit_answer:
        raise bad_key(file, "type", "a submit-answer problem has no source for static_validator/ to validate")
    return path_with_constants(program, constants)


def _has_legacy_groups(package_folder: Path) -> bool:
    """True if a draft package grades its groups with the legacy keys, which problemtools and Kattis obey."""
    for folder in scan_test_data(package_folder / "data", "", notes=[]).walk():
        if DRAFT_GROUP_FILE in folder.entry_names:
            content = read_yaml(folder.path / DRAFT_GROUP_FILE)
            if _LEGACY_GROUP_KEYS.intersection(content):
                return True
    return False
