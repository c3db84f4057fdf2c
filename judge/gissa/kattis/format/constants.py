"""Replacing `{{name}}` by a constant of problem.yaml, in a package's programs and settings."""

import re
from collections.abc import Mapping
from pathlib import Path

from gissa.config import LARGEST_SETTINGS
from gissa.errors import UserError
from gissa.storage import cached_folder
from gissa.submission import Submission, read_submission

Constants = Mapping[str, str]  # by `name` and by `name.variant`
NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
_SEQUENCE = re.compile(rb"\{\{([\w.]{1,200})\}\}")


def substitute(constants: Constants, data: bytes, path: Path) -> bytes:
    """A sequence that names no constant stays."""
    growth = 0

    def value(sequence: re.Match[bytes]) -> bytes:
        nonlocal growth
        text = constants.get(sequence[1].decode(), sequence[0].decode()).encode()
        if (growth := growth + len(text) - len(sequence[0])) > LARGEST_SETTINGS:
            raise UserError(
                f"{path} grows by over {LARGEST_SETTINGS:,} bytes when its constants are replaced."
            )
        return text

    return _SEQUENCE.sub(value, data) if constants else data


def substituted(constants: Constants, source: Submission) -> dict[str, bytes]:
    return {name: substitute(constants, data, source.path) for name, data in source.files.items()}


def expanded(constants: Constants, path: Path) -> Path:
    """A file or folder with its constants replaced: a copy in the cache, or itself if it has none."""
    if not constants or not path.exists():
        return path
    source = read_submission(path)
    files = substituted(constants, source)
    if files == source.files:
        return path

    def make(folder: Path) -> None:
        for name, data in files.items():
            file = folder / path.name / name if path.is_dir() else folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)

    return cached_folder("expanded", (path.name, path.is_dir(), sorted(files.items())), make) / path.name
