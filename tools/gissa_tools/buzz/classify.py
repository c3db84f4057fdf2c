"""`gissa classify`."""

import csv
import io
import sys
from pathlib import Path

import click
import numpy as np

from gissa.files import OutputWriter
from gissa.render.terminal import brief_table
from gissa_solutions.buzz.baselines import PASSES, PROTOTYPES
from gissa_solutions.buzz.episode import DEFAULT_MODEL, Encoder, EpisodeInput, Floats, read_episode_input
from gissa_solutions.buzz.methods import METHODS, PREFIXES, writeup_method
from gissa_tools.downloads.hub import load_sentence_transformer

FILE = click.Path(path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("train", type=FILE)
@click.argument("test", type=FILE)
@click.option("-o", "--output", type=FILE, required=True, help="The submission to write.")
@click.option("--method", type=click.Choice(list(METHODS), case_sensitive=False), default="default")
@click.option("--model", default=DEFAULT_MODEL, metavar="NAME|DIR", help="A sentence-transformers model.")
@click.option(
    "--prototype", type=click.Choice(PROTOTYPES), default="both", help="For writeup: what stands for a topic."
)
@click.option(
    "--passes", type=click.IntRange(0, 1000), default=PASSES, help="For writeup: refinement passes."
)
@click.option(
    "--prefix", type=click.Choice(PREFIXES), default=PREFIXES[0], help="For writeup: where e5's prefix goes."
)
@click.option("--flag", type=click.IntRange(min=0), default=5, help="How many of the least certain to list.")
@click.option("--force", is_flag=True, help="Overwrite a file that gissa did not write.")
def command(
    train: Path,
    test: Path,
    output: Path,
    method: str,
    model: str,
    prototype: str,
    passes: int,
    prefix: str,
    flag: int,
    force: bool,
) -> None:
    """Give each message of TEST (id,text) a class of TRAIN (class,text,description)."""
    if method != "writeup" and (prototype, passes, prefix) != ("both", PASSES, PREFIXES[0]):
        raise click.UsageError("--prototype, --passes and --prefix belong to --method writeup.")
    if method == "tfidf" and model != DEFAULT_MODEL:
        raise click.UsageError("--method tfidf uses no model; leave out --model.")
    inputs, ids = read_episode_input(train, test)
    writer = OutputWriter(force, [train, test, Path(model)])
    writer.check(output)
    if not any(inputs.descriptions):
        click.echo(f"{train} has no descriptions; even a topic's name as its description helps.", err=True)
    embed = Encoder(model, load_sentence_transformer, progress=sys.stderr.isatty())
    if method == "writeup":
        scores = writeup_method(inputs, embed, prototype, passes, prefix)
    else:
        scores = METHODS[method](inputs, embed)

    text = io.StringIO()
    labels = [inputs.topics[place].label for place in scores.argmax(axis=1)]
    csv.writer(text, lineterminator="\n").writerows([("id", "class"), *zip(ids, labels, strict=True)])
    writer.write(output, text.getvalue().encode())
    using = method if method == "tfidf" else f"{method}, {model}"
    click.echo(
        f"Wrote {output}: {len(ids):,} message{'s' * (len(ids) > 1)}, {len(inputs.topics)} topics ({using})"
    )
    if flag:
        click.echo(f"\n{_least_certain(inputs, ids, scores, flag)}")


def _least_certain(inputs: EpisodeInput, ids: list[str], scores: Floats, count: int) -> str:
    """The messages whose best topic leads the second by least."""
    top = np.argsort(-scores, axis=1, kind="stable")[:, :2]
    margins = np.subtract(*np.take_along_axis(scores, top, axis=1).T)
    rows = [
        (ids[row], *(inputs.topics[place] for place in top[row]), f"{margins[row]:.3f}", inputs.messages[row])
        for row in np.argsort(margins, kind="stable")[:count]
    ]
    return brief_table([("Least certain", "Class", "Or", "Margin", "Text"), *rows], "<<<><")
