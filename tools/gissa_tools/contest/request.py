"""What the coach asks of a run."""

from pathlib import Path
from typing import NamedTuple

from gissa.options import Options
from gissa.sandbox import cores


class LeaderboardRequest(NamedTuple):
    folder: Path
    output: Path
    options: Options
    publish: Path | None
    new_seed: bool
    # For a contest only.
    final: bool
    accept_rules: bool
    admit: tuple[str, ...]
    strike: tuple[str, ...]

    @property
    def jobs(self) -> int:
        return self.options.jobs or cores.count()


def results_of(folder: Path) -> Path:
    """Where they go by default."""
    return folder.resolve().with_name(f"{folder.resolve().name}-leaderboard")
