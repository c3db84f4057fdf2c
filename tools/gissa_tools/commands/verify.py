"""`gissa verify`."""

import click

from gissa.options import RUNNING, Options
from gissa.sandbox.pool import head_start
from gissa_tools.commands.options import json_option, problem_options, show


@click.command("verify")
@click.argument("problem", metavar="NAME|DIR")
@problem_options(*RUNNING, "jobs", "sandbox")
@json_option
def command(problem: str, options: Options, as_json: bool) -> int:
    """Run everything under a package's submissions/ against the verdict that is expected of it."""
    with head_start():
        from gissa.catalogue import locate
        from gissa.kattis.verified import verify_package

        return show(verify_package(locate(problem), options), as_json)
