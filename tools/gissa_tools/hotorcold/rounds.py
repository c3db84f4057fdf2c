"""Reading what the friend leaves in a case's feedback folder."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from gissa.kattis.judgement import CaseResult
from gissa_problems.hotorcold.output_validators.friend import rules

PERFECT_ROUND = rules.score(1)
ROUNDS_FILE = "rounds.tsv"
GUESSES_FILE = "guesses.bin"  # written when the friend has the flag `record`


@dataclass(frozen=True, slots=True)
class Round:
    start: str
    target: str
    guesses: int

    @property
    def score(self) -> float:
        return rules.score(self.guesses)


def parse(text: str) -> list[Round]:
    """The finished rounds in the text of rounds.tsv."""
    lines = (line.split("\t") for line in text.split("\n")[:-1])
    return [Round(start, target, int(guesses)) for start, target, guesses in lines]


def rounds_of(case: CaseResult) -> list[Round]:
    """The rounds that were finished, even if the case then failed."""
    return parse(case.feedback.get(ROUNDS_FILE, ""))


def recorded(data: bytes, rounds: Sequence[Round], vocabulary_size: int) -> list[Sequence[int]]:
    """Each round's guesses in guesses.bin, as rows of the friend's table. An unfinished round comes last."""
    rows = array("H" if vocabulary_size <= 1 << 16 else "I", data)
    ends = list(accumulate((played.guesses for played in rounds), initial=0))
    if len(rows) > ends[-1]:
        ends.append(len(rows))
    return [rows[start:end] for start, end in pairwise(ends)]
