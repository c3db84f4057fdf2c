import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from gissa.sandbox import procfs
from gissa.sandbox.system import count_cores

PLAY = "for _ in range(3): print(2 * int(input()), flush=True)"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


def only_case(report):
    (case,) = report.root.all_cases()
    return case


def test_cpu_is_summed_over_threads(batch, run):
    code = """
        import os, sys, threading, time
        def burn():
            while time.thread_time() < 0.2: pass
        threads = [threading.Thread(target=burn) for _ in range(2)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        print(time.process_time(), file=sys.stderr, flush=True)
        os._exit(0)
    """
    case = only_case(run(batch(), code))
    assert case.cpu_seconds > 0.4
    assert case.cpu_seconds == pytest.approx(float(case.stderr), abs=0.03)


@linux_only
def test_memory_is_the_programs_own_peak(batch, run):
    ballast = b"x" * (200 << 20)  # in the judge, where it must not count
    code = """
        import sys
        len(b"x" * (100 << 20))
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], file=sys.stderr)
    """
    case = only_case(run(batch(), code))
    assert case.memory_bytes == pytest.approx(int(case.stderr) * 1024, rel=0.05)
    assert case.memory_bytes < len(ballast)


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("print('ok' + ' ' * ((1 << 20) - 3))", "AC"),
        ("print('ok' + ' ' * ((1 << 20) - 2))", "OLE"),
        ("while True: print('x' * 1000)", "OLE"),
        ("print('ok'); exit(3)", "RTE"),
        ("print('no'); exit(3)", "RTE"),
        ("import time; time.sleep(1000)", "TLE"),
        (
            "from signal import *; signal(SIGALRM, lambda *_: 0); setitimer(0, 0.3); pause(); print('ok')",
            "AC",
        ),
        ("open('/dev/stdout', 'w').write(open('/dev/stdin').read().replace('input', 'ok'))", "AC"),
    ],
)
def test_batch_verdicts(code, verdict, batch, run):
    assert run(batch({"problem.yaml": "limits: {output: 1}"}), code).verdict == verdict


def test_the_environment_is_clean(batch, run, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.setenv("MY_TOKEN", "secret")
    code = "import os, sys; print('MY_TOKEN' in os.environ, sys.stdout.write_through, 'å', file=sys.stderr)"
    assert only_case(run(batch(), code)).stderr == "False False å"


def test_the_kernels_rough_cpu_limit_lies_far_above_the_judged_one(batch, run):
    code = "import resource; print('ok' if resource.getrlimit(resource.RLIMIT_CPU)[0] >= 16 else 'near')"
    assert run(batch(), code, time_limit=8).verdict == "AC"


def test_a_failure_shows_the_last_lines_and_stderr(interactive, run):
    case = only_case(run(interactive(), "input(); print(2, flush=True); input(); raise KeyError('oops')"))
    assert case.exchange == ("<1", ">2", "<2")
    assert case.stderr.endswith("KeyError: 'oops'")


def test_a_transcript_holds_the_whole_conversation(interactive, run, tmp_path):
    assert run(interactive(), PLAY, transcripts=tmp_path / "out").verdict == "AC"
    assert (tmp_path / "out/secret/0.interaction").read_text() == "<1\n>2\n<2\n>4\n<3\n>6\n"


def test_a_tap_passes_on_more_than_a_pipe_holds(interactive, run, tmp_path):
    validator = "import sys; sys.exit(42 if sys.stdin.read() == 'line\\n' * 500_000 else 43)"
    report = run(
        interactive(1, validator), "print('line\\n' * 500_000, end='')", transcripts=tmp_path / "out"
    )
    assert report.verdict == "AC"
    assert (tmp_path / "out/secret/0.interaction").read_text() == ">line\n" * 500_000


def test_both_sides_writing_is_named(interactive, run):
    flood = "print('x' * 3_000_000); open(0).read(); exit(43)"
    case = only_case(run(interactive(1, flood), flood, explain_failures=False))
    assert (case.verdict, "read the replies" in case.message) == ("TLE", True)


def test_a_validator_behind_a_run_script_is_watched_too(interactive, run, write):
    package = interactive()
    script = package / "output_validators/validator.py"
    wrapper = f'#!/bin/sh\n"{sys.executable}" "$(dirname "$0")/inner.py" "$@"\nexit $?\n'
    write("doubling/output_validators/wrapped", {"run": wrapper, "inner.py": script.read_text()})
    script.unlink()
    assert run(package, PLAY).verdict == "AC"
    assert "Deadlock" in only_case(run(package, "input(); input()", explain_failures=False)).message


def test_feedback_is_handed_back_and_can_be_kept(interactive, run, tmp_path):
    validator = """
        import sys
        open(sys.argv[3] + "flags", "w").write("|".join(sys.argv[4:]))
        open(sys.argv[3] + "big", "w").write("x" * 10**6)
        sys.exit(42)
    """
    settings = {"validator_flags": ("a b", "c"), "feedback": tmp_path / "kept"}
    assert only_case(run(interactive(1, validator), "pass", **settings)).feedback == {"flags": "a b|c"}
    assert (tmp_path / "kept/secret/0/big").stat().st_size == 10**6


def test_ps_stands_in_for_proc():
    if not os.path.exists("/bin/ps"):
        pytest.skip("no ps")
    code = "data = b'x' * (50 << 20); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        sample = procfs.sample_usage_with_ps([child.pid])
        child.stdin.write(b"\n")
    assert 50 << 20 < sample.largest_memory_bytes < 90 << 20


@linux_only
def test_runs_spread_over_the_cores():
    code = "import os; from gissa.sandbox.system import pinned_to_cores\n"
    code += "with pinned_to_cores(): print(*os.sched_getaffinity(0), flush=True); input()"
    with ExitStack() as stack:
        chosen = []
        while len(set(chosen)) < min(2, count_cores()) and len(chosen) < 30:  # other tests hold cores too
            holder = subprocess.Popen(
                [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            stack.callback(holder.communicate, b"\n")
            chosen.append(int(holder.stdout.readline()))
    assert len(set(chosen)) >= min(2, count_cores())


def descendants(pid):
    children = [
        int(n) for file in Path(f"/proc/{pid}/task").glob("*/children") for n in file.read_text().split()
    ]
    return children + [below for child in children for below in descendants(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@linux_only
@pytest.mark.parametrize("how", ["interrupt", "kill the judge", "kill the launcher"])
def test_nothing_is_left_running(how, interactive, write, tmp_path):
    code = "import time; open('ready', 'w'); time.sleep(500)"
    program = write("programs", {"slow.py": code}) / "slow.py"
    (temporary := tmp_path / "tmp").mkdir()
    command = ["-m", "gissa_tools", "judge", program, "--problem", interactive(), "--time-limit", "1000"]
    judge = subprocess.Popen(
        [sys.executable, *command],
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: any("ready" in files for _, _, files in os.walk(temporary)))
    family = descendants(judge.pid)
    (launcher,) = [pid for pid in family if len(descendants(pid)) == 2]
    os.kill(
        launcher if "launcher" in how else judge.pid, signal.SIGINT if how == "interrupt" else signal.SIGKILL
    )
    assert b"Traceback" not in judge.communicate()[1]
    assert judge.returncode == {"interrupt": 130, "kill the judge": -9, "kill the launcher": 3}[how]
    eventually(lambda: not any(map(is_running, family)) and not os.listdir(temporary))
