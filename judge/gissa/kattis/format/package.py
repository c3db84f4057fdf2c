"""The model of a package, which is the same for every format version.

A `Package` holds what problem.yaml says about judging (`PackageMetadata`), the tree of test data, and the
paths of the package's programs. The end of this file deals with constants: problem.yaml may define values
that replace `{{name}}` in the package's programs and settings.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from gissa.config import LARGEST_SETTINGS
from gissa.errors import UserError
from gissa.files import KIB, tree_stamp
from gissa.kattis.format.examples import ExampleSubmission, read_examples
from gissa.kattis.format.folders import MAX_ENTRIES
from gissa.kattis.format.testdata import Group, KnownOutput, select_groups
from gissa.options import MAX_TIME_LIMIT_SECONDS
from gissa.storage import cached_folder
from gissa.submission import IGNORED_NAME, Submission, read_submission

# The format has a second code, which we call a variant, for some languages when they come with a library.
VARIANTS = {"python3": "python3numpy", "cpp": "cppgmp", "c": "cgmp", "java": "javaalgs4"}
PLAIN_LANGUAGES = {variant: plain for plain, variant in VARIANTS.items()}

Constants = Mapping[str, str]  # Each constant's value, by `name` and by `name.variant`.
_CONSTANT_REFERENCE = re.compile(rb"\{\{([\w.]{1,200})\}\}")
_Positive = Annotated[float, Meta(gt=0, le=1e6)]


class PackageLimits(Struct, frozen=True, forbid_unknown_fields=True):
    """The `limits` of problem.yaml, with the defaults of problemtools.

    Times are in seconds and sizes in MiB, except that `code` is in KiB.
    """

    time_limit: Annotated[float, Meta(gt=0, le=MAX_TIME_LIMIT_SECONDS)] | None = None
    time_multiplier: _Positive = 5  # The time limit is at least this times the slowest accepted run.
    time_safety_margin: _Positive = 2  # A run is clearly too slow at this times the time limit.
    time_resolution: _Positive = 1
    memory: _Positive = 1024
    output: _Positive = 8
    code: _Positive = 128
    compilation_time: _Positive = 60
    compilation_memory: _Positive = 1024
    validation_time: _Positive = 60
    validation_memory: _Positive = 1024
    validation_output: _Positive = 8
    validation_passes: Annotated[int, Meta(ge=2)] = 2


class PackageMetadata(Struct, frozen=True, kw_only=True):
    """What problem.yaml says about judging."""

    limits: PackageLimits
    scoring: bool  # True if a submission gets a score, and not just a verdict.
    interactive: bool  # True if the submission talks to the output validator while it runs.
    multi_pass: bool  # True if the output validator may have the submission run again, on new input.
    maximising: bool = True  # True if a higher score is a better one.
    submit_answer: bool = False  # True if a submission holds the answers, and is not a program.
    languages: tuple[str, ...] | None = None  # The codes of the allowed languages. None allows all.
    # None means that a submission may write files only if it has libraries, which need temporary files.
    may_write_files: bool | None = True
    output_limit_covers_all: bool = False  # True if stderr and written files count towards the limit.
    validator_sees_submission: bool = False  # True if the validator's working folder has the submission.
    # True if the validator ends the submission's input by closing its output, as on DOMjudge. On Kattis
    # the input ends only when the validator exits.
    validator_ends_input: bool = False

    def allows(self, language_code: str) -> bool:
        return self.languages is None or language_code in self.languages


class DescriptiveKeys(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys that problem.yaml may have in every format version, and that do not affect judging."""

    problem_format_version: Any = None
    name: Any = None
    uuid: Any = None
    author: Any = None
    source: Any = None
    source_url: Any = None
    license: Any = None
    rights_owner: Any = None
    keywords: Any = None


class Package(Struct, frozen=True, kw_only=True):
    """A package that has been read and checked."""

    path: Path
    metadata: PackageMetadata
    data: Group  # The root of the test data, which stands for data/.
    grader: Path | None = None  # The package's program for grading groups, if some group uses it.
    constants: Constants = {}
    known_outputs: tuple[KnownOutput, ...] = ()
    # True if a folder such as submissions/wrong_answer names the verdicts of cases, not the final verdict.
    expects_by_case: bool = False
    notes: tuple[str, ...] = ()  # What the report should say about the package, such as a file left out.

    # These are read alike for every format version, so `load_package` sets them.
    time_limit: float | None = None  # None if the limit must be derived from the example submissions.
    include_folder: Path | None = None  # Holds, for each language, files that are added to submissions.
    libraries: tuple[str, ...] = ()  # What a Python submission may import.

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
        return self.metadata.maximising

    @property
    def max_score(self) -> float | None:
        return self.data.best_score if self.maximising else None

    @property
    def max_source_bytes(self) -> int:
        return int(self.metadata.limits.code * KIB)

    @property
    def programs(self) -> list[Path]:
        """The validators and the grader, which must be built before judging. Each is listed once."""
        programs = [validator for case in self.data.cases() for validator in case.validators]
        if self.grader:
            programs.append(self.grader)
        return list(dict.fromkeys(programs))

    def with_only_groups(self, choices: Sequence[str | int]) -> Self:
        """Return the package with its test data, and so its `max_score`, cut down by `select_groups`."""
        return replace(self, data=select_groups(self.data, choices))

    def examples(self) -> list[ExampleSubmission]:
        """Read the example submissions, and what is expected of each."""
        return read_examples(self.path / "submissions", self.expects_by_case, self.scoring)

    def language_code(self, detected: str, needs_variant: bool = False) -> str:
        """The code under which a program is judged, given the code that its file endings point to.

        A student on Kattis picks a variant, such as python3numpy, from a menu. Here it is picked if the
        program needs it, if the plain language is not allowed, or if only the variant has included files.
        """
        variant = VARIANTS.get(detected)
        if not variant or not self.metadata.allows(variant):
            return detected
        only_variant_has_files = self._include_folder_for(variant) and not self._include_folder_for(detected)
        if needs_variant or only_variant_has_files or not self.metadata.allows(detected):
            return variant
        return detected

    def included_files(self, language_code: str) -> dict[str, bytes]:
        """The files that the package adds to a submission in this language."""
        folder = self._include_folder_for(language_code)
        return read_submission(folder).files if folder else {}

    def _include_folder_for(self, language_code: str) -> Path | None:
        names = [language_code, "default"]
        plain = PLAIN_LANGUAGES.get(language_code)
        if plain and not self.metadata.allows(plain):  # Its folder can then only be meant for the variant.
            names.insert(1, plain)
        for name in names:
            if self.include_folder and (self.include_folder / name).is_dir():
                return self.include_folder / name
        return None

    def stamp(self) -> object:
        """A value that changes whenever a file of the package does. It is quick, since no file is read."""
        return tree_stamp(self.path, IGNORED_NAME, MAX_ENTRIES)


def replace_constants(content: bytes, constants: Constants, path: Path) -> bytes:
    """Replace each `{{name}}` in the content of the file `path`. A name that is no constant stays."""
    if not constants:
        return content
    added_bytes = 0

    def value_of(reference: re.Match[bytes]) -> bytes:
        nonlocal added_bytes
        name = reference[1].decode()
        value = constants[name].encode() if name in constants else reference[0]
        added_bytes += len(value) - len(reference[0])
        if added_bytes > LARGEST_SETTINGS:
            raise UserError(
                f"{path} grows by over {LARGEST_SETTINGS:,} bytes when its constants are replaced."
            )
        return value

    return _CONSTANT_REFERENCE.sub(value_of, content)


def files_with_constants(program: Submission, constants: Constants) -> dict[str, bytes]:
    """The files of one of the package's programs, with the constants replaced."""
    return {
        name: replace_constants(content, constants, program.path) for name, content in program.files.items()
    }


def path_with_constants(path: Path, constants: Constants) -> Path:
    """Return a cached copy of a file or folder with the constants replaced, or `path` if it uses none."""
    if not constants or not path.exists():
        return path
    original = read_submission(path)
    files = files_with_constants(original, constants)
    if files == original.files:
        return path

    def fill(folder: Path) -> None:
        parent = folder / path.name if path.is_dir() else folder
        for name, content in files.items():
            file = parent / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)

    cache_key = (path.name, path.is_dir(), sorted(files.items()))
    return cached_folder("expanded", cache_key, fill) / path.name
