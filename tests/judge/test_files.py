import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa.errors import UserError
from gissa.files import atomic_path, decode, read_text, write_bytes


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
