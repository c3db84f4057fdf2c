"""A program that is ready to run, and how one run of it is set up."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gissa.files import MIB
from gissa.programs.commands import fill_memory
from gissa.programs.diagnosis import stderr_of
from gissa.programs.runtimes import Runtime
from gissa.sandbox.records import Exit, Jail, Spec


class Limits(Struct, frozen=True, kw_only=True):
    cpu_seconds: float
    cpu_origin: Literal["option", "package", "derived"]
    slowdown: float = 1  # each second of a program's CPU is charged as so many
    memory_bytes: int
    output_bytes: int
    size_bytes: int


class Quota(Struct, frozen=True):
    """What a program may add to its working folder."""

    size_bytes: int = 64 * MIB
    files: int = 1000


_CASE_QUOTA = Quota()
_READ_ONLY = 0o444


class Program(Struct, frozen=True):
    name: str
    argv: tuple[str, ...]
    env: dict[str, str]
    folder: Path
    jail: Jail | None = None
    runtime: Runtime | None = None
    notes: tuple[str, ...] = ()  # for the report, such as what was skipped in a notebook
    entry_point: str = ""  # its main file or class

    def command(self, memory_bytes: int) -> tuple[str, ...]:
        """Its command line under a memory limit, which a JVM has to be told."""
        return fill_memory(self.argv, memory_bytes // MIB)

    def _place(self, file: str, twin: Path) -> None:
        """Python's own files are copied, since it follows a link to find the folder that a script is in."""
        if self.runtime and (file.endswith(".py") or file == str(self.folder / self.entry_point)):
            shutil.copyfile(file, twin).chmod(_READ_ONLY)
        else:
            twin.symlink_to(file)

    def prepare(
        self,
        working_folder: Path,
        limits: Limits,
        arguments: Sequence[str] = (),
        given: Path | None = None,
        quota: Quota = _CASE_QUOTA,
    ) -> Spec:
        """Make the folder for one run as a contestant, with its own files and a copy of those in `given`."""
        working_folder.mkdir()
        if given:
            _fill(working_folder, given, shutil.copyfile)
        _fill(working_folder, self.folder, self._place)
        argv = self.command(limits.memory_bytes)
        if self.runtime:  # so that what Python looks for or writes beside __file__ is in the working folder
            main = {str(self.folder / self.entry_point): str(working_folder / self.entry_point)}
            argv = tuple(main.get(word, word) for word in argv)
        present = [path.lstat().st_size for path in working_folder.rglob("*")]
        clocks = {"GISSA_SLOWDOWN": str(limits.slowdown)} if limits.slowdown != 1 else {}
        return Spec(
            argv=(*argv, *arguments),
            env=self.env
            | clocks
            | {"HOME": str(working_folder), "TMPDIR": str(working_folder), "USER": "gissa"},
            cwd=str(working_folder),
            cpu=limits.cpu_seconds,
            idle=limits.cpu_seconds + 1,
            memory=limits.memory_bytes,
            output=limits.output_bytes,
            scratch=max(quota.size_bytes, limits.output_bytes) + sum(present),
            scratch_files=quota.files + len(present),
            jail=self.jail,
            slowdown=limits.slowdown,
        )

    def stderr(self, result: Exit, spec: Spec) -> str:
        """What it wrote there, with its files named as their author knows them."""
        text = stderr_of(result).replace(f"{self.folder}/", "").replace(f"{spec.cwd}/", "")
        return text.replace(f"{self.runtime.libraries}/", "") if self.runtime else text


def _fill(target: Path, folder: Path, place: Callable[[str, Path], object]) -> None:
    """Place each file of `folder` under its name in `target`, unless that name is taken."""
    for entry in os.scandir(folder):
        twin = target / entry.name
        if not entry.is_dir():
            if not twin.exists():
                place(entry.path, twin)
        elif not twin.is_file():
            twin.mkdir(exist_ok=True)
            _fill(twin, Path(entry.path), place)
