"""A fault of the machine is a judge error, and never the program's verdict."""

import json
import os
import subprocess
import sys

import pytest

from gissa.sandbox import spawn
from gissa.sandbox.records import Jail, ProcessSpec
from gissa.sandbox.system import kernel_support

pytestmark = pytest.mark.needs("sandbox")

TASK = {"task.yaml": "key: key.csv\ndata: data\nlibraries: []", "key.csv": "id,y\n1,a\n2,b\n", "data/a": "a"}
WRITES_PREDICTIONS = "open('submission.csv', 'w').write('id,y\\n1,a\\n2,b\\n')"
FILLS_THE_DISK = "open('big', 'wb').write(bytes(6 << 20))"
# It ignores the failed writes and exits normally, so its output is silently cut short.
PRINTS_TOO_MUCH = """
    #include <stdio.h>
    int main() { for (int i = 0; i < 6 << 20; i++) putchar(' '); puts("ok"); }
"""
# Its object file is too large for the disk. The compiler removes that file when it fails.
COMPILES_TO_A_HUGE_FILE = """
    #include <stdio.h>
    char table[30 << 20] = {1};
    int main() { puts("ok"); }
"""
# Stands for WSL2's mirrored networking, which installs a seccomp listener. Linux allows only one.
WITH_A_LISTENER = """
import os, sys
from gissa.sandbox import seccomp, system
system.prctl(38, 1)
os.set_inheritable(seccomp._install(seccomp._when(), seccomp._NEW_LISTENER), True)
os.execv(sys.argv[1], sys.argv[1:])
"""


def run_gissa(prefix, *arguments):
    command = [*prefix, sys.executable, "-m", "gissa_tools", *map(str, arguments), "--json"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert finished.stdout, finished.stderr
    return finished.returncode, json.loads(finished.stdout)["verdict"], finished.stdout


@pytest.fixture
def on_small_disk(tmp_path):
    """Run gissa with its cache and its temporary files on a real file system of the given size."""
    disk = tmp_path / "disk"
    disk.mkdir()

    def run(size, *arguments):
        script = f'mount -t tmpfs -o size={size} tmpfs "$0" && TMPDIR="$0" GISSA_CACHE="$0/cache" exec "$@"'
        return run_gissa(["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk], *arguments)

    return run


@pytest.mark.needs("gcc", "mount namespaces")
@pytest.mark.parametrize(
    ("name", "code"),
    [("a.py", f"{FILLS_THE_DISK}; print('ok')"), ("a.c", PRINTS_TOO_MUCH), ("a.c", COMPILES_TO_A_HUGE_FILE)],
    ids=["crash", "output cut short", "compiler"],
)
def test_a_full_disk_is_a_judge_error(on_small_disk, batch, write, name, code):
    arguments = ("judge", write("programs", {name: code}) / name, "--problem", batch())
    status, verdict, printed = on_small_disk("5m", *arguments)
    assert (status, verdict) == (3, "JE")
    assert "is full" in printed
    assert on_small_disk("200m", *arguments)[:2] == (0, "AC")


@pytest.mark.needs("mount namespaces")
def test_a_full_disk_is_a_judge_error_in_a_prediction_task(on_small_disk, write):
    program = write("programs", {"a.py": f"{FILLS_THE_DISK}; {WRITES_PREDICTIONS}"}) / "a.py"
    arguments = ("grade", program, "--problem", write("task", TASK))
    assert on_small_disk("5m", *arguments)[:2] == (3, "JE")
    assert on_small_disk("200m", *arguments)[:2] == (0, "AC")


def test_a_program_cannot_blame_the_machine(batch, run):
    assert run(batch(), "raise OSError(28, 'No space left on device')").verdict == "RTE"
    assert run(batch(), "import os; os.kill(os.getpid(), 9)").verdict == "RTE"


def test_where_a_listener_exists_copying_works_and_multiprocessing_names_the_cause(write):
    programs = {
        "copies.py": f"from shutil import *; copy('data/a', 'b'); copy2('b', 'c'); {WRITES_PREDICTIONS}",
        "pool.py": f"import multiprocessing; multiprocessing.Pool(2).close(); {WRITES_PREDICTIONS}",
    }
    folder, task = write("programs", programs), write("task", TASK)
    prefix = [sys.executable, "-c", WITH_A_LISTENER]
    assert run_gissa(prefix, "grade", folder / "copies.py", "--problem", task)[:2] == (0, "AC")
    status, verdict, printed = run_gissa(prefix, "grade", folder / "pool.py", "--problem", task)
    assert (status, verdict) == (3, "JE")
    assert "networkingMode=mirrored" in printed


def test_paths_on_9p_stay_open_while_their_rules_apply(tmp_path, monkeypatch):
    def times_open():
        return sum(
            os.path.realpath(f"/proc/self/fd/{fd}") == str(tmp_path) for fd in os.listdir("/proc/self/fd")
        )

    jail = Jail((), (), kernel_support().landlock_version, True, False, False).also_reading(str(tmp_path))
    spec = ProcessSpec(("true",), {}, "/", 1, 1, 1, 1)
    ordinary = spawn.LandlockRuleset(spec, jail)
    assert times_open() == 0
    ordinary.close()

    folder = os.open(tmp_path, os.O_PATH)
    monkeypatch.setattr(spawn, "_9P_FILE_SYSTEM", spawn.file_system_type(folder))
    os.close(folder)
    monkeypatch.setattr(spawn, "_FIRST_HELD_FD", 100)
    on_9p = spawn.LandlockRuleset(spec, jail)
    assert times_open() == 1
    on_9p.close()
    assert times_open() == 0
