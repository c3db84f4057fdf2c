"""A submission: the content of one file or of a folder, read into memory once."""

import os
import re
from pathlib import Path

from msgspec import Struct

from gissa.errors import UserError
from gissa.files import MIB, read_bytes

# The endings of a table of predictions, and of other files that hold data and not a program.
TABLE_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".zip")
OTHER_DATA_ENDINGS = (".txt", ".json", ".jsonl", ".npy", ".npz", ".parquet", ".png", ".gz")

_MAX_BYTES = 256 * MIB
_MAX_FILES = 1000
# The Kattis format ignores names that start with a dot or a dash.
IGNORED_NAME = re.compile(r"[.-]|__pycache__$")


class Submission(Struct, frozen=True):
    path: Path
    files: dict[str, bytes]  # Each file's content, by its path within the submission.
    notes: tuple[str, ...] = ()  # What the report should say about how the files were read.
    packed_from: tuple[Path, ...] = ()  # The files beside `path` that were packed into it.

    @property
    def input_paths(self) -> list[Path]:
        return [self.path, *self.packed_from]


def visible_entries(folder: Path) -> list[Path]:
    """List a folder in order, without the names that are ignored. A missing folder counts as empty."""
    if not folder.is_dir():
        return []
    return sorted(path for path in folder.iterdir() if not IGNORED_NAME.match(path.name))


def list_files(path: Path) -> dict[str, Path]:
    """Find the files of a program, which is one file or a folder, by their paths within it."""
    if not path.is_dir():
        return {path.name: path}
    files = {}
    pending = visible_entries(path)
    visited = 0
    while pending:
        entry = pending.pop()
        visited += 1
        if visited > _MAX_FILES:
            raise UserError(f"{path} is a folder of over {_MAX_FILES:,} files; name one program.")
        if entry.is_file():
            files[entry.relative_to(path).as_posix()] = entry
        pending += visible_entries(entry)
    return files


def read_submission(path: Path) -> Submission:
    files = list_files(path)
    if path.exists() and sum(os.path.getsize(file) for file in files.values()) > _MAX_BYTES:
        raise UserError(f"{path} is over the limit of {_MAX_BYTES:,} bytes; name one program.")
    if path.is_dir():
        return Submission(path, {name: file.read_bytes() for name, file in files.items()})
    return Submission(path, {path.name: read_bytes(path, _MAX_BYTES)})
