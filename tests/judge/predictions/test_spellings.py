"""The key is the authority on which answers differ, and a submission is never read in a doubtful way."""

import csv
import io
import random

import numpy as np
import pytest
from sklearn import metrics

import gissa
from gissa import UserError

# Any two of these are different answers, although those of one family are easily taken for each other.
FAMILIES = [
    ["1", "01", "001", "+1", "1e0", "１", "1,0"],
    ["10", "010", "1e1", "1E1"],
    ["1.1", "1.10", "01.1"],
    ["0", "00", "False", "false", "FALSE"],
    ["1", "True", "true", "TRUE"],
    ["1000", "1 000", "1,000", "1"],
    ["CO", "Co", "co"],
    ["a", "A"],
    ["R&D", "R and D", "r&d", "R  and D"],
    ["Straße", "Strasse", "STRASSE"],
    ["caf\u00e9", "cafe\u0301", "CAF\u00c9"],
    ["null", "NULL", "nan", "NaN", "N/A", "None"],
    ["12345678901234567891", "12345678901234567892"],
]


def table(cells, header=("id", "y")):
    text = io.StringIO()
    csv.writer(text).writerows([header, *((f"r{row}", cell) for row, cell in enumerate(cells))])
    return text.getvalue()


@pytest.mark.parametrize("metric", ["accuracy", "exact"])
def test_the_key_scores_1_and_any_other_of_its_classes_0(graded, metric):
    draw = random.Random(0)
    for _ in range(150):
        families = draw.sample(FAMILIES, draw.randint(1, 3))
        chosen = {cell for family in families for cell in draw.sample(family, draw.randint(2, len(family)))}
        if chosen & {"null", "NULL", "nan", "NaN", "N/A"}:
            chosen.add("word")  # among numbers alone, those mark a missing value
        classes = sorted(chosen)
        answers = draw.sample(classes * 2, 2 * len(classes))
        wrong = [draw.choice([other for other in classes if other != answer]) for answer in answers]
        key = table(answers)
        assert graded(key, key, metric=metric).value == 1, classes
        assert graded(table(wrong), key, metric=metric).value == 0, classes


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "exact", "map@1"])
@pytest.mark.parametrize("twins", [["01", "1"], ["CO", "Co"]])
def test_near_twins_are_two_answers_and_are_pointed_out(graded, metric, twins):
    result = graded(table(twins[::-1]), table(twins), metric=metric)
    assert result.value == 0
    assert f"different answers: {twins[0]!r} and {twins[1]!r}." in result.notes[0]


@pytest.mark.parametrize("metric", ["accuracy", "exact", "map@1"])
def test_another_spelling_counts_only_with_one_reading(graded, metric):
    key = table(["1", "01", "3", "3.0", "007"])
    assert graded(table(["1.0", "01", "3.0", "3", "7"]), key, metric=metric).value == 1
    assert graded(table(["001", "001", "3", "3", "007"]), key, metric=metric).value == 3 / 5


def test_a_name_that_two_classes_share_is_neither(graded):
    key = "id,class,topic\na,0,Pets\nb,1,Pets\nc,2,CO\nd,3,Co\n"
    assert graded("id,class\na,Pets\nb,Pets\nc,CO\nd,Co\n", key).to_dict()["faults"][1]["line"] == 3
    assert graded("id,class\na,0\nb,1\nc,CO\nd,Co\n", key).value == 1


def test_with_a_tolerance_trailing_zeros_make_no_other_answer(task, save):
    folder = task("metric: exact\ntolerance: 0.01", table(["2.5", "2.50", "01", "1"]))
    assert gissa.grade(save("s.csv", table(["2.501", "2.5", "1", "01"])), problem=folder).value == 0.5


def test_listed_classes_cannot_merge_those_of_the_key(task, graded, save):
    key = table(["CO", "Co", "x"])
    given = save("s.csv", table(["Co", "CO", "x"]))
    assert gissa.grade(given, problem=task("classes: [CO, Co, x]", key)).value == 1 / 3
    assert graded(given.read_text(), key, train=save("train.csv", key)).value == 1 / 3
    with pytest.raises(UserError, match="'CO' and 'Co' would both be the class 'co'"):
        gissa.grade(given, problem=task("classes: [co, x]", key))
    with pytest.raises(UserError, match="'3' is listed twice"):
        gissa.grade(given, problem=task("classes: [3, 3.0]", table(["3"])))


def test_the_positive_class_has_one_reading(graded):
    key, given = table(["CO", "Co", "Co"]), table(["CO", "CO", "Co"])
    assert graded(table(["CO"] * 3), key, metric="f1", positive="Co").value == 0
    assert graded(given, key, metric="f1", positive="CO").value == pytest.approx(2 / 3)
    with pytest.raises(UserError, match="say which class"):
        graded(given, key, metric="f1", positive="co")


def test_a_subtask_chooses_its_rows_as_the_key_spells_them(task, save):
    key, given = "id,part,y\na,01,x\nb,1,x\nc,1.0,x\n", save("s.csv", "id,y\na,z\nb,x\nc,x\n")
    settings = "answer: y\nsubtasks: [{rows: {part: 01}}, {rows: {part: %s}}]"
    subtasks = gissa.grade(given, problem=task(settings % "1", key)).to_dict()["subtasks"]
    assert [(each["rows"], each["value"]) for each in subtasks] == [(1, 0), (2, 1)]
    with pytest.raises(UserError, match="'001' could be '01' or '1'"):
        gissa.grade(given, problem=task(settings % "001", key))


@pytest.mark.parametrize(
    ("classes", "header"),
    [
        (["01", "1", "001"], "p01,p1,p001"),
        (["CO", "Co", "x"], "prob_CO,Co,X"),
        (["01", "02", "03"], "p1,p2,p3"),
        (["1.0", "2.0", "3.0"], "1.0,2,Class 3.0"),
        (["id", "sv", "en"], "p_id,p_sv,p_en"),
    ],
)
def test_each_class_finds_its_own_column_of_probabilities(graded, classes, header):
    given = f"id,{header}\nr0,.8,.1,.1\nr1,.1,.8,.1\nr2,.1,.1,.8\n"
    assert graded(given, table(classes), metric="log_loss").value == pytest.approx(-np.log(0.8))


def test_labels_that_differ_in_case_need_a_column_each(graded):
    key = "id,CO,Co\n1,1,0\n2,0,1\n"
    assert graded("id,Co,CO\n1,1,0\n2,0,1\n", key).value == 0
    assert "no column named 'CO'" in str(graded("id,co,Co\n1,1,0\n2,0,1\n", key))


def test_the_truth_beside_its_twins_is_not_graded(graded):
    assert "two columns" in str(graded("id,y,prediction\nr0,CO,Co\nr1,Co,CO\n", table(["CO", "Co"])))


def test_a_float_is_the_id_without_leading_zeros(graded):
    assert graded("id,y\n1.0,a\n01,b\n", "id,y\n01,b\n1,a\n").value == 1


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "exact", "map@3"])
@pytest.mark.parametrize("word", ["null", "N/A", "nan"])
def test_a_class_may_be_named_like_a_missing_value(graded, metric, word):
    key = table(["eng", word, "swe"])
    assert graded(key, key, metric=metric).value == 1


@pytest.mark.parametrize("metric", ["map@3", "ndcg@3"])
def test_items_are_not_cut_or_merged(graded, metric):
    key = table(["o'neill", "men's", "aB3", "x[1]", "['new york']"])
    given = table(["o'brien", "women's", "Ab3", "x[2]", "['new jersey']"])
    assert (graded(given, key, metric=metric).value, graded(key, key, metric=metric).value) == (0, 1)
    assert graded(table(["CAT dog"]), table(["cat"]), metric=metric).value == 1


@pytest.mark.parametrize(
    ("item", "cell"),
    [
        ("11", "1,11,2"),
        ("11", "[1, 11, 2]"),
        ("11", "[ 1. 11.  2.]"),
        ("11", "(1, 11)"),
        ("11", "[[1, 11, 2]]"),
        ("11", "tensor([1, 11, 2])"),
        ("11", "tensor([ 1, 11,\n 2], device='cuda:0')"),
        ("11", "array([1, 11], dtype=int32)"),
        ("11", "[np.int64(1), np.int64(11)]"),
        ("11", "[tensor(1), tensor(11, device='cuda:0')]"),
        ("{11}", "1 11"),
        ("o'neill", """['a', "o'neill"]"""),
        ("b", "['a' 'b']"),
        ("b", "[np.str_('a'), np.str_('b')]"),
        ("Mars_(god)", "Mars_(planet) Mars_(god)"),
    ],
)
def test_a_printed_list_is_read(graded, item, cell):
    assert graded(table([cell]), table([item]), metric="map@3").value == 0.5


@pytest.mark.parametrize(
    ("item", "cell"),
    [
        ("11", "[(11, 0.9), (1, 0.1)]"),
        ("11", "{11: 0.9, 1: 0.1}"),
        ("11", "c(11, 1)"),
        ("11", "[11 ... 2]"),
        ("11", "0 11\n1 2\ndtype: int64"),
        ("new york", "['new york']"),
        ("['new york']", "new york"),
    ],
)
def test_a_list_that_would_be_misread_is_refused(graded, item, cell):
    assert "line 2: expected items" in str(graded(table([cell]), table([item]), metric="map@3"))


@pytest.mark.parametrize(
    ("given", "key"),
    [
        (",y\n3,c\n2,b\n1,a\n", "id,y\n1,a\n2,b\n3,c\n"),
        (",y\nq,b\np,a\n", "id,y\np,a\nq,b\n"),
        (",y\n1,b\n0,a\n", ",y\n0,a\n1,b\n"),
        (",Unnamed: 0,y\n0,8,b\n1,7,a\n", "id,y\n7,a\n8,b\n"),
        (",,y\n1,2,b\n1,1,a\n", "subtaskID,datapointID,y\n1,1,a\n1,2,b\n"),
        # These indexes only number the rows, which then go by their order.
        (",y\n0,a\n1,b\n2,c\n", "id,y\n1,a\n2,b\n3,c\n"),
        (",y\n0,a\n1,b\n2,c\n", "id,y\n0,a\n1,b\n2,c\n"),
        (",y\n57,a\n1,b\n12,c\n", "id,y\n1,a\n2,b\n3,c\n"),
    ],
)
def test_an_unnamed_index_is_the_id_if_it_holds_the_ids(graded, given, key):
    assert graded(given, key).value == 1


def test_a_doubtful_or_faulty_index_is_refused(graded):
    assert "ids or row numbers" in str(graded(",y\n0,a\n1,b\n", "id,y\n1,b\n0,a\n"))
    assert "unknown id '9'" in str(graded(",y\n3,c\n2,b\n9,a\n", "id,y\n1,a\n2,b\n3,c\n"))


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_what_savetxt_writes_is_graded(graded, separator):
    text = io.StringIO()
    np.savetxt(text, [[20_000_000_001, 1], [1, 0]], delimiter=separator, header=f"id{separator}y")
    assert graded(text.getvalue(), "id,y\n1,0\n20000000001,1\n").value == 1


def test_a_comment_above_the_header_is_a_title(graded):
    assert graded("# id, then my guess\nid,y\n2,b\n1,a\n", "id,y\n1,a\n2,b\n").value == 1


def test_kappa_counts_a_class_that_no_row_has(task, save):
    expected, given = [1, 2, 5, 5, 1, 2], [1, 5, 5, 2, 2, 2]
    kappa = metrics.cohen_kappa_score(expected, given, weights="quadratic", labels=[1, 2, 3, 4, 5])
    for names in "012345", ["", "none", "low", "some", "high", "all"]:
        key, submission = (table(names[grade] for grade in grades) for grades in (expected, given))
        folder = task(f"metric: kappa_quadratic\nclasses: [{', '.join(names[1:])}]", key)
        assert gissa.grade(save("s.csv", submission), problem=folder).value == pytest.approx(kappa)


def test_kappa_invents_no_order(graded, save):
    key = table(["low", "medium", "high"])
    for options in {}, {"train": save("train.csv", key)}:
        with pytest.raises(UserError, match="needs the order of the classes"):
            graded(key, key, metric="kappa_quadratic", **options)
    two = table(["low", "high"])
    assert graded(two, two, metric="kappa_quadratic").value == 1
    assert graded(table(["low", "medium"]), two, metric="kappa_quadratic").verdict == "invalid"


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_ranking_metrics_take_logits(graded, metric):
    expected, logits = [0, 0, 1, 1, 0, 1], [-2, -1, 2, 0, 1, 3]
    value = pytest.approx(getattr(metrics, f"{metric}_score")(expected, logits))
    assert graded(table(logits), table(expected), metric=metric).value == value
    pairs = "".join(f"r{row},{-9 * row},{logit - 9 * row}\n" for row, logit in enumerate(logits))
    assert graded(f"id,0,1\n{pairs}", table(expected), metric=metric).value == value


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss"])
def test_the_surest_mistakes_are_mistakes_and_name_the_keys_classes(graded, metric):
    key = table(["cat", "cat", "cat", "dog", "dog", "dog"])
    right = graded(table([0.1, 0.2, 0.4, 0.6, 0.7, 0.8]), key, metric=metric)
    assert (right.to_dict()["worst"], "surest mistakes" in str(right)) == ([], False)
    wrong = graded(table([0.1, 0.2, 0.9, 0.3, 0.95, 0.97]), key, metric=metric)
    assert {(row["id"], row["expected_class"]) for row in wrong.to_dict()["worst"]} == {
        ("r2", "cat"),
        ("r3", "dog"),
    }
    assert "r2 4 cat 0.9 for dog" in " ".join(str(wrong).split())


@pytest.mark.parametrize("other", ["on time", "1 234", "1,5"])
def test_another_subtasks_answers_are_not_noted_as_odd_numbers(task, save, other):
    key = table([other, "2.5"])
    folder = task("subtasks: [{rows: {id: r0}}, {rows: {id: r1}, metric: exact}]", key)
    result = gissa.grade(save("s.csv", key), problem=folder)
    assert (result.points, result.notes) == (200, [])
