"""What the reader of each format version yields."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from gissa.config import LARGEST_SETTINGS, bad_key
from gissa.errors import UserError
from gissa.files import KIB
from gissa.kattis.format import default_validator
from gissa.kattis.format.testdata import Group, KnownOutput
from gissa.options import MAX_TIME_LIMIT_SECONDS
from gissa.storage import cached_folder
from gissa.submission import Submission, read_submission

Positive = Annotated[float, Meta(gt=0, le=1e6)]
# The format has a second code, which we call a variant, for some languages when they come with a library.
VARIANTS = {"python3": "python3numpy", "cpp": "cppgmp", "c": "cgmp", "java": "javaalgs4"}
PLAIN_LANGUAGES = {variant: plain for plain, variant in VARIANTS.items()}


class PackageLimits(Struct, frozen=True, forbid_unknown_fields=True):
    """In seconds and MiB, but `code` in KiB. The defaults are those of problemtools."""

    time_limit: Annotated[float, Meta(gt=0, le=MAX_TIME_LIMIT_SECONDS)] | None = None
    time_multiplier: Positive = 5  # from the slowest accepted run to the limit
    time_safety_margin: Positive = 2  # from the limit to a run that is clearly too slow
    time_resolution: Positive = 1
    memory: Positive = 1024
    output: Positive = 8
    code: Positive = 128
    compilation_time: Positive = 60
    compilation_memory: Positive = 1024
    validation_time: Positive = 60
    validation_memory: Positive = 1024
    validation_output: Positive = 8
    validation_passes: Annotated[int, Meta(ge=2)] = 2

    @property
    def code_bytes(self) -> int:
        return int(self.code * KIB)


class Metadata(Struct, frozen=True, kw_only=True):
    limits: PackageLimits
    scoring: bool
    interactive: bool
    multi_pass: bool
    maximising: bool = True
    submit_answer: bool = False  # a submission is the answers, not a program
    languages: tuple[str, ...] | None = None  # the codes of those allowed; None for all
    may_write_files: bool | None = True  # None for only with libraries, which need temporary files
    output_limit_covers_all: bool = False  # stderr and written files too
    validator_sees_submission: bool = False  # in its working folder
    validator_ends_input: bool = False  # by closing its output, as on DOMjudge; on Kattis only by exiting

    def allows(self, language_code: str) -> bool:
        return self.languages is None or language_code in self.languages


class Descriptive(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys of problem.yaml that judging does not read."""

    problem_format_version: Any = None
    name: Any = None
    uuid: Any = None
    author: Any = None
    source: Any = None
    source_url: Any = None
    license: Any = None
    rights_owner: Any = None
    keywords: Any = None


Constants = Mapping[str, str]  # by `name` and by `name.variant`
NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
_SEQUENCE = re.compile(rb"\{\{([\w.]{1,200})\}\}")


def substitute(constants: Constants, data: bytes, path: Path) -> bytes:
    """A sequence that names no constant stays."""
    growth = 0

    def value(sequence: re.Match[bytes]) -> bytes:
        nonlocal growth
        text = constants.get(sequence[1].decode(), sequence[0].decode()).encode()
        if (growth := growth + len(text) - len(sequence[0])) > LARGEST_SETTINGS:
            raise UserError(
                f"{path} grows by over {LARGEST_SETTINGS:,} bytes when its constants are replaced."
            )
        return text

    return _SEQUENCE.sub(value, data) if constants else data


def substituted(constants: Constants, source: Submission) -> dict[str, bytes]:
    return {name: substitute(constants, data, source.path) for name, data in source.files.items()}


def expanded(constants: Constants, path: Path) -> Path:
    """A file or folder with its constants replaced: a copy in the cache, or itself if it has none."""
    if not constants or not path.exists():
        return path
    source = read_submission(path)
    files = substituted(constants, source)
    if files == source.files:
        return path

    def make(folder: Path) -> None:
        for name, data in files.items():
            file = folder / path.name / name if path.is_dir() else folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)

    return cached_folder("expanded", (path.name, path.is_dir(), sorted(files.items())), make) / path.name


class Reading(Struct, frozen=True, kw_only=True):
    metadata: Metadata
    data: Group
    grader: Path | None = None
    constants: dict[str, str] = {}
    known_outputs: tuple[KnownOutput, ...] = ()
    expects_by_case: bool = False  # a folder of submissions names its cases' verdicts, not the final one
    notes: tuple[str, ...] = ()


def token_rules(flags: tuple[str, ...], legacy: bool, file: Path, key: str) -> default_validator.TokenRules:
    try:
        return default_validator.parse_flags(flags, legacy)
    except ValueError as error:
        raise bad_key(file, key, str(error)) from None
