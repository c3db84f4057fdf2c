import hashlib
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat

import pytest

from gissa.errors import UserError
from gissa_tools.downloads import transfer
from gissa_tools.downloads.transfer import download

CONTENT = random.Random(0).randbytes(1000)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def fetch(server, tmp_path):
    server.files["/file"] = CONTENT

    def fetch(faults=(), sha256=None):
        server.faults["/file"] = iter(faults)
        download(f"{server.url}/file", tmp_path / "file", "the file", sha256)
        return (tmp_path / "file").read_bytes()

    return fetch


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        ([], [0]),
        (["busy", "busy"], [0, 0, 0]),
        ([990], [0, 990]),
        ([100] * 9, list(range(0, 1000, 100))),
        ([500, "busy", 0], [0, 500, 500, 500]),
        ([500, "no ranges"], [0, 500]),
    ],
)
def test_a_download_outlasts_faults(server, fetch, tmp_path, faults, starts):
    assert fetch(faults, SHA256) == CONTENT
    assert [start for _, start in server.asked] == starts
    assert list(tmp_path.iterdir()) == [tmp_path / "file"]


@pytest.mark.parametrize(("fault", "cause"), [(0, "broke off after 990 bytes"), ("busy", "503")])
def test_the_next_run_resumes(server, fetch, tmp_path, fault, cause):
    with pytest.raises(UserError, match=f"{cause}.*Run this again"):
        fetch(chain([990], repeat(fault)))
    assert not (tmp_path / "file").exists()
    assert (fetch(), server.asked[-1]) == (CONTENT, ("/file", 990))


@pytest.mark.parametrize("changed", [CONTENT[::-1], CONTENT[:10]], ids=["as long", "shorter"])
def test_two_versions_of_a_file_are_never_joined(server, fetch, changed):
    with pytest.raises(UserError):
        fetch(chain([500], repeat(0)))
    server.files["/file"] = changed
    assert fetch() == changed


def test_a_wrong_sum_starts_over(fetch):
    with pytest.raises(UserError, match="SHA-256"):
        fetch(["garbled"], SHA256)
    assert fetch(sha256=SHA256) == CONTENT


def test_an_interrupted_check_needs_no_new_transfer(server, fetch, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transfer, "file_digest", interrupt)
        fetch(sha256=SHA256)
    assert (fetch(sha256=SHA256), len(server.asked)) == (CONTENT, 1)


def test_runs_at_once_download_once(server, fetch):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: fetch(), range(4))) == [CONTENT] * 4
    assert len(server.asked) == 1


def test_no_connection(server, fetch):
    server.shutdown()
    server.server_close()
    with pytest.raises(UserError, match="no connection"):
        fetch()
