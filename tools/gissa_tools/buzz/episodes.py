"""The episodes that `gissa bench buzz` measures the classifiers on.

An *episode* is one small contest with known answers: a few topics, an example or two of each, and messages
to classify. `draw_episodes` makes many from a labelled file, and `read_contest` reads one from a real
contest's files.
"""

from collections.abc import Sequence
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
    """What a classifier is given, and the index of each message's right topic."""

    inputs: EpisodeInput
    answers: list[int]


@dataclass(frozen=True)
class EpisodeSet:
    """The episodes behind one row of the benchmark's table."""

    name: str
    episodes: list[Episode]
    note: str  # How the episodes were drawn, or where the key comes from.


@dataclass(frozen=True)
class EpisodeShape:
    """The size of the episodes to draw. The defaults are the real contest's."""

    classes: int = 6
    examples: int = 1  # For each class.
    messages: int = 36
    skewed: bool = False  # True if the classes get random shares of the messages, and not equal ones.


def draw_episodes(path: Path, shape: EpisodeShape, count: int, seed: int) -> EpisodeSet:
    """Draw from a `text,label` file. If it has too few classes or texts, an episode takes them all."""
    pool = {
        topic: texts for topic, texts in _read_texts_by_topic(path).items() if len(texts) > shape.examples
    }
    if len(pool) < 2:
        raise UserError(
            f"{path} needs two labels that each have {shape.examples + 1} different texts or more."
        )
    random = np.random.default_rng(seed)
    episodes = [_draw_episode(pool, shape, random) for _ in range(count)]
    balance = "Skewed" if shape.skewed else "Balanced"
    return EpisodeSet(path.name, episodes, f"{balance} episodes, seed {seed}.")


def _read_texts_by_topic(path: Path) -> dict[Class, list[str]]:
    """Repeated texts count once, so that an example cannot turn up again as a message."""
    table = read_table(path, TEXT_HEADINGS, CLASS_HEADINGS)
    texts = table.filled(*TEXT_HEADINGS)
    labels = table.filled(*CLASS_HEADINGS)
    topics = classes_in(table, labels, range(len(table)))
    index_of_label = match_classes(labels, topics)
    pool: dict[Class, list[str]] = {topic: [] for topic in topics}
    for text, label in zip(texts, labels, strict=True):
        pool[topics[index_of_label[label]]].append(text)
    return {topic: list(dict.fromkeys(texts)) for topic, texts in pool.items()}


def _draw_episode(pool: dict[Class, list[str]], shape: EpisodeShape, random: np.random.Generator) -> Episode:
    all_topics = list(pool)
    topic_count = min(shape.classes, len(pool))
    topics = [all_topics[index] for index in random.choice(len(pool), topic_count, replace=False)]
    if shape.skewed:
        message_counts = random.multinomial(shape.messages, random.dirichlet(np.ones(topic_count)))
    else:
        message_counts = np.bincount(np.arange(shape.messages) % topic_count, minlength=topic_count)

    examples = []
    messages = []
    answers = []
    for answer, topic in enumerate(topics):
        text_count = min(shape.examples + int(message_counts[answer]), len(pool[topic]))
        texts = [pool[topic][index] for index in random.choice(len(pool[topic]), text_count, replace=False)]
        examples.append(texts[: shape.examples])
        messages += texts[shape.examples :]
        answers += [answer] * (text_count - shape.examples)

    order = random.permutation(len(messages))
    descriptions = [_describe(topic) for topic in topics]
    inputs = EpisodeInput(topics, descriptions, examples, [messages[index] for index in order])
    return Episode(inputs, [answers[index] for index in order])


def _describe(topic: Class) -> str:
    """A topic's name serves as its description, unless the name is a bare number."""
    name = topic.name or topic.label
    return name.replace("_", " ") if any(map(str.isalpha, name)) else ""


def read_contest(train: Path, test: Path, key_path: Path | None) -> EpisodeSet:
    """Read a contest as one episode. Without `key_path`, a bundled key that has its ids gives the answers."""
    inputs, ids = read_episode_input(train, test)
    task_folders = {str(key_path): None} if key_path else {"kaggle": KAGGLE, "practice": PRACTICE}
    for key_name, folder in task_folders.items():
        task = PredictionTask(folder, TaskOptions(labels=key_path))
        (metric,) = task.table_grader().metrics
        if not isinstance(metric, ClassMetric):
            raise UserError(f"{key_path} must have one column of classes.")
        named_rows = zip(metric.key.row_names(metric.rows), metric.rows, strict=True)
        answer_of_id = {name: metric.expected[row] for name, row in named_rows}
        if answer_of_id.keys() >= set(ids):
            key_answers = [answer_of_id[message_id] for message_id in ids]
            episode = _with_answers(inputs, key_answers, metric.classes, train)
            return EpisodeSet(key_name, [episode], task.settings.note)
    raise UserError(f"no key has all the ids of {test}; give their classes with --labels.")


def _with_answers(
    inputs: EpisodeInput, key_answers: list[int], key_classes: Sequence[Class], train: Path
) -> Episode:
    """Turn indices of the key's classes into indices of the topics, whose order may differ."""
    labels = [topic.label for topic in inputs.topics]
    class_of_label = match_classes(labels, key_classes)
    topic_of_class = {
        class_of_label[label]: index for index, label in enumerate(labels) if label in class_of_label
    }
    missing_classes = set(key_answers) - topic_of_class.keys()
    if missing_classes:
        raise UserError(f"{train} lacks the key's class {key_classes[min(missing_classes)].label!r}.")

    # The key may have names for classes that the training file only numbers. The figures show those names.
    named_classes = {key_class.label: key_class for key_class in key_classes if key_class.name}
    topics = [named_classes.get(topic.label, topic) for topic in inputs.topics]
    return Episode(replace(inputs, topics=topics), [topic_of_class[answer] for answer in key_answers])
