"""`gissa build`."""

from pathlib import Path

import click

from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.build import PLAYERS, SIZE_LIMIT, build
from gissa_tools.hotorcold.knowledge import INDEPENDENT, gather
from gissa_tools.outputs import check_writable, write_output

_PATH = click.Path(path_type=Path)


@click.command("build")
@click.option(
    "-o", "--output", type=_PATH, default="submission.py", show_default=True, help="The file to write."
)
@click.option("--player", type=click.Choice(list(PLAYERS)), default="default", show_default=True)
@click.option(
    "--knowledge",
    multiple=True,
    default=[INDEPENDENT],
    show_default=True,
    metavar="independent|all|VECTORS",
    help="`independent` holds nothing from the default friend, so its local score is honest; `all` adds his"
    " vectors, which is best for the real contest. Or name any vectors. Repeat the option to blend several.",
)
@click.option("--vocabulary", "word_list", type=_PATH, help="The words, one a line. [default: the stand-in]")
@click.option("--sources", type=_PATH, help="A folder to look in before downloading.")
@click.option("--force", is_flag=True, help="Overwrite a file that gissa did not write.")
def command(
    output: Path,
    player: str,
    knowledge: tuple[str, ...],
    word_list: Path | None,
    sources: Path | None,
    force: bool,
) -> None:
    """Pack a Hotter or Colder player into one file that needs only Python 3.8 and numpy."""
    check_writable(output, force)
    words = vocabulary.read(word_list)
    click.echo(f"Building the {player} player for {len(words):,} words", err=True)
    source = build(player, words, lambda: gather(knowledge, words, sources))
    write_output(output, source, force)
    click.echo(f"Wrote {output}: {len(source):,} of {SIZE_LIMIT:,} bytes.")
    if word_list is None:
        click.echo("It knows the stand-in vocabulary, for local play. To upload one, see `gissa kattis`.")
