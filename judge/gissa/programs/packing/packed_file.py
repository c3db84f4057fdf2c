"""The packed file: a header comment, then named sections as lzma streams in one base85 string.

The first section is Python source. The file runs it, then calls its `main` with a dict of the other sections.
"""

import ast
import base64
import lzma
import re
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

CODE = "code"
_PACKED = re.compile(
    rb"^_data=lzma\.decompress\(base64\.b85decode\('([^'\n]*)'\)\)\r?\nexec\(_data\[:\d+\]\);main\((.*)\)",
    re.M,
)
_SECTION_NAME = re.compile(rb"""[{,]('(?:[^'\\]|\\.){0,999}'|"(?:[^"\\]|\\.){0,999}"):_data\[""")
# Far above what a player holds, and small enough that a hostile file cannot fill the memory.
_MOST_UNPACKED = 64 << 20


@dataclass(frozen=True)
class Section:
    name: str
    data: bytes
    packed_bytes: int
    """Its share of the file."""


@cache
def compress(data: bytes) -> bytes:
    """The smallest of a few xz streams. lzma reads streams in a row as one, so each section has its own."""
    # Bits of the previous byte, and of the position, that a literal's probability depends on.
    contexts = [(0, 0), (2, 0), (4, 0), (0, 1), (0, 2)]
    options = {"id": lzma.FILTER_LZMA2, "preset": 9 | lzma.PRESET_EXTREME, "dict_size": 1 << 20, "pb": 0}
    return min(
        (
            lzma.compress(data, check=lzma.CHECK_NONE, filters=[{**options, "lc": lc, "lp": lp}])
            for lc, lp in contexts
        ),
        key=len,
    )


def pack(header: str, code: bytes, sections: dict[str, bytes]) -> bytes:
    """The file's bytes. They are ASCII apart from the header, so no editor or upload form can harm them."""
    parts = [code, *sections.values()]
    text = base64.b85encode(b"".join(map(compress, parts))).decode()
    spans = pairwise(accumulate(map(len, parts)))
    payload = ",".join(f"{name!a}:_data[{a}:{b}]" for name, (a, b) in zip(sections, spans, strict=True))
    lines = [
        header,
        "import base64,lzma",
        f"_data=lzma.decompress(base64.b85decode('{text}'))",
        f"exec(_data[:{len(code)}]);main({{{payload}}})",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def is_packed(source: bytes) -> bool:
    return bool(_PACKED.search(source))


def unpack(source: bytes) -> list[Section]:
    """The sections of a packed file, code first, without running it; none if it is any other file."""
    found = _PACKED.search(source)
    if not found:
        return []
    sections = []
    room = _MOST_UNPACKED
    try:
        rest = base64.b85decode(found[1])
        for name in [CODE, *(ast.literal_eval(name.decode()) for name in _SECTION_NAME.findall(found[2]))]:
            stream = lzma.LZMADecompressor(memlimit=_MOST_UNPACKED)
            data = stream.decompress(rest, room)
            if not stream.eof:
                return []
            sections.append(Section(name, data, (len(rest) - len(stream.unused_data)) * 5 // 4))
            rest, room = stream.unused_data, room - len(data)
    except (ValueError, SyntaxError, lzma.LZMAError):
        return []
    return sections
