"""A run with every guess written down. A recording is stored as it is, so its fields are a format."""

import os
import time
from dataclasses import replace
from pathlib import Path

from msgspec import Struct, field

from gissa.errors import UserError
from gissa.files import display_name
from gissa.kattis.judgement import Judgement
from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE
from gissa_tools.hotorcold.friend import Setup, prepare
from gissa_tools.hotorcold.rounds import GUESSES_FILE, ROUNDS_FILE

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

    def setup(self) -> Setup:
        """The friend that it was played against."""
        table = Path(os.fsdecode(self.table)) if self.table else FRIEND_TABLE
        setup = replace(prepare(None, None, int(self.seed) if self.seed else None), table_path=table)
        if not table.is_file() or setup.fingerprint != self.fingerprint:
            raise UserError(f"the friend of this run ({self.friend}) has changed or is gone; judge it again.")
        return setup


def record(report: Judgement, feedback: Path, friend: Setup) -> Recording:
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
        friend=display_name(friend.friend_name),
        table=None if friend.table_path == FRIEND_TABLE else bytes(friend.table_path.absolute()),
        seed=None if friend.seed is None else str(friend.seed),
        fingerprint=friend.fingerprint,
        cases=tuple(cases),
    )
