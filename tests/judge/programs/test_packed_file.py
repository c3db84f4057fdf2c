import base64
import json
import lzma
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gissa.programs.packing import packed_file
from gissa.programs.packing.packed_file import measure_parts, pack, unpack
from gissa.programs.packing.portability import scan_program

NAMES = st.text(min_size=1, max_size=12) | st.sampled_from(["'", '"', "'\"", "\\", "a',_data[", "code"])
PARTS = st.dictionaries(NAMES, st.binary(max_size=300), max_size=4)
ECHO = b"def main(p):import json;print(json.dumps({name:data.hex() for name,data in p.items()}))"


@given(st.binary(max_size=300), PARTS)
def test_unpack_gives_back_what_was_packed(code, parts):
    source = pack("# header", code, parts)
    assert source.isascii()
    for saved in (source, b"\xef\xbb\xbf" + source.replace(b"\n", b"\r\n"), b"# mine\n" + source.strip()):
        assert [(part.name, part.data) for part in unpack(saved)] == [("code", code), *parts.items()]
        assert sum(measure_parts(saved).values()) == len(saved)


@settings(max_examples=10)
@given(PARTS)
def test_the_file_hands_its_parts_to_main(parts):
    result = subprocess.run([sys.executable, "-IS"], input=pack("", ECHO, parts), capture_output=True)
    assert json.loads(result.stdout) == {name: data.hex() for name, data in parts.items()}


@given(st.data())
def test_a_damaged_file_is_still_measured(data):
    source = pack("", ECHO, {"words": b"hund katt" * 9})
    start = data.draw(st.integers(0, len(source)))
    damaged = (
        source[:start] + data.draw(st.binary(max_size=3)) + source[start + data.draw(st.integers(0, 9)) :]
    )
    parts = measure_parts(damaged)
    assert sum(parts.values()) == len(damaged)
    assert min(parts.values()) >= 0


def test_parts_that_together_are_too_large_are_not_opened(monkeypatch):
    monkeypatch.setattr(packed_file, "_MAX_UNPACKED_BYTES", 4 << 20)
    stream = lzma.compress(bytes(3 << 20), preset=0)
    for copies, opened in ((1, 1), (2, 0)):
        text, names = base64.b85encode(stream * copies), b"'a':_data[0:1]" * (copies - 1)
        source = b"_data=lzma.decompress(base64.b85decode('%s'))\nexec(_data[:1]);main({%s})" % (text, names)
        assert len(unpack(source)) == opened


def test_a_plain_file_is_split_into_code_comments_and_named_data():
    words, numbers = '"' + "häst " * 300 + '"', "[ # first\n" + "1, " * 400 + "]"
    source = f'"""Doc."""\nå = 1; WORDS = {words}.split()  # note\nprint({numbers})\n'.encode()
    parts = measure_parts(source)
    assert parts.pop("code") == len("\nå = 1; WORDS = .split()  \nprint()\n".encode())
    assert parts == {"comments": 16, "data: WORDS": len(words.encode()), "data: line 3": len(numbers)}


@pytest.mark.parametrize("source", [b"def f(:", b"\xff\x00", b"(" * 5000])
def test_what_cannot_be_parsed_counts_as_code(source):
    assert measure_parts(source) == {"code": len(source)}


def test_lacks_are_found_inside_a_packed_file_but_its_own_modules_are_not_lacking():
    source = pack(
        "", b"import scipy", {"a.py": b"import lib.b\nimport torch", "lib/b.py": b"", "c.txt": b"?"}
    )
    assert list(map(str, scan_program({"packed.py": source}))) == [
        "packed.py (packed code), line 1: Kattis's PyPy lacks the module scipy.",
        "a.py, line 2: Kattis's PyPy lacks the module torch.",
    ]
