"""Reading the user's files, and writing files so that nothing is lost. Every command does both here."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from gissa.errors import UserError

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30
# With these modes, only the owner can read a file or enter a folder.
PRIVATE_FILE_MODE = 0o600
PRIVATE_FOLDER_MODE = 0o700
_SUPPORTED_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_DEFAULT_MODE = 0o666  # The user's umask narrows this.
# Python holds each byte of a file name that is not valid UTF-8 as one of these surrogates.
_UNDECODED_BYTE = "[\udc80-\udcff]"


def cache_dir() -> Path:
    """The folder for downloads, compiled programs and recorded runs. `GISSA_CACHE` moves it."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("GISSA_CACHE") or user_cache_path("gissa"))


def data_dir() -> Path:
    """The folder for what cannot be made again. If `GISSA_CACHE` is set, that folder serves for both."""
    from platformdirs import user_data_path

    return Path(os.environ.get("GISSA_CACHE") or user_data_path("gissa"))


def display_name(path: str | Path) -> str:
    """Return a path as printable text. Older Windows and zip tools write names in Latin-1, not in UTF-8."""
    return re.sub(_UNDECODED_BYTE, lambda match: os.fsencode(match[0]).decode("latin-1"), str(path))


def open_input(path: Path) -> BufferedReader:
    """Open a file that the user named, with a clear error if it is missing or is a folder."""
    if path.is_dir():
        raise UserError(f"{path} is a folder; name a file.")
    if not path.exists():
        raise UserError(f"{path} does not exist; check the name and the folder.")
    return path.open("rb")


def check_size(name: str | Path, content: bytes, max_bytes: int) -> None:
    """Refuse a file that is empty or too large."""
    if not content:
        raise UserError(f"{name} is empty; was it saved?")
    if len(content) > max_bytes:
        raise UserError(f"{name} is over the limit of {max_bytes:,} bytes for this kind of file.")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with open_input(path) as file:
        content = file.read(max_bytes + 1)
    check_size(path, content, max_bytes)
    return content


def decode(content: bytes, name: str | Path) -> tuple[str, str]:
    """Return the text of a user's file, without a byte order mark, and the name of its encoding."""
    if content.isascii():  # Importing the library would double the time that grading a small file takes.
        return content.decode(), "utf-8"
    import logging

    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # Its warning would only precede our own error.
    # This follows a byte order mark, or else takes the first encoding in which the whole file is valid.
    # Statistical detectors misread short files, and a misread class is a wrong score.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if decoded.original_encoding not in _SUPPORTED_ENCODINGS or decoded.contains_replacement_characters:
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8.")
    return decoded.unicode_markup or "", decoded.original_encoding


def read_text(path: Path, max_bytes: int) -> str:
    text, _encoding = decode(read_bytes(path, max_bytes), path)
    return text


def file_digest(path: Path) -> bytes:
    """The SHA-256 digest of a file's content."""
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def walk_files(
    path: Path, ignored: re.Pattern[str] | None = None, max_entries: int | None = None
) -> list[Path]:
    """Every file under a folder, in order and following links. A file stands for itself.

    A file or folder is left out if `ignored` matches its name, and so is a link to a folder that holds it.
    Other links can still multiply a folder beyond use, which `max_entries` guards against.
    """
    return [Path(file) for file in _walk_file_paths(path, ignored, max_entries)]


def _walk_file_paths(path: Path, ignored: re.Pattern[str] | None, max_entries: int | None) -> list[str]:
    """Do the work of `walk_files` with strings, since making a Path takes longer than stamping its file."""
    if not path.is_dir():
        return [str(path)]
    files = []
    entry_count = 0
    for folder, subfolders, names in os.walk(path, followlinks=True):
        if _is_link_loop(Path(folder), path):
            subfolders.clear()
            continue
        if ignored:
            subfolders[:] = [name for name in subfolders if not ignored.match(name)]
            names = [name for name in names if not ignored.match(name)]
        entry_count += len(subfolders) + len(names)
        if max_entries is not None and entry_count > max_entries:
            raise UserError(f"{path} holds over {max_entries:,} files, counting those behind links.")
        files += [os.path.join(folder, name) for name in names]
    return sorted(filter(os.path.isfile, files), key=lambda file: file.split(os.sep))


def _is_link_loop(folder: Path, root: Path) -> bool:
    """True if a walk from `root` has already passed through this folder on its way here."""
    return any(folder.samefile(root / parent) for parent in folder.relative_to(root).parents)


def lies_in(path: Path, folder: Path) -> bool:
    """True if the path is the folder or is in it, under any name such as a link or another letter case."""
    places = [path.resolve(), *path.resolve().parents]
    return folder.exists() and any(os.path.exists(place) and place.samefile(folder) for place in places)


def file_stamp(path: Path | str) -> tuple[int, int, int]:
    """A value that changes whenever a file is changed, and that is far cheaper to get than its digest.

    The time of the last status change is included because a copying tool can set the modification time back.
    """
    return _stamp_of(os.stat(path))


def _stamp_of(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def tree_stamp(
    path: Path, ignored: re.Pattern[str] | None = None, max_entries: int | None = None
) -> list[tuple[str, int, tuple[int, int, int]]]:
    """A value that changes whenever a file that `walk_files` finds is changed, added or removed.

    The inode number shows when a link has been pointed to another file with the same size and times.
    """
    files = _walk_file_paths(path.resolve(), ignored, max_entries)
    statuses = zip(files, map(os.stat, files), strict=True)
    return [(file, status.st_ino, _stamp_of(status)) for file, status in statuses]


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds, so `path` is never half written."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a {'folder' if path.is_dir() else 'device or pipe'}; name a file.")
    path = path.resolve()  # If the path is a link, we replace the file that it leads to and keep the link.
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(4).hex()}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes, private: bool = False) -> None:
    """Write a file atomically. A `private` file can be read only by its owner."""
    with atomic_path(path) as temporary:
        temporary.touch(PRIVATE_FILE_MODE if private else _DEFAULT_MODE)
        temporary.write_bytes(content)


def require_new_or_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists already; name a new or empty folder.")


@contextmanager
def drafting_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder whose content moves into `folder` if the block succeeds.

    The content is moved, and not the folder itself, because `folder` may be the user's working directory.
    """
    import tempfile

    require_new_or_empty(folder)
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as draft:
            yield Path(draft)
            for path in list(Path(draft).iterdir()):
                path.rename(folder / path.name)
    finally:
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


class OutputWriter:
    """Writes the files that a user asks for, under two rules.

    1. An input of the command is never replaced, not even with `force`.
    2. The user's own work is replaced only with `force`.

    To tell our files from the user's, we keep a receipt in the cache for each file that we write, with the
    digest of its content. A file that the user has edited since then counts as theirs.
    """

    def __init__(self, force: bool, inputs: Iterable[Path | None] = ()) -> None:
        """`inputs` are the files and folders that the command reads. None stands for one not given."""
        self._force = force
        self._inputs: list[Path] = []
        self.protect(inputs)

    def protect(self, inputs: Iterable[Path | None]) -> None:
        """Add to the inputs."""
        self._inputs += [path.expanduser() for path in inputs if path]

    def check(self, path: Path) -> None:
        """Refuse a path that may not be written. A command calls this before slow work, to fail early."""
        if path.is_dir():
            raise UserError(f"{path} is a folder; name a file.")
        if not path.exists():
            return
        if _is_among(path, self._inputs):
            raise UserError(
                f"{path} is an input of this command, so it is never replaced; name another file."
            )
        if not self._force and not _is_as_we_wrote_it(path):
            raise UserError(
                f"{path} exists and is not as gissa wrote it; choose another name, or pass --force."
            )

    def write(self, path: Path, content: bytes) -> None:
        self.check(path)
        write_with_receipt(path, content)


def write_with_receipt(path: Path, content: bytes, private: bool = False) -> None:
    """Write a file, and remember that we wrote it. The caller has checked that it may be replaced."""
    write_bytes(path, content, private)
    with suppress(OSError):  # Without a receipt, the worst that happens is that the user must pass --force.
        write_bytes(_receipt_of(path), file_digest(path))


def _receipt_of(path: Path) -> Path:
    import hashlib

    return cache_dir() / "written" / hashlib.sha256(bytes(path.resolve())).hexdigest()


def _is_as_we_wrote_it(path: Path) -> bool:
    receipt = _receipt_of(path)
    return path.is_file() and receipt.exists() and receipt.read_bytes() == file_digest(path)


def _is_among(path: Path, inputs: Sequence[Path]) -> bool:
    """True if the file is one of the inputs under any name, such as a link or another letter case.

    If an input is a folder, every file in it counts, except the files that gissa wrote there.
    """
    places = [path]
    if not _receipt_of(path).exists():
        places += [*path.resolve().parents, *path.absolute().parents]
    existing = [given for given in inputs if os.path.exists(given)]
    return any(place.samefile(given) for place in places for given in existing)
