"""problem.yaml and the validators of a legacy package."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, get_args

from msgspec import Struct

from gissa.config import bad_key, convert, read_yaml
from gissa.kattis.format.folders import DataFolder, listed, program_of, programs_in, scan_data
from gissa.kattis.format.metadata import Descriptive, Metadata, PackageLimits, Reading, token_rules
from gissa.kattis.format.testdata import REJECTIONS, Case, Grading, Group, ScoreMode, VerdictMode, Worth
from gissa.submission import visible_entries

SETTINGS = "testdata.yaml"
GRADING_KEYS = ("on_reject", "grading", "grader_flags", "accept_score", "reject_score", "range")
_VERDICT_MODES: dict[str, VerdictMode] = {mode: mode for mode in get_args(VerdictMode)}
_VERDICT_MODES["no_errors"] = "worst_error"  # its name in older packages
_SCORE_MODES: dict[str, ScoreMode] = {mode: mode for mode in get_args(ScoreMode) if mode != "pass-fail"}


class Inherited(Struct, frozen=True):
    """What problem.yaml gives to every group."""

    validators: dict[str, Path]  # by name; none for the default validator
    validator_scores: bool
    validator_flags: tuple[str, ...] = ()
    overrides: dict[str, str] = {}  # of the keys of testdata.yaml


class _NamedFlags(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    flags: str = ""


class _Rules(Struct, frozen=True, forbid_unknown_fields=True):
    on_reject: Literal["break", "continue"] = "break"
    grading: Literal["default", "custom"] = "default"
    grader_flags: str = ""
    input_validator_flags: Any = None
    output_validator_flags: str | _NamedFlags = ""
    accept_score: str = "1"
    reject_score: str = "0"
    range: str = "-inf +inf"


def parse_grader_flags(flags: list[str]) -> Grading:
    """Of conflicting flags the last counts."""
    if unknown := set(flags) - {*_VERDICT_MODES, *_SCORE_MODES, "ignore_sample", "accept_if_any_accepted"}:
        raise ValueError(f"the default grader has no flag `{min(unknown)}`")
    return Grading(
        verdict=[_VERDICT_MODES[flag] for flag in ("worst_error", *flags) if flag in _VERDICT_MODES][-1],
        score=[_SCORE_MODES[flag] for flag in ("sum", *flags) if flag in _SCORE_MODES][-1],
        accept_if_any="accept_if_any_accepted" in flags,
        ignore_sample="ignore_sample" in flags,
    )


def _grading(rules: _Rules, graders: list[Path], file: Path) -> Grading:
    flags = rules.grader_flags.split()
    if rules.grading == "custom":
        if len(graders) != 1:
            raise bad_key(file, "grading", f"needs one program in graders/, which holds {len(graders)}")
        return Grading(grader_args=tuple(flags))
    try:
        return parse_grader_flags(flags)
    except ValueError as error:
        raise bad_key(file, "grader_flags", str(error)) from None


def _range(rules: _Rules, file: Path) -> tuple[float, float]:
    with suppress(ValueError):
        lowest, highest = map(float, rules.range.split())
        if lowest <= highest:
            return lowest, highest
    raise bad_key(file, "range", f"expected two numbers, the lower first, got {rules.range!r}")


def _score(text: str, file: Path, key: str) -> float:
    with suppress(ValueError):
        if math.isfinite(score := float(text)):
            return score
    raise bad_key(file, key, "expected a finite number")


def _worth(rules: _Rules, validator_scores: bool, file: Path) -> Worth:
    return Worth(
        accepted=_score(rules.accept_score, file, "accept_score"),
        rejected=_score(rules.reject_score, file, "reject_score"),
        validator_score="counts" if validator_scores else "forbidden",
    )


def _validation(rules: _Rules, inherited: Inherited, file: Path) -> dict[str, Any]:
    """The fields of a Case that say how its output is checked."""
    given, validators = rules.output_validator_flags, inherited.validators
    flags = (*inherited.validator_flags, *(given if isinstance(given, str) else given.flags).split())
    if not validators:
        return {"token_rules": token_rules(flags, True, file, "output_validator_flags")}
    if isinstance(given, _NamedFlags):
        validators = {
            name: path for name, path in validators.items() if given.name in (name, Path(name).stem)
        }
        if not validators:
            raise bad_key(file, "output_validator_flags.name", f"there is no validator {given.name}")
    return {"validators": tuple(validators.values()), "validator_args": flags}


def read_data(
    package: Path, metadata: Metadata, inherited: Inherited, notes: list[str]
) -> tuple[Group, Path | None]:
    """The tree, and the package's own grader if a group uses it."""
    problem_file = package / "problem.yaml"
    overriding = convert(inherited.overrides, _Rules, problem_file)
    _range(overriding, problem_file)
    _worth(overriding, False, problem_file)
    if not inherited.validators:
        token_rules(inherited.validator_flags, True, problem_file, "validator_flags")
    graders = programs_in(package.resolve() / "graders")

    def read(folder: DataFolder, above: dict[str, Any]) -> Group:
        file = folder.path / SETTINGS
        own = read_yaml(file, as_text=True) if SETTINGS in folder.files else {}
        content = above | own | inherited.overrides
        rules = convert(content, _Rules, file)
        grading, bounds = _grading(rules, graders, file), _range(rules, file)
        worth = _worth(rules, inherited.validator_scores, file)
        validation = _validation(rules, inherited, file)
        items: list[Case | Group] = []
        for item in folder.items:
            if isinstance(item, Path):
                given, answer = item.resolve(), item.with_suffix(".ans").resolve()
                name = folder.name_of(item)
                items.append(Case(name=name, input=given, answer=answer, worth=worth, **validation))
            elif (group := read(item, content)).items:
                items.append(group)
        best = bounds[1] if metadata.maximising else bounds[0]
        return Group(
            name=folder.name,
            items=tuple(items),
            grading=grading,
            stops_at=REJECTIONS if rules.on_reject == "break" else (),
            best=best if metadata.scoring and math.isfinite(best) else None,
            range=bounds,
        )

    folders = scan_data(package / "data", "", notes)
    if unread := folders.unread_settings(lambda folder, name: name == SETTINGS):
        notes.append(f"Not read, since this package's groups are set by {SETTINGS}: {listed(unread)}.")
    root = read(folders, {})
    custom = any(group.grading.grader_args is not None for group in root.walk())
    return root, graders[0] if custom else None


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
