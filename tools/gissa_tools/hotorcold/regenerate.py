"""`gissa regenerate`: derives the bundled files again from their sources, and writes them in place.

We have neither the contest's vocabulary nor its friend, so the package bundles *stand-ins* for them. The
sample game and the accepted submission quote those, and the player's knowledge and the panel are bundled for
the same words.
"""

import random
import re
import textwrap
import zlib
from bisect import bisect_left
from itertools import islice
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from gissa.files import write_bytes
from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE, VOCABULARY
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_solutions.hotorcold.knowledge import ENCODERS_TABLE, INDEPENDENT_TABLE
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.friend import BUNDLED_TABLES, DEFAULT_FRIEND, PANEL_MEMBERS, derive_member
from gissa_tools.hotorcold.knowledge import derive_encoders, derive_independent
from gissa_tools.vectors import sources, table
from gissa_tools.vectors.table import Vectors, VectorTable

SAMPLE = PACKAGE / "data" / "sample" / "1.interaction"
SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"

_COMMON_WORDS = 8_000
_RARE_WORDS = 2_001
_MAX_FREQUENCY_RANK = 40_000
# The sample's player guesses the words at these places by closeness, which draws every kind of reply.
_SAMPLE_GUESS_PLACES = [40, 6000, 900, 2]

_sources_option = click.option(
    "--sources",
    "sources_dir",
    type=click.Path(path_type=Path),
    help="A folder to look in before downloading.",
)


@click.group("regenerate")
def command() -> None:
    """Derive the bundled tables from their sources, and write them in place."""


@command.command()
@_sources_option
def friend(sources_dir: Path | None) -> None:
    """The stand-in vocabulary, the friend's table, the sample game and the accepted submission."""
    words = _derive_vocabulary()
    table.save(sources.read_published_spacy(DEFAULT_FRIEND, words, sources_dir), FRIEND_TABLE)
    click.echo(f"Wrote {FRIEND_TABLE}")
    texts = {
        VOCABULARY: "\n".join(words) + "\n",
        SAMPLE: sample_interaction(table.load(FRIEND_TABLE)),
        SWEEP: sweep_source(words),
    }
    for path, text in texts.items():
        write_bytes(path, text.encode())
        click.echo(f"Wrote {path}")


@command.command()
@_sources_option
def knowledge(sources_dir: Path | None) -> None:
    """The player's knowledge of the stand-in vocabulary."""
    words = vocabulary.read(None)
    for path, derive in (INDEPENDENT_TABLE, derive_independent), (ENCODERS_TABLE, derive_encoders):
        table.save(derive(words, sources_dir), path)
        click.echo(f"Wrote {path}")


@command.command()
@_sources_option
def panel(sources_dir: Path | None) -> None:
    """The panel's friends, for the stand-in vocabulary."""
    words = vocabulary.read(None)
    for name, member in PANEL_MEMBERS.items():
        exact = derive_member(member, words, sources_dir)
        table.save(exact, BUNDLED_TABLES[name], quantise(exact.vectors, member.max_table_bytes))
        click.echo(f"Wrote {BUNDLED_TABLES[name]}")


def _derive_vocabulary() -> list[str]:
    """Return the most frequent words of wordfreq's Swedish list and a fixed draw of rarer ones, sorted."""
    from wordfreq import iter_wordlist

    plain_words = (word for word in iter_wordlist("sv") if re.fullmatch("[a-zåäöé]{2,}", word))
    by_frequency = list(islice(plain_words, _MAX_FREQUENCY_RANK))
    # Unlike `sample` and `shuffle`, `random` gives the same numbers in every version of Python.
    generator = random.Random(0)
    shuffled_rare = sorted(by_frequency[_COMMON_WORDS:], key=lambda _word: generator.random())
    return sorted(by_frequency[:_COMMON_WORDS] + shuffled_rare[:_RARE_WORDS])


def sample_interaction(friend_table: VectorTable) -> str:
    """Return the transcript of the sample case. The friend's lines begin with <, and the player's with >."""
    words = friend_table.words
    rounds, case_number = map(int, SAMPLE.with_suffix(".in").read_bytes().split())
    lines = [f"<{rounds}"]
    for start, target in rules.draw(rules.playable(friend_table.vectors), rounds, case_number):
        (cosines,) = rules.similarities(friend_table.vectors, [target])
        lines.append(f"<{words[start]}")
        previous = best = cosines[start]
        for guess in (-cosines).argsort(kind="stable")[_SAMPLE_GUESS_PLACES]:
            reply = rules.REPLIES[rules.reply(cosines[guess], previous, best)]
            lines += [f">{words[guess]}", f"<{reply}"]
            previous = cosines[guess]
            best = max(best, previous)
        lines += [f">{words[target]}", f"<{rules.FOUND}"]
    return "\n".join(lines) + "\n"


def sweep_source(words: list[str]) -> str:
    """Return the accepted submission, with these words in place of its own."""
    word_list = f'WORDS = """\n{textwrap.fill(" ".join(words), 110)}\n"""'
    return re.sub(r'WORDS = """[^"]*"""', word_list, SWEEP.read_text(encoding="utf-8"))


def quantise(vectors: Vectors, max_bytes: int) -> NDArray[np.int8]:
    """Return whole numbers with nearly the same cosines, rounded as finely as will compress to `max_bytes`.

    The vectors are first rotated onto their singular axes. That changes no cosine, and makes most numbers
    small. An axis whose numbers would overflow a byte is spread over several equal columns.
    """
    exact = vectors.astype(np.float64)
    _eigenvalues, axes = np.linalg.eigh(exact.T @ exact)
    rotated = exact @ axes[:, ::-1]

    def round_at(scale: int) -> NDArray[np.int8]:
        # Dividing n copies of an axis by the square root of n keeps every dot product.
        copies = np.ceil((np.abs(rotated).max(axis=0) * scale / np.iinfo(np.int8).max) ** 2).astype(int)
        columns = np.rint(np.repeat(rotated * scale / np.sqrt(copies.clip(1)), copies, axis=1))
        return np.asfortranarray(columns[:, columns.any(axis=0)], np.int8)

    def compressed_bytes(scale: int) -> int:
        return len(zlib.compress(round_at(scale).tobytes("F")))

    scales = range(20, 500, 2)
    first_too_fine = bisect_left(scales, max_bytes, key=compressed_bytes)
    return round_at(scales[max(first_too_fine - 1, 0)])
