import itertools
from array import array
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from gissa_problems.hotorcold import FRIEND_TABLE
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold import variations
from gissa_solutions.hotorcold.encoders.tree import main_axes
from gissa_solutions.hotorcold.knowledge import ENCODERS_TABLE, INDEPENDENT_TABLE
from gissa_solutions.hotorcold.players import alphabetical, hillclimb, latent, pace, writeup
from gissa_solutions.hotorcold.players.link import Link
from gissa_solutions.hotorcold.players.model import FriendModel, Posterior, Uncertainty
from gissa_solutions.hotorcold.players.ranking import (
    SPELT_LIKE_BEST,
    SPELT_LIKE_BEST_WEIGHT,
    Ranker,
    SpellingIndex,
)
from gissa_tools.hotorcold import tuning
from gissa_tools.hotorcold.friend import BUNDLED_TABLES, DEFAULT_FRIEND
from gissa_tools.hotorcold.simulator import SimulatedCase, Simulator, SteadyPace, play_steadily
from gissa_tools.vectors import table


@pytest.fixture(scope="module")
def friend():
    whole = table.load(FRIEND_TABLE)
    return whole.select(whole.words[::8])


@pytest.fixture(scope="module")
def knowledge(friend):
    return table.load(INDEPENDENT_TABLE).select(friend.words)


def unhurried(player):
    """With a clock that stands still, so that the guesses do not depend on the machine."""

    def play(link):
        link.clock = lambda: 0.0
        player(link)

    return play


class BruteForce:
    def __init__(self, vectors):
        self.vectors = vectors
        self.totals = np.zeros(len(vectors))

    def add_cut(self, cut):
        self.totals += writeup.soft_penalty(self.vectors @ cut)

    def pop_best(self):
        word = int(self.totals.argmin())
        self.totals[word] = np.inf
        return word


def guesses_of(player, friend, games):
    words = [word.encode() for word in friend.words]
    cosines = rules.similarities(friend.vectors, [target for _, target in games])
    case = SimulatedCase(words, games, (row.data for row in cosines))
    sent = []
    player(Link(words, case.read, lambda data: (sent.extend(data.split()), case.write(data)), float, float))
    return sent, case.guess_counts


def test_the_active_set_guesses_as_brute_force_does(friend, knowledge):
    games = rules.draw(range(len(friend.words)), 40, 1)
    vectors = unit(knowledge.vectors).astype(np.float64)  # so that rounding cannot break a near tie
    quick, counts = guesses_of(partial(writeup.play, vectors=vectors), friend, games)
    assert (
        quick == guesses_of(partial(writeup.play, vectors=vectors, make_ranking=BruteForce), friend, games)[0]
    )
    assert max(counts) > 100


def test_the_writeup_guesses_words_with_no_vector_last(friend, knowledge):
    vectors = unit(knowledge.vectors)
    vectors[7] = 0
    assert guesses_of(partial(writeup.play, vectors=vectors), friend, [(1, 7)])[1] == [len(vectors)]


def test_the_players_rank_as_expected(friend, knowledge):
    vectors = unit(knowledge.vectors)
    players = [
        alphabetical.play,
        partial(hillclimb.play, vectors=vectors),
        partial(writeup.play, vectors=variations.scalar_storage(vectors, 16, 4)),
        partial(play_steadily, vectors=main_axes(knowledge.vectors), stride=5),
        partial(writeup.play, vectors=friend.vectors),
    ]
    simulator = Simulator(friend, 50, 2, seed=1)
    means = [simulator.run(unhurried(player)).guesses.mean() for player in players]
    assert means == sorted(means, reverse=True)


def bundled(name, words):
    loaded = table.load(BUNDLED_TABLES[name]).select(words)
    return table.VectorTable(words, unit(loaded.vectors), loaded.provenance)


def test_learning_between_rounds_helps(knowledge):
    player = partial(play_steadily, vectors=main_axes(knowledge.vectors), stride=12)
    simulator = Simulator(bundled("panel:minilm", knowledge.words), 400, 1, seed=2)
    on, off = simulator.run_each([player, partial(player, learns=False)])
    assert on.gain_over(off).interval[0] > 0


def test_the_player_finds_out_whether_spelling_matters(friend, knowledge):
    def learnt_weight(against):
        weights = []

        def play(link):
            vectors = np.random.default_rng(0).normal(size=(len(link.words), 8)).astype(np.float32)
            player = latent.DefaultPlayer(link, vectors, partial(SteadyPace, stride=30))
            while link.rounds_left:
                player.play_round()
            weights.append(player.ranker.weights[SPELT_LIKE_BEST])

        Simulator(against, 150, 1, seed=2).run(play)
        return weights[0]

    noise = unit(np.random.default_rng(1).normal(size=friend.vectors.shape))
    random_friend = table.VectorTable(friend.words, noise, friend.provenance)
    assert learnt_weight(bundled("panel:wordpiece", friend.words)) > 2 * abs(learnt_weight(random_friend))


def test_one_surprising_target_cannot_overturn_the_weights(friend, knowledge):
    words = [word.encode() for word in friend.words]
    model = FriendModel(words, main_axes(knowledge.vectors, 16))
    ranker = Ranker(words, model)
    ranker.checkpoint = 1.0, np.zeros(len(ranker.learning_sample), np.float32)
    # The clue is sure of a word that is not the target.
    ranker.checkpoint_clues[SPELT_LIKE_BEST, 16] = 10
    ranker.learn(target=5)
    assert 0 < ranker.weights[SPELT_LIKE_BEST] < SPELT_LIKE_BEST_WEIGHT


def test_the_log_odds_are_the_likelihood_of_the_gaussian(friend, knowledge):
    model = FriendModel([word.encode() for word in friend.words], main_axes(knowledge.vectors, 16))
    random = np.random.default_rng(0)
    posterior = Posterior(model, 0)
    replies = bytes(random.choice(list(b"hc"), 120).tolist())
    posterior.observe(list(range(1, 61)), replies, np.linalg.inv(model.prior_precision))
    uncertainty = Uncertainty(model, np.arange(9), posterior.precision)
    posterior.update_mean(uncertainty.covariance)
    odds = (
        model.features @ uncertainty.likelihood_slope @ posterior.mean_shift
        + uncertainty.likelihood_intercepts
    )

    # The integral over the query, for each word as the target. No reply has met a bias yet.
    precision = posterior.precision[:-1, :-1].astype(float)
    noise = np.linalg.inv(model.precision_given_target)[:-1, :-1] + np.linalg.inv(precision)
    misses = (model.features @ model.metric.T)[:, :-1] - np.linalg.solve(
        precision, posterior.information[:-1]
    )
    assert np.ptp(odds + (misses @ np.linalg.inv(noise) * misses).sum(axis=1) / 2) < 0.01 < np.ptp(odds) / 100


def test_the_spelling_index_agrees_with_sets_of_ngrams():
    words = ["a", "hund", "hunden", "rund", "så", "sås", "åsna", "犬"]
    spelling = SpellingIndex([word.encode() for word in words])
    padded = [f" {word} " for word in words]
    ngrams = [{word[at : at + n] for n in (3, 4) for at in range(len(word) - n + 1)} for word in padded]
    for row, word_ngrams in enumerate(ngrams):
        totals = array("f", [0] * len(words))
        spelling.add_ngram_cosines(row, totals, 0)
        expected = [len(word_ngrams & other) / (len(word_ngrams) * len(other)) ** 0.5 for other in ngrams]
        assert np.allclose(totals, expected)
    assert (spelling.word_affixes[1] == spelling.word_affixes[2]).tolist() == [True, True, True, False, False]
    assert (spelling.word_affixes[1] == spelling.word_affixes[3]).tolist() == [
        False,
        False,
        False,
        True,
        True,
    ]
    values = np.random.default_rng(0).random(spelling.affix_count, np.float32)
    sums = np.zeros((2, len(words)), np.float32)
    spelling.sum_over_affixes(values, sums)
    assert np.allclose(sums.sum(axis=0), values[spelling.word_affixes].sum(axis=1))


def test_tuning_mends_a_bad_constant_and_leaves_the_player_as_it_was(friend, knowledge, monkeypatch):
    monkeypatch.setattr(tuning, "GAMES", [(40, 1, 4)])
    monkeypatch.setattr(tuning, "tunable_constants", lambda: {"latent.HIT_VALUE": 0.5})
    before = dict(vars(latent))
    *_, tuned = tuning.tune([tuning.Pairing(main_axes(knowledge.vectors, 16), friend)], steps=6, seed=1)
    assert tuned["latent.HIT_VALUE"] > 0.5
    assert vars(latent) == before


@pytest.mark.parametrize("player", [latent.play, writeup.play, hillclimb.play])
def test_a_start_word_that_is_the_target_is_found(friend, knowledge, player):
    counts = guesses_of(partial(player, vectors=unit(knowledge.vectors)), friend, [(40, 40), (3, 9)])[1]
    assert len(counts) == 2
    assert max(counts) <= len(friend.words)


@pytest.mark.parametrize("tick", [0.002, 0.05, 1.0])
def test_any_clock_gives_a_legal_game_that_ends_with_the_last_round(friend, knowledge, tick):
    """A slow clock makes the player send guesses ahead; the simulator refuses any after the last round."""
    ticks = iter(np.arange(10**6) * tick)
    vectors = np.random.default_rng(0).normal(size=(len(friend.words), 8)).astype(np.float32)

    def play(link):
        link.clock = lambda: next(ticks)
        latent.play(link, vectors)

    guesses = Simulator(friend, 40, 1, seed=3).run(play).guesses
    assert len(guesses) == 40
    assert guesses.max() < len(friend.words) + 200


def test_a_player_with_no_time_left_still_plays_far_better_than_chance(friend, knowledge):
    def play(link):
        link.clock = itertools.count(100).__next__
        latent.play(link, main_axes(knowledge.vectors))

    assert np.median(Simulator(friend, 100, 1, seed=4).run(play).guesses) < len(friend.words) / 5


def test_the_pace_slows_when_behind_and_recovers():
    now = [0.0]
    link = Link([], lambda size: b"1000\n", clock=lambda: now[0], waiting_clock=float)
    pacer = pace.Pace(link)
    for _ in range(1000):
        now[0] += 0.001 + 0.1 / pacer.stride  # a machine three times slower than the first stride assumes
        link.rounds_left -= 1
        pacer.finish_round()
    assert 0.9 * pace.BUDGET_SECONDS < now[0] < 1.02 * pace.BUDGET_SECONDS


def play_on_fake_clocks(reply_seconds, pause_seconds=0.0):
    """A game of 1,000 rounds, whose rounds cost about what they do under CPython. The friend pauses once.

    Returns the wall time, the CPU time and the number of surveys.
    """
    times = {"cpu": 0.1, "waiting": 0.0}
    link = Link(
        [], lambda size: b"1000\n", clock=lambda: times["cpu"], waiting_clock=lambda: times["waiting"]
    )
    pacer = pace.Pace(link)
    times["waiting"] += pause_seconds
    for length in np.random.default_rng(0).lognormal(4.6, 1.2, 1000).clip(1, 9000):
        guesses = int(length + pacer.stride)
        if pacer.start_survey(min(guesses, 999), 9000):
            guesses += 9000
        times["cpu"] += 0.001 + 0.03 / pacer.stride
        times["waiting"] += reply_seconds * guesses
        link.guesses_sent += guesses
        link.rounds_left -= 1
        pacer.finish_round()
    return times["cpu"] + times["waiting"], times["cpu"], pacer.surveys_done


@pytest.mark.parametrize("microseconds", [10, 20, 30, 40, 50])
def test_a_game_against_a_slow_friend_ends_within_the_wall_time(microseconds):
    wall_seconds, _, _ = play_on_fake_clocks(microseconds / 1e6)
    assert wall_seconds < 15.2


def test_a_quick_friend_costs_neither_surveys_nor_thinking():
    _, cpu_seconds, surveys = play_on_fake_clocks(0)
    assert cpu_seconds > 7
    assert surveys > 20
    assert play_on_fake_clocks(5e-6)[1:] == (cpu_seconds, surveys)
    assert play_on_fake_clocks(5e-6, pause_seconds=2)[1:] == (cpu_seconds, surveys)


def test_a_friend_who_is_too_slow_for_any_pace_does_not_make_the_player_stop_thinking():
    """Wall time may also be lost to a busy machine, whose judge may not count it."""
    _, cpu_seconds, surveys = play_on_fake_clocks(1e-3)
    assert 2 < cpu_seconds < 3.5
    assert surveys <= 2


def test_the_whole_player_gives_up_its_surveys_against_a_slow_friend(friend, knowledge):
    def surveys(reply_seconds):
        counts = []

        def play(link):
            link.clock = float
            player = latent.DefaultPlayer(link, main_axes(knowledge.vectors, 16), pace.Pace)
            for _ in range(40):
                player.play_round()
            counts.append(player.pace.surveys_done)

        Simulator(friend, 1000, 1, seed=5, reply_seconds=reply_seconds).run(play)
        return counts[0]

    assert surveys(100e-6) <= 2 < 10 < surveys(0)


def test_the_link_reads_lines_however_they_arrive():
    chunks = iter(
        [b"2\r", b"\nb\r\nhotter col", b"der\r\n\r\nY", b"ES\r\nc", b"h\r\ncolder hotter \r\n", b""]
    )
    link = Link([b"ch", b"b", b"c"], lambda size: next(chunks), lambda data: None)
    assert link.start_round() == 1
    assert (link.ask([0, 2, 1]), link.target, link.target_was_found, link.in_flight) == (b"hc", 2, True, [1])
    assert (link.start_round(), link.ask([]), link.round_is_over) == (0, b"ch", False)
    with pytest.raises(SystemExit):
        link.ask([2])


def test_the_link_sleeps_while_replies_pile_up(monkeypatch):
    """Against a judge that flushes a reply every 5 microseconds."""
    slept, reads, owed = [0.0], [], [0]

    def read(size):
        reads.append(min(owed[0], 1 + int(slept[0] / 5e-6)))
        slept[0], owed[0] = 0, owed[0] - reads[-1]
        return b"colder colder\n" * reads[-1] or b"100\n"

    monkeypatch.setattr(
        f"{Link.__module__}.select", lambda _r, _w, _x, seconds: slept.__setitem__(0, seconds)
    )
    link = Link([b"a"], read, lambda data: owed.__setitem__(0, data.count(b"a")))
    for _ in range(200):
        assert link.ask([0] * 50) == b"cc" * 50
    assert np.mean(reads[-100:]) > 30
    assert link.seconds_per_reply < 7e-6


def test_the_bundled_knowledge_names_no_source_of_the_friend(knowledge):
    assert knowledge.sources
    assert DEFAULT_FRIEND not in knowledge.sources
    assert set(table.load(ENCODERS_TABLE).sources) < set(knowledge.sources)


def test_the_manuals_example_of_trying_an_idea_runs(capsys):
    manual = (Path(__file__).parents[2] / "docs/player.md").read_text("utf-8")
    example = manual.partition("## Trying an idea")[2].partition("```python")[2].partition("```")[0]
    exec(example.replace("rounds=1000", "rounds=5"), {})
    assert capsys.readouterr().out.count("±") == 3
