"""Unpacking a zip file into the cache, within limits."""

import io
import os
import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from gissa.errors import UserError
from gissa.files import MIB
from gissa.kattis.format.changes import stamp
from gissa.storage import cached_folder

_MOST_BYTES, _MOST_MEMBERS = 4096 * MIB, 50_000
# Test data can shrink a thousandfold, but not much of it does.
_BYTES_AT_ANY_RATIO, _GREATEST_RATIO = 256 * MIB, 100
_LONGEST_LIST, _LONGEST_LINK = 8 * MIB, 4096


class _Refusal(Exception):
    """The rest of a sentence about the file."""


class _SmallReads(io.FileIO):
    """zipfile reads the list of members in one piece, before they can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _LONGEST_LIST:
            raise _Refusal(f"has a list of files of over {_LONGEST_LIST // MIB} MiB")
        return super().read(size)


def _check(members: list[zipfile.ZipInfo], packed_bytes: int) -> None:
    """zipfile yields no more of a member than it declares, so the declared sizes can be trusted."""
    limit = min(_MOST_BYTES, max(_BYTES_AT_ANY_RATIO, _GREATEST_RATIO * packed_bytes))
    if len(members) > _MOST_MEMBERS:
        raise _Refusal(f"holds over {_MOST_MEMBERS:,} files")
    if sum(member.file_size for member in members) > limit:
        raise _Refusal(f"unpacks to over {limit // MIB:,} MiB, the limit for a zip file of its size")
    for member in members:
        name = PurePosixPath(member.filename)
        if name.is_absolute() or ".." in name.parts:
            raise _Refusal(f"holds {member.filename!r}, which lies outside it")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _Refusal("is compressed with another method than Deflate")  # those unpack without bounds


def _extract(archive: zipfile.ZipFile, folder: Path) -> None:
    links: dict[Path, str] = {}
    for member in archive.infolist():
        if member.is_dir() or member.filename.startswith("__MACOSX/"):
            continue
        path = folder / member.filename
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as content:
            if stat.S_ISLNK(member.external_attr >> 16):
                links[path] = os.fsdecode(content.read(_LONGEST_LINK))
            else:
                with path.open("xb") as file:
                    shutil.copyfileobj(content, file, MIB)
    for path, target in links.items():  # last, so that nothing is written through one
        path.symlink_to(target)
    for path in links:
        if not Path(os.path.realpath(path)).is_relative_to(folder):
            raise _Refusal(f"holds a link, {path.name!r}, to something outside it")


def unpacked(path: Path) -> Path:
    """A folder, named after the zip file, with its content."""

    def make(folder: Path) -> None:
        try:
            with _SmallReads(path) as file, zipfile.ZipFile(file) as archive:
                _check(archive.infolist(), path.stat().st_size)
                (folder / path.stem).mkdir()
                _extract(archive, folder / path.stem)
        except _Refusal as refusal:
            raise UserError(f"{path} {refusal}; if you trust it, unzip it and name the folder.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, FileExistsError) as error:
            raise UserError(f"{path} is not a zip file that gissa can read: {error}.") from None

    return cached_folder("unpacked", (path.stem, stamp(path)), make) / path.stem
