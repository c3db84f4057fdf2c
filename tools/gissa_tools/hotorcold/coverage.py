"""Whether a friend knows enough of the vocabulary for a score against him to mean something.

He only thinks of words that he has a vector for, so a program that lists those few would score in full.
"""

from gissa_tools.vectors.rows import PREFIX
from gissa_tools.vectors.table import VectorTable

LEAST_KNOWN = 0.5
# Words that begin alike borrow a vector, so a few words can lend theirs to very many.
LEAST_DISTINCT = 0.25


def shortfall(friend: VectorTable) -> str | None:
    """Why these vectors cannot be a friend, if they cannot."""
    words, known = len(friend.words), int(friend.known.sum())
    if known < LEAST_KNOWN * words:
        return f"knows only {known:,} of the {words:,} words, and a friend needs {LEAST_KNOWN:.0%} of them"
    distinct = len({hash(vector.tobytes()) for vector in friend.vectors[friend.known]})
    if distinct < LEAST_DISTINCT * words:
        return (
            f"has only {distinct:,} different vectors for the {words:,} words, and a friend needs them for"
            f" {LEAST_DISTINCT:.0%}"
        )
    return None


def gaps(name: str, friend: VectorTable) -> list[str]:
    """What to say beside a score."""
    words, known, notes = len(friend.words), int(friend.known.sum()), []
    if known < words:
        notes.append(
            f"The friend ({name}) knows {known:,} of the {words:,} words. The others are never targets,"
            " which makes the game easier."
        )
    if borrowed := friend.provenance.coverage.get(PREFIX):
        notes.append(
            f"For {borrowed:,} of the {words:,} words, the friend ({name}) borrows the vectors of words that"
            " begin alike."
        )
    return notes
