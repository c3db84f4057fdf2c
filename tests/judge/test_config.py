from pathlib import Path

import pytest

from gissa.config import convert, read_yaml
from gissa.errors import UserError
from gissa.predictions.settings import TaskSettings

SETTINGS = "key: key.csv\npoints:\n  baseline: 9 # the mean\nid: [a, b]\nlibraries:\n  - pandas \n"


def read(tmp_path, text):
    (tmp_path / "task.yaml").write_text(text, encoding="utf-8")
    return read_yaml(tmp_path / "task.yaml")


def test_no_break_spaces_read_as_spaces(tmp_path):
    pasted = SETTINGS.replace(" ", "\N{NO-BREAK SPACE}")
    expected = {"key": "key.csv", "points": {"baseline": 9}, "id": ["a", "b"], "libraries": ["pandas"]}
    assert read(tmp_path, pasted) == read(tmp_path, SETTINGS) == expected


def test_a_no_break_space_between_words_is_kept(tmp_path):
    assert read(tmp_path, "name: on\N{NO-BREAK SPACE}time") == {"name": "on\N{NO-BREAK SPACE}time"}


@pytest.mark.parametrize(
    ("text", "line"),
    [("key: k\npoints:\n\tbest: 1\n", 3), ("key: k\n\n\tmetric: mae\n", 3), ("a:\n  b: 1\n\tc: 2\nd: 3", 3)],
)
def test_a_tab_indent_is_named_with_its_line(tmp_path, text, line):
    with pytest.raises(UserError, match=f"line {line}: it is indented with a tab"):
        read(tmp_path, text)


def test_a_syntax_error_names_the_line_on_which_it_shows(tmp_path):
    with pytest.raises(UserError, match="lines 1 to 4: not YAML"):
        read(tmp_path, "key: k\npoints:\n    best: 1\n  baseline: 2\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"drivr": "a.py"}, "`drivr`: unknown key, perhaps for `driver`."),
        ({"limits": {"Core": 2}}, "`limits.Core`: unknown key, perhaps for `cores`."),
        ({"subtasks": [{"metrik": "mae"}]}, "`subtasks[0].metrik`: unknown key, perhaps for `metric`."),
        ({"zzz": 1}, "`zzz`: unknown key."),
        ({"entries": "program"}, "`entries`: cannot be 'program'; write one of both, predictions, programs."),
    ],
)
def test_a_slip_in_a_setting_names_what_may_stand_there(content, message):
    with pytest.raises(UserError) as raised:
        convert(content, TaskSettings, Path("task.yaml"))
    assert str(raised.value) == f"task.yaml: {message}"
