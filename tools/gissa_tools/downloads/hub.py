"""Models by their names on huggingface.co, each at one revision."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from gissa.errors import UserError
from gissa_tools.downloads.local import first_line, sources_folder

# The models that gissa names itself. Any other stays at the revision that it had when it was first used.
REVISIONS = {
    "google-bert/bert-base-multilingual-cased": "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "sentence-transformers/LaBSE": "836121a0533e5664b21c7aacc5d22951f2b8b25b",
    "sentence-transformers/distiluse-base-multilingual-cased-v2": "bfe45d0732ca50787611c0fe107ba278c7f3f889",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": "4328cf26390c98c5e3c738b4460a05b95f4911f5",
}
_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def model_folder(name: str, sources: Path | None = None) -> Path:
    """The folder that holds a model. A copy in `sources`, or in GISSA_SOURCES, comes before the hub's."""
    if not _NAME.fullmatch(name):
        raise UserError(f"{name!r} is neither a folder nor a name on huggingface.co, such as OWNER/MODEL.")
    if (place := sources_folder(sources)) and (copy := place / name.rpartition("/")[2]).is_dir():
        return copy

    from gissa_tools.downloads.snapshots import snapshot
    from gissa_tools.downloads.transfer import Absent

    if "/" not in name:  # as sentence-transformers reads a name without an owner
        with suppress(Absent):
            return model_folder(f"sentence-transformers/{name}")
    return snapshot(name, REVISIONS.get(name, "main"))


def sentence_transformer(name: str) -> Any:
    """The model in a folder, or of a name on huggingface.co."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    folder = Path(name) if name and Path(name).is_dir() else model_folder(name)
    disable_progress_bar()
    try:
        return SentenceTransformer(str(folder))
    except Exception as error:  # each file format raises its own
        raise UserError(f"cannot load the model {name}: {first_line(error)}") from None
