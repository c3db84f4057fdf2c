"""From a file's bytes, which may be packed, to the text of a table. What is too large is refused early."""

import io
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gissa.errors import UserError
from gissa.files import MIB, check_content, decode, open_input

MAX_BYTES = 128 * MIB
MAX_LINE_BYTES = MIB
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"


class Document(NamedTuple):
    name: str  # as messages call it
    text: str  # each line ends in "\n"
    quirks: list[str]  # what a strict reader would refuse, each as a clause


def _is_one_long_line(piece: bytes) -> bool:
    return len(piece) == MAX_LINE_BYTES and b"\n" not in piece and b"\r" not in piece


def read_enough(stream: io.BufferedIOBase, limit: int) -> bytes:
    """All of the stream, or just enough of it for `open_document` to refuse."""
    content = io.BytesIO()
    while content.tell() <= limit and (piece := stream.read(MAX_LINE_BYTES)):
        content.write(piece)
        if _is_one_long_line(piece):
            break
    return content.getvalue()


def _unpack(name: str, content: bytes, limit: int) -> bytes:
    import gzip
    import zipfile
    import zlib

    try:
        if content.startswith(_GZIP):
            return read_enough(gzip.GzipFile(fileobj=io.BytesIO(content)), limit)
        archive = zipfile.ZipFile(io.BytesIO(content))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise UserError(f"{name} is a spreadsheet program's own file; save it as CSV.")
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir()
            and not PurePosixPath(member.filename).name.startswith(".")  # as macOS adds
        ]
        if len(members) != 1:
            raise UserError(f"{name} holds {len(members):,} files; pack just the one table.")
        # zipfile can stop early only in these two.
        if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UserError(f"{name} is packed by an unusual method; use plain zip, or gzip.")
        return read_enough(io.BufferedReader(archive.open(members[0])), limit)  # type: ignore[type-var]
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
        raise UserError(f"{name} is a damaged or encrypted archive; pack it again.") from None


def _check_size(name: str, content: bytes, limit: int) -> None:
    check_content(name, content, limit)
    starts = range(0, len(content), MAX_LINE_BYTES)
    if any(_is_one_long_line(content[start : start + MAX_LINE_BYTES]) for start in starts):
        raise UserError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes, so it is no table.")


def open_document(name: str, content: bytes, limit: int = MAX_BYTES) -> Document:
    _check_size(name, content, limit)
    if content.startswith((_GZIP, _ZIP)):
        content = _unpack(name, content, limit)
        _check_size(f"{name}, unpacked,", content, limit)
    text, encoding = decode(content, name)
    if "\0" in text:
        raise UserError(f"{name} is not text; save it as CSV in UTF-8.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    quirks = [] if encoding == "utf-8" else ["it is not in UTF-8"]
    return Document(name, text if text.endswith("\n") else f"{text}\n", quirks)


def read_document(path: Path) -> Document:
    with open_input(path) as file:
        return open_document(str(path), read_enough(file, MAX_BYTES))
