"""The format of a packed file, and measuring what the bytes of a Python file are spent on.

A packed file is a header comment and three lines of Python:

    import base64,lzma
    _data=lzma.decompress(base64.b85decode('...'))
    exec(_data[:900]);main({'player.py':_data[900:2500],'words.txt':_data[2500:9000]})

The string holds named parts, each as an xz stream of its own. The first part is code that defines `main`,
which gets the other parts as a dict. `pack` writes such a file and `unpack` reads one, without running it.
`measure_parts` and `size_table` show where the bytes go, in a packed file or in a plain one.
"""

import ast
import base64
import io
import lzma
import re
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from gissa.files import MIB
from gissa.programs.packing.sources import PACKED_STATEMENTS
from gissa.views import Table

# A larger file is far over any size limit, so we do not spend time on parsing it.
MAX_PARSED_BYTES = 2 * MIB
# This is far above what a real program holds, and small enough that a hostile file cannot fill the memory.
_MAX_UNPACKED_BYTES = 64 * MIB
# A smaller literal counts as code, and not as data.
_MIN_DATA_BYTES = 1000
_MAX_TABLE_PARTS = 12

_CODE = "code"
_COMMENTS = "comments"
# A quoted key in the dict that is passed to `main`.
_PART_NAME = re.compile(rb"""[{,]('(?:[^'\\]|\\.){0,999}'|"(?:[^"\\]|\\.){0,999}"):_data\[""")
_LITERAL_NODES = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict)

_LZMA_OPTIONS = {"id": lzma.FILTER_LZMA2, "preset": 9 | lzma.PRESET_EXTREME, "dict_size": MIB, "pb": 0}
# lzma predicts a byte from `lc` bits of the previous byte and `lp` bits of its position. The former suits
# text, and the latter suits arrays of numbers that take two or four bytes each.
_LZMA_CONTEXTS = (
    {"lc": 0, "lp": 0},
    {"lc": 2, "lp": 0},
    {"lc": 4, "lp": 0},
    {"lc": 0, "lp": 1},
    {"lc": 0, "lp": 2},
)


class PackedPart(NamedTuple):
    """One named part of a packed file: its code, a module or a piece of data."""

    name: str
    data: bytes
    packed_bytes: int  # How many bytes of the packed file it takes.


def pack(header: str, code: bytes, parts: dict[str, bytes]) -> bytes:
    """Return a packed file. It is ASCII apart from the header, so no editor or upload form can harm it."""
    # lzma decompresses several streams in a row as one, so each part can have the settings that suit it.
    streams = [compress(data) for data in [code, *parts.values()]]
    base85 = base64.b85encode(b"".join(streams)).decode()
    dict_items = []
    start = len(code)
    for name, data in parts.items():
        dict_items.append(f"{name!a}:_data[{start}:{start + len(data)}]")
        start += len(data)
    argument = "{" + ",".join(dict_items) + "}"
    return (
        f"{header}\n"
        "import base64,lzma\n"
        f"_data=lzma.decompress(base64.b85decode('{base85}'))\n"
        f"exec(_data[:{len(code)}]);main({argument})\n"
    ).encode()


@cache
def compress(data: bytes) -> bytes:
    """Return the smallest xz stream that a few settings give. Builders ask repeatedly, hence the cache."""
    streams = [
        lzma.compress(data, check=lzma.CHECK_NONE, filters=[_LZMA_OPTIONS | context])
        for context in _LZMA_CONTEXTS
    ]
    return min(streams, key=len)


def unpack(content: bytes) -> list[PackedPart]:
    """Return the parts of a packed file, with the code first. A plain or a damaged file has none."""
    statements = PACKED_STATEMENTS.search(content)
    if not statements:
        return []
    try:
        names = [ast.literal_eval(quoted.decode()) for quoted in _PART_NAME.findall(statements["parts"])]
        return _decompress_parts([_CODE, *names], base64.b85decode(statements["base85"]))
    except (ValueError, SyntaxError, lzma.LZMAError):
        return []


def _decompress_parts(names: list[str], streams: bytes) -> list[PackedPart]:
    parts = []
    bytes_left = _MAX_UNPACKED_BYTES
    for name in names:
        decompressor = lzma.LZMADecompressor(memlimit=_MAX_UNPACKED_BYTES)
        data = decompressor.decompress(streams, max_length=bytes_left)
        if not decompressor.eof:
            raise ValueError("the stream is cut off or too large")
        stream_bytes = len(streams) - len(decompressor.unused_data)
        packed_bytes = stream_bytes * 5 // 4  # Base85 writes five characters for every four bytes.
        parts.append(PackedPart(name, data, packed_bytes))
        streams = decompressor.unused_data
        bytes_left -= len(data)
    return parts


def measure_parts(content: bytes) -> dict[str, int]:
    """Split the size of a Python file into code, comments and each piece of data. The code comes first."""
    sizes: Counter[str] = Counter()
    packed_parts = unpack(content)
    if packed_parts:
        sizes.update({part.name: part.packed_bytes for part in packed_parts if not part.name.endswith(".py")})
    elif len(content) <= MAX_PARSED_BYTES:
        sizes = _measure_data_and_comments(content)
    # The code is whatever the other parts leave over, so that the sizes always add up to the file's size.
    del sizes[_CODE]
    return {_CODE: len(content) - sizes.total(), **sizes}


def _measure_data_and_comments(code: bytes) -> Counter[str]:
    """Measure the large literals and the comments of a plain file. One that cannot be parsed has neither."""
    sizes: Counter[str] = Counter()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
            tokens = list(tokenize.tokenize(io.BytesIO(code).readline))
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return sizes

    for name, size in _measure_literals(tree, code):
        sizes[name] += size

    # A comment inside brackets is left out, because it may have been counted as part of a literal.
    open_brackets = 0
    for token in tokens:
        if token.exact_type in (tokenize.LPAR, tokenize.LSQB, tokenize.LBRACE):
            open_brackets += 1
        elif token.exact_type in (tokenize.RPAR, tokenize.RSQB, tokenize.RBRACE):
            open_brackets -= 1
        elif token.type == tokenize.COMMENT and open_brackets == 0:
            sizes[_COMMENTS] += len(token.string.encode())
    return sizes


def _measure_literals(tree: ast.Module, code: bytes) -> Iterator[tuple[str, int]]:
    """Yield the name and size of each large literal, and of each docstring, which counts as a comment.

    A literal is named after the variable that it is assigned to, or else after its line.
    """
    line_starts = list(accumulate(map(len, code.splitlines(keepends=True)), initial=0))
    # We keep our own stack, because a long expression can nest deeper than Python may recurse.
    stack: list[tuple[ast.AST, str]] = [(tree, "")]
    while stack:
        node, name = stack.pop()
        match node:
            case ast.Assign(targets=[ast.Name(id=variable), *_]):
                name = f"data: {variable}"
            case ast.AnnAssign(target=ast.Name(id=variable)):
                name = f"data: {variable}"
            case ast.Expr(value=ast.Constant()):
                name = _COMMENTS
        if isinstance(node, _LITERAL_NODES) and node.end_lineno:
            start = line_starts[node.lineno - 1] + node.col_offset
            end = line_starts[node.end_lineno - 1] + (node.end_col_offset or 0)
            if end - start >= _MIN_DATA_BYTES or name == _COMMENTS:
                yield name or f"data: line {node.lineno}", end - start
        else:
            children = list(ast.iter_child_nodes(node))
            stack += [(child, name) for child in reversed(children)]


def size_table(sizes: dict[str, int], limit: int) -> Table:
    """Show each part's size, their total and the headroom. Of many parts, the smallest share one row."""
    rows = list(sizes.items())
    if len(rows) > _MAX_TABLE_PARTS:
        largest_first = Counter(sizes).most_common()
        rows = largest_first[: _MAX_TABLE_PARTS - 1]
        small_sizes = [size for _name, size in largest_first[len(rows) :]]
        rows.append((f"{len(small_sizes):,} smaller parts", sum(small_sizes)))

    total = sum(sizes.values())
    rows.append(("Total", total))
    if total <= limit:
        rows.append(("Headroom", limit - total))
    else:
        rows.append(("Over the limit", total - limit))
    cells = [[name, f"{size:,}", f"{size / limit:.1%}"] for name, size in rows]
    return Table(["Part", "Bytes", f"Of {limit:,}"], cells)
