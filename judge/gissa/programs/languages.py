"""The language table: the bundled languages.yaml, and the user's own on top of it."""

import os
import re
import shlex
from collections.abc import Mapping
from glob import glob
from pathlib import Path

from msgspec import Struct

from gissa.config import bad_key, convert, read_yaml
from gissa.errors import UserError

PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLACEHOLDERS = {"python", "files", "main", "binary", "folder", "class", "memory", "heap"}


class Language(Struct, frozen=True, forbid_unknown_fields=True):
    code: str
    name: str
    extensions: tuple[str, ...]
    run: str
    compile: str = ""
    check: str = ""  # like `compile`, but it makes nothing, so the package's own programs skip it
    readable: tuple[str, ...] = ()  # what else the sandbox must let it read; these may hold wildcards
    entry: str = ""  # a regular expression that finds the main function, and so the main file
    which: str = ""  # a command that prints the real compiler, if the one on the PATH is a proxy

    @property
    def is_python(self) -> bool:
        return "{python}" in self.run

    @property
    def has_entry_point(self) -> bool:
        """Whether a program starts in one chosen file, rather than where the linker finds `main`."""
        return "{class}" in self.run or "{main}" in self.compile + self.run

    def readable_paths(self) -> list[str]:
        return [path for pattern in self.readable for path in glob(pattern)]

    def claims(self, name: str) -> bool:
        """Whether it is a source file, in any letter case. In a lone letter the case counts: .C is C++."""
        return any(
            name.endswith(ending) if len(ending) == len(".c") else name.lower().endswith(ending.lower())
            for ending in self.extensions
        )

    def sources(self, files: Mapping[str, bytes]) -> list[str]:
        return sorted(filter(self.claims, files))


def user_table() -> Path:
    from platformdirs import user_config_path

    return Path(os.environ.get("GISSA_LANGUAGES") or user_config_path("gissa") / "languages.yaml")


def load_languages() -> dict[str, Language]:
    """A user's entry adds a language, or replaces single keys of a bundled one."""
    rows: dict[str, dict[str, object]] = {}
    languages = {}
    own = user_table()
    for path in [Path(__file__).with_suffix(".yaml"), *([own] if own.exists() else [])]:
        for code, row in read_yaml(path).items():
            rows[code] = rows.get(code, {"code": code}) | convert(row, dict[str, object], path, code)
            languages[code] = language = convert(rows[code], Language, path, code)
            for key in ("run", "compile", "check", "which"):
                _check_command(getattr(language, key), path, f"{code}.{key}", required=key == "run")
            if "{class}" in language.compile + language.check:
                raise bad_key(path, code, "{class} is known only after compiling")
            try:
                re.compile(language.entry.encode())
            except re.error as error:
                raise bad_key(path, f"{code}.entry", str(error)) from None
    return languages


def _check_command(command: str, path: Path, key: str, required: bool) -> None:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise bad_key(path, key, str(error).lower()) from None
    if required and not words:
        raise bad_key(path, key, "is empty")
    if unknown := set(PLACEHOLDER.findall(command)) - _PLACEHOLDERS:
        raise bad_key(path, key, f"there is no placeholder {{{min(unknown)}}}")


class UnknownLanguage(UserError):
    """The table has no language for a program, or this machine lacks its compiler."""


def detect(path: Path, files: Mapping[str, bytes], languages: Mapping[str, Language]) -> Language:
    """The language with the most files; among equals, the last in the table."""
    language = max([*languages.values()][::-1], key=lambda language: len(language.sources(files)))
    sources = language.sources(files)
    if not sources:
        known = " ".join(ending for language in languages.values() for ending in language.extensions)
        what = "is a folder with no source file; name a file" if path.is_dir() else "is in no known language"
        raise UnknownLanguage(f"{path} {what}. gissa knows {known}; add others in {user_table()}.")
    if language.code == "python3" and any(re.match(rb"#!.*python2", files[name]) for name in sources):
        if "python2" not in languages:
            raise UnknownLanguage(f"{path} asks for Python 2; port it, or add python2 in {user_table()}.")
        return languages["python2"]
    return language
