"""Reading a YAML file into a typed value, with errors that name the file and the key."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from gissa.errors import UserError

T = TypeVar("T")
_LARGEST = 1 << 20


def read_yaml(path: Path) -> dict[str, Any]:
    """The file's map. A key with no value counts as absent."""
    if path.stat().st_size > _LARGEST:
        raise UserError(f"{path} is over the limit of {_LARGEST:,} bytes for a settings file.")
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        raise UserError(f"{path}, line {mark.line + 1 if mark else 1}: not YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path}: not YAML in UTF-8: {str(error).splitlines()[0]}.") from None
    if not isinstance(content, dict | None):
        raise UserError(f"{path} must hold lines of the form `key: value`.")
    return {str(key): value for key, value in (content or {}).items() if value is not None}


def convert(content: object, kind: type[T], path: Path, within: str = "") -> T:
    """Check `content`, read from `path` under the key `within`, against a type."""
    try:
        return msgspec.convert(content, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at `$")
        keys = [within, location.strip(".`")]
        if field := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", problem, re.S):
            keys.append(field[2])
            problem = "unknown key" if "unknown" in field[1] else "this key is required"
        problem = problem.replace("Invalid enum value", "cannot be").replace("Expected", "expected")
        raise bad_key(path, ".".join(filter(None, keys)), problem) from None


def bad_key(path: Path, key: str, problem: str) -> UserError:
    return UserError(f"{path}: `{key}`: {problem}.")
