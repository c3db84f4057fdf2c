import pytest

from gissa.programs.packing.portability import scan_code


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("import scipy.linalg", "the module scipy"),
        ("from tomllib import loads", "the module tomllib"),
        ("from functools import cache", "functools.cache"),
        ("from math import *\nlcm(1, 2)", "math.lcm"),
        ("import numpy as np\nnp.linalg.vector_norm", "numpy.linalg.vector_norm"),
        ("'a'.removeprefix('b')", "str.removeprefix"),
        ("zip(a, b, strict=True)", "zip(strict=...)"),
        ("def f(a: list[int]): pass", "list[...]"),
        ("def f(a: int | None): pass", "| between types"),
        ("a |= {1: 2}", "| between dicts"),
        ("match a:\n case 1: pass", "the match statement"),
        ("f'{a['b']}'", "f-string"),
        ("def f(:", "invalid syntax"),
    ],
)
def test_what_is_lacking_is_named(source, named):
    (incompatibility,) = scan_code(source.encode())
    assert named in str(incompatibility)


@pytest.mark.parametrize(
    "source",
    [
        "import lzma, base64, numpy as np\nif n := np.zeros(3).size | 1: print(f'{n=}')",
        "from __future__ import annotations\ndef f(a: list[int]) -> int | None: pass",
        "def f():\n a: list[int] = []",
        "list = [1]\nlist[0]",
        "try:\n import numba\nexcept ImportError:\n pass",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n import scipy",
    ],
)
def test_what_runs_there_passes(source):
    assert scan_code(source.encode()) == []


def test_the_first_use_is_reported():
    assert [use.line for use in scan_code(b"import sys\nimport torch\nimport torch")] == [2]


@pytest.mark.parametrize(
    ("source", "is_fatal"),
    [
        ("import scipy", True),
        ("import sys\nsys.getsizeof", True),
        ("from gc import freeze", True),
        ("def f(:", True),
        ("import tomllib", False),
        ("import sys\nsys.orig_argv", False),
        ("match a:\n case 1: pass", False),
    ],
)
def test_only_what_a_newer_python_would_not_mend_is_fatal(source, is_fatal):
    (incompatibility,) = scan_code(source.encode())
    assert incompatibility.is_fatal == is_fatal
