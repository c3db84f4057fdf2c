"""Opens a large file, compressed or not, as a stream of bytes."""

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

from gissa.archives import list_members
from gissa.errors import UserError
from gissa_tools.downloads.progress import byte_progress
from gissa_tools.vectors.limits import check_expansion, check_member
from gissa_tools.vectors.rows import Damaged

BUFFER = 1 << 20
LONGEST_LINE = 1 << 19
_READ_AHEAD = 1 << 13
_ENDS_IN_CR = re.compile(rb"\s*+[^\r\n]++\r++[^\n]")
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


class _Watched(io.RawIOBase):
    """A file that reports how far it has been read."""

    def __init__(self, file: io.FileIO, show: Callable[[int, int], None]) -> None:
        self._file, self._show, self._size = file, show, os.fstat(file.fileno()).st_size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int | None:
        self._show(self._file.tell(), self._size)
        return self._file.readinto(buffer)


class _SmallReads(io.RawIOBase):
    """Keeps a decompressor from reading far ahead, so that the file's position tells what it has used."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file

    def readinto(self, buffer: Any) -> int:
        return self._file.readinto(memoryview(buffer)[:_READ_AHEAD])


class _Unpacked(io.RawIOBase):
    """The content of a compressed file, which is refused as soon as it expands as no vectors do."""

    def __init__(self, content: io.BufferedIOBase, packed: IO[bytes], path: Path) -> None:
        self._content, self._packed, self._path = content, packed, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._content.readinto(buffer)
        check_expansion(self._packed.tell(), self._content.tell(), self._path)
        return count


def _only_member(archive: zipfile.ZipFile, path: Path) -> str:
    names = [member.filename for member in list_members(archive)]
    if len(names) > 1:  # fastText's own archives hold a .vec and a .bin
        names = [name for name in names if name.endswith(".vec")]
    if len(names) != 1:
        raise UserError(f"{path} holds several files, or none; unpack it and name the one to read.")
    check_member(archive.getinfo(names[0]), path)
    return names[0]


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """The file's content, decompressed if its first bytes say gzip, bzip2, xz or zip."""
    with io.FileIO(path) as raw, byte_progress(f"Reading {path.name}") as show, ExitStack() as stack:
        file: Any = io.BufferedReader(_Watched(raw, show), BUFFER)
        magic = file.peek()[:6]
        try:
            if magic.startswith(b"PK\x03\x04"):
                archive = stack.enter_context(zipfile.ZipFile(file))
                member: Any = archive.open(_only_member(archive, path))
                file = io.BufferedReader(_Unpacked(member, file, path), BUFFER)
            for start, decompress in _DECOMPRESSORS.items():
                if magic.startswith(start):
                    file = io.BufferedReader(_Unpacked(decompress(_SmallReads(file)), file, path), BUFFER)
            yield stack.enter_context(file)
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the content's
                raise
            raise Damaged(f"{path} is truncated or corrupt ({error}); get it again.") from error


def lines(file: io.BufferedReader) -> Iterator[bytes]:
    """The lines of a text as editors save it, without a BOM. One over LONGEST_LINE comes in pieces."""
    head = file.peek()
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _decoded_lines(file, "utf-16", "utf-8")
    if head.startswith(codecs.BOM_UTF8):
        file.read(len(codecs.BOM_UTF8))
    if _ENDS_IN_CR.match(head):
        return _decoded_lines(file, "latin-1", "latin-1")
    return iter(partial(file.readline, LONGEST_LINE), b"")


def _decoded_lines(file: io.BufferedReader, stored: str, wanted: str) -> Iterator[bytes]:
    text = io.TextIOWrapper(file, stored, "replace")
    return (line.encode(wanted) for line in iter(partial(text.readline, LONGEST_LINE), ""))
