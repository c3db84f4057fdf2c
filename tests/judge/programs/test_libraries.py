import subprocess
import sys
from pathlib import Path

import pytest

from gissa.errors import UserError

IMPORT_EACH = """
import importlib.metadata, sys
for name in ("paint", "brush", "bristles", "easel", "other"):
    try:
        print(__import__(name).__name__, file=sys.stderr)
    except ImportError:
        pass
print(importlib.metadata.version("oil-paint"))
print(open(sys.modules["paint"].__path__[0] + "/../oil.libs/a.so").read())
"""


def distribution(name, requires, files):
    folder = f"{name.replace('-', '_')}-1.5.dist-info"
    metadata = f"Name: {name}\nVersion: 1.5\n" + "".join(f"Requires-Dist: {each}\n" for each in requires)
    record = "".join(f"{path},,\n" for path in [*files, f"{folder}/METADATA", "../../../bin/tool"])
    return {f"{folder}/METADATA": metadata, f"{folder}/RECORD": record, **dict.fromkeys(files, "ok")}


@pytest.fixture
def python(tmp_path, write):
    """An interpreter with libraries of the test's own."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (site,) = (tmp_path / "venv").glob("lib/*/site-packages")
    needs = ["Brush[soft] (>=1)", "easel; extra == 'studio'", "absent; sys_platform == 'win32'"]
    files = {
        **distribution("oil-paint", needs, ["paint/__init__.py", "oil.libs/a.so"]),
        **distribution("brush", ["bristles; extra == 'soft'", "oil-paint"], ["brush.py"]),
        **{
            path: text
            for name in ("bristles", "easel", "other")
            for path, text in distribution(name, [], [f"{name}.py"]).items()
        },
    }
    write(site, {path: "" if path.endswith(".py") else text for path, text in files.items()})
    return str(Path(tmp_path, "venv/bin/python"))


@pytest.mark.parametrize("name", ["Oil_Paint", "paint"])
def test_one_name_brings_its_files_and_dependencies_and_no_more(name, python, batch, run):
    package = batch({"data/secret/1.in": "", "data/secret/1.ans": "1.5 ok"})
    report = run(package, IMPORT_EACH, runtime=python, libraries=(name,))
    assert (report.verdict, report.root.all_cases()[0].stderr.split()) == (
        "AC",
        ["paint", "brush", "bristles"],
    )
    assert report.runtime.endswith(f"{name} 1.5")


def test_a_missing_library_is_the_users_mistake(python, batch, run):
    with pytest.raises(UserError, match="cannot import canvas"):
        run(batch(), "pass", runtime=python, libraries=("paint", "canvas"))


def test_a_problem_lists_scikit_learn(batch, run):
    code = """
        from sklearn.dummy import DummyClassifier
        from sklearn.model_selection import cross_val_predict
        for jobs in (2, -1):
            guesses = cross_val_predict(DummyClassifier(), [[0]] * 5, ["ok"] * 5, n_jobs=jobs)
        print(guesses[0])
    """
    assert run(batch({"libraries.txt": "sklearn"}), code, time_limit=30).verdict == "AC"
