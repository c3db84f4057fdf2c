import json
import subprocess
import sys

import numpy as np
import pytest

from gissa.programs.packing.packed_file import unpack
from gissa.programs.packing.portability import scan_code
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.friend import DEFAULT_FRIEND
from gissa_tools.hotorcold.vocabulary import parse_header

PROGRAM = '''"""Reads its data in each of the usual ways."""
import os, pickle
from dataclasses import dataclass
from pathlib import Path
import numpy as np
import helper
from lib.deep import twice

@dataclass
class Point:
    x: int

def main():
    here = Path(__file__).resolve().parent
    print(np.load("a.npy").sum(), np.load(here / "data" / "b.npz")["v"], np.loadtxt("c.txt"))
    print(ascii(open("ord å.txt", encoding="utf-8").read()), (here / "empty.bin").read_bytes())
    print(os.path.isfile("c.txt"), Path("c.txt").stat().st_size, Path("absent").exists())
    print(helper.NAME, twice(int(input())), pickle.loads(pickle.dumps(Point(1))))

if __name__ == "__main__":
    main()
'''


def run(path, text="21"):
    return subprocess.run(
        [sys.executable, path.name], cwd=path.parent, input=text, capture_output=True, text=True
    )


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    files = {
        "main.py": PROGRAM,
        "helper.py": "NAME = __name__",
        "lib/deep.py": "from .other import TWO\ndef twice(n):\n    return TWO * n // (n != 0)",
        "lib/other.py": "TWO = 2",
        "c.txt": "1 2\n",
        "ord å.txt": "häst\r\n",
        "empty.bin": "",
        "data/unused.txt": "private",
        "unused.py": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    np.save(folder / "a.npy", np.arange(5))
    np.savez(folder / "data" / "b.npz", v=[7])
    return folder


@pytest.mark.parametrize("options", [[], ["--minify"]])
def test_a_packed_program_does_alone_what_it_did_among_its_files(gissa, project, tmp_path, options):
    packed = tmp_path / "out" / "packed.py"
    result = gissa("pack", project / "main.py", "-o", packed, *options)
    assert (result.returncode, "lacks" in result.stdout) == (0, False)
    assert run(packed).stdout == run(project / "main.py").stdout
    assert "helper 42 Point(x=1)" in run(packed).stdout
    assert [path.name for path in packed.parent.iterdir()] == ["packed.py"]
    assert not [part for part in unpack(packed.read_bytes()) if "unused" in part.name]


def test_a_traceback_shows_the_programs_own_lines(gissa, project, tmp_path):
    gissa("pack", project / "main.py", "-o", tmp_path / "packed.py")
    result = run(tmp_path / "packed.py", "0")
    assert result.returncode == 1
    assert 'File "lib/deep.py", line 3, in twice\n    return TWO * n // (n != 0)' in result.stderr
    assert "_data" not in result.stderr


def test_named_data_replaces_what_the_code_names(gissa, project, tmp_path):
    gissa("pack", project / "main.py", project / "data" / "unused.txt", "-o", tmp_path / "packed.py")
    names = [part.name for part in unpack((tmp_path / "packed.py").read_bytes())]
    assert [name for name in names if not name.endswith(".py")] == ["code", "unused.txt"]


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        (["main.py", "absent.npy"], "absent.npy does not exist"),
        (["a.npy", "main.py"], "name the program first"),
        (["broken.py"], "broken.py, line 2"),
        (["main.py", "c.txt", "lib/c.txt"], "the same name"),
        (["main.py", "-o", "helper.py", "--force"], "is an input"),
        (["main.py", "-o", "broken.py"], "--force"),
        (["main.py", "large.bin"], "over the limit of 131,072"),
        (["main.py", "huge.bin"], "the largest is huge.bin"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(gissa, project, arguments, part):
    (project / "broken.py").write_text("\ndef f(:")
    (project / "lib" / "c.txt").write_text("3")
    for name, size in (("large.bin", 110_000), ("huge.bin", 2_000_000)):
        (project / name).write_bytes(np.random.default_rng(0).bytes(size))
    before = {path: path.read_bytes() for path in project.rglob("*.*")}
    result = gissa("pack", *arguments, cwd=project)
    assert (result.returncode, part in result.stderr) == (2, True), result.stderr
    assert {path: path.read_bytes() for path in project.rglob("*.*")} == before


def test_the_starter_works_as_it_comes_and_keeps_its_owners_edits(gissa, tmp_path):
    assert gissa("starter", cwd=tmp_path).returncode == 0
    folder = tmp_path / "starter"
    assert "lacks" not in gissa("pack", "player.py", cwd=folder).stdout
    sources = parse_header((folder / "submission.py").read_bytes()).sources
    assert sources and DEFAULT_FRIEND not in sources
    report = json.loads(gissa("judge", "submission.py", "--group", 1, "--json", cwd=folder).stdout)
    assert report["score"] > 15  # of 30; alphabetical order gets 2
    assert report["headroom_bytes"] > 3000

    assert run(folder / "buzz.py").returncode == 0
    assert scan_code((folder / "buzz.py").read_bytes()) == []
    assert json.loads(gissa("grade", "submission.csv", "--json", cwd=folder).stdout)["correct"] > 6

    (folder / "buzz.py").write_text("mine")
    assert gissa("starter", folder).returncode == 2
    assert (folder / "buzz.py").read_text() == "mine"


def test_the_starter_takes_only_its_own_options(gissa, tmp_path):
    assert "No such option" in gissa("starter", "--metric", "mae", cwd=tmp_path).stderr
    assert "--knowledge" in gissa("starter", "--help").stdout


def test_the_starter_leaves_no_guess_over_when_rounds_are_short(gissa, tmp_path):
    (tmp_path / "few.txt").write_text("\n".join(vocabulary.read(None)[:100]), encoding="utf-8")
    gissa("starter", ".", "--vocabulary", "few.txt", cwd=tmp_path)
    gissa("pack", "player.py", cwd=tmp_path)
    result = gissa("check", "submission.py", "--vocabulary", "words.txt", cwd=tmp_path)
    assert (result.returncode, "group3: AC" in result.stdout) == (0, True), result.stdout
