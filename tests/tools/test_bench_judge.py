import os
import shutil
import sys

from gissa_tools.bench.judge import JudgeBenchmark, as_text


def test_each_measure_runs(tmp_path):
    benchmark = JudgeBenchmark(tmp_path, repeats=1)
    benchmark.verifyproblem = None
    figures = {
        "cores": 1,
        "sandboxed": True,
        "commands": [benchmark.time_verify(cases=2, interactive=False), benchmark.time_judge(cases=2)],
        "round_trips": benchmark.round_trips_per_second(100),
    }
    assert set(figures["round_trips"]) == {"bare", "gissa"}
    assert "problemtools is not installed" in as_text(figures)


def test_problemtools_finds_our_python_before_any_wrapper_script(tmp_path):
    search_path = JudgeBenchmark(tmp_path, repeats=1)._environment["PATH"]
    assert os.path.dirname(shutil.which("python3", path=search_path)) == os.path.dirname(sys.executable)
