"""What all downloads share: where they go, their errors, and the folder that a user may provide instead.

This imports no network library, which keeps other commands fast.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gissa.errors import UserError
from gissa.files import cache_dir

BYTES_PER_MB = 1_000_000
# These HTTP statuses mean "no such file". Some servers answer 401 or 403, to keep private files secret.
ABSENT_STATUSES = (401, 403, 404, 410)

ByteProgress = Callable[[int, int], None]  # It is told how many bytes are done, and how many there are.


def downloads_dir() -> Path:
    """The folder in the cache that holds downloaded files."""
    return cache_dir() / "sources"


def sources_folder(named_folder: Path | None) -> Path | None:
    """The folder in which a user with a poor connection provides what gissa would otherwise download.

    It is `named_folder`, or else the folder in GISSA_SOURCES, if there is one.
    """
    folder = named_folder or os.environ.get("GISSA_SOURCES")
    if not folder:
        return None
    if not Path(folder).is_dir():
        raise UserError(f"the sources folder {folder} does not exist.")
    return Path(folder)


class NoSuchDownload(UserError):
    """The server has nothing of this name, or will not give it out."""

    def __init__(self, name: str, answer: str) -> None:
        super().__init__(f"cannot download {name}: {answer}. Check the name.")


def wrong_checksum(name: str) -> UserError:
    return UserError(
        f"the download of {name} does not match its published SHA-256 sum, and is removed. Try again."
    )


def download_failed(name: str, cause: str) -> UserError:
    """The error for a download that may succeed another time."""
    return UserError(
        f"cannot download {name}: {cause}. Run this again to continue, or put a copy in a folder"
        " and name that folder in GISSA_SOURCES."
    )


@contextmanager
def show_byte_progress(label: str) -> Iterator[ByteProgress]:
    """Show the progress of a long download or read, in whole megabytes."""
    from gissa.render.terminal import show_progress

    with show_progress(label, unit="MB") as show:
        megabytes_shown = 0

        def report(done_bytes: int, total_bytes: int) -> None:
            nonlocal megabytes_shown
            megabytes = done_bytes // BYTES_PER_MB
            if megabytes != megabytes_shown:
                megabytes_shown = megabytes
                show(megabytes, max(total_bytes // BYTES_PER_MB, megabytes, 1))

        yield report
