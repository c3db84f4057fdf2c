"""The comments that open a packed file: what it was packed from, so that a later edit does not go unseen."""

import hashlib
import json
import os
import re
from pathlib import Path

import msgspec

from gissa.files import file_digest
from gissa.programs.notebooks import python_of

_OPENING = "# Packed by gissa from "
_ORIGINS = re.compile(rb"^%s(\{.*\})\s*$" % _OPENING.encode(), re.MULTILINE)
# Such as a starter's first line, which names its vocabulary. The judge looks for it outside the pack.
_DECLARATION = re.compile(rb"^(?:\xef\xbb\xbf)?(# gissa [ -~]+)", re.MULTILINE)
_DIGITS = 6


def header(files: dict[str, tuple[Path, bytes]], output: Path) -> str:
    """The first of `files` is the program. Paths are relative to the packed file."""
    origins = {
        os.path.relpath(path, output.parent): hashlib.sha256(content).hexdigest()[:_DIGITS]
        for path, content in files.values()
    }
    name, (_, program) = next(iter(files.items()))
    declaration = _DECLARATION.search(python_of(name, program))
    line = _OPENING + json.dumps(origins, separators=(",", ":"))
    return f"{declaration[1].decode()}\n{line}" if declaration else line


def edited_since(packed: Path, source: bytes) -> list[Path]:
    """The files that it was packed from, and that now hold something else."""
    try:
        line = _ORIGINS.search(source)
        origins = msgspec.json.decode(line[1], type=dict[str, str]) if line else {}
    except ValueError:
        return []
    paths = {Path(os.path.normpath(packed.parent / name)): digest for name, digest in origins.items()}
    return [
        path
        for path, digest in paths.items()
        if os.path.isfile(path) and not file_digest(path).hex().startswith(digest)
    ]
