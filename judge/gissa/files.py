"""Reading users' text and writing results: every command does both through here."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BufferedReader
from pathlib import Path

from gissa.errors import UserError

KIB, MIB = 1 << 10, 1 << 20
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_inputs: ContextVar[set[Path]] = ContextVar("inputs")


@contextmanager
def tracking_inputs(known: Iterable[Path] = ()) -> Iterator[None]:
    """Collect the paths that one command or one call of the API reads, so that it replaces none of them."""
    token = _inputs.set(set(known))
    try:
        yield
    finally:
        _inputs.reset(token)


def inputs() -> set[Path]:
    """The paths that have been read within `tracking_inputs`."""
    return _inputs.get(set())


def open_input(path: Path) -> BufferedReader:
    """A user's file, which must exist."""
    if path.is_dir():
        raise UserError(f"{path} is a folder; name a file.")
    if not path.exists():
        raise UserError(f"{path} does not exist; check the name and the folder.")
    inputs().add(path.resolve())
    return path.open("rb")


def check_size(name: str | Path, content: bytes, limit: int) -> None:
    """It must hold something, and be at most `limit` bytes."""
    if not content:
        raise UserError(f"{name} is empty; was it saved?")
    if len(content) > limit:
        raise UserError(f"{name} is over the limit of {limit:,} bytes for this kind of file.")


def read_bytes(path: Path, limit: int) -> bytes:
    with open_input(path) as file:
        content = file.read(limit + 1)
    check_size(path, content, limit)
    return content


def decode(content: bytes, name: str | Path) -> tuple[str, str]:
    """Return the text of a user's file, without a byte order mark, and the name of its encoding."""
    if content.isascii():  # Importing the library would double the time that grading a small file takes.
        return content.decode(), "utf-8"
    from bs4 import UnicodeDammit

    # This follows a byte order mark, or else takes the first encoding in which the whole file is valid.
    # Statistical detectors misread short files, and a misread class is a wrong score.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if decoded.original_encoding not in _ENCODINGS or decoded.contains_replacement_characters:
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8.")
    return decoded.unicode_markup or "", decoded.original_encoding


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), path)[0]


def display_name(path: str | Path) -> str:
    """A file's name as text. Bytes that are not UTF-8 are those of an older Windows or zip tool."""
    return re.sub("[\udc80-\udcff]", lambda byte: os.fsencode(byte[0]).decode("latin-1"), str(path))


def file_digest(path: Path) -> bytes:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds, so `path` is never half written."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a {'folder' if path.is_dir() else 'device or pipe'}; name a file.")
    path = path.resolve()  # write through a symlink, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(4).hex()}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes, private: bool = False) -> None:
    """Write a file atomically. Only its owner can read a `private` one."""
    with atomic_path(path) as temporary:
        temporary.touch(0o600 if private else 0o666)
        temporary.write_bytes(data)


def cache_dir() -> Path:
    """Where downloads, compiled programs and recorded runs are kept. `GISSA_CACHE` moves it."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("GISSA_CACHE") or user_cache_path("gissa"))


def data_dir() -> Path:
    """Where gissa keeps what cannot be made again. Whoever sets `GISSA_CACHE` has it all in that folder."""
    from platformdirs import user_data_path

    return Path(os.environ.get("GISSA_CACHE") or user_data_path("gissa"))
