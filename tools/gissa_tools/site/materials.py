"""What the site hands out of a problem: its statement, and its handout as a zip file."""

import threading
import zipfile
from functools import cached_property
from pathlib import Path

from gissa.files import MIB, atomic_path
from gissa.problem import Statement
from gissa_tools.contest.judging import OpenProblem

_FOLDER = ".handouts"  # Within the folder of results.
_MAX_BYTES_COMPRESSED = 100 * MIB  # Compressing more would keep the first student waiting.
_FASTEST_COMPRESSION = 1


class Materials:
    """An edited problem is opened again, and then gets new materials."""

    def __init__(self, opened: OpenProblem, results: Path) -> None:
        self._problem = opened.problem
        self._key = opened.key
        self._zip_path = results.resolve() / _FOLDER / f"{opened.key}.zip"
        self._zipping = threading.Lock()
        self._is_zipped = False

    @cached_property
    def statement(self) -> Statement:
        return self._problem.statement()

    @cached_property
    def _handout(self) -> dict[str, Path | bytes]:
        return self._problem.handout_files()

    @cached_property
    def handout_bytes(self) -> int | None:
        """The size of the handout's files, or None if there is no handout."""
        sizes = [
            len(file) if isinstance(file, bytes) else file.stat().st_size for file in self._handout.values()
        ]
        return sum(sizes) if sizes else None

    def check(self) -> None:
        """Raise now, while the coach is looking, if something cannot be handed out."""
        _ = self.statement, self.handout_bytes

    def handout_zip(self) -> Path:
        """The zip file is written when it is first wanted. Being a file, its download can be resumed."""
        with self._zipping:
            if not self._is_zipped or not self._zip_path.exists():
                self._write_zip()
                self._is_zipped = True
        return self._zip_path

    def _write_zip(self) -> None:
        is_small = (self.handout_bytes or 0) <= _MAX_BYTES_COMPRESSED
        method = zipfile.ZIP_DEFLATED if is_small else zipfile.ZIP_STORED
        for unfinished in self._zip_path.parent.glob(f".*.{self._zip_path.name}"):
            unfinished.unlink(missing_ok=True)
        with (
            atomic_path(self._zip_path) as draft,
            zipfile.ZipFile(
                draft, "w", method, compresslevel=_FASTEST_COMPRESSION, strict_timestamps=False
            ) as archive,
        ):
            for name, file in self._handout.items():
                if isinstance(file, bytes):
                    archive.writestr(f"{self._key}/{name}", file)
                else:
                    archive.write(file, f"{self._key}/{name}")
