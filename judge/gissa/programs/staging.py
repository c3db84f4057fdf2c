"""A submission's files as its compiler or interpreter gets them."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from gissa.programs import inside, notebooks
from gissa.programs.compiling import CompileError
from gissa.programs.languages import Language

_MOST_SKIPPED_SHOWN = 8


class Staged(NamedTuple):
    files: dict[str, bytes]
    notebooks: list[str]  # those of the files that run a notebook's cells
    notes: list[str]


def notebook_script(name: str, content: bytes) -> tuple[bytes, list[str]]:
    """A Python script that runs a notebook, and the note on what it skips. Raises CompileError."""
    try:
        cells = notebooks.read_cells(content)
    except notebooks.NotANotebook as error:
        raise CompileError(f"{name} {error}.") from None
    code = [(cell.number, cell.code) for cell in cells if cell.code.strip()]
    script = f"{inside.script('notebook_runner.py')}\n\n_run_notebook({code!r})\n".encode()
    skipped = notebooks.skipped_lines(cells)
    shown, more = ", ".join(skipped[:_MOST_SKIPPED_SHOWN]), len(skipped) - _MOST_SKIPPED_SHOWN
    note = f"Magics and shell lines were skipped in {name}: {shown}{f' and {more} more' if more > 0 else ''}."
    return script, [note] if skipped else []


def stage(files: Mapping[str, bytes], language: Language, importable: bool) -> Staged:
    """Endings become lower case, and notebooks scripts. Raises CompileError.

    A notebook ends in .py only if it must be `importable`, since torch.ipynb would then hide torch.
    """
    if not language.sources(files):  # submissions.yaml names the language
        if len(files) != 1:
            raise CompileError(f"None of its files ends in {' '.join(language.extensions)}.")
        files = {PurePosixPath(name).stem + language.extensions[0]: code for name, code in files.items()}
    staged = Staged({}, [], [])
    for name, content in files.items():
        path, is_source = PurePosixPath(name), language.claims(name)
        is_notebook = is_source and notebooks.is_notebook(name)
        if is_notebook:
            content, notes = notebook_script(name, content)
            staged.notes.extend(notes)
        if is_source and (path.suffix not in language.extensions or (is_notebook and importable)):
            usual = str(path.with_suffix(".py" if is_notebook and importable else path.suffix.lower()))
            name = name if usual in files else usual
        if is_notebook:
            staged.notebooks.append(name)
        staged.files[name] = content
    return staged
