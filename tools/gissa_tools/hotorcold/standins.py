"""Derives what the package bundles in place of the contest's secrets: the vocabulary and the friend's table."""

import random
import re
from itertools import islice

COMMON = 8_000
RARE = 2_001
LAST_RANK = 40_000


def derive_vocabulary() -> list[str]:
    """The most frequent words of wordfreq's Swedish list, and a fixed draw of rarer ones; sorted."""
    from wordfreq import iter_wordlist

    ranked = list(islice(filter(re.compile("[a-zåäöé]{2,}").fullmatch, iter_wordlist("sv")), LAST_RANK))
    uniform = random.Random(0).random  # unlike sample(), the same in every Python version
    return sorted(ranked[:COMMON] + sorted(ranked[COMMON:], key=lambda _: uniform())[:RARE])
