"""Working out what a submission to a package is, before anything is built.

`read_program` reads it from disk, and `choose_language` says which language it is judged in. A submission to
a submit-answer problem may hold a file of output for each case in place of a program. Its language is then
`ANSWERS`, and `match_answers` pairs its files with the cases.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from gissa.errors import UserError
from gissa.kattis.format import ARCHIVE_ENDINGS
from gissa.kattis.format.examples import ExampleSubmission
from gissa.kattis.format.folders import looks_like_program
from gissa.kattis.format.package import PLAIN_LANGUAGES, VARIANTS, Package
from gissa.kattis.format.testdata import Case
from gissa.programs.languages import Language, UnknownLanguage, detect_language, user_table_path
from gissa.programs.notebooks import is_notebook, source_size
from gissa.programs.packing import sources
from gissa.programs.packing.sources import ProgramFile
from gissa.submission import Submission, list_files, read_submission
from gissa.views import list_names

_ANSWER_ENDINGS = (".ans", ".out", ".txt")
ANSWERS = Language(code="answers", name="Answers", extensions=(*_ANSWER_ENDINGS, *ARCHIVE_ENDINGS), run="")

# Students keep such files beside a program to try it on. It must not find them when it is judged.
_LOCAL_TEST_DATA = re.compile(r"(in|out)(put)?\d*(\.txt)?|.*\.(in|out|ans)", re.IGNORECASE)
_GMP_LINKER_FLAGS = {"cgmp": "-lgmp", "cppgmp": "-lgmpxx -lgmp"}
_GMP_HEADER = re.compile(rb'#\s*include\s*[<"]gmp(xx)?\.h[>"]')


def read_program(path: Path, package: Package) -> Submission:
    """Read a user's program, and pack it if it uses files beside it, since Kattis takes one file.

    A program that is already packed is checked against its sources, in case the latest edit is not in it.
    """
    submission = read_submission(path)
    if (
        path.is_dir()
        or not sources.can_be_packed(path)
        or source_size(submission.files) > package.max_source_bytes
    ):
        return submission

    code = submission.files[path.name]
    edited = sources.edited_sources(path, code)
    if edited:
        names = ", ".join(map(str, edited))
        note = f"Your latest edit was not judged: {names} changed after {path} was packed. Pack it again."
        return Submission(path, submission.files, (note,), tuple(edited))

    # A package's included code imports the program, and so needs it as it is.
    if package.included_files(package.language_code("python3")) or sources.is_packed(code):
        return submission
    files = _files_to_pack(path, package)
    return _pack(files, package.max_source_bytes) if len(files) > 1 else submission


def _files_to_pack(program: Path, package: Package) -> list[ProgramFile]:
    """The program, and those of the files that it names which it may see when it is judged."""
    try:
        files = sources.find_program_files(program)
    except sources.UnparsableFile as error:
        if error.path != program:
            raise
        return []  # The judge will report the compile error.
    return [file for file in files if file.path == program or not _is_hidden(file, program, package)]


def _is_hidden(file: ProgramFile, program: Path, package: Package) -> bool:
    """True for the student's test data and for the package's files.

    A program may still use the package's attachments and, if it lies in the package, its own folder.
    """
    if _LOCAL_TEST_DATA.fullmatch(file.name):
        return True
    path = file.path.resolve()
    program_folder = program.resolve().parent
    if package.path in program_folder.parents and path.is_relative_to(program_folder):
        return False
    return path.is_relative_to(package.path) and not path.is_relative_to(package.path / "attachments")


def _pack(files: list[ProgramFile], size_limit: int) -> Submission:
    from gissa.programs.packing.packer import pack_program

    program, *others = files
    contents, notes = sources.contents_to_pack(files)
    packed = pack_program(sources.make_header(files, program.path), contents, size_limit)
    other_names = ", ".join(file.name for file in others)
    note = f"{program.name} was packed with {other_names} for this run. To hand it in, run `gissa pack`."
    name = "submission.py" if is_notebook(program.name) else program.name
    return Submission(program.path, {name: packed}, (note, *notes), tuple(file.path for file in files))


class LanguageChoice(NamedTuple):
    code: str  # The format's code. It may name a variant, such as cppgmp, that `language` does not.
    language: Language  # How to build and run the submission.
    included: dict[str, bytes]  # The files that the package adds to it.


def choose_language(
    submission: Submission, package: Package, languages: Mapping[str, Language], stated_code: str | None
) -> LanguageChoice:
    """Use the code that submissions.yaml states, if any, or else the one that suits the files and package."""
    code = stated_code
    if not code:
        detected = language_of(submission, package, languages).code
        needs_gmp = VARIANTS.get(detected) in _GMP_LINKER_FLAGS and _includes_gmp(submission.files)
        code = package.language_code(detected, needs_variant=needs_gmp)
    included = package.included_files(code)

    if code == ANSWERS.code and package.metadata.submit_answer:
        language = ANSWERS
    elif code in languages:
        language = languages[code]
    elif code in PLAIN_LANGUAGES:
        language = languages[PLAIN_LANGUAGES[code]]
        # Only a program that uses GMP is linked with it, so that the others build where it is not installed.
        if code in _GMP_LINKER_FLAGS and _includes_gmp(submission.files | included):
            language = replace(language, compile=f"{language.compile} {_GMP_LINKER_FLAGS[code]}")
    else:
        raise UnknownLanguage(
            f"{submission.path} is in {code}, which gissa does not know; add it in {user_table_path()}."
        )
    return LanguageChoice(code, language, included)


def language_of(submission: Submission, package: Package, languages: Mapping[str, Language]) -> Language:
    """Return the language that the files are in, or raise UnknownLanguage.

    A submit-answer problem takes a program too, and runs it, unless the program comes with its answers.
    """
    if _has_secret_answer(submission.files, package):
        return ANSWERS
    try:
        return detect_language(submission.path, submission.files, languages)
    except UnknownLanguage:
        if not package.metadata.submit_answer:
            raise
    if not ANSWERS.source_names(submission.files):
        raise UnknownLanguage(f"{submission.path} holds no answers; they end in {' '.join(_ANSWER_ENDINGS)}.")
    return ANSWERS


def is_program(example: ExampleSubmission, package: Package, languages: Mapping[str, Language]) -> bool:
    """True for source code, whether or not this machine can run it. False for answers or notes."""
    if example.language:
        return True
    names = list_files(example.path)
    if _has_secret_answer(names, package):
        return False
    is_known = any(language.is_source(name) for language in languages.values() for name in names)
    return is_known or looks_like_program(example.path)


def _includes_gmp(files: Mapping[str, bytes]) -> bool:
    return any(_GMP_HEADER.search(content) for content in files.values())


class Answers(NamedTuple):
    """The files of a submit-answer submission, paired with the cases."""

    by_input: dict[Path, bytes]  # The answer to each case, by the path of the case's input.
    covers_sample: bool  # If this is False, the sample is not judged.
    size_bytes: int  # The size of all files, once they are unpacked.
    notes: tuple[str, ...]


def match_answers(submission: Submission, package: Package) -> Answers:
    """Pair each file with the case that it is named after. Raises UserError if that is ambiguous."""
    files = submission.files
    if submission.path.suffix.lower() in ARCHIVE_ENDINGS and submission.path.is_file():
        from gissa.archives import unpack_zip

        files = read_submission(unpack_zip(submission.path)).files
    cases = list(package.data.cases())
    secret_cases = [case for case in cases if not _is_sample(case)]
    any_name_will_do = len(files) == 1 and len({case.input for case in secret_cases}) == 1

    file_names: dict[Path, str] = {}
    unused = []
    for name in files:
        answered = _cases_answered_by(name, cases)
        if not answered and any_name_will_do and name.lower().endswith(_ANSWER_ENDINGS):
            answered = secret_cases
        if not answered:
            unused.append(name)
            continue
        if len({case.input for case in answered}) > 1:
            raise UserError(
                f"{name} may answer {answered[0].name} or {answered[1].name};"
                " put it in a folder named after its group."
            )
        earlier_name = file_names.setdefault(answered[0].input, name)
        if files[earlier_name] != files[name]:
            raise UserError(f"Both {earlier_name} and {name} answer {answered[0].name}; keep one.")
    if not file_names:
        raise UserError(f"No file answers a case; name each file after its case, as in {cases[-1].name}.ans.")

    notes = (f"Not used, since no case has such a name: {list_names(unused, at_most=1)}.",) if unused else ()
    return Answers(
        by_input={path: files[name] for path, name in file_names.items()},
        covers_sample=any(case.input in file_names for case in cases if _is_sample(case)),
        size_bytes=source_size(files),
        notes=notes,
    )


def _cases_answered_by(file_name: str, cases: list[Case]) -> list[Case]:
    """The cases whose path has the longest ending in common with the file's. Secret cases are preferred."""
    if not file_name.lower().endswith(_ANSWER_ENDINGS):
        return []
    parts = PurePosixPath(file_name.lower()).with_suffix("").parts
    for start in range(len(parts)):
        ending = "/" + "/".join(parts[start:])
        matches = [case for case in cases if f"/{case.name.lower()}".endswith(ending)]
        if matches:
            return [case for case in matches if not _is_sample(case)] or matches
    return []


def _has_secret_answer(file_names: Iterable[str], package: Package) -> bool:
    if not package.metadata.submit_answer:
        return False
    cases = list(package.data.cases())
    return any(not _is_sample(case) for name in file_names for case in _cases_answered_by(name, cases))


def _is_sample(case: Case) -> bool:
    return case.name.startswith("sample/")
