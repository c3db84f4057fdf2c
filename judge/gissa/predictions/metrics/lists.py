"""The items of a cell that holds a list, as people type it or as Python, numpy and PyTorch print it."""

import re

_PUNCTUATION = re.compile(r"""[,;|\[\]({'"]""")
# Such as `tensor([1, 2], device='cuda:0')` and `array([1, 2])`.
_PRINTED_ARRAY = re.compile(r"[\w.]+\((\[.*\])(?:,\s*\w+=.*)?\)", re.DOTALL)
# Such as `np.int64(1)`, `np.str_('a')` and `tensor(1, device='cuda:0')`.
_PRINTED_SCALAR = re.compile(r"""\b(?:np\.\w+|tensor)\(('[^']*'|"[^"]*"|[^(),]*)(?:,\s*\w+=[^()]*)?\)""")
_TUPLE_OR_SET = re.compile(r"\([^()]*,[^()]*\)|\{[^{}:]*\}")
# A quote counts only at both ends of an item, so that `o'neill` stays whole.
_ITEM = re.compile(
    r"""\[*(?: '([^']*)' | "([^"]*)" ) \]* (?![^\s,;|])
      | ([^\s,;|]+)""",
    re.VERBOSE,
)
_OTHER_OBJECT = re.compile(
    r"""^\[+[\w.]*[({]                          # a list of pairs or of other objects
      | ^[\w.]*[({][^\s,)}]*[\s,].*[)}]$        # a dictionary or an unknown call
      | \bdtype:                                # a series of pandas""",
    re.VERBOSE | re.DOTALL,
)


def _unwrapped(cell: str) -> str:
    """The cell without the names of types that printing adds."""
    if "(" not in cell and "{" not in cell:
        return cell
    if array := _PRINTED_ARRAY.fullmatch(cell):
        cell = array[1]
    cell = _PRINTED_SCALAR.sub(r"\1", cell)
    return cell[1:-1] if _TUPLE_OR_SET.fullmatch(cell) else cell


def items_of(cell: str) -> list[str]:
    """Spaces, commas, semicolons and bars separate the items, except within quotes."""
    if not _PUNCTUATION.search(cell):
        return cell.split()
    found = _ITEM.findall(_unwrapped(cell))
    return [item for single, double, bare in found if (item := single or double or bare.strip("[]"))]


def is_other_object(cell: str) -> bool:
    """True if the cell is a printed object that `items_of` would misread, such as a list of pairs."""
    return ("(" in cell or "{" in cell or ":" in cell) and bool(_OTHER_OBJECT.search(_unwrapped(cell)))
