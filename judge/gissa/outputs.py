"""The two rules for files that a user asks for: none replaces an input, and none the user's own work.

Each written file is remembered in the cache by a digest of its path and content. A file that the user has
edited since counts as theirs, which a marker inside the file could not tell.
"""

import os
from contextlib import suppress
from pathlib import Path

from gissa.errors import UserError
from gissa.files import cache_dir, file_digest, inputs, write_bytes


def protect(*values: object) -> None:
    """Count as inputs those of the values, or of their items, that are paths. A text is only a name."""
    for value in values:
        if isinstance(value, list | tuple):
            protect(*value)
        elif isinstance(value, Path) and os.path.exists(os.path.expanduser(value)):
            inputs().add(value.expanduser().resolve())


def _receipt(path: Path) -> Path:
    import hashlib

    return cache_dir() / "written" / hashlib.sha256(bytes(path.resolve())).hexdigest()


def _is_input(path: Path) -> bool:
    """Under any name: through a link, or in another letter case.

    In a folder that is read, such as a problem's, every file is an input but those that gissa put there.
    """
    places = [path] if _receipt(path).exists() else [path, *path.resolve().parents, *path.absolute().parents]
    return any(os.path.exists(read) and place.samefile(read) for read in inputs() for place in places)


def check_writable(path: Path, force: bool) -> None:
    """Refuse a path that holds an input or the user's own work. Call it before slow work, to fail early."""
    if path.is_dir():
        raise UserError(f"{path} is a folder; name a file.")
    if not path.exists():
        return
    if _is_input(path):
        raise UserError(f"{path} is an input of this command, so it is never replaced; name another file.")
    receipt = _receipt(path)
    if not force and not (path.is_file() and receipt.exists() and receipt.read_bytes() == file_digest(path)):
        raise UserError(f"{path} exists and is not as gissa wrote it; choose another name, or pass --force.")


def write_output(path: Path, data: bytes, force: bool) -> None:
    """Write a file that the user asked for, atomically."""
    check_writable(path, force)
    write_checked(path, data)


def write_checked(path: Path, data: bytes, private: bool = False) -> None:
    """The same, for a caller that has made sure that the file may be replaced."""
    write_bytes(path, data, private)
    with suppress(OSError):  # with no receipt, the file is merely safer than it need be
        write_bytes(_receipt(path), file_digest(path))
