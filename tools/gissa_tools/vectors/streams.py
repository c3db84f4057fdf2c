"""Opens a file of vectors as a stream of bytes or lines, whether or not it is compressed.

Such files run to many gigabytes, so there is no limit on their size, and they are never read whole. What is
limited is how far a file may expand, since a few kilobytes of gzip could otherwise keep a reader busy for
hours. A compressed file is read through these layers:

    the file -> _ProgressReader -> _SmallStepReader -> the decompressor -> _ExpansionGuard -> the reader
"""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from gissa.archives import can_read_in_pieces, is_encrypted, list_members
from gissa.downloads import ByteProgress, show_byte_progress
from gissa.errors import UserError
from gissa.files import KIB, MIB

BUFFER_BYTES = MIB
MAX_LINE_BYTES = 512 * KIB
# Real vectors compress to a tenth at best. The first bytes of content may compress however well they like.
_MAX_EXPANSION = 200
_UNLIMITED_CONTENT_BYTES = MIB
_MAX_READ_AHEAD_BYTES = 8 * KIB

_ZIP_MAGIC = b"PK\x03\x04"
_DECOMPRESSORS_BY_MAGIC: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# This matches a text whose first line ends in a carriage return with no line feed after it.
_BARE_CARRIAGE_RETURN = re.compile(rb"\s*+[^\r\n]++\r++[^\n]")


class DamagedVectors(UserError):
    """A file of vectors is truncated, corrupt, or not in the format that it seems to be."""


@contextmanager
def open_stream(path: Path) -> Iterator[io.BufferedReader]:
    """Yield the file's content, decompressed if its first bytes say gzip, bzip2, xz or zip."""
    with io.FileIO(path) as raw, show_byte_progress(f"Reading {path.name}") as progress, ExitStack() as stack:
        file: io.BufferedReader = io.BufferedReader(_ProgressReader(raw, progress), BUFFER_BYTES)
        try:
            yield stack.enter_context(_decompress(file, path, stack))
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            # gzip and bzip2 report bad content as an OSError too, but only the disk's errors have a number.
            if isinstance(error, OSError) and error.errno:
                raise
            raise DamagedVectors(f"{path} is truncated or corrupt ({error}); get it again.") from error


def read_lines(file: io.BufferedReader) -> Iterator[bytes]:
    """Return the lines of a text as any editor may save it, without a byte order mark.

    A line longer than MAX_LINE_BYTES comes in pieces.
    """
    start = file.peek()
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _recoded_lines(file, "utf-16", "utf-8")
    if start.startswith(codecs.BOM_UTF8):
        file.read(len(codecs.BOM_UTF8))
    if _BARE_CARRIAGE_RETURN.match(start):
        # Only text mode ends a line at a carriage return. Latin-1 carries every byte through it unchanged.
        return _recoded_lines(file, "latin-1", "latin-1")
    return iter(partial(file.readline, MAX_LINE_BYTES), b"")


def _recoded_lines(file: io.BufferedReader, from_encoding: str, to_encoding: str) -> Iterator[bytes]:
    text = io.TextIOWrapper(file, from_encoding, errors="replace")
    lines = iter(partial(text.readline, MAX_LINE_BYTES), "")
    return (line.encode(to_encoding) for line in lines)


def _decompress(file: io.BufferedReader, path: Path, stack: ExitStack) -> io.BufferedReader:
    """Return a stream of the content of `file`, which is `file` itself if it is not compressed."""
    start = file.peek()
    if start.startswith(_ZIP_MAGIC):
        archive = stack.enter_context(zipfile.ZipFile(file))
        content = archive.open(_choose_zip_member(archive, path))
        return io.BufferedReader(_ExpansionGuard(content, file, path), BUFFER_BYTES)
    for magic, decompressor in _DECOMPRESSORS_BY_MAGIC.items():
        if start.startswith(magic):
            content = decompressor(_SmallStepReader(file))
            return io.BufferedReader(_ExpansionGuard(content, file, path), BUFFER_BYTES)
    return file


def _choose_zip_member(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    members = list_members(archive)
    if len(members) > 1:  # fastText's own archives hold both a .vec and a .bin.
        members = [member for member in members if member.filename.endswith(".vec")]
    if len(members) != 1:
        raise UserError(f"{path} holds several files, or none; unpack it and name the one to read.")
    (member,) = members
    check_zip_member(member, path)
    return member


def check_zip_member(member: zipfile.ZipInfo, path: Path) -> None:
    """Refuse a member that expands too far, or that Python cannot unpack in small steps."""
    if is_encrypted(member) or not can_read_in_pieces(member):
        raise UserError(f"{path} has a password, or an unusual compression; unpack it yourself.")
    packed_bytes = min(member.compress_size, path.stat().st_size)  # The member may overstate its size.
    _check_expansion(packed_bytes, member.file_size, path)


def _check_expansion(packed_bytes: int, unpacked_bytes: int, path: Path) -> None:
    if unpacked_bytes > _MAX_EXPANSION * packed_bytes + _UNLIMITED_CONTENT_BYTES:
        raise UserError(
            f"{path} unpacks to over {_MAX_EXPANSION} times its size, which real vectors never do."
            " If you trust it, unpack it yourself."
        )


class _ProgressReader(io.RawIOBase):
    """A file that reports how far it has been read."""

    def __init__(self, file: io.FileIO, progress: ByteProgress) -> None:
        self._file = file
        self._progress = progress
        self._size = os.fstat(file.fileno()).st_size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int | None:
        self._progress(self._file.tell(), self._size)
        return self._file.readinto(buffer)


class _SmallStepReader(io.RawIOBase):
    """Keeps a decompressor from reading far ahead, so that the file's position tells how much it has used."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file

    def readinto(self, buffer: Any) -> int:
        return self._file.readinto(memoryview(buffer)[:_MAX_READ_AHEAD_BYTES])


class _ExpansionGuard(io.RawIOBase):
    """The content of a compressed file, which is refused as soon as it has expanded too far."""

    def __init__(self, content: Any, packed_file: IO[bytes], path: Path) -> None:
        self._content: io.BufferedIOBase = content
        self._packed_file = packed_file
        self._path = path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._content.readinto(buffer)
        _check_expansion(self._packed_file.tell(), self._content.tell(), self._path)
        return count
