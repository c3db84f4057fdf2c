"""`gissa vectors`: imports, trains, lists and inspects word vectors.

Importing and training both store a table under a name, which --friend and --knowledge then accept. The
modules that need numpy are imported inside the commands, so that `--help` stays fast.
"""

from __future__ import annotations

import dataclasses
import re
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from gissa.errors import UserError
from gissa.files import OutputWriter
from gissa.render.terminal import as_lines
from gissa.views import Table, Text, View
from gissa_tools.hotorcold import vocabulary as vocabularies
from gissa_tools.hotorcold.friend import BUNDLED_TABLES, DEFAULT_FRIEND, resolve_vectors, why_too_few_vectors

if TYPE_CHECKING:
    from gissa_tools.vectors.table import VectorTable

_RESERVED_NAMES = ("all", "independent")  # `gissa build --knowledge` gives these a meaning of its own.
_VECTOR_FILE_SUFFIXES = re.compile(r"(\.(vec|bin|txt|np[yz]|gz|bz2|xz|zip))+$", re.IGNORECASE)
_MAX_MISSING_WORDS_SHOWN = 8

_PATH = click.Path(path_type=Path)
_vocabulary_option = click.option(
    "--vocabulary", type=_PATH, help="One word a line.  [default: the stand-in]"
)
_force_option = click.option("--force", is_flag=True, help="Replace other vectors of the same name.")


@click.group("vectors")
def command() -> None:
    """Import, train, list and inspect word vectors, for use with --friend and --knowledge."""


@command.command("import")
@click.argument("source")
@click.option("--name", help="What to call the vectors.  [default: after SOURCE]")
@_vocabulary_option
@click.option("--licence", help="The vectors' licence, to record with them.")
@_force_option
def import_(source: str, name: str | None, vocabulary: Path | None, licence: str | None, force: bool) -> None:
    """Keep a vocabulary's rows of SOURCE under a name.

    SOURCE is a file of fastText, floret, word2vec or GloVe (each may be compressed), a .npy with a
    row for each word of the vocabulary, the folder of a spaCy or sentence-transformers model,
    hf:OWNER/MODEL, or a published name such as cc.sv.300, wiki.sv or sv_core_news_md.
    """
    from gissa_tools.vectors.sources import local_paths
    from gissa_tools.vectors.table import save

    if name is None:
        name = _default_name(source)
    path = _path_for_name(name)
    table = resolve_vectors(source, vocabularies.read(vocabulary))
    if licence:
        table = _with_licence(table, licence)
    is_new = not _holds_same_import(path, table)
    if is_new:
        _check_may_write(path, force, inputs=[vocabulary, *local_paths([source])])
    if is_new or licence:
        save(table, path)
    _show(
        Text(f"Imported {name}: {table.provenance.description}, {table.vectors.shape[1]} dimensions"),
        Text(f"Vocabulary: {vocabulary or 'the stand-in; name another with --vocabulary'}"),
    )
    _show_coverage(name, table)


@command.command()
@click.argument("texts", nargs=-1, required=True, type=_PATH)
@click.option("--name", required=True, help="What to call the vectors.")
@_vocabulary_option
@click.option("--dimensions", type=click.IntRange(2, 1024), default=100, show_default=True)
@click.option("--epochs", type=click.IntRange(1), default=5, show_default=True)
@click.option("--min-count", type=click.IntRange(1), default=3, show_default=True, help="Skip rarer words.")
@click.option("--jobs", type=click.IntRange(1), help="Threads; 1 is reproducible.  [default: all cores]")
@_force_option
def train(
    texts: tuple[Path, ...],
    name: str,
    vocabulary: Path | None,
    dimensions: int,
    epochs: int,
    min_count: int,
    jobs: int | None,
    force: bool,
) -> None:
    """Train word2vec on TEXTS: text files, or folders of .txt files.

    The result serves any vocabulary; --vocabulary only chooses whose coverage is shown.
    """
    from gissa_tools.vectors.sources import resolve
    from gissa_tools.vectors.table import save

    path = _path_for_name(name)
    inputs = [vocabulary, *texts]
    _check_may_write(path, force, inputs)
    words = vocabularies.read(vocabulary)

    from gissa_tools.vectors import training  # gensim is slow to import, so mistakes are reported first.

    table = training.train(texts, dimensions, epochs, min_count, jobs)
    _check_may_write(path, force, inputs)  # Another run may have taken the name during the training.
    save(table, path)
    _show(Text(f"Trained {name}: {table.provenance.description}, {dimensions} dimensions"))
    try:
        _show_coverage(name, resolve(str(path), words))
    except UserError:
        _show(Text("Coverage: none of the vocabulary's words. Use these vectors with another --vocabulary."))


@command.command("list")
def list_() -> None:
    """Show the vectors that --friend and --knowledge know by name."""
    from gissa_tools.vectors.table import load, stored_folder, stored_tables

    rows = []
    errors = []
    for name, path in [*BUNDLED_TABLES.items(), *stored_tables().items()]:
        try:
            table = load(path)
        except UserError as error:
            rows.append([name, "", "", "", "cannot be read; see below"])
            errors.append(Text(str(error)))
            continue
        sources = ", ".join(f"{source.id} ({source.licence})" for source in table.provenance.sources)
        word_count = f"{table.known.sum():,}"
        rows.append([name, word_count, str(table.vectors.shape[1]), sources, table.provenance.description])
    _show(Table(["Name", "Words", "Dimensions", "Sources", "From"], rows, align="<>><<"))
    click.echo()
    _show(
        *errors,
        Text(
            "Downloaded when first named: cc.sv.300, wiki.sv, sv_core_news_md,"
            " and the same in other languages."
        ),
        Text(f"Your own are kept in {stored_folder()}"),
    )


@command.command()
@click.argument("word")
@click.option(
    "--vectors", "--friend", "name", default=DEFAULT_FRIEND, show_default=True, help="A name or a file."
)
@_vocabulary_option
@click.option("-n", "--count", type=click.IntRange(1), default=10, show_default=True)
def neighbours(word: str, name: str, vocabulary: Path | None, count: int) -> None:
    """Show the vocabulary's words nearest to WORD, with their cosines."""
    from gissa_problems.hotorcold.output_validators.friend import rules

    table = _table_to_inspect(name, vocabulary)
    word = unicodedata.normalize("NFC", word)
    word_row = _find_row(word, table.words)
    if not table.known[word_row]:
        raise UserError(f"{name} has no vector for {word!r}.")
    is_candidate = table.known.copy()
    is_candidate[word_row] = False
    (cosines,) = rules.similarities(table.vectors, [word_row])
    nearest_first = (-cosines).argsort(kind="stable")
    nearest_rows = nearest_first[is_candidate[nearest_first]][:count]
    rows = [[f"{cosines[row]:.3f}", table.words[row]] for row in nearest_rows]
    _show(Table(["Cosine", "Word"], rows, align="><"))


def _show(*views: View) -> None:
    """Print views. The renderer escapes control characters, which a description from a file could hold."""
    for line in as_lines(views):
        click.echo(line)


def _show_coverage(name: str, table: VectorTable) -> None:
    """Say how many of the vocabulary's words have a vector, and what the table is therefore good for."""
    matches = ", ".join(f"{count:,} {match}" for match, count in table.provenance.coverage.items())
    _show(Text(f"Coverage: {table.known.sum():,} of {len(table.words):,} words ({matches})"))
    missing = [word for word, is_known in zip(table.words, table.known, strict=True) if not is_known]
    if missing:
        examples = ", ".join(missing[:_MAX_MISSING_WORDS_SHOWN])
        if len(missing) > _MAX_MISSING_WORDS_SHOWN:
            examples += ", ..."
        _show(Text(f"No vector, so never a target: {examples}"))
    why_no_friend = why_too_few_vectors(table)
    if why_no_friend:
        _show(Text(f"Use it as --knowledge {name}, but not as a friend: it {why_no_friend}."))
    else:
        _show(Text(f"Use it as --friend {name} or --knowledge {name}"))


def _default_name(source: str) -> str:
    """Make a table's name from its source's, such as `my-news` from `my news.vec.gz`."""
    from gissa_tools.vectors.sources import HUB_PREFIX, is_published

    file_name = Path(source.removeprefix(HUB_PREFIX)).resolve().name
    name = re.sub(r"[^\w.+-]+", "-", _VECTOR_FILE_SUFFIXES.sub("", file_name))
    if is_published(name):  # That name is taken, so `wiki.sv` is imported as `wiki-sv`.
        return re.sub(r"[._]", "-", name)
    return name


def _path_for_name(name: str) -> Path:
    """Return where to store a table of this name, if the name is allowed."""
    from gissa_tools.vectors.sources import is_published
    from gissa_tools.vectors.table import STORED_NAME, stored_folder

    if not STORED_NAME.fullmatch(name):
        raise UserError(f"{name!r} cannot name a table; choose letters, digits, - and _ with --name.")
    if name in _RESERVED_NAMES or is_published(name):
        raise UserError(f"the name {name} already has a meaning; choose another with --name.")
    return stored_folder() / f"{name}.npz"


def _check_may_write(path: Path, force: bool, inputs: list[Path | None]) -> None:
    """Refuse to replace a stored table without `force`, and to replace an input even with it."""
    if path.exists() and not force:
        raise UserError(
            f"other vectors are already named {path.stem}; choose another --name, or pass --force."
        )
    OutputWriter(force=True, inputs=inputs).check(path)


def _with_licence(table: VectorTable, licence: str) -> VectorTable:
    from gissa_tools.vectors.table import DataSource

    sources = tuple(DataSource(source_id, licence) for source_id in table.sources)
    return dataclasses.replace(table, provenance=msgspec.structs.replace(table.provenance, sources=sources))


def _holds_same_import(path: Path, table: VectorTable) -> bool:
    """True if the file is an earlier import of the same words with the same vectors."""
    from gissa_tools.vectors.table import load

    try:
        stored = load(path)
    except (UserError, FileNotFoundError):
        return False
    is_import = bool(stored.provenance.coverage)  # A trained table has no coverage.
    if not is_import or sorted(stored.words) != sorted(table.words):
        return False
    return stored.select(table.words).vectors.tobytes() == table.vectors.tobytes()


def _table_to_inspect(name: str, vocabulary: Path | None) -> VectorTable:
    """Without --vocabulary, an imported table is shown with the vocabulary that it was imported for."""
    from gissa_tools.vectors.table import load, load_provenance, stored_tables

    path = stored_tables().get(name)
    if vocabulary is None and path and load_provenance(path).coverage:
        return load(path)
    return resolve_vectors(name, vocabularies.read(vocabulary))


def _find_row(word: str, words: list[str]) -> int:
    """Return the index of a word as it is typed or in lower case. The error suggests similar words."""
    from difflib import get_close_matches

    for spelling in (word, word.lower()):
        if spelling in words:
            return words.index(spelling)
    similar_words = get_close_matches(word.lower(), words)
    if similar_words:
        raise UserError(f"{word!r} is not in the vocabulary; these are: {', '.join(similar_words)}.")
    raise UserError(f"{word!r} is not in the vocabulary.")
