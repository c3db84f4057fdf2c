"""The classifiers by the names that `--method` takes, each set up for the model that embeds the texts."""

from collections.abc import Callable
from dataclasses import replace

from gissa_solutions.buzz.baselines import PASSES, tfidf, writeup
from gissa_solutions.buzz.episode import Encoder, EpisodeInput, Floats
from gissa_solutions.buzz.mixture import mixture, stretch_by_subject

Method = Callable[[EpisodeInput, Encoder], Floats]
"""Returns a row of scores for each message, with a column for each topic."""

# The choices of which texts get the model's prefix, the most helpful first. With `retrieval`, descriptions
# are marked as queries, and messages and examples as passages.
PREFIXES = ("descriptions", "all", "retrieval", "none")


def with_prefixes(episode: EpisodeInput, encoder: Encoder, choice: str) -> EpisodeInput:
    """The episode with the model's prefixes before its texts. `choice` is one of PREFIXES."""
    description_prefix = "" if choice == "none" else encoder.query_prefix
    text_prefix = {"all": encoder.query_prefix, "retrieval": encoder.passage_prefix}.get(choice, "")
    return replace(
        episode,
        descriptions=[description_prefix + text if text else "" for text in episode.descriptions],
        examples=[[text_prefix + text for text in texts] for texts in episode.examples],
        messages=[text_prefix + text for text in episode.messages],
    )


def writeup_method(
    episode: EpisodeInput,
    encoder: Encoder,
    prototype: str = "both",
    passes: int = PASSES,
    prefix: str = PREFIXES[0],
) -> Floats:
    return writeup(with_prefixes(episode, encoder, prefix), encoder, prototype, passes)


def default_method(
    episode: EpisodeInput,
    encoder: Encoder,
    subjects: bool = True,
    templates: bool = True,
    balance: bool = True,
) -> Floats:
    """Our classifier. The benchmark turns each option off in turn, to measure what it gains."""
    embed = stretch_by_subject(encoder, encoder.query_prefix) if subjects else encoder
    return mixture(episode, embed, templates, balance, encoder.query_prefix)


METHODS: dict[str, Method] = {
    "tfidf": lambda episode, _encoder: tfidf(episode),
    "writeup": writeup_method,
    "default": default_method,
}
