"""Judging, grading, checking and comparing, each written once for every task."""

import io
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from msgspec.structs import replace

from gissa.catalogue import PROGRAM_DEFAULT, TABLE_DEFAULT, default_for, open_problem
from gissa.comparison import Comparison
from gissa.errors import UserError, describe, raising_machine_faults
from gissa.extras import explaining_extras
from gissa.files import inputs, tracking_inputs
from gissa.options import Options, SandboxMode
from gissa.outputs import check_writable, protect
from gissa.result import Report, Result
from gissa.submission import Submission

File = str | PathLike[str]


class DataFrame(Protocol):
    """One of pandas or of polars."""

    @property
    def columns(self) -> Any: ...


def _as_csv(frame: Any) -> Submission:
    if hasattr(frame, "write_csv"):  # polars
        return Submission(Path("frame.csv"), {"frame.csv": frame.write_csv().encode()})
    if not hasattr(frame, "to_csv"):
        raise UserError(f"a submission is a file's path or a data frame, not {type(frame).__name__}.")
    text = io.BytesIO()
    import pandas

    # Any index but the default one may hold the ids.
    frame.to_csv(text, index=any(frame.index.names) or not isinstance(frame.index, pandas.RangeIndex))
    return Submission(Path("frame.csv"), {"frame.csv": text.getvalue()})


def judge_submission(submission: File | DataFrame, options: Options, default: str) -> Result:
    with open_problem(options, default) as task:
        is_file = isinstance(submission, str | PathLike)
        source = task.read(Path(submission)) if is_file else _as_csv(submission)  # type: ignore[arg-type]
        result: Result = task.judge_with_progress(source)
        return result


def check(submission: Path, options: Options, run: bool = True) -> Report:
    with open_problem(options, default_for(submission)) as task:
        return task.check(submission, run)


def _are_identical(a: Submission, b: Submission) -> bool:
    """A single file may have any name, but its ending chooses the language."""
    if len(a.files) == len(b.files) == 1:
        return a.path.suffix == b.path.suffix and list(a.files.values()) == list(b.files.values())
    return a.files == b.files


def compare(a: Path, b: Path, options: Options, seeds: int = 1) -> Comparison:
    """The first games are those of `judge` with these options; the rest use the seeds that follow."""
    if not options.problem and default_for(a) != default_for(b):
        raise UserError("name two programs or two CSVs, not one of each.")
    options, first = replace(options, explain=False), options.seed or 0
    results: tuple[list[Result], list[Result]] = [], []
    remaining_seeds = [options.seed, *range(first + 1, first + seeds)]
    while True:
        with open_problem(replace(options, seed=remaining_seeds.pop(0)), default_for(a)) as task:
            if seeds > 1 and "seed" not in task.OPTIONS:
                raise UserError(f"--seeds does not apply to {task.name}, whose data is fixed.")
            sources = task.read(a), task.read(b)
            for runs, source in zip(results, sources, strict=True):
                runs.append(task.judge_with_progress(source))
            if not remaining_seeds or any(runs[-1].verdict == "CE" for runs in results):
                comparison = task.compare(*results)  # The task is still open, since this may call its scorer.
                if _are_identical(*sources):
                    comparison.mark_identical()
                return comparison


def _call(submission: File | DataFrame, html: File | None, default: str, /, **keywords: Any) -> Result:
    try:
        options = Options.parse(keywords)
        with explaining_extras(), raising_machine_faults(), tracking_inputs():
            path = Path(submission) if isinstance(submission, str | PathLike) else None
            protect(path, options.labels, options.train, options.test, options.vocabulary)
            if html:
                check_writable(Path(html), options.force)
            result = judge_submission(submission, options, default)
            result.inputs = inputs()
        if html:
            result.save(Path(html), options.force)
    except OSError as error:
        raise UserError(describe(error)) from None
    return result


def judge(
    submission: File,
    *,
    problem: File | None = None,
    groups: Sequence[int | str] = (),
    seed: int | None = None,
    friend: File | None = None,
    vocabulary: File | None = None,
    runtime: File = "python",
    slowdown: float = 1,
    libraries: Sequence[str] = (),
    time_limit: float | None = None,
    jobs: int | None = None,
    sandbox: SandboxMode = "auto",
    transcripts: File | None = None,
    html: File | None = None,
    force: bool = False,
) -> Result:
    """Run a program or a notebook on a problem, which is Hotter or Colder unless `problem` names another.

    The keywords are the options of `gissa judge`. The result has a `verdict` and a `score`. A program that
    fails gets a verdict such as TLE; a mistake in the call raises `gissa.UserError`.

        gissa.judge("submission.py", groups=[1], seed=7).score
    """
    keywords = locals().copy()
    return _call(keywords.pop("submission"), keywords.pop("html"), PROGRAM_DEFAULT, **keywords)


def grade(
    submission: File | DataFrame,
    *,
    problem: File | None = None,
    labels: File | None = None,
    metric: str | None = None,
    id: str | Sequence[str] = (),
    answer: str | Sequence[str] = (),
    positive: str | int | None = None,
    train: File | None = None,
    test: File | None = None,
    baseline: float | None = None,
    committee: float | None = None,
    best: float | None = None,
    runtime: File = "python",
    slowdown: float = 1,
    libraries: Sequence[str] = (),
    time_limit: float | None = None,
    sandbox: SandboxMode = "auto",
    html: File | None = None,
    force: bool = False,
) -> Result:
    """Score predictions, in a file or a frame, against `labels`, on `problem`, or on the bundled one.

    The keywords are the options of `gissa grade`. The result has the metric's `value`, and `points` if the
    task has a scale. Both are None if its `verdict` is "invalid"; printing it says why. A mistake in the
    call raises `gissa.UserError`.

        gissa.grade(frame, labels="key.csv", metric="rmse").value
    """
    id, answer = ([names] if isinstance(names, str) else names for names in (id, answer))
    positive = None if positive is None else str(positive)
    keywords = locals().copy()
    return _call(keywords.pop("submission"), keywords.pop("html"), TABLE_DEFAULT, **keywords)
