"""A program that has been built, and the setting up of one run of it.

The built files stay in the cache and are shared by all runs. Each run gets a fresh working folder with links
to them, and a `ProcessSpec` that the sandbox can carry out.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gissa.files import MIB
from gissa.programs.diagnosis import stderr_text
from gissa.programs.languages import fill_memory_limit
from gissa.programs.runtimes import Runtime
from gissa.sandbox.records import Jail, ProcessExit, ProcessSpec

_READ_ONLY_MODE = 0o444
_IDLE_SECONDS_BEYOND_CPU_LIMIT = 1


class Limits(Struct, frozen=True, kw_only=True):
    """The limits that a submission is judged under."""

    cpu_seconds: float
    cpu_origin: Literal["option", "package", "derived"]  # This says where the time limit came from.
    slowdown: float = 1  # Each second of a program's CPU time is charged as this many seconds.
    memory_bytes: int
    output_bytes: int
    size_bytes: int  # This limits the source code.


class FolderQuota(Struct, frozen=True):
    """What a program may add to its working folder."""

    size_bytes: int = 64 * MIB
    files: int = 1000


_DEFAULT_QUOTA = FolderQuota()


class Program(Struct, frozen=True):
    """A program that is ready to run."""

    name: str
    argv: tuple[str, ...]  # This may still have placeholders for the memory limit; see `command`.
    env: dict[str, str]
    folder: Path
    jail: Jail | None = None
    runtime: Runtime | None = None  # Only a submission in Python has one.
    notes: tuple[str, ...] = ()  # These are for the report, such as what was skipped in a notebook.
    entry_point: str = ""  # This is its main file or class.

    def command(self, memory_bytes: int) -> tuple[str, ...]:
        """Return its command line under a memory limit, which a JVM has to be told."""
        return fill_memory_limit(self.argv, memory_bytes // MIB)

    def prepare_run(
        self,
        working_folder: Path,
        limits: Limits,
        arguments: Sequence[str] = (),
        extra_files: Path | None = None,
        quota: FolderQuota = _DEFAULT_QUOTA,
    ) -> ProcessSpec:
        """Create `working_folder` for one run of a submission, and return the process to start there.

        The folder gets the program's files, and a copy of the files in the folder `extra_files`.
        """
        working_folder.mkdir()
        if extra_files:
            _add_tree(extra_files, working_folder, shutil.copyfile)
        _add_tree(self.folder, working_folder, self._link_or_copy)
        initial_sizes = [path.lstat().st_size for path in working_folder.rglob("*")]

        argv = self.command(limits.memory_bytes)
        if self.runtime:
            # Python runs the copy, so that whatever it reads or writes beside __file__ is in this folder.
            original = str(self.folder / self.entry_point)
            copy = str(working_folder / self.entry_point)
            argv = tuple(copy if word == original else word for word in argv)

        env = self.env | {"HOME": str(working_folder), "TMPDIR": str(working_folder), "USER": "gissa"}
        if limits.slowdown != 1:
            env["GISSA_SLOWDOWN"] = str(limits.slowdown)  # inside/slow_clocks.py reads this.
        return ProcessSpec(
            argv=(*argv, *arguments),
            env=env,
            cwd=str(working_folder),
            cpu_seconds=limits.cpu_seconds,
            idle_seconds=limits.cpu_seconds + _IDLE_SECONDS_BEYOND_CPU_LIMIT,
            memory_bytes=limits.memory_bytes,
            output_bytes=limits.output_bytes,
            folder_bytes=max(quota.size_bytes, limits.output_bytes) + sum(initial_sizes),
            folder_files=quota.files + len(initial_sizes),
            jail=self.jail,
            slowdown=limits.slowdown,
        )

    def readable_stderr(self, ended: ProcessExit, spec: ProcessSpec) -> str:
        """Return what a run wrote to stderr, without our folders in front of the author's file names."""
        text = stderr_text(ended).replace(f"{self.folder}/", "").replace(f"{spec.cwd}/", "")
        return text.replace(f"{self.runtime.libraries_folder}/", "") if self.runtime else text

    def _link_or_copy(self, file: str, target: Path) -> None:
        """Python files are copied, because Python follows a link to find the folder that a script is in."""
        if self.runtime and (file.endswith(".py") or file == str(self.folder / self.entry_point)):
            shutil.copyfile(file, target)
            target.chmod(_READ_ONLY_MODE)
        else:
            target.symlink_to(file)


def _add_tree(folder: Path, target_folder: Path, add_file: Callable[[str, Path], object]) -> None:
    """Add each file under `folder` to the same place under `target_folder`, unless that name is taken."""
    for entry in os.scandir(folder):
        target = target_folder / entry.name
        if not entry.is_dir():
            if not target.exists():
                add_file(entry.path, target)
        elif not target.is_file():
            target.mkdir(exist_ok=True)
            _add_tree(Path(entry.path), target, add_file)
