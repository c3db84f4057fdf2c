"""What the friend writes down while he plays, and how it is kept for `gissa replay`.

The friend leaves each case's rounds and guesses in its feedback folder. `record_run` gathers those of all
cases into a `Recording`. The last few recordings are kept in the cache, which the sandbox hides from players.
"""

from __future__ import annotations

import dataclasses
import os
import time
from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from gissa.errors import UserError
from gissa.files import MIB, PRIVATE_FOLDER_MODE, cache_dir, display_name, write_bytes
from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.hotorcold.friend import ChosenFriend, choose_friend

if TYPE_CHECKING:  # `gissa replay` judges nothing, so it should not wait for the judge to be imported.
    from gissa.kattis.judgement import CaseResult, Judgement

ROUNDS_FILE = "rounds.tsv"
GUESSES_FILE = "guesses.bin"  # The friend writes this only if he has the flag `record`.
PERFECT_ROUND = rules.score(1)

MAX_KEPT_RUNS = 10
MAX_KEPT_BYTES = 128 * MIB
_FORMAT = 1


# The friend's feedback files


@dataclasses.dataclass(frozen=True, slots=True)
class FinishedRound:
    """A line of rounds.tsv."""

    start: str
    target: str
    guesses: int

    @property
    def score(self) -> float:
        return rules.score(self.guesses)


def parse_rounds(text: str) -> list[FinishedRound]:
    *whole_lines, _unfinished_line = text.split("\n")
    rows = (line.split("\t") for line in whole_lines)
    return [FinishedRound(start, target, int(guesses)) for start, target, guesses in rows]


def finished_rounds(case: CaseResult) -> list[FinishedRound]:
    """Return the rounds that the player finished, even if the case then failed."""
    return parse_rounds(case.feedback.get(ROUNDS_FILE, ""))


def split_guesses(
    content: bytes, rounds: Sequence[FinishedRound], vocabulary_size: int
) -> list[Sequence[int]]:
    """Split guesses.bin by round. A guess is a row of the friend's table. An unfinished round comes last."""
    fits_two_bytes = vocabulary_size <= 1 << 16
    guesses = array("H" if fits_two_bytes else "I", content)
    boundaries = list(accumulate((played.guesses for played in rounds), initial=0))
    if len(guesses) > boundaries[-1]:
        boundaries.append(len(guesses))
    return [guesses[start:end] for start, end in pairwise(boundaries)]


# Recordings. These classes are stored as MessagePack, so their fields are a file format.


class RecordedCase(msgspec.Struct, frozen=True):
    name: str
    verdict: str
    message: str
    planned_rounds: int
    number: int  # The friend draws the case's words from this number and the seed.
    rounds: str  # The text of rounds.tsv.
    guesses: bytes  # The content of guesses.bin.


class Recording(msgspec.Struct, frozen=True, kw_only=True):
    """Every guess that a player made while it was judged. `gissa replay` calls this a run."""

    format: int = _FORMAT
    submission: str
    path: bytes  # The submission's absolute path.
    time: float
    verdict: str
    score: float
    friend: str
    table: bytes | None  # The path of the friend's table, or None for the default table.
    seed: str | None  # A seed may be too large for an integer in MessagePack.
    fingerprint: str
    cases: tuple[RecordedCase, ...] = msgspec.field(name="tapes")

    @property
    def id(self) -> int:
        """The time in microseconds, by which a page names this recording."""
        return int(self.time * 1e6)

    def find_friend(self) -> ChosenFriend:
        """Return a friend with the table and seed that were played, provided that the table is unchanged."""
        table_path = Path(os.fsdecode(self.table)) if self.table else FRIEND_TABLE
        seed = int(self.seed) if self.seed else None
        friend = dataclasses.replace(choose_friend(None, None, seed), table_path=table_path)
        if not table_path.is_file() or friend.fingerprint != self.fingerprint:
            raise UserError(f"the friend of this run ({self.friend}) has changed or is gone; judge it again.")
        return friend


def record_run(judgement: Judgement, feedback_dir: Path, friend: ChosenFriend) -> Recording:
    """`feedback_dir` holds a copy of each case's feedback folder."""
    return Recording(
        submission=display_name(judgement.submission),
        path=bytes(Path(judgement.submission).resolve()),
        time=time.time(),
        verdict=judgement.verdict,
        score=judgement.score or 0,
        friend=display_name(friend.name),
        table=None if friend.table_path == FRIEND_TABLE else bytes(friend.table_path.absolute()),
        seed=None if friend.seed is None else str(friend.seed),
        fingerprint=friend.fingerprint,
        cases=tuple(_record_case(case, feedback_dir) for case in judgement.root.all_cases()),
    )


def _record_case(case: CaseResult, feedback_dir: Path) -> RecordedCase:
    planned_rounds, number = map(int, (PACKAGE / "data" / f"{case.name}.in").read_text().split())
    rounds = case.feedback.get(ROUNDS_FILE, "")
    guesses_path = feedback_dir / case.name / GUESSES_FILE
    guesses = guesses_path.read_bytes() if guesses_path.exists() else b""
    return RecordedCase(case.name, case.verdict, case.message, planned_rounds, number, rounds, guesses)


def recording_paths() -> list[Path]:
    """Return the files of the kept recordings, newest first."""
    return sorted((cache_dir() / "runs").glob("[0-9]*.run"), reverse=True)


def save_recording(recording: Recording) -> None:
    """Keep a recording, and remove the oldest ones that no longer fit. The newest always stays."""
    folder = cache_dir() / "runs"
    folder.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
    write_bytes(folder / f"{recording.id:020}.run", msgspec.msgpack.encode(recording))
    total_bytes = 0
    for count, path in enumerate(recording_paths(), 1):
        total_bytes += path.stat().st_size
        if count > 1 and (count > MAX_KEPT_RUNS or total_bytes > MAX_KEPT_BYTES):
            path.unlink(missing_ok=True)


class _RecordingFormat(msgspec.Struct):
    """The one field that a recording has in every format, future ones included."""

    format: int


def load_recording(path: Path) -> Recording:
    content = path.read_bytes()
    try:
        if msgspec.msgpack.decode(content, type=_RecordingFormat).format > _FORMAT:
            raise UserError(f"{path} was recorded by a newer gissa; upgrade gissa, or judge again.")
        return msgspec.msgpack.decode(content, type=Recording)
    except (msgspec.DecodeError, UnicodeError):
        raise UserError(f"{path} is damaged; remove it, and judge again.") from None
