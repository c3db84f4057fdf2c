"""The `gissa` command. It finds the subcommand, and turns each failure into one line and an exit status."""

import atexit
import gc
import pkgutil
import sys
from typing import NamedTuple

import click

from gissa.errors import JudgeError, UserError, explaining_errors

_EXIT_USER_ERROR = 2
_EXIT_JUDGE_ERROR = 3
_EXIT_INTERRUPTED = 130
# Python's default is 700. Collecting that often among the objects that imports create takes a tenth of a
# short command's time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


class Subcommand(NamedTuple):
    """A command is imported only when it runs, so that `gissa --help` is quick."""

    name: str
    location: "str | LazyGroup"  # Either `module:attribute` within this package, or a group of commands.
    summary: str


class LazyGroup(click.Group):
    """A group of commands, which its help lists under headings."""

    def __init__(self, name: str, help: str, sections: dict[str, list[Subcommand]]) -> None:
        super().__init__(name, help=help, context_settings={"help_option_names": ["-h", "--help"]})
        self._sections = sections
        self._locations = {each.name: each.location for section in sections.values() for each in section}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._locations)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        location = self._locations.get(cmd_name)
        if not isinstance(location, str):
            return location
        command: click.Command = pkgutil.resolve_name(f"gissa_tools.{location}")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for name in self._locations)
        for heading, subcommands in self._sections.items():
            with formatter.section(heading):
                formatter.write_dl([(each.name.ljust(width), each.summary) for each in subcommands])


_NEW = [
    Subcommand("contest", "commands.new:contest", "A mock contest with a problem of each kind."),
    Subcommand("problem", "commands.new:problem", "A small interactive package, with a chart of its own."),
    Subcommand("task", "commands.new:task", "A prediction task with a key, from a labelled CSV."),
]
_BENCHMARKS = [
    Subcommand("hotorcold", "hotorcold.bench:command", "The published method, and our player."),
    Subcommand("buzz", "buzz.bench:command", "Every classifier, on episodes from a text,label file."),
    Subcommand("judge", "bench.judge:command", "The judge beside problemtools and bare pipes."),
    Subcommand("grade", "bench.grade:command", "Grading beside pandas with scikit-learn."),
    Subcommand("contest", "bench.contest:command", "A mock contest of 200 students."),
    Subcommand("cluster", "bench.cluster:command", "Sending attempts to workers, and keeping 100 busy."),
    Subcommand("serve", "bench.serve:command", "The site, when 200 students hand in at the last moment."),
    Subcommand("friend", "hotorcold.bench_friend:command", "The friend's speed and memory."),
]
_FOR_STUDENTS = [
    Subcommand("starter", "commands.starter:command", "Write short solutions of the bundled problems."),
    Subcommand("judge", "commands.judging:judge", "Run a program, and show its score, size and CPU time."),
    Subcommand("grade", "commands.judging:grade", "Score a file of predictions."),
    Subcommand("compare", "commands.judging:compare", "Tell whether one submission is better than another."),
    Subcommand("check", "commands.judging:check", "Tell whether the real contest would take a file."),
    Subcommand("pack", "commands.pack:command", "Pack a program and its data into one file."),
    Subcommand("runtime", "commands.runtime:command", "List or install interpreters, such as Kattis's PyPy."),
    Subcommand("classify", "buzz.classify:command", "Solve What's the Buzz with our classifier."),
]
_FOR_COACHES = [
    Subcommand(
        "new",
        LazyGroup("new", "Write a contest, a package or a task to edit.", {"Commands": _NEW}),
        "Write a contest, a package or a task to edit.",
    ),
    Subcommand("verify", "commands.judging:verify", "Check that a package's programs get their verdicts."),
    Subcommand("handout", "commands.handout:command", "Write what students may have of a prediction task."),
    Subcommand("serve", "commands.serve:command", "Run a contest as a site for your class."),
    Subcommand("leaderboard", "commands.leaderboard:command", "Judge a class's folder, and rank it."),
    Subcommand("worker", "commands.worker:command", "Run a contest's programs on another machine."),
]
_FOR_HOTTER_OR_COLDER = [
    Subcommand("play", "hotorcold.play:command", "Play against the friend yourself."),
    Subcommand("replay", "hotorcold.replay:command", "Show a judged round, guess by guess."),
    Subcommand("matrix", "hotorcold.matrix:command", "Judge players against several friends."),
    Subcommand("build", "hotorcold.build:command", "Write our player as one file."),
    Subcommand("kattis", "hotorcold.upload:command", "Build our player for the contest's words."),
    Subcommand("vectors", "hotorcold.vectors_command:command", "Import, train and inspect word vectors."),
]
_FOR_MAINTAINERS = [
    Subcommand(
        "bench",
        LazyGroup("bench", "Measure the judge, the players or the classifiers.", {"Commands": _BENCHMARKS}),
        "Measure the judge, the players or the classifiers.",
    ),
    Subcommand("tune", "hotorcold.tuning:command", "Search for better constants for our player."),
    Subcommand("regenerate", "hotorcold.regenerate:command", "Derive the bundled tables again."),
]

cli = LazyGroup(
    "gissa",
    "A local judge and contest kit for AI olympiads.",
    {
        "For students": _FOR_STUDENTS,
        "For coaches and setters": _FOR_COACHES,
        "For Hotter or Colder": _FOR_HOTTER_OR_COLDER,
        "For maintainers": _FOR_MAINTAINERS,
    },
)
click.version_option(package_name="gissa")(cli)


def run_command() -> tuple[int, str]:
    """Run the command in `sys.argv`. Return the exit status, and the line that explains a failure."""
    try:
        with explaining_errors():
            return cli.main(prog_name="gissa", standalone_mode=False) or 0, ""
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _EXIT_USER_ERROR, ""
    except click.ClickException as error:
        return _EXIT_USER_ERROR, error.format_message()
    except (click.Abort, KeyboardInterrupt):
        return _EXIT_INTERRUPTED, "interrupted"
    except UserError as error:
        return _EXIT_USER_ERROR, str(error)
    except JudgeError as error:
        return _EXIT_JUDGE_ERROR, f"judge error: {error}"


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # This skips the last collection, which would only delay the exit.
    status, message = run_command()
    if message:
        click.echo(f"gissa: {message}", err=True)
    sys.exit(status)
