"""Measuring and removing what a program writes, however deep it nests and whatever its modes."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from math import inf

_DELETED = b" (deleted)"
_INODE_COLUMN = 4  # of /proc/PID/maps


def bytes_held(folder: str, tasks: Iterable[str], largest_file: int, most_files: int) -> float:
    """What a folder holds, with the files deleted from it that one of these /proc tasks has open or mapped.

    Infinite if it holds too many files, or hides some.
    """
    sizes: dict[int, int] = {}
    pending, names = [folder], 0
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    if (names := names + 1) > most_files:
                        return inf
                    with suppress(FileNotFoundError):
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(entry.path)
                        else:
                            sizes[entry.inode()] = entry.stat(follow_symlinks=False).st_size
        except (FileNotFoundError, NotADirectoryError):
            continue  # it has just been removed
        except OSError:
            return inf
    mapped: set[int] = set()
    for task in tasks:
        with suppress(OSError):
            mapped |= _deleted_but_mapped(folder, task)
            for fd in os.listdir(f"{task}/fd"):
                with suppress(OSError):
                    if os.readlink(f"{task}/fd/{fd}").startswith(folder):
                        status = os.stat(f"{task}/fd/{fd}")
                        sizes[status.st_ino] = status.st_size
    return sum(sizes.values()) + largest_file * len(mapped - sizes.keys())  # whose sizes cannot be seen


def _deleted_but_mapped(folder: str, task: str) -> set[int]:
    with open(f"{task}/maps", "rb") as file:
        maps = file.read()
    lines = maps.splitlines() if _DELETED in maps else []
    inside = os.fsencode(folder)
    return {int(line.split()[_INODE_COLUMN]) for line in lines if line.endswith(_DELETED) and inside in line}


def remove_tree(root: str) -> None:
    """Each subfolder is first moved to the top, so that neither a path nor the stack grows with the depth."""
    if os.path.islink(root) or not os.path.isdir(root):
        with suppress(OSError):
            os.unlink(root)
        return
    pending = [root]
    while pending:
        folder = pending.pop()
        with suppress(OSError):
            for entry in list(os.scandir(folder)):
                if not entry.is_dir(follow_symlinks=False):
                    os.unlink(entry.path)
                    continue
                os.chmod(entry.path, stat.S_IRWXU)
                pending.append(entry.path if folder == root else f"{root}/{os.urandom(8).hex()}")
                os.rename(entry.path, pending[-1])
            if folder != root:
                os.rmdir(folder)
    with suppress(OSError):
        os.rmdir(root)
