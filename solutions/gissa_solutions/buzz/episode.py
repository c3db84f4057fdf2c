"""What a classifier has to work with: the texts of one *episode* of the contest, and their embeddings.

An *embedding* is a vector that a pretrained model gives a text. Texts that mean alike get embeddings that
point the same way, so the cosine of two embeddings measures how alike the texts are.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gissa.errors import UserError
from gissa.predictions.classes import Class, classes_in, match_classes
from gissa.predictions.key import read_texts
from gissa.predictions.tables import CLASS_HEADINGS, TEXT_HEADINGS, read_table

MAX_MESSAGES = 200_000
MAX_SCORES = 20_000_000  # The number of messages times the number of topics.
DEFAULT_MODEL = "intfloat/e5-small-v2"

_E5_MODEL_NAME = re.compile(r"\be5-(small|base|large)\b(?!-instruct)")
_MAX_TEXTS_WITHOUT_PROGRESS = 500

Floats = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Floats]
"""Turns texts into embeddings of length 1, with a row for each text."""


@dataclass(frozen=True)
class EpisodeInput:
    """An episode without its answers. Each topic has an example, a description or both."""

    topics: Sequence[Class]
    descriptions: Sequence[str]
    """One for each topic, which is empty if the topic has no description."""
    examples: Sequence[Sequence[str]]
    """A list for each topic."""
    messages: Sequence[str]
    """The texts to classify."""


def read_episode_input(train: Path, test: Path) -> tuple[EpisodeInput, list[str]]:
    """Read a `class,text,description` file and an `id,text` file. Also return the messages' ids."""
    table = read_table(train, CLASS_HEADINGS)
    labels = table.filled(*CLASS_HEADINGS)
    texts = table.find(*TEXT_HEADINGS)
    if texts is None:
        raise UserError(f"{train} has no text column; it may be empty for topics that have a description.")
    row_descriptions = table.find("description") or [""] * len(table)
    topics = classes_in(table, labels, range(len(table)))
    if len(topics) < 2:
        raise UserError(f"{train} has only one class; there is nothing to choose between.")

    topic_of_label = match_classes(labels, topics)
    examples: list[list[str]] = [[] for _ in topics]
    description_parts: list[list[str]] = [[] for _ in topics]
    blank_rows = []
    for row, (label, text, description) in enumerate(zip(labels, texts, row_descriptions, strict=True)):
        if text:
            examples[topic_of_label[label]].append(text)
        if description:
            description_parts[topic_of_label[label]].append(description)
        if not text and not description:
            blank_rows.append(row)
    table.refuse(blank_rows, "neither a text nor a description")
    # Several rows of a topic may repeat the same description, which then counts once.
    descriptions = [" ".join(dict.fromkeys(parts)) for parts in description_parts]

    messages = read_texts(test)
    limit = min(MAX_MESSAGES, MAX_SCORES // len(topics))
    if len(messages) > limit:
        raise UserError(f"{test} is over the limit of {limit:,} messages for {len(topics)} topics; split it.")
    return EpisodeInput(topics, descriptions, examples, list(messages.values())), list(messages)


class Encoder:
    """An `Embed` function for a sentence-transformers model. It remembers each text's embedding.

    `load` returns the model of a given name, and is not called until a text needs embedding.
    """

    def __init__(self, name: str, load: Callable[[str], Any], progress: bool = False) -> None:
        self.name = name
        # The e5 models were trained with one of these prefixes before each text. Other models have none.
        is_e5 = bool(_E5_MODEL_NAME.search(name))
        self.query_prefix = "query: " if is_e5 else ""
        self.passage_prefix = "passage: " if is_e5 else ""
        self._load = cache(load)
        self._shows_progress = progress
        self._embeddings: dict[str, Floats] = {}

    def __call__(self, texts: Sequence[str]) -> Floats:
        new_texts = [text for text in dict.fromkeys(texts) if text not in self._embeddings]
        if new_texts:
            shows_progress = self._shows_progress and len(new_texts) > _MAX_TEXTS_WITHOUT_PROGRESS
            model = self._load(self.name)
            embeddings = model.encode(new_texts, normalize_embeddings=True, show_progress_bar=shows_progress)
            self._embeddings.update(zip(new_texts, embeddings, strict=True))
        return np.array([self._embeddings[text] for text in texts], np.float32)


def sum_embeddings(groups: Sequence[Sequence[str]], embed: Embed, dimensions: int) -> Floats:
    """For each group of texts, the sum of their embeddings. All texts are embedded in one batch."""
    sums = np.zeros((len(groups), dimensions), np.float32)
    texts = [text for group in groups for text in group]
    if texts:
        group_of_text = [index for index, group in enumerate(groups) for _ in group]
        np.add.at(sums, group_of_text, embed(texts))
    return sums
