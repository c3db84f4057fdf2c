"""`gissa classify`, which runs one of our Buzz classifiers on a contest's files and writes a submission."""

import csv
import io
import sys
from pathlib import Path

import click
import numpy as np

from gissa.files import OutputWriter
from gissa.hub import load_sentence_transformer
from gissa.render.terminal import brief_table
from gissa.views import pluralise
from gissa_solutions.buzz.baselines import PASSES, PROTOTYPES
from gissa_solutions.buzz.episode import DEFAULT_MODEL, Encoder, EpisodeInput, Floats, read_episode_input
from gissa_solutions.buzz.methods import METHODS, PREFIXES, writeup_method

_PATH = click.Path(path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("train", type=_PATH)
@click.argument("test", type=_PATH)
@click.option("-o", "--output", type=_PATH, required=True, help="The submission to write.")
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
    has_writeup_options = prototype != "both" or passes != PASSES or prefix != PREFIXES[0]
    if has_writeup_options and method != "writeup":
        raise click.UsageError("--prototype, --passes and --prefix belong to --method writeup.")
    if method == "tfidf" and model != DEFAULT_MODEL:
        raise click.UsageError("--method tfidf uses no model; leave out --model.")
    episode, ids = read_episode_input(train, test)
    writer = OutputWriter(force, [train, test, Path(model)])
    writer.check(output)
    if not any(episode.descriptions):
        click.echo(f"{train} has no descriptions; even a topic's name as its description helps.", err=True)

    encoder = Encoder(model, load_sentence_transformer, progress=sys.stderr.isatty())
    if method == "writeup":
        scores = writeup_method(episode, encoder, prototype, passes, prefix)
    else:
        scores = METHODS[method](episode, encoder)

    labels = [episode.topics[topic].label for topic in scores.argmax(axis=1)]
    submission = io.StringIO()
    csv.writer(submission, lineterminator="\n").writerows([("id", "class"), *zip(ids, labels, strict=True)])
    writer.write(output, submission.getvalue().encode())
    classifier = method if method == "tfidf" else f"{method}, {model}"
    click.echo(
        f"Wrote {output}: {pluralise(len(ids), 'message')}, {len(episode.topics)} topics ({classifier})"
    )
    if flag:
        click.echo(f"\n{_format_least_certain(episode, ids, scores, count=flag)}")


def _format_least_certain(episode: EpisodeInput, ids: list[str], scores: Floats, count: int) -> str:
    """A table of the messages whose best topic leads the second best by the smallest margin."""
    best_two = np.argsort(-scores, axis=1, kind="stable")[:, :2]
    best_scores, second_scores = np.take_along_axis(scores, best_two, axis=1).T
    margins = best_scores - second_scores
    rows = [["Least certain", "Class", "Or", "Margin", "Text"]]
    for index in np.argsort(margins, kind="stable")[:count]:
        best, second = (str(episode.topics[topic]) for topic in best_two[index])
        rows.append([ids[index], best, second, f"{margins[index]:.3f}", episode.messages[index]])
    return brief_table(rows, "<<<><")
