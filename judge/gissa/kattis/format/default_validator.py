"""The format's default output validator, which checks output for a package that has no validator.

It splits the submission's output and the case's answer at whitespace, and compares them token by token.
`parse_flags` reads the flags that make the comparison stricter or more tolerant, and `find_difference`
compares.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from gissa.files import KIB

_TOKEN = re.compile(rb"\S+")
_TOKEN_OR_SPACE = re.compile(rb"\S+|\s+")
_END_OF_SPACE = re.compile(rb"\s\S")
_TOLERANCES_OF_FLAG = {
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
    "float_tolerance": ("absolute", "relative"),
}
_NO_TOLERANCE = -1
_BLOCK_BYTES = 256 * KIB
_MAX_QUOTED_BYTES = 40


class TokenRules(NamedTuple):
    """When two tokens count as equal. A negative tolerance is the same as none."""

    case_sensitive: bool
    space_sensitive: bool  # True if each run of whitespace is a token too.
    absolute_tolerance: float
    relative_tolerance: float
    reads_hexadecimal: bool  # True if 0x10 is a number.


def parse_flags(flags: Sequence[str], legacy: bool) -> TokenRules:
    """Read the validator's flags, or raise a ValueError that says what is wrong with them.

    The `legacy` validator reads hexadecimal numbers, and lets a later tolerance replace an earlier one.
    """
    tolerances: dict[str, float] = {}
    words = iter(flags)
    for flag in words:
        if flag in _TOLERANCES_OF_FLAG:
            tolerance = _parse_number(next(words, "").encode(), reads_hexadecimal=legacy)
            if tolerance is None:
                raise ValueError(f"`{flag}` must be followed by a number")
            for kind in _TOLERANCES_OF_FLAG[flag]:
                if kind in tolerances and not legacy:
                    raise ValueError(f"`{flag}` sets a tolerance that is set already")
                tolerances[kind] = tolerance
        elif flag not in ("case_sensitive", "space_change_sensitive"):
            raise ValueError(f"the default validator has no flag `{flag}`")
    return TokenRules(
        case_sensitive="case_sensitive" in flags,
        space_sensitive="space_change_sensitive" in flags,
        absolute_tolerance=tolerances.get("absolute", _NO_TOLERANCE),
        relative_tolerance=tolerances.get("relative", _NO_TOLERANCE),
        reads_hexadecimal=legacy,
    )


def find_difference(output: bytes, answer: bytes, rules: TokenRules) -> str | None:
    """Return a message that says where the output first goes wrong, or None if the output is right."""
    if output == answer or (not rules.space_sensitive and output.rstrip() == answer.rstrip()):
        return None
    output_tokens = chain.from_iterable(_split_in_blocks(output, rules))
    answer_tokens = chain.from_iterable(_split_in_blocks(answer, rules))
    for index, (actual, expected) in enumerate(zip_longest(output_tokens, answer_tokens)):
        if actual == expected:
            continue
        if actual is None or expected is None or not _is_close_enough(actual, expected, rules):
            line = _line_of_token(output, index, rules)
            return f"Line {line}: expected {_quote(expected)}, got {_quote(actual)}."
    return None


def _split_in_blocks(text: bytes, rules: TokenRules) -> Iterator[list[bytes]]:
    """Yield the tokens a block at a time, since a list of them all takes many times the text's memory."""
    start = 0
    while start < len(text):
        boundary = _END_OF_SPACE.search(text, start + _BLOCK_BYTES)
        end = boundary.start() + 1 if boundary else len(text)
        if rules.space_sensitive:
            yield _TOKEN_OR_SPACE.findall(text, start, end)
        else:
            yield text[start:end].split()
        start = end


def _is_close_enough(actual: bytes, expected: bytes, rules: TokenRules) -> bool:
    """True if two tokens whose bytes differ still count as equal."""
    has_tolerance = rules.absolute_tolerance >= 0 or rules.relative_tolerance >= 0
    expected_number = _parse_number(expected, rules.reads_hexadecimal) if has_tolerance else None
    if expected_number is None:
        return not rules.case_sensitive and actual.lower() == expected.lower()
    actual_number = _parse_number(actual, rules.reads_hexadecimal)
    if actual_number is None:
        return False
    error = abs(actual_number - expected_number)
    if error <= rules.absolute_tolerance:
        return True
    return rules.relative_tolerance >= 0 and error <= rules.relative_tolerance * abs(expected_number)


def _parse_number(token: bytes, reads_hexadecimal: bool) -> float | None:
    """Read a finite number as C does. Unlike Python, C allows no underscores."""
    try:
        number = float(token)
    except ValueError:
        number = math.nan
        if reads_hexadecimal and b"x" in token.lower():
            with suppress(ValueError, OverflowError):
                number = float.fromhex(token.decode())
    return number if math.isfinite(number) and b"_" not in token else None


def _line_of_token(text: bytes, index: int, rules: TokenRules) -> int:
    """The number of the line that has the token with this index, or of the last line if there is none."""
    pattern = _TOKEN_OR_SPACE if rules.space_sensitive else _TOKEN
    remaining_tokens = islice(pattern.finditer(text), index, None)
    token = next(remaining_tokens, None)
    position = token.start() if token else len(text)
    return text.count(b"\n", 0, position) + 1


def _quote(token: bytes | None) -> str:
    if token is None:
        return "the end of the output"
    text = token[:_MAX_QUOTED_BYTES].decode(errors="replace")
    if len(token) > _MAX_QUOTED_BYTES:
        text += "..."
    return repr(text)
