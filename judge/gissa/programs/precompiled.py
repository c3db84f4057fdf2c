"""A precompiled <bits/stdc++.h>. Most contest C++ starts with it, and takes three times as long for it."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from gissa.programs.commands import BINARY
from gissa.storage import cached_folder
from gissa.submission import list_files

_NAME = "bits/stdc++.h"
STAND_IN = "everything.hh"  # the ending has g++ precompile it
_INCLUDED_FIRST = re.compile(
    rb"(?:\xef\xbb\xbf|\s|//[^\n\\]*+\n|/\*(?s:.*?)\*/)*+#\s*include\s*<bits/stdc\+\+\.h>"
)
_START_READ = 1 << 14
# Making it takes as long as it saves on this many programs. Meanwhile, each other job does without it.
_PROGRAMS_PER_JOB = 3


class _Unavailable(Exception):
    pass


def _starts_with_it(code: bytes) -> bool:
    return bool(_INCLUDED_FIRST.match(code))


def suits(files: Mapping[str, bytes], sources: list[str]) -> bool:
    """Only if nothing comes before it, since a macro or a pragma would change what it means."""
    users = [name for name, code in files.items() if _NAME.encode() in code]
    return bool(users) and all(name in sources and _starts_with_it(files[name]) for name in users)


class PrecompiledHeader:
    """Used whenever the cache has it, and made when enough programs are about to be compiled."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pays = self._tried = False

    def expect(self, programs: Iterable[Path], jobs: int) -> None:
        users = 0
        for path in (file for program in programs for file in list_files(program).values() if file.is_file()):
            with path.open("rb") as file:
                users += _starts_with_it(file.read(_START_READ))
        self._pays |= users > _PROGRAMS_PER_JOB * jobs

    def folder(self, argv: tuple[str, ...], run: Callable[[tuple[str, ...], Path], bool]) -> Path | None:
        """To search first for includes. `argv` compiles STAND_IN, and `run` says if that worked."""

        def make(folder: Path) -> None:
            with self._lock:  # one job tries, once, and the others do not wait for it
                is_first = self._pays and not self._tried
                self._tried |= is_first
            (folder / STAND_IN).write_text(f"#include <{_NAME}>\n")
            if not (is_first and run(argv, folder)):
                raise _Unavailable
            (folder / _NAME).parent.mkdir()
            (folder / BINARY).rename(folder / f"{_NAME}.gch")
            (folder / _NAME).write_text(f"#include_next <{_NAME}>\n")  # for a second #include of it

        try:
            return cached_folder("headers", (argv, os.stat(argv[0]).st_mtime_ns), make)
        except _Unavailable:
            return None
