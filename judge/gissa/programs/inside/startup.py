"""This is installed as `sitecustomize`, so it runs before every Python submission and must stay quick."""

import os
import sys

TYPE_CHECKING = False  # The program would be charged for the time that importing `typing` takes.
if TYPE_CHECKING:
    from typing import Any


def _fork_by_default(execute: "Any", module: "Any") -> None:
    """Give multiprocessing the start method that it had on Linux before Python 3.14.

    The newer one starts a helper process even for a ThreadPool, and runs a notebook again in each worker.
    """
    execute(module)
    if hasattr(module, "get_context"):  # Otherwise this is the program's own file of that name.
        module.context._default_context._default_context = module.get_context("fork")


def _hide_psutil(execute: "Any", module: "Any") -> None:
    """joblib watches its workers with psutil if it finds that, and fails, since /proc is closed to them."""
    modules: Any = sys.modules
    psutil = modules.get("psutil")
    modules["psutil"] = None  # This makes its import fail.
    try:
        execute(module)
    finally:
        del modules["psutil"]
        if psutil:
            modules["psutil"] = psutil


class _AmendingImporter:
    """An import hook that has certain modules executed by one of the functions above."""

    def __init__(self) -> None:
        self._amendments = {"joblib": _hide_psutil}
        if sys.version_info >= (3, 14):
            self._amendments["multiprocessing"] = _fork_by_default

    def find_spec(self, name: str, *_: object) -> "Any":
        if name not in self._amendments:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name)
        if spec and spec.loader:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: self._amendments[name](execute, module)
        return spec


if "GISSA_SLOWDOWN" in os.environ:
    __import__("gissa_slow_clocks")
if sys.platform == "linux":
    sys.meta_path.insert(0, _AmendingImporter())
