"""The files that a prediction task's program sees, in the places where published notebooks look for them.

Mounting anything at /kaggle would take root or a user namespace. So a `Layout` builds those folders under a
temporary *root*, and puts that root in front of such paths in the program's source:

    root/kaggle/working       the working folder, with ./data and links to all that the data holds
    root/kaggle/input/NAME    the data, under each name that the source uses
    root/content              a link to the working folder
    root/.gissa               the models, and whatever else the judge adds

Small data is *mirrored*, as real folders with a link for each file, so a program can add files beside it. A
large folder is one link, which leads to a mirror only if the folder holds a secret or a linked folder.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gissa.sandbox.system import remove_tree

DATA_FOLDER = "data"
_USUAL_ROOTS = ("kaggle", "content")
# Kaggle has both /kaggle/input/NAME and the longer forms with `competitions` or `datasets`.
_KAGGLE_INPUT = re.compile(
    r"(?:/kaggle|\.\.)/input\b(?:/((?:competitions/|datasets/[\w-]+/)?\w[\w.-]{0,99}+)(?![{*]))?", re.ASCII
)
_QUOTED_NAME = re.compile(r"""["']/?([a-z0-9][a-z0-9_-]{1,99})["'/]""")
_MAX_INPUT_NAMES = 1000
_MAX_MIRRORED_FILES = 2000  # In each place, mirroring this many takes some hundredths of a second.
# Such a line fails if its folder exists.
_STRICT_MKDIR = re.compile(r"\b(?:mkdir|makedirs)\((?![^\n]{0,200}exist_ok)")
_SHELL_LINE = re.compile(r"\s*(?:\w+\s*=\s*)?[!%]|(?:cd|ls|cp|mv|mkdir) ")
_READ_ONLY_MODE = 0o444
_UNTOUCHED_TIME = 946_684_800  # A handed-out file in the output's place has this time until it is written.
_MODEL_COMMIT = "0" * 40  # The hub's client finds a model in its cache by a commit, and any will do.


class Layout:
    """Builds the folders of one run. `readable` gathers the real paths that its jail must grant."""

    def __init__(self, workspace: Path, data_at: Mapping[str, str]) -> None:
        """`data_at` maps further places to the part of the data that appears there, or "." for all of it."""
        self.root = workspace / "root"
        self.working_folder = self.root / "kaggle" / "working"
        self.judge_folder = self.root / ".gissa"
        self.readable = [str(self.root)]
        self.added_files = 0  # These two count what was put in the working folder.
        self.added_bytes = 0
        self._data_at = data_at
        self._inputs = self.root / "kaggle" / "input"
        self._inputs.mkdir(parents=True)
        self.judge_folder.mkdir()
        (self.root / "content").symlink_to(self.working_folder)

        roots = {*_USUAL_ROOTS, *(PurePosixPath(place).parts[1] for place in data_at if place[0] == "/")}
        path = f"(?=/(?:{'|'.join(map(re.escape, roots))})"
        self._path_in_shell = re.compile(rf"""(?<![^\s"'=>]){path}(?![\w.-]))""")
        # In Python, `total /content` is a division, and `url + "/content"` does not start a path.
        self._path_in_python = re.compile(
            rf"""(?<=["'])(?<!\+.)(?<!\+ .){path}["'/])|(?<=\s){path}/[\w{{*])"""
        )

    def relocate(self, source: str) -> str:
        """Put the root in front of each absolute path in this code that we provide."""
        lines = []
        for line in source.splitlines(keepends=True):
            pattern = self._path_in_shell if _SHELL_LINE.match(line) else self._path_in_python
            lines.append(pattern.sub(lambda _: str(self.root), line))
        return "".join(lines)

    def relocate_value(self, text: str) -> str:
        return self._path_in_shell.sub(lambda _: str(self.root), text)

    def restore(self, text: str) -> str:
        """Write the paths in a program's messages as its author would."""
        return text.replace(f"{self.working_folder}/", "").replace(str(self.root), "")

    def add_data(
        self, data: "DataFolder", code: str, outputs: Collection[str], kept: Collection[str], is_guarded: bool
    ) -> None:
        """Show the data in all its places. In the working folder it replaces all but the `kept` files.

        Unless the sandbox `is_guarded` against writing through a link, files in that folder are copies.
        """
        self.readable += data.readable
        folder = data.path
        if data.needs_mirror:
            folder = self.judge_folder / DATA_FOLDER
            data.mirror(folder)
        placer = _DataPlacer(self.working_folder, outputs, is_guarded)

        replaced = {DATA_FOLDER, *data.listing.files, *data.listing.folders}
        replaced |= {place.partition("/")[0] for place in self._data_at}
        replaced -= {name.partition("/")[0] for name in kept}
        for name in replaced.intersection(os.listdir(self.working_folder)):
            remove_tree(str(self.working_folder / name))

        for place, part in ({DATA_FOLDER: "."} | dict(self._data_at) | {".": "."}).items():
            target = self.root / place[1:] if place[0] == "/" else self.working_folder / place
            target = Path(os.path.realpath(target))
            if self._make_parents(target):
                placer.place(data.find(part), str(folder / part), str(target))
        self.added_files, self.added_bytes = placer.added_files, placer.added_bytes
        self._add_kaggle_inputs(data, folder, code)
        if not _STRICT_MKDIR.search(code):
            for name in outputs:
                self._make_parents(self.working_folder / name)

    def _make_parents(self, path: Path) -> bool:
        """Return False if a file is in the way, or a link, which would lead into the task's own data."""
        if not Path(os.path.realpath(path.parent)).is_relative_to(self.root):
            return False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            return False
        return True

    def _link(self, place: Path, target: Path) -> None:
        if not os.path.lexists(place) and self._make_parents(place):
            place.symlink_to(target)

    def _add_kaggle_inputs(self, data: "DataFolder", folder: Path, code: str) -> None:
        names = _KAGGLE_INPUT.findall(code)
        if "" in names:
            # The code searches the folder, which follows no links, or joins it with a name from elsewhere.
            if not os.path.lexists(self._inputs / DATA_FOLDER):
                data.mirror(self._inputs / DATA_FOLDER)
            names += _QUOTED_NAME.findall(code)
        for name in list(dict.fromkeys(filter(None, names)))[:_MAX_INPUT_NAMES]:
            self._link(self._inputs / name, folder)

    def add_models(self, models: Mapping[str, Path]) -> dict[str, str]:
        """Build a cache of the hub that holds just these models, and return the variables that select it."""
        cache = self.judge_folder / "hub"
        for name, folder in models.items():
            for alias in (name, name.rpartition("/")[2]):  # Older models are also known without their owner.
                repository = cache / "--".join(["models", *alias.split("/")])
                self._link(repository / "snapshots" / _MODEL_COMMIT, folder.resolve())
                (repository / "refs").mkdir(exist_ok=True)
                (repository / "refs" / "main").write_text(_MODEL_COMMIT)
            self.readable.append(str(folder))
            self.readable += [str(path.resolve()) for path in folder.rglob("*") if path.is_file()]
        return {
            "HF_HUB_CACHE": str(cache),
            "HF_HUB_OFFLINE": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            # The client loads certificates even offline, and the system's are closed to it. Here are none.
            "SSL_CERT_DIR": str(cache),
        }


def is_untouched(status: os.stat_result) -> bool:
    """True for a file that was handed out under the output's name, and that the program did not write."""
    return status.st_mtime == _UNTOUCHED_TIME


class _VisibleFolder(NamedTuple):
    """What a program may see of one folder."""

    files: dict[str, str]  # These are the real paths, by name.
    folders: dict[str, "_VisibleFolder"]

    def count_entries(self) -> int:
        return len(self.files) + sum(1 + inner.count_entries() for inner in self.folders.values())


class _DataPlacer:
    """Makes data appear at a path. It adds to a folder that is there, and replaces nothing."""

    def __init__(self, working_folder: Path, outputs: Collection[str], is_guarded: bool) -> None:
        self._working_folder = str(working_folder)
        self._is_guarded = is_guarded
        self._outputs = {str(working_folder / name) for name in outputs}
        self._holding_outputs = {str(parent) for output in self._outputs for parent in Path(output).parents}
        self._files_left = 0
        self.added_files = 0
        self.added_bytes = 0

    def place(self, listing: _VisibleFolder | None, source: str, target: str) -> None:
        """Without a `listing`, the source is a file."""
        self._files_left = _MAX_MIRRORED_FILES
        if listing is None:
            self._place_file(source, target)
        else:
            self._place_folder(listing, source, target)

    def _place_folder(
        self, listing: _VisibleFolder, source: str, target: str, is_counted: bool = False
    ) -> None:
        if target in self._outputs or os.path.islink(target) or os.path.isfile(target):
            return
        self.added_files += 1
        if not is_counted and not os.path.isdir(target) and target not in self._holding_outputs:
            count = listing.count_entries()
            if count > self._files_left:
                os.symlink(source, target)
                return
            self._files_left -= count
            is_counted = True
        os.makedirs(target, exist_ok=True)
        for name in listing.files:
            self._place_file(f"{source}/{name}", f"{target}/{name}")
        for name, inner in sorted(listing.folders.items()):
            self._place_folder(inner, f"{source}/{name}", f"{target}/{name}", is_counted)

    def _place_file(self, source: str, target: str) -> None:
        self.added_files += 1
        is_output = target in self._outputs  # Notebooks read a sample submission, and then write over it.
        if not is_output and (self._is_guarded or os.path.dirname(target) != self._working_folder):
            with suppress(FileExistsError):
                os.symlink(source, target)
        elif not os.path.lexists(target):
            shutil.copyfile(source, target)
            self.added_bytes += os.path.getsize(target)
            if is_output:
                os.utime(target, (_UNTOUCHED_TIME, _UNTOUCHED_TIME))
            else:
                os.chmod(target, _READ_ONLY_MODE)


class DataFolder:
    """A task's data without the secrets that lie in it, or that it links to."""

    def __init__(self, folder: Path, secrets: Iterable[Path]) -> None:
        self.path = folder.resolve()
        self.needs_mirror = False
        self._secrets = [secret.resolve() for secret in secrets if secret.exists()]
        hidden = [secret for secret in self._secrets if secret != self.path]
        for secret in list(hidden):
            if secret.is_dir() and secret.is_relative_to(self.path):
                hidden += [path for path in secret.rglob("*") if path.is_file()]
        self._secret_identities = {_identity(path.stat()) for path in hidden}
        self._secret_names = {path.name.casefold() for path in hidden}
        self._has_hard_links = any(path.is_file() and path.stat().st_nlink > 1 for path in hidden)
        self.readable: list[str] = []  # A jail must grant these real paths.
        self.folders: list[str] = []  # These are the real paths of all the folders that it shows.
        self.listing, _ = self._list_folder(str(self.path), ancestors=())

    def find(self, part: str) -> _VisibleFolder | None:
        """Return the listing of a folder in the data, or None if `part` is a file."""
        listing = self.listing
        for name in PurePosixPath(part).parts:
            if name not in listing.folders:
                return None
            listing = listing.folders[name]
        return listing

    def _walk(self) -> list[tuple[str, _VisibleFolder]]:
        """Return each folder's listing, parents first, with the start of the paths within it."""
        folders = [("", self.listing)]
        for prefix, listing in folders:
            folders += [(f"{prefix}{name}/", inner) for name, inner in listing.folders.items()]
        return folders

    def mirror(self, target: Path) -> None:
        for prefix, listing in self._walk():
            os.mkdir(f"{target}/{prefix}")
            for name, path in listing.files.items():
                os.symlink(path, f"{target}/{prefix}{name}")

    def files(self) -> Iterable[tuple[str, str]]:
        """Yield each file's path within the data, and its real path."""
        for prefix, listing in self._walk():
            yield from ((prefix + name, path) for name, path in listing.files.items())

    def entries(self) -> Iterable[tuple[str, str]]:
        """Yield what `files` does, and each folder too, so that a copy can have the empty ones."""
        for prefix, listing in self._walk():
            yield from ((prefix + name, f"{self.path}/{prefix}{name}") for name in listing.folders)
        yield from self.files()

    def _list_folder(self, folder: str, ancestors: tuple[str, ...]) -> tuple[_VisibleFolder, bool]:
        """Return the folder's listing, and whether it is free of secrets."""
        ancestors = (folder, *ancestors)
        self.folders.append(folder)
        listing = _VisibleFolder({}, {})
        is_free_of_secrets = True
        for entry in os.scandir(folder):
            if not (entry.is_dir() or entry.is_file()):
                self.needs_mirror = True
                continue
            if self._is_secret(entry):
                self.needs_mirror = True
                is_free_of_secrets = False
                continue
            path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            if entry.is_file():
                listing.files[entry.name] = path
                if entry.is_symlink():
                    self.readable.append(path)
                continue
            if entry.is_symlink():  # A search of the data, as by os.walk, would not enter a link.
                self.needs_mirror = True
            if path not in ancestors:  # A link back to an ancestor would make the listing endless.
                listing.folders[entry.name], is_inner_free = self._list_folder(path, ancestors)
                is_free_of_secrets = is_free_of_secrets and is_inner_free
        # A folder without secrets is granted by one rule, which is far cheaper than a rule for each file.
        self.readable += [folder] if is_free_of_secrets else listing.files.values()
        return listing, is_free_of_secrets

    def _is_secret(self, entry: os.DirEntry[str]) -> bool:
        # Asking for each file's status would take most of the time, and a secret's name usually shows it.
        may_be_secret = (
            self._has_hard_links or entry.is_symlink() or entry.name.casefold() in self._secret_names
        )
        if may_be_secret and _identity(entry.stat()) in self._secret_identities:
            return True
        if not entry.is_symlink():
            return False
        target = Path(entry.path).resolve()
        secrets = self._secrets
        if target.is_relative_to(self.path):
            # A secret folder around the data, such as the task's own, hides all of itself except the data.
            secrets = [secret for secret in secrets if not self.path.is_relative_to(secret)]
        return any(target.is_relative_to(secret) for secret in secrets)


def _identity(status: os.stat_result) -> tuple[int, int]:
    """A value that is the same for all the names of one file, including hard links."""
    return status.st_dev, status.st_ino
