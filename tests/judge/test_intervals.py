import statistics

import numpy as np
import pytest
from scipy.stats import binom

from gissa.intervals import Draws, paired_proportions, proportion, sum_of_means

TRIALS = 2000


def rounds(median_guesses, spread, seed=0):
    """Round scores as players earn them: their guesses are about log-normal."""
    guesses = np.random.default_rng(seed).lognormal(np.log(median_guesses), spread, 20_000)
    return 100 * (1 - guesses.clip(1, 10_000) / 10_000) ** 13


POPULATIONS = {
    "strong": (rounds(40, 1.1), 0),
    "middling": (rounds(400, 1.5), 0),
    "weak": (rounds(5000, 1.5), 0),
    "paired": (rounds(40, 1.1) - rounds(25, 0.4, seed=1), -100),
}


@pytest.mark.parametrize("groups", [{80: 0.3}, {80: 0.3, 200: 0.4}], ids=["one group", "two groups"])
@pytest.mark.parametrize("name", POPULATIONS)
def test_an_interval_covers_the_truth_and_is_under_twice_the_ideal_width(name, groups):
    (scores, low), random = POPULATIONS[name], np.random.default_rng(1)
    estimates = [
        sum_of_means(
            *(Draws((w * random.choice(scores, n)).tolist(), w * low, w * 100) for n, w in groups.items())
        )
        for _ in range(TRIALS)
    ]
    truth = scores.mean() * sum(groups.values())
    assert statistics.fmean(e.interval[0] <= truth <= e.interval[1] for e in estimates) >= 0.94
    ideal = 1.96 * statistics.stdev(e.value for e in estimates)
    assert statistics.fmean(e.margin for e in estimates) < 2 * ideal


def test_an_interval_stays_within_the_range():
    estimate = sum_of_means(Draws([30.0] * 10, 0, 30))
    assert estimate.value == estimate.interval[1] == 30 > estimate.interval[0]


def test_wilsons_interval_is_the_published_one():
    assert proportion(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe 1998


@pytest.mark.parametrize("disagreement", [0.05, 0.2, 0.5])
def test_noise_between_two_proportions_is_seldom_called_a_gap(disagreement):
    draws = np.random.default_rng(0).multinomial(36, [disagreement / 2] * 2 + [1 - disagreement], TRIALS)
    assert statistics.fmean(paired_proportions(a, b, 36).excludes_zero for a, b, _ in draws.tolist()) <= 0.05


def test_a_gap_in_accuracy_passes_the_exact_sign_test_and_survives_a_worse_b():
    total = 120
    for only_a in range(total):
        for only_b in range(min(only_a, total - only_a)):
            if paired_proportions(only_a, only_b, total).excludes_zero:
                assert binom.cdf(only_b, only_a + only_b, 0.5) <= 0.025
                assert paired_proportions(only_a + 1, only_b, total).excludes_zero
                assert paired_proportions(only_a, max(0, only_b - 1), total).excludes_zero
    assert paired_proportions(6, 0, 36).excludes_zero
