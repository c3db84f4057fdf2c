"""What a cell means, however it is spelled.

Students save the same answer in many ways, such as `3`, `3.0` and ` 03`. Two functions simplify a cell:
`canonical` removes only what can never matter, and `fold` removes everything that usually does not.
`Spellings` uses both to find which of the key's classes, ids or headings a cell means. The key is the
authority: if it spells two answers differently, they are different answers.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from unicodedata import normalize

# A number that may be whole: digits with only zeros as decimals, or a number with a small exponent.
_WHOLE = re.compile(r"\+?(-?[0-9]{1,15})(?:[.,]0*)?|(-?[0-9](?:\.[0-9]+)?e\+?(?:0?[0-9]|1[0-4]))")
# A whole number as Python or `numpy.savetxt` writes a float.
_AS_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,14})\.0*|-?[0-9]\.[0-9]+e\+(?:0[0-9]|1[0-4])")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_SPACED_THOUSANDS = re.compile(r"(?<=[0-9])[ \xa0\u202f](?=[0-9]{3}(?![0-9]))")
_MARKED_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,][0-9]{3})+([.,][0-9]+)?")
# What pandas, R and spreadsheets write where a value is lacking.
_NO_VALUE = re.compile(r"nan|<na>|#?n/a|null|-?inf|#.+[!?]")
_MAX_QUOTED_CHARACTERS = 60
_MAX_TWINS_NAMED = 3
NO_MATCH = -1


def canonical(cell: str) -> str:
    """The spelling that tells a key's answers apart. It is the cell itself, except that `3.0` is `3`."""
    if "." in cell and _AS_FLOAT.fullmatch(cell) and float(cell).is_integer():
        return str(int(float(cell)))
    return cell


def fold(cell: str) -> str:
    """The cell without differences of letter case, spacing, `&` and leading zeros.

    Cells that fold alike may still be different answers. `Spellings` decides what a cell means.
    """
    if cell.isascii() and cell.isdecimal() and cell[0] != "0":  # Folding leaves the usual id alone.
        return cell
    cell = normalize("NFKC", cell).casefold()
    if number := _WHOLE.fullmatch(cell):
        value = float(number[1] or number[2])
        return str(int(value)) if value.is_integer() else cell
    if " " in cell or "&" in cell:
        return " ".join(cell.replace("&", " and ").split())
    return cell


def to_number(cell: str) -> float:
    """Return the cell's number, or NaN if it holds none. A decimal comma is not understood here."""
    cell = _SPACED_THOUSANDS.sub("", cell.replace("−", "-"))
    return float(cell) if _NUMBER.fullmatch(cell) else math.nan


def is_number(cell: str) -> bool:
    """True for a number, which may have a decimal comma in place of the point."""
    return not math.isnan(to_number(cell.replace(",", ".")))


def is_whole(cell: str) -> bool:
    """True for a whole number in any spelling, such as `3.0`."""
    folded = fold(cell)
    return bool(_WHOLE.fullmatch(folded)) and folded.removeprefix("-").isdecimal()


def has_marked_thousands(cell: str) -> bool:
    """True if the cell seems to have a mark between its thousands, as `1,234` does."""
    return bool(_MARKED_THOUSANDS.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """True if the cell is empty, or is what some program writes for a missing value."""
    return not cell or bool(_NO_VALUE.fullmatch(cell.casefold()))


def quote(cell: str) -> str:
    """A cell as a message shows it: shortened, with control characters escaped."""
    return repr(cell if len(cell) <= _MAX_QUOTED_CHARACTERS else cell[:_MAX_QUOTED_CHARACTERS] + "…")


class Spellings:
    """The key's spellings, each with the place of what it names.

    A cell means the spelling that it equals. Any other cell is accepted only if it has exactly one reading:
    `co` is `CO` where the key has only that, and matches nothing where the key has `Co` too.
    """

    def __init__(self, places: Mapping[str, int], loosen: Callable[[str], str] = fold) -> None:
        """`loosen` gives one text for all the spellings that a submission may use for the same thing."""
        self._places = places
        self._loosen = loosen

    @classmethod
    def of(cls, spellings: Iterable[str], loosen: Callable[[str], str] = fold) -> "Spellings":
        """Each spelling has its own place, counted from 0."""
        return cls({spelling: place for place, spelling in enumerate(spellings)}, loosen)

    def _index(self, simplify: Callable[[str], str]) -> dict[str, int]:
        """Map each simplified spelling to its place, or to NO_MATCH if it has several."""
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
        if place == NO_MATCH:  # The cell has several loose readings, but `1.0` is still `1` beside `01`.
            place = self._canonical.get(canonical(cell))
        return NO_MATCH if place is None else place


def near_twins(spellings: Iterable[str], loosen: Callable[[str], object] = fold) -> list[list[str]]:
    """The groups of different answers that are easily taken for one, such as `CO` and `Co`."""
    groups: defaultdict[object, set[str]] = defaultdict(set)
    for spelling in spellings:
        groups[loosen(spelling)].add(canonical(spelling))
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def twin_notes(twins: list[list[str]]) -> list[str]:
    """Return a note that points out near twins, since they may be slips of whoever typed the key."""
    if not twins:
        return []
    named = "; ".join(
        " and ".join(map(quote, group[:_MAX_TWINS_NAMED])) for group in twins[:_MAX_TWINS_NAMED]
    )
    more = f"; and {len(twins) - _MAX_TWINS_NAMED:,} more" if len(twins) > _MAX_TWINS_NAMED else ""
    return [f"These are spelled almost alike, but count as different answers: {named}{more}."]
