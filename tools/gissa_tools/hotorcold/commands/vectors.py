"""`gissa vectors`: import, train, list and inspect word vectors."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gissa.errors import UserError
from gissa.files import OutputWriter
from gissa_tools.hotorcold import vocabulary as vocabularies
from gissa_tools.hotorcold.panel import DEFAULT_FRIEND, TABLES
from gissa_tools.vectors import store

if TYPE_CHECKING:
    from gissa_tools.vectors.table import VectorTable

_PATH = click.Path(path_type=Path)
_vocabulary = click.option("--vocabulary", type=_PATH, help="One word a line.  [default: the stand-in]")
_force = click.option("--force", is_flag=True, help="Replace other vectors of the same name.")


@click.group("vectors")
def command() -> None:
    """Import, train, list and inspect word vectors, for use with --friend and --knowledge."""


def _echo(text: str) -> None:
    """Descriptions come from users' files, so they may not steer the terminal."""
    click.echo("".join(letter if letter.isprintable() else "?" for letter in text))


def _report_coverage(name: str, found: VectorTable) -> None:
    from gissa_tools.hotorcold.coverage import shortfall

    ways = ", ".join(f"{count:,} {way}" for way, count in found.provenance.coverage.items())
    _echo(f"Coverage: {found.known.sum():,} of {len(found.words):,} words ({ways})")
    if missing := [word for word, known in zip(found.words, found.known, strict=True) if not known]:
        _echo(f"No vector, so never a target: {', '.join(missing[:8])}{', ...' if len(missing) > 8 else ''}")
    if reason := shortfall(found):
        _echo(f"Use it as --knowledge {name}, but not as a friend: it {reason}.")
    else:
        _echo(f"Use it as --friend {name} or --knowledge {name}")


def _check_free(name: str, force: bool, inputs: list[Path | None]) -> None:
    path = store.place(name)
    if path.exists() and not force:
        raise UserError(f"other vectors are already named {name}; choose another --name, or pass --force.")
    OutputWriter(force=True, inputs=inputs).check(path)


def _holds(path: Path, found: VectorTable) -> bool:
    """Whether the file is an import of the same words with the same vectors."""
    from gissa_tools.vectors import table

    with suppress(UserError, FileNotFoundError):
        earlier = table.load(path)
        if earlier.provenance.coverage and sorted(earlier.words) == sorted(found.words):
            return earlier.select(found.words).vectors.tobytes() == found.vectors.tobytes()
    return False


@command.command("import")
@click.argument("source")
@click.option("--name", help="What to call the vectors.  [default: after SOURCE]")
@_vocabulary
@click.option("--licence", help="The vectors' licence, to record with them.")
@_force
def import_(source: str, name: str | None, vocabulary: Path | None, licence: str | None, force: bool) -> None:
    """Keep a vocabulary's rows of SOURCE under a name.

    SOURCE is a file of fastText, floret, word2vec or GloVe (each may be compressed), a .npy with a
    row for each word of the vocabulary, the folder of a spaCy or sentence-transformers model,
    hf:OWNER/MODEL, or a published name such as cc.sv.300, wiki.sv or sv_core_news_md.
    """
    from msgspec.structs import replace as changed

    from gissa_tools.hotorcold import named
    from gissa_tools.vectors import sources, table

    if name is None:
        base = Path(source.removeprefix(sources.HUB_PREFIX)).resolve().name
        name = re.sub(r"[^\w.+-]+", "-", re.sub(r"(?i)(\.(vec|bin|txt|np[yz]|gz|bz2|xz|zip))+$", "", base))
        if store.is_published(name):
            name = re.sub(r"[._]", "-", name)
    path = store.place(name)
    found = named.resolve(source, vocabularies.read(vocabulary))
    if licence:
        credited = tuple(table.DataSource(id, licence) for id in found.sources)
        found = replace(found, provenance=changed(found.provenance, sources=credited))
    unchanged = _holds(path, found)
    if not unchanged:
        _check_free(name, force, [vocabulary, *sources.local_paths([source])])
    if licence or not unchanged:
        table.save(found, path)
    _echo(f"Imported {name}: {found.provenance.description}, {found.vectors.shape[1]} dimensions")
    _echo(f"Vocabulary: {vocabulary or 'the stand-in; name another with --vocabulary'}")
    _report_coverage(name, found)


@command.command()
@click.argument("texts", nargs=-1, required=True, type=_PATH)
@click.option("--name", required=True, help="What to call the vectors.")
@_vocabulary
@click.option("--dimensions", type=click.IntRange(2, 1024), default=100, show_default=True)
@click.option("--epochs", type=click.IntRange(1), default=5, show_default=True)
@click.option("--min-count", type=click.IntRange(1), default=3, show_default=True, help="Skip rarer words.")
@click.option("--jobs", type=click.IntRange(1), help="Threads; 1 is reproducible.  [default: all cores]")
@_force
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
    path = store.place(name)
    _check_free(name, force, [vocabulary, *texts])
    words = vocabularies.read(vocabulary)

    from gissa_tools.vectors import sources, table, training

    trained = training.train(texts, dimensions, epochs, min_count, jobs)
    _check_free(name, force, [vocabulary, *texts])  # another run may have taken it meanwhile
    table.save(trained, path)
    _echo(f"Trained {name}: {trained.provenance.description}, {dimensions} dimensions")
    try:
        _report_coverage(name, sources.resolve(str(path), words))
    except UserError:
        _echo("Coverage: none of the vocabulary's words. Use these vectors with another --vocabulary.")


@command.command("list")
def list_() -> None:
    """Show the vectors that --friend and --knowledge know by name."""
    from gissa_tools.vectors import table

    lines = [("Name", "Words", "Dimensions", "Sources", "From")]
    for name, path in [*TABLES.items(), *((name, store.folder() / f"{name}.npz") for name in store.names())]:
        try:
            found = table.load(path)
        except UserError as error:
            lines.append((name, "", "", "", str(error)))
            continue
        credits = ", ".join(f"{source.id} ({source.licence})" for source in found.provenance.sources)
        size = f"{found.known.sum():,}", str(found.vectors.shape[1])
        lines.append((name, *size, credits, found.provenance.description))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        _echo("  ".join(map(str.ljust, line, widths)).rstrip())
    _echo("")
    _echo(
        "Downloaded when first named: cc.sv.300, wiki.sv, sv_core_news_md, and the same in other languages."
    )
    _echo(f"Your own are kept in {store.folder()}")


@command.command()
@click.argument("word")
@click.option(
    "--vectors", "--friend", "name", default=DEFAULT_FRIEND, show_default=True, help="A name or a file."
)
@_vocabulary
@click.option("-n", "--count", type=click.IntRange(1), default=10, show_default=True)
def neighbours(word: str, name: str, vocabulary: Path | None, count: int) -> None:
    """Show the vocabulary's words nearest to WORD, with their cosines."""
    from difflib import get_close_matches

    from gissa_problems.hotorcold.output_validators.friend import rules
    from gissa_tools.hotorcold import named
    from gissa_tools.vectors import table

    stored = store.find(name)
    if vocabulary is None and stored and table.provenance(stored).coverage:
        found = table.load(stored)  # for the vocabulary that it was imported with
    else:
        found = named.resolve(name, vocabularies.read(vocabulary))
    word = unicodedata.normalize("NFC", word)
    spelling = next(filter(found.words.__contains__, (word, word.lower())), None)
    if spelling is None:
        close = ", ".join(get_close_matches(word.lower(), found.words))
        raise UserError(f"{word!r} is not in the vocabulary" + (f"; these are: {close}." if close else "."))
    row = found.words.index(spelling)
    others = found.known
    if not others[row]:
        raise UserError(f"{name} has no vector for {word!r}.")
    others[row] = False
    (cosines,) = rules.similarities(found.vectors, [row])
    ranking = (-cosines).argsort(kind="stable")
    for near in ranking[others[ranking]][:count]:
        _echo(f"{cosines[near]:6.3f}  {found.words[near]}")
