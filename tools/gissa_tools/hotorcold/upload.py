"""`gissa kattis`: builds our strongest player for the contest's words, and says whether to upload it."""

import os
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

import click
from msgspec.structs import replace

from gissa.downloads import sources_folder
from gissa.errors import UserError
from gissa.files import OutputWriter
from gissa.options import Choices
from gissa.programs.packing.packed_file import measure_parts, size_table
from gissa.render.terminal import as_lines, printable
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.commands.options import problem_command, show
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.build import MAX_SOURCE_BYTES, build
from gissa_tools.hotorcold.friend import PANEL
from gissa_tools.hotorcold.knowledge import ALL, load_knowledge
from gissa_tools.hotorcold.matrix import NO_PYPY_NOTE, FriendMatrix, judge_matrix, under_kattis_conditions
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.problem import HotOrColdProblem
from gissa_tools.vectors.sources import local_paths

_CONTEST_VOCABULARY_SIZE = 10_001


@problem_command(
    "kattis", GameOptions, only=["friend", "seed", "groups", "reply_time", "jobs", "sandbox", "force"]
)
@click.argument("word_list", metavar="VOCABULARY", type=Path)
@click.option(
    "-o", "--output", type=Path, default="kattis/submission.py", show_default=True, help="The file to write."
)
@click.option(
    "--knowledge", multiple=True, metavar="NAME|VECTORS", help="Blend in more, such as cc.sv.300. Repeatable."
)
@click.option(
    "--sources", "sources_dir", type=Path, metavar="DIR", help="A folder to look in before downloading."
)
def command(
    word_list: Path, output: Path, knowledge: tuple[str, ...], sources_dir: Path | None, choices: Choices
) -> int:
    """Build the strongest player for the contest's VOCABULARY, estimate its score, and say what to upload.

    The estimate is against the panel of friends, or --friend, under Kattis's conditions.
    """
    # The build takes minutes, so every mistake that can be found before it is found first.
    options = GameOptions.from_choices(choices)
    if not word_list.exists():
        raise UserError(
            f"{word_list} does not exist; download vocabulary.txt from the problem's page on Kattis."
        )
    words = vocabulary.read(word_list)
    if output.suffix != ".py":
        raise UserError(f"{output} must end in .py, as Kattis and the judge expect.")
    vector_names = [*knowledge, options.friend] if options.friend else knowledge
    writer = OutputWriter(options.force, [word_list, sources_dir, *local_paths(vector_names, sources_dir)])
    writer.check(output)
    HotOrColdProblem(PACKAGE, options)  # Opening the problem checks the options.
    local_copies = sources_folder(sources_dir)
    if local_copies:
        # Judging has no --sources, so this is how the friends of the estimate learn of the folder.
        os.environ["GISSA_SOURCES"] = str(local_copies)
    if not vocabulary.is_within_stand_in(words):
        import_module("svlang")  # If this fails, the user is asked to install the `sources` extra.

    doubts = vocabulary_doubts(words)
    for doubt in doubts:
        click.echo(doubt, err=True)
    click.echo("1/2 Building the player. A new vocabulary takes minutes; finished steps are kept.", err=True)
    program = build("default", words, lambda: load_knowledge([ALL, *knowledge], words, sources_dir))
    writer.write(output, program)
    click.echo("\n".join(as_lines([size_table(measure_parts(program), MAX_SOURCE_BYTES)])) + "\n")

    click.echo(f"2/2 Judging {output} as on Kattis", err=True)
    options = replace(under_kattis_conditions(options), vocabulary=word_list)
    estimate = judge_matrix([output], [options.friend] if options.friend else PANEL, options)
    status = show(estimate, as_json=False)
    click.echo()
    for line in _advice(output, estimate, options, doubts):
        click.echo(printable(line))
    return 0 if estimate.fails_only_on_wall_time else status


def vocabulary_doubts(words: Sequence[str]) -> list[str]:
    """Return reasons to think that these are not the contest's words. Kattis rejects any other guess."""
    if vocabulary.is_stand_in(words):
        return ["This is gissa's stand-in vocabulary, not the contest's."]
    if len(words) != _CONTEST_VOCABULARY_SIZE:
        return [
            f"This vocabulary has {len(words):,} words, and the contest's has {_CONTEST_VOCABULARY_SIZE:,}."
        ]
    return []


def _advice(path: Path, estimate: FriendMatrix, options: GameOptions, doubts: list[str]) -> Iterator[str]:
    if estimate.fails_only_on_wall_time:
        yield (
            "The estimate assumes both a slow processor and a slow validator. If Kattis is quicker in either,"
            " the cases that passed the wall limit score too."
        )
    elif estimate.verdict != "AC":
        yield f"Do not upload {path} as it is: it failed the cases above."
        return
    if options.runtime != "kattis":
        yield NO_PYPY_NOTE
    yield from doubts
    opening = "If Kattis's vocabulary.txt holds these words, upload" if doubts else "Upload"
    yield f'{opening} {path}, alone and unchanged, with the language "Python 3 with NumPy".'
    spread = estimate.rows[0].spread
    if spread:
        scope = " in the groups that you named" if options.groups else ""
        yield (
            f"Estimate: {spread.mean:.1f} points{scope}, and {spread.lowest:.1f} to {spread.highest:.1f}"
            " by the friend. The contest's own is secret."
        )
    else:
        yield "The player carries these friends' own vectors, so expect less from the contest's."
