"""Reading a YAML file into a typed value, with errors that name the file and the key."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import yaml

from gissa.errors import UserError

if TYPE_CHECKING or yaml.__with_libyaml__:
    from yaml import CSafeLoader as _Loader
else:
    from yaml import SafeLoader as _Loader

T = TypeVar("T")
LARGEST_SETTINGS = 1 << 20  # bytes of a file, and characters of its values with each alias written out
_MOST_VALUES, _DEEPEST, _LONGEST_VALUE = 100_000, 32, 50_000
# Text copied from a web page or a document often has no-break spaces, which YAML treats as letters. This
# finds those that stand where YAML needs a space: at either end of a line, or beside its punctuation.
_NO_BREAK_SPACES = re.compile(rb"(?<![^\s:,\-\[{])(?:\xc2\xa0)+|(?:\xc2\xa0)+(?![^\s#\]}])")
_TAB_INDENT = re.compile(rb" *\t\s*[^\s#]")


class _TextLoader(_Loader):
    """Leaves each value as it was typed, so that an argument `010`, `1.10` or `no` stays that."""


_TextLoader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
    for first, resolvers in _Loader.yaml_implicit_resolvers.items()
}


class _UniqueLoader(_TextLoader):
    """PyYAML lets the last of two equal keys win, although YAML forbids them."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_settings(path: Path) -> bytes:
    """The content of a small file, which may be empty."""
    if not path.is_file():
        raise UserError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    if path.stat().st_size > LARGEST_SETTINGS:
        raise UserError(f"{path} is over the limit of {LARGEST_SETTINGS:,} bytes for a settings file.")
    return path.read_bytes()


def _excess(data: bytes) -> str | None:
    """What a document holds too much of, with its aliases written out. Nothing is built to find out."""
    values = characters = 0
    sizes: dict[str | None, tuple[int, int]] = {}  # the values and characters under each anchor
    opened: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in opened):
                return "an alias inside its own anchor"
            more_values, more_characters = sizes.get(event.anchor, (0, 0))
            values, characters = values + more_values, characters + more_characters
        elif isinstance(event, yaml.ScalarEvent):
            if len(event.value) > _LONGEST_VALUE:
                return f"a value of over {_LONGEST_VALUE:,} characters"
            sizes[event.anchor] = 1, len(event.value)
            values, characters = values + 1, characters + len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            sizes[anchor] = values - values_before, characters - characters_before
        if len(opened) > _DEEPEST:
            return f"over {_DEEPEST} levels of nesting"
        if values > _MOST_VALUES or characters > LARGEST_SETTINGS:
            return f"over {_MOST_VALUES:,} values or {LARGEST_SETTINGS:,} characters, counting each alias"
    return None


def _describe_syntax_error(error: yaml.MarkedYAMLError, lines: list[bytes]) -> str:
    """Name the line on which the parser gave up, and the line on which the unfinished part began."""
    marks = [mark for mark in (error.context_mark, error.problem_mark) if mark]
    numbers = sorted({min(mark.line + 1, len(lines)) for mark in marks}) or [1]
    first, last = numbers[0], numbers[-1]
    if _TAB_INDENT.match(lines[last - 1]):
        return f"line {last}: it is indented with a tab, which YAML forbids; indent with spaces"
    place = f"line {first}" if first == last else f"lines {first} to {last}"
    return f"{place}: not YAML: {error.problem}"


def read_yaml(
    path: Path, *, as_text: bool = False, unique_keys: bool = False, data: bytes | None = None
) -> dict[str, Any]:
    """The file's map. A key with no value counts as absent.

    With `as_text`, numbers and booleans are left to `convert`. `unique_keys` does the same, and refuses a key
    that is given twice. `data` stands in for the file's content.
    """
    data = read_settings(path) if data is None else data
    data = _NO_BREAK_SPACES.sub(lambda spaces: b" " * len(spaces[0].decode()), data)
    try:
        if excess := _excess(data):
            raise UserError(f"{path} is too large for a settings file: it holds {excess}.")
        content = yaml.load(data, _UniqueLoader if unique_keys else _TextLoader if as_text else _Loader)
    except yaml.MarkedYAMLError as error:
        raise UserError(f"{path}, {_describe_syntax_error(error, data.splitlines())}.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # the last: a tag that lies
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
