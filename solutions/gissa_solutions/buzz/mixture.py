"""Our classifier: a mixture whose topics, and their shares, are inferred from all messages together.

Each message holds a belief over the topics. A round scores it against centres built from the other messages'
beliefs, then weighs two hypotheses, equal topic sizes and unknown ones, by how well each fits those scores.
The constants were fitted by gradient descent on few-shot episodes; docs/buzz-method.md says on which.
"""

import numpy as np

from gissa_solutions.buzz.task import Embed, Matrix, Task, sum_groups, unit

# A bare name embeds as a word, and inside these as a subject that a message can have.
TEMPLATES = ("Topic: {}", "Here is a sentence about {}.", "a text on the topic of {}", "a question about {}")
MAX_NAME_WORDS = 8

ROUNDS = 8
STEP = 0.6  # of the way to the new beliefs; a full step lets neighbours swap topics for ever
DESCRIPTION_WEIGHT = 1.3  # in a centre, where an example weighs 1
CENTRE_SHARPNESS = 17.5
DESCRIPTION_SHARPNESS = 4.5  # less than fits best with good names, so that a poor description does less harm


def mixture(task: Task, embed: Embed, templates: bool = True, balance: bool = True) -> Matrix:
    """Each message's belief in each topic."""
    messages = embed(task.messages)
    dimensions = messages.shape[1]
    phrasings = [_phrasings(text, templates) for text in task.descriptions]
    descriptions = unit(sum_groups(phrasings, embed, dimensions))
    examples = sum_groups(task.examples, embed, dimensions)
    counts = np.array([[len(texts)] for texts in task.examples], np.float32)
    return _infer(*_centre(messages, examples, counts, descriptions), balance)


def _phrasings(description: str, templates: bool) -> list[str]:
    if templates and 0 < len(description.split()) <= MAX_NAME_WORDS and not description.endswith("."):
        return [template.format(description) for template in TEMPLATES]
    return [description] if description else []


def _centre(
    messages: Matrix, examples: Matrix, counts: Matrix, descriptions: Matrix
) -> tuple[Matrix, Matrix, Matrix]:
    """Messages, each topic's anchor, and descriptions, without what all texts of a kind have in common."""
    described = descriptions.any(axis=1, keepdims=True)
    # The messages' mean alone would lie inside a dominant topic, and split it.
    typical = np.where(counts > 0, examples / np.maximum(counts, 1), descriptions).mean(axis=0)
    origin = 0.3 * messages.mean(axis=0) + 0.7 * typical
    messages, examples = messages - origin, examples - counts * origin
    scale = max(np.linalg.norm(messages, axis=1).mean(), 1e-6)
    # Descriptions have a style of their own, and so an origin of their own, if each topic has one.
    descriptions = unit(descriptions - (descriptions.mean(axis=0) if described.all() else origin)) * described
    anchors = DESCRIPTION_WEIGHT * descriptions + examples / scale
    return messages / scale, anchors, descriptions * described.all()


def _infer(messages: Matrix, anchors: Matrix, descriptions: Matrix, balance: bool) -> Matrix:
    size = len(messages) / len(anchors)
    weigh_balance = balance and size >= 2
    crowd = max(size, 2)
    lengths = np.square(messages).sum(axis=1, keepdims=True)
    described = DESCRIPTION_SHARPNESS * messages @ descriptions.T
    beliefs = fresh = np.zeros_like(described)
    trust = 0.5 if weigh_balance else 0.0
    handicaps = np.zeros(len(anchors), np.float32)
    for _ in range(ROUNDS):
        # A topic's messages together weigh as much as one example, or an absent topic would drift into a
        # crowded one and take half of it. Equal sizes rule that out, so then the messages may weigh more.
        weight = (1.4 * crowd**0.5) ** trust / crowd
        cosines = _cosines_without_self(messages, lengths, anchors, weight * beliefs)
        # Halfway to standard scores: models and data sets differ in how far their cosines spread.
        scores = (CENTRE_SHARPNESS * cosines + described) * (0.2 / max(float(cosines.std()), 0.02)) ** 0.5

        shares = 1.5 * np.log(beliefs.sum(axis=0) - beliefs + max(size, 3))
        fresh, free_fit = _softmax(scores + shares)
        if weigh_balance:
            handicaps = _equalise(scores, handicaps)
            equal, equal_fit = _softmax(scores + handicaps)
            loss = free_fit - _softmax(shares)[1] - (equal_fit - handicaps.mean() - np.log(len(anchors)))
            trust = _trust_in_balance(loss, *scores.shape)
            fresh += trust * (equal - fresh)
        beliefs = beliefs + STEP * (fresh - beliefs)
    return fresh


def _cosines_without_self(messages: Matrix, lengths: Matrix, anchors: Matrix, weights: Matrix) -> Matrix:
    """Each message's cosine to each centre as it would be without that message, so none confirms itself."""
    centres = anchors + weights.T @ messages
    products = messages @ centres.T
    squares = np.square(centres).sum(axis=1) - weights * (2 * products - weights * lengths)
    cosines: Matrix = (products - weights * lengths) / np.sqrt(np.maximum(squares, 1e-6))
    return cosines


def _equalise(scores: Matrix, handicaps: Matrix) -> Matrix:
    """Over-relaxed Sinkhorn steps towards the handicaps that give every topic the same number of messages."""
    for _ in range(3):
        handicaps = handicaps - 1.5 * np.log(
            _softmax(scores + handicaps)[0].mean(axis=0) * len(handicaps) + 1e-6
        )
    return handicaps


def _trust_in_balance(loss: float, messages: int, topics: int) -> float:
    """The chance that topics are equally large, given the log-likelihood a message that assuming so costs.

    The messages' errors are correlated, so the evidence grows far more slowly than their number.
    """
    log_odds = 1.7 + 0.7 * np.log(topics / 6) - 5 * loss * (messages / 36) ** 0.1
    return float(1 + np.tanh(log_odds / 2)) / 2


def _softmax(scores: Matrix) -> tuple[Matrix, float]:
    """Each row as probabilities, and the mean logarithm of the rows' normalisers."""
    top = scores.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(scores - top, -60))  # subnormal floats are slow
    totals = odds.sum(axis=1, keepdims=True)
    return odds / totals, float(np.mean(top + np.log(totals)))
