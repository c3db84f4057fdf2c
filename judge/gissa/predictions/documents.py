"""From bytes to a table's text and header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gissa.errors import UserError
from gissa.files import MIB, check_size, decode, open_input
from gissa.predictions.cells import is_number, quote

MAX_BYTES = 128 * MIB
MAX_LINE_BYTES = MIB
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"

_FROM_PANDAS = 'save it as CSV, with pandas.{}(…).to_csv("table.csv", index=False)'
_FROM_ARRAY = (
    'put it in a pandas frame with the ids, and save that as CSV, with to_csv("table.csv", index=False)'
)
_FROM_MENU = "save it as CSV, with Save As, Export or Download in the File menu"
_REPACK = "unpack it, and use the CSV file itself, or a zip or gzip of it"
# Formats that are mistaken for a table: the bytes that each starts with, its name, and what to do.
_OTHER_FORMATS = (
    (rb"PAR1\x15", "a Parquet file", _FROM_PANDAS.format("read_parquet")),
    (rb"ARROW1\x00|FEA1\x00", "a Feather or Arrow file", _FROM_PANDAS.format("read_feather")),
    (rb"\x89HDF", "an HDF5 file", _FROM_PANDAS.format("read_hdf")),
    (rb"SQLite format 3\x00", "an SQLite database", _FROM_PANDAS.format("read_sql")),
    (rb"\x93NUMPY", "a NumPy array", _FROM_ARRAY),
    (rb"\x80[\x02-\x05]", "a Python pickle", 'save the table as CSV, with to_csv("table.csv", index=False)'),
    (rb"(RDX[23]\n)?X\n\x00\x00", "an R data file", "save it as CSV, with write.csv(…, row.names = FALSE)"),
    (rb"\xd0\xcf\x11\xe0", "an Excel or other Office file", _FROM_MENU),
    (rb"%PDF-", "a PDF document", "save the table itself as CSV"),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", "save the table itself as CSV"),
    (rb"BZh[1-9]1AY&SY", "a bzip2 archive", _REPACK),
    (rb"\xfd7zXZ", "an xz archive", _REPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", _REPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _REPACK),
    (rb"Rar!\x1a", "a RAR archive", _REPACK),
    (rb"(?s).{257}ustar(\x00|  \x00)", "a tar archive", _REPACK),
)
# Formats that are zip files, by the name of a member.
_OTHER_ZIP_FORMATS = (
    (r"xl/workbook\..*", "an Excel workbook", _FROM_MENU),
    (r"\[Content_Types\]\.xml|mimetype|Index/Document\.iwa", "a spreadsheet program's own file", _FROM_MENU),
    (r".*\.npy", "an archive of NumPy arrays", _FROM_ARRAY),
    (r".*/data\.pkl", "a PyTorch file", _FROM_ARRAY),
)


class Document(NamedTuple):
    name: str  # as messages call it
    text: str  # each line ends in "\n"
    quirks: list[str]  # what a strict reader would refuse, each as a clause


def _is_one_long_line(piece: bytes) -> bool:
    return len(piece) == MAX_LINE_BYTES and b"\n" not in piece and b"\r" not in piece


def read_enough(stream: io.BufferedIOBase, limit: int) -> bytes:
    """All of the stream, or just enough of it for `open_document` to refuse."""
    content = io.BytesIO()
    while content.tell() <= limit and (piece := stream.read(MAX_LINE_BYTES)):
        content.write(piece)
        if _is_one_long_line(piece):
            break
    return content.getvalue()


def _unpack(name: str, content: bytes, limit: int) -> bytes:
    import gzip
    import zipfile

    from gissa.archives import DAMAGED_ZIP_ERRORS, can_read_in_pieces, list_members

    try:
        if content.startswith(_GZIP):
            return read_enough(gzip.GzipFile(fileobj=io.BytesIO(content)), limit)
        archive = zipfile.ZipFile(io.BytesIO(content))
        for pattern, kind, advice in _OTHER_ZIP_FORMATS:
            if any(re.fullmatch(pattern, member) for member in archive.namelist()):
                raise UserError(f"{name} is {kind}; {advice}.")
        members = [
            member
            for member in list_members(archive)
            if not PurePosixPath(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise UserError(f"{name} holds {len(members):,} files; pack just the one table.")
        if not can_read_in_pieces(members[0]):
            raise UserError(f"{name} is packed by an unusual method; use plain zip, or gzip.")
        return read_enough(io.BufferedReader(archive.open(members[0])), limit)  # type: ignore[type-var]
    except (OSError, *DAMAGED_ZIP_ERRORS):
        raise UserError(f"{name} is a damaged or encrypted archive; pack it again.") from None


def _refuse_other_formats(name: str, content: bytes) -> None:
    """Only the first bytes are looked at. Nothing is loaded, since loading a pickle runs its code."""
    for pattern, kind, advice in _OTHER_FORMATS:
        if re.match(pattern, content):
            raise UserError(f"{name} is {kind}; {advice}.")


def _check_size(name: str, content: bytes, limit: int) -> None:
    check_size(name, content, limit)
    starts = range(0, len(content), MAX_LINE_BYTES)
    if any(_is_one_long_line(content[start : start + MAX_LINE_BYTES]) for start in starts):
        raise UserError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes, so it is no table.")


def open_document(name: str, content: bytes, limit: int = MAX_BYTES) -> Document:
    _refuse_other_formats(name, content)
    _check_size(name, content, limit)
    if content.startswith((_GZIP, _ZIP)):
        content = _unpack(name, content, limit)
        _refuse_other_formats(f"{name}, unpacked,", content)
        _check_size(f"{name}, unpacked,", content, limit)
    text, encoding = decode(content, name)
    if "\0" in text:
        raise UserError(f"{name} is not text; save it as CSV in UTF-8.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    quirks = [] if encoding == "utf-8" else ["it is not in UTF-8"]
    return Document(name, text if text.endswith("\n") else f"{text}\n", quirks)


def read_document(path: Path) -> Document:
    with open_input(path) as file:
        return open_document(str(path), read_enough(file, MAX_BYTES))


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
