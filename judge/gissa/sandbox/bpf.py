"""Writing a seccomp filter in classic BPF."""

import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gissa.sandbox.syscalls import ARCHITECTURE, NUMBERS

ALLOW, NOTIFY, ERROR, _KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000  # add an errno to ERROR
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT, _ARGUMENT_BYTES = 0, 4, 16, 8  # in struct seccomp_data
_ALL_BITS = 0xFFFFFFFF
_INSTRUCTION = struct.Struct("HBBI")


class Argument(NamedTuple):
    """The test that the low half of an argument, masked, is among some values."""

    position: int
    values: Sequence[int]
    mask: int = _ALL_BITS


def length(code: bytes) -> int:
    return len(code) // _INSTRUCTION.size


def _op(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return _INSTRUCTION.pack(code, skip_if_true, skip_if_false, value)


def _if_among(values: Sequence[int], body: bytes) -> bytes:
    *others, last = values
    tests = [_op(_IF_EQUAL, value, len(others) - index) for index, value in enumerate(others)]
    return b"".join(tests) + _op(_IF_EQUAL, last, 0, length(body)) + body


def start() -> bytes:
    check = _op(_LOAD, _ARCHITECTURE_AT) + _op(_IF_EQUAL, ARCHITECTURE, 1) + _op(_RETURN, _KILL)
    return check + _op(_LOAD, _NUMBER_AT)


def answer(action: int, *conditions: Argument) -> bytes:
    """End with the action if all the conditions hold, and otherwise go on."""
    code = _op(_RETURN, action)
    for position, values, mask in reversed(conditions):
        load = _op(_LOAD, _ARGUMENTS_AT + _ARGUMENT_BYTES * position)
        code = load + (b"" if mask == _ALL_BITS else _op(_AND, mask)) + _if_among(values, code)
    return code


def rule(calls: Iterable[str], *answers: bytes) -> bytes:
    """For those of the calls that this processor has. The last answer must have no conditions."""
    numbers = [NUMBERS[name] for name in calls if name in NUMBERS]
    return _if_among(numbers, b"".join(answers)) if numbers else b""


def from_number(number: int, action: int) -> bytes:
    return _op(_IF_AT_LEAST, number, 0, 1) + _op(_RETURN, action)
