"""Predicts the fastText vector that a Swedish word would have if it were Norwegian.

Multilingual encoders place a word near its translations, but their geometry is not that of word vectors. A
regression from encoder states to fastText vectors, fitted on Norwegian words, carries over to Swedish ones.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gissa_solutions.hotorcold.encoders.family import Matrix
from gissa_solutions.hotorcold.players.product import unit

# The hidden layers that are read from each encoder.
ENCODERS = {
    "sentence-transformers/LaBSE": (0, 3, 9),
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": (0, 6),
}
_RIDGE = 8
_NEIGHBOURS = 20
_BATCH = 256


def encoder_states(model: Path, layers: Sequence[int], words: Sequence[str], conjunction: str) -> Matrix:
    """Each layer's mean state over a word's tokens, centred and of unit length, side by side.

    The word follows `conjunction`, "and" in its language. That tells the encoder the language, without which
    Swedish "vann" (won) is read as Norwegian "vann" (water).
    """
    import torch
    from transformers import AutoModel, AutoTokenizer, logging

    logging.set_verbosity_error()  # type: ignore[no-untyped-call, unused-ignore]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call, unused-ignore]
    tokenizer = AutoTokenizer.from_pretrained(model)
    encoder = AutoModel.from_pretrained(model, num_hidden_layers=max(layers)).eval()
    *before, after = tokenizer(conjunction)["input_ids"]
    lower, upper = (
        tokenizer(forms, add_special_tokens=False)["input_ids"]
        for forms in (list(words), [word.capitalize() for word in words])
    )
    # Names are known by their capitalised form, which then takes fewer tokens, or one more common.
    tokens = [
        min(forms, key=lambda ids: (len(ids), ids[0] if len(ids) == 1 else 0)) or [tokenizer.unk_token_id]
        for forms in zip(lower, upper, strict=True)
    ]
    lengths = np.array([len(ids) for ids in tokens])
    states = np.zeros((len(layers), len(words), encoder.config.hidden_size), np.float32)
    with torch.inference_mode():
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            for rows in np.array_split(alike, len(alike) // _BATCH + 1):
                batch = torch.tensor([[*before, *tokens[row], after] for row in rows])
                hidden = encoder(batch, output_hidden_states=True).hidden_states
                for place, layer in enumerate(layers):
                    states[place, rows] = hidden[layer][:, len(before) : -1].mean(dim=1).numpy()
    return np.hstack([unit(layer - layer.mean(axis=0)) for layer in map(unit, states)])


def transfer(states: Matrix, teacher_states: Matrix, teacher_vectors: Matrix) -> Matrix:
    """Ridge regression, plus the true vectors of any teacher words close enough to be translations."""
    answers = unit(teacher_vectors)
    answers -= answers.mean(axis=0)
    gram = teacher_states.T @ teacher_states + _RIDGE * np.eye(states.shape[1], dtype=np.float32)
    weights = np.linalg.solve(gram, teacher_states.T @ answers).astype(np.float32)
    predicted = states @ weights

    keys = np.hstack([unit(teacher_states), unit(teacher_states @ weights)])
    for rows in np.array_split(np.arange(len(states)), len(states) // 1000 + 1):
        likeness = np.hstack([unit(states[rows]), unit(predicted[rows])]) @ keys.T / 2
        nearest = np.argpartition(-likeness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        votes = np.exp(10 * (np.take_along_axis(likeness, nearest, axis=1) - 0.7))
        votes /= votes.sum(axis=1, keepdims=True) + 1  # the 1 is a vote for "no translation"
        predicted[rows] += 0.6 * np.einsum("wn,wnd->wd", votes, answers[nearest])
    return predicted
