"""Small files that claim, or unpack to, far more than they are."""

import bz2
import gzip
import io
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest

from gissa.errors import UserError
from gissa_tools.hotorcold import vocabulary
from gissa_tools.vectors.sources import resolve
from gissa_tools.vectors.subwords import FASTTEXT_MAGIC

WORDS = ["hund", "katt"]
ABOUT = b'{"version": 1, "provenance": {"sources": []}}'
MIB = 1 << 20


def endless(start, unit, pack=gzip.compress):
    """A gibibyte, from one mebibyte packed once."""
    return pack(start) + pack(unit * (MIB // len(unit))) * 1024


def npy(descr, shape, data=b""):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": shape})
    return file.getvalue() + data


def npz(method=zipfile.ZIP_DEFLATED, **changed):
    members = {
        "about": npy("u1", (len(ABOUT),), ABOUT),
        "words": npy("u1", (9,), b"hund\nkatt"),
        "vectors": npy("i1", (2, 2), b"\1\0\0\1"),
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in (members | changed).items():
            archive.writestr(f"{name}.npy", content)
    return file.getvalue()


def model(entries):
    return FASTTEXT_MAGIC + struct.pack("<13i8x3i2q", 12, 2, *[1] * 11, entries, entries, 0, 0, -1)


HOSTILE = {
    "zeros.gz": (lambda: endless(b"", b"\0"), "Is this a file of vectors"),
    "line.gz": (lambda: endless(b"2 2\nhund", b" "), "line 2 is over the limit"),
    "blank.gz": (lambda: endless(b"hund 1 2\n", b"\n"), "blank lines"),
    "rows.gz": (lambda: endless(b"", b"hund" + b" 1" * 500 + b"\n"), "times its size"),
    "binary.bz2": (lambda: endless(b"999999999 999\n", b"w " + bytes(3996), bz2.compress), "times its size"),
    "key.bin.gz": (lambda: endless(model(1), b"x"), "corrupt at word 1"),
    "keys.bin.gz": (lambda: endless(model(2**31 - 1), b"\0"), "corrupt at word 1"),
    "rows.floret": (lambda: b"9999999999 300 4 5 2 1 < >\n", "row 0 of 9,999,999,999 is missing"),
    "wide.npy": (lambda: npy("f8", (2, 10**12)), "expected 2 to 8,192"),
    "header.npy.gz": (lambda: endless(b"\x93NUMPY\2\0\xff\xff\xff\x7f", b" "), "corrupt"),
    "zeros.npz": (lambda: npz(vectors=npy("i1", (2, 8 * MIB), bytes(16 * MIB))), "times its size"),
    "wide.npz": (lambda: npz(vectors=npy("f4", (2, 10**12))), "expected 2 to 8,192"),
    "tall.npz": (lambda: npz(vectors=npy("f4", (10**12, 2))), "one row of numbers for each word"),
    "words.npz": (lambda: npz(words=npy("u1", (10**12,))), "`words` is over the limit"),
    "plain.npz": (lambda: npz(about=ABOUT), "not a table"),
    "bzip2.npz": (lambda: npz(zipfile.ZIP_BZIP2), "unusual compression"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_refused_in_little_memory(tmp_path, name):
    content, message = HOSTILE[name]
    (tmp_path / name).write_bytes(content())
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=message):
            resolve(str(tmp_path / name), WORDS)
        assert tracemalloc.get_traced_memory()[1] < 32 * MIB
    finally:
        tracemalloc.stop()


def test_a_few_wide_rows_make_no_huge_table(tmp_path):
    (tmp_path / "wide.vec").write_text("".join(word + " 1" * 8000 + "\n" for word in WORDS))
    with pytest.raises(UserError, match="only 2 of 10,001 words"):
        resolve(str(tmp_path / "wide.vec"), vocabulary.read(None))


def test_the_unchanged_table_is_sound(tmp_path):
    (tmp_path / "sound.npz").write_bytes(npz())
    assert resolve(str(tmp_path / "sound.npz"), WORDS).vectors.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("\n" * 400_000, "over 300,000 lines"), ("a" + "\u0301\u0316" * 200_000, "not one word")],
    ids=["lines", "accents, which take quadratic time to compose"],
)
def test_an_endless_vocabulary(tmp_path, text, message):
    (tmp_path / "words.txt").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        vocabulary.read(tmp_path / "words.txt")
