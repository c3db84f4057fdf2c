"""The Python interpreters that submissions run on.

A *runtime* is an interpreter with a bare virtual environment in the cache, which has links to the allowed
libraries and nothing else. So a submission can import the same things with or without the sandbox, whatever
else is installed. The interpreter finds those libraries itself, by running inside/probe.py.
"""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec

from gissa.errors import UserError
from gissa.files import cache_dir, file_stamp
from gissa.programs import inside
from gissa.storage import cached_folder

# These scripts from inside/ are installed among the libraries, under these module names.
_INSTALLED_SCRIPTS = {"sitecustomize.py": "startup.py", "gissa_slow_clocks.py": "slow_clocks.py"}
_NO_NUMPY = "no numpy"
_PROBE_TIMEOUT_SECONDS = 900  # The probe may have to compile all of torch to bytecode.


class MissingLibraries(UserError):
    """Libraries that a program may import, but that its interpreter lacks."""

    def __init__(self, interpreter: Path, names: list[str]) -> None:
        super().__init__(f"{interpreter} cannot import {', '.join(names)}; install that there first.")
        self.names = names


class Runtime(msgspec.Struct, frozen=True):
    """An interpreter with its allowed libraries."""

    description: str  # An example is "CPython 3.11.7, numpy 2.4.6".
    libraries: tuple[str, ...]  # These are the libraries that were asked for and found.
    folder: Path  # This is the virtual environment.
    readable: tuple[str, ...]  # A jail must grant these paths.
    hidden: tuple[str, ...]  # A jail must not grant these, which hold all the other installed libraries.

    @property
    def python(self) -> str:
        return str(self.folder / "bin" / "python")

    @property
    def libraries_folder(self) -> str:
        return str(self.folder / "libraries")

    @property
    def env(self) -> dict[str, str]:
        return {"PYTHONPATH": self.libraries_folder}

    def versions(self) -> dict[str, str]:
        """Return the version of the interpreter and of each library, including those that others need."""
        from importlib.metadata import distributions

        interpreter, *named = self.description.split(", ")
        versions = {"Python": interpreter}
        for distribution in distributions(path=[self.libraries_folder]):
            versions[distribution.name.lower()] = distribution.version
        # Debian's packages bring no metadata along, so the description is all that we know of them.
        for name, _, version in (library.partition(" ") for library in named if library != _NO_NUMPY):
            versions.setdefault(name, version)
        return versions


class _ProbeReply(msgspec.Struct, frozen=True):
    """What inside/probe.py prints."""

    description: str
    executable: str
    versions: dict[str, str]
    missing: list[str]  # These libraries were asked for, but are not installed.
    libraries: list[str]  # These are the paths that were linked.
    standard: list[str]  # These are the folders of the standard library.
    site: list[str]  # These are the site-packages folders.


def load_runtime(
    name: str = "python", libraries: tuple[str, ...] = (), optional_libraries: tuple[str, ...] = ()
) -> Runtime:
    """Return the named interpreter with `libraries`, and with numpy and the optional ones if it has them."""
    libraries = ("numpy?", *libraries, *(f"{library}?" for library in optional_libraries))
    interpreter = find_interpreter(name)
    probe_script = inside.read_script("probe.py")
    modules = {module: inside.read_script(script) for module, script in _INSTALLED_SCRIPTS.items()}

    def fill(folder: Path) -> None:
        (folder / "libraries").mkdir()
        for module, text in modules.items():
            (folder / "libraries" / module).write_text(text, "utf-8")
        probe = _run_probe(interpreter, probe_script, folder / "libraries", libraries)
        (folder / "probe.json").write_bytes(msgspec.json.encode(probe))
        home = os.path.dirname(probe.executable)
        (folder / "pyvenv.cfg").write_text(f"home = {home}\ninclude-system-site-packages = false\n")
        (folder / "bin").mkdir()
        (folder / "bin" / "python").symlink_to(probe.executable)

    cache_key = (_installation_stamp(interpreter), libraries, probe_script, modules)
    folder = cached_folder("interpreters", cache_key, fill)
    probe = msgspec.json.decode((folder / "probe.json").read_bytes(), type=_ProbeReply)
    versions = [f"{library} {version}".strip() for library, version in probe.versions.items()]
    pypy_libraries = [str(path) for path in Path(probe.executable).parent.glob("libpypy*")]
    return Runtime(
        description=f"{probe.description}, {', '.join(versions) or _NO_NUMPY}",
        libraries=tuple(probe.versions),
        folder=folder,
        readable=(str(folder), probe.executable, *pypy_libraries, *probe.standard, *probe.libraries),
        hidden=tuple(probe.site),
    )


def kattis_prefix() -> Path:
    """The folder in which `gissa runtime install kattis` puts PyPy."""
    return cache_dir().resolve() / "runtimes" / "kattis"


def find_interpreter(name: str) -> Path:
    """`name` is `python` for gissa's own interpreter, `kattis`, `pypy`, a command on the PATH, or a path."""
    if name in ("python", "cpython"):
        return Path(sys.executable)
    kattis_pypy = str(kattis_prefix() / "bin" / "pypy3")
    aliases = {"kattis": [kattis_pypy], "pypy": ["pypy3", kattis_pypy]}
    for candidate in aliases.get(name, [name]):
        path = shutil.which(os.path.expanduser(candidate))
        if path:
            return Path(path).absolute()
    if name in aliases:
        raise UserError(f"the runtime {name} is not installed; run `gissa runtime install kattis`.")
    raise UserError(f"there is no runtime {name}; choose python, pypy, kattis or the path of an interpreter.")


def _installation_stamp(interpreter: Path) -> object:
    """A value that changes when the interpreter is replaced, or a library is installed or removed."""
    prefix = interpreter.parent.parent
    paths = [
        interpreter,
        *prefix.glob("lib/py*/*-packages"),
        *prefix.glob("local/lib/py*/*-packages"),
        *Path.home().glob(".local/lib/py*/site-packages"),
    ]
    return sorted((str(path), file_stamp(path)) for path in paths)


def _run_probe(interpreter: Path, script: str, folder: Path, libraries: tuple[str, ...]) -> _ProbeReply:
    """Have the interpreter link `libraries` into `folder`, and describe itself."""
    command = [str(interpreter), "-E", "-c", script, str(folder), *libraries]
    try:
        finished = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, cwd=folder, timeout=_PROBE_TIMEOUT_SECONDS
        )
        if os.strerror(errno.ENOSPC).encode() in finished.stderr:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
        _, _, last_line = finished.stdout.strip().rpartition(b"\n")
        probe = msgspec.json.decode(last_line, type=_ProbeReply)
    except (msgspec.DecodeError, subprocess.TimeoutExpired):
        raise UserError(
            f"{interpreter} is not a working Python 3.8 or later; choose another --runtime."
        ) from None
    if probe.missing:
        raise MissingLibraries(interpreter, probe.missing)
    return probe
