"""Refusing a task whose `data` folder, which students and their programs read, holds a key.

`refuse_exposed_keys`, at the end, is the way in. It catches a setter's slips, and runs whenever the task is
opened. To stay quick on a large data set, it compares every file with the key only by identity and size
(`ReachableFiles`), and looks for the key's answers in just a few (`KeyAnswers`).
"""

import filecmp
import gzip
import math
import os
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from gissa.archives import DAMAGED_ZIP_ERRORS
from gissa.config import read_yaml
from gissa.errors import UserError
from gissa.files import KIB
from gissa.predictions.cells import to_number
from gissa.predictions.documents import MAX_TABLE_BYTES, find_header, open_document
from gissa.predictions.key import IGNORED, PRIVATE, PUBLIC, Key
from gissa.predictions.settings import TASK_FILE, SettingsLocation, TaskSettings
from gissa.predictions.tables import CsvColumn, CsvTable, read_table

_MAX_OPENED = 100  # This limits the files of the folder, and the members of each zip.
_HEAD_BYTES = 32 * KIB
_HASHED_BYTES = 8 * KIB  # Only files that agree in this many first bytes are compared in full.
# A table that is larger than the key may agree with it by chance, unless this many rows have a rarer answer.
_MIN_EVIDENCE_ROWS = 10
# Files with these names are meant to be handed out, although they may look like another task's key.
_HANDED_OUT = re.compile(r"train.*|sample.*|test(\..*)?", re.IGNORECASE)
_UNREADABLE = (UserError, OSError, *DAMAGED_ZIP_ERRORS)

Opener = Callable[[], IO[bytes] | gzip.GzipFile]


class DataFile(NamedTuple):
    path: str
    # For a link, these two are of the file that it leads to.
    size: int
    inode: int


class ReachableFiles:
    """All files that can be reached from a folder, through links too."""

    def __init__(self, root: Path) -> None:
        self.by_size: defaultdict[int, list[DataFile]] = defaultdict(list)
        self.by_folder_and_ending: defaultdict[tuple[str, str], list[DataFile]] = defaultdict(list)
        self.possible_task_folders: set[str] = set()  # These hold a task.yaml, or a link's target.
        self._by_size_and_start: dict[int, dict[int | None, list[str]]] = {}  # It is filled when needed.
        waiting = [str(root)]
        seen = set()
        while waiting:
            folder = waiting.pop()
            if (real := os.path.realpath(folder)) in seen:
                continue
            seen.add(real)
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    with suppress(OSError):  # A link may lead to itself.
                        if entry.is_dir():
                            waiting.append(entry.path)
                        elif entry.is_file():
                            self._add(folder, entry)

    def _add(self, folder: str, entry: os.DirEntry[str]) -> None:
        status = entry.stat()
        file = DataFile(entry.path, status.st_size, status.st_ino)
        self.by_size[file.size].append(file)
        self.by_folder_and_ending[folder, entry.name.rpartition(".")[2]].append(file)
        if entry.name == TASK_FILE:
            self.possible_task_folders.add(folder)
        elif entry.is_symlink():
            self.possible_task_folders.add(os.path.dirname(os.path.join(folder, os.readlink(entry.path))))

    def links_to(self, file: Path) -> list[str]:
        """The paths that are this very file: itself, and its symbolic and hard links."""
        status = file.stat()
        alike = self.by_size.get(status.st_size, [])
        # Thousands of files may have one size, so the disk is asked only about those with the same inode.
        return [other.path for other in alike if other.inode == status.st_ino and file.samefile(other.path)]

    def copies_of(self, file: Path) -> list[str]:
        size = file.stat().st_size
        # A key may have many files of this size, so the start of each data file is read once for them all.
        if size not in self._by_size_and_start:
            by_start = self._by_size_and_start[size] = {}
            for other in self.by_size.get(size, []):
                by_start.setdefault(_hash_of_start(other.path), []).append(other.path)
        alike = self._by_size_and_start[size].get(_hash_of_start(file), [])
        return [path for path in alike if _is_same_content(path, file)]

    def unusual_files(self, key_size: int) -> list[DataFile]:
        """The files to look into. A stray key has few of its kind beside it, or a size near the key's."""
        chosen: list[DataFile] = []
        for files in sorted(self.by_folder_and_ending.values(), key=len):
            if len(chosen) < _MAX_OPENED:
                chosen += sorted(files, key=lambda file: abs(file.size - key_size))
        return chosen[:_MAX_OPENED]


def _hash_of_start(path: str | Path) -> int | None:
    try:
        return hash(_read(partial(_open_plain, path), _HASHED_BYTES))
    except OSError:
        return None


def _is_same_content(first: str, second: Path) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False  # A file that we cannot read is closed to programs too.


def _open_plain(path: str | Path) -> IO[bytes]:
    return open(path, "rb")


def _unpacked_contents(file: DataFile) -> Iterator[tuple[str, Opener]]:
    """The name of a file and how to open it unpacked, or the same for the likeliest members of a zip."""
    if file.path.lower().endswith(".gz"):
        yield file.path, partial(gzip.GzipFile, file.path)
    elif not file.path.lower().endswith(".zip"):
        yield file.path, partial(_open_plain, file.path)
    elif file.size <= MAX_TABLE_BYTES:
        with suppress(*_UNREADABLE), zipfile.ZipFile(file.path) as archive:
            names = archive.namelist()
            endings = Counter(name.rpartition(".")[2] for name in names)
            for name in sorted(names, key=lambda name: endings[name.rpartition(".")[2]])[:_MAX_OPENED]:
                yield f"{file.path}/{name}", partial(archive.open, name)


def _read(opener: Opener, max_bytes: int) -> bytes:
    with opener() as stream:
        return stream.read(max_bytes)


def _parse_table(content: bytes, max_bytes: int) -> CsvTable:
    """The table in these bytes. If the reading stopped at `max_bytes`, the last line is left out."""
    if len(content) == max_bytes:
        end_of_line = b"\n\0" if content.startswith(b"\xff\xfe") else b"\n"  # The first is UTF-16's.
        content = content[: content.rfind(end_of_line) + len(end_of_line)]
    document = open_document("", content)
    return CsvTable(document, find_header(document))


def _comparable(cell: str) -> str:
    """An answer in a form that survives being saved again, with a decimal comma or as `3.0`."""
    number = to_number(cell.replace(",", "."))
    return cell if math.isnan(number) else f"{number:.9g}"


def _answers_by_id(
    ids: Sequence[CsvColumn], answers: Sequence[CsvColumn]
) -> Iterable[tuple[object, tuple[str, ...]]]:
    """Each row's id, or else its place, and its answers."""
    names: Iterable[object] = zip(*ids, strict=True) if ids else range(len(answers[0]))
    return zip(names, zip(*answers, strict=True), strict=True)


class KeyAnswers:
    """Recognises the key's answers in another table, whatever its separator and order of rows or columns."""

    def __init__(self, key: Key, settings: TaskSettings) -> None:
        self._key = key
        self._ids = key.id_columns
        named = [column for column in map(key.table.find, settings.answer_headings()) if column]
        self._answers = named or key.guess_answer_columns()

    def _rows_of(self, table: CsvTable) -> dict[object, tuple[str, ...]]:
        """The table's answers by id. Raise a UserError if it lacks one of the key's columns."""
        ids = [table.column(column.heading) for column in self._ids]
        others = [column for column in table.columns if column not in ids and not column.is_index]
        if ids and len(others) == len(self._answers) == 1:  # A sole answer may have any heading.
            return dict(_answers_by_id(ids, others))
        return dict(_answers_by_id(ids, [table.column(column.heading) for column in self._answers]))

    def _agreeing_answers(self, table: CsvTable) -> list[tuple[str, ...]]:
        """The answers of the rows that the table shares with the key, or none if one of them differs."""
        other_answers = self._rows_of(table)
        agreeing = []
        for name, answers in _answers_by_id(self._ids, self._answers):
            other = other_answers.get(name)
            if other is None:
                continue
            if other != answers and list(map(_comparable, other)) != list(map(_comparable, answers)):
                return []
            agreeing.append(answers)
        return agreeing

    def are_in(self, name: str, head: CsvTable, opener: Opener) -> bool:
        """True if the file holds all the answers. It is read through only if its `head` agrees with them."""
        headed = [column for column in head.columns if not column.is_index]
        unknown = [column for column in head.columns if not self._key.table.find(column.heading)]
        has_features = len(headed) > len(self._key.table.columns) or len(unknown) > 1
        # The ids of training data often start again from 0 or 1, so they name other rows than the key's.
        if (has_features and name.lower().startswith("train")) or not self._agreeing_answers(head):
            return False
        table = _parse_table(_read(opener, MAX_TABLE_BYTES), MAX_TABLE_BYTES)
        agreeing = self._agreeing_answers(table)
        if len(agreeing) < len(self._key.rows):
            return False
        # A constant sample submission is right on the commonest answer, so only the other rows are evidence.
        evidence = len(agreeing) - max(Counter(agreeing).values())
        is_larger = has_features or len(table) > len(self._key.table)
        return evidence >= (_MIN_EVIDENCE_ROWS if is_larger else 1)


def _has_splits(table: CsvTable) -> bool:
    """True if the table has ids, answers and a Usage column, as only a key has."""
    usage = table.find("usage")
    if not usage or len(table.columns) < 3:
        return False
    return {cell.lower() for cell in usage} <= {PUBLIC, PRIVATE, IGNORED}


def _keys_of_other_tasks(own_folder: Path, data: ReachableFiles) -> Iterator[Path]:
    """The keys of the tasks that lie beside this one, in its data, or where the data's links lead."""
    folders = [Path(folder) for folder in data.possible_task_folders]
    with suppress(OSError):
        folders += own_folder.resolve().parent.iterdir()
    for folder in folders:
        with suppress(*_UNREADABLE):
            if (folder / TASK_FILE).is_file() and not folder.samefile(own_folder):
                key = folder / str(read_yaml(folder / TASK_FILE, as_text=True).get("key", ""))
                if key.is_file():
                    yield key


def _exact_copies(key_path: Path, data: ReachableFiles) -> Iterator[tuple[str, str]]:
    """Yield the path of each link to the key or copy of it, and what it is."""
    files = [key_path]
    if key_path.is_dir():
        files = [path for path in key_path.rglob("*") if path.is_file() and not path.is_symlink()]
    for file in files:
        for path in data.links_to(file):
            yield path, "is the key, or a link to it"
    # A key that is a folder may hold some of the inputs too, so only a copy of all its files counts.
    if files and all(data.copies_of(file) for file in files):
        yield data.copies_of(files[0])[0], "is a copy of the key"


def _copies_in_other_forms(
    key_path: Path, answers: KeyAnswers | None, data: ReachableFiles
) -> Iterator[tuple[str, str]]:
    """Yield each file that is the key packed or saved again, or that looks like another task's key."""
    key_size = key_path.stat().st_size
    open_key = partial(_open_plain, key_path)
    key_head = _read(open_key, _HEAD_BYTES) if key_path.is_file() else None
    for file in data.unusual_files(key_size):
        for path, opener in _unpacked_contents(file):
            with suppress(*_UNREADABLE):  # Most files are not tables, or not tables with the key's columns.
                start = _read(opener, _HEAD_BYTES)
                name = os.path.basename(path)
                if start == key_head and _read(opener, key_size + 1) == _read(open_key, key_size):
                    yield path, "is a copy of the key"
                head = _parse_table(start, _HEAD_BYTES)
                with suppress(UserError):
                    if answers and answers.are_in(name, head, opener):
                        yield path, "holds the key's answers"
                if _has_splits(head) and not _HANDED_OUT.fullmatch(name):
                    yield path, "is a task's key, to judge by its Usage column"


def _find_exposed(
    key_path: Path, answers: KeyAnswers | None, folder: Path, data: ReachableFiles
) -> Iterator[tuple[str, str]]:
    """The path of each file that gives a key away, and what it is."""
    yield from _exact_copies(key_path, data)
    for other_key in _keys_of_other_tasks(folder, data):
        for path in data.copies_of(other_key):
            if not _HANDED_OUT.fullmatch(os.path.basename(path)):
                yield path, f"is another task's key, {other_key}"
    yield from _copies_in_other_forms(key_path, answers, data)


def refuse_exposed_keys(
    settings: TaskSettings, location: SettingsLocation, key: Key | None, setting: str = "data"
) -> None:
    """Raise a UserError if the folder in `setting` holds a key. `key` is None if the scorer reads that."""
    assert location.file and settings.key
    key_path = location.path("key", settings.key)
    answers = None
    with suppress(UserError):  # A scorer's key need not be a table of ids and answers.
        if key is None and key_path.suffix.lower() in (".csv", ".tsv"):
            key = Key(read_table(key_path), settings.id, [], location)
        answers = KeyAnswers(key, settings) if key else None
    data = ReachableFiles(location.path(setting, getattr(settings, setting)))
    for path, what in _find_exposed(key_path, answers, location.file.parent, data):
        raise location.error(
            setting, f"{path} {what}; move it out of the data, which students and programs read"
        )
