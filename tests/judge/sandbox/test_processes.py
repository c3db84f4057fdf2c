"""A package's driver may start processes. They are confined, capped, counted, and gone at the end."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gissa.sandbox import policy as sandbox
from gissa.sandbox.records import KernelSupport
from gissa.sandbox.system import kernel_support

pytestmark = pytest.mark.needs("sandbox")

DRIVER = {"include/python3/main.py": "import program", "problem.yaml": "limits: {memory: 100}"}
PRELUDE = """
import mmap, os, signal, sys, time
def start(work):
    if not (pid := os.fork()):
        work()
        os._exit(0)
    return pid
def burn(seconds):
    while time.process_time() < seconds: pass
def hold(mebibytes):
    data = b"x" * (mebibytes << 20)
    nap()
def nap():
    while True: time.sleep(0.1)
"""


@pytest.fixture
def driven(batch, run):
    def judge(code, **settings):
        (case,) = run(batch(DRIVER), PRELUDE + code, **settings).root.all_cases()
        return case

    return judge


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(("included", "verdict"), [("main.py", "AC"), ("helper.py", "RTE")])
def test_only_a_driver_brings_processes(included, verdict, batch, run):
    package = batch({f"include/python3/{included}": "import program"})
    report = run(package, "import os; os.fork() or os._exit(0); print('ok')")
    assert (report.verdict, report.allows_processes) == (verdict, verdict == "AC")


@pytest.mark.parametrize("abi", [1, 99])
def test_ordinary_uses_work(abi, driven, monkeypatch):
    monkeypatch.setattr(
        sandbox, "kernel_support", lambda: KernelSupport(min(abi, kernel_support().landlock_version), True)
    )
    code = """
import multiprocessing as mp, subprocess
from multiprocessing.reduction import DupFd
with mp.Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
value, page, queue = mp.Value("i"), mmap.mmap(-1, 10), mp.Queue()
def work():
    value.value = page[0] = 7
    queue.put(DupFd(os.open(__file__, os.O_RDONLY)))
    nap()
worker = mp.Process(target=work)
worker.start()
assert b"import" in os.read(queue.get().detach(), 20) and value.value == page[0] == 7
worker.terminate()
subprocess.run("echo ok | cat", shell=True, start_new_session=True)
"""
    case = driven(code)
    assert (case.verdict, case.stderr) == ("AC", "")


def test_a_child_that_ends_does_not_interrupt_the_next_fork(driven):
    code = "import subprocess; subprocess.run('for n in $(seq 40); do : | : | :; done; echo ok', shell=True)"
    case = driven(code)
    assert (case.verdict, case.stderr) == ("AC", "")


@pytest.mark.parametrize(("count", "verdict"), [(63, "AC"), (64, "RTE")])
def test_their_number_is_capped(count, verdict, batch, run):
    package = batch({"include/c/driver.c": "int solve(); int main() { return solve(); }"})
    code = f"""
        #include <stdio.h>
        #include <unistd.h>
        int solve() {{ for (int i = 0; i < {count}; i++) if (!fork()) pause(); puts("ok"); return 0; }}
    """
    (case,) = run(package, code, "many.c").root.all_cases()
    assert (case.verdict, "64 processes" in case.message) == (verdict, verdict == "RTE")


@pytest.mark.parametrize(
    "code",
    [
        "for _ in range(30): os.waitpid(start(lambda: burn(0.005)), 0)",
        "r, w = os.pipe(); start(lambda: start(lambda: (os.setsid(), burn(0.15))))\n"
        "os.close(w); os.read(r, 1)",
        "r, w = os.pipe(); start(lambda: (burn(0.15), os.write(w, b'x'), nap())); os.read(r, 1)",
        "signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
        "for _ in range(30): r, w = os.pipe(); start(lambda: burn(0.005)); os.close(w); os.read(r, 1)",
    ],
    ids=["waited for", "detached", "left running", "ignored"],
)
def test_their_cpu_counts(code, driven):
    case = driven(f"{code}\nprint('ok'); print(time.process_time(), file=sys.stderr)")
    assert case.verdict == "AC"
    assert case.cpu_seconds >= float(case.stderr) + 0.15


def test_a_detached_process_is_stopped_at_the_limit(driven):
    case = driven("start(lambda: start(lambda: (os.setsid(), burn(100)))); nap()", time_limit=0.2)
    assert (case.verdict, case.cpu_seconds < 2) == ("TLE", True)


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("[start(lambda: hold(40)) for _ in range(3)]; nap()", "MLE"),
        ("[start(lambda: start(lambda: hold(40))) for _ in range(3)]; nap()", "MLE"),
        ("data = b'x' * (40 << 20); [start(nap) for _ in range(3)]; time.sleep(0.2)", "AC"),
        ("[open(f'/dev/shm/gissa-test-{n}', 'xb').write(bytes(10 << 20)) for n in range(11)]; nap()", "MLE"),
        ("for f in ['/dev/shm/gissa-test'] * 20: open(f, 'xb').write(bytes(10 << 20)); os.remove(f)", "AC"),
        ("mmap.mmap(-1, 200 << 20); nap()", "MLE"),
    ],
    ids=["children", "orphans", "shared pages", "shared files", "released files", "shared map"],
)
def test_their_memory_counts_once(code, verdict, driven):
    assert driven(f"{code}\nprint('ok')").verdict == verdict
    assert not list(Path("/dev/shm").glob("gissa-test*"))


def test_their_deleted_files_count(driven):
    code = "import tempfile\ndef keep(): file = tempfile.TemporaryFile(); file.truncate(40 << 20); nap()\n"
    assert driven(code + "start(keep); keep()").verdict == "OLE"


DETACH = """
r, w = os.pipe()
start(lambda: start(lambda: (os.setsid(), os.write(w, b"%d" % os.getpid()), time.sleep(100))))
detached = os.read(r, 20).decode()
"""


@pytest.mark.parametrize("mode", ["required", "off"])
def test_a_detached_process_ends_with_the_case(mode, driven):
    case = driven(DETACH + "print(detached, file=sys.stderr)", sandbox=mode)
    assert not is_running(int(case.stderr))


@pytest.mark.parametrize("victims", [["judge"], ["launcher"], ["judge", "launcher"]], ids=" and ".join)
def test_a_detached_process_ends_with_a_killed_judge(victims, batch, write, tmp_path):
    code = PRELUDE + DETACH + "os.mkdir(f'ready {detached} {os.getppid()}'); nap()"
    program = write("programs", {"program.py": code}) / "program.py"
    (temporary := tmp_path / "tmp").mkdir()
    command = ["-m", "gissa_tools", "judge", program, "--problem", batch(DRIVER), "--time-limit", "100"]
    with subprocess.Popen([sys.executable, *command], env=os.environ | {"TMPDIR": str(temporary)}) as judge:
        deadline = time.monotonic() + 60
        while not (
            ready := [name for _, names, _ in os.walk(temporary) for name in names if "ready" in name]
        ):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        detached, launcher = map(int, ready[0].split()[1:])
        assert is_running(detached)
        for number in (signal.SIGSTOP, signal.SIGKILL):  # stopped first, so that neither can tidy up
            for victim in victims:
                os.kill({"judge": judge.pid, "launcher": launcher}[victim], number)
    while is_running(detached):
        assert time.monotonic() < deadline
        time.sleep(0.02)
