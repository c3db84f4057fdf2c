"""The folders of what cannot be made again, and their move out of the cache, where gissa 0.1 kept them."""

import fcntl
import filecmp
import os
import shutil
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from gissa.errors import UserError
from gissa.files import atomic_path, cache_dir, data_dir


def user_folder(name: str) -> Path:
    """A folder in `data_dir()`, with all that the cache held under that name. It may not exist yet."""
    old, new = cache_dir() / name, data_dir() / name
    if os.path.isdir(old) and old.resolve() != new.resolve():
        try:
            _move(old, new)
        except OSError as error:
            raise UserError(
                f"cannot move {old} to {new} ({error.strerror}). Nothing is lost;"
                f" to keep it where it is, set GISSA_CACHE to {cache_dir()}."
            ) from None
    return new


def _move(old: Path, new: Path) -> None:
    """A file is removed only once its copy is on disk, so the next run finishes an interrupted move.

    A file that has to stay, as in a read-only cache, is written down. It would otherwise come back each time
    that the user replaced or removed its copy.
    """
    new.mkdir(0o700, parents=True, exist_ok=True)
    with new.with_name(f".{new.name}-left-in-cache").open("a+") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        journal.seek(0)
        left = set(journal.read().splitlines())
        for source in sorted(filter(Path.is_file, old.rglob("[!.]*"))):  # a dot marks a half-written file
            stat = source.stat()
            if (entry := ascii((str(source), stat.st_size, stat.st_mtime_ns))) in left:
                continue
            target = _copy(source, new / source.relative_to(old))
            if not (old.is_symlink() or target.is_symlink()):  # what the user has linked to is theirs
                with suppress(OSError):
                    source.unlink()
            if source.exists():
                print(entry, file=journal, flush=True)
        for folder, _, _ in os.walk(old, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)


def _copy(source: Path, wanted: Path) -> Path:
    """Where another file has the name, both are kept."""
    target, numbers = wanted, count(2)
    while target.exists():
        if filecmp.cmp(source, target, shallow=False):
            return target
        target = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
    with atomic_path(target) as temporary, source.open("rb") as original, temporary.open("wb") as copy:
        shutil.copyfileobj(original, copy)
        copy.flush()
        os.fsync(copy.fileno())
    if target != wanted:
        print(f"{wanted} already exists, so {source} is kept as {target.name} beside it.", file=sys.stderr)
    return target
