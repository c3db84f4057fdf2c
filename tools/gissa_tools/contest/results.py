"""The folder of results: a page for the class, and files for the coach alone."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from gissa.errors import UserError
from gissa.files import OutputWriter, file_digest, write_with_receipt
from gissa_tools.contest.ledger import Ledger

PAGE, GRADEBOOK = "leaderboard.html", "gradebook.csv"
_READABLE_BY_ALL = 0o644


class ResultsFolder:
    def __init__(
        self, folder: Path, ledger: Ledger, writer: OutputWriter, publish: Path | None = None
    ) -> None:
        """`publish` is a folder that receives a copy of the page."""
        self.folder, self._ledger, self.writer = folder, ledger, writer
        self._published = publish and publish.resolve()
        # Whoever can read the copy can perhaps edit it, so it is known by its place and not by its content.
        self._place = hashlib.sha256(os.fsencode(os.path.relpath(publish or folder, folder))).digest()
        if publish and folder.resolve().is_relative_to(publish.resolve()):
            raise UserError(f"{publish} holds your own records; give --publish another folder.")
        if publish and os.path.lexists(publish / PAGE) and not ledger.wrote("published", self._place):
            writer.check(publish / PAGE)

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.folder / name
            if not (path.is_file() and not path.is_symlink() and self._ledger.wrote(name, file_digest(path))):
                self.writer.check(path)

    def write(self, files: Mapping[str, bytes]) -> None:
        """In order, so that an edited gradebook does not hold up the page before it."""
        self._ledger.will_write({name: hashlib.sha256(data).digest() for name, data in files.items()})
        for name, data in files.items():
            if name == PAGE and self._published:
                self._publish(self._published, data)
            self.check([name])
            write_with_receipt(self.folder / name, data, private=name != PAGE)

    def _publish(self, folder: Path, page: bytes) -> None:
        """Over a link and not through it, since anyone may have put one there."""
        self._ledger.will_write({"published": self._place})
        folder.mkdir(parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=folder, prefix=".")
        try:
            with open(descriptor, "wb") as file:
                file.write(page)
                os.fchmod(descriptor, _READABLE_BY_ALL)
            os.replace(temporary, folder / PAGE)
        finally:
            Path(temporary).unlink(missing_ok=True)
