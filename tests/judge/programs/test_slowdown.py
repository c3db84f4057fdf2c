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
