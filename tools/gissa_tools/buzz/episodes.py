"""Few-shot tasks with known answers: drawn from a labelled file, or read from a contest's files."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gissa.errors import UserError
from gissa.options import TaskOptions
from gissa.predictions.classes import Class, classes_in, match_classes
from gissa.predictions.metrics.classification import ClassMetric
from gissa.predictions.tables import CLASS_HEADINGS, TEXT_HEADINGS, read_table
from gissa.predictions.task import PredictionTask
from gissa_problems.buzz import KAGGLE, PRACTICE
from gissa_solutions.buzz.episode import EpisodeInput, read_episode_input


@dataclass(frozen=True)
class Episode:
    inputs: EpisodeInput
    answers: list[int]


@dataclass(frozen=True)
class Shape:
    classes: int = 6
    examples: int = 1
    messages: int = 36
    skewed: bool = False


def read_pool(path: Path) -> dict[Class, list[str]]:
    """The distinct texts of each class in a `text,label` file."""
    table = read_table(path, TEXT_HEADINGS, CLASS_HEADINGS)
    texts, labels = table.filled(*TEXT_HEADINGS), table.filled(*CLASS_HEADINGS)
    topics = classes_in(table, labels, range(len(table)))
    places = match_classes(labels, topics)
    pool: dict[Class, list[str]] = {topic: [] for topic in topics}
    for text, cell in zip(texts, labels, strict=True):
        pool[topics[places[cell]]].append(text)
    return {topic: list(dict.fromkeys(texts)) for topic, texts in pool.items()}


def draw_episodes(path: Path, shape: Shape, count: int, seed: int) -> list[Episode]:
    """A file with few classes gives all of them, and a class with few texts gives all that it has."""
    pool = {topic: texts for topic, texts in read_pool(path).items() if len(texts) > shape.examples}
    if len(pool) < 2:
        raise UserError(
            f"{path} needs two labels that each have {shape.examples + 1} different texts or more."
        )
    everything, rng = list(pool), np.random.default_rng(seed)
    classes = min(shape.classes, len(pool))
    episodes = []
    for _ in range(count):
        topics = [everything[place] for place in rng.choice(len(pool), classes, replace=False)]
        if shape.skewed:
            sizes = rng.multinomial(shape.messages, rng.dirichlet(np.ones(classes)))
        else:
            sizes = np.bincount(np.arange(shape.messages) % classes, minlength=classes)
        examples, drawn = [], []
        for answer, (topic, size) in enumerate(zip(topics, map(int, sizes), strict=True)):
            rows = rng.choice(len(pool[topic]), min(shape.examples + size, len(pool[topic])), replace=False)
            examples.append([pool[topic][row] for row in rows[: shape.examples]])
            drawn += [(pool[topic][row], answer) for row in rows[shape.examples :]]
        drawn = [drawn[place] for place in rng.permutation(len(drawn))]
        task = EpisodeInput(
            topics, [_describe(topic) for topic in topics], examples, [text for text, _ in drawn]
        )
        episodes.append(Episode(task, [answer for _, answer in drawn]))
    return episodes


def _describe(topic: Class) -> str:
    """The class's name. A bare number describes nothing."""
    name = topic.name or topic.label
    return name.replace("_", " ") if any(map(str.isalpha, name)) else ""


def read_episode(train: Path, test: Path, labels: Path | None) -> tuple[Episode, str, str]:
    """A contest's own task, and the name and the note of the key that has its answers."""
    task, ids = read_episode_input(train, test)
    for folder in [None] if labels else [KAGGLE, PRACTICE]:
        problem = PredictionTask(folder, TaskOptions(labels=labels))
        (metric,) = problem.table_grader().metrics
        if not isinstance(metric, ClassMetric):
            raise UserError(f"{labels} must have one column of classes.")
        named_rows = zip(metric.key.row_names(metric.rows), metric.rows, strict=True)
        known = {name: metric.expected[row] for name, row in named_rows}
        if known.keys() >= set(ids):
            break
    else:
        raise UserError(f"no key has all the ids of {test}; give their classes with --labels.")
    places = match_classes([topic.label for topic in task.topics], metric.classes)
    ours = {places[topic.label]: place for place, topic in enumerate(task.topics) if topic.label in places}
    if lacking := {known[name] for name in ids} - ours.keys():
        raise UserError(f"{train} lacks the key's class {metric.classes[min(lacking)].label!r}.")
    names = {each.label: each for each in metric.classes if each.name}
    named = replace(task, topics=[names.get(topic.label, topic) for topic in task.topics])
    name = {KAGGLE: "kaggle", PRACTICE: "practice", None: str(labels)}[folder]
    return Episode(named, [ours[known[name]] for name in ids]), name, problem.settings.note
