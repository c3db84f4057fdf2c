"""Grading a file of any kind, by a scorer's `score_files(key, submission)`."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gissa.errors import UserError
from gissa.files import check_size
from gissa.predictions.faults import as_fault
from gissa.predictions.grader import Grader, Split
from gissa.predictions.key import PRIVATE, PUBLIC, WHOLE
from gissa.predictions.metrics.base import Measure
from gissa.predictions.result import About
from gissa.predictions.subtask import Subtask

_UNPACKED_PER_BYTE = 8  # of the limit, for a zip or an npz


class BareValue(Measure):
    """A bare value, of no known rows."""

    def __init__(self, value: float) -> None:
        self.value, self.rows = value, ()


class FileGrader(Grader):
    def __init__(
        self, key: Path, score_files: Callable[..., Any], subtask: Subtask, output: str, most_bytes: int
    ) -> None:
        self._key, self._score_files, self._output = key.resolve(), score_files, Path(output)
        self.subtasks, self.most_bytes = [subtask], most_bytes

    def _check_size(self, name: str, content: bytes) -> None:
        check_size(name, content, self.most_bytes)
        try:
            unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            return  # what else it is, the scorer will say
        if unpacked > (limit := _UNPACKED_PER_BYTE * self.most_bytes):
            raise UserError(f"{name}, unpacked, is over the limit of {limit:,} bytes.")

    def _measure(self, content: bytes, about: About) -> Iterator[Split]:
        with as_fault():
            self._check_size(about.file, content)
        with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
            path = Path(folder, self._output.stem + Path(about.file).suffix.lower())
            path.write_bytes(content)
            value = self._score_files(str(self._key), str(path))
        if isinstance(value, dict):
            yield PUBLIC, [BareValue(value[PUBLIC])]
            yield PRIVATE, [BareValue(value[PRIVATE])]
        else:
            yield WHOLE, [BareValue(value)]
