"""Packages from conda-forge, with no conda installed: spaCy's models, and Kattis's runtime."""

from __future__ import annotations

import asyncio
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gissa.errors import UserError
from gissa.files import cache_dir
from gissa.programs.runtimes import kattis_prefix
from gissa_tools.downloads.transfer import download

if TYPE_CHECKING:
    from rattler import Gateway, RepoDataRecord

CHANNEL = "conda-forge"
KATTIS_PACKAGES = ("pypy3.8", "numpy")


@contextmanager
def _index() -> Iterator[Gateway]:
    from rattler import Client, Gateway, exceptions

    with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
        try:
            yield Gateway(Path(folder), client=Client.default_client())
        except exceptions.GatewayError as error:
            raise UserError(f"cannot reach {CHANNEL} ({_cause(error)}); check the network.") from None


def _cause(error: Exception) -> str:
    """rattler gives a chain of causes, a line each."""
    return str(error).strip().rpartition("\n")[2].removeprefix("Caused by: ")


def _archive(record: RepoDataRecord) -> Path:
    """The package's file, checked against the index's sum."""
    path = Path(cache_dir(), "sources", record.file_name).absolute()
    label = f"{record.name.normalized} ({(record.size or 0) / 1e6:,.1f} MB)"
    download(record.url, path, label, record.sha256.hex() if record.sha256 else None)
    return path


def unpack(spec: str, destination: Path, sha256: str | None) -> None:
    """Extract a package that suits every platform: the build with that sum, or else its first."""
    from rattler import package_streaming

    with _index() as index:
        found = asyncio.run(index.query([CHANNEL], ["noarch"], [spec], recursive=False))
    builds = [build for subdir in found for build in subdir if sha256 in (None, (build.sha256 or b"").hex())]
    if not builds:
        raise UserError(f"{CHANNEL} has no {spec}; get it another way, and name its folder.")
    archive = _archive(min(builds, key=lambda build: build.build_number))
    package_streaming.extract(archive, destination)
    archive.unlink(missing_ok=True)


def install_kattis() -> None:
    """The environment appears whole or not at all, so it is safe to interrupt."""
    from rattler import VirtualPackage, exceptions, install, solve

    with _index() as index:
        try:
            records = asyncio.run(
                solve([CHANNEL], KATTIS_PACKAGES, gateway=index, virtual_packages=VirtualPackage.detect())
            )
        except exceptions.SolverError:
            raise UserError(
                f"{CHANNEL} has no {' with '.join(KATTIS_PACKAGES)} for this machine;"
                " install PyPy and numpy another way, and pass its path as --runtime."
            ) from None
    archives = [_archive(record) for record in records]
    for record, archive in zip(records, archives, strict=True):
        record.url = archive.as_uri()
    prefix = kattis_prefix()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent, ignore_cleanup_errors=True) as staging:
        environment, packages = Path(staging, "environment"), Path(staging, "packages")
        try:
            asyncio.run(install(records, environment, cache_dir=packages, alternative_target_prefix=prefix))
        except exceptions.InstallerError as error:
            raise UserError(f"cannot install in {prefix} ({_cause(error)}).") from None
        shutil.rmtree(prefix, ignore_errors=True)
        environment.rename(prefix)
    for archive in archives:
        archive.unlink(missing_ok=True)
