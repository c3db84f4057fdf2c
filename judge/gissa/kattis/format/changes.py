"""Telling whether files have changed: quickly by their status, or for good by their content."""

import hashlib
import os
from functools import cache
from pathlib import Path

import msgspec

from gissa.errors import UserError
from gissa.files import file_digest
from gissa.kattis.format.folders import MOST_ENTRIES, check_size
from gissa.submission import visible_entries


def stamp(path: Path | str) -> tuple[int, ...]:
    """Of what a link points to. The change time moves even when a copy keeps the modification time."""
    status = os.stat(path) if os.path.exists(path) else os.lstat(path)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def folder_stamp(root: Path) -> str:
    """Changes when any file does, behind links too."""
    digest, count = hashlib.sha256(), 0
    visited: set[str] = set()
    for parent, folders, files in os.walk(root, followlinks=True):
        real = os.path.realpath(parent)
        digest.update(ascii((parent, real)).encode())
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name != "__pycache__" and not name.startswith("."))
        if (count := count + len(folders) + len(files)) > MOST_ENTRIES:
            raise UserError(f"{root} holds over {MOST_ENTRIES:,} files, counting those behind links.")
        digest.update(ascii([(name, stamp(os.path.join(parent, name))) for name in sorted(files)]).encode())
    return digest.hexdigest()


def content_digest(value: object) -> str:
    """Of a value in which each path counts by what it holds, not by where it is."""

    @cache
    def of_path(path: Path) -> object:
        if path.is_dir():
            check_size(path)
            return [(os.fsencode(entry.name), of_path(entry)) for entry in visible_entries(path)]
        return file_digest(path) if path.is_file() else None

    return hashlib.sha256(msgspec.msgpack.encode(value, enc_hook=of_path)).hexdigest()
