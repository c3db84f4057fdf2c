"""Every method on the same episodes and the same embeddings."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from gissa_solutions.buzz.methods import METHODS, Method
from gissa_solutions.buzz.mixture import mixture
from gissa_solutions.buzz.task import Embed
from gissa_solutions.buzz.writeup import PASSES, PROTOTYPES, writeup
from gissa_tools.buzz.episodes import Episode

LEVERS: dict[str, Method] = {
    "default without templates": partial(mixture, templates=False),
    "default without the balance hypothesis": partial(mixture, balance=False),
}


class Measurement(Struct, frozen=True):
    name: str
    episodes: int
    messages: float
    """In the mean episode."""
    accuracy: dict[str, float]
    gain_error: float | None
    """The standard error of `default`'s accuracy minus `writeup`'s, paired by episode."""
    ablation: dict[str, float]
    """The write-up's variants that the episodes allow, and `LEVERS`."""


def variant_name(prototype: str, passes: int) -> str:
    return f"{prototype}, refined" if passes else prototype


def measure(name: str, episodes: Sequence[Episode], embed: Embed) -> Measurement:
    tasks = [episode.task for episode in episodes]
    # One large batch is far faster than one for each episode, and the encoder remembers it.
    embed(list({text: None for task in tasks for texts in (task.messages, *task.examples) for text in texts}))

    def accuracies(method: Method) -> list[float]:
        return [np.mean(method(each.task, embed).argmax(axis=1) == each.answers).item() for each in episodes]

    usable = {
        "description": all(all(task.descriptions) for task in tasks),
        "example": all(all(task.examples) for task in tasks),
    }
    variants = {
        variant_name(prototype, passes): partial(writeup, prototype=prototype, passes=passes)
        for prototype in PROTOTYPES
        for passes in (0, PASSES)
        if usable.get(prototype, True)
    }
    results = {label: accuracies(method) for label, method in METHODS.items()}
    gains = np.subtract(results["default"], results["writeup"])
    return Measurement(
        name,
        len(episodes),
        float(np.mean([len(task.messages) for task in tasks])),
        {label: float(np.mean(values)) for label, values in results.items()},
        float(gains.std(ddof=1) / len(gains) ** 0.5) if len(gains) > 1 else None,
        {label: float(np.mean(accuracies(method))) for label, method in (variants | LEVERS).items()},
    )


def average(results: Sequence[dict[str, float]]) -> dict[str, float]:
    """The mean over sets, for the methods that ran on all of them."""
    shared = [label for label in results[0] if all(label in result for result in results)]
    return {label: sum(result[label] for result in results) / len(results) for label in shared}


def error_reduction(accuracy: dict[str, float]) -> float | None:
    """The share of `writeup`'s errors that `default` saves, if it makes any."""
    errors = 1 - accuracy["writeup"]
    return (accuracy["default"] - accuracy["writeup"]) / errors if errors else None
