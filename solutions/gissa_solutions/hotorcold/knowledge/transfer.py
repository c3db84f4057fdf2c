"""Word vectors from multilingual neural encoders.

Such an encoder places a word near its translations, but its geometry is not that of word vectors, which the
friend probably uses. Norwegian has fastText word vectors, and is close to Swedish. So `transfer` fits a
regression from the encoders' hidden states to fastText vectors on Norwegian words, the *teacher* words, and
applies it to Swedish words. `encoder_states` computes the hidden states for both.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.encoders.product import Vectors

_LABSE = "sentence-transformers/LaBSE"
_MPNET = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
# The hidden layers of each encoder that `transfer` predicts word vectors from.
TRANSFER_LAYERS = {_LABSE: (0, 3, 9), _MPNET: (0, 6)}
# The hidden layers that are used directly as word vectors, in ENCODERS_TABLE.
DIRECT_LAYERS = {_LABSE: (0, 4), _MPNET: (0, 4, 9)}

_ENCODER_BATCH_WORDS = 256
_COMPARISON_BATCH_WORDS = 1000
# The strength of the ridge regression.
_RIDGE = 8
# This many of a word's nearest teacher words are considered as its translation.
_CANDIDATE_TRANSLATIONS = 20
# A teacher word with this similarity is as likely to be a translation as not.
_TRANSLATION_SIMILARITY = 0.7
# How quickly the log odds of being a translation grow with the similarity.
_TRANSLATION_SHARPNESS = 10
# The weight with which a translation's true vector is added to the predicted one.
_TRANSLATION_WEIGHT = 0.6


def transfer(states: Vectors, teacher_states: Vectors, teacher_vectors: Vectors) -> Vectors:
    """Predict word vectors from hidden states, and mix in the true vectors of likely translations."""
    true_vectors = unit(teacher_vectors)
    true_vectors -= true_vectors.mean(axis=0)
    gram = teacher_states.T @ teacher_states + _RIDGE * np.eye(states.shape[1], dtype=np.float32)
    coefficients = np.linalg.solve(gram, teacher_states.T @ true_vectors).astype(np.float32)
    predicted: Vectors = states @ coefficients

    # The similarity of two words is the mean of two cosines: of their states, and of their predictions.
    teachers = np.hstack([unit(teacher_states), unit(teacher_states @ coefficients)])
    for rows in np.array_split(np.arange(len(states)), len(states) // _COMPARISON_BATCH_WORDS + 1):
        similarities = np.hstack([unit(states[rows]), unit(predicted[rows])]) @ teachers.T / 2
        nearest = np.argpartition(-similarities, _CANDIDATE_TRANSLATIONS, axis=1)[:, :_CANDIDATE_TRANSLATIONS]
        nearest_similarities = np.take_along_axis(similarities, nearest, axis=1)
        odds = np.exp(_TRANSLATION_SHARPNESS * (nearest_similarities - _TRANSLATION_SIMILARITY))
        probabilities = odds / (odds.sum(axis=1, keepdims=True) + 1)  # The 1 stands for "no translation".
        predicted[rows] += _TRANSLATION_WEIGHT * np.einsum("wn,wnd->wd", probabilities, true_vectors[nearest])
    return predicted


class NeuralEncoder:
    """The first layers of a model in the format of the transformers library. Only this class needs torch."""

    def __init__(self, folder: Path, layer_count: int) -> None:
        from transformers import AutoModel, AutoTokenizer, logging

        logging.set_verbosity_error()  # type: ignore[no-untyped-call, unused-ignore]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call, unused-ignore]
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModel.from_pretrained(folder, num_hidden_layers=layer_count).eval()
        self.unknown_token: int = self._tokenizer.unk_token_id
        self.state_size: int = self._model.config.hidden_size

    def tokenize(self, texts: list[str], mark_ends: bool = False) -> list[list[int]]:
        """With `mark_ends`, each text gets the model's tokens for a start and an end."""
        return list(self._tokenizer(texts, add_special_tokens=mark_ends)["input_ids"])

    def read(self, batch: list[list[int]]) -> list[Vectors]:
        """For each layer, from the embeddings on, the state of each token of each text."""
        import torch

        with torch.inference_mode():
            hidden_states = self._model(torch.tensor(batch), output_hidden_states=True).hidden_states
        return [layer.numpy() for layer in hidden_states]


def encoder_states(
    encoder: NeuralEncoder, layers: Sequence[int], words: Sequence[str], conjunction: str
) -> Vectors:
    """For each word, each layer's mean state over its tokens: centred, of unit length, and side by side.

    The word is read after `conjunction`, which is "and" in its language. That tells the encoder the language.
    Without it, Swedish "vann" (won) is read as Norwegian "vann" (water). With an empty conjunction the word
    is read alone and exactly as it is spelt, as a friend would read it.
    """
    *prefix_tokens, end_token = encoder.tokenize([conjunction], mark_ends=True)[0]
    word_tokens = encoder.tokenize(list(words))
    if conjunction:
        # The vocabulary is in lower case, but an encoder knows a name better in its capitalised form.
        capitalised = encoder.tokenize([word.capitalize() for word in words])
        word_tokens = [min(forms, key=_unfamiliarity) for forms in zip(word_tokens, capitalised, strict=True)]
    word_tokens = [tokens or [encoder.unknown_token] for tokens in word_tokens]

    # A batch holds words with equally many tokens, so it needs no padding.
    token_counts = np.array([len(tokens) for tokens in word_tokens])
    states = np.zeros((len(layers), len(words), encoder.state_size), np.float32)
    for token_count in np.unique(token_counts):
        group = np.flatnonzero(token_counts == token_count)
        for rows in np.array_split(group, len(group) // _ENCODER_BATCH_WORDS + 1):
            hidden_states = encoder.read([[*prefix_tokens, *word_tokens[row], end_token] for row in rows])
            for index, layer in enumerate(layers):
                states[index, rows] = hidden_states[layer][:, len(prefix_tokens) : -1].mean(axis=1)
    return np.hstack([unit(vectors - vectors.mean(axis=0)) for vectors in map(unit, states)])


def _unfamiliarity(tokens: list[int]) -> tuple[int, int]:
    """A well-known spelling has few tokens. Of two single tokens, the lower id is the more common."""
    return len(tokens), tokens[0] if len(tokens) == 1 else 0
