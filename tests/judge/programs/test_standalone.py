import os
from contextlib import closing

import pytest

from gissa.options import Options
from gissa.programs.program import Limits
from gissa.programs.standalone import RunSetup, StandaloneRunner
from gissa.sandbox.policy import Permissions
from gissa.submission import read_submission

LIMITS = Limits(
    cpu_seconds=10, cpu_origin="package", memory_bytes=1 << 30, output_bytes=1000, size_bytes=5000
)
sandboxed = pytest.mark.needs("sandbox")


@pytest.fixture
def task(write):
    folder = write("task", {"key.csv": "beside", "data/train.csv": "1,2", "data/images/cat/a.txt": "meow"})
    write("task/data", {"images/key.csv": "inside"})
    (folder / "data/soft.csv").symlink_to(folder / "key.csv")
    (folder / "data/loop").symlink_to(folder / "data")
    (folder / "data/shared").symlink_to(write("elsewhere", {"big.txt": "big"}))
    os.link(folder / "key.csv", folder / "data/hard.csv")
    return folder


@pytest.fixture
def run_alone(task, write, tmp_path):
    def run(code, sandbox="auto"):
        secrets = (task, task / "key.csv", task / "data/images/key.csv")
        source = read_submission(write("entry", {"model.py": code}) / "model.py")
        options = Options(hidden_paths=secrets, sandbox=sandbox)
        with closing(StandaloneRunner(options, Permissions(processes=True))) as runner:
            record, files = runner.run(source, LIMITS, RunSetup(data=task / "data", output="out.csv"))
        for content in files.values():
            (tmp_path / "kept").write_bytes(content)
        return record

    return run


def test_it_reads_the_data_and_its_file_is_kept(run_alone, tmp_path):
    code = """
        import os
        paths = sorted(f"{folder}/{name}" for folder, _, names in os.walk("data") for name in names)
        print(*paths)
        open("out.csv", "w").write(" ".join(open(path).read() for path in paths))
    """
    run = run_alone(code)
    assert (run.verdict, run.stderr) == ("AC", "data/images/cat/a.txt data/shared/big.txt data/train.csv")
    assert (tmp_path / "kept").read_text() == "meow big 1,2"


@sandboxed
def test_no_name_of_a_key_opens_and_the_data_is_read_only(run_alone, task):
    attempts = [(name, "r") for name in ("key.csv", "data/images/key.csv", "data/soft.csv", "data/hard.csv")]
    code = f"""
        for name, mode in {[*attempts, ("data/train.csv", "a")]}:
            try:
                open("{task}/" + name, mode)
                print(name)
            except OSError:
                pass
    """
    assert len(run_alone(code, sandbox="off").stderr.split()) == 5
    assert run_alone(code).stderr == ""


@pytest.mark.parametrize(
    ("code", "verdict", "said"),
    [
        ("pass", "WA", "without writing out.csv"),
        ("import os; os.symlink('{task}/key.csv', 'out.csv')", "WA", "is a link"),
        ("import os; os.mkfifo('out.csv')", "WA", "a pipe"),
        ("open('out.csv', 'w').write('x' * 1001)", "OLE", "larger than"),
        ("open('out.csv', 'w'); 1 / 0", "RTE", "raised ZeroDivisionError in model.py, line 1"),
        ("def", "CE", "SyntaxError"),
        ("#" * 5001, "CE", "1 over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_nothing_is_kept_of_a_failure(code, verdict, said, run_alone, task, tmp_path):
    run = run_alone(code.format(task=task), sandbox="off")
    assert (run.verdict, said in run.message, (tmp_path / "kept").exists()) == (verdict, True, False)
