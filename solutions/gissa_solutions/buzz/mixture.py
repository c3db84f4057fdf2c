"""Our classifier: a mixture model that infers the topics, and their sizes, from all messages together.

One example says little about a topic, but the other messages in that topic say more. So each message holds a
*belief*, a probability for each topic, and the beliefs are improved in turns, as in expectation maximisation:

1. A topic's *centre* is its *anchor* (its description and examples) plus the messages believed to be in it.
2. Each message is scored by its cosine with each centre, with that message itself left out.
3. The scores become beliefs under two hypotheses: that the topics are equally large (*balanced*), and that
   their sizes are unknown. The two are averaged, by how well each hypothesis fits the scores.

`mixture` does this. `stretch_by_subject` improves the embeddings that it works on. The constants were fitted
by gradient descent on episodes from the data sets that docs/buzz.md lists.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gissa_solutions.buzz.episode import Embed, EpisodeInput, Floats, sum_embeddings
from gissa_solutions.geometry import unit

# A description of at most this many words, with no full stop, is taken to be the topic's name.
MAX_NAME_WORDS = 8
# A bare name is embedded as a mere word. Inside these templates it is embedded as a subject of messages.
TEMPLATES = ("Topic: {}", "Here is a sentence about {}.", "a text on the topic of {}", "a question about {}")

ITERATIONS = 8
# An iteration moves the beliefs only this far, because with a full step neighbours can swap topics for ever.
STEP_SIZE = 0.6
# The weight of a description in its topic's anchor, where each example weighs 1.
DESCRIPTION_WEIGHT = 1.3
# The origin is the topics' mean, moved this far towards the messages' mean.
MESSAGES_IN_ORIGIN = 0.3
# If topics are balanced, a topic's messages together weigh this much times the square root of their number.
BALANCED_MESSAGE_WEIGHT = 1.4

# A score is a log probability. This is the factor on a message's cosine with a centre.
CENTRE_SHARPNESS = 17.5
# The factor on its cosine with the description. Good names would fit a larger one, but poor ones do harm.
DESCRIPTION_SHARPNESS = 4.5
# The standard deviation of the cosines that those factors suit, and the least that is assumed.
TYPICAL_COSINE_SPREAD = 0.2
MIN_COSINE_SPREAD = 0.02
# If sizes are unknown, this is the factor on the logarithm of a topic's size: large topics draw messages.
SIZE_SHARPNESS = 1.5
# Each topic is assumed to have at least this many messages beforehand.
MIN_PSEUDOCOUNT = 3

# Each iteration takes this many Sinkhorn steps, and lengthens each by this factor to converge sooner.
SINKHORN_STEPS = 3
SINKHORN_RELAXATION = 1.5
# The prior log odds that topics are balanced, in an episode of the contest's shape.
BALANCE_LOG_ODDS = 1.7
CONTEST_TOPICS = 6
CONTEST_MESSAGES = 36
# Those log odds rise by this much with the logarithm of the number of topics.
BALANCE_PER_LOG_TOPICS = 0.7
# They change by this much for each unit of log likelihood that balance costs the average message.
BALANCE_PER_LOSS = -5
# The messages' errors are correlated, so their evidence grows only as this power of their number.
EVIDENCE_POWER = 0.1
# Smaller log probabilities are raised to this, because arithmetic on subnormal floats is slow.
_MIN_LOG_PROBABILITY = -60

# A language model wrote this list to span what everyday texts are about. It may lack an episode's topics.
_SUBJECTS = """
accounts agriculture animals appointments architecture art astronomy aviation banking beauty biology books
business calendar cars celebrities chemistry childcare climate clothing comedy complaints computers
construction cooking crime culture dance dating delivery design directions disasters drinks economics
education elections electronics email emotions employment energy engineering environment events exercise
family fashion film finance fishing food football furniture gambling games gardening geography geology
government greetings health history hobbies holidays hotels housing immigration insurance internet investing
languages law literature maps marketing mathematics medicine military mining money music nature nutrition
oceans passwords payments pets philosophy phones photography physics plants police politics prices
programming psychology radio railways recipes refunds relationships religion repairs restaurants retail
robots schools science security shipping shopping sleep software space sports startups taxes technology
television tennis theatre time tourism trade traffic transport travel universities war weather weddings
wildlife work writing
"""
_SUBJECT_TEMPLATE = "Here is a sentence about {}."
# Stretching adds this multiple of the variance along the subjects' main directions.
SUBJECT_GAIN = 1.5
# A direction that holds this share of the subjects' variance gains half as much.
HALF_GAIN_SHARE = 0.002


def mixture(
    episode: EpisodeInput, embed: Embed, templates: bool = True, balance: bool = True, prefix: str = ""
) -> Floats:
    """Return each message's belief in each topic. `prefix` is what the model expects before a description."""
    messages = embed(episode.messages)
    dimensions = messages.shape[1]
    phrasings = [
        [prefix + phrasing for phrasing in _phrasings(description, templates)]
        for description in episode.descriptions
    ]
    descriptions = unit(sum_embeddings(phrasings, embed, dimensions))
    example_sums = sum_embeddings(episode.examples, embed, dimensions)
    example_counts = np.array([[len(texts)] for texts in episode.examples], np.float32)
    messages, anchors, descriptions = _subtract_origin(messages, example_sums, example_counts, descriptions)
    return _infer_beliefs(messages, anchors, descriptions, balance)


@lru_cache(maxsize=1)
def stretch_by_subject(embed: Embed, prefix: str = "") -> Embed:
    """Return an embedding that is stretched along the directions in which everyday subjects differ.

    What a text is about then counts more, and its style less. `prefix` is as for `mixture`.
    """
    subjects = embed([prefix + _SUBJECT_TEMPLATE.format(subject) for subject in _SUBJECTS.split()])
    _, singular_values, directions = np.linalg.svd(subjects - subjects.mean(axis=0), full_matrices=False)
    variance_shares = singular_values**2 / max(np.sum(singular_values**2), 1e-12)
    stretches = np.sqrt(1 + SUBJECT_GAIN * variance_shares / (variance_shares + HALF_GAIN_SHARE)) - 1

    def embed_stretched(texts: Sequence[str]) -> Floats:
        vectors = embed(texts)
        return unit(vectors + (vectors @ directions.T * stretches) @ directions)

    return embed_stretched


def _phrasings(description: str, uses_templates: bool) -> list[str]:
    if not description:
        return []
    is_name = 0 < len(description.split()) <= MAX_NAME_WORDS and not description.endswith(".")
    if uses_templates and is_name:
        return [template.format(description) for template in TEMPLATES]
    return [description]


def _subtract_origin(
    messages: Floats, example_sums: Floats, example_counts: Floats, descriptions: Floats
) -> tuple[Floats, Floats, Floats]:
    """Remove what all texts have in common. Return the messages, the anchors and the descriptions."""
    # The messages' mean alone would be a poor origin: it lies inside a dominant topic, and would split it.
    topics = np.where(example_counts > 0, example_sums / np.maximum(example_counts, 1), descriptions)
    topic_mean = topics.mean(axis=0)
    origin = topic_mean + MESSAGES_IN_ORIGIN * (messages.mean(axis=0) - topic_mean)
    messages = messages - origin
    example_sums = example_sums - example_counts * origin
    typical_length = max(np.linalg.norm(messages, axis=1).mean(), 1e-6)

    # Descriptions have a style of their own, so they get their own origin if every topic has one.
    has_description = descriptions.any(axis=1, keepdims=True)
    description_origin = descriptions.mean(axis=0) if has_description.all() else origin
    descriptions = unit(descriptions - description_origin) * has_description
    anchors = DESCRIPTION_WEIGHT * descriptions + example_sums / typical_length
    if not has_description.all():
        # Scoring the descriptions by themselves would be unfair to a topic that has none.
        descriptions = np.zeros_like(descriptions)
    return messages / typical_length, anchors, descriptions


def _infer_beliefs(messages: Floats, anchors: Floats, descriptions: Floats, allows_balance: bool) -> Floats:
    """Run the iterations. Scores and beliefs have a row for each message and a column for each topic."""
    topic_count = len(anchors)
    mean_size = len(messages) / topic_count
    considers_balance = allows_balance and mean_size >= 2
    assumed_size = max(mean_size, 2)
    squared_lengths = np.square(messages).sum(axis=1, keepdims=True)
    description_scores = DESCRIPTION_SHARPNESS * messages @ descriptions.T

    beliefs: Floats = np.zeros_like(description_scores)
    new_beliefs = beliefs
    balance_probability = 0.5 if considers_balance else 0.0
    topic_offsets = np.zeros(topic_count, np.float32)
    for _ in range(ITERATIONS):
        # A topic's messages together weigh as much as one example. Otherwise an absent topic would drift
        # into a crowded one and take half of it. Balance rules that out, so then the messages may weigh more.
        message_weight = (BALANCED_MESSAGE_WEIGHT * assumed_size**0.5) ** balance_probability / assumed_size
        cosines = _cosines_without_self(messages, squared_lengths, anchors, message_weight * beliefs)
        # Models and data sets differ in how far their cosines spread. The square root evens that out halfway.
        spread = max(float(cosines.std()), MIN_COSINE_SPREAD)
        scores = (CENTRE_SHARPNESS * cosines + description_scores) * (TYPICAL_COSINE_SPREAD / spread) ** 0.5

        # If the sizes are unknown, each message's prior follows the sizes that the other messages suggest.
        sizes = beliefs.sum(axis=0) - beliefs + max(mean_size, MIN_PSEUDOCOUNT)
        log_priors = SIZE_SHARPNESS * np.log(sizes)
        new_beliefs, log_total = _softmax(scores + log_priors)

        if considers_balance:
            topic_offsets = _balancing_offsets(scores, topic_offsets)
            balanced_beliefs, balanced_log_total = _softmax(scores + topic_offsets)
            # Compare the mean log likelihood of a message under the two hypotheses.
            _, log_prior_total = _softmax(log_priors)
            log_likelihood = log_total - log_prior_total
            balanced_log_likelihood = balanced_log_total - topic_offsets.mean() - np.log(topic_count)
            loss = log_likelihood - balanced_log_likelihood
            balance_probability = _probability_of_balance(loss, len(messages), topic_count)
            new_beliefs += balance_probability * (balanced_beliefs - new_beliefs)
        beliefs = beliefs + STEP_SIZE * (new_beliefs - beliefs)
    return new_beliefs


def _cosines_without_self(
    messages: Floats, squared_lengths: Floats, anchors: Floats, weights: Floats
) -> Floats:
    """Each message's cosine with each centre as it would be without that message.

    So a mistake cannot confirm itself. The message's share is subtracted from the dot product and from the
    centre's squared length, which is far quicker than building each centre again.
    """
    centres = anchors + weights.T @ messages
    products = messages @ centres.T
    centre_squares = np.square(centres).sum(axis=1) - weights * (2 * products - weights * squared_lengths)
    cosines: Floats = (products - weights * squared_lengths) / np.sqrt(np.maximum(centre_squares, 1e-6))
    return cosines


def _balancing_offsets(scores: Floats, offsets: Floats) -> Floats:
    """Improve the offsets to the topics' scores that make all topics equally large.

    A *Sinkhorn step* lowers the offset of a topic that wins too many messages, and raises the others'.
    """
    for _ in range(SINKHORN_STEPS):
        beliefs, _log_total = _softmax(scores + offsets)
        relative_sizes = beliefs.mean(axis=0) * len(offsets)
        offsets = offsets - SINKHORN_RELAXATION * np.log(relative_sizes + 1e-6)
    return offsets


def _probability_of_balance(loss: float, message_count: int, topic_count: int) -> float:
    """`loss` is the log likelihood that the average message loses if we assume balanced topics."""
    prior = BALANCE_LOG_ODDS + BALANCE_PER_LOG_TOPICS * np.log(topic_count / CONTEST_TOPICS)
    log_odds = prior + BALANCE_PER_LOSS * loss * (message_count / CONTEST_MESSAGES) ** EVIDENCE_POWER
    return float(1 + np.tanh(log_odds / 2)) / 2  # This form of the logistic function cannot overflow.


def _softmax(scores: Floats) -> tuple[Floats, float]:
    """Turn each row into probabilities. Also return the mean over the rows of log(sum(exp(row)))."""
    highest = scores.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(scores - highest, _MIN_LOG_PROBABILITY))
    totals = odds.sum(axis=1, keepdims=True)
    return odds / totals, float(np.mean(highest + np.log(totals)))
