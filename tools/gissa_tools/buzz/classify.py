"""`gissa classify`."""

import csv
import io
import sys
from pathlib import Path

import click
import numpy as np

from gissa.files import OutputWriter
from gissa.render.terminal import brief_table
from gissa_solutions.buzz.embedding import DEFAULT_MODEL, Encoder
from gissa_solutions.buzz.methods import METHODS, PREFIXES, published
from gissa_solutions.buzz.task import Matrix, Task, read_task
from gissa_solutions.buzz.writeup import PASSES, PROTOTYPES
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
    task, ids = read_task(train, test)
    writer = OutputWriter(force, [train, test, Path(model)])
    writer.check(output)
    if not any(task.descriptions):
        click.echo(f"{train} has no descriptions; even a topic's name as its description helps.", err=True)
    embed = Encoder(model, load_sentence_transformer, progress=sys.stderr.isatty())
    if method == "writeup":
        scores = published(task, embed, prototype, passes, prefix)
    else:
        scores = METHODS[method](task, embed)

    text = io.StringIO()
    labels = [task.topics[place].label for place in scores.argmax(axis=1)]
    csv.writer(text, lineterminator="\n").writerows([("id", "class"), *zip(ids, labels, strict=True)])
    writer.write(output, text.getvalue().encode())
    using = method if method == "tfidf" else f"{method}, {model}"
    click.echo(
        f"Wrote {output}: {len(ids):,} message{'s' * (len(ids) > 1)}, {len(task.topics)} topics ({using})"
    )
    if flag:
        click.echo(f"\n{_least_certain(task, ids, scores, flag)}")


def _least_certain(task: Task, ids: list[str], scores: Matrix, count: int) -> str:
    """The messages whose best topic leads the second by least."""
    top = np.argsort(-scores, axis=1, kind="stable")[:, :2]
    margins = np.subtract(*np.take_along_axis(scores, top, axis=1).T)
    rows = [
        (ids[row], *(task.topics[place] for place in top[row]), f"{margins[row]:.3f}", task.messages[row])
        for row in np.argsort(margins, kind="stable")[:count]
    ]
    return brief_table([("Least certain", "Class", "Or", "Margin", "Text"), *rows], "<<<><")
