"""Derives what the package bundles in place of the contest's own data, and the files that quote it."""

import random
import re
import textwrap
from itertools import islice
from pathlib import Path

from gissa.files import write_bytes
from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE, VOCABULARY
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.hotorcold.friend import DEFAULT_FRIEND
from gissa_tools.vectors import sources, table

COMMON = 8_000
RARE = 2_001
LAST_RANK = 40_000
SAMPLE = PACKAGE / "data" / "sample" / "1.interaction"
SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"


def derive_vocabulary() -> list[str]:
    """The most frequent words of wordfreq's Swedish list, and a fixed draw of rarer ones; sorted."""
    from wordfreq import iter_wordlist

    ranked = list(islice(filter(re.compile("[a-zåäöé]{2,}").fullmatch, iter_wordlist("sv")), LAST_RANK))
    uniform = random.Random(0).random  # unlike sample(), the same in every Python version
    return sorted(ranked[:COMMON] + sorted(ranked[COMMON:], key=lambda _: uniform())[:RARE])


def sample_interaction(friend: table.VectorTable) -> str:
    """The sample case, played by a lucky contestant who draws every kind of hint."""
    rounds, case = map(int, SAMPLE.with_suffix(".in").read_bytes().split())
    lines = [f"<{rounds}"]
    for start, target in rules.draw(rules.playable(friend.vectors), rounds, case):
        (cosines,) = rules.similarities(friend.vectors, [target])
        lines.append(f"<{friend.words[start]}")
        previous = best = cosines[start]
        for guess in (-cosines).argsort(kind="stable")[[40, 6000, 900, 2]]:
            lines += [
                f">{friend.words[guess]}",
                f"<{rules.REPLIES[rules.reply(cosines[guess], previous, best)]}",
            ]
            previous, best = cosines[guess], max(best, cosines[guess])
        lines += [f">{friend.words[target]}", f"<{rules.FOUND}"]
    return "\n".join(lines) + "\n"


def sweep_source(words: list[str]) -> str:
    """The accepted submission with its word list replaced."""
    listing = f'WORDS = """\n{textwrap.fill(" ".join(words), 110)}\n"""'
    return re.sub(r'WORDS = """[^"]*"""', listing, SWEEP.read_text(encoding="utf-8"))


def regenerate(folder: Path | None) -> list[Path]:
    """Rewrite the derived files in the package, and return their paths."""
    words = derive_vocabulary()
    table.save(sources.read_published_spacy(DEFAULT_FRIEND, words, folder), FRIEND_TABLE)
    texts = {
        VOCABULARY: "\n".join(words) + "\n",
        SAMPLE: sample_interaction(table.load(FRIEND_TABLE)),
        SWEEP: sweep_source(words),
    }
    for path, text in texts.items():
        write_bytes(path, text.encode())
    return [FRIEND_TABLE, *texts]
