"""Finding the cases and the programs in a package's folders.

`scan_test_data` lists the files under data/ as a tree of `ScannedFolder`s, from which the reader of each
format version builds its groups. The functions at the end find programs, such as validators, each of which
is one file or one folder.
"""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct

from gissa.errors import UserError
from gissa.files import display_name
from gissa.submission import list_files, visible_entries
from gissa.views import list_names

MAX_ENTRIES = 200_000  # Files and folders, counting those behind links.
_MAX_DEPTH = 32
_VALID_NAME = re.compile(r"[a-zA-Z0-9_][a-zA-Z0-9_.-]*")  # The 2025-09 format allows only such names.
_SETTINGS_ENDINGS = (".yaml", ".yml", ".files")
# These folders under data/ test the validators, and not the submissions.
_VALIDATOR_TEST_FOLDERS = {
    # The format defines these.
    "invalid_input",
    "invalid_output",
    "valid_output",
    # BAPCtools, another tool for packages, adds these.
    "bad",
    "invalid_inputs",
    "invalid_outputs",
    "valid_outputs",
    "invalid_answer",
    "invalid_answers",
    "testing_tool_test",
}
# The endings in the format's table of languages, whether or not gissa runs the language.
_SOURCE_ENDINGS = """
    .a68 .adb .ads .apl .c .C .c++ .cc .cl .cob .cpp .cr .cs .cxx .d .dart .def .erl .ex .f90 .forth .frt .fs
    .fth .go .hs .java .jl .js .kt .lisp .lua .m .ml .mod .nim .odin .pas .php .pl .pm .py .py2 .py3 .rb .rkt
    .rs .scala .sh .sim .sno .ss .st .swift .ts .vb .zig
"""


class ScannedFolder(Struct, frozen=True):
    """A folder of test data, whose settings have not been read yet."""

    name: str  # The path under data/, which is empty for data/ itself.
    path: Path
    items: tuple["Path | ScannedFolder", ...]  # The .in file of each case, and the subfolders.
    entry_names: frozenset[str]  # The names of everything in the folder.

    def case_name(self, input_file: Path) -> str:
        return display_name(_join(self.name, input_file.stem))

    def walk(self) -> Iterator["ScannedFolder"]:
        """Yield this folder, and then every folder in it, at any depth."""
        yield self
        for item in self.items:
            if isinstance(item, ScannedFolder):
                yield from item.walk()

    def unread_settings(self, group_files: Collection[str], case_endings: Collection[str] = ()) -> list[str]:
        """List the files at any depth that look like settings but are not read, as after a typing mistake.

        A file is read if its name is in `group_files`, or is that of a case with one of `case_endings`.
        """
        unread = []
        for folder in self.walk():
            for name in sorted(folder.entry_names):
                if name in group_files or not name.lower().endswith(_SETTINGS_ENDINGS):
                    continue
                file = Path("data", folder.name, name)
                belongs_to_case = file.suffix in case_endings and f"{file.stem}.in" in folder.entry_names
                if not belongs_to_case:
                    unread.append(file.as_posix())
        return unread


def scan_test_data(data: Path, name: str, notes: list[str], only_valid_names: bool = False) -> ScannedFolder:
    """Scan the folder `name` under `data`, and add to `notes` what had to be left out."""
    check_folder_size(data / name)
    scanner = _TestDataScanner(data, only_valid_names)
    root = scanner.scan(name)
    add_note(notes, "Left out for lack of an .in file", scanner.without_input)
    add_note(notes, "Left out, since the format forbids such a name", scanner.misnamed)
    return root


def add_note(notes: list[str], remark: str, names: list[str]) -> None:
    """If there are any names, add a note with the remark, the first name and a count of the others."""
    if names:
        notes.append(f"{remark}: {list_names(names, at_most=1)}.")


class _TestDataScanner:
    """Scans folders under data/, and collects the names that it leaves out."""

    def __init__(self, data: Path, only_valid_names: bool) -> None:
        self._data = data
        self._only_valid_names = only_valid_names
        self.without_input: list[str] = []
        self.misnamed: list[str] = []

    def scan(self, name: str) -> ScannedFolder:
        entries = self._list_entries(name)
        items: list[Path | ScannedFolder] = []
        for entry in entries:
            entry_name = _join(name, entry.name)
            if entry.is_dir():
                if entry_name not in _VALIDATOR_TEST_FOLDERS and entry.suffix != ".files":
                    items.append(self.scan(entry_name))
            elif entry.suffix == ".in":
                answer = entry.with_suffix(".ans")
                if not answer.is_file():
                    raise UserError(f"{answer} is missing; every case needs one, if only empty.")
            elif entry.suffix == ".ans":
                # Cases are ordered by the names of their .ans files, as in problemtools.
                input_file = entry.with_suffix(".in")
                if input_file.is_file():
                    items.append(input_file)
                else:
                    self.without_input.append(entry_name.removesuffix(".ans"))
            elif not entry.suffix and not entry.exists():
                raise UserError(f"{entry} links to nothing; mend or remove the link.")
        return ScannedFolder(
            name, self._data / name, tuple(items), frozenset(entry.name for entry in entries)
        )

    def _list_entries(self, name: str) -> list[Path]:
        entries = []
        for entry in visible_entries(self._data / name):
            if not self._only_valid_names or _VALID_NAME.fullmatch(entry.name):
                entries.append(entry)
            elif entry.is_dir() or entry.suffix in (".in", ".yaml"):
                self.misnamed.append(_join(name, entry.name))
        return entries


def _join(folder_name: str, name: str) -> str:
    return f"{folder_name}/{name}" if folder_name else name


def check_folder_size(root: Path) -> None:
    """Refuse a folder whose links form a loop, or make it hold too many files to walk through."""
    # Each folder is listed once, however many links lead to it, so that the check itself stays quick.
    counts_by_real_path: dict[str, int] = {}

    def count_entries(path: str, parents: tuple[str, ...]) -> int:
        real_path = os.path.realpath(path)
        if real_path in parents:
            raise UserError(f"{path} links to a folder that holds it; remove the link.")
        if len(parents) > _MAX_DEPTH:
            raise UserError(f"{root} has over {_MAX_DEPTH} levels of folders.")
        if real_path in counts_by_real_path:
            return counts_by_real_path[real_path]
        count = 0
        with os.scandir(real_path) as entries:
            for entry in entries:
                count += 1
                if not entry.name.startswith(".") and os.path.isdir(entry):
                    count += count_entries(os.path.join(path, entry.name), (*parents, real_path))
                if count > MAX_ENTRIES:
                    raise UserError(f"{root} holds over {MAX_ENTRIES:,} files, counting those behind links.")
        counts_by_real_path[real_path] = count
        return count

    if root.is_dir():
        count_entries(str(root), ())


def looks_like_program(path: Path) -> bool:
    """True for a file or folder in any language of the format, even one that gissa cannot run."""
    if _has_script(path):
        return True
    source_endings = _SOURCE_ENDINGS.split()
    return any(Path(name).suffix in source_endings for name in list_files(path))


def list_programs(folder: Path) -> list[Path]:
    """List the programs in a folder such as graders/, without other files such as a README.

    If nothing looks like a program, everything is listed, since the user may have defined more languages.
    """
    entries = visible_entries(folder)
    programs = [entry for entry in entries if looks_like_program(entry)]
    return programs or entries


def find_single_program(folder: Path) -> Path | None:
    """Find the program of a folder such as output_validator/, or return None if the folder is empty.

    The program is the folder as a whole, unless the folder just wraps one subfolder or one file. So a
    source file comes with what lies beside it, such as a header.
    """
    if _has_script(folder):
        return folder
    programs = list_programs(folder)
    if not programs:
        return None
    if len(programs) == 1 and (programs[0].is_dir() or programs == visible_entries(folder)):
        return programs[0]
    return folder


def _has_script(path: Path) -> bool:
    """True for a folder that says, with a script, how it is built or run."""
    return (path / "build").is_file() or (path / "run").is_file()
