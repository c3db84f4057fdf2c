"""A launcher reuses Landlock rules between runs, and that must never change what a run may read."""

import os
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest

from gissa.sandbox import spawn
from gissa.sandbox.policy import Permissions, Sandbox
from gissa.sandbox.records import ProcessSpec

pytestmark = pytest.mark.needs("sandbox")


@pytest.fixture
def clock(monkeypatch):
    """The time that decides when rules expire. It moves only when a test sets `now`."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(spawn, "time", clock)
    monkeypatch.setattr(spawn, "_FIRST_HELD_FD", 100)
    yield clock
    spawn._reusable_rules.cache_clear()


@pytest.fixture
def file(tmp_path):
    (tmp_path / "file").write_text("text")
    return tmp_path / "file"


def jail_for(*paths):
    return Sandbox("required", []).make_jail(map(str, paths), [], Permissions(processes=True))


def can_read(path, jail):
    spec = ProcessSpec((), {}, "/nonexistent", 1, 1, 1, 1)
    with closing(spawn.LandlockRuleset(spec, jail)) as ruleset:

        def confine():
            spawn._drop_privileges()
            ruleset.enforce()

        return subprocess.run(["/bin/cat", path], preexec_fn=confine, capture_output=True).stdout == b"text"


def replace_file(path):
    path.unlink()
    path.write_text("text")


def test_a_rule_serves_only_the_jails_that_name_its_path(clock, file):
    assert can_read(file, jail_for(file))
    assert not can_read(file, jail_for())
    assert can_read(file, jail_for(file))


def test_rules_expire_and_their_files_are_closed(clock, file):
    assert can_read(file, jail_for(file))
    open_files = len(os.listdir("/proc/self/fd"))
    replace_file(file)
    clock.now += spawn._RULE_REUSE_SECONDS
    assert can_read(file, jail_for(file))
    assert len(os.listdir("/proc/self/fd")) == open_files


def test_a_path_of_one_run_is_opened_anew(clock, file):
    jail = jail_for().also_reading(str(file))
    assert can_read(file, jail)
    replace_file(file)
    assert can_read(file, jail)


def test_rules_work_without_room_to_keep_them(clock, file, monkeypatch):
    monkeypatch.setattr(spawn, "_FIRST_HELD_FD", 2**31 - 1)
    assert can_read(file, jail_for(file))
    assert can_read(file, jail_for(file))
