import subprocess

import pytest

from gissa.kattis.format import load_package
from gissa.kattis.judge import Judge
from gissa.kattis.verify import verify
from gissa.options import PackageOptions
from gissa.programs.compiling import HEADER_WRAPPER, CompileLimits, Compiler, can_use_precompiled_header
from gissa.render.terminal import ignore_progress
from gissa.sandbox.pool import LauncherPool

INCLUDE = "#include <bits/stdc++.h>\n"


@pytest.mark.parametrize(
    ("before", "suits"),
    [
        ("", True),
        ("\ufeff// by me\r\n/* and\n you */\n", True),
        ("#define _GLIBCXX_DEBUG\n", False),
        ('#pragma GCC target("avx2")\n', False),
        ("/* a */ int x; /* b */\n", False),
        ("// ", False),
    ],
)
def test_it_suits_only_a_program_that_starts_with_it(before, suits):
    assert can_use_precompiled_header({"a.cc": (before + INCLUDE).encode()}, ["a.cc"]) == suits


@pytest.mark.parametrize(("jobs", "built_last"), [(1, ["b.cc", "c.cc", "d.cc"]), (2, [])])
def test_programs_are_built_last_only_if_they_gain_from_it(jobs, built_last, write):
    files = {"a.py": "", "a.cc": INCLUDE, "b.cc": INCLUDE, "c.cc": INCLUDE, "d.cc": INCLUDE, "e.cc": ""}
    folder = write("programs", files)
    compiler = Compiler(CompileLimits(), LauncherPool())
    deferred = compiler.expect_programs([folder / name for name in files], jobs)
    assert [path.name for path in deferred] == built_last


@pytest.mark.needs("g++")
@pytest.mark.parametrize(("programs", "headers"), [(3, 0), (4, 1)])
def test_it_is_made_when_it_pays_and_then_used(programs, headers, batch, write, tmp_path, monkeypatch):
    if "Free Software" not in subprocess.check_output(["g++", "--version"], text=True):
        pytest.skip("not GCC")
    # A small header of the same name, which is quick to compile. Its macro tells who included it.
    small = write(
        "small", {"bits/stdc++.h": "#pragma once\n#include <stdio.h>\nconst char *by = __BASE_FILE__;"}
    )
    compile_with = (
        f"cpp: {{readable: [{small}], compile: 'g++ -idirafter {small} -nostdinc++ -o {{binary}} {{files}}'}}"
    )
    monkeypatch.setenv("GISSA_LANGUAGES", str(write("config", {"l.yaml": compile_with}) / "l.yaml"))
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    code = INCLUDE * 2 + 'int main() { puts("ok"); fputs(by, stderr); }'
    package = batch({f"submissions/accepted/{n}.cc": code for n in range(programs)})
    with Judge(load_package(package), PackageOptions(jobs=1)) as judge:
        checks = list(verify(judge, ignore_progress))
    assert [check.status for check in checks] == ["ok"] * programs
    includers = {check.judgement.root.all_cases()[0].stderr for check in checks}
    assert (includers == {f"./{HEADER_WRAPPER}"}) == bool(headers)
    assert len(list(tmp_path.glob("cache/headers/*"))) == headers
