"""The charts on the page of a Hotter or Colder result.

`all_rounds` shows how the game went, and `costliest_rounds` follows the worst ones guess by guess.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from gissa.kattis.judgement import GroupResult
from gissa.kattis.result import short_name
from gissa.views import Axis, Bars, Chart, Dots, Line, Listing, Section, Table, Text, View, pluralise
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.hotorcold.recording import PERFECT_ROUND, Recording, finished_rounds
from gissa_tools.hotorcold.replay import RecordedRound, Replayer, RoundReplay

_ROUNDS_SHOWN = 6
_NEIGHBOURS_SHOWN = 5
_MOVING_MEAN_REACH = 1 / 15  # The moving mean covers this share of a case's rounds on each side.
_POINTS_AXIS = Axis("Points", 0, PERFECT_ROUND)


def all_rounds(groups: Sequence[GroupResult]) -> Iterator[Section]:
    rounds = [played for group in groups for case in group.cases for played in finished_rounds(case)]
    if not rounds:
        return
    yield Section(
        "Guesses, and what they earn",
        [_guess_histogram([played.guesses for played in rounds])],
        "The bars count finished rounds. The line gives the points for a round of that length.",
    )
    yield Section(
        "Points by round number",
        list(_points_by_round(groups)),
        "A dot for each round, and their moving mean. It rises if the player learns, and falls if it runs"
        " short of time.",
    )


def _guess_histogram(guess_counts: list[int]) -> Chart:
    # The axis spans four factors of ten. Each has up to 6 bars, and 40 points of the score curve.
    left_edges = sorted({round(10 ** (step / 6)) for step in range(4 * 6)})
    curve_counts = [10 ** (step / 40) for step in range(4 * 40 + 1)]
    heights = Counter(bisect_right(left_edges, count) - 1 for count in guess_counts)
    bars = Bars([*left_edges, rules.MAX_GUESSES], [heights[bar] for bar in range(len(left_edges))])
    curve = Line([(count, rules.score(round(count))) for count in curve_counts], _POINTS_AXIS)
    return Chart(
        "A histogram of guesses in a round, under the score curve",
        Axis("Guesses in a round", 1, rules.MAX_GUESSES, logarithmic=True),
        Axis("Rounds"),
        [bars, curve],
    )


def _points_by_round(groups: Sequence[GroupResult]) -> Iterator[Section]:
    """Yield a chart for each group in which the player finished more than a case's first round."""
    for group in groups:
        scores_by_round: defaultdict[int, list[float]] = defaultdict(list)
        for case in group.cases:
            for number, played in enumerate(finished_rounds(case), 1):
                scores_by_round[number].append(played.score)
        if len(scores_by_round) < 2:
            continue
        reach = int(len(scores_by_round) * _MOVING_MEAN_REACH)
        means = []
        for number in scores_by_round:
            window = range(number - reach, number + reach + 1)
            means.append((number, fmean(score for near in window for score in scores_by_round.get(near, []))))
        dots = Dots([(number, score) for number, scores in scores_by_round.items() for score in scores])
        chart = Chart("Points by round number", Axis("Round", 0), _POINTS_AXIS, [dots, Line(means)])
        yield Section(short_name(group), [chart])


def costliest_rounds(recording: Recording, groups: Sequence[GroupResult]) -> Iterator[Section]:
    """Show the finished rounds that lost most of the total. A round in a small case is worth more of it."""
    case_points = {
        case.name: (group.max_score or 0) / len(group.cases) for group in groups for case in group.cases
    }

    def points_lost(played: RecordedRound) -> float:
        share_lost = 1 - rules.score(len(played.guesses)) / PERFECT_ROUND
        return share_lost * case_points.get(played.case.name, 0) / played.case.planned_rounds

    replayer = Replayer(recording)
    imperfect = [played for played in replayer.rounds if played.is_finished and len(played.guesses) > 1]
    imperfect.sort(key=lambda played: (points_lost(played), len(played.guesses)), reverse=True)
    sections = [
        _round_section(replayer.replay(played), points_lost(played), recording.id)
        for played in imperfect[:_ROUNDS_SHOWN]
    ]
    if sections:
        caption = "A dot for each guess, at its true rank. The line follows the best so far."
        yield Section("The rounds that cost most", sections, caption)


def _round_section(replay: RoundReplay, points_lost: float, run_id: int) -> Section:
    case = replay.case.removeprefix("secret/")
    rows = [["start", replay.start.word, f"{replay.start.rank:,}"]]
    rows += [[f"{guess.number:,}", guess.word, f"{guess.rank:,}"] for guess in replay.closer_guesses()]
    table = Table(["Guess", "Word", "Rank"], rows, "><")
    command = Listing([f"gissa replay --id {run_id} --case {case} --round {replay.round}"])
    views: list[View] = [
        _rank_chart(replay),
        Text(f"The friend's nearest: {', '.join(replay.neighbours[:_NEIGHBOURS_SHOWN])}"),
        Section("Guesses that came closer", [table, command], folded=True),
    ]
    title = f"{replay.target}: {points_lost:.3f} points lost" if points_lost else replay.target
    count = pluralise(len(replay.guesses), "guess", "guesses")
    return Section(title, views, f"{count} in {case}, round {replay.round}")


def _rank_chart(replay: RoundReplay) -> Chart:
    best_rank = replay.start.rank
    staircase = [(1, best_rank)]
    for guess in (*replay.closer_guesses(), replay.guesses[-1]):
        staircase += [(guess.number, best_rank), (guess.number, guess.best_rank)]
        best_rank = guess.best_rank
    return Chart(
        "The rank of each guess",
        Axis("Guess", 1, max(10, len(replay.guesses)), logarithmic=True),
        Axis("Rank (1 is the target)", replay.words, 1, logarithmic=True),
        [Dots([(guess.number, guess.rank) for guess in replay.guesses]), Line(staircase)],
    )
