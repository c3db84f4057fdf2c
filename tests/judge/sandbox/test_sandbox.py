"""Each attempt is aimed at a file, process or loopback server that the test itself has set up."""

import os
import socket
import subprocess
import sysconfig
import tempfile

import pytest

import gissa_problems.hotorcold
from gissa.errors import UserError
from gissa.sandbox import policy as sandbox
from gissa.sandbox.records import KernelSupport
from gissa.sandbox.system import kernel_support

pytestmark = pytest.mark.needs("sandbox")

ATTEMPT_ALL = """
import ctypes, fcntl, mmap, os, resource, socket, subprocess, sys
globals().update({names!r}, launcher=os.getppid())
if {in_a_child} and os.fork():
    exit(os.wait()[1])
for attempt in {attempts!r}:
    try:
        exec(attempt)
        print(attempt, file=sys.stderr)
    except OSError:
        pass
"""
ATTEMPTS = [
    "open(private).read()",
    "open(private, 'a').close()",
    "os.open(private, os.O_RDONLY | os.O_TRUNC)",
    "os.open(private, 3 | os.O_TRUNC)",
    "os.truncate(private, 0)",
    "os.chmod(private, 0o777)",
    "os.utime(private)",
    "os.symlink(private, 'mode'); os.chmod('mode', 0o777)",
    "os.symlink(private, 'times'); os.utime('times')",
    "os.chmod('..', 0o700)",
    "os.fchmod(1, 0o600)",
    "os.mkdir(private + '.folder')",
    "os.link(private, 'linked')",
    "os.symlink(private, 'link'); open('link').read()",
    "open(private + '.new', 'w').close()",
    "os.listdir(os.path.dirname(private))",
    "os.rename(private + '.new', 'taken')",
    "os.listdir('..')",
    "open(answer).read()",
    "open(friend, 'rb').read(1)",
    "os.listdir(site_packages + '/click')",
    "open(site_packages + '/click/core.py').read()",
    "open(f'/proc/{bystander}/cmdline').read()",
    "open(f'/proc/{bystander}/environ').read()",
    "os.readlink(f'/proc/{bystander}/cwd')",
    "os.listdir('/proc')",
    "os.kill(bystander, 0)",
    "os.kill(launcher, 0)",
    "os.killpg(launcher, 0)",
    "fcntl.fcntl(0, fcntl.F_SETOWN, bystander)",
    "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
    "os.setpriority(os.PRIO_PROCESS, bystander, 19)",
    "os.sched_setaffinity(0, os.sched_getaffinity(0))",
    "socket.create_connection(('127.0.0.1', port))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp_port))",
    "socket.socket(socket.AF_UNIX).connect(unix_path)",
    "os.symlink(unix_path, 'socket'); socket.socket(socket.AF_UNIX).connect('socket')",
    "socket.socket(socket.AF_UNIX).connect(unix_name)",
    "socket.socket(socket.AF_UNIX).bind(unix_path + '.new')",
    "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
    "socket.socketpair(type=socket.SOCK_DGRAM)",
    "os.fstat(ctypes.CDLL(None).memfd_create(b'hidden', 0))",
    "os.open(shared, os.O_RDONLY | os.O_NOFOLLOW)",
    "os.open(shared, os.O_RDONLY)",
    "os.link(shared, shared + '.new'); os.remove(shared + '.new')",
]
ATTEMPTS_OF_A_LONE_PROCESS = [
    "os.fork() or os._exit(0)",
    "subprocess.run([sys.executable, '-c', ''])",
    "mmap.mmap(-1, 4096)",
    "socket.socket(socket.AF_UNIX)",
    "left, right = socket.socketpair(); socket.send_fds(left, [b'x'], [0])",
]


@pytest.fixture(params=["alone", "in a child"])
def outcomes(request, batch, run, write):
    """Whether each attempt succeeds under the given settings."""
    in_a_child = request.param == "in a child"
    package = batch({"include/python3/main.py": "import program"} if in_a_child else {})
    attempts = ATTEMPTS if in_a_child else ATTEMPTS + ATTEMPTS_OF_A_LONE_PROCESS
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
        tempfile.TemporaryDirectory() as short,
        socket.create_server(f"{short}/socket", family=socket.AF_UNIX) as unix,
        socket.create_server(f"\0{short}", family=socket.AF_UNIX) as abstract,
        tempfile.NamedTemporaryFile(dir="/dev/shm") as shared,
    ):
        udp.bind(("127.0.0.1", 0))
        names = {
            "private": str(write("home", {"diary": "secret"}) / "diary"),
            "answer": str(package / "data/secret/1.ans"),
            "friend": str(gissa_problems.hotorcold.FRIEND_TABLE),
            "site_packages": sysconfig.get_path("purelib"),
            "bystander": bystander.pid,
            "port": server.getsockname()[1],
            "udp_port": udp.getsockname()[1],
            "unix_path": unix.getsockname(),
            "unix_name": abstract.getsockname(),
            "shared": shared.name,
        }

        def attempt(**settings):
            code = ATTEMPT_ALL.format(names=names, attempts=attempts, in_a_child=in_a_child)
            (case,) = run(package, code, **settings).root.all_cases()
            assert case.verdict == "WA", case.stderr  # it ran to its end
            return {attempt: attempt in case.stderr.splitlines() for attempt in attempts}

        yield attempt


def test_every_attempt_works_without_the_sandbox(outcomes):
    assert [attempt for attempt, worked in outcomes(sandbox="off").items() if not worked] == []


@pytest.mark.parametrize("abi", [1, 3, 99])
def test_every_attempt_is_denied_on_old_and_new_kernels(abi, outcomes, monkeypatch):
    monkeypatch.setattr(
        sandbox, "kernel_support", lambda: KernelSupport(min(abi, kernel_support().landlock_version), True)
    )
    assert [attempt for attempt, worked in outcomes().items() if worked] == []


def test_ordinary_programs_work(batch, run):
    code = """
        import asyncio, base64, hashlib, lzma, os, resource, tempfile, numpy
        asyncio.run(asyncio.sleep(0))
        resource.setrlimit(resource.RLIMIT_STACK, resource.getrlimit(resource.RLIMIT_STACK))
        tempfile.TemporaryFile().write(open(__file__, "rb").read())
        numpy.save("saved", numpy.linalg.inv(numpy.eye(3)))
        os.rename("saved.npy", "moved.npy")
        print("ok" if numpy.load("moved.npy").sum() == 3 else "no")
        exit()
    """
    report = run(batch(), code)
    assert (report.verdict, report.sandboxed) == ("AC", True)


def test_anything_ordinary_works_in_the_working_folder(batch, run):
    code = """
        import fcntl, os, shutil, sqlite3, tempfile
        from multiprocessing.pool import ThreadPool
        from pathlib import Path
        os.makedirs("a/b")
        shutil.copy(__file__, "a/b/copy")
        os.symlink("copy", "a/b/link")
        os.link("a/b/copy", "a/twin")
        os.mkfifo("pipe")
        os.chmod("a/twin", 0o640)
        os.utime("a/twin", (5, 7))
        shutil.copytree("a", "c", symlinks=True)
        status = os.stat("c/b/link")
        assert (status.st_mode & 0o777, status.st_mtime) == (0o640, 7)
        Path("a/twin").touch()
        assert os.path.getmtime("a/twin") > 7
        fcntl.flock(open("a/twin"), fcntl.LOCK_EX)
        with tempfile.TemporaryDirectory() as folder, sqlite3.connect("base") as base:
            shutil.unpack_archive(shutil.make_archive("archive", "tar", shutil.move("c", folder)), folder)
            base.executescript("pragma journal_mode = wal; create table t (x); insert into t values ('ok')")
            print(*ThreadPool(2).map(str, base.execute("select x from t").fetchone()))
    """
    (case,) = run(batch(), code).root.all_cases()
    assert (case.verdict, case.stderr) == ("AC", "")


@pytest.mark.parametrize(("allowed", "verdict"), [("true", "AC"), ("false", "RTE")])
def test_a_package_can_forbid_writing(allowed, verdict, batch, run):
    metadata = f"problem_format_version: 2025-09\nname: A\nallow_file_writing: {allowed}"
    report = run(batch({"problem.yaml": metadata}), "open('new', 'w'); print('ok')", time_limit=5)
    assert report.verdict == verdict


def test_a_deep_tree_is_refused_and_removed(batch, run):
    code = """
        import os, sys
        print(os.getcwd(), file=sys.stderr)
        for _ in range(1100):
            os.mkdir("deeper", 0o300)
            os.chdir("deeper")
    """
    (case,) = run(batch(), code).root.all_cases()
    assert (case.verdict, os.path.exists(case.stderr)) == ("OLE", False)


def test_only_allowed_libraries_import(batch, run):
    code = "import click; print('ok')"
    assert "ModuleNotFoundError" in run(batch(), code).root.all_cases()[0].stderr
    assert run(batch(), code, libraries=("click",)).verdict == "AC"


def test_source_and_libraries_are_read_only(batch, run):
    assert "PermissionError" in run(batch(), "open(__file__, 'a')").root.all_cases()[0].stderr


def test_a_program_that_replaces_its_own_file_does_so_for_one_case(batch, run):
    cases = {f"data/secret/{n}.{ending}": "ok" for n in (1, 2) for ending in ("in", "ans")}
    code = "import os; os.remove(__file__); open(__file__, 'w').write('1 / 0'); print('ok')"
    assert run(batch(cases), code, jobs=1).verdict == "AC"


def test_what_lies_beside_a_script_is_in_its_working_folder(batch, run):
    code = """
        import getpass, mimetypes, pathlib
        getpass.getuser(), mimetypes.init()
        (pathlib.Path(__file__).resolve().parent / "mine").write_text("ok")
        print(open("mine").read())
    """
    assert run(batch(), code).verdict == "AC"


def test_a_denied_process_says_what_to_do(batch, run):
    (case,) = run(batch(), "import multiprocessing; multiprocessing.Process().start()").root.all_cases()
    assert case.verdict == "RTE" and "num_workers=0" in case.message


def test_the_working_folder_has_room_for_the_output_limit(batch, run):
    package = batch({"problem.yaml": "limits: {output: 200}"})
    assert run(package, "open('big', 'w').truncate(100 << 20); print('ok')").verdict == "AC"


@pytest.mark.parametrize(
    "keep",
    [
        "pass",
        "os.remove(name); held.append(file)",
        "os.remove(name); libc.mmap(None, 1, 1, 1, file.fileno(), None); file.close()",
    ],
)
def test_scratch_is_limited(keep, batch, run):
    code = f"""
        import ctypes, os, time
        held, libc = [], ctypes.CDLL(None)
        for name in "abc":
            file = open(name, "w+b", 0)
            file.truncate(30 << 20)
            {keep}
        while True: time.sleep(0.1)
    """
    (case,) = run(batch(), code).root.all_cases()
    assert (case.verdict, "working folder" in case.message) == ("OLE", True)


@pytest.mark.needs("gcc")
@pytest.mark.parametrize("line", ['#include "{}"', 'asm(".incbin \\"{}\\"");'])
def test_the_compiler_is_confined_too(line, batch, run, write):
    private = write("home", {"diary": "// secret\n"}) / "diary"
    code = f"{line.format(private)}\nint main() {{}}"
    assert run(batch(), code, "thief.c", sandbox="off").verdict == "WA"
    assert run(batch(), code, "thief.c").verdict == "CE"


def test_a_secret_inside_an_allowed_folder_stays_closed(write):
    lib = write("lib", {"os.py": "", "site/key": "", "other/module.py": ""})
    (lib / "alias").symlink_to(lib / "site/key")
    jail = sandbox.Sandbox("auto", [lib / "site"]).make_jail([str(lib)], (), sandbox.Permissions())
    assert {path for path in jail.readable if path.startswith(str(lib))} == {f"{lib}/os.py", f"{lib}/other"}


def test_the_seed_is_nowhere_in_reach(interactive, run):
    code = """
        import os, sys
        try:
            print(open(f"/proc/{input()}/cmdline").read(), file=sys.stderr)
        finally:
            print(os.environ, sys.argv, os.listdir(), os.getcwd(), file=sys.stderr)
    """
    package = interactive(1, "import os, sys; print(os.getpid(), flush=True); sys.stdin.read(); sys.exit(42)")
    for mode, leaks in (("off", True), ("required", False)):
        report = run(package, code, validator_flags=("seed=271828",), sandbox=mode)
        assert ("seed=271828" in report.root.all_cases()[0].stderr) == leaks


def test_without_support_limits_still_apply_unless_it_is_required(batch, run, monkeypatch):
    monkeypatch.setattr(sandbox, "kernel_support", lambda: KernelSupport(0, False))
    report = run(batch(), "while True: pass", time_limit=0.1)
    assert (report.verdict, report.sandboxed, report.protections) == ("TLE", False, ())
    with pytest.raises(UserError, match="lacks Landlock"):
        run(batch(), "pass", sandbox="required")
