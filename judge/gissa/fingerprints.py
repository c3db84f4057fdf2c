"""Fingerprints, which tell whether a stored run or mark still holds.

A new fingerprint can cost a contest hours of running. So a fingerprint is made from plain values and from the
content of files, and never from the names of gissa's own classes or fields, which a release may change.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from gissa.config import read_yaml
from gissa.files import file_digest, tree_stamp
from gissa.options import Options
from gissa.storage import cached_folder

# Systems and editors leave such files in any folder that they open.
CLUTTER = re.compile(r"\.|~\$|(__pycache__|__MACOSX|Thumbs\.db|desktop\.ini|Icon\r)$")
# A file system's clock may be this coarse, so a newer file could change again and keep its stamp.
_STAMP_RESOLUTION_NS = 2 * 10**9


def fingerprint_of(*parts: object) -> str:
    """Return a digest of values that JSON can hold. The order of a map's keys does not matter."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def content_fingerprint(path: Path, left_out: Iterable[Path] = ()) -> str:
    """Return a digest of a file, or of a folder's names and files. It is empty if the path does not exist.

    The digest is cached, so the files are read again only after one of them has changed.
    """
    if not path.exists():
        return ""
    root = str(path.resolve())
    skipped = {str(file.resolve()) for file in left_out} - {root}
    stamps = [stamp for stamp in tree_stamp(path, CLUTTER) if stamp[0] not in skipped]

    def read_files() -> str:
        return fingerprint_of(
            [(os.path.relpath(file, root), file_digest(Path(file)).hex()) for file, _, _ in stamps]
        )

    def fill(folder: Path) -> None:
        (folder / "digest").write_text(read_files())

    last_change = max((changed for _, _, (_, _, changed) in stamps), default=0)
    if time.time_ns() - last_change < _STAMP_RESOLUTION_NS:
        return read_files()
    try:
        return (cached_folder("digests", (root, stamps), fill) / "digest").read_text()
    except OSError:  # The cache only saves time, so a full disk must not stop a contest here.
        return read_files()


def running_conditions(options: Options, runtime_description: str) -> list[object]:
    """Return what every run depends on besides its problem. Of the languages, only the user's own count."""
    from gissa.programs.languages import user_table_path

    own_languages = read_yaml(user_table_path()) if user_table_path().exists() else {}
    return [runtime_description, sorted(options.libraries), float(options.slowdown), own_languages]
