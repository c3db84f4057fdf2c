"""Each metric beside scikit-learn or a worked example, and its interval."""

import math
from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest, spearmanr
from sklearn import metrics

from gissa import UserError
from gissa.api import compare_submissions
from gissa.catalogue import TASK_FROM_LABELS
from gissa.predictions.metrics import uncertainty

rng = np.random.default_rng(0)
ROWS = 60
CLASSES = rng.choice([-1, 2, 9, 10], ROWS)
GUESSES = np.where(rng.random(ROWS) < 0.6, CLASSES, rng.choice([2, 9, 10], ROWS))
FLAGS = (rng.random((ROWS, 3)) < 0.4).astype(int)
SCORES = (0.3 * FLAGS + 0.7 * rng.random((ROWS, 3))).round(2)
ONE_OF_THREE = np.arange(ROWS) % 3
SHARES = rng.dirichlet([1, 1, 1], ROWS)
NUMBERS = rng.lognormal(size=(ROWS, 2))
ESTIMATES = NUMBERS * rng.lognormal(sigma=0.3, size=(ROWS, 2))


def table(values, headings=None, shuffled=False):
    values = np.asarray(values).reshape(len(values), -1)
    rows = [",".join(map(str, [f"r{row}", *cells])) for row, cells in enumerate(values.tolist())]
    return "\n".join(
        [",".join(["id", *(headings or "abc"[: values.shape[1]])]), *(rows[::-1] if shuffled else rows)]
    )


def f1(average):
    return partial(metrics.f1_score, average=average)


OF_NUMBERS = {
    "mae": metrics.mean_absolute_error,
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "rmsle": metrics.root_mean_squared_log_error,
    "mape": metrics.mean_absolute_percentage_error,
    "r2": metrics.r2_score,
}
OF_FLAGS = {
    "accuracy": metrics.accuracy_score,
    **{f"f1_{kind}": f1(kind) for kind in ("macro", "micro", "weighted")},
}
OF_CLASSES = OF_FLAGS | {
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "mcc": metrics.matthews_corrcoef,
    "kappa_quadratic": partial(metrics.cohen_kappa_score, weights="quadratic"),
}
OF_SCORES = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}
CASES = [
    *((name, oracle, CLASSES, GUESSES) for name, oracle in OF_CLASSES.items()),
    *((name, oracle, FLAGS, (SCORES > 0.5).astype(int)) for name, oracle in OF_FLAGS.items()),
    *((name, oracle, NUMBERS, ESTIMATES) for name, oracle in OF_NUMBERS.items()),
    *((name, oracle, NUMBERS[:, 0], ESTIMATES[:, 0]) for name, oracle in OF_NUMBERS.items()),
    *((name, oracle, FLAGS, SCORES) for name, oracle in OF_SCORES.items()),
    *((name, oracle, FLAGS[:, 0], SCORES[:, 0]) for name, oracle in OF_SCORES.items()),
    ("f1", metrics.f1_score, FLAGS[:, 0], SCORES[:, 0] > 0.5),
    ("f1", metrics.f1_score, FLAGS[:, 0] + 1, FLAGS[:, 1] + 1),
    ("roc_auc", metrics.roc_auc_score, FLAGS[:, 0] + 1, SCORES[:, 0]),
    ("roc_auc", metrics.roc_auc_score, np.where(FLAGS[:, 0], "dog", "cat"), SCORES[:, 0]),
    ("log_loss", metrics.log_loss, FLAGS[:, 0], np.append(SCORES[1:, 0], 1 - FLAGS[-1, 0])),
    ("log_loss", metrics.log_loss, np.eye(3, dtype=int)[ONE_OF_THREE], SHARES),
    ("spearman", lambda a, b: spearmanr(a, b).statistic, CLASSES, ESTIMATES[:, 0].round()),
    ("ndcg@2", partial(metrics.ndcg_score, k=2), FLAGS * [1, 2, 3], SCORES),
]


@pytest.mark.parametrize(("name", "oracle", "expected", "given"), CASES, ids=[case[0] for case in CASES])
def test_the_value_is_scikit_learns(graded, name, oracle, expected, given):
    result = graded(table(given, shuffled=True), table(expected), metric=name)
    report = result.to_dict()
    assert (report["metric"], report["value"]) == (name, pytest.approx(oracle(expected, given), rel=1e-12))
    assert report["interval"][0] < report["value"] < report["interval"][1]
    assert "95% interval" in result.to_html()


def test_a_column_of_classes_takes_a_probability_for_each(graded):
    key = table(np.array(["cat", "dog", "eel"])[ONE_OF_THREE])
    given = table(SHARES[:, ::-1], ["eel", "prob_dog", "cat"])
    assert graded(given, key, metric="log_loss").value == pytest.approx(
        metrics.log_loss(ONE_OF_THREE, SHARES)
    )
    auc = metrics.roc_auc_score(ONE_OF_THREE, SHARES, multi_class="ovr")
    assert graded(given, key, metric="roc_auc").value == pytest.approx(auc)
    assert graded("id,no,yes\n1,.2,.8\n2,.9,.1\n", "id,y\n1,yes\n2,no\n", metric="roc_auc").value == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_log_loss_takes_a_column_for_a_class_that_the_key_lacks(graded, classes):
    expected, given = ONE_OF_THREE % classes, np.hstack([SHARES * 0.8, np.full((ROWS, 1), 0.2)])
    result = graded(table(given, ["p0", "p1", "Class 2", "3"]), table(expected), metric="log_loss")
    assert result.value == pytest.approx(metrics.log_loss(expected, given, labels=range(4)))


def test_probabilities_are_checked(graded):
    key = "id,y\n1,a\n2,b\n3,c\n"
    ones = graded("id,a,b,c\n1,1,1,1\n2,1,1,1\n3,1,1,1\n", key, metric="log_loss")
    assert (ones.value, "divided by their sums" in ones.notes[0]) == (pytest.approx(math.log(3)), True)
    assert "line 2: all the" in str(graded("id,a,b,c\n1,0,0,0\n2,1,1,1\n3,1,1,1\n", key, metric="log_loss"))
    outside = graded("id,y\n1,1.2\n2,-0.1\n", "id,y\n1,1\n2,0\n", metric="log_loss").to_dict()["faults"]
    assert [(fault["line"], fault["cell"]) for fault in outside] == [(2, "1.2"), (3, "-0.1")]


def test_ranked_lists(graded):
    key, given = "id,y\n1,a b\n2,c\n3,a b c d\n", "id,y\n1,a a b\n2,x y z c\n3,b x a\n"
    assert graded(given, key, metric="map@3").value == pytest.approx(
        ((1 + 2 / 3) / 2 + 0 + (1 + 2 / 3) / 3) / 3
    )
    relevance = [[1, 0, 1, 0, 0], [0, 0, 0, 1, 0], [1, 0, 1, 1, 1]]
    ndcg = metrics.ndcg_score(relevance, [[5, 4, 3, 2, 1]] * 3, k=3)
    assert graded(given, key, metric="NDCG@3").value == pytest.approx(ndcg)


def test_exact_answers(graded):
    key = 'id,y\n1,0.3\n2,Paris\n3,"1,4"\n4,12345678901234567891\n5,True\n6,7\n'
    assert graded(key.replace("0.3", "0.30000001").replace("True", "TRUE"), key, metric="exact").value == 1
    wrong = 'id,y\n1,0.301\n2,paris\n3,"1,40"\n4,12345678901234567892\n5,no\n6,seven\n'
    assert graded(wrong, key, metric="exact").value == 0
    assert graded("id,y\n1,seven\n", "id,y\n1,7\n", metric="exact").verdict == "invalid"


def test_a_constant_guess_has_no_correlation(graded):
    assert graded(table([1] * ROWS), table(CLASSES), metric="spearman").value == 0


@pytest.mark.parametrize(
    ("name", "key", "message"),
    [
        ("roc_auc", "id,y,Usage\n1,0,Public\n2,1,Public\n3,1,Private\n", "undefined on the private rows"),
        ("r2", "id,y\n1,5\n2,5\n", "all have the same answer"),
        ("mcc", "id,y\n1,5\n2,5\n", "all are of one class"),
        ("mape", "id,y\n1,5\n2,0\n", "line 3: .* other than 0"),
        ("rmsle", "id,y\n1,5\n2,-3\n", "line 3: .* above -1"),
        ("f1", "id,y\n1,0\n2,1\n3,2\n", "f1_macro takes more"),
        ("f1", "id,y\n1,cat\n2,dog\n", "--positive: say which"),
        ("log_loss", "id,a,b\n1,1,1\n2,0,1\n", "not of exactly one class"),
        ("map@0", "id,y\n1,0\n", "there is no 'map@0'; choose from accuracy, .*map@K"),
        ("map@K", "id,y\n1,0\n", "there is no"),
    ],
)
def test_a_metric_that_is_undefined_on_the_key_is_refused(graded, name, key, message):
    with pytest.raises(UserError, match=message):
        graded("id,y\n1,0\n2,1\n3,1\n", key, metric=name)


def test_accuracy_has_wilsons_interval(graded):
    interval = graded(table(GUESSES), table(CLASSES)).to_dict()["interval"]
    wilson = binomtest(int(np.sum(GUESSES == CLASSES)), ROWS).proportion_ci(method="wilson")
    assert interval == pytest.approx(list(wilson))


def test_intervals_cover_the_truth_although_errors_are_skewed():
    draw = np.random.default_rng(1)
    losses = [uncertainty.mean_loss_interval(draw.laplace(size=40) ** 2) for _ in range(1000)]
    assert np.mean([low <= 2 <= high for low, high in losses]) >= 0.94
    shares = []
    for hits in draw.random((300, 40)) < 0.95:
        statistic = partial(lambda hits, kept: hits[kept].mean(), hits)
        shares.append(uncertainty.jackknife_interval(statistic, hits.mean(), 40, (0, 1), 1 / 40))
    assert np.mean([low <= 0.95 <= high for low, high in shares]) >= 0.94
    assert np.median([high - low for low, high in shares]) < 0.2


@pytest.mark.parametrize(
    ("name", "expected", "better", "worse"),
    [
        ("rmse", NUMBERS[:, 0], ESTIMATES[:, 0], ESTIMATES[:, 0] + 3),
        ("r2", NUMBERS[:, 0], ESTIMATES[:, 0], ESTIMATES[:, 0] + 3),
        ("f1_macro", CLASSES, GUESSES, CLASSES[::-1]),
        ("exact", CLASSES, GUESSES, CLASSES[::-1]),
        ("roc_auc", FLAGS[:, 0], SCORES[:, 0], SCORES[:, 1]),
    ],
)
def test_compare_knows_which_way_is_better(save, name, expected, better, worse):
    choices = {"labels": save("key.csv", table(expected)), "metric": name}
    a, b = save("a.csv", table(worse)), save("b.csv", table(better, shuffled=True))
    assert "B is better" in str(compare_submissions(a, b, TASK_FROM_LABELS, choices))
    assert "A and B are identical" in str(compare_submissions(b, b, TASK_FROM_LABELS, choices))


def test_many_long_class_names_stay_apart_in_the_report(graded):
    for count in 5, 77:
        names = [f"a_very_long_name_of_a_class_{number}" for number in range(count)]
        text = str(graded(table([names[0], names[0], *names[2:]]), table(names)))
        assert f"{names[1]} 0/1 0.000" in " ".join(text.split())
        assert ("A  B  C" if count == 5 else "Most confused") in text


def test_accuracy_takes_any_number_of_answers_when_it_is_asked_for(graded):
    key, given = table(range(1200)), table([*range(600), *range(600)])
    assert graded(given, key, metric="accuracy").value == 0.5
    with pytest.raises(UserError, match="limit of 1,000 classes"):
        graded(given, key)
