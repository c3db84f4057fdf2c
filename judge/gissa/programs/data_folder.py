"""Showing a program a folder of data, without the secrets that lie in it or that it links to."""

import os
from collections.abc import Iterable
from pathlib import Path


class VisibleData:
    def __init__(self, folder: Path, secrets: Iterable[Path]) -> None:
        self._root = folder.resolve()
        self._secrets = [secret.resolve() for secret in secrets if secret.exists()]
        files = [*self._secrets]
        for secret in self._secrets:
            if secret.is_dir() and secret.is_relative_to(self._root) and secret != self._root:
                files += filter(Path.is_file, secret.rglob("*"))
        self._identities = {_identity(path.stat()) for path in files if path != self._root}

    def _leads_to_a_secret(self, link: os.DirEntry[str]) -> bool:
        """A secret folder around the data, such as the task's own, hides all of itself but the data."""
        target = Path(link.path).resolve()
        around = [self._root, *self._root.parents] if target.is_relative_to(self._root) else []
        return any(target.is_relative_to(secret) for secret in self._secrets if secret not in around)

    def mirror(self, twin: Path) -> list[str]:
        """Make `twin` a tree of folders and of links to the files. Returns the real paths to let it read."""
        return self._mirror(str(self._root), str(twin), ())[0]

    def _mirror(self, folder: str, twin: str, above: tuple[str, ...]) -> tuple[list[str], bool]:
        """Also returns whether it is free of secrets. One rule then grants it, and not one for each file."""
        os.mkdir(twin)
        inside: list[str] = []
        elsewhere: list[str] = []
        whole = True
        for entry in os.scandir(folder):
            if not (entry.is_dir() or entry.is_file()):
                continue
            is_link = entry.is_symlink()
            if _identity(entry.stat()) in self._identities or (is_link and self._leads_to_a_secret(entry)):
                whole = False
                continue
            path = os.path.realpath(entry.path) if is_link else entry.path
            if entry.is_file():
                os.symlink(path, f"{twin}/{entry.name}")
                (elsewhere if is_link else inside).append(path)
            elif path not in (folder, *above):
                granted, is_whole = self._mirror(path, f"{twin}/{entry.name}", (folder, *above))
                elsewhere += granted
                whole &= is_whole
        return [*([folder] if whole else inside), *elsewhere], whole


def _identity(status: os.stat_result) -> tuple[int, int]:
    """The same for all the names of a file, hard links too."""
    return status.st_dev, status.st_ino
