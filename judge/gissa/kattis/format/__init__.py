"""Reading a Kattis problem package of any format version into one model.

`load_package` is the entry point. It finds the format version in problem.yaml, and calls that version's
reader: `legacy`, or `v2025` with `v2025_data`. Either gives a `package.Package`, so the code that judges
never asks which version a package has. `testdata` models the cases and groups, `examples` the example
submissions, and `default_validator` checks output for a package that has no validator of its own.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gissa.config import LARGEST_SETTINGS, bad_key, read_settings, read_yaml
from gissa.errors import UserError
from gissa.files import read_text
from gissa.kattis.format.package import Package, path_with_constants
from gissa.options import MAX_TIME_LIMIT_SECONDS
from gissa.submission import visible_entries

ARCHIVE_ENDINGS = (".zip", ".kpp")
_LEGACY_VERSIONS = ("legacy", "legacy-icpc")
_VERSIONS_OF_2025 = ("2025-09", "2025-09-draft", "2023-07-draft", "2023-07")
# This list is gissa's addition. It is a file of its own because other tools refuse an unknown YAML key.
_LIBRARIES_FILE = "libraries.txt"
_LIBRARY_NAME = re.compile(r"\w[\w.-]*")
_MAX_QUOTED_CHARS = 40


def load_package(path: Path) -> Package:
    """Read a folder or a zip file, or raise a UserError that names the file and the key at fault."""
    folder = _package_folder(path)
    file = folder / "problem.yaml"
    if not file.is_file():
        raise UserError(f"{path} is not a problem package: name the folder that holds problem.yaml.")
    package = _read_by_version(read_yaml(file), file)
    if not package.data.items:
        raise UserError(f"{folder / 'data'} holds no test cases; generate them, or add .in and .ans files.")
    notes = list(package.notes)
    if all(item.name == "sample" for item in package.data.items):
        notes.append("data/secret holds no cases; only the sample is judged.")
    return replace(
        package,
        notes=tuple(notes),
        time_limit=package.metadata.limits.time_limit or _read_time_limit(folder / ".timelimit"),
        include_folder=path_with_constants(package.path / "include", package.constants),
        libraries=_read_libraries(folder / _LIBRARIES_FILE),
    )


def _package_folder(path: Path) -> Path:
    """Return the package's folder, after unpacking it if `path` is a zip file."""
    if not path.is_file() or path.suffix.lower() not in ARCHIVE_ENDINGS:
        return path
    from gissa.archives import unpack_zip

    # A zip file holds either the package's folder or, as DOMjudge writes it, the content of that folder.
    folder = unpack_zip(path)
    entries = visible_entries(folder)
    if len(entries) == 1 and entries[0].is_dir():
        return entries[0]
    return folder


def _read_by_version(content: dict[str, Any], file: Path) -> Package:
    """Call the reader of the package's format version. The other reader is not even imported."""
    version = str(content.get("problem_format_version", "legacy"))
    if version in _LEGACY_VERSIONS:
        from gissa.kattis.format.legacy import read_legacy_package

        return read_legacy_package(content, file)
    if version in _VERSIONS_OF_2025:
        from gissa.kattis.format.v2025 import read_2025_package

        return read_2025_package(content, file)
    known = ", ".join(_LEGACY_VERSIONS + _VERSIONS_OF_2025)
    raise bad_key(file, "problem_format_version", f"gissa reads {known}, not {version[:_MAX_QUOTED_CHARS]}")


def _read_time_limit(file: Path) -> float | None:
    if not file.exists():
        return None
    with suppress(ValueError):
        seconds = float(read_settings(file).decode("utf-8-sig"))
        if 0 < seconds <= MAX_TIME_LIMIT_SECONDS:
            return seconds
    raise UserError(f"{file} must hold the time limit in seconds, such as 2.5, and nothing else.")


def _read_libraries(file: Path) -> tuple[str, ...]:
    if not file.exists() or file.stat().st_size == 0:
        return ()
    without_comments = re.sub("#.*", "", read_text(file, LARGEST_SETTINGS))
    names = without_comments.replace(",", " ").split()
    for name in names:
        if not _LIBRARY_NAME.fullmatch(name):
            quoted = repr(name[:_MAX_QUOTED_CHARS])
            raise UserError(f"{file}: {quoted} is not a library's name; give one a line, with no version.")
    return tuple(names)
