"""Where the bytes of a source file go, and what in it Kattis's runtime lacks. Nothing here runs the file."""

import ast
import io
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from gissa.programs.packing.packed_file import CODE, Section, unpack
from gissa.programs.packing.portability import Lack, lacking
from gissa.views import Table

COMMENTS = "comments"
_LITERALS = ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict
_MOST_ROWS = 12
_SMALLEST_DATA = 1000
_LARGEST_PARSED = 2 << 20


def _large_literals(tree: ast.Module, source: bytes) -> Iterator[tuple[str, int]]:
    """Each under the name that it is assigned to. Docstrings of any size count as comments."""
    starts = list(accumulate(map(len, source.splitlines(keepends=True)), initial=0))
    pending: list[tuple[ast.AST, str]] = [(tree, "")]
    while pending:
        node, name = pending.pop()
        match node:
            case ast.Assign(targets=[ast.Name(id=target), *_]) | ast.AnnAssign(target=ast.Name(id=target)):
                name = f"data: {target}"
            case ast.Expr(value=ast.Constant()):
                name = COMMENTS
        if isinstance(node, _LITERALS) and node.end_lineno:
            end = starts[node.end_lineno - 1] + (node.end_col_offset or 0)
            size = end - starts[node.lineno - 1] - node.col_offset
            if size >= _SMALLEST_DATA or name == COMMENTS:
                yield name or f"data: line {node.lineno}", size
        else:
            pending += ((child, name) for child in reversed(list(ast.iter_child_nodes(node))))


def _plain_parts(source: bytes) -> Iterator[tuple[str, int]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            tokens = list(tokenize.tokenize(io.BytesIO(source).readline))
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return
    yield from _large_literals(tree, source)
    depth = 0  # a comment inside brackets may have been counted with its literal
    for token in tokens:
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
        elif token.type == tokenize.COMMENT and not depth:
            yield COMMENTS, len(token.string.encode())


def _is_code(section: Section) -> bool:
    return section.name.endswith(".py")


def breakdown(source: bytes) -> dict[str, int]:
    """The bytes of each part of a Python file, code first. They add up to the file's size."""
    parts: Counter[str] = Counter()
    if sections := unpack(source):
        parts.update({part.name: part.packed_bytes for part in sections[1:] if not _is_code(part)})
    elif len(source) <= _LARGEST_PARSED:
        for name, size in _plain_parts(source):
            parts[name] += size
    del parts[CODE]
    return {CODE: len(source) - parts.total(), **parts}


def size_table(parts: dict[str, int], limit: int) -> Table:
    total = sum(parts.values())
    rows = list(parts.items())
    if len(rows) > _MOST_ROWS:
        rows.sort(key=lambda row: -row[1])
        rest = rows[_MOST_ROWS - 1 :]
        rows[_MOST_ROWS - 1 :] = [(f"{len(rest):,} smaller parts", sum(size for _, size in rest))]
    rows += [("Total", total), ("Headroom" if total <= limit else "Too many", abs(limit - total))]
    cells = [[name, f"{size:,}", f"{size / limit:.1%}"] for name, size in rows]
    return Table(["Part", "Bytes", f"Of {limit:,}"], cells)


def lacks(files: dict[str, bytes]) -> list[Lack]:
    """Each thing that Kattis's runtime lacks, in a program's files or packed into them."""
    modules = list(files.items())
    for name, source in files.items():
        sections = unpack(source)
        modules += [(f"{name} (packed code)", code.data) for code in sections[:1]]
        modules += [(section.name, section.data) for section in sections if _is_code(section)]
    importable = [path.removesuffix(".py") for path, _ in modules] if len(modules) > 1 else []
    own = {f"the module {part}" for path in importable for part in path.split("/")}
    return [
        lack._replace(file=path)
        for path, code in modules
        if len(code) <= _LARGEST_PARSED
        for lack in lacking(code)
        if lack.what not in own
    ]
