"""Folders in the cache that are named by what they were made from, and appear whole or not at all."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gissa.files import cache_dir

_FORMAT = 1
_KEPT_SECONDS = 30 * 86_400


def _prune(shelf: Path) -> None:
    for folder in shelf.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder)


def stored(kind: str, recipe: object, make: Callable[[Path], None]) -> Path:
    """The folder for `recipe`, which `make` fills the first time. One unused for a month is removed."""
    shelf = cache_dir().resolve() / kind
    folder = shelf / hashlib.sha256(repr((_FORMAT, recipe)).encode()).hexdigest()[:32]
    if folder.is_dir():
        os.utime(folder)
        return folder
    shelf.mkdir(parents=True, exist_ok=True)
    _prune(shelf)
    draft = Path(tempfile.mkdtemp(dir=shelf))
    try:
        make(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another gissa made it meanwhile
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder
