"""Joins a player and the modules that it imports from its own package into one minified source."""

import ast
from importlib.util import find_spec
from pathlib import Path

import python_minifier


def _statements(module: str, package: str, seen: set[str]) -> list[ast.stmt]:
    """The module's statements, with each import from `package` replaced by that module's, once."""
    if module in seen:
        return []
    seen.add(module)
    spec = find_spec(module)
    assert spec and spec.origin, module
    statements: list[ast.stmt] = []
    for statement in ast.parse(Path(spec.origin).read_bytes()).body:
        match statement:
            case ast.ImportFrom(module="__future__" | "typing") | ast.If(test=ast.Name("TYPE_CHECKING")):
                pass  # for annotations, which are removed
            case ast.ImportFrom(module=str(name)) if name.startswith(f"{package}."):
                statements += _statements(name, package, seen)
            case _:
                statements.append(statement)
    return statements


def _defined_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign):
        return [target.id for target in statement.targets if isinstance(target, ast.Name)]
    return []


def bundle(module: str) -> bytes:
    """Source that defines the module's `main`."""
    statements = _statements(module, module.partition(".")[0], set())
    names = [name for statement in statements for name in _defined_names(statement)]
    assert len(names) == len(set(names)), f"the modules of {module} define a name twice"
    distinct = dict.fromkeys(map(ast.unparse, statements))  # several modules import numpy
    minified: str = python_minifier.minify(
        "\n".join(distinct),
        remove_annotations=True,
        remove_literal_statements=True,
        hoist_literals=False,  # lzma does this better
        rename_globals=True,
        preserve_globals=["main"],
    )
    return minified.encode()
