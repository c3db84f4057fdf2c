"""The `gissa` command: finds the subcommand, and turns failures into one line and an exit status."""

import atexit
import gc
import sys
from importlib import import_module

import click

from gissa.errors import JudgeError, UserError

# Listed here so that `--help` imports none of them.
COMMANDS = {
    "judge": "Run a program on a problem; show its score, size and CPU time.",
    "check": "Show a program's size, headroom and CPU time, and what Kattis lacks.",
    "build": "Pack a Hotter or Colder player into one file.",
    "kattis": "Build the strongest player for the official vocabulary.",
    "starter": "Write a short player and a Buzz script to edit.",
    "pack": "Turn your own program and arrays into one file.",
    "compare": "Play two programs on the same games; is the gap more than noise?",
    "matrix": "Judge several programs against several friends.",
    "replay": "Show one round of a judged run, guess by guess.",
    "play": "Play the friend yourself.",
    "grade": "Score a What's the Buzz CSV.",
    "classify": "Route messages to topics from one example each.",
    "leaderboard": "Judge a folder of programs or CSVs.",
    "verify": "Check a package's submissions against their expected verdicts.",
    "vectors": "Import, train, list and inspect word vectors.",
    "runtime": "List and set up interpreters, such as Kattis's PyPy.",
    "regenerate": "Derive the bundled tables from their sources.",
    "bench": "Measure the players, the classifiers or the judge.",
}


class LazyGroup(click.Group):
    """A group whose commands are the modules of a package, each imported only when it runs."""

    def __init__(self, name: str, package: str, summaries: dict[str, str], help: str) -> None:
        super().__init__(name, help=help, context_settings={"help_option_names": ["-h", "--help"]})
        self.package = package
        self.summaries = summaries

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.summaries:
            return None
        command: click.Command = import_module(f"{self.package}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self.summaries.items()))


cli = LazyGroup("gissa", "gissa_tools.commands", COMMANDS, "A local judge and contest kit for AI olympiads.")
click.version_option(package_name="gissa")(cli)

# The extra that installs each optional library.
EXTRAS = {
    "gensim": "vectors",
    "huggingface_hub": "buzz",
    "matplotlib": "plots",
    "problemtools": "peers",
    "rattler": "conda",
    "sentence_transformers": "buzz",
    "simplemma": "sources",
    "spacy": "sources",
    "svlang": "sources",
    "torch": "buzz",
    "transformers": "buzz",
    "wordfreq": "sources",
}


def _run() -> tuple[int, str]:
    """The exit status, and the line that explains it."""
    try:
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
        return 2, f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ModuleNotFoundError as error:
        extra = EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        return 2, (
            f"this needs {error.name}, from the {extra} extra. In a checkout run `make setup EXTRA={extra}`;"
            f" otherwise install gissa again with [{extra}] after its path."
        )


def main() -> None:
    # Collecting among the objects that imports create takes a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    status, message = _run()
    if message:
        click.echo(f"gissa: {message}", err=True)
    sys.exit(status)
