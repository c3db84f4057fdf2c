import textwrap

import pytest

from gissa.kattis.format import load_package
from gissa.kattis.judge import Judge
from gissa.options import PackageOptions
from gissa.submission import read_submission

# Sends the numbers 1 to 3 and wants each doubled, then nothing more.
DOUBLING = """
import sys

def reject(why):
    open(sys.argv[3] + "judgemessage.txt", "w").write(why)
    sys.exit(43)

for number in (1, 2, 3):
    print(number, flush=True)
    line = sys.stdin.buffer.readline(100)
    if line.strip() != b"%d" % (2 * number):
        reject(f"turn {number}: got {line[:20]!r}")
if sys.stdin.buffer.read(1):
    reject("trailing output")
sys.exit(42)
"""


@pytest.fixture
def write(tmp_path):
    """Write files, given as {path: text}, into a folder under tmp_path."""

    def write_files(folder, files):
        for name, text in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).lstrip("\n"))
        return tmp_path / folder

    return write_files


@pytest.fixture
def batch(write):
    """A package whose one case expects `ok`, unless `files` has cases of its own."""

    def make(files=None):
        files = files or {}
        case = {"data/secret/1.in": "input\n", "data/secret/1.ans": "ok\n"}
        has_cases = any(name.endswith(".in") for name in files)
        return write("batch", {"problem.yaml": "", ".timelimit": "5", **({} if has_cases else case), **files})

    return make


@pytest.fixture
def interactive(write):
    def make(cases=1, validator=DOUBLING, limits="memory: 100"):
        files = {
            "problem.yaml": f"validation: custom interactive\nlimits: {{{limits}}}",
            ".timelimit": "5",
            "data/testdata.yaml": "on_reject: continue",
            "output_validators/validator.py": validator,
        }
        files |= {f"data/secret/{n}.{ending}": "" for n in range(cases) for ending in ("in", "ans")}
        return write("doubling", files)

    return make


@pytest.fixture
def run(write):
    """Judge a program, given as text, and return the judgement."""

    def judge_text(package, code, name="program.py", validator_flags=(), feedback=None, **options):
        submission = read_submission(write("programs", {name: code}) / name)
        with Judge(load_package(package), PackageOptions(**options), validator_flags) as judge:
            return judge.judge(submission, transcripts=options.get("transcripts"), feedback_copies=feedback)

    return judge_text
