"""Reading the user's own program, which may lean on the files beside it, or be packed from them."""

import re
from pathlib import Path

from gissa.kattis.format.package import Package
from gissa.programs.notebooks import is_notebook, source_size
from gissa.programs.packing import origins
from gissa.programs.packing.packed_file import is_packed
from gissa.programs.packing.sources import Unreadable, can_be_packed, collect, contents
from gissa.submission import Submission, read_submission

# What contestants keep beside a program to try it on. It must not find these when it is judged.
_OWN_TEST_DATA = re.compile(r"(in|out)(put)?\d*(\.txt)?|.*\.(in|out|ans)", re.IGNORECASE)


def _is_secret(file: Path, program: Path, package: Package) -> bool:
    """Whatever lies in the package, but for what it hands out and the program's own folder in it."""
    file, own = file.resolve(), program.resolve().parent
    open_to_it = [package.path / "attachments", *([own] if package.path in own.parents else [])]
    return file.is_relative_to(package.path) and not any(map(file.is_relative_to, open_to_it))


def _neighbours(path: Path, package: Package) -> dict[str, tuple[Path, bytes]]:
    """The program, and what it names of the files beside it."""
    try:
        found = collect(path)
    except Unreadable as error:
        if error.path != path:
            raise
        return {}  # the judge says why it does not compile
    return {
        name: (file, content)
        for name, (file, content) in found.items()
        if file == path or not (_OWN_TEST_DATA.fullmatch(name) or _is_secret(file, path, package))
    }


def read_program(path: Path, package: Package) -> Submission:
    source = read_submission(path)
    if path.is_dir() or not can_be_packed(path) or source_size(source.files) > package.size_limit:
        return source
    if edited := origins.edited_since(path, source.files[path.name]):
        names = ", ".join(map(str, edited))
        note = f"Your latest edit was not judged: {names} changed after {path} was packed. Pack it again."
        return Submission(path, source.files, (note,), tuple(edited))
    # A package's included code imports the program, and so needs it as it is.
    if package.included(package.language_code("python3")) or is_packed(source.files[path.name]):
        return source
    if len(found := _neighbours(path, package)) < 2:
        return source

    from gissa.programs.packing.packer import pack_program

    files, notes = contents(found)
    packed = pack_program(origins.header(found, path), files, package.size_limit)
    note = f"It was packed on the way, with {', '.join(list(files)[1:])}. Upload what `gissa pack` writes."
    name = "submission.py" if is_notebook(path.name) else path.name
    return Submission(path, {name: packed}, (note, *notes), tuple(file for file, _ in found.values()))
