"""Compiling a program's files once, into a folder of the cache."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from gissa.files import MIB
from gissa.programs.commands import BINARY
from gissa.programs.diagnosis import ending, stderr_of
from gissa.programs.precompiled import PrecompiledHeader
from gissa.sandbox.pool import Launchers
from gissa.sandbox.records import Jail, Request, Spec
from gissa.storage import cached_folder

_BUILD_BYTES = 1024 * MIB
_WHERE_TOOLS_LIE = ("PATH", "CONDA_PREFIX")


class CompileError(Exception):
    """Why a program cannot be built, such as the compiler's complaint."""


class CompileLimits(Struct, frozen=True):
    cpu_seconds: float = 60
    memory_bytes: int = 1024 * MIB


class Compiler:
    def __init__(self, limits: CompileLimits, launchers: Launchers) -> None:
        self._limits, self._launchers = limits, launchers
        self.header = PrecompiledHeader()

    def _run(self, argv: tuple[str, ...], folder: Path, env: dict[str, str], jail: Jail | None) -> None:
        inherited = {name: os.environ[name] for name in _WHERE_TOOLS_LIE if name in os.environ}
        spec = Spec(
            argv=argv,
            env={**env, **inherited, "TMPDIR": str(folder), "CCACHE_DISABLE": "1"},
            cwd=str(folder),
            cpu=self._limits.cpu_seconds,
            idle=self._limits.cpu_seconds,
            memory=self._limits.memory_bytes,
            output=_BUILD_BYTES,
            scratch=_BUILD_BYTES,
            jail=jail,
            stderr_from_start=True,
        )
        with self._launchers.lease() as launcher:
            result = launcher.run(Request(spec)).program
        if result.stop or result.status:
            complaint = "" if result.stop else stderr_of(result)
            raise CompileError(complaint or f"The compiler {ending(result, spec)}.")

    def _succeeds(self, argv: tuple[str, ...], folder: Path, env: dict[str, str], jail: Jail | None) -> bool:
        try:
            self._run(argv, folder, env, jail)
        except CompileError:
            return False
        return True

    def build(
        self,
        files: Mapping[str, bytes],
        commands: Sequence[tuple[str, ...]],
        env: dict[str, str],
        jail: Jail | None,
        precompiling: tuple[str, ...] = (),
    ) -> Path:
        """The folder that holds `files`, and what `commands` made of them there.

        `precompiling` is the command for the precompiled header, if the program can use that.
        """

        def built_with_header(argv: tuple[str, ...], folder: Path) -> bool:
            header = precompiling and self.header.folder(
                precompiling, partial(self._succeeds, env=env, jail=jail)
            )
            if not header:
                return False
            wider = jail and jail._replace(readable=(*jail.readable, str(header)))
            return self._succeeds(argv, folder, env | {"CPLUS_INCLUDE_PATH": str(header)}, wider)

        def make(folder: Path) -> None:
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
                (folder / name).chmod(0o755)
            for argv in commands:
                if not built_with_header(argv, folder):  # so a compile error never comes from the header
                    self._run(argv, folder, env, jail)
            if jail:
                _keep_ordinary_files(folder)
            if (folder / BINARY).is_file():
                (folder / BINARY).chmod(0o755)  # which a sandboxed linker may not do

        versions = [os.stat(argv[0]).st_mtime_ns for argv in commands if os.path.isabs(argv[0])]
        # A build made outside the sandbox may hold what it should not have read, so it is kept apart.
        confined = bool(jail and jail.landlock)
        return cached_folder(
            "programs", (sorted(files.items()), commands, versions, confined), make, in_place=True
        )


def _keep_ordinary_files(folder: Path) -> None:
    """A submission can run code inside some compilers, and the judge must follow no link that it leaves."""
    for path in list(folder.rglob("*")):
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            path.unlink()
