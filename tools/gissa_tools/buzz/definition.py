"""What's the Buzz as gissa's entry point registers it."""

import sys
from pathlib import Path
from typing import Any

from gissa.catalogue import TASK_FROM_LABELS
from gissa.options import BaseOptions, TaskOptions
from gissa.problem import Problem, ProblemDefinition, Starter, StarterFiles
from gissa_problems.buzz import KAGGLE, PRACTICE


def _open(_folder: Path, options: TaskOptions) -> Problem[Any]:
    if options.labels:  # The user has a key of their own, so nothing of this problem applies.
        return TASK_FROM_LABELS.create(None, options)
    from gissa_tools.buzz.problem import BuzzProblem

    return BuzzProblem(options)


def _prepare_starter(_options: BaseOptions) -> StarterFiles:
    import shlex
    import shutil
    from importlib.resources import files

    paths = {
        "buzz.py": files("gissa_solutions.buzz") / "starter.py",
        "train.csv": PRACTICE / "train.csv",
        "test.csv": PRACTICE / "test.csv",
    }
    # gissa's own Python has numpy, and the one on the PATH may not.
    ours_is_on_path = Path(shutil.which("python3") or "").parent == Path(sys.executable).parent
    python = "python3" if ours_is_on_path else shlex.quote(sys.executable)
    return StarterFiles(
        names=tuple(paths),
        make=lambda: {name: path.read_bytes() for name, path in paths.items()},
        command=f"{python} buzz.py && gissa grade submission.csv",
        input_paths=[PRACTICE],
    )


BUZZ = ProblemDefinition(KAGGLE, TaskOptions, _open, Starter(BaseOptions, _prepare_starter))
