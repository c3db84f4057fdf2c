"""The real rattler library, against a small channel on a loopback server."""

import hashlib
import io
import json
import subprocess
import tarfile

import pytest

from gissa.downloads import downloads_dir
from gissa.errors import UserError
from gissa.programs.runtimes import find_interpreter, kattis_prefix
from gissa_tools.downloads import conda
from gissa_tools.vectors.sources import fetch_spacy_model

pytestmark = pytest.mark.needs("rattler")
# conda replaces the folder that a package was built in with the one that it is installed in.
BUILD_FOLDER = "/opt/placeholder"


def make_archive(index, files):
    paths = []
    for name, text in files.items():
        entry = {"_path": name, "path_type": "hardlink", "size_in_bytes": len(text)}
        entry["sha256"] = hashlib.sha256(text.encode()).hexdigest()
        if BUILD_FOLDER in text:
            entry |= {"prefix_placeholder": BUILD_FOLDER, "file_mode": "text"}
        paths.append(entry)
    info = {
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": paths}),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:bz2") as tar:
        for name, text in (info | files).items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


@pytest.fixture
def publish(server, monkeypatch):
    """Add a package to the channel, and return its address on the server and its SHA-256 sum."""
    monkeypatch.setattr(conda, "CHANNEL", f"{server.url}/channel")
    packages = {}

    def add(name, files, version="1.0", build=0, depends=()):
        index = {"name": name, "version": version, "build": str(build), "build_number": build}
        index |= {"depends": list(depends), "subdir": "noarch", "noarch": "generic"}
        archive = make_archive(index, files)
        sha256 = hashlib.sha256(archive).hexdigest()
        file_name = f"{name}-{version}-{build}.tar.bz2"
        packages[file_name] = index | {"sha256": sha256, "size": len(archive)}
        repodata = {"info": {"subdir": "noarch"}, "packages": packages}
        server.files["/channel/noarch/repodata.json"] = json.dumps(repodata).encode()
        server.files[f"/channel/noarch/{file_name}"] = archive
        return f"/channel/noarch/{file_name}", sha256

    return add


@pytest.fixture
def publish_pypy(publish):
    def add(version):
        script = f"#!/bin/sh\necho {version}; cat {BUILD_FOLDER}/lib/ffi {BUILD_FOLDER}/lib/numpy\n"
        publish("libffi", {"lib/ffi": "ffi "})
        publish("numpy", {"lib/numpy": "numpy"}, depends=["pypy3.8"])
        address, _ = publish("pypy3.8", {"bin/pypy3": script}, version, depends=["libffi"])
        return address

    return add


def run_pypy():
    return subprocess.check_output([find_interpreter("kattis")], text=True).split()


def test_the_first_build_is_unpacked_unless_a_sum_names_another(publish, tmp_path):
    _, later_sum = publish("model", {"which": "later"}, build=1)
    publish("model", {"which": "first"})
    publish("model", {"which": "another version"}, version="2.0")
    for sha256, expected in ((None, "first"), (later_sum, "later")):
        conda.unpack_package("model ==1.0", tmp_path / expected, sha256)
        assert (tmp_path / expected / "which").read_text() == expected
    assert not list(downloads_dir().glob("*.tar.bz2"))


@pytest.mark.parametrize(("spec", "sha256"), [("other", None), ("model ==2.0", None), ("model", "0" * 64)])
def test_a_package_that_the_channel_lacks_is_named(publish, tmp_path, spec, sha256):
    publish("model", {"which": "first"})
    with pytest.raises(UserError, match=f"has no {spec};"):
        conda.unpack_package(spec, tmp_path / "model", sha256)


def test_a_channel_without_an_index_is_one_line(publish, tmp_path):
    with pytest.raises(UserError, match="cannot reach") as error:
        conda.unpack_package("model", tmp_path / "model", None)
    assert "\n" not in str(error.value)


def test_a_spacy_model_outlasts_a_broken_download_and_is_fetched_once(publish, server):
    files = {"site-packages/da_core_news_md/da_core_news_md-3.8.0/vocab/vectors": "matrix"}
    address, _ = publish("spacy-model-da_core_news_md", files, "3.8.0")
    server.faults[address] = iter([100])
    for _ in range(2):
        assert (fetch_spacy_model("da_core_news_md") / "vocab/vectors").read_text() == "matrix"
    assert [start for path, start in server.asked if path == address] == [0, 100]


def test_pypy_is_installed_with_its_dependencies_and_works_where_it_ends_up(publish_pypy, server):
    address = publish_pypy("7.3")
    conda.install_kattis()
    assert run_pypy() == ["7.3", "ffi", "numpy"]
    assert server.asked.count((address, 0)) == 1
    assert list(kattis_prefix().parent.iterdir()) == [kattis_prefix()]
    assert not list(downloads_dir().glob("*.tar.bz2"))


def test_a_damaged_download_leaves_the_old_installation_until_a_good_one_replaces_it(publish_pypy, server):
    publish_pypy("7.3")
    conda.install_kattis()
    server.faults[publish_pypy("7.4")] = iter(["garbled"])
    with pytest.raises(UserError, match="SHA-256"):
        conda.install_kattis()
    assert run_pypy()[0] == "7.3"
    conda.install_kattis()
    assert run_pypy()[0] == "7.4"


def test_a_machine_without_a_pypy_is_told_what_to_do(publish):
    publish("numpy", {"lib/numpy": "numpy"})
    with pytest.raises(UserError, match="for this machine; install PyPy and numpy another way"):
        conda.install_kattis()
    assert not kattis_prefix().exists()
