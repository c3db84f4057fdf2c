"""From whatever the user names, a file, a model or a name, to the vectors of a vocabulary."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from gissa.errors import UserError
from gissa.storage import cached_folder
from gissa_solutions.geometry import unit
from gissa_tools.vectors import downloads, files, models, store, table
from gissa_tools.vectors.rows import Damaged, Rows
from gissa_tools.vectors.table import VectorTable

HUB_PREFIX = "hf:"


@dataclass(frozen=True)
class _Origin:
    read: Callable[[Sequence[str]], VectorTable]
    # The file or folder whose change makes a cached result stale; None if the name says it all.
    path: Path | None = None
    aligned: bool = False


def resolve(name_or_path: str, words: Sequence[str], folder: Path | None = None) -> VectorTable:
    """Unit vectors for `words`, in their order, which a .npy file must share.

    Published sources are looked for in `folder`, or in GISSA_SOURCES, before they are downloaded.
    """
    return table.load(cached_table(name_or_path, words, folder)).select(words)


def cached_table(name_or_path: str, words: Sequence[str], folder: Path | None = None) -> Path:
    """The file of the table for `words`, sorted. The source is read only the first time."""
    origin = _locate(name_or_path, folder)
    ordered = words if origin.aligned else sorted(words)
    identity = _stamp(origin.path) if origin.path else name_or_path
    return cached(identity, ordered, origin.read)


def local_paths(names: Iterable[str], folder: Path | None = None) -> list[Path]:
    """The files on this machine that these vectors are read from, so that no output replaces one."""
    paths = []
    for name in names:
        with suppress(UserError):  # Reading the vectors reports an unknown name.
            if path := _locate(name, folder).path:
                paths.append(path)
    return paths


def cached(identity: object, words: Sequence[str], read: Callable[[Sequence[str]], VectorTable]) -> Path:
    """The file of `read(words)`, sorted. It is read once for each `repr(identity)`."""

    def make(folder: Path) -> None:
        table.save(read(words).select(sorted(words)), folder / "table.npz")

    return cached_folder("tables", (version("gissa"), identity, list(words)), make, costly=True) / "table.npz"


def _stamp(path: Path) -> list[tuple[str, int, int, int]]:
    members = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    stats = ((str(member.resolve()), member.stat()) for member in members)
    return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]


def _locate(name: str, folder: Path | None) -> _Origin:
    path = Path(name).expanduser()
    if store.is_published(name) and not (path.is_file() or downloads.spacy_folder(path)):
        if (copy := downloads.provided(name, folder)) is None:
            fetch = from_spacy if downloads.SPACY_NAME.fullmatch(name) else _from_fasttext
            return _Origin(partial(fetch, name))
        path = copy
    if path.is_file():
        if path.suffix.lower() == ".npz":
            return _Origin(partial(_from_table, path, name), path)
        return _Origin(partial(files.read, path), path, files.is_aligned(path))
    if stored := store.find(name):
        return _Origin(partial(_from_table, stored, name), stored)
    if path.is_dir():
        if models.is_sentence_transformer(path):
            return _Origin(partial(models.read_sentence_transformer, str(path)), path)
        if model := downloads.spacy_folder(path):
            return _Origin(partial(models.read_spacy, model), model)
        raise UserError(f"{path} is a folder, but not a spaCy or sentence-transformers model; name a file.")
    if name.startswith((HUB_PREFIX, "sentence-transformers/")):
        return _Origin(partial(models.read_sentence_transformer, name.removeprefix(HUB_PREFIX)))
    raise UserError(f"{name} is neither a file nor the name of any vectors; see `gissa vectors list`.")


def from_spacy(name: str, words: Sequence[str], folder: Path | None = None) -> VectorTable:
    return models.read_spacy(downloads.spacy_model(name, folder), words)


def _from_fasttext(name: str, words: Sequence[str]) -> VectorTable:
    path = downloads.fasttext_file(name)
    try:
        return files.read(path, words)
    except Damaged as error:
        path.unlink()
        raise Damaged(f"the download was damaged and is now removed, so try again. {error}") from error


def _from_table(path: Path, name: str, words: Sequence[str]) -> VectorTable:
    stored = table.load(path)
    about = stored.provenance
    if about.coverage:  # made for one vocabulary, with the fallbacks already applied
        if lacking := sorted(set(words) - set(stored.words)):
            raise UserError(
                f"{name} was imported for another vocabulary, and lacks {len(lacking):,} words of this one,"
                f" such as {lacking[0]!r}. Import it again with the same --vocabulary."
            )
        if len(words) == len(stored.words):
            return VectorTable(list(words), unit(stored.select(words).vectors), about)
    rows = Rows(words, stored.vectors.shape[1], name)
    for word, vector in zip(stored.words, stored.vectors, strict=True):
        if word.encode() in rows.wanted:
            rows.offer(word.encode(), vector)
    return rows.table(about.sources, about.description)
