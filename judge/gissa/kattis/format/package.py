"""A Kattis problem package of any format version, read and checked."""

import hashlib
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from gissa.config import LARGEST_SETTINGS, bad_key, read_settings, read_yaml
from gissa.errors import UserError
from gissa.files import file_digest, read_text
from gissa.kattis.format import legacy, v2025
from gissa.kattis.format.examples import Example, read_examples
from gissa.kattis.format.folders import MOST_ENTRIES, check_size
from gissa.kattis.format.metadata import PLAIN_LANGUAGES, VARIANTS, Reading, expanded
from gissa.kattis.format.testdata import select
from gissa.options import MAX_TIME_LIMIT_SECONDS
from gissa.submission import read_submission, visible_entries


def stamp(path: Path | str) -> tuple[int, ...]:
    """Of what a link points to. The change time moves even when a copy keeps the modification time."""
    status = os.stat(path) if os.path.exists(path) else os.lstat(path)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def folder_stamp(root: Path) -> str:
    """Changes when any file does, behind links too."""
    digest, count = hashlib.sha256(), 0
    visited: set[str] = set()
    for parent, folders, files in os.walk(root, followlinks=True):
        real = os.path.realpath(parent)
        digest.update(ascii((parent, real)).encode())
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name != "__pycache__" and not name.startswith("."))
        if (count := count + len(folders) + len(files)) > MOST_ENTRIES:
            raise UserError(f"{root} holds over {MOST_ENTRIES:,} files, counting those behind links.")
        digest.update(ascii([(name, stamp(os.path.join(parent, name))) for name in sorted(files)]).encode())
    return digest.hexdigest()


def content_digest(value: object) -> str:
    """Of a value in which each path counts by what it holds, not by where it is."""

    @cache
    def of_path(path: Path) -> object:
        if path.is_dir():
            check_size(path)
            return [(os.fsencode(entry.name), of_path(entry)) for entry in visible_entries(path)]
        return file_digest(path) if path.is_file() else None

    return hashlib.sha256(msgspec.msgpack.encode(value, enc_hook=of_path)).hexdigest()


ARCHIVE_ENDINGS = (".zip", ".kpp")
_READERS = dict.fromkeys(legacy.VERSIONS, legacy.read) | dict.fromkeys(v2025.VERSIONS, v2025.read)
_LIBRARIES = "libraries.txt"  # a file of its own, since other tools refuse an unknown key
_LIBRARY_NAME = re.compile(r"\w[\w.-]*")


class Package(Reading, frozen=True, kw_only=True):
    path: Path
    time_limit: float | None  # if the package fixes one
    include: Path  # holds a folder of files for the submissions in each language, if it exists
    libraries: tuple[str, ...]  # what a Python submission may import

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def interactive(self) -> bool:
        return self.metadata.interactive

    @property
    def scoring(self) -> bool:
        return self.metadata.scoring

    @property
    def maximising(self) -> bool:
        """Whether a higher score is a better one."""
        return self.metadata.maximising

    @property
    def max_score(self) -> float | None:
        return self.data.best if self.maximising else None

    @property
    def size_limit(self) -> int:
        """Of a submission's source, in bytes."""
        return self.metadata.limits.code_bytes

    @property
    def programs(self) -> list[Path]:
        """Its validators and its grader."""
        validators = (validator for case in self.data.cases() for validator in case.validators)
        return list(dict.fromkeys([*validators, *([self.grader] if self.grader else [])]))

    def only(self, groups: Sequence[str | int]) -> Self:
        """With just these groups of its data, as `select` finds them, and so with their `max_score`."""
        return replace(self, data=select(self.data, groups))

    def language_code(self, detected: str, needs_variant: bool = False) -> str:
        """The code under which a program is judged, given the code that its file endings point to.

        A student on Kattis picks a variant, such as python3numpy, from a menu. Here it is picked if the
        program needs it, if the plain language is not allowed, or if only the variant has included files.
        """
        variant = VARIANTS.get(detected)
        if not variant or not self.metadata.allows(variant):
            return detected
        only_variant_has_files = self._include_folder(variant) and not self._include_folder(detected)
        if needs_variant or only_variant_has_files or not self.metadata.allows(detected):
            return variant
        return detected

    def _include_folder(self, language_code: str) -> Path | None:
        names = [language_code, "default"]
        plain = PLAIN_LANGUAGES.get(language_code)
        if plain and not self.metadata.allows(plain):  # Its folder can then only be meant for the variant.
            names.insert(1, plain)
        return next((self.include / name for name in names if (self.include / name).is_dir()), None)

    def included(self, language_code: str) -> dict[str, bytes]:
        """The files that the package adds to a submission in the language with this code."""
        folder = self._include_folder(language_code)
        return read_submission(folder).files if folder else {}

    def examples(self) -> list[Example]:
        return read_examples(self.path / "submissions", self.expects_by_case, self.scoring)

    def stamp(self) -> str:
        """Changes when any file of the package does. Quick, since it reads none of them."""
        return folder_stamp(self.path)

    def fingerprint(self) -> str:
        """Of all that judging reads, but for the time limit. Unlike the stamp, it outlasts a copy."""
        return content_digest((self.metadata, self.data, self.grader, self.include, self.libraries))


def _read_time_limit(path: Path) -> float | None:
    if not path.exists():
        return None
    try:
        if 0 < (seconds := float(read_settings(path).decode("utf-8-sig"))) <= MAX_TIME_LIMIT_SECONDS:
            return seconds
    except ValueError:
        pass
    raise UserError(f"{path} must hold the time limit in seconds, such as 2.5, and nothing else.")


def _read_libraries(path: Path) -> tuple[str, ...]:
    text = read_text(path, LARGEST_SETTINGS) if path.exists() and path.stat().st_size else ""
    names = re.sub("#.*", "", text).replace(",", " ").split()
    for name in names:
        if not _LIBRARY_NAME.fullmatch(name):
            raise UserError(
                f"{path}: {name[:40]!r} is not a library's name; give one a line, with no version."
            )
    return tuple(names)


def _folder_of(path: Path) -> Path:
    """A zip file holds the package's folder or, as DOMjudge writes it, that folder's content."""
    if not path.is_file() or path.suffix.lower() not in ARCHIVE_ENDINGS:
        return path
    from gissa.archives import unpack_zip

    inside = visible_entries(folder := unpack_zip(path))
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def load_package(path: Path) -> Package:
    """Read a folder or a zip file, or raise a UserError that names the file and the key at fault."""
    folder = _folder_of(path)
    file = folder / "problem.yaml"
    if not file.is_file():
        raise UserError(f"{path} is not a problem package: name the folder that holds problem.yaml.")
    content = read_yaml(file)
    version = str(content.get("problem_format_version", "legacy"))
    if version not in _READERS:
        raise bad_key(
            file, "problem_format_version", f"gissa reads {', '.join(_READERS)}, not {version[:40]}"
        )
    reading = _READERS[version](content, file)
    if not reading.data.items:
        raise UserError(f"{folder / 'data'} holds no test cases; generate them, or add .in and .ans files.")
    if all(item.name == "sample" for item in reading.data.items):
        reading = replace(
            reading, notes=(*reading.notes, "data/secret holds no cases; only the sample is judged.")
        )
    root = folder.resolve()
    return Package(
        **{field: getattr(reading, field) for field in reading.__struct_fields__},
        path=root,
        time_limit=reading.metadata.limits.time_limit or _read_time_limit(folder / ".timelimit"),
        include=expanded(reading.constants, root / "include"),
        libraries=_read_libraries(folder / _LIBRARIES),
    )
