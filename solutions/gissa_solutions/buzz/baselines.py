"""The two classifiers that ours is compared with: the contest's baseline, and the published write-up.

Both give each topic a *prototype*, which is one vector that stands for the topic, and score a message by its
cosine with each prototype. The baseline's vectors count words, and the write-up's are embeddings.
"""

import numpy as np

from gissa.errors import UserError
from gissa_solutions.buzz.episode import Embed, EpisodeInput, Floats, sum_embeddings
from gissa_solutions.geometry import unit

# What the write-up's prototypes can be made of.
PROTOTYPES = ("description", "example", "both")
# How many times the write-up refines them.
PASSES = 3


def tfidf(episode: EpisodeInput) -> Floats:
    """The contest's baseline: a topic scores by the rare words that its texts share with the message.

    A message that shares no word with any topic scores 0 everywhere, and so goes to the first topic.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(stop_words="english", dtype=np.float32)
    texts = [*prototype_texts(episode), *episode.messages]
    topic_count = len(episode.topics)
    split_into_words = vectorizer.build_analyzer()
    if not any(split_into_words(text) for text in texts):  # The vectorizer would raise an error.
        return np.zeros((len(episode.messages), topic_count), np.float32)
    vectors = vectorizer.fit_transform(texts)
    cosines: Floats = (vectors[topic_count:] @ vectors[:topic_count].T).toarray()
    return cosines


def prototype_texts(episode: EpisodeInput) -> list[str]:
    """Each topic's examples and description, joined into one text."""
    topics = zip(episode.examples, episode.descriptions, strict=True)
    return [" ".join([*examples, description]) for examples, description in topics]


def writeup(episode: EpisodeInput, embed: Embed, prototype: str = "both", passes: int = PASSES) -> Floats:
    """The published solution. In each pass, every prototype moves towards the messages that it won."""
    messages = embed(episode.messages)
    original = prototypes(episode, embed, prototype)
    refined = original
    for _ in range(passes):
        winners = (messages @ refined.T).argmax(axis=1)
        memberships = np.eye(len(original), dtype=np.float32)[winners]
        refined = unit(original + memberships.T @ messages)
    cosines: Floats = messages @ refined.T
    return cosines


def prototypes(episode: EpisodeInput, embed: Embed, prototype: str = "both") -> Floats:
    """A unit vector for each topic. All of a topic's examples together weigh as much as its description."""
    dimensions = embed(episode.messages[:1]).shape[1]
    descriptions = [[text] if text else [] for text in episode.descriptions]
    texts_by_kind = {"example": episode.examples, "description": descriptions}
    if prototype != "both":
        texts_by_kind = {prototype: texts_by_kind[prototype]}
        for topic, texts in zip(episode.topics, texts_by_kind[prototype], strict=True):
            if not texts:
                raise UserError(f"class {topic.label!r} has no {prototype} to use as its prototype.")
    parts = [unit(sum_embeddings(groups, embed, dimensions)) for groups in texts_by_kind.values()]
    return unit(np.sum(parts, axis=0))
