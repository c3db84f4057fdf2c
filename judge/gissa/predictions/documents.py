"""The first two steps of reading a table: from a file's bytes to its text, and finding the header in that.

`open_document` unpacks and decodes a file, and refuses early what is too large or is in another format.
`find_header` finds the header line and the separator, although titles or Excel's `sep=` line may lie above.
`tables.py` then reads the rows. A "heading" is a cell of the header as it is written, and a "name" is that
heading in the form in which we compare it.
"""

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

MAX_TABLE_BYTES = 128 * MIB
MAX_LINE_BYTES = MIB
_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"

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
    """The text of a file that should hold a table."""

    name: str  # What messages call the file.
    text: str  # Every line ends in "\n".
    format_warnings: list[str]  # What a strict reader would refuse, each as a clause.


def _is_one_long_line(piece: bytes) -> bool:
    return len(piece) == MAX_LINE_BYTES and b"\n" not in piece and b"\r" not in piece


def read_enough(stream: io.BufferedIOBase, max_bytes: int) -> bytes:
    """Read all of the stream, or just enough of it for `open_document` to refuse."""
    content = io.BytesIO()
    while content.tell() <= max_bytes and (piece := stream.read(MAX_LINE_BYTES)):
        content.write(piece)
        if _is_one_long_line(piece):
            break
    return content.getvalue()


def _unpack(name: str, content: bytes, max_bytes: int) -> bytes:
    import gzip
    import zipfile

    from gissa.archives import DAMAGED_ZIP_ERRORS, can_read_in_pieces, list_members

    try:
        if content.startswith(_GZIP):
            return read_enough(gzip.GzipFile(fileobj=io.BytesIO(content)), max_bytes)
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
        return read_enough(io.BufferedReader(archive.open(members[0])), max_bytes)  # type: ignore[type-var]
    except (OSError, *DAMAGED_ZIP_ERRORS):
        raise UserError(f"{name} is a damaged or encrypted archive; pack it again.") from None


def _refuse_other_formats(name: str, content: bytes) -> None:
    """Only the first bytes are looked at. Nothing is loaded, since loading a pickle runs its code."""
    for pattern, kind, advice in _OTHER_FORMATS:
        if re.match(pattern, content):
            raise UserError(f"{name} is {kind}; {advice}.")


def _check_size(name: str, content: bytes, max_bytes: int) -> None:
    check_size(name, content, max_bytes)
    starts = range(0, len(content), MAX_LINE_BYTES)
    if any(_is_one_long_line(content[start : start + MAX_LINE_BYTES]) for start in starts):
        raise UserError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes, so it is no table.")


def open_document(name: str, content: bytes, max_bytes: int = MAX_TABLE_BYTES) -> Document:
    """Unpack and decode a file, or raise a UserError that says why it cannot be a table."""
    _refuse_other_formats(name, content)
    _check_size(name, content, max_bytes)
    if content.startswith((_GZIP, _ZIP)):
        content = _unpack(name, content, max_bytes)
        _refuse_other_formats(f"{name}, unpacked,", content)
        _check_size(f"{name}, unpacked,", content, max_bytes)
    text, encoding = decode(content, name)
    if "\0" in text:
        raise UserError(f"{name} is not text; save it as CSV in UTF-8.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    format_warnings = [] if encoding == "utf-8" else ["it is not in UTF-8"]
    return Document(name, text if text.endswith("\n") else f"{text}\n", format_warnings)


def read_document(path: Path) -> Document:
    with open_input(path) as file:
        return open_document(str(path), read_enough(file, MAX_TABLE_BYTES))


# Finding the header.

MAX_COLUMNS = 2000
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_MAX_LINES_SEARCHED = 50
_MAX_TITLE_LINES = 3
_OPENING_CHARACTERS = 1000  # An error quotes the first line from among these.
_COMMENT = "# "  # `numpy.savetxt` puts this before its header.
_LINE = re.compile(r"[^\n]*\n")
_ID_HEADING = re.compile(r"(?i:.*[ _])?(?i:id)|.*[a-z](Id|ID)")
_INDEX_HEADING = re.compile(r"(unnamed: [0-9.]+)?")

HeaderTest = Callable[[list[str]], bool]  # This says whether a line with these names is the header.


class CsvHeader(NamedTuple):
    """One line of a document, split into headings by one separator."""

    headings: list[str]  # As they are written.
    separator: str  # This is empty in a table of one column.
    line: int
    end: int  # The position in the text where the rows begin.
    has_title: bool  # True if anything stands above the header.

    @property
    def names(self) -> list[str]:
        return [name_of(heading) for heading in self.headings]

    @property
    def names_without_index(self) -> frozenset[str]:
        return frozenset(name for name in self.names if not is_index(name))


def uncommented(heading: str) -> str:
    return heading.strip().removeprefix(_COMMENT)


def name_of(heading: str) -> str:
    """Return a heading in the form in which it is compared."""
    return uncommented(heading).casefold()


def is_index(name: str) -> bool:
    """True if this is how pandas or R heads its row numbers."""
    return bool(_INDEX_HEADING.fullmatch(name))


def is_id(heading: str) -> bool:
    """True for a heading such as `id`, `row_id` or `PassengerId`."""
    return bool(_ID_HEADING.fullmatch(heading))


def lines_from(text: str, start: int) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text, start))


def _readings(text: str) -> Iterator[CsvHeader]:
    """Yield each of the first lines as a header, once for each way in which it can be split."""
    end = 0
    has_title = False
    for number, line in enumerate(islice(lines_from(text, 0), _MAX_LINES_SEARCHED), 1):
        end += len(line)
        line = line[: csv.field_size_limit()].rstrip("\n")
        if not line.strip("".join(SEPARATORS)):
            continue
        if not line.startswith(("sep=", "```")):
            separators = [separator for separator in SEPARATORS if separator in line]
            for separator in [*separators, ""]:
                written = uncommented(line) if separator == " " else line
                row = next(csv.reader([written], delimiter=separator or "\0", skipinitialspace=True))
                cells = [cell.strip() for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield CsvHeader(cells, separator, number, end, has_title)
        has_title = True


def _header_by_shape(readings: list[CsvHeader]) -> CsvHeader | None:
    """With no names to go by, the header is the first line of words that is as wide as most lines are."""
    separated = [reading for reading in readings if reading.separator not in (" ", "")]
    whole_lines = [reading for reading in readings if not reading.separator]
    shapes = Counter((reading.separator, len(reading.headings)) for reading in separated)
    # The commonest shape is tried first. Commas lose a tie, since they may be decimal commas.
    for separator, width in sorted(shapes, key=lambda shape: (-shapes[shape], shape[0] == ",")):
        lines = [reading for reading in separated if reading.separator == separator]
        fitting = [line for line in lines if len(line.headings) >= width and _has_words(line)]
        if fitting and len(lines) >= len(whole_lines) / 2:
            # A title may hold a separator too, so we prefer a line that begins with an id's heading.
            with_id = [line for line in fitting[:_MAX_TITLE_LINES] if is_id(line.headings[0])]
            return with_id[0] if with_id else fitting[0]
    for line in whole_lines:
        if not is_number(line.headings[0]):
            return line
    return None


def _has_words(reading: CsvHeader) -> bool:
    return any(heading and not is_number(heading) for heading in reading.headings)


def _header_with_spaces(readings: list[CsvHeader], is_header: HeaderTest) -> CsvHeader | None:
    """Spaces separate cells only if most lines have no other separator, and several are equally wide.

    Otherwise a title that mentions the columns would pass for a header.
    """
    separators = Counter(reading.separator for reading in readings)
    line_count = separators[""]  # Every line has one reading without a separator.
    otherwise_separated = len(readings) - separators[" "] - line_count
    if otherwise_separated >= line_count / 2:
        return None
    spaced = [reading for reading in readings if reading.separator == " "]
    widths = Counter(len(reading.headings) for reading in spaced)
    usual_widths = [width for width, times in widths.most_common(1) if times > 1]
    for reading in spaced:
        if len(reading.headings) in usual_widths and is_header(reading.names):
            return reading
    return None


def begins_with_id(names: list[str]) -> bool:
    """Only the first name counts: further along, `id` may be a cell, such as a language's code."""
    return [name for name in names if not is_index(name)][:1] == ["id"]


def find_header(document: Document, is_header: HeaderTest = begins_with_id) -> CsvHeader:
    """Return the first line that passes `is_header`, or else the line that looks most like a header."""
    recognised = (
        reading
        for reading in _readings(document.text)
        if reading.separator != " " and is_header(reading.names)
    )
    header = next(recognised, None)
    if header and header.headings[0].startswith(_COMMENT):
        # A comment that mentions the columns may stand right above the real header.
        below = next(recognised, header)
        header = below if below.line == header.line + 1 else header
    if header is None:
        readings = list(_readings(document.text))
        header = _header_with_spaces(readings, is_header) or _header_by_shape(readings)
    if header is None:
        opening = document.text[:_OPENING_CHARACTERS].strip().partition("\n")[0]
        raise UserError(f"{document.name} has no header line; it starts with {quote(opening)}.")
    if len(header.headings) > MAX_COLUMNS:
        raise UserError(f"{document.name} is over the limit of {MAX_COLUMNS:,} columns.")
    return header
