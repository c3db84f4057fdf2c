"""Reading zip files that come from users.

A small zip file can unpack to fill the memory or the disk, and can name files outside its own folder.
`unpack_zip` unpacks a whole archive into the cache, within limits. The other functions serve readers that
take one member out of an archive. Importing `zipfile` is slow, so import this module only where it is needed.
"""

import io
import os
import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from gissa.errors import UserError
from gissa.files import MIB, file_stamp
from gissa.storage import cached_folder

# What zipfile raises for a damaged archive. RuntimeError means that a member needs a password.
DAMAGED_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)

_MAX_MEMBERS = 50_000
_MAX_MEMBER_LIST_BYTES = 8 * MIB
_MAX_LINK_BYTES = 4096
_MAX_UNPACKED_BYTES = 4096 * MIB
# Test data can shrink a thousandfold, but not much of it does. So the ratio limits only large archives.
_MAX_COMPRESSION_RATIO = 100
_BYTES_ALLOWED_AT_ANY_RATIO = 256 * MIB
_MEMBER_SIGNATURE = b"PK\x01\x02"  # Each entry in the list of members starts with this.
_ENCRYPTED_FLAG = 0x1
_UNIX_MODE_SHIFT = 16  # The upper half of a member's `external_attr` is its Unix file mode.


def list_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The files of an archive, without its folders and without the metadata that macOS adds."""
    return [
        member
        for member in archive.infolist()
        if not member.is_dir() and "__MACOSX" not in member.filename.split("/")
    ]


def is_encrypted(member: zipfile.ZipInfo) -> bool:
    return bool(member.flag_bits & _ENCRYPTED_FLAG)


def can_read_in_pieces(member: zipfile.ZipInfo) -> bool:
    """True if the member is stored or deflated. With other methods, one small read can fill the memory."""
    return member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def read_zip(name: str, content: bytes, max_bytes: int, max_files: int) -> dict[str, bytes]:
    """Return the files of a small archive by their paths. A link is read as a file that holds its target."""
    try:
        if content.count(_MEMBER_SIGNATURE) > _MAX_MEMBERS:  # We count before parsing, to save memory.
            raise _UnsafeArchive(f"holds over {max_files:,} files")
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = list_members(archive)
            if len(members) > max_files:
                raise _UnsafeArchive(f"holds over {max_files:,} files")
            if sum(member.file_size for member in members) > max_bytes:
                raise _UnsafeArchive(f"unpacks to over {max_bytes // MIB:,} MiB")
            _check_members(members, len(content))
            files = {}
            for member in members:
                with archive.open(member) as file:
                    files[os.path.normpath(member.filename)] = file.read(member.file_size)
    except _UnsafeArchive as reason:
        raise UserError(f"{name} {reason}.") from None
    except DAMAGED_ZIP_ERRORS as error:
        raise UserError(f"{name} is not a zip file that gissa can read: {error}.") from None
    folders = {".", *(str(folder) for path in files for folder in PurePosixPath(path).parents)}
    if not folders.isdisjoint(files):
        raise UserError(f"{name} has a file and a folder of the same name.")
    return files


def unpack_zip(path: Path) -> Path:
    """Return a folder in the cache that has the zip file's content and is named after the file."""

    def fill(folder: Path) -> None:
        try:
            with _FileWithSmallReads(path) as file, zipfile.ZipFile(file) as archive:
                _check_members(archive.infolist(), path.stat().st_size)
                _extract(archive, folder / path.stem)
        except _UnsafeArchive as reason:
            raise UserError(f"{path} {reason}; if you trust it, unzip it and name the folder.") from None
        except (*DAMAGED_ZIP_ERRORS, FileExistsError) as error:
            raise UserError(f"{path} is not a zip file that gissa can read: {error}.") from None

    cache_key = (path.stem, str(path.resolve()), file_stamp(path))
    return cached_folder("unpacked", cache_key, fill) / path.stem


class _UnsafeArchive(Exception):
    """The message continues a sentence that starts with the archive's name."""


class _FileWithSmallReads(io.FileIO):
    """Refuses a huge read, because zipfile reads the whole list of members before we can count them."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _MAX_MEMBER_LIST_BYTES:
            raise _UnsafeArchive(f"has a list of files of over {_MAX_MEMBER_LIST_BYTES // MIB} MiB")
        return super().read(size)


def _check_members(members: list[zipfile.ZipInfo], packed_bytes: int) -> None:
    if len(members) > _MAX_MEMBERS:
        raise _UnsafeArchive(f"holds over {_MAX_MEMBERS:,} files")
    max_bytes = max(_BYTES_ALLOWED_AT_ANY_RATIO, _MAX_COMPRESSION_RATIO * packed_bytes)
    max_bytes = min(max_bytes, _MAX_UNPACKED_BYTES)
    # The declared sizes can be trusted, since zipfile yields no more of a member than it declares.
    if sum(member.file_size for member in members) > max_bytes:
        raise _UnsafeArchive(
            f"unpacks to over {max_bytes // MIB:,} MiB, the limit for a zip file of its size"
        )
    for member in members:
        name = PurePosixPath(member.filename)
        if name.is_absolute() or ".." in name.parts:
            raise _UnsafeArchive(f"holds {member.filename!r}, which lies outside it")
        if not can_read_in_pieces(member):
            raise _UnsafeArchive("is compressed with another method than Deflate")


def _extract(archive: zipfile.ZipFile, folder: Path) -> None:
    folder.mkdir()
    link_targets: dict[Path, str] = {}
    for member in list_members(archive):
        path = folder / member.filename
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as content:
            if stat.S_ISLNK(member.external_attr >> _UNIX_MODE_SHIFT):
                link_targets[path] = os.fsdecode(content.read(_MAX_LINK_BYTES))
            else:
                with path.open("xb") as file:
                    shutil.copyfileobj(content, file, MIB)
    # The links are made last, so that no file is written through one.
    for link, target in link_targets.items():
        link.symlink_to(target)
    for link in link_targets:
        if not Path(os.path.realpath(link)).is_relative_to(folder):
            raise _UnsafeArchive(f"holds a link, {link.name!r}, to something outside it")
