import csv
import json
import math
import random

import pytest

import gissa as api
from gissa.predictions.scaffold import SAMPLE, TaskPlan, write_task


def labelled(path, rows=120):
    draw = random.Random(0)
    lines = [
        f"{row};{draw.random():.3f};{3 * row + 0.5};{'no' if row < 90 else 'yes'}" for row in range(rows)
    ]
    path.write_text("\n".join(["PassengerId;size;price;sold", *lines]).replace(".", ","))
    return path


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize(
    ("answers", "metric", "chosen"),
    [
        ([], None, "accuracy"),
        (["price"], None, "rmse"),
        ([], "log_loss", "log_loss"),
        (["price", "size"], "r2", "r2"),
    ],
)
def test_its_sample_earns_nothing_and_its_key_everything(tmp_path, answers, metric, chosen):
    (folder := tmp_path / "task").mkdir()
    write_task(
        labelled(tmp_path / "sales.csv"), folder, "Sales", TaskPlan(answers, None, metric, None, 0.3, 0.5, 0)
    )
    report = api.grade(folder / SAMPLE, problem=folder).to_dict()
    assert (report["metric"], report["notes"]) == (chosen, [])
    assert [(split["rows"], split["points"]) for split in report["splits"].values()] == [(18, 0), (18, 0)]
    if chosen != "log_loss":
        assert api.grade(folder / "key.csv", problem=folder).points == 100


def test_the_data_gives_no_answer_away_and_a_notebook_can_use_it(gissa, tmp_path):
    labelled(tmp_path / "sales.csv")
    assert (
        "Left out, since it may give answers away: PassengerId"
        in gissa("new", "task", "sales.csv", "--seed", 1, cwd=tmp_path).stdout
    )
    folder = tmp_path / "sales"
    train, test, key = (rows_of(folder / name) for name in ("data/train.csv", "data/test.csv", "key.csv"))
    assert list(test[0]) == ["id", "size", "price"]
    assert len({row["price"] for row in train + test}) == len(train + test) == 120
    assert [row["sold"] for row in key] != sorted(row["sold"] for row in key)
    assert len({row["Usage"] for row in key[::2]}) == 2

    code = f"""import pandas
for path in {str(folder / "key.csv")!r}, "data/../key.csv":
    try: open(path)
    except OSError: pass
    else: raise SystemExit("read the key")
test = pandas.read_csv("data/test.csv")
test["sold"] = (test.price > 269).map({{True: "yes", False: "no"}})
test[["id", "sold"]].to_csv("submission.csv", index=False)"""
    cell = {
        "cell_type": "code",
        "source": f"%matplotlib inline\n{code}",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    (tmp_path / "a.ipynb").write_text(
        json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    )
    result = api.grade(tmp_path / "a.ipynb", problem=folder)
    if not result.to_dict()["run"]["sandboxed"]:
        pytest.skip("no full sandbox here")
    assert (result.verdict, result.points) == ("AC", 100)
    (tmp_path / "b.py").write_text("print('private words'); 1 / 0")
    failed = api.grade(tmp_path / "b.py", problem=folder)
    assert (failed.verdict, failed.to_mark().score, "private words" in failed.to_mark().reason) == (
        "RTE",
        0,
        False,
    )


def test_a_refusal_leaves_nothing_and_replaces_nothing(gissa, tmp_path):
    labelled(tmp_path / "few.csv", rows=2)
    assert "too few rows" in gissa("new", "task", "few.csv", cwd=tmp_path).stderr
    assert "exists already" in gissa("new", "task", "few.csv", ".", cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["few.csv"]


def handed_out(tmp_path, columns, **options):
    """Make a task of these columns. Returns the headings of its test.csv, and what was said."""
    with (tmp_path / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    (folder := tmp_path / "task").mkdir()
    said = write_task(
        tmp_path / "table.csv", folder, "Task", TaskPlan([], None, None, None, 0.3, 0.5, 0, **options)
    )
    return list(rows_of(folder / "data/test.csv")[0]), " ".join(said)


def test_columns_that_give_the_class_away_are_left_out_and_strong_features_stay(tmp_path):
    from sklearn.datasets import load_iris

    iris = load_iris()
    honest = dict(zip(iris.feature_names, iris.data.T.tolist(), strict=True))
    honest["separating"] = [10 * kind + row % 4 for row, kind in enumerate(iris.target)]
    honest["unrelated count"] = random.Random(0).sample(range(150), 150)
    leaks = {
        "No": range(1, 151),
        "photo": [f"img_{row:03}.png" for row in range(150)],
        "path": [f"{iris.target_names[kind]}/{row % 50}.png" for row, kind in enumerate(iris.target)],
        "target_name": ["", *iris.target_names[iris.target][1:]],
        "code": 7 - iris.target,
        "variety": [f"v{kind}{row % 2}" for row, kind in enumerate(iris.target)],
        "target_0": iris.target == 0,
    }
    headings, said = handed_out(tmp_path, {**leaks, **honest, "target": iris.target})
    assert headings == ["id", *honest]
    assert f"give answers away: {', '.join(leaks)}." in said


def test_a_rescaled_answer_is_left_out_unless_it_is_kept(tmp_path):
    draw = random.Random(0)
    areas = [draw.uniform(20, 200) for _ in range(200)]
    prices = [round(1000 * area + draw.gauss(0, 1000)) for area in areas]
    columns = {
        "area": areas,
        "thousands": [round(price / 1000) for price in prices],
        "logarithm": [math.log(price) for price in prices],
        "change": [10**6 - price for price in prices],
        "tax": [price / 4 for price in prices],
        "price": prices,
    }
    assert handed_out(tmp_path, columns, keep=["tax"])[0] == ["id", "area", "tax"]


def test_wrong_rows_show_their_texts(tmp_path):
    reviews = [f"This film was {'good' if row % 2 else 'bad'}, {row % 4} stars" for row in range(40)]
    assert handed_out(tmp_path, {"review": reviews, "label": ["no", "yes"] * 20})[0] == ["id", "review"]
    texts = {row["id"]: row["review"] for row in rows_of(tmp_path / "task/data/test.csv")}
    wrong = api.grade(tmp_path / "task" / SAMPLE, problem=tmp_path / "task").to_dict()["wrong"]
    assert wrong and all(row["text"] == texts[row["id"]] for row in wrong)


def test_kappa_on_words_needs_their_order(gissa, tmp_path):
    lines = [f"{row / 2},{grade}" for row, grade in enumerate(["low", "medium", "high"] * 20)]
    (tmp_path / "marks.csv").write_text("\n".join(["x,grade", *lines]))
    command = "new", "task", "marks.csv", "--metric", "kappa_quadratic"
    assert "--classes" in gissa(*command, cwd=tmp_path).stderr
    assert (
        "'medium' is not among the classes" in gissa(*command, "--classes", "low,high", cwd=tmp_path).stderr
    )
    assert not (tmp_path / "marks").exists()
    gissa(*command, "--classes", "low, medium, high", cwd=tmp_path)
    assert "classes: [low, medium, high]" in (tmp_path / "marks/task.yaml").read_text()
