"""What every kind of problem must do. A new kind adds one entry to KINDS."""

import json
from pathlib import Path

import msgspec
import pytest

from gissa import fingerprints
from gissa.catalogue import choose_problem, problem_at
from gissa.errors import UserError
from gissa.result import StoredRun
from gissa.submission import Submission
from gissa_problems.buzz import PRACTICE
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
