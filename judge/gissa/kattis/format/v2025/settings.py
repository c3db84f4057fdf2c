"""test_group.yaml, and the YAML file of a case."""

import math
from pathlib import Path
from typing import Any

from msgspec import Struct

from gissa.config import bad_key, convert, read_settings, read_yaml
from gissa.errors import UserError
from gissa.kattis.format.constants import Constants, substitute
from gissa.kattis.format.folders import DataFolder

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
