"""The language table: the bundled languages.yaml, with the user's own table on top of it.

`load_languages` reads the table, and `detect_language` tells the language of a program from its files. Each
`Language` has command templates, such as `g++ -o {binary} {files}`, which `fill_command` fills in.
"""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from glob import glob
from pathlib import Path

from msgspec import Struct

from gissa.config import bad_key, convert, read_yaml
from gissa.errors import UserError

BINARY_NAME = "gissa-program"

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLACEHOLDER_NAMES = {"python", "files", "main", "binary", "folder", "class", "memory", "heap"}
_JVM_OVERHEAD_MIB = 48  # A JVM needs about 40 MiB outside its heap, for its own code, classes and compiler.
_JVM_COLLECTOR_SHARE = 1 / 32  # The garbage collector's tables grow with the heap.
_WHICH_TIMEOUT_SECONDS = 60
# A contest shows a refusal to students, so its message has these words in place of the path.
_USER_TABLE = "the judge's own languages.yaml (see docs/programs.md)"


class UnknownLanguage(UserError):
    """The table has no language for a program, or this machine lacks its compiler."""


class Language(Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of the table. The fields are the keys that docs/programs.md describes."""

    code: str
    name: str
    extensions: tuple[str, ...]
    run: str
    compile: str = ""
    check: str = ""  # This is like `compile`, but it makes no files, so a package's own programs skip it.
    readable: tuple[str, ...] = ()  # The sandbox lets programs read these paths too. They may hold wildcards.
    entry: str = ""  # This regular expression finds the main function, and so the main file.
    which: str = ""  # This command prints the real compiler, if the one on the PATH is only a proxy.

    @property
    def is_python(self) -> bool:
        return "{python}" in self.run

    @property
    def runs_a_class(self) -> bool:
        """True for a language of the JVM, where a program starts in a class and not in a file."""
        return "{class}" in self.run

    @property
    def has_entry_point(self) -> bool:
        """True if a program starts in one chosen file, rather than wherever the linker finds `main`."""
        return self.runs_a_class or "{main}" in self.compile + self.run

    def readable_paths(self) -> list[str]:
        return [path for pattern in self.readable for path in glob(pattern)]

    def is_source(self, name: str) -> bool:
        """True if a file with this name is source code in this language."""
        return any(_has_extension(name, extension) for extension in self.extensions)

    def source_names(self, files: Mapping[str, bytes]) -> list[str]:
        return sorted(name for name in files if self.is_source(name))


def _has_extension(name: str, extension: str) -> bool:
    """Letter case is ignored, except in an extension of one letter, because .c is C and .C is C++."""
    if len(extension) == len(".c"):
        return name.endswith(extension)
    return name.lower().endswith(extension.lower())


def user_table_path() -> Path:
    from platformdirs import user_config_path

    return Path(os.environ.get("GISSA_LANGUAGES") or user_config_path("gissa") / "languages.yaml")


def load_languages() -> dict[str, Language]:
    """Return the table by language code. A user's entry adds a language, or changes keys of a bundled one."""
    paths = [Path(__file__).with_suffix(".yaml")]
    if user_table_path().exists():
        paths.append(user_table_path())
    entries: dict[str, dict[str, object]] = {}
    languages = {}
    for path in paths:
        for code, keys in read_yaml(path).items():
            entry = entries.setdefault(code, {"code": code})
            entry.update(convert(keys, dict[str, object], path, code))
            languages[code] = convert(entry, Language, path, code)
            _check_language(languages[code], path, code)
    return languages


def _check_language(language: Language, path: Path, code: str) -> None:
    for key in ("run", "compile", "check", "which"):
        template = getattr(language, key)
        try:
            words = shlex.split(template)
        except ValueError as error:
            raise bad_key(path, f"{code}.{key}", str(error).lower()) from None
        if key == "run" and not words:
            raise bad_key(path, f"{code}.{key}", "is empty")
        unknown = set(_PLACEHOLDER.findall(template)) - _PLACEHOLDER_NAMES
        if unknown:
            raise bad_key(path, f"{code}.{key}", f"there is no placeholder {{{min(unknown)}}}")
    if "{class}" in language.compile + language.check:
        raise bad_key(path, code, "{class} is known only after compiling")
    try:
        re.compile(language.entry.encode())
    except re.error as error:
        raise bad_key(path, f"{code}.entry", str(error)) from None


def detect_language(
    path: Path, files: Mapping[str, bytes], languages: Mapping[str, Language] | None = None
) -> Language:
    """Return the language that most of a program's files are in, or raise UnknownLanguage.

    `path` names the program in messages. Pass `languages` if the table has already been loaded. A tie goes to
    the language that is last in the table, so that a user's own entry wins.
    """
    languages = languages or load_languages()
    last_first = reversed(list(languages.values()))
    language = max(last_first, key=lambda language: len(language.source_names(files)))
    sources = language.source_names(files)
    if not sources:
        known = " ".join(extension for language in languages.values() for extension in language.extensions)
        fault = "is a folder with no source file; name a file" if path.is_dir() else "is in no known language"
        raise UnknownLanguage(f"{path} {fault}. gissa knows {known}; add others in {_USER_TABLE}.")
    if language.code == "python3" and any(re.match(rb"#!.*python2", files[name]) for name in sources):
        if "python2" not in languages:
            raise UnknownLanguage(f"{path} asks for Python 2; port it, or add python2 in {_USER_TABLE}.")
        return languages["python2"]
    return language


def fill_command(
    template: str,
    language: Language,
    *,
    folder: str,
    sources: Sequence[str],
    main: str,
    python: str = "",
    main_class: str = "",
) -> tuple[str, ...]:
    """Return the command line for a template. `sources` and `main` are names of files in `folder`.

    Every path starts with `folder`, so that no file name can act as an option. {memory} and {heap} are left
    for `fill_memory_limit`, because the limit is not known until the program is run.
    """
    paths = [f"{folder}/{name}" for name in sources]
    values = {
        "python": python,
        "class": main_class,
        "main": f"{folder}/{main}",
        "files": " ".join(paths),
        "binary": f"{folder}/{BINARY_NAME}",
        "folder": folder,
    }
    argv: list[str] = []
    for word in shlex.split(template):
        if word == "{files}":
            argv += paths
        else:
            argv.append(_PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), word))
    argv[0] = find_tool(template, language) or argv[0]
    return tuple(argv)


def fill_memory_limit(argv: tuple[str, ...], limit_mib: int) -> tuple[str, ...]:
    """Fill in the memory limit, and the largest heap with which a JVM stays under that limit.

    A JVM lets garbage fill its heap before it collects any, so a heap as large as the limit would give MLE
    to a program that keeps little alive. Under a very small limit the heap still gets half.
    """
    heap_mib = max(limit_mib - _JVM_OVERHEAD_MIB - int(limit_mib * _JVM_COLLECTOR_SHARE), limit_mib // 2)
    return tuple(word.replace("{memory}", str(limit_mib)).replace("{heap}", str(heap_mib)) for word in argv)


def find_tool(template: str, language: Language) -> str | None:
    """Return the path of the installed tool that a template starts with, or None if that is a placeholder."""
    name = shlex.split(template)[0]
    if _PLACEHOLDER.search(name):
        return None
    path = shutil.which(name)
    if not path:
        raise UnknownLanguage(f"{language.name} needs {name}, which is not on the PATH; install it.")
    if language.which and template == language.compile:
        path = _ask_for_real_compiler(language.which) or path
    return os.path.abspath(path)


@cache
def _ask_for_real_compiler(command: str) -> str | None:
    import subprocess

    with suppress(OSError, subprocess.SubprocessError):
        printed = subprocess.check_output(
            shlex.split(command), stderr=subprocess.DEVNULL, cwd="/", timeout=_WHICH_TIMEOUT_SECONDS
        )
        return shutil.which(os.fsdecode(printed.strip()))
    return None
