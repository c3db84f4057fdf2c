"""Keys with no set-up, and submissions as people save them."""

import random

import pandas
import pytest

import gissa
from gissa import UserError
from gissa.api import compare_submissions
from gissa.catalogue import TASK_FROM_LABELS
from gissa.predictions.tables import MANY_ROWS

PETS = "id,class,topic,text\na,0,Cats & Dogs,\nb,1,Fish,\nc,2,Birds,\nd,2,Birds,Tweet\n"
PRICES = "id,price\n1,10\n2,20\n3,30\n"


def faults(result):
    assert (result.verdict, result.value, result.points, result.exit_status) == ("invalid", None, None, 1)
    return [(fault["kind"], fault["line"]) for fault in result.to_dict()["faults"]]


@pytest.mark.parametrize(
    ("content", "noted"),
    [
        ("id,class\na,0\nb,1\nc,2\nd,1\n", []),
        ("class,id\r1,d\r2,c\r1,b\r0,a", []),
        (",id,class\n0,a,0\n1,b,1\n2,c,2\n3,d,1\n", ["index column"]),
        ("id,class,note\na,0,x\nb,1,x\nc,2,x\nd,1,x\n", ["not graded: note"]),
        ("id,class,label\na,0,0\nb,1,1\nc,2,2\nd,1,1\n", ["not graded: label"]),
        (
            "\ufeffsep=;\r\nid;class;\r\na;0,0;\r\nb;1.0;\r\nc;2;\r\nd;1;\r\n;;\r\n",
            ["above its header", "semicolons", "no content", "'0,0' for the class '0'"],
        ),
        ("id\tclass\r\na\t0\r\nb\t1\r\nc\t2\r\nd\t1\r\n".encode("utf-16"), ["UTF-8", "tabs"]),
        ("Åsas svar\nid,class\na,0\nb,1\nc,2\nd,1\n".encode("cp1252"), ["UTF-8", "above its header"]),
        (
            'My id and class list\n\n ID , Class \n A , cats  and dogs\n\nB, "FISH" \nc,birds\nd,1\n',
            [
                "above",
                "spaces around",
                "'ID' should",
                "'Class' should",
                "ids are spelled",
                "for the class '0'",
            ],
        ),
        (
            "```csv\nid,label\na,0\nb,1\nid,label\nc,2\nd,1\n```\n",
            ["above", "repeats", "no content", "'label'"],
        ),
        ("id class\na 0\nb  1\nc 2\nd 1\n", ["spaces"]),
        ("class\n0\n1\n2\n1\n", ["no id column"]),
    ],
)
def test_every_way_of_saving_scores_the_same_and_is_noted(graded, content, noted):
    report = graded(content, PETS).to_dict()
    assert (report["correct"], report["total"], report["accuracy"], report["value"]) == (3, 4, 0.75, 0.75)
    assert report["confusion"] == [[1, 0, 0], [0, 1, 0], [0, 1, 1]]
    assert [(t["total"], t["correct"], t["predicted"]) for t in report["topics"]] == [
        (1, 1, 1),
        (1, 1, 2),
        (2, 1, 1),
    ]
    assert [(w["id"], w["expected"], w["predicted"], w["text"]) for w in report["wrong"]] == [
        ("d", "2", "1", "Tweet")
    ]
    assert all(words in note for words, note in zip(noted, report["notes"], strict=True))


@pytest.mark.parametrize(
    "header", ["label,prediction", "class,prediction", "class,my_model", "y_true,y_pred"]
)
def test_two_columns_that_could_be_the_class_are_refused(graded, header):
    result = graded(f"id,{header}\na,0,0\nb,1,0\nc,2,0\nd,2,0\n", PETS)
    assert faults(result) == [("file", None)]
    assert "two columns that could be the answer" in str(result)


def test_the_truth_is_not_graded_in_place_of_faulty_predictions(graded):
    assert faults(graded("id,label,prediction\na,0,0.2\nb,1,\nc,2,0.9\nd,2,0.1\n", PETS)) == [("file", None)]


def test_a_heading_that_only_contains_the_answers_is_not_taken_for_it(graded):
    assert "no column named 'y'" in str(graded("id,year\n1,2020\n", "id,y\n1,5\n", metric="mae"))


def test_a_column_of_the_data_is_no_rival_to_the_answer(graded):
    key = "id,fold,y\na,0,1\nb,1,0\n"
    assert graded(key, key, answer="y").value == 1
    assert graded("id,class\na,x\nb,x\n", "id,label,fold\na,x,1\nb,y,2\n").value == 0.5


def test_a_report_names_the_column_that_it_used(graded):
    assert faults(graded("id,price,predicted_price\n1,10,0\n2,20,0\n3,30,0\n", PRICES, metric="mae"))
    result = graded("id,area,prediction\n1,5,10\n2,5,20\n3,5,33\n", PRICES, metric="mae")
    assert (result.value, result.to_dict()["columns"]) == (1, {"id": ["id"], "answer": ["prediction"]})
    assert "Column    prediction" in str(result)


def test_no_scale_gives_no_points_and_nothing_of_the_bundled_task(graded):
    key = "id,class\n" + "".join(f"msg_{row:03},{row % 2}\n" for row in range(36))
    constant = key.replace(",1", ",0")
    for problem in None, "buzz":
        result = graded(constant, key, problem=problem)
        assert (result.value, result.points, result.to_dict()["public"]) == (0.5, None, None)
        assert not any(word in str(result) for word in ("Points", "split", "Finance", "Buzz"))
    assert graded(constant, key, baseline=0.25).points == pytest.approx(100 / 3)
    assert graded(constant, key, baseline=0.1, committee=1, best=0.8).points == pytest.approx(50)
    with pytest.raises(UserError, match="above the baseline"):
        graded(constant, key, baseline=0.5, best=0.5)


def test_all_faults_are_listed_at_once(graded):
    found = faults(graded("id,class\na,0\n\na,1\nx,1\nb,\n,2\nc,1.5\nc,1,2\n", PETS))
    kinds = ["duplicate", "unknown", "empty", "empty", "class", "cells", "duplicate", "missing"]
    assert found == list(zip(kinds, [4, 5, 6, 7, 8, 9, 9, None], strict=True))


@pytest.mark.parametrize("cell", ["cheap", "NaN", "inf", "-Infinity", "1e999", "1e200", '"1,234"'])
def test_what_is_no_number_gets_no_score(graded, cell):
    assert faults(graded(f"id,price\n3,1\n1,{cell}\n2,1\n", PRICES, metric="rmse")) == [("number", 3)]
    with pytest.raises(UserError, match="line 3: the price must be a finite number"):
        graded(PRICES, PRICES.replace("20", cell), metric="rmse")


def test_a_decimal_comma_in_a_semicolon_file_is_a_number(graded):
    result = graded("id;price\n1;10,500\n2;20,5\n3;30,5\n", PRICES, metric="mae")
    assert (result.value, "decimal commas" in result.notes[-1]) == (0.5, True)


def test_counting_from_one_is_named_only_when_it_fits(graded):
    assert "numbered 1 to 3, but must be 0 to 2" in str(graded("id,class\na,1\nb,2\nc,3\nd,3\n", PETS))
    assert faults(graded("id,class\na,0\nb,2\nc,3\nd,2\n", PETS)) == [("class", 4)]
    assert "add 1" in str(graded("id,class\na,0\nb,1\n", "id,class\na,1\nb,2\n"))


@pytest.mark.parametrize("content", [b"", b"a,0\n", b"id,class\n", b"id,class\nx,0\n", b"PK\3\4\x81\x8d\xff"])
def test_bad_content_is_the_submissions_fault(graded, content):
    assert faults(graded(content, PETS)) == [("file", None)]


def test_ids_and_letters_that_differ_only_in_case_stay_apart(graded):
    key = "id,class\nab,x\nAB,X\n007,y\n"
    assert graded("id,class\nAB,x\nab,x\n7,Y\n", key).value == 2 / 3
    assert faults(graded("id,class\nAb,y\nab,x\n7,y\n", key))[0] == ("unknown", 2)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("id,class\na,0\nb,NaN\n", "line 3: 'NaN' marks a missing value"),
        ("id,class\na,0\na,1\n", "lines 2, 3: the id 'a' is repeated"),
        ("id,class\na,0.5\nb,1.7\n", "holds quantities .* --metric"),
        ("id,class,Usage\na,0,Public\nb,1,Secret\n", "line 3: the Usage must be"),
        ("RowId\n1\n2\n", "no column of answers"),
        ("id,class,Usage\na,0,Ignored\n", "only Ignored rows"),
    ],
)
def test_a_faulty_key_is_the_users_mistake(graded, key, message):
    with pytest.raises(UserError, match=message):
        graded("id,class\na,0\nb,1\n", key)


def test_usage_splits_the_rows_and_ignored_ones_do_not_count(graded):
    key = "id,y,Usage\n1,0,Public\n2,0,private\n3,,Ignored\n4,0,Private\n"
    report = graded("id,y\n4,4\n3,anything\n2,2\n1,1\n", key, metric="mae").to_dict()
    assert (report["value"], report["splits"]["public"]["value"], report["splits"]["private"]["value"]) == (
        3,
        1,
        3,
    )
    assert "key ignores" in graded("id,y\n4,4\n2,2\n1,1\n", key, metric="mae").notes[0]
    assert graded("id,y\n4,0\n3,7\n2,0\n1,0\n", key).to_dict()["total"] == 2


@pytest.mark.parametrize("ids", ["subtaskID,datapointID", "store,day"])
def test_an_id_may_be_several_columns(graded, ids):
    key = f"{ids},answer\n1,1,5\n1,2,6\n2,1,7\n2,2,8\n"
    result = graded(f"{ids},answer\n2,2,8\n1,2,6\n2,1.0,7\n1,1,9\n", key, metric="mae")
    assert (result.value, result.to_dict()["worst"][0]["id"]) == (1, "1, 1")


def test_rows_with_no_id_are_matched_by_order(graded):
    whole = "AppID,Name,Price,Score\n7,Chess,10,80\n5,Go,20,90\n"
    assert graded("Price\n11\n23\n", whole, metric="mae").value == 2
    assert graded("Price\n11\n23\n", "Price\n10\n20\n", metric="mae").value == 2
    assert graded("a,b\n1,2\n1,4\n", "a,b\n1,2\n1,2\n", metric="mae", id="none").value == 0.5
    assert "has 1 rows, but needs 2" in str(graded("Price\n11\n", whole, metric="mae"))
    with pytest.raises(UserError, match=r"the Name must be a finite number.*--answer"):
        graded("guess\n11\n23\n", whole, metric="mae")


def test_no_answer_column_may_be_left_out(graded):
    assert "no column named 'b'" in str(graded("id,a\n1,1\n", "id,a,b\n1,1,2\n", metric="mae"))
    assert "no column named 'b'" in str(graded("id,a\n1,x\n", "id,a,b\n1,x,y\n", metric="exact"))


@pytest.mark.parametrize("prefix", ["r", ""])
def test_many_shuffled_rows_are_matched_and_checked_like_a_few(graded, prefix):
    rows = [f"{prefix}{row},{row % 7}\n" for row in range(MANY_ROWS + 1)]
    key = "id,y\n" + "".join(rows)
    rows[0] = changed = f"{prefix}0,1\n"
    random.Random(0).shuffle(rows)
    (wrong,) = graded("id,y\n" + "".join(rows), key).to_dict()["wrong"]
    assert (wrong["id"], wrong["line"]) == (f"{prefix}0", rows.index(changed) + 2)
    assert faults(graded("id,y\n" + "".join([rows[1], *rows[1:]]), key)) == [
        ("duplicate", 3),
        ("missing", None),
    ]


def test_a_data_frame_is_graded(save):
    frame, key = pandas.DataFrame({"id": [3, 2, 1], "price": [30, 20, 13]}), save("key.csv", PRICES)
    assert [gissa.grade(each, labels=key, metric="mae").value for each in (frame, frame.set_index("id"))] == [
        1,
        1,
    ]


def test_ids_are_used_although_another_file_had_none(save):
    a, b = save("a.csv", "price\n10\n20\n30\n"), save("b.csv", "id,price\n3,30\n2,20\n1,10\n")
    report = compare_submissions(
        a, b, TASK_FROM_LABELS, {"labels": save("key.csv", PRICES), "metric": "mae"}
    ).to_dict()
    assert (report["value_a"], report["value_b"]) == (0, 0)


def test_the_id_is_found_by_its_heading_where_the_first_column_cannot_be_it(graded):
    assert graded("RowId,kind\n3,b\n2,a\n1,b\n", "kind,RowId\na,1\na,2\nb,3\n").value == 2 / 3
    assert graded("query,doc_id\nq,1\nr,1\n", "query,doc_id\nq,1\nr,2\n").value == 0.5


def test_the_true_numbers_are_not_graded_in_place_of_a_column_beside_them(graded):
    assert faults(graded("id,price,forest\n3,30,28\n1,10,12\n2,20,19\n", PRICES, metric="mae"))
    assert graded("id,price,area\n1,10,5\n2,20,6\n3,33,7\n", PRICES, metric="mae").value == 1
    # A refusal here would tell a contestant which numbers the key holds.
    assert graded("id,price,area\n1,20,5\n2,10,6\n3,30,7\n", PRICES, metric="mae").verdict == "AC"


@pytest.mark.parametrize(("cell", "error"), [("1 030", 1000), ("−30", 60)])
def test_a_number_that_only_people_can_read_is_noted(graded, cell, error):
    result = graded(PRICES.replace("30", cell), PRICES, metric="mae")
    assert (result.value, "spaces or a typographic minus" in result.notes[0]) == (error / 3, True)


def test_an_id_is_no_answer_when_rows_go_by_order(graded):
    assert graded(PRICES.replace("30", "33"), PRICES, metric="mae", id="none").value == 1


def test_with_a_named_metric_a_class_that_the_key_lacks_is_just_wrong(graded):
    key, given = "id,y\n1,cat\n2,dog\n3,dog\n", "id,y\n1,cat\n2,fox\n3,dog\n"
    result = graded(given, key, metric="f1_macro")
    assert (result.value, "no class fox" in result.notes[0]) == (pytest.approx((1 + 2 / 3 + 0) / 3), True)
    assert faults(graded(given, key)) == [("class", 3)]
    assert len(faults(graded("id,y\n1,yes\n2,no\n3,no\n", key, metric="f1_macro"))) == 3


def test_a_dash_among_numbered_classes_is_no_class(graded, save):
    with pytest.raises(UserError, match="line 2: '-' marks a missing value"):
        graded(PETS, PETS, train=save("train.csv", "class,text\n-,\n0,a\n1,b\n2,c\n"))
    assert graded("id,sign\n1,-\n2,-\n", "id,sign\n1,-\n2,+\n").value == 0.5
