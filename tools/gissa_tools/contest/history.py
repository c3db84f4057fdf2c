"""The history: the coach's record of rules, seeds, attempts, runs and marks, in one SQLite file.

Every change is a transaction, so a killed process leaves all of it or none. SQLite's default journal is used,
because its write-ahead log does not work on a network drive. `safekeeping.py` opens, checks and backs up the
file.
"""

import fcntl
import hashlib
import json
import os
import re
import secrets
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TextIO

import msgspec

from gissa.errors import MachineFault, UserError
from gissa.result import RUN_FORMAT, Mark, StoredRun
from gissa.submission import Submission

HISTORY_FILE = "history.sqlite"
FORMAT = 4
APPLICATION_ID = int.from_bytes(b"gsHi")
TABLES = {
    "seeds": "games TEXT PRIMARY KEY, seed INTEGER NOT NULL",
    "rules": "since REAL NOT NULL, json TEXT NOT NULL, deadline TEXT, start TEXT",
    "settings": "name TEXT PRIMARY KEY, value",
    "places": "contest BLOB NOT NULL, history BLOB NOT NULL",
    "students": "key TEXT PRIMARY KEY, name TEXT NOT NULL",
    "attempts": """student TEXT, problem TEXT, number INTEGER, path TEXT, content TEXT, sha256 TEXT,
        size INTEGER, seen REAL, modified REAL, cut_short INTEGER, ruling TEXT, identity TEXT,
        PRIMARY KEY (student, problem, number)""",
    # The name is empty for an attempt of one file, which has the same content under any name.
    "contents": "content TEXT, name TEXT, bytes BLOB NOT NULL, PRIMARY KEY (content, name)",
    "runs": """problem TEXT, fingerprint TEXT, file_name TEXT, identity TEXT, format INTEGER, sha256 TEXT,
        run BLOB NOT NULL, PRIMARY KEY (problem, identity, fingerprint, file_name)""",
    "marks": """problem TEXT, fingerprint TEXT, file_name TEXT, identity TEXT, marks TEXT NOT NULL,
        PRIMARY KEY (problem, identity, fingerprint, file_name)""",
    "sightings": "path BLOB PRIMARY KEY, stamp TEXT, student TEXT, problem TEXT, content TEXT",
    "folders": "student TEXT PRIMARY KEY, name BLOB NOT NULL",
    "written": "name TEXT NOT NULL, sha256 BLOB NOT NULL",
    # The site fills the rest.
    "added_students": "student TEXT PRIMARY KEY",
    "extensions": "student TEXT PRIMARY KEY, deadline TEXT NOT NULL",
    "announcements": "posted REAL PRIMARY KEY, text TEXT NOT NULL",
    "codes": "role TEXT, student TEXT, code TEXT NOT NULL UNIQUE, PRIMARY KEY (role, student)",
}
EVERYONE = ""  # This stands in the place of a student's key, in an extension for the whole class.

_SEED_BITS = 63  # This is too many for a program to find by trying seeds against what it sees.
_BUSY_TIMEOUT_SECONDS = 600
_WRITTEN_DIGESTS_KEPT = 100  # For each file of results.
_MACHINE_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_BUSY)
_PRIMARY_ERROR_MASK = 0xFF
_PUBLIC_JAVA_CLASS = re.compile(rb"^public\s+(?:final\s+)?class\s+(\w{1,100})\b", re.MULTILINE)

Games = Literal["public", "private"]
Ruling = Literal["", "on time", "admitted", "struck"]
WrittenRules = dict[str, Any]  # The map in contest.yaml, with each value as it was typed.
Activity = Literal["opening", "collecting", "judging", "watching", "backing-up"]


class AttemptSeries(NamedTuple):
    """Stands for all attempts of one student at one problem, by the keys of the two."""

    student: str
    problem: str


class Attempt(NamedTuple):
    student: str
    problem: str
    number: int  # Its place in its series, from 1, whether or not it counts.
    path: str  # Where it was handed in, for display.
    content: str  # The key of its files in the table of contents.
    sha256: str  # The digest of each file, with spaces between them.
    size: int
    seen: float  # When it was handed in, in Unix time.
    modified: float  # The time that its file claimed, which a student can set.
    cut_short: bool  # True if format 2 found it to be half copied. Nothing sets this any more.
    ruling: Ruling
    identity: str  # Attempts with the same identity cannot differ in their results.

    @property
    def series(self) -> AttemptSeries:
        return AttemptSeries(self.student, self.problem)

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def label(self) -> str:
        return f"{self.student}/{self.problem}/{self.number}"


class WorkKey(NamedTuple):
    """All that a run or a mark depends on. The file's name is included since a program can read it."""

    problem: str
    fingerprint: str
    file_name: str
    identity: str


class Marks(msgspec.Struct, frozen=True):
    """An attempt's mark during the contest, and its mark in the final."""

    public: Mark
    final: Mark
    was_run: bool = False
    machine: str = ""  # The machine that ran the program, and how long it took there.
    run_seconds: float = 0.0


class Sighting(NamedTuple):
    """What a path in the contest's folder held when it was last read."""

    stamp: str
    student: str
    problem: str
    content: str


class AcceptedRules(NamedTuple):
    since: float
    written: WrittenRules
    # These two have their offsets, so that they are the same instants in any time zone.
    deadline: str | None
    start: str | None


class DamagedHistory(UserError):
    """The file is not what gissa wrote."""


def digests_of(files: Mapping[str, bytes]) -> str:
    """Return each file's SHA-256 digest, as `sha256sum` prints it."""
    return " ".join(hashlib.sha256(content).hexdigest() for content in files.values())


def backups_of(path: Path) -> list[Path]:
    """Return the automatic backups of a history, the newest last."""
    return sorted((path.parent / "backups").glob(f"{path.stem}-[0-9]*.sqlite"))


def damaged(path: Path, cause: str) -> DamagedHistory:
    backups = backups_of(path)
    if backups:
        saved = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(backups[-1].stat().st_mtime))
        advice = f"To go back to the backup of {saved}, copy {backups[-1]} to its place."
    else:
        advice = "Put back a copy of it."
    return DamagedHistory(f"{path} cannot be used: {cause}. {advice}")


class History:
    """One thread's connection to a history that exists. Another thread makes a History of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __enter__(self) -> Self:
        uri = f"{self.path.resolve().as_uri()}?mode=rw"
        with self._explaining_errors():
            self._db = sqlite3.connect(uri, uri=True, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None)
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if (getattr(error, "sqlite_errorcode", 0) & _PRIMARY_ERROR_MASK) in _MACHINE_ERRORS:
                raise MachineFault(f"{self.path}: {error}.") from None
            raise damaged(self.path, str(error)) from None

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._explaining_errors():
            return self._db.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self, needs_backup: bool = True) -> Iterator[None]:
        """Make the block's changes all at once. A block inside another one is a part of that."""
        if self._db.in_transaction:
            yield
            return
        with self._explaining_errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            changes_before = self._db.total_changes
            yield
            if needs_backup and self._db.total_changes != changes_before:
                self.keep_setting("revision", (self.setting("revision") or 0) + 1)

    def version(self) -> int:
        """A number that changes when another connection has written."""
        return int(self.query("PRAGMA data_version")[0][0])

    def create_missing_tables(self) -> None:
        for table, columns in TABLES.items():
            self.query(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        self.query(f"PRAGMA application_id = {APPLICATION_ID}")
        self.query(f"PRAGMA user_version = {FORMAT}")

    def copy_to(self, other: "History") -> None:
        with other._explaining_errors():
            self._db.backup(other._db)

    def check(self) -> None:
        """Raise DamagedHistory unless the tables, every kept file and every run are as they were written."""
        if self.query("PRAGMA integrity_check(1)") != [("ok",)]:
            raise damaged(self.path, "its tables are damaged")
        for attempt in {attempt.content: attempt for attempt in self.attempts()}.values():
            self.files(attempt)
        for key in self.query("SELECT problem, fingerprint, file_name, identity FROM runs"):
            self.run(WorkKey(*key))

    # Locks between processes. The system releases those of a process that is killed.

    def _open_lock(self, activity: Activity) -> TextIO:
        # On NFS, a shared lock needs a file that is open for reading, and an exclusive one for writing.
        return self.path.with_name(f".{activity}.lock").open("a+")

    @contextmanager
    def lock(self, activity: Activity, quiet: bool = False) -> Iterator[None]:
        with self._open_lock(activity) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if not quiet:
                    print(f"Waiting for another run, which is {activity}.", file=sys.stderr)
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def is_locked(self, activity: Activity) -> bool:
        with self._open_lock(activity) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    # Settings, seeds and rules.

    def setting(self, name: str) -> Any:
        rows = self.query("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def keep_setting(self, name: str, value: str | int | None) -> None:
        self.query("REPLACE INTO settings VALUES (?, ?)", name, value)

    def keep_final(self, final: str | None) -> None:
        with self.transaction():
            if final != self.setting("final"):
                self.keep_setting("final", final)

    def seed(self, games: Games) -> int | None:
        rows = self.query("SELECT seed FROM seeds WHERE games = ?", games)
        return int(rows[0][0]) if rows else None

    def keep_seed(self, games: Games, seed: int) -> None:
        with self.transaction():
            self.query("REPLACE INTO seeds VALUES (?, ?)", games, seed)

    def secret_seed(self, games: Games, new: bool = False) -> int:
        """Return the kept seed. It is drawn the first time, or if a `new` one is wanted."""
        with self.transaction():
            old = self.seed(games)
            if old is not None and not new:
                return old
            seed = secrets.randbits(_SEED_BITS)
            self.keep_seed(games, seed)
        which = "a second secret seed, for the final" if games == "private" else "a secret seed"
        way_back = "" if old is None else f" `--seed {old}` brings back the old games and their marks."
        print(f"Drew {which}.{way_back}", file=sys.stderr)
        return seed

    def all_rules(self) -> list[AcceptedRules]:
        rows = self.query("SELECT since, json, deadline, start FROM rules ORDER BY rowid")
        return [AcceptedRules(since, json.loads(text), *instants) for since, text, *instants in rows]

    def rules(self) -> AcceptedRules | None:
        all_rules = self.all_rules()
        return all_rules[-1] if all_rules else None

    def keep_rules(self, written: WrittenRules, deadline: datetime | None, start: datetime | None) -> None:
        instants = [moment.isoformat() if moment else None for moment in (deadline, start)]
        with self.transaction():
            kept = self.rules()
            text = json.dumps(written, default=str)
            if not kept or json.dumps(kept.written) != text:
                self.query("INSERT INTO rules VALUES (?, ?, ?, ?)", time.time(), text, *instants)

    def extensions(self) -> dict[str, datetime]:
        """The later deadlines that the coach has granted, by the student's key or EVERYONE."""
        rows = self.query("SELECT student, deadline FROM extensions")
        return {student: datetime.fromisoformat(deadline) for student, deadline in rows}

    def keep_extension(self, student: str, deadline: datetime | None) -> None:
        if deadline:
            self.query("REPLACE INTO extensions VALUES (?, ?)", student, deadline.isoformat())
        else:
            self.query("DELETE FROM extensions WHERE student = ?", student)

    # Students and their attempts.

    def students(self) -> dict[str, str]:
        """Each student's name as it was first seen, by key."""
        return dict(self.query("SELECT key, name FROM students"))

    def add_student(self, key: str, name: str) -> None:
        self.query("INSERT OR IGNORE INTO students VALUES (?, ?)", key, name)

    def added_students(self) -> dict[str, str]:
        """The names of those whom the coach has added on the site. They take part even if unlisted."""
        return dict(self.query("SELECT key, name FROM students JOIN added_students ON key = student"))

    def attempts(self, series: AttemptSeries | None = None) -> list[Attempt]:
        where = "WHERE student = ? AND problem = ?" if series else ""
        rows = self.query(
            f"SELECT * FROM attempts {where} ORDER BY student, problem, number", *(series or ())
        )
        return list(map(Attempt._make, rows))

    def add_attempt(self, attempt: Attempt, files: Mapping[str, bytes]) -> None:
        self.query(f"INSERT INTO attempts VALUES ({', '.join('?' * len(attempt))})", *attempt)
        for name, content in files.items():
            self.query("INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", attempt.content, name, content)

    def keep_ruling(self, attempt: Attempt, ruling: Ruling) -> None:
        sql = "UPDATE attempts SET ruling = ? WHERE student = ? AND problem = ? AND number = ?"
        self.query(sql, ruling, *attempt.series, attempt.number)

    def remove_attempts(self, attempts: Sequence[Attempt]) -> None:
        """A plain folder does this with files that are no longer there. A contest never does."""
        sql = "DELETE FROM attempts WHERE student = ? AND problem = ? AND number = ?"
        for attempt in attempts:
            self.query(sql, *attempt.series, attempt.number)
        if attempts:
            self.query("DELETE FROM contents WHERE content NOT IN (SELECT content FROM attempts)")

    def files(self, attempt: Attempt) -> dict[str, bytes]:
        """Return the files as they were handed in."""
        rows = self.query("SELECT name, bytes FROM contents WHERE content = ? ORDER BY name", attempt.content)
        files = {name or attempt.file_name: content for name, content in rows}
        if sorted(digests_of(files).split()) != sorted(attempt.sha256.split()):
            raise damaged(self.path, f"the kept file of {attempt.label} has changed")
        return files

    def submission(self, attempt: Attempt) -> Submission:
        """Return the attempt as it is judged.

        A student must name a file after the problem, but Java demands the name of its public class.
        """
        files = self.files(attempt)
        name = attempt.file_name
        if list(files) == [name] and name.lower().endswith(".java"):
            public_class = _PUBLIC_JAVA_CLASS.search(files[name])
            if public_class:
                files = {f"{public_class[1].decode()}.java": files[name]}
        return Submission(Path(name), files)

    # Runs and marks.

    def run(self, key: WorkKey) -> StoredRun | None:
        sql = """SELECT sha256, run FROM runs
            WHERE problem = ? AND fingerprint = ? AND file_name = ? AND identity = ? AND format = ?"""
        rows = self.query(sql, *key, RUN_FORMAT)
        if not rows:
            return None
        sha256, encoded = rows[0]
        if hashlib.sha256(encoded).hexdigest() != sha256:
            raise damaged(self.path, f"the kept output of {key.file_name} has changed")
        return msgspec.msgpack.decode(encoded, type=StoredRun)

    def keep_run(self, key: WorkKey, run: StoredRun) -> None:
        encoded = msgspec.msgpack.encode(run)
        sha256 = hashlib.sha256(encoded).hexdigest()
        self.query("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", *key, run.format, sha256, encoded)

    def all_marks(self, problem: str, fingerprint: str) -> dict[WorkKey, Marks]:
        sql = "SELECT file_name, identity, marks FROM marks WHERE problem = ? AND fingerprint = ?"
        decode = msgspec.json.Decoder(Marks).decode
        marks = {}
        for file_name, identity, text in self.query(sql, problem, fingerprint):
            try:
                marks[WorkKey(problem, fingerprint, file_name, identity)] = decode(text)
            except msgspec.DecodeError:
                continue  # The attempt is then scored again.
        return marks

    def keep_marks(self, key: WorkKey, marks: Marks) -> None:
        self.query("REPLACE INTO marks VALUES (?, ?, ?, ?, ?)", *key, msgspec.json.encode(marks).decode())

    def forget_runs_and_marks(self, attempt: Attempt) -> None:
        for table in ("runs", "marks"):
            sql = f"DELETE FROM {table} WHERE problem = ? AND identity = ?"
            self.query(sql, attempt.problem, attempt.identity)

    # What the contest's folder and the folder of results held.

    def sightings(self) -> dict[str, Sighting]:
        """By path, including the paths that have gone."""
        return {os.fsdecode(row[0]): Sighting._make(row[1:]) for row in self.query("SELECT * FROM sightings")}

    def keep_sighting(self, path: str, sighting: Sighting) -> None:
        self.query("REPLACE INTO sightings VALUES (?, ?, ?, ?, ?)", os.fsencode(path), *sighting)

    def folders(self) -> dict[str, str]:
        """The exact name of each student's folder, by the student's key."""
        return {student: os.fsdecode(name) for student, name in self.query("SELECT * FROM folders")}

    def keep_folder(self, student: str, name: str) -> None:
        self.query("REPLACE INTO folders VALUES (?, ?)", student, os.fsencode(name))

    def has_written(self, name: str, digest: bytes) -> bool:
        return bool(self.query("SELECT 1 FROM written WHERE name = ? AND sha256 = ?", name, digest))

    def will_write(self, digests: Iterable[tuple[str, bytes]]) -> None:
        """Call this first, so that a file is known as ours wherever a run is killed."""
        remove_old = """DELETE FROM written WHERE rowid IN
            (SELECT rowid FROM written WHERE name = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)"""
        with self.transaction(needs_backup=False):
            for name, digest in digests:
                if not self.has_written(name, digest):
                    self.query(remove_old, name, _WRITTEN_DIGESTS_KEPT)
                    self.query("INSERT INTO written VALUES (?, ?)", name, digest)
