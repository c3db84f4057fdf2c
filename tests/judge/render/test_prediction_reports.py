"""What the report on predictions shows, as text and as a page."""

import re

import numpy as np
import pytest

import gissa

SUBTASKS = """key: key.csv
id: [part, id]
subtasks:
  - {rows: {part: 1}, metric: accuracy, max: 10}
  - {rows: {part: 2}, metric: mae, max: 40, points: {steps: {1500000: 40, 2500000: 20}}}
  - {rows: {part: 3}, metric: exact, max: 20}
  - {rows: {part: 4}, metric: rmse, max: 30, points: {baseline: 10, best: 0}}
"""
# Each row is a subtask, a split, the key's answer and the submission's. Subtask 4 has no public rows.
SUBTASK_ROWS = [
    (1, "Public", "a", "a"),
    (1, "Private", "b", "a"),
    (2, "Public", 5, 6),
    (2, "Private", 0, 2_000_000),
    (3, "Public", "x", "y"),
    (3, "Private", "x", "x"),
    (4, "Private", 1, 6),
]


@pytest.fixture
def grade(tmp_path):
    def grade(expected, predicted, metric):
        for name, answers in (("key.csv", expected), ("predicted.csv", predicted)):
            rows = (f"m{number},{answer}" for number, answer in enumerate(answers))
            (tmp_path / name).write_text("\n".join(["id,y", *rows]))
        return gissa.grade(tmp_path / "predicted.csv", labels=tmp_path / "key.csv", metric=metric)

    return grade


@pytest.fixture
def with_subtasks(tmp_path):
    key, predicted = ["part,id,y,Usage"], ["part,id,y"]
    for number, (part, split, expected, answer) in enumerate(SUBTASK_ROWS):
        key.append(f"{part},{number},{expected},{split}")
        predicted.append(f"{part},{number},{answer}")
    (tmp_path / "task.yaml").write_text(SUBTASKS)
    (tmp_path / "key.csv").write_text("\n".join(key))
    (tmp_path / "predicted.csv").write_text("\n".join(predicted))
    return gissa.grade(tmp_path / "predicted.csv", problem=tmp_path)


def test_the_scatter_of_residuals_has_every_outlier(grade):
    expected = np.linspace(0, 100, 20_001)
    predicted = expected + np.random.default_rng(0).uniform(-1, 1, len(expected))
    predicted[2_000:20_000:2_000] += 50
    (path,) = re.findall(r'class="dots" d="(.*?)"', grade(expected, predicted, "rmse").to_html())
    dots = [(float(across), float(down)) for across, down in re.findall(r"M(\S+) ([\d.]+)", path)]
    assert [across for across, down in dots if down < 50] == list(range(10, 100, 10))


@pytest.mark.parametrize(
    ("expected", "predicted", "shown"),
    [
        (4906790, 5100000, "4,906,790 5,100,000 +193,210"),
        (59.32271, 59.32274, "59.32271 59.32274 +0.00003"),
        (1200.5, 1000, "1,200.5 1,000 -200.5"),
        (0.3, 0.30000000000000004, "0.3 0.30000000000000004 +5.55e-17"),
        (1.00001e20, 1.00002e20, "1.00001e+20 1.00002e+20 +1e+15"),
    ],
)
def test_a_worst_row_shows_where_the_numbers_differ_and_the_error(grade, expected, predicted, shown):
    text = " ".join(str(grade([expected, 1], [predicted, 1], "mae")).split())
    assert text.endswith(f"Expected Given Error m0 2 y {shown}")


def test_each_subtask_has_one_card_in_order_with_its_charts(with_subtasks):
    cards = re.split(r"<h2>\s*Subtask ", with_subtasks.to_html())[1:]
    assert [(card[0], "<svg" in card) for card in cards] == [
        ("1", False),
        ("2", True),
        ("3", False),
        ("4", True),
    ]


def test_subtasks_show_their_scales_their_directions_and_the_public_total(with_subtasks):
    text = " ".join(str(with_subtasks).split())
    assert "Points 55.0 of 100 (private rows) Public 50.0 of 70 (public rows)" in text
    assert "Accuracy 0.000 (higher is better) Points 0.0 of 10 (in proportion to the value)" in text
    assert "(lower is better) Points 20.0 of 40 (1,500,000 earns 40, 2,500,000 earns 20)" in text
    assert re.search(r"Public points</h2>\s*<p[^>]*>50.0 <small>of 70", with_subtasks.to_html())
