"""Finding and reading files that others put in a folder. No link is followed, as it could lead to a key."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gissa.errors import UserError
from gissa.files import display_name
from gissa.fingerprints import CLUTTER
from gissa.submission import Submission
from gissa_tools.contest.accept import Refusal

MAX_ITEMS = 10_000  # In each subfolder at any depth, and at the top of a plain folder.
MAX_FILES_IN_PROGRAM = 200
_VIRTUAL_ENVIRONMENT_FILE = "pyvenv.cfg"


class LeftOut(NamedTuple):
    """A file that was not taken as a submission."""

    name: str
    reason: str = ""  # The whole class may see this.


class FoundItem(NamedTuple):
    """A file, or a folder with its files, that has not been read yet."""

    root: Path
    path: str  # Within the root, as the system spells it.
    members: tuple[str, ...] | None = None  # A folder's files, by their paths within it.
    fault: str = ""  # Why it cannot be read.

    @property
    def name(self) -> str:
        return display_name(self.path)

    @property
    def files(self) -> dict[str, str]:
        """Each file's path within the root, by its name within the submission."""
        if self.members is None:
            return {self.name.rpartition("/")[2]: self.path}
        return {display_name(member): f"{self.path}/{member}" for member in self.members}

    def statuses(self) -> list[os.stat_result]:
        if self.members is None:
            return [os.lstat(f"{self.root}/{self.path}")]
        return [os.lstat(f"{self.root}/{self.path}/{member}") for member in self.members]

    def as_program(self) -> "FoundItem":
        if len(self.members or ()) > MAX_FILES_IN_PROGRAM:
            return self._replace(members=(), fault=f"It holds over {MAX_FILES_IN_PROGRAM} files.")
        return self

    def read(self, max_bytes: int) -> Submission:
        """Raises Refusal."""
        if self.fault:
            raise Refusal(self.fault)
        contents = {}
        room = max_bytes
        for name, path in self.files.items():
            try:
                content = _read_without_links(self.root, path, room)
            except OSError as error:
                if error.errno in (errno.ELOOP, errno.ENOTDIR):
                    raise Refusal("It is, or holds, a link. Hand in the file itself.") from None
                raise Refusal(_describe_unreadable(error)) from None
            if content is None:
                raise Refusal(f"It is over {max_bytes:,} bytes, far more than a submission needs.")
            contents[name] = content
            room -= len(content)
        if room == max_bytes:
            raise Refusal("It is empty.")
        return Submission(Path(self.name), contents)


def _describe_unreadable(error: OSError) -> str:
    return f"It cannot be read: {error.strerror}."


def _read_without_links(root: Path, path: str, max_bytes: int) -> bytes | None:
    """Return None if the file is too large. Each folder on the way is opened, as it may turn into a link."""
    with ExitStack() as opened:
        descriptor = os.open(root, os.O_RDONLY)
        opened.callback(os.close, descriptor)
        for step in path.split("/"):
            descriptor = os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
            opened.callback(os.close, descriptor)
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise Refusal("It is not an ordinary file.")
        if status.st_size > max_bytes:
            return None
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(status.st_size)


def list_children(folder: str | Path) -> Iterator[tuple[str, bool]]:
    """Yield each name that is not hidden, and whether it is a folder."""
    with os.scandir(folder) as children:
        for child in children:
            if not CLUTTER.match(child.name):
                yield child.name, child.is_dir(follow_symlinks=False)


def list_subfolder(root: Path, name: str) -> FoundItem:
    """A folder inside it that cannot be listed counts as a file, so that it hides nothing else."""
    members = []
    pending = [""]
    room = MAX_ITEMS
    while pending:
        prefix = pending.pop()
        try:
            children = dict(islice(list_children(f"{root}/{name}/{prefix}"), room + 1))
        except OSError as error:
            if not prefix:
                return FoundItem(root, name, (), _describe_unreadable(error))
            members.append(prefix.rstrip("/"))
            continue
        if _VIRTUAL_ENVIRONMENT_FILE in children:  # Its thousands of programs are nobody's submissions.
            members.append(prefix + _VIRTUAL_ENVIRONMENT_FILE)
            continue
        room -= len(children)
        if room < 0:
            return FoundItem(root, name, (), f"It holds over {MAX_ITEMS:,} files and folders.")
        pending += [f"{prefix}{child}/" for child, is_folder in children.items() if is_folder]
        members += [prefix + child for child, is_folder in children.items() if not is_folder]
    return FoundItem(root, name, tuple(sorted(members)))


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        fault = "is not a folder" if folder.exists() else "does not exist"
        raise UserError(f"{folder} {fault}; name the folder that holds the submissions.")
