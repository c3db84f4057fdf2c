"""The code that starts a packed program. It is copied into every file that `gissa pack` writes.

A judge may not let a program write files, so `main` serves the packed modules and data files from memory.

This code runs on the contest's judge, so it must be valid Python 3.8. It also counts towards the size limit.
The minifier removes comments, docstrings and annotations, but shortens no name in code that calls `exec`.
"""

from __future__ import annotations

import builtins
import io
import os
import sys
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from types import ModuleType, TracebackType


class PackedFileSystem:
    """Replaces `open` and `os.stat`. Any path that ends in the name of a packed file leads to that file.

    The replacements must be methods. Older versions of pathlib keep `os.stat` as an attribute of a class,
    and a plain function would there be called with an extra `self`.
    """

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        self.real_open = builtins.open
        self.real_stat = os.stat

    def read(self, path: Any) -> bytes | None:
        """Return the content of the packed file at `path`, or None if there is none."""
        if isinstance(path, int):  # This is a file descriptor.
            return None
        return self.files.get(os.path.basename(os.fsdecode(path)))

    def open(
        self,
        file: Any,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        content = self.read(file)
        # Any letter in the mode other than r, b and t asks to write.
        if content is None or mode.strip("rbt"):
            return self.real_open(file, mode, buffering, encoding, errors, newline, *args, **kwargs)
        stream = io.BytesIO(content)
        return stream if "b" in mode else io.TextIOWrapper(stream, encoding or "utf-8", errors, newline)

    def stat(self, path: Any, **kwargs: Any) -> os.stat_result:
        content = self.read(path)
        if content is None:
            return self.real_stat(path, **kwargs)
        # The fields are the mode (a regular, read-only file), inode, device, links, owner, group, size and
        # three times.
        return os.stat_result((0o100444, 0, 0, 1, 0, 0, len(content), 0, 0, 0))


class PackedImporter:
    """Finds and runs the packed modules. Python's import system calls the first three methods."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files

    def find_spec(self: Any, name: str, *_: object) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for file in (stem + "/__init__.py", stem + ".py"):
            if file in self.files:
                return ModuleSpec(name, self, origin=file, is_package=file != stem + ".py")
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Return None, which asks Python to create an ordinary module."""

    def exec_module(self, module: Any) -> None:
        self.run(module.__spec__.origin, module)

    def run(self, file: str, module: ModuleType) -> None:
        module.__file__ = os.path.abspath(file)
        exec(compile(self.files[file], file, "exec", dont_inherit=True), vars(module))

    def excepthook(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """Print a traceback with the program's own lines, and without the loader's frames at its start."""
        import linecache
        import traceback
        from importlib.util import decode_source

        for file, content in self.files.items():
            if file.endswith(".py"):
                # An entry holds a size, a modification time, the lines and a name. Without a time,
                # linecache does not look for the file on disk.
                linecache.cache[file] = (0, None, decode_source(content).split("\n"), file)
        while trace and trace.tb_frame.f_code.co_filename not in self.files:
            trace = trace.tb_next
        traceback.print_exception(kind, error, trace)


def main(files: dict[str, bytes]) -> None:
    """Run the first of `files` as the main program, and serve it the others."""
    file_system = PackedFileSystem(files)
    builtins.open = io.open = file_system.open
    os.stat = file_system.stat

    importer = PackedImporter(files)
    sys.meta_path.insert(0, importer)
    sys.excepthook = importer.excepthook

    # The program gets a new, empty main module, so that its global names cannot clash with the loader's.
    sys.modules["__main__"] = type(sys)("__main__")
    importer.run(next(iter(files)), sys.modules["__main__"])
