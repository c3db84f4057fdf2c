"""The commands that judge submissions: `gissa judge`, `grade`, `check`, `compare` and `verify`.

Each imports only what it needs, inside its function, so that it starts quickly.
"""

from pathlib import Path

import click

from gissa.errors import UserError
from gissa.options import MAX_SEEDS, Choices, Options, PackageOptions, TaskOptions
from gissa_tools.commands.options import html_option, json_option, problem_command, problem_option, show

# These options only shape the report on one submission.
_REPORT_OPTIONS = ("transcripts", "test", "baseline", "committee", "best")


@problem_command("judge", PackageOptions)
@click.argument("file", type=Path)
@problem_option
@json_option
@html_option
def judge(file: Path, problem: str | None, choices: Choices, as_json: bool, html: Path | None) -> int:
    """Run FILE on a problem, by default Hotter or Colder; show its verdict, score, size and CPU time."""
    from gissa.api import judge_submission
    from gissa.catalogue import choose_problem, default_problem_for

    definition = choose_problem(problem, choices, default_problem_for(file))
    result = judge_submission(file, definition, choices, html)
    return show(result, as_json, html, force="force" in choices)


@problem_command("grade", TaskOptions, without=["jobs"])
@click.argument("file", type=Path)
@problem_option
@json_option
@html_option
def grade(file: Path, problem: str | None, choices: Choices, as_json: bool, html: Path | None) -> int:
    """Score the predictions in FILE: against --labels, on a --problem, or else on What's the Buzz.

    For a task that has data, FILE may be a program or a notebook that writes the predictions.
    """
    from gissa.api import judge_submission
    from gissa.catalogue import DEFAULT_FOR_PREDICTIONS, choose_problem

    definition = choose_problem(problem, choices, DEFAULT_FOR_PREDICTIONS)
    result = judge_submission(file, definition, choices, html)
    return show(result, as_json, html, force="force" in choices)


@problem_command("check", PackageOptions, TaskOptions, without=[*_REPORT_OPTIONS, "force"])
@click.argument("file", type=Path)
@problem_option
@click.option("--no-run", is_flag=True, help="Only read the file: its size, and what Kattis lacks.")
@json_option
def check(file: Path, problem: str | None, choices: Choices, no_run: bool, as_json: bool) -> int:
    """Say whether the real contest would take FILE.

    For a program, this shows its size, its CPU time on the largest group, and what it uses that Kattis
    lacks. For predictions, it checks their form and gives no score.
    """
    from gissa.catalogue import choose_problem, default_problem_for

    with choose_problem(problem, choices, default_problem_for(file)).open(choices) as opened:
        report = opened.check(file, run=not no_run)
    return show(report, as_json)


@problem_command("compare", PackageOptions, TaskOptions, without=_REPORT_OPTIONS)
@click.argument("a", type=Path)
@click.argument("b", type=Path)
@problem_option
@click.option(
    "--seeds",
    type=click.IntRange(1, MAX_SEEDS),
    default=1,
    metavar="N",
    help="Play N sets of games; four times as many halve the interval.",
)
@click.option("--rejudge", is_flag=True, help="Run both programs again, even if a result could be reused.")
@json_option
@html_option
def compare(
    a: Path,
    b: Path,
    problem: str | None,
    choices: Choices,
    seeds: int,
    rejudge: bool,
    as_json: bool,
    html: Path | None,
) -> int:
    """Score A and B on the same games, cases or rows, and say if the gap is more than noise."""
    from gissa.api import compare_submissions
    from gissa.catalogue import choose_problem, default_problem_for

    if not problem and default_problem_for(a) != default_problem_for(b):
        raise UserError("name two programs or two CSVs, not one of each.")
    definition = choose_problem(problem, choices, default_problem_for(a))
    if rejudge:
        choices = {**choices, "rejudge": True}
    comparison = compare_submissions(a, b, definition, choices, seeds, html)
    return show(comparison, as_json, html, force="force" in choices)


@problem_command("verify", Options, without=["force"])
@click.argument("problem", metavar="NAME|DIR")
@json_option
def verify(problem: str, choices: Choices, as_json: bool) -> int:
    """Run every program under a package's submissions/, and check that each gets the expected verdict."""
    from gissa.catalogue import find_problem
    from gissa.kattis.verify import verify_package

    folder = find_problem(problem).folder or Path(problem)
    return show(verify_package(folder, PackageOptions.from_choices(choices)), as_json)
