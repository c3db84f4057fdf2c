"""The interval of a gap, by seeded simulation. Run this file as a script for the rates of more trials."""

import itertools
import sys

import numpy as np
import pytest

from gissa.halves import HALVES_FOR_FEW_ROWS, halve, middle_range, sum_of_mean_gaps
from gissa.intervals import UNSEEN_WEIGHT, Draws, Estimate

LEVEL = 0.05


def mean_gap(halves, differences):
    return Estimate(differences.mean(), middle_range(differences.mean(), halves.means(differences)))


# scikit-learn takes too long for thousands of comparisons, so the metrics are written out here.
def auc(key, given):
    positives, negatives = given[key == 1], np.sort(given[key == 0])
    pairs = len(positives) * len(negatives)
    return np.searchsorted(negatives, positives).sum() / pairs if pairs else np.nan


def f1_macro(key, given):
    sizes = np.bincount(key, minlength=3) + np.bincount(given, minlength=3)
    return (2 * np.bincount(key[key == given], minlength=3)[sizes > 0] / sizes[sizes > 0]).mean()


def kappa(key, given):
    by_chance = key.var() + given.var() + (key.mean() - given.mean()) ** 2
    return 1 - np.square(key - given).mean() / by_chance if key.var() else np.nan


def median_error(key, given):
    return np.median(np.abs(key - given))


def draw_classes(random, rows):
    key = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    return key, *(np.where(random.random(rows) < 0.7, key, random.choice(3, rows)) for _ in "AB")


def draw_scores(random, rows):
    """B's scores are on another scale than A's, which must not matter."""
    key = (random.random(rows) < 0.3).astype(int)
    return key, key + random.standard_t(2, rows), 100 * (key + random.standard_t(2, rows))


def draw_numbers(random, rows):
    return np.zeros(rows), random.standard_cauchy(rows), random.standard_cauchy(rows)


def equal_losses(draw):
    def trial(random, rows):
        return mean_gap(halve(rows), draw(random, rows) - draw(random, rows))

    return trial


def equal_in(metric, draw, is_bounded=True):
    def trial(random, rows):
        key, a, b = draw(random, rows)

        def gap_on(kept):
            return metric(key[kept], a[kept]) - metric(key[kept], b[kept])

        gap = gap_on(np.arange(rows))
        low, high = middle_range(gap, halve(rows, HALVES_FOR_FEW_ROWS).values(gap_on))
        unseen = UNSEEN_WEIGHT / rows if is_bounded else 0
        return Estimate(gap, (low - unseen, high + unseen))

    return trial


def round_scores(random, rounds, median_guesses, spread):
    guesses = random.lognormal(np.log(median_guesses), spread, rounds)
    return 100 * (1 - guesses.clip(1, 10_000) / 10_000) ** 13


def equal_players(random, rounds):
    """They have the same mean, but A is erratic and B is steady."""
    differences = round_scores(random, rounds, 40, 1.1) - round_scores(random, rounds, 62.5, 0.4)
    return sum_of_mean_gaps(Draws(differences.tolist(), -100, 100))


EQUAL_MODELS = {
    "squared normal errors": equal_losses(lambda random, rows: random.normal(size=rows) ** 2),
    "squared Cauchy errors": equal_losses(lambda random, rows: random.standard_cauchy(rows) ** 2),
    "log-normal losses": equal_losses(lambda random, rows: random.lognormal(0, 3, rows)),
    "AUC": equal_in(auc, draw_scores),
    "macro F1": equal_in(f1_macro, draw_classes),
    "kappa": equal_in(kappa, draw_classes),
    "median of Cauchy errors": equal_in(median_error, draw_numbers, is_bounded=False),
    "unlike players": equal_players,
}


def share_told_apart(name, rows, trials):
    random = np.random.default_rng(1)
    return np.mean([EQUAL_MODELS[name](random, rows).excludes_zero for _ in range(trials)])


@pytest.mark.parametrize("name", EQUAL_MODELS)
def test_equal_models_are_seldom_told_apart(name):
    trials = 200
    standard_error = np.sqrt(LEVEL * (1 - LEVEL) / trials)
    assert share_told_apart(name, 60, trials) <= LEVEL + 2 * standard_error


@pytest.mark.parametrize("count", [64, 128, 1024])
def test_at_most_one_in_twenty_of_all_ways_to_swap_the_rows_shows_a_gap(count):
    sizes, halves = np.random.default_rng(0).lognormal(0, 3, 11), halve(11, count)
    gaps = [mean_gap(halves, sizes * signs) for signs in itertools.product([-1, 1], repeat=11)]
    assert 0.03 < np.mean([gap.excludes_zero for gap in gaps]) <= LEVEL


def test_a_worse_round_of_b_never_lowers_a_bound():
    random = np.random.default_rng(0)
    groups = [random.uniform(0, 2, rounds) for rounds in (80, 200)]
    intervals = []
    for place in range(40):
        intervals.append(sum_of_mean_gaps(*(Draws(group.tolist(), -30, 30) for group in groups)).interval)
        groups[place % 2][place] = 30
    assert intervals[0][0] > 0 and (np.diff(intervals, axis=0) >= 0).all()


if __name__ == "__main__":
    for name in EQUAL_MODELS:
        shares = [f"{rows} rows {share_told_apart(name, rows, int(sys.argv[1])):.1%}" for rows in (36, 200)]
        print(f"{name}: {', '.join(shares)}", flush=True)
