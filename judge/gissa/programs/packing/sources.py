"""The sources of a packed file: a program, the modules beside it that it imports, and its data files.

`find_program_files` finds them by reading the code, without running it. `make_header` names them in a comment
at the top of the packed file, and `edited_sources` reads that comment to tell if the packed file is stale.

Every Python submission is searched for such files, so this module imports nothing else of packing.
"""

import ast
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeGuard

import msgspec

from gissa.errors import UserError
from gissa.files import MIB, file_digest, read_bytes
from gissa.programs.notebooks import (
    NotANotebook,
    is_notebook,
    notebook_script,
    python_of,
    read_cells,
    read_sources,
)

_MAX_MODULE_BYTES = 4 * MIB
_MAX_NOTEBOOK_BYTES = 64 * MIB
_MAX_DATA_BYTES = 64 * MIB
# A longer string in the code is not tried as the path of a data file.
_MAX_PATH_CHARACTERS = 199

# The two statements by which a packed file is recognised. `packed_file.pack` writes them.
PACKED_STATEMENTS = re.compile(
    rb"^_data=lzma\.decompress\(base64\.b85decode\('(?P<base85>[^'\n]*)'\)\)\r?\n"
    rb"exec\(_data\[:\d+\]\);main\((?P<parts>.*)\)",
    re.MULTILINE,
)
_HEADER_PREFIX = "# Packed by gissa from "
_HEADER_LINE = re.compile(rb"^%s(\{.*\})\s*$" % _HEADER_PREFIX.encode(), re.MULTILINE)
_DIGEST_CHARACTERS = 6
# A notebook for IPython is not all Python, so we find its imports, and the scripts that it runs, by pattern.
_IMPORT = re.compile(r"\b(?:from +([\w.]+) +)?import +(\([\w\s,]{1,2000}|[\w., *]{1,2000})")
_SCRIPT_NAME = re.compile(r"(?:\bpython3?|%run)(?: +-\w+)* +(?:\./)?(\w[\w/-]{0,200})\.py\b")
# A comment that is meant for the judge, such as the one in which a starter names its vocabulary. A byte order
# mark may come before it.
_JUDGE_COMMENT = re.compile(rb"^(?:\xef\xbb\xbf)?(# gissa [ -~]+)", re.MULTILINE)


class ProgramFile(NamedTuple):
    """One of the files that a program consists of."""

    name: str  # Its name in the packed file: a module's path from the program, or a data file's bare name.
    path: Path
    content: bytes


class UnparsableFile(UserError):
    """The file at `path` is not valid Python, so we cannot tell what it imports."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(message)
        self.path = path


def can_be_packed(program: Path) -> bool:
    return program.suffix.lower() == ".py" or is_notebook(program.name)


def is_packed(code: bytes) -> bool:
    return bool(PACKED_STATEMENTS.search(code))


def find_program_files(program: Path, data_paths: Sequence[Path] = ()) -> list[ProgramFile]:
    """Read the program, then its modules, then its data files.

    Without `data_paths`, the data files are those whose paths the code spells out.
    """
    content = read_bytes(program, _MAX_NOTEBOOK_BYTES if is_notebook(program.name) else _MAX_MODULE_BYTES)
    if not can_be_packed(program):
        raise UserError(f"{program} is not a .py file or a notebook; name the program first, then its data.")

    files: dict[str, ProgramFile] = {}
    mentioned_paths: list[Path] = []
    for module, tree in _follow_imports(ProgramFile(program.name, program, content)):
        files[module.name] = module
        if not data_paths:
            mentioned_paths += _mentioned_data_paths(tree, [module.path.parent, program.parent])

    for path in data_paths or mentioned_paths:
        if any(path.resolve() == file.path.resolve() for file in files.values()):
            continue
        if path.name in files:
            raise UserError(f"{files[path.name].path} and {path} have the same name; rename one.")
        file = ProgramFile(path.name, path, _read_even_if_empty(path, _MAX_DATA_BYTES))
        if path.suffix == ".py":
            _parse_file(file)  # This only refuses a file that is not valid Python.
        files[file.name] = file
    return list(files.values())


def find_modules(program: Path, content: bytes, is_wanted: Callable[[Path], bool]) -> list[ProgramFile]:
    """Read the modules beside a program that it may import or run, directly or not. It need not be valid."""
    modules: dict[str, ProgramFile] = {}
    queue = [ProgramFile(program.name, program, content)]
    for file in queue:
        scripts = _SCRIPT_NAME.findall(_code_without_comment_lines(file.name, file.content))
        for imported in [
            *(script.split("/") for script in scripts),
            *imported_modules(file.name, file.content),
        ]:
            for name in _files_run_by_import(imported, program.parent):
                path = program.parent / name
                if name not in modules and name != program.name and path.is_file() and is_wanted(path):
                    modules[name] = _read_module(name, program.parent)
                    queue.append(modules[name])
    return list(modules.values())


def imported_modules(name: str, content: bytes) -> Iterator[list[str]]:
    """Yield the parts of each dotted name that a file or a notebook imports. It need not be valid."""
    code = _code_without_comment_lines(name, content)
    for origin, names in dict.fromkeys(_IMPORT.findall(code)):
        level = len(origin) - len(origin.lstrip("."))
        package = name.split("/")[:-level] if level else []
        for listed in names.split(","):
            dotted = f"{origin}.{listed.strip('( ').strip().partition(' ')[0]}"
            parts = [*package, *filter(None, dotted.split("."))]
            if len(dotted) <= _MAX_PATH_CHARACTERS:
                yield parts


def _code_without_comment_lines(name: str, content: bytes) -> str:
    code = content.decode(errors="replace")
    if is_notebook(name):
        try:
            code = "\n".join(source for _, source in read_sources(content))
        except NotANotebook:
            return ""
    return re.sub(r"(?m)^[ \t]*#.*", "", code)


def contents_to_pack(files: Sequence[ProgramFile]) -> tuple[dict[str, bytes], list[str]]:
    """Return the content to pack under each name, with the program first, and notes for the user.

    A notebook is packed as a script that runs its cells.
    """
    program, *others = files
    contents = {file.name: file.content for file in others}
    if not is_notebook(program.name):
        return {program.name: program.content} | contents, []
    script, notes = notebook_script(program.name, program.content)
    return {"__main__.py": script} | contents, notes


def _follow_imports(program: ProgramFile) -> Iterator[tuple[ProgramFile, ast.Module]]:
    """Yield the program, and every module in its folder that it needs, each with its syntax tree."""
    folder = program.path.parent
    seen_names = {program.name}
    queue = [program]
    while queue:
        module = queue.pop(0)
        tree = _parse_file(module)
        yield module, tree
        for imported in _imported_names(tree, module.name):
            for name in _files_run_by_import(imported, folder):
                if name not in seen_names:
                    seen_names.add(name)
                    queue.append(_read_module(name, folder))


def _imported_names(tree: ast.Module, module_name: str) -> Iterator[list[str]]:
    """Yield each dotted name that a module imports, as a list of its parts. Relative names are resolved."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name.split(".")
        elif isinstance(node, ast.ImportFrom):
            package = module_name.split("/")[: -node.level] if node.level else []
            if node.module:
                package += node.module.split(".")
            for alias in node.names:
                yield [*package, alias.name]


def _files_run_by_import(name_parts: list[str], folder: Path) -> list[str]:
    """List the files in `folder` that an import runs: each package's __init__.py, and then the module.

    Python also imports from a folder that has no __init__.py. The loader does not, so one is listed for it.
    """
    names: list[str] = []
    missing_inits: list[str] = []
    for length in range(1, len(name_parts) + 1):
        stem = "/".join(name_parts[:length])
        init = f"{stem}/__init__.py"
        if (folder / init).is_file():
            names += [*missing_inits, init]
        elif (folder / f"{stem}.py").is_file():
            return [*names, *missing_inits, f"{stem}.py"]
        else:
            missing_inits.append(init)
    return names


def _mentioned_data_paths(tree: ast.Module, folders: Sequence[Path]) -> Iterator[Path]:
    """Yield the data files whose paths a module spells out, as "data/x.npy" or as here / "data" / "x.npy"."""
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    relative_paths = [Path(text) for text in dict.fromkeys(constants) if _may_be_relative_path(text)]
    for folder in folders:
        subfolders = [folder / path for path in relative_paths if os.path.isdir(folder / path)]
        for parent in dict.fromkeys([folder, *subfolders]):
            for relative_path in relative_paths:
                path = parent / relative_path
                if os.path.isfile(path) and path.suffix != ".py":
                    yield path


def _may_be_relative_path(constant: object) -> TypeGuard[str]:
    """True for a string that could name a file in the program's folder or below it."""
    if not isinstance(constant, str) or not 0 < len(constant) <= _MAX_PATH_CHARACTERS:
        return False
    return not os.path.isabs(constant) and ".." not in Path(constant).parts


def _read_module(name: str, folder: Path) -> ProgramFile:
    path = folder / name
    if not path.is_file():  # This is the __init__.py of a folder that has none.
        return ProgramFile(name, path, b"")
    return ProgramFile(name, path, _read_even_if_empty(path, _MAX_MODULE_BYTES))


def _read_even_if_empty(path: Path, max_bytes: int) -> bytes:
    if path.is_file() and path.stat().st_size == 0:
        return b""
    return read_bytes(path, max_bytes)


def _parse_file(file: ProgramFile) -> ast.Module:
    """Parse a Python file, or all the cells of a notebook as one module."""
    if not is_notebook(file.name):
        return _parse_code(file.content, file.path, place=str(file.path))
    try:
        cells = read_cells(file.content)
    except NotANotebook as error:
        raise UnparsableFile(file.path, f"{file.path} {error}.") from None
    statements: list[ast.stmt] = []
    for cell in cells:
        statements += _parse_code(cell.code, file.path, place=f"{file.path}, cell {cell.number}").body
    return ast.Module(statements, type_ignores=[])


def _parse_code(code: bytes | str, path: Path, place: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        message = f"{place}, line {error.lineno or 1}: {error.msg}. Fix that, then pack it."
    except (ValueError, RecursionError, MemoryError):
        message = f"{path} cannot be read as Python; save it as UTF-8 text."
    raise UnparsableFile(path, message)


def make_header(files: Sequence[ProgramFile], packed_path: Path) -> str:
    """Return the comment that opens a packed file. It gives each source's relative path and short digest."""
    import hashlib
    import json

    digests = {}
    for file in files:
        relative_path = os.path.relpath(file.path, packed_path.parent)
        digests[relative_path] = hashlib.sha256(file.content).hexdigest()[:_DIGEST_CHARACTERS]
    header = _HEADER_PREFIX + json.dumps(digests, separators=(",", ":"))

    # The judge does not look inside the compressed code, so a comment that is meant for it is repeated here.
    program = files[0]
    judge_comment = _JUDGE_COMMENT.search(python_of(program.name, program.content))
    if judge_comment:
        return f"{judge_comment[1].decode()}\n{header}"
    return header


def edited_sources(packed_path: Path, code: bytes) -> list[Path]:
    """List the sources that have changed since a file was packed. A file without a valid header has none."""
    header = _HEADER_LINE.search(code)
    if not header:
        return []
    try:
        digests = msgspec.json.decode(header[1], type=dict[str, str])
    except ValueError:
        return []
    edited = []
    for relative_path, digest in digests.items():
        path = Path(os.path.normpath(packed_path.parent / relative_path))
        if os.path.isfile(path) and not file_digest(path).hex().startswith(digest):
            edited.append(path)
    return edited
