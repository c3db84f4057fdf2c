"""`gissa compare` reuses a result only while nothing that could change it has changed."""

import pytest

from gissa.api import compare_submissions
from gissa.catalogue import find_problem

# It counts its runs in a file, and fails for as long as another file exists.
VALIDATOR = """
import os
with open({runs!r}, "a") as file:
    file.write("x")
exit(1 if os.path.exists({fault!r}) else 42)
"""


@pytest.fixture
def count_runs(interactive, write, tmp_path, monkeypatch):
    """Compare a.py with b.py, and return how many of them were run."""
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    runs = tmp_path / "runs"
    package = interactive(validator=VALIDATOR.format(runs=str(runs), fault=str(tmp_path / "fault")))
    programs = write("programs", {"a.py": "pass", "b.py": "exit(1)"})

    def count(**choices):
        runs.write_text("")
        comparison = compare_submissions(
            programs / "a.py", programs / "b.py", find_problem(str(package)), choices
        )
        assert sum(comparison.figures["reused"].values()) == 2 - len(runs.read_text())
        return len(runs.read_text())

    return count


def test_only_the_edited_program_runs_again(count_runs, tmp_path):
    assert [count_runs(), count_runs()] == [2, 0]
    (tmp_path / "programs/a.py").write_text("edited = True")
    assert [count_runs(), count_runs(rejudge=True), count_runs()] == [1, 2, 0]


def test_both_run_again_under_other_conditions(count_runs, tmp_path, monkeypatch):
    count_runs()
    for choices in ({"time_limit": 4}, {"slowdown": 2}, {"wall_limit": True}, {"sandbox": "off"}):
        assert count_runs(**choices) == 2
    (tmp_path / "doubling/data/secret/0.in").write_text("new")
    assert count_runs() == 2
    monkeypatch.setattr("importlib.metadata.version", lambda _name: "99")
    assert count_runs() == 2


def test_a_judge_error_is_not_reused(count_runs, tmp_path):
    (tmp_path / "fault").touch()
    count_runs()
    (tmp_path / "fault").unlink()
    assert count_runs() == 2
