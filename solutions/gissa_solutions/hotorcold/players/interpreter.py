"""Sets up PyPy for a run of a few seconds, and does nothing under another Python.

The default player imports this before numpy, because importing numpy is a tenth of the run.
"""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module

# PyPy collects all garbage whenever its heap has grown by a fixed share. A list with room for this many items
# is never touched and takes no real memory, but counts as heap and makes the collections several times rarer.
_BALLAST_ITEMS = 24 << 20
# Compiling pays only for loops and branches that run about five times as often as PyPy asks by default.
_JIT_SETTINGS = "threshold=5000,trace_eagerness=1000"

HEAP_BALLAST: list[float] = []
with suppress(ImportError, MemoryError):
    import_module("pypyjit").set_param(_JIT_SETTINGS)
    HEAP_BALLAST = import_module("__pypy__").newlist_hint(_BALLAST_ITEMS)
    HEAP_BALLAST.append(0.0)
