"""`gissa build`."""

from pathlib import Path

import click

from gissa.files import OutputWriter
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.build import PLAYERS, SIZE_LIMIT, build
from gissa_tools.hotorcold.commands.options import knowledge_options
from gissa_tools.hotorcold.knowledge import load_knowledge
from gissa_tools.vectors.sources import local_paths


@click.command("build")
@click.option(
    "-o", "--output", type=Path, default="submission.py", show_default=True, help="The file to write."
)
@click.option("--player", type=click.Choice(list(PLAYERS)), default="default", show_default=True)
@knowledge_options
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
    writer = OutputWriter(force, [word_list, sources, *local_paths(knowledge, sources)])
    writer.check(output)
    words = vocabulary.read(word_list)
    click.echo(f"Building the {player} player for {len(words):,} words", err=True)
    source = build(player, words, lambda: load_knowledge(knowledge, words, sources))
    writer.write(output, source)
    click.echo(f"Wrote {output}: {len(source):,} of {SIZE_LIMIT:,} bytes.")
    if word_list is None:
        click.echo("It knows the stand-in vocabulary, for local play. To upload one, see `gissa kattis`.")
