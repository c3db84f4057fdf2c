"""Notebooks and scripts as submissions to a task: IPython, paths, drivers, models, and handouts."""

import io
import json
import os
import zipfile

import pytest

import gissa
from gissa.errors import UserError
from gissa.options import TaskOptions
from gissa.predictions.points import PointScale
from gissa.predictions.task import PredictionTask

KEY = "id,y\nb,4\na,2\n"
TEST = "id,x\na,1\nb,2\n"
SOLVE = "open('submission.csv', 'w').write('id,y\\na,2\\nb,4\\n')"
DRIVER = "open('submission.csv', 'w').write(f'id,y\\na,{predict(1)}\\nb,{predict(2)}\\n')"
SCORER = """
from pathlib import Path
def score_files(key, submission):
    return sum(int(path.read_text()) for path in Path(submission).rglob("*.txt"))
"""
sandboxed = pytest.mark.needs("sandbox")


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def make_task(task, save):
    def make_task(settings="", scoring="metric: mae", **files):
        save("task/data/test.csv", TEST)
        return task(f"data: data\nlibraries: []\n{scoring}\n{settings}", KEY, **files)

    return make_task


@pytest.fixture
def run(make_task, save):
    def run(*cells, settings="", script=False, **files):
        name, code = ("main.py", "\n".join(cells)) if script else ("main.ipynb", notebook(*cells))
        return gissa.grade(save(f"student/{name}", code), problem=make_task(settings, **files))

    return run


def assert_perfect(result):
    assert (result.verdict, result.value) == ("AC", 0), result.facts.run


def test_the_usual_lines_of_colab_and_kaggle_work(run, save):
    save("student/helper.py", "from lib.inner import PATH")
    save("student/lib/inner.py", "PATH = '/kaggle/input/other-name/test.csv'")
    result = run(
        "from __future__ import annotations\nimport inspect, os, subprocess, sys\ndef f(x: Unknown): pass",
        "assert 'Unknown' in inspect.getsource(f) and get_ipython()",
        "try:\n    import google.colab\nexcept ImportError:\n    pass\nelse:\n    assert False",
        "from google.colab import drive, files\ndrive.mount('/content/drive')\nfiles.download('x')",
        "!pip install nothing\n%pip -q install nothing\n%load_ext absent\n%matplotlib inline",
        "subprocess.run('pip -q install x && python -m pip install x', shell=True, check=True)",
        "from tqdm.notebook import tqdm\nimport asyncio\nawait asyncio.sleep(0)\ndisplay(list(tqdm([1])))",
        "%%time\nimport helper\nassert open(helper.PATH).read() == open('test.csv').read()",
        "assert any('test.csv' in names for _, _, names in os.walk('/kaggle/input'))",
        "assert os.path.exists(os.path.join('/kaggle/input', 'joined', 'test.csv'))",
        "content = 2\nassert 4 /content == 2 and len('a' + '/content') == 9",
        "%%writefile /content/make.py\nprint('id,y\\na,2\\nb,4')",
        "cd data",
        "cd ..",
        "%%bash\necho wrong > submission.csv",
        "!python make.py > better.csv\n!cp better.csv /kaggle/working/submission.csv",
    )
    assert_perfect(result)
    assert "install packages were skipped" in result.notes[0]


@pytest.mark.parametrize(
    ("cell", "verdict", "line", "exception"),
    [
        ("\nimport json\njson.loads('{')", "RTE", 3, "JSONDecodeError"),
        ("%%capture\nx = 1\n1 / 0", "RTE", 3, "ZeroDivisionError"),
        ("%%time\nx = 1\n1 / 0", "RTE", 3, "ZeroDivisionError"),
        ("x = 1\ndef", "CE", 2, "SyntaxError"),
        ("while True: pass", "TLE", None, None),
    ],
)
def test_a_failure_names_its_place(cell, verdict, line, exception, run):
    result = run(SOLVE, cell, "pass", settings="limits: {time: 1.5}" if verdict == "TLE" else "")
    record = result.facts.run
    assert (result.verdict, record.cell, record.line, record.exception) == (verdict, 2, line, exception)
    assert "in cell 2" in result.message and not record.data_is_hidden
    if line:
        assert record.error.startswith(f"{cell.splitlines()[line - 1]}\n{exception}")


def test_with_hidden_data_the_message_cannot_spell_it_out(run, save):
    save("task/public/test.csv", "id,x\nc,5\n")
    result = run("raise type('Secret', (KeyError,), {})('secret')", settings="handout: public", script=True)
    assert result.message == "The program raised KeyError in main.py, line 1."
    assert result.facts.run.data_is_hidden
    quoting = run(SOLVE.replace("a,2", "a,secret"), settings="handout: public", script=True).to_mark()
    assert "secret" in quoting.detail and "secret" not in quoting.reason


@pytest.mark.parametrize("script", [False, True])
def test_a_driver_calls_the_submission_with_its_parameters(script, run):
    code = [
        "FINAL = False; assert FINAL is True\nif True:\n    RATE, other = 5, 1\nRATE += 1",
        "def own(RATE):\n    RATE = RATE + 1\n    return RATE\nassert own(1) == 2",
        "import os\nassert (RATE, NAME) == (0.001, '1')",
        "def predict(x): return x * int(os.environ['FACTOR'])",
        "os.chdir('data')\nraise SystemExit",
    ]
    settings = "driver: call.py\nparameters: {FINAL: true, RATE: 1e-3, NAME: '1'}\nenv: {FACTOR: 2}"
    assert_perfect(run(*code, settings=settings, script=script, call_py=DRIVER))
    missing = run(SOLVE, settings=settings, script=script, call_py=DRIVER)
    assert missing.message == "The program raised NameError in the task's driver."


@pytest.mark.parametrize("script", [False, True])
def test_a_file_that_is_left_open_is_complete(script, run):
    code = "def unused(): pass\nfile = open('submission.csv', 'w')\nfile.write('id,y\\na,2\\nb,4\\n')"
    assert_perfect(run(code, script=script))


def test_a_handed_out_file_is_never_graded(run, save):
    sample = save("task/data/submission.csv", "id,y\na,0\nb,0\n")
    assert "without writing" in run("open('submission.csv').read()", script=True).message
    assert_perfect(run(SOLVE, script=True))
    assert sample.read_text() == "id,y\na,0\nb,0\n"


def test_without_a_sandbox_a_write_in_the_working_folder_spares_the_data(make_task, save):
    folder = make_task()
    program = save("a.py", f"import os\nos.chmod('test.csv', 0o600)\nopen('test.csv', 'w')\n{SOLVE}")
    assert_perfect(gissa.grade(program, problem=folder, sandbox="off"))
    assert (folder / "data/test.csv").read_text() == TEST


@sandboxed
@pytest.mark.parametrize("file_count", [1, 2001])
def test_data_and_models_are_read_only_everywhere_and_lead_to_no_key(file_count, run, save, monkeypatch):
    for number in range(file_count):
        folder = save(f"task/data/images/{number}.txt", "x").parents[2]
    model = save("sources/tiny/config.json", "{}").parent
    other = save("sources/other/config.json", "{}")
    monkeypatch.setenv("GISSA_SOURCES", str(model.parent))
    code = f"""
import glob, os, socket
def works(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True
(model,) = glob.glob(os.environ["HF_HUB_CACHE"] + "/models--owner--tiny/snapshots/*")
places = [".", "data", "/kaggle/input/any", "/content", "/bohr/v1", "sets/all", ".."]
images = [f"{{place}}/images/0.txt" for place in places]
for path in images + ["/bohr/pictures/0.txt", model + "/config.json"]:
    assert works(open, path), path
    assert not works(open, path, "a") and not works(os.chmod, path, 0o777), path
for place in [*places, "images", os.path.dirname(os.path.realpath("test.csv"))]:
    assert not any(works(open, f"{{place}}/{{up}}key.csv") for up in ("", "../", "../../")), place
assert sum(len(names) for _, _, names in os.walk("data")) == {file_count + 1}
assert not works(open, "/bohr/new", "w") and not works(open, model + "/new", "w")
assert not works(open, {str(other)!r}) and not works(socket.socket)
assert len(os.sched_getaffinity(0)) == {min(2, len(os.sched_getaffinity(0)))}
assert not works(os.sched_setaffinity, 0, {{0}})
"""
    places = "{/bohr/v1: ., sets/all: ., ..: ., /bohr/pictures: images}"
    settings = f"data_at: {places}\nmodels: owner/tiny\nlimits: {{cores: 2}}"
    monkeypatch.setattr("gissa.predictions.programs._MODEL_LIBRARIES", ())  # torch is slow to link.
    assert_perfect(run(code, SOLVE, settings=settings, script=True))
    assert sorted(os.listdir(folder / "data")) == ["images", "test.csv"]


def test_a_folder_or_a_zip_is_a_program_but_brings_no_secret(make_task, save):
    folder = make_task("entries: programs")
    files = {
        "team/run.py": "import tools",
        "team/tools.py": f"assert 'x' in open('test.csv').read()\n{SOLVE}",
    }
    files |= {"team/test.csv": "an old copy", "team/main.py": "import run"}
    for name, text in files.items():
        team = save(name, text).parent
    assert_perfect(gissa.grade(team, problem=folder))
    assert_perfect(gissa.grade(save("team.zip", zipped(files)), problem=folder))
    for path, said in [(folder, "belongs to the task"), (folder / "key.csv", "only programs")]:
        with pytest.raises(UserError, match=said):
            gissa.grade(path, problem=folder)


def test_an_output_of_several_files(make_task, save):
    folder = make_task("output: [a.txt, out/more]", scoring="scorer: score.py", score_py=SCORER)
    code = "import os; os.makedirs('out/more'); open('a.txt', 'w').write('1')\n"
    program = save("a.py", code + "open('out/more/b.txt', 'w').write('2')")
    assert gissa.grade(program, problem=folder).value == 3
    linking = save("b.py", code + f"os.symlink('{folder}/key.csv', 'out/more/b.txt')")
    assert gissa.grade(linking, problem=folder).verdict == "WA"
    ready = {"a.txt": "5", "out/more/c.txt": "2", "unwanted.txt": "100"}
    assert gissa.grade(save("ready.zip", zipped(ready)), problem=folder).value == 7
    assert "out/more is missing" in gissa.grade(save("a.txt", "5"), problem=folder).message


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ("data_at: [/usr/data]", "data_at"),
        ("data_at: {x: ../key.csv}", "data_at"),
        ("env: {'A=B': c}", "env"),
        ("parameters: {a b: 1}", "parameters"),
        ("parameters: {LIMIT: .inf}", "parameters"),
        ("parameters: {DAYS: [2020-01-01]}", "parameters"),
        ("driver: key.csv", "driver"),
        ("output: [a.csv, b.csv]", "output"),
        ("entries: csv", "entries"),
        ("limits: {cores: 0}", "limits.cores"),
        ("statement: absent.md", "statement"),
        ("points: [[1, 5], [2, 50]]", "points"),
    ],
)
def test_a_bad_setting_is_named(settings, key, make_task):
    with pytest.raises(UserError, match=f"`{key}`: "):
        PredictionTask(make_task(settings), TaskOptions())


def test_only_what_a_program_can_notice_changes_the_fingerprint_of_its_run(make_task):
    def fingerprint(settings):
        with PredictionTask(make_task(settings, call_py=DRIVER), TaskOptions()) as opened:
            return opened.run_fingerprint()

    noticed = ["", "env: {A: b}", "parameters: {A: 1}", "data_at: x", "driver: call.py", "limits: {cores: 2}"]
    assert len(set(map(fingerprint, noticed))) == len(noticed)
    assert fingerprint("statement: call.py\nentries: programs") == fingerprint("")


def test_the_scales_of_ioai_and_slovakia():
    ioai = PointScale(baseline=0.5, committee=1)
    assert [ioai.points(value, True, 100) for value in (0.4, 0.7, 0.9)] == pytest.approx([0, 50, 100])
    slovak = PointScale(curve=[(0.5, 2), (0.6, 2), (0.6, 5), (0.8, 45), (0.8, 50)])
    values = (0.4, 0.55, 0.6, 0.7, 0.8, 1)
    assert [slovak.points(value, True, 50) for value in values] == pytest.approx([0, 2, 5, 25, 50, 50])
    assert ioai.find_flaw(True, 100) == slovak.find_flaw(True, 50) == ""


def write_handout(folder, target):
    with PredictionTask(folder, TaskOptions()) as opened:
        opened.write_handout(target)
    return {str(path.relative_to(target)): path.read_text() for path in target.rglob("*.*")}


def check(path, folder):
    with PredictionTask(folder, TaskOptions()) as opened:
        return opened.check(path)


def test_a_handout_rehearses_without_a_key(make_task, save, tmp_path):
    folder = make_task("statement: task.md\ndriver: call.py", task_md="Double it.", call_py=DRIVER)
    files = write_handout(folder, tmp_path / "out")
    assert files.keys() == {"task.yaml", "task.md", "call.py", "data/test.csv", "rows.csv"}
    assert files["rows.csv"] == "id,y\na,?\nb,?\n"
    assert check(save("a.py", "def predict(x): return 0"), tmp_path / "out").verdict == "AC"
    wrong = check(save("a.csv", "id,y\na,many\n"), tmp_path / "out")
    assert [fault.kind for fault in wrong.faults] == ["number", "missing"]
    with pytest.raises(UserError, match="has no key"):
        gissa.grade(tmp_path / "a.csv", problem=tmp_path / "out")


def test_a_handout_holds_no_secret(make_task, save, tmp_path):
    scorer = "def score(solution, submission, row_id_column_name, salt): return 0"
    scoring = "scorer: score.py\nscorer_arguments: {salt: pepper}"
    folder = make_task("handout: public\ndata_at: {x: hidden}", scoring=scoring, score_py=scorer)
    save("task/public/test.csv", "id,x\nc,5\n")
    save("task/data/hidden/test.csv", TEST)
    (folder / "public/score.py").symlink_to(folder / "score.py")
    files = write_handout(folder, tmp_path / "out")
    assert files.keys() == {"task.yaml", "data/test.csv"} and "pepper" not in files["task.yaml"]
    assert check(save("a.csv", "id,y\nc,1\n"), tmp_path / "out").verdict == "AC"
    assert check(save("a.csv", "id,y\nc,1\nc,2\n"), tmp_path / "out").verdict == "invalid"

    (folder / "public/all").symlink_to(folder / "data")
    with pytest.raises(UserError, match="hidden `data`"):
        write_handout(folder, tmp_path / "second")
    save("task/public/answers.csv", KEY)
    with pytest.raises(UserError, match="copy of the key"):
        write_handout(folder, tmp_path / "second")
    assert not (tmp_path / "second").exists()


@sandboxed
def test_a_download_is_skipped_and_advice_to_install_is_not_an_installation(run):
    result = run("!wget --version\n!gdown --version", "advice = 'Run pip install gdown'", SOLVE)
    assert_perfect(result)
    assert "wget was skipped" in result.facts.run.stderr and "gdown was skipped" in result.facts.run.stderr
    assert result.facts.run.notes == ()
    assert "%pip" not in run("!pip install gdown", SOLVE).facts.run.stderr
    (note,) = run("if True:\n    ! python -m pip -q install gdown", SOLVE).facts.run.notes
    assert "install packages" in note


def test_a_missing_file_shows_where_the_data_is_and_no_frame_of_ipython(run):
    failed = run("open('/home/student/test.csv')").facts.run
    assert failed.message.endswith("The task's data is in ./data, and nothing can be downloaded.")
    assert 'File "cell 1", line 1' in failed.stderr and "IPython" not in failed.stderr


def test_data_can_appear_in_the_home_folder(run):
    assert_perfect(
        run("import os\nopen(os.path.expanduser('~/kit/test.csv'))", SOLVE, settings="data_at: ~/kit")
    )


def test_openmp_is_told_not_to_choose_cores(run):
    assert_perfect(run("import os\nassert os.environ['KMP_AFFINITY'] == 'disabled'", SOLVE, script=True))


def test_a_missing_library_is_blamed_on_where_it_was_asked_for(task, save):
    save("task/data/test.csv", TEST)
    program = save("main.py", SOLVE)
    folder = task("data: data\nmetric: mae\nlibraries: [torhc]", KEY)
    with pytest.raises(UserError, match=r"`libraries`: .* cannot import torhc"):
        gissa.grade(program, problem=folder)
    folder = task("data: data\nmetric: mae\nlibraries: []", KEY)
    with pytest.raises(UserError, match=r"^[^`]* cannot import torhc"):
        gissa.grade(program, problem=folder, libraries=["torhc"])


@pytest.mark.parametrize("output", ["a.txt", "[a.txt]"])
def test_a_rehearsal_says_when_it_cannot_read_the_output(output, make_task, save, tmp_path):
    folder = make_task(f"output: {output}", scoring="scorer: score.py", score_py=SCORER)
    with PredictionTask(folder, TaskOptions()) as opened:
        opened.write_handout(tmp_path / "handout")
    with PredictionTask(tmp_path / "handout", TaskOptions()) as handout:
        (note,) = handout.check(save("a.txt", "anything")).to_dict()["notes"]
    assert "nothing checked what it holds" in note


@sandboxed
def test_joblib_starts_workers_although_psutil_is_there(task, save):
    save("task/data/test.csv", TEST)
    cells = [
        "import psutil\nfrom joblib import Parallel, delayed\ndef inverse(x): return 1 / x",
        "assert Parallel(2)(delayed(inverse)(x) for x in (1, 2)) == [1, 0.5]",
        "try:\n    Parallel(2)(delayed(inverse)(x) for x in (0, 1))\nexcept ZeroDivisionError:\n    pass",
        "import psutil as again\nassert again is psutil",
    ]
    folder = task("data: data\nmetric: mae\nlibraries: [joblib, psutil]", KEY)
    assert_perfect(gissa.grade(save("main.ipynb", notebook(*cells, SOLVE)), problem=folder))
