"""What problem.yaml says about judging, whatever the format version."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from gissa.files import KIB
from gissa.options import MAX_TIME_LIMIT_SECONDS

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
