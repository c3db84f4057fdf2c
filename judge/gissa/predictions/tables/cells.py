"""What one cell means, however it is spelled."""

import math
import re
from unicodedata import normalize

_WHOLE = re.compile(r"\+?(-?[0-9]{1,15})(?:[.,]0*)?|(-?[0-9](?:\.[0-9]+)?e\+?(?:0?[0-9]|1[0-4]))")
# A whole number as Python or `numpy.savetxt` writes a float.
_AS_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,14})\.0*|-?[0-9]\.[0-9]+e\+(?:0[0-9]|1[0-4])")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_SPACED_THOUSANDS = re.compile(r"(?<=[0-9])[ \xa0\u202f](?=[0-9]{3}(?![0-9]))")
_MARKED_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,][0-9]{3})+([.,][0-9]+)?")
# What pandas, R and spreadsheets write where a value is lacking.
_NO_VALUE = re.compile(r"nan|<na>|#?n/a|null|-?inf|#.+[!?]")
_LONGEST_QUOTE = 60


def canonical(cell: str) -> str:
    """The spelling that tells a key's answers apart. It is the cell itself, except that `3.0` is `3`."""
    if "." in cell and _AS_FLOAT.fullmatch(cell) and float(cell).is_integer():
        return str(int(float(cell)))
    return cell


def fold(cell: str) -> str:
    """The cell without differences of letter case, spacing, `&` and leading zeros.

    Cells that fold alike may still be different answers. `Spellings` decides what a cell means.
    """
    if cell.isascii() and cell.isdecimal() and cell[0] != "0":  # the usual id, which folding leaves alone
        return cell
    cell = normalize("NFKC", cell).casefold()
    if number := _WHOLE.fullmatch(cell):
        value = float(number[1] or number[2])
        return str(int(value)) if value.is_integer() else cell
    return " ".join(cell.replace("&", " and ").split()) if " " in cell or "&" in cell else cell


def to_number(cell: str) -> float:
    """NaN for anything but a number with a decimal point."""
    cell = _SPACED_THOUSANDS.sub("", cell.replace("−", "-"))
    return float(cell) if _NUMBER.fullmatch(cell) else math.nan


def is_number(cell: str) -> bool:
    """With a decimal point or a decimal comma."""
    return not math.isnan(to_number(cell.replace(",", ".")))


def is_whole(cell: str) -> bool:
    """In any spelling, such as `3.0`."""
    return bool(_WHOLE.fullmatch(folded := fold(cell))) and folded.removeprefix("-").isdecimal()


def has_marked_thousands(cell: str) -> bool:
    """Or seems to, as `1,234` does."""
    return bool(_MARKED_THOUSANDS.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return not cell or bool(_NO_VALUE.fullmatch(cell.casefold()))


def quote(cell: str) -> str:
    """A cell as a message shows it: shortened, with control characters escaped."""
    return repr(cell if len(cell) <= _LONGEST_QUOTE else cell[:_LONGEST_QUOTE] + "…")


def listed(cells: list[str], most: int = 10) -> str:
    shown = cells if len(cells) <= most else [*cells[:3], "…", cells[-1]]
    return ", ".join(cell[:_LONGEST_QUOTE] for cell in shown)
