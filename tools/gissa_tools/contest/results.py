"""The folder of results: a page for the class, and spreadsheets for the coach alone."""

import csv
import hashlib
import io
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gissa.errors import UserError, describe_os_error
from gissa.files import OutputWriter, file_digest, write_with_receipt
from gissa.render.terminal import printable
from gissa_tools.contest.history import History

PAGE_FILE = "leaderboard.html"
GRADEBOOK_FILE = "gradebook.csv"
ATTEMPTS_FILE = "attempts.csv"

SpreadsheetCell = str | float | None
_DECIMALS = 6
_READABLE_BY_ALL = 0o644
_PUBLISHED = "published"  # The name under which the history knows where the page was published.
# A spreadsheet could see a formula begin at the start of a cell or after any separator, since one that splits
# on another separator than ours ignores our quotes.
_FORMULA_START = re.compile(r"""(^|[,;])(?=[ "]*[=+\-@＝＋－＠])""")
_FORMULA_SIGN = re.compile(r"[=+\-@＝＋－＠]")


def _safe_cell(value: SpreadsheetCell) -> SpreadsheetCell:
    if isinstance(value, str):
        text = value if value.isprintable() else printable(value)
        return _FORMULA_START.sub(r"\1'", text) if _FORMULA_SIGN.search(text) else text
    return None if value is None else round(value, _DECIMALS)


def as_spreadsheet(header: Sequence[str], rows: Iterable[Iterable[SpreadsheetCell]]) -> bytes:
    """Return a CSV in which no text is a formula. It has a byte order mark, by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_safe_cell, header))
    writer.writerows(map(_safe_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


class ResultsFolder:
    def __init__(
        self,
        folder: Path,
        history: History,
        writer: OutputWriter,
        publish: Path | None,
        owns_page: bool = False,
    ) -> None:
        """`publish` gets a copy of the page. With `owns_page`, nobody else has a right to that name there."""
        self._folder = folder
        self._history = history
        self.writer = writer
        self._publish_folder = publish and publish.resolve()
        self._last_complaint = ""
        # Whoever can read the copy can perhaps edit it, so it is known by its place and not by its content.
        self._place = hashlib.sha256(os.fsencode(os.path.relpath(publish or folder, folder))).digest()
        if not publish:
            return
        if folder.resolve().is_relative_to(publish.resolve()):
            raise UserError(f"{publish} holds your own records; give --publish another folder.")
        publish.mkdir(parents=True, exist_ok=True)
        is_ours = owns_page or history.has_written(_PUBLISHED, self._place)
        if not is_ours and os.path.lexists(publish / PAGE_FILE):
            writer.check(publish / PAGE_FILE)

    def check(self, names: Iterable[str]) -> None:
        """Refuse to go on if the coach has edited one of these files."""
        for name in names:
            path = self._folder / name
            is_plain_file = path.is_file() and not path.is_symlink()
            if not (is_plain_file and self._history.has_written(name, file_digest(path))):
                self.writer.check(path)

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write the files in order, so that an edited gradebook does not hold up the page before it."""
        digests = [(name, hashlib.sha256(content).digest()) for name, content in files.items()]
        self._history.will_write([*digests, (_PUBLISHED, self._place)] if self._publish_folder else digests)
        for name, content in files.items():
            if name == PAGE_FILE and self._publish_folder:
                self._try_to_publish(self._publish_folder, content)
            self.check([name])
            write_with_receipt(self._folder / name, content, private=name != PAGE_FILE)

    def _try_to_publish(self, folder: Path, page: bytes) -> None:
        """The class may be able to write in that folder, so a failure there must not stop the rest."""
        complaint = ""
        try:
            _publish(folder, page)
        except OSError as error:
            complaint = f"gissa: the page was not published: {describe_os_error(error)}."
        if complaint and not self._last_complaint:
            print(printable(complaint), file=sys.stderr)
        self._last_complaint = complaint


def _publish(folder: Path, page: bytes) -> None:
    """Replace a link and move a folder aside, since anyone may have put one in the page's place."""
    path = folder / PAGE_FILE
    if path.is_dir() and not path.is_symlink():
        path.rename(folder / f"{PAGE_FILE}-{os.urandom(4).hex()}")
    descriptor, temporary = tempfile.mkstemp(dir=folder, prefix=".")
    try:
        with open(descriptor, "wb") as file:
            file.write(page)
            os.fchmod(descriptor, _READABLE_BY_ALL)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
