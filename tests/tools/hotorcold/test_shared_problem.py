from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from gissa_problems.hotorcold import PACKAGE
from gissa_tools.hotorcold import problem as problem_module
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.recording import record_run

SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"


def test_two_submissions_at_once_each_keep_their_own_guesses(tmp_path, monkeypatch):
    quitter = tmp_path / "quitter.py"
    quitter.write_text("pass")
    both_judged = Barrier(2, timeout=60)

    def record_when_both_are_judged(*arguments):
        both_judged.wait()
        return record_run(*arguments)

    recordings = []
    monkeypatch.setattr(problem_module, "record_run", record_when_both_are_judged)
    monkeypatch.setattr(problem_module, "save_recording", recordings.append)
    options = GameOptions(groups=("sample",), keep_for_replay=True)
    with problem_module.HotOrColdProblem(PACKAGE, options) as problem, ThreadPoolExecutor(2) as threads:
        list(threads.map(problem.judge, [problem.read(SWEEP), problem.read(quitter)]))
    has_guesses = {recording.verdict: bool(recording.cases[0].guesses.strip()) for recording in recordings}
    assert has_guesses == {"AC": True, "WA": False}
