"""The options that only Hotter or Colder has."""

from pathlib import Path
from typing import Annotated

from gissa.errors import UserError
from gissa.options import BaseOptions, Flag, PackageOptions

_MAX_REPLY_MICROSECONDS = 100_000

_VOCABULARY = Flag("A word list, in place of the stand-in.", "FILE", Path, refuses_two_values=True)
_FRIEND = Flag(
    "The vectors by which the friend answers.", "NAME|VECTORS", may_name_a_file=True, refuses_two_values=True
)
_KNOWLEDGE = Flag(
    "What the player knows, as for `gissa build`. Repeatable.",
    "independent|all|VECTORS",
    may_name_a_file=True,
)


class GameOptions(PackageOptions, frozen=True, kw_only=True):
    friend: Annotated[str | None, _FRIEND] = None
    vocabulary: Annotated[Path | None, _VOCABULARY] = None
    seed: Annotated[int | None, Flag("Draw new games from this number.", "N", int)] = None
    reply_time: Annotated[
        float, Flag("CPU time that the friend spends on each reply, as a slow judge.", "MICROSECONDS", float)
    ] = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seed is not None and self.seed < 0:
            raise UserError("--seed must be 0 or more.")
        if not 0 <= self.reply_time <= _MAX_REPLY_MICROSECONDS:
            raise UserError(f"--reply-time must be from 0 to {_MAX_REPLY_MICROSECONDS:,} microseconds.")


class StarterOptions(BaseOptions, frozen=True, kw_only=True):
    vocabulary: Annotated[Path | None, _VOCABULARY] = None
    knowledge: Annotated[tuple[str, ...], _KNOWLEDGE] = ()
    sources: Annotated[Path | None, Flag("A folder to look in before downloading.", "DIR", Path)] = None
