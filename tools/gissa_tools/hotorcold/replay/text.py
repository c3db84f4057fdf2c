"""A reviewed round, and the list of kept runs, for a terminal."""

import time
from collections.abc import Sequence
from math import log

import click

from gissa.render.terminal import coloured, printable, table
from gissa.views import Badge, pluralise
from gissa_tools.hotorcold.recording import Recording
from gissa_tools.hotorcold.replay.review import Played, Review, Step, milestones

_WHOLE, _OPENING, _ENDING = 80, 30, 10
_BAR = 20


def _when(recording: Recording) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(recording.time))


def runs_as_text(recordings: Sequence[Recording]) -> str:
    rows = [
        [
            str(number),
            _when(run),
            run.submission,
            run.friend,
            run.seed or "-",
            Badge(run.verdict),
            f"{run.score:.2f}",
        ]
        for number, run in enumerate(recordings, 1)
    ]
    return "\n".join(
        table([["Run", "Judged", "Program", "Friend", "Seed", "Verdict", "Score"], *rows], "<<<<<<")
    )


def _row(step: Step, words: int) -> list[str]:
    bar = "#" * round(_BAR * (1 - log(step.rank) / log(words)))
    number = f"{step.number:,}" if step.number else "start"
    figures = f"{step.similarity:.3f}", f"{step.rank:,}", f"{step.best_rank:,}"
    return [number.rjust(6), step.word, step.reply, *figures, bar.ljust(_BAR)]


def _steps(review: Review, whole: bool) -> list[str]:
    shown = review.guesses
    if not whole and len(shown) > _WHOLE:
        chosen = {*shown[:_OPENING], *milestones(review), *shown[-_ENDING:]}
        shown = [step for step in shown if step in chosen]
    rows = [[" Guess", "Word", "Reply", "Cosine", "Rank", "Best", "Closeness".ljust(_BAR)]]
    rows += [_row(step, review.words) for step in (review.start, *shown)]
    header, start, *body = table(rows, "<<<")
    lines, last = [header, start], 0
    for step, line in zip(shown, body, strict=True):
        if skipped := step.number - last - 1:
            lines.append(click.style(f"{'...':>6}  {skipped:,} more, none closer", dim=True))
        lines.append(line)
        last = step.number
    if len(shown) < len(review.guesses):
        lines += ["", "--all shows every guess."]
    return lines


def round_as_text(recording: Recording, played: Played, review: Review, whole: bool) -> str:
    count = pluralise(len(review.guesses), "guess", "guesses")
    outcome = f"Unfinished after {count}." if review.score is None else f"{count}, {review.score:.2f} points."
    seed = f", seed {recording.seed}" if recording.seed else ""
    heading = [
        f"{recording.submission} against {recording.friend}{seed}, judged {_when(recording)}",
        f"{review.case}, round {review.round}. {outcome}",
        f"Target: {review.target}, rank 1 of {review.words:,}. Nearest: {', '.join(review.neighbours)}.",
    ]
    lines = [*map(printable, heading), "", *_steps(review, whole)]
    if (recorded := played.case).verdict != "AC":
        lines += ["", f"{coloured(recorded.verdict)} on this case, so none of its rounds count:"]
        lines += [f"  {printable(line, 240)}" for line in recorded.message.splitlines()]
    failed = next((other for other in (recorded, *recording.cases) if other.verdict != "AC"), None)
    if failed and played.finished:
        last = min(failed.rounds.count("\n") + 1, failed.planned_rounds)
        lines += ["", f"See where {failed.name} failed: --case {failed.name} --round {last}"]
    return "\n".join(lines)
