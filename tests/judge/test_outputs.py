"""No command replaces one of its inputs, under any name, even with --force."""

import os
from pathlib import Path

import pytest

import gissa as api
from gissa_problems.buzz import PRACTICE
from gissa_tools.hotorcold import vocabulary

FILES = {
    "a.py": "import helper",
    "helper.py": "print('ok')",
    "words.txt": "\n".join(vocabulary.read(None)[::100]),
    "train.csv": (PRACTICE / "train.csv").read_text(),
    "test.csv": (PRACTICE / "test.csv").read_text(),
    "key.csv": (PRACTICE / "key.csv").read_text(),
    "b.csv": (PRACTICE / "key.csv").read_text(),
    "p/problem.yaml": "{}",
    "p/.timelimit": "5",
    "p/data/secret/1.in": "1",
    "p/data/secret/1.ans": "ok",
}


@pytest.mark.parametrize(
    "command",
    [
        "classify train.csv test.csv --method tfidf -o test.csv",
        "judge a.py --vocabulary words.txt --html words.txt",
        "judge a.py --vocabulary words.txt --html p/../soft",
        "judge a.py --vocabulary words.txt --html hard",
        "judge a.py --problem p --html p/data/secret/1.ans",
        "judge a.py --problem p --html helper.py",
        "grade b.csv --labels key.csv --html key.csv",
        "compare b.csv key.csv --html b.csv",
        "build --vocabulary words.txt -o words.txt",
        "pack a.py -o helper.py",
        "starter . --vocabulary words.txt",
    ],
)
def test_an_input_is_never_replaced(gissa, tmp_path, command):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "soft").symlink_to("words.txt")
    os.link(tmp_path / "words.txt", tmp_path / "hard")
    result = gissa(*command.split(), "--force", cwd=tmp_path)
    assert (result.returncode, "is an input of this command" in result.stderr) == (2, True), result.stderr
    assert {name: (tmp_path / name).read_text("utf-8") for name in FILES} == FILES


def test_a_file_that_gissa_wrote_is_an_input_like_any_other(gissa, tmp_path):
    (tmp_path / "a.py").write_text("print(1)")
    assert gissa("pack", "a.py", "-o", "b.py", cwd=tmp_path).returncode == 0
    assert gissa("pack", "a.py", "-o", "b.py", cwd=tmp_path).returncode == 0
    assert "is an input" in gissa("judge", "b.py", "--html", "b.py", cwd=tmp_path).stderr


def test_only_paths_are_inputs_and_only_for_one_call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rmse").mkdir()
    for name in ("key.csv", "a.csv", "b.csv", "rmse/r.html"):
        Path(name).write_text("id,y\n1,2.5\n2,3.5\n")
    first = api.grade("a.csv", labels="key.csv", metric="rmse", html="rmse/r.html", force=True)
    assert Path("rmse/r.html").read_text().lower().startswith("<!doctype html")
    with pytest.raises(api.UserError, match="is an input"):
        first.save("key.csv", force=True)
    api.grade("b.csv", labels="key.csv", metric="rmse", html="a.csv", force=True)
    assert Path("a.csv").read_text().lower().startswith("<!doctype html")


def test_an_option_that_is_no_path_protects_no_folder(gissa, tmp_path):
    (tmp_path / "rmse").mkdir()
    for name in ("key.csv", "rmse/r.html"):
        (tmp_path / name).write_text("id,y\n1,2.5\n2,3.5\n")
    command = "grade key.csv --labels key.csv --metric rmse --html rmse/r.html --force"
    assert gissa(*command.split(), cwd=tmp_path).returncode == 0
