"""The package format's default output validator: a comparison token by token."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import NamedTuple

_SPACE, _TOKEN, _TOKEN_OR_SPACE = re.compile(rb"\s\S"), re.compile(rb"\S+"), re.compile(rb"\S+|\s+")
_TOLERANCES = {
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
    "float_tolerance": ("absolute", "relative"),
}
_BLOCK = 1 << 18


class TokenRules(NamedTuple):
    case_sensitive: bool
    space_sensitive: bool
    absolute: float  # negative for none
    relative: float
    hexadecimal: bool  # whether 0x10 is a number


def _number(token: bytes, hexadecimal: bool) -> float | None:
    """A finite number as C reads it, so with no underscores."""
    try:
        value = float(token)
    except ValueError:
        value = math.nan
        if hexadecimal and b"x" in token.lower():
            with suppress(ValueError, OverflowError):
                value = float.fromhex(token.decode())
    return value if math.isfinite(value) and b"_" not in token else None


def parse_flags(flags: Sequence[str], legacy: bool) -> TokenRules:
    """The legacy validator reads hexadecimal numbers, and lets a later tolerance replace an earlier one."""
    tolerances: dict[str, float] = {}
    words = iter(flags)
    for word in words:
        if word in _TOLERANCES:
            if (value := _number(next(words, "").encode(), legacy)) is None:
                raise ValueError(f"`{word}` must be followed by a number")
            if not legacy and any(kind in tolerances for kind in _TOLERANCES[word]):
                raise ValueError(f"`{word}` sets a tolerance that is set already")
            tolerances |= dict.fromkeys(_TOLERANCES[word], value)
        elif word not in ("case_sensitive", "space_change_sensitive"):
            raise ValueError(f"the default validator has no flag `{word}`")
    absolute, relative = tolerances.get("absolute", -1), tolerances.get("relative", -1)
    return TokenRules(
        "case_sensitive" in flags, "space_change_sensitive" in flags, absolute, relative, legacy
    )


def _blocks(text: bytes, keep_spaces: bool) -> Iterator[list[bytes]]:
    """The tokens a block at a time, since a list of them all would take many times the text's memory."""
    start = 0
    while start < len(text):
        gap = _SPACE.search(text, start + _BLOCK)
        end = gap.start() + 1 if gap else len(text)
        yield _TOKEN_OR_SPACE.findall(text, start, end) if keep_spaces else text[start:end].split()
        start = end


def _matches(got: bytes, expected: bytes, how: TokenRules) -> bool:
    tolerant = how.absolute >= 0 or how.relative >= 0
    if tolerant and (target := _number(expected, how.hexadecimal)) is not None:
        value = _number(got, how.hexadecimal)
        if value is None:
            return False
        error = abs(value - target)
        return error <= how.absolute or (how.relative >= 0 and error <= how.relative * abs(target))
    return not how.case_sensitive and got.lower() == expected.lower()


def _quote(token: bytes | None) -> str:
    if token is None:
        return "the end of the output"
    return repr(token[:40].decode(errors="replace") + ("..." if len(token) > 40 else ""))


def compare(output: bytes, answer: bytes, how: TokenRules) -> str | None:
    """None if the output is right, else where it first goes wrong."""
    if output == answer or (not how.space_sensitive and output.rstrip() == answer.rstrip()):
        return None
    tokens = (chain.from_iterable(_blocks(text, how.space_sensitive)) for text in (output, answer))
    for index, (got, expected) in enumerate(zip_longest(*tokens)):
        if got != expected and (got is None or expected is None or not _matches(got, expected, how)):
            pattern = _TOKEN_OR_SPACE if how.space_sensitive else _TOKEN
            found = next(islice(pattern.finditer(output), index, None), None)
            line = output.count(b"\n", 0, found.start() if found else len(output)) + 1
            return f"Line {line}: expected {_quote(expected)}, got {_quote(got)}."
    return None
