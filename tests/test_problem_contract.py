"""What every kind of problem must do. A new kind adds one entry to KINDS."""

import json
import re
import shutil
from pathlib import Path

import msgspec
import pytest

from gissa import fingerprints
from gissa.catalogue import choose_problem, problem_at
from gissa.errors import UserError
from gissa.feedback import MAX_FEEDBACK_CHARS
from gissa.render.page import as_page
from gissa.result import StoredRun
from gissa.submission import Submission
from gissa_problems.buzz import PRACTICE
from gissa_problems.hotorcold import FRIEND_TABLE
from gissa_tools.hotorcold import regenerate, vocabulary

MARKUP = "<script>\x1b[2J"
WORDS = vocabulary.read(None)[::100]
SCORER = "import sys; open(sys.argv[3] + 'score.txt', 'w').write(input()); sys.exit(42)"
KEY = (PRACTICE / "key.csv").read_text()
SPLIT_KEY = "id,y,Usage\n" + "".join(f"{row},1,{('Public', 'Private')[row % 2]}\n" for row in range(20))
TABLE_SCORER = "def score(key, given, ids): return (key.y == given.y).mean()"
SPLIT_ANSWERS = (SPLIT_KEY, SPLIT_KEY.replace(",1,", ",5,"), SPLIT_KEY.replace(",1,", f",{MARKUP},"))


def cases(count):
    return {f"p/data/secret/{n}.{end}": "9\n" for n in range(count) for end in ("in", "ans")} | {
        "p/.timelimit": "9"
    }


# The options, the task's files, a submission's ending, and a good, a worse and a broken submission.
KINDS = {
    "pass-fail package": (
        {"problem": "p"},
        {"p/problem.yaml": "", **cases(1)},
        ".py",
        ("print(9)", "print(8)", f"raise ValueError({MARKUP!r})"),
    ),
    "scored package": (
        {"problem": "p"},
        {"p/problem.yaml": "type: scoring\nvalidation: custom score", "p/output_validators/v.py": SCORER}
        | cases(2),
        ".py",
        ("print(9)", "print(2)", f"raise ValueError({MARKUP!r})"),
    ),
    "hotorcold": (
        {"vocabulary": "words.txt", "groups": ["1"]},
        {"words.txt": "\n".join(WORDS)},
        ".py",
        (
            regenerate.sweep_source(WORDS),
            regenerate.sweep_source(WORDS[:1] * 99 + WORDS),
            f"exit({MARKUP!r})",
        ),
    ),
    "buzz": (
        {"problem": "buzz"},
        {},
        ".csv",
        (KEY, KEY.replace(",1", ",2"), f"id,class\npractice_00,{MARKUP}"),
    ),
    "task.yaml with splits": (
        {"problem": "t"},
        {
            "t/task.yaml": "key: key.csv\nmetric: exact\npoints: {baseline: 0.5, best: 1}",
            "t/key.csv": SPLIT_KEY,
        },
        ".csv",
        SPLIT_ANSWERS,
    ),
    "task.yaml with a scorer": (
        {"problem": "t"},
        {
            "t/task.yaml": "key: key.csv\nscorer: s.py\nmax: 10",
            "t/key.csv": SPLIT_KEY,
            "t/s.py": TABLE_SCORER,
        },
        ".csv",
        SPLIT_ANSWERS,
    ),
    "task.yaml with data": (
        {"problem": "t"},
        {
            "t/task.yaml": "key: key.csv\nmetric: exact\ndata: data\nlibraries: []",
            "t/key.csv": SPLIT_KEY,
            "t/data/a.txt": "a",
        },
        ".py",
        (
            *(f"open('submission.csv', 'w').write({answers!r})" for answers in SPLIT_ANSWERS[:2]),
            f"raise ValueError({MARKUP!r})",
        ),
    ),
    "labels": (
        {"labels": "key.csv"},
        {"key.csv": "id,class\na,x\nb,y\n"},
        ".csv",
        ("id,class\na,x\nb,y\n", "id,class\na,x\nb,x\n", f"id,class\na,{MARKUP}\n"),
    ),
}


@pytest.fixture(scope="module", params=KINDS)
def kind(request, tmp_path_factory):
    """The problem, a function that opens it again, and the paths and the results of the three submissions."""
    keywords, files, ending, submissions = KINDS[request.param]
    folder = tmp_path_factory.mktemp("task")
    paths = [Path(name + ending) for name in ("good", "worse", "broken")]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, text in (files | dict(zip(paths, submissions, strict=True))).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        choices = {**keywords, "explain_failures": False}
        definition = choose_problem(choices.pop("problem", None), choices, "hotorcold")
        with definition.open(choices) as task:
            yield (
                task,
                lambda **more: definition.open(choices | more),
                paths,
                [task.judge(task.read(path)) for path in paths],
            )


def test_a_better_submission_ranks_higher_and_a_broken_one_fails(kind):
    good, worse, broken = kind[-1]
    assert (good.verdict, good.exit_status, broken.exit_status) == ("AC", 0, 1)
    assert worse.to_mark().standing is None or good.to_mark().standing > worse.to_mark().standing
    assert broken.to_mark().standing is None and broken.to_mark().reason


def test_a_result_renders_as_text_json_and_a_page_in_which_text_stays_text(kind):
    for result in kind[-1]:
        assert result.title in repr(result) and "\x1b" not in repr(result)
        assert result.to_dict() == json.loads(result.to_json()) and result.to_dict()["format"] == 1
        assert isinstance(result.to_dict()["notes"], list)
        assert "<script" not in result.to_html() and "<script" not in result._repr_html_()
    assert "&lt;script&gt;" in result.to_html()


def test_what_a_class_sees_names_no_path(kind):
    task, _, _, results = kind
    shown = msgspec.json.encode(
        [task.describe_board(), [result.to_mark(final=False).reason for result in results]]
    )
    assert str(Path.cwd()) not in shown.decode()


def shown_to_students(problem, results):
    """All that a student can get of a problem and of these results, as one text."""
    statement = problem.statement()
    views = list(statement.views)
    texts = [statement.html, problem.describe_submission(), str(problem.describe_board())]
    for name, file in (statement.files | problem.handout_files()).items():
        texts += [name, (file if isinstance(file, bytes) else file.read_bytes()).decode(errors="replace")]
    for result in results:
        views += result.views_for_student()
        for mark in (result.to_mark(final=False), result.to_mark()):
            assert len(mark.feedback) <= MAX_FEEDBACK_CHARS
            texts += [mark.reason, mark.feedback]
    page = as_page("", "", None, views, [])
    assert "<script" not in page
    return "\n".join([*texts, repr(views), page.partition("</style>")[2]])


def test_a_student_learns_what_to_hand_in_and_why_it_failed(kind):
    task, _, (good, *_), results = kind
    assert good.suffix in task.describe_submission()
    assert task.statement().views[0].texts["Hand in"] == task.describe_submission()
    assert not results[0].to_mark().feedback and results[-1].to_mark(final=False).feedback
    assert all(result.views_for_student() for result in results)
    assert str(Path.cwd()) not in shown_to_students(task, results)


# Every secret below is spelled with one of these. The programs get them only by reading what they are given.
CANARY = re.compile("canary|7654321", re.IGNORECASE)
LEAKS = [
    "print(text, flush=True); print(text, file=sys.stderr); sys.exit(1)",
    "raise KeyError(text)",
    "raise type(word + 'Error', (KeyError,), {})()",
    "open(word)",
    "__import__(word)",
    "exec(compile('\\n' * 7654321 + '1/0', word, 'exec'))",
    'sys.exit(f\'Traceback:\\n  File "{word}", line 1\\n'
    '  File "leak.py", line {number}\\n{word}Error: {text}\')',
    "import json; json.dump({'cell': int(number), 'file': word, 'line': int(number), 'exceptions': [word],"
    " 'error': text}, open('.gissa-status', 'w')); os._exit(1)",
    "print(word); open('submission.csv', 'w').write(f'id,y\\n{word},{word}')",
    "print(number); open('submission.csv', 'w').write(f'{word},{number}\\n1,1')",
    "os.symlink(word, 'submission.csv')",
]
TELLING_VALIDATOR = """import sys
said = open(sys.argv[1]).read() + open(sys.argv[2]).read()
print(said, flush=True)
said += sys.stdin.readline()
for name in ('judgemessage.txt', 'teammessage.txt'):
    open(sys.argv[3] + name, 'w').write(said)
sys.exit(42 if 'secret' in sys.argv[1] and '7654321\\n7654321' in said else 43)"""
SECRET_PACKAGE = {
    "p/.timelimit": "9",
    "p/data/secret/canary.in": "canary 7654321\n",
    "p/data/secret/canary.ans": "canary 7654321\n",
    "p/submissions/accepted/a.py": "print('canary')",
}
LEGACY_STATEMENT = {
    "p/problem_statement/problem.en.tex": "% canary\n\\input{../secret}\\includegraphics{../data/secret/a}",
    "p/problem_statement/solution.en.tex": "canary",
    "p/secret.tex": "canary",
    "p/data/secret/a.png": "canary",
}
SECRET_KEY = "id,y,Usage\n" + "".join(
    f"r{n},{7654321 + n % 2}.5,{('Public', 'Private')[n < 9]}\n" for n in range(20)
)
ZEROS = "id,y\n" + "".join(f"r{n},0\n" for n in range(20))
HIDDEN_TASK = {
    "t/task.yaml": "key: key.csv\nmetric: exact\ndata: hidden\nhandout: open\nlibraries: []\nstatement: s.md",
    "t/key.csv": SECRET_KEY.replace("r1,", "canary,"),
    "t/s.md": "![](hidden/a.png) [the key](key.csv) ![](../t/hidden/a.png)",
    "t/hidden/a.png": "canary",
    "t/hidden/a.txt": "canary 7654321",
    "t/open/a.txt": "open 1",
}
# The options, the files, how a program reads a secret, and the files of predictions to try.
SECRET_KINDS = {
    "legacy package": (
        {"problem": "p"},
        {"p/problem.yaml": "", **SECRET_PACKAGE, **LEGACY_STATEMENT},
        "input()",
        [],
    ),
    "interactive package": (
        {"problem": "p"},
        {
            "p/problem.yaml": "validation: custom interactive",
            "p/output_validators/v.py": TELLING_VALIDATOR,
            **SECRET_PACKAGE,
        },
        "input()",
        [],
    ),
    "2025 package": (
        {"problem": "p"},
        {
            "p/problem.yaml": "problem_format_version: 2025-09\nallow_file_writing: true",
            "p/output_validator/v.py": TELLING_VALIDATOR,
            "p/solution/solution.en.md": "canary",
            **SECRET_PACKAGE,
        },
        "input()",
        [],
    ),
    "task with hidden data": (
        {"problem": "t"},
        HIDDEN_TASK,
        "open('data/a.txt').read()",
        [ZEROS, "id,y\nx,1", ZEROS + "canary,1"],
    ),
    "task with a scorer": (
        {"problem": "t"},
        {
            "t/task.yaml": "key: canary.csv\nscorer: canary.py\nmax: 10",
            "t/canary.csv": SECRET_KEY,
            "t/canary.py": "class ParticipantVisibleError(Exception): pass\n"
            "def score(key, given, ids):\n"
            "    if given.y.sum() == 9: raise ParticipantVisibleError(str(key))\n"
            "    if given.y.sum() == 18: raise KeyError(str(key))\n"
            "    return 0.5",
        },
        None,
        [ZEROS.replace(",0", f",{guess}") for guess in (0, 1, 2, "x")],
    ),
    "labels": (
        {"labels": "canary.csv"},
        {"canary.csv": "id,class\na,canary\nb,y\n"},
        None,
        ["id,class\na,y\nb,y\n", "id,class\na,?!\n", "x"],
    ),
    "buzz": (
        {"problem": "buzz", "test": "canary.csv"},
        {"canary.csv": "id,text,class\n" + "".join(f"msg_{n:03},Hello,canary\n" for n in range(36))},
        None,
        ["id,class\n" + "".join(f"msg_{n:03},0\n" for n in range(36))],
    ),
}


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def judge_text(problem, name, text):
    return problem.judge(Submission(Path(name), {name: text.encode()}))


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """A function that writes files and opens a problem, in a folder whose path is a secret too."""
    (tmp_path / "canary folder" / "home").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "canary folder" / "home")

    def open_problem(keywords, files):
        write_files(files)
        choices = {
            **keywords,
            "explain_failures": False,
            "keep_for_replay": False,
            "adapt_to_headings": False,
        }
        return choose_problem(choices.pop("problem", None), choices, "hotorcold").open(choices)

    return open_problem


@pytest.mark.parametrize("name", SECRET_KINDS)
def test_no_secret_reaches_a_student(name, opened):
    keywords, files, reading, tables = SECRET_KINDS[name]
    with opened(keywords, files) as problem:
        start = f"import os, sys\ntext = {reading}\nword, number = text.split()\n"
        results = [judge_text(problem, "leak.py", start + leak) for leak in LEAKS if reading]
        results += [judge_text(problem, "a.csv", table) for table in tables]
        assert not CANARY.findall(shown_to_students(problem, results))
        if reading:  # The programs did read the secret, and the coach sees it.
            assert CANARY.search(results[1].to_mark().detail)
            assert re.search("raised KeyError in leak.py, line 4", results[1].to_mark().feedback)
        elif name != "buzz":
            assert any(CANARY.search(result.to_html()) for result in results)


def test_hotter_or_colder_keeps_its_seed_its_friend_and_its_targets(opened):
    shutil.copy(FRIEND_TABLE, "canary.npz")
    options = {"vocabulary": "words.txt", "groups": ["sample", "1"], "friend": "canary.npz", "seed": 7654321}
    with opened(options, {"words.txt": "\n".join(WORDS)}) as problem:
        starter = problem.handout_files()["starter.py"].decode()
        echo = "input(); word = input(); "
        players = [starter, echo + "raise KeyError(word)", echo + "print(word + '?')"]
        good, crashed, wrong = results = [judge_text(problem, "a.py", player) for player in players]
        assert good.score > 20 and CANARY.search(good.to_html())
        assert not CANARY.findall(shown_to_students(problem, results))
        assert "of the 101 words" in problem.statement().html and "1,000</td>" not in problem.statement().html
    assert "KeyError in a.py, line 1" in crashed.to_mark().feedback
    assert "not in the vocabulary" in wrong.to_mark().feedback
    seen = repr([result.views_for_student() for result in results])
    assert "Median guesses" in seen and "Guesses in a round" in seen
    starts_and_targets = {
        played[end]
        for group in good.to_dict()["groups"]
        for case in group["cases"]
        for played in case["rounds"]
        for end in ("start", "target")
    }
    assert starts_and_targets.isdisjoint(re.findall(r"\w{3,}", seen))


def test_where_the_data_is_handed_out_the_student_gets_the_traceback(opened):
    crash = "import os\nprint(*range(9999), sep='\\n')\nraise KeyError(os.path.realpath('data/a.txt'))"
    with opened({"problem": "t"}, KINDS["task.yaml with data"][1]) as task:
        result = judge_text(task, "a.py", crash)
        assert "KeyError: '…/a.txt'" in result.to_mark().feedback and "9998" in result.to_mark().feedback
        assert not CANARY.findall(shown_to_students(task, [result]))
        faults = judge_text(task, "a.csv", "id,y\n0,1\n0,1").to_mark(final=False).feedback
        assert "duplicate id '0'" in faults and "missing id '1'" in faults and "14 more" in faults
    sample = {"p/data/sample/1.in": "4 2\n", "p/data/sample/1.ans": "6\n", "p/attachments/tool/a.py": "pass"}
    with opened({"problem": "p"}, {"p/problem.yaml": "", **SECRET_PACKAGE, **sample}) as package:
        assert sorted(package.handout_files()) == ["samples/1.ans", "samples/1.in", "tool/a.py"]
        assert [listing.lines for listing in package.statement().views[1].views] == [["4 2"], ["6"]]
        codes = ["raise KeyError(input())", "print(777)", "print((1)", "import pandas"]
        results = [judge_text(package, "a.py", code) for code in codes]
        for result, words in zip(
            results, ["KeyError: '4 2'", "777", "SyntaxError", "and numpy."], strict=True
        ):
            assert words in result.to_mark().feedback
        assert not CANARY.findall(shown_to_students(package, results))


def test_a_task_states_its_columns_its_rows_and_its_scale(opened):
    with opened(*KINDS["task.yaml with splits"][:2]) as task:
        facts = task.statement().views[0].texts
    assert facts["Hand in"] == "a .csv file with the columns id and y" and facts["Rows"].startswith("20 rows")
    assert "none at 0.5, and all at 1" in facts["Scoring"] and "private rows" in facts["Final score"]


def test_a_refusal_names_no_path_of_this_machine(opened, monkeypatch):
    monkeypatch.setenv("GISSA_LANGUAGES", str(Path("languages.yaml").absolute()))
    with opened({"problem": "p"}, {"p/problem.yaml": "", **SECRET_PACKAGE}) as package:
        for name, content in {"a.docx": b"x", "a.py": b"#!/usr/bin/python2"}.items():
            with pytest.raises(UserError) as refusal:
                package.require_suitable(Submission(Path(name), {name: content}))
            assert not CANARY.search(str(refusal.value))


def test_the_public_feedback_does_not_tell_of_a_failure_on_private_rows(opened):
    keywords, files, _, (zeros, refused, crashed, _) = SECRET_KINDS["task with a scorer"]
    with opened(keywords, files) as task:
        good, *failed = [judge_text(task, "a.csv", table) for table in (zeros, refused, crashed)]
    assert [result.to_mark().verdict for result in failed] == ["invalid", "JE"]
    assert all(result.to_mark(final=False) == good.to_mark(final=False) for result in failed)


def test_it_knows_its_files(kind):
    task, _, (good, *_), _ = kind
    assert (
        task.accepts_file(good.name)
        and task.accepts_file(good.name.upper())
        and not task.accepts_file("notes.docx")
    )
    with pytest.raises(UserError, match="does not exist"):
        task.read(good.with_stem("absent"))


def test_content_alone_decides_the_result(kind):
    task, _, (good, *_), (result, *_) = kind
    copy = task.judge(Submission(Path("elsewhere", good.name), {good.name: good.read_bytes()}))
    assert (copy.verdict, copy.score, copy.value) == (result.verdict, result.score, result.value)


def test_the_fingerprint_outlasts_the_task(kind):
    task, reopen, *_ = kind
    with reopen() as again:
        assert again.fingerprint() == task.fingerprint()
        assert again.run_fingerprint() == task.run_fingerprint()


def test_a_stored_run_is_scored_later_as_judging_would_score_it(kind):
    task, reopen, paths, results = kind
    for path, judged in zip(paths, results, strict=True):
        submission = task.read(path)
        assert task.is_program(submission) == (path.suffix == ".py")
        if task.is_program(submission):
            stored = msgspec.msgpack.encode(task.run(submission))
            emptied = Submission(path, {path.name: b"pass"})  # Running this would give another result.
            with reopen() as later:
                scored = later.score(emptied, msgspec.msgpack.decode(stored, type=StoredRun))
            assert (scored.verdict, scored.score, scored.value) == (
                judged.verdict,
                judged.score,
                judged.value,
            )
            assert scored.to_mark().reason == judged.to_mark().reason


TASK = {"task.yaml": "key: key.csv\ndata: data\n", "key.csv": SPLIT_KEY, "data/a.txt": "a"}
PACKAGE = {name.removeprefix("p/"): text for name, text in cases(1).items()} | {"problem.yaml": "name: A"}


@pytest.mark.parametrize(
    ("files", "change", "is_seen"),
    [
        (
            TASK,
            {"task.yaml": TASK["task.yaml"] + "name: B\nmetric: mae\npoints: {baseline: 2, best: 0}"},
            False,
        ),
        (TASK, {"key.csv": SPLIT_KEY.replace("0,1,", "0,2,")}, False),
        (TASK, {"data/.DS_Store": "x"}, False),
        (TASK, {"data/a.txt": "b"}, True),
        (TASK, {"data/-b.txt": "b"}, True),
        (TASK, {"task.yaml": TASK["task.yaml"] + "libraries: []"}, True),
        (TASK, {"task.yaml": TASK["task.yaml"] + "limits: {time: 5}"}, True),
        (PACKAGE, {"problem.yaml": "name: B", "data/.DS_Store": "x", "problem_statement/a.tex": "x"}, False),
        (PACKAGE, {"data/secret/0.ans": "8"}, True),
        (PACKAGE, {"problem.yaml": "validator_flags: case_sensitive"}, True),
        (PACKAGE, {".timelimit": "8"}, True),
    ],
)
def test_the_run_fingerprint_follows_only_what_a_run_depends_on(
    files, change, is_seen, tmp_path, monkeypatch
):
    monkeypatch.setattr(fingerprints, "_STAMP_RESOLUTION_NS", 0)

    def fingerprint_with(files):
        for name, text in files.items():
            (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "p" / name).write_text(text)
        with problem_at(tmp_path / "p").open({}) as problem:
            return problem.run_fingerprint()

    before = fingerprint_with(files)
    with monkeypatch.context() as patch:
        patch.delattr(fingerprints, "file_digest")  # Unchanged files are not read again.
        assert fingerprint_with({}) == before
    assert (fingerprint_with(change) != before) == is_seen


def test_pairing_favours_the_better_and_survives_the_broken(kind):
    task, _, _, (good, worse, broken) = kind
    if worse.verdict == "AC":
        assert task.compare([good], [worse]).gap.value == pytest.approx(
            -task.compare([worse], [good]).gap.value
        )
        assert task.compare([good], [worse]).gap.value > 0
        assert not task.compare([good], [good]).gap.excludes_zero
    failed = task.compare([good], [broken])
    assert (failed.exit_status, failed.to_dict()["gap"], "<script" in failed.to_html()) == (1, None, False)


def test_a_check_tells_the_good_from_the_broken(kind):
    task, _, (good, _, broken), _ = kind
    assert [task.check(path).exit_status for path in (good, broken)] == [0, 1]


def test_an_option_that_it_would_not_heed_is_refused(kind):
    task, reopen, *_ = kind
    foreign = {"metric": "mae"} if task.options.accepts_option("groups") else {"groups": ("1",)}
    with pytest.raises(UserError, match="does not apply"):
        reopen(**foreign)
