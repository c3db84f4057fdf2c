"""The `gissa` command: finds the subcommand, and turns failures into one line and an exit status."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

import click

from gissa.errors import JudgeError, UserError, describe, raising_machine_faults
from gissa.extras import explaining_extras
from gissa.files import tracking_inputs

# Each command's module in this package, and its summary, so that `--help` imports none of them.
Commands = dict[str, tuple[str, str]]
COMMANDS: Commands = {
    "judge": ("commands.judge", "Run a program on a problem; show its score, size and CPU time."),
    "check": ("commands.check", "Show a program's size, headroom and CPU time, and what Kattis lacks."),
    "grade": ("commands.grade", "Score a file of predictions."),
    "compare": ("commands.compare", "Score two submissions alike; is the gap more than noise?"),
    "leaderboard": ("commands.leaderboard", "Judge a class's folder, and rank it."),
    "verify": ("commands.verify", "Check a package's submissions against their expected verdicts."),
    "new": ("commands.new", "Write a problem of your own, to edit."),
    "starter": ("commands.starter", "Write short solutions of the bundled problems, to edit."),
    "pack": ("commands.pack", "Turn your own program and arrays into one file."),
    "runtime": ("commands.runtime", "List and set up interpreters, such as Kattis's PyPy."),
    "build": ("hotorcold.commands.build", "Pack a Hotter or Colder player into one file."),
    "kattis": ("hotorcold.commands.kattis", "Build the strongest player for the official vocabulary."),
    "matrix": ("hotorcold.commands.matrix", "Judge players against several friends."),
    "replay": ("hotorcold.commands.replay", "Show one round of a judged run, guess by guess."),
    "play": ("hotorcold.commands.play", "Play the friend yourself."),
    "vectors": ("hotorcold.commands.vectors", "Import, train, list and inspect word vectors."),
    "regenerate": ("hotorcold.commands.regenerate", "Derive the bundled tables from their sources."),
    "tune": ("hotorcold.commands.tune", "Search for better constants for the default player."),
    "classify": ("buzz.classify", "Route messages to topics from one example each."),
    "bench": ("commands.bench", "Measure the players, the classifiers or the judge."),
}
BENCHMARKS: Commands = {
    "hotorcold": ("hotorcold.bench.command", "The write-up's table, and our player with each lever off."),
    "buzz": ("buzz.bench", "Few-shot episodes on a text,label file, for every method."),
    "judge": ("bench.judge", "The judge beside problemtools and bare pipes."),
    "grade": ("bench.grade", "Grading beside pandas with scikit-learn."),
    "contest": ("bench.contest", "A mock contest of 200 students, and a run with nothing new."),
    "friend": ("hotorcold.bench.friend", "The friend's speed and memory on guesses sent ahead."),
}
NEW: Commands = {
    "contest": ("commands.new_contest", "A mock contest with two problems and a few attempts."),
    "problem": ("commands.new_problem", "A small scored interactive package, with a chart of its own."),
    "task": ("commands.new_task", "A prediction task with a key, from a labelled CSV."),
}


# The parameters that name what a command writes. Whatever another one names is an input.
_OUTPUTS = ("output", "html", "figures", "transcripts")


def _guard(command: click.Command) -> None:
    """Have it check, before its work, that it replaces none of its inputs."""
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            _guard(inner)
    elif callback := command.callback:

        def guarded(**values: Any) -> Any:
            from gissa.outputs import check_writable, protect

            protect(*(value for name, value in values.items() if name not in _OUTPUTS))
            if values.get("html"):
                check_writable(values["html"], values["force"])
            return callback(**values)

        command.callback = guarded


class LazyGroup(click.Group):
    """A group whose commands are modules, each imported only when it runs."""

    def __init__(self, name: str, modules: Commands, help: str) -> None:
        super().__init__(name, help=help, context_settings={"help_option_names": ["-h", "--help"]})
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        command: click.Command = import_module(f"gissa_tools.{self.modules[cmd_name][0]}").command
        _guard(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in self.modules.items()])


cli = LazyGroup("gissa", COMMANDS, "A local judge and contest kit for AI olympiads.")
click.version_option(package_name="gissa")(cli)


def _run() -> tuple[int, str]:
    """The exit status, and the line that explains it."""
    try:
        with explaining_extras(), raising_machine_faults(), tracking_inputs():
            return cli.main(prog_name="gissa", standalone_mode=False) or 0, ""
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2, ""
    except click.ClickException as error:
        return 2, error.format_message()
    except (click.Abort, KeyboardInterrupt):
        return 130, "interrupted"
    except UserError as error:
        return 2, str(error)
    except JudgeError as error:
        return 3, f"judge error: {error}"
    except OSError as error:
        return 2, describe(error)


def main() -> None:
    # Collecting among the objects that imports create takes a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    status, message = _run()
    if message:
        click.echo(f"gissa: {message}", err=True)
    sys.exit(status)
