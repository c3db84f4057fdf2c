"""Judging, grading and comparing. The command line and the Python API both come through here."""

import inspect
import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from gissa.catalogue import DEFAULT_FOR_PREDICTIONS, DEFAULT_FOR_PROGRAMS, choose_problem
from gissa.errors import UserError, explaining_errors
from gissa.files import OutputWriter
from gissa.options import Choices, Options, PackageOptions, TaskOptions
from gissa.problem import Problem, ProblemDefinition
from gissa.result import Result
from gissa.submission import Submission

if TYPE_CHECKING:
    from gissa.comparison import Comparison

File = str | os.PathLike[str]
_FRAME_FILE_NAME = "frame.csv"


class DataFrame(Protocol):
    """A data frame of pandas or of polars."""

    @property
    def columns(self) -> Any: ...


def _frame_as_submission(frame: Any) -> Submission:
    csv = io.BytesIO()
    if hasattr(frame, "write_csv"):  # It is from polars.
        frame.write_csv(csv)
    elif hasattr(frame, "to_csv"):
        import pandas

        # Any index but the default one may hold the ids.
        frame.to_csv(csv, index=any(frame.index.names) or not isinstance(frame.index, pandas.RangeIndex))
    else:
        raise UserError(f"a submission is a file's path or a data frame, not {type(frame).__name__}.")
    return Submission(Path(_FRAME_FILE_NAME), {_FRAME_FILE_NAME: csv.getvalue()})


def _check_page_and_list_inputs(
    page: Path | None, problem: Problem[Any], submissions: Sequence[Submission]
) -> list[Path]:
    """Refuse a page that could not be saved, before the slow work. Return the inputs that it must spare."""
    inputs = problem.input_paths() + [path for each in submissions for path in each.input_paths]
    if page:
        OutputWriter(problem.options.force, inputs).check(page)
    return [path.expanduser().absolute() for path in inputs]


def judge_submission(
    file_or_frame: File | DataFrame, definition: ProblemDefinition, choices: Choices, page: Path | None = None
) -> Result:
    """Open a problem and judge one submission. `page` is where the caller means to save the result."""
    with definition.open(choices) as problem:
        if isinstance(file_or_frame, str | os.PathLike):
            submission = problem.read(Path(file_or_frame))
        else:
            submission = _frame_as_submission(file_or_frame)
        input_paths = _check_page_and_list_inputs(page, problem, [submission])
        result: Result = problem.judge_with_progress(submission)
    result.input_paths = input_paths
    return result


def _are_identical(a: Submission, b: Submission) -> bool:
    """Single files may have different names, but not different endings, which choose the language."""
    if len(a.files) == len(b.files) == 1:
        return a.path.suffix == b.path.suffix and list(a.files.values()) == list(b.files.values())
    return a.files == b.files


def compare_submissions(
    path_a: Path,
    path_b: Path,
    definition: ProblemDefinition,
    choices: Choices,
    seed_count: int = 1,
    page: Path | None = None,
) -> "Comparison":
    """Judge two submissions on the same games, cases or rows.

    The first games are those that `judge` would play with these choices. Further ones use the next seeds.
    """
    choices = {**choices, "explain_failures": False}
    if definition.accepts_option("reuse_results"):
        choices = {**choices, "reuse_results": True}
    first_seed = choices.get("seed", 0)
    later_seeds = list(range(first_seed + 1, first_seed + seed_count))
    results_a: list[Result] = []
    results_b: list[Result] = []
    while True:
        with definition.open(choices) as problem:
            if later_seeds and not definition.accepts_option("seed"):
                raise UserError(f"--seeds does not apply to {problem.name}, whose data is fixed.")
            a, b = problem.read(path_a), problem.read(path_b)
            input_paths = _check_page_and_list_inputs(page, problem, [a, b])
            results_a.append(problem.judge_with_progress(a))
            results_b.append(problem.judge_with_progress(b))
            did_not_compile = "CE" in (results_a[-1].verdict, results_b[-1].verdict)
            if did_not_compile or not later_seeds:
                # The problem must still be open, since comparing may call its scorer.
                comparison = problem.compare(results_a, results_b)
                break
        choices = {**choices, "seed": later_seeds.pop(0)}
    if _are_identical(a, b):
        comparison.mark_identical()
    comparison.input_paths = input_paths
    return comparison


def _is_given(value: object) -> bool:
    return value is not None and not (isinstance(value, tuple | list) and not value)


def _judge_and_save(
    submission: File | DataFrame, problem: File | None, default: str, html: File | None, options: Choices
) -> Result:
    choices = {name: value for name, value in options.items() if _is_given(value)}
    page = Path(html) if html else None
    with explaining_errors():
        definition = choose_problem(os.fspath(problem) if problem else None, choices, default)
        result = judge_submission(submission, definition, choices, page)
        if page:
            result.save(page, force=choices.get("force", False))
    return result


def judge(
    submission: File, *, problem: File | None = None, html: File | None = None, **options: Any
) -> Result:
    """Run a program or a notebook on a problem, which is Hotter or Colder unless `problem` names another.

    The keywords are the options of `gissa judge`. A problem may take more: Hotter or Colder takes `seed`,
    `friend` and `vocabulary`. The result has a `verdict` and a `score`. A program that fails gets a verdict
    such as TLE, and a mistake in the call raises `gissa.UserError`.

        gissa.judge("submission.py", groups=[1], seed=7).score
    """
    return _judge_and_save(submission, problem, DEFAULT_FOR_PROGRAMS, html, options)


def grade(
    submission: File | DataFrame, *, problem: File | None = None, html: File | None = None, **options: Any
) -> Result:
    """Score predictions, in a file or a data frame, against `labels`, on `problem`, or on What's the Buzz.

    The keywords are the options of `gissa grade`. The result has the metric's `value`, and `points` if the
    task has a scale. Both are None if the `verdict` is "invalid", and printing the result says why. A mistake
    in the call raises `gissa.UserError`.

        gissa.grade(frame, labels="key.csv", metric="rmse").value
    """
    # For convenience, one column needs no list around it, and a class may be given as a number.
    for name in ("id", "answer"):
        if isinstance(options.get(name), str):
            options[name] = [options[name]]
    if options.get("positive") is not None:
        options["positive"] = str(options["positive"])
    return _judge_and_save(submission, problem, DEFAULT_FOR_PREDICTIONS, html, options)


def _show_options_in_signature(function: Callable[..., Result], options_type: type[Options]) -> None:
    """List each option as a keyword of the function, so that `help` shows it and notebooks complete it."""
    *named, other_options = inspect.signature(function).parameters.values()
    defaults = options_type()
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(defaults, name))
        for name in options_type.flags()
    ]
    signature = inspect.signature(function).replace(parameters=[*named, *keywords, other_options])
    function.__signature__ = signature  # type: ignore[attr-defined]


_show_options_in_signature(judge, PackageOptions)
_show_options_in_signature(grade, TaskOptions)
