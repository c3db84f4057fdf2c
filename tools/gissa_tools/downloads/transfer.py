"""Downloads one file: with retries, resumed in this run or the next, and checked before it gets its name.

While FILE is being downloaded, two files lie beside it. FILE.partial holds the bytes so far. FILE.version
records which version of the server's file they belong to, so that parts of two versions are never joined. It
is also the lock that keeps two gissa processes from downloading the same file.
"""

import fcntl
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import IO

import requests
import urllib3
from requests.adapters import HTTPAdapter

from gissa.downloads import (
    ABSENT_STATUSES,
    NoSuchDownload,
    download_failed,
    show_byte_progress,
    wrong_checksum,
)
from gissa.files import KIB, file_digest

# A failed connection and the statuses of a busy server are tried again, after longer and longer waits.
RETRY = urllib3.Retry(
    total=4,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    raise_on_status=False,
    retry_after_max=30,
)
_TIMEOUT_SECONDS = 60
_MAX_TRANSFERS_WITHOUT_PROGRESS = 3
_CHUNK_BYTES = 64 * KIB


def download(url: str, path: Path, name: str, sha256: str | None) -> None:
    """Download `url` to `path`, unless `path` exists. `name` is what messages call the file."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_name(f"{path.name}.partial")
    version_path = path.with_name(f"{path.name}.version")
    with version_path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():  # Another gissa process may have finished it while we waited for the lock.
            print(f"Downloading {name} from {urllib3.util.parse_url(url).netloc}", file=sys.stderr)
            with partial_path.open("ab") as file:
                _transfer_until_whole(url, name, file, version_path)
            if sha256 and file_digest(partial_path).hex() != sha256:
                partial_path.unlink()
                raise wrong_checksum(name)
            partial_path.replace(path)
        version_path.unlink(missing_ok=True)


def _transfer_until_whole(url: str, name: str, file: IO[bytes], version_path: Path) -> None:
    """Keep resuming a transfer that breaks off, for as long as it gets further."""
    most_bytes = file.tell()
    transfers_without_progress = 0
    while not _transfer_rest(url, name, file, version_path):
        if file.tell() > most_bytes:
            most_bytes = file.tell()
            transfers_without_progress = 0
        else:
            transfers_without_progress += 1
        if transfers_without_progress == _MAX_TRANSFERS_WITHOUT_PROGRESS:
            raise download_failed(name, f"it broke off after {file.tell():,} bytes")


def _transfer_rest(url: str, name: str, file: IO[bytes], version_path: Path) -> bool:
    """Ask once for the bytes that `file` lacks and append them. Return True if the file is then whole."""
    recorded_version = version_path.read_text()  # It is the file's size, a space, and its ETag or date.
    if recorded_version.startswith(f"{file.tell()} "):
        return True  # An earlier run got every byte, and was interrupted while it checked them.

    with _request(url, name, first_byte=file.tell()) as response:
        size = _size_of_whole_file(response.headers)
        tag = response.headers.get("ETag") or response.headers.get("Last-Modified")
        served_version = f"{size} {tag}"
        if response.status_code == HTTPStatus.OK:  # The server sends the file from its start.
            _clear(file)
            version_path.write_text(served_version)
        elif response.status_code != HTTPStatus.PARTIAL_CONTENT or served_version != recorded_version:
            _clear(file)  # The server's file has changed, so the next transfer starts over.
            return False
        with show_byte_progress(name) as progress:
            try:
                for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=False):
                    file.write(chunk)
                    progress(file.tell(), size or 0)
            except urllib3.exceptions.HTTPError:
                return False
    return size is None or file.tell() == size


def _size_of_whole_file(headers: Mapping[str, str]) -> int | None:
    if "Content-Range" in headers:
        size = headers["Content-Range"].rpartition("/")[2]  # The header reads `bytes FIRST-LAST/SIZE`.
    else:
        size = headers.get("Content-Length", "")
    return int(size) if size.isdecimal() else None


def _clear(file: IO[bytes]) -> None:
    file.seek(0)
    file.truncate()


@contextmanager
def _request(url: str, name: str, first_byte: int) -> Iterator[requests.Response]:
    """Ask for a file from `first_byte` on, and yield the response, whose body is yet to be read."""
    headers = {"Accept-Encoding": "identity"}  # Positions must count the file's bytes, not compressed ones.
    if first_byte:
        headers["Range"] = f"bytes={first_byte}-"
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        try:
            response = session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
        except requests.exceptions.SSLError as error:
            raise download_failed(name, f"no secure connection to {url}") from error
        except requests.RequestException as error:
            raise download_failed(name, f"no connection to {url}") from error
        with response:
            answer = f"{url} answers {response.status_code} {response.reason}"
            if response.status_code in ABSENT_STATUSES:
                raise NoSuchDownload(name, answer)
            # A range past the end means that the server's file has shrunk, which the caller handles.
            if not response.ok and response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                raise download_failed(name, answer)
            yield response
