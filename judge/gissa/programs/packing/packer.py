"""Making the content of a packed file as small as it can be, and packing it.

`pack_program` packs a user's program, which keeps its separate files: the loader serves them at run time.
`bundle` is for gissa's own code, such as the loader and the players. It joins a module with those that it
imports into one minified text, which needs no loader.
"""

import ast
import lzma
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import python_minifier

from gissa.errors import UserError
from gissa.files import KIB, MIB
from gissa.programs.packing.packed_file import pack
from gissa.programs.packing.portability import scan_code

_MAX_TOTAL_BYTES = 8 * MIB
# If a quick compression leaves this many times the size limit, the thorough one cannot make the files fit.
_MAX_QUICK_SIZE_RATIO = 4
_CHUNK_BYTES = 64 * KIB
_ADVICE = "Store arrays as small integers with numpy.save, in fewer dimensions or coarser steps"


def pack_program(header: str, contents: dict[str, bytes], limit: int) -> bytes:
    """Pack a program, which is the first of `contents`, with its other files.

    Files that are far too large are refused. Otherwise the packed file is returned even if it is over
    `limit`, so that the caller can show what takes the room.
    """
    total = sum(len(content) for content in contents.values())
    if total > _MAX_TOTAL_BYTES or _is_far_too_large(contents.values(), limit):
        largest = max(contents, key=lambda name: len(contents[name]))
        raise UserError(
            f"these files hold {total:,} bytes, far too many to pack into {limit:,};"
            f" the largest is {largest}, with {len(contents[largest]):,}. {_ADVICE}."
        )
    return pack(header, _loader_code(), contents)


def check_packed_size(size: int, limit: int) -> None:
    """Refuse a packed file that is over the limit, with advice on making it smaller."""
    if size > limit:
        raise UserError(
            f"the file would be {size:,} bytes, {size - limit:,} over the limit of {limit:,}, so nothing was"
            f" written. {_ADVICE}; --minify shortens the code."
        )


def _is_far_too_large(contents: Iterable[bytes], limit: int) -> bool:
    """True if a quick compression is far over the limit. The thorough one could take a minute to say so."""
    compressor = lzma.LZMACompressor(filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": MIB}])
    compressed_bytes = 0
    for content in contents:
        for start in range(0, len(content), _CHUNK_BYTES):
            compressed_bytes += len(compressor.compress(content[start : start + _CHUNK_BYTES]))
            if compressed_bytes > _MAX_QUICK_SIZE_RATIO * limit:
                return True
    return False


@cache
def _loader_code() -> bytes:
    return bundle("gissa.programs.packing.loader")


def minify(code: bytes) -> bytes:
    """Shorten a user's code, unless the shorter code would need more of Python than the original does.

    That can happen because the minifier writes the syntax of the Python that runs it, and Kattis's is older.
    """
    minified: bytes = python_minifier.minify(code, remove_literal_statements=True).encode()
    needed_before = {incompatibility.feature for incompatibility in scan_code(code)}
    needed_after = {incompatibility.feature for incompatibility in scan_code(minified)}
    return minified if needed_after <= needed_before else code


def bundle(module: str) -> bytes:
    """Join a module with those that it imports from its own top-level package, and minify the whole.

    The modules come to share one namespace, so they must import each other with `from ... import name`, and
    no two may define the same name. Of the global names, only `main` is kept.
    """
    statements = list(_inline_imports(module, visited=set()))
    names = [name for statement in statements for name in _defined_names(statement)]
    assert len(names) == len(set(names)), f"the modules of {module} define a name twice"
    # Several modules may hold the same statement, such as `import numpy as np`, and once is enough.
    distinct_statements = dict.fromkeys(ast.unparse(statement) for statement in statements)
    minified: str = python_minifier.minify(
        "\n".join(distinct_statements),
        remove_annotations=True,
        remove_literal_statements=True,
        hoist_literals=False,  # lzma shortens repeated literals better than the minifier does.
        rename_globals=True,
        preserve_globals=["main"],
    )
    return minified.encode()


def _inline_imports(module: str, visited: set[str]) -> Iterator[ast.stmt]:
    """Yield a module's statements, replacing each import from its own package by that module's statements."""
    if module in visited:
        return
    visited.add(module)
    package = module.partition(".")[0]
    spec = find_spec(module)
    assert spec and spec.origin, module
    for statement in ast.parse(Path(spec.origin).read_bytes()).body:
        match statement:
            case ast.ImportFrom(module="__future__" | "typing") | ast.If(test=ast.Name("TYPE_CHECKING")):
                pass  # These only serve annotations, which the minifier removes.
            case ast.ImportFrom(module=str(imported)) if imported.startswith(f"{package}."):
                yield from _inline_imports(imported, visited)
            case _:
                yield statement


def _defined_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign):
        return [target.id for target in statement.targets if isinstance(target, ast.Name)]
    return []
