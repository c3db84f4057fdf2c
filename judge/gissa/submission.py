"""A submission's content: one file or a folder, read once."""

import os
import re
from pathlib import Path

from msgspec import Struct

from gissa.errors import UserError
from gissa.files import read_bytes

_MOST_BYTES = 256 << 20
_MOST_FILES = 1000
_IGNORED = re.compile(r"[.-]|__pycache__$")


class Submission(Struct, frozen=True):
    path: Path
    files: dict[str, bytes]  # by path within the program
    notes: tuple[str, ...] = ()  # on how it was read, for the report

    @property
    def size(self) -> int:
        """What counts towards a size limit."""
        from gissa.programs.notebooks import counted_size

        return sum(counted_size(name, content) for name, content in self.files.items())


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, in order, without what Kattis's format ignores. A missing folder holds nothing."""
    return (
        sorted(path for path in folder.iterdir() if not _IGNORED.match(path.name)) if folder.is_dir() else []
    )


def list_files(path: Path) -> dict[str, Path]:
    """The files of a program, by their path within it."""
    if not path.is_dir():
        return {path.name: path}
    files, pending, seen = {}, visible_entries(path), 0
    while pending:
        entry, seen = pending.pop(), seen + 1
        if seen > _MOST_FILES:
            raise UserError(f"{path} is a folder of over {_MOST_FILES:,} files; name one program.")
        if entry.is_file():
            files[entry.relative_to(path).as_posix()] = entry
        pending += visible_entries(entry)
    return files


def read_submission(path: Path) -> Submission:
    files = list_files(path)
    if path.exists() and sum(map(os.path.getsize, files.values())) > _MOST_BYTES:
        raise UserError(f"{path} is over the limit of {_MOST_BYTES:,} bytes; name one program.")
    if not path.is_dir():
        return Submission(path, {path.name: read_bytes(path, _MOST_BYTES)})
    return Submission(path, {name: file.read_bytes() for name, file in files.items()})
