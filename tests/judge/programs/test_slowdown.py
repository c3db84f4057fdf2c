import json
import shutil

import pytest

CLOCKS = """
from time import *
from os import times, _exit
from resource import getrusage, RUSAGE_SELF
import sys

class Pacer:
    clock = process_time

while Pacer().clock() < 2: pass
assert isinstance(process_time_ns(), int)
assert abs(clock_gettime(CLOCK_REALTIME) - time()) < 60
usage = getrusage(RUSAGE_SELF)
print(
    process_time_ns() / 1e9, thread_time(), thread_time_ns() / 1e9, clock_gettime(CLOCK_PROCESS_CPUTIME_ID),
    clock_gettime_ns(CLOCK_THREAD_CPUTIME_ID) / 1e9, times().user + times().system,
    usage.ru_utime + usage.ru_stime, file=sys.stderr, flush=True,
)
_exit(0)
"""


@pytest.mark.parametrize("runtime", ["python", "pypy3"])
def test_every_cpu_clock_shows_what_is_charged(runtime, batch, run):
    if runtime != "python" and not shutil.which(runtime):
        pytest.skip("no PyPy")
    report = run(batch(), CLOCKS, slowdown=8, runtime=runtime)
    (case,) = report.root.all_cases()
    assert report.limits.slowdown == 8
    assert list(map(float, case.stderr.split())) == pytest.approx([case.cpu_seconds] * 7, abs=0.4)
    assert case.cpu_seconds >= 2


WALL_CLOCKS = """
import os, signal, sys
from time import *

def read():
    nanoseconds = time_ns(), perf_counter_ns(), monotonic_ns(), clock_gettime_ns(CLOCK_MONOTONIC)
    assert all(isinstance(reading, int) for reading in nanoseconds)
    seconds = time(), perf_counter(), monotonic(), clock_gettime(CLOCK_REALTIME), os.times().elapsed
    return [*seconds, *(reading / 1e9 for reading in nanoseconds)]

def real_time():
    return -signal.getitimer(signal.ITIMER_REAL)[0]

signal.setitimer(signal.ITIMER_REAL, 1000)
real_times = [real_time()]
before = read()
real_times.append(real_time())
for _ in range(3):
    print(2 * int(input()), flush=True)
sleep(0.3)
real_times.append(real_time())
after = read()
real_times.append(real_time())
shortest, longest = real_times[2] - real_times[1], real_times[3] - real_times[0]
print(shortest, longest, file=sys.stderr)
print(*(end - start for start, end in zip(before, after)), file=sys.stderr)
"""
SLOW_VALIDATOR = """
import time
for number in (1, 2, 3):
    print(number, flush=True)
    input()
    while time.process_time() < 0.1 * number: pass
exit(42)
"""


@pytest.mark.parametrize("runtime", ["python", "pypy3"])
def test_wall_clocks_slow_down_the_validator_too_but_not_a_sleep(runtime, interactive, run):
    if runtime != "python" and not shutil.which(runtime):
        pytest.skip("no PyPy")
    report = run(interactive(validator=SLOW_VALIDATOR), WALL_CLOCKS, slowdown=5, runtime=runtime)
    (case,) = report.root.all_cases()
    shortest, longest, *shown = map(float, case.stderr.split())
    assert len(shown) == 9
    for seconds in shown:  # The clock of os.times moves in steps of 0.01 s.
        assert 5 * (shortest - 0.3) + 0.3 - 0.02 < seconds < 5 * (longest - 0.3) + 0.3 + 0.02


@pytest.mark.skipif(not shutil.which("gcc"), reason="no compiler")
def test_the_limit_holds_for_the_charged_time(batch, run):
    code = '#include <stdio.h>\n#include <time.h>\nint main() { while (clock() < 1e5); puts("ok"); }'
    verdicts = [run(batch(), code, "burn.c", time_limit=1, slowdown=x).verdict for x in (1, 20)]
    assert verdicts == ["AC", "TLE"]


def test_a_derived_limit_does_not_grow_with_it(batch, gissa):
    package = batch({"submissions/accepted/burn.py": "sum(range(3_000_000)); print('ok')"})
    (package / ".timelimit").unlink()
    program = package / "submissions/accepted/burn.py"
    report = json.loads(gissa("judge", program, "--problem", package, "--slowdown", 100, "--json").stdout)
    assert (report["verdict"], report["limits"]["slowdown"]) == ("TLE", 100)


@pytest.mark.parametrize("factor", ["0", "nan"])
def test_a_senseless_factor_is_refused(factor, gissa):
    result = gissa("judge", __file__, "--slowdown", factor)
    assert (result.returncode, "from 1 to 100" in result.stderr) == (2, True)
