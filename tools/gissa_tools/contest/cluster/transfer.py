"""Copying a problem's files to a worker, which keeps each by its digest and so fetches it only once.

The worker asks for pieces of files. One request holds a piece of a large file, or many small files.
"""

import os
import stat
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gissa.errors import JudgeError
from gissa.files import MIB, PRIVATE_FOLDER_MODE, cache_dir, file_digest, file_stamp
from gissa.sandbox.system import remove_tree

_REQUEST_BYTES = MIB
_MAX_PIECES_IN_REQUEST = 1000
_SECONDS_KEPT_UNUSED = 30 * 86_400
_READ_ONLY_MODE = 0o444
_EXECUTABLE_MODE = 0o555


class ListedFile(NamedTuple):
    digest: str
    size: int
    is_executable: bool

    @property
    def kept_name(self) -> str:
        """A kept file's hard links share its mode, so each mode needs a file of its own."""
        return f"{self.digest}.x" if self.is_executable else self.digest


class Manifest(NamedTuple):
    """The content of a folder, by path."""

    folders: list[str]
    files: dict[str, ListedFile]
    links: dict[str, str]  # Further names of the files. A package runs linked cases only once.


Piece = tuple[str, int, int]  # A file's digest, an offset and a length.
ReadPieces = Callable[[Sequence[Piece]], Sequence[bytes]]


class FileSource:
    """The coach's side. It gives out only the files that it has listed, and only while they are unchanged."""

    def __init__(self) -> None:
        self._listed: dict[str, tuple[Path, object]] = {}  # The path and the stamp, by digest.

    def list_files(self, paths: Mapping[str, Path]) -> Manifest:
        manifest = Manifest([], {}, {})
        first_names: dict[Path, str] = {}
        for name, path in sorted(paths.items()):
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                manifest.folders.append(name)
            elif first_names.setdefault(path, name) != name:
                manifest.links[name] = first_names[path]
            else:
                stamp = file_stamp(path)
                digest = _digest_of(path, stamp)
                self._listed[digest] = (path, stamp)
                manifest.files[name] = ListedFile(digest, status.st_size, bool(status.st_mode & stat.S_IXUSR))
        return manifest

    def read(self, pieces: Sequence[Piece]) -> list[bytes]:
        contents = []
        for digest, offset, length in pieces:
            path, stamp = self._listed[digest]
            with path.open("rb") as file:
                file.seek(offset)
                contents.append(file.read(min(length, _REQUEST_BYTES)))
            if file_stamp(path) != stamp:
                raise JudgeError(f"{path} changed while it was being sent.")
        return contents


@cache
def _digest_of(path: Path, _stamp: object) -> str:
    return file_digest(path).hex()


def worker_folder() -> Path:
    return cache_dir().resolve() / "worker"


@contextmanager
def copy_of(manifest: Manifest, read: ReadPieces) -> Iterator[Path]:
    """The worker's side. Fetch what is missing, and yield a temporary folder of links to the kept files."""
    store = worker_folder()
    store.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
    missing = [file for file in set(manifest.files.values()) if not _is_kept(store / file.kept_name, file)]
    _remove_unused(store)
    folder = Path(tempfile.mkdtemp(prefix="problem-", dir=store))
    try:
        _fetch(missing, read, store, draft=folder / "draft")
        for name in manifest.folders:
            (folder / name).mkdir(parents=True, exist_ok=True)
        for name, file in manifest.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).hardlink_to(store / file.kept_name)
        for name, first_name in manifest.links.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(folder / first_name)
        yield folder
    finally:
        remove_tree(str(folder))


def _is_kept(path: Path, file: ListedFile) -> bool:
    """A kept file is checked again, since a power cut may have damaged it."""
    if not path.exists() or file_digest(path).hex() != file.digest:
        return False
    path.touch()  # The modification time records when it was last used.
    return True


def _remove_unused(store: Path) -> None:
    for entry in os.scandir(store):
        with suppress(FileNotFoundError):  # Another worker may share the cache.
            if time.time() - entry.stat().st_mtime > _SECONDS_KEPT_UNUSED:
                remove_tree(entry.path)


def _fetch(files: Iterable[ListedFile], read: ReadPieces, store: Path, draft: Path) -> None:
    for request in _requests_for(files):
        contents = read([(file.digest, offset, length) for file, offset, length in request])
        for (file, offset, length), content in zip(request, contents, strict=True):
            with draft.open("ab") as growing:
                growing.write(content)
            if offset + length == file.size:
                if file_digest(draft).hex() != file.digest:
                    raise JudgeError("a file was damaged on its way from the coach.")
                draft.chmod(_EXECUTABLE_MODE if file.is_executable else _READ_ONLY_MODE)
                draft.replace(store / file.kept_name)


def _requests_for(files: Iterable[ListedFile]) -> Iterator[list[tuple[ListedFile, int, int]]]:
    request: list[tuple[ListedFile, int, int]] = []
    request_bytes = 0
    for file in files:
        for offset in range(0, max(file.size, 1), _REQUEST_BYTES):
            length = min(_REQUEST_BYTES, file.size - offset)
            if request_bytes + length > _REQUEST_BYTES or len(request) == _MAX_PIECES_IN_REQUEST:
                yield request
                request, request_bytes = [], 0
            request.append((file, offset, length))
            request_bytes += length
    if request:
        yield request
