"""Finding and reading files that others put in a folder. No link is followed: it could lead to a key."""

import errno
import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gissa.errors import UserError
from gissa.files import display_name
from gissa.submission import Submission

MOST_ITEMS = 10_000  # at the top, and below each subfolder
MOST_IN_PROGRAM = 200
_CLUTTER = {"__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini", "Icon\r"}
_VIRTUAL_ENVIRONMENT = "pyvenv.cfg"
_LINK = "It is, or holds, a link. Hand in the file itself."


class Refusal(Exception):
    """Why an entry cannot be judged at all."""


class LeftOut(NamedTuple):
    name: str
    reason: str = ""  # fit for the class to see


class Entry(NamedTuple):
    """One file, or a folder that is one program."""

    root: Path
    path: str  # within the root, as the system spells it
    members: tuple[str, ...] | None = None  # a folder's files, by their paths within it
    fault: str = ""

    @property
    def name(self) -> str:
        return display_name(self.path)

    @property
    def files(self) -> dict[str, str]:
        """Each one's path within the root, by its name within the program."""
        if self.members is None:
            return {self.name.rpartition("/")[2]: self.path}
        return {display_name(member): f"{self.path}/{member}" for member in self.members}

    def statuses(self) -> list[os.stat_result]:
        """Raises OSError if a file has gone."""
        return [os.lstat(f"{self.root}/{path}") for path in self.files.values()]

    def read(self, limit: int) -> Submission:
        """One reading serves both digest and judge, so a file that changes meanwhile cannot mix them up."""
        if self.fault:
            raise Refusal(self.fault)
        contents, room = {}, limit
        for name, path in self.files.items():
            try:
                content = _read(self.root, path, room)
            except OSError as error:
                linked = error.errno in (errno.ELOOP, errno.ENOTDIR)
                raise Refusal(_LINK if linked else _unreadable(error)) from None
            if content is None:
                raise Refusal(f"It is over {limit:,} bytes, far more than an entry needs.")
            contents[name], room = content, room - len(content)
        if room == limit:
            raise Refusal("It is empty.")
        return Submission(Path(self.name), contents)


def digests(source: Submission) -> str:
    """Each file's SHA-256, as `sha256sum` prints it."""
    return " ".join(hashlib.sha256(content).hexdigest() for content in source.files.values())


def _unreadable(error: OSError) -> str:
    return f"It cannot be read: {error.strerror}."


def _read(root: Path, path: str, most: int) -> bytes | None:
    """None if it is over `most` bytes. Opened step by step: a folder on the way may turn into a link."""
    with ExitStack() as opened:
        place = os.open(root, os.O_RDONLY)
        opened.callback(os.close, place)
        for step in path.split("/"):
            place = os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=place)
            opened.callback(os.close, place)
        status = os.fstat(place)
        if not stat.S_ISREG(status.st_mode):
            raise Refusal("It is not an ordinary file.")
        if status.st_size > most:
            return None
        with open(place, "rb", closefd=False) as file:
            return file.read(status.st_size)


def _children(folder: str | Path) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is a folder."""
    with os.scandir(folder) as items:
        for item in items:
            if not item.name.startswith((".", "~$")) and item.name not in _CLUTTER:
                yield item.name, item.is_dir(follow_symlinks=False)


def _subfolder(root: Path, name: str) -> Entry:
    """A folder within it that cannot be listed counts as a file, so that it hides nothing else."""
    members, pending, room = [], [""], MOST_ITEMS
    while pending:
        inner = pending.pop()
        try:
            children = dict(islice(_children(f"{root}/{name}/{inner}"), room + 1))
        except OSError as error:
            if not inner:
                return Entry(root, name, (), _unreadable(error))
            members.append(inner.rstrip("/"))
            continue
        if _VIRTUAL_ENVIRONMENT in children:
            members.append(inner + _VIRTUAL_ENVIRONMENT)  # its thousands of programs are nobody's entries
            continue
        if (room := room - len(children)) < 0:
            return Entry(root, name, (), f"It holds over {MOST_ITEMS:,} files and folders.")
        pending += [f"{inner}{child}/" for child, is_folder in children.items() if is_folder]
        members += [inner + child for child, is_folder in children.items() if not is_folder]
    return Entry(root, name, tuple(sorted(members)))


def as_program(folder: Entry) -> Entry:
    if len(folder.members or ()) > MOST_IN_PROGRAM:
        return folder._replace(members=(), fault=f"It holds over {MOST_IN_PROGRAM} files.")
    return folder


def lies_in(path: Path, folder: Path) -> bool:
    """Under any name: through a link, or in another letter case."""
    places = path.resolve(), *path.resolve().parents
    return folder.exists() and any(os.path.exists(place) and place.samefile(folder) for place in places)


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise UserError(f"{folder} {problem}; name the folder that holds the entries.")


def find_entries(folder: Path) -> list[Entry]:
    """Each file and each subfolder at the top."""
    root = folder.resolve()
    children = sorted(islice(_children(root), MOST_ITEMS + 1))
    if len(children) > MOST_ITEMS:
        raise UserError(f"{folder} is over the limit of {MOST_ITEMS:,} files and subfolders.")
    return [_subfolder(root, name) if is_folder else Entry(root, name) for name, is_folder in children]
