"""Programs that lean on the files beside them, and packed ones whose sources have changed."""

import json

import pytest

import gissa as api


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {
        "p/problem.yaml": "",
        "p/.timelimit": "9",
        "p/data/secret/1.in": "judged\n",
        "p/data/secret/1.ans": "judged ok\n",
        "mine/a.py": "import helper\nprint(input(), open('word.txt').read())",
        "mine/helper.py": "",
        "mine/word.txt": "ok",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_program_is_packed_on_the_way(folder):
    result = api.judge("mine/a.py", problem="p")
    assert result.verdict == "AC" and "was packed with helper.py, word.txt" in result.notes[0]


def test_a_contestants_own_test_input_is_left_behind(folder):
    (folder / "mine/input.txt").write_text("local")
    code = "import os\nprint(open('input.txt').read() if os.path.exists('input.txt') else input(), 'ok')"
    (folder / "mine/a.py").write_text(code)
    result = api.judge("mine/a.py", problem="p")
    assert (result.verdict, result.notes) == ("AC", [])


@pytest.mark.parametrize(("edited", "options"), [("a.py", []), ("word.txt", ["--minify"])])
def test_an_edit_after_packing_is_said_not_to_be_judged(gissa, folder, edited, options):
    gissa("pack", "mine/a.py", *options)
    assert api.judge("submission.py", problem="p").notes == []
    (folder / "mine" / edited).write_text("broken(")
    for command in "judge", "check":
        assert (
            f"was not judged: mine/{edited} changed"
            in gissa(command, "submission.py", "--problem", "p").stdout
        )


def test_a_notebook_is_packed_as_a_program_is(gissa, folder):
    def save(*cells):
        stored = [{"cell_type": "code", "source": source} for source in cells]
        (folder / "mine/a.ipynb").write_text(json.dumps({"cells": stored}))

    save("%matplotlib inline\nimport helper", "print(input(), open('word.txt').read())")
    result = api.judge("mine/a.ipynb", problem="p")
    assert result.verdict == "AC" and "helper.py, word.txt" in result.notes[0]
    assert "%matplotlib inline (cell 1)" in result.notes[1]

    save("!ls\nimport helper", "open('word.txt').wrong")
    assert "!ls (cell 1)" in gissa("pack", "mine/a.ipynb", "--minify").stdout
    assert "in cell 2, line 1" in str(api.judge("submission.py", problem="p"))


def test_nothing_of_the_package_is_packed(folder):
    (folder / "p/data/answer.txt").write_text("judged ok")
    (folder / "peek.py").write_text("print(open('p/data/answer.txt').read())")
    assert api.judge("peek.py", problem="p").verdict == "RTE"


def test_an_include_folder_hides_neither_an_edit_nor_the_neighbours(gissa, folder):
    (folder / "p/include/cpp").mkdir(parents=True)
    assert api.judge("mine/a.py", problem="p").verdict == "AC"
    gissa("pack", "mine/a.py")
    (folder / "p/include/python3").mkdir()
    (folder / "p/include/python3/extra.py").write_text("")
    (folder / "mine/helper.py").write_text("edited = True")
    assert "was not judged" in api.judge("submission.py", problem="p").notes[0]
