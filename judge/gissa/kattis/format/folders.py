"""Finding the cases and the programs in a package's folders."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from gissa.errors import UserError
from gissa.submission import list_files, visible_entries

MOST_ENTRIES = 200_000
_DEEPEST = 32
# Under data/, these test the validators. The first three are the format's, and the rest BAPCtools's.
_VALIDATION_DATA = {
    *("invalid_input", "invalid_output", "valid_output"),
    *("bad", "invalid_inputs", "invalid_outputs", "valid_outputs", "invalid_answer", "invalid_answers"),
    "testing_tool_test",
}
# The format's table of languages, whether or not gissa runs them.
_SOURCE_ENDINGS = """
    .a68 .adb .ads .apl .c .C .c++ .cc .cl .cob .cpp .cr .cs .cxx .d .dart .def .erl .ex .f90 .forth .frt .fs
    .fth .go .hs .java .jl .js .kt .lisp .lua .m .ml .mod .nim .odin .pas .php .pl .pm .py .py2 .py3 .rb .rkt
    .rs .scala .sh .sim .sno .ss .st .swift .ts .vb .zig
"""


class DataFolder(Struct, frozen=True):
    name: str  # its path under data/
    path: Path
    items: tuple["Path | DataFolder", ...]  # the .in file of each case, and the folders
    files: frozenset[str]  # the names of all that it holds

    def name_of(self, given: Path) -> str:
        return f"{self.name}/{given.stem}".lstrip("/")

    def unread_settings(self, is_read: Callable[["DataFolder", str], bool]) -> list[str]:
        """The files in and below it that look like settings, such as one with a mistyped name."""
        return [
            Path("data", folder.name, name).as_posix()
            for folder in self.walk()
            for name in sorted(folder.files)
            if name.lower().endswith((".yaml", ".yml", ".files")) and not is_read(folder, name)
        ]

    def walk(self) -> Iterator["DataFolder"]:
        yield self
        for item in self.items:
            if isinstance(item, DataFolder):
                yield from item.walk()


def listed(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if names[1:] else "")


def check_size(root: Path) -> None:
    """Refuse a folder whose links loop, or multiply it beyond use. Each folder is listed only once."""
    counts: dict[str, int] = {}

    def count(path: str, parents: tuple[str, ...]) -> int:
        if (real := os.path.realpath(path)) in parents:
            raise UserError(f"{path} links to a folder that holds it; remove the link.")
        if len(parents) > _DEEPEST:
            raise UserError(f"{root} has over {_DEEPEST} levels of folders.")
        if real not in counts:
            total = 0
            with os.scandir(real) as found:
                for entry in found:
                    total += 1
                    if not entry.name.startswith(".") and os.path.isdir(entry):
                        total += count(os.path.join(path, entry.name), (*parents, real))
                    if total > MOST_ENTRIES:
                        raise UserError(
                            f"{root} holds over {MOST_ENTRIES:,} files, counting those behind links."
                        )
            counts[real] = total
        return counts[real]

    if root.is_dir():
        count(str(root), ())


def scan_data(data: Path, name: str, notes: list[str], keep: Callable[[Path], bool] = bool) -> DataFolder:
    """The folder `name` under data/, less the validation data in it and what `keep` refuses."""
    orphans: list[str] = []

    def scan(path: Path, name: str) -> DataFolder:
        found = list(filter(keep, visible_entries(path)))
        items: list[Path | DataFolder] = []
        for entry in found:
            inner = f"{name}/{entry.name}".lstrip("/")
            if entry.is_dir():
                if inner not in _VALIDATION_DATA and entry.suffix != ".files":
                    items.append(scan(entry, inner))
            elif entry.suffix == ".in" and not entry.with_suffix(".ans").is_file():
                raise UserError(
                    f"{entry.with_suffix('.ans')} is missing; every case needs one, if only empty."
                )
            elif entry.suffix == ".ans":  # problemtools orders cases by this name
                if (given := entry.with_suffix(".in")).is_file():
                    items.append(given)
                else:
                    orphans.append(inner.removesuffix(".ans"))
            elif not entry.suffix and not entry.exists():
                raise UserError(f"{entry} links to nothing; mend or remove the link.")
        return DataFolder(name, path, tuple(items), frozenset(entry.name for entry in found))

    check_size(data / name)
    root = scan(data / name, name)
    if orphans:
        notes.append(f"Left out for lack of an .in file: {listed(orphans)}.")
    return root


def _is_scripted(path: Path) -> bool:
    return (path / "build").is_file() or (path / "run").is_file()


def looks_like_program(path: Path) -> bool:
    """True for a file or folder in any language of the format, even one that gissa cannot run."""
    return _is_scripted(path) or any(
        Path(name).suffix in _SOURCE_ENDINGS.split() for name in list_files(path)
    )


def programs_in(folder: Path) -> list[Path]:
    """Without such files as a README. If none looks like a program, the user's languages may know them."""
    return list(filter(looks_like_program, visible_entries(folder))) or visible_entries(folder)


def program_of(folder: Path) -> Path | None:
    """The one program that a folder is, or holds in a folder of its own."""
    if _is_scripted(folder):
        return folder
    programs = programs_in(folder)
    if len(programs) == 1 and (programs[0].is_dir() or programs == visible_entries(folder)):
        return programs[0]
    return folder if programs else None
