"""The problems of a leaderboard, and the options that each of them gets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gissa.errors import UserError
from gissa.options import Choices, flag_spelling
from gissa.problem import Problem, ProblemDefinition


class ConfiguredProblem(NamedTuple):
    """A problem with its options. It is opened once for each seed that it is played on."""

    definition: ProblemDefinition
    choices: Choices

    def accepts_option(self, name: str) -> bool:
        return self.definition.accepts_option(name)

    def open(self, seed: int | None = None) -> Problem[Any]:
        return self.definition.open(self.choices if seed is None else {**self.choices, "seed": seed})


def apply_choices(
    choices: Choices, problems: Sequence[ConfiguredProblem], hidden_paths: Sequence[Path]
) -> list[ConfiguredProblem]:
    """Give each problem those of the command's options that it takes, unless it sets them itself."""
    for name in choices:
        if not any(problem.accepts_option(name) for problem in problems):
            raise UserError(f"{flag_spelling(name)} applies to none of the problems; leave it out.")
    # The programs are other people's, so they need the sandbox. Only marks are kept of their results.
    for_a_class = {
        "sandbox": "required",
        "hidden_paths": [str(path) for path in hidden_paths],
        "explain_failures": False,
        "keep_for_replay": False,
        "with_intervals": False,
        "adapt_to_headings": False,
    }
    configured = []
    for problem in problems:
        shared = {name: value for name, value in choices.items() if problem.accepts_option(name)}
        configured.append(problem._replace(choices={**shared, **for_a_class, **problem.choices}))
    return configured


def require_seeded(problems: Sequence[ConfiguredProblem]) -> None:
    if not any(problem.accepts_option("seed") for problem in problems):
        raise UserError("there is no secret seed, since nothing here is judged on games drawn at random.")
