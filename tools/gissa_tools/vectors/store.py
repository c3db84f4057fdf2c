"""The tables that the user has imported or trained, by name."""

import re
from pathlib import Path

from gissa.errors import UserError
from gissa.storage import data_subfolder
from gissa_tools.vectors import downloads

_NAME = re.compile(r"\w[\w.+-]{0,79}")
# `gissa build --knowledge` gives these a meaning of its own.
_RESERVED = ("all", "independent")


def folder() -> Path:
    return data_subfolder("vectors")


def names() -> list[str]:
    return sorted(path.stem for path in folder().glob("*.npz") if _NAME.fullmatch(path.stem))


def find(name: str) -> Path | None:
    return folder() / f"{name}.npz" if name in names() else None


def is_published(name: str) -> bool:
    """Whether gissa can fetch vectors of this name itself."""
    return bool(downloads.SPACY_NAME.fullmatch(name) or downloads.FASTTEXT_NAME.fullmatch(name))


def place(name: str) -> Path:
    """Where to save a table under a name that the user chose."""
    if not _NAME.fullmatch(name):
        raise UserError(f"{name!r} cannot name a table; choose letters, digits, - and _ with --name.")
    if name in _RESERVED or is_published(name):
        raise UserError(f"the name {name} already has a meaning; choose another with --name.")
    return folder() / f"{name}.npz"
