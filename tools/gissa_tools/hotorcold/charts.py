"""The charts of a Hotter or Colder run."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from statistics import fmean

from gissa.kattis.judgement import GroupResult
from gissa.kattis.tables import short_name
from gissa.views import Axis, Bars, Chart, Dots, Line, Listing, Section, Table, Text, View, pluralise
from gissa_problems.hotorcold.output_validators.friend.rules import MAX_GUESSES, score
from gissa_tools.hotorcold.recording import PERFECT_ROUND, Recording, finished_rounds
from gissa_tools.hotorcold.replay.review import Played, Review, Reviewer, milestones

_ROUNDS_SHOWN, _NEIGHBOURS_SHOWN = 6, 5
_MEAN_REACH = 1 / 15  # of a case's rounds, to each side
_GUESSES = Axis("Guesses in a round", 1, MAX_GUESSES, logarithmic=True)
_POINTS = Axis("Points", 0, PERFECT_ROUND)
# Whole numbers, six to a factor of ten.
_EDGES = sorted({round(10 ** (step / 6)) for step in range(24)} | {MAX_GUESSES})


def _histogram(counts: list[int]) -> Chart:
    bins = Counter(bisect_right(_EDGES[:-1], count) - 1 for count in counts)
    bars = Bars(_EDGES, [bins[place] for place in range(len(_EDGES) - 1)])
    curve = Line([(count, score(round(count))) for count in (10 ** (n / 40) for n in range(161))], _POINTS)
    about = "A histogram of guesses in a round, under the score curve"
    return Chart(about, _GUESSES, Axis("Rounds"), [bars, curve])


def _by_round(group: GroupResult) -> Iterator[Section]:
    cases = [[played.score for played in finished_rounds(case)] for case in group.cases]
    rounds = [[points for points in column if points is not None] for column in zip_longest(*cases)]
    reach = int(len(rounds) * _MEAN_REACH)
    means = [
        (place + 1, fmean(p for column in rounds[max(0, place - reach) : place + reach + 1] for p in column))
        for place in range(len(rounds))
    ]
    dots = Dots([(number, points) for number, column in enumerate(rounds, 1) for points in column])
    if len(rounds) > 1:
        chart = Chart("Points by round number", Axis("Round", 0), _POINTS, [dots, Line(means)])
        yield Section(short_name(group), [chart])


def guesses(groups: Sequence[GroupResult]) -> Iterator[Section]:
    if counts := [
        played.guesses for group in groups for case in group.cases for played in finished_rounds(case)
    ]:
        caption = "The bars count finished rounds. The line gives the points for a round of that length."
        yield Section("Guesses, and what they earn", [_histogram(counts)], caption)
        yield Section(
            "Points by round number",
            [section for group in groups for section in _by_round(group)],
            "A dot for each round, and their moving mean. It rises if the player learns, and falls if it runs"
            " short of time.",
        )


def _round(review: Review, lost: float, recording: Recording) -> Section:
    closer, stairs = milestones(review), [(1, review.start.rank)]
    for step in (*closer, review.guesses[-1]):
        stairs += [(step.number, stairs[-1][1]), (step.number, step.best_rank)]
    chart = Chart(
        "The rank of each guess",
        Axis("Guess", 1, max(10, len(review.guesses)), logarithmic=True),
        Axis("Rank (1 is the target)", review.words, 1, logarithmic=True),
        [Dots([(step.number, step.rank) for step in review.guesses]), Line(stairs)],
    )
    rows = [
        [f"{s.number:,}" if s.number else "start", s.word, f"{s.rank:,}"] for s in (review.start, *closer)
    ]
    case, count = review.case.removeprefix("secret/"), pluralise(len(review.guesses), "guess", "guesses")
    command = Listing([f"gissa replay --id {recording.id} --case {case} --round {review.round}"])
    views: list[View] = [
        chart,
        Text(f"The friend's nearest: {', '.join(review.neighbours[:_NEIGHBOURS_SHOWN])}"),
        Section(
            "Guesses that came closer", [Table(["Guess", "Word", "Rank"], rows, "><"), command], folded=True
        ),
    ]
    title = f"{review.target}: {lost:.3f} points lost" if lost else review.target
    return Section(title, views, f"{count} in {case}, round {review.round}")


def costliest_rounds(recording: Recording, groups: Sequence[GroupResult]) -> Iterator[Section]:
    """Of the finished rounds. One in a small case is worth more of the total."""
    worth = {case.name: (group.max_score or 0) / len(group.cases) for group in groups for case in group.cases}

    def lost(played: Played) -> float:
        share = 1 - score(len(played.guesses)) / PERFECT_ROUND
        return share * worth.get(played.case.name, 0) / played.case.planned_rounds

    reviewer = Reviewer(recording)
    imperfect = [played for played in reviewer.rounds if played.finished and len(played.guesses) > 1]
    costliest = sorted(imperfect, key=lambda played: (lost(played), len(played.guesses)), reverse=True)
    if shown := [
        _round(reviewer.review(played), lost(played), recording) for played in costliest[:_ROUNDS_SHOWN]
    ]:
        caption = "A dot for each guess, at its true rank. The line follows the best so far."
        yield Section("The rounds that cost most", shown, caption)
