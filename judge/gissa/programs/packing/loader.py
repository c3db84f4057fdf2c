"""The code section of a file from `gissa pack`. It runs on the contest's judge, so it is Python 3.8.

The program's modules and data files are served from memory, since a judge may not let it write files.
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


class Files:
    """Stands in for open and os.stat: any path that ends in the name of a packed file is that file."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files, self.real_open, self.real_stat = files, builtins.open, os.stat

    def content(self, path: Any) -> bytes | None:
        return None if isinstance(path, int) else self.files.get(os.path.basename(os.fsdecode(path)))

    def open(
        self,
        file: Any,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        *more: Any,
        **named: Any,
    ) -> Any:
        data = self.content(file)
        if data is None or mode.strip("rbt"):
            return self.real_open(file, mode, buffering, encoding, errors, newline, *more, **named)
        stream = io.BytesIO(data)
        return stream if "b" in mode else io.TextIOWrapper(stream, encoding or "utf-8", errors, newline)

    def stat(self, path: Any, **named: Any) -> os.stat_result:
        data = self.content(path)
        if data is None:
            return self.real_stat(path, **named)
        return os.stat_result((0o100444, 0, 0, 1, 0, 0, len(data), 0, 0, 0))  # a regular, read-only file


class Modules:
    """An import hook for the packed modules."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for file in (stem + "/__init__.py", stem + ".py"):
            if file in self.files:
                hook: Any = self
                return ModuleSpec(name, hook, origin=file, is_package=file != stem + ".py")
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: Any) -> None:
        self.run(module.__spec__.origin, module)

    def run(self, file: str, module: ModuleType) -> None:
        module.__file__ = os.path.abspath(file)
        exec(compile(self.files[file], file, "exec", dont_inherit=True), vars(module))

    def report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """Print a traceback with the program's own lines, and without the frames that started it."""
        import linecache
        import traceback
        from importlib.util import decode_source

        for file, source in self.files.items():
            if file.endswith(".py"):
                linecache.cache[file] = (0, None, decode_source(source).split("\n"), file)
        while trace and trace.tb_frame.f_code.co_filename not in self.files:
            trace = trace.tb_next
        traceback.print_exception(kind, error, trace)


def main(files: dict[str, bytes]) -> None:
    """The first file is the program."""
    program, modules, served = next(iter(files)), Modules(files), Files(files)
    vars(builtins)["open"] = vars(io)["open"] = served.open
    vars(os)["stat"] = served.stat
    sys.meta_path.insert(0, modules)
    sys.excepthook = modules.report
    sys.modules["__main__"] = type(sys)("__main__")  # so that the program's names and ours stay apart
    modules.run(program, sys.modules["__main__"])
