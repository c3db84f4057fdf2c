"""A run with every guess written down. A recording is stored as it is, so its fields are a format."""

import os
import time
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path

import msgspec
from msgspec import Struct, field

from gissa.errors import UserError
from gissa.files import cache_dir, display_name, write_bytes
from gissa.kattis.judgement import CaseResult, Judgement
from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.hotorcold.friend import ChosenFriend, choose_friend

FORMAT = 1


class RecordedCase(Struct, frozen=True):
    name: str
    verdict: str
    message: str
    planned_rounds: int
    number: int  # from which, with the seed, the friend draws its words
    rounds: str  # as in rounds.tsv
    guesses: bytes  # as in guesses.bin


class Recording(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    submission: str
    path: bytes  # absolute
    time: float
    verdict: str
    score: float
    friend: str
    table: bytes | None  # the path of the friend's table, unless it is the bundled one
    seed: str | None  # as text, since a seed may have any length
    fingerprint: str
    cases: tuple[RecordedCase, ...] = field(name="tapes")

    @property
    def id(self) -> int:
        """Its time in microseconds, by which a page names it."""
        return int(self.time * 1e6)

    def setup(self) -> ChosenFriend:
        """The friend that it was played against."""
        table = Path(os.fsdecode(self.table)) if self.table else FRIEND_TABLE
        setup = replace(choose_friend(None, None, int(self.seed) if self.seed else None), table_path=table)
        if not table.is_file() or setup.fingerprint != self.fingerprint:
            raise UserError(f"the friend of this run ({self.friend}) has changed or is gone; judge it again.")
        return setup


def record_run(report: Judgement, feedback: Path, friend: ChosenFriend) -> Recording:
    """`feedback` holds a copy of each case's feedback folder."""
    cases = []
    for case in report.root.all_cases():
        path = feedback / case.name / GUESSES_FILE
        guesses = path.read_bytes() if path.exists() else b""
        planned, number = map(int, (PACKAGE / "data" / f"{case.name}.in").read_text().split())
        rounds = case.feedback.get(ROUNDS_FILE, "")
        cases.append(RecordedCase(case.name, case.verdict, case.message, planned, number, rounds, guesses))
    return Recording(
        submission=display_name(report.submission),
        path=bytes(Path(report.submission).resolve()),
        time=time.time(),
        verdict=report.verdict,
        score=report.score or 0,
        friend=display_name(friend.name),
        table=None if friend.table_path == FRIEND_TABLE else bytes(friend.table_path.absolute()),
        seed=None if friend.seed is None else str(friend.seed),
        fingerprint=friend.fingerprint,
        cases=tuple(cases),
    )


PERFECT_ROUND = rules.score(1)
ROUNDS_FILE = "rounds.tsv"
GUESSES_FILE = "guesses.bin"  # written when the friend has the flag `record`


@dataclass(frozen=True, slots=True)
class FinishedRound:
    start: str
    target: str
    guesses: int

    @property
    def score(self) -> float:
        return rules.score(self.guesses)


def parse_rounds(text: str) -> list[FinishedRound]:
    """The finished rounds in the text of rounds.tsv."""
    lines = (line.split("\t") for line in text.split("\n")[:-1])
    return [FinishedRound(start, target, int(guesses)) for start, target, guesses in lines]


def finished_rounds(case: CaseResult) -> list[FinishedRound]:
    """The rounds that were finished, even if the case then failed."""
    return parse_rounds(case.feedback.get(ROUNDS_FILE, ""))


def split_guesses(data: bytes, rounds: Sequence[FinishedRound], vocabulary_size: int) -> list[Sequence[int]]:
    """Each round's guesses in guesses.bin, as rows of the friend's table. An unfinished round comes last."""
    rows = array("H" if vocabulary_size <= 1 << 16 else "I", data)
    ends = list(accumulate((played.guesses for played in rounds), initial=0))
    if len(rows) > ends[-1]:
        ends.append(len(rows))
    return [rows[start:end] for start, end in pairwise(ends)]


MAX_KEPT_RUNS = 10
MAX_KEPT_BYTES = 128 << 20


class _Version(msgspec.Struct):
    format: int


def recording_paths() -> list[Path]:
    """Newest first."""
    return sorted((cache_dir() / "runs").glob("[0-9]*.run"), reverse=True)


def save_recording(recording: Recording) -> None:
    """Add a run, and drop the oldest ones that no longer fit."""
    folder = cache_dir() / "runs"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    write_bytes(folder / f"{recording.id:020}.run", msgspec.msgpack.encode(recording))
    newest, *older = recording_paths()
    room = MAX_KEPT_BYTES - newest.stat().st_size
    for count, path in enumerate(older, 2):
        room -= path.stat().st_size
        if count > MAX_KEPT_RUNS or room < 0:
            path.unlink(missing_ok=True)


def load_recording(path: Path) -> Recording:
    data = path.read_bytes()
    try:
        if msgspec.msgpack.decode(data, type=_Version).format > FORMAT:
            raise UserError(f"{path} was recorded by a newer gissa; upgrade gissa, or judge again.")
        return msgspec.msgpack.decode(data, type=Recording)
    except (msgspec.DecodeError, UnicodeError):
        raise UserError(f"{path} is damaged; remove it, and judge again.") from None
