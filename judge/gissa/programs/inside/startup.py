"""This is installed as `sitecustomize`, so it runs before every Python submission and must stay quick."""

import os
import sys

TYPE_CHECKING = False  # The program would be charged for the time that importing `typing` takes.
if TYPE_CHECKING:
    from typing import Any


class _ForkByDefault:
    """An import hook that gives multiprocessing the start method that it had on Linux before Python 3.14.

    The newer one starts a helper process even for a ThreadPool, and runs a notebook again in each worker.
    """

    def find_spec(self, name: str, *_: object) -> "Any":
        if name != "multiprocessing":
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_amend(module: "Any") -> None:
            execute(module)
            if hasattr(module, "get_context"):  # Otherwise this is the program's own file of that name.
                module.context._default_context._default_context = module.get_context("fork")

        spec.loader.exec_module = execute_and_amend
        return spec


if "GISSA_SLOWDOWN" in os.environ:
    __import__("gissa_slow_clocks")
if sys.platform == "linux" and sys.version_info >= (3, 14):
    sys.meta_path.insert(0, _ForkByDefault())
