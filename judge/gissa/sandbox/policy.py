"""What a contestant may read, and which protections this machine can give."""

import os
import site
import sys
import tempfile
from collections.abc import Iterable
from glob import glob
from pathlib import Path

from msgspec import Struct

from gissa.errors import UserError
from gissa.files import cache_dir, data_dir
from gissa.options import SandboxMode
from gissa.sandbox.records import Jail, Support
from gissa.sandbox.spawn import support

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/etc/localtime", "/usr/share/zoneinfo", "/dev/zero", "/dev/random", "/dev/urandom"),
    "/etc/mime.types",  # Python's mimetypes fails on it if it exists and cannot be read
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),  # PyPy sizes its heap by these
    *("/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us"),  # joblib counts cores by these
    "/sys/fs/cgroup/cpu/cpu.cfs_period_us",
)
# For a program that may start processes. matplotlib starts fc-list, which complains without its settings.
_COMMANDS = ("/bin", "/usr/bin", "/etc/fonts")
_TO_RUN = ("lib", "lib64", "conf")
_TO_COMPILE = (*_TO_RUN, "bin", "include", "libexec", "*-linux-gnu", "build.txt")
_OTHER_PYTHONS = ("/usr/lib*/py*/*-packages", "/usr/local/lib/py*/*-packages")


class Permissions(Struct, frozen=True, kw_only=True):
    """What a problem lets its programs do."""

    libraries: tuple[str, ...] = ()  # what Python may import besides numpy, by distribution or import name
    processes: bool = False  # a driver among a package's included files may start them regardless
    file_writing: bool = True  # in the working folder


def toolchain(tool: str, compiling: bool) -> list[str]:
    """The folders that a compiler or an interpreter works from."""
    prefixes = {"/", "/usr", "/usr/local", str(Path(tool).resolve().parent.parent)} - {str(Path.home())}
    names = _TO_COMPILE if compiling else _TO_RUN
    return [path for prefix in prefixes for name in names for path in glob(os.path.join(prefix, name))]


class Sandbox:
    def __init__(self, mode: SandboxMode, secrets: Iterable[Path]) -> None:
        self._support = Support(0, False) if mode == "off" else support()
        self.complete = bool(self._support.landlock and self._support.seccomp)
        if mode == "required" and not self.complete:
            lacking = "seccomp" if self._support.landlock else "Landlock"
            raise UserError(
                f"others' programs need the sandbox, and this machine lacks {lacking};"
                " use Linux 5.13 or later on x86-64 or AArch64."
            )
        self._secrets = [
            *map(str, (*secrets, cache_dir(), data_dir(), Path.cwd(), Path(__file__).parents[1])),
            tempfile.gettempdir(),
            *site.getsitepackages([sys.prefix, sys.base_prefix]),
            *(path for pattern in _OTHER_PYTHONS for path in glob(pattern)),
        ]

    @property
    def protections(self) -> tuple[str, ...]:
        files = ("files",) if self._support.landlock else ()
        return files + (("network", "processes", "signals") if self._support.seccomp else ())

    def jail(self, readable: Iterable[str], hidden: Iterable[str], permissions: Permissions) -> Jail | None:
        """Access to the system's libraries and to `readable`, except for secrets that lie inside them."""
        if not self.protections:
            return None
        secrets = {os.path.realpath(path) for path in (*self._secrets, *hidden)}
        holding_secrets = {str(parent) for secret in secrets for parent in Path(secret).parents}
        allowed: list[str] = []
        listable: list[str] = []

        def allow(path: str) -> None:
            # Landlock only grants, so a folder with a secret inside is granted entry by entry.
            if path not in holding_secrets or not os.path.isdir(path):
                allowed.append(path)
                return
            if os.path.exists(f"{path}/os.py"):  # Python lists its standard library to import from it
                listable.append(path)
            for entry in os.scandir(path):
                if not entry.is_symlink():
                    if entry.path not in secrets:
                        allow(entry.path)
                elif entry.is_file():
                    target = os.path.realpath(entry.path)
                    if not any(f"{target}/".startswith(f"{secret}/") for secret in secrets):
                        allowed.append(target)

        commands = _COMMANDS if permissions.processes else ()
        for path in {
            os.path.realpath(path) for path in (*_SYSTEM, *commands, *readable) if os.path.exists(path)
        }:
            allow(path)
        return Jail(
            tuple(set(allowed)),
            tuple(set(listable)),
            *self._support,
            permissions.processes,
            permissions.file_writing,
        )
