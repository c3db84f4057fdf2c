"""What a submission may read and do.

A `Sandbox` knows which protections this machine can give, and which paths are *secret*, such as a problem's
answers and the user's own files. From those and a problem's `Permissions` it makes the `Jail` of a program.
"""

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
from gissa.sandbox.records import Jail, KernelSupport
from gissa.sandbox.system import kernel_support

_ALWAYS_READABLE = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/usr/share/zoneinfo",
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
    # Python's mimetypes module fails if this file exists but cannot be read.
    "/etc/mime.types",
    # PyPy chooses the size of its heap from these.
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/sys/devices/system/cpu",
    # joblib counts the cores from these.
    "/sys/fs/cgroup/cpu.max",
    "/sys/fs/cgroup/cpu/cpu.cfs_quota_us",
    "/sys/fs/cgroup/cpu/cpu.cfs_period_us",
)
# The fonts' settings are here because matplotlib starts fc-list, which complains without them.
_READABLE_WITH_PROCESSES = ("/bin", "/usr/bin", "/etc/fonts")
# These are the parts of an installation that its interpreter or its compiler needs.
_NEEDED_TO_RUN = ("lib", "lib64", "conf")
_NEEDED_TO_COMPILE = (*_NEEDED_TO_RUN, "bin", "include", "libexec", "*-linux-gnu", "build.txt")
_SYSTEM_SITE_PACKAGES = ("/usr/lib*/py*/*-packages", "/usr/local/lib/py*/*-packages")


class Permissions(Struct, frozen=True, kw_only=True):
    """What a problem lets its submissions do."""

    libraries: tuple[str, ...] = ()  # Python may import these besides numpy, by distribution or import name.
    optional_libraries: tuple[str, ...] = ()  # It may import these too, if they are installed.
    processes: bool = False  # A driver among a package's included files may start processes regardless.
    file_writing: bool = True  # Writing is never allowed outside the working folder.


def toolchain_paths(tool: str, compiling: bool) -> list[str]:
    """Return what a compiler or an interpreter needs to read, from the system and from its installation."""
    installation = str(Path(tool).resolve().parent.parent)
    # A tool in ~/bin must not open up the user's home folder.
    prefixes = {"/", "/usr", "/usr/local", installation} - {str(Path.home())}
    patterns = _NEEDED_TO_COMPILE if compiling else _NEEDED_TO_RUN
    return [path for prefix in prefixes for name in patterns for path in glob(os.path.join(prefix, name))]


class Sandbox:
    """Makes jails that keep `secrets` out of reach, along with gissa's own files and the user's."""

    def __init__(self, mode: SandboxMode, secrets: Iterable[Path]) -> None:
        if mode == "off":
            self._support = KernelSupport(landlock_version=0, has_seccomp=False)
        else:
            self._support = kernel_support()
        self.is_complete = self._support.is_complete
        if mode == "required" and not self.is_complete:
            lacking = "seccomp" if self._support.landlock_version else "Landlock"
            raise UserError(
                f"others' programs need the sandbox, and this machine lacks {lacking};"
                " use Linux 5.13 or later on x86-64 or AArch64."
            )
        gissa_source = Path(__file__).parents[1]
        self._secrets: list[str | Path] = [*secrets, cache_dir(), data_dir(), Path.cwd(), gissa_source]
        self._secrets.append(tempfile.gettempdir())
        self._secrets += site.getsitepackages([sys.prefix, sys.base_prefix])
        for pattern in _SYSTEM_SITE_PACKAGES:
            self._secrets += glob(pattern)

    @property
    def protections(self) -> tuple[str, ...]:
        """The things that are protected from a program on this machine, for reports."""
        protections: tuple[str, ...] = ()
        if self._support.landlock_version:
            protections += ("files",)
        if self._support.has_seccomp:
            protections += ("network", "processes", "signals")
        return protections

    def make_jail(
        self, readable: Iterable[str], hidden: Iterable[str], permissions: Permissions
    ) -> Jail | None:
        """Grant the system's libraries and `readable`, except for the secrets and `hidden` paths in them.

        Return None if there is no protection to give.
        """
        if not self.protections:
            return None
        wanted = [*_ALWAYS_READABLE, *readable]
        if permissions.processes:
            wanted += _READABLE_WITH_PROCESSES
        grants = _Grants([*self._secrets, *hidden])
        for path in {os.path.realpath(path) for path in wanted if os.path.exists(path)}:
            grants.add(path)
        return Jail(
            readable=tuple(grants.readable),
            listable=tuple(grants.listable),
            landlock_version=self._support.landlock_version,
            uses_seccomp=self._support.has_seccomp,
            may_start_processes=permissions.processes,
            may_write_files=permissions.file_writing,
        )


class _Grants:
    """Collects the paths to grant, leaving out secrets.

    Landlock can grant a whole folder, but cannot make an exception inside it. So a folder that holds a
    secret is granted entry by entry.
    """

    def __init__(self, secrets: Iterable[str | Path]) -> None:
        self._secrets = {os.path.realpath(path) for path in secrets}
        self._holding_secrets = {str(parent) for secret in self._secrets for parent in Path(secret).parents}
        self.readable: set[str] = set()
        self.listable: set[str] = set()

    def add(self, path: str) -> None:
        if path not in self._holding_secrets or not os.path.isdir(path):
            self.readable.add(path)
            return
        if os.path.exists(f"{path}/os.py"):  # Python has to list its standard library to import from it.
            self.listable.add(path)
        for entry in os.scandir(path):
            if not entry.is_symlink():
                if entry.path not in self._secrets:
                    self.add(entry.path)
            elif entry.is_file():
                target = os.path.realpath(entry.path)
                if not self._is_within_a_secret(target):
                    self.readable.add(target)

    def _is_within_a_secret(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{secret}/") for secret in self._secrets)
