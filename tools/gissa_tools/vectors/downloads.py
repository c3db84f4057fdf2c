"""Published vectors by name: found in the user's folder, or downloaded once into the cache.

A download takes its final name only when it is complete, so it is safe to interrupt.
"""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gissa.errors import UserError
from gissa.files import cache_dir, replacing
from gissa_tools.vectors.progress import byte_progress

SPACY_NAME = re.compile(r"[a-z]{2,3}_core_(news|web)_(md|lg)")
SPACY_VERSION = "3.8.0"
CHANNEL = "conda-forge"
# The bundled tables derive from exactly these archives. Others are checked against the channel's index.
_SPACY_SHA256 = {
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    "nb_core_news_md": "7fd8bb1e0de8edaa79de0dd51cae52d70b94180e484964eba0cfb27344c09bad",
    "sv_core_news_lg": "7dcc789fac786d3d2c1a4d16cb5a752806775beaf80974eb3546f3d1dee831ff",
}

FASTTEXT_NAME = re.compile(r"cc\.[a-z]{2,3}\.300|wiki\.(?!(?:vec|bin|txt|npy|npz|zip)$)[a-z]{2,3}")
FASTTEXT_URL = "https://dl.fbaipublicfiles.com/fasttext"
FASTTEXT_LICENCE = "CC-BY-SA-3.0"


class _Sink:
    """Writes a download to a file, summing it and showing its progress."""

    def __init__(self, file: BinaryIO, show: Callable[[int, int | None], None]) -> None:
        self.file, self.show, self.digest = file, show, hashlib.sha256()
        self.size: int | None = None

    def write(self, chunk: bytes) -> None:
        self.file.write(chunk)
        self.digest.update(chunk)
        self.show(self.file.tell(), self.size)


@contextmanager
def _receiving(path: Path, label: str) -> Iterator[_Sink]:
    with path.open("wb") as file, byte_progress(label) as show:
        yield _Sink(file, show)


def downloads_dir() -> Path:
    return cache_dir() / "sources"


def _find(name: str, place: Path) -> Path | None:
    if SPACY_NAME.fullmatch(name):
        return spacy_folder(place / name) or spacy_folder(place / f"{name}-{SPACY_VERSION}")
    candidates = (place / f"{name}{suffix}" for suffix in (".vec", ".vec.gz", ".zip", ".bin", ".bin.gz"))
    return next(filter(Path.is_file, candidates), None)


def sources_folder(folder: Path | None) -> Path | None:
    """The folder of sources that the user named, here or in GISSA_SOURCES."""
    named = folder or os.environ.get("GISSA_SOURCES")
    if not named:
        return None
    if not Path(named).is_dir():
        raise UserError(f"the sources folder {named} does not exist.")
    return Path(named)


def provided(name: str, folder: Path | None) -> Path | None:
    """A published source in the user's folder."""
    place = sources_folder(folder)
    return place and _find(name, place)


def _make_room() -> None:
    """Remove what killed downloads left behind, once they are too old to be still running."""
    downloads_dir().mkdir(parents=True, exist_ok=True)
    for partial in downloads_dir().glob(".*"):
        with suppress(FileNotFoundError):
            if partial.stat().st_mtime < time.time() - 24 * 3600:
                (shutil.rmtree if partial.is_dir() else os.unlink)(partial)


def _cause(error: Exception) -> str:
    """rattler gives a chain of causes, a line each."""
    return str(error).strip().rpartition("\n")[2].removeprefix("Caused by: ")


def offline_advice(what: str) -> str:
    return f"Try again, or put {what} in a folder and name that in GISSA_SOURCES."


def spacy_folder(folder: Path) -> Path | None:
    """The spaCy model that is `folder`, or that is inside it as pip and conda install one."""
    found = (path for depth in ("", "*/", "*/*/") for path in sorted(folder.glob(f"{depth}vocab/vectors")))
    return next((path.parents[1] for path in found), None)


def spacy_model(name: str, folder: Path | None = None) -> Path:
    """The folder of a spaCy model, the one that holds meta.json and vocab/."""
    if found := provided(name, folder) or _find(name, downloads_dir()):
        return found
    _fetch_spacy(name, downloads_dir() / name)
    return downloads_dir() / name


def _fetch_spacy(name: str, destination: Path) -> None:
    import asyncio

    from rattler import Client, Gateway, exceptions, package_streaming

    package = f"spacy-model-{name} =={SPACY_VERSION}"
    _make_room()
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".partial-") as scratch:
        try:
            query = Gateway(Path(scratch, "index")).query([CHANNEL], ["noarch"], [package], recursive=False)
            records = [record for subdir in asyncio.run(query) for record in subdir]
        except exceptions.GatewayError as error:
            raise UserError(f"cannot reach {CHANNEL} ({_cause(error)}). {offline_advice(name)}") from error
        if not records:
            raise UserError(f"{CHANNEL} has no spaCy model {name} {SPACY_VERSION}; name the model's folder.")
        record = min(records, key=lambda record: record.build_number)
        archive = Path(scratch, record.file_name)
        print(f"Downloading {name} ({(record.size or 0) / 1e6:.0f} MB) from {CHANNEL}", file=sys.stderr)
        with _receiving(archive, name) as sink:
            sink.size = record.size
            try:
                asyncio.run(package_streaming.download_to_writer(Client.default_client(), record.url, sink))
            except (OSError, RuntimeError) as error:
                raise UserError(
                    f"cannot download {name} ({_cause(error)}). {offline_advice(name)}"
                ) from error
        if sink.digest.hexdigest() != _SPACY_SHA256.get(name, (record.sha256 or b"").hex()):
            raise UserError(f"the download of {name} has the wrong checksum. {offline_advice(name)}")
        package_streaming.extract(archive, Path(scratch, "package"))
        model = spacy_folder(Path(scratch, "package", "site-packages"))
        if model is None:
            raise UserError(f"{name} has no word vectors.")
        if not destination.exists():  # another gissa may have finished first
            model.rename(destination)


def fasttext_file(name: str) -> Path:
    """The text vectors that fastText publishes as cc.LANGUAGE.300 or wiki.LANGUAGE."""
    if found := _find(name, downloads_dir()):
        return found
    _make_room()
    address = f"vectors-crawl/{name}.vec.gz" if name.startswith("cc.") else f"vectors-wiki/{name}.vec"
    url = f"{os.environ.get('GISSA_FASTTEXT_URL', FASTTEXT_URL).rstrip('/')}/{address}"
    path = downloads_dir() / Path(address).name
    print(f"Downloading {url}", file=sys.stderr)
    with replacing(path) as temporary, _receiving(temporary, name) as sink:
        _get(url, sink)
    print(f"Saved {path}, SHA-256 {sink.digest.hexdigest()}", file=sys.stderr)
    return path


def _get(url: str, sink: _Sink) -> None:
    import requests

    try:
        with requests.get(url, stream=True, timeout=60) as response:
            response.raise_for_status()
            sink.size = int(response.headers.get("Content-Length", 0)) or None
            for chunk in response.iter_content(1 << 20):
                sink.write(chunk)
    except requests.HTTPError as error:
        raise UserError(f"cannot download: {error}. Check the name.") from error
    except requests.RequestException as error:
        broke = isinstance(error, requests.exceptions.ChunkedEncodingError) or sink.file.tell()
        cause = "it broke off" if broke else "no connection"
        raise UserError(f"cannot download {url}: {cause}. {offline_advice('the file')}") from error
