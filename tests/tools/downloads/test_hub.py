"""The hub's real client, against a loopback server that answers as the hub does."""

import hashlib
import json
import shutil
from itertools import repeat

import pytest
from huggingface_hub import constants

from gissa.errors import UserError
from gissa.files import cache_dir
from gissa.hub import REVISIONS, model_folder

PINNED = "sentence-transformers/LaBSE"
NEEDED = {"config.json": b"{}", "model.safetensors": bytes(range(200)), "2_Dense/pytorch_model.bin": b"dense"}
UNUSED = {"pytorch_model.bin": b"twin", "onnx/model.onnx": b"other", "README.md": b"card"}
WEIGHTS = f"/{PINNED}/resolve/{REVISIONS[PINNED]}/model.safetensors"


def tree_entry(path, content):
    entry = {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
    if path.endswith(".safetensors"):
        entry["lfs"] = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    return entry


def publish(server, name, revision, commit):
    files = NEEDED | UNUSED
    tree = [tree_entry(path, content) for path, content in files.items()]
    server.files[f"/api/models/{name}/revision/{revision}"] = json.dumps({"id": name, "sha": commit}).encode()
    server.files[f"/api/models/{name}/tree/{commit}?recursive=true&expand=false"] = json.dumps(tree).encode()
    server.files |= {f"/{name}/resolve/{commit}/{path}": content for path, content in files.items()}


def content(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def hub(server, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    publish(server, PINNED, REVISIONS[PINNED], REVISIONS[PINNED])


def test_the_pinned_revision_is_fetched_once(server):
    publish(server, PINNED, "main", "0" * 40)
    folder = model_folder(PINNED)
    assert (folder.name, content(folder)) == (REVISIONS[PINNED], NEEDED)
    assert server.asked.count((WEIGHTS, 0)) == 1
    server.asked.clear()
    assert (model_folder("LaBSE"), server.asked) == (folder, [])


def test_another_model_stays_as_it_was_first_used(server):
    publish(server, "some/model", "main", "1" * 40)
    first = model_folder("some/model")
    publish(server, "some/model", "main", "2" * 40)
    assert model_folder("some/model") == first


def test_a_broken_transfer_is_one_line_and_the_next_run_keeps_the_whole_files(server, monkeypatch):
    monkeypatch.setattr("huggingface_hub.file_download.time.sleep", lambda seconds: None)
    server.faults[WEIGHTS] = repeat(0)
    with pytest.raises(UserError, match=r"^cannot download .*failed.*Run this again.*$"):
        model_folder(PINNED)
    server.faults.clear()
    server.asked.clear()
    assert content(model_folder(PINNED)) == NEEDED
    assert server.asked == [(WEIGHTS, 0)]


def test_weights_are_checked_against_the_hubs_sum(server):
    server.faults[WEIGHTS] = iter(["garbled"])
    with pytest.raises(UserError, match="SHA-256"):
        model_folder(PINNED)
    assert content(model_folder(PINNED)) == NEEDED


def test_offline_without_a_copy(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="HF_HUB_OFFLINE is set"):
        model_folder(PINNED)


def test_a_model_in_the_hubs_cache_needs_no_connection(monkeypatch):
    folder = model_folder(PINNED)
    shutil.rmtree(cache_dir())
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert model_folder(PINNED) == folder


def test_the_users_copy_comes_first(server, tmp_path):
    (tmp_path / "LaBSE").mkdir()
    assert (model_folder(PINNED, tmp_path), server.asked) == (tmp_path / "LaBSE", [])


@pytest.mark.parametrize(
    ("name", "message"), [("no/such", "404.*Check the name"), ("../x", "neither a folder")]
)
def test_wrong_names(name, message):
    with pytest.raises(UserError, match=message):
        model_folder(name)
