"""The contest's baseline: the topic whose example and description share most words with the message."""

import numpy as np

from gissa_solutions.buzz.task import Matrix, Task


def tfidf(task: Task) -> Matrix:
    """Cosines. A message that shares no word ties at zero, and so goes to the first topic."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(stop_words="english", dtype=np.float32)
    texts = [*prototype_texts(task), *task.messages]
    if not any(map(vectorizer.build_analyzer(), texts)):
        return np.zeros((len(task.messages), len(task.topics)), np.float32)
    vectors = vectorizer.fit_transform(texts)
    scores: Matrix = (vectors[len(task.topics) :] @ vectors[: len(task.topics)].T).toarray()
    return scores


def prototype_texts(task: Task) -> list[str]:
    return [
        " ".join([*examples, text]) for examples, text in zip(task.examples, task.descriptions, strict=True)
    ]
