"""Published vectors by name: found in the user's folder, or downloaded once into the cache."""

import os
import re
from functools import partial
from pathlib import Path

from gissa.errors import UserError
from gissa.files import cache_dir
from gissa.storage import cached_folder
from gissa_tools.downloads.local import sources_folder

SPACY_NAME = re.compile(r"[a-z]{2,3}_core_(news|web)_(md|lg)")
SPACY_VERSION = "3.8.0"
# The bundled tables derive from exactly these archives. Others are checked against the channel's index.
_SPACY_SHA256 = {
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    "nb_core_news_md": "7fd8bb1e0de8edaa79de0dd51cae52d70b94180e484964eba0cfb27344c09bad",
    "sv_core_news_lg": "7dcc789fac786d3d2c1a4d16cb5a752806775beaf80974eb3546f3d1dee831ff",
}

FASTTEXT_NAME = re.compile(r"cc\.[a-z]{2,3}\.300|wiki\.(?!(?:vec|bin|txt|npy|npz|zip)$)[a-z]{2,3}")
FASTTEXT_URL = "https://dl.fbaipublicfiles.com/fasttext"
FASTTEXT_LICENCE = "CC-BY-SA-3.0"
# fastText publishes no sums. This one is from PyTorch's torchtext.
_FASTTEXT_SHA256 = {"wiki.sv": "d21b96312bcf64faf1cd972d6eff44cd4a5afc575ff5c8f9b31d2d8819f56fca"}


def downloads_dir() -> Path:
    return cache_dir() / "sources"


def _find(name: str, place: Path) -> Path | None:
    if SPACY_NAME.fullmatch(name):
        return spacy_folder(place / name) or spacy_folder(place / f"{name}-{SPACY_VERSION}")
    candidates = (place / f"{name}{suffix}" for suffix in (".vec", ".vec.gz", ".zip", ".bin", ".bin.gz"))
    return next(filter(Path.is_file, candidates), None)


def provided(name: str, folder: Path | None) -> Path | None:
    """A published source in the user's folder."""
    place = sources_folder(folder)
    return place and _find(name, place)


def spacy_folder(folder: Path) -> Path | None:
    """The spaCy model that is `folder`, or that is inside it as pip and conda install one."""
    found = (path for depth in ("", "*/", "*/*/") for path in sorted(folder.glob(f"{depth}vocab/vectors")))
    return next((path.parents[1] for path in found), None)


def spacy_model(name: str, folder: Path | None = None) -> Path:
    """The folder of a spaCy model, the one that holds meta.json and vocab/."""
    if found := provided(name, folder) or _find(name, downloads_dir()):
        return found
    package = cached_folder("sources/spacy", (name, SPACY_VERSION), partial(_unpack_spacy, name), costly=True)
    if (model := spacy_folder(package / "site-packages")) is None:
        raise UserError(f"{name} has no word vectors.")
    return model


def _unpack_spacy(name: str, destination: Path) -> None:
    from gissa_tools.downloads import conda

    conda.unpack(f"spacy-model-{name} =={SPACY_VERSION}", destination, _SPACY_SHA256.get(name))


def fasttext_file(name: str) -> Path:
    """The text vectors that fastText publishes as cc.LANGUAGE.300 or wiki.LANGUAGE."""
    from gissa_tools.downloads.transfer import download

    if found := _find(name, downloads_dir()):
        return found
    address = f"vectors-crawl/{name}.vec.gz" if name.startswith("cc.") else f"vectors-wiki/{name}.vec"
    url = f"{os.environ.get('GISSA_FASTTEXT_URL', FASTTEXT_URL).rstrip('/')}/{address}"
    path = downloads_dir() / Path(address).name
    download(url, path, path.name, _FASTTEXT_SHA256.get(name))
    return path
