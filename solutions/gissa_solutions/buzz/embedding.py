"""Sentence embeddings, from any model that sentence-transformers loads."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gissa.errors import UserError
from gissa_solutions.buzz.task import Matrix

DEFAULT_MODEL = "intfloat/e5-small-v2"


class Encoder:
    """An `Embed` that loads its model on first use, and embeds each text once."""

    def __init__(self, name: str = DEFAULT_MODEL, progress: bool = False) -> None:
        if not name.strip():
            raise UserError("the model's name is empty; give a hub name or a folder.")
        self.name = name
        self._progress = progress
        self._vectors: dict[str, Matrix] = {}

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        try:
            return SentenceTransformer(self.name)
        except Exception as error:  # the hub, the network and each file format raise their own
            cause = str(error).strip().partition("\n")[0]
            raise UserError(
                f"cannot load the model {self.name}; --model takes a name on huggingface.co that this machine"
                f" can reach, or a model's folder. The cause: {cause}"
            ) from None

    def __call__(self, texts: Sequence[str]) -> Matrix:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            progress = self._progress and len(new) > 500
            vectors = self._model.encode(new, normalize_embeddings=True, show_progress_bar=progress)
            self._vectors.update(zip(new, vectors, strict=True))
        return np.array([self._vectors[text] for text in texts], np.float32)
