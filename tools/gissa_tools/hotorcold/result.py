"""The result of playing Hotter or Colder: a package's result, with the rounds that the friend wrote down.

Each round is a random draw, so the score has an interval, which says how much it owes to luck.
"""

import shlex
import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gissa.intervals import Draws, Interval, sum_of_means
from gissa.kattis.format.package import Package
from gissa.kattis.judgement import CaseResult, GroupResult, Judgement
from gissa.kattis.result import PackageResult
from gissa.views import View
from gissa_tools.hotorcold.friend import ChosenFriend
from gissa_tools.hotorcold.masking import mask_offensive_words
from gissa_tools.hotorcold.recording import PERFECT_ROUND, ROUNDS_FILE, Recording, finished_rounds


def _median_and_most_guesses(group: GroupResult) -> tuple[float, int] | tuple[None, None]:
    guesses = [played.guesses for case in group.cases for played in finished_rounds(case)]
    return (statistics.median(guesses), max(guesses)) if guesses else (None, None)


class HotOrColdResult(PackageResult):
    DRAWS_NAME = "rounds"
    HAS_RANDOM_DRAWS = True
    EXTRA_COLUMNS = ("Median guesses", "Most guesses")
    HINTS: Mapping[str, str] = {
        **PackageResult.HINTS,
        "is not in the vocabulary": "A guess was not in the vocabulary.",
        "is not valid UTF-8": "A guess was not valid UTF-8.",
        "was sent after round": "It wrote more after the last round.",
        "where a guess was expected": "It ended before the last round did.",
    }
    SHOWS_SAMPLES = False  # The sample's games come from the secret seed too.

    def __init__(
        self,
        judgement: Judgement,
        package: Package,
        friend: ChosenFriend,
        vocabulary: Path | None,
        recording: Recording | None,
        source_files: Mapping[str, bytes] = {},
        libraries: Sequence[str] = (),
    ) -> None:
        super().__init__(judgement, package, source_files, libraries)
        self.friend = friend
        self.seed = friend.seed
        self._vocabulary = vocabulary
        self._recording = recording
        self.mask = mask_offensive_words
        seed = "" if friend.seed is None else f", seed {friend.seed}"
        language = judgement.runtime or judgement.language
        self.subtitle = f"Hotter or Colder against {friend.name}{seed} ({language})"
        self.notes = [*self.notes, *friend.caveats(own_vocabulary=bool(vocabulary))]

    def draws(self, group: GroupResult) -> Draws | None:
        """A failed case is assumed to fail again, so it only lowers what the other rounds are worth."""
        cases = [case for case in group.cases if case.verdict == "AC"]
        worth = (group.max_score or 0) * len(cases) / len(group.cases)
        values = [worth * played.score / PERFECT_ROUND for case in cases for played in finished_rounds(case)]
        return Draws(values, 0, worth) if values else None

    def interval(self) -> Interval | None:
        """The 95% interval of the score that the player would average on new games."""
        all_draws = [self.draws(group) for group in self.groups]
        worth_points = [draws for draws in all_draws if draws and draws.high]
        return sum_of_means(*worth_points).interval if worth_points else None

    def _extra_cells(self, group: GroupResult) -> list[str]:
        return ["-" if figure is None else f"{figure:,.0f}" for figure in _median_and_most_guesses(group)]

    def _closing_lines(self) -> Iterator[str]:
        yield from super()._closing_lines()
        if self.score and self.friend.is_default:
            command = ["gissa", "matrix", self.title, "--kattis"]
            if self._vocabulary:
                command += ["--vocabulary", str(self._vocabulary)]
            yield f"For other friends and Kattis's machine: {shlex.join(command)}"

    def details(self) -> Iterator[View]:
        from gissa_tools.hotorcold import charts

        yield from charts.all_rounds(self.groups)
        if self._recording:
            yield from charts.costliest_rounds(self._recording, self.groups)
        yield from super().details()

    def views_for_student(self) -> list[View]:
        from gissa_tools.hotorcold import charts

        return [*super().views_for_student(), *charts.all_rounds(self.groups)]

    def _case_fields(self, case: CaseResult) -> dict[str, Any]:
        feedback = {name: text for name, text in case.feedback.items() if name != ROUNDS_FILE}
        rounds = [
            {"start": played.start, "target": played.target, "guesses": played.guesses, "score": played.score}
            for played in finished_rounds(case)
        ]
        return super()._case_fields(case) | {"feedback": feedback, "rounds": rounds}

    def _group_fields(self, group: GroupResult) -> dict[str, Any]:
        median, worst = _median_and_most_guesses(group)
        return {"median_guesses": median, "worst_guesses": worst} | super()._group_fields(group)

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | {
            "interval": self.interval(),
            "friend": self.friend.name,
            "vocabulary": str(self._vocabulary) if self._vocabulary else None,
            "seed": self.seed,
            "fingerprint": self.friend.fingerprint,
        }
