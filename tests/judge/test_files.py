import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa.errors import UserError
from gissa.files import atomic_path, decode, read_text, tree_stamp, walk_files, write_bytes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["id,text\nxx,x;€x\n", "på\när\nö\n", "# på\n1,é\n", "*é\n", "_0,°C\n"])
def test_text_reads_alike_in_each_encoding(tmp_path, text, encoding):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file", 100) == text


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode_is_never_mistaken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding), "file")[0] == text


def test_bytes_in_no_supported_encoding_are_refused():
    with pytest.raises(UserError, match="save it as UTF-8"):
        decode("1,ťava\n2,šťastný\n".encode("cp1250"), "file")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as temporary:
        temporary.write_text("new")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UserError, match="pipe"):
        write_bytes(tmp_path / "pipe", b"data")
    assert (tmp_path / "pipe").is_fifo()


def test_a_walk_follows_links_but_not_loops_or_ignored_names(tmp_path):
    (tmp_path / "a").mkdir()
    for name in ("a/file", "a/.hidden"):
        (tmp_path / name).touch()
    (tmp_path / "b").symlink_to("a")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert walk_files(tmp_path, re.compile(r"\.")) == [tmp_path / "a/file", tmp_path / "b/file"]
    with pytest.raises(UserError, match="over 3 files"):
        walk_files(tmp_path, max_entries=3)


def test_a_stamp_changes_when_a_link_is_pointed_to_another_file(tmp_path):
    for name in "ab":
        (tmp_path / name).touch()
    link = tmp_path / "link"
    link.symlink_to("a")
    before = tree_stamp(tmp_path)
    link.unlink()
    link.symlink_to("b")
    assert tree_stamp(tmp_path) != before
