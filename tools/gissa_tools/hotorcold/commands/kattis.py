"""`gissa kattis`."""

import os
from importlib import import_module
from pathlib import Path

import click
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.files import OutputWriter
from gissa.options import Choices
from gissa.programs.packing.packed_file import measure_parts, size_table
from gissa.render.terminal import as_lines, printable
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.commands.options import problem_command, show
from gissa_tools.downloads import sources_folder
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.build import SIZE_LIMIT, build
from gissa_tools.hotorcold.friend import PANEL
from gissa_tools.hotorcold.knowledge import ALL, load_knowledge
from gissa_tools.hotorcold.matrix import judge_matrix
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.problem import HotOrColdProblem
from gissa_tools.hotorcold.upload import advice, as_on_kattis, vocabulary_doubts
from gissa_tools.vectors.sources import local_paths


@problem_command("kattis", GameOptions, only=["friend", "seed", "groups", "jobs", "sandbox", "force"])
@click.argument("word_list", metavar="VOCABULARY", type=Path)
@click.option(
    "-o", "--output", type=Path, default="kattis/submission.py", show_default=True, help="The file to write."
)
@click.option(
    "--knowledge", multiple=True, metavar="NAME|VECTORS", help="Blend in more, such as cc.sv.300. Repeatable."
)
@click.option("--sources", type=Path, metavar="DIR", help="A folder to look in before downloading.")
def command(
    word_list: Path, output: Path, knowledge: tuple[str, ...], sources: Path | None, choices: Choices
) -> int:
    """Build the strongest player for the contest's VOCABULARY, estimate its score, and say what to upload.

    The estimate is against the panel of friends, or --friend, under Kattis's conditions.
    """
    options = GameOptions.from_choices(choices)
    if not word_list.exists():
        raise UserError(
            f"{word_list} does not exist; download vocabulary.txt from the problem's page on Kattis."
        )
    words = vocabulary.read(word_list)
    if output.suffix != ".py":
        raise UserError(f"{output} must end in .py, as Kattis and the judge expect.")
    vectors = local_paths([*knowledge, *filter(None, [options.friend])], sources)
    writer = OutputWriter(options.force, [word_list, sources, *vectors])
    writer.check(output)
    HotOrColdProblem(PACKAGE, options)  # a mistake should not wait for the build
    if folder := sources_folder(sources):
        os.environ["GISSA_SOURCES"] = str(folder)  # the judge's friends look there too
    if not set(words) <= set(vocabulary.read(None)):
        import_module("svlang")  # asks for the `sources` extra, which covers every step, before any download
    doubts = vocabulary_doubts(words)
    step = "1/2 Building the player. A new vocabulary takes minutes; finished steps are kept."
    click.echo("\n".join([*doubts, step]), err=True)
    source = build("default", words, lambda: load_knowledge([ALL, *knowledge], words, sources))
    writer.write(output, source)
    click.echo("\n".join([*as_lines([size_table(measure_parts(source), SIZE_LIMIT)]), ""]))

    click.echo(f"2/2 Judging {output} as on Kattis", err=True)
    options = as_on_kattis(replace(options, vocabulary=word_list))
    estimate = judge_matrix([output], [options.friend] if options.friend else PANEL, options)
    status = show(estimate, as_json=False)
    click.echo("\n".join(["", *map(printable, advice(output, estimate, options, doubts))]))
    return status
