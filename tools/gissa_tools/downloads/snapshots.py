"""One revision of a model from huggingface.co, in the hub's own cache so that other programs share it.

The hub's client neither resumes a download in a later run nor checks its sum. So we put each large file where
that client's cache keeps it, and leave the client the small files and the links.
"""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

import msgspec
import requests
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, snapshot_download
from huggingface_hub.utils import build_hf_headers, disable_progress_bars

from gissa.errors import UserError
from gissa.storage import cached_folder
from gissa_tools.downloads.local import cannot_download, first_line
from gissa_tools.downloads.transfer import download, get

_SHA256 = re.compile("[0-9a-f]{64}")  # a large file's ETag
_UNUSED = (  # the same weights for other frameworks, and what is only for people to read
    *("onnx/*", "openvino/*", "coreml/*", "*.onnx*", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.tflite"),
    *(".*", "*.md", "*.png", "*.jpg", "*.pdf"),
)


class _File(msgspec.Struct):
    rfilename: str


class _Listing(msgspec.Struct):
    """The hub's description of a model at one revision."""

    sha: str
    siblings: list[_File]


def snapshot(name: str, revision: str) -> Path:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    home = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    try:
        listing = _listing(name, revision)
    except UserError:
        with suppress(OSError, ValueError):  # with no connection, a copy that another program fetched serves
            return Path(snapshot_download(name, revision=revision, local_files_only=True))
        raise
    folder = home / "snapshots" / listing.sha
    for file in _needed([sibling.rfilename for sibling in listing.siblings]):
        if not (folder / file).exists():
            _fetch(name, listing.sha, file, home / "blobs")
    return folder


def _listing(name: str, revision: str) -> _Listing:
    """It is asked for once, so a model that is all here needs no connection."""

    def ask(folder: Path) -> None:
        if constants.HF_HUB_OFFLINE:
            raise cannot_download(name, "HF_HUB_OFFLINE is set")
        url = f"{constants.ENDPOINT}/api/models/{name}/revision/{revision}"
        with get(url, name, build_hf_headers()) as response:
            try:
                listing = msgspec.json.decode(response.content, type=_Listing)
            except (requests.RequestException, msgspec.DecodeError):
                raise cannot_download(name, f"{url} gives no list of its files") from None
        (folder / "listing.json").write_bytes(msgspec.json.encode(listing))

    folder = cached_folder("sources/hub", (name, revision), ask, costly=True)
    return msgspec.json.decode((folder / "listing.json").read_bytes(), type=_Listing)


def _needed(files: Sequence[str]) -> list[str]:
    """All but `_UNUSED`, and pickled weights only in a folder that has no others."""
    safe = {PurePosixPath(file).parent for file in files if file.endswith(".safetensors")}
    return [
        file
        for file in files
        if not any(fnmatch(file, pattern) for pattern in _UNUSED)
        and not (file.endswith((".bin", ".pt")) and PurePosixPath(file).parent in safe)
    ]


def _fetch(name: str, commit: str, file: str, blobs: Path) -> None:
    url = hf_hub_url(name, file, revision=commit)
    try:
        about = get_hf_file_metadata(url, retry_on_errors=True)
        if about.etag and _SHA256.fullmatch(about.etag):
            label = f"{name}'s {file} ({(about.size or 0) / 1e6:,.0f} MB)"
            download(url, blobs / about.etag, label, about.etag, build_hf_headers())
        with disable_progress_bars():
            hf_hub_download(name, file, revision=commit)
    except UserError:
        raise
    except Exception as error:  # the client lets the errors of its HTTP library through
        raise cannot_download(name, first_line(error).rstrip(".")) from None
