"""Each way to misbehave, as a real program. GISSA_REPEATS=200 plays each that often, eight at a time."""

import os

import pytest

REPEATS = int(os.environ.get("GISSA_REPEATS", 2))
PRELUDE = """
import os, sys, time
def play(end="\\n"):
    for _ in range(3):
        print(2 * int(input()), end=end, flush=True)
def spin():
    while True: pass
"""
THREADS = "from threading import Thread\n"

# name: (program, verdict, part of the message)
TABLE = {
    "correct": ("play()", "AC", ""),
    "never flushes": (
        "for _ in range(3): sys.stdout.write(f'{2 * int(sys.stdin.readline())}\\n')",
        "TLE",
        "Deadlock",
    ),
    "sleeps": ("time.sleep(1000)", "TLE", "idle: it slept, while the judge waited for its output.\nFlush"),
    "naps for ever": ("while True: time.sleep(0.2)", "TLE", "idle: it slept"),
    "naps once": ("time.sleep(0.4); play()", "AC", ""),
    "stops itself": ("os.kill(os.getpid(), 19)", "TLE", "had stopped itself"),
    "locks itself": (
        "import _thread; l = _thread.allocate_lock(); l.acquire(); l.acquire()",
        "TLE",
        "a lock",
    ),
    "closes stdout and waits": ("input(); os.close(1); input()", "TLE", "idle"),
    "exits early": ("pass", "WA", "turn 1"),
    "crashes early": ("1 / 0", "RTE", "status 1"),
    "crashes in mid-game": ("input(); print(2, flush=True); os.abort()", "RTE", "SIGABRT"),
    "crashes after a correct game": ("play(); os._exit(7)", "RTE", "status 7"),
    "bad line, then crashes": ("os.write(1, b'x\\n'); os._exit(1)", "WA", "b'x"),
    "bad line, then sleeps": ("print('x', flush=True); time.sleep(1000)", "WA", "b'x"),
    "bad line, then spins": ("print('x', flush=True); spin()", "WA", "b'x"),
    "hangs after a correct game": ("play(); input()", "TLE", "idle"),
    "spins after a correct game": ("play(); spin()", "TLE", "s of CPU"),
    "ignores SIGXCPU": ("import signal; signal.signal(signal.SIGXCPU, signal.SIG_IGN); spin()", "TLE", "CPU"),
    "trailing output": ("play(); print('bye')", "WA", "trailing"),
    "endless line": ("while True: os.write(1, b'2' * 4096)", "WA", "turn 1"),
    "invalid UTF-8": ("os.write(1, b'\\xff\\n'); input()", "WA", "xff"),
    "floods stdout": ("while True: print(2)", "WA", "turn 2"),
    "CRLF": ("play('\\r\\n')", "AC", ""),
    "10 MB of stderr": ("sys.stderr.write('x' * 10**7); play()", "AC", ""),
    "threads": (THREADS + "Thread(target=play).start()", "AC", ""),
    "too many threads": (
        THREADS + "for _ in range(300): Thread(target=time.sleep, args=[1]).start()",
        "RTE",
        "threads",
    ),
    "exceeds memory": ("data = b'x' * (110 << 20); play()", "MLE", "100 MiB"),
    "asks for absurd memory": ("data = bytearray(1 << 40)", "MLE", "100 MiB"),
}
DENIED = {
    "starts a process": ("os.fork(); play()", "RTE", "sandbox"),
    "opens a socket": ("import _socket; _socket.socket(); play()", "RTE", "sandbox"),
    "reads the validator": ("open(PACKAGE + '/output_validators/validator.py'); play()", "RTE", "sandbox"),
}
VALIDATORS = {
    "crashes": ("1 / 0", "ZeroDivisionError"),
    "exits with 0": ("pass", "not 42 or 43"),
    "hangs": ("import time; time.sleep(1000)", "idle"),
    "spins": ("while True: pass", "CPU"),
    "crashes at the end": ("import sys; print('1\\n2\\n3', flush=True); sys.stdin.read(); 1 / 0", "status 1"),
}


def outcomes(judgement, part):
    cases = judgement.root.all_cases()
    assert len(cases) == REPEATS
    return {(case.verdict, part if part in case.message else case.message) for case in cases}


@pytest.mark.parametrize(
    "name", [*TABLE, *(pytest.param(name, marks=pytest.mark.needs("sandbox")) for name in DENIED)]
)
def test_contestant(name, interactive, run):
    code, verdict, part = (TABLE | DENIED)[name]
    package = interactive(REPEATS)
    program = f"PACKAGE = {str(package)!r}{PRELUDE}{code}"
    seconds = 0.2 if "CPU" in part or name == "naps for ever" else 5
    judgement = run(package, program, time_limit=seconds, jobs=8, explain_failures=False)
    assert outcomes(judgement, part) == {(verdict, part)}
    assert judgement.verdict == verdict
    assert all(len(case.stderr) <= 8192 for case in judgement.root.all_cases())


@pytest.mark.parametrize("name", VALIDATORS)
def test_validator(name, interactive, run):
    code, part = VALIDATORS[name]
    package = interactive(REPEATS, code, f"validation_time: {0.2 if name == 'spins' else 5}")
    assert outcomes(run(package, PRELUDE + "play()", jobs=8, explain_failures=False), part) == {("JE", part)}


def test_a_thinking_validator_is_no_deadlock(interactive, run):
    validator = "import sys, time\ntime.sleep(0.3); print(1, flush=True); input(); sys.exit(42)"
    assert outcomes(run(interactive(REPEATS, validator), "print(input())", jobs=8), "") == {("AC", "")}


SLOW = "import sys, time\nwhile input() == '?':\n    time.sleep(0.05); print('ok', flush=True)\nsys.exit(42)"


@pytest.mark.parametrize("asking", ["print('?', flush=True); input()", "os.write(1, b'?\\n' * 9999)"])
def test_a_program_that_never_stops_asking_a_slow_validator_is_too_slow(asking, interactive, run):
    package = interactive(REPEATS, SLOW, "validation_time: 1")
    judgement = run(package, f"import os\nwhile True: {asking}", jobs=8, explain_failures=False)
    assert outcomes(judgement, "still asking") == {("TLE", "still asking")}


def test_a_slow_validator_may_take_far_longer_than_the_program(interactive, run):
    program = "for _ in range(140): print('?', flush=True); input()\nprint('done')"
    assert outcomes(run(interactive(REPEATS, SLOW), program, time_limit=0.5, jobs=8), "") == {("AC", "")}


@pytest.mark.parametrize(("size", "verdict"), [(131_072, "AC"), (131_073, "CE")])
def test_source_size(size, verdict, batch, run):
    judgement = run(batch(), "print('ok') #".ljust(size, "x"))
    assert (judgement.verdict, judgement.size_bytes) == (verdict, size)
    assert bool(judgement.groups) == (verdict == "AC")
