"""Folders in the cache that are named by what they were made from, and appear whole or not at all."""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from gissa.files import cache_dir

_FORMAT = 1
_KEPT_DAYS = 30
_COSTLY_KEPT_DAYS = 730
_DRAFT = "draft-"
# A build may write its folder's path into what it makes, so a folder of these kinds is never renamed.
_MADE_IN_PLACE = ("programs",)


def _prune(parent: Path, kept_days: int) -> None:
    for folder in parent.iterdir():
        days = 1 if folder.name.startswith(_DRAFT) else kept_days  # a draft that old is of a killed run
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > days * 86_400:
                shutil.rmtree(folder)
    for link in parent.iterdir():
        with suppress(OSError):
            if link.is_symlink() and not link.exists():
                link.unlink()


@cache
def _spare() -> Path:
    """Stands in for a cache that cannot be written, until this process ends."""
    folder = tempfile.mkdtemp(prefix="gissa-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder).resolve()


def _folder_for(kind: str) -> Path:
    parent = cache_dir().resolve() / kind
    with suppress(OSError):
        parent.mkdir(parents=True, exist_ok=True)
    return parent if os.path.isdir(parent) and os.access(parent, os.W_OK) else _spare() / kind


def _make_and_rename(folder: Path, make: Callable[[Path], None]) -> None:
    draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=folder.parent))
    try:
        make(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another gissa made it meanwhile
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _make_and_link(link: Path, make: Callable[[Path], None]) -> None:
    """Fill a new folder, which stays where it is, and point `link` to it once it is complete."""
    folder = Path(tempfile.mkdtemp(prefix=f"{link.name}-", dir=link.parent))
    try:
        make(folder)
        with suppress(FileExistsError):  # Another gissa made it meanwhile.
            link.symlink_to(folder)
    finally:
        if link.resolve() != folder:
            shutil.rmtree(folder, ignore_errors=True)


def cached_folder(kind: str, recipe: object, make: Callable[[Path], None], costly: bool = False) -> Path:
    """The folder for `recipe`, which `make` fills the first time.

    One unused for a month is removed, or for two years if its kind is `costly` to make again.
    """
    parent, in_place = _folder_for(kind), kind in _MADE_IN_PLACE
    # What was made in place is of no use in a cache that has been moved or copied.
    cache_key = (_FORMAT, recipe, str(parent)) if in_place else (_FORMAT, recipe)
    folder = parent / hashlib.sha256(repr(cache_key).encode()).hexdigest()[:32]
    if folder.is_dir():
        os.utime(folder)
    else:
        parent.mkdir(parents=True, exist_ok=True)
        _prune(parent, _COSTLY_KEPT_DAYS if costly else _KEPT_DAYS)
        if in_place:
            _make_and_link(folder, make)
        else:
            _make_and_rename(folder, make)
    return folder.resolve() if in_place else folder
