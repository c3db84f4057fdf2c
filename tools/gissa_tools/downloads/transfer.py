"""Downloading one file: retried, resumed in this run or the next, and checked before it takes its name."""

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

from gissa.errors import UserError
from gissa.files import file_digest
from gissa_tools.downloads.local import cannot_download
from gissa_tools.downloads.progress import byte_progress

RETRY = urllib3.Retry(
    total=4,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    raise_on_status=False,
    retry_after_max=30,
)
TIMEOUT_SECONDS = 60
FRUITLESS_ATTEMPTS = 3  # transfers in a row that may break off without getting further
_CHUNK = 1 << 16
# The hub answers 401 for a model that does not exist, so as not to reveal private ones.
_ABSENT = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


class Absent(UserError):
    """The server has nothing of that name, or will not give it."""


@contextmanager
def get(url: str, name: str, headers: Mapping[str, str]) -> Iterator[requests.Response]:
    """A response whose body is yet to be read. A busy server and a failed connection are tried again."""
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        try:
            response = session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            secure = isinstance(error, requests.exceptions.SSLError)
            raise cannot_download(name, f"no {'secure ' if secure else ''}connection to {url}") from error
        with response:
            answer = f"{url} answers {response.status_code} {response.reason}"
            if response.status_code in _ABSENT:
                raise Absent(f"cannot download {name}: {answer}. Check the name.")
            if not response.ok and response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                raise cannot_download(name, answer)
            yield response


def download(url: str, path: Path, name: str, sha256: str | None, headers: Mapping[str, str] = {}) -> None:
    """Make `path` hold the file, unless it exists. `name` is what to call it in messages."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial, version = (path.with_name(f"{path.name}.{suffix}") for suffix in ("partial", "version"))
    with version.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():  # else another gissa got it meanwhile
            print(f"Downloading {name} from {urllib3.util.parse_url(url).netloc}", file=sys.stderr)
            with partial.open("ab") as file:
                _complete(url, name, headers, file, version)
            if sha256 and file_digest(partial).hex() != sha256:
                partial.unlink()
                raise UserError(
                    f"the download of {name} lacks its published SHA-256 sum, and is removed. Try again."
                )
            partial.replace(path)
        version.unlink(missing_ok=True)


def _complete(url: str, name: str, headers: Mapping[str, str], file: IO[bytes], version: Path) -> None:
    furthest, fruitless = file.tell(), 0
    while not _append_rest(url, name, headers, file, version):
        fruitless = 0 if file.tell() > furthest else fruitless + 1
        furthest = max(furthest, file.tell())
        if fruitless == FRUITLESS_ATTEMPTS:
            raise cannot_download(name, f"it broke off after {file.tell():,} bytes")


def _append_rest(url: str, name: str, headers: Mapping[str, str], file: IO[bytes], version: Path) -> bool:
    """Whether one more transfer completes the file. `version` notes which file the bytes so far are of."""
    if version.read_text().startswith(f"{file.tell()} "):  # interrupted while its sum was checked
        return True
    wanted = {"Range": f"bytes={file.tell()}-"} if file.tell() else {}
    with get(url, name, {**headers, **wanted, "Accept-Encoding": "identity"}) as response:
        told = response.headers
        size = told.get("Content-Range", told.get("Content-Length", "")).rpartition("/")[2]
        served = f"{size} {told.get('ETag') or told.get('Last-Modified')}"
        if response.status_code == HTTPStatus.OK:
            _empty(file)
            version.write_text(served)
        elif response.status_code != HTTPStatus.PARTIAL_CONTENT or served != version.read_text():
            _empty(file)
            return False
        with byte_progress(name) as show:
            try:
                for chunk in response.raw.stream(_CHUNK, decode_content=False):
                    file.write(chunk)
                    show(file.tell(), int(size) if size.isdecimal() else None)
            except urllib3.exceptions.HTTPError:
                return False
    return not size.isdecimal() or file.tell() == int(size)


def _empty(file: IO[bytes]) -> None:
    file.seek(0)
    file.truncate()
