"""`gissa leaderboard`."""

import signal
from functools import partial
from pathlib import Path

import click

from gissa.errors import UserError
from gissa.options import Choices, PackageOptions, TaskOptions
from gissa.render.terminal import printable
from gissa.result import Report
from gissa.views import pluralise
from gissa_tools.commands.options import (
    Command,
    json_option,
    problem_command,
    problem_option,
    show,
    was_typed,
)
from gissa_tools.contest.addresses import LOOPBACK
from gissa_tools.contest.contest import contest_seed, export_attempts, open_contest_history
from gissa_tools.contest.folders import require_folder
from gissa_tools.contest.history import HISTORY_FILE
from gissa_tools.contest.leaderboard import run_once, watch
from gissa_tools.contest.plain import judge_folder, plain_seed
from gissa_tools.contest.request import LeaderboardRequest, results_of
from gissa_tools.contest.results import GRADEBOOK_FILE, PAGE_FILE
from gissa_tools.contest.rules import RULES_FILE, choose_rules, is_contest

_CHANGING_OPTIONS = ("--watch", "--admit", "--strike", "--rejudge", "--reopen")
_CONTEST_ONLY = (*_CHANGING_OPTIONS, "--final", "--accept-rules", "--export", "--yes", "--cluster", "--host")
_CLASHES = (
    ("--seed", "--new-seed"),
    ("--seed", "--show-seed"),
    ("--final", "--watch"),
    ("--final", "--reopen"),
    *(("--show-seed", other) for other in (*_CHANGING_OPTIONS, "--export", "--publish")),
    *(("--export", other) for other in (*_CHANGING_OPTIONS, "--final", "--new-seed", "--publish")),
)
_WHICH = "STUDENT[/PROBLEM[/N]]"


def cluster_options(command: Command) -> Command:
    """Give a command the parameters `cluster` and `host`, which are fields of a `LeaderboardRequest`."""
    cluster = click.option(
        "--cluster", is_flag=True, help="Let other machines run programs too; see `gissa worker`."
    )
    host = click.option(
        "--host",
        default=LOOPBACK,
        metavar="ADDRESS",
        help="Where to listen; 0.0.0.0 is every network.  [default: this machine only]",
    )
    return cluster(host(command))


def _check_options(contest: bool, folder: Path) -> None:
    parameters = click.get_current_context().command.params
    given = [parameter.opts[-1] for parameter in parameters if was_typed(parameter.name or "")]
    for one, other in _CLASHES:
        if one in given and other in given:
            raise UserError(f"{one} and {other} do not go together; leave one of them out.")
    if not contest and (option := next((each for each in given if each in _CONTEST_ONLY), None)):
        raise UserError(
            f"{option} is for a contest, and {folder} has no {RULES_FILE}; see `gissa new contest`."
        )


def _say_where(request: LeaderboardRequest, verb: str) -> None:
    page = request.output / PAGE_FILE
    own = f"the rest of that folder, with {GRADEBOOK_FILE}, is for you alone"
    copy = f"A copy is in {request.publish}" if request.publish else "--publish DIR shares the page by itself"
    click.echo(printable(f"{verb} {page} for the class; {own}. {copy}."), err=True)


def _finish(request: LeaderboardRequest, report: Report, as_json: bool, verb: str = "Wrote") -> int:
    status = show(report, as_json)
    _say_where(request, verb)
    return status


@problem_command("leaderboard", PackageOptions, TaskOptions, without=["sandbox", "transcripts"])
@click.argument("folder", type=Path, metavar="DIR")
@click.option("-o", "--output", type=Path, metavar="DIR", help="For the results.  [default: DIR-leaderboard]")
@click.option(
    "--publish", type=Path, metavar="DIR", help="Also put the class's page there, and nothing else."
)
@click.option(
    "--watch", "watching", is_flag=True, help="Judge a contest's files as they arrive, until Ctrl-C."
)
@click.option("--final", is_flag=True, help="Rank a contest by its private scores.")
@click.option("--reopen", is_flag=True, help="Go back from the final to the public scores.")
@click.option("--yes", is_flag=True, help="Publish the private scores even before the deadline.")
@click.option("--admit", multiple=True, metavar=_WHICH, help="Count these late attempts; '*' is everyone.")
@click.option("--strike", multiple=True, metavar=_WHICH, help="Do not count these attempts.")
@click.option("--rejudge", multiple=True, metavar=_WHICH, help="Run and score these again; '*' is all.")
@click.option("--accept-rules", is_flag=True, help="The change in contest.yaml is your own.")
@click.option(
    "--export", "copies", type=Path, metavar="DIR", help="Copy every kept attempt there; judge nothing."
)
@cluster_options
@problem_option
@click.option("--new-seed", is_flag=True, help="Draw a new secret seed, and so judge every program again.")
@click.option("--show-seed", is_flag=True, help="Print the secret seed, and judge nothing.")
@json_option
def command(
    folder: Path,
    output: Path | None,
    publish: Path | None,
    watching: bool,
    final: bool,
    reopen: bool,
    yes: bool,
    admit: tuple[str, ...],
    strike: tuple[str, ...],
    rejudge: tuple[str, ...],
    accept_rules: bool,
    copies: Path | None,
    cluster: bool,
    host: str,
    problem: str | None,
    choices: Choices,
    new_seed: bool,
    show_seed: bool,
    as_json: bool,
) -> int:
    """Judge the programs and CSVs in DIR, and write leaderboard.html and gradebook.csv.

    With a contest.yaml in DIR, each student has a folder there and one row, and every attempt is kept.
    Programs run in the sandbox. Run it again to go on after an interruption, or to judge only what is new.
    """
    require_folder(folder)
    output = output or results_of(folder)
    request = LeaderboardRequest(
        folder,
        output,
        choices,
        problem=problem,
        publish=publish,
        new_seed=new_seed,
        final=final,
        reopen=reopen,
        accept_rules=accept_rules,
        yes=yes,
        admit=admit,
        strike=strike,
        rejudge=rejudge,
        cluster=cluster,
        host=host,
    )
    # A contest whose rules were deleted must not turn into a plain folder, whose page has the private scores.
    contest = is_contest(folder) or (output / HISTORY_FILE).exists()
    _check_options(contest, folder)
    if was_typed("host") and not cluster:
        raise UserError("--host says where workers connect, so it needs --cluster.")
    if not contest:
        if not request.jobs:
            raise UserError(f"--jobs 0 is for a contest, and {folder} has no {RULES_FILE}.")
        if not show_seed:
            return _finish(request, judge_folder(request), as_json)
        click.echo(plain_seed(request))
        return 0
    with open_contest_history(request) as history:
        if copies:
            count = export_attempts(history, copies, folder, request.force)
            click.echo(printable(f"Wrote {pluralise(count, 'attempt')} in {copies}."), err=True)
        elif show_seed:
            click.echo(contest_seed(request, history, choose_rules(folder, history, accept_rules)))
        elif watching:
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the page says it has stopped.
            _say_where(request, "Until Ctrl-C, writing")
            watch(request, history, partial(show, as_json=as_json))
        else:
            report = run_once(request, history)
            verb = "The run with --watch writes" if history.is_locked("watching") else "Wrote"
            return _finish(request, report, as_json, verb)
    return 0
