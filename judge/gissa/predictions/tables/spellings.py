"""Finding which of the key's classes, ids or headings a cell means. The key is the authority on spelling."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from gissa.predictions.tables.cells import canonical, fold, quote

NO_MATCH = -1
_MOST_TWINS_NAMED = 3


class Spellings:
    """The key's spellings, each with the place of what it names.

    A cell means the spelling that it equals. Any other cell is accepted only if it has exactly one reading:
    `co` is `CO` where the key has only that, and matches nothing where the key has `Co` too.
    """

    def __init__(self, places: Mapping[str, int], loosen: Callable[[str], str] = fold) -> None:
        """`loosen` gives one text for all the spellings that a submission may use for the same thing."""
        self._places, self._loosen = places, loosen

    @classmethod
    def of(cls, spellings: Iterable[str], loosen: Callable[[str], str] = fold) -> "Spellings":
        """Each spelling has its own place, counted from 0."""
        return cls({spelling: place for place, spelling in enumerate(spellings)}, loosen)

    def _index(self, simplify: Callable[[str], str]) -> dict[str, int]:
        index: dict[str, int] = {}
        for simplified, place in zip(map(simplify, self._places), self._places.values(), strict=True):
            if index.setdefault(simplified, place) != place:
                index[simplified] = NO_MATCH
        return index

    @cached_property
    def _loose(self) -> dict[str, int]:
        return self._index(self._loosen)

    @cached_property
    def _canonical(self) -> dict[str, int]:
        return self._index(canonical)

    def find(self, cell: str) -> int:
        """The place of what the cell means, or NO_MATCH if it has no reading or several."""
        if (place := self._places.get(cell)) is not None:
            return place
        place = self._loose.get(self._loosen(cell))
        if place == NO_MATCH:  # `1.0` is still `1` where the key has `01` too
            place = self._canonical.get(canonical(cell))
        return NO_MATCH if place is None else place


def near_twins(spellings: Iterable[str], loosen: Callable[[str], object] = fold) -> list[list[str]]:
    """The groups of different answers that are easily taken for one, such as `CO` and `Co`."""
    groups: defaultdict[object, set[str]] = defaultdict(set)
    for spelling in spellings:
        groups[loosen(spelling)].add(canonical(spelling))
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def twin_notes(twins: list[list[str]]) -> list[str]:
    """Points out near twins, since they may be slips of whoever typed the key."""
    if not twins:
        return []
    named = "; ".join(
        " and ".join(map(quote, group[:_MOST_TWINS_NAMED])) for group in twins[:_MOST_TWINS_NAMED]
    )
    more = f"; and {len(twins) - _MOST_TWINS_NAMED:,} more" if twins[_MOST_TWINS_NAMED:] else ""
    return [f"These are spelled almost alike, but count as different answers: {named}{more}."]
