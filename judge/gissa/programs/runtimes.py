"""The Python interpreters that contestants run on.

Each gets a bare virtual environment in the cache, with links to the allowed libraries and nothing else.
So a contestant can import the same things with or without a sandbox, whatever else is installed.
"""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec

from gissa.errors import UserError
from gissa.files import cache_dir
from gissa.programs import inside
from gissa.storage import cached_folder

_OWN_MODULES = {"sitecustomize.py": "startup.py", "gissa_slow_clocks.py": "slow_clocks.py"}
_PROBE_SECONDS = 900  # it may have to compile all of torch


class _Probe(msgspec.Struct, frozen=True):
    description: str
    executable: str
    versions: dict[str, str]
    missing: list[str]
    libraries: list[str]
    standard: list[str]
    site: list[str]


class Runtime(msgspec.Struct, frozen=True):
    description: str  # such as "CPython 3.11.7, numpy 2.4.6"
    folder: Path
    readable: tuple[str, ...]
    hidden: tuple[str, ...]  # its site-packages

    @property
    def python(self) -> str:
        return str(self.folder / "bin" / "python")

    @property
    def libraries(self) -> str:
        return str(self.folder / "libraries")

    @property
    def env(self) -> dict[str, str]:
        return {"PYTHONPATH": self.libraries}


def kattis_prefix() -> Path:
    """Where `gissa runtime install kattis` puts PyPy."""
    return cache_dir().resolve() / "runtimes" / "kattis"


def find_interpreter(name: str) -> Path:
    """`python` is gissa's own; then `kattis`, `pypy`, any command on the PATH, or a path."""
    if name in ("python", "cpython"):
        return Path(sys.executable)
    kattis = str(kattis_prefix() / "bin" / "pypy3")
    for candidate in {"kattis": [kattis], "pypy": ["pypy3", kattis]}.get(name, [name]):
        if found := shutil.which(os.path.expanduser(candidate)):
            return Path(found).absolute()
    if name in ("kattis", "pypy"):
        raise UserError(f"the runtime {name} is not installed; run `gissa runtime install kattis`.")
    raise UserError(f"there is no runtime {name}; choose python, pypy, kattis or the path of an interpreter.")


def _probe(interpreter: Path, script: str, links: Path, libraries: tuple[str, ...]) -> _Probe:
    command = [str(interpreter), "-E", "-c", script, str(links), *libraries]
    try:
        result = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, cwd=links, timeout=_PROBE_SECONDS
        )
        if os.strerror(errno.ENOSPC).encode() in result.stderr:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(links))
        probe = msgspec.json.decode(result.stdout.strip().rpartition(b"\n")[2], type=_Probe)
    except (msgspec.DecodeError, subprocess.TimeoutExpired):
        raise UserError(
            f"{interpreter} is not a working Python 3.8 or later; choose another --runtime."
        ) from None
    if probe.missing:
        raise UserError(f"{interpreter} cannot import {', '.join(probe.missing)}; install that there first.")
    return probe


def _stamps(interpreter: Path) -> list[tuple[str, int]]:
    """These change when the interpreter is replaced, or a library is installed or removed."""
    prefix = interpreter.parent.parent
    paths = [interpreter, *prefix.glob("lib/py*/*-packages"), *prefix.glob("local/lib/py*/*-packages")]
    paths += Path.home().glob(".local/lib/py*/site-packages")
    return sorted((str(path), path.stat().st_mtime_ns) for path in paths)


def load_runtime(name: str = "python", libraries: tuple[str, ...] = ()) -> Runtime:
    """The named interpreter, with numpy if it has it, and with `libraries` and their dependencies."""
    interpreter = find_interpreter(name)
    script = inside.script("probe.py")
    own_modules = {name: inside.script(source) for name, source in _OWN_MODULES.items()}

    def make(folder: Path) -> None:
        (folder / "libraries").mkdir()
        for module, text in own_modules.items():
            (folder / "libraries" / module).write_text(text, "utf-8")
        probe = _probe(interpreter, script, folder / "libraries", libraries)
        (folder / "probe.json").write_bytes(msgspec.json.encode(probe))
        home = os.path.dirname(probe.executable)
        (folder / "pyvenv.cfg").write_text(f"home = {home}\ninclude-system-site-packages = false\n")
        (folder / "bin").mkdir()
        (folder / "bin" / "python").symlink_to(probe.executable)

    folder = cached_folder("interpreters", (_stamps(interpreter), libraries, script, own_modules), make)
    probe = msgspec.json.decode((folder / "probe.json").read_bytes(), type=_Probe)
    versions = [f"{library} {version}".strip() for library, version in probe.versions.items()]
    beside = map(str, Path(probe.executable).parent.glob("libpypy*"))
    return Runtime(
        description=", ".join([probe.description, *(versions or ["no numpy"])]),
        folder=folder,
        readable=(str(folder), probe.executable, *beside, *probe.standard, *probe.libraries),
        hidden=tuple(probe.site),
    )
