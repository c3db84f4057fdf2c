"""The coach's record of a contest: its rules, and every attempt with its content."""

import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from gissa.errors import UserError
from gissa.submission import Submission
from gissa_tools.contest.ledger import Ledger
from gissa_tools.contest.mock.rules import RULES_FILE, Written

HISTORY = "history.sqlite"
Ruling = Literal["", "on time", "admitted", "struck"]


class Slot(NamedTuple):
    """A student's place in a problem's column, by their keys."""

    student: str
    problem: str


class Attempt(NamedTuple):
    student: str
    problem: str
    number: int  # within its slot, from 1, whether or not it counts
    path: str  # within the contest's folder
    content: str  # names what the table of contents holds of it
    sha256: str
    size: int
    seen: float  # when gissa first saw it whole, in Unix time
    modified: float  # what its file said, which a student can set
    cut_short: bool = False  # whether its file was later found to go on
    ruling: Ruling = ""

    @property
    def slot(self) -> Slot:
        return Slot(self.student, self.problem)

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]


class Sighting(NamedTuple):
    """What a path held when it was last read."""

    stamp: str
    student: str
    problem: str
    content: str


class History(Ledger):
    APPLICATION_ID = int.from_bytes(b"gsHi")
    TABLES = (
        *Ledger.TABLES,
        "TABLE rules (since REAL NOT NULL, json TEXT NOT NULL)",
        "TABLE places (contest BLOB NOT NULL, history BLOB NOT NULL)",
        "TABLE students (key TEXT PRIMARY KEY, name TEXT NOT NULL)",
        """TABLE attempts (student TEXT, problem TEXT, number INTEGER, path TEXT, content TEXT, sha256 TEXT,
            size INTEGER, seen REAL, modified REAL, cut_short INTEGER, ruling TEXT,
            PRIMARY KEY (student, problem, number))""",
        # The name is empty for an attempt of one file, which keeps its content under any name.
        "TABLE contents (content TEXT, name TEXT, bytes BLOB NOT NULL, PRIMARY KEY (content, name))",
        "TABLE sightings (path BLOB PRIMARY KEY, stamp TEXT, student TEXT, problem TEXT, content TEXT)",
    )

    def version(self) -> int:
        """Changes when another thread or run has written."""
        return int(self._db.execute("PRAGMA data_version").fetchone()[0])

    def belongs_to(self, folder: Path) -> None:
        """Either may be moved or copied. But a history that stays put is not shared by two contests."""
        places = bytes(folder.resolve()), bytes(self.path.resolve())
        with self.transaction():
            before = self._db.execute("SELECT contest, history FROM places").fetchone()
            if before == places:
                return
            if before and before[1] == places[1]:
                other = Path(os.fsdecode(before[0]))
                if os.path.exists(other / RULES_FILE) and not other.samefile(folder):
                    raise UserError(f"{self.path} is the history of {other}; name another folder with -o.")
            self._db.execute("DELETE FROM places")
            self._db.execute("INSERT INTO places VALUES (?, ?)", places)

    def all_rules(self) -> list[tuple[float, Written]]:
        """Each with the time from which it held."""
        rows = self._db.execute("SELECT * FROM rules ORDER BY rowid")
        return [(since, json.loads(text)) for since, text in rows]

    def rules(self) -> Written | None:
        return next((written for _, written in reversed(self.all_rules())), None)

    def keep_rules(self, written: Written) -> None:
        text = json.dumps(written, default=str)
        with self.transaction():
            if json.dumps(self.rules()) != text:
                self._db.execute("INSERT INTO rules VALUES (?, ?)", [time.time(), text])

    def students(self) -> dict[str, str]:
        """Their names as first seen, by key."""
        return dict(self._db.execute("SELECT key, name FROM students"))

    def add_student(self, key: str, name: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO students VALUES (?, ?)", [key, name])

    def attempts(self, slot: Slot | None = None) -> list[Attempt]:
        where = "WHERE student = ? AND problem = ?" if slot else ""
        query = f"SELECT * FROM attempts {where} ORDER BY student, problem, number"
        return list(map(Attempt._make, self._db.execute(query, slot or ())))

    def add_attempt(self, attempt: Attempt, files: dict[str, bytes]) -> None:
        self._db.execute(f"INSERT INTO attempts VALUES ({', '.join('?' * len(attempt))})", attempt)
        rows = [(attempt.content, name, data) for name, data in files.items()]
        self._db.executemany("INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", rows)

    def amend(self, attempts: Iterable[Attempt]) -> None:
        """Only these two fields ever change."""
        query = (
            "UPDATE attempts SET cut_short = ?, ruling = ? WHERE student = ? AND problem = ? AND number = ?"
        )
        self._db.executemany(query, [(a.cut_short, a.ruling, *a.slot, a.number) for a in attempts])

    def files(self, attempt: Attempt) -> dict[str, bytes]:
        query = "SELECT name, bytes FROM contents WHERE content = ? ORDER BY name"
        return dict(self._db.execute(query, [attempt.content]))

    def source(self, attempt: Attempt) -> Submission:
        files = {name or attempt.file_name: data for name, data in self.files(attempt).items()}
        return Submission(Path(attempt.file_name), files)

    def sightings(self) -> dict[str, Sighting]:
        """By path, including those that have gone."""
        rows = self._db.execute("SELECT * FROM sightings")
        return {os.fsdecode(path): Sighting(*rest) for path, *rest in rows}

    def keep_sighting(self, path: str, sighting: Sighting) -> None:
        self._db.execute("REPLACE INTO sightings VALUES (?, ?, ?, ?, ?)", [os.fsencode(path), *sighting])
