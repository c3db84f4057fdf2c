"""What a student may see of a package: its statement, its samples, and why their own program failed.

Only the samples are handed out. A program that runs on any other case can print that case's data, and the
validator's message can quote its answer. So of such a failure we repeat nothing that either of them wrote: we
only choose among fixed texts, Python's built-in exceptions and the lines of the student's own code.
"""

import builtins
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gissa.files import KIB, walk_files
from gissa.kattis.format.package import Package
from gissa.kattis.judgement import CaseResult
from gissa.programs.notebooks import NotANotebook, is_notebook, read_sources
from gissa.submission import IGNORED_NAME
from gissa.views import Listing, Section, View

_STATEMENT_FOLDERS = ("statement", "problem_statement")
_STATEMENT_ENDINGS = (".md", ".tex", ".pdf")  # The best for a page comes first.
_SAMPLE_TITLES = {".in": "Input", ".ans": "Output", ".interaction": "Interaction (< judge, > program)"}
_MAX_SHOWN_SAMPLE_BYTES = 8 * KIB
_FRAME = re.compile(r'^  File "(.*)", line (\d{1,9})\b', re.MULTILINE)
_RAISED = re.compile(r"^(\w+)(?::|$)", re.MULTILINE)


def find_statement(package: Package) -> Path | None:
    """Choose the English statement if there is one."""
    paths = [
        path
        for folder in _STATEMENT_FOLDERS
        for ending in _STATEMENT_ENDINGS
        for path in sorted((package.path / folder).glob(f"problem*{ending}"))
        if re.fullmatch(r"problem(\.[\w-]+)?", path.stem)
    ]
    english = [path for path in paths if path.stem in ("problem", "problem.en")]
    return next(iter(english + paths), None)


def _sample_files(package: Package, purpose: str) -> dict[str, dict[str, Path]]:
    """Return each sample's files by their endings. The `purpose` is `statement` or `download`.

    A file such as 1.in.statement takes the place of 1.in for that purpose. In an interactive problem, the
    .in and .ans files are for the validator alone.
    """
    folder = package.path / "data" / "sample"
    samples: dict[str, dict[str, Path]] = {}
    names = {
        re.sub(r"\.(in|interaction)(\.\w+)?$", "", path.relative_to(folder).as_posix())
        for pattern in ("*.in", f"*.in.{purpose}", "*.interaction")
        for path in folder.rglob(pattern)
    }
    for name in sorted(names):
        for ending in _SAMPLE_TITLES:
            choices = [f"{ending}.{purpose}"]
            if ending == ".interaction" or not package.interactive:
                choices += [".out", ending] if ending == ".ans" else [ending]
            paths = [folder / f"{name}{choice}" for choice in choices]
            if path := next(filter(Path.is_file, paths), None):
                samples.setdefault(name, {})[ending] = path
    return samples


def sample_views(package: Package) -> list[View]:
    views: list[View] = []
    for number, files in enumerate(_sample_files(package, "statement").values(), 1):
        endings = [".interaction"] if ".interaction" in files else list(files)
        listings = [Listing(_first_lines(files[ending]), _SAMPLE_TITLES[ending]) for ending in endings]
        views.append(Section(f"Sample {number}", listings))
    return views


def _first_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        lines = file.read(_MAX_SHOWN_SAMPLE_BYTES).decode(errors="replace").splitlines()
        return [*lines, "… The handout has the rest."] if file.read(1) else lines


def handout_files(package: Package) -> dict[str, Path | bytes]:
    files: dict[str, Path | bytes] = {}
    for name, paths in _sample_files(package, "download").items():
        files |= {f"samples/{name}{ending}": path for ending, path in paths.items()}
    attachments = package.path / "attachments"
    if attachments.is_dir():
        for path in walk_files(attachments, IGNORED_NAME):
            files[path.relative_to(attachments).as_posix()] = path
    return files


def describe_crash(case: CaseResult, source_files: Mapping[str, bytes]) -> str:
    """Name the exception and its place, as far as that is safe. The program can forge its traceback."""
    frames = _FRAME.findall(case.stderr)
    if case.verdict != "RTE" or not frames:
        return ""
    line_counts: dict[str, int] = {}  # By the name that a traceback gives a file or a cell.
    for name, content in source_files.items():
        if is_notebook(name):
            with suppress(NotANotebook):
                line_counts |= {
                    f"cell {cell}": len(code.splitlines()) for cell, code in read_sources(content)
                }
        else:
            line_counts[name] = len(content.splitlines())
    places = [f"{name}, line {int(line)}" for name, line in frames if int(line) <= line_counts.get(name, -1)]
    exceptions = [name for name in _RAISED.findall(case.stderr) if _is_built_in_exception(name)]
    sentence = f"The program raised {exceptions[-1] if exceptions else 'an exception'}"
    return f"{sentence} in {places[-1]}." if places else f"{sentence}."


def _is_built_in_exception(name: str) -> bool:
    value = getattr(builtins, name, None)
    return isinstance(value, type) and issubclass(value, BaseException)
