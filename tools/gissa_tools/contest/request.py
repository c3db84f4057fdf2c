"""What the coach asks of a run."""

from pathlib import Path
from typing import NamedTuple

from gissa.options import Choices, Options
from gissa.sandbox.system import count_cores


class LeaderboardRequest(NamedTuple):
    folder: Path
    output: Path
    problem: str | None
    choices: Choices
    publish: Path | None
    new_seed: bool
    # For a contest only.
    final: bool
    accept_rules: bool
    admit: tuple[str, ...]
    strike: tuple[str, ...]

    @property
    def jobs(self) -> int:
        return Options(jobs=self.choices.get("jobs")).jobs or count_cores()

    @property
    def force(self) -> bool:
        return "force" in self.choices

    @property
    def input_paths(self) -> list[Path]:
        return [self.folder, *(value for value in self.choices.values() if isinstance(value, Path))]


def results_of(folder: Path) -> Path:
    """Where they go by default."""
    return folder.resolve().with_name(f"{folder.resolve().name}-leaderboard")
