"""The rounds of a recording, and how close each guess was."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from gissa.errors import UserError
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.hotorcold.recording import RecordedCase, Recording, parse_rounds, split_guesses

_NEIGHBOURS = 8


@dataclass(frozen=True)
class Played:
    case: RecordedCase
    number: int  # from 1
    guesses: Sequence[int]  # rows of the friend's table
    finished: bool


class Step(Struct, frozen=True, gc=False):
    number: int  # 0 for the start word
    word: str
    reply: str
    similarity: float
    rank: int  # 1 is the target, 2 its nearest word
    best_rank: int  # so far, this word included


class Review(Struct, frozen=True):
    case: str
    round: int
    target: str
    score: float | None  # None if the program failed in this round
    words: int
    neighbours: list[str]  # the friend's nearest words to the target
    start: Step
    guesses: list[Step]


class Reviewer:
    def __init__(self, recording: Recording) -> None:
        self._setup = recording.setup()
        self._table = self._setup.load_table()
        self.rounds = [played for recorded in recording.cases for played in self._rounds_of(recorded)]

    def _rounds_of(self, recorded: RecordedCase) -> list[Played]:
        finished = parse_rounds(recorded.rounds)
        guesses = split_guesses(recorded.guesses, finished, len(self._table.words))
        if len(guesses) == len(finished) < recorded.planned_rounds:
            guesses.append([])  # it failed before its first guess of a round
        return [Played(recorded, n, rows, n <= len(finished)) for n, rows in enumerate(guesses, 1)]

    def worst(self, case: str | None = None, number: int | None = None) -> list[Played]:
        """The rounds, most guesses first. `case` is a case or a group, with or without `secret/`."""
        found = self.rounds
        if case:
            wanted = f"/{case.strip('/').lower()}/".removeprefix("/secret")
            wanted = f"/group{wanted[1:]}" if wanted[1:2].isdecimal() else wanted
            found = [p for p in found if f"/{p.case.name}/".removeprefix("/secret").startswith(wanted)]
            if not found:
                names = dict.fromkeys(p.case.name.removeprefix("secret/") for p in self.rounds)
                raise UserError(f"this run has no case {case!r}; it has {', '.join(names)}.")
        if number:
            last = max(played.number for played in found)
            if not (found := [played for played in found if played.number == number]):
                raise UserError(f"{case or 'this run'} has no round {number}; it reached round {last}.")
        return sorted(found, key=lambda played: (played.case.name.startswith("sample"), -len(played.guesses)))

    def review(self, played: Played) -> Review:
        words, vectors = self._table.words, self._table.vectors
        # Drawn again, since the friend does not write down the words of an unfinished round.
        count, case = played.case.planned_rounds, played.case.number
        start, target = rules.draw(rules.playable(vectors), count, case, self._setup.seed)[played.number - 1]
        cosines = next(rules.similarities(vectors, [target]))
        distances = -cosines
        distances[target] = -np.inf  # first, even if another word has the same vector
        order = np.argsort(distances, kind="stable")
        ranks = (np.searchsorted(distances[order], distances) + 1).tolist()
        similarities = cosines.tolist()

        steps = [Step(0, words[start], "", similarities[start], ranks[start], ranks[start])]
        best = similarities[start]
        for number, row in enumerate(played.guesses, 1):
            last, similarity = steps[-1], similarities[row]
            reply = rules.REPLIES[rules.reply(similarity, last.similarity, best)]
            if row == target or number == rules.MAX_GUESSES:
                reply = rules.FOUND if row == target else rules.GIVEN_UP
            steps.append(
                Step(number, words[row], reply, similarity, ranks[row], min(last.best_rank, ranks[row]))
            )
            best = max(best, similarity)
        score = rules.score(len(played.guesses)) if played.finished else None
        neighbours = [words[row] for row in order[1 : _NEIGHBOURS + 1]]
        return Review(
            played.case.name, played.number, words[target], score, len(words), neighbours, steps[0], steps[1:]
        )


def milestones(review: Review) -> list[Step]:
    """The guesses that came closer than all before them."""
    before = [review.start, *review.guesses]
    return [step for step, last in zip(review.guesses, before, strict=False) if step.rank < last.best_rank]
