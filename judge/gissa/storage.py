"""gissa's own folders: the cache, for what can be made again, and the data folder, for what cannot."""

import atexit
import fcntl
import hashlib
import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from gissa.errors import UserError
from gissa.files import PRIVATE_FOLDER_MODE, atomic_path, cache_dir, data_dir

Fill = Callable[[Path], None]

_CACHE_FORMAT = 1
_NAME_LENGTH = 32  # Hexadecimal digits of the cache key's digest.
_DRAFT_PREFIX = "draft-"
_SECONDS_PER_DAY = 86_400
# How long an unused folder stays in the cache. A draft that is a day old was left by a killed run.
_DAYS_KEPT = 30
_DAYS_KEPT_IF_COSTLY = 730
_DAYS_KEPT_IF_DRAFT = 1


def cached_folder(
    kind: str, cache_key: object, fill: Fill, *, costly: bool = False, in_place: bool = False
) -> Path:
    """Return the cache's folder for `cache_key`, and call `fill` to make its content the first time.

    The folder appears whole or not at all, and its name comes from `repr(cache_key)`. One that is `costly`
    to make again is kept for longer. Pass `in_place` if `fill` may write the folder's own path into the
    files, as a build script may, since such a folder can be neither renamed nor moved.
    """
    parent = _writable_cache_folder(kind)
    full_key = (_CACHE_FORMAT, cache_key, str(parent)) if in_place else (_CACHE_FORMAT, cache_key)
    folder = parent / hashlib.sha256(repr(full_key).encode()).hexdigest()[:_NAME_LENGTH]
    if folder.is_dir():
        os.utime(folder)  # The modification time records when the folder was last used.
    else:
        parent.mkdir(parents=True, exist_ok=True)
        _remove_unused(parent, _DAYS_KEPT_IF_COSTLY if costly else _DAYS_KEPT)
        if in_place:
            _fill_and_link(folder, fill)
        else:
            _fill_and_rename(folder, fill)
    return folder.resolve() if in_place else folder


def _writable_cache_folder(kind: str) -> Path:
    parent = cache_dir().resolve() / kind
    with suppress(OSError):
        parent.mkdir(parents=True, exist_ok=True)
    if os.path.isdir(parent) and os.access(parent, os.W_OK):
        return parent
    return _temporary_cache() / kind


@cache
def _temporary_cache() -> Path:
    """A folder that replaces a read-only cache until this process ends."""
    folder = tempfile.mkdtemp(prefix="gissa-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder).resolve()


def _remove_unused(parent: Path, days_kept: int) -> None:
    for folder in parent.iterdir():
        days = _DAYS_KEPT_IF_DRAFT if folder.name.startswith(_DRAFT_PREFIX) else days_kept
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > days * _SECONDS_PER_DAY:
                shutil.rmtree(folder)
    for link in parent.iterdir():
        with suppress(OSError):
            if link.is_symlink() and not link.exists():
                link.unlink()


def _fill_and_rename(folder: Path, fill: Fill) -> None:
    draft = Path(tempfile.mkdtemp(prefix=_DRAFT_PREFIX, dir=folder.parent))
    try:
        fill(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # If it exists, another gissa process made it meanwhile, which is fine.
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _fill_and_link(link: Path, fill: Fill) -> None:
    """Fill a new folder, which stays where it is, and point `link` to it once it is complete."""
    folder = Path(tempfile.mkdtemp(prefix=f"{link.name}-", dir=link.parent))
    try:
        fill(folder)
        with suppress(FileExistsError):  # Another gissa process made it meanwhile.
            link.symlink_to(folder)
    finally:
        if link.resolve() != folder:
            shutil.rmtree(folder, ignore_errors=True)


def data_subfolder(name: str) -> Path:
    """Return the path of a folder in the data folder. It may not exist yet.

    The first release kept these folders in the cache, so whatever is still there is moved over first.
    """
    old, new = cache_dir() / name, data_dir() / name
    if os.path.isdir(old) and old.resolve() != new.resolve():
        try:
            _move_files(old, new)
        except OSError as error:
            raise UserError(
                f"cannot move {old} to {new} ({error.strerror}). Nothing is lost;"
                f" to keep it where it is, set GISSA_CACHE to {cache_dir()}."
            ) from None
    return new


def _move_files(old: Path, new: Path) -> None:
    """Move every file, removing each only once its copy is on disk, so that an interrupted move resumes.

    A file that cannot be removed, as in a read-only cache, is listed in a journal. Otherwise it would be
    copied again each time that the user replaced or removed its copy.
    """
    new.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
    with new.with_name(f".{new.name}-left-in-cache").open("a+") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        journal.seek(0)
        copied_earlier = set(journal.read().splitlines())
        # A name that starts with a dot is that of a half-written file.
        for file in sorted(path for path in old.rglob("[!.]*") if path.is_file()):
            status = file.stat()
            journal_line = ascii((str(file), status.st_size, status.st_mtime_ns))
            if journal_line in copied_earlier:
                continue
            copy = _copy_without_replacing(file, new / file.relative_to(old))
            # If the user has linked the two places, the "copy" may be the very same file.
            if not (old.is_symlink() or copy.is_symlink()):
                with suppress(OSError):
                    file.unlink()
            if file.exists():
                print(journal_line, file=journal, flush=True)
        for folder, _, _ in os.walk(old, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)


def _copy_without_replacing(file: Path, wanted: Path) -> Path:
    """Copy a file to `wanted`, or to a numbered name if another file is there. Return the copy's path."""
    import filecmp

    target, numbers = wanted, itertools.count(2)
    while target.exists():
        if filecmp.cmp(file, target, shallow=False):
            return target
        target = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
    with atomic_path(target) as temporary, file.open("rb") as original, temporary.open("wb") as copy:
        shutil.copyfileobj(original, copy)
        copy.flush()
        os.fsync(copy.fileno())
    if target != wanted:
        print(f"{wanted} already exists, so {file} is kept as {target.name} beside it.", file=sys.stderr)
    return target
