"""problem.yaml and the validators of a legacy package."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from gissa.config import bad_key, convert
from gissa.kattis.format.folders import program_of, programs_in
from gissa.kattis.format.legacy.data import Inherited, read_data
from gissa.kattis.format.metadata import Descriptive, Metadata, PackageLimits
from gissa.kattis.format.reading import Reading
from gissa.submission import visible_entries

VERSIONS = ("legacy", "legacy-icpc")
_MODES = ("score", "interactive", "multi-pass")
_ON_REJECT = {"first_error": "break", "grade": "continue", "worst_error": None, None: None}


class _Grading(Struct, frozen=True, forbid_unknown_fields=True):
    objective: Literal["max", "min"] = "max"
    show_test_data_groups: Any = None
    # Older packages set these here, for every group.
    accept_score: float | None = None
    reject_score: float | None = None
    range: str | None = None
    on_reject: Literal["first_error", "worst_error", "grade"] | None = None


class _Problem(Descriptive, frozen=True, kw_only=True):
    type: Literal["pass-fail", "scoring"] = "pass-fail"
    limits: PackageLimits = PackageLimits()
    validation: str = "default"
    validator_flags: str = ""
    grading: _Grading = _Grading()


def _overrides(grading: _Grading) -> dict[str, str]:
    keys = {
        "accept_score": grading.accept_score,
        "reject_score": grading.reject_score,
        "range": grading.range,
        "on_reject": _ON_REJECT[grading.on_reject],
    }
    return {key: str(value) for key, value in keys.items() if value is not None}


def _validators(folder: Path) -> dict[str, Path]:
    """By name. A lone source file comes with what lies beside it, such as a header."""
    programs = programs_in(folder)
    if len(programs) == 1:
        return {programs[0].name: program_of(folder) or programs[0]}
    return {program.name: program for program in programs}


def read(content: dict[str, Any], file: Path) -> Reading:
    problem = convert(content, _Problem, file)
    kind, *modes = problem.validation.split() or [""]
    if unknown := set(modes) - set(_MODES):
        raise bad_key(file, "validation", f"`{min(unknown)}` is not one of {', '.join(_MODES)}")
    if kind != "custom" and (kind != "default" or modes):
        raise bad_key(file, "validation", f"must be `default`, or `custom` and any of {', '.join(_MODES)}")
    if "score" in modes and problem.type != "scoring":
        raise bad_key(file, "validation", "`score` needs `type: scoring`")
    metadata = Metadata(
        limits=problem.limits,
        scoring=problem.type == "scoring",
        interactive="interactive" in modes,
        multi_pass="multi-pass" in modes,
        maximising=problem.grading.objective == "max",
    )

    root, notes = file.parent, []
    validators = _validators(root.resolve() / "output_validators") if kind == "custom" else {}
    if kind == "custom" and not validators:
        raise bad_key(file, "validation", "needs a program in output_validators/")
    for unused in ("output_validator", "static_validator", *(() if validators else ["output_validators"])):
        if visible_entries(root / unused):
            notes.append(f"{unused}/ is not used, by `validation` and the format version in problem.yaml.")
    flags = tuple(problem.validator_flags.split())
    inherited = Inherited(validators, "score" in modes, flags, _overrides(problem.grading))
    data, grader = read_data(root, metadata, inherited, notes)
    if metadata.interactive and any(len(case.validators) > 1 for case in data.cases()):
        raise bad_key(file, "validation", "an interactive problem takes one program in output_validators/")
    return Reading(metadata=metadata, data=data, grader=grader, notes=tuple(notes))
