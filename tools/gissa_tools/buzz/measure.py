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
