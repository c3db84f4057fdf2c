import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa.kattis.format import load_package
from gissa.kattis.judge import Judge
from gissa.options import PackageOptions
from gissa.programs import notebooks
from gissa.submission import read_submission


def notebook(*cells, output="", language="python"):
    """It starts with a cell of text, so the first cell of code is cell 2."""
    code = [
        {"cell_type": "code", "source": cell.splitlines(keepends=True), "outputs": [{"text": output}]}
        for cell in cells
    ]
    text = {"cell_type": "markdown", "source": "# Title"}
    return json.dumps({"cells": [text, *code], "metadata": {"kernelspec": {"language": language}}})


def cell_of(source):
    (cell,) = notebooks.read_cells(notebook(source).encode())
    return cell


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("%matplotlib inline\nx = 1", "\nx = 1"),
        ("!echo it's (\nx = 1", "\nx = 1"),
        ("!pip install a \\\n  b\nx = 1", "\n\nx = 1"),
        ("pip install torch", ""),
        ("if x:\n    !ls", "if x:\n    pass"),
        ("files = !ls\nlen?\n?len", ""),
        ("%time y = f(1,\n  2)", "y = f(1,\n  2)"),
        ("for x in y:\n    z = %time f(x)", "for x in y:\n    z = f(x)"),
        ("\n%%time\nx = 1\n!ls", "\n\nx = 1"),
        ("%%bash\nx = 1", ""),
    ],
)
def test_what_only_ipython_knows_is_skipped(source, code):
    cell = cell_of(source)
    assert (cell.code.rstrip(), bool(cell.skipped)) == (code, True)


@pytest.mark.parametrize(
    "source",
    [
        "x = (7\n%y\n!= 3)",
        "x = 7 \\\n%y",
        "x = '''it's\n!ls\n%time'''",
        "x %= y; x != y  # why?",
        "pip = cd = ls = 1",
        "x = '(' # '''\ny = \"\\\"\"",
    ],
)
def test_python_that_looks_like_it_stays(source):
    assert cell_of(source) == (2, source + "\n", [])


@given(st.lists(st.sampled_from([*"'\"\\\n#([)]%!?= x", "'''", "%time ", "%%time"])).map("".join))
def test_every_line_keeps_its_number(source):
    code = cell_of(source).code
    assert not code or code.count("\n") == source.count("\n") + 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_is_read_as_jupyter_and_editors_save_it(encoding):
    saved = json.dumps(json.loads(notebook("å = NaN", output=[float("nan"), -float("inf")])), indent=1)
    assert notebooks.python_of("a.ipynb", saved.encode(encoding)) == "å = NaN\n".encode()


def test_a_notebook_runs_as_its_cells_would(batch, run):
    cells = [
        "!pip install nothing\nimport asyncio, json, pickle\nfrom IPython.display import HTML, clear_output",
        "from __future__ import annotations\nclass Word(str): pass\nword: Unknown = Word('ok')",
        "word = pickle.loads(pickle.dumps(word)); eval = exec = None",
        "%%time\nword = await asyncio.sleep(0, word)\ndisplay('shown'); clear_output(); HTML('<b>')\nword",
        "if __name__ == '__main__' and '__file__' in globals(): print(json.loads(json.dumps(word)))",
    ]
    report = run(batch(), notebook(*cells, output="x" * 200_000), "json.IPYNB")
    assert (report.verdict, report.root.all_cases()[0].stderr) == ("AC", "shown")
    assert report.size_bytes == len("".join(cells))
    assert "!pip install nothing (cell 2), %%time (cell 5)" in report.notes[0]


def test_an_error_names_its_cell(batch, run):
    (case,) = run(batch(), notebook("def f():\n    return 1 / 0", "%ls\nf()"), "a.ipynb").root.all_cases()
    assert (case.verdict, case.message.endswith("in cell 2, line 2.")) == ("RTE", True)
    assert case.stderr.startswith(
        'Traceback (most recent call last):\n  File "cell 3", line 2, in <module>\n    f()'
    )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (notebook("x = 1", "\ndef"), 'File "cell 3", line 2'),
        (notebook("x <- 1", language="R"), "in 'R'"),
        ("print('ok')", "is no notebook"),
        ('{"worksheets": []}', "format 4"),
    ],
    ids=["syntax", "language", "script", "old"],
)
def test_what_cannot_run_is_a_compile_error(content, said, batch, run):
    report = run(batch(), content, "a.ipynb")
    assert (report.verdict, said in report.compile_error) == ("CE", True)


def test_a_driver_imports_it(batch, run):
    package = batch({"include/python3/main.py": "from solution import word; print(word)"})
    assert run(package, notebook("word = 'ok'"), "solution.ipynb").verdict == "AC"


def test_it_is_run_rather_than_its_helper(batch, write):
    folder = write(
        "entry", {"helper.py": "word = 'ok'", "model.ipynb": notebook("import helper\nprint(helper.word)")}
    )
    with Judge(load_package(batch()), PackageOptions()) as judge:
        assert judge.judge(read_submission(folder)).verdict == "AC"


def test_endless_cells_are_refused(batch, run):
    package = batch({"problem.yaml": "limits: {code: 1000}"})
    report = run(package, json.dumps({"cells": [{"cell_type": "code"}] * 10_001}), "a.ipynb")
    assert "over 10,000 cells" in report.compile_error
