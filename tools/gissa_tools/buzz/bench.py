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
