"""`gissa bench buzz`."""

import sys
from pathlib import Path

import click
import msgspec

from gissa.files import OutputWriter
from gissa.intervals import Z95
from gissa.render.terminal import brief_table
from gissa_problems.buzz import PRACTICE
from gissa_solutions.buzz.baselines import PASSES, PROTOTYPES
from gissa_solutions.buzz.episode import DEFAULT_MODEL, Encoder
from gissa_tools.buzz.episodes import Episode, Shape, draw_episodes, read_episode
from gissa_tools.buzz.measure import (
    LEVERS,
    PEER,
    Measurement,
    average,
    error_reduction,
    measure,
    variant_name,
)
from gissa_tools.downloads.hub import load_sentence_transformer

FILE = click.Path(path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("topics", nargs=-1, type=FILE)
@click.option("--skewed", is_flag=True, help="Draw each episode's class shares from a flat Dirichlet.")
@click.option("--episodes", type=click.IntRange(1, 100_000), default=300, help="For each file.")
@click.option("--classes", type=click.IntRange(min=2), default=Shape.classes, help="In an episode.")
@click.option("--examples", type=click.IntRange(min=1), default=Shape.examples, help="For each class.")
@click.option("--messages", type=click.IntRange(1, 100_000), default=Shape.messages, help="In an episode.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Chooses the episodes.")
@click.option(
    "--task", type=(FILE, FILE), metavar="TRAIN TEST", help="A contest's files, instead of episodes."
)
@click.option("--labels", type=FILE, help="The key for --task, unless it is a bundled one.")
@click.option("--model", default=DEFAULT_MODEL, metavar="NAME|DIR", help="The embedding model.")
@click.option(
    "--figures", type=FILE, metavar="DIR", help="Draw the first episode's two figures in this folder."
)
@click.option("--force", is_flag=True, help="Overwrite figures that gissa did not write.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def command(
    topics: tuple[Path, ...],
    skewed: bool,
    episodes: int,
    classes: int,
    examples: int,
    messages: int,
    seed: int,
    task: tuple[Path, Path] | None,
    labels: Path | None,
    model: str,
    figures: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Measure every classifier on few-shot episodes from text,label files.

    With no file, run the practice set as it stands.
    """
    shape = Shape(classes, examples, messages, skewed)
    if (topics and task) or (labels and not task):
        raise click.UsageError("give either text,label files, or --task TRAIN TEST with its --labels.")
    if topics:
        sets = [(path.name, draw_episodes(path, shape, episodes, seed)) for path in topics]
        setting = f"{'Skewed' if skewed else 'Balanced'} episodes, seed {seed}."
    elif shape != Shape():
        raise click.UsageError("episodes are drawn from a text,label file; name one.")
    else:
        train, test = task or (PRACTICE / "train.csv", PRACTICE / "test.csv")
        episode, key, setting = read_episode(train, test, labels)
        sets = [(key, [episode])]

    embed = Encoder(model, load_sentence_transformer, progress=sys.stderr.isatty())
    if figures:
        _draw(sets[0][1][0], embed, figures, OutputWriter(force, [*topics, *(task or ()), labels]))
    results = []
    for name, drawn in sets:
        click.echo(f"Measuring {name}", err=True)
        results.append(measure(name, drawn, embed))
    accuracy, ablation = average([r.accuracy for r in results]), average([r.ablation for r in results])
    if as_json:
        summary = {"accuracy": accuracy, "error_reduction": error_reduction(accuracy), "ablation": ablation}
        click.echo(msgspec.json.encode({**summary, "model": model, "setting": setting, "sets": results}))
    else:
        click.echo(f"Model {model}. {setting}\n\n{_methods(results, accuracy)}\n\n{_ablation(ablation)}")


def _draw(episode: Episode, embed: Encoder, folder: Path, writer: OutputWriter) -> None:
    from gissa_tools.buzz.figures import components_figure, overlap_figure

    overlap, components = folder / "buzz-overlap.png", folder / "buzz-components.png"
    for path in overlap, components:
        writer.check(path)
    writer.write(components, components_figure(episode, embed))
    writer.write(overlap, overlap_figure(episode))
    click.echo(f"Wrote {overlap} and {components}", err=True)


def _methods(results: list[Measurement], mean: dict[str, float]) -> str:
    def cells(accuracy: dict[str, float], error: float | None = None) -> list[str]:
        gain = f"{accuracy['default'] - accuracy[PEER]:+.3f}" + (f" ± {Z95 * error:.3f}" if error else "")
        saved = error_reduction(accuracy)
        return [
            *(f"{value:.3f}" for value in accuracy.values()),
            gain,
            "-" if saved is None else f"{saved:.0%}",
        ]

    rows = [["Set", "Episodes", "Messages", *mean, "Gain (95%)", "Errors saved"]]
    rows += [
        [r.name, str(r.episodes), f"{r.messages:.1f}", *cells(r.accuracy, r.gain_error)] for r in results
    ]
    if len(results) > 1:
        rows.append(["Mean", "", "", *cells(mean)])
    bests = [[f"Gains are over {PEER}", "Its options"], *([r.name, r.best_options] for r in results)]
    return brief_table(rows, "<>>" + ">" * len(mean) + "<>") + "\n\n" + brief_table(bests, "<<")


def _ablation(mean: dict[str, float]) -> str:
    rows = [["The write-up's prototype", *PROTOTYPES]]
    for title, passes in ("as given", 0), (f"refined {PASSES} times", PASSES):
        names = [variant_name(prototype, passes) for prototype in PROTOTYPES]
        rows.append([title, *(f"{mean[name]:.3f}" if name in mean else "-" for name in names)])
    levers = [["Levers", "Accuracy"], *([name, f"{mean[name]:.3f}"] for name in LEVERS)]
    return brief_table(rows) + "\n\n" + brief_table(levers)
"""Every method on the same episodes and the same embeddings."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from msgspec import Struct

from gissa_solutions.buzz.baselines import PASSES, PROTOTYPES
from gissa_solutions.buzz.episode import Encoder
from gissa_solutions.buzz.methods import (
    METHODS,
    PREFIXES,
    Method,
    default_method,
    with_prefixes,
    writeup_method,
)
from gissa_tools.buzz.episodes import Episode

PEER = "best_writeup"
LEVERS: dict[str, Method] = {
    "default without subjects": partial(default_method, subjects=False),
    "default without templates": partial(default_method, templates=False),
    "default without the balance hypothesis": partial(default_method, balance=False),
}


class Measurement(Struct, frozen=True):
    name: str
    episodes: int
    messages: float
    """In the mean episode."""
    accuracy: dict[str, float]
    """Of each method, and of `PEER`: `writeup` with the options that turn out best on these episodes."""
    best_options: str
    gain_error: float | None
    """The standard error of `default`'s accuracy minus `PEER`'s, paired by episode."""
    ablation: dict[str, float]
    """The write-up's variants that the episodes allow, and `LEVERS`."""


def variant_name(prototype: str, passes: int) -> str:
    return f"{prototype}, refined" if passes else prototype


def measure(name: str, episodes: Sequence[Episode], encoder: Encoder) -> Measurement:
    all_inputs = [episode.inputs for episode in episodes]
    prefixes = PREFIXES if encoder.query_prefix else PREFIXES[:1]
    # One large batch is far faster than one for each episode, and the encoder remembers it.
    forms = [with_prefixes(inputs, encoder, prefix) for prefix in prefixes for inputs in all_inputs]
    encoder(
        list(
            {
                text: None
                for inputs in forms
                for texts in (inputs.messages, *inputs.examples)
                for text in texts
            }
        )
    )

    def accuracies(method: Method) -> list[float]:
        return [
            np.mean(method(each.inputs, encoder).argmax(axis=1) == each.answers).item() for each in episodes
        ]

    usable = {
        "description": all(all(inputs.descriptions) for inputs in all_inputs),
        "example": all(all(inputs.examples) for inputs in all_inputs),
    }
    variants = {
        (prefix, prototype, passes): accuracies(
            partial(writeup_method, prototype=prototype, passes=passes, prefix=prefix)
        )
        for prefix, prototype, passes in product(prefixes, PROTOTYPES, (0, PASSES))
        if usable.get(prototype, True)
    }
    best = max(variants, key=lambda options: sum(variants[options]))
    results = {label: accuracies(method) for label, method in METHODS.items()} | {PEER: variants[best]}
    ablation = {variant_name(*key[1:]): values for key, values in variants.items() if key[0] == prefixes[0]}
    ablation |= {label: accuracies(method) for label, method in LEVERS.items()}
    gains = np.subtract(results["default"], results[PEER])
    return Measurement(
        name,
        len(episodes),
        float(np.mean([len(inputs.messages) for inputs in all_inputs])),
        {label: float(np.mean(values)) for label, values in results.items()},
        "--prefix {} --prototype {} --passes {}".format(*best),
        float(gains.std(ddof=1) / len(gains) ** 0.5) if len(gains) > 1 else None,
        {label: float(np.mean(values)) for label, values in ablation.items()},
    )


def average(results: Sequence[dict[str, float]]) -> dict[str, float]:
    """The mean over sets, for the methods that ran on all of them."""
    shared = [label for label in results[0] if all(label in result for result in results)]
    return {label: sum(result[label] for result in results) / len(results) for label in shared}


def error_reduction(accuracy: dict[str, float]) -> float | None:
    """The share of `PEER`'s errors that `default` saves, if it makes any."""
    errors = 1 - accuracy[PEER]
    return (accuracy["default"] - accuracy[PEER]) / errors if errors else None
"""The write-up's two figures, for any episode."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer

from gissa.render.terminal import shortened
from gissa_solutions.buzz.baselines import prototype_texts, prototypes
from gissa_solutions.buzz.episode import Embed
from gissa_tools.buzz.episodes import Episode
from gissa_tools.figures import png


def shared_words(episode: Episode) -> list[int]:
    """How many words, stop words aside, each message shares with its own topic's example and description."""
    words = CountVectorizer(stop_words="english").build_analyzer()
    known = [set(words(text)) for text in prototype_texts(episode.inputs)]
    pairs = zip(episode.inputs.messages, episode.answers, strict=True)
    return [len(known[answer].intersection(words(message))) for message, answer in pairs]


def overlap_figure(episode: Episode) -> bytes:
    counts = np.bincount(shared_words(episode), minlength=4)
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.bar(range(len(counts)), counts))
    axes.set_title(f"{counts[0]:,} of {counts.sum():,} messages share no word with their prototype")
    axes.set(xlabel="Words shared, without stop words", ylabel="Messages")
    axes.margins(y=0.1)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True))
    return png(figure)


def components_figure(episode: Episode, embed: Embed) -> bytes:
    inputs = episode.inputs
    pca = PCA(2, random_state=0)
    points = pca.fit_transform(np.concatenate([prototypes(inputs, embed), embed(inputs.messages)]))
    stars, dots = np.split(points, [len(inputs.topics)])
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    handles = []
    for place, star in enumerate(stars):
        colour = colormaps["tab10"](place % 10)
        handles.append(axes.scatter(*dots[np.equal(episode.answers, place)].T, color=colour, alpha=0.8))
        axes.scatter(star[0], star[1], color=colour, marker="*", s=300, edgecolors="black", zorder=3)
    if len(stars) <= 10:  # beyond that, colours repeat
        names = [shortened(str(topic), 32) for topic in inputs.topics]
        for text in figure.legend(handles, names, loc="outside right upper", frameon=False).get_texts():
            text.set_parse_math(False)
    first, second = pca.explained_variance_ratio_
    axes.set(xlabel=f"Component 1 ({first:.0%} of the variance)", ylabel=f"Component 2 ({second:.0%})")
    axes.set_title("Messages (dots) and prototypes (stars)")
    return png(figure)
