"""Gets models by their names on huggingface.co, "the hub".

The hub's own client downloads a model into its own cache, which other programs share. We add three things:

1. A model stays at one commit, so that scores do not change when its author updates it.
2. Only the files that are needed to run the model are downloaded.
3. Each large file is checked against its SHA-256 sum, which the client does not do.

For these we ask the hub once for a *listing* of the model's commit and files, and keep it in gissa's cache.
"""

import glob
import logging
import re
import sys
from contextlib import nullcontext, suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from gissa.downloads import (
    ABSENT_STATUSES,
    NoSuchDownload,
    download_failed,
    sources_folder,
    wrong_checksum,
)
from gissa.errors import UserError
from gissa.files import file_digest, file_stamp
from gissa.storage import cached_folder

# The models that gissa names itself. Any other stays at the commit that it had when it was first used.
REVISIONS = {
    "google-bert/bert-base-multilingual-cased": "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "sentence-transformers/LaBSE": "836121a0533e5664b21c7aacc5d22951f2b8b25b",
    "sentence-transformers/distiluse-base-multilingual-cased-v2": "bfe45d0732ca50787611c0fe107ba278c7f3f889",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": "4328cf26390c98c5e3c738b4460a05b95f4911f5",
}
_MODEL_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_TIMEOUT_SECONDS = 60

# Patterns of the files that a model may have beside those that we need.
_WEIGHTS_FOR_OTHER_FRAMEWORKS = [
    "onnx/*",
    "openvino/*",
    "coreml/*",
    "*.onnx*",
    "*.h5",
    "*.msgpack",
    "*.ot",
    "*.gguf",
    "*.tflite",
]
_DOCUMENTATION = [".*", "*.md", "*.png", "*.jpg", "*.pdf"]
_PICKLED_WEIGHTS = ["*.bin", "*.pt"]  # These are needed only in a folder that has no .safetensors file.


def load_sentence_transformer(name: str, sources_dir: Path | None = None) -> Any:
    """Load a sentence-transformers model from a folder, or by its name on the hub."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    folder = Path(name) if name and Path(name).is_dir() else model_folder(name, sources_dir)
    disable_progress_bar()
    try:
        return SentenceTransformer(str(folder))
    except Exception as error:  # Each of a model's file formats has its own kinds of error.
        raise UserError(f"cannot load the model {name}: {_first_line(error)}") from None


def model_folder(name: str, sources_dir: Path | None = None) -> Path:
    """Return the folder that holds a model. A copy in `sources_dir` or GISSA_SOURCES saves the download."""
    if not _MODEL_NAME.fullmatch(name):
        raise UserError(f"{name!r} is neither a folder nor a name on huggingface.co, such as OWNER/MODEL.")
    owner, _, short_name = name.rpartition("/")
    users_folder = sources_folder(sources_dir)
    if users_folder and (users_folder / short_name).is_dir():
        return users_folder / short_name
    if not owner:  # The sentence-transformers library also tries its own models first.
        with suppress(NoSuchDownload):
            return _fetch_model(f"sentence-transformers/{name}")
    return _fetch_model(name)


class _HubFile(msgspec.Struct):
    path: str = msgspec.field(name="rfilename")
    sha256: str | None = None  # The hub has a sum only for large files.


class _HubListing(msgspec.Struct):
    """A model's files at one commit. In the stored JSON, the fields have the names that the hub uses."""

    commit: str = msgspec.field(name="sha")
    files: list[_HubFile] = msgspec.field(name="siblings")


def _fetch_model(name: str) -> Path:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    revision = REVISIONS.get(name, "main")
    try:
        listing = _cached_listing(name, revision)
    except UserError:
        copy = _find_in_hub_cache(name, revision)
        if copy is None:
            raise
        return copy
    files = _needed_files(listing.files)
    folder = _download_files(name, listing.commit, [file.path for file in files])
    for file in files:
        if file.sha256:
            _check_once(folder / file.path, file.sha256, f"{name}'s {file.path}")
    return folder


def _cached_listing(name: str, revision: str) -> _HubListing:
    """Return a model's listing. It is asked for only once, so a model that is here needs no connection."""

    def fill(folder: Path) -> None:
        (folder / "listing.json").write_bytes(msgspec.json.encode(_ask_for_listing(name, revision)))

    folder = cached_folder("sources/hub", (name, revision), fill, costly=True)
    return msgspec.json.decode((folder / "listing.json").read_bytes(), type=_HubListing)


def _ask_for_listing(name: str, revision: str) -> _HubListing:
    from huggingface_hub import HfApi, RepoFile

    client = HfApi()
    try:
        commit = client.model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS).sha
        entries = list(client.list_repo_tree(name, revision=commit, recursive=True))
    except Exception as error:  # The client lets the errors of its HTTP library through.
        raise _explain(name, error) from None
    files = []
    for entry in entries:
        if isinstance(entry, RepoFile):
            files.append(_HubFile(entry.path, entry.lfs.sha256 if entry.lfs else None))
    return _HubListing(str(commit), files)


def _find_in_hub_cache(name: str, revision: str) -> Path | None:
    """Return a copy that is already in the hub's cache, for when the hub cannot be reached."""
    from huggingface_hub import snapshot_download

    optional = _WEIGHTS_FOR_OTHER_FRAMEWORKS + _DOCUMENTATION + _PICKLED_WEIGHTS
    try:
        return Path(
            snapshot_download(name, revision=revision, ignore_patterns=optional, local_files_only=True)
        )
    except (OSError, ValueError):
        return None


def _needed_files(files: list[_HubFile]) -> list[_HubFile]:
    folders_with_safetensors = {
        PurePosixPath(file.path).parent for file in files if file.path.endswith(".safetensors")
    }
    needed = []
    for file in files:
        unneeded_patterns = _WEIGHTS_FOR_OTHER_FRAMEWORKS + _DOCUMENTATION
        if PurePosixPath(file.path).parent in folders_with_safetensors:
            unneeded_patterns += _PICKLED_WEIGHTS
        if not any(fnmatch(file.path, pattern) for pattern in unneeded_patterns):
            needed.append(file)
    return needed


def _download_files(name: str, commit: str, paths: list[str]) -> Path:
    """Download those of a model's files that the hub's cache lacks, and return the model's folder."""
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars

    is_cached = all(isinstance(try_to_load_from_cache(name, path, revision=commit), str) for path in paths)
    if not is_cached:
        print(f"Downloading {name} from {constants.ENDPOINT}", file=sys.stderr)
    patterns = [glob.escape(path) for path in paths]
    try:
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            folder = Path(
                snapshot_download(name, revision=commit, allow_patterns=patterns, local_files_only=is_cached)
            )
    except Exception as error:  # The client lets the errors of its HTTP library through.
        raise _explain(name, error) from None
    # If the client cannot reach the hub, it may return a folder that an earlier run left incomplete.
    if not all((folder / path).exists() for path in paths):
        raise download_failed(name, f"no connection to {constants.ENDPOINT}")
    return folder


def _check_once(path: Path, sha256: str, name: str) -> None:
    """Remove a file that does not have this sum. An empty folder in the cache records a passed check."""

    def check(_folder: Path) -> None:
        if file_digest(path).hex() != sha256:
            path.resolve().unlink()  # A model's folder holds links to the real files.
            path.unlink(missing_ok=True)
            raise wrong_checksum(name)

    cached_folder("sources/hub-checked", (sha256, file_stamp(path)), check, costly=True)


def _explain(name: str, error: Exception) -> UserError:
    """Turn an error of the hub's client into a message of one line."""
    from huggingface_hub import constants
    from huggingface_hub.errors import HfHubHTTPError

    if constants.HF_HUB_OFFLINE:
        return download_failed(name, "HF_HUB_OFFLINE is set")
    if not isinstance(error, HfHubHTTPError):
        return download_failed(name, f"the transfer from {constants.ENDPOINT} failed ({_first_line(error)})")
    answer = f"{constants.ENDPOINT} answers {error.response.status_code} {error.response.reason_phrase}"
    if error.response.status_code in ABSENT_STATUSES:
        return NoSuchDownload(name, answer)
    return download_failed(name, answer)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
