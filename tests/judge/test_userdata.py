"""The move out of the cache, in a home folder of the test's own."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gissa.errors import UserError
from gissa.files import cache_dir, data_dir
from gissa.sandbox.policy import Permissions, Sandbox
from gissa.storage import data_subfolder

FILES = {"a.json": "first", "class/seed.json": "second", "class/marks/b.json": "third"}


def content(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def old(home):
    for name, text in FILES.items():
        path = cache_dir() / "things" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return cache_dir() / "things"


def test_everything_moves_and_stays_private(old):
    new = data_subfolder("things")
    assert (new, content(new), old.exists()) == (data_dir() / "things", FILES, False)
    assert new.stat().st_mode & 0o077 == 0


def test_with_gissa_cache_nothing_moves(old, monkeypatch):
    monkeypatch.setenv("GISSA_CACHE", str(old.parent))
    assert (data_subfolder("things"), content(old)) == (old, FILES)


def test_several_runs_at_once(old):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: content(data_subfolder("things")), range(8))) == [FILES] * 8


@pytest.mark.parametrize(("module", "step"), [(shutil, "copyfileobj"), (Path, "replace"), (Path, "unlink")])
@pytest.mark.parametrize("completed", range(3))
def test_an_interrupted_move_is_finished_later(old, monkeypatch, module, step, completed):
    real, calls = getattr(module, step), iter(range(99))

    def interrupt(*arguments, **options):
        if next(calls) == completed:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, step, interrupt)
        data_subfolder("things")
    assert (content(data_subfolder("things")), old.exists()) == (FILES, False)


def test_a_read_only_cache_is_copied_once(old, monkeypatch):
    def refuse(path, missing_ok=False):
        if path.is_relative_to(old):
            raise PermissionError

    monkeypatch.setattr(Path, "unlink", refuse)  # permissions would not stop root
    new = data_subfolder("things")
    assert content(new) == content(old) == FILES
    (new / "a.json").write_text("replaced")
    os.remove(new / "class/seed.json")
    assert content(data_subfolder("things")) == {"a.json": "replaced", "class/marks/b.json": "third"}


def test_a_name_clash_keeps_both(old, capsys):
    (data_dir() / "things").mkdir(parents=True)
    (data_dir() / "things/a.json").write_text("newer")
    assert content(data_subfolder("things")) == FILES | {"a.json": "newer", "a-2.json": "first"}
    assert "kept as a-2.json" in capsys.readouterr().err


def test_a_folder_that_the_user_linked_in_is_left_whole(old, home):
    old.symlink_to(old.rename(home / "synced"))
    assert content(data_subfolder("things")) == content(home / "synced") == FILES


def test_a_data_folder_that_cannot_be_written(old):
    data_dir().parent.mkdir(parents=True)
    data_dir().touch()
    with pytest.raises(UserError, match="set GISSA_CACHE"):
        data_subfolder("things")
    assert content(old) == FILES


def test_the_sandbox_hides_the_data_folder(old, home):
    secret = data_subfolder("things").resolve() / "a.json"
    (home / "open.txt").touch()
    jail = Sandbox("auto", []).make_jail([str(home)], [], Permissions())
    if jail is None:
        pytest.skip("no sandbox here")
    assert str(home.resolve() / "open.txt") in jail.readable
    assert not any(secret.is_relative_to(path) for path in jail.readable)
