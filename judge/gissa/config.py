"""Reading a YAML file of settings into a typed value, with errors that name the file and the key."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec
import yaml

from gissa.errors import UserError
from gissa.files import MIB

if TYPE_CHECKING or yaml.__with_libyaml__:
    from yaml import CSafeLoader as _SafeLoader
else:
    from yaml import SafeLoader as _SafeLoader

T = TypeVar("T")

# This limits both the bytes of a file, and the characters of its values once its aliases are written out.
LARGEST_SETTINGS = MIB
_MAX_VALUES = 100_000
_MAX_DEPTH = 32
_MAX_VALUE_CHARACTERS = 50_000

# Text copied from a web page or a document often has no-break spaces, which YAML treats as letters. This
# finds those that stand where YAML needs a space: at either end of a line, or beside its punctuation.
_NO_BREAK_SPACES = re.compile(rb"(?<![^\s:,\-\[{])(?:\xc2\xa0)+|(?:\xc2\xa0)+(?![^\s#\]}])")
_TAB_INDENT = re.compile(rb" *\t\s*[^\s#]")


class _TextLoader(_SafeLoader):
    """Leaves each value as it was typed, so that `010`, `1.10` and `no` do not become 8, 1.1 and False."""


_TextLoader.yaml_implicit_resolvers = {
    first_character: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
    for first_character, resolvers in _SafeLoader.yaml_implicit_resolvers.items()
}


class _UniqueKeyLoader(_TextLoader):
    """Also refuses a repeated key. YAML forbids that, but PyYAML silently takes the last value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    cause = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=cause, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_settings(path: Path) -> bytes:
    """Return the content of a small file, which may be empty."""
    if not path.is_file():
        raise UserError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    if path.stat().st_size > LARGEST_SETTINGS:
        raise UserError(f"{path} is over the limit of {LARGEST_SETTINGS:,} bytes for a settings file.")
    return path.read_bytes()


def read_yaml(
    path: Path, *, as_text: bool = False, unique_keys: bool = False, data: bytes | None = None
) -> dict[str, Any]:
    """Read a file of `key: value` lines. A key without a value counts as absent.

    With `as_text`, numbers and booleans stay text until `convert` learns which type is wanted. `unique_keys`
    does the same, and also refuses a key that is given twice. If `data` is given, it is read in place of the
    file's content.
    """
    if data is None:
        data = read_settings(path)
    data = _NO_BREAK_SPACES.sub(lambda spaces: b" " * len(spaces[0].decode()), data)
    loader: type[_SafeLoader] = _TextLoader if as_text else _SafeLoader
    if unique_keys:
        loader = _UniqueKeyLoader
    try:
        if excess := _find_excess(data):
            raise UserError(f"{path} is too large for a settings file: it holds {excess}.")
        content = yaml.load(data, loader)
    except yaml.MarkedYAMLError as error:
        raise UserError(f"{path}, {_describe_syntax_error(error, data.splitlines())}.") from None
    # PyYAML raises the last three for a value that does not fit its tag, such as `!!int x`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise UserError(f"{path}: not YAML in UTF-8: {str(error).splitlines()[0]}.") from None
    if content is None:
        return {}
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold lines of the form `key: value`.")
    return {str(key): value for key, value in content.items() if value is not None}


class _OpenCollection(NamedTuple):
    """A list or a map that the parser is inside, with the counts from before it began."""

    anchor: str | None
    values_before: int
    characters_before: int


def _find_excess(data: bytes) -> str | None:
    """Say which limit a document would pass with its aliases written out, or return None.

    An alias repeats an earlier value, so a small file can stand for a huge one. We count from the parser's
    events, and so build nothing.
    """
    values = 0
    characters = 0
    size_of_anchor: dict[str | None, tuple[int, int]] = {}  # Its values and its characters.
    open_collections: list[_OpenCollection] = []
    for event in yaml.parse(data, _SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            if any(collection.anchor == event.anchor for collection in open_collections):
                return "an alias inside its own anchor"
            repeated_values, repeated_characters = size_of_anchor.get(event.anchor, (0, 0))
            values += repeated_values
            characters += repeated_characters
        elif isinstance(event, yaml.ScalarEvent):
            if len(event.value) > _MAX_VALUE_CHARACTERS:
                return f"a value of over {_MAX_VALUE_CHARACTERS:,} characters"
            size_of_anchor[event.anchor] = (1, len(event.value))
            values += 1
            characters += len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append(_OpenCollection(event.anchor, values, characters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = open_collections.pop()
            size_of_anchor[anchor] = (values - values_before, characters - characters_before)
        if len(open_collections) > _MAX_DEPTH:
            return f"over {_MAX_DEPTH} levels of nesting"
        if values > _MAX_VALUES or characters > LARGEST_SETTINGS:
            return f"over {_MAX_VALUES:,} values or {LARGEST_SETTINGS:,} characters, counting each alias"
    return None


def _describe_syntax_error(error: yaml.MarkedYAMLError, lines: list[bytes]) -> str:
    """Name the line on which the parser gave up, and the line on which the unfinished part began."""
    marks = [mark for mark in (error.context_mark, error.problem_mark) if mark]
    numbers = [min(mark.line + 1, len(lines)) for mark in marks]
    first, last = min(numbers, default=1), max(numbers, default=1)
    if _TAB_INDENT.match(lines[last - 1]):
        return f"line {last}: it is indented with a tab, which YAML forbids; indent with spaces"
    place = f"line {first}" if first == last else f"lines {first} to {last}"
    return f"{place}: not YAML: {error.problem}"


def convert(content: object, wanted_type: type[T], path: Path, within: str = "") -> T:
    """Convert what was read from `path`, under the key `within`, and name the key that does not fit."""
    try:
        return msgspec.convert(content, wanted_type, strict=False)
    except msgspec.ValidationError as error:
        from difflib import get_close_matches

        # msgspec gives the place only within its message, as in "Expected `int` - at `$.limits.time`".
        cause, _, location = str(error).partition(" - at `$")
        location = location.strip(".`")
        keys = [within, location]
        if field := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", cause, re.S):
            keys.append(field[2])
            cause = "this key is required"
            if "unknown" in field[1]:
                near_keys = get_close_matches(field[2].lower(), _words_allowed_at(location, wanted_type), n=1)
                cause = f"unknown key, perhaps for `{near_keys[0]}`" if near_keys else "unknown key"
        elif cause.startswith("Invalid enum value"):
            cause = cause.replace("Invalid enum value", "cannot be")
            if allowed := _words_allowed_at(location, wanted_type):
                cause += f"; write one of {', '.join(allowed)}"
        cause = cause.replace("Expected", "expected")
        raise bad_key(path, ".".join(key for key in keys if key), cause) from None


def _words_allowed_at(location: str, wanted_type: type) -> list[str]:
    """Return the keys, or the fixed values, that may stand at a place such as `subtasks[0].points`."""
    from msgspec import inspect

    def alternatives(kind: inspect.Type) -> list[inspect.Type]:
        match kind:
            case inspect.UnionType(types=members):
                return [alternative for member in members for alternative in alternatives(member)]
            case inspect.Metadata(type=inner) | inspect.ListType(item_type=inner):
                return alternatives(inner)
        return [kind]

    def fields_of(kinds: list[inspect.Type]) -> dict[str, inspect.Type]:
        structs = [kind for kind in kinds if isinstance(kind, inspect.StructType)]
        return {field.encode_name: field.type for struct in structs for field in struct.fields}

    kinds = alternatives(inspect.type_info(wanted_type))
    for step in filter(None, location.split(".")):
        field_type = fields_of(kinds).get(step.partition("[")[0])
        kinds = alternatives(field_type) if field_type else []
    values = [value for kind in kinds if isinstance(kind, inspect.LiteralType) for value in kind.values]
    return [*fields_of(kinds), *(str(value) for value in values if value is not None)]


def bad_key(path: Path, key: str, cause: str) -> UserError:
    """Make the error for a wrong setting, for the caller to raise."""
    return UserError(f"{path}: `{key}`: {cause}.")
