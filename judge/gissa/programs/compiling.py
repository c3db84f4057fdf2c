"""Running a program's build commands once, in the sandbox, and keeping the result in the cache.

Most contest C++ starts by including <bits/stdc++.h>, which makes it take three times as long to compile. So
the `Compiler` uses a precompiled copy of that header if the cache has one, and makes one when enough such
programs are about to be compiled.
"""

import os
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from gissa.files import MIB, file_stamp
from gissa.programs.diagnosis import describe_ending, stderr_text
from gissa.programs.languages import BINARY_NAME
from gissa.sandbox.pool import LauncherPool
from gissa.sandbox.records import Jail, ProcessSpec, RunRequest
from gissa.storage import cached_folder
from gissa.submission import list_files

Argv = tuple[str, ...]

# To precompile the header we compile a file of this name that includes it. g++ goes by the extension.
HEADER_WRAPPER = "everything.hh"

_MAX_BUILD_BYTES = 1024 * MIB
_EXECUTABLE_MODE = 0o755
_VARIABLES_THAT_LOCATE_TOOLS = ("PATH", "CONDA_PREFIX")
_HEADER = "bits/stdc++.h"
# This matches source code that includes the header, with only a byte order mark, space or comments before it.
_STARTS_WITH_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf|\s|//[^\n\\]*+\n|/\*(?s:.*?)\*/)*+#\s*include\s*<bits/stdc\+\+\.h>"
)
_HEADER_SEARCH_BYTES = 1 << 14
# Precompiling takes as long as it saves on this many programs, and meanwhile the other jobs do without it.
_BREAK_EVEN_PROGRAMS_PER_JOB = 3


class CompileError(Exception):
    """A program cannot be built. The message says why, and is often the compiler's own."""


class CompileLimits(Struct, frozen=True):
    cpu_seconds: float = 60
    memory_bytes: int = 1024 * MIB


class Compiler:
    """Builds programs into folders of the cache. Threads may share it."""

    def __init__(self, limits: CompileLimits, launchers: LauncherPool) -> None:
        self._limits = limits
        self._launchers = launchers
        self._header_lock = threading.Lock()
        self._header_is_worthwhile = False
        self._has_tried_header = False

    def expect_programs(self, programs: Iterable[Path], jobs: int) -> list[Path]:
        """Announce that these programs will be built, `jobs` at a time, so that they can share the header.

        Return those that are best built last, since an earlier one precompiles the header for them.
        """
        users = [program for program in programs if _has_file_starting_with_header(program)]
        if len(users) <= _BREAK_EVEN_PROGRAMS_PER_JOB * jobs:
            return []
        self._header_is_worthwhile = True
        return users[1:]

    def build(
        self,
        files: Mapping[str, bytes],
        commands: Sequence[Argv],
        env: dict[str, str],
        jail: Jail | None,
        header_command: Argv | None = None,
    ) -> Path:
        """Return a folder that holds `files` and what `commands` made of them. Raises CompileError.

        If the program can use the precompiled header, `header_command` is the command that compiles
        HEADER_WRAPPER with the program's flags.
        """

        def fill(folder: Path) -> None:
            for name, content in files.items():
                path = folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                path.chmod(_EXECUTABLE_MODE)
            for argv in commands:
                if header_command and self._try_with_header(argv, folder, env, jail, header_command):
                    continue
                # After a failure we try again without the header, so that it never causes a compile error.
                self._run(argv, folder, env, jail)
            if jail:
                _remove_links_and_special_files(folder)
            if (folder / BINARY_NAME).is_file():
                (folder / BINARY_NAME).chmod(_EXECUTABLE_MODE)  # A sandboxed linker may be unable to do this.

        tool_stamps = [file_stamp(Path(argv[0])) for argv in commands if os.path.isabs(argv[0])]
        # A build made outside the sandbox may hold what it should not have read, so it is kept apart.
        is_confined = bool(jail and jail.landlock_version)
        cache_key = (sorted(files.items()), commands, tool_stamps, is_confined)
        return cached_folder("programs", cache_key, fill, in_place=True)

    def _run(self, argv: Argv, folder: Path, env: dict[str, str], jail: Jail | None) -> None:
        inherited = {name: os.environ[name] for name in _VARIABLES_THAT_LOCATE_TOOLS if name in os.environ}
        spec = ProcessSpec(
            argv=argv,
            env={**env, **inherited, "TMPDIR": str(folder), "CCACHE_DISABLE": "1"},
            cwd=str(folder),
            cpu_seconds=self._limits.cpu_seconds,
            idle_seconds=self._limits.cpu_seconds,
            memory_bytes=self._limits.memory_bytes,
            output_bytes=_MAX_BUILD_BYTES,
            folder_bytes=_MAX_BUILD_BYTES,
            jail=jail,
            keep_start_of_stderr=True,
        )
        with self._launchers.lease() as launcher:
            ended = launcher.run(RunRequest(spec)).program
        if ended.has_failed:
            errors = "" if ended.stop_reason else stderr_text(ended)
            raise CompileError(errors or f"The compiler {describe_ending(ended, spec)}.")

    def _try_with_header(
        self, argv: Argv, folder: Path, env: dict[str, str], jail: Jail | None, header_command: Argv
    ) -> bool:
        """Run a command with the precompiled header. Return False if there is none, or the command fails."""
        try:
            header_folder = str(self._header_folder(header_command, env, jail))
            wider_jail = jail.also_reading(header_folder) if jail else None
            self._run(argv, folder, env | {"CPLUS_INCLUDE_PATH": header_folder}, wider_jail)
        except CompileError:
            return False
        return True

    def _header_folder(self, command: Argv, env: dict[str, str], jail: Jail | None) -> Path:
        """Return the folder in which g++ finds the precompiled header, or raise CompileError."""

        def fill(folder: Path) -> None:
            with self._header_lock:  # One job tries, once, and the others do not wait for it.
                if self._has_tried_header or not self._header_is_worthwhile:
                    raise CompileError("The header is not precompiled.")
                self._has_tried_header = True
            (folder / HEADER_WRAPPER).write_text(f"#include <{_HEADER}>\n")
            self._run(command, folder, env, jail)
            (folder / _HEADER).parent.mkdir()
            (folder / BINARY_NAME).rename(folder / f"{_HEADER}.gch")
            # A program that includes the header a second time gets this file.
            (folder / _HEADER).write_text(f"#include_next <{_HEADER}>\n")

        return cached_folder("headers", (command, file_stamp(Path(command[0]))), fill)


def _has_file_starting_with_header(program: Path) -> bool:
    for path in filter(Path.is_file, list_files(program).values()):
        with path.open("rb") as file:
            if _STARTS_WITH_HEADER.match(file.read(_HEADER_SEARCH_BYTES)):
                return True
    return False


def can_use_precompiled_header(files: Mapping[str, bytes], sources: list[str]) -> bool:
    """True if the header is used, and always comes first. A macro or a pragma before it could change it."""
    users = [name for name, code in files.items() if _HEADER.encode() in code]
    return bool(users) and all(name in sources and _STARTS_WITH_HEADER.match(files[name]) for name in users)


def _remove_links_and_special_files(folder: Path) -> None:
    """A submission can run code inside some compilers, and the judge must follow no link that it leaves."""
    for path in list(folder.rglob("*")):
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            path.unlink()
