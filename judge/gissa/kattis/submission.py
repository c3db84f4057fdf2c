"""Reading the program that a user asks us to judge.

A Python program that uses files beside it is packed on the way, since Kattis takes one file. A program that
is already packed is checked against its sources, so that the user learns if their latest edit is not in it.
"""

import re
from pathlib import Path

from gissa.kattis.format.package import Package
from gissa.programs.notebooks import is_notebook, source_size
from gissa.programs.packing import sources
from gissa.programs.packing.sources import ProgramFile
from gissa.submission import Submission, read_submission

# Students keep such files beside a program to try it on. It must not find them when it is judged.
_LOCAL_TEST_DATA = re.compile(r"(in|out)(put)?\d*(\.txt)?|.*\.(in|out|ans)", re.IGNORECASE)


def read_program(path: Path, package: Package) -> Submission:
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
    note = f"It was packed on the way, with {other_names}. Upload what `gissa pack` writes."
    name = "submission.py" if is_notebook(program.name) else program.name
    return Submission(program.path, {name: packed}, (note, *notes), tuple(file.path for file in files))
