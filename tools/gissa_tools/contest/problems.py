"""The problems of a leaderboard, and the options that each of them gets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from gissa.catalogue import kind_of
from gissa.errors import UserError
from gissa.options import Options, flag
from gissa.outputs import protect
from gissa.problem import Problem


class ConfiguredProblem(NamedTuple):
    """A task that is yet to be opened, on one seed or another."""

    folder: Path | None  # None if the options alone describe it
    options: Options = Options()

    def heeds(self, option: str) -> bool:
        return option in kind_of(self.folder).OPTIONS

    def open(self, seed: int | None = None) -> Problem[Any]:
        protect(self.folder)
        options = self.options if seed is None else replace(self.options, seed=seed)
        return kind_of(self.folder)(self.folder, options)


def share(
    options: Options, problems: Sequence[ConfiguredProblem], hidden: Sequence[Path]
) -> list[ConfiguredProblem]:
    """Give each problem those of the command's options that it heeds, unless it has its own."""
    for name in options.chosen():
        if not any(problem.heeds(name) for problem in problems):
            raise UserError(f"{flag(name)} applies to none of the problems; leave it out.")
    # These programs are others' work, and no run of them is the coach's to replay.
    options = replace(options, sandbox="required", explain=False, keep=False, hidden=tuple(hidden))

    def given(problem: ConfiguredProblem) -> ConfiguredProblem:
        own = {name: getattr(problem.options, name) for name in problem.options.chosen()}
        return ConfiguredProblem(
            problem.folder, replace(options.only(kind_of(problem.folder).OPTIONS), **own)
        )

    return list(map(given, problems))


def require_seeded(problems: Sequence[ConfiguredProblem]) -> None:
    if not any(problem.heeds("seed") for problem in problems):
        raise UserError("there is no secret seed, since nothing here is judged on games drawn at random.")
