"""The few Linux calls that the standard library lacks."""

import ctypes
import os
from collections.abc import Callable

_libc = ctypes.CDLL(None, use_errno=True)
_STATFS_LONGS = 32  # more than `struct statfs` takes on any processor


def call(function: str, *arguments: int | bytes | None) -> int:
    """Call a C function, passing integers at full width, and raise OSError if it fails."""
    widened = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def typed_syscall(*kinds: type[int] | type[bytes]) -> Callable[..., int]:
    """syscall(2), for a number and arguments of these kinds. Quicker than `call`, and raises nothing."""
    parameters = (ctypes.c_long if kind is int else ctypes.c_char_p for kind in kinds)
    return ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_long, *parameters)(("syscall", _libc))


def file_system_type(fd: int) -> int:
    """The magic number of the file system that holds an open file: the first field of `struct statfs`."""
    statfs = (ctypes.c_long * _STATFS_LONGS)()
    _libc.fstatfs(fd, statfs)
    return int(statfs[0])


def prctl(option: int, first: int, second: bytes | None = None) -> None:
    call("prctl", option, first, second, 0, 0)


def address(data: bytes) -> int:
    """Where the bytes lie, for as long as the caller holds them."""
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0
