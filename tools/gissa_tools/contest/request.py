"""What the coach asks of a run, and how its options reach the problems."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gissa.errors import UserError
from gissa.options import Choices, Options, flag_spelling
from gissa.problem import Problem, ProblemDefinition
from gissa.sandbox.system import count_cores
from gissa_tools.contest.addresses import LOOPBACK


class LeaderboardRequest(NamedTuple):
    folder: Path
    output: Path
    choices: Choices
    problem: str | None = None
    publish: Path | None = None
    new_seed: bool = False
    # The rest apply only to a contest.
    final: bool = False
    reopen: bool = False
    accept_rules: bool = False
    yes: bool = False
    admit: tuple[str, ...] = ()
    strike: tuple[str, ...] = ()
    rejudge: tuple[str, ...] = ()
    cluster: bool = False
    host: str = LOOPBACK

    @property
    def jobs(self) -> int:
        """How many programs this machine runs at once, which may be none."""
        if self.choices.get("jobs") == 0:
            return 0
        return Options(jobs=self.choices.get("jobs")).jobs or count_cores()

    @property
    def force(self) -> bool:
        return "force" in self.choices

    @property
    def input_paths(self) -> list[Path]:
        return [self.folder, *(value for value in self.choices.values() if isinstance(value, Path))]


def results_of(folder: Path) -> Path:
    """Return the default folder for the results."""
    results = folder.resolve().with_name(f"{folder.resolve().name}-leaderboard")
    return results if folder.is_absolute() else Path(os.path.relpath(results))


class ConfiguredProblem(NamedTuple):
    """A problem with its options. It is opened once for each seed that it is played on."""

    definition: ProblemDefinition
    choices: Choices

    def accepts_option(self, name: str) -> bool:
        return self.definition.accepts_option(name)

    def open(self, seed: int | None = None) -> Problem[Any]:
        return self.definition.open(self.choices if seed is None else {**self.choices, "seed": seed})


def apply_choices(
    request: LeaderboardRequest, problems: Sequence[ConfiguredProblem]
) -> list[ConfiguredProblem]:
    """Give each problem those of the command's options that it takes, unless it sets them itself."""
    for name in request.choices:
        if not any(problem.accepts_option(name) for problem in problems):
            raise UserError(f"{flag_spelling(name)} applies to none of the problems; leave it out.")
    # The programs are other people's, so they need the sandbox, and all of them must be graded alike.
    for_a_class = {
        "sandbox": "required",
        "hidden_paths": [str(request.folder), str(request.output)],
        "explain_failures": False,
        "keep_for_replay": False,
        "with_intervals": False,
        "adapt_to_headings": False,
    }
    configured = []
    for problem in problems:
        shared = {name: value for name, value in request.choices.items() if problem.accepts_option(name)}
        if not request.jobs:  # A package may still have to run its own examples, to find its time limit.
            del shared["jobs"]
        configured.append(problem._replace(choices={**shared, **for_a_class, **problem.choices}))
    return configured


def require_seeded(problems: Sequence[ConfiguredProblem]) -> None:
    if not any(problem.accepts_option("seed") for problem in problems):
        raise UserError("there is no secret seed, since nothing here is judged on games drawn at random.")
