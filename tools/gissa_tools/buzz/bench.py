"""`gissa bench buzz`, which runs every classifier on the same episodes and the same embeddings.

Our classifier's gain is counted against `best_writeup`: the write-up's method with whichever options turn out
best on each set. The *ablation* shows what the parts of each method are worth. It lists the write-up's
variants, and our classifier with each of its ideas, or *levers*, off in turn.

The command comes first, then the measuring, the tables, and the write-up's two figures.
"""

import sys
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import click
import msgspec
import numpy as np

from gissa.files import OutputWriter
from gissa.hub import load_sentence_transformer
from gissa.intervals import Z95
from gissa.render.terminal import brief_table, shortened
from gissa_problems.buzz import PRACTICE
from gissa_solutions.buzz.baselines import PASSES, PROTOTYPES, prototype_texts, prototypes
from gissa_solutions.buzz.episode import DEFAULT_MODEL, Encoder
from gissa_solutions.buzz.methods import (
    METHODS,
    PREFIXES,
    Method,
    default_method,
    with_prefixes,
    writeup_method,
)
from gissa_tools.buzz.episodes import Episode, EpisodeSet, EpisodeShape, draw_episodes, read_contest

_BEST_WRITEUP = "best_writeup"
_LEVERS: dict[str, Method] = {
    "default without subjects": partial(default_method, subjects=False),
    "default without templates": partial(default_method, templates=False),
    "default without the balance hypothesis": partial(default_method, balance=False),
}
_PATH = click.Path(path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("topics", nargs=-1, type=_PATH)
@click.option("--skewed", is_flag=True, help="Draw each episode's class shares from a flat Dirichlet.")
@click.option("--episodes", type=click.IntRange(1, 100_000), default=300, help="For each file.")
@click.option("--classes", type=click.IntRange(min=2), default=EpisodeShape.classes, help="In an episode.")
@click.option("--examples", type=click.IntRange(min=1), default=EpisodeShape.examples, help="For each class.")
@click.option(
    "--messages", type=click.IntRange(1, 100_000), default=EpisodeShape.messages, help="In an episode."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Chooses the episodes.")
@click.option(
    "--task",
    "contest",
    type=(_PATH, _PATH),
    metavar="TRAIN TEST",
    help="A contest's files, instead of episodes.",
)
@click.option("--labels", "key_path", type=_PATH, help="The key for --task, unless it is a bundled one.")
@click.option("--model", default=DEFAULT_MODEL, metavar="NAME|DIR", help="The embedding model.")
@click.option(
    "--figures", type=_PATH, metavar="DIR", help="Draw the first episode's two figures in this folder."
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
    contest: tuple[Path, Path] | None,
    key_path: Path | None,
    model: str,
    figures: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Measure every classifier on few-shot episodes from text,label files.

    With no file, run the practice set as it stands.
    """
    shape = EpisodeShape(classes, examples, messages, skewed)
    if (topics and contest) or (key_path and not contest):
        raise click.UsageError("give either text,label files, or --task TRAIN TEST with its --labels.")
    if topics:
        episode_sets = [draw_episodes(path, shape, episodes, seed) for path in topics]
    elif shape != EpisodeShape():
        raise click.UsageError("episodes are drawn from a text,label file; name one.")
    else:
        train, test = contest or (PRACTICE / "train.csv", PRACTICE / "test.csv")
        episode_sets = [read_contest(train, test, key_path)]

    encoder = Encoder(model, load_sentence_transformer, progress=sys.stderr.isatty())
    if figures:
        input_paths = [*contest, key_path] if contest else topics
        _write_figures(episode_sets[0].episodes[0], encoder, figures, OutputWriter(force, input_paths))
    measurements = [_measure(episode_set, encoder) for episode_set in episode_sets]
    accuracy = _mean_over_sets([measurement.accuracy for measurement in measurements])
    ablation = _mean_over_sets([measurement.ablation for measurement in measurements])
    note = episode_sets[0].note
    if as_json:
        means = {"accuracy": accuracy, "error_reduction": _error_reduction(accuracy), "ablation": ablation}
        click.echo(msgspec.json.encode({**means, "model": model, "setting": note, "sets": measurements}))
    else:
        click.echo(f"Model {model}. {note}\n")
        click.echo(f"{_format_methods(measurements, accuracy)}\n\n{_format_ablation(ablation)}")


# Measuring


class SetMeasurement(msgspec.Struct, frozen=True):
    """How the classifiers did on one set of episodes. The fields are keys of the JSON."""

    name: str
    episodes: int
    messages: float  # The mean number in an episode.
    accuracy: dict[str, float]  # By method, including `best_writeup`.
    best_options: str  # The options that make `gissa classify --method writeup` into `best_writeup`.
    gain_error: float | None  # The standard error of our gain, paired by episode, if there are several.
    ablation: dict[str, float]


class _WriteupOptions(NamedTuple):
    prefix: str
    prototype: str
    passes: int


def _measure(episode_set: EpisodeSet, encoder: Encoder) -> SetMeasurement:
    click.echo(f"Measuring {episode_set.name}", err=True)
    episodes = episode_set.episodes
    # For a model that has no prefixes, every choice of prefix gives the same texts.
    prefixes = PREFIXES if encoder.query_prefix else PREFIXES[:1]

    # One large batch is far faster than one for each episode, and the encoder remembers the embeddings.
    texts: list[str] = []
    for prefix, episode in product(prefixes, episodes):
        inputs = with_prefixes(episode.inputs, encoder, prefix)
        texts.extend(chain(inputs.messages, *inputs.examples))
    encoder(list(dict.fromkeys(texts)))

    def accuracy_by_episode(method: Method) -> list[float]:
        return [
            np.mean(method(episode.inputs, encoder).argmax(axis=1) == episode.answers).item()
            for episode in episodes
        ]

    variants = {}
    for prefix, prototype, passes in product(prefixes, _usable_prototypes(episodes), (0, PASSES)):
        method = partial(writeup_method, prototype=prototype, passes=passes, prefix=prefix)
        variants[_WriteupOptions(prefix, prototype, passes)] = accuracy_by_episode(method)
    best = max(variants, key=lambda options: sum(variants[options]))

    methods = {name: accuracy_by_episode(method) for name, method in METHODS.items()}
    methods[_BEST_WRITEUP] = variants[best]
    gains = np.subtract(methods["default"], variants[best])
    ablation = {
        _variant_name(options.prototype, options.passes): accuracies
        for options, accuracies in variants.items()
        if options.prefix == PREFIXES[0]
    }
    ablation |= {name: accuracy_by_episode(method) for name, method in _LEVERS.items()}
    return SetMeasurement(
        name=episode_set.name,
        episodes=len(episodes),
        messages=float(np.mean([len(episode.answers) for episode in episodes])),
        accuracy={name: float(np.mean(accuracies)) for name, accuracies in methods.items()},
        best_options=f"--prefix {best.prefix} --prototype {best.prototype} --passes {best.passes}",
        gain_error=float(gains.std(ddof=1) / len(gains) ** 0.5) if len(gains) > 1 else None,
        ablation={name: float(np.mean(accuracies)) for name, accuracies in ablation.items()},
    )


def _usable_prototypes(episodes: list[Episode]) -> list[str]:
    """A prototype can be made of descriptions alone, or of examples alone, only if every topic has one."""
    usable = list(PROTOTYPES)
    if not all(all(episode.inputs.descriptions) for episode in episodes):
        usable.remove("description")
    if not all(all(episode.inputs.examples) for episode in episodes):
        usable.remove("example")
    return usable


def _variant_name(prototype: str, passes: int) -> str:
    return f"{prototype}, refined" if passes else prototype


def _mean_over_sets(accuracies: list[dict[str, float]]) -> dict[str, float]:
    """The mean accuracy of each method that could run on every set."""
    names = [name for name in accuracies[0] if all(name in accuracy for accuracy in accuracies)]
    return {name: sum(accuracy[name] for accuracy in accuracies) / len(accuracies) for name in names}


def _error_reduction(accuracy: dict[str, float]) -> float | None:
    """The share of `best_writeup`'s errors that our classifier saves, or None if there are none to save."""
    error_rate = 1 - accuracy[_BEST_WRITEUP]
    return (accuracy["default"] - accuracy[_BEST_WRITEUP]) / error_rate if error_rate else None


# The tables


def _format_methods(measurements: list[SetMeasurement], mean_accuracy: dict[str, float]) -> str:
    rows = [["Set", "Episodes", "Messages", *mean_accuracy, "Gain (95%)", "Errors saved"]]
    option_rows = [[f"Gains are over {_BEST_WRITEUP}", "Its options"]]
    for measurement in measurements:
        cells = _accuracy_cells(measurement.accuracy, measurement.gain_error)
        rows.append([measurement.name, str(measurement.episodes), f"{measurement.messages:.1f}", *cells])
        option_rows.append([measurement.name, measurement.best_options])
    if len(measurements) > 1:
        rows.append(["Mean", "", "", *_accuracy_cells(mean_accuracy)])
    alignment = "<>>" + ">" * len(mean_accuracy) + "<>"
    return brief_table(rows, alignment) + "\n\n" + brief_table(option_rows, "<<")


def _accuracy_cells(accuracy: dict[str, float], gain_error: float | None = None) -> list[str]:
    gain = f"{accuracy['default'] - accuracy[_BEST_WRITEUP]:+.3f}"
    if gain_error:
        gain += f" ± {Z95 * gain_error:.3f}"
    reduction = _error_reduction(accuracy)
    errors_saved = "-" if reduction is None else f"{reduction:.0%}"
    return [f"{value:.3f}" for value in accuracy.values()] + [gain, errors_saved]


def _format_ablation(ablation: dict[str, float]) -> str:
    cells = {name: f"{accuracy:.3f}" for name, accuracy in ablation.items()}
    variant_rows = [["The write-up's prototype", *PROTOTYPES]]
    for passes, title in {0: "as given", PASSES: f"refined {PASSES} times"}.items():
        names = [_variant_name(prototype, passes) for prototype in PROTOTYPES]
        variant_rows.append([title] + [cells.get(name, "-") for name in names])
    lever_rows = [["Levers", "Accuracy"]] + [[name, cells[name]] for name in _LEVERS]
    return brief_table(variant_rows) + "\n\n" + brief_table(lever_rows)


# The figures. They import matplotlib themselves, since it is slow to load.


def _write_figures(episode: Episode, encoder: Encoder, folder: Path, writer: OutputWriter) -> None:
    overlap_path = folder / "buzz-overlap.png"
    components_path = folder / "buzz-components.png"
    writer.check(overlap_path)
    writer.check(components_path)
    writer.write(components_path, _draw_components(episode, encoder))
    writer.write(overlap_path, _draw_overlap(episode))
    click.echo(f"Wrote {overlap_path} and {components_path}", err=True)


def count_shared_words(episode: Episode) -> list[int]:
    """How many words, stop words aside, each message shares with its own topic's example and description."""
    from sklearn.feature_extraction.text import CountVectorizer

    split_words = CountVectorizer(stop_words="english").build_analyzer()
    topic_words = [set(split_words(text)) for text in prototype_texts(episode.inputs)]
    pairs = zip(episode.inputs.messages, episode.answers, strict=True)
    return [len(topic_words[answer].intersection(split_words(message))) for message, answer in pairs]


def _draw_overlap(episode: Episode) -> bytes:
    """A histogram of shared words, which shows why a classifier that only matches words does badly."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    from gissa_tools.figures import png

    counts = np.bincount(count_shared_words(episode), minlength=4)
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.bar(range(len(counts)), counts))
    axes.set_title(f"{counts[0]:,} of {counts.sum():,} messages share no word with their prototype")
    axes.set(xlabel="Words shared, without stop words", ylabel="Messages")
    axes.margins(y=0.1)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True))
    return png(figure)


def _draw_components(episode: Episode, encoder: Encoder) -> bytes:
    """A map of the embeddings, along the two directions in which they differ most."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure
    from sklearn.decomposition import PCA

    from gissa_tools.figures import png

    inputs = episode.inputs
    pca = PCA(2, random_state=0)
    points = pca.fit_transform(np.concatenate([prototypes(inputs, encoder), encoder(inputs.messages)]))
    prototype_points, message_points = np.split(points, [len(inputs.topics)])
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    palette = colormaps["tab10"]
    legend_handles = []
    for topic, (x, y) in enumerate(prototype_points):
        colour = palette(topic % palette.N)
        dots = message_points[np.equal(episode.answers, topic)]
        legend_handles.append(axes.scatter(dots[:, 0], dots[:, 1], color=colour, alpha=0.8))
        axes.scatter(x, y, color=colour, marker="*", s=300, edgecolors="black", zorder=3)
    if len(inputs.topics) <= palette.N:  # With more topics the colours repeat, so a legend would mislead.
        names = [shortened(str(topic), 32) for topic in inputs.topics]
        legend = figure.legend(legend_handles, names, loc="outside right upper", frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)  # A dollar sign in a topic's name does not start a formula.
    x_share, y_share = pca.explained_variance_ratio_
    axes.set(xlabel=f"Component 1 ({x_share:.0%} of the variance)", ylabel=f"Component 2 ({y_share:.0%})")
    axes.set_title("Messages (dots) and prototypes (stars)")
    return png(figure)
