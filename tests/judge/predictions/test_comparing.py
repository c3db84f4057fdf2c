"""Comparing two files: a worse B never weakens the case for A, and equal models are seldom told apart."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

from gissa.api import compare_submissions
from gissa.catalogue import TASK_FROM_LABELS, problem_at
from gissa.submission import Submission

ROWS = 60
MEDIAN_ERROR = """
def score(solution, submission, row_id_column_name):
    return (solution.y - submission.y).abs().median()
"""
SUBTASKS = """subtasks:
  - {rows: {part: 0}, answer: y, metric: rmse, max: 60, points: {baseline: 6, best: 0}}
  - {rows: {part: 1}, answer: y, metric: mae, max: 40, points: {steps: {1: 40, 2: 20}}}
"""


def table(values):
    return "id,part,y\n" + "".join(f"r{row},{row % 2},{value}\n" for row, value in enumerate(values))


def numbers(random):
    """Each of these gives the key, A, B, and for every row an answer that is worse than B's."""
    key = random.uniform(50, 60, ROWS)
    errors = 3 * np.abs(random.standard_t(3, ROWS))
    return key, key + random.normal(0, 0.5, ROWS), key + errors, key + errors + random.lognormal(5, 3, ROWS)


def classes(random):
    key = np.arange(ROWS) % 3
    a, b = (np.where(random.random(ROWS) < right, key, (key + 1) % 3) for right in (0.95, 0.5))
    return key, a, b, (key + 1) % 3


def probabilities(random):
    key = np.arange(ROWS) % 2
    a, b = (np.abs(key - random.uniform(0, most, ROWS)) for most in (0.55, 0.95))
    return key, a, b, 1.0 - key


def lists(random):
    key, a, b, worse = classes(random)
    return key, *([f"{first} 7 8" for first in answers] for answers in (a, b, worse))


@pytest.mark.parametrize(
    ("settings", "draw", "steps"),
    [
        *((f"metric: {name}", numbers, 12) for name in ("mae", "mse", "rmse", "rmsle", "mape", "r2")),
        ("metric: log_loss", probabilities, 12),
        ("metric: accuracy", classes, 12),
        ("metric: exact", classes, 12),
        ("metric: map@3", lists, 12),
        ("metric: f1_macro", classes, 2),
        ("metric: kappa_quadratic", classes, 2),
        ("metric: roc_auc", probabilities, 2),
        ("scorer: score.py\nbetter: lower", numbers, 2),
        (SUBTASKS, numbers, 12),
    ],
)
def test_making_b_worse_never_weakens_the_case_for_a(task, settings, draw, steps):
    random = np.random.default_rng(0)
    key, a, b, worse = draw(random)
    folder = task(
        settings + ("" if settings == SUBTASKS else "\nanswer: y"), table(key), score_py=MEDIAN_ERROR
    )
    with problem_at(folder).open({}) as opened:

        def grade(values):
            return opened.judge(Submission(Path("s.csv"), {"s.csv": table(values).encode()}))

        result_a, least_leads = grade(a), []
        for rows in np.array_split(random.permutation(ROWS)[:12], steps):
            comparison = opened.compare([result_a], [grade(b)])
            low, high = comparison.gap.interval
            assert comparison.better == "A" and low <= comparison.gap.value <= high
            least_leads.append(low if comparison.maximising else -high)
            for row in rows:
                b[row] = worse[row]
    assert least_leads == sorted(least_leads) and 0 < least_leads[0] < least_leads[-1]


def compared(save, metric, key, a, b):
    choices = {"labels": save("key.csv", table(key)), "metric": metric, "answer": ("y",)}
    return compare_submissions(save("a.csv", table(a)), save("b.csv", table(b)), TASK_FROM_LABELS, choices)


def test_a_linear_model_beats_an_overfitted_cubic_one(save):
    features, key = load_diabetes(return_X_y=True)
    linear, cubic = (
        LinearRegression().fit(columns[:250], key[:250]).predict(columns[250:])
        for columns in (features, PolynomialFeatures(3).fit_transform(features))
    )
    comparison = compared(save, "rmse", key[250:], linear, cubic)
    assert "A is better" in str(comparison)
    assert "Lower is better" in str(comparison) and "Lower is better" in comparison.to_html()


def test_an_interval_that_excludes_zero_is_not_rounded_to_zero(save):
    comparison = compared(save, "mae", [0] * 20, [0] * 20, [0.00002] * 19 + [500])
    assert comparison.better == "A" and "to -0.00002." in str(comparison)


@pytest.mark.parametrize(("rows", "better"), [(5, None), (6, "A")])
def test_it_takes_six_rows_to_tell_two_files_apart(save, rows, better):
    assert compared(save, "mae", [0] * rows, [1] * rows, [9] * rows).better == better


def test_many_rows_are_measured_in_batches(save):
    random, key = np.random.default_rng(0), np.arange(20_000) % 2
    a, b = (np.abs(key - random.uniform(0, most, len(key))).round(4) for most in (0.8, 0.9))
    comparison = compared(save, "roc_auc", key, a, b)
    assert comparison.better == "A" and comparison.gap.margin < 0.02


def test_the_same_answers_are_identical_in_any_order_but_the_same_value_is_not(save):
    choices = {"labels": save("key.csv", "id,y\n1,5\n2,5\n"), "metric": "mae"}
    a = save("a.csv", "id,y\n1,4\n2,6\n")
    assert compare_submissions(a, save("b.csv", "id,y\n2,6\n1,4\n"), TASK_FROM_LABELS, choices).to_dict()[
        "identical"
    ]
    assert not compare_submissions(a, save("c.csv", "id,y\n1,6\n2,4\n"), TASK_FROM_LABELS, choices).to_dict()[
        "identical"
    ]


def test_one_exact_answer_is_no_proof(task, save):
    subtasks = "subtasks:\n" + "".join(
        f"  - {{rows: {{part: {part}}}, answer: y, metric: exact, max: 50}}\n" for part in (0, 1)
    )
    definition = problem_at(task(subtasks, table([1, 2])))
    comparison = compare_submissions(
        save("a.csv", table([1, 2])), save("b.csv", table([1, 3])), definition, {}
    )
    assert (comparison.gap.value, comparison.better) == (50, None)
