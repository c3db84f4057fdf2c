"""The options that say which words a player is made for, and what it knows about them."""

from pathlib import Path

import click

from gissa_tools.commands.options import Command
from gissa_tools.hotorcold.knowledge import INDEPENDENT

_OPTIONS = (
    click.option(
        "--knowledge",
        multiple=True,
        default=[INDEPENDENT],
        show_default=True,
        metavar="independent|all|VECTORS",
        help="`independent` holds nothing from the default friend, so its local score is honest; `all` adds"
        " his vectors, which is best for the real contest. Or name any vectors. Repeat the option to blend"
        " several.",
    ),
    click.option(
        "--vocabulary", "word_list", type=Path, help="The words, one a line. [default: the stand-in]"
    ),
    click.option("--sources", type=Path, help="A folder to look in before downloading."),
)


def knowledge_options(command: Command) -> Command:
    """The command receives `knowledge`, `word_list` and `sources`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
