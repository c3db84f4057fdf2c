"""`gissa replay`: goes through a recorded round again, and shows how close each guess really was.

The command finds a recording, and a round in it. `Replayer` then works out each guess's reply and rank from
the friend's table, without running the player again. The charts on a result's page use it too.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log
from pathlib import Path

import click
import msgspec
import numpy as np

from gissa.errors import UserError
from gissa.render.terminal import as_text, cut
from gissa.views import Badge, Summary, Table, Text, View, pluralise
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.hotorcold.recording import (
    MAX_KEPT_RUNS,
    RecordedCase,
    Recording,
    load_recording,
    parse_rounds,
    recording_paths,
    split_guesses,
)

_NEIGHBOURS_SHOWN = 8
# A round that is longer than this shows only its first guesses, its last, and those that came closer.
_MAX_GUESSES_SHOWN = 80
_FIRST_GUESSES_SHOWN = 30
_LAST_GUESSES_SHOWN = 10
_NUMBER_COLUMN_CHARS = 6
_MAX_BAR_CHARS = 20
_MAX_MESSAGE_LINE_CHARS = 240


@click.command("replay")
@click.argument("file", type=Path, required=False)
@click.option(
    "--run", type=click.IntRange(1), default=1, metavar="N", help="1 is the latest, 2 the one before."
)
@click.option("--id", "run_id", type=int, metavar="N", help="The run that a page names.")
@click.option("--case", metavar="NAME", help="A case or a group, such as group3/1 or 3.")
@click.option(
    "--round", "round_number", type=click.IntRange(1), metavar="N", help="Counted from 1 in each case."
)
@click.option("--all", "show_all", is_flag=True, help="Show every guess, even of a long round.")
@click.option("--list", "list_runs", is_flag=True, help="List the kept runs.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole round as JSON.")
def command(
    file: Path | None,
    run: int,
    run_id: int | None,
    case: str | None,
    round_number: int | None,
    show_all: bool,
    list_runs: bool,
    as_json: bool,
) -> None:
    """Show a round of the latest `gissa judge`, or the latest of FILE, with each guess's true rank.

    Of the rounds that fit the options, it shows the one with the most guesses.
    """
    if not recording_paths():
        raise UserError("no run of Hotter or Colder is kept; run `gissa judge FILE` first.")
    if list_runs:
        click.echo(_render(_runs_table()))
        return
    recording = _find_nth_latest(run, file) if run_id is None else _find_by_id(run_id)
    if not recording.cases:
        raise UserError(f"{recording.submission} got {recording.verdict} and played no round.")
    replayer = Replayer(recording)
    played = _choose_round(replayer.rounds, case, round_number)
    replay = replayer.replay(played)
    if as_json:
        run_fields = {"format": 1, "submission": recording.submission, "verdict": played.case.verdict}
        click.echo(msgspec.json.encode(run_fields | msgspec.structs.asdict(replay)))
    else:
        click.echo(_render(_heading(recording, replay)) + "\n")
        _print_guesses(replay, show_all)
        for view in _failure_views(recording, played):
            click.echo("\n" + _render(view))


# Working out a round


@dataclass(frozen=True)
class RecordedRound:
    case: RecordedCase
    number: int  # It is counted from 1 in each case.
    guesses: Sequence[int]  # Each guess is a row of the friend's table.
    is_finished: bool


class RankedGuess(msgspec.Struct, frozen=True, gc=False):
    number: int  # It is 0 for the start word.
    word: str
    reply: str
    similarity: float
    rank: int  # The target has rank 1, and its nearest word rank 2.
    best_rank: int  # The best rank so far, counting this guess.


class RoundReplay(msgspec.Struct, frozen=True):
    """A round as the friend saw it. The fields are the keys of `gissa replay --json`."""

    case: str
    round: int
    target: str
    score: float | None  # It is None if the player failed in this round.
    words: int  # The size of the vocabulary.
    neighbours: list[str]  # The words that the friend finds nearest to the target.
    start: RankedGuess
    guesses: list[RankedGuess]

    def closer_guesses(self) -> list[RankedGuess]:
        """Return the guesses that came closer than all before them."""
        pairs = pairwise([self.start, *self.guesses])
        return [guess for previous, guess in pairs if guess.rank < previous.best_rank]


class Replayer:
    """Lists the `rounds` of a recording, and replays any of them."""

    def __init__(self, recording: Recording) -> None:
        self._friend = recording.find_friend()
        self._table = self._friend.load_table()
        self.rounds = [played for case in recording.cases for played in self._rounds_of(case)]

    def _rounds_of(self, case: RecordedCase) -> list[RecordedRound]:
        finished = parse_rounds(case.rounds)
        guesses_by_round = split_guesses(case.guesses, finished, len(self._table.words))
        if len(guesses_by_round) == len(finished) < case.planned_rounds:
            guesses_by_round.append([])  # The player failed before its first guess of a round.
        return [
            RecordedRound(case, number, guesses, is_finished=number <= len(finished))
            for number, guesses in enumerate(guesses_by_round, 1)
        ]

    def replay(self, played: RecordedRound) -> RoundReplay:
        words = self._table.words
        vectors = self._table.vectors
        # The friend does not write down the words of an unfinished round, so we draw them as he did.
        case = played.case
        draws = rules.draw(rules.playable(vectors), case.planned_rounds, case.number, self._friend.seed)
        start, target = draws[played.number - 1]

        (cosines,) = rules.similarities(vectors, [target])
        distances = -cosines
        distances[target] = -np.inf  # The target comes first, even if another word has the same vector.
        nearest_first = np.argsort(distances, kind="stable")
        ranks = (np.searchsorted(distances[nearest_first], distances) + 1).tolist()  # Ties share a rank.
        similarities = cosines.tolist()

        start_word = RankedGuess(0, words[start], "", similarities[start], ranks[start], ranks[start])
        previous = start_word
        best_similarity = start_word.similarity
        guesses = []
        for number, row in enumerate(played.guesses, 1):
            similarity = similarities[row]
            if row == target:
                reply = rules.FOUND
            elif number == rules.MAX_GUESSES:
                reply = rules.GIVEN_UP
            else:
                reply = rules.REPLIES[rules.reply(similarity, previous.similarity, best_similarity)]
            best_rank = min(previous.best_rank, ranks[row])
            guesses.append(RankedGuess(number, words[row], reply, similarity, ranks[row], best_rank))
            previous = guesses[-1]
            best_similarity = max(best_similarity, similarity)
        return RoundReplay(
            case=case.name,
            round=played.number,
            target=words[target],
            score=rules.score(len(guesses)) if played.is_finished else None,
            words=len(words),
            neighbours=[words[row] for row in nearest_first[1 : _NEIGHBOURS_SHOWN + 1]],
            start=start_word,
            guesses=guesses,
        )


# Finding what the user asked for


def _find_by_id(run_id: int) -> Recording:
    for recording in map(load_recording, recording_paths()):
        if recording.id == run_id:
            return recording
    raise UserError(
        f"the run {run_id} is not kept here, as only the last {MAX_KEPT_RUNS} are; judge it again."
    )


def _find_nth_latest(nth: int, file: Path | None) -> Recording:
    count = 0
    for recording in map(load_recording, recording_paths()):
        if file is None or recording.path == bytes(file.resolve()):
            count += 1
            if count == nth:
                return recording
    of_file = f" of {file}" if file else ""
    raise UserError(f"there is no run {nth}{of_file}; `gissa replay --list` shows those that are kept.")


def _choose_round(rounds: list[RecordedRound], case: str | None, number: int | None) -> RecordedRound:
    """Return the longest round that fits --case and --round. A secret case goes before the sample."""
    if case:
        case_names = dict.fromkeys(played.case.name.removeprefix("secret/") for played in rounds)
        rounds = [played for played in rounds if _is_named(played.case, case)]
        if not rounds:
            raise UserError(f"this run has no case {case!r}; it has {', '.join(case_names)}.")
    if number:
        last_number = max(played.number for played in rounds)
        rounds = [played for played in rounds if played.number == number]
        if not rounds:
            raise UserError(f"{case or 'this run'} has no round {number}; it reached round {last_number}.")
    secret_rounds = [played for played in rounds if not played.case.name.startswith("sample")]
    return max(secret_rounds or rounds, key=lambda played: len(played.guesses))


def _is_named(case: RecordedCase, name: str) -> bool:
    """True if `name` is this case or its group. It may leave out `secret/` and `group`, as in `3/1`."""
    prefix = f"{name.strip('/').lower()}/".removeprefix("secret/")
    if prefix[:1].isdecimal():
        prefix = f"group{prefix}"
    return f"{case.name}/".removeprefix("secret/").startswith(prefix)


# Showing it


def _render(view: View) -> str:
    return as_text("", "", [view], [], colour=True)  # Click removes the colours if there is no terminal.


def _format_time(recording: Recording) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(recording.time))


def _runs_table() -> Table:
    rows = [
        [
            number,
            _format_time(run),
            run.submission,
            run.friend,
            run.seed or "-",
            Badge(run.verdict),
            f"{run.score:.2f}",
        ]
        for number, run in enumerate(map(load_recording, recording_paths()), 1)
    ]
    return Table(["Run", "Judged", "Program", "Friend", "Seed", "Verdict", "Score"], rows, "<<<<<<")


def _heading(recording: Recording, replay: RoundReplay) -> Summary:
    count = pluralise(len(replay.guesses), "guess", "guesses")
    ending = f"Unfinished after {count}." if replay.score is None else f"{count}, {replay.score:.2f} points."
    seed = f", seed {recording.seed}" if recording.seed else ""
    lines = [
        f"{recording.submission} against {recording.friend}{seed}, judged {_format_time(recording)}",
        f"{replay.case}, round {replay.round}. {ending}",
        f"Target: {replay.target}, rank 1 of {replay.words:,}. Nearest: {', '.join(replay.neighbours)}.",
    ]
    return Summary(lines, figures=[])


def _guesses_table(guesses: Sequence[RankedGuess], vocabulary_size: int) -> Table:
    rows = []
    for guess in guesses:
        closeness = 1 - log(guess.rank) / log(vocabulary_size)
        number = f"{guess.number:,}" if guess.number else "start"
        figures = [f"{guess.similarity:.3f}", f"{guess.rank:,}", f"{guess.best_rank:,}"]
        rows.append([number, guess.word, guess.reply, *figures, "#" * round(_MAX_BAR_CHARS * closeness)])
    return Table(["Guess", "Word", "Reply", "Cosine", "Rank", "Best", "Closeness"], rows, "><<>>><")


def _print_guesses(replay: RoundReplay, show_all: bool) -> None:
    """Print the table of guesses, with a line across it wherever guesses are left out."""
    shown = replay.guesses
    if len(shown) > _MAX_GUESSES_SHOWN and not show_all:
        notable = {*shown[:_FIRST_GUESSES_SHOWN], *replay.closer_guesses(), *shown[-_LAST_GUESSES_SHOWN:]}
        shown = [guess for guess in shown if guess in notable]
    rows = [replay.start, *shown]
    header, *row_lines = _render(_guesses_table(rows, replay.words)).split("\n")
    # The margin gives the first column the same width in every round.
    margin = " " * (_NUMBER_COLUMN_CHARS - max(len("Guess"), len(f"{rows[-1].number:,}")))
    lines = [margin + header]
    next_number = 0
    for guess, line in zip(rows, row_lines, strict=True):
        if guess.number > next_number:
            gap = f"{'...':>{_NUMBER_COLUMN_CHARS}}  {guess.number - next_number:,} more, none closer"
            lines.append(click.style(gap, dim=True))
        lines.append(margin + line)
        next_number = guess.number + 1
    if len(shown) < len(replay.guesses):
        lines += ["", "--all shows every guess."]
    click.echo("\n".join(lines))


def _failure_views(recording: Recording, played: RecordedRound) -> list[View]:
    """Say why this round's case failed, if it did, and how to see the round in which a case failed."""
    views: list[View] = []
    verdict = played.case.verdict
    if verdict != "AC":
        title = Badge(verdict, f"{verdict} on this case, so none of its rounds count:")
        message = [f"  {cut(line, _MAX_MESSAGE_LINE_CHARS)}" for line in played.case.message.splitlines()]
        views.append(Summary([title, *message], figures=[]))
    failed_cases = [case for case in (played.case, *recording.cases) if case.verdict != "AC"]
    if failed_cases and played.is_finished:
        case = failed_cases[0]
        last_round = min(len(parse_rounds(case.rounds)) + 1, case.planned_rounds)
        views.append(Text(f"See where {case.name} failed: --case {case.name} --round {last_round}"))
    return views
