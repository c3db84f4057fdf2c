"""Finding a table's header and separator. Titles and Excel's `sep=` line may lie above it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from gissa.errors import UserError
from gissa.predictions.tables.cells import is_number, quote
from gissa.predictions.tables.document import Document

MAX_COLUMNS = 2000
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_WITHIN_LINES, _WITHIN_TITLES, _OPENING_CHARACTERS = 50, 3, 1000
_COMMENT = "# "  # `numpy.savetxt` puts this before its header
_LINE = re.compile(r"[^\n]*\n")
_ID_HEADING = re.compile(r"(?i:.*[ _])?(?i:id)|.*[a-z](Id|ID)")
_INDEX_HEADING = re.compile(r"(unnamed: [0-9.]+)?")

Recogniser = Callable[[list[str]], bool]  # whether these names are those of the wanted header


class CsvHeader(NamedTuple):
    headings: list[str]  # as written
    separator: str  # empty in a table of one column
    line: int
    end: int  # where in the text the rows begin
    titled: bool  # whether anything stands above it

    @property
    def names(self) -> list[str]:
        return [name_of(heading) for heading in self.headings]


def uncommented(heading: str) -> str:
    return heading.strip().removeprefix(_COMMENT)


def name_of(heading: str) -> str:
    """A heading as it is compared."""
    return uncommented(heading).casefold()


def is_index(name: str) -> bool:
    """Whether this is how pandas or R heads its row numbers."""
    return bool(_INDEX_HEADING.fullmatch(name))


def is_id(heading: str) -> bool:
    """Such as `id`, `row_id` or `PassengerId`."""
    return bool(_ID_HEADING.fullmatch(heading))


def lines_from(text: str, start: int) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text, start))


def _readings(text: str) -> Iterator[CsvHeader]:
    """Each of the first lines as a header, in each way that it can be split."""
    end, titled = 0, False
    for number, line in enumerate(islice(lines_from(text, 0), _WITHIN_LINES), 1):
        end += len(line)
        line = line[: csv.field_size_limit()].rstrip("\n")
        if not line.strip("".join(SEPARATORS)):
            continue
        if not line.startswith(("sep=", "```")):
            for separator in [*(separator for separator in SEPARATORS if separator in line), ""]:
                written = uncommented(line) if separator == " " else line
                row = next(csv.reader([written], delimiter=separator or "\0", skipinitialspace=True))
                cells = [cell.strip() for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield CsvHeader(cells, separator, number, end, titled)
        titled = True


def _by_shape(readings: list[CsvHeader]) -> CsvHeader | None:
    """With no names to go by: the first line of words that is as wide as most lines are."""
    plain = [reading for reading in readings if reading.separator not in (" ", "")]
    whole = [reading for reading in readings if not reading.separator]
    shapes = Counter((reading.separator, len(reading.headings)) for reading in plain)
    # A semicolon or a tab is seldom there by chance, but a comma may be a decimal one.
    for separator, width in sorted(shapes, key=lambda shape: (-shapes[shape], shape[0] == ",")):
        fitting = [
            reading
            for reading in plain
            if reading.separator == separator
            and len(reading.headings) >= width
            and not all(map(is_number, filter(None, reading.headings)))
        ]
        if fitting and 2 * sum(reading.separator == separator for reading in plain) >= len(whole):
            # A title may hold a separator too.
            named = [reading for reading in fitting[:_WITHIN_TITLES] if is_id(reading.headings[0])]
            return (named or fitting)[0]
    return next((reading for reading in whole if not is_number(reading.headings[0])), None)


def _by_spaces(readings: list[CsvHeader], recognise: Recogniser) -> CsvHeader | None:
    """A title that mentions the columns must not pass for a header with spaces as separators."""
    separators = Counter(reading.separator for reading in readings)
    if 2 * (len(readings) - separators[" "] - separators[""]) >= separators[""]:
        return None
    spaced = [reading for reading in readings if reading.separator == " "]
    widths = Counter(len(reading.headings) for reading in spaced)
    usual = [width for width, count in widths.most_common(1) if count > 1]
    return next((each for each in spaced if len(each.headings) in usual and recognise(each.names)), None)


def begins_with_id(names: list[str]) -> bool:
    """Further along, `id` may well be a cell, such as the code of a language."""
    return next((name for name in names if not is_index(name)), "") == "id"


def find_header(document: Document, recognise: Recogniser = begins_with_id) -> CsvHeader:
    """The first line that is recognised, or else the one that looks like a header."""
    recognised = (
        each for each in _readings(document.text) if each.separator != " " and recognise(each.names)
    )
    header = next(recognised, None)
    if header and header.headings[0].startswith(_COMMENT):
        # A comment that mentions the columns may stand right above the real header.
        below = next(recognised, header)
        header = below if below.line == header.line + 1 else header
    if header is None:
        readings = list(_readings(document.text))
        header = _by_spaces(readings, recognise) or _by_shape(readings)
    if header is None:
        opening = document.text[:_OPENING_CHARACTERS].strip().partition("\n")[0]
        raise UserError(f"{document.name} has no header line; it starts with {quote(opening)}.")
    if len(header.headings) > MAX_COLUMNS:
        raise UserError(f"{document.name} is over the limit of {MAX_COLUMNS:,} columns.")
    return header
