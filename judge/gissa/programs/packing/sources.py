"""Finds what a user's program is made of: itself, the modules beside it that it imports, and its data."""

import ast
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from gissa.errors import UserError
from gissa.files import read_bytes
from gissa.programs.notebooks import NotANotebook, is_notebook, read_cells
from gissa.programs.staging import notebook_script

_LARGEST_MODULE = 4 << 20
_LARGEST_DATA = _LARGEST_NOTEBOOK = 64 << 20


class Unreadable(UserError):
    def __init__(self, path: Path, why: str) -> None:
        super().__init__(f"{path}{why}")
        self.path = path


def _parse(source: bytes | str, path: Path, place: str = "") -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        raise Unreadable(
            path, f"{place}, line {error.lineno or 1}: {error.msg}. Fix that, then pack it."
        ) from None
    except (ValueError, RecursionError, MemoryError):
        raise Unreadable(path, " cannot be read as Python; save it as UTF-8 text.") from None


def _parse_program(content: bytes, path: Path) -> ast.Module:
    if not is_notebook(path.name):
        return _parse(content, path)
    try:
        trees = [_parse(cell.code, path, f", cell {cell.number}") for cell in read_cells(content)]
    except NotANotebook as error:
        raise Unreadable(path, f" {error}.") from None
    return ast.Module([statement for tree in trees for statement in tree.body], [])


def can_be_packed(program: Path) -> bool:
    return program.suffix.lower() == ".py" or is_notebook(program.name)


def _imports(tree: ast.Module, file: str) -> Iterator[list[str]]:
    """The parts of each dotted name that the module at `file` may import."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = file.split("/")[: -node.level] + (node.module.split(".") if node.module else [])
            yield from ([*base, alias.name] for alias in node.names)


def _local_files(parts: list[str], folder: Path) -> list[str]:
    """The files in `folder` that the import runs, with the __init__.py that each package has or implies."""
    files: list[str] = []
    implied: list[str] = []
    for end in range(1, len(parts) + 1):
        stem = "/".join(parts[:end])
        if (folder / stem / "__init__.py").is_file():
            files += [*implied, f"{stem}/__init__.py"]
        elif (folder / f"{stem}.py").is_file():
            return [*files, *implied, f"{stem}.py"]
        else:
            implied.append(f"{stem}/__init__.py")
    return files


def _named_files(tree: ast.Module, folders: Sequence[Path]) -> Iterator[Path]:
    """The files whose path the module spells out, as "data/x.npy" or as folder / "data" / "x.npy"."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    texts = dict.fromkeys(text for text in constants if isinstance(text, str) and 0 < len(text) < 200)
    paths = [Path(text) for text in texts if not os.path.isabs(text) and ".." not in Path(text).parts]
    for folder in folders:
        places = dict.fromkeys([folder, *filter(os.path.isdir, (folder / path for path in paths))])
        yield from filter(os.path.isfile, (place / path for place in places for path in paths))


def collect(program: Path, data: Sequence[Path] = ()) -> dict[str, tuple[Path, bytes]]:
    """Each file by its name in the pack, the program first. Without `data`, the files that the code names."""
    folder = program.parent
    largest = _LARGEST_NOTEBOOK if is_notebook(program.name) else _LARGEST_MODULE
    files = {program.name: (program, read_bytes(program, largest))}
    if not can_be_packed(program):
        raise UserError(f"{program} is not a .py file or a notebook; name the program first, then its data.")
    named: list[Path] = []
    pending = [program.name]
    for name in pending:
        path, source = files[name]
        tree = _parse_program(source, path)
        if not data:
            named += (file for file in _named_files(tree, [path.parent, folder]) if file.suffix != ".py")
        for module in (file for parts in _imports(tree, name) for file in _local_files(parts, folder)):
            if module not in files:
                files[module] = folder / module, _content(folder / module, _LARGEST_MODULE, implied=True)
                pending.append(module)
    for path in data or named:
        if any(path.resolve() == known.resolve() for known, _ in files.values()):
            continue
        if path.name in files:
            raise UserError(f"{files[path.name][0]} and {path} have the same name; rename one.")
        files[path.name] = path, _content(path, _LARGEST_DATA)
        if path.suffix == ".py":
            _parse(files[path.name][1], path)
    return files


def contents(found: dict[str, tuple[Path, bytes]]) -> tuple[dict[str, bytes], list[str]]:
    """What goes into the pack, and notes on it. A notebook goes as a script that runs its cells."""
    (name, program), *others = ((name, content) for name, (_, content) in found.items())
    if not is_notebook(name):
        return {name: program, **dict(others)}, []
    script, notes = notebook_script(name, program)
    return {"__main__.py": script, **dict(others)}, notes


def _content(path: Path, limit: int, implied: bool = False) -> bytes:
    empty = not path.stat().st_size if path.is_file() else implied
    return b"" if empty else read_bytes(path, limit)
