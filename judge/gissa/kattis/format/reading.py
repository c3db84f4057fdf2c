"""What the reader of each format version yields."""

from pathlib import Path

from msgspec import Struct

from gissa.config import bad_key
from gissa.kattis.format import default_validator
from gissa.kattis.format.metadata import Metadata
from gissa.kattis.format.testdata import Group, KnownOutput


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
