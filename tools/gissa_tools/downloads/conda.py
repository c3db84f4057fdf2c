"""Gets packages from conda-forge, with no conda installed: spaCy's models, and the PyPy that Kattis runs.

The rattler library reads conda-forge's index, chooses the packages and unpacks them. We download the archives
ourselves, so that a broken download resumes.
"""

from __future__ import annotations

import asyncio
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gissa.downloads import BYTES_PER_MB, downloads_dir
from gissa.errors import UserError
from gissa.programs.runtimes import kattis_prefix
from gissa_tools.downloads.transfer import download

if TYPE_CHECKING:
    from rattler import Gateway, RepoDataRecord

CHANNEL = "conda-forge"
KATTIS_PACKAGES = ("pypy3.8", "numpy")


def unpack_package(spec: str, destination: Path, sha256: str | None) -> None:
    """Unpack a package that suits every platform: the build that has this sum, or else the first build."""
    from rattler import package_streaming

    with _open_index() as index:
        builds_by_platform = asyncio.run(index.query([CHANNEL], ["noarch"], [spec], recursive=False))
    builds = [build for platform_builds in builds_by_platform for build in platform_builds]
    if sha256:
        builds = [build for build in builds if _sha256_of(build) == sha256]
    if not builds:
        raise UserError(f"{CHANNEL} has no {spec}; get it another way, and name its folder.")
    archive = _download_archive(min(builds, key=lambda build: build.build_number))
    package_streaming.extract(archive, destination)
    archive.unlink(missing_ok=True)


def install_kattis() -> None:
    """Install PyPy and numpy. The environment appears whole or not at all, so it is safe to interrupt."""
    from rattler import exceptions, install

    builds = _choose_kattis_builds()
    archives = [_download_archive(build) for build in builds]
    for build, archive in zip(builds, archives, strict=True):
        build.url = archive.as_uri()  # The installer then reads our download instead of making its own.

    prefix = kattis_prefix()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent, ignore_cleanup_errors=True) as staging:
        environment = Path(staging, "environment")
        packages = Path(staging, "packages")
        try:
            asyncio.run(install(builds, environment, cache_dir=packages, alternative_target_prefix=prefix))
        except exceptions.InstallerError as error:
            raise UserError(f"cannot install in {prefix} ({_root_cause(error)}).") from None
        shutil.rmtree(prefix, ignore_errors=True)
        environment.rename(prefix)
    for archive in archives:
        archive.unlink(missing_ok=True)


def _choose_kattis_builds() -> list[RepoDataRecord]:
    """Return builds of KATTIS_PACKAGES, and of all that they depend on, that work on this machine."""
    from rattler import VirtualPackage, exceptions, solve

    with _open_index() as index:
        machine = VirtualPackage.detect()
        try:
            return list(
                asyncio.run(solve([CHANNEL], KATTIS_PACKAGES, gateway=index, virtual_packages=machine))
            )
        except exceptions.SolverError:
            raise UserError(
                f"{CHANNEL} has no {' with '.join(KATTIS_PACKAGES)} for this machine;"
                " install PyPy and numpy another way, and pass its path as --runtime."
            ) from None


@contextmanager
def _open_index() -> Iterator[Gateway]:
    """Yield a client for the channel's index of packages."""
    from rattler import Client, Gateway, exceptions

    with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
        try:
            yield Gateway(Path(folder), client=Client.default_client())
        except exceptions.GatewayError as error:
            raise UserError(f"cannot reach {CHANNEL} ({_root_cause(error)}); check the network.") from None


def _download_archive(build: RepoDataRecord) -> Path:
    """Download a build's archive, and check it against the sum in the index."""
    path = (downloads_dir() / str(build.file_name)).absolute()
    megabytes = (build.size or 0) / BYTES_PER_MB
    download(build.url, path, f"{build.name.normalized} ({megabytes:,.1f} MB)", _sha256_of(build))
    return path


def _sha256_of(build: RepoDataRecord) -> str | None:
    return build.sha256.hex() if build.sha256 else None


def _root_cause(error: Exception) -> str:
    """rattler's message is a chain of causes, one on each line, and the last says the most."""
    return str(error).strip().rpartition("\n")[2].removeprefix("Caused by: ")
