"""task.yaml: points, subtasks, scorers, programs, and what a class may see."""

import gzip
import io
import json
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gissa
from gissa import JudgeError, UserError
from gissa.api import compare_submissions
from gissa.catalogue import find_problem, problem_at
from gissa.options import TaskOptions
from gissa.predictions.exposed_keys import ReachableFiles
from gissa.predictions.metrics.scorers import MISSING_CELLS
from gissa.predictions.task import PredictionTask
from gissa.result import Mark
from gissa.submission import Submission

KEY = "id,y,Usage\n1,10,Public\n2,20,Public\n3,30,Private\n4,40,Private\n5,50,Ignored\n"
GIVEN = "id,y\n5,0\n4,46\n3,36\n2,21\n1,11\n"  # off by 1 in public, and by 6 in private
PARTS = "subtaskID,datapointID,answer\n1,0,Paris\n1,1,3.14\n2,0,10\n2,1,20\n"
SUBTASKS = """id: [subtaskID, datapointID]
subtasks:
  - {rows: {subtaskID: 1}, metric: exact, tolerance: 0.01, max: 20}
  - {rows: {subtaskID: 2}, metric: mae, max: 80, points: {steps: {5.0: 80, 8.0: 40}}}
"""
SCORER = """
import os, time
class ParticipantVisibleError(Exception): pass
def score(solution, submission, row_id_column_name):
    print("noise")
    assert list(solution) == list(submission) == ["id", "y"] and solution["id"].equals(submission["id"])
    del solution[row_id_column_name], submission[row_id_column_name]
    if (submission.y == -1).any(): raise ParticipantVisibleError("no negative prices")
    if (submission.y == -2).any(): raise ValueError(f"wanted {solution.y.tolist()}")
    if (submission.y == -3).any(): time.sleep(100)
    if (submission.y == -4).any(): os._exit(7)
    if (submission.y == -5).any(): return float("nan")
    return (solution.y - submission.y).abs().mean()
"""


def source(text):
    return Submission(Path("entry.csv"), {"entry.csv": text.encode()})


@pytest.mark.parametrize(
    ("points", "public", "private"),
    [
        ("", None, None),
        ("points: {baseline: 9, best: 4}", 100, 60),
        ("points: {baseline: 7, best: 0, rounded: true}", 86, 14),
        ("max: 10\npoints: {baseline: 5, best: 0}", 8, 0),
        ("points: {steps: {0.5: 100, 6: 40, 1e1: 10}}", 40, 40),
    ],
)
def test_points_are_the_private_ones(task, save, points, public, private):
    report = gissa.grade(save("s.csv", GIVEN), problem=task(f"metric: mae\n{points}", KEY)).to_dict()
    assert (report["value"], report["points"], report["splits"]["public"]["points"]) == (6, private, public)


def test_subtasks_add_up_and_compare(task, save):
    folder, given = (
        task(SUBTASKS, PARTS),
        save("s.csv", PARTS.replace("Paris", "Rome").replace("3.14", "3.15").replace(",20", ",32")),
    )
    result = gissa.grade(given, problem=folder)
    assert [(each["value"], each["points"]) for each in result.to_dict()["subtasks"]] == [(0.5, 10), (6, 40)]
    assert (result.points, result.to_mark().figures) == (50, {"Subtask 1": 10, "Subtask 2": 40})
    assert compare_submissions(given, folder / "key.csv", problem_at(folder), {}).gap.value == -50
    assert "line 5: the answer must be" in str(
        gissa.grade(save("s.csv", PARTS.replace(",20", ",x")), problem=folder)
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("metrik: mae", "`metrik`: unknown key"),
        ("metric: mea", "`metric`: there is no 'mea'"),
        ("metric: mae\nanswer: price", "`answer`: the key has no 'price'"),
        ("id: [row]", "`id`: the key has no 'row'"),
        ("data: nowhere", "`data`: .* does not exist"),
        ("scorer: none.py", "`scorer`: .* does not exist"),
        ("metric: mae\ntolerance: 1", "`tolerance`: does not apply to mae"),
        ("metric: mae\npoints: {baseline: 4, best: 9}", "`points`: the best value .* below the baseline"),
        ("metric: mae\npoints: {baseline: 4}", "`points`: give either"),
        ("metric: mae\npoints: {baseline: nan, best: 1}", "`points`: must hold finite"),
        ("metric: mae\npoints: {steps: {5: 10, 8: 40}}", "`points`: a lower value is better"),
        ("metric: mae\nmax: 10\npoints: {steps: {5: 40}}", "`points`: steps must earn from 0 to 10"),
        ("metric: mae\nscorer_arguments: {k: 1}", "`scorer_arguments`: applies only where"),
        ("limits: {time: -1}", "`limits.time`"),
        ("output: ../x.csv", "`output`"),
        ("subtasks: [{metric: mae}]", r"`subtasks\[0\].points`: this key is required"),
        ("subtasks: [{rows: {id: 9}}]", r"`subtasks\[0\].rows`: no row"),
        ("metric: mae\nsubtasks: [{}]", "`metric`: belongs in each of the subtasks"),
    ],
)
def test_a_faulty_task_names_its_key(task, save, settings, message):
    with pytest.raises(UserError, match=f"task.yaml: {message}"):
        gissa.grade(save("s.csv", GIVEN), problem=task(settings, KEY))


def test_a_class_that_the_key_lacks_is_wrong_unless_the_classes_are_listed(task, save):
    key, given = "id,y\n1,1\n2,3\n3,3\n", save("s.csv", "id,y\n1,2\n2,3\n3,3\n")
    assert gissa.grade(given, problem=task("metric: f1_macro", key)).value == pytest.approx(1 / 3)
    assert gissa.grade(given, problem=task("metric: kappa_quadratic", key)).value == pytest.approx(8 / 11)
    assert gissa.grade(given, problem=task("classes: [1, 3]", key)).verdict == "invalid"
    invalid = gissa.grade(save("s.csv", "id,y\n1,0.7\n2,3\n3,3\n"), problem=task("", key))
    assert invalid.to_mark().reason == "line 2: found the invalid class '0.7'"


def test_the_public_mark_does_not_depend_on_private_rows(task):
    with problem_at(task("metric: mae\npoints: {baseline: 9, best: 0}", KEY)).open({}) as prices:
        first, second = (prices.judge(source(text)) for text in (GIVEN, GIVEN.replace("46", "40")))
        assert "key.csv" not in str(prices.describe_board())
    assert first.to_mark(final=False) == second.to_mark(final=False)
    assert (first.to_mark(final=False).standing, first.to_mark().standing, second.to_mark().standing) == (
        -1,
        -6,
        -3,
    )


def test_a_check_shows_no_score(task, save):
    result = problem_at(task("metric: mae", KEY)).open({}).check(save("s.csv", GIVEN))
    assert ("Check passed" in str(result), result.to_dict()["value"], "MAE" in str(result)) == (
        True,
        None,
        False,
    )


def test_a_fingerprint_follows_the_key_and_the_settings(task):
    def fingerprint(settings, key):
        with problem_at(task(settings, key)).open({}) as opened:
            return opened.fingerprint()

    cases = [
        ("metric: mae", KEY),
        ("metric: mae", KEY),
        ("metric: mse", KEY),
        ("metric: mae", KEY.replace("40", "41")),
    ]
    assert len({fingerprint(*case) for case in cases}) == 3


def test_a_scorer_in_kaggles_form(task):
    folder = task(
        "scorer: score.py\npoints: {baseline: 9, best: 4}\nlimits: {scorer_time: 2}", KEY, score_py=SCORER
    )
    with problem_at(folder).open({}) as prices:
        good = prices.judge(source(GIVEN))
        assert (good.value, good.points, good.to_mark(final=False).standing) == (6, 60, -1)
        assert prices.judge(source(GIVEN.replace("11", "NaN"))).verdict == "invalid"
        refused = prices.judge(source(GIVEN.replace("11", "-1")))
        assert (refused.verdict, refused.to_mark(final=False).reason) == ("invalid", "no negative prices")
        for cell, verdict, message in [
            ("-1", "invalid", "no negative prices"),
            ("-2", "JE", "line 9: ValueError: wanted [30, 40]"),
            ("-5", "JE", "not a finite number"),
            ("-4", "JE", "ended with status 7"),
            ("-3", "JE", "took over 2 s"),
        ]:
            failed = prices.judge(source(GIVEN.replace("46", cell)))
            assert (failed.verdict, failed.value, message in str(failed)) == (verdict, None, True)
            assert failed.to_mark(final=False) == good.to_mark(final=False)
            assert message not in failed.to_mark().reason


def test_a_scorer_of_files_serves_threads(task):
    scorer = """import json
def score_files(key, submission):
    wanted, given = (json.loads(path.read_text()) for path in (key, submission))
    return {split: given[split] / wanted for split in ("public", "private")}"""
    folder = task("scorer: score.py\noutput: answers.json\nmax: 10", "100", score_py=scorer)
    entries = [
        Submission(Path("a.json"), {"a.json": json.dumps({"public": 1, "private": n}).encode()})
        for n in range(40)
    ]
    with problem_at(folder).open({}) as opened, ThreadPoolExecutor(2) as threads:
        assert (opened.accepts_file("a.JSON"), opened.accepts_file("a.csv")) == (True, False)
        results = list(threads.map(opened.judge, entries))
    assert [result.points for result in results] == pytest.approx([n / 10 for n in range(40)])
    assert {result.to_mark(final=False).score for result in results} == {0.1}


def test_a_scorer_that_cannot_be_loaded_is_the_judges_fault(task, save):
    with pytest.raises(JudgeError, match="cannot be loaded: line 1: ModuleNotFoundError"):
        gissa.grade(
            save("s.csv", GIVEN), problem=task("scorer: score.py", KEY, score_py="import nothing_such")
        )


def test_with_no_public_rows_a_class_sees_only_that_the_form_is_right(task):
    folder = task("scorer: score.py", KEY.replace("Public", "Private"), score_py=SCORER)
    with problem_at(folder).open({}) as prices:
        good, refused, malformed = (prices.judge(source(GIVEN.replace("46", y))) for y in ("46", "-1", "x"))
    assert good.to_mark(final=False) == refused.to_mark(final=False) == Mark(verdict="AC")
    assert refused.to_mark().verdict == malformed.to_mark(final=False).verdict == "invalid"


def test_a_setting_that_is_given_twice_is_refused(task):
    with pytest.raises(UserError, match="'metric' is given twice"):
        problem_at(task("metric: mae\nmetric: rmse", KEY)).open({})


def test_a_task_may_be_named_by_its_settings_file(task):
    with find_problem(str(task("name: Prices\nmetric: mae", KEY) / "task.yaml")).open({}) as opened:
        assert opened.title == "Prices"


def test_a_scorer_gets_the_key_as_pandas_reads_it(task, save):
    key = """id,y,count,flag,word,limit
1234567890123456781,1.0,1,True,a,inf
1234567890123456782,NA,null,N/A,,2
1234567890123456783,3.0,3,false,c,-inf
"""
    scorer = """import pandas
def score(solution, submission, row_id_column_name):
    pandas.testing.assert_frame_equal(solution, pandas.read_csv("key.csv"))
    return (solution.y - submission.y).abs().mean()"""
    folder = task("scorer: score.py\nanswer: y", key, score_py=scorer)
    given = key.replace("1.0", "1.5").replace(",NA,", ",2,")
    assert gissa.grade(save("s.csv", given), problem=folder).value == 0.25


def test_the_missing_cells_are_those_of_pandas():
    from pandas._libs.parsers import STR_NA_VALUES

    assert MISSING_CELLS == STR_NA_VALUES


@pytest.mark.parametrize("third", ["EU", "None"])
def test_a_scorer_can_tell_classes_named_na_and_null_apart(task, save, third):
    scorer = "def score(a, b, _): return (a.y.fillna('') == b.y.fillna('')).sum()"
    folder = task("scorer: score.py", f"id,y\n1,NA\n2,null\n3,{third}\n4,NA\n", score_py=scorer)
    assert gissa.grade(save("s.csv", f"id,y\n1,null\n2,NA\n3,{third}\n4,NA\n"), problem=folder).value == 2


def test_a_submission_cannot_skip_a_row_with_nan(task, save):
    scorer = "def score(a, b, _): return (a.y - b.p).abs().mean()"
    folder = task("scorer: score.py\nanswer: p", "id,y\n1,0\n2,1\n", score_py=scorer)
    result = gissa.grade(save("s.csv", "id,p\n1,0.1\n2,NaN\n"), problem=folder)
    assert (result.verdict, "line 3: the p must be a finite number" in str(result)) == ("invalid", True)


def test_each_subtask_passes_its_own_arguments_to_a_scorer(task, save):
    scorer = """def score(solution, submission, row_id_column_name, factor: float, label: str = "1", **more):
    assert label == "1" and more in ({}, {"weights": {0: [2, True, "no", "010"]}})
    return factor + len(more)"""
    settings = """subtasks:
  - {scorer: score.py, points: {baseline: 0, best: 9}, scorer_arguments: {factor: 1e-3, label: 1}}
  - scorer: score.py
    points: {baseline: 0, best: 9}
    scorer_arguments: {factor: 2, weights: {0: [2, true, no, 010]}}"""
    report = gissa.grade(save("s.csv", GIVEN), problem=task(settings, KEY, score_py=scorer)).to_dict()
    assert [each["value"] for each in report["subtasks"]] == [0.001, 3]


@pytest.mark.parametrize("function", ["score(a, b, c, quantile, k=1)", "score_files(a, b, *, quantile, k=1)"])
def test_a_missing_or_unknown_scorer_argument_is_named(task, save, function):
    def grade(arguments):
        folder = task(f"scorer: score.py\n{arguments}", KEY, score_py=f"def {function}: return quantile")
        return gissa.grade(save("s.csv", GIVEN), problem=folder)

    assert grade("scorer_arguments: {quantile: 0.9}").value == 0.9
    with pytest.raises(UserError, match="needs a value for quantile; add `scorer_arguments: "):
        grade("")
    with pytest.raises(UserError, match="takes no argument 'quantil', only quantile, k"):
        grade("scorer_arguments: {quantil: 0.9}")


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def saved_by(write):
    write(content := io.BytesIO(), np.zeros(5))
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("s.parquet", b"PAR1\x15\x04\x15\x90\x00PAR1", "a Parquet file"),
        ("s.csv.gz", gzip.compress(b"PAR1\x15\x04"), "a Parquet file"),
        ("s.xlsx", zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "an Excel workbook"),
        ("s.npy", saved_by(np.save), "a NumPy array"),
        ("s.npz", saved_by(np.savez), "an archive of NumPy arrays"),
        ("s.csv", pickle.dumps([1, 2]), "a Python pickle"),
    ],
    ids=["parquet", "packed", "xlsx", "npy", "npz", "pickle"],
)
def test_a_file_in_another_format_is_named_for_what_it_is(task, save, name, content, kind):
    result = gissa.grade(save(name, content), problem=task("metric: mae", KEY))
    assert result.verdict == "invalid"
    assert f"is {kind}; " in result.to_mark().reason and "as CSV" in result.to_mark().reason


def test_a_table_may_start_like_another_format(graded):
    assert graded("PAR1,y\n1,a\n2,b\n", "PAR1,y\n1,a\n2,b\n").value == 1


ANSWERS = [(row, row * row % 7) for row in range(40)]
SPLIT_KEY = "id,y,Usage\n" + "".join(
    f"{row},{y},{'Public' if row % 2 else 'Private'}\n" for row, y in ANSWERS
)
RESAVED_KEY = "Y;id\r\n" + "".join(f"{y},0;{row}\r\n" for row, y in reversed(ANSWERS))
WHOLE_DATA = "id,a,b,y\n" + "".join(f"{row},1,2,{y}\n" for row, y in [(99, 1), *ANSWERS])


def open_with_data(task):
    with problem_at(task("data: data\nmetric: mae", SPLIT_KEY)).open({}) as opened:
        return opened.name


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("deep/er/notes.bak", SPLIT_KEY, "is a copy of the key"),
        ("train.csv", SPLIT_KEY, "is a copy of the key"),
        ("sample_submission.csv", RESAVED_KEY, "holds the key's answers"),
        ("wide.txt", RESAVED_KEY.encode("utf-16"), "holds the key's answers"),
        ("a.csv.gz", gzip.compress(RESAVED_KEY.encode()), "holds the key's answers"),
        ("all.zip", zipped({"readme.md": "Hello", "k.csv": SPLIT_KEY}), "is a copy of the key"),
        ("everything.csv", WHOLE_DATA, "holds the key's answers"),
        ("old.csv", "id,kind,Usage\na,cat,Public\nb,dog,Private\n", "is a task's key"),
    ],
    ids=["copy", "misnamed", "resaved", "utf-16", "gzip", "zip", "whole", "other"],
)
def test_a_key_in_the_data_is_refused(task, save, name, content, what):
    save(f"task/data/{name}", content)
    with pytest.raises(UserError, match=f"`data`: .*{name}.* {what}"):
        open_with_data(task)


@pytest.mark.parametrize("target", ["../key.csv", ".."])
def test_a_link_from_the_data_to_the_key_is_refused(task, save, target):
    (save("task/data/readme.md", "Hello").parent / "link").symlink_to(target)
    with pytest.raises(UserError, match="is the key, or a link to it"):
        open_with_data(task)


def test_only_a_file_that_agrees_to_its_end_is_a_copy(save, tmp_path):
    middle = "0" * 100_000
    contents = {"copy": f"a{middle}a", "other-end": f"a{middle}b", "other-start": f"b{middle}a"}
    for name, content in contents.items():
        save(f"data/{name}", content)
    data = ReachableFiles(tmp_path / "data")
    for name, content in contents.items():
        assert data.copies_of(save(f"key/{name}", content)) == [str(tmp_path / "data" / name)]
    assert data.copies_of(save("key/new", f"b{middle}b")) == []


def test_the_key_of_a_neighbouring_task_in_the_data_is_refused(task, save):
    save("other/task.yaml", "key: answers.csv")
    for path in "other/answers.csv", "task/data/extra.csv":
        save(path, "id,kind\na,cat\nb,dog\n")
    with pytest.raises(UserError, match=r"extra\.csv is another task's key"):
        open_with_data(task)


def test_a_large_key_is_found_among_many_files(task, save):
    rows = [f"{row},{row // 9000}\n" for row in range(20_000)]
    for number in range(300):
        save(f"task/data/{number}.csv", "time,level\n1,2\n")
    save("task/data/sample.csv", "id,y\n" + "".join(f"{row},0\n" for row in range(20_000)))
    definition = problem_at(task("data: data", "id,y\n" + "".join(rows)))
    with definition.open({}):
        save("task/data/300.csv", "id,y\n" + "".join(reversed(rows)))
    with pytest.raises(UserError, match=r"300\.csv holds the key's answers"):
        definition.open({})


def test_ordinary_data_is_not_taken_for_a_key(task, save):
    save(
        "task/data/sample_submission.csv", "id,y,Usage\n" + "".join(f"{row},0,Public\n" for row, _ in ANSWERS)
    )
    save("task/data/train.csv", WHOLE_DATA)
    save("task/data/test.csv", "id,x\n" + "".join(f"{row},{row}\n" for row, _ in ANSWERS))
    save("task/data/power.csv", "id,house,usage\n1,a,3.5\n")
    save("task/data/damaged.zip", b"PK\x03\x04")
    data = save("task/data/empty", "").parent
    (data / "loop").symlink_to(".")
    (data / "itself").symlink_to("itself")
    assert open_with_data(task) == "task"


DATA_SET = "id,colour,size\n1,red,big\n2,blue,small\n"
COLOURS, SIZES = "id,colour\n1,red\n2,red\n", "id,size\n1,big\n2,small\n"


@pytest.mark.parametrize("order", [(COLOURS, SIZES), (SIZES, COLOURS)])
def test_the_keys_columns_do_not_depend_on_which_submission_came_first(save, order):
    with PredictionTask(None, TaskOptions(labels=save("key.csv", DATA_SET))) as problem:
        results = {text: problem.judge(problem.read(save("submission.csv", text))) for text in order}
        assert (results[COLOURS].value, results[SIZES].value) == (0.5, 1)
        with pytest.raises(UserError, match="A answers the key's colour and B its size"):
            problem.compare([results[COLOURS]], [results[SIZES]])


def test_ranked_submissions_cannot_choose_the_column_that_they_answer(save):
    key = save("key.csv", "id,class,size\n1,red,big\n2,blue,small\n")
    with PredictionTask(None, TaskOptions(labels=key, adapt_to_headings=False)) as problem:
        assert problem.judge(problem.read(save("submission.csv", SIZES))).verdict == "invalid"


def test_a_programs_output_can_be_graded_again_against_a_corrected_key(task, save):
    save("task/data/test.csv", "id\n1\n2\n")
    program = save("solve.py", f"open('submission.csv', 'w').write({COLOURS!r})")
    folder = task("data: data", "id,colour\n1,red\n2,blue\n")
    with PredictionTask(folder, TaskOptions()) as problem:
        submission = problem.read(program)
        output = problem.run(submission)
        assert problem.score(submission, output).value == 0.5
    save("task/key.csv", "id,colour\n1,green\n2,blue\n")
    with PredictionTask(folder, TaskOptions()) as problem:
        assert problem.score(submission, output).value == 0
